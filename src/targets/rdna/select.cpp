// The walk: what is known of each value beforehand, the registers that a wave starts with, and who selects what.
#include <algorithm>
#include <bit>

#include "targets/rdna/selector.hpp"
#include "wave/sweep.hpp"

namespace tepui::rdna {
namespace {

using ir::Op;
using enum Mnemonic;

constexpr uint8_t kLongestDeferredChain = 6;
/// In instructions of wave code: how long a register is held for a result that is cheap to make again.
constexpr uint32_t kNearby = 48, kDescriptorNearby = 400;
/// A comparison this close to its only use is put off until then, and goes through VCC.
constexpr uint32_t kAdjacent = 4;

bool has_effect(const machine::Instruction& instruction) { return (instruction.immediates[2] & kHasEffect) != 0; }

}  // namespace

Program select_instructions(const ir::Module& module, Shader& shader) { return Selector(module, shader).run(); }

Selector::Selector(const ir::Module& module, Shader& shader)
    : module_(module),
      code_(module.functions.front().code),
      shader_(shader),
      mask_size_(static_cast<uint8_t>(shader.interface.lanes / 32)),
      divergence_(module, code_, shader.interface.lanes),
      bounds_(module, code_),
      facts_(code_.size()) {
  function_.instructions.reserve(2 * code_.size());
  function_.operands.reserve(6 * code_.size());
  function_.values.reserve(2 * code_.size());
}

Program Selector::run() {
  survey();
  select_control_flow(*this);
  wave::sweep(function_, has_effect);
  for (uint32_t at = 0; module_.is_traced && at < code_.size(); ++at)
    if (const machine::Value held = facts_[at].source.value; held && code_[Value::local(at)].notes)
      function_.values[held].origin = std::min(function_.values[held].origin, at);
  return std::move(program_);
}

void Selector::survey() {
  const auto zeros = [&](Value value) -> uint32_t {
    return value.is_local() ? facts(value).zeros : std::min(std::countr_zero(constant(value).value_or(1)), 32);
  };
  for (const Value at : code_.positions()) {
    const Inst& inst = code_[at];
    for (const Value& operand : inst.operands()) {
      if (!operand.is_local()) continue;
      Facts& used = facts(operand);
      ++used.uses;
      used.uses_by_sums += (inst.op == Op::FAdd || inst.op == Op::FSub) && !has(inst.flags, ir::Flags::NoContraction);
      used.is_read_whole |= inst.op != Op::WaveFromHalf;
      used.last_use = at;
      used.components |= inst.op == Op::CompositeExtract ? 1 << inst.literal(0) : 1;
    }
    uint32_t known = 0;
    if (inst.op == Op::IMul) known = zeros(inst.operand(0)) + zeros(inst.operand(1));
    if (inst.op == Op::ShiftLeftLogical) known = zeros(inst.operand(0)) + (constant(inst.operand(1)).value_or(0) & 31);
    if (inst.op == Op::IAdd || inst.op == Op::ISub || inst.op == Op::BitwiseOr)
      known = std::min(zeros(inst.operand(0)), zeros(inst.operand(1)));
    if (inst.op == Op::BitwiseAnd) known = std::max(zeros(inst.operand(0)), zeros(inst.operand(1)));
    facts(at).zeros = static_cast<uint8_t>(std::min(known, 32U));

    if (is_intrinsic(inst, Intrinsic::LocalId)) shader_.local_ids = std::max(shader_.local_ids, parameter(inst, 0) + 1);
    if (is_intrinsic(inst, Intrinsic::PixelInput)) shader_.pixel_inputs |= 1U << parameter(inst, 0);
    if (inst.op != Op::WaveSystemValue) continue;
    const uint32_t which = inst.literal(1);
    (which < 3 ? shader_.uses_group_id[which] : which < 6 ? shader_.uses_group_counts : shader_.uses_group_info) = true;
  }
}

bool Selector::can_defer(Value at) {
  const Inst& inst = code_[at];
  switch (inst.op) {
    case Op::FNegate:
    case Op::FAbs:
    case Op::LogicalNot:
    case Op::WaveLane:
    case Op::WaveFromHalf: return true;
    case Op::Select:
      return inst.operand(1).is_global() && inst.operand(2).is_global() && facts(at).uses == 1 &&
             facts(at).last_use < range_.last;
    default:
      if (!is_comparison(inst.op)) return false;
      return is_scalar_comparison(at) || (facts(at).uses == 1 && facts(at).last_use <= range_.last &&
                                          facts(at).last_use.index() - at.index() <= kAdjacent);
  }
}

void Selector::start() {
  std::vector<machine::Operand> definitions;
  const auto define = [&](uint8_t bank, uint32_t& next, uint32_t size = 1) {
    const Source source = fresh(bank, size);
    definitions.push_back(machine::Operand::fixed(source.value, std::exchange(next, next + size)));
    return source;
  };
  uint32_t next_sgpr = 0, next_vgpr = 0;
  arguments_ = define(kScalarBank, next_sgpr, 2);
  // The helper lanes must be enabled by Start itself, since the allocator may copy or spill an input after it.
  if (shader_.needs_whole_quads) covered_ = define(kScalarBank, next_sgpr, mask_size_);
  for (uint32_t i = 0; i < 4; ++i)
    if (i < 3 ? shader_.uses_group_id[i] : shader_.uses_group_info) system_sgprs_[i] = define(kScalarBank, next_sgpr);
  for (uint32_t axis = 0; axis < shader_.local_ids && !shader_.is_fragment; ++axis)
    local_ids_[axis] = define(kVectorBank, next_vgpr);

  constexpr uint32_t kBarycentrics = (1U << static_cast<uint32_t>(PixelInput::Stipple)) - 1;
  constexpr uint32_t kPerspective = (1U << static_cast<uint32_t>(PixelInput::LinearSample)) - 1;
  // The hardware hangs without some pair, and the position's w needs a perspective one.
  const bool reads_w = (shader_.pixel_inputs >> static_cast<uint32_t>(PixelInput::W) & 1) != 0;
  if (shader_.is_fragment && (shader_.pixel_inputs & (reads_w ? kPerspective : kBarycentrics)) == 0)
    shader_.pixel_inputs |= 1U << static_cast<uint32_t>(PixelInput::PerspectiveCentre);
  for (uint32_t input = 0; input < pixel_inputs_.size(); ++input) {
    for (uint32_t i = 0; (shader_.pixel_inputs >> input & 1) && i < (kBarycentrics >> input & 1) + 1; ++i)
      pixel_inputs_[input][i] = define(kVectorBank, next_vgpr);
  }
  // It also sets up M0 and scratch, so it stays even if no register of it is read.
  function_.append(opcode_of(Macro::Start), definitions, {}).immediates[2] = kHasEffect;
  load_arguments();
}

void Selector::select(ir::Range instructions) {
  range_ = instructions;
  merge_accesses(instructions);
  for (const Value at : instructions) {
    const Inst& inst = code_[at_ = at];
    function_.origin = at.index();
    Facts& own = facts(at);
    if (own.piece) (inst.op == Op::WaveStore ? store(pieces_[own.piece - 1]) : load(pieces_[own.piece - 1]));
    if (own.is_selected || is_access(inst.op) || strip(at) != at || inst.op == Op::Nop) continue;
    if (inst.op == Op::WaveFence) continue;
    if (can_defer(at)) {
      uint8_t chain = 0;
      for (const Value operand : inst.operands())
        if (const Value source = strip(operand); source.is_local()) chain = std::max(chain, facts(source).deferred);
      if (chain < kLongestDeferredChain) own.deferred = chain + 1;
    }
    if (!own.deferred) bind(at, compute(at));
  }
}

Source Selector::compute(Value at) {
  const Inst& inst = code_[at];
  if (is_intrinsic(inst)) return intrinsic(at);
  if (is_access(inst.op)) return extract_part(at);
  if (is_comparison(inst.op)) return compare(at, fresh(kScalarBank, mask_size_));
  switch (inst.op) {
    case Op::Select: return choose(at);
    case Op::CompositeExtract: return texels_.at(inst.operand(0).index())[inst.literal(0)];
    case Op::WaveJoin: {
      const Source low = get(inst.operand(0)), high = get(inst.operand(1));
      return collect({low, high}, is_vector(low) || is_vector(high) ? kVectorBank : kScalarBank);
    }
    case Op::WaveLow:
    case Op::WaveHigh: return split(get(inst.operand(0)))[inst.op == Op::WaveHigh];
    case Op::ConvertFToS:
    case Op::ConvertFToU:
    case Op::ConvertSToF:
    case Op::ConvertUToF:
    case Op::FConvert:
    case Op::WaveFromHalf: return convert(at);
    case Op::WaveToHalf: return to_half(at);
    case Op::WaveLane: return lane();
    case Op::WaveSystemValue: return system_value(inst);
    case Op::WaveBufferSize: return split(descriptor(inst.operand(0), 4))[2];
    case Op::WaveAtomic: return atomic(at);
    case Op::WaveBarrier: return append(opcode_of(Macro::Barrier), {}, {}, {}), Source();
    case Op::WaveBallot:
      return constant(inst.operand(0)) == 1 ? on_masks(s_mov_b32, {exec()})
                                            : on_masks(s_and_b32, {passing_mask(inst.operand(0)), exec()});
    case Op::WaveShuffle: return shuffle(inst);
    default: break;
  }
  const ir::Kind kind = module_.shape(inst.type).kind;
  return kind == ir::Kind::Bool ? logical(at) : kind == ir::Kind::Float ? floating(at) : integer(at);
}

ir::Value Selector::strip(Value value) const {
  while (value.is_local() && (code_[value].op == Op::Bitcast || code_[value].op == Op::CopyObject))
    value = code_[value].operand(0);
  return value;
}

uint8_t Selector::size_of(Value value) const {
  const ir::Shape shape = module_.shape(definition(value).type);
  return shape.kind == ir::Kind::Bool ? mask_size_ : shape.bits == 64 ? 2 : 1;
}

Source Selector::get(Value value) {
  value = strip(value);
  if (!value.is_local()) {
    const uint64_t bits = constant(value).value_or(0);
    return Source::constant(is_bool(value) ? -bits : bits, size_of(value));
  }
  if (!facts(value).is_selected) {
    TEPUI_ASSERT(facts(value).deferred);
    bind(value, compute(value));
    undo_.push_back(value.index());
  }
  return facts(value).source;
}

void Selector::bind(Value value, Source source) {
  facts(value).source = source;
  facts(value).is_selected = true;
}

const ir::Inst* Selector::sole(Value value, Op op) const {
  return range_.contains(value) && code_[value].op == op && facts_[value.index()].uses == 1 ? &code_[value] : nullptr;
}

/// Reading an integer into an SGPR usually pays, since more follows from it. The bits of a float soon go back.
bool Selector::prefers_scalar_unit(const Inst& inst) {
  return std::ranges::all_of(inst.operands(), [&](Value operand) {
    if (!is_uniform(operand)) return false;
    const Value source = strip(operand);
    if (!source.is_local() || module_.shape(code_[source].type).kind != ir::Kind::Float) return true;
    return facts(source).is_selected && !is_vector(facts(source).source);
  });
}

void Selector::end_region(size_t mark) {
  for (; undo_.size() > mark; undo_.pop_back()) {
    if (undo_.back() < facts_.size())
      facts_[undo_.back()].is_selected = false;
    else
      kept_.erase(undo_.back());
  }
}

Source Selector::keep(Kept kind, uint32_t a, uint32_t b, const std::function<Source()>& make) {
  constexpr uint32_t kIndexBits = 28;
  const uint64_t key = (uint64_t{static_cast<uint32_t>(kind) + 1} << kIndexBits | a) << 32 | b;
  if (const auto found = kept_.find(key); found != kept_.end()) {
    Remembered& known = found->second;
    const uint32_t distance = at_.index() - known.at.index();
    if (is_vector(known.source) ? distance <= kNearby && known.at >= range_.first : distance <= kDescriptorNearby) {
      known.at = at_;
      return known.source;
    }
  }
  const Source made = make();
  kept_[key] = {made, at_};
  undo_.push_back(key);
  return made;
}

}  // namespace tepui::rdna
