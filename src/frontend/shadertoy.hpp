// Shadertoy-style files: a `mainImage` function that relies on inputs which the site declares.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tepui::frontend {

/// The uniform block that holds iResolution, iTime and the rest. A shader that has it counts rows from the bottom, as
/// OpenGL does, so whoever runs it turns pictures over on their way in and out.
constexpr std::string_view kShadertoyBlock = "ShadertoyInputs";

/// With a channel's number after it, this macro gives that channel another type than sampler2D.
constexpr std::string_view kShadertoyChannelMacro = "SHADERTOY_CHANNEL";
/// A Buffer tab is compiled with this one defined, and then keeps its alpha.
constexpr std::string_view kShadertoyBufferMacro = "SHADERTOY_BUFFER";

/// Whether the text defines `mainImage` and no `main`.
bool is_shadertoy(std::string_view text);

/// A complete fragment shader with the same line numbers. `name` is the text's path, and `common` is empty or
/// that of a Common tab.
std::string wrap_shadertoy(std::string_view text, const std::string& name, const std::string& common);

/// Gives every local and private variable of glslang's output the initial value zero. WebGL promises that, and many of
/// these shaders depend on it.
std::vector<uint32_t> zero_variables(std::span<const uint32_t> words);

}  // namespace tepui::frontend
