# Links the functions that the start and a compile run next to each other, which saves a fresh process half of its page faults.
# scripts/order_functions.py makes their list. With a linker that takes no such script, the order stays as it is.
include(CheckLinkerFlag)

function(tepui_order_functions program)
  target_compile_options(${program} PRIVATE -ffunction-sections)
  set(list_file ${PROJECT_SOURCE_DIR}/cmake/function_order.txt)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${list_file})
  file(STRINGS ${list_file} rules REGEX "^[^#]")
  list(TRANSFORM rules REPLACE "^(.+)$" "  *(.text.\\1*)\n")
  list(JOIN rules "" rules)
  string(PREPEND rules "  *:_popcount*(.text)\n")  # GCC calls this where it may not use the instruction.
  set(script ${PROJECT_BINARY_DIR}/function_order.ld)
  file(CONFIGURE OUTPUT ${script} CONTENT "SECTIONS { .text.ordered : {\n${rules}} } INSERT BEFORE .text\n" @ONLY)
  check_linker_flag(CXX "LINKER:-T,${script}" TEPUI_LINKER_ORDERS_FUNCTIONS)
  if(TEPUI_LINKER_ORDERS_FUNCTIONS)
    target_link_options(${program} PRIVATE "LINKER:-T,${script}")
    set_property(TARGET ${program} APPEND PROPERTY LINK_DEPENDS ${script})
  endif()
endfunction()
