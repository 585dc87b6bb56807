// Runs build/tepui as a user would, in a temporary folder.
#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "common/scratch.hpp"

namespace tepui::test {

class Program : public testing::Test, public Scratch {
 protected:
  struct Ended {
    int status;
    std::string output;
    std::string messages;
  };

  /// `command` is for the shell, in which $TEPUI is the program and $EXAMPLES the folder of examples.
  Ended shell(const std::string& command) const {
    setenv("TEPUI", TEPUI_PROGRAM, 1);
    setenv("EXAMPLES", TEPUI_SOURCE_DIR "/examples", 1);
    setenv("SCRATCH", path().c_str(), 1);
    const int status = std::system(format("cd \"$SCRATCH\" && ({}) > .output 2> .messages", command).c_str());
    return {WEXITSTATUS(status), read(".output"), read(".messages")};
  }

  Ended tepui(const std::string& arguments) const { return shell("\"$TEPUI\" " + arguments); }

  /// What a command prints, which must succeed without warnings.
  std::string output_of(const std::string& arguments) const {
    const Ended run = tepui(arguments);
    EXPECT_EQ(run.status, 0) << arguments;
    EXPECT_EQ(run.messages, "") << arguments;
    return run.output;
  }

  testing::AssertionResult fails(const std::string& arguments, std::string_view cause, int status = 1) const {
    const Ended run = tepui(arguments);
    if (run.status != status) return testing::AssertionFailure() << "status " << run.status << ": " << run.messages;
    return contains(run.messages, cause);
  }

  template <class T>
  void write_numbers(const std::string& name, const std::vector<T>& numbers) const {
    write(name, bytes_of(numbers));
  }

  template <class T>
  std::vector<T> read_numbers(const std::string& name, size_t skipped_bytes = 0) const {
    const std::string bytes = read(name).substr(skipped_bytes);
    std::vector<T> numbers(bytes.size() / sizeof(T));
    std::memcpy(numbers.data(), bytes.data(), numbers.size() * sizeof(T));
    return numbers;
  }
};

}  // namespace tepui::test
