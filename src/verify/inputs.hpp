// Seeded inputs for a shader, from its reflection.
#pragma once

#include "support/files.hpp"
#include "verify/outputs.hpp"
#include "verify/random.hpp"

namespace tepui::verify {

/// Jobs that differ in their values and in the lengths of their runtime arrays, and in nothing else. `shape` gives the
/// workgroups or the target. `flat` is the shader with its calls inlined.
std::vector<runtime::Job> make_inputs(const ir::Module& flat, const analyses::Reflection& reflection,
                                      const runtime::Job& shape, uint64_t seed);

/// Gives a scalar another value, of the kind that sizes, strides, flags and factors have.
void mutate_scalar(analyses::Scalar type, std::byte* place, Random& random);

/// Writes a job's resources into `folder`, and gives the options with which `tepui run` binds them.
std::vector<std::string> save_inputs(const analyses::Reflection& reflection, const runtime::Job& job,
                                     const std::string& folder);

}  // namespace tepui::verify
