#include "wave/types.hpp"

#include <algorithm>

#include "support/limits.hpp"

namespace tepui::wave {
namespace {

using ir::Op;

constexpr uint64_t kSaturatedSize = 1 << 30;

/// An image or a sampler is a word that finds its descriptor.
uint32_t descriptor_count(Op type) {
  if (type == Op::TypeSampledImage) return 2;
  return type == Op::TypeImage || type == Op::TypeSampler ? 1 : 0;
}

void add_elements(TypeSize& whole, const TypeSize& each, uint64_t count) {
  whole.scalars = std::min(whole.scalars + each.scalars * count, kSaturatedSize);
  whole.words = std::min(whole.words + each.words * count, kSaturatedSize);
  whole.padded_words = std::min(each.start_after(whole.padded_words) + each.padded_words * count, kSaturatedSize);
  whole.has_wide_scalar |= each.has_wide_scalar;
}

}  // namespace

Types::Types(Scalars& scalars, Arena& arena)
    : module_(scalars.module()), scalars_(scalars), arena_(arena), facts_(module_.globals.size()) {}

Types::Facts& Types::measure(ir::Type type) {
  if (!type) fail("an operand has no type");
  // The lowering declares types of its own, so the table may have to grow.
  if (type.index() >= facts_.size()) facts_.resize(module_.globals.size());
  if (facts_[type].is_measured) return facts_[type];

  const ir::Inst& declaration = module_[type];
  TypeSize size;
  if (module_.shape(type).length == 1 || declaration.op == Op::TypePointer) {
    const bool is_wide = declaration.op == Op::TypePointer || module_.shape(type).bits == 64;
    const uint64_t words = is_wide ? 2 : 1;
    size = {.scalars = 1, .words = words, .padded_words = words, .has_wide_scalar = is_wide};
  } else if (const uint32_t count = descriptor_count(declaration.op)) {
    size = {.scalars = count, .words = count, .padded_words = count};
  } else if (is_empty_struct(declaration)) {
    size = {.scalars = 1, .words = 1, .padded_words = 1};
  } else if (declaration.op == Op::TypeStruct) {
    for (const ir::Value member : declaration.operands()) add_elements(size, size_of(as_type(member)), 1);
  } else if (module_.element_count(type) != 0) {
    add_elements(size, size_of(module_.element_type(type, 0)), module_.element_count(type));
  } else {
    fail("this target does not support values of Op{}", name_of(declaration.op));
  }
  size.padded_words = size.start_after(size.padded_words);
  facts_[type].size = size;
  facts_[type].is_measured = true;
  return facts_[type];
}

std::span<const Format> Types::list_formats(ir::Type type) {
  const Facts& known = measure(type);
  if (known.size.scalars == 0) return {};
  if (known.size.scalars > limits::kScalarsInRegisters)
    fail("a value has more than the limit of {} components", limits::kScalarsInRegisters);

  const std::span<Format> all = arena_.allocate<Format>(known.size.scalars);
  const ir::Shape shape = module_.shape(type);
  if (shape.length == 1) {
    all[0] = {.kind = shape.kind, .bits = shape.bits};
  } else if (module_.is_pointer(type)) {
    all[0] = {.kind = ir::Kind::Int, .bits = 64};
  } else if (descriptor_count(module_[type].op) != 0 || is_empty_struct(module_[type])) {
    std::ranges::fill(all, kWordFormat);
  } else {
    auto next = all.begin();
    for (uint32_t i = 0; i < module_.element_count(type); ++i)
      next = std::ranges::copy(formats(module_.element_type(type, i)), next).out;
  }
  facts_[type].formats = all;
  return all;
}

ir::Type Types::carrier(Format format) const {
  if (format.is_wide()) return scalars_.double_type;
  if (format.is_float()) return scalars_.float_type;
  return format.kind == ir::Kind::Int ? scalars_.word_type : scalars_.bool_type;
}

}  // namespace tepui::wave
