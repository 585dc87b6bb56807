// The types that HLSL itself declares, with their methods, and its named constants.
#pragma once

#include "hlsl/builtins/signature.hpp"

namespace tepui::hlsl {

enum class Family : uint8_t {
  // Descriptors
  Sampler,
  Image,           ///< A texture, a typed buffer or a subpass input. `dim` tells them apart.
  SampledTexture,  ///< vk::SampledTexture*: an image with its sampler.
  StructuredBuffer,
  ByteAddressBuffer,
  ConstantBuffer,
  TextureBuffer,
  AccelerationStructure,
  // Parameters of an entry point
  InputPatch,
  OutputPatch,
  Stream,  ///< `dim` is unused, and `vertices` says which.
  // Values
  RayQuery,
  BufferPointer,  ///< `count` is its alignment, or 0 if the source gives none.
  // Steps of an expression, which no variable can hold
  ResourceHeap,
  SamplerHeap,
  HeapElement,  ///< A subscript of a heap, before it is converted to a type of resource.
  Slices,       ///< A texture's `mips` or `sample`. The element is the texture's type.
  Slice,        ///< A subscript of those.
};

enum class ObjectTraits : uint16_t {
  None = 0,
  Writable = 1 << 0,
  Arrayed = 1 << 1,
  Multisampled = 1 << 2,
  RasterizerOrdered = 1 << 3,
  Comparison = 1 << 4,  ///< Of a sampler.
  /// It can have a counter. That of an Append or Consume buffer always exists, and any other only if it is used.
  Counter = 1 << 5,
  Append = 1 << 6,
  Consume = 1 << 7,
};
TEPUI_FLAG_OPERATORS(ObjectTraits)

struct ObjectInfo {
  std::string_view name;  ///< With its namespace.
  Family family = Family::Sampler;
  char register_class = 0;  ///< b, t, s or u, and 0 for what is no descriptor.
  ObjectTraits traits = ObjectTraits::None;
  spv::Dim dim = spv::Dim::Max;  ///< Of an Image or a SampledTexture.
  uint8_t vertices = 0;          ///< Of a Stream's primitive.

  constexpr bool has(ObjectTraits trait) const {
    return (static_cast<uint16_t>(traits) & static_cast<uint16_t>(trait)) != 0;
  }
  constexpr bool is_descriptor() const { return register_class != 0; }
  constexpr bool needs_subscript() const { return family >= Family::ResourceHeap && family != Family::HeapElement; }
  constexpr bool is_subpass_input() const { return dim == spv::Dim::SubpassData; }
  constexpr bool is_image() const { return dim != spv::Dim::Max; }
  /// Of an image: the length of an offset or a gradient. A cube has 3.
  constexpr uint32_t dimensions() const {
    if (dim == spv::Dim::Dim1D || dim == spv::Dim::Buffer) return 1;
    return dim == spv::Dim::Dim3D || dim == spv::Dim::Cube ? 3 : 2;
  }
  /// The same with the layer.
  constexpr uint32_t coordinates() const { return dimensions() + (has(ObjectTraits::Arrayed) ? 1 : 0); }
  constexpr bool has_levels() const {
    return is_image() && dim != spv::Dim::Buffer && !is_subpass_input() &&
           !has(ObjectTraits::Writable | ObjectTraits::Multisampled);
  }
};

}  // namespace tepui::hlsl

namespace tepui::hlsl::builtins {

/// Whether `name`, with its namespace, is an object such as Texture2D, or a struct or alias such as RayDesc or
/// RAY_FLAG.
bool is_type(std::string_view name);

struct TypeOrProblem {
  const Type* type = nullptr;
  std::string problem;
};
/// The request has no arguments but its template's.
TypeOrProblem make_type(const Request& request);

/// The row of an object that is known to exist. The steps of an expression have the names of their families.
const ObjectInfo& object_named(std::string_view name);
const Type* ray_description(Types& types);

/// The value of a name such as RAY_FLAG_NONE, which is a uint.
std::optional<uint32_t> find_constant(std::string_view name);
/// The type of a global that every source has, such as ResourceDescriptorHeap, or null.
const Type* find_variable(Types& types, std::string_view name);

/// A ConstantBuffer or a TextureBuffer, whose element's fields are reached as its own.
bool shows_contents(const Type* object);
/// Whether a value of type `from` may initialize an object of another type, as an element of a heap may. The checker
/// then makes a Convert.
bool converts(const Type* from, const Type* to);
/// The same for a cast, which also turns a vk::BufferPointer into a uint64_t or a bool, and an address into one.
bool casts(const Type* from, const Type* to);

/// A member that is not called, such as a texture's `mips`, is matched as a method with no arguments.
bool is_property(const Type* object, std::string_view name);
/// Also for the constructor of an object, with the name of its type and no `object` among the call's operands, and for
/// a static function of one. The checker asks so about `T(arguments)` and `T::name(arguments)`.
Match match_method(const Type* object, const Request& request);
/// The request has one argument. `gives_place` says whether the result may be assigned.
Match match_subscript(const Type* object, const Request& request);

}  // namespace tepui::hlsl::builtins
