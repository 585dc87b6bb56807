// VOPC. The low bits of an opcode are a set of the outcomes that make it true: less, equal, greater and unordered.
#include "runtime/emulator/vector_alu.hpp"
#include "support/format.hpp"

namespace tepui::emulator::vector_comparisons {
namespace {

constexpr uint16_t kToExec = 0x10;  ///< Added to an opcode, makes its v_cmpx.

constexpr std::string_view kFloatPredicates[] = {"f", "lt",  "eq",  "le",  "gt",  "lg",  "ge",  "o",
                                                 "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "tru"};
constexpr std::string_view kIntegerPredicates[] = {"f", "lt", "eq", "le", "gt", "ne", "ge", "t"};

template <class T, bool kIfUnordered>
void compare(HalfWave& half) {
  const bool if_less = bit(half.opcode, 0), if_equal = bit(half.opcode, 1), if_greater = bit(half.opcode, 2);
  for (unsigned lane = 0; lane < HalfWave::kLanes; ++lane) {
    const T a = source_of<T>(half, 0, lane), b = source_of<T>(half, 1, lane);
    half.result.low[lane] = a < b ? if_less : a == b ? if_equal : a > b ? if_greater : kIfUnordered;
  }
}

/// A bit for each of: signalling and quiet NaN, then infinite, normal, denormal and zero, negative and then mirrored.
template <unsigned kBits, unsigned kFractionBits>
void classify(HalfWave& half) {
  for (unsigned lane = 0; lane < HalfWave::kLanes; ++lane) {
    const uint64_t bits = source_of<std::conditional_t<kBits == 64, U64, U32>>(half, 0, lane);
    const uint64_t magnitude = bits & low_bits(kBits - 1), infinity = low_bits(kBits - 1) & ~low_bits(kFractionBits);
    const unsigned size = magnitude == 0 ? 0 : magnitude >> kFractionBits == 0 ? 1 : magnitude < infinity ? 2 : 3;
    const unsigned kind = magnitude > infinity   ? bits >> (kFractionBits - 1) & 1
                          : bit(bits, kBits - 1) ? 5 - size
                                                 : 6 + size;
    half.result.low[lane] = half.sources[1].low[lane] >> kind & 1;
  }
}

void add_both_forms(OperationTable& table, unsigned opcode, const std::string& suffix, const LaneRule& rule,
                    uint16_t traits = 0) {
  Operation operation = {Family::Vop, static_cast<uint16_t>(opcode), "", execute_lanewise, traits, rule};
  table.add(operation, "v_cmp_" + suffix);
  operation.opcode += kToExec;
  operation.traits |= kWritesExec;
  table.add(operation, "v_cmpx_" + suffix);
}

/// Eight opcodes.
struct Row {
  uint16_t opcode;
  std::string_view type;
  std::span<const std::string_view> predicates;
  LaneRule rule;
};

template <class T, bool kIfUnordered = false>
constexpr Row row(uint16_t opcode, std::string_view type) {
  const std::span<const std::string_view> predicates =
      std::is_integral_v<T> ? kIntegerPredicates : std::span(kFloatPredicates).subspan(kIfUnordered ? 8 : 0, 8);
  return {opcode, type, predicates, {compare<T, kIfUnordered>, Type::Mask, {Lane<T>::type(), Lane<T>::type()}}};
}

constexpr Row kRows[] = {
    row<float>(0x00, "f32"), row<float, true>(0x08, "f32"), row<double>(0x20, "f64"), row<double, true>(0x28, "f64"),
    row<Half>(0xc8, "f16"),  row<Half, true>(0xe8, "f16"),  row<I32>(0x80, "i32"),    row<U32>(0xc0, "u32"),
    row<I64>(0xa0, "i64"),   row<U64>(0xe0, "u64"),         row<I16>(0x88, "i16"),    row<U16>(0xa8, "u16"),
};

}  // namespace

void add_operations(OperationTable& table) {
  for (const Row& comparisons : kRows) {
    // The class tests have the places of "never" and "always" for 16-bit integers.
    const unsigned skipped = comparisons.rule.sources[0] == Type::Int16 ? 1 : 0;
    for (unsigned i = skipped; i < 8 - skipped; ++i)
      add_both_forms(table, comparisons.opcode + i, format("{}_{}", comparisons.predicates[i], comparisons.type),
                     comparisons.rule);
  }
  add_both_forms(table, 0x88, "class_f32", {classify<32, 23>, Type::Mask, {Type::F32, Type::Int32}}, kKeepsDenormals);
  add_both_forms(table, 0x8f, "class_f16", {classify<16, 10>, Type::Mask, {Type::F16, Type::Int32}}, kKeepsDenormals);
  add_both_forms(table, 0xa8, "class_f64", {classify<64, 52>, Type::Mask, {Type::F64, Type::Int32}}, kKeepsDenormals);
}

}  // namespace tepui::emulator::vector_comparisons
