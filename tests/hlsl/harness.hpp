// What the tests of HLSL share: short shaders that are validated, run on the CPU, or refused.
#pragma once

#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "tepui/tepui.hpp"

namespace tepui::hlsl_test {

using Ints = std::vector<int32_t>;
using Uints = std::vector<uint32_t>;
using Floats = std::vector<float>;

/// A buffer or an image of the shader, by its name or binding, with its first contents.
struct Bound {
  std::string name;
  std::vector<std::byte> bytes;
  std::string image = {};  ///< As in Dispatch::Buffer.
  std::string sampler = {};
};

template <class T>
std::vector<std::byte> bytes_of(const std::vector<T>& values) {
  const std::span<const std::byte> bytes = std::as_bytes(std::span(values));
  return {bytes.begin(), bytes.end()};
}

template <class T>
std::vector<T> values_of(const std::vector<std::byte>& bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  if (!values.empty()) std::memcpy(values.data(), bytes.data(), values.size() * sizeof(T));
  return values;
}

// Each of these takes the source for HLSL, and for a compute shader unless `options.stage` is set. Those that compile
// do so with and without optimization, and have SPIRV-Tools validate both modules. A fault fails the test. In a build
// without SPIRV-Tools nothing is validated, and assembly() skips the rest of its test.

/// The assembly text of the optimized module.
std::string assembly(std::string_view source, const SourceOptions& options = {});
/// The messages for a source that is refused, or "" if it compiles.
std::string refusal(std::string_view source, const SourceOptions& options = {});
/// Runs one workgroup, and gives what is then in `bound`. The optimized and the unoptimized shader must agree.
std::vector<Bound> dispatch(std::string_view source, const std::vector<Bound>& bound,
                            const SourceOptions& options = {});

/// The body of a `main` of one invocation. It hands each result to `put()`, which takes a scalar or a vector of 32-bit
/// numbers or Booleans, and keeps its bits. `hidden(x)` gives such a scalar back, so that it cannot be folded.
struct Program {
  std::string body;
  std::string declarations = {};
  std::vector<Bound> bound = {};
  SourceOptions options = {};
};

/// The words that the program has put.
std::vector<std::byte> results(const Program& program);
inline Ints ints(const Program& program) { return values_of<int32_t>(results(program)); }
inline Uints uints(const Program& program) { return values_of<uint32_t>(results(program)); }
inline Floats floats(const Program& program) { return values_of<float>(results(program)); }

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

}  // namespace tepui::hlsl_test
