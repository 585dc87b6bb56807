// `tepui compile`: which outputs each input has, and their writing.
#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "batch.hpp"
#include "build_files.hpp"
#include "commands.hpp"
#include "compilation.hpp"
#include "shader_files.hpp"
#include "statistics.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/stopwatch.hpp"

namespace tepui::cli {
namespace {

constexpr std::string_view kUsage = R"(Usage: tepui compile INPUT... [options]

An INPUT is SPIR-V (.spv), its assembly (.spvasm), GLSL (.comp, .frag, ...), HLSL (.hlsl) or Tepui's IR (.tir).
A folder stands for all the shaders below it: its tree is mirrored in --out-dir, and x.frag gives x.frag.spv.
Without -o or --out-dir, text goes to standard output and binaries to the current folder.)";

constexpr std::string_view kExamples = R"(  tepui compile blur.comp -o blur.spv
  tepui compile shaders --out-dir optimized --validate --stats stats.jsonl
  tepui compile lighting.frag -DSHADOWS=1 --c-array -o lighting.h --depfile lighting.d
  tepui compile tint.hlsl --stage frag --entry shade -S
  tepui compile blur.comp -t x86-64 -S
)";

struct Settings : ShaderSettings {
  std::string target = "spirv";
  std::string output;
  std::string folder;
  std::string statistics;
  std::string header;
  std::string symbol;
  std::string depfile;
  bool c_array = false;
  unsigned threads = 0;
};

struct Task {
  ShaderFile input;
  std::string output;
  const Task* rival = nullptr;  ///< Of the tasks with this output, the one that reads it, or else the first.

  bool succeeded = false;
  std::string printed;
  std::string dependencies;
  std::string statistics;
};

std::vector<std::string> parse(Arguments arguments, Settings& settings) {
  using Text = const std::string&;
  Command command = {
      kUsage,
      kExamples,
      {{'t', "target", "TARGET", "spirv (the default), x86-64, gfx1030 or tgsi",
        [&](Text text) { settings.target = text; }},
       {'S', nullptr, "", "write assembly text", [&](Text) { settings.options.assembly = true; }},
       {'o', "output", "FILE", "write to FILE; - is standard output", [&](Text text) { settings.output = text; }},
       {0, "out-dir", "DIR", "write into DIR, naming each output after its input",
        [&](Text text) { settings.folder = text; }},
       {'j', "jobs", "N", "compile N inputs at a time (default: one on each core)",
        [&](Text text) { settings.threads = parse_count(text); }},
       {0, "stats", "FILE", "write a line of JSON for each input", [&](Text text) { settings.statistics = text; }},
       {0, "depfile", "FILE", "write the files that were included, for Make or Ninja",
        [&](Text text) { settings.depfile = text; }},
       {0, "c-array", "", "write the output as an array in a C header", [&](Text) { settings.c_array = true; }},
       {0, "header", "FILE", "x86-64: write a C header for the object", [&](Text text) { settings.header = text; }},
       {0, "symbol", "NAME", "the name of that array or function (default: tepui_ and the input's)",
        [&](Text text) { settings.symbol = text; }},
       {0, "strip-debug", "", "remove names and debug information",
        [&](Text) { settings.options.passes.strip_debug = true; }}}};
  settings.add_options(command);
  std::vector<std::string> inputs = command.parse(arguments);
  if (inputs.empty()) usage_error("there is no input file");
  if (!settings.output.empty() && !settings.folder.empty()) usage_error("-o and --out-dir exclude each other");
  if (!settings.header.empty() && settings.target != "x86-64") usage_error("--header takes -t x86-64");
  return inputs;
}

bool writes_text(const driver::TargetInfo& target, const Settings& settings) {
  return settings.options.assembly || target.binary_extension == target.text_extension;
}

std::string output_for(const ShaderFile& input, const driver::TargetInfo& target, const Settings& settings) {
  if (!settings.output.empty()) return settings.output;
  const bool text = writes_text(target, settings);
  if (settings.folder.empty() && (text || settings.c_array || input.path == "-")) return "-";
  return format("{}{}{}.{}{}", settings.folder, settings.folder.empty() || settings.folder.ends_with('/') ? "" : "/",
                input.name, text ? target.text_extension : target.binary_extension, settings.c_array ? ".h" : "");
}

std::vector<Task> plan(std::span<const std::string> inputs, const driver::TargetInfo& target,
                       const Settings& settings) {
  const std::vector<ShaderFile> files = find_shaders(inputs, settings.source, settings.folder);
  if (settings.folder.empty() && std::ranges::any_of(files, &ShaderFile::in_folder))
    usage_error("a folder needs --out-dir");
  if (!settings.output.empty() && files.size() > 1) usage_error("-o takes one input: use --out-dir for several");
  if (!settings.header.empty() && files.size() > 1) usage_error("--header takes one input");
  std::set<std::string_view> others;
  for (const std::string* other : {&settings.statistics, &settings.depfile, &settings.header})
    if (!other->empty() && *other != "-" && !others.insert(*other).second)
      usage_error("{} is an output already", *other);

  std::vector<Task> tasks(files.size());
  std::map<std::string_view, const Task*> writers;
  for (size_t index = 0; index < files.size(); ++index) {
    Task& task = tasks[index] = {files[index], output_for(files[index], target, settings)};
    const auto [writer, is_first] = writers.try_emplace(task.output, &task);
    if (!is_first && is_same_file(task.input.path, task.output)) writer->second = &task;
    if (task.output == "-" && !settings.depfile.empty()) usage_error("--depfile needs an output file: use -o");
    for (const std::string* other : {&settings.statistics, &settings.depfile, &settings.header})
      if (!other->empty() && *other != "-" && (*other == task.output || is_same_file(*other, task.input.path)))
        usage_error("{} is an input or an output already", *other);
  }
  for (Task& task : tasks)
    if (task.output != "-") task.rival = writers[task.output];
  return tasks;
}

void make_folder(const std::filesystem::path& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) fail("cannot create the folder {}: {}", path.native(), error.message());
}

/// Only -o may replace the input: there the user has said so.
void check_output(const Task& task, const Settings& settings) {
  if (task.rival != nullptr && task.rival->input.path != task.input.path)
    fail("its output {} is that of {} too", task.output, task.rival->input.path);
  if (settings.output.empty() && is_same_file(task.input.path, task.output))
    fail("its output {} would replace it: use -o, or another --out-dir", task.output);
}

ArrayOf array_elements(const driver::TargetInfo& target, const Settings& settings) {
  if (writes_text(target, settings)) return ArrayOf::Text;
  return target.name == "spirv" ? ArrayOf::Words : ArrayOf::Bytes;
}

void write_outputs(Task& task, std::string output, const std::string& header, const Settings& settings) {
  std::vector<OutputFile> files;
  if (task.output != "-") files.push_back({task.output, output});
  if (!settings.header.empty()) files.push_back({settings.header, header});
  if (task.input.in_folder) make_folder(std::filesystem::path(task.output).parent_path());
  write_files(files);
  if (task.output == "-") task.printed = std::move(output);
}

/// Returns the messages.
std::string perform(Task& task, const driver::TargetInfo& target, const Settings& settings) {
  const std::string& path = task.input.path;
  Compiled compiled;
  std::string header;
  double work_ms = 0;
  Compilation compilation(path, settings, [&](ir::Module& module, driver::Options options) {
    check_output(task, settings);
    options.symbol = settings.symbol.empty() ? format("tepui_{}", task.input.name) : settings.symbol;
    if (!settings.header.empty()) options.c_header = &header;
    const Stopwatch stopwatch;
    compiled = target.compile(module, options);
    work_ms = stopwatch.milliseconds();
    if (settings.c_array) compiled.output = c_array(options.symbol, compiled.output, array_elements(target, settings));
  });
  if (!compilation.error) {
    try {
      if (!settings.depfile.empty()) task.dependencies = dependency_rule(task.output, path, compilation.included_files);
      write_outputs(task, std::move(compiled.output), header, settings);
    } catch (...) {
      compilation.error = driver::current_error(path).message;
      compilation.messages += *compilation.error + "\n";
    }
  }
  task.succeeded = !compilation.error;
  for (const std::string& warning : compiled.warnings)
    compilation.messages += format("{}: warning: {}\n", path, warning);
  if (!settings.statistics.empty())
    task.statistics =
        compile_statistics(path, settings.target, compilation.error, compilation.read_ms + work_ms, compiled);
  return std::move(compilation.messages);
}

}  // namespace

ExitStatus compile_command(Arguments arguments) {
  Settings settings;
  const std::vector<std::string> inputs = parse(arguments, settings);
  const driver::TargetInfo& target = driver::target_named(settings.target);
  std::vector<Task> tasks = plan(inputs, target, settings);
  if (!settings.folder.empty()) make_folder(settings.folder);
  for (const std::string* path : {&settings.statistics, &settings.depfile})
    if (!path->empty()) check_writable(*path);

  perform_batch(tasks.size(), settings.threads, [&](size_t index) { return perform(tasks[index], target, settings); });

  std::string statistics;
  std::string dependencies;
  for (const Task& task : tasks) {
    print_output(task.printed);
    statistics += task.statistics;
    dependencies += task.dependencies;
  }
  if (!settings.statistics.empty()) write_file(settings.statistics, statistics);
  // A depfile without the rule of a failed input would make its old output look current.
  if (!std::ranges::all_of(tasks, &Task::succeeded)) return kBadInput;
  if (!settings.depfile.empty()) write_file(settings.depfile, dependencies);
  return kSuccess;
}

}  // namespace tepui::cli
