// The types of generated programs, and the numbers that they hold.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace tepui::generated {

enum class Scalar : uint8_t { Bool, U8, U16, U32, U64, I8, I16, I32, I64, F16, F32, F64 };
inline constexpr uint32_t kScalarCount = 12;

/// A set of scalar types, with a bit for each.
using Scalars = uint32_t;
constexpr Scalars only(Scalar scalar) { return 1U << static_cast<uint32_t>(scalar); }
inline constexpr Scalars kBool = only(Scalar::Bool);
inline constexpr Scalars kUnsigned = only(Scalar::U8) | only(Scalar::U16) | only(Scalar::U32) | only(Scalar::U64);
inline constexpr Scalars kSigned = only(Scalar::I8) | only(Scalar::I16) | only(Scalar::I32) | only(Scalar::I64);
inline constexpr Scalars kFloats = only(Scalar::F16) | only(Scalar::F32) | only(Scalar::F64);
inline constexpr Scalars kIntegers = kUnsigned | kSigned;
inline constexpr Scalars kNumeric = kIntegers | kFloats;
inline constexpr Scalars kWords = only(Scalar::U32) | only(Scalar::I32);
inline constexpr Scalars kLongs = only(Scalar::U64) | only(Scalar::I64);
constexpr bool is_in(Scalar scalar, Scalars set) { return (only(scalar) & set) != 0; }

/// As in a buffer, where a Boolean takes a word.
uint32_t bits_of(Scalar scalar);

/// The value of any scalar, extended to 64 bits by its sign if it has one. A float holds a whole number of at most
/// kFloatLimit, and is kept as that integer. A product of two such floats, or a sum over 64 lanes, is exact even in a
/// half, so no rounding, fusing or order of summation can change a result.
using Number = uint64_t;
inline constexpr int64_t kFloatLimit = 32;

/// Wraps an integer into its type, and clamps a float to the limit.
Number fit(Number number, Scalar scalar);
bool is_less(Number left, Number right, Scalar scalar);
Number least_of(Scalar scalar);
Number greatest_of(Scalar scalar);

enum class Shape : uint8_t { Scalar, Vector, Matrix, Array, Struct };

struct TypeInfo;
using Type = std::shared_ptr<const TypeInfo>;

/// A value is held as its scalars in order, with a matrix's by columns.
struct TypeInfo {
  Shape shape = Shape::Scalar;
  Scalar scalar = Scalar::U32;  ///< This means nothing for an array or a struct.
  std::string name;             ///< GLSL's name. Types are the same if their names are.
  std::vector<Type> parts;      ///< The components, columns, elements or members.
  uint32_t size = 1;            ///< The number of scalars.

  bool is_basic() const { return shape == Shape::Scalar || shape == Shape::Vector; }
  uint32_t count() const { return static_cast<uint32_t>(parts.size()); }
  /// The number of scalars before a part.
  uint32_t start_of(uint32_t part) const;
};

/// A scalar for a width of 1, and else a vector.
Type basic_type(Scalar scalar, uint32_t width = 1);
Type matrix_type(uint32_t columns, uint32_t rows);
Type array_type(const Type& element, uint32_t length);
Type struct_type(std::string name, std::vector<Type> members);
inline Type uint_type() { return basic_type(Scalar::U32); }
inline Type bool_type() { return basic_type(Scalar::Bool); }

inline bool same(const Type& left, const Type& right) { return left->name == right->name; }
/// Whether `whole` is `part`, or has one at any depth.
bool holds(const Type& whole, const Type& part);

}  // namespace tepui::generated
