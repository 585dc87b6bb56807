// The walk over the source, and its control flow.
#include "wave/lower.hpp"

#include <algorithm>

#include "ir/effects.hpp"
#include "support/limits.hpp"
#include "wave/lowering.hpp"

namespace tepui::wave {
using ir::Op;

void check_entry_point(const ir::Module& module, spv::ExecutionModel stage) {
  for (const ir::Inst& inst : module.preamble) {
    if (inst.op == Op::EntryPoint && spv::ExecutionModel(inst.literal(0)) != stage)
      fail("this target does not support {} shaders", name_of(ir::OperandKind::ExecutionModel, inst.literal(0)));
  }
  if (module.functions.size() != 1) fail("the module has no entry point");
  if (module.float_mode == ir::FloatMode::Opaque)
    fail("this target does not support the execution modes RoundingModeRTZ and DenormFlushToZero");
}

std::array<uint32_t, 3> workgroup_size(const ir::Module& module) {
  std::array<uint32_t, 3> size = {1, 1, 1};
  const auto take = [&](ir::Values constants) {
    for (size_t axis = 0; axis < std::min<size_t>(constants.size(), 3); ++axis)
      size[axis] = static_cast<uint32_t>(module.scalar_bits(constants[axis]).value_or(0));
  };
  for (const ir::Inst& inst : module.preamble) {
    if (inst.op != Op::ExecutionMode && inst.op != Op::ExecutionModeId) continue;
    const auto mode = spv::ExecutionMode(inst.literal(0));
    if (mode == spv::ExecutionMode::LocalSize) std::ranges::copy(inst.literals().subspan(1, 3), size.begin());
    if (mode == spv::ExecutionMode::LocalSizeId) take(inst.operands().subspan(1));
  }
  for (const ir::Inst& inst : module.globals) {
    if (inst.op != Op::ConstantComposite || !inst.notes) continue;
    const auto built_in = module.decoration(inst, spv::Decoration::BuiltIn);
    if (built_in && spv::BuiltIn(built_in->front()) == spv::BuiltIn::WorkgroupSize) take(inst.operands());
  }
  const uint64_t invocations = std::min(uint64_t{size[0]} * size[1], uint64_t{limits::kInvocations} + 1) * size[2];
  if (invocations == 0 || invocations > limits::kInvocations)
    fail("the workgroup size is {}x{}x{}; it must total from 1 to the limit of {}", size[0], size[1], size[2],
         limits::kInvocations);
  return size;
}

Interface lower(ir::Module& module, const Layout& layout) {
  check_entry_point(module, spv::ExecutionModel::GLCompute);
  return Lowering(module, layout).run();
}

Lowering::Lowering(ir::Module& module, const Layout& layout)
    : module_(module),
      layout_(layout),
      source_(std::move(module.functions.front().code)),
      builder_(module, ir::Builder::Mode::Simplify, 2 * source_.size() + 64),
      scalars_(builder_),
      interface_{.workgroup_size = workgroup_size(module), .lanes = layout.lanes},
      locals_(source_.size()),
      globals_(module.globals.size()),
      types_(module.globals.size()) {}

Interface Lowering::run() {
  body_ = builder_.begin_scope();
  enter();
  for (Value at = Value::local(0); at.index() < source_.size();) {
    const Inst& inst = source_[at];
    builder_.location = inst.location;
    if (!builder_.reachable() && inst.op != Op::Else && inst.op != Op::End) {
      at = (ir::opens_construct(inst.op) ? inst.link : at).next();
      continue;
    }
    try {
      if (is(inst.op, ir::Trait::Control | ir::Trait::Terminator)) {
        at = control(at);
        continue;
      }
      // Wave code has only one flag for floats, so anything stricter than the module's own mode becomes exact.
      const ir::FloatMode mode = ir::float_mode_of(module_, inst);
      scalars_.precise = mode >= ir::FloatMode::Exact || mode != module_.float_mode;
      if (inst.op != Op::Phi) locals_[at.index()].parts = instruction(at);
      if (is_ordered_read(inst)) fence_accesses();
      if (module_.is_traced)
        for (const Scalar part : locals_[at.index()].parts) builder_.name_like(part.value(), inst);
      if (builder_.code().size() > limits::kScalarOperations)
        fail("the shader has more than the limit of {} scalar operations", limits::kScalarOperations);
      at = at.next();
    } catch (const InputError& error) {
      fail("{}Op{}: {}", module_.prefix(inst.location), name_of(inst.op), error.what());
    }
  }
  builder_.end();
  if (builder_.reachable()) leave();
  if (builder_.reachable()) builder_.emit(Op::Return, {}, {});
  module_.functions.front().code = builder_.finish();
  return std::move(interface_);
}

void Lowering::enter() {
  if (interface_.invocations() % layout_.lanes != 0) {
    const Scalar index = system_value(SystemValue::Subgroup, interface_.subgroups() - 1) * layout_.lanes + lane();
    guarded(~(index < interface_.invocations()), [&] { builder_.exit(body_); });
  }
  declare_variables();
}

void Lowering::guarded(Scalar condition, const std::function<void()>& body) {
  const ir::Label label = builder_.begin_if(condition.value());
  body();
  if (builder_.reachable()) builder_.exit(label);
  builder_.begin_else();
  builder_.exit(label);
  builder_.end();
}

/// Returns where to go on.
ir::Value Lowering::control(Value at) {
  const Inst& inst = source_[at];
  switch (inst.op) {
    case Op::If: return begin_if(at);
    case Op::Else:
      if (open_.back().is_decided) return source_[inst.link].link;
      builder_.begin_else();
      break;
    case Op::Scope: open_.push_back({at, builder_.begin_scope()}); break;
    case Op::Loop:
      open_.push_back({at, builder_.begin_loop(edge_values(at, 0), carried_)});
      bind_phis(at, builder_.loop_parameters());
      break;
    case Op::Repeat: builder_.repeat(edge_values(inst.link, 1)); break;
    case Op::Exit: {
      const auto target = std::ranges::lower_bound(open_, inst.link, {}, &Open::header);
      builder_.exit(target->label, edge_values(source_[inst.link].link, inst.literal(0)));
      break;
    }
    case Op::End: {
      open_.pop_back();
      const ir::Values words = builder_.end();
      if (builder_.reachable()) bind_phis(at, words);
      break;
    }
    case Op::Return: builder_.exit(body_); break;
    case Op::Unreachable: builder_.emit(Op::Unreachable, {}, {}); break;
    default: fail("this target does not support it");
  }
  return at.next();
}

ir::Value Lowering::begin_if(Value at) {
  const Value condition = operand(source_[at], 0)[0].value();
  const std::optional<bool> known = builder_.known(condition);
  open_.push_back({at, known ? builder_.begin_scope() : builder_.begin_if(condition), known.has_value()});
  return (known == false ? source_.region_end(at.next()) : at).next();
}

/// What an edge gives the phis after `marker`, in words_.
ir::Values Lowering::edge_values(Value marker, uint32_t edge) {
  recall(words_);
  words_.clear();
  for (const Value phi : source_.phis(marker)) append_words(parts(source_[phi].operand(edge)), words_);
  return words_;
}

void Lowering::bind_phis(Value marker, ir::Values words) {
  for (const Value phi : source_.phis(marker)) locals_[phi.index()].parts = from_words(source_[phi].type, words);
}

Parts Lowering::instruction(Value at) {
  const Inst& inst = source_[at];
  if (inst.op == Op::Nop || inst.op == Op::DebugInfo || inst.op == Op::AssumeTrueKHR) return {};
  Parts result;
  if (is(inst.op, ir::Trait::Elementwise)) {
    result = elementwise(inst);
  } else if (const std::optional<Parts> accessed = memory(at)) {
    return *accessed;
  } else {
    for (const auto subject : {&Lowering::composite, &Lowering::function, &Lowering::subgroup})
      if (result.size() == 0) result = (this->*subject)(inst);
  }
  if (result.size() == 0 || !*result.begin()) fail("this target does not support it");
  const std::span<const Format> expected = formats(inst.type);
  const auto fits = [&](Scalar part, Format format) { return part.type() == carrier(format); };
  if (!std::ranges::equal(result, expected, fits)) fail("its operands do not fit its type");
  return result;
}

}  // namespace tepui::wave
