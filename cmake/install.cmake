# What `cmake --install` and CPack put where. Every path in the result is relative, so it can be moved.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tepui)

set_target_properties(tepui PROPERTIES EXPORT_NAME program)
set_target_properties(tepui_library PROPERTIES EXPORT_NAME tepui)
install(TARGETS tepui tepui_library EXPORT tepui-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/tepui TYPE INCLUDE)
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/tepui)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/tepui PATTERN CMakeLists.txt EXCLUDE)

if(TARGET tepui_frontend AND WIN32)
  install(TARGETS tepui_frontend LIBRARY DESTINATION ${module_folder})
elseif(TARGET tepui_frontend)
  include(${CMAKE_CURRENT_LIST_DIR}/install_frontend.cmake)
endif()
if(PNG_FOUND AND NOT WIN32)
  file(REAL_PATH ${PNG_LIBRARY_RELEASE} png_library)
  if(NOT png_library MATCHES "^(/usr)?/lib")
    install(FILES ${png_library} DESTINATION ${module_folder} RENAME tepui-png.so)
  endif()
endif()
set(licence_folder ${CMAKE_INSTALL_DATAROOTDIR}/doc/tepui)
include(${CMAKE_CURRENT_LIST_DIR}/licences.cmake)

# The Vulkan loader looks for manifests in vulkan/icd.d under each of $XDG_DATA_DIRS.
if(TARGET tepui_driver)
  install(TARGETS tepui_driver LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  file(RELATIVE_PATH from_manifest ${CMAKE_INSTALL_FULL_DATADIR}/vulkan/icd.d ${CMAKE_INSTALL_FULL_LIBDIR})
  tepui_manifest(${PROJECT_BINARY_DIR}/installed/tepui_icd.json ${from_manifest}/libvulkan_tepui.so)
  install(FILES ${PROJECT_BINARY_DIR}/installed/tepui_icd.json DESTINATION ${CMAKE_INSTALL_DATADIR}/vulkan/icd.d)
endif()

install(EXPORT tepui-targets NAMESPACE tepui:: DESTINATION ${package_folder})
write_basic_package_version_file(tepui-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/tepui-config.cmake cmake/add_shaders.cmake ${PROJECT_BINARY_DIR}/tepui-config-version.cmake
  DESTINATION ${package_folder})

if(NOT WIN32)
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
    OUTPUT_VARIABLE prefix_from_pc_file)
  configure_file(cmake/tepui.pc.in tepui.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/tepui.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

  add_custom_command(TARGET tepui POST_BUILD
    COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/tools/manual_page.py $<TARGET_FILE:tepui> tepui.1
    BYPRODUCTS tepui.1 VERBATIM)
  set_property(TARGET tepui APPEND PROPERTY LINK_DEPENDS ${PROJECT_SOURCE_DIR}/tools/manual_page.py)
  install(FILES ${PROJECT_BINARY_DIR}/tepui.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_PACKAGE_NAME tepui)
  string(TOLOWER ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR} system)
  set(CPACK_PACKAGE_FILE_NAME tepui-${PROJECT_VERSION}-${system})
  set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_STRIP_FILES ON)
  include(CPack)
endif()
