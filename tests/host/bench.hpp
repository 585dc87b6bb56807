// Runs GLSL through a pipeline, on one descriptor set and on device memory.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <string>
#include <vector>

#include "input/input.hpp"
#include "runtime/host/device_memory.hpp"
#include "runtime/host/pipeline.hpp"

namespace tepui::runtime::host {

class Bench : public testing::Test {
 protected:
  void lay_out(const std::vector<BindingLayout>& bindings) {
    layout = SetLayout(bindings);
    set = allocate(std::vector<std::byte>(layout.size()));
  }

  template <class T>
  std::span<T> allocate(const std::vector<T>& contents) {
    const std::span<std::byte> bytes = memory_.emplace_back(contents.size() * sizeof(T)).bytes();
    const std::span<T> elements(reinterpret_cast<T*>(bytes.data()), contents.size());
    std::ranges::copy(contents, elements.begin());
    return elements;
  }

  std::byte* descriptor(uint32_t binding, uint32_t element = 0) {
    return &set[layout.find(binding)->offset_of(element)];
  }

  template <class T>
  std::span<T> bind(uint32_t binding, const std::vector<T>& contents, uint32_t element = 0) {
    const std::span<T> elements = allocate(contents);
    write_buffer(descriptor(binding, element), std::as_writable_bytes(elements));
    return elements;
  }

  std::unique_ptr<Pipeline> compile(const std::string& glsl, PipelineDescription description = {}) {
    const std::string preamble = R"(#version 460
      #extension GL_EXT_buffer_reference : require
      #extension GL_EXT_expect_assume : enable
      #extension GL_EXT_null_initializer : require
      #extension GL_EXT_shader_atomic_float : require
      #extension GL_EXT_shader_atomic_int64 : require
      #extension GL_EXT_debug_printf : require
      #extension GL_EXT_nonuniform_qualifier : require
      #extension GL_EXT_shader_explicit_arithmetic_types : require
      #line 1
    )";
    const input::Input source = input::load(preamble + glsl, "test.comp", {.debug_info = true});
    const SetLayout* const sets[] = {&layout};
    description.spirv = source.words;
    description.sets = sets;
    return std::make_unique<Pipeline>(description);
  }

  DispatchResult run(const Pipeline& pipeline, PipelineDispatch dispatch = {}) {
    const BoundSet sets[] = {{.memory = set, .dynamic_offsets = dynamic_offsets}};
    dispatch.sets = sets;
    return pipeline.dispatch(dispatch);
  }

  template <class T>
  static std::vector<T> copy_of(std::span<T> elements) {
    return {elements.begin(), elements.end()};
  }

  SetLayout layout;
  std::span<std::byte> set;
  std::vector<uint32_t> dynamic_offsets;

 private:
  std::deque<DeviceMemory> memory_;
};

using Words = std::vector<uint32_t>;
using Floats = std::vector<float>;

}  // namespace tepui::runtime::host
