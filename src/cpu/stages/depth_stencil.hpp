// The tests of depth bounds, stencil and depth, with their writes.
#pragma once

#include "cpu/stages/block_memory.hpp"

namespace tepui::cpu::stages {

struct TestedSample {
  Scalar index, is_covered;
  Scalar depth, is_front;
  Scalar stencil_reference;  ///< None unless the shader gives one.
};

bool has_tests(const graphics::PixelState& state);
/// Whether a sample that fails the depth test leaves everything as it was, so that it need not be shaded.
bool depth_failure_has_no_effect(const graphics::PixelState& state);

/// Whether the sample is covered and passes the depth test. It writes nothing.
Scalar passes_depth_test(const BlockMemory& memory, const graphics::PixelState& state, const TestedSample& sample);
/// Whether the sample is covered and passes all tests. It writes the depth and the stencil.
Scalar test_and_write(const BlockMemory& memory, const graphics::PixelState& state, const TestedSample& sample);

}  // namespace tepui::cpu::stages
