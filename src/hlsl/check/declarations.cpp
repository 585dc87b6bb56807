#include "hlsl/check/declarations.hpp"

#include "hlsl/check/conversions.hpp"
#include "hlsl/check/expressions.hpp"
#include "hlsl/check/functions.hpp"
#include "hlsl/check/resolve_types.hpp"
#include "hlsl/check/variables.hpp"

namespace tepui::hlsl::check {
namespace {

void declare_typedefs(Context& context, const syntax::Declaration& declaration) {
  check_attributes(context, declaration.attributes, AttributePlace::None);
  const std::string_view first_name = declaration.declarators.empty() ? "" : declaration.declarators.front().name.text;
  const QualifiedType shared = resolve_type(context, *declaration.type, first_name);
  for (const syntax::Declarator& declarator : declaration.declarators) {
    if (declarator.initializer != nullptr)
      context.fail(declarator.initializer->position, "a typedef cannot have an initializer");
    QualifiedType type = shared;
    type.type = with_dimensions(context, shared.type, declarator.dimensions, declarator.name.position);
    declare(context, declaring_scope(context), declarator.name, {.kind = EntityKind::Type, .type = type});
  }
}

/// Opens it again if it exists.
Scope* open_namespace(Context& context, Scope& parent, const syntax::NamePart& name) {
  const auto old = parent.names.find(name.text);
  if (old != parent.names.end() && old->second.kind == EntityKind::Namespace) return old->second.scope;
  Scope* const scope = context.add_scope(ScopeKind::Namespace, &parent);
  scope->name = name.text;
  declare(context, parent, name, {.kind = EntityKind::Namespace, .scope = scope});
  if (name.text.empty()) include(parent, *scope);
  return scope;
}

void declare_namespace(Context& context, const syntax::Declaration& declaration) {
  Scope* scope = context.here.scope;
  if (scope->kind != ScopeKind::Namespace)
    context.fail(declaration.position, "a namespace cannot be in a function or a struct");
  for (const syntax::NamePart& part : declaration.name.scopes) scope = open_namespace(context, *scope, part);
  const Visit visit(context, open_namespace(context, *scope, declaration.name));
  check_declarations(context, declaration.members);
}

void check_using(Context& context, const syntax::Declaration& declaration) {
  const syntax::Name& name = declaration.name;
  const Found found = look_up(context, name);
  Scope& scope = declaring_scope(context);
  if (found.entity == nullptr) fail_undeclared(context, name, "'using' of the undeclared name");
  if (declaration.kind == syntax::DeclarationKind::UsingNamespace) {
    if (found.entity->kind != EntityKind::Namespace || scope.kind == ScopeKind::Struct)
      context.fail(name.position, "'{}' is not a namespace that can be used here", name.text);
    return include(scope, *found.entity->scope);
  }
  const auto old = scope.names.find(name.text);
  if (old == scope.names.end() || old->second.functions.empty() || found.functions.empty()) {
    declare(context, scope, name, *found.entity);
    return;
  }
  std::vector<Callable*>& functions = old->second.functions;
  for (Callable* function : found.functions)
    if (std::ranges::find(functions, function) == functions.end()) functions.push_back(function);
}

void check_static_assert(Context& context, const syntax::Declaration& declaration) {
  const Expression* const condition = to_condition(context, check_expression(context, *declaration.condition));
  if (constant_integer(context, *condition, "the condition of a static assertion") != 0) return;
  context.fail(declaration.position, "static assertion failed{}{}", declaration.message.empty() ? "" : ": ",
               declaration.message);
}

void check_template(Context& context, const syntax::Declaration& declaration) {
  if (declaring_scope(context).kind == ScopeKind::Block)
    context.fail(declaration.position, "a template cannot be declared in a function");
  if (declaration.kind != syntax::DeclarationKind::Struct && declaration.declarators.size() != 1)
    context.fail(declaration.position, "a template must declare one struct, function, alias or variable");
  if (declaration.kind != syntax::DeclarationKind::Struct && keep_outside_member(context, declaration)) return;
  if (declaration.kind == syntax::DeclarationKind::Function) return declare_function(context, declaration, 0);
  const bool defines_member = declaration.kind == syntax::DeclarationKind::Variables &&
                              !declaration.declarators.front().name.has_arguments &&
                              declaration.templates.back().empty();
  if (defines_member)
    declare_variables(context, declaration);
  else
    declare_template(context, declaration);
}

std::vector<const Variable*> check_by_kind(Context& context, const syntax::Declaration& declaration, bool is_of_loop) {
  using Kind = syntax::DeclarationKind;
  if (!declaration.templates.empty()) {
    check_template(context, declaration);
    return {};
  }
  switch (declaration.kind) {
    case Kind::Variables: return declare_variables(context, declaration, is_of_loop);
    case Kind::Typedef: declare_typedefs(context, declaration); break;
    case Kind::Function: declare_function(context, declaration, 0); break;
    case Kind::Buffer: declare_buffer(context, declaration); break;
    case Kind::Namespace: declare_namespace(context, declaration); break;
    case Kind::UsingNamespace:
    case Kind::Using: check_using(context, declaration); break;
    case Kind::StaticAssert: check_static_assert(context, declaration); break;
    case Kind::Struct:
    case Kind::Enum: TEPUI_ASSERT(!"a struct or enum that is no template is part of a type");
  }
  return {};
}

}  // namespace

std::vector<const Variable*> check_declaration(Context& context, const syntax::Declaration& declaration,
                                               bool is_of_loop) {
  const Step step(context, declaration.position);
  try {
    return check_by_kind(context, declaration, is_of_loop);
  } catch (const source::Abandoned&) {
    for (const syntax::Declarator& declarator : declaration.declarators)
      if (!declarator.name.is_qualified() && declaration.kind != syntax::DeclarationKind::Buffer)
        declaring_scope(context).names.try_emplace(declarator.name.text);
    throw;
  }
}

void check_declarations(Context& context, const std::vector<const syntax::Declaration*>& declarations) {
  for (const syntax::Declaration* declaration : declarations) {
    try {
      check_declaration(context, *declaration);
    } catch (const source::Abandoned&) {
      // The error has been reported, and what the declaration names is Faulty.
    }
    if (context.here.scope->kind == ScopeKind::Namespace) check_queued_bodies(context);
  }
}

void declare_outside_member(Context& context, const syntax::Declaration& declaration) {
  if (declaration.kind == syntax::DeclarationKind::Function)
    declare_function(context, declaration, 1);
  else
    declare_variables(context, declaration);
}

Scope* scope_of_outside_member(Context& context, Scope& owner) {
  if (context.here.scope->kind != ScopeKind::Template) return &owner;
  Scope* const scope = context.add_scope(ScopeKind::Template, &owner);
  scope->names = context.here.scope->names;
  return scope;
}

}  // namespace tepui::hlsl::check
