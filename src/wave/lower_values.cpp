// Types and constants as lists of scalars, operations that only rearrange such lists, and elementwise operations.
#include <algorithm>

#include "support/limits.hpp"
#include "wave/lowering.hpp"

namespace tepui::wave {
namespace {

using ir::Kind;
using ir::Op;

constexpr uint64_t kHuge = 1 << 30;

bool is_shift_or_offset(Op op, size_t operand) {
  switch (op) {
    case Op::ShiftLeftLogical:
    case Op::ShiftRightLogical:
    case Op::ShiftRightArithmetic:
    case Op::BitFieldSExtract:
    case Op::BitFieldUExtract:
    case Op::Ldexp: return operand >= 1;
    default: return op == Op::BitFieldInsert && operand >= 2;
  }
}

/// An image or a sampler is a word that finds its descriptor.
uint32_t descriptor_count(Op type) {
  return type == Op::TypeSampledImage ? 2 : type == Op::TypeImage || type == Op::TypeSampler;
}

bool gives_position_or_count(Op op) {
  return op == Op::BitCount || op == Op::FindILsb || op == Op::FindUMsb || op == Op::FindSMsb;
}

}  // namespace

Lowering::Lowered& Lowering::lowered(Value source) { return (source.is_local() ? locals_ : globals_)[source.index()]; }

Parts Lowering::parts(Value source) {
  Lowered& known = lowered(source);
  if (known.pointer) return list({pointer_bits(*known.pointer)});
  if (!known.parts.begin() && source.is_global()) known.parts = constant(source);
  return known.parts;
}

Parts Lowering::operand(const Inst& inst, size_t index) {
  if (index >= inst.operand_count) fail("an operand is missing");
  return parts(inst.operand(index));
}

Scalar Lowering::word_operand(const Inst& inst, size_t index, bool is_signed) {
  const Scalar value = operand(inst, index)[0];
  const Format format = format_of(type_of(inst.operand(index)));
  if (format.kind != Kind::Int) fail("operand {} is not an integer", index + 1);
  return resize(value, format.bits, 32, is_signed);
}

uint32_t Lowering::constant_operand(const Inst& inst, size_t index) {
  const std::optional<uint64_t> bits = word_operand(inst, index).constant();
  if (!bits) fail("operand {} is not a constant", index + 1);
  return static_cast<uint32_t>(*bits);
}

const Lowering::TypeFacts& Lowering::measure(Type type) {
  if (!type) fail("an operand has no type");
  // Lowering declares types of its own. A type comes after its elements, so measuring those moves nothing.
  if (type.index() >= types_.size()) types_.resize(module_.globals.size());
  TypeFacts& facts = types_[type];
  if (facts.scalars) return facts;
  const Inst& declaration = module_[type];
  const auto add = [&](Type element, uint64_t count) {
    const TypeFacts& each = measure(element);
    facts.scalars = std::min(facts.scalars + each.scalars * count, kHuge);
    facts.words = std::min(facts.words + each.words * count, kHuge);
    facts.padded_words = std::min(each.start_after(facts.padded_words) + each.padded_words * count, kHuge);
    facts.has_wide_scalar |= each.has_wide_scalar;
  };
  if (module_.shape(type).length == 1 || declaration.op == Op::TypePointer) {
    const bool is_wide = declaration.op == Op::TypePointer || module_.shape(type).bits == 64;
    const uint64_t words = is_wide ? 2 : 1;
    facts = {.scalars = 1, .words = words, .padded_words = words, .has_wide_scalar = is_wide};
  } else if (const uint32_t count = descriptor_count(declaration.op)) {
    facts = {.scalars = count, .words = count, .padded_words = count};
  } else if (declaration.op == Op::TypeStruct) {
    for (const Value member : declaration.operands()) add(as_type(member), 1);
  } else if (module_.element_count(type) != 0) {
    add(module_.element_type(type, 0), module_.element_count(type));
  } else {
    fail("this target does not support values of Op{}", name_of(declaration.op));
  }
  if (facts.scalars == 0) fail("this target does not support values of empty structs");
  facts.padded_words = facts.start_after(facts.padded_words);
  return facts;
}

std::span<const Format> Lowering::formats(Type type) {
  if (const TypeFacts& facts = measure(type); !facts.formats.empty()) return facts.formats;
  if (measure(type).scalars > limits::kScalarsInRegisters)
    fail("a value has more than the limit of {} components", limits::kScalarsInRegisters);
  const std::span<Format> all = allocate<Format>(measure(type).scalars);
  const ir::Shape shape = module_.shape(type);
  if (shape.length == 1 || module_.is_pointer(type)) {
    all[0] = shape.length == 1 ? Format{shape.kind, shape.bits} : Format{Kind::Int, 64};
  } else if (descriptor_count(module_[type].op)) {
    std::ranges::fill(all, Format{Kind::Int, 32});
  } else {
    auto next = all.begin();
    for (uint32_t i = 0; i < module_.element_count(type); ++i)
      next = std::ranges::copy(formats(module_.element_type(type, i)), next).out;
  }
  return types_[type].formats = all;
}

ir::Type Lowering::carrier(Format format) const {
  if (format.bits == 64) return scalars_.double_type;
  return format.is_float() ? scalars_.float_type : format.kind == Kind::Int ? scalars_.word_type : scalars_.bool_type;
}

Parts Lowering::constant(Value global) {
  const Inst& inst = module_[global];
  const std::span<const Format> all = formats(inst.type);
  if (const Parts pieces = composite(inst); pieces.size() != 0) return pieces;
  const std::optional<uint64_t> bits = module_.scalar_bits(global);
  if (!bits) fail("this target does not support Op{}", name_of(inst.op));
  const bool is_half = all[0].is_float() && all[0].bits == 16;
  return list({is_half ? from_half(scalars_.word(uint32_t(*bits))) : scalars_.constant(carrier(all[0]), *bits)});
}

void Lowering::append_words(Parts parts, std::vector<Value>& words) {
  for (const Scalar part : parts) {
    if (part.is_double()) words.push_back(low(part).value());
    words.push_back((part.is_double() ? high(part) : part).value());
  }
}

/// Takes them off the front of `words`.
Parts Lowering::from_words(Type type, ir::Values& words) {
  const auto take = [&] {
    if (words.empty()) fail("a phi's operand has too few components");
    return Scalar(scalars_, std::exchange(words, words.subspan(1)).front());
  };
  const std::span<const Format> all = formats(type);
  return generate(all.size(), [&](size_t i) {
    const Scalar first = take();
    return all[i].bits == 64 ? join(first, take()) : first;
  });
}

Scalar Lowering::rounded(Scalar x, Format format) {
  return x && format.is_float() && format.bits == 16 ? from_half(to_half(x)) : x;
}

/// As an integer of the same width. A Boolean is a word.
Scalar Lowering::to_bits(Scalar x, Format format) {
  if (format.kind == Kind::Bool) return count(x);
  return !format.is_float() || format.bits == 64 ? x : format.bits == 16 ? to_half(x) : as_word(x);
}

Scalar Lowering::from_bits(Scalar bits, Format format) {
  if (format.kind == Kind::Bool) return test(Op::INotEqual, bits, 0);
  return !format.is_float() || format.bits == 64 ? bits : format.bits == 16 ? from_half(bits) : as_float(bits);
}

/// The first choice if the index is out of range.
Scalar Lowering::pick(Parts choices, Scalar index) {
  Scalar result = choices[0];
  for (uint32_t i = 1; i < choices.size(); ++i) result = select(equal(index, i), choices[i], result);
  return result;
}

Parts Lowering::element(Parts whole, Type type, ir::Words indices) {
  uint64_t first = 0;
  for (const uint32_t index : indices) {
    if (index >= module_.element_count(type)) fail("index {} is out of range", index);
    const Type inner = module_.element_type(type, index);
    if (module_[type].op != Op::TypeStruct) first += index * measure(inner).scalars;
    for (uint32_t i = 0; module_[type].op == Op::TypeStruct && i < index; ++i)
      first += measure(module_.element_type(type, i)).scalars;
    type = inner;
  }
  return whole.slice(first, measure(type).scalars);
}

/// Empty for other operations.
Parts Lowering::composite(const Inst& inst) {
  switch (inst.op) {
    case Op::ConstantNull:
    case Op::Undef:
      return generate(formats(inst.type).size(),
                      [&](size_t i) { return scalars_.constant(carrier(formats(inst.type)[i]), 0); });
    case Op::ExpectKHR:
    case Op::CopyObject:
    case Op::CopyLogical: return operand(inst, 0);
    case Op::CompositeExtract: return element(operand(inst, 0), type_of(inst.operand(0)), inst.literals());
    case Op::CompositeInsert: {
      const Parts old = operand(inst, 1), inserted = operand(inst, 0);
      const Parts result = generate(old.size(), [&](size_t i) { return old[i]; });
      std::ranges::copy(inserted, element(result, inst.type, inst.literals()).slice(0, inserted.size()).begin());
      return result;
    }
    case Op::ConstantComposite:
    case Op::CompositeConstruct: {
      const Parts result = allocate<Scalar>(formats(inst.type).size());
      size_t filled = 0;
      for (const Value piece : inst.operands())
        for (const Scalar scalar : parts(piece)) result[filled++] = scalar;
      return result.slice(0, filled);
    }
    case Op::ConstantCompositeReplicateEXT:
    case Op::CompositeConstructReplicateEXT: {
      const Parts piece = operand(inst, 0);
      return generate(formats(inst.type).size(),
                      [&](size_t i) { return piece[i % std::max<size_t>(piece.size(), 1)]; });
    }
    case Op::VectorShuffle: {
      const Parts first = operand(inst, 0), second = operand(inst, 1);
      return generate(inst.literal_count, [&](size_t i) {
        const uint32_t index = inst.literal(i) == UINT32_MAX ? 0 : inst.literal(i);
        return index < first.size() ? first[index] : second[index - first.size()];
      });
    }
    case Op::VectorExtractDynamic: return list({pick(operand(inst, 0), word_operand(inst, 1))});
    case Op::VectorInsertDynamic: {
      const Parts old = operand(inst, 0);
      const Scalar inserted = operand(inst, 1)[0], index = word_operand(inst, 2);
      return generate(old.size(), [&](size_t i) { return select(equal(index, double(i)), inserted, old[i]); });
    }
    case Op::Bitcast:
    case Op::PackDouble2x32:
    case Op::UnpackDouble2x32: {
      const Parts source = operand(inst, 0);
      return reinterpret(source, format_of(type_of(inst.operand(0))), format_of(inst.type), formats(inst.type).size());
    }
    case Op::ConvertPtrToU:
    case Op::ConvertUToPtr: {
      const Scalar source = operand(inst, 0)[0];
      return list({resize(source, format_of(type_of(inst.operand(0))).bits, format_of(inst.type).bits, false)});
    }
    default: return {};
  }
}

/// The same bits, cut into `count` pieces of another width.
Parts Lowering::reinterpret(Parts parts, Format from, Format to, size_t count) {
  return generate(count, [&](size_t i) {
    const auto position = static_cast<uint32_t>(i * to.bits);
    Scalar bits = to_bits(parts[position / from.bits], from);
    if (to.bits < from.bits)
      bits = integer(Op::ShiftRightLogical, from.bits, bits, scalars_.word(position % from.bits));
    bits = resize(bits, from.bits, to.bits, false);
    for (uint32_t done = from.bits; done < to.bits; done += from.bits) {
      const Scalar piece = resize(to_bits(parts[(position + done) / from.bits], from), from.bits, to.bits, false);
      bits = integer(Op::BitwiseOr, to.bits, bits, integer(Op::ShiftLeftLogical, to.bits, piece, scalars_.word(done)));
    }
    return from_bits(bits, to);
  });
}

/// None if it is no conversion.
Scalar Lowering::convert(const Inst& inst, Scalar x, Format from, Format to) {
  switch (inst.op) {
    case Op::UConvert:
    case Op::SConvert: return resize(x, from.bits, to.bits, inst.op == Op::SConvert);
    case Op::ConvertFToU:
    case Op::ConvertFToS: return to_integer(x, to.bits, inst.op == Op::ConvertFToS);
    case Op::ConvertUToF:
    case Op::ConvertSToF: return to_real(x, from.bits, inst.op == Op::ConvertSToF, carrier(to));
    case Op::FConvert: {
      if (x.type() != carrier(to)) x = scalars_.emit(Op::FConvert, carrier(to), {x});
      const auto mode = to.bits == 16 ? module_.decoration(inst, spv::Decoration::FPRoundingMode) : std::nullopt;
      return mode ? from_half(to_half(x, spv::FPRoundingMode(mode->front()))) : x;
    }
    default: return {};
  }
}

Parts Lowering::elementwise(const Inst& inst) {
  FixedVector<Parts, 4> operands;
  FixedVector<Format, 4> sources;
  for (const Value each : inst.operands()) {
    operands.push_back(parts(each));
    sources.push_back(format_of(type_of(each)));
  }
  const Format from = sources[0], to = format_of(inst.type);
  return generate(formats(inst.type).size(), [&](size_t component) {
    std::array<Scalar, 4> x;
    for (size_t i = 0; i < operands.size(); ++i) {
      x[i] = operands[i][operands[i].size() == 1 ? 0 : component];
      if (is_shift_or_offset(inst.op, i)) x[i] = resize(x[i], sources[i].bits, 32, inst.op == Op::Ldexp);
    }
    if (inst.op == Op::Select) return select(x[0], x[1], x[2]);
    if (from.kind == Kind::Bool) return x[1] ? apply(inst.op, x[0], x[1]) : apply(inst.op, x[0]);
    if (const Scalar converted = convert(inst, x[0], from, to)) return rounded(converted, to);
    if (from.is_float()) return rounded(real(inst.op, x[0], x[1], x[2]), to);
    const Scalar result = integer(inst.op, from.bits, x[0], x[1], x[2], x[3]);
    return gives_position_or_count(inst.op) ? resize(result, 32, to.bits, true) : result;
  });
}

}  // namespace tepui::wave
