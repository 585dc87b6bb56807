// What the wave lowering lacks.
#pragma once

#include "legalize/legalize.hpp"

namespace tepui::wave {

/// Whoever lowers a module to wave code runs these first.
inline constexpr passes::FunctionPass kLegalization[] = {
    legalize::kSwitches, legalize::kFloatAtomics, legalize::kGeometry, legalize::kMatrices, legalize::kPackingWithFma};

}  // namespace tepui::wave
