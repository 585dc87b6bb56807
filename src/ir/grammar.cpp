#include "ir/grammar.hpp"

#include <algorithm>
#include <bit>
#include <span>

#include "support/error.hpp"

namespace tepui::ir {

struct EnumInfo {
  uint16_t name, first, count;
  bool is_mask, has_parameters;
};

struct Enumerant {
  uint32_t value;
  uint16_t name;
  OperandRange parameters;
};

#include "ir/grammar_tables.inc"

namespace {

constexpr size_t kFirstEnum = static_cast<size_t>(OperandKind::NestedOpcode) + 1;

const EnumInfo& enum_info(OperandKind kind) { return kEnums[static_cast<size_t>(kind) - kFirstEnum]; }

std::span<const Enumerant> enumerants(OperandKind kind) {
  return std::span(kEnumerants).subspan(enum_info(kind).first, enum_info(kind).count);
}

const Enumerant* find_enumerant(OperandKind kind, uint32_t value) {
  auto all = enumerants(kind);
  // The values are distinct and in order, and the small ones have few gaps.
  constexpr size_t kGaps = 4;
  if (value < all.size()) all = all.first(value + 1);
  if (all.size() > kGaps && all[all.size() - kGaps].value <= value) all = all.last(kGaps);
  const auto found = std::ranges::lower_bound(all, value, {}, &Enumerant::value);
  return found != all.end() && found->value == value ? &*found : nullptr;
}

OperandRange parameters(OperandKind kind, uint32_t value) {
  const Enumerant* enumerant = find_enumerant(kind, value);
  if (!enumerant) fail("unknown {} {}", &kNames[enum_info(kind).name], value);
  return enumerant->parameters;
}

}  // namespace

std::string_view name_of(Op op) { return &kNames[info(op).name]; }

std::optional<Op> op_named(std::string_view name) {
  for (size_t index = 0; index < std::size(kOpInfo); ++index)
    if (name == &kNames[kOpInfo[index].name]) return static_cast<Op>(index);
  return std::nullopt;
}

constinit const std::span<const Op> kCoreOpsByNumber = kCoreOps;

Op glsl_op(uint32_t number) { return number < std::size(kGlslOps) ? kGlslOps[number] : Op::Count; }

std::string name_of(OperandKind kind, uint32_t value) {
  if (static_cast<size_t>(kind) < kFirstEnum) return std::to_string(value);
  if (const Enumerant* enumerant = find_enumerant(kind, value)) return &kNames[enumerant->name];
  if (!enum_info(kind).is_mask || std::popcount(value) < 2) return std::to_string(value);
  const uint32_t rest = value & (value - 1);
  return name_of(kind, value ^ rest) + "|" + name_of(kind, rest);
}

std::optional<uint32_t> enumerant_named(OperandKind kind, std::string_view name) {
  if (static_cast<size_t>(kind) < kFirstEnum) return std::nullopt;
  for (const Enumerant& enumerant : enumerants(kind))
    if (name == &kNames[enumerant.name]) return enumerant.value;
  return std::nullopt;
}

uint32_t debug_literal_mask(std::string_view set, uint32_t number) {
  std::span<const uint32_t> masks;
  if (set == "DebugInfo") masks = kDebugInfoLiterals;
  if (set == "OpenCL.DebugInfo.100") masks = kOpenClDebugInfoLiterals;
  return number < masks.size() ? masks[number] : 0;
}

void check_operands(Op op, size_t ids, std::span<const uint32_t> literals) {
  OperandWalker walker(op);
  while (ids != 0 || !literals.empty()) {
    const bool is_id = walker.may_continue() && walker.kind() == OperandKind::Id;
    if (!walker.may_continue() || (is_id ? ids == 0 : literals.empty())) fail("{} has the wrong operands", name_of(op));
    walker.advance(is_id ? 0 : literals[0]);
    ids -= is_id ? 1 : 0;
    literals = literals.subspan(is_id ? 0 : 1);
  }
  if (!walker.may_stop()) fail("{} has too few operands", name_of(op));
}

OperandWalker::OperandWalker(Op op) { expect(info(op).operands); }

void OperandWalker::expect(OperandRange operands) {
  if (size_ + operands.count > pending_.size()) fail("too many operands");
  for (uint32_t index = operands.count; index-- > 0;) pending_[size_++] = kOperands[operands.first + index];
}

OperandKind OperandWalker::next_literal() {
  while (may_continue() && kind() == OperandKind::Id) --size_;
  return may_continue() ? kind() : OperandKind::Literal;
}

void OperandWalker::expect_parameters(OperandKind kind, uint32_t word) {
  if (kind == OperandKind::NestedOpcode) {
    if (core_op(word) == Op::Count) fail("unknown opcode {}", word);
    expect(info(core_op(word)).operands);
  } else if (enum_info(kind).has_parameters) {
    if (!enum_info(kind).is_mask) return expect(parameters(kind, word));
    for (; word != 0; word ^= std::bit_floor(word)) expect(parameters(kind, std::bit_floor(word)));
  }
}

}  // namespace tepui::ir
