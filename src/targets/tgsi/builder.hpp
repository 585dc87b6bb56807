// Appends instructions to a Function, as formulas on lists of components.
#pragma once

#include <bit>
#include <memory_resource>
#include <span>

#include "support/error.hpp"
#include "targets/tgsi/function.hpp"

namespace tepui::tgsi {

inline constexpr uint32_t kInfinity = 0x7f800000;

/// The components of a value, in the order of its type: a matrix by columns. Access is checked, since nothing has made
/// sure that all operands have the types that their instruction needs.
class Components {
 public:
  Components() = default;
  Components(std::span<const Component> components) : components_(components) {}

  size_t size() const { return components_.size(); }
  bool empty() const { return components_.empty(); }
  const Component* begin() const { return components_.data(); }
  const Component* end() const { return components_.data() + size(); }
  Component operator[](size_t index) const { return *slice(index, 1).begin(); }
  Components slice(size_t first, size_t count) const {
    if (first + count > size()) fail("an operand has too few components");
    return components_.subspan(first, count);
  }
  Lanes lanes() const;

 private:
  std::span<const Component> components_;
};

class Builder {
 public:
  explicit Builder(Function& function) : function_(function) { start_block(); }

  bool is_precise = false;  ///< Given to float arithmetic from here on.

  template <class Make>
  Components generate(size_t count, Make make) {
    auto* components = static_cast<Component*>(arena_.allocate(count * sizeof(Component) + 1, alignof(Component)));
    for (size_t i = 0; i < count; ++i) std::construct_at(components + i, make(i));
    return std::span<const Component>(components, count);
  }
  Components keep(std::span<const Component> components) {
    return generate(components.size(), [&](size_t i) { return components[i]; });
  }
  Components one(Component component) { return keep({&component, 1}); }
  Components word(uint32_t bits) { return one(Component::immediate(bits)); }
  Components real(double value) { return word(std::bit_cast<uint32_t>(static_cast<float>(value))); }
  Components words(std::initializer_list<uint32_t> all) {
    return generate(all.size(), [&](size_t i) { return Component::immediate(all.begin()[i]); });
  }
  Components join(Components a, Components b) {
    return generate(a.size() + b.size(), [&](size_t i) { return i < a.size() ? a[i] : b[i - a.size()]; });
  }
  Components negate(Components x) {
    return generate(x.size(), [&](size_t i) { return negated(x[i]); });
  }
  Components abs(Components x) {
    return generate(x.size(), [&](size_t i) { return absolute(x[i]); });
  }

  /// A lanewise opcode, on any number of lanes. An operand of one lane is repeated.
  Components op(Opcode opcode, Components a, Components b = {}, Components c = {}, Components d = {});
  Components saturate(Components x);
  Components dot(Components a, Components b);
  Components subtract(Components a, Components b);
  /// The upper 32 bits of each product.
  Components high_product(Components a, Components b, bool is_signed);
  /// Combines all lanes, by halves.
  Components reduce(Opcode opcode, Components x);
  Components negate_integer(Components x);
  Components logical_not(Components x);
  /// One of `choices`; the first if `index` is out of range.
  Components pick(Components choices, Component index);
  /// `vector` with `value` at `index`.
  Components replace(Components vector, Component index, Components value) {
    const Components is_chosen = op(USEQ, one(index), words({0, 1, 2, 3}).slice(0, vector.size()));
    return op(UCMP, is_chosen, value, vector);
  }
  /// The same, in a form that a phi or an integer opcode can take.
  Component without_modifiers(Component component) {
    return component.is_modified() ? op(MOV, one(component))[0] : component;
  }

  /// Gives the instruction new variables in `count` lanes from `first` on, and returns them.
  Components emit(Instruction instruction, size_t count = 0, size_t first = 0);

  /// Whether the logical_not() of a Boolean costs no more than the Boolean.
  bool is_invertible(Component condition) const;
  /// Whether one operand can probably name them all, with no copy.
  bool are_together(Components components) const;

  uint32_t block() const { return static_cast<uint32_t>(function_.blocks.size() - 1); }
  void start_block() { function_.blocks.emplace_back(); }

 private:
  struct Definition {
    uint32_t block = UINT32_MAX, index = 0, lane = 0;
  };

  const Instruction* definition(Component component) const;
  Components lanewise(const Instruction& like, std::span<const Components> operands);

  Function& function_;
  std::pmr::monotonic_buffer_resource arena_;
  std::vector<Definition> definitions_;
};

}  // namespace tepui::tgsi
