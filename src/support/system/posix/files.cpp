#include "support/system/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <optional>
#include <vector>

#include "support/error.hpp"
#include "support/system/posix/temporary_files.hpp"
#include "support/text.hpp"

namespace tepui {
namespace {

[[noreturn]] void fail_to(const char* verb, const std::string& path, int error = errno) {
  fail("cannot {} {}: {}", verb, path, std::strerror(error));
}

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int number() const { return number_; }

 private:
  int number_;
};

void write_all(const Descriptor& file, const OutputFile& output) {
  if (file.number() < 0) fail_to("write", output.path);
  for (std::string_view rest = output.contents; !rest.empty();) {
    const ssize_t written = write(file.number(), rest.data(), rest.size());
    if (written < 0 && errno != EINTR) fail_to("write", output.path);
    if (written > 0) rest.remove_prefix(static_cast<size_t>(written));
  }
}

/// A path of the file's folder, even if it is the current one.
std::string folder_entry(const std::string& path) { return format("{}.", folder_of(path)); }

/// What writing to a path means, once its links are followed.
struct Destination {
  std::string path;
  std::optional<mode_t> mode;     ///< Of what is there already.
  std::optional<int> descriptor;  ///< For a name of one of the process's streams, such as /dev/stdout.

  bool is_stream() const { return descriptor || (mode && !S_ISREG(*mode)); }
};

/// /dev/stdout and /dev/fd/N lead to a link in /proc/self/fd. Opening that link would start the stream's file again.
std::optional<int> descriptor_named_by(const std::string& link) {
  std::error_code absent;
  if (!std::filesystem::equivalent(folder_entry(link), "/proc/self/fd", absent)) return std::nullopt;
  return parse_number<int>(file_name_of(link));
}

Destination destination_of(const std::string& path) {
  constexpr int kMaxLinks = 40;
  if (path == "-") return {.descriptor = STDOUT_FILENO};
  std::string followed = path;
  for (int links = 0; links <= kMaxLinks; ++links) {
    struct stat status = {};
    if (lstat(followed.c_str(), &status) != 0) return {.path = followed};
    if (!S_ISLNK(status.st_mode)) return {.path = followed, .mode = status.st_mode};
    if (const std::optional<int> descriptor = descriptor_named_by(followed)) return {.descriptor = descriptor};
    std::error_code error;
    followed = folder_of(followed) / std::filesystem::read_symlink(followed, error);
    if (error) fail_to("write", path, error.value());
  }
  fail_to("write", path, ELOOP);
}

/// A file that is there must be writable: a rename would not ask.
Destination writable_destination(const std::string& path) {
  Destination destination = destination_of(path);
  if (destination.mode && S_ISDIR(*destination.mode)) fail_to("write", path, EISDIR);
  if (destination.mode && access(destination.path.c_str(), W_OK) != 0) fail_to("write", path);
  return destination;
}

}  // namespace

std::string read_file(const std::string& path, size_t max_bytes) {
  const Descriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status = {};
  if (file.number() < 0 || fstat(file.number(), &status) != 0) fail_to("read", path);
  const auto check_size = [&](size_t size) {
    if (size > max_bytes) fail("cannot read {}: it is larger than the limit of {} MiB", path, max_bytes >> 20);
  };
  check_size(static_cast<size_t>(status.st_size));

  // One byte to spare shows the end of a regular file. Pipes have no size, and grow.
  std::string contents(static_cast<size_t>(status.st_size) + 1, '\0');
  for (size_t size = 0;;) {
    if (size == contents.size()) contents.resize(std::min(2 * size + 4096, max_bytes + 1));
    const ssize_t count = read(file.number(), &contents[size], contents.size() - size);
    if (count < 0 && errno != EINTR) fail_to("read", path);
    if (count > 0) check_size(size += static_cast<size_t>(count));
    if (count == 0) {
      contents.resize(size);
      return contents;
    }
  }
}

void write_files(std::span<const OutputFile> files) {
  TemporaryFiles staged;
  std::vector<std::pair<const OutputFile*, Destination>> streams;
  for (const OutputFile& file : files) {
    const Destination destination = writable_destination(file.path);
    if (destination.is_stream()) {
      streams.emplace_back(&file, destination);
      continue;
    }
    const Descriptor copy(staged.create(destination.path));
    if (copy.number() >= 0 && destination.mode) fchmod(copy.number(), *destination.mode & 0777);
    write_all(copy, file);
  }
  for (const auto& [file, stream] : streams)
    write_all(Descriptor(stream.descriptor ? dup(*stream.descriptor) : open(stream.path.c_str(), O_WRONLY | O_CLOEXEC)),
              *file);
  staged.commit();
}

void check_writable(const std::string& path) {
  const Destination destination = writable_destination(path);
  if (!destination.is_stream() && access(folder_entry(destination.path).c_str(), W_OK) != 0) fail_to("write", path);
}

std::optional<std::string> file_replaced_by(const std::string& path) {
  const Destination destination = destination_of(path);
  if (destination.is_stream()) return std::nullopt;
  std::error_code error;
  const std::filesystem::path resolved =
      std::filesystem::weakly_canonical(std::filesystem::absolute(destination.path, error), error);
  return error ? destination.path : resolved.native();
}

std::optional<FileId> id_of_file(const std::string& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return FileId(status.st_dev, status.st_ino);
}

std::optional<FileId> id_of_standard_input() { return id_of_file("/dev/stdin"); }

std::optional<FileId> id_of_standard_output() { return id_of_file("/dev/stdout"); }

std::optional<FileStamp> stamp_of_file(const std::string& path) {
  using namespace std::chrono;
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  const nanoseconds since_1970 = seconds(status.st_mtim.tv_sec) + nanoseconds(status.st_mtim.tv_nsec);
  return FileStamp{.size = static_cast<uint64_t>(status.st_size),
                   .written = system_clock::time_point(duration_cast<system_clock::duration>(since_1970))};
}

}  // namespace tepui
