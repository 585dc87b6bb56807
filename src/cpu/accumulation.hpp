// Recognizes a shader that uses atomics only to accumulate into buffers, as in a histogram or a sketch.
#pragma once

#include "ir/code.hpp"
#include "wave/interface.hpp"

namespace tepui::cpu {

/// Whether wave code has atomics on buffers, and learns nothing from those or from any other workgroup. No workgroup
/// can then wait for another, and neighbours are likely to contend for cache lines.
bool only_accumulates(const ir::Code& code, const wave::Interface& interface);

}  // namespace tepui::cpu
