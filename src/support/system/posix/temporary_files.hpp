// Files that must not outlast the process, even if a signal ends it.
#pragma once

#include <list>
#include <string>

namespace tepui {

/// Removes its files when it is destroyed, unless they have been given their final names.
class TemporaryFiles {
 public:
  TemporaryFiles() = default;
  TemporaryFiles(const TemporaryFiles&) = delete;
  TemporaryFiles& operator=(const TemporaryFiles&) = delete;
  ~TemporaryFiles();

  /// Opens a new hidden file in the folder of `destination`. Returns its descriptor, or -1 with errno set.
  int create(const std::string& destination);

  /// Renames each file to its destination. A signal waits until all are done.
  void commit();

  /// Makes each signal that ends the process remove the files of every object first. A library must not call this: the
  /// signals belong to the program.
  static void remove_on_signals();

 private:
  struct File {
    const TemporaryFiles* owner;
    std::string name, destination;
  };

  /// Moves the files of this object out of `all_files`, which must be locked.
  void take_files(std::list<File>& taken);
  static void on_signal(int number);

  static std::list<File> all_files;
  bool has_files_ = false;
};

}  // namespace tepui
