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

enum class Denormals : uint8_t { Any, Preserve, FlushToZero };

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
  bool packs_rows = false;                      ///< Matrices are `row_major` unless they say otherwise.
  bool is_ieee_strict = false;                  ///< -Gis: all arithmetic is `precise`.
  bool assumes_finite_math = false;             ///< -ffinite-math-only: `min`, `max` and `clamp` need not handle NaNs.
  bool has_legacy_buffer_matrix_order = false;  ///< Matrices in byte-address buffers are stored by rows.

  // The module
  uint32_t vulkan_minor = 0, spirv_minor = 0;
  std::optional<std::string> entry_name;  ///< In the module, if that is not `entry`.
  bool debug_info = false;
  bool reflection = false;  ///< Semantics and the types of resources are kept as decorations.
  /// The extensions that the module may use. Empty for DXC's default; "KHR" stands for all of Khronos's.
  std::vector<std::string> extensions;
  bool reconverges_maximally = false;  ///< Entry points have the mode MaximallyReconvergesKHR.
  bool uses_vulkan_memory_model = false;
  Denormals denormals = Denormals::Any;  ///< Of 32-bit floats, as an execution mode.

  // Stage variables
  bool inverts_y = false;           ///< Stages before the rasterizer negate the y of the SV_Position that they write.
  bool inverts_position_w = false;  ///< A pixel shader reads the reciprocal of FragCoord.w as SV_Position.w.
  bool subtracts_base_instance = false;  ///< SV_InstanceID is InstanceIndex - BaseInstance.
  bool subtracts_base_vertex = false;    ///< SV_VertexID is VertexIndex - BaseVertex.
  bool packs_locations = false;          ///< Narrow variables between two stages share locations.
  bool sorts_locations = false;          ///< Locations go by the alphabetical order of semantics.

  // Resources
  LayoutRules layout = LayoutRules::Relaxed;
  std::vector<RegisterShift> shifts;
  std::vector<RegisterBinding> register_bindings;
  std::optional<DescriptorPlace> globals_binding;
  std::optional<DescriptorPlace> resource_heap_binding, sampler_heap_binding, counter_heap_binding;
  uint32_t default_space = 0;
  bool shifts_automatic_bindings = false;  ///< The shifts apply to resources with no `register` too.
  bool flattens_resource_arrays = false;   ///< Each element of an array of resources has a binding of its own.
  bool uses_unknown_image_format = false;  ///< For storage images and texel buffers with no `vk::image_format`.
  /// Registers of different classes may land on one binding, as DXC allows.
  bool allows_shared_bindings = false;
};

}  // namespace tepui::hlsl
