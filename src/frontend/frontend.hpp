// Text to SPIR-V and back, and full validation. The first call loads glslang and SPIRV-Tools (module/interface.hpp).
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/dialect.hpp"
#include "support/error.hpp"
#include "tepui/options.hpp"

namespace tepui::frontend {

/// Whether this build has the module. If not, whatever needs it fails and says so.
bool is_built();

struct Translation {
  std::vector<uint32_t> words;
  std::string warnings;                     ///< Lines of the form `file:line: warning: ...`.
  std::vector<std::string> included_files;  ///< Sorted, each by the path that found it.
};

struct Preprocessed {
  std::string text, warnings;
  std::vector<std::string> included_files;
};

struct GlslOptions {
  Dialect dialect;
  std::string limits;  ///< Such as "MaxDrawBuffers 8 MaxLights 4", in place of glslang's own.
};

/// How a front end fails once it has begun to include files. No output may replace those either.
class SourceError : public InputError {
 public:
  SourceError(const std::string& message, std::vector<std::string> included)
      : InputError(message), included_files(std::move(included)) {}

  std::vector<std::string> included_files;
};

struct Environment {
  std::string_view name;
  int vulkan_minor;
  int spirv_minor;
};
/// Fails with the names that there are.
const Environment& environment_named(std::string_view name);

/// "vert", "frag" and so on: from the options, or else from a name such as x.frag or x.frag.hlsl.
std::string_view stage_extension(const std::string& name, const SourceOptions& options);

/// Whether the file's extensions give a stage, as those of x.frag and x.frag.glsl do.
bool names_a_stage(const std::string& name);

/// `text` without its byte-order mark, and with each line ended by a line feed alone. Fails if it is not in UTF-8 or
/// another superset of ASCII.
std::string plain_text(std::string_view text, const std::string& name);

/// GLSL or a Shadertoy-style file. `name` appears in messages, locates included files, and gives the stage
/// unless the options do. Errors are lines of the form `file:line: error: ...`.
Translation compile_source(std::string_view contents, const std::string& name, const SourceOptions& options = {},
                           const GlslOptions& glsl = {});

/// GLSL with no macros and no `#include`, which compiles to the same module with the same lines.
Preprocessed preprocess_source(std::string_view contents, const std::string& name, const SourceOptions& options,
                               const GlslOptions& glsl);
/// The same tokens and pragmas, for a look at them. Errors in the source are left for a compile to find.
std::string preprocess_leniently(std::string_view contents, const std::string& name, const SourceOptions& options,
                                 const GlslOptions& glsl);

/// The SPIR-V version is that of a disassembler's `; Version:` comment, or else the target environment's.
std::vector<uint32_t> assemble(std::string_view contents, const std::string& name, const SourceOptions& options = {});
std::string disassemble(std::span<const uint32_t> words);

/// Fails unless the module is valid in `environment`, such as "vulkan1.3", with scalar block layout allowed.
void validate(std::span<const uint32_t> words, const std::string& environment);
/// Fails unless the module is well-formed SPIR-V, of any version and perhaps not yet legalized for Vulkan.
void validate_input(std::span<const uint32_t> words);

struct Fault {
  std::string message;
  size_t offset = 0;  ///< Of the instruction's first word, or 0.
};

/// What makes glslang's output invalid for every device of `environment`. SPIRV-Tools' time grows with the cube of the
/// control flow, so a module with more than limits::kValidatedBlocks blocks is checked without its control flow.
std::optional<Fault> find_fault(std::span<const uint32_t> words, const std::string& environment);

}  // namespace tepui::frontend
