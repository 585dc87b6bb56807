// Numbers the results, and turns instructions into words in the sections of a module.
#pragma once

#include <vector>

#include "ir/module.hpp"

namespace tepui::writer {

using Id = uint32_t;
using Section = std::vector<uint32_t>;

void put(Section& section, spv::Op opcode, ir::Words operands);

class Encoder {
 public:
  Encoder(const ir::Module& module, Id first_id) : module_(module), bound_(first_id) {}

  Section imports, names, annotations;

  Id fresh_id() { return bound_++; }
  Id bound() const { return bound_; }
  Id id(ir::Value global) {
    const bool has_id = global.index() < global_ids_.size() && global_ids_[global.index()] != 0;
    return has_id ? global_ids_[global.index()] : assign_id(global);
  }
  Id id(ir::Type type) { return id(as_value(type)); }

  /// `ids` stand for the operands of `inst`. If there is a result, its names and decorations are written too.
  void encode(Section& section, const ir::Inst& inst, Id result, ir::Words ids);
  /// For an instruction whose operands are all globals.
  void encode(Section& section, const ir::Inst& inst, Id result = 0);
  void annotate(Id target, const ir::Inst& inst);
  /// An instruction of the set that `like` is from.
  void put_debug(Section& section, ir::Value like, ir::DebugOp op, ir::Values operands);

 private:
  void interleave(Section& section, ir::Op op, ir::Words ids, ir::Words literals);
  Id assign_id(ir::Value global);
  Id glsl_set();

  const ir::Module& module_;
  std::vector<Id> global_ids_, ids_, note_ids_;
  std::vector<ir::Note> notes_;
  Id bound_, glsl_set_ = 0;
};

}  // namespace tepui::writer
