// Sizes up GLSL or HLSL before glslang sees it. glslang has no limits of its own and cannot be interrupted: it recurses
// for each bracket and operator, and expands macros and initializers until memory runs out.
//
// The survey is a rough preprocessor. It hands its tokens to nesting.hpp and declarations.hpp.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace tepui::frontend {

struct SourceFile {
  std::string_view name, text;
};

/// Finds `#include "name"` if `local`, or else `<name>`. What it returns must outlive the survey.
using FindInclude =
    std::function<std::optional<SourceFile>(std::string_view name, std::string_view includer, bool local)>;

/// About how many tokens the preprocessor will read. Fails past the limits on source text. Linear in them.
///
/// It follows each included file once, takes every arm of an `#if`, and does not paste tokens.
uint32_t survey(SourceFile source, std::string_view preamble, const FindInclude& find_include);

}  // namespace tepui::frontend
