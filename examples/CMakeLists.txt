add_executable(regalloc_pairs regalloc_pairs.cpp)
target_link_libraries(regalloc_pairs PRIVATE tepui_library)
add_test(NAME examples.regalloc_pairs COMMAND regalloc_pairs)
set_tests_properties(examples.regalloc_pairs PROPERTIES PASS_REGULAR_EXPRESSION "sum: r4\nelement: r1\nresult: r5")
