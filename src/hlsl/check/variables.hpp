// Declares variables of every storage, and the fields of structs.
#pragma once

#include "hlsl/check/attributes.hpp"

namespace tepui::hlsl::check {

/// What one declarator of `declaration` declares, given the type that all of them share.
Declared describe_declared(Context& context, const syntax::Declaration& declaration,
                           const syntax::Declarator& declarator, const QualifiedType& type, AttributePlace place);
Variable& add_variable(Context& context, Declared declared, Storage storage);

/// Returns the variables that a function must declare by a statement.
std::vector<const Variable*> declare_variables(Context& context, const syntax::Declaration& declaration,
                                               bool is_of_loop = false);
/// An instance of a variable template, which no scope names.
Entity instantiate_variable(Context& context, const syntax::Declaration& declaration);
/// A `cbuffer` or a `tbuffer`.
void declare_buffer(Context& context, const syntax::Declaration& declaration);
/// One of the language's own globals, at its first use.
const Variable& add_built_in_variable(Context& context, const syntax::NamePart& name, const Type* type);

}  // namespace tepui::hlsl::check
