#include "targets/rdna/lowering/halves.hpp"

#include <algorithm>

namespace tepui::rdna::lowering {
namespace {

using ir::Op;
using enum Mnemonic;

struct PackedForm {
  Op op;
  Mnemonic mnemonic;
};
constexpr PackedForm kPackedForms[] = {
    {Op::FAdd, v_pk_add_f16}, {Op::FSub, v_pk_add_f16}, {Op::FMul, v_pk_mul_f16}, {Op::VectorTimesScalar, v_pk_mul_f16},
    {Op::Fma, v_pk_fma_f16},  {Op::FMin, v_pk_min_f16}, {Op::NMin, v_pk_min_f16}, {Op::FMax, v_pk_max_f16},
    {Op::NMax, v_pk_max_f16}};

constexpr uint32_t kHalfBits = 16;
constexpr uint32_t kLowHalfMask = 0xffff;

// These modifiers of a packed instruction's source make one of the two results read the source's high half.
constexpr uint32_t kLowReadsHigh = modifier::kHigh;
constexpr uint32_t kHighReadsHigh = modifier::kHalf;

/// The number of components of a scalar or a vector of halves, and zero for any other type.
size_t count_halves(const wave::ValueMap& values, ir::Type type) {
  const ir::Shape shape = values.types().module().shape(type);
  return shape.kind == ir::Kind::Float && shape.bits == kHalfBits ? shape.length : 0;
}

Scalar half_of(Scalar word, bool is_high) { return from_half(is_high ? word >> kHalfBits : word & kLowHalfMask); }

struct HalfPlace {
  Scalar word;
  bool is_high = false;
};

/// Undoes half_of(). Any other half is the low one of a word of its own.
HalfPlace place_of(Scalar half) {
  const Scalar bits = to_half(half);
  const ir::Inst& inst = bits.definition();
  const auto applies = [&](Op op, uint32_t constant) {
    return inst.op == op && inst.operand(1) == bits.like(constant).value();
  };
  const bool is_high = applies(Op::ShiftRightLogical, kHalfBits);
  if (!is_high && !applies(Op::BitwiseAnd, kLowHalfMask)) return {.word = bits};
  return {.word = Scalar(bits.scalars(), inst.operand(0)), .is_high = is_high};
}

Scalar pack(Scalar low, Scalar high) {
  const HalfPlace first = place_of(low);
  const HalfPlace second = place_of(high);
  const bool is_packed_already = first.word.value() == second.word.value() && !first.is_high && second.is_high;
  return is_packed_already ? first.word : to_half(low) | to_half(high) << kHalfBits;
}

struct PackedSource {
  Scalar word;
  uint32_t modifiers = kHighReadsHigh;  ///< They are those of a first source.
  bool is_free = true;                  ///< It takes no instruction to pack.
};

PackedSource source_of(Scalar low, Scalar high) {
  const HalfPlace first = place_of(low);
  const HalfPlace second = place_of(high);
  if (first.word.value() == second.word.value())
    return {.word = first.word,
            .modifiers = (first.is_high ? kLowReadsHigh : 0) | (second.is_high ? kHighReadsHigh : 0)};
  const auto is_loaded = [](Scalar x) {
    return x.definition().op == Op::WaveLoad || x.definition().op == Op::WaveLoadConstant;
  };
  const Scalar word = pack(low, high);
  return {.word = word, .is_free = word.constant() || (is_loaded(first.word) && is_loaded(second.word))};
}

Scalar emit_packed(Mnemonic mnemonic, List<PackedSource> sources, bool may_fuse) {
  FixedVector<Scalar, 3> words;
  uint32_t modifiers = 0;
  for (const PackedSource& source : sources) {
    modifiers |= source.modifiers << words.size();
    words.push_back(source.word);
  }
  return vector_instruction(mnemonic, words, modifiers, may_fuse);
}

/// Whether the term is a product that may be fused, with its halves in their own places.
bool is_fusable_product(const PackedSource& term) {
  const ir::Inst& inst = term.word.definition();
  if (!is_intrinsic(inst, Intrinsic::Instruction) || Mnemonic(parameter(inst, 0)) != v_pk_mul_f16) return false;
  const bool may_fuse = parameter(inst, 2) != 0;
  return may_fuse && (term.modifiers & ~modifier::kNegate) == kHighReadsHigh;
}

/// `product + addend` as one instruction. The product's sign goes to its first factor.
Scalar fuse(const PackedSource& product, const PackedSource& addend) {
  const ir::Inst& inst = product.word.definition();
  const uint32_t all_modifiers = parameter(inst, 1);
  const auto factor = [&](uint32_t index, uint32_t sign) {
    const uint32_t halves = all_modifiers >> index & (kLowReadsHigh | kHighReadsHigh);
    return PackedSource{.word = Scalar(product.word.scalars(), inst.operand(index)), .modifiers = halves | sign};
  };
  return emit_packed(v_pk_fma_f16, {factor(0, product.modifiers & modifier::kNegate), factor(1, 0), addend}, false);
}

Scalar emit_or_fuse(Mnemonic mnemonic, List<PackedSource> sources, bool may_fuse) {
  if (mnemonic == v_pk_add_f16 && may_fuse) {
    if (is_fusable_product(sources[1])) return fuse(sources[1], sources[0]);
    if (is_fusable_product(sources[0])) return fuse(sources[0], sources[1]);
  }
  return emit_packed(mnemonic, sources, may_fuse);
}

}  // namespace

std::optional<Parts> lower_packed_arithmetic(wave::ValueMap& values, const ir::Inst& inst) {
  const size_t length = count_halves(values, inst.type);
  if (length == 0 || length % 2 != 0) return std::nullopt;
  const PackedForm* form = std::ranges::find(kPackedForms, inst.op, &PackedForm::op);
  if (form == std::end(kPackedForms)) return std::nullopt;

  const Parts result = values.allocate(length);
  for (size_t first = 0; first < length; first += 2) {
    FixedVector<PackedSource, 3> sources;
    for (size_t i = 0; i < inst.operand_count; ++i) {
      const Parts x = values.operand(inst, i);
      sources.push_back(x.size() == 1 ? source_of(x[0], x[0]) : source_of(x[first], x[first + 1]));
    }
    if (std::ranges::count(sources, false, &PackedSource::is_free) > 1) return std::nullopt;
    if (inst.op == Op::FSub) sources[1].modifiers |= modifier::kNegate;
    const Scalar word = emit_or_fuse(form->mnemonic, sources, !values.scalars().precise);
    result[first] = half_of(word, false);
    result[first + 1] = half_of(word, true);
  }
  return result;
}

void PackedPhis::encode(const ir::Inst& phi, Parts input, std::vector<ir::Value>& words) {
  if (count_halves(values_, phi.type) == 0) {
    append_words(input, words);
    return;
  }
  for (size_t i = 0; i < input.size(); i += 2) {
    const bool has_partner = i + 1 < input.size();
    const Scalar word = has_partner ? pack(input[i], input[i + 1]) : to_half(input[i]);
    words.push_back(word.value());
  }
}

Parts PackedPhis::decode(const ir::Inst& phi, ir::Values& words) {
  const size_t length = count_halves(values_, phi.type);
  if (length == 0) return values_.from_words(phi.type, words);
  const Parts halves = values_.generate(length, [&](size_t i) {
    const Scalar word(values_.scalars(), words[i / 2]);
    const bool is_high = i % 2 != 0;
    const bool has_partner = is_high || i + 1 < length;
    return has_partner ? half_of(word, is_high) : from_half(word);
  });
  words = words.subspan((length + 1) / 2);
  return halves;
}

}  // namespace tepui::rdna::lowering
