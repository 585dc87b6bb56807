#include "analyses/divergence.hpp"

#include <algorithm>
#include <bit>

namespace tepui::analyses {
namespace {

using ir::Op;
using ir::Value;
using Fact = Divergence::Fact;

constexpr Fact kVarying = {.varying = true};
/// A fact can take a round for each phi to go round a loop. After this many, all the loop's phis are varying.
constexpr uint32_t kMaxRounds = 12;

Fact affine(uint32_t stride, uint32_t zeros) { return {stride, static_cast<uint8_t>(std::min(zeros, 32U))}; }

Fact meet(Fact a, Fact b) {
  return a.varying || b.varying || a.stride != b.stride ? kVarying : affine(a.stride, std::min(a.zeros, b.zeros));
}

}  // namespace

Divergence::Divergence(const ir::Module& module, const ir::Code& code, uint32_t lanes)
    : module_(module), code_(code), lanes_(lanes), facts_(code.size()) {
  size_t unvisited = 0;
  for (Value here = Value::local(0); here.index() < code.size(); here = here.next()) {
    const ir::Inst& inst = code[here];
    const bool is_first_visit = here.index() >= unvisited;
    if (is_first_visit) unvisited = here.index() + 1;
    if (ir::opens_construct(inst.op)) {
      open(here, is_first_visit);
    } else if (inst.op == Op::Exit) {
      exit(inst.link, is_first_visit);
    } else if (inst.op == Op::Repeat && goes_round_again(open_.back())) {
      here = inst.link;
    } else if (inst.op == Op::End) {
      open_.pop_back();
      join(here);
    } else if (inst.type && inst.op != Op::Phi) {
      facts_[here.index()] = derive(inst);
    }
  }
}

Fact Divergence::operator[](Value value) const {
  if (value.is_local()) return facts_[value.index()];
  return affine(0, std::countr_zero(module_.scalar_bits(value).value_or(1)));
}

void Divergence::open(Value header, bool is_first_visit) {
  if (is_first_visit) {
    facts_[header.index()].stride = static_cast<uint32_t>(constructs_.size());
    constructs_.emplace_back();
  }
  open_.push_back({header, 0, changes_});
  if (code_[header].op == Op::If && !(*this)[code_[header].operand(0)].is_uniform())
    at(header).splits = at(header).gathers = true;
  // What an earlier round of an outer loop found still holds, so an inner loop that has settled takes one round.
  for (const Value phi : code_.phis(header)) {
    const Fact initial = (*this)[code_[phi].operand(0)];
    facts_[phi.index()] = is_first_visit ? initial : meet(initial, facts_[phi.index()]);
  }
}

/// Lanes cannot jump to the target if they pass a place where others may be waiting.
void Divergence::exit(Value target, bool is_first_visit) {
  Construct& destination = at(target);
  destination.exits += is_first_visit;
  size_t depth = open_.size();
  while (open_[--depth].header != target) {
    Construct& crossed = at(open_[depth].header);
    crossed.is_escaped = true;
    if (crossed.gathers && !std::exchange(destination.gathers, true)) ++changes_;
  }
  for (; depth < open_.size(); ++depth) {
    if (code_[open_[depth].header].op != Op::Loop) continue;
    destination.exit_in_loop = true;
    Value& outermost = at(open_[depth].header).outermost_gathering;
    if (destination.gathers) outermost = std::min(outermost, target);
  }
}

bool Divergence::goes_round_again(Open& loop) {
  bool changed = std::exchange(loop.changes, changes_) != changes_;
  const bool gives_up = ++loop.rounds >= kMaxRounds;
  for (const Value phi : code_.phis(loop.header)) {
    Fact& fact = facts_[phi.index()];
    const Fact next = gives_up ? kVarying : meet(fact, (*this)[code_[phi].operand(1)]);
    changed |= std::exchange(fact, next) != next;
  }
  return changed;
}

void Divergence::join(Value end) {
  const Construct& joined = at(code_[end].link);
  const bool mixes_lanes = joined.gathers && (joined.exits > 1 || joined.exit_in_loop);
  for (const Value phi : code_.phis(end)) {
    Fact fact = mixes_lanes ? kVarying : (*this)[code_[phi].operand(0)];
    for (const Value operand : code_[phi].operands()) fact = meet(fact, (*this)[operand]);
    facts_[phi.index()] = fact;
  }
}

Fact Divergence::derive(const ir::Inst& inst) const {
  const auto is_uniform = [&](Value operand) { return (*this)[operand].is_uniform(); };
  switch (inst.op) {
    case Op::WaveLane: return affine(1, 32);
    case Op::WaveBallot: return {};
    case Op::WaveShuffle: return std::ranges::any_of(inst.operands(), is_uniform) ? Fact() : kVarying;
    case Op::WaveLoadPrivate:
    case Op::WaveAtomic:
    case Op::WaveSetInactive:
    case Op::TargetConvergent:
    case Op::WaveShiftUp: return kVarying;
    case Op::CopyObject: return (*this)[inst.operand(0)];
    case Op::Select:
      return is_uniform(inst.operand(0)) ? meet((*this)[inst.operand(1)], (*this)[inst.operand(2)]) : kVarying;
    case Op::IAdd:
    case Op::ISub:
    case Op::IMul:
    case Op::SNegate:
    case Op::ShiftLeftLogical:
    case Op::ShiftRightLogical:
    case Op::ShiftRightArithmetic:
    case Op::BitwiseAnd:
    case Op::BitwiseOr:
    case Op::BitwiseXor: return derive_integer(inst);
    case Op::ULessThan:
    case Op::SLessThan:
    case Op::UGreaterThanEqual:
    case Op::SGreaterThanEqual: return derive_less(inst.operand(0), inst.operand(1));
    case Op::UGreaterThan:
    case Op::SGreaterThan:
    case Op::ULessThanEqual:
    case Op::SLessThanEqual: return derive_less(inst.operand(1), inst.operand(0));
    default:
      // An operation that may do anything may do something else in each lane.
      return !is(inst.op, ir::Trait::Convergent) && std::ranges::all_of(inst.operands(), is_uniform) ? Fact()
                                                                                                     : kVarying;
  }
}

/// How many low bits the lanes' distances from lane 0 take. If lane 0 has zeros there, no carry leaves them.
uint32_t Divergence::lane_bits(Fact fact) const {
  return static_cast<uint32_t>(std::bit_width(uint64_t{fact.stride} * (lanes_ - 1)));
}

/// An aligned limit cannot fall among the lanes.
Fact Divergence::derive_less(Value left, Value right) const {
  const Fact value = (*this)[left], limit = (*this)[right];
  const bool is_aligned = lane_bits(value) <= std::min({value.zeros, limit.zeros, uint8_t{31}});
  return !value.varying && limit.is_uniform() && is_aligned ? Fact() : kVarying;
}

/// Whatever this calls affine, the same operation computes for lane 0 from the operands' values in lane 0.
Fact Divergence::derive_integer(const ir::Inst& inst) const {
  Fact a = (*this)[inst.operand(0)], b = (*this)[inst.operands().back()];
  if (a.varying || b.varying) return kVarying;
  const uint32_t common_zeros = std::min(a.zeros, b.zeros);
  if (inst.op == Op::SNegate) return affine(-a.stride, a.zeros);
  if (inst.op == Op::IAdd) return affine(a.stride + b.stride, common_zeros);
  if (inst.op == Op::ISub) return affine(a.stride - b.stride, common_zeros);

  const std::optional<uint64_t> literal = module_.scalar_bits(inst.operand(1));
  const auto constant = static_cast<uint32_t>(literal.value_or(0));
  const bool shifts_by_constant = literal && constant < 32;
  if (a.stride == 0 && is(inst.op, ir::Trait::Commutative)) std::swap(a, b);
  if (b.stride != 0) return kVarying;
  const uint32_t lane_bits = this->lane_bits(a);
  const bool is_aligned = lane_bits <= a.zeros && lane_bits < 32;

  switch (inst.op) {
    case Op::IMul: return literal || a.stride == 0 ? affine(a.stride * constant, a.zeros + b.zeros) : kVarying;
    case Op::ShiftLeftLogical:
      if (shifts_by_constant) return affine(a.stride << constant, a.zeros + constant);
      return a.stride == 0 ? affine(0, a.zeros) : kVarying;
    case Op::ShiftRightLogical:
    case Op::ShiftRightArithmetic: {
      if (!shifts_by_constant || !is_aligned) return a.stride == 0 ? Fact() : kVarying;
      const uint32_t zeros = a.zeros - std::min<uint32_t>(a.zeros, constant);
      if (constant >= lane_bits) return affine(0, zeros);
      return a.stride % (1U << constant) == 0 ? affine(a.stride >> constant, zeros) : kVarying;
    }
    case Op::BitwiseAnd:
      if (!is_aligned) return kVarying;
      if (b.zeros >= lane_bits) return affine(0, std::max(a.zeros, b.zeros));
      return static_cast<uint32_t>(std::countr_one(constant)) >= lane_bits ? a : kVarying;
    default: return is_aligned && b.zeros >= lane_bits ? affine(a.stride, common_zeros) : kVarying;
  }
}

}  // namespace tepui::analyses
