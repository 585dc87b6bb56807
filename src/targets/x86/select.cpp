// The forms of values, constants, and what wave::lower_flow() asks of this target.
#include <algorithm>
#include <bit>

#include "targets/x86/selector.hpp"
#include "wave/sweep.hpp"

namespace tepui::x86 {
namespace {

using enum Mnemonic;
using ir::Op;

// Minimum and maximum of floats are not here: for a NaN they give their second operand, and constants rely on it.
constexpr Mnemonic kCommutative[] = {vpand,   vpor,    vpxor,   vpaddd,   vpmulld, vpmuludq, vpmaddwd, vpminsd,
                                     vpmaxsd, vpminud, vpmaxud, vpcmpeqd, vaddps,  vmulps,   vaddpd,   vmulpd};

}  // namespace

Program select_instructions(const ir::Module& module, const wave::Interface& interface) {
  return Selector(module, interface).run();
}

Selector::Selector(const ir::Module& module, const wave::Interface& interface)
    : module_(module),
      code_(module.functions.front().code),
      interface_(interface),
      is_wide_(interface.lanes > kLanes),
      divergence_(module, code_, interface.lanes),
      bounds_(module, code_),
      forms_(code_.size()),
      use_counts_(code_.size()) {}

Program Selector::run() {
  const size_t expected = 2 * code_.size() * halves() + 32;
  function_.instructions.reserve(expected);
  function_.operands.reserve(3 * expected);
  function_.values.reserve(expected);
  zeros_ = splat(0);
  ones_ = splat(~0U);
  for (const Inst& inst : code_)
    for (const Value operand : inst.operands())
      if (operand.is_local() && use_counts_[operand.index()] < 2) ++use_counts_[operand.index()];

  wave::lower_flow(code_, divergence_, *this, function_);
  wave::sweep(function_, [](const machine::Instruction& each) { return each.opcode == opcode(Operation::Atomic); });
  for (uint32_t at = 0; module_.is_traced && at < code_.size(); ++at) {
    const Forms& forms = forms_[at];
    for (const machine::Value held : {forms.scalar, forms.vector[0], forms.vector[1], forms.second[0], forms.second[1]})
      if (held && code_[Value::local(at)].notes)
        function_.values[held].origin = std::min(function_.values[held].origin, at);
  }
  return std::move(program_);
}

void Selector::select(ir::Range instructions, Vector mask) {
  mask_ = mask;
  for (const Value at : instructions) {
    const Inst& inst = code_[at];
    function_.origin = at.index();
    if (inst.op != Op::WaveStore && is(inst.op, ir::Trait::Reads | ir::Trait::Writes)) flush_stores();
    switch (inst.op) {
      case Op::WaveLoad:
      case Op::WaveLoadConstant:
      case Op::WaveLoadPrivate: load(at, instructions.last); continue;
      case Op::WaveStore: store(at); continue;
      case Op::WaveAtomic: atomic(at); continue;
      case Op::WaveBarrier:
        function_.append(opcode(Operation::Barrier), {}, {}).clobbered_banks = 1 << kScalarBank | 1 << kVectorBank;
        last_barrier_ = at;
        respread_.clear();
        continue;
      case Op::WaveFence: continue;  // The processor keeps accesses in the order that Vulkan needs.
      case Op::WaveSystemValue: define(at, Constant{inst.literal(1), Constant::System}); continue;
      case Op::WaveLane: define(at, scalar_constant(0)); continue;
      case Op::CopyObject:
      case Op::Bitcast:
        if (has_scalar(at) && has_scalar(inst.operand(0))) forms_[at.index()].scalar = scalar(inst.operand(0));
        define(at, vector(inst.operand(0)), second(inst.operand(0)));
        continue;
      default: break;
    }
    if (const machine::Value result = has_scalar(at) ? scalar_integer(inst) : machine::Value()) {
      define(at, result);
    } else if (const Vector lanes = vector_integer(inst); lanes[0]) {
      define(at, lanes);
    } else if (!floating(at) && !vector_boolean(at) && !across_lanes(at)) {
      throw InternalError(format("no x86-64 instruction for Op{}", name_of(inst.op)));
    }
  }
  flush_stores();
}

// Control flow

Selector::Vector Selector::where(Vector mask, Value condition, bool holds) {
  const Vector set = holds ? vector(condition) : second(condition),
               clear = holds ? second(condition) : vector(condition);
  // The negation that came first is the one that cost nothing.
  const bool by_clear = !set[0] || (clear[0] && clear[0] < set[0]);
  if (mask == ones_ && set[0]) return set;
  return by_clear ? binary(vpandn, clear, mask) : binary(vpand, set, mask);
}

Selector::Vector Selector::either(Vector a, Vector b) { return a == zeros_ ? b : binary(vpor, a, b); }

Selector::Vector Selector::blend(Vector old, Vector fresh, Vector mask) {
  if (mask == ones_) return fresh;
  if (old == zeros_) return binary(vpand, fresh, mask);
  if (fresh == zeros_) return binary(vpandn, mask, old);
  return on_vectors(opcode(vblendvps), {{old, Constraint::Reused}, {fresh, Constraint::ReusedOrMemory}, {mask}});
}

wave::FlowTarget::Storage Selector::phi_storage(Value phi) {
  return has_scalar(phi) ? Storage{kScalar} : Storage{kVector, is_wide_ && divergence_[phi].varying};
}

Selector::Vector Selector::phi_input(Value phi, Value operand) {
  return has_scalar(phi) ? twice(scalar(operand)) : vector(operand);
}

void Selector::bind_phi(Value phi, Vector registers) {
  has_scalar(phi) ? define(phi, registers[0]) : define(phi, registers);
}

void Selector::branch(Value condition, machine::Block holds, machine::Block fails) {
  const Comparison comparison = as_comparison(condition);
  machine::Instruction& added =
      function_.append(opcode(Operation::Branch), {},
                       {{comparison.left, Constraint::Anywhere}, {comparison.right, Constraint::Anywhere}});
  added.terminator = true;
  added.modifiers = static_cast<uint16_t>(comparison.condition);
  added.immediates[0] = holds.index();
  added.immediates[1] = fails.index();
}

void Selector::branch_if_any(Vector mask, machine::Block some, machine::Block none) {
  const machine::Value any = mask[0] == mask[1] ? mask[0] : binary(vpor, twice(mask[0]), twice(mask[1]))[0];
  machine::Instruction& added = function_.append(opcode(Operation::BranchIfAny), {}, {any});
  added.terminator = true;
  added.immediates[0] = some.index();
  added.immediates[1] = none.index();
}

void Selector::jump(machine::Block target, bool is_backward) {
  machine::Instruction& added = function_.append(opcode(is_backward ? Operation::Repeat : Operation::Jump), {}, {});
  added.terminator = true;
  added.immediates[0] = target.index();
}

void Selector::finish() { function_.append(opcode(Operation::Return), {}, {}).terminator = true; }

// Forms

/// Of a word or a Boolean. Undef is zero.
std::optional<uint32_t> Selector::literal(Value value) const {
  if (value.is_local()) return std::nullopt;
  const auto bits = static_cast<uint32_t>(module_.scalar_bits(value).value_or(0));
  return shape_of(value).kind == ir::Kind::Bool ? -bits : bits;
}

/// Lane 0: the scalar form, or else a word of the vector.
machine::Value Selector::scalar(Value value) {
  if (const auto bits = literal(value)) return scalar_constant(*bits);
  const Forms& forms = forms_[value.index()];
  return forms.scalar ? forms.scalar : append(opcode(vmovd), kScalar, {forms.vector[0]}, kHalfSource);
}

Selector::Vector Selector::vector(Value value) {
  if (value.is_local()) {
    // Across a barrier it is cheaper to save one word than a vector.
    const Forms& forms = forms_[value.index()];
    if (value > last_barrier_ || !forms.scalar) return forms.vector;
    constexpr size_t kRemembered = 32;
    if (std::exchange(respread_block_, function_.layout.back()) != function_.layout.back() ||
        respread_.size() > kRemembered)
      respread_.clear();
    const auto known = std::ranges::find(respread_, value, &std::pair<Value, Vector>::first);
    if (known != respread_.end()) return known->second;
    return respread_.emplace_back(value, spread(forms.scalar, divergence_[value].stride)).second;
  }
  if (shape_of(value).bits != 64) return splat(*literal(value));
  const uint64_t bits = module_.scalar_bits(value).value_or(0);
  const auto low = static_cast<uint32_t>(bits), high = static_cast<uint32_t>(bits >> 32);
  return row({low, high, low, high, low, high, low, high});
}

Selector::Vector Selector::second(Value value) {
  if (value.is_local()) return forms_[value.index()].second;
  return shape_of(value).bits == 64 ? vector(value) : Vector();
}

Selector::Vector Selector::spread(machine::Value scalar, uint32_t stride) {
  const machine::ValueInfo info = function_.values[scalar];
  const auto known = std::bit_cast<Constant>(info.payload);
  if (info.is_constant && known.kind == Constant::Literal)
    return stride ? ramp(known.value, stride) : splat(known.value);
  const Vector base =
      twice(info.is_constant ? constant(kVector, known)
                             : append(opcode(Operation::Broadcast), kVector, {{scalar, Constraint::Anywhere}}));
  return stride ? binary(vpaddd, base, ramp(0, stride)) : base;
}

void Selector::define(Value at, machine::Value scalar) {
  forms_[at.index()] = {scalar, spread(scalar, divergence_[at].stride)};
}

void Selector::define(Value at, Vector vector, Vector second) {
  Forms& forms = forms_[at.index()];
  forms.vector = vector;
  forms.second = second;
  if (has_scalar(at)) forms.scalar = scalar(at);
}

void Selector::define(Value at, Constant constant) { define(at, this->constant(kScalar, constant)); }

machine::Value Selector::constant(machine::RegisterClass register_class, Constant constant) {
  const auto slot = [&](machine::RegisterClass wanted, uint64_t payload) -> machine::Value& {
    for (uint64_t probe = (payload * 2 + wanted.bank) * 0x9e3779b97f4a7c15 >> 32;; ++probe) {
      machine::Value& entry = constants_[probe & (constants_.size() - 1)];
      if (!entry || (function_.values[entry].payload == payload && function_.values[entry].register_class == wanted))
        return entry;
    }
  };
  if (2 * constant_count_ > constants_.size())
    for (const machine::Value old : std::exchange(constants_, std::vector<machine::Value>(4 * constants_.size())))
      if (old) slot(function_.values[old].register_class, function_.values[old].payload) = old;

  machine::Value& entry = slot(register_class, std::bit_cast<uint64_t>(constant));
  constant_count_ += !entry;
  return entry ? entry : entry = function_.add_constant(register_class, std::bit_cast<uint64_t>(constant));
}

Selector::Vector Selector::row(const Row& words) {
  machine::Value& known = rows_[words];
  if (known) return twice(known);
  const Constant constant = {static_cast<uint32_t>(program_.rows.size()), Constant::Row};
  program_.rows.push_back(words);
  return twice(known = function_.add_constant(kVector, std::bit_cast<uint64_t>(constant)));
}

Selector::Vector Selector::ramp(uint32_t first, uint32_t stride) {
  Vector result;
  for (size_t half = 0; half < halves(); ++half) {
    Row words;
    for (uint32_t& word : words) word = std::exchange(first, first + stride);
    result[1] = result[half] = row(words)[0];
  }
  return result;
}

// Instructions

machine::Value Selector::append(machine::Opcode opcode, machine::RegisterClass result, List<machine::Operand> uses,
                                uint16_t modifiers, uint32_t immediate) {
  const machine::Operand defined = function_.add_value(result);
  machine::Instruction& added = function_.append(opcode, std::span(&defined, 1), uses);
  added.modifiers = modifiers;
  added.immediates[0] = immediate;
  return defined.value;
}

Selector::Vector Selector::on_vectors(machine::Opcode opcode, List<Use> uses, uint16_t modifiers, uint32_t immediate) {
  const auto half = [&](size_t which) {
    FixedVector<machine::Operand, 3> operands;
    for (const Use& use : uses) operands.push_back({use.value[which], use.constraint});
    return append(opcode, kVector, operands, modifiers, immediate);
  };
  const machine::Value first = half(0);
  return {first,
          std::ranges::all_of(uses, [](const Use& use) { return use.value[0] == use.value[1]; }) ? first : half(1)};
}

Selector::Vector Selector::unary(Mnemonic mnemonic, Vector a, uint16_t modifiers) {
  return on_vectors(opcode(mnemonic), {{a, Constraint::RegisterOrMemory}}, modifiers);
}

Selector::Vector Selector::binary(Mnemonic mnemonic, Vector a, Vector b) {
  const bool commutes = std::ranges::find(kCommutative, mnemonic) != std::end(kCommutative);
  const Use left = {a, commutes ? Constraint::RegisterOrMemory : Constraint::Register};
  return on_vectors(opcode(mnemonic), {left, {b, Constraint::RegisterOrMemory}}, commutes ? kCommutes : 0);
}

Selector::Vector Selector::with_immediate(Mnemonic mnemonic, Vector a, uint32_t immediate, uint16_t modifiers) {
  return on_vectors(opcode(mnemonic), {{a}}, modifiers | kHasImmediate, immediate);
}

Selector::Vector Selector::with_immediate(Mnemonic mnemonic, Vector a, Vector b, uint32_t immediate) {
  return on_vectors(opcode(mnemonic), {{a}, {b, Constraint::RegisterOrMemory}}, kHasImmediate, immediate);
}

machine::Value Selector::on_scalars(Mnemonic mnemonic, machine::Value a, machine::Value b) {
  const machine::Operand left = {a, Constraint::ReusedOrMemory};
  if (!b) return append(opcode(Operation::ScalarUnary), kScalar, {left}, uint16_t(mnemonic));
  return append(opcode(Operation::ScalarBinary), kScalar, {left, {b, Constraint::Anywhere}}, uint16_t(mnemonic));
}

}  // namespace tepui::x86
