// The definitions of macros.
#pragma once

#include <memory_resource>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "source/lexer.hpp"

namespace tepui::source {

struct Macro {
  enum class Kind : uint8_t {
    Object,
    Function,
    // The rest are built in.
    Line,
    File,
    Counter,
    Pragma,
    HasFeature,
    HasInclude,
  };

  std::string_view name;
  Position position;
  Kind kind = Kind::Object;
  bool is_variadic = false;  ///< The last parameter takes all arguments that are left.
  bool is_expanding = false;
  uint32_t parameters = 0;
  std::span<const Lexeme> body;
};

/// A definition stays in memory after `#undef`, since its arguments may still be being read.
class Macros {
 public:
  explicit Macros(Diagnostics& diagnostics);

  /// Null if the name is not defined.
  Macro* find(std::string_view name) const {
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? nullptr : found->second;
  }

  /// `rest` is what follows the name in a `#define`, with an End. Throws Abandoned if it is malformed.
  void define(const Lexeme& name, std::span<Lexeme> rest);
  void undefine(std::string_view name) { by_name_.erase(name); }

 private:
  size_t read_parameters(std::span<const Lexeme> rest, Macro& macro);
  void check_operators(const Macro& macro);

  Diagnostics& diagnostics_;
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::unordered_map<std::string_view, Macro*> by_name_{&memory_};
  std::vector<std::string_view> parameters_;  ///< Of the macro that is being defined.
};

}  // namespace tepui::source
