// Tells whether the program has closed a socket that it owns.
#pragma once

#include <sys/stat.h>

namespace tepui::driver {

class SocketWatch {
 public:
  explicit SocketWatch(int file) : file_(file), inode_(inode_of(file)) {}

  /// False too if the number has since been given to another file.
  bool is_open() const { return inode_ != 0 && inode_of(file_) == inode_; }

 private:
  static ino_t inode_of(int file) {
    struct stat status = {};
    return fstat(file, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
  }

  int file_;
  ino_t inode_;
};

}  // namespace tepui::driver
