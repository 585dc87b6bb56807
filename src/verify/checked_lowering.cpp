#include "verify/checked_lowering.hpp"

#include <algorithm>

#include "cpu/lower_to_waves.hpp"
#include "ir/memory.hpp"
#include "verify/marks.hpp"

namespace tepui::verify {
namespace {

using ir::Op;
using ir::Value;
using wave::Parts;
using wave::Scalar;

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

Scalar keep_whole(Op op, Scalar a, Scalar b, Scalar c) {
  if (std::ranges::count(kWholeOperations, op) == 0) return {};
  FixedVector<Scalar, 3> operands;
  for (const Scalar operand : {a, b, c})
    if (operand) operands.push_back(operand);
  return a.scalars().emit(op, a.type(), operands);
}

/// `third` and `fourth` are the literals that Effect's comments call so.
Scalar emit_effect(wave::Scalars& scalars, Effect which, ir::Type type = {}, List<Scalar> operands = {},
                   uint32_t third = 0, uint32_t fourth = 0) {
  return scalars.emit(Op::TargetEffect, type, operands, {UINT32_MAX, static_cast<uint32_t>(which), third, fourth});
}

Parts undefined_parts(wave::Context& context, ir::Type type) {
  const auto undefined_word = [&] {
    return emit_effect(context.scalars, Effect::Undefined, context.scalars.word_type);
  };
  const std::span<const wave::Format> formats = context.types.formats(type);
  return context.values.generate(formats.size(), [&](size_t i) {
    const wave::Format format = formats[i];
    const Scalar word = undefined_word();
    if (format.is_wide()) return join(word, undefined_word());
    return from_bits(format.bits == 32 ? word : word & ((1U << format.bits) - 1), format);
  });
}

/// Marks the floats that a device may hold as halves.
class RelaxedMarks final : public wave::PhiEncoding {
 public:
  explicit RelaxedMarks(wave::Context& context) : context_(context), values_(context.values) {}

  /// What goes into or comes out of a relaxed variable is relaxed too.
  bool is_relaxed(const ir::Inst& inst) const {
    ir::Flags flags = inst.flags;
    if (inst.op == Op::Load || inst.op == Op::Store)
      flags = flags | context_.definition(ir::root_of(context_.source, inst.operand(0))).flags;
    return has(flags, ir::Flags::RelaxedPrecision);
  }

  Parts mark(Parts floats) {
    wave::Scalars& scalars = context_.scalars;
    return values_.generate(floats.size(), [&](size_t i) {
      return emit_effect(scalars, Effect::Relaxed, scalars.float_type, {floats[i]});
    });
  }

  /// Marks the operands and the result. Other instructions still get those operands unmarked.
  Parts lower_relaxed(Value at, wave::Lowering& common) {
    const ir::Inst& inst = context_.source[at];
    std::map<Value, Parts> unmarked;
    for (const Value used : inst.operands())
      if (has_floats(values_.type_of(used))) unmarked.emplace(used, values_.parts(used));
    for (const auto& [used, parts] : unmarked) values_.bind(used, mark(parts));
    context_.scalars.relaxed = true;
    const Parts result = common.instruction(at);
    context_.scalars.relaxed = false;
    for (const auto& [used, parts] : unmarked) values_.bind(used, parts);
    return has_floats(inst.type) ? mark(result) : result;
  }

  void encode(const ir::Inst& /*phi*/, Parts input, std::vector<Value>& words) override { append_words(input, words); }

  Parts decode(const ir::Inst& phi, ir::Values& words) override {
    const Parts parts = values_.from_words(phi.type, words);
    return is_relaxed(phi) && has_floats(phi.type) ? mark(parts) : parts;
  }

 private:
  bool has_floats(ir::Type type) const {
    const ir::Shape shape = type ? context_.module.shape(type) : ir::Shape();
    return shape.kind == ir::Kind::Float && shape.bits == 32;
  }

  wave::Context& context_;
  wave::ValueMap& values_;
};

/// Keeps atomic loads and stores atomic, so that they are not taken for races.
class AtomicAccesses final : public wave::AccessEmitter {
 public:
  explicit AtomicAccesses(wave::Context& context) : context_(context) {}

  /// Says whether the accesses from here on come from an atomic instruction.
  void set_atomic(bool is_atomic) { is_atomic_ = is_atomic; }

  Scalar emit(const wave::Pointer& pointer, const wave::MemoryOperation& operation) override {
    if (!is_atomic_ || operation.op == Op::WaveAtomic || pointer.is_constant)
      return emit_access(context_, pointer, operation);
    const bool is_load = operation.op == Op::WaveLoad;
    const Scalar value = is_load ? context_.scalars.constant(operation.type, 0) : operation.value;
    return emit_access(context_, pointer,
                       {.op = Op::WaveAtomic,
                        .type = value.type(),
                        .bytes = operation.bytes,
                        .value = value,
                        .atomic = is_load ? wave::AtomicOperation::Or : wave::AtomicOperation::Exchange});
  }

 private:
  wave::Context& context_;
  bool is_atomic_ = false;
};

/// Reads one lane after another, so that nothing is computed in inactive lanes.
class SerialScanner final : public wave::Scanner {
 public:
  explicit SerialScanner(const wave::Lanes& lanes) : lanes_(lanes) {}

  Scalar scan(const wave::Scan& how, Scalar x) override {
    const bool is_inclusive = how.operation == spv::GroupOperation::InclusiveScan;
    const Scalar active = lanes_.ballot(x.scalars().truth(true));
    const Scalar cluster_start = lanes_.index() & -how.width;
    Scalar total = how.identity;
    for (uint32_t i = 0; i < how.width; ++i) {
      const Scalar source = cluster_start + i;
      const Scalar active_word = active.is_double() ? select(source < 32, low(active), high(active)) : active;
      Scalar counts = ~equal(active_word >> (source & 31) & 1, 0);
      if (!how.reduces()) counts = counts & (source < lanes_.index() + is_inclusive);
      const Scalar term = across_lanes(Op::WaveShuffle, x, select(counts, source, lanes_.index()));
      total = select(counts, how.combine(total, term), total);
    }
    // The caller reads a whole subgroup's reduction from lane 0, which may be inactive.
    return how.reduces() && how.width == lanes_.count() ? across_lanes(Op::WaveSetInactive, total, total) : total;
  }

 private:
  const wave::Lanes& lanes_;
};

class CheckedLowering final : public wave::Visitor {
 public:
  CheckedLowering(wave::Context& context, Program& program, bool marks_precision)
      : context_(context),
        scalars_(context.scalars),
        values_(context.values),
        program_(program),
        marks_precision_(marks_precision),
        addressing_(context),
        accesses_(context),
        relaxed_marks_(context),
        scanner_(context.lanes),
        common_(context, {.visitor = *this,
                          .addressing = addressing_,
                          .accesses = &accesses_,
                          .phis = marks_precision ? &relaxed_marks_ : nullptr,
                          .scanner = &scanner_}) {
    scalars_.native = keep_whole;
  }

  wave::Interface run() { return common_.run(); }

 private:
  void enter() override {
    // Each global Undef that is used gets values of its own, ahead of all its uses.
    for (const ir::Inst& inst : context_.source) {
      for (const Value used : inst.operands()) {
        if (inst.op == Op::DebugInfo || !context_.module.is_undef(used) || values_.is_bound(used)) continue;
        const ir::Type type = values_.type_of(used);
        if (!context_.module.shape(type).holds_handle) values_.bind(used, undefined_parts(context_, type));
      }
    }
    cpu::enter_workgroup(context_, common_);
  }

  wave::Pointer declare(Value variable) override {
    const ir::Inst& inst = context_.definition(variable);
    const wave::Pointer pointer = common_.declare(variable);
    program_.region_names.emplace(pointer.region, context_.module.name(inst));
    if (context_.interface.regions[pointer.region].space == wave::Space::Private && inst.operand_count == 0)
      emit_effect(scalars_, Effect::Declare, {}, {}, pointer.region);
    return pointer;
  }

  Value control(Value at) override { return common_.control_flow().lower(at); }

  Parts instruction(Value at) override {
    const ir::Inst& inst = context_.source[at];
    // The module is exact only so that nothing is folded. A device may still fuse what the shader lets it.
    scalars_.precise = has(inst.flags, ir::Flags::NoContraction);
    switch (inst.op) {
      case Op::Undef: return undefined_parts(context_, inst.type);
      case Op::TargetEffect: copy_mark(inst); return {};
      case Op::TargetValue: return lower_precision_mark(inst);
      case Op::ControlBarrier: lower_control_barrier(inst); return {};
      default: break;
    }

    const bool is_atomic = ir::is_atomic(inst.op);
    const bool is_load_or_store = inst.op == Op::Load || inst.op == Op::Store;
    if (inst.op == Op::MemoryBarrier || (is_atomic && releases(inst))) emit_effect(scalars_, Effect::Fence);
    if (is_atomic || is_load_or_store || inst.op == Op::ArrayLength) check_indices(inst.operand(0));
    if (is_load_or_store) check_alignment(inst);
    accesses_.set_atomic(is_atomic || is_volatile_signal(at));
    if (marks_precision_ && relaxed_marks_.is_relaxed(inst)) return relaxed_marks_.lower_relaxed(at, common_);
    return common_.instruction(at);
  }

  void mark_floats(const ir::Inst& mark) {
    const std::span<const wave::Format> formats = context_.types.formats(values_.type_of(mark.operand(0)));
    const Parts parts = values_.operand(mark, 0);
    for (size_t i = 0; i < formats.size(); ++i)
      if (formats[i].is_float()) emit_effect(scalars_, Effect::UsesFloat, {}, {parts[i]}, mark.literal(2));
  }

  void copy_mark(const ir::Inst& mark) {
    if (Effect(mark.literal(1)) == Effect::UsesFloat) return mark_floats(mark);
    const Scalar operand = mark.operand_count != 0 ? values_.word_operand(mark, 0, true) : scalars_.word(0);
    emit_effect(scalars_, Effect(mark.literal(1)), {}, {operand}, mark.literal(2), mark.literal(3));
  }

  /// The lowering of images leaves these where a device may be less precise.
  Parts lower_precision_mark(const ir::Inst& mark) {
    const Parts operand = values_.operand(mark, 0);
    if (cpu::Precision(mark.literal(1)) == cpu::Precision::Relaxed) return relaxed_marks_.mark(operand);
    return values_.list({emit_effect(scalars_, Effect::FixedPoint, mark.type, {operand[0]})});
  }

  /// A barrier stays even where the workgroup is one subgroup, since it orders accesses for the search for races.
  void lower_control_barrier(const ir::Inst& barrier) {
    if (spv::Scope(values_.constant_operand(barrier, 0)) == spv::Scope::Subgroup)
      emit_effect(scalars_, Effect::SubgroupBarrier);
    else
      scalars_.emit(Op::WaveBarrier, {}, {});
  }

  bool releases(const ir::Inst& atomic) {
    const auto releasing = spv::MemorySemanticsMask::Release | spv::MemorySemanticsMask::AcquireRelease;
    return (values_.constant_operand(atomic, 2) & static_cast<uint32_t>(releasing)) != 0;
  }

  /// A volatile load in a loop, and a volatile store of a constant, are how a shader with no atomics waits and signals.
  bool is_volatile_signal(Value at) const {
    const ir::Inst& inst = context_.source[at];
    if (!program_.polls || at.index() == 0 || !is_volatile_access(context_.module, context_.source, inst)) return false;
    if (inst.op == Op::Store) return context_.module.is_constant(inst.operand(1));
    const ir::Inst& before = context_.source[Value::local(at.index() - 1)];
    return before.op == Op::TargetEffect && Effect(before.literal(1)) == Effect::Poll;
  }

  void check_alignment(const ir::Inst& inst) {
    const ir::Words memory_operands = inst.literals();
    if (memory_operands.size() < 2 || (memory_operands[0] & uint32_t(spv::MemoryAccessMask::Aligned)) == 0) return;
    const uint32_t alignment = memory_operands[1];
    const wave::Pointer place = common_.memory().pointer(inst.operand(0));
    if (place.is_device_address && alignment > 1)
      emit_effect(scalars_, Effect::Aligned, {}, {place.offset + place.displacement}, alignment);
  }

  /// An index may leave its array and still be within the variable, so each index of each chain is checked.
  void check_indices(Value pointer) {
    const ir::Module& module = context_.module;
    const ir::Code& source = context_.source;
    const Value root = ir::root_of(source, pointer);
    for (; pointer.is_local() && ir::is_access_chain(source[pointer].op); pointer = source[pointer].operand(0)) {
      const ir::Inst& chain = source[pointer];
      ir::Type type = module.pointee(values_.type_of(chain.operand(0)));
      for (size_t i = 1; i < chain.operand_count && type; ++i) {
        const Scalar index = values_.word_operand(chain, i, true);
        const uint32_t length = checked_length(type, root);
        if (length != 0 && index.upper_bound() >= length) {
          const Effect effect = length == program_.most_elements ? Effect::RuntimeIndex : Effect::Index;
          emit_effect(scalars_, effect, {}, {index}, length, add_name(context_.definition(root)));
        }
        type = module.element_type(type, static_cast<uint32_t>(index.constant().value_or(0)));
      }
    }
  }

  /// The length that an index into a `type` within `root` must stay under. It is zero if there is nothing to check.
  uint32_t checked_length(ir::Type type, Value root) const {
    const ir::Module& module = context_.module;
    const bool is_shaders_own = root.is_local() || root.index() < program_.own_globals;
    if (!is_shaders_own || module[type].op != Op::TypeRuntimeArray) return module.element_count(type);
    const bool holds_buffers = root.is_global() && type == module.pointee(module[root].type);
    return holds_buffers ? program_.bound_elements(module[root]) : program_.most_elements;
  }

  /// Returns the index in Program::names. A variable with no name goes by its type's.
  uint32_t add_name(const ir::Inst& variable) {
    const ir::Module& module = context_.module;
    const std::string name = module.name(variable);
    program_.names.push_back(name.empty() ? module.name(module[module.pointee(variable.type)]) : name);
    return static_cast<uint32_t>(program_.names.size() - 1);
  }

  wave::Context& context_;
  wave::Scalars& scalars_;
  wave::ValueMap& values_;
  Program& program_;
  const bool marks_precision_;
  cpu::CheckedAddressing addressing_;
  AtomicAccesses accesses_;
  RelaxedMarks relaxed_marks_;
  SerialScanner scanner_;
  wave::Lowering common_;
};

}  // namespace

wave::Interface lower_with_checks(Program& program, Program::Options options) {
  wave::Context context(program.module, {.lanes = options.lanes, .shared_spare_bytes = 0});
  return CheckedLowering(context, program, options.marks_precision).run();
}

}  // namespace tepui::verify
