// How glslang is set up beyond SourceOptions. Only `tepui glslc` asks for these. It is plain data, since it crosses
// into the front-end module.
#pragma once

#include <array>
#include <cstdint>

namespace tepui::frontend {

/// In the order of glslang's TResourceType.
enum class BindingClass : uint8_t { Sampler, Texture, Image, UniformBuffer, StorageBuffer, UnorderedAccess, Count };

enum class Profile : uint8_t { None, Core, Compatibility, Es };

struct Dialect {
  bool is_for_opengl = false;
  int spirv_minor = -1;    ///< In place of the target environment's, unless it is negative.
  int forced_version = 0;  ///< In place of the source's `#version`, unless it is 0.
  Profile forced_profile = Profile::None;

  bool assigns_bindings = false;
  bool assigns_locations = false;
  /// Added to each binding of a class.
  std::array<uint32_t, static_cast<size_t>(BindingClass::Count)> binding_bases = {};

  bool inverts_y = false;
  bool prefers_numbers_to_nans = false;  ///< In `min`, `max` and `clamp`.
  bool has_hlsl_offsets = false;
  bool goes_on_after_errors = false;
};

}  // namespace tepui::frontend
