#include "targets/rdna/lowering/emit.hpp"

namespace tepui::rdna::lowering {

Scalar intrinsic(wave::Scalars& scalars, ir::Op op, Intrinsic which, ir::Type type, List<Scalar> operands,
                 ir::Words parameters, uint32_t largest) {
  constexpr size_t kMaxOperands = 40;  // An export of every component of every target has nearly this many.
  FixedVector<ir::Value, kMaxOperands> values;
  FixedVector<uint32_t, kMaxOperands> literals(ir::Words{largest, static_cast<uint32_t>(which)});
  for (const Scalar operand : operands) values.push_back(operand.value());
  for (const uint32_t word : parameters) literals.push_back(word);
  return {scalars, scalars.builder().emit(op, type, values, literals)};
}

Scalar vector_instruction(Mnemonic mnemonic, List<Scalar> sources, uint32_t modifiers, bool may_fuse) {
  return intrinsic(sources[0].scalars(), ir::Op::TargetValue, Intrinsic::Instruction, sources[0].type(), sources,
                   {static_cast<uint32_t>(mnemonic), modifiers, may_fuse});
}

}  // namespace tepui::rdna::lowering
