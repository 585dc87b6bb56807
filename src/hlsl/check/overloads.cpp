#include "hlsl/check/overloads.hpp"

#include "hlsl/check/conversions.hpp"
#include "hlsl/check/deduction.hpp"
#include "hlsl/check/functions.hpp"
#include "hlsl/check/literals.hpp"

namespace tepui::hlsl::check {
namespace {

constexpr size_t kCandidatesShown = 12;

source::Position position_of(const Callable& callable) {
  return callable.first.declaration->declarators.front().name.position;
}

/// Empty if the candidate takes this many.
std::string count_problem(const Callable& candidate, size_t count) {
  const std::vector<const syntax::Declaration*>& parameters = candidate.first.declaration->members;
  size_t required = parameters.size();
  while (required != 0 && default_argument(candidate, required - 1).declaration != nullptr) --required;
  if (count >= required && count <= parameters.size()) return {};
  if (required == parameters.size())
    return format("it takes {} argument{}, and not {}", required, required == 1 ? "" : "s", count);
  return format("it takes {} to {} arguments, and not {}", required, parameters.size(), count);
}

/// Literals come last, floats before integers, and take the type that another argument has given.
Callable* deduce_instance(Context& context, Callable& pattern, const CallSite& site, std::string& problem) {
  const syntax::Declaration& declaration = *pattern.first.declaration;
  Deduction deduction(context, declaration.templates.back(), site.template_arguments.value_or(TemplateArguments()));
  for (const std::optional<Basic> literal : {std::optional<Basic>(), {Basic::LiteralFloat}, {Basic::LiteralInt}}) {
    for (size_t at = 0; at < site.arguments.size(); ++at) {
      const Expression* const argument = site.arguments[at];
      if (has_literal_type(*argument) ? literal != argument->type->basic : literal.has_value()) continue;
      const syntax::Declaration& parameter = *declaration.members[at];
      const Type* const type = settle(context, argument)->type;
      if (deduction.match_type(*parameter.type, parameter.declarators.front().dimensions, type) || literal) continue;
      problem = format("argument {} gives a template parameter another type than one before it", at + 1);
      return nullptr;
    }
  }
  Callable* const instance = instantiate_signature(context, pattern, deduction.arguments(), site.position);
  if (instance == nullptr) problem = "its template arguments cannot be deduced, or do not fit it";
  return instance;
}

}  // namespace

std::optional<uint64_t> passing_cost(Context& context, List<builtins::Parameter> parameters, const Operands& arguments,
                                     std::string& problem) {
  uint64_t total = 0;
  for (size_t at = 0; at < arguments.size(); ++at) {
    const Type* const given = arguments[at]->type;
    const builtins::Parameter& parameter = parameters[at];
    const bool goes_in = parameter.passing != builtins::Passing::Out;
    const bool comes_out = parameter.passing != builtins::Passing::Value;
    const std::optional<uint64_t> in = goes_in ? conversion_cost(context, given, parameter.type) : 0;
    // Only the base of an heir is written.
    const bool is_heir = given->kind == TypeKind::Struct && conversion_cost(context, given, parameter.type);
    const std::optional<uint64_t> out = comes_out && !is_heir && !has_literal_type(*arguments[at])
                                            ? conversion_cost(context, parameter.type, given)
                                            : 0;
    if (!in || !out) {
      const Type* const from = in ? parameter.type : given;
      problem = format("there is no conversion from '{}' to '{}' for argument {}", describe(from),
                       describe(in ? given : parameter.type), at + 1);
      return std::nullopt;
    }
    total += *in + *out;
  }
  return total;
}

Ranking::Ranking(Context& context, const CallSite& site, List<Callable*> candidates) : context_(context), site_(site) {
  for (Callable* candidate : candidates) consider(*candidate);
}

int Ranking::compare_generality(const Callable& a, const Callable& b) {
  if (a.origin == nullptr || b.origin == nullptr) return int{a.origin != nullptr} - int{b.origin != nullptr};
  return detail_of(*b.origin->first.declaration) - detail_of(*a.origin->first.declaration);
}

void Ranking::consider(Callable& candidate) {
  std::string problem = count_problem(candidate, site_.arguments.size());
  if (site_.template_arguments && !candidate.is_template()) problem = "it is not a template";
  Callable* callable = problem.empty() ? &candidate : nullptr;
  if (callable != nullptr && candidate.is_template()) callable = deduce_instance(context_, candidate, site_, problem);
  const std::optional<uint64_t> cost =
      callable != nullptr ? passing_cost(context_, callable->parameters, site_.arguments, problem) : std::nullopt;
  if (!cost) {
    refusals_.push_back({.candidate = &candidate, .reason = std::move(problem)});
    return;
  }
  if (!best_.empty() && *cost > cost_) return;
  const int preference = best_.empty() || *cost < cost_ ? -1 : compare_generality(*callable, *best_.front());
  if (preference < 0) best_.clear();
  if (preference <= 0) best_.push_back(callable);
  cost_ = *cost;
}

Callable& Ranking::choose() const {
  if (best_.size() == 1) return *best_.front();
  if (context_.here.is_trying) throw source::Abandoned();
  source::Diagnostics& diagnostics = context_.diagnostics;
  if (best_.empty()) {
    diagnostics.error(site_.position, "no matching function for the call '{}'", describe(site_));
    for (const Refusal& refusal : std::span(refusals_).first(std::min(refusals_.size(), kCandidatesShown)))
      diagnostics.note(position_of(*refusal.candidate), "this candidate does not fit: {}", refusal.reason);
  } else {
    diagnostics.error(site_.position, "the call '{}' is ambiguous", describe(site_));
    for (const Callable* candidate : std::span(best_).first(std::min(best_.size(), kCandidatesShown)))
      diagnostics.note(position_of(*candidate), "this is a candidate");
  }
  throw source::Abandoned();
}

std::string describe(const CallSite& site) {
  std::string types;
  for (const Expression* argument : site.arguments)
    types += (types.empty() ? "" : ", ") + hlsl::describe(argument->type);
  return format("{}{}({})", site.name, site.template_arguments ? describe(*site.template_arguments) : "", types);
}

}  // namespace tepui::hlsl::check
