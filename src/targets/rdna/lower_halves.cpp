// Packed arithmetic on vectors of halves. The wave layer holds a half as a float. Here two neighbours become one word
// for an instruction that works on both, and stay in it through phis.
#include <algorithm>

#include "ir/wave.hpp"
#include "targets/rdna/lowering.hpp"

namespace tepui::rdna {
namespace {

using ir::Op;
using enum Mnemonic;

constexpr std::pair<Op, Mnemonic> kPacked[] = {
    {Op::FAdd, v_pk_add_f16}, {Op::FSub, v_pk_add_f16}, {Op::FMul, v_pk_mul_f16}, {Op::VectorTimesScalar, v_pk_mul_f16},
    {Op::Fma, v_pk_fma_f16},  {Op::FMin, v_pk_min_f16}, {Op::NMin, v_pk_min_f16}, {Op::FMax, v_pk_max_f16},
    {Op::NMax, v_pk_max_f16}};

bool is_half(wave::Format format) { return format.is_float() && format.bits == 16; }
Scalar half_of(Scalar word, bool is_high) { return from_half(is_high ? word >> 16 : word & 0xffff); }

/// The word that holds a half, and whether in its high bits.
std::pair<Scalar, bool> place_of(Scalar half) {
  const Scalar bits = to_half(half);
  const ir::Inst& inst = bits.definition();
  const auto is = [&](Op op, uint32_t constant) {
    return inst.op == op && inst.operand(1) == bits.like(constant).value();
  };
  const bool is_high = is(Op::ShiftRightLogical, 16);
  return {is_high || is(Op::BitwiseAnd, 0xffff) ? Scalar(bits.scalars(), inst.operand(0)) : bits, is_high};
}

Scalar pack(Scalar low, Scalar high) {
  const auto [first, first_is_high] = place_of(low);
  const auto [second, second_is_high] = place_of(high);
  return first.value() == second.value() && !first_is_high && second_is_high ? first
                                                                             : to_half(low) | to_half(high) << 16;
}

struct PackedSource {
  Scalar word;
  uint32_t modifiers = modifier::kHalf;  ///< As for a first source.
  bool is_free = true;                   ///< It takes no instruction to pack.
};

PackedSource source_of(Scalar low, Scalar high) {
  const auto [first, first_is_high] = place_of(low);
  const auto [second, second_is_high] = place_of(high);
  if (first.value() == second.value())
    return {first, (first_is_high ? modifier::kHigh : 0U) | (second_is_high ? modifier::kHalf : 0U)};
  const auto is_loaded = [](Scalar x) {
    return x.definition().op == Op::WaveLoad || x.definition().op == Op::WaveLoadConstant;
  };
  const Scalar word = pack(low, high);
  return {word, modifier::kHalf, word.constant() || (is_loaded(first) && is_loaded(second))};
}

Scalar emit(Mnemonic mnemonic, List<PackedSource> sources, bool may_fuse) {
  FixedVector<Scalar, 3> words;
  uint32_t modifiers = 0;
  for (const PackedSource& source : sources) {
    modifiers |= source.modifiers << words.size();
    words.push_back(source.word);
  }
  return intrinsic(words[0].scalars(), Op::TargetValue, Intrinsic::Instruction, words[0].type(), words,
                   {static_cast<uint32_t>(mnemonic), modifiers, may_fuse});
}

/// None unless one of the terms is a product that may be fused.
Scalar fuse(List<PackedSource> terms) {
  for (size_t i = 2; i-- > 0;) {
    const ir::Inst& product = terms[i].word.definition();
    if (!is_intrinsic(product, Intrinsic::Instruction) || Mnemonic(parameter(product, 0)) != v_pk_mul_f16 ||
        !parameter(product, 2) || (terms[i].modifiers & ~modifier::kNegate) != modifier::kHalf)
      continue;
    const auto factor = [&](uint32_t index, uint32_t sign) {
      return PackedSource{{terms[i].word.scalars(), product.operand(index)},
                          (parameter(product, 1) >> index & (modifier::kHigh | modifier::kHalf)) | sign};
    };
    return emit(v_pk_fma_f16, {factor(0, terms[i].modifiers & modifier::kNegate), factor(1, 0), terms[1 - i]}, false);
  }
  return {};
}

}  // namespace

/// None where the operands would cost more to pack than is saved.
std::optional<Parts> Lowering::packed_arithmetic(const Inst& inst) {
  const ir::Shape shape = module_.shape(inst.type);
  if (!is_half({shape.kind, shape.bits}) || shape.length % 2 != 0) return std::nullopt;
  const auto* form = std::ranges::find(kPacked, inst.op, &std::pair<Op, Mnemonic>::first);
  if (form == std::end(kPacked)) return std::nullopt;

  const Parts result = allocate<Scalar>(shape.length);
  for (size_t first = 0; first < shape.length; first += 2) {
    FixedVector<PackedSource, 3> sources;
    for (size_t i = 0; i < inst.operand_count; ++i) {
      const Parts x = operand(inst, i);
      sources.push_back(x.size() == 1 ? source_of(x[0], x[0]) : source_of(x[first], x[first + 1]));
    }
    if (std::ranges::count(sources, false, &PackedSource::is_free) > 1) return std::nullopt;
    if (inst.op == Op::FSub) sources[1].modifiers |= modifier::kNegate;
    Scalar word = form->second == v_pk_add_f16 && !scalars_.precise ? fuse(sources) : Scalar();
    if (!word) word = emit(form->second, sources, !scalars_.precise);
    for (size_t i = 0; i < 2; ++i) result[first + i] = half_of(word, i);
  }
  return result;
}

bool Lowering::holds_halves(Type type) const { return is_half({module_.shape(type).kind, module_.shape(type).bits}); }

/// To words_.
void Lowering::append_phi_input(Value phi, Value input) {
  const Parts given = parts(input);
  if (!holds_halves(source_[phi].type)) return append_words(given, words_);
  for (size_t i = 0; i < given.size(); i += 2)
    words_.push_back((i + 1 < given.size() ? pack(given[i], given[i + 1]) : to_half(given[i])).value());
}

ir::Values Lowering::edge_values(Value marker, uint32_t edge) {
  recall(words_);
  words_.clear();
  for (const Value phi : source_.phis(marker)) append_phi_input(phi, source_[phi].operand(edge));
  return words_;
}

void Lowering::bind_phis(Value marker, ir::Values words) {
  for (const Value phi : source_.phis(marker)) {
    const Type type = source_[phi].type;
    if (!holds_halves(type)) {
      lowered(phi).parts = from_words(type, words);
      continue;
    }
    const size_t length = module_.shape(type).length;
    lowered(phi).parts = generate(length, [&](size_t i) {
      const Scalar word(scalars_, words[i / 2]);
      return (i | 1) < length ? half_of(word, i % 2) : from_half(word);
    });
    words = words.subspan((length + 1) / 2);
  }
}

}  // namespace tepui::rdna
