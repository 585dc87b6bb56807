#include "hlsl/check/functions.hpp"

#include "hlsl/check/declarations.hpp"
#include "hlsl/check/deduction.hpp"
#include "hlsl/check/resolve_types.hpp"
#include "hlsl/check/statements.hpp"
#include "hlsl/check/structs.hpp"
#include "hlsl/check/variables.hpp"

namespace tepui::hlsl::check {
namespace {

constexpr std::string_view kOperatorsWithoutOverloads[] = {
    "=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "++", "--", ",", "->"};

/// A declaration's result and parameters, with their types resolved.
struct Header {
  Declared result;
  std::vector<Declared> parameters;
};

const syntax::Name& name_of(const syntax::Declaration& function) { return function.declarators.front().name; }

Declared check_parameter(Context& context, const syntax::Declaration& parameter) {
  Declared declared = describe_declared(context, parameter, parameter.declarators.front(),
                                        resolve_type(context, *parameter.type), AttributePlace::Parameter);
  if (has(declared.qualifiers, Qualifiers::Static | Qualifiers::GroupShared | Qualifiers::Extern))
    context.fail(declared.position, "a parameter cannot be 'static', 'groupshared' or 'extern'");
  if (declared.type->kind == TypeKind::String) context.fail(declared.position, "a parameter cannot be a string");
  if (!has(declared.qualifiers, Qualifiers::Out)) declared.qualifiers = declared.qualifiers | Qualifiers::In;
  return declared;
}

Header check_header(Context& context, const syntax::Declaration& declaration) {
  Header header;
  header.result = describe_declared(context, declaration, declaration.declarators.front(),
                                    resolve_type(context, *declaration.type), AttributePlace::Function);
  const Type* const result = header.result.type;
  if (result->kind == TypeKind::String || (result->kind == TypeKind::Array && result->count == 0))
    context.fail(header.result.position, "a function cannot return '{}'", describe(result));
  for (const syntax::Declaration* parameter : declaration.members)
    header.parameters.push_back(check_parameter(context, *parameter));
  return header;
}

std::vector<builtins::Parameter> parameters_of(const Header& header) {
  std::vector<builtins::Parameter> parameters;
  for (const Declared& declared : header.parameters) {
    builtins::Passing passing = builtins::Passing::Value;
    if (has(declared.qualifiers, Qualifiers::Out))
      passing = has(declared.qualifiers, Qualifiers::In) ? builtins::Passing::InOut : builtins::Passing::Out;
    parameters.push_back({.type = declared.type, .passing = passing});
  }
  return parameters;
}

bool has_parameters(const Callable& callable, const Header& header) {
  const auto is_same = [](const builtins::Parameter& a, const builtins::Parameter& b) {
    return a.type == b.type && a.passing == b.passing;
  };
  return std::ranges::equal(callable.parameters, parameters_of(header), is_same);
}

/// Gives the function the names, semantics and attributes of a declaration. Those of an earlier one that it does not
/// repeat stay.
void adopt_header(Context& context, Callable& callable, Header header) {
  Function& function = *callable.function;
  callable.parameters = parameters_of(header);
  for (const Attribute& earlier : function.attributes)
    if (find_attribute(header.result.attributes, earlier.kind) == nullptr) header.result.attributes.push_back(earlier);
  if (header.result.semantic.empty()) header.result.semantic = function.semantic;
  header.result.qualifiers = header.result.qualifiers | function.qualifiers;
  static_cast<Declared&>(function) = std::move(header.result);

  function.parameters.clear();
  if (callable.has_this) {
    const Declared self = {.name = "this",
                           .position = function.position,
                           .type = callable.owner,
                           .qualifiers = Qualifiers::In | Qualifiers::Out};
    function.parameters.push_back(&add_variable(context, self, Storage::This));
  }
  for (Declared& parameter : header.parameters)
    function.parameters.push_back(&add_variable(context, std::move(parameter), Storage::Parameter));
}

void give_function(Context& context, Callable& callable, Header header) {
  Function& function = context.unit.functions.emplace_back();
  function.index = static_cast<uint32_t>(context.unit.functions.size() - 1);
  const std::string prefix =
      callable.owner != nullptr ? callable.owner->structure->name + "." : namespace_prefix(*callable.first.scope);
  const std::string_view name = header.result.name;
  const bool is_operator = std::isalpha(static_cast<unsigned char>(name.front())) == 0 && name.front() != '_';
  function.module_name = format("{}{}{}", prefix, is_operator ? "operator" : "", name);
  callable.function = &function;
  adopt_header(context, callable, std::move(header));
}

void queue_body(Context& context, Callable& callable) {
  if (!std::exchange(callable.is_queued, true)) context.unchecked_bodies.push_back(&callable);
}

Callable& add_callable(Context& context, Scope& scope, const syntax::Declaration& declaration) {
  const syntax::Name& name = name_of(declaration);
  if (name.is_qualified()) context.fail(name.position, "'{}' was not declared with these parameters", spelling(name));
  const auto old = scope.names.find(name.text);
  const bool is_overload = old != scope.names.end() && old->second.kind == EntityKind::Functions;
  Entity& entity = is_overload ? old->second : declare(context, scope, name, {.kind = EntityKind::Functions});
  if (entity.functions.size() >= limits::kOverloads)
    context.stop(name.position, format("'{}' has more than the limit of {} overloads", name.text, limits::kOverloads));
  const Stored stored = {.declaration = &declaration, .scope = context.here.scope};
  Callable& callable = context.callables.emplace_back(Callable{.source = stored, .first = stored});
  if (scope.kind == ScopeKind::Struct) {
    callable.owner = scope.type;
    callable.has_this = !has(declaration.type->qualifiers, Qualifiers::Static);
  }
  callable.is_lazy = context.here.template_depth != 0;
  entity.functions.push_back(&callable);
  return callable;
}

Scope& namespace_around(Scope& inner) {
  Scope* scope = &inner;
  while (scope->kind != ScopeKind::Namespace) scope = scope->parent;
  return *scope;
}

std::vector<Callable*> overloads_in(const Scope& scope, std::string_view name) {
  const auto found = scope.names.find(name);
  return found == scope.names.end() ? std::vector<Callable*>() : found->second.functions;
}

[[noreturn]] void fail_redefinition(Context& context, const syntax::Declaration& declaration, const Callable& earlier,
                                    std::string_view problem) {
  const syntax::Name& name = name_of(declaration);
  context.fail_with_note(name.position, format("'{}' is {}", name.text, problem),
                         name_of(*earlier.source.declaration).position, "the previous declaration is here");
}

/// For a declaration of what `callable` declared before.
void redeclare(Context& context, Callable& callable, const syntax::Declaration& declaration, Header header) {
  if (header.result.type != callable.function->type)
    fail_redefinition(context, declaration, callable, "declared again with another result");
  if (declaration.body == nullptr) return;
  if (callable.function->body != nullptr) fail_redefinition(context, declaration, callable, "defined twice");
  callable.source = {.declaration = &declaration, .scope = context.here.scope};
  adopt_header(context, callable, std::move(header));
  if (!callable.is_lazy || callable.first_use) queue_body(context, callable);
}

void declare_plain(Context& context, Scope& scope, const syntax::Declaration& declaration, bool replaces_definition) {
  Header header = check_header(context, declaration);
  for (Callable* earlier : overloads_in(scope, header.result.name)) {
    if (earlier->is_template() || !has_parameters(*earlier, header)) continue;
    if (earlier->source.declaration->body != nullptr && declaration.body != nullptr && !replaces_definition)
      fail_redefinition(context, declaration, *earlier, "defined twice");
    return redeclare(context, *earlier, declaration, std::move(header));
  }
  Callable& callable = add_callable(context, scope, declaration);
  give_function(context, callable, std::move(header));
  if (!callable.is_lazy) queue_body(context, callable);
}

void declare_function_template(Context& context, Scope& scope, const syntax::Declaration& declaration) {
  for (Callable* earlier : overloads_in(scope, name_of(declaration).text)) {
    if (!earlier->is_template() || !declare_same_template(*earlier->first.declaration, declaration)) continue;
    if (declaration.body == nullptr) return;
    if (earlier->source.declaration->body != nullptr)
      fail_redefinition(context, declaration, *earlier, "defined twice");
    earlier->source = {.declaration = &declaration, .scope = context.here.scope};
    return;
  }
  add_callable(context, scope, declaration);
}

/// `template <> float f<float>(float x) {...}`
void declare_specialization(Context& context, Scope& scope, const syntax::Declaration& declaration) {
  const syntax::Name& name = name_of(declaration);
  const std::vector<Callable*> overloads = overloads_in(scope, name.text);
  // It may be a plain method of an instance of a struct.
  if (std::ranges::none_of(overloads, &Callable::is_template))
    return declare_plain(context, scope, declaration, name.is_qualified());
  Header header = check_header(context, declaration);
  const TemplateArguments written = resolve_template_arguments(context, name);
  Callable* best = nullptr;
  for (Callable* pattern : overloads) {
    const syntax::Declaration& general = *pattern->first.declaration;
    if (!pattern->is_template() || general.members.size() != header.parameters.size()) continue;
    Deduction deduction(context, general.templates.back(), written);
    for (size_t at = 0; at < general.members.size(); ++at)
      deduction.match_type(*general.members[at]->type, general.members[at]->declarators.front().dimensions,
                           header.parameters[at].type);
    deduction.match_type(*general.type, {}, header.result.type);
    Callable* const instance = instantiate_signature(context, *pattern, deduction.arguments(), name.position);
    if (instance == nullptr || !has_parameters(*instance, header)) continue;
    if (best == nullptr || detail_of(general) > detail_of(*best->origin->first.declaration)) best = instance;
  }
  if (best == nullptr) context.fail(name.position, "no template '{}' has this specialization", name.text);
  if (best->is_specialized && best->source.declaration->body != nullptr && declaration.body != nullptr)
    fail_redefinition(context, declaration, *best, "defined twice");
  if (!std::exchange(best->is_specialized, true))
    best->source = {.declaration = &declaration, .scope = context.here.scope};
  best->is_lazy = false;
  redeclare(context, *best, declaration, std::move(header));
}

/// An instance takes its template's definition as late as it can, since that may follow the call.
void find_definition(Context& context, Callable& callable) {
  if (callable.origin == nullptr || callable.is_specialized) return;
  const Stored& general = callable.origin->source;
  if (general.declaration == callable.source.declaration) return;
  Scope* const scope =
      bind_parameters(context, general.declaration->templates.back(), callable.arguments, general.scope);
  callable.source = {.declaration = general.declaration, .scope = scope};
  const Visit visit(context, scope);
  adopt_header(context, callable, check_header(context, *general.declaration));
}

void check_body(Context& context, Callable& callable) {
  const Visit visit(context);
  context.here = {.scope = callable.source.scope, .template_depth = callable.template_depth};
  find_definition(context, callable);
  Function& function = *callable.function;
  const syntax::Statement* const body = callable.source.declaration->body;
  if (body == nullptr || function.body != nullptr) return;

  context.here.scope = context.add_scope(ScopeKind::Block, callable.source.scope);
  context.here.function = &function;
  if (callable.has_this) context.here.self = function.parameters.front();
  require_complete(context, function.type, function.position);
  for (const Variable* parameter : function.parameters) {
    require_complete(context, parameter->type, parameter->position);
    if (parameter->storage == Storage::This || parameter->name.empty()) continue;
    declare(context, *context.here.scope, {.text = parameter->name, .position = parameter->position},
            {.kind = EntityKind::Variable, .variable = parameter, .function = &function});
  }
  function.body = check_function_body(context, *body);
}

}  // namespace

void declare_function(Context& context, const syntax::Declaration& declaration, size_t bound_lists) {
  const syntax::Name& name = name_of(declaration);
  if (std::ranges::find(kOperatorsWithoutOverloads, name.text) != std::end(kOperatorsWithoutOverloads))
    context.fail(name.position, "HLSL does not let '{}' be overloaded", name.text);
  Scope& written = name.is_qualified() ? qualifying_scope(context, name) : declaring_scope(context);
  if (written.kind == ScopeKind::Enum || (written.kind == ScopeKind::Block && declaration.body != nullptr))
    context.fail(name.position, "a function cannot be defined here");
  // A declaration in a block is of a function of the namespace around it.
  Scope& scope = written.kind == ScopeKind::Block ? namespace_around(written) : written;
  const Visit visit(context, name.is_qualified() ? scope_of_outside_member(context, scope) : context.here.scope);
  if (declaration.templates.size() == bound_lists)
    declare_plain(context, scope, declaration, false);
  else if (declaration.templates.back().empty())
    declare_specialization(context, scope, declaration);
  else
    declare_function_template(context, scope, declaration);
}

Callable* instantiate_signature(Context& context, Callable& pattern, const PartialArguments& given,
                                source::Position use) {
  const syntax::Declaration& declaration = *pattern.first.declaration;
  const syntax::TemplateParameters& parameters = declaration.templates.back();
  const Instantiation attempt(context, pattern.first.scope, use);
  context.here.is_trying = true;
  try {
    const TemplateArguments arguments = complete_arguments(context, parameters, given, pattern.first.scope, use);
    const auto [entry, is_new] = pattern.instances.try_emplace(key_of(arguments));
    if (!is_new) return entry->second;
    context.here.scope = bind_parameters(context, parameters, arguments, pattern.first.scope);
    Header header = check_header(context, declaration);
    const Stored stored = {.declaration = &declaration, .scope = context.here.scope};
    Callable& instance = context.callables.emplace_back(Callable{.source = stored,
                                                                 .first = stored,
                                                                 .owner = pattern.owner,
                                                                 .has_this = pattern.has_this,
                                                                 .is_lazy = true,
                                                                 .origin = &pattern,
                                                                 .arguments = arguments});
    give_function(context, instance, std::move(header));
    return entry->second = &instance;
  } catch (const source::Abandoned&) {
    return nullptr;
  }
}

Stored default_argument(const Callable& callable, size_t parameter) {
  for (const Stored& stored : {callable.first, callable.source}) {
    const syntax::Declaration* const declaration = stored.declaration->members[parameter];
    if (declaration->declarators.front().initializer != nullptr)
      return {.declaration = declaration, .scope = stored.scope};
  }
  return {};
}

void note_call(Context& context, Callable& callee, source::Position use) {
  if (!context.here.is_evaluated) return;
  std::vector<const Function*>& callees =
      context.here.function != nullptr ? context.here.function->callees : context.static_callees;
  callees.push_back(callee.function);
  if (callee.first_use) return;
  callee.first_use = use;
  if (!callee.is_lazy) return;
  const Instantiation instantiation(context, callee.source.scope, use);
  callee.template_depth = context.here.template_depth;
  queue_body(context, callee);
}

void check_queued_bodies(Context& context) {
  for (; !context.unchecked_bodies.empty(); context.unchecked_bodies.pop_front()) {
    Callable& callable = *context.unchecked_bodies.front();
    callable.is_queued = false;
    const size_t errors = context.diagnostics.error_count();
    try {
      check_body(context, callable);
    } catch (const source::Abandoned&) {
      // The error has been reported, and the next body does not depend on this one.
    }
    if (!callable.is_lazy || context.diagnostics.error_count() == errors) continue;
    const std::string arguments = callable.origin != nullptr ? describe(callable.arguments) : "";
    const std::string owner = callable.owner != nullptr ? hlsl::describe(callable.owner) + "::" : "";
    context.diagnostics.note(callable.first_use, "in the instantiation of '{}{}{}', asked for here", owner,
                             callable.function->name, arguments);
  }
}

void queue_late_instances(Context& context) {
  for (Callable& callable : context.callables)
    if (callable.origin != nullptr && callable.first_use && callable.source.declaration->body == nullptr)
      queue_body(context, callable);
}

}  // namespace tepui::hlsl::check
