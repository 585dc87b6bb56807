// Finds where a load from a buffer may as well be made before the workgroup starts, even by an earlier workgroup.
//
// That holds until the invocation writes to a buffer, which may be the same memory under another name, or comes to
// an atomic or a fence. Any other invocation's write in between would race with the load. Linear in the code times the
// depth of its loops.
#pragma once

#include <vector>

#include "ir/code.hpp"
#include "wave/interface.hpp"

namespace tepui::cpu {

/// For each position of wave code.
std::vector<bool> where_loads_may_be_early(const ir::Code& code, const wave::Interface& interface);

}  // namespace tepui::cpu
