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
