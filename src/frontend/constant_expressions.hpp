// Works out the integer expressions that arrays' lengths are written in.
#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>

#include "frontend/tokens.hpp"

namespace tepui::frontend {

using Constants = std::unordered_map<Token, std::optional<uint32_t>>;

/// Knows literals, `constants`, brackets, casts to int and uint, and `+ - * / % << >> & ^ |`. Gives nothing for
/// anything else, or if a step is negative or overflows, since the result then depends on types. Linear.
std::optional<uint32_t> evaluate(Tokens expression, const Constants& constants);

}  // namespace tepui::frontend
