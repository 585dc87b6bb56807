#include "hlsl/check/deduction.hpp"

#include "hlsl/builtins/objects.hpp"

namespace tepui::hlsl::check {
namespace {

std::optional<size_t> parameter_index(const syntax::TemplateParameters& parameters, std::string_view name) {
  const auto found = std::ranges::find(parameters, name, &syntax::TemplateParameter::name);
  if (name.empty() || found == parameters.end()) return std::nullopt;
  return found - parameters.begin();
}

/// The arguments that give `type` when they follow the name of this template. Empty if none do.
TemplateArguments arguments_under(Context& context, std::string_view name, const Type* type) {
  if (type->kind == TypeKind::Vector && name == "vector")
    return {{.type = context.types.single(type->basic)}, {.number = type->columns}};
  if (type->kind == TypeKind::Matrix && name == "matrix")
    return {{.type = context.types.single(type->basic)}, {.number = type->rows}, {.number = type->columns}};
  if (type->kind == TypeKind::Object && type->object->name.ends_with(name)) {
    if (type->element == nullptr) return {{.number = type->count}};
    return {{.type = type->element}, {.number = type->count}};
  }
  const auto record = context.records.find(type);
  if (record != context.records.end() && type->structure->name == name) return record->second.arguments;
  return {};
}

/// Syntax as a list of words, in which a template's parameter is its number.
class Spelling {
 public:
  explicit Spelling(const syntax::TemplateParameters& parameters) : parameters_(parameters) {}

  void add(const syntax::NamePart& part) {
    const std::optional<size_t> index = parameter_index(parameters_, part.text);
    words.push_back(index ? format("#{}", *index) : std::string(part.text));
    for (const syntax::TemplateArgument& argument : part.arguments) add(argument);
  }
  void add(const syntax::Name& name) {
    for (const syntax::NamePart& part : name.scopes) add(part);
    add(static_cast<const syntax::NamePart&>(name));
  }
  void add(const syntax::TemplateArgument& argument) {
    if (argument.type != nullptr) add(*argument.type);
    if (argument.value != nullptr) add(*argument.value);
  }
  void add(const syntax::Dimensions& dimensions) {
    for (const syntax::Expression* length : dimensions) {
      words.emplace_back("[]");
      if (length != nullptr) add(*length);
    }
  }
  void add(const syntax::TypeName& type) {
    add(type.name);
    if (type.type_of != nullptr) add(*type.type_of);
    add(type.dimensions);
  }
  void add(const syntax::Expression& expression) {
    if (expression.kind != syntax::ExpressionKind::Name)
      words.push_back(format("{} {}", expression.text, expression.bits));
    if (expression.name != nullptr) add(*expression.name);
    if (expression.type != nullptr) add(*expression.type);
    for (const syntax::Expression* operand : expression.operands) add(*operand);
  }
  void add_parameters(const syntax::Declaration& function) {
    for (const syntax::Declaration* parameter : function.members) {
      add(*parameter->type);
      add(parameter->declarators.front().dimensions);
    }
  }

  /// Each word counts, but for the first mention of a parameter, which matches anything.
  int detail() const {
    int detail = static_cast<int>(words.size());
    for (size_t index = 0; index < parameters_.size(); ++index)
      if (std::ranges::find(words, format("#{}", index)) != words.end()) --detail;
    return detail;
  }

  std::vector<std::string> words;

 private:
  const syntax::TemplateParameters& parameters_;
};

std::vector<std::string> signature_words(const syntax::Declaration& function) {
  Spelling spelt(function.templates.back());
  for (const syntax::TemplateParameter& parameter : function.templates.back()) {
    spelt.words.emplace_back("parameter");
    if (parameter.value_type != nullptr) spelt.add(*parameter.value_type);
  }
  spelt.add(*function.type);
  spelt.add_parameters(function);
  return spelt.words;
}

}  // namespace

Deduction::Deduction(Context& context, const syntax::TemplateParameters& parameters, const TemplateArguments& written)
    : context_(context),
      parameters_(parameters),
      written_count_(written.size()),
      arguments_(written.begin(), written.end()) {
  if (arguments_.size() < parameters.size()) arguments_.resize(parameters.size());
}

bool Deduction::match_name(const syntax::Name& pattern, const TemplateArgument& argument) {
  if (pattern.has_arguments)
    return argument.type == nullptr ||
           match_arguments(pattern.arguments, arguments_under(context_, pattern.text, argument.type));
  const std::optional<size_t> index =
      pattern.is_qualified() ? std::nullopt : parameter_index(parameters_, pattern.text);
  if (!index || *index < written_count_) return true;
  std::optional<TemplateArgument>& deduced = arguments_[*index];
  if (!deduced) deduced = argument;
  return deduced->type == argument.type && deduced->number == argument.number;
}

bool Deduction::match_value(const syntax::Expression* pattern, const TemplateArgument& argument) {
  return pattern == nullptr || pattern->kind != syntax::ExpressionKind::Name || match_name(*pattern->name, argument);
}

bool Deduction::match_type(const syntax::TypeName& pattern, const syntax::Dimensions& dimensions, const Type* type) {
  for (const syntax::Expression* length : dimensions) {
    if (type->kind != TypeKind::Array) return true;
    if (!match_value(length, {.number = type->count})) return false;
    type = type->element;
  }
  return match_name(pattern.name, {.type = type});
}

bool Deduction::match_arguments(const std::vector<syntax::TemplateArgument>& patterns,
                                const TemplateArguments& arguments) {
  for (size_t at = 0; at < std::min(patterns.size(), arguments.size()); ++at) {
    const syntax::TemplateArgument& pattern = patterns[at];
    const Type* const type = arguments[at].type;
    if (pattern.type != nullptr && type != nullptr && !match_type(*pattern.type, pattern.type->dimensions, type))
      return false;
    if (!match_value(pattern.value, arguments[at])) return false;
  }
  return true;
}

int detail_of(const std::vector<syntax::TemplateArgument>& patterns, const syntax::TemplateParameters& parameters) {
  Spelling spelt(parameters);
  for (const syntax::TemplateArgument& pattern : patterns) spelt.add(pattern);
  return spelt.detail();
}

int detail_of(const syntax::Declaration& function) {
  Spelling spelt(function.templates.back());
  spelt.add_parameters(function);
  return spelt.detail();
}

bool declare_same_template(const syntax::Declaration& a, const syntax::Declaration& b) {
  return signature_words(a) == signature_words(b);
}

}  // namespace tepui::hlsl::check
