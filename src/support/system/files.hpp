// Whole files in and out. The path "-" is standard input or output. Failures are InputErrors that name the file.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "support/system/paths.hpp"

namespace tepui {

/// Refuses a file of more than `max_bytes`, so that an endless one cannot exhaust memory.
std::string read_file(const std::string& path, size_t max_bytes);

struct OutputFile {
  std::string path;
  std::string_view contents;
};

/// Replaces all of the files or none: each is written beside its destination, and renamed once all are complete.
/// Links are written through. Devices, pipes and names of streams such as /dev/stdout are added to.
void write_files(std::span<const OutputFile> files);

inline void write_file(const std::string& path, std::string_view contents) {
  const OutputFile file = {path, contents};
  write_files({&file, 1});
}

/// Fails as writing `path` would, so that long work is not begun in vain.
void check_writable(const std::string& path);

/// The absolute path, without links, of the file that writing `path` would replace or create. A stream has none.
/// On Windows it is in lower case.
std::optional<std::string> file_replaced_by(const std::string& path);

/// The same for all names of one regular file. Anything else has none.
using FileId = std::pair<uint64_t, uint64_t>;
std::optional<FileId> id_of_file(const std::string& path);
std::optional<FileId> id_of_standard_input();
std::optional<FileId> id_of_standard_output();

struct FileStamp {
  uint64_t size = 0;
  std::chrono::system_clock::time_point written;  ///< As finely as the file system keeps it.
};
/// Only a regular file has one.
std::optional<FileStamp> stamp_of_file(const std::string& path);

template <class T>
std::string_view bytes_of(const T& contiguous) {
  return {reinterpret_cast<const char*>(std::data(contiguous)), std::size(contiguous) * sizeof(*std::data(contiguous))};
}

}  // namespace tepui
