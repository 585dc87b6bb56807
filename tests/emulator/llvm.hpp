// LLVM 19's tools, which the emulator is checked against.
#pragma once

#include "common/scratch.hpp"

namespace tepui::test {

class WithLlvm : public testing::Test {
 protected:
  void SetUp() override {
    if (!succeeds("command -v clang-19 && command -v ld.lld-19 && command -v llvm-mc-19"))
      GTEST_SKIP() << "these tests need clang-19, lld-19 and llvm-19";
  }

  /// Runs a command in the scratch folder, and leaves its output in the file `log`.
  testing::AssertionResult succeeds(const std::string& command) const {
    if (std::system(format("cd '{}' && ({}) > log 2>&1", scratch.path(), command).c_str()) == 0)
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << command << "\n" << scratch.read("log");
  }

  static constexpr std::string_view kAssembler = "llvm-mc-19 -triple=amdgcn-amd-amdhsa -mcpu=gfx1030";
  Scratch scratch;
};

}  // namespace tepui::test
