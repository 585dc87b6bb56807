// The types that names and declarators stand for.
#pragma once

#include "hlsl/check/names.hpp"

namespace tepui::hlsl::check {

/// Declares a struct or an enum that is defined in it. `typedef_name` is for one that has no name of its own.
QualifiedType resolve_type(Context& context, const syntax::TypeName& name, std::string_view typedef_name = {});
/// None if `name`, for which `found` was found, is not a type.
std::optional<QualifiedType> type_named(Context& context, const Found& found, const syntax::Name& name);

/// Arrays of `element`. Only the outermost may be without a length.
const Type* with_dimensions(Context& context, const Type* element, const syntax::Dimensions& dimensions,
                            source::Position position);
const Type* array_of(Context& context, const Type* element, uint64_t length, source::Position position);

/// How many levels of arrays, structs and objects it has. Fails past the limit.
uint32_t check_nesting(Context& context, const Type* type, source::Position position);
/// In bytes, with each number aligned to its own size.
uint32_t size_of(Context& context, const Type* type, source::Position position);

}  // namespace tepui::hlsl::check
