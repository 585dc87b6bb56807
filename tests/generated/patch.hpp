// Edits to SPIR-V's words. The first two say what GLSL cannot. The others do to the optimizer's output what a GPU may
// do, so that a mistake which most devices forgive changes the results.
#pragma once

#include <cstdint>
#include <vector>

namespace tepui::generated {

using Words = std::vector<uint32_t>;

/// Replaces each NoContraction by an FPFastMathMode that allows nothing.
Words with_fast_math_modes(const Words& words);
/// Replaces all NoContraction decorations by an FPFastMathDefault that allows nothing.
Words with_fast_math_default(const Words& words);

/// Narrows to 16 bits each float or unsigned result that has RelaxedPrecision, and the operands of such float
/// sums and products.
Words narrow_relaxed_results(const Words& words);
/// Makes each use of `lists[i]` set a bit of `lists[0].strays` if `i` is out of range, where a driver might crash.
Words count_stray_descriptors(const Words& words);

}  // namespace tepui::generated
