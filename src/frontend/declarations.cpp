#include "frontend/declarations.hpp"

#include <utility>

#include "support/error.hpp"
#include "support/limits.hpp"

namespace tepui::frontend {
namespace {

// What the names of scalars, vectors and matrices begin with.
constexpr Token kTypeStems[] = {"bool", "int",  "uint", "float", "double", "vec",
                                "bvec", "ivec", "uvec", "dvec",  "mat",    "dmat"};

/// 0 if the word is not such a type. One whose shape is not in its name, or is unusual, counts as a scalar.
uint64_t scalars_of_basic_type(Token word) {
  const auto is_extent = [](char letter) { return letter >= '1' && letter <= '4'; };
  for (const Token stem : kTypeStems) {
    if (word[0] != stem[0] || !word.starts_with(stem)) continue;
    const Token shape = word.substr(stem.size());
    if (shape.empty() || shape == "16_t" || shape == "32_t" || shape == "64_t") return 1;
    if (!is_extent(shape[0])) continue;
    const uint64_t first = shape[0] - '0';
    if (shape.size() == 1) return stem.ends_with("mat") ? first * first : first;
    if (shape.size() == 3 && shape[1] == 'x' && is_extent(shape[2])) return first * (shape[2] - '0');
  }
  return 0;
}

uint64_t saturated(uint64_t count) { return std::min<uint64_t>(count, UINT32_MAX); }

void check_filled(Token name, uint64_t scalars) {
  if (scalars > limits::kFilledScalars)
    fail("'{}' has more scalars to fill in than the limit of {}", name, limits::kFilledScalars);
}

}  // namespace

std::optional<Declarations::Size> Declarations::type_named(Token token) const {
  if (const uint64_t scalars = scalars_of_basic_type(token)) return Size{scalars};
  const auto found = types_.find(token);
  return found == types_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<uint32_t> Declarations::value_since(size_t position) const {
  return evaluate(Tokens(recent_).subspan(std::min(position, recent_.size())), constants_);
}

/// Any type's name may begin a declaration. One that turns out to be a constructor ends with no variable.
void Declarations::begin(Token token, uint32_t brackets) {
  is_const_ = is_const_ || token == "const";
  // In a struct every member counts, whether or not its type is known.
  const bool is_member = !open_.empty() && open_.back().is_in_body && open_.back().brackets + 1 == brackets;
  const std::optional<Size> type = type_named(token);
  if (!type && token != "struct" && !is_member) return;
  open_.push_back({.brackets = brackets, .is_const = std::exchange(is_const_, false), .type = type.value_or(Size{1})});
}

void Declarations::end_variable(Declaration& declaration, Token end) {
  const Token name = std::exchange(declaration.name, {});
  const Size size = {saturated(declaration.type.scalars * std::exchange(declaration.elements, 1)),
                     declaration.type.members};
  const bool has_initializer = std::exchange(declaration.has_initializer, false);
  if (name.empty()) return;
  if (declaration.is_const) {
    if (!has_initializer && end == ";") check_filled(name, size.scalars);
    const std::optional<uint32_t> value = has_initializer ? value_since(declaration.expression) : std::nullopt;
    if (std::optional<uint32_t>& known = constants_.try_emplace(name, value).first->second; known != value) known = {};
  }
  Declaration* const outer = open_.size() > 1 ? &open_[open_.size() - 2] : nullptr;
  if (outer == nullptr || !outer->is_in_body || outer->brackets + 1 != declaration.brackets) return;
  outer->type = {saturated(outer->type.scalars + size.scalars), outer->type.members + size.members + 1};
  if (outer->type.members > limits::kStructMembers)
    fail("with those of its members, a struct has more members than the limit of {}", limits::kStructMembers);
}

/// For a token that is within none of the declaration's own brackets.
void Declarations::advance(Declaration& declaration, Token token) {
  const Token previous = recent_.empty() ? "" : recent_.back();
  const uint64_t scalars = declaration.type.scalars * declaration.elements;
  if (token == "," || token == ";") {
    end_variable(declaration, token);
    if (token == ";") open_.pop_back();
  } else if (declaration.has_initializer) {
    // A list gives fewer scalars than it has tokens.
    if (token == "}") check_filled(declaration.name, scalars - std::min<uint64_t>(scalars, recent_.size()));
  } else if (token == "[" || token == "=") {
    declaration.has_initializer = token == "=";
    declaration.expression = recent_.size() + 1;
  } else if (token == "]") {
    // A length that follows the type, as in `float[2] a, b`, is taken for the first variable's.
    declaration.elements = saturated(declaration.elements * value_since(declaration.expression).value_or(1));
  } else if (previous == "struct" || (token == "{" && !declaration.struct_name.empty())) {
    if (previous == "struct") declaration.struct_name = token;
    declaration.is_in_body = token == "{";
    declaration.type = {};
  } else if (token == "}") {
    declaration.is_in_body = false;
    types_[std::exchange(declaration.struct_name, {})] = declaration.type;
    declaration.name = {};
  } else if (token == "(" || token == "{") {
    if (previous != "layout") open_.pop_back();  // A function.
  } else if (const std::optional<Size> type = is_in_word(token[0]) ? type_named(token) : std::nullopt) {
    declaration.type = *type;  // What came before was a qualifier, or an earlier parameter.
    declaration.name = {};
  } else if (is_in_word(token[0])) {
    declaration.name = token;
  }
}

void Declarations::follow(Token token, uint32_t brackets) {
  while (!open_.empty() && open_.back().brackets > brackets) open_.pop_back();
  if (!open_.empty() && open_.back().brackets == brackets)
    advance(open_.back(), token);
  else if (is_in_word(token[0]))
    begin(token, brackets);
  recent_.push_back(token);
  if (token != ";") return;
  recent_.clear();
  is_const_ = false;
}

}  // namespace tepui::frontend
