// Checks a declaration of any kind, wherever it stands.
#pragma once

#include "hlsl/check/context.hpp"

namespace tepui::hlsl::check {

/// Returns the variables that a function must declare by a statement. `is_of_loop` is for those that outlive a `for`.
std::vector<const Variable*> check_declaration(Context& context, const syntax::Declaration& declaration,
                                               bool is_of_loop = false);
/// After an error in one, it goes on with the next.
void check_declarations(Context& context, const std::vector<const syntax::Declaration*>& declarations);

/// A member of a template's instance that is defined outside it, with the first list of parameters bound.
void declare_outside_member(Context& context, const syntax::Declaration& declaration);
/// The scope in which the rest of such a definition is read: that of `owner`, with the template parameters bound here.
Scope* scope_of_outside_member(Context& context, Scope& owner);

}  // namespace tepui::hlsl::check
