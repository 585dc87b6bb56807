#include "legalize/cooperative_product.hpp"

#include <algorithm>

namespace tepui::legalize {
namespace {

using ir::Op;
using ir::Value;

/// The bits of the operand mask.
enum ProductOperand : uint8_t {
  kLeftIsSigned = 1 << 0,
  kRightIsSigned = 1 << 1,
  kAddendIsSigned = 1 << 2,
  kResultIsSigned = 1 << 3,
  kSaturates = 1 << 4,
};

/// This many independent sums keep two multipliers of four cycles busy, and leave registers for the factors.
constexpr uint32_t kSumsInTile = 8;
/// Each element of the right matrix is used for this many bands while it is in a register.
constexpr uint32_t kBandsInTile = 2;

class Multiplier {
 public:
  Multiplier(ir::Builder& builder, const CooperativeProduct& product)
      : builder_(builder),
        module_(builder.module()),
        product_(product),
        layout_(product.result),
        shape_(module_.shape(layout_.component)),
        sum_type_(is_float() ? module_.float_type(std::max<uint32_t>(shape_.bits, 32)) : module_.int_type(shape_.bits)),
        sums_(layout_.slots()) {}

  std::vector<Value> run() {
    const uint32_t height = std::min(layout_.bands(), kBandsInTile);
    const uint32_t width = kSumsInTile / height;
    for (uint32_t band = 0; band < layout_.bands(); band += height)
      for (uint32_t column = 0; column < layout_.columns; column += width)
        compute({.first_band = band,
                 .end_band = std::min(band + height, layout_.bands()),
                 .first_column = column,
                 .end_column = std::min(column + width, layout_.columns)});
    return std::move(sums_);
  }

 private:
  struct Tile {
    uint32_t first_band, end_band, first_column, end_column;
  };

  bool is_float() const { return shape_.kind == ir::Kind::Float; }
  bool has(ProductOperand operand) const { return (product_.operand_mask & operand) != 0; }
  bool saturates() const { return !is_float() && has(kSaturates); }
  Value apply(Op op, ir::Values operands) { return builder_.emit(op, sum_type_, operands); }

  Value convert(Value x, ir::Type type, bool is_signed) {
    const ir::Shape from = builder_.shape_of(x);
    if (from.kind != shape_.kind) fail("this target cannot mix integers and floats in a product");
    if (builder_.type_of(x) == type) return x;
    if (is_float()) return builder_.emit(Op::FConvert, type, {x});
    if (from.bits == module_.shape(type).bits) return builder_.emit(Op::Bitcast, type, {x});
    return builder_.emit(is_signed ? Op::SConvert : Op::UConvert, type, {x});
  }

  Value addend(uint32_t slot) { return convert(product_.addend[slot], sum_type_, has(kAddendIsSigned)); }

  /// The addend is first confined to the range in which the sum cannot overflow.
  Value saturating_sum(Value total, Value added) {
    if (!has(kResultIsSigned)) return apply(Op::IAdd, {total, apply(Op::UMin, {added, apply(Op::Not, {total})})});
    const uint64_t sign_bit = uint64_t{1} << (shape_.bits - 1);
    const Value zero = module_.constant(sum_type_, 0);
    const Value least = apply(Op::ISub, {module_.constant(sum_type_, sign_bit), apply(Op::SMin, {total, zero})});
    const Value greatest = apply(Op::ISub, {module_.constant(sum_type_, sign_bit - 1), apply(Op::SMax, {total, zero})});
    return apply(Op::IAdd, {total, apply(Op::SClamp, {added, least, greatest})});
  }

  template <class Visit>
  void for_each_slot(const Tile& tile, Visit visit) const {
    for (uint32_t column = tile.first_column; column < tile.end_column; ++column)
      for (uint32_t band = tile.first_band; band < tile.end_band; ++band) visit(layout_.slot(band, column));
  }

  void add_products(const Tile& tile, uint32_t step) {
    for (uint32_t column = tile.first_column; column < tile.end_column; ++column) {
      const Value right = convert(product_.right(step, column), sum_type_, has(kRightIsSigned));
      for (uint32_t band = tile.first_band; band < tile.end_band; ++band) {
        const Value left = convert(product_.left[band * product_.depth + step], sum_type_, has(kLeftIsSigned));
        Value& sum = sums_[layout_.slot(band, column)];
        sum = is_float() ? apply(Op::Fma, {left, right, sum}) : apply(Op::IAdd, {sum, apply(Op::IMul, {left, right})});
      }
    }
  }

  void compute(const Tile& tile) {
    for_each_slot(tile,
                  [&](uint32_t slot) { sums_[slot] = saturates() ? module_.constant(sum_type_, 0) : addend(slot); });
    for (uint32_t step = 0; step < product_.depth; ++step) add_products(tile, step);
    for_each_slot(tile, [&](uint32_t slot) {
      const Value sum = saturates() ? saturating_sum(sums_[slot], addend(slot)) : sums_[slot];
      sums_[slot] = convert(sum, layout_.component, false);
    });
  }

  ir::Builder& builder_;
  ir::Module& module_;
  const CooperativeProduct& product_;
  const CooperativeLayout& layout_;
  ir::Shape shape_;
  ir::Type sum_type_;
  std::vector<Value> sums_;
};

}  // namespace

std::vector<Value> multiply_and_add(ir::Builder& builder, const CooperativeProduct& product) {
  return Multiplier(builder, product).run();
}

}  // namespace tepui::legalize
