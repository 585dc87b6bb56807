// What belongs to the whole process. The program may use this, and the library must not.
#pragma once

#include <string>
#include <string_view>

namespace tepui {

/// From now on, no unfinished output file outlasts the process, even if a signal ends it.
void remove_unfinished_files_on_signals();

/// A compile frees and allocates again all the time. Keeping the memory saves system calls and page
/// faults.
void keep_freed_memory();
/// Lets each thread reuse the pages that another has freed.
void share_one_heap();

/// A path of the running program's own file.
std::string path_of_program();

void set_environment_variable(const char* name, const std::string& value);

void write_to_standard_error(std::string_view text);
/// Whether standard error is a terminal that obeys escape sequences.
bool can_redraw_standard_error();

#ifdef _WIN32
/// An argument of wmain(), in UTF-8.
std::string argument_text(const wchar_t* argument);
#endif

}  // namespace tepui
