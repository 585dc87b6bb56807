# The Python package's extension, as scikit-build-core builds it. docs/python.md has the commands.
cmake_minimum_required(VERSION 3.25)
project(TepuiPython LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 20)
cmake_path(GET PROJECT_SOURCE_DIR PARENT_PATH checkout)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

# The library looks for its front end beside the extension that holds it.
set(module_folder tepui)
if(Tepui_ROOT OR DEFINED ENV{Tepui_ROOT})
  find_package(Tepui ${SKBUILD_PROJECT_VERSION} EXACT REQUIRED NO_CMAKE_SYSTEM_PATH NO_SYSTEM_ENVIRONMENT_PATH)
  set(library tepui::tepui)
  get_target_property(archive tepui::tepui LOCATION)
  get_target_property(headers tepui::tepui INTERFACE_INCLUDE_DIRECTORIES)
  cmake_path(GET archive PARENT_PATH library_folder)
  cmake_path(GET headers PARENT_PATH prefix)
  install(DIRECTORY ${library_folder}/tepui/ DESTINATION ${module_folder} PATTERN tepui-png.* EXCLUDE)
  install(DIRECTORY ${prefix}/share/doc/tepui/licences DESTINATION ${module_folder} OPTIONAL)
else()
  list(APPEND CMAKE_PREFIX_PATH ${checkout}/.deps)
  find_package(glslang QUIET)
  if(NOT glslang_FOUND)
    message(FATAL_ERROR "Tepui's dependencies are missing. Run scripts/build in the checkout once, which installs them.")
  endif()
  add_subdirectory(${checkout} tepui EXCLUDE_FROM_ALL)
  set(library tepui_library)
  set(licence_folder ${module_folder})
  include(${checkout}/cmake/install_frontend.cmake)
  include(${checkout}/cmake/licences.cmake)
endif()
# This is a run path to the library's own modules, which the wheel must not depend on.
set_property(TARGET ${library} PROPERTY INTERFACE_LINK_OPTIONS)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(_native NB_SUPPRESS_WARNINGS ${sources})
set_target_properties(_native PROPERTIES UNITY_BUILD ON)
target_compile_options(_native PRIVATE -Wall -Wextra -Wshadow -Wno-missing-field-initializers)
target_link_libraries(_native PRIVATE ${library})
install(TARGETS _native LIBRARY DESTINATION ${module_folder})

file(GLOB nanobind_licence ${NB_DIR}/LICENSE ${NB_DIR}/../nanobind-*.dist-info/licenses/LICENSE)
install(FILES ${nanobind_licence} DESTINATION ${module_folder}/licences/nanobind)
# nanobind's hash table states its licence only in its source.
install(FILES ${NB_DIR}/ext/robin_map/include/tsl/robin_map.h DESTINATION ${module_folder}/licences/nanobind OPTIONAL)

# A wheel has no links, and would hold each library twice. So each takes the place of its link, by which it is loaded.
install(CODE [[
  file(GLOB libraries ${CMAKE_INSTALL_PREFIX}/tepui/bundled/*)
  foreach(link IN LISTS libraries)
    if(IS_SYMLINK ${link})
      file(REAL_PATH ${link} library)
      file(RENAME ${library} ${link})
    endif()
  endforeach()
]])
