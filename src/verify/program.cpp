// Extends the wave lowering with what the interpreter checks, and then numbers registers by linear scan.
#include "verify/program.hpp"

#include <algorithm>

#include "ir/memory.hpp"
#include "runtime/graphics_job.hpp"
#include "wave/lowering.hpp"

namespace tepui::verify {
namespace {

using ir::Op;

constexpr uint64_t kMaxStateBytes = 256 << 20;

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

constexpr std::pair<Op, Op> kOpenDerivatives[] = {
    {Op::DPdx, Op::DPdxCoarse}, {Op::DPdy, Op::DPdyCoarse}, {Op::Fwidth, Op::FwidthCoarse}};

wave::Scalar keep_whole(Op op, wave::Scalar a, wave::Scalar b, wave::Scalar c) {
  if (std::ranges::count(kWholeOperations, op) == 0) return {};
  const std::array operands = {a, b, c};
  return a.scalars().emit(op, a.type(), {operands.data(), c ? 3U : b ? 2U : 1U});
}

class CheckedLowering : public wave::Lowering {
 public:
  CheckedLowering(Program& program, Program::Options options)
      : Lowering(program.module, {.lanes = options.lanes}),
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
    if (inst.op == Op::Undef) return undefined(inst.type);
    if (inst.op == Op::TargetValue)
      return graphics::Precision(inst.literal(1)) == graphics::Precision::Relaxed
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
    if (in_atomic_ || inst.op == Op::Load || inst.op == Op::Store) check_indices(inst.operand(0));
    if (inst.op == Op::Load || inst.op == Op::Store) check_alignment(inst);
    return marks_precision_ && has(inst.flags, ir::Flags::RelaxedPrecision) ? relaxed_instruction(at)
                                                                            : Lowering::instruction(at);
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
    const Inst& root = ir::definition(module_, source_, ir::root_of(source_, pointer));
    for (; pointer.is_local() && ir::is_access_chain(source_[pointer].op); pointer = source_[pointer].operand(0)) {
      const Inst& chain = source_[pointer];
      Type type = module_.pointee(type_of(chain.operand(0)));
      for (size_t i = 1; i < chain.operand_count && type; ++i) {
        const Scalar index = word_operand(chain, i, true);
        const uint32_t length = module_.element_count(type);
        if (length != 0 && index.upper_bound() >= length) {
          effect(Effect::Index, {}, {index}, length, static_cast<uint32_t>(program_.names.size()));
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

/// The CPU starts outputs at zero, which Vulkan does not promise.
void leave_outputs_undefined(ir::Module& module) {
  for (const ir::Value global : module.global_values()) {
    const ir::Inst variable = module[global];
    if (variable.op != Op::Variable || variable.operand_count != 0) continue;
    if (module.storage_class(variable.type) != spv::StorageClass::Output) continue;
    const ir::Value copy =
        module.add_global(variable, {module.undef(module.pointee(variable.type))}, variable.literals());
    module.globals[global] = std::exchange(module.globals[copy], {});
  }
}

class StepBuilder {
 public:
  explicit StepBuilder(Program& program)
      : program_(program), code_(program.module.functions.front().code), last_use_(code_.size()), uses_(code_.size()) {
    program.steps.resize(code_.size());
  }

  void run() {
    find_structure();
    assign_registers();
    for (const ir::Value at : code_.positions()) fill(at);
  }

 private:
  Step& step(ir::Value at) { return program_.steps[at.index()]; }

  ir::Edge edge_at(ir::Value at) const {
    const Op op = code_[at].op;
    return op == Op::Loop || op == Op::Exit || op == Op::Repeat ? code_.edge(at) : ir::Edge();
  }

  /// A value that a loop uses and does not define lives to that loop's end.
  void use(ir::Value value, ir::Value at) {
    if (!value.is_local()) return;
    const auto loop = std::ranges::upper_bound(loops_, value);
    last_use_[value.index()] =
        std::max(last_use_[value.index()], (loop == loops_.end() ? at : code_[*loop].link).index());
    ++uses_[value.index()];
  }

  void find_structure() {
    std::vector<std::vector<ir::Value>> markers(1);  // For each open region, those that want to know its end.
    const auto close_region = [&](size_t end) {
      for (const ir::Value marker : markers.back()) step(marker).region_end = static_cast<uint32_t>(end);
      markers.pop_back();
    };
    for (const ir::Value at : code_.positions()) {
      const ir::Inst& inst = code_[at];
      if (inst.op == Op::Phi) continue;
      for (const ir::Value operand : inst.operands()) use(operand, at);
      const ir::Edge edge = edge_at(at);
      for (const ir::Value phi : edge.phis) {
        use(code_[phi].operand(edge.index), at);
        last_use_[phi.index()] = std::max({last_use_[phi.index()], phi.index(), at.index()});
      }
      if (inst.op == Op::Else || inst.op == Op::End) close_region(at.index());
      if (inst.op == Op::Loop) loops_.push_back(at);
      if (inst.op == Op::End && code_[inst.link].op == Op::Loop) loops_.pop_back();
      if (!is(inst.op, ir::Trait::Control)) continue;
      step(at).depth = ir::opens_construct(inst.op) ? static_cast<uint32_t>(markers.size()) : step(inst.link).depth;
      program_.depth = std::max(program_.depth, step(at).depth);
      if (ir::opens_construct(inst.op) || inst.op == Op::Else) markers.emplace_back();
      markers.back().push_back(at);
    }
    close_region(code_.size());
  }

  /// A phi has its register from its first edge on.
  void assign_registers() {
    std::vector<std::vector<uint32_t>> expiring(code_.size());
    std::vector<uint32_t> unused;
    std::vector<bool> assigned(code_.size());
    const auto assign = [&](ir::Value value) {
      if (assigned[value.index()]) return;
      assigned[value.index()] = true;
      if (unused.empty()) unused.push_back(program_.registers++);
      step(value).out = unused.back();
      unused.pop_back();
      expiring[std::max(last_use_[value.index()], value.index())].push_back(step(value).out);
    };
    for (const ir::Value at : code_.positions()) {
      for (const ir::Value phi : edge_at(at).phis) assign(phi);
      if (code_[at].type) assign(at);
      unused.insert(unused.end(), expiring[at.index()].begin(), expiring[at.index()].end());
    }
  }

  uint32_t register_of(ir::Value value) {
    if (value.is_local()) return step(value).out;
    const auto [place, is_new] = constants_.emplace(value, program_.registers);
    if (is_new) program_.constants.emplace_back(program_.registers++, program_.module.scalar_bits(value).value_or(0));
    return place->second;
  }

  void fill(ir::Value at) {
    const ir::Module& module = program_.module;
    const ir::Inst& inst = code_[at];
    Step& made = step(at);
    made.inst = &inst;
    if (inst.op == Op::Phi) return;
    TEPUI_ASSERT(inst.operand_count <= made.in.size());
    for (size_t i = 0; i < inst.operand_count; ++i) made.in[i] = register_of(inst.operand(i));
    if (inst.type) made.result = module.shape(inst.type);
    if (inst.operand_count != 0) made.input = module.shape(ir::definition(module, code_, inst.operand(0)).type);
    const ir::Edge edge = edge_at(at);
    for (const ir::Value phi : edge.phis)
      made.phis.emplace_back(step(phi).out, register_of(code_[phi].operand(edge.index)));
    if (inst.op == Op::WaveStore) program_.smallest_store = std::min(program_.smallest_store, ir::Access(inst).bytes);

    // A texel is loaded wherever its coordinates lead, and dropped afterwards if they were outside the image.
    const ir::Value chosen = inst.op == Op::Select ? inst.operand(1) : ir::Value();
    if (chosen.is_local() && code_[chosen].op == Op::WaveLoad && uses_[chosen.index()] == 1 && inst.operand(0) < chosen)
      step(chosen).wanted = made.in[0];
  }

  Program& program_;
  const ir::Code& code_;
  std::vector<uint32_t> last_use_, uses_;
  std::vector<ir::Value> loops_;  ///< Those that are open.
  std::map<ir::Value, uint32_t> constants_;
};

}  // namespace

Program::Program(ir::Module flat, const runtime::Job& job, Options options) : module(std::move(flat)) {
  wave::check_entry_point(module, job.target ? spv::ExecutionModel::Fragment : spv::ExecutionModel::GLCompute);
  module.float_mode = ir::FloatMode::Exact;
  sees_subgroups = std::ranges::any_of(module.preamble, [](const ir::Inst& inst) {
    if (inst.op != ir::Op::Capability) return false;
    const std::string name = name_of(ir::OperandKind::Capability, inst.literal(0));
    return name.starts_with("GroupNonUniform") || name.starts_with("Subgroup");
  });
  preserves_specials = module.has_capability(spv::Capability::SignedZeroInfNanPreserve);
  for (ir::Inst& inst : module.functions.front().code) {
    for (const auto& [open, coarse] : kOpenDerivatives) {
      has_open_derivatives |= inst.op == open;
      if (options.coarse_derivatives && inst.op == open) inst.op = coarse;
    }
  }
  if (graphics::needs_lowering(module)) {
    leave_outputs_undefined(module);
    graphics = graphics::lower(
        module, [&](const auto& binding) { return runtime::describe(job, binding); }, options.marks_precision);
  }
  interface = CheckedLowering(*this, options).run();
  StepBuilder(*this).run();
  if ((interface.private_size + uint64_t{8} * registers) * interface.subgroups() * options.lanes > kMaxStateBytes)
    fail("a workgroup's variables take more than {} MiB", kMaxStateBytes >> 20);
}

}  // namespace tepui::verify
