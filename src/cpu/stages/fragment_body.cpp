#include "cpu/stages/fragment_body.hpp"

#include "graphics/derivatives.hpp"

namespace tepui::cpu::stages {

using ir::Op;

FragmentBody::FragmentBody(StageShader& shader, Scalar lane, Scalar starts_as_helper)
    : shader_(shader), context_(shader.context()), lane_(lane), helper_(shader.add_local(starts_as_helper.value())) {
  for (const ir::Value variable : shader.inputs()) {
    const std::optional<ir::Words> built_in =
        context_.module.decoration(context_.module[variable], spv::Decoration::BuiltIn);
    if (built_in && spv::BuiltIn(built_in->front()) == spv::BuiltIn::HelperInvocation)
      shader.replace(variable, helper_);
  }
}

Scalar FragmentBody::difference(Scalar x, Axis axis, bool is_fine) {
  const auto step = static_cast<uint32_t>(axis);
  const Scalar subgroup = context_.word(static_cast<uint32_t>(spv::Scope::Subgroup));
  const auto across = [&](Op op, uint32_t which) {
    return context_.scalars.emit(op, x.type(), {subgroup, x, context_.word(which)});
  };
  if (!is_fine) return across(Op::GroupNonUniformQuadBroadcast, step) - across(Op::GroupNonUniformQuadBroadcast, 0);
  // The second lane of each pair has it backwards, so its sign is flipped.
  const Scalar to_neighbour = across(Op::GroupNonUniformQuadSwap, step - 1) - x;
  return as_float(as_word(to_neighbour) ^ ((lane_ & step) << (32 - step)));
}

ir::Value FragmentBody::differentiate(const ir::Inst& inst) {
  const graphics::Derivative& kind = *graphics::derivative_of(inst.op);
  const Vector given = context_.split(shader_.map(inst.operand(0)));
  const auto component = [&](size_t i) {
    if (!kind.along_x || !kind.along_y) return difference(given[i], kind.along_x ? Axis::X : Axis::Y, kind.is_fine);
    const Scalar along_x = abs(difference(given[i], Axis::X, kind.is_fine));
    return along_x + abs(difference(given[i], Axis::Y, kind.is_fine));
  };
  return context_.join(inst.type, make_vector(given.size(), component));
}

void FragmentBody::copy(const std::function<ir::Value(const ir::Inst&)>& interpolate) {
  shader_.copy_body_if(context_.scalars.truth(true), [&](ir::Value at, const ir::Inst& inst) {
    switch (inst.op) {
      case Op::Kill:
      case Op::TerminateInvocation:
      case Op::DemoteToHelperInvocation:
        context_.store(helper_, context_.module.bool_constant(true));
        if (inst.op != Op::DemoteToHelperInvocation) shader_.leave();
        return true;
      case Op::IsHelperInvocationEXT: context_.rewriter.bind(at, is_helper().value()); return true;
      case Op::InterpolateAtCentroid:
      case Op::InterpolateAtSample:
      case Op::InterpolateAtOffset: context_.rewriter.bind(at, interpolate(inst)); return true;
      case Op::BeginInvocationInterlockEXT:  // The invocations of one pixel run in order.
      case Op::EndInvocationInterlockEXT: return true;
      default:
        if (graphics::derivative_of(inst.op) == nullptr) return false;
        context_.rewriter.bind(at, differentiate(inst));
        return true;
    }
  });
}

bool may_discard(const ir::Module& module) {
  const ir::Code& code = module.functions.front().code;
  return code.contains(Op::Kill) || code.contains(Op::TerminateInvocation) ||
         code.contains(Op::DemoteToHelperInvocation);
}

}  // namespace tepui::cpu::stages
