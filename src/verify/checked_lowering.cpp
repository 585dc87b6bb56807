#include "verify/checked_lowering.hpp"

#include <algorithm>

#include "ir/memory.hpp"
#include "verify/marks.hpp"
#include "wave/lowering.hpp"

namespace tepui::verify {
namespace {

using ir::Op;

/// No buffer that is made up has more, and the offsets of these do not wrap around to its start.
constexpr uint32_t kMostElements = 4 << 20;

/// These stay whole, since Vulkan states their precision, or where they are undefined, for the whole.
constexpr Op kWholeOperations[] = {Op::FDiv,
                                   Op::Sin,
                                   Op::Cos,
                                   Op::Tan,
                                   Op::Asin,
                                   Op::Acos,
                                   Op::Atan,
                                   Op::Atan2,
                                   Op::Sinh,
                                   Op::Cosh,
                                   Op::Tanh,
                                   Op::Asinh,
                                   Op::Exp,
                                   Op::Exp2,
                                   Op::Log,
                                   Op::Log2,
                                   Op::Pow,
                                   Op::Acosh,
                                   Op::Atanh,
                                   Op::FMix,
                                   Op::Round,
                                   Op::UDiv,
                                   Op::UMod,
                                   Op::SDiv,
                                   Op::SRem,
                                   Op::SmoothStep,
                                   Op::SMod,
                                   Op::FClamp,
                                   Op::UClamp,
                                   Op::SClamp,
                                   Op::BitFieldUExtract,
                                   Op::BitFieldSExtract};

wave::Scalar keep_whole(Op op, wave::Scalar a, wave::Scalar b, wave::Scalar c) {
  if (std::ranges::count(kWholeOperations, op) == 0) return {};
  const std::array operands = {a, b, c};
  return a.scalars().emit(op, a.type(), {operands.data(), c ? 3U : b ? 2U : 1U});
}

class CheckedLowering : public wave::Lowering {
 public:
  CheckedLowering(Program& program, Program::Options options)
      : Lowering(program.module, {.lanes = options.lanes, .shared_spare_bytes = 0}),
        program_(program),
        marks_precision_(options.marks_precision) {
    scalars_.native = keep_whole;
  }

 private:
  using Scalar = wave::Scalar;

  Scalar effect(Effect which, Type type = {}, List<Scalar> operands = {}, uint32_t third = 0, uint32_t fourth = 0) {
    return scalars_.emit(Op::TargetEffect, type, operands, {UINT32_MAX, static_cast<uint32_t>(which), third, fourth});
  }

  wave::Parts undefined(Type type) {
    const std::span<const wave::Format> all = formats(type);
    return generate(all.size(), [&](size_t i) {
      const Scalar word = effect(Effect::Undefined, scalars_.word_type);
      if (all[i].bits == 64) return join(word, effect(Effect::Undefined, scalars_.word_type));
      return from_bits(all[i].bits == 32 ? word : word & ((1U << all[i].bits) - 1), all[i]);
    });
  }

  void enter() override {
    for (const Inst& inst : source_) {
      for (const Value used : inst.operands()) {
        if (inst.op == Op::DebugInfo || !module_.is_undef(used) || lowered(used).parts.begin()) continue;
        if (!module_.shape(type_of(used)).holds_handle) lowered(used).parts = undefined(type_of(used));
      }
    }
    Lowering::enter();
  }

  wave::Pointer declare(const Inst& variable, Value source) override {
    const wave::Pointer pointer = Lowering::declare(variable, source);
    program_.region_names.emplace(pointer.region, module_.name(variable));
    if (interface_.regions[pointer.region].space == wave::Space::Private && variable.operand_count == 0)
      effect(Effect::Declare, {}, {}, pointer.region);
    return pointer;
  }

  wave::Parts instruction(Value at) override {
    const Inst& inst = source_[at];
    constexpr auto kReleases = spv::MemorySemanticsMask::Release | spv::MemorySemanticsMask::AcquireRelease;
    // The module is exact only so that nothing is folded. A device may still fuse what the shader lets it.
    scalars_.precise = has(inst.flags, ir::Flags::NoContraction);
    if (inst.op == Op::Undef) return undefined(inst.type);
    if (inst.op == Op::TargetEffect) return copy_mark(inst);
    if (inst.op == Op::TargetValue)
      return cpu::Precision(inst.literal(1)) == cpu::Precision::Relaxed
                 ? relaxed(operand(inst, 0))
                 : list({effect(Effect::FixedPoint, inst.type, {operand(inst, 0)[0]})});
    if (inst.op == Op::MemoryBarrier) effect(Effect::Fence);
    if (inst.op == Op::ControlBarrier) {
      if (spv::Scope(constant_operand(inst, 0)) == spv::Scope::Subgroup)
        effect(Effect::SubgroupBarrier);
      else
        scalars_.emit(Op::WaveBarrier, {}, {});
      return {};
    }
    in_atomic_ = ir::is_atomic(inst.op);
    if (in_atomic_ && (constant_operand(inst, 2) & static_cast<uint32_t>(kReleases)) != 0) effect(Effect::Fence);
    if (in_atomic_ || inst.op == Op::Load || inst.op == Op::Store || inst.op == Op::ArrayLength)
      check_indices(inst.operand(0));
    in_atomic_ |= is_volatile_signal(at);
    if (inst.op == Op::Load || inst.op == Op::Store) check_alignment(inst);
    return marks_precision_ && is_relaxed(inst) ? relaxed_instruction(at) : Lowering::instruction(at);
  }

  wave::Parts copy_mark(const Inst& mark) {
    const Scalar operand = mark.operand_count != 0 ? word_operand(mark, 0, true) : scalars_.word(0);
    effect(Effect(mark.literal(1)), {}, {operand}, mark.literal(2), mark.literal(3));
    return {};
  }

  /// A volatile load in a loop, and a volatile store of a constant, are how a shader with no atomics waits and signals.
  bool is_volatile_signal(Value at) const {
    const Inst& inst = source_[at];
    if (!program_.polls || at.index() == 0 || !is_volatile_access(module_, source_, inst)) return false;
    if (inst.op == Op::Store) return module_.is_constant(inst.operand(1));
    const Inst& before = source_[Value::local(at.index() - 1)];
    return before.op == Op::TargetEffect && Effect(before.literal(1)) == Effect::Poll;
  }

  /// What goes into or comes out of a relaxed variable is relaxed too.
  bool is_relaxed(const Inst& inst) const {
    ir::Flags flags = inst.flags;
    if (inst.op == Op::Load || inst.op == Op::Store)
      flags = flags | ir::definition(module_, source_, ir::root_of(source_, inst.operand(0))).flags;
    return has(flags, ir::Flags::RelaxedPrecision);
  }

  void bind_phis(Value marker, ir::Values words) override {
    Lowering::bind_phis(marker, words);
    for (const Value phi : source_.phis(marker))
      if (marks_precision_ && is_relaxed(source_[phi]) && has_floats(source_[phi].type))
        lowered(phi).parts = relaxed(lowered(phi).parts);
  }

  bool has_floats(Type type) const {
    const ir::Shape shape = type ? module_.shape(type) : ir::Shape();
    return shape.kind == ir::Kind::Float && shape.bits == 32;
  }

  wave::Parts relaxed(wave::Parts given) {
    return generate(given.size(), [&](size_t i) { return effect(Effect::Relaxed, scalars_.float_type, {given[i]}); });
  }

  /// Other instructions still get its operands whole.
  wave::Parts relaxed_instruction(Value at) {
    const Inst& inst = source_[at];
    std::map<Value, wave::Parts> whole;
    for (const Value used : inst.operands())
      if (has_floats(type_of(used))) whole.emplace(used, parts(used));
    for (const auto& [used, given] : whole) lowered(used).parts = relaxed(given);
    scalars_.relaxed = true;
    const wave::Parts result = Lowering::instruction(at);
    scalars_.relaxed = false;
    for (const auto& [used, given] : whole) lowered(used).parts = given;
    return has_floats(inst.type) ? relaxed(result) : result;
  }

  void check_alignment(const Inst& inst) {
    const ir::Words memory_operands = inst.literals();
    if (memory_operands.size() < 2 || (memory_operands[0] & uint32_t(spv::MemoryAccessMask::Aligned)) == 0) return;
    if (const wave::Pointer place = pointer(inst.operand(0)); place.is_address && memory_operands[1] > 1)
      effect(Effect::Aligned, {}, {place.offset + place.displacement}, memory_operands[1]);
  }

  /// An index may leave its array and still be within the variable.
  void check_indices(Value pointer) {
    const Value start = ir::root_of(source_, pointer);
    const Inst& root = ir::definition(module_, source_, start);
    const bool is_own = start.is_local() || start.index() < program_.own_globals;
    for (; pointer.is_local() && ir::is_access_chain(source_[pointer].op); pointer = source_[pointer].operand(0)) {
      const Inst& chain = source_[pointer];
      Type type = module_.pointee(type_of(chain.operand(0)));
      for (size_t i = 1; i < chain.operand_count && type; ++i) {
        const Scalar index = word_operand(chain, i, true);
        const bool is_unsized = is_own && module_[type].op == Op::TypeRuntimeArray;
        const bool holds_buffers = is_unsized && type == module_.pointee(root.type) && start.is_global();
        const uint32_t length = holds_buffers ? kUnsizedElementsBound
                                : is_unsized  ? kMostElements
                                              : module_.element_count(type);
        if (length != 0 && index.upper_bound() >= length) {
          effect(length == kMostElements ? Effect::RuntimeIndex : Effect::Index, {}, {index}, length,
                 static_cast<uint32_t>(program_.names.size()));
          const std::string name = module_.name(root);
          program_.names.push_back(name.empty() ? module_.name(module_[module_.pointee(root.type)]) : name);
        }
        type = module_.element_type(type, static_cast<uint32_t>(index.constant().value_or(0)));
      }
    }
  }

  /// Atomic loads and stores stay atomic, so that they are not taken for races.
  Scalar access(Op op, Type type, const wave::Pointer& pointer, uint32_t bytes, List<Scalar> values,
                wave::AtomicOperation operation) override {
    if (!in_atomic_ || op == Op::WaveAtomic || pointer.is_constant)
      return Lowering::access(op, type, pointer, bytes, values, operation);
    const Scalar value = values.empty() ? scalars_.constant(type, 0) : values[0];
    return Lowering::access(Op::WaveAtomic, value.type(), pointer, bytes, {value},
                            values.empty() ? wave::AtomicOperation::Or : wave::AtomicOperation::Exchange);
  }

  /// Lane by lane, so that nothing is computed in inactive lanes.
  Scalar scan_lanes(const wave::Scan& how, Scalar x) override {
    const Scalar active = ballot(scalars_.truth(true)), first = lane() & -how.width;
    Scalar total = how.identity;
    for (uint32_t i = 0; i < how.width; ++i) {
      const Scalar source = first + i,
                   word = active.is_double() ? select(source < 32, low(active), high(active)) : active;
      Scalar counts = ~equal(word >> (source & 31) & 1, 0);
      if (!how.reduces()) counts = counts & (source < lane() + (how.operation == spv::GroupOperation::InclusiveScan));
      const Scalar term = across_lanes(Op::WaveShuffle, x, select(counts, source, lane()));
      total = select(counts, how.combine(total, term), total);
    }
    // The caller reads a whole subgroup's reduction from lane 0, which may be inactive.
    return how.reduces() && how.width == layout_.lanes ? across_lanes(Op::WaveSetInactive, total, total) : total;
  }

  Program& program_;
  const bool marks_precision_;
  bool in_atomic_ = false;
};

}  // namespace

wave::Interface lower_with_checks(Program& program, Program::Options options) {
  return CheckedLowering(program, options).run();
}

}  // namespace tepui::verify
