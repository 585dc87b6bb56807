// The parts of values: fields, swizzles and subscripts.
#pragma once

#include "hlsl/check/names.hpp"

namespace tepui::hlsl::check {

/// `object.name`, where that is not called.
const Expression* check_member(Context& context, const Expression* object, const syntax::Name& name);
const Expression* check_subscript(Context& context, const Expression* object, const Expression* index,
                                  source::Position position);

/// What `name` means in a struct. Fails if nothing.
Found find_member(Context& context, const Type* structure, const syntax::Name& name);
/// The value of a variable, a constant or a field. `object` is null outside a method and a member access.
const Expression* value_of(Context& context, const Entity& entity, const syntax::Name& name, const Expression* object);

}  // namespace tepui::hlsl::check
