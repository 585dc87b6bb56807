find_package(GTest REQUIRED)
include(GoogleTest)

add_executable(virglrun tgsi/virglrun/virglrun.cpp)
target_compile_options(virglrun PRIVATE -O0 -fno-sanitize=all)
target_link_options(virglrun PRIVATE -fno-sanitize=all)
target_link_libraries(virglrun PRIVATE virglrenderer)

# The tests trust the Vulkan device, so they take the lavapipe that came with the dependencies. Debian 12's gets NaNs,
# signed zeros and some divergent do-while loops wrong, so with a system's own driver those tests are left out.
find_file(TEPUI_LAVAPIPE lvp_icd.x86_64.json PATHS ${CMAKE_PREFIX_PATH} PATH_SUFFIXES share/vulkan/icd.d NO_DEFAULT_PATH)
if(TEPUI_LAVAPIPE)
  set(discovery ENVIRONMENT VK_DRIVER_FILES=${TEPUI_LAVAPIPE})
else()
  set(left_out *float_nan_compare *float_signed_zero *live_write_after_continue Generated.EvaluatorAgrees*
    Validated.ADispatchWithEachKindOfResource *.AnElementThatMachineCodeCannotReachIsRefused/*)
  message(WARNING "No lavapipe among the dependencies: the tests that Debian 12's fails are left out.")
endif()
if(glslang_VERSION VERSION_LESS 16)
  list(APPEND left_out CooperativeMatrices.* DebugInformation.* Effects.FastMathFlagsDecideWhetherAProductIsFused
    Generated.TargetsAgree* Generated.HighProducts* GlslangFaults.InvalidOutputIsTracedToItsLine HlslBuiltins.Waves
    HlslBuiltins.QuadsOfAWorkgroup* HlslStages.KeepWhatIsWrittenToThePayload* Malformed.Text
    Pipelines.EachLaneFollowsAPointerIntoItsOwnWindow ReportCommand.ReadsSpirvWithAndWithoutLines
    *.ArgumentsAreEvaluatedFromLeftToRight/* *.NoKindOfLaterArgumentChangesAnEarlierOne/* Text.ParsesBackWithDebugInformation)
  message(WARNING "glslang is ${glslang_VERSION}: the tests that need newer Khronos tools are left out.")
endif()
if(left_out)
  list(JOIN left_out : left_out)
  list(APPEND discovery TEST_FILTER -${left_out})
endif()

# g++ 12's leak checker can crash on the thread-local storage of loaded libraries, if it tracks that.
set(leak_options suppressions=${CMAKE_CURRENT_SOURCE_DIR}/driver_leaks.txt:print_suppressions=0:intercept_tls_get_addr=0)

# One test program for each folder of tests: tests/support/*.cpp makes support_tests.
file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
list(REMOVE_ITEM folders core package portable)
if(NOT TARGET tepui_driver)
  list(REMOVE_ITEM folders driver)
endif()
foreach(folder IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(sources)
    add_executable(${folder}_tests ${sources})
    target_compile_definitions(${folder}_tests PRIVATE TEPUI_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    target_include_directories(${folder}_tests PRIVATE .)
    target_link_libraries(${folder}_tests PRIVATE tepui_internals GTest::gtest_main nlohmann_json::nlohmann_json)
    if(folder STREQUAL generated)
      # Its evaluator runs for each of thousands of programs, so it is optimized, and cannot share the others' headers.
      target_compile_options(${folder}_tests PRIVATE $<$<CONFIG:Release>:-O1>)
    elseif(first_tests)
      target_compile_options(${folder}_tests PRIVATE -O0)
      target_precompile_headers(${folder}_tests REUSE_FROM ${first_tests})
    else()
      set(first_tests ${folder}_tests)
      target_compile_options(${folder}_tests PRIVATE -O0)
      target_precompile_headers(${first_tests} PRIVATE common/precompiled.hpp)
    endif()
    gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
      PROPERTIES ENVIRONMENT_MODIFICATION LSAN_OPTIONS=set:${leak_options}
      ${discovery})
  endif()
endforeach()

# The core must link with nothing else.
add_executable(core_alone core/core_alone.cpp)
target_link_libraries(core_alone PRIVATE tepui_core tepui_headers)
add_test(NAME core.links_and_optimizes_alone COMMAND core_alone)

add_dependencies(cli_tests tepui)
find_library(TEPUI_VALIDATION_LAYER VkLayer_khronos_validation REQUIRED)
cmake_path(GET TEPUI_VALIDATION_LAYER PARENT_PATH layer_folder)
find_program(TEPUI_SPIRV_OPT spirv-opt REQUIRED)
target_compile_definitions(cli_tests PRIVATE TEPUI_SPIRV_OPT="${TEPUI_SPIRV_OPT}"
  TEPUI_PROGRAM="$<TARGET_FILE:tepui>" TEPUI_VALIDATION_LAYER_FOLDER="${layer_folder}")

# Tepui's own driver, behind the real loader and the validation layer.
add_library(driver_harness STATIC)
target_include_directories(driver_harness PRIVATE .)
target_compile_options(driver_harness PRIVATE -O0)
target_link_libraries(driver_harness PUBLIC tepui_internals Vulkan::Vulkan)
if(TARGET tepui_driver)
  target_sources(driver_harness PRIVATE driver/harness/instance.cpp driver/harness/jobs.cpp)
  add_dependencies(driver_harness tepui_driver)
  target_compile_definitions(driver_harness PRIVATE
    TEPUI_DRIVER_MANIFEST="${PROJECT_BINARY_DIR}/tepui_icd.json" TEPUI_VALIDATION_LAYER_FOLDER="${layer_folder}")
  target_link_libraries(driver_tests PRIVATE driver_harness)
else()
  target_sources(driver_harness PRIVATE driver/harness/no_driver.cpp)
endif()
# The sanitizers intercept dlopen, and the loader then finds the layer only by the old kind of run path, which is inherited.
target_link_options(driver_harness INTERFACE $<$<BOOL:${TEPUI_SANITIZE}>:LINKER:--disable-new-dtags>)
foreach(folder cases generated)
  target_link_libraries(${folder}_tests PRIVATE driver_harness)
endforeach()

foreach(folder cases generated tgsi)
  add_dependencies(${folder}_tests virglrun)
  target_compile_definitions(${folder}_tests PRIVATE TEPUI_VIRGLRUN="$<TARGET_FILE:virglrun>")
endforeach()

add_test(NAME docs.commands
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/docs/run_commands.py $<TARGET_FILE:tepui> ${PROJECT_SOURCE_DIR})
set_tests_properties(docs.commands PROPERTIES ENVIRONMENT_MODIFICATION LSAN_OPTIONS=set:${leak_options})
if(TEPUI_LAVAPIPE)
  set_tests_properties(docs.commands PROPERTIES ENVIRONMENT VK_DRIVER_FILES=${TEPUI_LAVAPIPE})
endif()

# Only the wheel's build compiles the Python extension. This puts it in the compile database, for clang-tidy and editors.
set(python_tools ${PROJECT_SOURCE_DIR}/.deps/python)
file(GLOB python_headers ${python_tools}/include/python3* ${python_tools}/lib/python3*/site-packages/nanobind/include)
if(python_headers)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/native/*.cpp)
  add_library(python_extension OBJECT EXCLUDE_FROM_ALL ${sources})
  target_include_directories(python_extension PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_include_directories(python_extension SYSTEM PRIVATE ${python_headers})
endif()

# Tepui as other projects take it. One makes a build of its own and the other wants the real package, so the sanitizers'
# build has neither.
if(TEPUI_INSTALL AND NOT TEPUI_SANITIZE)
  add_test(NAME package.installed
    COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/package/installed.sh ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  add_test(NAME package.fetched_under_thread_sanitizer
    COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/package/fetched.sh ${PROJECT_SOURCE_DIR}
            "-DCMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH}" -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER})
  add_test(NAME package.wheel
    COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/package/wheel.sh ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  set_property(TEST package.installed package.wheel package.fetched_under_thread_sanitizer PROPERTY ENVIRONMENT
    COMPILER=${CMAKE_CXX_COMPILER} VULKAN_HEADERS=${Vulkan_INCLUDE_DIR} VULKAN_LOADER=${Vulkan_LIBRARY}
    HAS_DRIVER=$<TARGET_EXISTS:tepui_driver>)
  set_tests_properties(package.installed package.wheel PROPERTIES LABELS package SKIP_RETURN_CODE 77)
  set_tests_properties(package.fetched_under_thread_sanitizer PROPERTIES LABELS package COST 1000 TIMEOUT 2400)
else()
  message(NOTICE "The tests of the package are left out: they need TEPUI_INSTALL, and no sanitizers.")
endif()
