# The targets and the devices, and libtepui.a, which holds them and the parts of core.cmake.

# The side of the GLSL front end that loads its module.
tepui_sources(tepui_system frontend)
target_compile_definitions(tepui_system PRIVATE TEPUI_HAS_FRONT_END=$<TARGET_EXISTS:tepui_frontend>
  TEPUI_OLD_GLSLANG=$<VERSION_LESS:${glslang_VERSION},16>)

add_library(tepui_targets OBJECT)
tepui_sources(tepui_targets regalloc machine wave graphics cpu cpu/* targets targets/* targets/*/*)
target_link_libraries(tepui_targets PRIVATE xbyak::xbyak nlohmann_json::nlohmann_json)

add_library(tepui_devices OBJECT)
tepui_sources(tepui_devices runtime runtime/*)
target_link_libraries(tepui_devices PRIVATE nlohmann_json::nlohmann_json)
if(Vulkan_FOUND)
  target_sources(tepui_devices PRIVATE ${generated}/runtime/vulkan_tables.inc)
  target_link_libraries(tepui_devices PRIVATE Vulkan::Headers)
endif()

add_library(tepui_library STATIC $<TARGET_OBJECTS:tepui_core> $<TARGET_OBJECTS:tepui_hlsl> $<TARGET_OBJECTS:tepui_system>
                                 $<TARGET_OBJECTS:tepui_targets> $<TARGET_OBJECTS:tepui_devices>)
tepui_sources(tepui_library input data verify report api c_api)
if(TARGET tepui_frontend)
  add_dependencies(tepui_library tepui_frontend)
endif()
set_target_properties(tepui_library PROPERTIES OUTPUT_NAME tepui)
target_include_directories(tepui_library PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
if(PNG_FOUND)
  target_include_directories(tepui_library SYSTEM PRIVATE ${PNG_INCLUDE_DIRS})
endif()
target_compile_features(tepui_library INTERFACE cxx_std_20)
target_link_libraries(tepui_library
  PRIVATE Threads::Threads $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> ${CMAKE_DL_LIBS})
if(NOT MSVC)
  target_link_libraries(tepui_library INTERFACE "$<INSTALL_INTERFACE:$<$<LINK_LANGUAGE:C>:stdc++;m>>")
endif()
set_property(SOURCE src/api/shader.cpp PROPERTY COMPILE_DEFINITIONS TEPUI_VERSION="${PROJECT_VERSION}")

# The library with the headers of src/, for the program and the tests.
add_library(tepui_internals INTERFACE)
target_link_libraries(tepui_internals INTERFACE tepui_headers tepui_library Threads::Threads)
