// The instructions that compute their result from their operands alone, each lowered to the scalars of that result.
#pragma once

#include "wave/value_map.hpp"

namespace tepui::wave {

// lower_composites.cpp

/// Lowers what only rearranges scalars or their bits. The result is empty for other instructions.
Parts lower_composite(ValueMap& values, const ir::Inst& inst);
/// The same bits, cut into `count` pieces of another width.
Parts reinterpret(ValueMap& values, Parts parts, Format from, Format to, size_t count);

// lower_elementwise.cpp

/// For an instruction with Trait::Elementwise. Its scalars are none if the operation is not supported.
Parts lower_elementwise(ValueMap& values, const ir::Inst& inst);

// lower_functions.cpp

/// Lowers what mixes components or has a struct of two results. The result is empty for other instructions.
Parts lower_function(ValueMap& values, const ir::Inst& inst);

struct ReturnedAndStored {
  Parts returned, stored;
};
/// For Modf and Frexp. The caller stores their second result through their second operand.
ReturnedAndStored lower_storing_function(ValueMap& values, const ir::Inst& inst);

}  // namespace tepui::wave
