# A user's project. It takes Tepui from TEPUI_GIT if that is set, and otherwise from an installation.
cmake_minimum_required(VERSION 3.21)
project(Consumer C)
if(NOT ONLY_C)
  enable_language(CXX)
endif()

if(TEPUI_GIT)
  include(FetchContent)
  FetchContent_Declare(Tepui GIT_REPOSITORY ${TEPUI_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(Tepui)
else()
  find_package(Tepui 0.1 REQUIRED)
endif()

# Generator expressions may give no item, or several.
set(shared BASE_DIRECTORY shaders INCLUDE_DIRECTORIES "$<1:${PROJECT_BINARY_DIR};${PROJECT_SOURCE_DIR}>" shaders/include
  DEFINES $<0:OFFSET=2> "$<1:FIRST(a,b)=a;OFFSET=FIRST(1,2)>")
add_custom_command(OUTPUT made.vert COMMAND ${CMAKE_COMMAND} -E copy ${PROJECT_SOURCE_DIR}/shaders/nested/flat.vert made.vert
  VERBATIM)
tepui_add_shaders(files SOURCES shaders/scale.comp shaders/nested/flat.vert shaders/nested/flat.frag
  ${PROJECT_BINARY_DIR}/made.vert ${shared} OPTIONS --validate)
tepui_add_shaders(arrays SOURCES shaders/scale.comp C_ARRAY ${shared})
tepui_add_shaders(native SOURCES shaders/scale.comp TARGET x86-64 ${shared})

add_executable(embedded embedded.c)
target_link_libraries(embedded PRIVATE arrays native tepui::tepui)

if(NOT ONLY_C)
  add_library(plugin SHARED plugin.cpp)
  target_link_libraries(plugin PRIVATE tepui::tepui)
  add_executable(host host.c)
  target_link_libraries(host PRIVATE plugin)
  # Only the library's own run path can lead from here to the front end.
  set_target_properties(plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY plugins)
endif()
