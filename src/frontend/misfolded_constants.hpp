// Finds the constant expressions of GLSL that glslang folds to wrong values. Nothing in its output shows them.
//
//   abs(-5l), sign(int8_t(-5))    It treats the signed integers of 8, 16 and 64 bits as unsigned, or as ints.
//   mat2[1][2](mat2[2](a, b))     An array of one array of matrices keeps only the first matrix; so does {{a, b}}.
//   layout(constant_id = 1) const int b = a;    If `a` is a specialization constant, `b` is no constant of its own.
//
// This is no parser. It works out just enough of each bracket's contents, and a name means its latest declaration.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "frontend/tokens.hpp"

namespace tepui::frontend {

class MisfoldedConstants {
 public:
  MisfoldedConstants() : levels_(1) {}

  /// Fails at the end of such an expression.
  void follow(Token token);

 private:
  /// An operation on two of these has the later type.
  enum class Type : uint8_t { Other, SizedInteger, Float };
  enum class Constness : uint8_t { Folded, Specialized, Variable };

  struct Value {
    Constness constness = Constness::Folded;
    Type type = Type::Other;

    void combine(Value other);
  };

  /// A type with its lengths, as in `mat2[3]` or `mat2 a[3]`.
  struct Shape {
    Type type = Type::Other;
    bool is_of_matrices = false;
    uint32_t rank = 0;
    bool ends_in_one = false;  ///< The last length is 1.
    bool is_one_row = false;   ///< It is of matrices, and has a length of 1 before another length.
    bool has_member_of_one_row = false;
  };

  struct Declaration {
    Shape type, variable;
    Token name;
    bool is_const = false, has_constant_id = false, has_initializer = false;
  };

  /// The whole text, or what lies between two brackets.
  struct Level {
    char bracket = 0;
    Token callee;  ///< The name or the type before the bracket.
    Shape built;   ///< What a constructor or an initializer list makes.
    bool follows_type = false, is_list = false;
    Value contents, item;  ///< `item` is what has come since the last comma, `=` or `;`.
    uint32_t items = 0;
    Declaration declaration;
  };

  void follow_word(Token word);
  void open(char bracket);
  void close();
  void end_item(Token separator);
  void add_length(Shape& shape) const;
  static void check(const Level& level);

  std::vector<Level> levels_;
  std::unordered_map<Token, Value> names_;
  std::unordered_map<Token, Shape> structs_;
  Token previous_ = ";";
  Token type_name_;  ///< Set while the latest tokens are a type, perhaps with lengths.
  Shape spelt_;      ///< That type.
  bool is_after_unknown_name_ = false;
};

}  // namespace tepui::frontend
