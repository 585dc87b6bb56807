// Lowers a shader to wave code (ir/wave.hpp): composites become scalars, pointers become byte offsets, narrow and wide
// types become words, and built-in functions become arithmetic.
//
// Needs a module with one entry point, no calls and no open specialization constants, which has been through the
// passes of legalization.hpp. One forward copy through ir::Builder, linear in the scalars that it makes.
#pragma once

#include "ir/module.hpp"
#include "wave/interface.hpp"

namespace tepui::wave {

/// The target's choices.
struct Layout {
  uint32_t lanes = 8;  ///< A power of two, up to 64.
  /// The bytes from one word of an invocation's private memory to its next. The target adds the lane's own offset.
  uint32_t private_word_stride = 4;
  /// Keep each component of a shared array of vectors or small structs in an array of its own, so that neighbouring
  /// lanes touch neighbouring words.
  bool shared_in_planes = false;
  /// Whether a reduction leaves its total in the inactive lanes too, so that it can be read from lane 0.
  bool reduces_in_all_lanes = true;
  uint32_t shared_spare_bytes = 4;  ///< After each region of shared memory.
};

std::array<uint32_t, 3> workgroup_size(const ir::Module& module);

/// Replaces the entry point's code.
Interface lower(ir::Module& module, const Layout& layout);

}  // namespace tepui::wave
