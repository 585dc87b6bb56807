// What the commands that read and optimize a shader have in common.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "command_line.hpp"
#include "input/input.hpp"
#include "targets/target.hpp"

namespace tepui::cli {

struct ShaderSettings {
  SourceOptions source;
  targets::Options options;
  std::vector<Assignment> specializations;  ///< By SpecId or by name.
  std::vector<Assignment> new_defaults;     ///< Likewise.
  std::vector<std::string> hlsl_words;      ///< The options for HLSL, as they were given.
  std::vector<std::string> print_after;
  bool time_passes = false;

  /// Adds the options that fill in this object.
  void add_options(Command& command);
  /// Adds those that decide what is left of the interface in SPIR-V output.
  void add_interface_options(Command& command);
};

using ConstantValues = std::map<uint32_t, std::string>;

/// The values of each module's specialization constants, by ID. A name that none of them has is an error. Such an ID is
/// only a warning about `path`, since one command line may serve many shaders.
std::vector<ConstantValues> resolve_constants(std::span<const Assignment> assignments,
                                              std::span<const ir::Module* const> modules, const std::string& path,
                                              std::string& messages);

/// One shader on its way through the compiler.
class Compilation {
 public:
  /// Gets the module that was read, and the options with the names of constants resolved.
  using Work = std::function<void(ir::Module&, const targets::Options&)>;
  using WorkWithInput = std::function<void(const input::Input&, ir::Module&, const targets::Options&)>;

  /// Loads and reads the file at `path`, then does `work`. Nothing is thrown or printed.
  Compilation(const std::string& path, const ShaderSettings& settings, const Work& work);
  Compilation(const std::string& path, const ShaderSettings& settings, const WorkWithInput& work);

  std::optional<std::string> error;
  std::string messages;  ///< For standard error: warnings, whatever was asked for, and the error.
  std::vector<std::string> included_files;
  double read_ms = 0;  ///< From SPIR-V words to the module.

 private:
  void compile(const std::string& path, const input::Input& input, const ShaderSettings& settings,
               const WorkWithInput& work);
};

}  // namespace tepui::cli
