# The library. Its parts are libraries of objects, each with only its own dependencies, and libtepui.a holds them all.

# tepui_sources(TARGET FOLDER...) gives a target the sources in those folders of src/, and the library's settings.
function(tepui_sources target)
  foreach(folder IN LISTS ARGN)
    file(GLOB sources CONFIGURE_DEPENDS src/${folder}/*.cpp)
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
  target_compile_options(${target} PRIVATE -fno-semantic-interposition)
  if(NOT TEPUI_SANITIZE AND NOT TEPUI_FUZZ)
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

# What needs the operating system: files, and the module with glslang and SPIRV-Tools.
add_library(tepui_system OBJECT)
tepui_sources(tepui_system support/system frontend)

add_library(tepui_targets OBJECT)
tepui_sources(tepui_targets regalloc machine wave graphics cpu cpu/* targets targets/* targets/*/*)
target_link_libraries(tepui_targets PRIVATE xbyak::xbyak nlohmann_json::nlohmann_json)

add_library(tepui_devices OBJECT ${generated}/runtime/vulkan_tables.inc)
tepui_sources(tepui_devices runtime runtime/*)
target_link_libraries(tepui_devices PRIVATE Vulkan::Headers nlohmann_json::nlohmann_json)

add_library(tepui_library STATIC $<TARGET_OBJECTS:tepui_core> $<TARGET_OBJECTS:tepui_hlsl> $<TARGET_OBJECTS:tepui_system>
                                 $<TARGET_OBJECTS:tepui_targets> $<TARGET_OBJECTS:tepui_devices>)
tepui_sources(tepui_library input data verify report api c_api)
add_dependencies(tepui_library tepui_frontend)
set_target_properties(tepui_library PROPERTIES OUTPUT_NAME tepui)
target_include_directories(tepui_library PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_include_directories(tepui_library SYSTEM PRIVATE ${PNG_INCLUDE_DIRS})
target_compile_features(tepui_library INTERFACE cxx_std_20)
target_link_libraries(tepui_library
  PRIVATE Threads::Threads $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> ${CMAKE_DL_LIBS}
  INTERFACE "$<INSTALL_INTERFACE:$<$<LINK_LANGUAGE:C>:stdc++;m>>")
set_property(SOURCE src/api/shader.cpp PROPERTY COMPILE_DEFINITIONS TEPUI_VERSION="${PROJECT_VERSION}")

# The library with the headers of src/, for the program and the tests.
add_library(tepui_internals INTERFACE)
target_link_libraries(tepui_internals INTERFACE tepui_headers tepui_library Threads::Threads)
