// A generated program as a tree. It is made by generate.hpp, printed as GLSL by print.hpp, and given its meaning by
// evaluate.hpp.
//
// What gives a program one result:
// - Each operation guards its own operands, so it is defined for all values (see operations.hpp).
// - An expression has no side effects, so its parts may run in any order. An atomic, or a call of a function that has
//   effects, is always the whole of a statement's expression.
// - An invocation touches only its own part of writable memory, but for commutative atomics whose results are unused,
//   and for what it reads between the two barriers of a Fenced statement.
// - The evaluator finds the barriers, derivatives and subgroup operations that the wrong invocations would reach, and
//   the generator takes them out.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "generated/types.hpp"

namespace tepui::generated {

/// What a seed's program may use.
enum Feature : uint32_t {
  kCompute = 1 << 0,
  kFragment = 1 << 1,
  kSubgroups = 1 << 2,  ///< These are for compute shaders, since nothing says which pixels make a subgroup.
  kQuads = 1 << 3,
  kNarrowTypes = 1 << 4,
  kWideTypes = 1 << 5,
  kImages = 1 << 6,
  kBufferArrays = 1 << 7,
  kBarriers = 1 << 8,
  kWaits = 1 << 9,  ///< Loops wait on an atomic load or on volatile memory.
  kMediump = 1 << 10,
  kDenormals = 1 << 11,
  kFastMathMode = 1 << 12,     ///< FPFastMathMode says what `precise` does.
  kFastMathDefault = 1 << 13,  ///< FPFastMathDefault does.
  kMaximalReconvergence = 1 << 14,
  kZeroedShared = 1 << 15,
  kDemote = 1 << 16,
  kImplicitLevels = 1 << 17,  ///< A fragment shader has images.
};
using Features = uint32_t;

enum class VariableId : uint32_t {};
enum class FunctionId : uint32_t {};

enum class Storage : uint8_t {
  Invocation,  ///< A local or private variable, a parameter, or the fragment's colour.
  Shared,
  Buffer,
  Uniform,
  Push,
  Planes,  ///< The array of storage images, as an array with one texel for each plane and invocation.
};

struct Layout {
  enum Rules : uint8_t { Std140, Std430, Packed };
  Rules rules = Std430;
  bool is_row_major = false;
};

struct Variable {
  std::string name;
  Type type;
  Storage storage = Storage::Invocation;
  // The rest describes a resource.
  uint32_t binding = 0;
  Layout layout;
  std::string qualifier;
  bool is_unsized = false;
  std::optional<VariableId> alias;  ///< This is another view of that variable's scalars.
  std::vector<Number> contents;
};

struct Operation;

struct Expression {
  enum Kind : uint8_t {
    Constant,   ///< The scalar `number`.
    Named,      ///< `variable`.
    Element,    ///< The part of operand 0 that operand 1 counts to.
    Member,     ///< Member `number` of operand 0.
    Swizzle,    ///< The `components` of operand 0.
    Texel,      ///< The invocation's own texel of `variable`, in the plane that operand 0 names.
    Construct,  ///< The scalars of all operands in order.
    Apply,      ///< `operation`.
    Choose,     ///< `?:`, which like the next two evaluates an operand only in the invocations that need it.
    And,
    Or,
    Call,    ///< `function`.
    Atomic,  ///< `atomic` on the place that operand 0 names.
  };
  enum AtomicKind : uint8_t { Add, Min, Max, BitAnd, BitOr, BitXor, Exchange, CompareSwap };

  Kind kind = Constant;
  Type type;  ///< A call of a void function has none.
  std::vector<Expression> operands;
  Number number = 0;
  VariableId variable = {};
  FunctionId function = {};
  const Operation* operation = nullptr;
  std::vector<uint32_t> components;
  AtomicKind atomic = Add;
  bool is_pinned = false;  ///< This is an index that keeps invocations apart, so reduction must leave it alone.
};

struct Statement;
using Block = std::vector<Statement>;

struct Statement {
  enum Kind : uint8_t {
    Declare,  ///< Expression 0 names the variable and expression 1 is its value, as for the next three.
    Assign,
    AddTo,
    XorInto,
    Evaluate,
    Nested,   ///< Block 0.
    If,       ///< Blocks 0 and 1 are the arms.
    Switch,   ///< Each block has its `labels`, and falls into the next.
    For,      ///< Block 0 is the body, and block 1 has the assignments that follow it and each `continue`.
    DoWhile,  ///< The blocks are as for For.
    Break,
    Continue,
    Return,
    Discard,
    Demote,
    Barrier,
    Fenced,  ///< Block 0, between two barriers.
    WaitOnAtomic,
    WaitOnVolatile,
  };

  Kind kind = Nested;
  std::vector<Expression> expressions;
  std::vector<Block> blocks;
  std::vector<std::vector<uint32_t>> labels;  ///< The default case has none.
};

struct Parameter {
  VariableId variable;
  bool is_inout = false;
};

struct Function {
  std::string name;
  Type result;  ///< A void function has none.
  std::vector<Parameter> parameters;
  Block body;
};

/// A fragment shader's invocations are numbered quad by quad, and those past an odd edge are helpers.
struct Grid {
  uint32_t width = 1;  ///< The size of a workgroup, or of the picture.
  uint32_t height = 1;
  uint32_t groups = 1;
  bool is_picture = false;

  uint32_t quads_across() const { return (width + 1) / 2; }
  uint32_t lanes() const { return is_picture ? quads_across() * ((height + 1) / 2) * 4 : width * height; }
  uint32_t invocations() const { return lanes() * groups; }
  uint32_t x_of(uint32_t lane) const { return is_picture ? lane / 4 % quads_across() * 2 + lane % 2 : lane % width; }
  uint32_t y_of(uint32_t lane) const {
    return is_picture ? lane / 4 / quads_across() * 2 + lane / 2 % 2 : lane / width;
  }
};
inline constexpr uint32_t kMaxInvocations = 96;

struct Program {
  Features features = 0;
  std::string environment;
  Grid grid;
  /// The text has this as the constant WRAP. MINUS is a push constant that holds its negation, and ZERO one that holds
  /// 0.
  uint32_t wrap = 0;
  std::vector<Type> structs;
  std::vector<Variable> variables;
  std::optional<VariableId> colour;
  Block globals;
  std::vector<Function> functions;  ///< Each calls only those before it, and the last is `main`.

  /// Whether it may use any of these.
  bool has(Features any) const { return (features & any) != 0; }
  const Variable& operator[](VariableId id) const { return variables[static_cast<size_t>(id)]; }
  const Function& operator[](FunctionId id) const { return functions[static_cast<size_t>(id)]; }
};

inline Expression constant(const Type& scalar, Number number) { return {.type = scalar, .number = number}; }
inline Expression uint_constant(uint32_t number) { return constant(uint_type(), number); }

inline Expression zero_of(const Type& type) {
  if (type->shape == Shape::Scalar) return constant(type, 0);
  Expression zero = {.kind = Expression::Construct, .type = type};
  for (const Type& part : type->parts) zero.operands.push_back(zero_of(part));
  return zero;
}

}  // namespace tepui::generated
