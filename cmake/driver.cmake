# The Vulkan driver, libvulkan_tepui.so, and the manifest by which the loader finds it.
if(NOT LINUX OR NOT Vulkan_FOUND OR Vulkan_VERSION VERSION_LESS 1.4.341)
  message(NOTICE "The Vulkan driver is left out: it needs Linux, and Vulkan-Headers 1.4.341 or later.")
  return()
endif()

set(driver_tables types handles functions entry_points description)
list(TRANSFORM driver_tables REPLACE ".+" "${generated}/driver/\\0.inc")
add_custom_command(
  OUTPUT ${driver_tables}
  COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/src/driver/generate_driver_tables.py ${TEPUI_VULKAN_REGISTRY}
          ${PROJECT_SOURCE_DIR}/src/driver/offer.txt ${generated}/driver
  DEPENDS src/driver/generate_driver_tables.py src/driver/offer.txt ${TEPUI_VULKAN_REGISTRY}
  COMMENT "Generating the driver's tables")

# It takes from this archive only the objects that it needs.
add_library(tepui_driver_parts STATIC $<TARGET_OBJECTS:tepui_core> $<TARGET_OBJECTS:tepui_system>
                                      $<TARGET_OBJECTS:tepui_targets> $<TARGET_OBJECTS:tepui_devices>)

add_library(tepui_driver MODULE ${driver_tables})
tepui_sources(tepui_driver driver driver/*)
set_target_properties(tepui_driver PROPERTIES
  OUTPUT_NAME vulkan_tepui LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}>
  LINK_DEPENDS ${PROJECT_SOURCE_DIR}/src/driver/exports.map)
set_property(SOURCE src/driver/description/properties.cpp PROPERTY COMPILE_DEFINITIONS
  TEPUI_VERSION="${PROJECT_VERSION}" TEPUI_VERSION_MAJOR=${PROJECT_VERSION_MAJOR}
  TEPUI_VERSION_MINOR=${PROJECT_VERSION_MINOR} TEPUI_VERSION_PATCH=${PROJECT_VERSION_PATCH})
target_link_libraries(tepui_driver PRIVATE tepui_driver_parts Vulkan::Headers Threads::Threads ${CMAKE_DL_LIBS})
# The loader opens and closes a driver for each instance. It stays loaded, since its C++ runtime never frees what it
# allocates on being loaded.
target_link_options(tepui_driver PRIVATE
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/driver/exports.map LINKER:-z,nodelete LINKER:--gc-sections)
if(NOT TEPUI_SANITIZE AND NOT TEPUI_FUZZ AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  # It has a C++ runtime of its own, whatever the application has. The sanitizers need the process's.
  target_link_options(tepui_driver PRIVATE -static-libstdc++ -static-libgcc LINKER:--no-undefined)
endif()

# tepui_manifest(FILE DRIVER_PATH) writes a manifest that names the library by a path from the manifest's folder.
function(tepui_manifest file driver_path)
  string(REGEX MATCH "[0-9]+$" header_version ${Vulkan_VERSION})
  configure_file(${PROJECT_SOURCE_DIR}/src/driver/manifest.json.in ${file} @ONLY)
endfunction()
tepui_manifest(${PROJECT_BINARY_DIR}/tepui_icd.json ./libvulkan_tepui.so)
