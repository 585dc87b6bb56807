#include "source/macros.hpp"

#include <algorithm>
#include <memory>

#include "source/limits.hpp"

namespace tepui::source {
namespace {

constexpr std::pair<std::string_view, Macro::Kind> kBuiltInMacros[] = {
    {"__LINE__", Macro::Kind::Line},
    {"__FILE__", Macro::Kind::File},
    {"__COUNTER__", Macro::Kind::Counter},
    {"_Pragma", Macro::Kind::Pragma},
    {"__has_feature", Macro::Kind::HasFeature},
    {"__has_extension", Macro::Kind::HasFeature},
    {"__has_attribute", Macro::Kind::HasFeature},
    {"__has_builtin", Macro::Kind::HasFeature},
    {"__has_include", Macro::Kind::HasInclude},
};

bool are_alike(const Macro& one, const Macro& other) {
  if (one.kind != other.kind || one.parameters != other.parameters || one.is_variadic != other.is_variadic)
    return false;
  return std::ranges::equal(one.body, other.body, [](const Lexeme& left, const Lexeme& right) {
    return left.text == right.text && left.parameter == right.parameter && left.follows_space == right.follows_space;
  });
}

}  // namespace

Macros::Macros(Diagnostics& diagnostics) : diagnostics_(diagnostics) {
  constexpr size_t kExpectedMacros = 256;
  by_name_.reserve(kExpectedMacros);
  std::pmr::polymorphic_allocator<> allocator(&memory_);
  for (const auto& [name, kind] : kBuiltInMacros)
    by_name_[name] = allocator.new_object<Macro>(Macro{.name = name, .kind = kind});
}

void Macros::define(const Lexeme& name, std::span<Lexeme> rest) {
  Macro macro = {.name = name.text, .position = name.position};
  parameters_.clear();
  if (rest[0].is("(") && !rest[0].follows_space) rest = rest.subspan(read_parameters(rest, macro));
  rest[0].follows_space = false;
  rest = rest.first(rest.size() - 1);
  for (Lexeme& token : rest) {
    const auto parameter = std::ranges::find(parameters_, token.text);
    if (parameter != parameters_.end()) token.parameter = static_cast<uint16_t>(parameter - parameters_.begin() + 1);
  }

  std::pmr::polymorphic_allocator<> allocator(&memory_);
  Lexeme* const body = allocator.allocate_object<Lexeme>(rest.size());
  std::uninitialized_copy(rest.begin(), rest.end(), body);
  macro.body = {body, rest.size()};
  check_operators(macro);

  Macro*& entry = by_name_[name.text];
  if (entry != nullptr && !are_alike(*entry, macro)) {
    diagnostics_.warning(name.position, "'{}' macro redefined [-Wmacro-redefined]", name.text);
    if (entry->position) diagnostics_.note(entry->position, "previous definition is here");
  }
  entry = allocator.new_object<Macro>(macro);
}

/// Gives how many tokens the list has, with its parentheses.
size_t Macros::read_parameters(std::span<const Lexeme> rest, Macro& macro) {
  macro.kind = Macro::Kind::Function;
  size_t at = 1;
  if (rest[at].is(")")) return at + 1;
  for (;; ++at) {
    const Lexeme& name = rest[at];
    if (name.kind != TokenKind::Name && !name.is("..."))
      diagnostics_.abandon(name.position, "expected the name of a macro parameter");
    if (std::ranges::count(parameters_, name.text) != 0)
      diagnostics_.abandon(name.position, "duplicate macro parameter name '{}'", name.text);
    if (++macro.parameters > limits::kMacroParameters)
      diagnostics_.fatal(name.position, "the macro has more parameters than the limit of {}", limits::kMacroParameters);
    parameters_.push_back(name.is("...") ? "__VA_ARGS__" : name.text);
    if (name.kind == TokenKind::Name) ++at;
    macro.is_variadic = rest[at].is("...");
    if (macro.is_variadic) ++at;
    if (rest[at].is(")")) return at + 1;
    if (macro.is_variadic || !rest[at].is(","))
      diagnostics_.abandon(rest[at].position, "missing ')' in macro parameter list");
  }
}

void Macros::check_operators(const Macro& macro) {
  const std::span<const Lexeme> body = macro.body;
  for (size_t at = 0; at < body.size(); ++at) {
    const bool is_last = at + 1 == body.size();
    if (body[at].is("##") && (at == 0 || is_last))
      diagnostics_.abandon(body[at].position, "'##' cannot appear at either end of a macro's definition");
    if (body[at].is("#") && macro.kind == Macro::Kind::Function && (is_last || body[at + 1].parameter == 0))
      diagnostics_.abandon(body[at].position, "'#' is not followed by a macro parameter");
  }
}

}  // namespace tepui::source
