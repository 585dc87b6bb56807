// Windows' own header, and what all of its callers need.
#pragma once

#ifndef NOMINMAX
#define NOMINMAX
#endif
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <string>
#include <string_view>
#include <utility>

namespace tepui::win32 {

// What is not valid in the one encoding becomes U+FFFD in the other.
std::wstring to_utf16(std::string_view text);
std::string to_utf8(std::wstring_view text);

/// In the words of strerror() if it has any for this error, so that messages are the same on every system.
std::string error_text(DWORD error);

/// What `fill(buffer, size)` writes, or "" if it fails. As Windows' functions do, it returns the length of the text,
/// or at least `size` if that does not fit.
template <class Fill>
std::wstring text_from(Fill fill) {
  for (std::wstring text(MAX_PATH, L'\0');; text.resize(2 * text.size())) {
    const DWORD length = fill(text.data(), static_cast<DWORD>(text.size()));
    if (length < text.size()) return text.substr(0, length);
  }
}

/// Closes its handle. Both of the values that stand for a failure test false.
class OwnedHandle {
 public:
  explicit OwnedHandle(HANDLE handle = nullptr) : handle_(handle == INVALID_HANDLE_VALUE ? nullptr : handle) {}
  OwnedHandle(OwnedHandle&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  OwnedHandle& operator=(OwnedHandle other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~OwnedHandle() {
    if (handle_ != nullptr) CloseHandle(handle_);
  }

  explicit operator bool() const { return handle_ != nullptr; }
  HANDLE get() const { return handle_; }

 private:
  HANDLE handle_;
};

/// Leaves others free to read, write and replace the file.
OwnedHandle open_file(const std::wstring& path, DWORD access, DWORD creation = OPEN_EXISTING, DWORD flags = 0);

/// Writes the bytes as they are, except to a console, which gets them as UTF-8 text. On false, see GetLastError().
bool write_all(HANDLE file, std::string_view bytes);

/// Appends what is left of the file or pipe, but stops once `bytes` is longer than `max_bytes`.
bool read_rest(HANDLE file, size_t max_bytes, std::string& bytes);

}  // namespace tepui::win32
