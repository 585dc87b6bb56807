// HLSL's types. They are interned, so two are the same if their addresses are. They have no qualifiers.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "hlsl/tree/attributes.hpp"
#include "ir/module.hpp"
#include "support/flags.hpp"

namespace tepui::hlsl {

/// What a scalar, or each component of a vector or matrix, is. An operation on two takes the later, but see
/// common_basic().
enum class Basic : uint8_t {
  Bool,
  LiteralInt,  ///< Of an integer with no suffix. It takes the type that it meets, and lowering never sees it.
  Min12Int,
  Min16Int,
  Min16Uint,
  Int16,
  Uint16,
  Int,
  Uint,
  PackedInt8,  ///< int8_t4_packed, which is held and computed as a uint.
  PackedUint8,
  Int64,
  Uint64,
  LiteralFloat,  ///< As LiteralInt.
  Min10Float,
  Min16Float,
  Float16,
  Half,  ///< `half` without 16-bit types: a float by another name. With them, `half` and min16float name Float16.
  Float,
  Double,
};
inline constexpr size_t kBasicCount = static_cast<size_t>(Basic::Double) + 1;

struct BasicInfo {
  std::string_view name;
  ir::Kind kind = ir::Kind::Bool;
  uint8_t bits = 0;  ///< As it is held: 32 for a minimum precision, 64 for a literal, 1 for a Boolean.
  bool is_signed = false;
  bool is_relaxed = false;  ///< A minimum precision.
};
const BasicInfo& info(Basic basic);
inline bool is_float(Basic basic) { return info(basic).kind == ir::Kind::Float; }
inline bool is_integer(Basic basic) { return info(basic).kind == ir::Kind::Int; }
inline bool is_literal(Basic basic) { return basic == Basic::LiteralInt || basic == Basic::LiteralFloat; }
/// int or float for a literal, and otherwise `basic`.
Basic concrete(Basic basic);
/// What an arithmetic operation on the two is done in. Two Booleans give a Boolean.
Basic common_basic(Basic a, Basic b);

enum class TypeKind : uint8_t { Void, Single, Vector, Matrix, Array, Struct, Enum, Object, String };

struct Type;
struct ObjectInfo;  // builtins/objects.hpp

enum class MatrixOrder : uint8_t { ColumnMajor, RowMajor };

/// The keywords of a declaration that matter after checking.
enum class Qualifiers : uint32_t {
  None = 0,
  Const = 1 << 0,
  Static = 1 << 1,
  Uniform = 1 << 2,
  GroupShared = 1 << 3,
  Precise = 1 << 4,
  GloballyCoherent = 1 << 5,
  In = 1 << 6,  ///< A parameter has this, Out or both.
  Out = 1 << 7,
  RowMajor = 1 << 8,
  ColumnMajor = 1 << 9,
  // Interpolation
  Linear = 1 << 10,
  Centroid = 1 << 11,
  NoInterpolation = 1 << 12,
  NoPerspective = 1 << 13,
  Sample = 1 << 14,
  // A geometry shader's input
  Point = 1 << 15,
  Line = 1 << 16,
  Triangle = 1 << 17,
  LineAdjacency = 1 << 18,
  TriangleAdjacency = 1 << 19,
  // A mesh shader's parameters
  Vertices = 1 << 20,
  Indices = 1 << 21,
  Primitives = 1 << 22,
  Payload = 1 << 23,
  // Of functions
  Export = 1 << 24,
  Inline = 1 << 25,
  // Without an effect on the module
  Extern = 1 << 26,
  Volatile = 1 << 27,
  Normalized = 1 << 28,  ///< `unorm` or `snorm`.
};
TEPUI_FLAG_OPERATORS(Qualifiers)

/// `register(t3, space1)`. `register(space1)` has no class.
struct Register {
  char register_class = 0;  ///< In lower case.
  uint32_t number = 0;
  std::optional<uint32_t> space;
  source::Position position;
};

/// What a variable, a parameter, a field and a function's result have in common.
struct Declared {
  std::string_view name;
  source::Position position;
  const Type* type = nullptr;
  Qualifiers qualifiers = Qualifiers::None;
  /// Of the matrix or array of matrices, by its keyword, its typedef, the pragma or the options.
  MatrixOrder order = MatrixOrder::ColumnMajor;
  std::string_view semantic;  ///< As written, with its index. Empty if there is none.
  std::optional<Register> bound_register;
  std::optional<uint32_t> pack_offset;  ///< In bytes.
  Attributes attributes;
};

struct Field : Declared {
  bool is_base = false;  ///< A struct that is inherited from. These come first, and have no name.
  /// Bit-fields. Neighbours share a word as in C: the first has an offset of 0, and a later one an offset above 0.
  std::optional<uint32_t> bit_width;
  uint32_t bit_offset = 0;
};

struct Struct {
  std::string name;       ///< Without its namespace or template arguments, as DXC names it. Empty if it has none.
  std::string full_name;  ///< With them, for messages.
  source::Position position;
  std::vector<Field> fields;  ///< Without static members.
  Attributes attributes;
  bool is_complete = false;
};

struct Type {
  TypeKind kind = TypeKind::Void;
  Basic basic = Basic::Bool;      ///< Of a Single, Vector or Matrix. An Enum is held as this.
  uint8_t rows = 1, columns = 1;  ///< A Vector has one row. `float1` is a Vector, and `float1x1` a Matrix.
  /// An Array's length, or 0 if it has none. An Object's number: a patch's points, a texture's samples, a query's
  /// flags.
  uint32_t count = 0;
  const Type* element = nullptr;                 ///< Of an Array, or an Object's template argument.
  const Struct* structure = nullptr;             ///< An Enum has one too, for its name.
  const ObjectInfo* object = nullptr;            ///< Resources, samplers, streams, patches and the like.
  MatrixOrder order = MatrixOrder::ColumnMajor;  ///< Of an Object's element, if that is a matrix.
  uint32_t index = 0;                            ///< Types are numbered from 0, for tables.

  /// A Single, Vector or Matrix.
  bool is_numeric() const { return kind == TypeKind::Single || kind == TypeKind::Vector || kind == TypeKind::Matrix; }
  uint32_t components() const { return uint32_t{rows} * columns; }
};

/// As it is written in HLSL.
std::string describe(const Type* type);
/// What is left under all levels of arrays.
const Type* innermost(const Type* type);

class Types {
 public:
  Types();
  Types(const Types&) = delete;

  const Type* void_type() const { return void_; }
  const Type* string_type() const { return string_; }
  const Type* single(Basic basic) { return numeric(TypeKind::Single, basic, 1, 1); }
  const Type* vector(Basic basic, uint32_t length) { return numeric(TypeKind::Vector, basic, 1, length); }
  /// A Single for a length of 1.
  const Type* single_or_vector(Basic basic, uint32_t length) {
    return length == 1 ? single(basic) : vector(basic, length);
  }
  const Type* matrix(Basic basic, uint32_t rows, uint32_t columns) {
    return numeric(TypeKind::Matrix, basic, rows, columns);
  }
  /// The numeric type of the same dimensions as `like`.
  const Type* with_basic(const Type* like, Basic basic) {
    return numeric(like->kind, basic, like->rows, like->columns);
  }
  const Type* array(const Type* element, uint32_t length);
  const Type* object(const ObjectInfo* object, const Type* element, uint32_t count = 0, MatrixOrder order = {});

  /// A new type, whose Struct the caller fills.
  std::pair<const Type*, Struct*> add_struct();
  std::pair<const Type*, Struct*> add_enum(Basic basic);

  /// A struct that the language itself declares, such as RayDesc, or null if it has not been asked for yet.
  const Type*& built_in_struct(std::string_view name) { return built_in_structs_[name]; }

  /// How many numbers and objects a value of this type holds, or UINT32_MAX if that is more.
  uint32_t leaf_count(const Type* type);
  /// Whether it is an Object, or has one inside.
  bool holds_object(const Type* type);

  size_t size() const { return types_.size(); }

 private:
  static constexpr size_t kDimensions = 4, kNumericKinds = 3;
  struct Contents {
    uint32_t leaves = 0;
    bool has_object = false, is_known = false;
  };

  const Type* numeric(TypeKind kind, Basic basic, uint32_t rows, uint32_t columns);
  const Type* add(Type type);
  Contents contents(const Type* type);

  std::deque<Type> types_;
  std::deque<Struct> structs_;
  std::vector<Contents> contents_;
  const Type *void_, *string_;
  std::array<const Type*, kNumericKinds* kBasicCount* kDimensions* kDimensions> numerics_ = {};
  /// Only looked up, so the order of addresses has no effect.
  std::map<std::tuple<const ObjectInfo*, const Type*, uint32_t, MatrixOrder>, const Type*> compounds_;
  std::map<std::string_view, const Type*> built_in_structs_;
};

}  // namespace tepui::hlsl
