// What can be asked of a compile.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace tepui {

/// How a shader's text is read. Only `entry` and `validate` apply to SPIR-V.
struct SourceOptions {
  std::string language;  ///< glsl, hlsl, spvasm or tir. If empty, the file's extension says.
  std::string stage;     ///< vert, frag, comp and so on. If empty, the file's extension says.
  std::string entry;     ///< If empty, `main`; of SPIR-V, the first compute entry point, or else the first.
  std::string target_environment = "vulkan1.3";
  std::vector<std::string> defines;  ///< NAME or NAME=VALUE.
  std::vector<std::string> include_folders;
  bool debug_info = false;
  bool relaxed = false;   ///< Accepts OpenGL's loose uniforms, and assigns missing bindings and locations.
  bool validate = false;  ///< Checks a SPIR-V binary with SPIRV-Tools first. Assembly text is always checked.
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
};

}  // namespace tepui
