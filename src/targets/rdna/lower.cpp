// Sends each instruction to the part of the lowering that handles it, and lowers fences, built-ins and scans.
#include <algorithm>

#include "ir/effects.hpp"
#include "targets/rdna/lowering.hpp"

namespace tepui::rdna {
namespace {

using ir::Op;
using spv::BuiltIn;
using Semantics = spv::MemorySemanticsMask;
using enum Mnemonic;

constexpr uint32_t kMaxInvocations = 1024, kMaxSharedBytes = 64 << 10, kMaxPushConstantBytes = 4096;

/// The operations that DPP can apply to.
constexpr std::pair<Op, Mnemonic> kScanSteps[] = {
    {Op::IAdd, v_add_nc_u32},    {Op::FAdd, v_add_f32},     {Op::FMul, v_mul_f32},
    {Op::SMin, v_min_i32},       {Op::UMin, v_min_u32},     {Op::FMin, v_min_f32},
    {Op::SMax, v_max_i32},       {Op::UMax, v_max_u32},     {Op::FMax, v_max_f32},
    {Op::BitwiseAnd, v_and_b32}, {Op::BitwiseOr, v_or_b32}, {Op::BitwiseXor, v_xor_b32},
    {Op::LogicalAnd, v_and_b32}, {Op::LogicalOr, v_or_b32}, {Op::LogicalNotEqual, v_xor_b32}};

constexpr Semantics kBothWays = Semantics::AcquireRelease | Semantics::SequentiallyConsistent;

bool has_any(uint32_t semantics, Semantics mask) { return (semantics & static_cast<uint32_t>(mask)) != 0; }

/// A barrier that names memory and no direction, as older front ends write it, goes both ways.
bool barrier_acquires(uint32_t semantics) {
  return !has_any(semantics, Semantics::Release) || has_any(semantics, Semantics::Acquire | kBothWays);
}

}  // namespace

Shader lower(ir::Module& module, uint32_t wave_size) {
  bool is_fragment = false;
  for (const ir::Inst& inst : module.preamble)
    is_fragment |= inst.op == Op::EntryPoint && spv::ExecutionModel(inst.literal(0)) == spv::ExecutionModel::Fragment;
  wave::check_entry_point(module, is_fragment ? spv::ExecutionModel::Fragment : spv::ExecutionModel::GLCompute);
  return Lowering(module, wave_size, is_fragment).finish();
}

Lowering::Lowering(ir::Module& module, uint32_t wave_size, bool is_fragment)
    : wave::Lowering(module, {.lanes = wave_size, .reduces_in_all_lanes = false, .shared_spare_bytes = 0}),
      shader_{.is_fragment = is_fragment} {
  scalars_.native = native_arithmetic;
  descriptors_may_diverge_ = module.has_capability(spv::Capability::ShaderNonUniform) ||
                             module.has_capability(spv::Capability::VariablePointersStorageBuffer) ||
                             module.has_capability(spv::Capability::VariablePointers);
  if (interface_.invocations() > kMaxInvocations)
    fail("the workgroup has {} invocations; the limit is {}", interface_.invocations(), kMaxInvocations);
}

Shader Lowering::finish() {
  shader_.interface = run();
  const wave::Interface& made = shader_.interface;
  if (made.shared_size > kMaxSharedBytes)
    fail("the shared variables take {} bytes; the limit is {}", made.shared_size, kMaxSharedBytes);
  if (made.push_constant_size > kMaxPushConstantBytes)
    fail("the push constants take {} bytes; the limit is {}", made.push_constant_size, kMaxPushConstantBytes);
  return std::move(shader_);
}

uint32_t Lowering::decoration(const Inst& target, spv::Decoration which, uint32_t otherwise) const {
  const std::optional<ir::Words> literals = module_.decoration(target, which);
  return literals && !literals->empty() ? literals->front() : otherwise;
}

/// The hardware starts a wave with only the lanes that exist.
void Lowering::enter() {
  interface_.regions = {{wave::Space::Buffer},
                        {wave::Space::Buffer, 0, 0, true},
                        {wave::Space::Global},
                        {wave::Space::Global, 0, 0, true}};
  if (shader_.is_fragment) enter_fragment();
  declare_variables();
  ration_registers();
}

ir::Value Lowering::control(Value at) {
  const Op op = source_[at].op;
  if (op == Op::Loop) find_carried_cells(at);
  if (op == Op::If || op == Op::Scope) open_shortcut(at);
  if (op == Op::End) close_shortcut(source_[at].link);
  if (op == Op::Exit && !shortcuts_.empty())
    take_exit(source_[at]);
  else if (shader_.is_fragment && (op == Op::Kill || op == Op::TerminateInvocation))
    discard();
  else
    return wave::Lowering::control(at);
  return at.next();
}

Parts Lowering::instruction(Value at) {
  const Inst& inst = source_[at];
  if (is(inst.op, ir::Trait::Elementwise)) {
    const std::optional<Parts> packed = packed_arithmetic(inst);
    return packed ? *packed : wave::Lowering::instruction(at);
  }
  if (shader_.is_fragment)
    if (const std::optional<Parts> result = fragment_instruction(at)) return *result;
  if (const std::optional<Parts> result = image_instruction(at)) return *result;
  if (const std::optional<Parts> result = synchronization(inst)) return *result;
  if (inst.op == Op::PtrAccessChain || inst.op == Op::InBoundsPtrAccessChain) {
    if (pointer(inst.operand(0)).buffer.is_double()) return bind_pointer(at, offset_address(inst)), Parts();
  }

  const bool is_special_copy = inst.op == Op::CopyMemory && !ir::is_plain_access(inst.literals());
  sharing_ = is_special_copy ? ir::Sharing::Volatile : ir::sharing_of(module_, source_, inst);
  const uint32_t semantics = ir::is_atomic(inst.op) ? atomic_semantics(inst) : 0;
  if (has_any(semantics, Semantics::Release | kBothWays)) fence(constant_operand(inst, 1), semantics, false);
  const Parts result = wave::Lowering::instruction(at);
  if (has_any(semantics, Semantics::Acquire | kBothWays)) fence(constant_operand(inst, 1), semantics, true);
  sharing_ = ir::Sharing::None;
  return result;
}

/// An atomic also orders the kind of memory that it is in.
uint32_t Lowering::atomic_semantics(const Inst& atomic) {
  const wave::Space space = interface_.regions[pointer(atomic.operand(0)).region].space;
  const Semantics own = space == wave::Space::Shared ? Semantics::WorkgroupMemory : Semantics::UniformMemory;
  return constant_operand(atomic, 2) | static_cast<uint32_t>(own);
}

std::optional<Parts> Lowering::synchronization(const Inst& inst) {
  if (inst.op != Op::MemoryBarrier && inst.op != Op::ControlBarrier) return std::nullopt;
  const size_t scope_operand = inst.op == Op::ControlBarrier ? 1 : 0;
  const uint32_t semantics = constant_operand(inst, scope_operand + 1);
  fence(constant_operand(inst, scope_operand), semantics, barrier_acquires(semantics));
  if (inst.op == Op::MemoryBarrier) return Parts();
  if (spv::Scope(constant_operand(inst, 0)) == spv::Scope::Subgroup || interface_.subgroups() == 1) return Parts();
  interface_.has_barriers = true;
  scalars_.emit(Op::WaveBarrier, {}, {});
  return Parts();
}

void Lowering::fence(uint32_t scope, uint32_t semantics, bool acquires) {
  const bool is_local = spv::Scope(scope) == spv::Scope::Workgroup;
  FenceScope reach = !has_any(semantics, Semantics::UniformMemory | Semantics::ImageMemory) ? FenceScope::SharedOnly
                     : is_local                                                             ? FenceScope::Workgroup
                                                                                            : FenceScope::Device;
  if (spv::Scope(scope) == spv::Scope::Subgroup || spv::Scope(scope) == spv::Scope::Invocation ||
      (reach != FenceScope::Device && interface_.subgroups() == 1))
    reach = FenceScope::Subgroup;
  intrinsic(scalars_, Op::TargetEffect, Intrinsic::Fence, {}, {}, {static_cast<uint32_t>(reach), acquires});
}

/// No access is merged or moved across this point, and the `loaded` words are loaded even if nothing uses them.
void Lowering::pin(List<Scalar> loaded) {
  intrinsic(scalars_, Op::TargetEffect, Intrinsic::Fence, {}, loaded,
            {static_cast<uint32_t>(FenceScope::Subgroup), false});
}

Scalar Lowering::access(Op op, Type type, const Pointer& pointer, uint32_t bytes, List<Scalar> values,
                        wave::AtomicOperation operation) {
  if (pointer.target_variable) return access_texel(op, type, pointer, values, operation);
  const bool is_pinned = sharing_ == ir::Sharing::Volatile && op != Op::WaveAtomic;
  if (is_pinned) pin({});
  const Scalar result = wave::Lowering::access(op, type, pointer, bytes, values, operation);
  if (is_pinned) pin({&result, type ? 1U : 0U});
  return result;
}

Scalar Lowering::local_id(uint32_t axis) {
  const uint32_t largest = interface_.workgroup_size[axis] - 1;
  if (largest == 0) return scalars_.word(0);
  return intrinsic(scalars_, Op::TargetValue, Intrinsic::LocalId, scalars_.word_type, {lane()}, {axis}, largest);
}

Scalar Lowering::local_index() {
  const std::array<uint32_t, 3>& size = interface_.workgroup_size;
  return (local_id(2) * size[1] + local_id(1)) * size[0] + local_id(0);
}

Parts Lowering::built_in(const Inst& variable) {
  const auto which = BuiltIn(decoration(variable, spv::Decoration::BuiltIn, UINT32_MAX));
  if (shader_.is_fragment)
    if (const Parts value = fragment_built_in(which); value.size() != 0) return value;
  if (which != BuiltIn::LocalInvocationId && which != BuiltIn::GlobalInvocationId)
    return wave::Lowering::built_in(variable);
  return generate(3, [&](uint32_t axis) {
    if (which == BuiltIn::LocalInvocationId) return local_id(axis);
    return system_value(wave::SystemValue(axis)) * interface_.workgroup_size[axis] + local_id(axis);
  });
}

Scalar Lowering::scan_lanes(const wave::Scan& how, Scalar x) {
  const auto* step = std::ranges::find(kScanSteps, how.op, &std::pair<Op, Mnemonic>::first);
  if (step == std::end(kScanSteps) || x.is_double()) return scan_lane_by_lane(how, x);
  const bool is_signed = how.op == Op::SMin || how.op == Op::SMax;
  const auto widened = [&](Scalar value) {
    if (how.format.kind == ir::Kind::Int) return resize(value, how.format.bits, 32, is_signed);
    return how.format.is_float() ? value : count(value);
  };
  const Scalar wide = widened(x);
  const Scalar result =
      intrinsic(scalars_, Op::TargetConvergent, Intrinsic::Scan, wide.type(), {wide, widened(how.identity)},
                {static_cast<uint32_t>(step->second), static_cast<uint32_t>(how.operation), how.width});
  if (how.format.kind == ir::Kind::Int) return resize(result, 32, how.format.bits, false);
  return how.format.is_float() ? result : from_bits(result, how.format);
}

/// For the operations that take more than one instruction. All lanes stay in the loop to its end.
Scalar Lowering::scan_lane_by_lane(const wave::Scan& how, Scalar x) {
  const auto words_of = [&](List<Scalar> values) {
    std::vector<Value> words;
    append_words(list(values), words);
    return words;
  };
  const auto value_from = [&](ir::Values words) {
    const Scalar first(scalars_, words[0]);
    return x.is_double() ? join(first, {scalars_, words[1]}) : first;
  };
  const Scalar active = ballot(scalars_.truth(true)), me = lane();
  const ir::Label loop = builder_.begin_loop(words_of({scalars_.word(0), how.identity}));
  const Scalar other(scalars_, builder_.loop_parameters()[0]);
  const Scalar so_far = value_from(builder_.loop_parameters().subspan(1));
  guarded(equal(other, layout_.lanes), [&] { builder_.exit(loop, words_of({so_far})); });

  const Scalar bit = resize(integer(Op::ShiftRightLogical, ballot_bits(), active, other), ballot_bits(), 32, false) & 1;
  const Scalar is_included = how.reduces()                                         ? (other ^ me) < how.width
                             : how.operation == spv::GroupOperation::InclusiveScan ? ~(other > me)
                                                                                   : other < me;
  const Scalar next = how.combine(so_far, across_lanes(Op::WaveShuffle, x, other));
  builder_.repeat(words_of({other + 1, select(equal(bit, 1) & is_included, next, so_far)}));
  return value_from(builder_.end());
}

}  // namespace tepui::rdna
