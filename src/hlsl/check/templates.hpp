// Templates of structs, aliases and variables, and the binding of template parameters, which functions share.
//
// An instantiation checks the template's syntax again, in a scope where its parameters name the arguments.
#pragma once

#include "hlsl/check/names.hpp"

namespace tepui::hlsl::check {

/// Those that are not known yet are none.
using PartialArguments = std::vector<std::optional<TemplateArgument>>;

TemplateArguments resolve_template_arguments(Context& context, const syntax::NamePart& name);
InstanceKey key_of(const TemplateArguments& arguments);
std::string describe(const TemplateArguments& arguments);

/// Gives each parameter its argument or its default, converted to the parameter's type. `scope` is the template's.
TemplateArguments complete_arguments(Context& context, const syntax::TemplateParameters& parameters,
                                     const PartialArguments& given, Scope* scope, source::Position use);
/// A scope within `parent` where the parameters name the arguments.
Scope* bind_parameters(Context& context, const syntax::TemplateParameters& parameters,
                       const TemplateArguments& arguments, Scope* parent);

/// A template, or a specialization of one.
void declare_template(Context& context, const syntax::Declaration& declaration);
/// The instance that `name` asks for if `entity` is a template, and otherwise `entity`.
const Entity& with_template_arguments(Context& context, const Entity& entity, const syntax::NamePart& name);
/// Declares the members of a struct that is an instance, unless that has begun. Does nothing for any other type.
void instantiate_struct(Context& context, const Type* type, source::Position use);

/// If the declaration defines a member of a template's every instance, keeps it for them and returns true.
bool keep_outside_member(Context& context, const syntax::Declaration& declaration);

}  // namespace tepui::hlsl::check
