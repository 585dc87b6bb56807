// Decides which phis the writer leaves out, and which handles it computes again in each block that uses them: SPIR-V
// wants images and samplers loaded and combined there, and has no phis of them or (mostly) of pointers. Linear.
#pragma once

#include <vector>

#include "ir/module.hpp"

namespace tepui::writer {

class ValuePlan {
 public:
  /// Refuses a phi of handles that differ.
  ValuePlan(const ir::Module& module, const ir::Code& code);

  /// What stands for a phi whose operands agree. Any other value stands for itself.
  ir::Value canonical(ir::Value value) const {
    return value.is_local() && locals_[value.index()].same ? locals_[value.index()].same : value;
  }
  bool is_omitted(ir::Value phi) const { return canonical(phi) != phi; }
  bool is_recomputed(ir::Value value) const { return depth(value) != 0; }

 private:
  struct Local {
    ir::Value same;
    uint8_t depth = 0;  // of a chain of recomputed handles
  };

  uint8_t depth(ir::Value value) const { return value.is_local() ? locals_[value.index()].depth : 0; }
  bool is_repeatable_handle(const ir::Inst& inst) const;
  bool is_same_handle(ir::Value a, ir::Value b, uint32_t depth) const;
  bool recompute(ir::Value value, ir::Value phi, uint32_t depth);
  void plan_phi(ir::Value at);
  void check_mergeable(const ir::Inst& phi) const;

  const ir::Module& module_;
  const ir::Code& code_;
  std::vector<Local> locals_;
  std::vector<ir::Value> limits_;
};

}  // namespace tepui::writer
