// The last resort of assignment: finds registers for everything that is live at one instruction, moving what is in
// the way. It tries to leave as much as it can where it is, and failing that repacks all by descending alignment.
//
// Repacking leaves no holes, since an alignment divides its size. So it succeeds whenever the sizes fit, unless fixed
// registers or an odd file size cut up the room for tuples.
#pragma once

#include <cstdint>
#include <span>

#include "machine/cfg.hpp"

namespace tepui::machine {

struct PackedItem {
  /// When it holds its registers: while the instruction reads, after it has written, or both.
  enum Phases : uint8_t { Before = 1, After = 2, Throughout = 3 };

  uint32_t size = 1, alignment = 1;
  Phases phases = Throughout;
  uint32_t wish = kNone;            ///< Its present register, or for a new item the planned one.
  bool is_new = false;              ///< It has no contents yet, so it costs no move to deny its wish.
  bool is_fixed = false;            ///< It must have its wish. Fixed items are not checked against each other.
  uint32_t first_register = kNone;  ///< The result.
};

/// Returns whether every item got registers.
bool pack(std::span<PackedItem> items, uint32_t register_count);

}  // namespace tepui::machine
