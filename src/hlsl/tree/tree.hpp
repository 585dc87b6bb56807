// A checked HLSL source: what the checker gives to lowering.
//
// Names are resolved, templates are instantiated, overloads are chosen, and every conversion is a node. No literal
// type is left. Functions that an entry point reaches have bodies, and do not recurse. Nesting is within the limits,
// so a walk may recurse, but a chain of calls may be long.
#pragma once

#include <deque>
#include <span>

#include "hlsl/tree/types.hpp"

namespace tepui::hlsl {

struct Expression;
struct Function;
struct Statement;
struct BuiltinFunction;  // builtins/functions.hpp
struct BuiltinMethod;    // builtins/methods.hpp

enum class Storage : uint8_t {
  Local,
  Parameter,
  This,    ///< A method's first parameter. It refers to the object, and is no copy of it.
  Static,  ///< A `static` global or member. Initialized in the order of Unit::globals, before the entry point runs.
  StaticLocal,  ///< Initialized when its declaration first runs.
  GroupShared,
  /// A global that is not static: a resource, a member of $Globals, push constants or a specialization constant.
  External,
  BufferMember,  ///< Of a `cbuffer` or `tbuffer`. It may be a resource.
};

struct BufferBlock;

struct Variable : Declared {
  Storage storage = Storage::Local;
  const Expression* initializer = nullptr;  ///< Has the variable's type.
  const BufferBlock* block = nullptr;       ///< Of a BufferMember.
  uint32_t index = 0;                       ///< In Unit::variables.
  /// The bits of its leaves, if it is `const` and evaluate() knows its initializer.
  std::optional<std::vector<uint64_t>> constant;
};

/// A `cbuffer` or a `tbuffer`. It has no type.
struct BufferBlock : Declared {
  bool is_texture_buffer = false;
  std::vector<const Variable*> members;  ///< Without those that are static or groupshared.
};

enum class Operator : uint8_t {
  Negate,
  Complement,
  Not,
  Add,
  Subtract,
  Multiply,  ///< Component by component, for matrices too.
  Divide,
  Remainder,  ///< With the sign of the dividend.
  ShiftLeft,  ///< The count is taken modulo the width.
  ShiftRight,
  BitAnd,  ///< These three take Booleans too, and then evaluate both sides.
  BitOr,
  BitXor,
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
};

/// The leaves of a value are its numbers and objects, in order: fields, elements, and a matrix row by row.
enum class ExpressionKind : uint8_t {
  Constant,  ///< A Single or an Enum, with `bits` as ir::evaluate() holds them.
  String,    ///< `text`, with its escapes replaced.

  // These are places if they have no operand, or if their first operand is a place.
  Variable,
  Field,    ///< Of {struct}, by `index` into Struct::fields. It may be a base or a bit-field.
  Element,  ///< Of {array, vector or matrix; an int or uint of any width}. A matrix gives a row.
  /// Picks the `components` of {a numeric value}, numbered row by row. The result is any numeric type with that many.
  /// It is not assigned to if one is repeated.
  Swizzle,

  // These are places always.
  Contents,   ///< The struct in {a ConstantBuffer or TextureBuffer}.
  Subscript,  ///< {object, index}, as builtins::match_subscript() typed it.

  Convert,    ///< Each component of {a numeric value or an Enum} to another Basic. The dimensions stay.
  Fill,       ///< Every leaf of any type is {a Single}, converted to the leaf's type.
  Construct,  ///< An array or a struct from its elements or fields, which have their exact types.
  /// The leaves of the operands, in order, each converted to the type of the result's leaf. Any beyond those are
  /// dropped.
  Flatten,

  Unary,   ///< `op` on {a numeric value} of the result's type.
  Binary,  ///< `op` on {two numeric values of one type}, which is the result's but for comparisons.
  /// {a bool, a, b} of any type, void too. Only one of a and b is evaluated. HLSL 2021's `&&` and `||` are this.
  Conditional,
  Select,  ///< {Booleans, a, b} of the same dimensions, or a single bool with a and b of any type. All are evaluated.
  Comma,   ///< Evaluates its operands in order, and gives the last. A cast to void is one of that type, with one
           ///< operand.

  // These two are the place that they store to, unless they have `yields_old`.
  Assign,  ///< {place, value}. The value is evaluated first, and is the result.
  /// {place, right, formula}. Evaluates `right`, then the place, and stores `formula`, which uses Held and Given for
  /// the two. The result is the new value, or the old one if `yields_old`.
  Update,
  Held,   ///< What the place of the nearest Update or Output held.
  Given,  ///< The nearest Update's right side, or what the callee left in the nearest Output.
  /// An `out` or `inout` argument, of the parameter's type: {place, formula on Given to store after the call, and for
  /// `inout` the formula on Held to pass in}. Where the types are the same, those are Given and Held themselves.
  Output,

  /// Arguments are evaluated from the left, and have their parameters' types. For a method the first is the object,
  /// which is passed by reference if it is a writable place. The method must not be able to change any other.
  Call,
  /// The same for `builtin`. An argument whose parameter is Passing::Reference is a place, as it was written.
  BuiltinCall,
  /// The same for `method`, with the object first.
  MethodCall,
};

struct Expression {
  ExpressionKind kind = ExpressionKind::Constant;
  Operator op = Operator::Add;
  bool is_place = false;
  bool is_writable = false;  ///< A place that the language lets the program assign.
  bool yields_old = false;
  uint16_t depth = 0;  ///< Of the tree under it.
  source::Position position;
  uint32_t index = 0;
  const Type* type = nullptr;
  std::vector<const Expression*> operands;

  uint64_t bits = 0;
  std::string_view text;
  FixedVector<uint8_t, 16> components;
  const Variable* variable = nullptr;
  const Function* function = nullptr;
  const BuiltinFunction* builtin = nullptr;
  const BuiltinMethod* method = nullptr;
};

enum class StatementKind : uint8_t {
  Block,       ///< `body`, in order.
  Expression,  ///< `value`.
  Declare,     ///< `variable`, which is a Local or a StaticLocal.
  If,          ///< `value` is a bool. `body` has one statement, or two with an else.
  /// `body` has one statement. `value` is the bool that it goes on by, if any, and `step` is evaluated after each
  /// trip. A `for` loop's first clause is a statement before it.
  Loop,
  Switch,  ///< `value` is an integer of 32 or 64 bits, and `body` has only Cases.
  Case,    ///< `body`, which falls through to the next Case. It has `labels`, `is_default` or both.
  Break,
  Continue,
  Return,  ///< `value` is null, or has the function's type, which may be void.
  Discard,
};

struct Statement {
  StatementKind kind = StatementKind::Block;
  bool tests_last = false;  ///< A `do` loop.
  bool is_default = false;
  source::Position position;
  const Expression* value = nullptr;
  const Expression* step = nullptr;
  const Variable* variable = nullptr;
  std::vector<const Statement*> body;
  std::vector<uint64_t> labels;  ///< The bits of the selector's type, distinct within the Switch.
  Attributes attributes;
};

/// As a Declared, it has the type, semantic and attributes of the result, and the attributes of the function.
struct Function : Declared {
  std::string module_name;  ///< As DXC names it: `space::f`, or `S.f` for a method.
  std::vector<const Variable*> parameters;
  const Statement* body = nullptr;
  std::vector<const Function*> callees;  ///< May repeat.
  uint32_t index = 0;                    ///< In Unit::functions.
};

/// A global variable or a block.
struct Global {
  const Variable* variable = nullptr;
  const BufferBlock* block = nullptr;
};

struct EntryPoint {
  const Function* function = nullptr;
  const Function* patch_constant_function = nullptr;  ///< If it has the attribute that names one.
};

struct Unit {
  Types types;
  /// In the order of the source, which is that of automatic bindings. A block's members are not listed.
  std::vector<Global> globals;
  /// The function that the options name. In a library, those with a `shader` attribute.
  std::vector<EntryPoint> entry_points;
  std::vector<const Function*> exports;  ///< Only in a library.

  // The storage of all nodes
  std::deque<Variable> variables;
  std::deque<Function> functions;
  std::deque<BufferBlock> blocks;
  std::deque<Expression> expressions;
  std::deque<Statement> statements;
  std::deque<std::string> strings;
};

}  // namespace tepui::hlsl
