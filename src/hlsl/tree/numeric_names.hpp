// The names of scalar, vector and matrix types, such as `uint`, `half3` and `float4x4`.
#pragma once

#include <optional>
#include <string_view>

#include "hlsl/tree/types.hpp"

namespace tepui::hlsl {

struct NumericName {
  Basic basic = Basic::Bool;  ///< What it is without 16-bit types.
  TypeKind kind = TypeKind::Single;
  uint32_t rows = 1, columns = 1;
};

std::optional<NumericName> parse_numeric_name(std::string_view name);

/// What the name of `basic` means where 16-bit types are enabled.
Basic with_16_bit_types(Basic basic);

}  // namespace tepui::hlsl
