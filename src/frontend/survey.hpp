// Looks over glslang's preprocessed text before glslang parses it. The parser has no limits of its own and cannot be
// interrupted: it recurses for each bracket and operator, and fills in initializers until memory runs out.
//
// The tokens go to nesting.hpp and declarations.hpp, and those of GLSL to misfolded_constants.hpp too.
#pragma once

#include <cstdint>
#include <string_view>

namespace tepui::frontend {

/// Returns the number of tokens. Fails on the source's line for what is past a limit or would be folded wrongly.
/// Linear in the text.
uint32_t survey(std::string_view preprocessed, bool is_glsl);

}  // namespace tepui::frontend
