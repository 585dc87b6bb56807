// What the tests of this folder share.
#pragma once

#include "common/configurations.hpp"
#include "common/virgl.hpp"
#include "input/input.hpp"

namespace tepui::test {

/// `name` gives the stage.
inline std::vector<uint32_t> spirv_of(const std::string& source, const std::string& name = "test.comp") {
  return input::load("#version 460\n" + source, name, {}).words;
}

inline Compiled tgsi_of(std::span<const uint32_t> spirv, const targets::Options& options = {}) {
  ir::Module module = reader::read(spirv);
  return targets::named("tgsi").compile(module, options);
}

template <class T>
runtime::Bytes raw_bytes(const std::vector<T>& elements) {
  const std::span<const std::byte> bytes = std::as_bytes(std::span(elements));
  return {bytes.begin(), bytes.end()};
}

}  // namespace tepui::test
