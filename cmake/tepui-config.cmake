# find_package(Tepui) gives the library tepui::tepui, the command tepui::program and the function tepui_add_shaders.
include(CMakeFindDependencyMacro)
# A project that only compiles shaders may have no language, and then has no use for the library.
if(CMAKE_C_COMPILER_LOADED OR CMAKE_CXX_COMPILER_LOADED)
  find_dependency(Threads)
endif()
include(${CMAKE_CURRENT_LIST_DIR}/tepui-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/add_shaders.cmake)
