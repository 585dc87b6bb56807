// Spells out the functions that pack floats into a word as normalized integers, and those that unpack them. Halves
// are left to the target, which has its own way to convert them. Linear.
#include "ir/memory.hpp"
#include "legalize/formula.hpp"
#include "legalize/legalize.hpp"
#include "legalize/replace.hpp"

namespace tepui::legalize {
namespace {

using ir::Op;
using ir::Value;

constexpr uint32_t kWordBits = 32;

/// How a word is cut into fields, the first in its lowest bits.
struct Packing {
  Op pack, unpack;
  uint32_t bits;  ///< The width of one field.
  bool is_signed;

  uint32_t count() const { return kWordBits / bits; }
  uint32_t mask() const { return (1U << bits) - 1; }
  /// The integer that stands for 1.0.
  double largest() const { return is_signed ? mask() / 2 : mask(); }
};

constexpr Packing kPackings[] = {
    {.pack = Op::PackUnorm4x8, .unpack = Op::UnpackUnorm4x8, .bits = 8, .is_signed = false},
    {.pack = Op::PackSnorm4x8, .unpack = Op::UnpackSnorm4x8, .bits = 8, .is_signed = true},
    {.pack = Op::PackUnorm2x16, .unpack = Op::UnpackUnorm2x16, .bits = 16, .is_signed = false},
    {.pack = Op::PackSnorm2x16, .unpack = Op::UnpackSnorm2x16, .bits = 16, .is_signed = true}};

/// Null for any other operation.
const Packing* packing_of(Op op) {
  for (const Packing& packing : kPackings)
    if (op == packing.pack || op == packing.unpack) return &packing;
  return nullptr;
}

/// A constant vector of words, which has `word(position)` for the field that starts at bit `position`.
template <class Word>
Value for_each_field(ir::Module& module, const Packing& packing, Word word) {
  FixedVector<Value, 4> words;
  for (uint32_t i = 0; i < packing.count(); ++i) words.push_back(module.uint_constant(word(i * packing.bits)));
  return module.composite_constant(module.vector_type(module.int_type(kWordBits), packing.count()), words);
}

Value field_positions(ir::Module& module, const Packing& packing) {
  return for_each_field(module, packing, [](uint32_t position) { return position; });
}

Value pack(const Formula& f, const Packing& packing, Value x, ir::Type type) {
  const Value positions = field_positions(f.module(), packing);
  const ir::Type words = f.builder().type_of(positions);
  const Value clamped = f.apply(Op::FClamp, {x, f.constant(x, packing.is_signed ? -1 : 0), f.constant(x, 1)});
  const Value scaled = f.multiply(clamped, f.constant(x, packing.largest()));
  Value fields = f.emit(Op::ConvertFToS, words, {f.apply(Op::RoundEven, {scaled})});
  if (packing.is_signed) fields = f.apply(Op::BitwiseAnd, {fields, f.module().constant(words, packing.mask())});
  fields = f.apply(Op::ShiftLeftLogical, {fields, positions});
  if (packing.count() == 4) fields = f.apply(Op::BitwiseOr, {f.swizzle(fields, {0, 1}), f.swizzle(fields, {2, 3})});
  return f.emit(Op::BitwiseOr, type, {f.builder().extract(fields, 0), f.builder().extract(fields, 1)});
}

/// A vector of the fields, each extended to a word.
Value extract_fields(const Formula& f, const Packing& packing, Value word) {
  ir::Module& module = f.module();
  const std::array repeated = {word, word, word, word};
  const ir::Type type = module.vector_type(f.builder().type_of(word), packing.count());
  const Value words = f.emit(Op::CompositeConstruct, type, {repeated.data(), packing.count()});
  if (!packing.is_signed) {
    const Value at_bottom = f.apply(Op::ShiftRightLogical, {words, field_positions(module, packing)});
    return f.apply(Op::BitwiseAnd, {at_bottom, module.constant(type, packing.mask())});
  }
  const uint32_t top = kWordBits - packing.bits;
  const Value distances = for_each_field(module, packing, [&](uint32_t position) { return top - position; });
  const Value at_top = f.apply(Op::ShiftLeftLogical, {words, distances});
  return f.apply(Op::ShiftRightArithmetic, {at_top, module.constant(type, top)});
}

/// The quotient must be correctly rounded, so that the largest integer gives exactly 1.0.
using Divide = Value (*)(const Formula&, Value x, double divisor);

Value divide_directly(const Formula& f, Value x, double divisor) {
  return f.apply(Op::FDiv, {x, f.constant(x, divisor)});
}

/// Multiplies by the reciprocal in two parts, which is correctly rounded for integers of up to 16 bits.
Value divide_by_fma(const Formula& formula, Value x, double divisor) {
  const Formula f = formula.precise();
  const double high = static_cast<float>(1 / divisor);
  const Value low_product = f.multiply(x, f.constant(x, 1 / divisor - high));
  return f.apply(Op::Fma, {x, f.constant(x, high), low_product});
}

Value unpack(const Formula& f, const Packing& packing, Value word, ir::Type type, Divide divide) {
  const Value integers = f.emit(Op::ConvertSToF, type, {extract_fields(f, packing, word)});
  const Value x = divide(f, integers, packing.largest());
  return packing.is_signed ? f.apply(Op::FMax, {x, f.constant(x, -1)}) : x;
}

/// Whether the types are those that GLSL gives the function. The target refuses any others.
bool has_packing_types(const ir::Module& module, const ir::Code& code, const ir::Inst& inst, const Packing& packing) {
  ir::Shape word = module.shape(inst.type);
  ir::Shape floats = module.shape(ir::definition(module, code, inst.operand(0)).type);
  if (inst.op == packing.unpack) std::swap(word, floats);
  return word.length == 1 && word.bits == kWordBits && floats.length == packing.count() && floats.bits == kWordBits;
}

bool expand_packing(ir::Module& module, ir::Code& code, Divide divide) {
  const auto is_illegal = [&](const ir::Inst& inst) {
    const Packing* packing = packing_of(inst.op);
    return packing && has_packing_types(module, code, inst, *packing);
  };
  return replace_each(module, code, is_illegal, [&](ir::Builder& builder, const ir::Inst& inst, ir::Values operands) {
    const Formula f(builder, inst);
    const Packing& packing = *packing_of(inst.op);
    if (inst.op == packing.pack) return pack(f, packing, operands[0], inst.type);
    return unpack(f, packing, operands[0], inst.type, divide);
  });
}

}  // namespace

bool expand_packing_with_division(ir::Module& module, ir::Code& code, const passes::CostModel& /*costs*/) {
  return expand_packing(module, code, divide_directly);
}

bool expand_packing_with_fma(ir::Module& module, ir::Code& code, const passes::CostModel& /*costs*/) {
  return expand_packing(module, code, divide_by_fma);
}

}  // namespace tepui::legalize
