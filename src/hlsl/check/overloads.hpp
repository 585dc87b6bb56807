// Chooses among the functions of one name, by the cost of converting the arguments.
#pragma once

#include "hlsl/check/nodes.hpp"

namespace tepui::hlsl::check {

struct CallSite {
  std::string_view name;
  source::Position position;
  Operands arguments;
  std::optional<TemplateArguments> template_arguments;  ///< If they are written, even as `<>`.
};

/// What passing the arguments costs. None if one cannot be passed, and then `problem` says why.
std::optional<uint64_t> passing_cost(Context& context, List<builtins::Parameter> parameters, const Operands& arguments,
                                     std::string& problem);

/// The ranking of one call's candidates. It instantiates the signatures of templates.
class Ranking {
 public:
  Ranking(Context& context, const CallSite& site, List<Callable*> candidates);

  /// None if no candidate can be called.
  std::optional<uint64_t> best_cost() const { return best_.empty() ? std::nullopt : std::optional(cost_); }
  /// Fails, with the candidates, if none can be called or several are as good.
  Callable& choose() const;

 private:
  struct Refusal {
    const Callable* candidate;
    std::string reason;
  };

  void consider(Callable& candidate);
  /// Below 0 if `a` is to be preferred to `b` at the same cost, and 0 if neither is.
  static int compare_generality(const Callable& a, const Callable& b);

  Context& context_;
  const CallSite& site_;
  std::vector<Callable*> best_;
  uint64_t cost_ = 0;
  std::vector<Refusal> refusals_;
};

/// As in `f(float, int2)`.
std::string describe(const CallSite& site);

}  // namespace tepui::hlsl::check
