// The operations of generated programs. Each is a row that has its GLSL beside what that gives, so to cover one more
// operation is to add a row.
#pragma once

#include <bitset>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "generated/program.hpp"

namespace tepui::generated {

using Lanes = std::bitset<kMaxInvocations>;

/// One value for each lane.
struct Values {
  uint32_t size = 0;  ///< The number of scalars in a value.
  std::vector<Number> numbers;

  Number& at(uint32_t lane, uint32_t scalar = 0) { return numbers[size_t{lane} * size + scalar]; }
  Number at(uint32_t lane, uint32_t scalar = 0) const { return numbers[size_t{lane} * size + scalar]; }
};

/// The invocations that run in lockstep: a workgroup, or all of a picture.
struct Group {
  Grid grid;
  uint32_t number = 0;
  uint32_t subgroup_size = 0;
  Lanes active;
  Lanes helpers;
};

/// What an operation sees when it computes one component of one lane's result.
struct Operands {
  const Group& group;
  std::span<const Values> values;
  Scalar scalar;  ///< The type of the components of operand 0.
  uint32_t lane = 0;
  uint32_t component = 0;
  mutable bool is_undefined = false;

  /// The matching component of an operand, or all of it if it is a scalar.
  Number operator[](size_t operand) const {
    return values[operand].at(lane, values[operand].size == 1 ? 0 : component);
  }
  int64_t with_sign(size_t operand) const { return static_cast<int64_t>((*this)[operand]); }
  uint32_t word(size_t operand) const { return static_cast<uint32_t>((*this)[operand]); }
  bool less(size_t left, size_t right) const { return is_less((*this)[left], (*this)[right], scalar); }

  uint32_t id() const { return group.number * group.grid.lanes() + lane; }
  uint32_t x() const { return group.grid.x_of(lane); }
  uint32_t y() const { return group.grid.y_of(lane); }
};

struct Operation {
  /// The result's type, a space, and the operands' types:
  ///
  ///     T        a scalar or vector of one of `types`     u, b, f  a uint, a bool and a float
  ///     S        as wide as T, of one of `sources`        v        a uvec4
  ///     V        T, which must be a vector                k, s     any constant uint, and one below 4
  ///     M        a square matrix as wide as T             c, n     a constant cluster size, and an array's length
  std::string_view signature;
  /// #0 to #9 are the operands. #T and #S are those types, #B is as many bools, and #m is T's highest bit number. After
  /// a leading ~, a float result is clamped to kFloatLimit.
  std::string glsl;
  /// The evaluator fits the result to its type.
  std::function<Number(const Operands&)> evaluate;
  Scalars types = kNumeric;
  Features needs = 0;  ///< The program must have one of these, if there are any.
  /// A function that the GLSL calls, with the same abbreviations.
  std::string_view helper;
  Scalars sources = 0;
  bool is_convergent = false;
};

#define TEPUI_GIVES(...) []([[maybe_unused]] const Operands& in) -> Number { return __VA_ARGS__; }

/// Some built-in values are mediump, which would spread to all that is computed from them and from constants.
inline constexpr std::string_view kHighpHelper = "uint high(uint x) { return x; } float high(float x) { return x; }";

using Operations = std::span<const Operation>;

Operations common_operations();
Operations rarer_operations();
Operations conversions();
Operations uniform_inputs();
Operations varying_inputs();
/// Each gives a number below its last operand.
Operations index_operations();
/// The generator places these itself, since they pick the memory that an invocation may touch.
Operations ownership_operations();
Operations resource_operations();
Operations precision_operations();
Operations subgroup_operations();
/// These include derivatives and implicit levels of detail.
Operations quad_operations();

/// The row that has this text, among the common, rarer, input, index and ownership operations.
const Operation& operation_written(std::string_view glsl);

}  // namespace tepui::generated
