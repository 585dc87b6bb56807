// What values and places have in common when they are taken apart.
#pragma once

#include "hlsl/lower/context.hpp"

namespace tepui::hlsl::lowering {

/// Arrays of up to this many elements are filled and converted without a loop.
constexpr uint32_t kMaxUnrolledElements = 64;

inline bool is_precise(const Declared& declared) { return has(declared.qualifiers, Qualifiers::Precise); }

/// Of an array, a vector or a matrix, whose elements are its rows.
const Type* element_type(Context& context, const Type* whole);
uint32_t element_count(const Type* whole);
/// An integer of 32 bits.
Value as_index(Context& context, Value index);
/// A part of a place that is a pointer, by its index in the IR.
Place chained(Context& context, const Place& whole, const Type* type, ir::Value index);
/// A pointer to a table of constants or to a copy.
Place addressable(Context& context, Value value);

/// The HLSL type of a member that holds bit-fields.
const Type* word_type(Context& context, ir::Type member);
Value extract_bits(Context& context, Value word, const Field& bit_field);
/// Gives the new word.
Value insert_bits(Context& context, Value word, const Field& bit_field, Value value);

}  // namespace tepui::hlsl::lowering
