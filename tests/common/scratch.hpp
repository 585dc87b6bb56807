// Helpers for tests that touch files or expect refusals.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <random>
#include <string>

#include "support/error.hpp"
#include "support/system/files.hpp"
#include "support/system/system_paths.hpp"

namespace tepui::test {

/// A temporary folder.
class Scratch {
 public:
  Scratch() {
    std::random_device random;
    do {
      folder_ = path_text(std::filesystem::temp_directory_path() / format("tepui-{:08x}", random()));
    } while (!std::filesystem::create_directory(system_path(folder_)));
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { std::filesystem::remove_all(system_path(folder_)); }

  std::string path(const std::string& name = "") const { return folder_ + "/" + name; }
  bool has(const std::string& name) const { return std::filesystem::exists(system_path(path(name))); }
  std::string read(const std::string& name) const { return read_file(path(name), size_t{1} << 30); }

  std::string write(const std::string& name, std::string_view contents) const {
    std::filesystem::create_directories(system_path(path(name)).parent_path());
    write_file(path(name), contents);
    return path(name);
  }

 private:
  std::string folder_;
};

inline testing::AssertionResult contains(std::string_view text, std::string_view part) {
  if (text.find(part) != std::string_view::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no \"" << part << "\" in:\n" << text;
}

/// Whether `action` throws an InputError whose message has `part` in it.
template <class Action>
testing::AssertionResult refuses(Action action, std::string_view part) {
  try {
    action();
  } catch (const InputError& error) {
    return contains(error.what(), part);
  }
  return testing::AssertionFailure() << "it was accepted";
}

}  // namespace tepui::test
