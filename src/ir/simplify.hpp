// The local simplifications that the builder tries on each pure expression. Each returns a value that can stand for
// the expression, or none, and leaves no more instructions in use than there were.
#pragma once

#include <array>

#include "ir/builder.hpp"

namespace tepui::ir {

/// Tries all of the below.
Value simplify(Builder& builder, const Expression& expression);

/// The operands of a Commutative or Signless expression in a fixed order, constants last, and without casts of sign.
Values canonical_operands(const Builder& builder, const Expression& expression, std::array<Value, 2>& storage);

/// For an expression whose operands are all constants (fold.cpp).
Value fold(Module& module, const Expression& expression);
/// Extractions, insertions, constructions and shuffles (simplify_composites.cpp).
Value simplify_composite(Builder& builder, const Expression& expression);
/// The table of algebraic rules (rules.cpp).
Value apply_rules(Builder& builder, const Expression& expression);
/// Whether, by the rules, one comparison is the negation of the other.
bool are_opposites(const Inst& a, const Inst& b);

}  // namespace tepui::ir
