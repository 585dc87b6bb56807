#include "wave/value_map.hpp"

#include "wave/operations.hpp"

namespace tepui::wave {

ValueMap::ValueMap(const ir::Code& source, Scalars& scalars, Types& types, Arena& arena)
    : module_(scalars.module()),
      source_(source),
      scalars_(scalars),
      types_(types),
      arena_(arena),
      locals_(source.size()),
      globals_(module_.globals.size()) {}

Parts ValueMap::from_words(ir::Type type, ir::Values& words) {
  const auto take = [&] {
    if (words.empty()) fail("a phi's operand has too few components");
    const Scalar word(scalars_, words.front());
    words = words.subspan(1);
    return word;
  };
  const std::span<const Format> formats = types_.formats(type);
  return generate(formats.size(), [&](size_t i) {
    const Scalar first = take();
    return formats[i].is_wide() ? join(first, take()) : first;
  });
}

void ValueMap::bind_pointer(ir::Value source, const Pointer& pointer) {
  Pointer& kept = arena_.allocate<Pointer>(1).front();
  kept = pointer;
  entry(source).pointer = &kept;
}

Parts ValueMap::parts(ir::Value source) {
  Entry& known = entry(source);
  if (known.pointer) return list({bits_of(*known.pointer)});
  if (known.parts.empty() && source.is_global()) known.parts = lower_constant(source);
  return known.parts;
}

Parts ValueMap::lower_constant(ir::Value global) {
  const ir::Inst& inst = module_[global];
  if (types_.formats(inst.type).empty()) return {};
  const Format format = types_.format_of(inst.type);
  if (const Parts pieces = lower_composite(*this, inst); !pieces.empty()) return pieces;
  const std::optional<uint64_t> bits = module_.scalar_bits(global);
  if (!bits) fail("this target does not support Op{}", name_of(inst.op));
  if (format.is_half()) return list({from_half(scalars_.word(static_cast<uint32_t>(*bits)))});
  return list({scalars_.constant(types_.carrier(format), *bits)});
}

Parts ValueMap::operand(const ir::Inst& inst, size_t index) {
  if (index >= inst.operand_count) fail("an operand is missing");
  return parts(inst.operand(index));
}

Scalar ValueMap::word_operand(const ir::Inst& inst, size_t index, bool is_signed) {
  const Scalar value = operand(inst, index)[0];
  const Format format = format_of(inst.operand(index));
  if (format.kind != ir::Kind::Int) fail("operand {} is not an integer", index + 1);
  return resize(value, format.bits, 32, is_signed);
}

uint32_t ValueMap::constant_operand(const ir::Inst& inst, size_t index) {
  const std::optional<uint64_t> bits = word_operand(inst, index).constant();
  if (!bits) fail("operand {} is not a constant", index + 1);
  return static_cast<uint32_t>(*bits);
}

}  // namespace tepui::wave
