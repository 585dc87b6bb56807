// Compiles GLSL for x86-64 in several ways, and calls the code on buffers that end at an unmapped page.
#pragma once

#include <gtest/gtest.h>

#include <span>
#include <string>
#include <vector>

#include "support/list.hpp"
#include "targets/x86/compile.hpp"

namespace tepui::test {

struct Mode {
  const char* name;
  passes::Level level;
  uint32_t lanes, max_registers = 0;
  bool is_tuned = false;
};
constexpr Mode kModes[] = {{"8 lanes", passes::Level::Speed, 8},
                           {"16 lanes", passes::Level::Speed, 16},
                           {"tuned", passes::Level::Speed, 16, 0, true},
                           {"few registers", passes::Level::Speed, 16, 1},
                           {"-O0", passes::Level::None, 8}};

/// A shader's body, after #version and the extensions that the tests use.
std::vector<uint32_t> spirv_of(const std::string& glsl);
cpu::Kernel compile(std::span<const uint32_t> spirv, const Mode& mode = kModes[0], x86::Foresight foresight = {});

struct Bytes {
  template <class T>
  Bytes(std::vector<T>& elements) : span(std::as_writable_bytes(std::span(elements))) {}
  std::span<std::byte> span;
};

/// The buffers fill the bindings from 0 on, an array taking all that are left. The nth has the address (n + 1) << 32.
/// Fails the test if a byte before a buffer changes.
void run(const cpu::Kernel& kernel, uint32_t groups, List<Bytes> buffers, uint32_t rows = 1);

template <class Check>
void in_every_mode(const std::string& glsl, Check check) {
  const std::vector<uint32_t> spirv = spirv_of(glsl);
  for (const Mode& mode : kModes) {
    SCOPED_TRACE(mode.name);
    check(compile(spirv, mode));
    if (testing::Test::HasFailure()) return;
  }
}

}  // namespace tepui::test
