// Where glslang gets HLSL wrong: what is put right in its output, and what it must not be given.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tepui::frontend {

/// Renames the intrinsics that glslang would drop or crash on, so that it refuses a call of one on its line.
std::string hlsl_preamble();

/// The cause, if that is what glslang's message is about.
std::optional<std::string> explain_renamed_intrinsic(std::string_view message);

/// Corrects the scans of `WavePrefix*`, the types of a byte-address buffer's `Interlocked*`, and `mad` on integers.
/// Fails for an `Interlocked*` on a local or a parameter. Linear.
std::vector<uint32_t> repair_hlsl(std::span<const uint32_t> words);

}  // namespace tepui::frontend
