// A shader in any of the forms that Tepui accepts.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/frontend.hpp"
#include "ir/module.hpp"
#include "targets/target.hpp"
#include "tepui/tepui.hpp"

namespace tepui::input {

enum class Form : uint8_t { Binary, Assembly, Source, Ir };

/// What the front end made of a file: SPIR-V, the IR's own text, or for HLSL a module.
struct Input {
  Form form = Form::Binary;  ///< Of the file.
  std::vector<uint32_t> words;
  std::string ir_text;
  std::optional<ir::Module> module;
  std::string warnings;
  std::vector<std::string> included_files;

  /// GLSL is kept, so that a fault in its SPIR-V can be traced to a line.
  struct Source {
    std::string text, name;
    SourceOptions options;
    frontend::GlslOptions glsl;
    /// Set once SPIRV-Tools has passed that SPIR-V, which takes longer than a compile.
    std::shared_ptr<std::atomic<bool>> is_known_valid = std::make_shared<std::atomic<bool>>(false);
  };
  std::optional<Source> source;
};

/// SPIR-V is known by its contents. For text, `name` gives the language unless the options do.
Input load(std::string_view contents, const std::string& name, const SourceOptions& options);
Input load_file(const std::string& path, const SourceOptions& options);
Input load_glsl(std::string_view contents, const std::string& name, const SourceOptions& options,
                const frontend::GlslOptions& glsl);

ir::Module read(const Input& input);

/// SPIR-V that a Vulkan device can run, with no more optimization than that takes. Fails for the IR's text.
std::vector<uint32_t> unoptimized_words(const Input& input);

/// Compiles the module that was read from `input`. Invalid SPIR-V from glslang gets an error on its source line, unless
/// the target's output is none the worse for it.
Compiled compile(const Input& input, ir::Module& module, const targets::TargetInfo& target, targets::Options options);

/// Describes the exception being handled, with `name` as the place unless it has one. Tepui checks only what it relies
/// on, so before it owns to a bug it asks SPIRV-Tools whether `input` was valid.
Error current_error(const std::string& name, const Input& input = {});

}  // namespace tepui::input
