# The parts that are built only where their libraries are found. A build without one refuses its work by name.
# -DCMAKE_DISABLE_FIND_PACKAGE_NAME=ON leaves one out, where NAME is glslang, PNG or Vulkan.

find_package(PNG QUIET)
if(PNG_FOUND)
  set(left_out_sources ${PROJECT_SOURCE_DIR}/src/data/no_png.cpp)
else()
  message(NOTICE "PNG files are left out: libpng was not found.")
  set(left_out_sources ${PROJECT_SOURCE_DIR}/src/data/png.cpp)
endif()

find_package(Vulkan QUIET)
if(Vulkan_FOUND)
  list(APPEND left_out_sources ${PROJECT_SOURCE_DIR}/src/runtime/no_vulkan.cpp)
  find_file(TEPUI_VULKAN_REGISTRY vk.xml HINTS ${Vulkan_INCLUDE_DIR}/../share/vulkan/registry REQUIRED)
  add_custom_command(
    OUTPUT ${generated}/runtime/vulkan_tables.inc
    COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/src/runtime/vulkan/generate_tables.py ${TEPUI_VULKAN_REGISTRY}
            ${spirv_include}/spirv/unified1/spirv.core.grammar.json ${generated}/runtime/vulkan_tables.inc
    DEPENDS src/runtime/vulkan/generate_tables.py ${TEPUI_VULKAN_REGISTRY}
    COMMENT "Generating the tables of Vulkan's features")
else()
  message(NOTICE "The Vulkan device is left out: Vulkan's headers and loader were not found.")
  file(GLOB device_sources src/runtime/vulkan/*.cpp)
  list(APPEND left_out_sources ${device_sources})
endif()

# glslang and SPIRV-Tools are in a module that the library loads on first use.
find_package(SPIRV-Tools QUIET)
if(SPIRV-Tools_FOUND)
  find_package(glslang QUIET)
endif()
if(NOT glslang_FOUND)
  message(NOTICE "GLSL, SPIR-V assembly and validation are left out: glslang and SPIRV-Tools were not found.")
  return()
endif()

get_target_property(glslang_type glslang::glslang TYPE)
file(GLOB module_sources CONFIGURE_DEPENDS src/frontend/module/*.cpp)
add_library(tepui_frontend MODULE src/${system_folder}/threads.cpp)
set_target_properties(tepui_frontend PROPERTIES
  OUTPUT_NAME tepui-frontend PREFIX "" CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}>)
target_include_directories(tepui_frontend PRIVATE src)
target_compile_options(tepui_frontend PRIVATE $<$<BOOL:${TEPUI_SANITIZE}>:-fno-sanitize=vptr>)  # glslang has no RTTI
target_link_libraries(tepui_frontend PRIVATE
  glslang::SPIRV glslang::glslang glslang::glslang-default-resource-limits ${SPIRV-Tools_LIBRARIES} Threads::Threads
  ${CMAKE_DL_LIBS})

# See src/frontend/module/preprocessing_budget.cpp.
set(unused_budget no_budget)
if(glslang_type STREQUAL STATIC_LIBRARY AND (LINUX OR MINGW))
  target_compile_definitions(tepui_frontend PRIVATE TEPUI_STATIC_GLSLANG)
  target_link_options(tepui_frontend PRIVATE LINKER:--wrap=_ZN7glslang22GetThreadPoolAllocatorEv)
elseif(NOT LINUX)
  message(WARNING "With this glslang and linker, nothing stops GLSL macros that expand without end.")
  set(unused_budget preprocessing_budget)
endif()
list(FILTER module_sources EXCLUDE REGEX "/${unused_budget}\\.cpp$")
target_sources(tepui_frontend PRIVATE ${module_sources})
