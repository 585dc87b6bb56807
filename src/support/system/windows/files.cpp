#include "support/system/files.hpp"

#include <atomic>
#include <list>
#include <vector>

#include "support/error.hpp"
#include "support/system/windows/win32.hpp"

namespace tepui {
namespace {

using win32::open_file;
using win32::OwnedHandle;

[[noreturn]] void fail_to(const char* verb, const std::string& path, DWORD error = GetLastError()) {
  const DWORD attributes = GetFileAttributesW(win32::to_utf16(path).c_str());
  const bool is_folder = attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
  fail("cannot {} {}: {}", verb, path, is_folder ? "Is a directory" : win32::error_text(error));
}

/// A file cannot be replaced while it is open, and virus scanners and indexers open each new one for a moment.
template <class Attempt>
bool keep_trying(Attempt attempt) {
  constexpr DWORD kLongestPauseMs = 256;
  for (DWORD pause_ms = 1; !attempt(); pause_ms *= 2) {
    const DWORD error = GetLastError();
    if (pause_ms > kLongestPauseMs || (error != ERROR_SHARING_VIOLATION && error != ERROR_ACCESS_DENIED)) return false;
    Sleep(pause_ms);
  }
  return true;
}

std::wstring full_path_of(const std::string& path) {
  const std::wstring wide = win32::to_utf16(path);
  return win32::text_from(
      [&](wchar_t* text, DWORD size) { return GetFullPathNameW(wide.c_str(), size, text, nullptr); });
}

/// Such as NUL, CON or a named pipe. It goes by the name, since opening a pipe would use up its connection.
bool is_device(const std::wstring& full_path) { return full_path.starts_with(LR"(\\.\)"); }

/// What writing to a path means, once its links are followed.
struct Destination {
  std::wstring path;
  bool is_stream = false;
  bool exists = false;
};

Destination destination_of(const std::string& path) {
  if (path == "-") return {.is_stream = true};
  const std::wstring full_path = full_path_of(path);
  if (is_device(full_path)) return {.path = full_path, .is_stream = true};
  const OwnedHandle file = open_file(full_path, 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
  if (!file) return {.path = full_path};
  const std::wstring followed =
      win32::text_from([&](wchar_t* text, DWORD size) { return GetFinalPathNameByHandleW(file.get(), text, size, 0); });
  return {.path = followed.empty() ? full_path : followed, .exists = true};
}

/// Finds what would stop the rename while no other output has been replaced yet.
Destination writable_destination(const std::string& path) {
  Destination destination = destination_of(path);
  if (!destination.exists) return destination;
  if ((GetFileAttributesW(destination.path.c_str()) & (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_READONLY)) != 0)
    fail_to("write", path, ERROR_ACCESS_DENIED);
  if (!keep_trying([&] { return static_cast<bool>(open_file(destination.path, DELETE)); })) fail_to("write", path);
  return destination;
}

/// A new file beside its destination. Until it is committed, Windows deletes it however the process ends.
class StagedFile {
 public:
  StagedFile(const std::string& path, const std::wstring& destination) : path_(path), destination_(destination) {
    static std::atomic<unsigned> serial = 0;
    name_ = destination.substr(0, destination.rfind(L'\\') + 1) +
            win32::to_utf16(format(".tepui-{}-{}", GetCurrentProcessId(), serial++));
    file_ = open_file(name_, GENERIC_WRITE | DELETE, CREATE_NEW);
    if (!file_) fail_to("write", path_);
    set_deleted_on_close(true);
  }

  void write(std::string_view contents) const {
    if (!win32::write_all(file_.get(), contents)) fail_to("write", path_);
  }

  void commit() {
    set_deleted_on_close(false);
    file_ = OwnedHandle();
    if (keep_trying([&] { return MoveFileExW(name_.c_str(), destination_.c_str(), MOVEFILE_REPLACE_EXISTING); }))
      return;
    const DWORD error = GetLastError();
    DeleteFileW(name_.c_str());
    fail_to("write", path_, error);
  }

 private:
  void set_deleted_on_close(bool is_deleted) const {
    FILE_DISPOSITION_INFO disposition = {is_deleted};
    if (!SetFileInformationByHandle(file_.get(), FileDispositionInfo, &disposition, sizeof disposition))
      fail_to("write", path_);
  }

  std::string path_;
  std::wstring destination_, name_;
  OwnedHandle file_;
};

void write_to_stream(const OutputFile& output, const Destination& stream) {
  const bool is_standard = output.path == "-";
  const OwnedHandle device = is_standard ? OwnedHandle() : open_file(stream.path, GENERIC_WRITE);
  if (!is_standard && !device) fail_to("write", output.path);
  if (!win32::write_all(is_standard ? GetStdHandle(STD_OUTPUT_HANDLE) : device.get(), output.contents))
    fail_to("write", output.path);
}

using FileFacts = std::optional<BY_HANDLE_FILE_INFORMATION>;

/// Only a regular file has them.
FileFacts facts_of(HANDLE file) {
  BY_HANDLE_FILE_INFORMATION facts = {};
  if (GetFileType(file) != FILE_TYPE_DISK || !GetFileInformationByHandle(file, &facts)) return std::nullopt;
  return (facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) == 0 ? FileFacts(facts) : std::nullopt;
}

FileFacts facts_of(const std::string& path) {
  const std::wstring full_path = full_path_of(path);
  return is_device(full_path) ? std::nullopt : facts_of(open_file(full_path, 0).get());
}

uint64_t joined(DWORD high, DWORD low) { return uint64_t{high} << 32 | low; }

std::optional<FileId> id_from(const FileFacts& facts) {
  if (!facts) return std::nullopt;
  return FileId(facts->dwVolumeSerialNumber, joined(facts->nFileIndexHigh, facts->nFileIndexLow));
}

}  // namespace

std::string read_file(const std::string& path, size_t max_bytes) {
  const OwnedHandle named = path == "-" ? OwnedHandle() : open_file(win32::to_utf16(path), GENERIC_READ);
  if (path != "-" && !named) fail_to("read", path);
  const HANDLE file = named ? named.get() : GetStdHandle(STD_INPUT_HANDLE);
  const auto check_size = [&](uint64_t size) {
    if (size > max_bytes) fail("cannot read {}: it is larger than the limit of {} MiB", path, max_bytes >> 20);
  };
  if (const FileFacts facts = facts_of(file)) check_size(joined(facts->nFileSizeHigh, facts->nFileSizeLow));
  std::string contents;
  if (!win32::read_rest(file, max_bytes, contents)) fail_to("read", path);
  check_size(contents.size());
  return contents;
}

void write_files(std::span<const OutputFile> files) {
  std::list<StagedFile> staged;
  std::vector<std::pair<const OutputFile*, Destination>> streams;
  for (const OutputFile& file : files) {
    const Destination destination = writable_destination(file.path);
    if (destination.is_stream)
      streams.emplace_back(&file, destination);
    else
      staged.emplace_back(file.path, destination.path).write(file.contents);
  }
  for (const auto& [file, stream] : streams) write_to_stream(*file, stream);
  for (StagedFile& file : staged) file.commit();
}

void check_writable(const std::string& path) {
  const Destination destination = writable_destination(path);
  if (destination.is_stream) return;
  const StagedFile trial(path, destination.path);
}

std::optional<std::string> file_replaced_by(const std::string& path) {
  Destination destination = destination_of(path);
  if (destination.is_stream) return std::nullopt;
  std::wstring& name = destination.path;
  const int length = static_cast<int>(name.size());
  LCMapStringW(LOCALE_INVARIANT, LCMAP_LOWERCASE, name.data(), length, name.data(), length);
  return win32::to_utf8(name);
}

std::optional<FileId> id_of_file(const std::string& path) { return id_from(facts_of(path)); }

std::optional<FileId> id_of_standard_input() { return id_from(facts_of(GetStdHandle(STD_INPUT_HANDLE))); }

std::optional<FileId> id_of_standard_output() { return id_from(facts_of(GetStdHandle(STD_OUTPUT_HANDLE))); }

std::optional<FileStamp> stamp_of_file(const std::string& path) {
  using namespace std::chrono;
  using Ticks = duration<int64_t, std::ratio<1, 10'000'000>>;
  constexpr seconds kFrom1601To1970(11'644'473'600);
  const FileFacts facts = facts_of(path);
  if (!facts) return std::nullopt;
  const Ticks since_1601(joined(facts->ftLastWriteTime.dwHighDateTime, facts->ftLastWriteTime.dwLowDateTime));
  return FileStamp{
      .size = joined(facts->nFileSizeHigh, facts->nFileSizeLow),
      .written = system_clock::time_point(duration_cast<system_clock::duration>(since_1601 - kFrom1601To1970))};
}

}  // namespace tepui
