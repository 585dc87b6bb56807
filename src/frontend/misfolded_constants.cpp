#include "frontend/misfolded_constants.hpp"

#include <initializer_list>
#include <utility>

#include "support/error.hpp"

namespace tepui::frontend {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// Whether `word` is one of the stems, alone or before a size, as `vec3` and `int64_t` are.
bool has_stem(Token word, std::initializer_list<Token> stems) {
  return std::ranges::any_of(stems, [&](Token stem) {
    return word.starts_with(stem) && word.find_first_not_of("1234568x_t", stem.size()) == Token::npos &&
           (word.size() == stem.size() || is_digit(word[stem.size()]));
  });
}

bool names_matrix(Token word) {
  return is_digit(word.back()) && has_stem(word, {"mat", "dmat", "f16mat", "f32mat", "f64mat"});
}

bool names_sized_integer(Token word) {
  return word == "int8_t" || word == "int16_t" || word == "int64_t" || has_stem(word, {"i8vec", "i16vec", "i64vec"});
}

bool names_float(Token word) {
  return has_stem(word, {"float", "double"}) ||
         (is_digit(word.back()) && has_stem(word, {"vec", "dvec", "f16vec", "f32vec", "f64vec"}));
}

bool names_other_basic_type(Token word) {
  return has_stem(word, {"void", "bool", "int", "uint"}) ||
         (is_digit(word.back()) &&
          has_stem(word, {"bvec", "ivec", "uvec", "i32vec", "u8vec", "u16vec", "u32vec", "u64vec"}));
}

/// Such as `5l` or `5s`.
bool is_sized_literal(Token number) {
  return number.find_last_of("lLsS") == number.size() - 1 && number.find_first_of("uU") == Token::npos;
}

}  // namespace

void MisfoldedConstants::Value::combine(Value other) {
  constness = std::max(constness, other.constness);
  type = std::max(type, other.type);
}

void MisfoldedConstants::follow_word(Token word) {
  Level& level = levels_.back();
  Declaration& declaration = level.declaration;
  const bool follows_type = !std::exchange(type_name_, {}).empty();
  if (is_digit(word[0])) {
    if (previous_ == ".") level.item.type = Type::Float;
    if (is_sized_literal(word)) level.item.combine({.type = Type::SizedInteger});
    return;
  }
  if (previous_ == ".") return;  // A member or a swizzle.
  if (previous_ == "struct") structs_[word] = {};
  const auto known_struct = structs_.find(word);
  const bool is_matrix = names_matrix(word);
  const Type type = is_matrix || names_float(word) ? Type::Float
                    : names_sized_integer(word)    ? Type::SizedInteger
                                                   : Type::Other;

  if (type != Type::Other || names_other_basic_type(word) || known_struct != structs_.end()) {
    type_name_ = word;
    spelt_ = known_struct != structs_.end() ? known_struct->second : Shape{type, is_matrix};
  } else if (word == "const") {
    declaration.is_const = true;
  } else if (word == "constant_id" && levels_.size() == 2) {
    levels_[0].declaration.has_constant_id = true;
  } else if (follows_type || (previous_ == "," && !declaration.name.empty() && level.bracket != '(')) {
    if (follows_type) declaration.type = spelt_;
    declaration.variable = declaration.type;
    declaration.name = word;
    names_[word] = {Constness::Variable};
  } else if (const auto name = names_.find(word); name != names_.end()) {
    level.item.combine(name->second);
  } else {
    is_after_unknown_name_ = word != "true" && word != "false";
  }
}

void MisfoldedConstants::open(char bracket) {
  const Level& outer = levels_.back();
  Level level = {.bracket = bracket, .callee = type_name_.empty() ? previous_ : type_name_};
  level.follows_type = !std::exchange(type_name_, {}).empty();
  if (level.follows_type) level.built = spelt_;
  if (bracket == '{' && (outer.is_list || outer.declaration.has_initializer)) {
    level.is_list = true;
    level.built = outer.is_list ? outer.built : outer.declaration.variable;
    if (outer.is_list && level.built.rank != 0) --level.built.rank;
  }
  levels_.push_back(level);
}

void MisfoldedConstants::check(const Level& level) {
  if (level.contents.constness != Constness::Folded) return;
  if (level.bracket == '(' && (level.callee == "abs" || level.callee == "sign") &&
      level.contents.type == Type::SizedInteger)
    fail("glslang folds {}() of a constant integer of 8, 16 or 64 bits wrongly: write {}", level.callee,
         level.callee == "abs" ? "max(x, -x)" : "clamp(x, -1, 1)");
  const Shape& built = level.built;
  const bool is_one_row = built.is_of_matrices && built.rank > 1 && level.items == 1;
  if ((is_one_row && (level.is_list || level.bracket == '(')) || (level.is_list && built.has_member_of_one_row))
    fail("glslang folds a constant array of one array of matrices wrongly: leave out the dimension of length 1");
}

void MisfoldedConstants::add_length(Shape& shape) const {
  shape.is_one_row = shape.is_one_row || (shape.is_of_matrices && shape.ends_in_one);
  shape.ends_in_one = previous_ == "1";
  ++shape.rank;
}

void MisfoldedConstants::close() {
  if (previous_ != ",") end_item(",");
  const Level inner = levels_.back();
  levels_.pop_back();
  check(inner);
  Level& level = levels_.back();
  Value value = inner.contents;
  type_name_ = {};
  if (inner.bracket == '[' && inner.follows_type) {
    type_name_ = inner.callee;
    add_length(spelt_ = inner.built);
  } else if (inner.bracket == '[') {
    if (!level.declaration.has_initializer) add_length(level.declaration.variable);
    value.type = Type::Other;
  } else if (inner.bracket == '(' && inner.follows_type) {
    value.type = inner.built.type;
  } else if (inner.bracket == '{' && inner.follows_type) {
    type_name_ = inner.callee;  // The body of a struct.
    spelt_ = structs_[inner.callee] = {.has_member_of_one_row = inner.built.has_member_of_one_row};
  } else if (inner.bracket == '{' && !inner.is_list) {
    level.declaration = {};
    value = level.item = {};
  }
  level.item.combine(value);
}

void MisfoldedConstants::end_item(Token separator) {
  Level& level = levels_.back();
  Declaration& declaration = level.declaration;
  const Value value = std::exchange(level.item, {});
  level.contents.combine(value);
  ++level.items;
  if (!level.is_list && (declaration.variable.is_one_row || declaration.variable.has_member_of_one_row))
    level.built.has_member_of_one_row = true;
  if (std::exchange(declaration.has_initializer, false) && declaration.is_const) {
    if (declaration.has_constant_id && value.constness == Constness::Specialized)
      fail("'{}' has a constant_id, so its default cannot come from another specialization constant", declaration.name);
    names_[declaration.name] = {declaration.has_constant_id ? Constness::Specialized : value.constness,
                                declaration.type.type};
  }
  if (separator == ";" || level.bracket == '(') declaration = {};
}

void MisfoldedConstants::follow(Token token) {
  const char letter = token[0];
  Level& level = levels_.back();
  // An unknown name is a built-in function if it is called, and otherwise a variable.
  if (std::exchange(is_after_unknown_name_, false) && letter != '(') level.item.combine({Constness::Variable});
  if (is_in_word(letter)) {
    follow_word(token);
  } else if (letter == '(' || letter == '[' || letter == '{') {
    open(letter);
  } else if ((letter == ')' || letter == ']' || letter == '}') && levels_.size() > 1) {
    close();
  } else {
    type_name_ = {};
    if (letter == ',' || letter == ';') end_item(token);
    if (letter == '.' && is_digit(previous_[0])) level.item.type = Type::Float;
    if (letter == '=' && !level.declaration.name.empty() && !std::exchange(level.declaration.has_initializer, true))
      level.item = {};
  }
  previous_ = token;
}

}  // namespace tepui::frontend
