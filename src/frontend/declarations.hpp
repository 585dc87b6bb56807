// Follows the sizes of the structs and arrays that a text declares. glslang walks a struct's members, and theirs, at
// each use, and makes a node for every scalar that an initializer leaves out. So a few lines can take it for ever.
//
// This is no parser. It knows no scopes, so a constant that is given two values has none. An unknown length is 1.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "frontend/constant_expressions.hpp"
#include "frontend/tokens.hpp"

namespace tepui::frontend {

class Declarations {
 public:
  /// `brackets` are those around the token, not counting itself. Fails past a limit.
  void follow(Token token, uint32_t brackets);

 private:
  struct Size {
    uint64_t scalars = 0;  ///< At most UINT32_MAX.
    uint32_t members = 0;  ///< With those of its members.
  };

  /// Such as `const float a[2] = {1, 2}, b;`.
  struct Declaration {
    uint32_t brackets = 0;
    bool is_const = false;
    Size type;
    bool is_in_body = false;  ///< Of the struct that is its type.
    Token struct_name;

    // Of the variable that it has come to.
    Token name;
    uint64_t elements = 1;
    bool has_initializer = false;
    size_t expression = 0;  ///< Where its current length or its initializer begins in `recent_`.
  };

  std::optional<Size> type_named(Token token) const;
  void begin(Token token, uint32_t brackets);
  void advance(Declaration& declaration, Token token);
  void end_variable(Declaration& declaration, Token end);
  std::optional<uint32_t> value_since(size_t position) const;

  std::unordered_map<Token, Size> types_;
  Constants constants_;
  std::vector<Declaration> open_;  ///< The innermost last.
  std::vector<Token> recent_;      ///< Since the last `;`.
  bool is_const_ = false;          ///< Of a declaration that is yet to begin.
};

}  // namespace tepui::frontend
