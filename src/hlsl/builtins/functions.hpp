// HLSL's built-in functions, as rows of a table: what each takes and gives, and what it does.
//
// A row is generic in one component type, T, and in one set of dimensions. As in DXC, T is the common type of the
// arguments that have it, or the first of the row's domain if that is not among them. The dimensions are the smallest
// of those arguments', and a scalar is repeated to fill them.
#pragma once

#include <span>

#include "hlsl/builtins/signature.hpp"

namespace tepui::hlsl::builtins {

/// What T may be.
enum class Domain : uint8_t {
  Any,
  Numbers,       ///< All but Booleans.
  Floats,        ///< Of every width.
  NarrowFloats,  ///< Without double.
  Singles,       ///< Only float.
  Integers,      ///< Without the minimum precisions.
  NarrowIntegers,
  // Nothing is converted to these.
  ExactDoubles,
  ExactIntegers,
  ExactSignedNarrowIntegers,
  Exact32Bits,
  Exact16Bits,
};

enum class Form : uint8_t {
  None,    ///< No parameter, or a void result.
  Any,     ///< The call's dimensions, which may be a matrix's.
  Vector,  ///< The call's dimensions, which are no matrix's.
  Square,  ///< The call's dimensions, which are a square matrix's.
  Fixed,   ///< The slot's own dimensions.
  Struct,  ///< Any struct.
  RayDesc,
  AccelerationStructure,
};

/// A parameter or a result.
struct Slot {
  Form form = Form::None;
  std::optional<Basic> basic;  ///< None for T.
  uint8_t rows = 1, columns = 1;
  Passing passing = Passing::Value;
};

/// How a call is lowered. Lowering knows each group by its first member.
enum class Operation : uint8_t {
  Refused,  ///< Vulkan has nothing like it.

  // Mathematics
  Elementwise,  ///< The row's opcode.
  Absolute,
  Frexp,
  IsFinite,
  IsNormal,
  Ldexp,
  Log10,
  Modf,
  MultiplyAdd,
  Reciprocal,
  Saturate,
  Select,
  Sign,
  SineCosine,

  // Linear algebra
  Geometric,  ///< The row's opcode.
  AllOrAny,
  ColorToBytes,
  Determinant,
  DistanceVector,
  Dot,
  Lighting,
  Multiply,
  Transpose,

  // Bits
  AddUint64,
  Bitcast,
  CountBits,
  DotHalves,
  DotPacked,
  FirstBitHigh,
  FirstBitLow,
  FloatToHalf,
  HalfToFloat,
  JoinDouble,
  MaskedDifferences,
  Pack,
  PackClamped,
  ReverseBits,
  SplitDouble,
  Unpack,

  // Waves and quads
  QuadRead,
  QuadSwap,  ///< `detail` is SPIR-V's direction.
  QuadVote,
  WaveAllEqual,
  WaveCountBits,  ///< `detail` is the spv::GroupOperation, for these two.
  WaveFold,
  WaveInstruction,  ///< The row's opcode on the arguments.
  WaveMatch,
  WaveMultiPrefix,
  WaveValue,  ///< `detail` is the spv::BuiltIn.

  // Memory
  Atomic,
  Barrier,
  FixedBarrier,  ///< `detail` has BarrierFlags.
  NonUniform,
  PointerCast,  ///< `detail` is 1 for a static one.
  RawLoad,
  RawStore,

  // The invocation and its stage
  Clip,
  DebugBreak,
  Derivative,
  DispatchMesh,
  Interpolate,  ///< By the row's opcode.
  IsHelperLane,
  IsResident,
  Print,
  ReadClock,
  SetMeshOutputCounts,
  VertexAttribute,

  // Ray tracing
  CallShader,
  EndRay,    ///< By the row's opcode.
  RayValue,  ///< `detail` is the spv::BuiltIn.
  ReportHit,
  TraceRay,
};

/// What a barrier orders, and whether the workgroup meets at it.
enum BarrierFlags : uint32_t { kOrdersDevice = 1 << 0, kOrdersGroup = 1 << 1, kSynchronizes = 1 << 2 };

/// An opcode for each kind of T. Booleans take that of unsigned integers.
struct Opcodes {
  ir::Op floats = ir::Op::Nop, signed_integers = ir::Op::Nop, unsigned_integers = ir::Op::Nop;

  ir::Op of(Basic basic) const {
    if (is_float(basic)) return floats;
    return info(basic).is_signed ? signed_integers : unsigned_integers;
  }
};

/// The types of a row. Those of the operations that match_function() knows by name are only for messages.
struct Prototype {
  static constexpr size_t kMaxParameters = 8;

  Domain domain = Domain::Any;
  Slot result;
  std::array<Slot, kMaxParameters> parameters = {};
};

}  // namespace tepui::hlsl::builtins

namespace tepui::hlsl {

struct BuiltinFunction {
  std::string_view name;  ///< With its namespace.
  builtins::Operation operation = builtins::Operation::Refused;
  builtins::Prototype prototype;
  builtins::Opcodes opcodes;
  uint32_t detail = 0;
};

}  // namespace tepui::hlsl

namespace tepui::hlsl::builtins {

/// The rows with this name, which has its namespace.
std::span<const BuiltinFunction> find_functions(std::string_view name);
inline bool is_function(std::string_view name) { return !find_functions(name).empty(); }
Match match_function(const Request& request);

/// The one opcode that computes each component of the function from those of its arguments, if there is one.
/// A Bitcast, which ir::evaluate() does not know, keeps the bits.
std::optional<ir::Op> elementwise_opcode(const BuiltinFunction& function, Basic arguments);

}  // namespace tepui::hlsl::builtins
