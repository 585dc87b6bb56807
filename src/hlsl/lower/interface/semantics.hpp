// HLSL's system values: where each may stand, and the SPIR-V built-in that it becomes there.
#pragma once

#include <string_view>

#include "hlsl/tree/types.hpp"

namespace tepui::hlsl {

/// The places at which values enter or leave a stage. Each is one bit, so that a table can list several.
enum class Port : uint32_t {
  None = 0,
  VertexIn = 1 << 0,
  VertexOut = 1 << 1,
  HullIn = 1 << 2,  ///< What the hull shader and its patch-constant function take besides patches.
  HullPointIn = 1 << 3,
  HullPointOut = 1 << 4,
  PatchConstantOut = 1 << 5,
  DomainIn = 1 << 6,  ///< Patch constants and system values.
  DomainPointIn = 1 << 7,
  DomainOut = 1 << 8,
  GeometryIn = 1 << 9,
  GeometryVertexIn = 1 << 10,
  GeometryOut = 1 << 11,
  PixelIn = 1 << 12,
  PixelOut = 1 << 13,
  ComputeIn = 1 << 14,
  AmplificationIn = 1 << 15,
  MeshIn = 1 << 16,
  MeshVertexOut = 1 << 17,
  MeshPrimitiveOut = 1 << 18,
};
TEPUI_FLAG_OPERATORS(Port)

inline constexpr Port kOutputPorts = Port::VertexOut | Port::HullPointOut | Port::PatchConstantOut | Port::DomainOut |
                                     Port::GeometryOut | Port::PixelOut | Port::MeshVertexOut | Port::MeshPrimitiveOut;

/// For messages: "a pixel shader's input".
std::string_view describe(Port port);

/// The type that Vulkan prescribes for a built-in. An integer may have either sign.
struct BuiltInType {
  Basic basic = Basic::Uint;
  uint8_t length = 1;
  bool is_array = false;  ///< Of `length` scalars, and not a vector.
};

/// One meaning of a semantic. A semantic with several meanings has several rows.
struct SystemValue {
  std::string_view name;
  Port ports = Port::None;
  /// None for a variable with a location.
  std::optional<spv::BuiltIn> built_in;
  BuiltInType type;
  uint8_t shader_model = 0;  ///< The first that has it.
};

struct Semantic {
  std::string_view name;  ///< Without the index.
  uint32_t index = 0;
};
Semantic split_semantic(std::string_view text);

/// Whether it begins with "SV_". Case does not matter in semantics.
bool is_system_value(std::string_view name);
/// Whether it means anything at any port.
bool is_known_system_value(std::string_view name);
/// What a semantic, be it the user's own, means at a port. Null if it may not stand there.
const SystemValue* find_semantic(std::string_view name, Port port);
/// What `[[vk::builtin(name)]]` names, or null.
const SystemValue* find_vulkan_built_in(std::string_view name);

}  // namespace tepui::hlsl
