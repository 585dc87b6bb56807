# The parts of the library that build for any processor. Each is a library of objects, with only its own dependencies.

# tepui_sources(TARGET FOLDER...) gives a target the sources in those folders of src/, and the library's settings. It
# passes over those in left_out_sources.
function(tepui_sources target)
  foreach(folder IN LISTS ARGN)
    file(GLOB sources CONFIGURE_DEPENDS src/${folder}/*.cpp)
    list(REMOVE_ITEM sources ${left_out_sources} "")
    target_sources(${target} PRIVATE ${sources})
    # In a unity build each folder is one translation unit, so the local names of its files must differ.
    list(FILTER sources EXCLUDE REGEX "/ir/rules\\.cpp$")  # its patterns have one-letter names
    foreach(source IN LISTS sources)
      string(REGEX REPLACE ".*/([^/]+)/[^/]+$" "\\1" group ${source})
      set_property(SOURCE ${source} PROPERTY UNITY_GROUP ${group})
    endforeach()
  endforeach()
  # It may end up in a user's shared library. With its symbols hidden, that costs no speed.
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON UNITY_BUILD_MODE GROUP)
  if(LINUX)
    target_compile_options(${target} PRIVATE -fno-semantic-interposition)
    target_compile_options(${target} PRIVATE -ffunction-sections)  # for function_order.cmake
  endif()
  if(NOT MSVC AND NOT TEPUI_SANITIZE AND NOT TEPUI_FUZZ)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O3>)
  endif()
  target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:tepui_headers>)
  if(target STREQUAL tepui_core)
    target_precompile_headers(${target} PRIVATE src/support/precompiled.hpp)
  else()
    target_precompile_headers(${target} REUSE_FROM tepui_core)
  endif()
endfunction()

add_custom_target(tepui_opcodes DEPENDS ${generated}/ir/op.hpp)
add_library(tepui_headers INTERFACE)
add_dependencies(tepui_headers tepui_opcodes)
target_include_directories(tepui_headers INTERFACE include src ${generated})
target_link_libraries(tepui_headers INTERFACE fmt::fmt-header-only SPIRV-Headers::SPIRV-Headers)

# SPIR-V in, SPIR-V out. It links no library, and includes only standard C++, fmt and SPIRV-Headers.
add_library(tepui_core OBJECT)
tepui_sources(tepui_core support ir analyses reader passes legalize writer)

# HLSL to the IR.
add_library(tepui_hlsl OBJECT)
tepui_sources(tepui_hlsl source hlsl hlsl/* hlsl/*/*)

# What needs the operating system.
if(WIN32)
  set(system_folder support/system/windows)
else()
  set(system_folder support/system/posix)
endif()
add_library(tepui_system OBJECT)
tepui_sources(tepui_system support/system ${system_folder})
set(module_folder ${CMAKE_INSTALL_LIBDIR}/tepui)
file(RELATIVE_PATH from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/tepui)
target_compile_definitions(tepui_system PRIVATE TEPUI_MODULE_FOLDER="${from_program}")
