// What an entry point expects from whoever runs it: resources, their layouts in memory, and constants.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/handle.hpp"
#include "support/list.hpp"

namespace tepui::ir {
class Module;
class Value;
struct Inst;
}  // namespace tepui::ir

namespace tepui::analyses {

enum class ScalarKind : uint8_t { Bool, Uint, Sint, Float, Address };

struct ScalarType {
  ScalarKind kind = ScalarKind::Uint;
  uint32_t bytes = 4;

  friend bool operator==(ScalarType, ScalarType) = default;
};

using LayoutId = Handle<struct LayoutTag>;

/// A type as it lies in memory. Vectors and matrices are sequences like arrays, which makes a row-major matrix just one
/// with other strides.
struct Layout {
  enum class Shape : uint8_t { Scalar, Sequence, Struct };
  struct Member {
    std::string name;  ///< `_0`, `_1` and so on where the module has no names.
    uint32_t offset = 0;
    LayoutId layout;
  };

  Shape shape = Shape::Scalar;
  std::string name;   ///< As GLSL writes it.
  uint64_t size = 0;  ///< To the end of the last scalar. A runtime array counts as empty.

  ScalarType scalar;
  LayoutId element;    ///< Of a sequence, or what an address points to.
  uint32_t count = 0;  ///< Of a sequence; 0 for a runtime array.
  uint32_t stride = 0;
  std::vector<Member> members;
};

enum class ResourceKind : uint8_t {
  UniformBuffer,
  StorageBuffer,
  Sampler,
  SampledImage,
  CombinedImageSampler,
  StorageImage,
  UniformTexelBuffer,
  StorageTexelBuffer,
  InputAttachment,
  Other,  ///< Such as an acceleration structure.
};

struct ImageShape {
  uint32_t dimensions = 2;
  bool cube = false;
  bool arrayed = false;
  bool multisampled = false;
  bool depth = false;
  ScalarKind sampled = ScalarKind::Float;
  uint32_t format = 0;  ///< The spv::ImageFormat; 0 if unknown.
};

/// A variable with a descriptor. Several may share one binding.
struct Resource {
  ResourceKind kind = ResourceKind::Other;
  std::string name;       ///< The variable's. GLSL's blocks may have none.
  std::string type_name;  ///< A block's own name, or a type such as `sampler2D`.
  uint32_t set = 0;
  uint32_t binding = 0;
  uint32_t count = 1;  ///< Of descriptors; 0 for an array with no size.
  bool used = false;   ///< Whether the entry point, or a function that it calls, mentions it.
  LayoutId layout;     ///< Of a buffer.
  ImageShape image;
  uint32_t variable = 0;  ///< Its index among the globals of the module as it was reflected.

  bool is_buffer() const { return kind == ResourceKind::UniformBuffer || kind == ResourceKind::StorageBuffer; }
  bool is_texel_buffer() const {
    return kind == ResourceKind::UniformTexelBuffer || kind == ResourceKind::StorageTexelBuffer;
  }
  bool has_sampler() const { return kind == ResourceKind::Sampler || kind == ResourceKind::CombinedImageSampler; }
  bool has_image() const { return !is_buffer() && kind != ResourceKind::Sampler && kind != ResourceKind::Other; }
};

struct SpecializationConstant {
  uint32_t id = 0;
  std::string name;
};

/// One location of a stage's inputs or outputs.
struct Varying {
  uint32_t location = 0;
  ScalarType scalar;
  uint32_t components = 0;  ///< Up to its last, from the start of the location.
  uint32_t first_component = 0;
  uint32_t blend_index = 0;  ///< It is 1 for the second source of blending.
  std::string name;          ///< Its variable's, which an array, a matrix or a struct shares among several.
};

enum class Stage : uint8_t { Compute, Fragment, Other };

struct Reflection {
  std::string entry_name;
  Stage stage = Stage::Other;
  std::array<uint32_t, 3> workgroup_size = {1, 1, 1};

  Table<LayoutId, Layout> layouts;
  std::vector<Resource> resources;         ///< Ordered by set and binding.
  std::optional<Resource> push_constants;  ///< As a uniform buffer with no binding.
  std::vector<Varying> inputs;             ///< Of a fragment shader, like `outputs`.
  std::vector<Varying> outputs;
};

/// Describes the entry point called `entry`; if that is empty, the first compute entry point, or else the first. Sizes
/// that depend on specialization constants need those to have been frozen.
Reflection reflect(const ir::Module& module, std::string_view entry = {});
Reflection reflect(const ir::Module& module, const ir::Inst& entry);

/// The constants that give the workgroup size of an entry point's function, or none where literals do.
List<ir::Value> workgroup_size_operands(const ir::Module& module, ir::Value function);

std::vector<SpecializationConstant> specialization_constants(const ir::Module& module);

/// Such as `float` or `uint16_t`.
std::string name_of(ScalarType scalar);
/// Such as `vec3` or `f16mat4x3`.
std::string name_of(ScalarType scalar, uint32_t rows, uint32_t columns);

}  // namespace tepui::analyses
