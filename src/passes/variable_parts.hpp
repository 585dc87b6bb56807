// Splits a function's variables into the parts that are accessed apart, and finds which of those need memory.
//
// A struct, array or matrix is split where an access chain enters it by a constant. A part is pinned in memory, whole,
// if it is indexed dynamically or its address is used for anything but loads and stores. So is one whose phis would be
// out of all proportion to its accesses. Linear in the code, the parts and the phis.
#pragma once

#include <vector>

#include "ir/module.hpp"

namespace tepui::passes {

using PartId = Handle<struct PartTag>;

struct Part {
  ir::Type type;
  ir::Value variable;
  PartId parent, first_child;
  uint32_t child_count = 0;  ///< 0 for a leaf. A pinned part is a leaf.
  bool is_pinned = false;

  // For a leaf that is not pinned.
  ir::Value born;  ///< No value from before this position is ever read.
  ir::Value dies;  ///< Nor any after this one.

  PartId child(uint32_t index) const { return PartId(first_child.index() + index); }
};

class VariableParts {
 public:
  VariableParts(const ir::Module& module, const ir::Code& code);

  size_t size() const { return parts_.size(); }
  const Part& operator[](PartId part) const { return parts_[part]; }
  /// The whole of a Variable.
  PartId whole(ir::Value variable) const { return pointers_[variable.index()].part; }
  /// Whether any variable is split or needs no memory.
  bool gains() const;
  /// The value of an index among `count` elements, if it is a constant or there is only one to choose.
  static std::optional<uint64_t> known_index(const ir::Module& module, ir::Value index, uint32_t count) {
    return count == 1 ? 0 : module.scalar_bits(index);
  }
  /// The leaves whose values cross a loop's back edge, as (Loop, leaf) in program order.
  const std::vector<std::pair<ir::Value, PartId>>& carried() const { return carried_; }

  template <class Visit>
  void for_each_leaf(PartId id, const Visit& visit) const {
    if (parts_[id].child_count == 0) return visit(id);
    for (uint32_t index = 0; index < parts_[id].child_count; ++index) for_each_leaf(parts_[id].child(index), visit);
  }

 private:
  struct Pointer {
    PartId part;
    bool is_inside = false;  // it points to some piece of the part
  };
  struct Use {
    ir::Value at;
    Pointer pointer;
    uint32_t loop;
    bool writes;
  };
  struct Loop {
    ir::Value header;
    uint32_t parent;
  };
  static constexpr uint32_t kNoLoop = UINT32_MAX;

  Pointer pointer(ir::Value value) const { return value.is_local() ? pointers_[value.index()] : Pointer(); }
  void visit(ir::Value at, uint32_t loop);
  Pointer descend(Pointer from, ir::Value index);
  void access(ir::Value at, ir::Value address, uint32_t loop, bool writes);
  bool split(PartId id);
  void pin(PartId part);
  void pin_if_phis_outgrow_code();
  void find_lifetimes();

  const ir::Module& module_;
  const ir::Code& code_;
  Table<PartId, Part> parts_;
  std::vector<Pointer> pointers_;
  std::vector<Use> uses_;
  std::vector<Loop> loops_;
  std::vector<std::pair<ir::Value, PartId>> carried_;
};

}  // namespace tepui::passes
