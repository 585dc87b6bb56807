// The rules for a kernel's names that Kernel::dispatch and Kernel::parameter share.
#pragma once

#include <string>

#include "data/places.hpp"

namespace tepui {

/// Whether a place in a buffer is all of its block, or the only member.
bool is_whole_block(const analyses::Reflection& reflection, const data::Place& place);

/// Fails for a part of a storage buffer, which would have to be copied.
void check_can_be_bound(const analyses::Reflection& reflection, const data::Place& place, const std::string& name);

}  // namespace tepui
