# The tests for a build that lacks Linux, x86-64 or an optional part. They are files of the other folders, in one
# program, since an emulator is slow to start one.
set(tests ${PROJECT_SOURCE_DIR}/tests)

if(CMAKE_CROSSCOMPILING)
  find_path(TEPUI_GTEST_SOURCES src/gtest-all.cc PATHS /usr/src/googletest/googletest REQUIRED)
  add_library(test_framework STATIC ${TEPUI_GTEST_SOURCES}/src/gtest-all.cc ${TEPUI_GTEST_SOURCES}/src/gtest_main.cc)
  target_include_directories(test_framework PUBLIC ${TEPUI_GTEST_SOURCES}/include PRIVATE ${TEPUI_GTEST_SOURCES})
else()
  find_package(GTest REQUIRED)
  add_library(test_framework ALIAS GTest::gtest_main)
endif()

set(patterns
  analyses/dominance_test analyses/interval_test analyses/locations_test
  analyses/trip_count_test ir/* passes/convergence_check_test passes/text_test
  support/arithmetic_test support/files_test support/handle_test support/virtual_memory_test)
if(TARGET tepui_library)
  list(APPEND patterns
    api/portable_test data/expectations_test data/npy_test data/number_test graphics/texel_format_test hlsl/*
    host/pages_test host/watchdog_test source/* x86/windows_entry_test)
  set(libraries tepui_internals)
else()
  set(libraries tepui_core tepui_system tepui_headers Threads::Threads ${CMAKE_DL_LIBS})
endif()
list(TRANSFORM patterns REPLACE ".+" "${tests}/\\0.cpp")
file(GLOB sources CONFIGURE_DEPENDS ${patterns})

add_executable(portable_tests ${sources})
set_target_properties(portable_tests PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
  string(REGEX REPLACE ".*/([^/]+)/[^/]+$" "\\1" folder ${source})
  set_property(SOURCE ${source} PROPERTY UNITY_GROUP ${folder})
endforeach()
target_compile_definitions(portable_tests PRIVATE TEPUI_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_include_directories(portable_tests PRIVATE ${tests})
target_precompile_headers(portable_tests PRIVATE ${tests}/common/precompiled.hpp)
target_link_libraries(portable_tests PRIVATE test_framework ${libraries})
add_test(NAME portable COMMAND portable_tests --gtest_brief=1)

# For beside_linux.py.
add_executable(core_alone ${tests}/core/core_alone.cpp)
target_link_libraries(core_alone PRIVATE tepui_core tepui_headers)
if(TARGET tepui_library)
  add_executable(library_from_c ${PROJECT_SOURCE_DIR}/examples/library.c)
  target_link_libraries(library_from_c PRIVATE tepui::tepui)
  add_executable(dot dot.c)
endif()
