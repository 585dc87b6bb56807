#include "targets/rdna/selection/subwords.hpp"

namespace tepui::rdna::selection {
namespace {

/// Some bits of `whole`, extended to a word.
struct Subword {
  Value whole;
  uint64_t first_bit = 0, width = 32;
  bool is_signed = false;

  bool is_selectable() const {
    return (width == 8 || width == 16) && first_bit % width == 0 && first_bit + width <= 32;
  }
  uint32_t selector() const {
    const uint64_t part = width == 8 ? sdwa::kFirstByte + first_bit / 8 : sdwa::kFirstHalf + first_bit / 16;
    return static_cast<uint32_t>(part) | (is_signed ? sdwa::kExtendsSign : 0);
  }
};

/// Recognizes `x & low_bits` and `x >> n`, and either of them after a shift, where nothing else needs the result.
std::optional<Subword> as_subword(Value value, const Survey& survey, const Values& values) {
  const Inst* inst = values.absorbable(value);
  if (!inst) return std::nullopt;
  const bool masks = inst->op == Op::BitwiseAnd, is_signed = inst->op == Op::ShiftRightArithmetic;
  if (!masks && !is_signed && inst->op != Op::ShiftRightLogical) return std::nullopt;
  const uint64_t constant = survey.constant(inst->operand(1)).value_or(0);
  if (masks ? constant != UINT8_MAX && constant != UINT16_MAX : constant >= 32) return std::nullopt;

  Subword part = {.whole = inst->operand(0), .first_bit = constant, .width = 32 - constant, .is_signed = is_signed};
  if (masks) part = {.whole = inst->operand(0), .width = constant == UINT8_MAX ? 8U : 16U};
  if (const Inst* shift = values.absorbable(part.whole, masks ? Op::ShiftRightLogical : Op::ShiftLeftLogical)) {
    const uint64_t distance = survey.constant(shift->operand(1)).value_or(32);
    Subword inner = part;
    inner.whole = shift->operand(0);
    inner.first_bit = masks ? distance : part.first_bit - distance;
    // A bit-field extraction would take in a further mask or shift too.
    const bool has_more = survey[inner.whole].op == Op::BitwiseAnd || survey[inner.whole].op == Op::ShiftRightLogical;
    if ((masks || (distance <= part.first_bit && !has_more)) && inner.is_selectable()) return inner;
    return std::nullopt;
  }
  return part.is_selectable() ? std::optional(part) : std::nullopt;
}

}  // namespace

std::optional<Source> with_subword_sources(Mnemonic mnemonic, List<Value> operands, const Survey& survey,
                                           Writer& writer, Values& values) {
  const Format format = info(mnemonic).format;
  if (format != Format::Vop1 && format != Format::Vop2) return std::nullopt;
  std::array<std::optional<Subword>, 2> parts;
  std::array<const Values::Container*, 2> containers = {};
  for (size_t i = 0; i < operands.size(); ++i) {
    const std::optional<uint64_t> bits = survey.constant(operands[i]);
    if (bits && Source::constant(*bits).needs_literal()) return std::nullopt;
    // A narrow load that was merged with others has not been extracted yet.
    const bool is_loaded_part =
        values.is_deferred(operands[i]) && is_access(survey[operands[i]].op) && !values.is_made(operands[i]);
    if (is_loaded_part) {
      containers[i] = values.container(operands[i]);
      parts[i] = {.first_bit = containers[i]->first_bit, .width = uint64_t{8} * ir::Access(survey[operands[i]]).bytes};
    } else {
      parts[i] = as_subword(operands[i], survey, values);
    }
  }
  if (!parts[0] && !parts[1]) return std::nullopt;

  FixedVector<Source, 2> sources;
  uint32_t selectors = 0;
  for (size_t i = 0; i < operands.size(); ++i) {
    const Source source = containers[i] ? containers[i]->word : values.get(parts[i] ? parts[i]->whole : operands[i]);
    sources.push_back(source.needs_literal() ? writer.to_vector(source) : source);
    selectors |= (parts[i] ? parts[i]->selector() : sdwa::kWhole) << sdwa::kSelectorBits * i;
  }
  const Source result = writer.fresh(kVectorBank);
  writer.append(mnemonic, {result}, sources, {.modifiers = modifier::kSdwa, .control = selectors});
  return result;
}

}  // namespace tepui::rdna::selection
