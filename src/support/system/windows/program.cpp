#include "support/system/program.hpp"

#include <cstdlib>

#include "support/system/windows/win32.hpp"

namespace tepui {

// Windows itself deletes an unfinished file, and its one heap has no settings.
void remove_unfinished_files_on_signals() {}
void keep_freed_memory() {}
void share_one_heap() {}

std::string path_of_program() {
  return win32::to_utf8(
      win32::text_from([](wchar_t* text, DWORD size) { return GetModuleFileNameW(nullptr, text, size); }));
}

void set_environment_variable(const char* name, const std::string& value) { _putenv_s(name, value.c_str()); }

void write_to_standard_error(std::string_view text) { win32::write_all(GetStdHandle(STD_ERROR_HANDLE), text); }

bool can_redraw_standard_error() {
  DWORD mode = 0;
  return GetConsoleMode(GetStdHandle(STD_ERROR_HANDLE), &mode) && (mode & ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
}

std::string argument_text(const wchar_t* argument) { return win32::to_utf8(argument); }

}  // namespace tepui
