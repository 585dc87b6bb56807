#include "support/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <list>
#include <optional>

#include "support/error.hpp"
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

/// The mode of the file at `path`, if there is one. It must be writable: a rename would not ask.
std::optional<mode_t> existing_mode(const std::string& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  if (S_ISDIR(status.st_mode)) fail_to("write", path, EISDIR);
  if (access(path.c_str(), W_OK) != 0) fail_to("write", path);
  return status.st_mode;
}

std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

/// A complete copy of an output under a temporary name, which is removed unless it is committed.
class StagedFile {
 public:
  StagedFile() = default;
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile() {
    if (!temporary_.empty()) unlink(temporary_.c_str());
  }

  void stage(const OutputFile& output, std::optional<mode_t> mode) {
    static std::atomic<unsigned> serial = 0;
    char resolved[PATH_MAX];  // A symbolic link is written through, not replaced.
    destination_ = mode && realpath(output.path.c_str(), resolved) != nullptr ? resolved : output.path;
    const std::string name = format("{}.tepui-{}-{}", folder_of(destination_), getpid(), serial++);
    const Descriptor file(open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (file.number() < 0) fail_to("write", output.path);
    temporary_ = name;
    if (mode) fchmod(file.number(), *mode & 0777);
    write_all(file, output);
  }

  void commit() {
    if (rename(temporary_.c_str(), destination_.c_str()) != 0) fail_to("write", destination_);
    temporary_.clear();
  }

 private:
  std::string destination_;
  std::string temporary_;
};

std::string_view name_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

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
  std::list<StagedFile> staged;
  std::list<const OutputFile*> streams;
  for (const OutputFile& file : files) {
    const std::optional<mode_t> mode = file.path == "-" ? S_IFIFO : existing_mode(file.path);
    if (mode && !S_ISREG(*mode))
      streams.push_back(&file);
    else
      staged.emplace_back().stage(file, mode);
  }
  for (const OutputFile* file : streams)
    write_all(Descriptor(file->path == "-" ? dup(STDOUT_FILENO) : open(file->path.c_str(), O_WRONLY | O_CLOEXEC)),
              *file);
  for (StagedFile& file : staged) file.commit();
}

void write_file(const std::string& path, std::string_view contents) {
  const OutputFile file = {path, contents};
  write_files({&file, 1});
}

void check_writable(const std::string& path) {
  if (path == "-" || existing_mode(path)) return;
  if (access((folder_of(path) + ".").c_str(), W_OK) != 0) fail_to("write", path);
}

bool is_same_file(const std::string& a, const std::string& b) {
  struct stat first = {};
  struct stat second = {};
  return stat(a.c_str(), &first) == 0 && S_ISREG(first.st_mode) && stat(b.c_str(), &second) == 0 &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

std::string extension_of(std::string_view path) {
  const std::string_view name = name_of(path);
  const size_t dot = name.rfind('.');
  return dot == std::string_view::npos ? "" : lower_case(name.substr(dot + 1));
}

std::string_view stem_of(std::string_view path) {
  const std::string_view name = name_of(path);
  return name.substr(0, name.rfind('.'));
}

}  // namespace tepui
