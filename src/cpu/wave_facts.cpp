#include "cpu/wave_facts.hpp"

namespace tepui::cpu {

WaveFacts::WaveFacts(const ir::Module& module, const wave::Interface& interface)
    : module_(module),
      code_(module.functions.front().code),
      interface_(interface),
      divergence_(module, code_, interface.lanes),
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

std::optional<uint32_t> WaveFacts::literal(ir::Value value) const {
  if (value.is_local()) return std::nullopt;
  const auto bits = static_cast<uint32_t>(module_.scalar_bits(value).value_or(0));
  return shape_of(value).kind == ir::Kind::Bool ? -bits : bits;
}

}  // namespace tepui::cpu
