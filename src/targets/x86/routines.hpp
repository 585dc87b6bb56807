// The routines that take an access a lane or a byte at a time. A kernel has only those that it calls.
//
// Each gets a region's start in rax and its size in rdx, and keeps every allocated register. Those that write also get
// a bit for each active lane in ecx, and the lanes' offsets and elements in the workspace.
#pragma once

#include <map>

#include "targets/x86/conventions.hpp"

namespace tepui::x86 {

struct Routine {
  enum Kind : uint8_t {
    /// Copies each lane's element to the bounce buffer, with zeros for what is out of range. The workspace has their
    /// size and stride. The lowest is at offset ecx, and rcx is then set so that rax + rcx is its copy.
    BounceStrided,
    /// The same, where the workspace's offsets are the elements' distances from the lowest.
    BounceSpaced,
    /// The same for elements at the workspace's offsets. Those and rax are then set so that they lead to the copies.
    BounceGathered,
    /// Stores those words of each active lane's element that are in range.
    Scatter,
    /// Combines each active lane's element into memory, if it is in range.
    Atomic,
    /// An atomic addition of words whose offsets are all the same, made by one instruction.
    Counter,
  };

  Kind kind;
  uint32_t bytes = 0;  ///< Of an element that is written.
  wave::AtomicOperation operation = {};
  bool is_locked = false;    ///< Other threads may see the region.
  bool returns_old = false;  ///< Each element is replaced by what memory held, or by zero if that is out of range.

  friend auto operator<=>(const Routine&, const Routine&) = default;
};

class Routines {
 public:
  explicit Routines(Assembler& code) : code_(code) {}

  /// Also asks for the routine to be emitted.
  Label label_of(const Routine& routine);
  void emit_all();

 private:
  Assembler& code_;
  std::map<Routine, Label> labels_;
};

}  // namespace tepui::x86
