// Runs GLSL on a device.
#pragma once

#include <cstring>
#include <string>
#include <vector>

#include "input/input.hpp"
#include "runtime/devices.hpp"

namespace tepui::graphics {

/// `name` gives the stage, or says that it is assembly. The IR is verified after each pass, and so is the allocation.
inline runtime::Outcome run(std::string_view device, const std::string& name, const std::string& source,
                            runtime::Job& job) {
  const std::string version = name.ends_with(".spvasm") ? "; Version: 1.0\n" : "#version 460\n";
  ir::Module module = input::read(input::load(version + source, name, {}));
  targets::Options options;
  options.passes.verify_each = options.allocation.check = true;
  const analyses::Reflection reflection = runtime::specialize(module, options);
  return runtime::device_named(device).run(module, reflection, options, job);
}

template <class T>
runtime::Bytes bytes_of(const std::vector<T>& elements) {
  const std::span<const std::byte> bytes = std::as_bytes(std::span(elements));
  return {bytes.begin(), bytes.end()};
}

template <class T>
std::vector<T> elements_of(const runtime::Bytes& bytes) {
  std::vector<T> elements(bytes.size() / sizeof(T));
  std::memcpy(elements.data(), bytes.data(), elements.size() * sizeof(T));
  return elements;
}

}  // namespace tepui::graphics
