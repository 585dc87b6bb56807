#include "cpu/wave_facts.hpp"

#include "analyses/loops.hpp"

namespace tepui::cpu {

WaveFacts::WaveFacts(const ir::Module& module, const wave::Interface& interface)
    : module_(module),
      code_(module.functions.front().code),
      interface_(interface),
      divergence_(module, code_, interface.lanes, /*finds_patterns=*/true),
      ranges_(module, code_, analyses::Loops(module, code_)),
      is_used_(code_.size()) {
  for (const ir::Inst& inst : code_)
    for (const ir::Value operand : inst.operands())
      if (operand.is_local()) is_used_[operand.index()] = true;
}

}  // namespace tepui::cpu
