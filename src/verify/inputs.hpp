// Seeded inputs for a shader, from its reflection.
#pragma once

#include "support/system/files.hpp"
#include "verify/outputs.hpp"
#include "verify/random.hpp"

namespace tepui::verify {

/// Jobs that differ in their values and in the lengths of their runtime arrays, and in nothing else. `shape` gives the
/// workgroups or the target. `flat` is the shader with its calls inlined.
std::vector<runtime::Job> make_inputs(const ir::Module& flat, const analyses::Reflection& reflection,
                                      const runtime::Job& shape, uint64_t seed);

/// Gives a scalar another value, of the kind that sizes, strides, flags and factors have.
void mutate_scalar(analyses::ScalarType type, std::byte* place, Random& random);

/// Gives a scalar one of the values at which tests flip and sums wrap, such as zero or all ones.
constexpr unsigned kExtremes = 4;
void store_extreme(analyses::ScalarType type, std::byte* place, unsigned which, Random& random);

/// Makes some of the floats in buffers infinities, NaNs or zeros of either sign.
runtime::Job with_special_floats(const analyses::Reflection& reflection, runtime::Job job, Random& random);
/// Makes all of them denormal, or nearly.
runtime::Job with_tiny_floats(const analyses::Reflection& reflection, runtime::Job job, Random& random);

/// Gives mipmaps to the sampled images that have none.
runtime::Job with_mipmaps(const analyses::Reflection& reflection, runtime::Job job);

/// Writes a job's resources into `folder`, and gives the options with which `tepui run` binds them.
std::vector<std::string> save_inputs(const analyses::Reflection& reflection, const runtime::Job& job,
                                     const std::string& folder);

}  // namespace tepui::verify
