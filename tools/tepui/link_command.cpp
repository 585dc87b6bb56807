// `tepui link`: compiles the stages of one pipeline together, and writes all of them or none.
#include <filesystem>

#include "build_files.hpp"
#include "commands.hpp"
#include "compilation.hpp"
#include "file_claims.hpp"
#include "passes/link_stages.hpp"
#include "shader_files.hpp"
#include "statistics.hpp"
#include "support/stopwatch.hpp"
#include "support/system/files.hpp"
#include "support/system/system_paths.hpp"

namespace tepui::cli {
namespace {

constexpr std::string_view kUsage = R"(Usage: tepui link SHADER... [options]

Compiles the stages of one graphics pipeline to SPIR-V together. Outputs that the next stage never reads go, with the
code that computes them, and constants and duplicates are passed through. Give all of the pipeline's stages.
-o, -e and --stage are given once for each shader, in the same order.)";

constexpr std::string_view kExamples = R"(  tepui link lighting.vert lighting.frag --out-dir linked
  tepui link lighting.vert -o v.spv lighting.frag -o f.spv -DSHADOWS --validate
)";

struct Settings : ShaderSettings {
  std::vector<std::string> outputs, entries, stages;
  std::string folder, statistics, depfile;
};

struct Stage {
  std::string path, output;
  input::Input input;
  ir::Module module;
  targets::Options options;
  Compiled compiled;
};

std::vector<std::string> parse(Arguments arguments, Settings& settings) {
  using Text = const std::string&;
  Command command = {
      kUsage,
      kExamples,
      {{'o', "output", "FILE", "the output of one shader", [&](Text text) { settings.outputs.push_back(text); }},
       {0, "out-dir", "DIR", "write into DIR, where x.frag gives x.frag.spv",
        [&](Text text) { settings.folder = text; }},
       {'S', nullptr, "", "write assembly text", [&](Text) { settings.options.assembly = true; }},
       {0, "stats", "FILE", "write a line of JSON for each shader", [&](Text text) { settings.statistics = text; }},
       {0, "depfile", "FILE", "write the files that each output depends on, for Make or Ninja",
        [&](Text text) { settings.depfile = text; }}}};
  settings.add_interface_options(command);
  settings.add_options(command);
  // The options from here on are for machine code, or follow a single compile.
  command.options.erase(std::ranges::find(command.options, "Machine code", &Option::help), command.options.end());
  for (Option& option : command.options) {
    const std::string_view name = option.name != nullptr ? option.name : "";
    if (name == "entry") option.take = [&](Text text) { settings.entries.push_back(text); };
    if (name == "stage") option.take = [&](Text text) { settings.stages.push_back(text); };
  }

  std::vector<std::string> paths = command.parse(arguments);
  if (paths.size() < 2) usage_error("link takes at least two shaders");
  if (settings.outputs.empty() == settings.folder.empty()) usage_error("link takes either -o or --out-dir");
  for (const std::vector<std::string>* given : {&settings.outputs, &settings.entries, &settings.stages})
    if (!given->empty() && given->size() != paths.size()) usage_error("-o, -e and --stage go once for each shader");
  if (settings.options.passes.level == passes::Level::None) usage_error("linking needs the optimizer, so not -O0");
  return paths;
}

std::string output_for(const std::string& path, size_t index, const Settings& settings) {
  if (!settings.outputs.empty()) return settings.outputs[index];
  const std::string name = without_language(std::string(file_name_of(path)));
  return path_text(system_path(settings.folder) / system_path(name)) + (settings.options.assembly ? ".spvasm" : ".spv");
}

/// Prints its messages, and returns whether the stage could be read.
bool read_stage(Stage& stage, size_t index, const Settings& settings, FileClaims& claims) {
  ShaderSettings own = settings;
  own.specializations.clear();  // See specialize_stages().
  own.new_defaults.clear();
  if (!settings.entries.empty()) own.source.entry = own.options.passes.entry = settings.entries[index];
  if (!settings.stages.empty()) own.source.stage = settings.stages[index];
  const Compilation reading(stage.path, own,
                            [&](const input::Input& input, ir::Module& module, const targets::Options& options) {
                              stage.input = input;
                              stage.module = std::move(module);
                              stage.options = options;
                            });
  print_message(reading.messages);
  claims.add_input(stage.path, "an input");
  claims.add_included(reading.included_files);
  return !reading.error;
}

/// A constant need only be in one of the stages.
void specialize_stages(std::span<Stage> stages, const Settings& settings) {
  std::vector<const ir::Module*> modules;
  for (const Stage& stage : stages) modules.push_back(&stage.module);
  std::string warnings;
  const auto fixed = resolve_constants(settings.specializations, modules, stages.front().path, warnings);
  const auto defaults = resolve_constants(settings.new_defaults, modules, stages.front().path, warnings);
  print_message(warnings);
  for (size_t index = 0; index < stages.size(); ++index) {
    stages[index].options.passes.specializations = fixed[index];
    stages[index].options.passes.new_defaults = defaults[index];
  }
}

/// Prints the error, and returns whether there was none.
bool link_and_compile(std::span<Stage> stages, const Settings& settings) {
  const Stage* current = &stages.front();
  try {
    specialize_stages(stages, settings);
    std::vector<passes::StageToLink> linked;
    for (Stage& stage : stages) linked.push_back({stage.path, &stage.module, stage.options.passes});
    passes::link_stages(linked);
    for (Stage& stage : stages) {
      current = &stage;
      stage.compiled = input::compile(stage.input, stage.module, targets::named("spirv"), stage.options);
    }
    return true;
  } catch (...) {
    print_message(input::current_error(current->path, current->input).message + '\n');
    return false;
  }
}

/// Each output depends on every stage.
std::string rules_for(std::span<const Stage> stages) {
  std::vector<std::string> files;
  for (const Stage& stage : stages) {
    if (&stage != &stages.front() && stage.path != "-") files.push_back(stage.path);
    files.insert(files.end(), stage.input.included_files.begin(), stage.input.included_files.end());
  }
  std::string rules;
  for (const Stage& stage : stages) rules += dependency_rule(stage.output, stages.front().path, files);
  return rules;
}

}  // namespace

ExitStatus link_command(Arguments arguments) {
  Settings settings;
  const std::vector<std::string> paths = parse(arguments, settings);
  FileClaims claims;
  std::vector<Stage> stages;
  for (const std::string& path : paths) {
    stages.push_back({.path = path, .output = output_for(path, stages.size(), settings)});
    check_extension(stages.back().output, Contents::Code);
  }
  bool has_read_all = true;
  for (size_t index = 0; index < stages.size(); ++index)
    has_read_all &= read_stage(stages[index], index, settings, claims);
  const Stopwatch stopwatch;
  if (!has_read_all || !link_and_compile(stages, settings)) return kBadInput;
  const double share_ms = stopwatch.milliseconds() / static_cast<double>(stages.size());

  std::string statistics;
  const std::string rules = settings.depfile.empty() ? "" : rules_for(stages);
  std::vector<OutputFile> files;
  for (size_t index = 0; index < stages.size(); ++index) {
    const Stage& stage = stages[index];
    const std::string label = settings.entries.empty() ? "" : settings.entries[index];
    statistics += compile_statistics(stage.path, label, "spirv", std::nullopt, share_ms, stage.compiled);
    files.push_back({stage.output, stage.compiled.output});
  }
  if (!settings.statistics.empty()) files.push_back({settings.statistics, statistics});
  if (!settings.depfile.empty()) files.push_back({settings.depfile, rules});
  if (!settings.folder.empty()) make_folder(settings.folder);
  for (const OutputFile& file : files) {
    claims.add_output(file.path);
    claims.check_inputs_stay(file.path);
  }
  write_files(files);
  return kSuccess;
}

}  // namespace tepui::cli
