#include "cpu/wave_facts.hpp"

namespace tepui::cpu {

WaveFacts::WaveFacts(const ir::Module& module, const wave::Interface& interface)
    : module_(module),
      code_(module.functions.front().code),
      interface_(interface),
      divergence_(module, code_, interface.lanes, /*finds_patterns=*/true),
      bounds_(module, code_),
      uses_(code_.size(), Uses::None) {
  for (const ir::Inst& inst : code_) {
    for (const ir::Value operand : inst.operands()) {
      if (!operand.is_local()) continue;
      Uses& uses = uses_[operand.index()];
      uses = uses == Uses::None ? Uses::One : Uses::Several;
    }
  }
}

}  // namespace tepui::cpu
