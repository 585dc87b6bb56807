// The methods of HLSL's objects, as rows of a table. A row serves every object that has the method: it names its
// parameters by their roles, and the object decides their types and which of them it has.
#pragma once

#include "hlsl/builtins/objects.hpp"

namespace tepui::hlsl {

enum class MethodKind : uint8_t {
  // Images
  Sample,         ///< With an explicit level if it has a Level or gradients, or if `detail` is kLevelZero.
  Gather,         ///< `detail` is the component.
  LevelOfDetail,  ///< `detail` is 0 for the clamped one, and 1 for the other.
  LoadTexel,
  ImageDimensions,
  SamplePosition,
  Slices,
  // Structured and byte-address buffers
  BufferDimensions,
  LoadElement,
  IncrementCounter,
  DecrementCounter,
  AppendElement,
  ConsumeElement,
  LoadBytes,
  StoreBytes,
  Atomic,  ///< `op` is for unsigned numbers.
  // Streams
  AppendVertex,
  RestartStrip,
  // Ray queries
  MakeQuery,
  TraceInline,
  Query,  ///< `op` on the query. `detail` is a QueryOf.
  // Buffer pointers
  MakePointer,
  Dereference,
};

inline constexpr uint8_t kLevelZero = 1;
enum class QueryOf : uint8_t { Candidate, Committed, Ray };

enum class Role : uint8_t {
  None,
  Sampler,
  ComparisonSampler,
  AnySampler,
  Location,   ///< Floats, with the layer.
  Direction,  ///< The same without the layer.
  Texel,      ///< Integers, with the layer, and then the level if the image has levels.
  SampleIndex,
  Reference,
  Bias,
  Level,
  GradientX,
  GradientY,
  Offset,
  Offset1,  ///< These four are a gather's, one for each texel.
  Offset2,
  Offset3,
  Offset4,
  Clamp,
  Status,
  MipLevel,
  Width,
  Height,
  Depth,
  Layers,
  Levels,
  Samples,
  Count,
  Stride,
  Index,
  Address,
  Element,  ///< Has the type of the object's element.
  Value,    ///< Has the method's `data` type, as Compare and Original do.
  Compare,
  Original,
  Scene,
  RayFlags,
  InstanceMask,
  Ray,
  Distance,
  Source,  ///< Of a buffer pointer: an address or a pointer.
};

/// The objects that have a method.
enum class Receiver : uint8_t {
  Sampled,   ///< Textures with levels.
  Compared,  ///< Those but Texture3D.
  Gathered,  ///< Two-dimensional textures and cubes.
  GatheredFlat,
  Loaded,
  Sized,
  Mipped,  ///< Textures with levels, but no cubes.
  Multisampled,
  Subpass,
  Structured,
  Indexed,  ///< Structured buffers that are not Append or Consume.
  Counted,  ///< Those that are writable.
  Appended,
  Consumed,
  Bytes,
  WritableBytes,
  Stream,
  RayQuery,
  Pointer,
};

/// The type of a result or of a Value.
struct MethodData {
  enum class Form : uint8_t {
    Void,
    Fixed,
    Element,
    FourOfElement,
    Deduced,  ///< The template argument, or else the type of the Value, or else uint.
    Integer,  ///< `basic`, or its signed twin if the Value is signed.
    Slices,
    Object,
  };
  Form form = Form::Void;
  Basic basic = Basic::Uint;
  uint8_t columns = 1, rows = 1;
};

inline constexpr size_t kMaxRoles = 9;
using Roles = FixedVector<Role, kMaxRoles>;

struct BuiltinMethod {
  std::string_view name;
  MethodKind kind = MethodKind::Sample;
  Receiver receiver = Receiver::Sampled;
  MethodData data;  ///< The result, unless the method has a Value.
  std::array<Role, kMaxRoles> roles = {};
  uint8_t detail = 0;
  ir::Op op = ir::Op::Nop;
};

}  // namespace tepui::hlsl

namespace tepui::hlsl::builtins {

/// The parameters that the method has on this object. A call may leave out some at the end.
Roles roles_of(const BuiltinMethod& method, const ObjectInfo& object);

}  // namespace tepui::hlsl::builtins
