// Types as flat lists of numbers and objects, which is how casts of aggregates and initializer lists see them.
#pragma once

#include "hlsl/check/context.hpp"

namespace tepui::hlsl::check {

enum class LeafMatch : uint8_t { Same, Convertible };

/// Fails if a value of this type has more leaves than the limit.
void check_leaf_count(Context& context, const Type* type, source::Position position);
/// Each is a Single, an Enum or an Object.
std::vector<const Type*> leaves_of(Context& context, const Type* type, source::Position position);
/// Whether the sources have at least the leaves of `to`, and each fits.
bool leaves_fit(Context& context, List<const Type*> sources, const Type* to, LeafMatch match,
                source::Position position);

/// What a literal must be held as, to lose nothing before it becomes each leaf of `type`.
Basic widest_use(const Type* type, const Expression& literal);

}  // namespace tepui::hlsl::check
