// Appends instructions to a Program, as formulas on lists of scalars.
#pragma once

#include <bit>
#include <memory_resource>
#include <span>

#include "support/error.hpp"
#include "targets/tgsi/program.hpp"

namespace tepui::tgsi {

inline constexpr uint32_t kInfinity = 0x7f800000;

/// The scalars of a value, in the order of its type: a matrix by columns. Access is checked, since nothing has made
/// sure that all operands have the types that their instruction needs.
class Scalars {
 public:
  Scalars() = default;
  Scalars(std::span<const Scalar> scalars) : scalars_(scalars) {}

  size_t size() const { return scalars_.size(); }
  bool empty() const { return scalars_.empty(); }
  const Scalar* begin() const { return scalars_.data(); }
  const Scalar* end() const { return scalars_.data() + size(); }
  Scalar operator[](size_t index) const { return *slice(index, 1).begin(); }
  Scalars slice(size_t first, size_t count) const {
    if (first + count > size()) fail("an operand has too few components");
    return scalars_.subspan(first, count);
  }
  Lanes lanes() const;

 private:
  std::span<const Scalar> scalars_;
};

class Builder {
 public:
  explicit Builder(Program& program) : program_(program) { start_block(); }

  bool is_precise = false;  ///< Given to float arithmetic from here on.

  template <class Make>
  Scalars generate(size_t count, Make make) {
    auto* scalars = static_cast<Scalar*>(arena_.allocate(count * sizeof(Scalar) + 1, alignof(Scalar)));
    for (size_t i = 0; i < count; ++i) std::construct_at(scalars + i, make(i));
    return std::span<const Scalar>(scalars, count);
  }
  Scalars keep(std::span<const Scalar> scalars) {
    return generate(scalars.size(), [&](size_t i) { return scalars[i]; });
  }
  Scalars one(Scalar scalar) { return keep({&scalar, 1}); }
  Scalars word(uint32_t bits) { return one(Scalar::immediate(bits)); }
  Scalars real(double value) { return word(std::bit_cast<uint32_t>(static_cast<float>(value))); }
  Scalars words(std::initializer_list<uint32_t> all) {
    return generate(all.size(), [&](size_t i) { return Scalar::immediate(all.begin()[i]); });
  }
  Scalars join(Scalars a, Scalars b) {
    return generate(a.size() + b.size(), [&](size_t i) { return i < a.size() ? a[i] : b[i - a.size()]; });
  }
  Scalars negate(Scalars x) {
    return generate(x.size(), [&](size_t i) { return negated(x[i]); });
  }
  Scalars abs(Scalars x) {
    return generate(x.size(), [&](size_t i) { return absolute(x[i]); });
  }

  /// A lanewise opcode, on any number of lanes. An operand of one lane is repeated.
  Scalars op(Opcode opcode, Scalars a, Scalars b = {}, Scalars c = {}, Scalars d = {});
  Scalars saturate(Scalars x);
  Scalars dot(Scalars a, Scalars b);
  Scalars subtract(Scalars a, Scalars b);
  /// The upper 32 bits of each product.
  Scalars high_product(Scalars a, Scalars b, bool is_signed);
  /// Combines all lanes, by halves.
  Scalars reduce(Opcode opcode, Scalars x);
  Scalars negate_integer(Scalars x);
  Scalars logical_not(Scalars x);
  /// One of `choices`; the first if `index` is out of range.
  Scalars pick(Scalars choices, Scalar index);
  /// `vector` with `value` at `index`.
  Scalars replace(Scalars vector, Scalar index, Scalars value) {
    const Scalars is_chosen = op(USEQ, one(index), words({0, 1, 2, 3}).slice(0, vector.size()));
    return op(UCMP, is_chosen, value, vector);
  }
  /// The same, in a form that a phi or an integer opcode can take.
  Scalar without_modifiers(Scalar scalar) { return scalar.is_modified() ? op(MOV, one(scalar))[0] : scalar; }

  /// Gives the instruction new variables in `count` lanes from `first` on, and returns them.
  Scalars emit(Instruction instruction, size_t count = 0, size_t first = 0);

  /// Whether the logical_not() of a Boolean costs no more than the Boolean.
  bool is_invertible(Scalar condition) const;
  /// Whether one operand can probably name them all, with no copy.
  bool are_together(Scalars scalars) const;

  uint32_t block() const { return static_cast<uint32_t>(program_.blocks.size() - 1); }
  void start_block() { program_.blocks.emplace_back(); }

 private:
  struct Definition {
    uint32_t block = UINT32_MAX, index = 0, lane = 0;
  };

  const Instruction* definition(Scalar scalar) const;
  Scalars lanewise(const Instruction& like, std::span<const Scalars> operands);

  Program& program_;
  std::pmr::monotonic_buffer_resource arena_;
  std::vector<Definition> definitions_;
};

}  // namespace tepui::tgsi
