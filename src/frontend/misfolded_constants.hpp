// Finds the constant expressions of GLSL that glslang folds to wrong values:
//
//   abs(-5l), sign(int8_t(5))     The first stays negative, and the second is an int that passes for another type.
//   mat2[1][2](mat2[2](a, b))     An array of one array of matrices keeps only the first matrix; so does {{a, b}}.
//   layout(constant_id = 1) const int b = a;    If `a` is a specialization constant, `b` is no constant of its own.
//
// Tokens show where these may be, but only glslang knows types, scopes and values. So it parses a copy of the text with
// a probe at each such place. A probe is an expression whose error message, or the lack of one, gives the answer.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tepui::frontend {

class FoldingProbes {
 public:
  /// `preprocessed` is of a shader that glslang accepts, and must outlive this object.
  explicit FoldingProbes(std::string_view preprocessed);

  /// Most shaders need no probe, and so no second parse.
  bool empty() const { return probes_.empty(); }
  /// The shader with the probes. Nested calls make it grow with the square of their depth, up to the limit on tokens.
  std::string text() const;
  /// Fails on the source's line if glslang's messages about text() show a wrong fold.
  void check(std::string_view messages) const;

  enum class Kind : uint8_t { Abs, Sign, Constructor, List, Default };
  struct Probe {
    Kind kind;
    std::string_view subject;  ///< The whole call, or the name that is declared.
    std::string_view operand;  ///< A constructor's argument, or a specialization constant's default.
    size_t position;           ///< Where the probe goes in the text.
  };

 private:
  std::string_view preprocessed_;
  std::string version_;
  std::string code_;  ///< The preprocessed text, with blanks for its `#version` and `#line` directives.
  std::vector<Probe> probes_;
};

/// Where glslang's output has a constant array of one array of matrices, as a variable's initializer list leaves it.
std::optional<size_t> find_misfolded_array(std::span<const uint32_t> module);

constexpr std::string_view kMisfoldedArray =
    "glslang folds a constant array of one array of matrices wrongly: leave out the dimension of length 1";

}  // namespace tepui::frontend
