#include "hlsl/check/context.hpp"

namespace tepui::hlsl::check {

void Context::fail_with_note(source::Position position, const std::string& message, source::Position other,
                             std::string_view note) const {
  if (!here.is_trying) {
    diagnostics.error(position, "{}", message);
    if (other) diagnostics.note(other, "{}", note);
  }
  throw source::Abandoned();
}

void Context::stop(source::Position position, const std::string& message) const {
  diagnostics.fatal(position, "{}", message);
}

Instantiation::Instantiation(Context& context, Scope* scope, source::Position use) : Visit(context) {
  const Whereabouts outer = context.here;
  if (outer.template_depth >= limits::kTemplateDepth)
    context.stop(use, format("templates are instantiated deeper than the limit of {} levels", limits::kTemplateDepth));
  context.here = {.scope = scope, .template_depth = outer.template_depth + 1, .is_trying = outer.is_trying};
}

Step::Step(Context& context, source::Position position) : context_(context) {
  // The parser has bounded each piece of text, but instantiations nest within one another.
  constexpr uint32_t kMaxNesting = 2 * limits::kNesting;
  if (context.nesting >= kMaxNesting)
    context.stop(position,
                 format("with its templates, this is nested deeper than the limit of {} levels", kMaxNesting));
  if (context.here.template_depth != 0 && ++context.template_steps > limits::kTemplateSteps)
    context.stop(position, format("templates and default arguments expand to more than the limit of {} pieces",
                                  limits::kTemplateSteps));
  ++context.nesting;
}

}  // namespace tepui::hlsl::check
