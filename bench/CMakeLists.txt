# Each *_bench.cpp is a program of that name. They are built on request: cmake --build build --target regalloc_bench
find_package(benchmark QUIET)
if(benchmark_FOUND)
  file(GLOB sources CONFIGURE_DEPENDS *_bench.cpp)
  foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} EXCLUDE_FROM_ALL ${source})
    target_link_libraries(${name} PRIVATE tepui_internals benchmark::benchmark)
    target_compile_definitions(${name} PRIVATE TEPUI_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  endforeach()

  add_custom_command(
    OUTPUT saxpy.o saxpy.h
    COMMAND tepui compile ${PROJECT_SOURCE_DIR}/examples/saxpy.comp -t x86-64 -o saxpy.o --header saxpy.h
    DEPENDS tepui ${PROJECT_SOURCE_DIR}/examples/saxpy.comp)
  target_sources(dispatch_bench PRIVATE saxpy.o saxpy.h)
  target_include_directories(dispatch_bench PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endif()

# For beside_aco.py.
add_executable(radv_statistics EXCLUDE_FROM_ALL radv_statistics.cpp)
target_link_libraries(radv_statistics PRIVATE tepui_internals Vulkan::Vulkan nlohmann_json::nlohmann_json)
