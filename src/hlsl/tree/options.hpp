// All that changes what an HLSL source means, once it is preprocessed. The defaults are DXC's.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tepui::hlsl {

enum class Stage : uint8_t {
  Vertex,
  Hull,
  Domain,
  Geometry,
  Pixel,
  Compute,
  Amplification,
  Mesh,
  RayGeneration,
  Intersection,
  AnyHit,
  ClosestHit,
  Miss,
  Callable,
  Library,  ///< Its entry points are the functions with a `shader` attribute.
};

/// The rules for the offsets in buffers.
enum class LayoutRules : uint8_t { Relaxed, OpenGl, DirectX, Scalar };

struct DescriptorPlace {
  uint32_t set = 0, binding = 0;
};

/// Added to the binding of each register of one class.
struct RegisterShift {
  char register_class = 'b';      ///< b, t, s or u.
  std::optional<uint32_t> space;  ///< None for all of them.
  int32_t amount = 0;
};

struct RegisterBinding {
  char register_class = 'b';
  uint32_t number = 0, space = 0;
  DescriptorPlace place;
};

struct Options {
  // The language
  uint32_t version = 2021;
  Stage stage = Stage::Compute;
  uint32_t shader_model = 68;  ///< Ten times the major version, plus the minor.
  std::string entry = "main";
  bool has_16_bit_types = false;
  bool packs_rows = false;  ///< Matrices are `row_major` unless they say otherwise.

  // The module
  uint32_t vulkan_minor = 0, spirv_minor = 0;
  std::optional<std::string> entry_name;  ///< In the module, if that is not `entry`.
  bool debug_info = false;
  bool reflection = false;  ///< Semantics and the types of resources are kept as decorations.
  /// The extensions that the module may use. Empty for DXC's default; "KHR" stands for all of Khronos's.
  std::vector<std::string> extensions;

  // Resources
  LayoutRules layout = LayoutRules::Relaxed;
  std::vector<RegisterShift> shifts;
  std::vector<RegisterBinding> register_bindings;
  std::optional<DescriptorPlace> globals_binding;
  uint32_t default_space = 0;
  /// Registers of different classes may land on one binding, as DXC allows.
  bool allows_shared_bindings = false;
};

}  // namespace tepui::hlsl
