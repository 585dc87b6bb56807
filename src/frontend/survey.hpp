// Looks over glslang's preprocessed text before glslang parses it. The parser has no limits of its own and cannot be
// interrupted: it recurses for each bracket and operator, and fills in initializers until memory runs out.
//
// The tokens go to nesting.hpp and declarations.hpp.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tepui::frontend {

/// Returns the number of tokens. Fails on the source's line for what is past a limit. Linear in the text.
uint32_t survey(std::string_view preprocessed);

/// The file and line of the source that the last line of the preprocessed `text` came from.
std::string place_of_end(std::string_view text);

}  // namespace tepui::frontend
