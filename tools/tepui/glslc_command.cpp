// `tepui glslc`: which outputs glslc's command line asks for, and their writing.
#include <algorithm>
#include <filesystem>

#include "batch.hpp"
#include "build_files.hpp"
#include "commands.hpp"
#include "file_claims.hpp"
#include "glslc_options.hpp"
#include "input/input.hpp"
#include "support/error.hpp"
#include "support/limits.hpp"
#include "support/system/files.hpp"
#include "support/system/system_paths.hpp"
#include "support/text.hpp"

namespace tepui::cli {
namespace {

using Product = GlslcSettings::Product;

constexpr std::string_view kHelp = R"(Usage: tepui glslc [flags] INPUT...

Compiles GLSL to SPIR-V, taking glslc's command line. A link to this program that is called glslc does the same.
A flag that Tepui lacks is refused by name. Several inputs are compiled on all cores.

The source:
  -fshader-stage=STAGE      of the inputs after it; else `#pragma shader_stage` or the extension says
  -DNAME[=VALUE], -UNAME    define a macro, which is empty without a value; take a definition back
  -I DIR                    search DIR for included files
  -std=VERSION              in place of #version, as in 450core or 310es
  -w, -Werror               hide warnings; make them errors

Outputs:
  -o FILE                   write to FILE, and not to a.spv; - is standard output
  -c, -S, -E                write a module for each input, its text, or the preprocessed source
  -mfmt=bin|num|c           write the module as bytes, as numbers, or as an initializer for C
  -M, -MD                   only print the included files as a rule for Make; write it beside the output
  -MF FILE, -MT TARGET      the file of that rule, and its target

The module:
  -O0, -O, -Os              do not optimize (the default), or do so for speed or for size
  -g                        keep the source, its lines and its names
  --target-env=ENV          vulkan1.0 (the default) to vulkan1.4, or opengl4.5
  --target-spv=VERSION      spv1.0 to spv1.6, in place of the environment's
  -fauto-bind-uniforms      assign missing bindings; -fauto-map-locations does so for locations
  -fubo-binding-base N      add N to the bindings of uniform blocks; also for ssbo, image, texture and sampler
  -fpreserve-bindings       keep unused resources
  -f...                     the manual's page on glslc lists the rest

Examples:
  tepui glslc -O --target-env=vulkan1.2 blur.comp -o blur.spv
  tepui glslc -c -MD -DSHADOWS lighting.vert lighting.frag
)";

void check_flags(const GlslcSettings& settings) {
  if (settings.inputs.empty()) usage_error("there is no input file");
  const bool has_rule_flags = !settings.dependency_file.empty() || !settings.dependency_target.empty();
  if (settings.only_lists_dependencies && settings.writes_dependencies) usage_error("-M and -MD exclude each other");
  if (has_rule_flags && !settings.only_lists_dependencies && !settings.writes_dependencies)
    usage_error("-MF and -MT need -M or -MD");
  if (settings.format && settings.product > Product::Binaries) usage_error("-mfmt is for a module, and not for text");
  if (settings.inputs.size() == 1) return;
  if (settings.product == Product::Program) usage_error("several inputs need -c, -S or -E");
  if (!settings.output.empty() && (settings.output != "-" || settings.product != Product::Preprocessed))
    usage_error("-o takes one input");
  if (has_rule_flags) usage_error("-MF and -MT take one input");
}

/// In the current folder. glslc keeps the extensions of the six oldest stages, and replaces any other.
std::string name_after(const std::string& input, const GlslcSettings& settings) {
  constexpr std::string_view kKept[] = {".vert", ".frag", ".tesc", ".tese", ".geom", ".comp"};
  const std::filesystem::path path = system_path(input);
  const bool is_kept = std::ranges::count(kKept, path_text(path.extension())) != 0;
  return path_text(is_kept ? path.filename() : path.stem()) +
         (settings.product == Product::Assembly ? ".spvasm" : ".spv");
}

/// The stage that `#pragma shader_stage(NAME)` gives in preprocessed text, or empty.
std::string stage_by_pragma(std::string_view text) {
  std::string stage;
  for (const std::string_view line : split(text, "\n")) {
    if (!line.starts_with("#pragma")) continue;
    const std::vector<std::string_view> words = split(line, " ()");
    if (words.size() < 2 || words[1] != "shader_stage") continue;
    const std::optional<std::string_view> named = words.size() == 3 ? glslc_stage(words[2]) : std::nullopt;
    if (!named) fail("`{}` names no stage", line);
    if (!stage.empty() && stage != *named) fail("`{}` conflicts with an earlier one", line);
    stage = *named;
  }
  return stage;
}

size_t count_of(std::string_view messages, std::string_view marker) {
  const auto is_marked = [&](std::string_view line) { return line.find(marker) != std::string_view::npos; };
  return static_cast<size_t>(std::ranges::count_if(split(messages, "\n"), is_marked));
}

constexpr std::string_view kWarning = ": warning: ", kError = ": error: ";

/// Such as "1 warning and 2 errors generated."
std::string summary_of(std::string_view messages) {
  const auto counted = [](size_t count, std::string_view noun) {
    return count == 0 ? "" : format("{} {}{}", count, noun, count == 1 ? "" : "s");
  };
  const std::string warnings = counted(count_of(messages, kWarning), "warning");
  const std::string errors = counted(count_of(messages, kError), "error");
  if (warnings.empty() && errors.empty()) return "";
  return format("{}{}{} generated.\n", warnings, warnings.empty() || errors.empty() ? "" : " and ", errors);
}

/// One input, from its file to the contents of its outputs.
class GlslcTask {
 public:
  GlslcTask(const GlslcSettings::Input& input, const GlslcSettings& settings)
      : input_(input), settings_(settings), source_(settings.source), glsl_(settings.glsl) {
    const bool names_target = !settings.output.empty() && !settings.only_lists_dependencies;
    const std::string target = names_target ? settings.output : name_after(input.path, settings);
    const std::string_view otherwise = settings.product == Product::Preprocessed ? "-"
                                       : settings.product == Product::Program    ? "a.spv"
                                                                                 : std::string_view(target);
    output_ = settings.output.empty() ? otherwise : settings.output;
    if (settings.only_lists_dependencies) rule_file_ = std::exchange(output_, "");
    if (settings.writes_dependencies) rule_file_ = target + ".d";
    if (!settings.dependency_file.empty()) rule_file_ = settings.dependency_file;
    rule_target_ = target;
  }

  void claim_outputs(FileClaims& claims) const {
    for (const std::string* path : {&output_, &rule_file_})
      if (!path->empty()) claims.add_output(*path);
  }

  /// Returns its messages.
  std::string perform() {
    try {
      translate(read_file(input_.path, limits::kFileBytes));
      if (!rule_file_.empty()) {
        const std::string& target = settings_.dependency_target;
        rule_ =
            one_line_rule(target.empty() ? escaped_path(rule_target_) : target, input_.path, loaded_.included_files);
      }
    } catch (...) {
      has_failed_ = true;
      messages_ += input::current_error(input_.path, loaded_).message + '\n';
    }
    loaded_ = {.included_files = std::move(loaded_.included_files)};
    settle_warnings();
    return messages_;
  }

  void claim_inputs(FileClaims& claims) const {
    claims.add_input(input_.path, "an input");
    claims.add_included(loaded_.included_files);
  }

  /// Returns whether there was anything to write, and it has been written.
  bool write(const FileClaims& claims) const {
    if (has_failed_) return false;
    try {
      std::vector<OutputFile> files = {{output_, contents_}, {rule_file_, rule_}};
      std::erase_if(files, [](const OutputFile& file) { return file.path.empty(); });
      for (const OutputFile& file : files) claims.check_inputs_stay(file.path);
      write_files(files);
      return true;
    } catch (...) {
      print_message(input::current_error(input_.path).message + '\n');
      return false;
    }
  }

  const std::string& messages() const { return messages_; }

 private:
  void translate(const std::string& text) {
    const std::string extension = extension_of(input_.path);
    if (input_.language == "hlsl" || (input_.language.empty() && extension == "hlsl"))
      fail("HLSL is not supported here, since Tepui gives it DXC's interface and not glslang's: use `tepui dxc`");
    const bool preprocesses = settings_.product == Product::Preprocessed;
    if (extension == "spvasm") {
      if (preprocesses) fail("SPIR-V assembly cannot be preprocessed");
      loaded_ = input::load(text, input_.path, source_);
      return compile({.level = passes::Level::None, .vulkan_interface = settings_.passes.vulkan_interface});
    }

    choose_stage(text);
    if (preprocesses) {
      frontend::Preprocessed result = frontend::preprocess_source(text, input_.path, source_, glsl_);
      contents_ = std::move(result.text);
      messages_ = std::move(result.warnings);
      loaded_.included_files = std::move(result.included_files);
      return;
    }
    for (const GlslcSettings::BindingBase& each : settings_.binding_bases)
      if (each.stage.empty() || each.stage == source_.stage)
        glsl_.dialect.binding_bases[static_cast<size_t>(each.binding_class)] = each.base;
    loaded_ = input::load_glsl(text, input_.path, source_, glsl_);
    messages_ = loaded_.warnings;
    compile(settings_.passes);
  }

  /// A flag comes before a pragma, and that before the file's name.
  void choose_stage(const std::string& text) {
    source_.stage = input_.stage;
    if (!source_.stage.empty()) return;
    const bool is_named = frontend::names_a_stage(input_.path);
    source_.stage = is_named ? frontend::stage_extension(input_.path, {}) : "vert";
    const std::string by_pragma = stage_by_pragma(frontend::preprocess_leniently(text, input_.path, source_, glsl_));
    if (!by_pragma.empty())
      source_.stage = by_pragma;
    else if (!is_named && settings_.product != Product::Preprocessed)
      fail("the stage is not known: put -fshader-stage before the file, or `#pragma shader_stage` in it");
  }

  void compile(const passes::Options& passes) {
    ir::Module module = input::read(loaded_);
    targets::Options options;
    options.passes = passes;
    options.assembly = settings_.product == Product::Assembly;
    contents_ = input::compile(loaded_, module, targets::named("spirv"), options).output;
    if (settings_.format == GlslcSettings::Format::Numbers) contents_ = listed_words(contents_) + '\n';
    if (settings_.format == GlslcSettings::Format::Initializer) contents_ = format("{{{}}}\n", listed_words(contents_));
  }

  void settle_warnings() {
    if (!settings_.hides_warnings && !settings_.warnings_are_errors) return;
    const std::string all = std::exchange(messages_, "");
    for (const std::string_view line : split(all, "\n")) {
      const size_t at = line.find(kWarning);
      if (at == std::string_view::npos) {
        messages_ += format("{}\n", line);
      } else if (!settings_.hides_warnings) {
        messages_ += format("{}{}{}\n", line.substr(0, at), kError, line.substr(at + kWarning.size()));
        has_failed_ = true;
      }
    }
  }

  const GlslcSettings::Input& input_;
  const GlslcSettings& settings_;
  SourceOptions source_;
  frontend::GlslOptions glsl_;
  std::string output_, rule_file_, rule_target_;  ///< A file that is not to be written has no name.

  input::Input loaded_;
  std::string contents_, rule_, messages_;
  bool has_failed_ = false;
};

}  // namespace

ExitStatus glslc_command(Arguments arguments) {
  GlslcSettings settings = parse_glslc_options(arguments);
  if (settings.asks_for_help || settings.asks_for_version) {
    print_output(settings.asks_for_help ? kHelp : "Tepui " TEPUI_VERSION "\n");
    return kSuccess;
  }
  if (settings.only_lists_dependencies) {
    settings.product = Product::Preprocessed;
    settings.hides_warnings = true;
  }
  check_flags(settings);

  FileClaims claims;
  for (const std::string& path : settings.limit_files) claims.add_input(path, "its file of limits");
  std::vector<GlslcTask> tasks;
  for (const GlslcSettings::Input& input : settings.inputs) tasks.emplace_back(input, settings).claim_outputs(claims);
  perform_batch(tasks.size(), 0, [&](size_t index) { return tasks[index].perform(); });

  for (const GlslcTask& task : tasks) task.claim_inputs(claims);
  bool succeeded = true;
  std::string messages;
  for (const GlslcTask& task : tasks) {
    succeeded &= task.write(claims);
    messages += task.messages();
  }
  print_message(summary_of(messages));
  return succeeded ? kSuccess : kBadInput;
}

}  // namespace tepui::cli
