// What a shader shows to the application and to the other stages, as plain data. Shader::reflect gives it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tepui {

struct Interface {
  /// The values are those of VkShaderStageFlagBits.
  enum class Stage : uint32_t {
    Vertex = 0x1,
    TessellationControl = 0x2,
    TessellationEvaluation = 0x4,
    Geometry = 0x8,
    Fragment = 0x10,
    Compute = 0x20,
    Task = 0x40,
    Mesh = 0x80,
    RayGeneration = 0x100,
    AnyHit = 0x200,
    ClosestHit = 0x400,
    Miss = 0x800,
    Intersection = 0x1000,
    Callable = 0x2000,
  };

  /// The values are those of VkDescriptorType. A shader cannot tell whether a buffer's offset is dynamic.
  enum class Descriptor : uint32_t {
    Sampler = 0,
    CombinedImageSampler = 1,
    SampledImage = 2,
    StorageImage = 3,
    UniformTexelBuffer = 4,
    StorageTexelBuffer = 5,
    UniformBuffer = 6,
    StorageBuffer = 7,
    InputAttachment = 10,
    AccelerationStructure = 1000150000,
    Tensor = 1000460000,
  };

  /// What a type is made of. A Boolean in a buffer is a Uint.
  enum class Scalar : uint8_t { None, Bool, Uint, Int, Float, Address };

  struct Dimension {
    uint32_t length = 0;  ///< 0 for an array with no size.
    uint32_t stride = 0;  ///< In bytes; 0 outside buffers.
  };

  struct Member;

  /// A scalar, a vector, a matrix or a struct, or an array of one of those.
  struct Type {
    std::string name;              ///< As GLSL writes it, without the array's lengths: `vec3`, `mat4x3`, `Light`.
    Scalar scalar = Scalar::None;  ///< None for a struct, and for an image or another opaque type.
    uint32_t bits = 0;             ///< Of a scalar.
    uint32_t rows = 1;             ///< The components of a vector, or of a matrix's column.
    uint32_t columns = 1;
    uint32_t matrix_stride = 0;  ///< The bytes from one column to the next, or from one row if `row_major`.
    bool row_major = false;
    std::vector<Dimension> array;  ///< The outermost first.
    std::vector<Member> members;
  };

  struct Member {
    std::string name;     ///< Empty where the module has no names.
    uint32_t offset = 0;  ///< In bytes, from the start of its struct.
    uint64_t size = 0;    ///< An array takes its length times its stride. A struct ends with its last member.
    Type type;
  };

  /// An input or an output of a stage. Each member of a block is one.
  struct Variable {
    std::string name;
    Type type;             ///< Without the array that has an element for each vertex or primitive.
    std::string built_in;  ///< SPIR-V's name, such as `Position`, or empty for a variable with a location.
    uint32_t location = 0;
    uint32_t location_count = 0;
    uint32_t component = 0;
    uint32_t index = 0;  ///< 1 for the second source of blending.
  };

  struct EntryPoint {
    std::string name;
    Stage stage = Stage::Compute;
    std::array<uint32_t, 3> workgroup_size = {1, 1, 1};
    /// The ID of the specialization constant that is an axis's size, where there is one.
    std::array<std::optional<uint32_t>, 3> workgroup_size_ids;
    std::vector<Variable> inputs;  ///< By location and component, and then the built-in ones.
    std::vector<Variable> outputs;
  };

  /// A variable with a descriptor. Several may share one binding.
  struct Resource {
    std::string name;  ///< The variable's, or else its block's.
    Descriptor kind = Descriptor::UniformBuffer;
    uint32_t set = 0;
    uint32_t binding = 0;
    uint32_t count = 1;   ///< Of descriptors; 0 for an array with no size.
    uint32_t stages = 0;  ///< VkShaderStageFlags: those of the entry points that use it, so 0 if it is unused.
    Type type;            ///< Of one descriptor: a block with its members, or a name such as `sampler2D`.
    uint64_t size = 0;    ///< Of a block. An array with no size counts as empty.
    bool read_only = false;
    std::string image_format;  ///< Of a storage image or texel buffer, such as `rgba8`; empty if it states none.
    uint32_t input_attachment_index = 0;
  };

  /// The first three fields make a VkPushConstantRange.
  struct PushConstants {
    uint32_t stages = 0;  ///< As a resource's.
    uint32_t offset = 0;
    uint32_t size = 0;
    std::string name;
    Type type;
  };

  struct Constant {
    std::string name;
    uint32_t id = 0;
    Type type;
    uint32_t size = 0;          ///< For VkSpecializationMapEntry: a Boolean takes 4 bytes.
    uint64_t default_bits = 0;  ///< The default, in the low `size` bytes.
    std::string default_text;   ///< The same, as CompileOptions::specialization takes it.
  };

  std::vector<EntryPoint> entry_points;
  std::vector<Resource> resources;            ///< By set and binding.
  std::vector<PushConstants> push_constants;  ///< An entry point uses at most one.
  std::vector<Constant> constants;            ///< The specialization constants that are open, by ID.
};

}  // namespace tepui
