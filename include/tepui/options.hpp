// What can be asked of a compile.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tepui {

/// The rules for the offsets in HLSL's buffers: DXC's default for Vulkan, std140 and std430, DirectX's, or C's.
enum class BufferLayout : uint8_t { Relaxed, OpenGl, DirectX, Scalar };

/// Added to the number of each register of one class, to give its binding.
struct RegisterShift {
  char register_class = 'b';  ///< b, t, s or u.
  uint32_t amount = 0;
  std::optional<uint32_t> space;  ///< None for every space.
};

struct HlslOptions {
  std::string version = "2021";     ///< Of the language: 2018, 2021 or 202x.
  bool enable_16bit_types = false;  ///< `half` has 16 bits, and `int16_t` and its like exist.
  bool row_major = false;           ///< For matrices that do not say how they are stored.
  BufferLayout layout = BufferLayout::Relaxed;
  std::vector<RegisterShift> shifts;
};

/// Gives the contents of the file at a path, or none if there is no such file.
using IncludeReader = std::function<std::optional<std::string>(const std::string& path)>;

/// How a shader's text is read. Only `entry`, `validate` and its environment apply to SPIR-V.
struct SourceOptions {
  std::string language;  ///< glsl, hlsl, spvasm or tir. If empty, the file's extension says.
  std::string stage;     ///< vert, frag, comp and so on, or a profile of HLSL. If empty, the extension says.
  std::string entry;     ///< If empty, `main`; of SPIR-V, the first compute entry point, or else the first.
  std::string target_environment = "vulkan1.3";
  std::vector<std::string> defines;  ///< NAME or NAME=VALUE.
  std::vector<std::string> include_folders;
  bool debug_info = false;
  bool relaxed = false;  ///< Accepts OpenGL's loose uniforms, and assigns missing bindings and locations.
  /// Has SPIRV-Tools check a binary input, and SPIR-V output against `target_environment`. Assembly text is always
  /// checked.
  bool validate = false;
  HlslOptions hlsl;
  /// Where set, `#include` asks it for each path of its search, and never the disk. It is called only while the shader
  /// is being read, on a thread of Tepui's for which the caller waits.
  IncludeReader read_include;
  std::string shadertoy_common;  ///< The path of a Common tab, which comes before a Shadertoy-style file.
};

enum class Target : uint8_t { Spirv, X86_64, Tgsi, Gfx1030 };
enum class Optimization : uint8_t { None, Speed, Size };

struct CompileOptions {
  Target target = Target::Spirv;
  Optimization optimization = Optimization::Speed;
  bool assembly = false;  ///< Text in place of a binary.
  bool strip_debug_info = false;
  /// Values such as "7", "1.5" or "true", by SpecId. The other constants stay open in SPIR-V, and take their defaults
  /// in machine code.
  std::map<uint32_t, std::string> specialization;
  uint32_t wave_size = 32;              ///< For gfx1030: 32 or 64.
  uint32_t max_vgprs = 0;               ///< For gfx1030: a limit on vector registers, or 0 for none.
  uint32_t lanes = 0;                   ///< For x86-64: 8 or 16 invocations at a time, or 0 to choose by the shader.
  std::string symbol = "tepui_shader";  ///< For x86-64: the name of the object's function.

  // For SPIR-V:
  bool preserve_bindings = false;   ///< Unused resources stay.
  bool preserve_interface = false;  ///< All that an entry point lists stays, such as unused inputs.
  bool strip_nonsemantic = false;   ///< Non-semantic instructions go, and the decorations for reflection on HLSL.
  /// Other defaults for constants that stay open, spelt as in `specialization`. Machine code takes them too.
  std::map<uint32_t, std::string> defaults;
  bool freeze_constants = false;  ///< The open constants take their defaults.
};

}  // namespace tepui
