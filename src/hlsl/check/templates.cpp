#include "hlsl/check/templates.hpp"

#include "hlsl/check/conversions.hpp"
#include "hlsl/check/declarations.hpp"
#include "hlsl/check/deduction.hpp"
#include "hlsl/check/expressions.hpp"
#include "hlsl/check/nodes.hpp"
#include "hlsl/check/resolve_types.hpp"
#include "hlsl/check/structs.hpp"
#include "hlsl/check/variables.hpp"
#include "hlsl/tree/constants.hpp"

namespace tepui::hlsl::check {
namespace {

const syntax::Name& declared_name(const syntax::Declaration& declaration) {
  return declaration.declarators.empty() ? declaration.name : declaration.declarators.front().name;
}

TemplateArgument resolve_argument(Context& context, const syntax::TemplateArgument& argument) {
  const syntax::Name* name = nullptr;
  if (argument.type != nullptr && !argument.type->name.text.empty()) name = &argument.type->name;
  if (argument.value != nullptr && argument.value->kind == syntax::ExpressionKind::Name) name = argument.value->name;
  const Found found = name != nullptr ? look_up(context, *name) : Found();

  const bool is_value = found.entity != nullptr &&
                        (found.entity->kind == EntityKind::Variable || found.entity->kind == EntityKind::Constant);
  std::optional<QualifiedType> type;
  if (argument.type != nullptr && !is_value)
    type = resolve_type(context, *argument.type);
  else if (name != nullptr)
    type = type_named(context, found, *name);
  if (type) {
    const MatrixOrder usual = context.options.packs_rows ? MatrixOrder::RowMajor : MatrixOrder::ColumnMajor;
    const MatrixOrder implied = argument.type != nullptr ? argument.type->pragma_order.value_or(usual) : usual;
    return {.type = type->type, .order = type->order.value_or(implied)};
  }
  const Expression* const value =
      name != nullptr ? check_name(context, *name) : check_expression(context, *argument.value);
  return {.number = constant_integer(context, *value, "a template's argument")};
}

/// Declares the parameter in the current scope. Returns the argument as the parameter's type holds it.
TemplateArgument bind_parameter(Context& context, const syntax::TemplateParameter& parameter,
                                const TemplateArgument& argument, source::Position use) {
  const bool wants_type = parameter.value_type == nullptr;
  if (wants_type != (argument.type != nullptr))
    context.fail_with_note(use, format("the template's argument must be a {}", wants_type ? "type" : "value"),
                           parameter.position, "for this parameter");
  Entity entity = {.kind = EntityKind::Type, .type = {.type = argument.type}};
  TemplateArgument bound = {.type = argument.type};
  if (!wants_type) {
    const Type* const type = resolve_type(context, *parameter.value_type).type;
    if ((type->kind != TypeKind::Single && type->kind != TypeKind::Enum) || is_float(type->basic))
      context.fail(parameter.position, "a template's value must be an integer, a bool or an enum");
    const uint64_t bits = *convert_bits(static_cast<uint64_t>(argument.number), Basic::Int64, type->basic);
    bound.number = integer_value(bits, type->basic);
    entity = {.kind = EntityKind::Constant, .constant = make_constant(context, type, bits, parameter.position)};
  }
  if (!parameter.name.empty())
    declare(context, *context.here.scope, {.text = parameter.name, .position = parameter.position}, entity);
  return bound;
}

/// The primary template or a specialization, with its own parameters bound.
Stored choose_definition(Context& context, const Template& pattern, const TemplateArguments& arguments,
                         source::Position use) {
  Stored best;
  int best_detail = 0;
  bool is_ambiguous = false;
  for (const Stored& candidate : pattern.specializations) {
    const syntax::TemplateParameters& parameters = candidate.declaration->templates.back();
    const syntax::Name& name = declared_name(*candidate.declaration);
    Deduction deduction(context, parameters);
    if (!deduction.match_arguments(name.arguments, arguments)) continue;
    Scope* scope = nullptr;
    try {
      const Instantiation attempt(context, candidate.scope, use);
      context.here.is_trying = true;
      scope = bind_parameters(context, parameters,
                              complete_arguments(context, parameters, deduction.arguments(), candidate.scope, use),
                              candidate.scope);
      context.here.scope = scope;
      const TemplateArguments written = resolve_template_arguments(context, name);
      if (complete_arguments(context, *pattern.parameters, {written.begin(), written.end()}, pattern.primary.scope,
                             use) != arguments)
        continue;
    } catch (const source::Abandoned&) {
      continue;
    }
    const int detail = parameters.empty() ? INT32_MAX : detail_of(name.arguments, parameters);
    const bool redeclares = best.declaration != nullptr && best.declaration->kind == syntax::DeclarationKind::Struct &&
                            !best.declaration->is_definition;
    if (best.declaration != nullptr && detail < best_detail) continue;
    is_ambiguous = best.declaration != nullptr && detail == best_detail && !redeclares;
    best = {.declaration = candidate.declaration, .scope = scope};
    best_detail = detail;
  }
  if (is_ambiguous)
    context.fail_with_note(use, "more than one specialization of the template fits", best.declaration->position,
                           "this is one");
  if (best.declaration != nullptr) return best;
  const Stored& primary = pattern.primary;
  return {.declaration = primary.declaration,
          .scope = bind_parameters(context, primary.declaration->templates.back(), arguments, primary.scope)};
}

Entity make_instance(Context& context, Template& pattern, const TemplateArguments& arguments, source::Position use) {
  const syntax::Declaration& primary = *pattern.primary.declaration;
  if (primary.kind == syntax::DeclarationKind::Struct) {
    const Type* const type = add_struct(context, primary.name, pattern.primary.scope);
    Record& record = context.record(type);
    record.pattern = &pattern;
    record.arguments = arguments;
    record.structure->full_name += describe(arguments);
    return {.kind = EntityKind::Type, .position = primary.name.position, .type = {.type = type}};
  }
  const Stored chosen = choose_definition(context, pattern, arguments, use);
  const Instantiation instantiation(context, chosen.scope, use);
  const syntax::Declaration& declaration = *chosen.declaration;
  if (declaration.kind == syntax::DeclarationKind::Variables) return instantiate_variable(context, declaration);
  QualifiedType type = resolve_type(context, *declaration.type);
  type.type = with_dimensions(context, type.type, declaration.declarators.front().dimensions, use);
  return {.kind = EntityKind::Type, .position = declaration.position, .type = type};
}

void apply_outside_member(Context& context, const Stored& member, const Type* instance) {
  const syntax::Declaration& declaration = *member.declaration;
  const Record& record = context.record(instance);
  if (declaration.templates.front().size() != record.arguments.size())
    context.fail(declaration.position, "a member of a partial specialization must be defined within it");
  Scope* const scope = bind_parameters(context, declaration.templates.front(), record.arguments, member.scope);
  const Instantiation instantiation(context, scope, declaration.position);
  declare_outside_member(context, declaration);
}

}  // namespace

TemplateArguments resolve_template_arguments(Context& context, const syntax::NamePart& name) {
  TemplateArguments arguments;
  for (const syntax::TemplateArgument& argument : name.arguments)
    arguments.push_back(resolve_argument(context, argument));
  return arguments;
}

InstanceKey key_of(const TemplateArguments& arguments) {
  InstanceKey key;
  for (const TemplateArgument& argument : arguments)
    key.push_back(argument.type != nullptr ? argument.type->index : argument.number);
  return key;
}

std::string describe(const TemplateArguments& arguments) {
  // Names would otherwise double in length with each level of `Pair<T, T>`.
  constexpr size_t kLongest = 200;
  std::string text;
  for (const TemplateArgument& argument : arguments) {
    if (!text.empty()) text += ", ";
    text += argument.type != nullptr ? hlsl::describe(argument.type) : std::to_string(argument.number);
  }
  return text.size() > kLongest ? "<...>" : "<" + text + ">";
}

TemplateArguments complete_arguments(Context& context, const syntax::TemplateParameters& parameters,
                                     const PartialArguments& given, Scope* scope, source::Position use) {
  if (given.size() > parameters.size())
    context.fail(use, "too many template arguments: {} for {}", given.size(), parameters.size());
  const Step step(context, use);
  const Instantiation instantiation(context, context.add_scope(ScopeKind::Template, scope), use);
  TemplateArguments arguments;
  for (const syntax::TemplateParameter& parameter : parameters) {
    std::optional<TemplateArgument> argument = arguments.size() < given.size() ? given[arguments.size()] : std::nullopt;
    if (!argument && parameter.fallback) argument = resolve_argument(context, *parameter.fallback);
    if (!argument)
      context.fail_with_note(use, "too few template arguments", parameter.position, "there is none for this parameter");
    arguments.push_back(bind_parameter(context, parameter, *argument, use));
  }
  return arguments;
}

Scope* bind_parameters(Context& context, const syntax::TemplateParameters& parameters,
                       const TemplateArguments& arguments, Scope* parent) {
  const Visit visit(context, context.add_scope(ScopeKind::Template, parent));
  for (size_t at = 0; at < parameters.size(); ++at)
    bind_parameter(context, parameters[at], arguments[at], parameters[at].position);
  return context.here.scope;
}

void declare_template(Context& context, const syntax::Declaration& declaration) {
  const syntax::Name& name = declared_name(declaration);
  const Stored stored = {.declaration = &declaration, .scope = context.here.scope};
  if (name.has_arguments) {
    const Entity* const entity = look_up(context, name).entity;
    Template* pattern = entity != nullptr ? entity->pattern : nullptr;
    if (pattern == nullptr || pattern->primary.declaration->kind != declaration.kind)
      context.fail(name.position, "'{}' is not a template that this can specialize", name.text);
    if (pattern->specializations.size() >= limits::kOverloads)
      context.stop(name.position,
                   format("'{}' has more than the limit of {} specializations", name.text, limits::kOverloads));
    pattern->specializations.push_back(stored);
    return;
  }
  const syntax::TemplateParameters& parameters = declaration.templates.back();
  if (parameters.empty() || name.text.empty())
    context.fail(declaration.position, "a template needs a name and parameters");
  Scope& scope = declaring_scope(context);
  const auto old = scope.names.find(name.text);
  Template* const earlier = old != scope.names.end() ? old->second.pattern : nullptr;
  const auto is_forward = [](const syntax::Declaration& one) {
    return one.kind == syntax::DeclarationKind::Struct && !one.is_definition;
  };
  if (earlier != nullptr && earlier->parameters->size() == parameters.size() &&
      earlier->primary.declaration->kind == declaration.kind) {
    if (is_forward(declaration)) return;
    if (is_forward(*earlier->primary.declaration)) {
      earlier->primary = stored;
      if (parameters.back().fallback) earlier->parameters = &parameters;
      return;
    }
  }
  Template& pattern = context.templates.emplace_back(Template{.primary = stored, .parameters = &parameters});
  declare(context, scope, name, {.kind = EntityKind::Template, .pattern = &pattern});
}

const Entity& with_template_arguments(Context& context, const Entity& entity, const syntax::NamePart& name) {
  // Within an instance its name is the instance, and with arguments the template.
  if (entity.kind != EntityKind::Template && !name.has_arguments) return entity;
  if (entity.pattern == nullptr) context.fail(name.position, "'{}' is not a template", name.text);
  Template& pattern = *entity.pattern;
  const TemplateArguments written = resolve_template_arguments(context, name);
  const TemplateArguments arguments = complete_arguments(context, *pattern.parameters, {written.begin(), written.end()},
                                                         pattern.primary.scope, name.position);
  InstanceKey key = key_of(arguments);
  if (const auto found = pattern.instances.find(key); found != pattern.instances.end()) return found->second;
  Entity instance = make_instance(context, pattern, arguments, name.position);
  return pattern.instances.try_emplace(std::move(key), std::move(instance)).first->second;
}

void instantiate_struct(Context& context, const Type* type, source::Position use) {
  const auto found = context.records.find(type);
  if (found == context.records.end() || found->second.pattern == nullptr || found->second.is_begun) return;
  Record& record = found->second;
  Template& pattern = *record.pattern;
  const Stored chosen = choose_definition(context, pattern, record.arguments, use);
  if (!chosen.declaration->is_definition) return;

  const Instantiation instantiation(context, chosen.scope, use);
  context.here.is_trying = false;
  const size_t errors = context.diagnostics.error_count();
  record.scope->parent = chosen.scope;
  declare(context, *record.scope, chosen.declaration->name,
          {.kind = EntityKind::Type, .type = {.type = type}, .pattern = &pattern});
  define_struct(context, type, *chosen.declaration);
  if (chosen.declaration == pattern.primary.declaration) {
    pattern.complete_instances.push_back(type);
    for (const Stored& member : pattern.outside_members) apply_outside_member(context, member, type);
  }
  if (context.diagnostics.error_count() != errors)
    context.diagnostics.note(use, "in the instantiation of '{}', asked for here", hlsl::describe(type));
}

bool keep_outside_member(Context& context, const syntax::Declaration& declaration) {
  const syntax::Name& name = declared_name(declaration);
  if (declaration.templates.front().empty() || name.scopes.empty() || !name.scopes.back().has_arguments) return false;
  syntax::Name owner = name;
  static_cast<syntax::NamePart&>(owner) = owner.scopes.back();
  owner.scopes.pop_back();
  const Entity* const entity = look_up(context, owner).entity;
  if (entity == nullptr || entity->pattern == nullptr)
    context.fail(owner.position, "'{}' is not a template", owner.text);
  Template& pattern = *entity->pattern;
  const Stored member = {.declaration = &declaration, .scope = context.here.scope};
  pattern.outside_members.push_back(member);
  for (const Type* instance : std::vector(pattern.complete_instances)) apply_outside_member(context, member, instance);
  return true;
}

}  // namespace tepui::hlsl::check
