// Subgroup operations, from ballots and shuffles. Unless the target has a Scanner, a reduction is a butterfly and a
// scan is Hillis and Steele's, both with the identity in the inactive lanes.
#pragma once

#include "wave/context.hpp"
#include "wave/hooks.hpp"

namespace tepui::wave {

/// The result is empty for other instructions. `scanner` may be null.
Parts lower_subgroup_operation(Context& context, const ir::Inst& inst, Scanner* scanner);

}  // namespace tepui::wave
