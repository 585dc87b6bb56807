#include "targets/tgsi/builder.hpp"

#include <algorithm>
#include <optional>

namespace tepui::tgsi {
namespace {

constexpr std::pair<Opcode, Opcode> kOpposites[] = {{USEQ, USNE}, {USLT, USGE}, {ISLT, ISGE}, {FSEQ, FSNE}};

std::optional<Opcode> opposite_of(Opcode comparison) {
  for (const auto& [a, b] : kOpposites)
    if (comparison == a || comparison == b) return comparison == a ? b : a;
  return std::nullopt;
}

}  // namespace

Lanes Components::lanes() const {
  if (size() > kChannels) fail("an operand has more than {} components", kChannels);
  Lanes result;
  std::ranges::copy(*this, result.begin());
  return result;
}

Components Builder::emit(Instruction instruction, size_t count, size_t first) {
  if (first + count > kChannels) fail("a result has more than {} components", kChannels);
  Instruction::for_each_read(instruction, [&](Component& component) {
    if (component.file == File::Undefined) component = Component::immediate(0);
    if (!is(instruction.opcode, Trait::Float) || &component == &instruction.address)
      component = without_modifiers(component);
  });
  std::vector<Instruction>& code = function_.blocks.back().code;
  const Components results = generate(count, [&](size_t i) {
    definitions_.resize(function_.variable_count);
    definitions_.push_back({block(), static_cast<uint32_t>(code.size()), static_cast<uint32_t>(first + i)});
    return instruction.results[first + i] = function_.add_variable();
  });
  code.push_back(instruction);
  return results;
}

Components Builder::lanewise(const Instruction& like, std::span<const Components> operands) {
  const size_t count = std::ranges::max(operands, {}, &Components::size).size();
  const size_t width = is(like.opcode, Trait::Scalar) ? 1 : kChannels;
  Components latest;
  return generate(count, [&](size_t first) {
    if (first % width != 0) return latest[first % width];
    Instruction instruction = like;
    const size_t lanes = std::min(width, count - first);
    for (size_t i = 0; i < operands.size() && !operands[i].empty(); ++i)
      for (size_t lane = 0; lane < lanes; ++lane)
        instruction.sources[i][lane] = operands[i][operands[i].size() == 1 ? 0 : first + lane];
    return (latest = emit(instruction, lanes))[0];
  });
}

Components Builder::op(Opcode opcode, Components a, Components b, Components c, Components d) {
  return lanewise({.opcode = opcode, .is_precise = is_precise && is(opcode, Trait::Float)}, std::array{a, b, c, d});
}

Components Builder::saturate(Components x) { return lanewise({.opcode = MOV, .saturates = true}, {&x, 1}); }

Components Builder::dot(Components a, Components b) {
  if (a.size() <= 1) return op(MUL, a, b);
  const Opcode opcode = a.size() == 2 ? DP2 : a.size() == 3 ? DP3 : DP4;
  return emit({.opcode = opcode, .is_precise = is_precise, .sources = {a.lanes(), b.slice(0, a.size()).lanes()}}, 1);
}

Components Builder::subtract(Components a, Components b) {
  const auto is_immediate = [](Component each) { return each.file == File::Immediate; };
  if (a.size() != b.size() || !std::ranges::all_of(a, is_immediate) || !std::ranges::all_of(b, is_immediate))
    return op(ADD, a, negate(b));
  return generate(a.size(), [&](size_t i) {
    return Component::immediate(
        std::bit_cast<uint32_t>(std::bit_cast<float>(a[i].index) - std::bit_cast<float>(b[i].index)));
  });
}

/// Mesa 22.3 gets UMUL_HI and IMUL_HI wrong whenever its own optimizer finds that both factors are constants, or that
/// one is 1 or -1. That cannot be foreseen, so the product is built from 16-bit halves.
Components Builder::high_product(Components a, Components b, bool is_signed) {
  const auto low = [&](Components x) { return op(AND, x, word(0xffff)); };
  const auto high = [&](Components x) { return op(USHR, x, word(16)); };
  const Components a_low = low(a), a_high = high(a), b_low = low(b), b_high = high(b);
  const Components first_middle = op(UMAD, a_high, b_low, high(op(UMUL, a_low, b_low)));
  const Components second_middle = op(UMAD, a_low, b_high, low(first_middle));
  const Components first_sum = op(UMAD, a_high, b_high, high(first_middle));
  const Components product = op(UADD, first_sum, high(second_middle));
  if (!is_signed) return product;
  // Read as unsigned, a negative factor is 2^32 too large, which adds the other factor to the high word.
  const Components excess_of_a = op(AND, op(ISHR, a, word(31)), b);
  const Components excess_of_b = op(AND, op(ISHR, b, word(31)), a);
  return op(UMAD, op(UADD, excess_of_a, excess_of_b), word(~0U), product);
}

Components Builder::reduce(Opcode opcode, Components x) {
  while (x.size() > 1) {
    const size_t half = x.size() / 2;
    x = join(op(opcode, x.slice(0, half), x.slice(half, half)), x.slice(2 * half, x.size() % 2));
  }
  return x;
}

// INEG and NOT are mistranslated under most masks, and a multiplication can be fused.
Components Builder::negate_integer(Components x) {
  if (std::ranges::any_of(x, [](Component each) { return each.file != File::Immediate; }))
    return op(UMUL, x, word(~0U));
  return generate(x.size(), [&](size_t i) { return Component::immediate(0U - x[i].index); });
}

const Instruction* Builder::definition(Component component) const {
  if (!component.is_variable() || component.index >= definitions_.size()) return nullptr;
  const Definition at = definitions_[component.index];
  return at.block == UINT32_MAX ? nullptr : &function_.blocks[at.block].code[at.index];
}

bool Builder::is_invertible(Component condition) const {
  const Instruction* comparison = definition(condition);
  return comparison && opposite_of(comparison->opcode) && definitions_[condition.index].block == block();
}

Components Builder::logical_not(Components x) {
  if (x.size() != 1 || !is_invertible(x[0])) return op(XOR, x, word(~0U));
  const Instruction comparison = *definition(x[0]);
  const uint32_t lane = definitions_[x[0].index].lane;
  return emit({.opcode = *opposite_of(comparison.opcode),
               .is_precise = comparison.is_precise,
               .sources = {Lanes{comparison.sources[0][lane]}, Lanes{comparison.sources[1][lane]}}},
              1);
}

Components Builder::pick(Components choices, Component index) {
  Components result = choices.slice(0, 1);
  if (index.file == File::Immediate) return index.index < choices.size() ? choices.slice(index.index, 1) : result;
  const Components is_chosen = op(
      USEQ, one(index), generate(choices.size() - 1, [](size_t i) { return Component::immediate(uint32_t(i) + 1); }));
  for (size_t i = 1; i < choices.size(); ++i) result = op(UCMP, is_chosen.slice(i - 1, 1), choices.slice(i, 1), result);
  return result;
}

bool Builder::are_together(Components components) const {
  return std::ranges::all_of(components, [&](Component each) {
    return each.fits_with(components[0]) && definition(each) == definition(components[0]);
  });
}

}  // namespace tepui::tgsi
