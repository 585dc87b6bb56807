// Finds a template's arguments by matching types against the way that its parameters are written.
//
// A part that cannot be matched gives nothing. So the caller must substitute the arguments, and check the result.
#pragma once

#include "hlsl/check/templates.hpp"

namespace tepui::hlsl::check {

class Deduction {
 public:
  /// The first of the parameters have the `written` arguments, whatever is matched.
  Deduction(Context& context, const syntax::TemplateParameters& parameters, const TemplateArguments& written = {});

  /// These are false if a parameter would need two different arguments.
  bool match_type(const syntax::TypeName& pattern, const syntax::Dimensions& dimensions, const Type* type);
  bool match_arguments(const std::vector<syntax::TemplateArgument>& patterns, const TemplateArguments& arguments);

  const PartialArguments& arguments() const { return arguments_; }

 private:
  bool match_name(const syntax::Name& pattern, const TemplateArgument& argument);
  bool match_value(const syntax::Expression* pattern, const TemplateArgument& argument);

  Context& context_;
  const syntax::TemplateParameters& parameters_;
  size_t written_count_;
  PartialArguments arguments_;
};

/// How much the patterns say of what they match. Of two templates that fit, the one with more detail is chosen.
int detail_of(const std::vector<syntax::TemplateArgument>& patterns, const syntax::TemplateParameters& parameters);
/// The same for the parameters of a function template.
int detail_of(const syntax::Declaration& function);

/// Whether two declarations of function templates are written alike, but for the names of their parameters.
bool declare_same_template(const syntax::Declaration& a, const syntax::Declaration& b);

}  // namespace tepui::hlsl::check
