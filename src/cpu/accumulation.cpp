#include "cpu/accumulation.hpp"

#include <algorithm>

#include "ir/wave.hpp"

namespace tepui::cpu {

bool only_accumulates(const ir::Code& code, const wave::Interface& interface) {
  const auto is_atomic_on_buffer = [&](const ir::Inst& inst) {
    return inst.op == ir::Op::WaveAtomic && interface.regions[ir::Access(inst).region].space != wave::Space::Shared;
  };
  const auto learns_of_others = [&](const ir::Inst& inst) {
    return inst.op == ir::Op::WaveFence || std::ranges::any_of(inst.operands(), [&](ir::Value operand) {
             return operand.is_local() && is_atomic_on_buffer(code[operand]);
           });
  };
  return std::ranges::any_of(code, is_atomic_on_buffer) && std::ranges::none_of(code, learns_of_others);
}

}  // namespace tepui::cpu
