// Whole files in and out. The path "-" is standard input or output. Failures are InputErrors that name the file.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace tepui {

/// Refuses a file of more than `max_bytes`, so that an endless one cannot exhaust memory.
std::string read_file(const std::string& path, size_t max_bytes);

struct OutputFile {
  std::string path;
  std::string_view contents;
};

/// Replaces all of the files or none: each is written beside its destination, and renamed once all are complete.
/// Devices and pipes are written directly.
void write_files(std::span<const OutputFile> files);
void write_file(const std::string& path, std::string_view contents);

/// Fails as writing `path` would, so that long work is not begun in vain.
void check_writable(const std::string& path);

bool is_same_file(const std::string& a, const std::string& b);

/// What follows the last dot of the file's name, in lower case.
std::string extension_of(std::string_view path);
/// The file's name without its folders and its last extension.
std::string_view stem_of(std::string_view path);

template <class T>
std::string_view bytes_of(const T& contiguous) {
  return {reinterpret_cast<const char*>(std::data(contiguous)), std::size(contiguous) * sizeof(*std::data(contiguous))};
}

}  // namespace tepui
