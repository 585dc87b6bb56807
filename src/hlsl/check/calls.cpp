#include "hlsl/check/calls.hpp"

#include "hlsl/builtins/functions.hpp"
#include "hlsl/builtins/objects.hpp"
#include "hlsl/check/conversions.hpp"
#include "hlsl/check/expressions.hpp"
#include "hlsl/check/functions.hpp"
#include "hlsl/check/initializers.hpp"
#include "hlsl/check/literals.hpp"
#include "hlsl/check/members.hpp"
#include "hlsl/check/operators.hpp"
#include "hlsl/check/overloads.hpp"
#include "hlsl/check/resolve_types.hpp"
#include "hlsl/check/structs.hpp"
#include "hlsl/tree/constants.hpp"
#include "ir/evaluate.hpp"

namespace tepui::hlsl::check {
namespace {

using builtins::Passing;

// Arguments

const Expression* pass_output(Context& context, const Expression* place, const builtins::Parameter& parameter) {
  // DXC lets a global resource be passed so. It is an error only if the callee assigns to it.
  const ObjectInfo* const object = innermost(place->type)->object;
  const bool lends_resource =
      parameter.passing == Passing::InOut && place->is_place && object != nullptr && object->is_descriptor();
  if (!lends_resource) require_writable(context, *place, "an 'out' or 'inout' argument");
  if (path_to_base(place->type, parameter.type)) place = make_base(context, place, parameter.type);
  const source::Position position = place->position;
  Operands operands = {place,
                       convert(context, make(context, ExpressionKind::Given, parameter.type, position), place->type)};
  if (parameter.passing == Passing::InOut)
    operands.push_back(convert(context, make(context, ExpressionKind::Held, place->type, position), parameter.type));
  return make(context, ExpressionKind::Output, parameter.type, position, std::move(operands));
}

const Expression* pass(Context& context, const Expression* argument, const builtins::Parameter& parameter) {
  require_complete(context, parameter.type, argument->position);
  if (parameter.type->kind == TypeKind::Object && parameter.type->object->needs_subscript())
    context.fail(argument->position, "a descriptor heap, or a texture's 'mips' or 'sample', needs a subscript here");
  if (parameter.passing == Passing::Value) return convert(context, argument, parameter.type);
  if (parameter.passing != Passing::Reference) return pass_output(context, argument, parameter);
  if (!argument->is_place || argument->type != parameter.type)
    context.fail(argument->position, "this argument must be a variable or an element of type '{}'",
                 describe(parameter.type));
  return argument;
}

CallSite make_site(Context& context, const syntax::NamePart& name, Operands arguments) {
  CallSite site = {.name = name.text, .position = name.position, .arguments = std::move(arguments)};
  if (name.has_arguments) site.template_arguments = resolve_template_arguments(context, name);
  return site;
}

// The source's own functions

const Expression* pass_default(Context& context, const Callable& callee, size_t at, source::Position use) {
  const Stored parameter = default_argument(callee, at);
  const Whereabouts caller = context.here;
  const Instantiation instantiation(context, parameter.scope, use);
  // What it calls is called by the caller.
  context.here.function = caller.function;
  context.here.is_evaluated = caller.is_evaluated;
  if (callee.parameters[at].passing != Passing::Value)
    context.fail(use, "an 'out' or 'inout' parameter cannot take its default");
  return check_initializer(context, *parameter.declaration->declarators.front().initializer,
                           callee.parameters[at].type);
}

/// `object` may be null.
const Expression* call_function(Context& context, Callable& callee, const CallSite& site, const Expression* object) {
  Operands operands;
  if (callee.has_this) {
    if (object == nullptr) context.fail(site.position, "the method '{}' needs an object", site.name);
    operands.push_back(make_base(context, object, callee.owner));
  }
  for (size_t at = 0; at < callee.parameters.size(); ++at)
    operands.push_back(at < site.arguments.size() ? pass(context, site.arguments[at], callee.parameters[at])
                                                  : pass_default(context, callee, at, site.position));
  require_complete(context, callee.function->type, site.position);
  note_call(context, callee, site.position);
  Expression* const call =
      make(context, ExpressionKind::Call, callee.function->type, site.position, std::move(operands));
  call->function = callee.function;
  return callee.has_this || object == nullptr ? call : after_effects_of(context, object, call);
}

/// C++ also looks for a function in the namespaces of its arguments' types.
void add_associated(Context& context, const CallSite& site, std::vector<Callable*>& functions) {
  for (const Expression* argument : site.arguments) {
    if (argument->type->structure == nullptr || !context.records.contains(argument->type)) continue;
    const Scope* scope = context.record(argument->type).scope;
    while (scope->kind != ScopeKind::Namespace) scope = scope->parent;
    const auto found = scope->names.find(site.name);
    if (found == scope->names.end()) continue;
    for (Callable* function : found->second.functions)
      if (std::ranges::find(functions, function) == functions.end()) functions.push_back(function);
  }
}

// The language's own functions

/// Makes the arguments what the tables know: an enum is its integer.
builtins::Request make_request(Context& context, CallSite& site) {
  for (const Expression*& argument : site.arguments) argument = decay_enum(context, argument);
  List<TemplateArgument> template_arguments;
  if (site.template_arguments) template_arguments = *site.template_arguments;
  for (const TemplateArgument& argument : template_arguments)
    if (argument.type != nullptr) require_complete(context, argument.type, site.position);
  return {.types = context.types,
          .options = context.options,
          .name = site.name,
          .arguments = site.arguments,
          .template_arguments = template_arguments};
}

Expression* call_built_in(Context& context, const builtins::Match& match, const CallSite& site, ExpressionKind kind,
                          const Expression* object) {
  std::string problem = match.problem;
  if (!match.signature || !passing_cost(context, match.signature->parameters, site.arguments, problem)) {
    if (context.here.is_trying) throw source::Abandoned();
    context.diagnostics.error(site.position, "no matching function for the call '{}'{}{}", describe(site),
                              problem.empty() ? "" : ": ", problem);
    for (const std::string& candidate : match.candidates)
      context.diagnostics.note({}, "a candidate is '{}'", candidate);
    throw source::Abandoned();
  }
  const builtins::Signature& signature = *match.signature;
  Operands operands;
  if (object != nullptr) operands.push_back(object);
  for (size_t at = 0; at < site.arguments.size(); ++at)
    operands.push_back(pass(context, site.arguments[at], signature.parameters[at]));
  Expression* const call = make(context, kind, signature.result, site.position, std::move(operands));
  call->builtin = signature.function;
  call->method = signature.method;
  call->is_place = signature.gives_place || kind == ExpressionKind::Subscript;
  call->is_writable = signature.gives_place;
  return call;
}

/// The call as an expression of a literal type, or null if it is none. As in DXC, `sqrt(2.0)` and `select(c, 1, 0)`
/// take their types from their uses.
const Expression* call_on_literals(Context& context, const builtins::Signature& signature, const CallSite& site) {
  const Operands& arguments = site.arguments;
  const Basic parameter = signature.result->basic;
  const Basic literal = is_float(parameter) ? Basic::LiteralFloat : Basic::LiteralInt;
  if (!signature.result->is_numeric() || parameter == Basic::Bool) return nullptr;
  const Type* const type = context.types.with_basic(signature.result, literal);
  if (signature.function->operation == builtins::Operation::Select) {
    if (!has_literal_type(*arguments[1]) || !has_literal_type(*arguments[2])) return nullptr;
    return make(context, ExpressionKind::Select, type, site.position,
                {pass(context, arguments[0], signature.parameters[0]), convert(context, arguments[1], type),
                 convert(context, arguments[2], type)});
  }

  const std::optional<ir::Op> op = builtins::elementwise_opcode(*signature.function, literal);
  if (!op || op == ir::Op::Bitcast) return nullptr;
  std::vector<uint64_t> operands;
  for (const Expression* argument : arguments) {
    if (argument->kind != ExpressionKind::Constant || !has_literal_type(*argument)) return nullptr;
    operands.push_back(convert_bits(argument->bits, argument->type->basic, literal).value_or(0));
  }
  const ir::Shape shape = {.kind = info(literal).kind, .bits = info(literal).bits, .length = 1};
  const std::optional<uint64_t> bits = ir::evaluate(*op, shape, shape, operands);
  return bits ? make_constant(context, type, *bits, site.position) : nullptr;
}

const Expression* construct_object(Context& context, const Type* type, source::Position position, Operands arguments) {
  CallSite site = {.name = type->object->name, .position = position, .arguments = std::move(arguments)};
  const builtins::Match match = builtins::match_method(type, make_request(context, site));
  return call_built_in(context, match, site, ExpressionKind::MethodCall, nullptr);
}

// Callees

/// The source's functions overload the language's, and win at the same cost.
const Expression* call_overloaded(Context& context, const Found& found, const CallSite& site) {
  const Ranking ranking(context, site, found.functions);
  const bool is_member = !found.functions.empty() && found.functions.front()->owner != nullptr;
  const bool is_settled = ranking.best_cost() == 0 || (is_member && ranking.best_cost());
  if (!is_settled && builtins::is_function(found.built_in_name)) {
    CallSite built_in = site;
    built_in.name = found.built_in_name;
    const builtins::Match match = builtins::match_function(make_request(context, built_in));
    std::string problem;
    const std::optional<uint64_t> cost =
        match.signature && !found.functions.empty()
            ? passing_cost(context, match.signature->parameters, built_in.arguments, problem)
            : std::nullopt;
    if (found.functions.empty() || (cost && *cost < ranking.best_cost().value_or(UINT64_MAX))) {
      const Expression* const literal =
          match.signature ? call_on_literals(context, *match.signature, built_in) : nullptr;
      return literal != nullptr ? literal
                                : call_built_in(context, match, built_in, ExpressionKind::BuiltinCall, nullptr);
    }
  }
  Callable& callee = ranking.choose();
  return call_function(context, callee, site, callee.has_this ? current_object(context, site.position) : nullptr);
}

const Expression* call_value(Context& context, const Expression* callee, Operands arguments) {
  arguments.insert(arguments.begin(), callee);
  if (const Expression* call = call_operator(context, "()", arguments, callee->position)) return call;
  context.fail(callee->position, "a value of type '{}' cannot be called", describe(callee->type));
}

const Expression* call_name(Context& context, const syntax::Name& name, Operands arguments) {
  Found found = look_up(context, name);
  if (found.entity != nullptr && found.functions.empty() && found.entity->kind != EntityKind::Type &&
      found.entity->kind != EntityKind::Template) {
    // A variable may be named after the built-in function that gives its value: `float length = length(v);`.
    const Expression* const value = check_name(context, name);
    if (value->type->kind == TypeKind::Struct || !builtins::is_function(name.text))
      return call_value(context, value, std::move(arguments));
    found = {.built_in_name = std::string(name.text)};
  }
  if (const std::optional<QualifiedType> type = type_named(context, found, name)) {
    if (type->type->kind == TypeKind::Object)
      return construct_object(context, type->type, name.position, std::move(arguments));
    return construct(context, type->type, arguments, name.position);
  }
  const CallSite site = make_site(context, name, std::move(arguments));
  if (!name.is_qualified() && (found.functions.empty() || found.functions.front()->owner == nullptr))
    add_associated(context, site, found.functions);
  if (found.functions.empty() && !builtins::is_function(found.built_in_name))
    fail_undeclared(context, name, "use of undeclared function");
  return call_overloaded(context, found, site);
}

const Expression* call_member(Context& context, const Expression* object, const syntax::Name& name,
                              Operands arguments) {
  object = open_contents(context, object);
  if (object->type->kind == TypeKind::Object) return call_object_method(context, object, name, std::move(arguments));
  if (object->type->kind != TypeKind::Struct)
    context.fail(name.position, "no method named '{}' in '{}'", name.text, describe(object->type));
  const Found found = find_member(context, object->type, name);
  if (found.functions.empty()) return call_value(context, check_member(context, object, name), std::move(arguments));
  const CallSite site = make_site(context, name, std::move(arguments));
  return call_function(context, Ranking(context, site, found.functions).choose(), site, object);
}

bool is_plain_place(const Expression& value) {
  if (value.kind == ExpressionKind::Variable || value.kind == ExpressionKind::Constant) return true;
  const bool is_part = value.kind == ExpressionKind::Field || value.kind == ExpressionKind::Element ||
                       value.kind == ExpressionKind::Contents;
  return is_part &&
         std::ranges::all_of(value.operands, [](const Expression* operand) { return is_plain_place(*operand); });
}

}  // namespace

const Expression* after_effects_of(Context& context, const Expression* object, const Expression* value) {
  return is_plain_place(*object) ? value
                                 : make(context, ExpressionKind::Comma, value->type, value->position, {object, value});
}

const Expression* call_object_method(Context& context, const Expression* object, const syntax::NamePart& name,
                                     Operands arguments) {
  CallSite site = make_site(context, name, std::move(arguments));
  const builtins::Match match = builtins::match_method(object->type, make_request(context, site));
  if (!match.signature && match.candidates.empty() && !match.problem.empty())
    context.fail(name.position, "{}", match.problem);
  return call_built_in(context, match, site, ExpressionKind::MethodCall, object);
}

const Expression* subscript_object(Context& context, const Expression* object, const Expression* index,
                                   source::Position position) {
  CallSite site = {.name = "operator[]", .position = position, .arguments = {index}};
  const builtins::Match match = builtins::match_subscript(object->type, make_request(context, site));
  if (!match.signature && !match.problem.empty()) context.fail(position, "{}", match.problem);
  return call_built_in(context, match, site, ExpressionKind::Subscript, object);
}

const Expression* call_operator(Context& context, std::string_view symbol, List<const Expression*> operands,
                                source::Position position) {
  const auto is_users = [](const Expression* operand) {
    return operand->type->structure != nullptr || operand->type->kind == TypeKind::Object;
  };
  if (std::ranges::none_of(operands, is_users)) return nullptr;
  syntax::Name name;
  name.text = symbol;
  name.position = position;
  const std::string shown = format("operator{}", symbol);

  const Expression* const object = open_contents(context, operands.front());
  if (object->type->kind == TypeKind::Struct) {
    const Found members = look_up_member(context, members_of(context, object->type, position), name);
    if (!members.functions.empty()) {
      const CallSite site = {.name = shown, .position = position, .arguments = {operands.begin() + 1, operands.end()}};
      return call_function(context, Ranking(context, site, members.functions).choose(), site, object);
    }
  }
  CallSite site = {.name = symbol, .position = position, .arguments = {operands.begin(), operands.end()}};
  std::vector<Callable*> functions = look_up(context, name).functions;
  add_associated(context, site, functions);
  std::erase_if(functions, [](const Callable* function) { return function->owner != nullptr; });
  site.name = shown;
  const Ranking ranking(context, site, functions);
  return ranking.best_cost() ? call_function(context, ranking.choose(), site, nullptr) : nullptr;
}

const Expression* check_call(Context& context, const syntax::Expression& call) {
  const syntax::Expression& callee = *call.operands.front();
  const bool is_member = callee.kind == syntax::ExpressionKind::Member;
  const Expression* object = nullptr;
  if (callee.kind != syntax::ExpressionKind::Name)
    object = check_expression(context, is_member ? *callee.operands.front() : callee);
  Operands arguments;
  arguments.reserve(call.operands.size() - 1);
  for (const syntax::Expression* argument : std::span(call.operands).subspan(1))
    arguments.push_back(check_expression(context, *argument));
  if (object == nullptr) return call_name(context, *callee.name, std::move(arguments));
  return is_member ? call_member(context, object, *callee.name, std::move(arguments))
                   : call_value(context, object, std::move(arguments));
}

}  // namespace tepui::hlsl::check
