add_executable(regalloc_pairs regalloc_pairs.cpp)
target_link_libraries(regalloc_pairs PRIVATE tepui_library)
add_test(NAME examples.regalloc_pairs COMMAND regalloc_pairs)
set_tests_properties(examples.regalloc_pairs PROPERTIES PASS_REGULAR_EXPRESSION "sum: r4\nelement: r1\nresult: r5")

add_custom_command(
  OUTPUT collatz.o collatz.h
  COMMAND tepui compile ${CMAKE_CURRENT_SOURCE_DIR}/collatz.comp -t x86-64 -o collatz.o --header collatz.h
  DEPENDS tepui collatz.comp)
add_executable(ahead_of_time ahead_of_time.c collatz.o collatz.h)
target_include_directories(ahead_of_time PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME examples.ahead_of_time COMMAND ahead_of_time)
set_tests_properties(examples.ahead_of_time PROPERTIES PASS_REGULAR_EXPRESSION "27 takes 111 steps, and 97 takes 118")

add_executable(library_from_c library.c)
target_link_libraries(library_from_c PRIVATE tepui::tepui)
add_test(NAME examples.library COMMAND library_from_c ${CMAKE_CURRENT_SOURCE_DIR}/collatz.comp)
set_tests_properties(examples.library PROPERTIES PASS_REGULAR_EXPRESSION "27 takes 111 steps")

add_executable(pipeline_layout pipeline_layout.cpp)
target_link_libraries(pipeline_layout PRIVATE tepui::tepui Vulkan::Vulkan)
target_compile_options(pipeline_layout PRIVATE -O0)
if(TARGET tepui_driver)
  add_dependencies(pipeline_layout tepui_driver)
  add_test(NAME examples.pipeline_layout
    COMMAND pipeline_layout ${CMAKE_CURRENT_SOURCE_DIR}/lighting.vert ${CMAKE_CURRENT_SOURCE_DIR}/lighting.frag)
  set_tests_properties(examples.pipeline_layout PROPERTIES
    ENVIRONMENT "VK_DRIVER_FILES=${PROJECT_BINARY_DIR}/tepui_icd.json;LSAN_OPTIONS=intercept_tls_get_addr=0"
    PASS_REGULAR_EXPRESSION
    "set 0, binding 0: 1 of type 6 for stages 0x10\nset 1, binding 0: 1 of type 6 for stages 0x1\npush constants: 64 bytes at 0 for stages 0x1\nmade the layout")
endif()
