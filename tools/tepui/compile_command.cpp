// `tepui compile`: which outputs each input has, and their writing.
#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "batch.hpp"
#include "build_files.hpp"
#include "build_record.hpp"
#include "commands.hpp"
#include "compilation.hpp"
#include "cpu/c_header.hpp"
#include "file_claims.hpp"
#include "manifest.hpp"
#include "shader_files.hpp"
#include "statistics.hpp"
#include "support/error.hpp"
#include "support/stopwatch.hpp"
#include "support/system/files.hpp"
#include "support/system/system_paths.hpp"

namespace tepui::cli {
namespace {

constexpr std::string_view kUsage = R"(Usage: tepui compile INPUT... [options]

An INPUT is SPIR-V (.spv), its assembly (.spvasm), GLSL (.comp, .frag, ...), HLSL (.hlsl) or Tepui's IR (.tir).
A folder stands for all the shaders below it: its tree is mirrored in --out-dir, and x.frag gives x.frag.spv.
Without -o or --out-dir, text goes to standard output and binaries to the current folder.)";

constexpr std::string_view kExamples = R"(  tepui compile blur.comp -o blur.spv
  tepui compile shaders --out-dir optimized --validate --stats stats.jsonl
  tepui compile lighting.frag -DSHADOWS=1 --c-array -o lighting.h --depfile lighting.d
  tepui compile --manifest examples/shaders.json --out-dir built --incremental built/record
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
  std::string manifest;
  std::string record;
  bool c_array = false;
  unsigned threads = 0;
};

struct Task {
  ShaderFile input;
  ShaderSettings settings;
  std::string label, symbol;
  std::string recipe;  ///< What a manifest adds to the command line.
  std::string output, header_file;
  const Task* rival = nullptr;  ///< Of the tasks with this output, the one that reads it, or else the first.

  std::optional<std::string> error;
  std::vector<std::string> included_files;
  Compiled compiled;
  std::string header;
  double compile_ms = 0;
  bool is_written = false;
  std::string dependencies;
  const BuildRecord::Entry* earlier = nullptr;  ///< Where set, the outputs of an earlier run are still right.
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
       {0, "manifest", "FILE", "compile the shaders and permutations that FILE lists, into --out-dir",
        [&](Text text) { settings.manifest = text; }},
       {0, "incremental", "FILE", "compile only what has changed, keeping a record in FILE",
        [&](Text text) { settings.record = text; }},
       {'j', "jobs", "N", "compile N inputs at a time (default: one on each core)",
        [&](Text text) { settings.threads = parse_count(text); }},
       {0, "stats", "FILE", "write a line of JSON for each input", [&](Text text) { settings.statistics = text; }},
       {0, "depfile", "FILE", "write the files that were included, for Make or Ninja",
        [&](Text text) { settings.depfile = text; }},
       {0, "c-array", "", "write the output as an array in a C header", [&](Text) { settings.c_array = true; }},
       {0, "header", "FILE", "x86-64: write a C header for the object", [&](Text text) { settings.header = text; }},
       {0, "symbol", "NAME", "the name of that array or function (default: tepui_ and the input's)",
        [&](Text text) { settings.symbol = text; }}}};
  settings.add_interface_options(command);
  settings.add_options(command);
  std::vector<std::string> inputs = command.parse(arguments);
  if (inputs.empty() && settings.manifest.empty()) usage_error("there is no input file");
  if (!settings.manifest.empty() && settings.folder.empty()) usage_error("--manifest needs --out-dir");
  if (!settings.manifest.empty() && !settings.header.empty()) usage_error("--header is not for a manifest");
  if (!settings.output.empty() && !settings.folder.empty()) usage_error("-o and --out-dir exclude each other");
  if (!settings.header.empty() && settings.target != "x86-64") usage_error("--header takes -t x86-64");
  return inputs;
}

bool writes_text(const targets::TargetInfo& target, const Settings& settings) {
  return settings.options.assembly || target.binary_extension == target.text_extension;
}

std::string output_for(const ShaderFile& input, const targets::TargetInfo& target, const Settings& settings) {
  if (!settings.output.empty()) return settings.output;
  const bool text = writes_text(target, settings);
  if (settings.folder.empty() && (text || settings.c_array || input.path == "-")) return "-";
  return format("{}{}{}.{}{}", settings.folder, file_name_of(settings.folder).empty() ? "" : "/", input.name,
                text ? target.text_extension : target.binary_extension, settings.c_array ? ".h" : "");
}

bool is_own_input(const Task& task) {
  const std::optional<FileId> id = id_of_file(task.output);
  return id && id == id_of_file(task.input.path);
}

/// Adds a permutation's options and defines to those of the command line.
void apply_permutation(const Permutation& permutation, const std::string& manifest, ShaderSettings& settings) {
  std::vector<std::string> words = {"compile"};
  words.insert(words.end(), permutation.options.begin(), permutation.options.end());
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  std::vector<std::string>& folders = settings.source.include_folders;
  const size_t inherited = folders.size();
  if (!permutation.options.empty()) {
    Command command;
    settings.add_interface_options(command);
    settings.add_options(command);
    if (const std::vector<std::string> rest = command.parse(arguments); !rest.empty())
      usage_error("'{}' is not an option", rest[0]);
  }
  for (size_t index = inherited; index < folders.size(); ++index)
    folders[index] = path_from_manifest(manifest, folders[index]);
  for (const std::string& define : permutation.defines) {
    std::erase_if(settings.source.defines,
                  [&](const std::string& each) { return macro_name(each) == macro_name(define); });
    settings.source.defines.push_back(define);
  }
}

Task task_for(const Permutation& permutation, const targets::TargetInfo& target, const Settings& settings) {
  Task task = {.input = permutation.file,
               .settings = settings,
               .label = permutation.label,
               .symbol = permutation.symbol.empty() ? settings.symbol : permutation.symbol,
               .output = output_for(permutation.file, target, settings)};
  try {
    apply_permutation(permutation, settings.manifest, task.settings);
    if (permutation.has_header && (settings.target != "x86-64" || settings.c_array))
      usage_error("'header' takes -t x86-64, without --c-array");
  } catch (const UsageError& error) {
    fail("{}: {}: {}", settings.manifest, permutation.file.path, error.what());
  }
  if (permutation.has_header) task.header_file = path_text(system_path(task.output).replace_extension("h"));
  for (const std::string& word : permutation.options) task.recipe += word + '\n';
  for (const std::string& define : permutation.defines) task.recipe += format("-D{}\n", define);
  return task;
}

std::vector<Task> plan(std::span<const std::string> inputs, const targets::TargetInfo& target,
                       const Settings& settings) {
  const std::vector<ShaderFile> files = find_shaders(inputs, settings.source, settings.folder);
  if (settings.folder.empty() && std::ranges::any_of(files, &ShaderFile::in_folder))
    usage_error("a folder needs --out-dir");
  if (!settings.output.empty() && files.size() > 1) usage_error("-o takes one input: use --out-dir for several");
  if (!settings.header.empty() && files.size() > 1) usage_error("--header takes one input");

  std::vector<Task> tasks(files.size());
  for (size_t index = 0; index < files.size(); ++index) {
    tasks[index] = {.input = files[index],
                    .settings = settings,
                    .symbol = settings.symbol,
                    .output = output_for(files[index], target, settings),
                    .header_file = settings.header};
    if (tasks[index].output != "-") continue;
    if (!settings.depfile.empty()) usage_error("--depfile needs an output file: use -o");
    if (!settings.record.empty()) usage_error("--incremental needs an output file: use -o");
  }
  if (!settings.manifest.empty())
    for (const Permutation& each : read_manifest(settings.manifest)) tasks.push_back(task_for(each, target, settings));
  return tasks;
}

/// The files that are not named after an input.
std::vector<std::string> other_outputs(const Settings& settings) {
  std::vector<std::string> paths = {settings.statistics, settings.depfile, settings.header, settings.record};
  std::erase(paths, "");
  return paths;
}

/// Gives a rival to each task whose output is another's too. Any other clash of outputs is a usage error.
void check_output_names(std::span<Task> tasks, const Settings& settings) {
  check_extension(settings.output, Contents::Code);
  const std::vector<std::string> others = other_outputs(settings);
  if (tasks.size() == 1 && others.empty()) return;

  FileClaims claims;
  std::vector<std::optional<std::string>> files;
  std::map<std::string, const Task*> writers;
  for (const Task& task : tasks) {
    const std::optional<std::string>& file = files.emplace_back(file_replaced_by(task.output));
    const bool is_shared = file && !writers.try_emplace(*file, &task).second;
    if (is_shared && is_own_input(task)) writers[*file] = &task;
    if (!is_shared && !others.empty()) claims.add_output(task.output);
    if (!task.header_file.empty() && settings.header.empty()) claims.add_output(task.header_file);
  }
  for (size_t index = 0; index < tasks.size(); ++index)
    if (files[index]) tasks[index].rival = writers[*files[index]];
  for (const std::string& path : others) {
    check_extension(path, Contents::Text);
    claims.add_output(path);
    const std::optional<FileId> id = id_of_file(path);
    for (const Task& task : tasks)
      if (id && id == id_of_file(task.input.path)) usage_error("{} is an input already", path);
    if (id && id == id_of_file(settings.manifest)) usage_error("{} is an input already", path);
  }
}

std::string symbol_of(const Task& task) {
  return task.symbol.empty() ? format("tepui_{}", task.input.name) : task.symbol;
}

/// Labels such as `a-b` and `a_b` differ, but not in C. A linker could then take one permutation for the other.
void check_symbols(std::span<const Task> tasks, const Settings& settings) {
  if (!settings.c_array && settings.target != "x86-64") return;
  std::map<std::string, const Task*> owners;
  for (const Task& task : tasks) {
    if (task.label.empty()) continue;
    const auto& [symbol, owner] = *owners.try_emplace(cpu::symbol_from(symbol_of(task)), &task).first;
    if (symbol_of(*owner) != symbol_of(task))
      fail("{}: {} and {} would both define {}", settings.manifest, owner->output, task.output, symbol);
  }
}

/// Only -o may replace the input, since there the user has said so, and only SPIR-V with the same form of SPIR-V.
void check_output(const Task& task, const input::Input& input, const Settings& settings) {
  if (task.rival != nullptr && task.rival->input.path != task.input.path)
    fail("its output {} is that of {} too", task.output, task.rival->input.path);
  if (!is_own_input(task)) return;
  if (settings.output.empty()) fail("its output {} would replace it: use -o, or another --out-dir", task.output);
  const auto written = settings.options.assembly ? input::Form::Assembly : input::Form::Binary;
  if (input.form != written || settings.target != "spirv" || settings.c_array)
    fail("its output {} would replace it with another kind of file", task.output);
}

ArrayOf array_elements(const targets::TargetInfo& target, const Settings& settings) {
  if (writes_text(target, settings)) return ArrayOf::Text;
  return target.name == "spirv" ? ArrayOf::Words : ArrayOf::Bytes;
}

void write_outputs(Task& task, const Settings& settings) {
  if (!settings.depfile.empty()) task.dependencies = dependency_rule(task.output, task.input.path, task.included_files);
  std::vector<OutputFile> files = {{task.output, task.compiled.output}};
  if (!task.header_file.empty()) files.push_back({task.header_file, task.header});
  if (task.input.in_folder) make_folder(path_text(system_path(task.output).parent_path()));
  write_files(files);
  task.is_written = true;
  std::string().swap(task.compiled.output);
}

/// Makes a failure of `action` the task's own, and returns its message.
template <class Action>
std::string attempt(Task& task, Action action) {
  try {
    action();
    return "";
  } catch (...) {
    task.error = input::current_error(task.input.path).message;
    return *task.error + "\n";
  }
}

/// Writes only a new file. One that is there may yet turn out to be included, and streams are written in order.
std::string perform(Task& task, const targets::TargetInfo& target, const Settings& settings) {
  if (task.earlier != nullptr) return "";
  const std::string& path = task.input.path;
  Compiled& compiled = task.compiled;
  Compilation compilation(
      path, task.settings, [&](const input::Input& input, ir::Module& module, targets::Options options) {
        check_output(task, input, settings);
        options.symbol = symbol_of(task);
        if (!task.header_file.empty()) options.c_header = &task.header;
        const Stopwatch stopwatch;
        compiled = input::compile(input, module, target, options);
        task.compile_ms = stopwatch.milliseconds();
        if (settings.c_array)
          compiled.output = c_array(options.symbol, compiled.output, array_elements(target, settings));
      });
  task.error = compilation.error;
  task.included_files = std::move(compilation.included_files);
  task.compile_ms += compilation.read_ms;
  for (const std::string& warning : compiled.warnings)
    compilation.messages += format("{}: warning: {}\n", path, warning);
  std::error_code unknown;
  if (!task.error && !settings.folder.empty() && task.header_file.empty() &&
      !std::filesystem::exists(system_path(task.output), unknown))
    compilation.messages += attempt(task, [&] { write_outputs(task, settings); });
  if (!task.label.empty() && !compilation.messages.empty())
    compilation.messages += format("{}: note: that is in the permutation {}\n", path, task.label);
  return std::move(compilation.messages);
}

/// Writes what perform() has left, now that every file that the command reads is known.
void finish(std::span<Task> tasks, const Settings& settings) {
  FileClaims claims;
  if (!settings.manifest.empty()) claims.add_input(settings.manifest, "its manifest");
  for (const Task& task : tasks) {
    claims.add_included(task.included_files);
    if (tasks.size() > 1) claims.add_input(task.input.path, "an input");
  }
  for (const std::string& path : other_outputs(settings)) claims.check_inputs_stay(path);
  for (Task& task : tasks) {
    if (task.error || task.is_written) continue;
    print_message(attempt(task, [&] {
      claims.check_inputs_stay(task.output);
      if (!task.header_file.empty()) claims.check_inputs_stay(task.header_file);
      write_outputs(task, settings);
    }));
  }
}

/// Completes each task's recipe, and marks those that the record shows to be done.
void find_current_outputs(std::span<Task> tasks, Arguments arguments, std::span<const std::string> inputs,
                          const BuildRecord& record) {
  const std::set<std::string_view> operands(inputs.begin(), inputs.end());
  std::string shared = path_text(std::filesystem::current_path()) + '\n';
  for (const char* word : arguments)
    if (!operands.contains(word)) shared += format("{}\n", word);
  for (Task& task : tasks) {
    task.recipe += format("{}\n{}\n{}\n{}\n{}", task.input.path, task.label, task.symbol, task.header_file, shared);
    task.earlier = record.find_current(task.output, task.recipe);
    if (task.earlier == nullptr) continue;
    task.included_files = task.earlier->included_files;
    task.is_written = true;
  }
}

std::string statistics_of(const Task& task, const Settings& settings) {
  if (task.earlier != nullptr) return task.earlier->statistics;
  return compile_statistics(task.input.path, task.label, settings.target, task.error, task.compile_ms, task.compiled);
}

void update_record(std::span<const Task> tasks, const Settings& settings, BuildRecord& record) {
  for (const Task& task : tasks) {
    std::vector<std::string> written = {task.output, task.header_file};
    std::erase(written, "");
    if (task.earlier != nullptr)
      record.keep(task.output, *task.earlier);
    else if (task.is_written)
      record.add(task.input.path, written, {task.recipe, task.included_files, statistics_of(task, settings)});
  }
  record.write();
}

/// With a record, that is the one target: it depends on all that any task reads.
std::string all_dependencies(std::span<const Task> tasks, const Settings& settings) {
  std::string rules;
  std::set<std::string> files;
  for (const Task& task : tasks) {
    rules += task.dependencies;
    files.insert(task.input.path);
    files.insert(task.included_files.begin(), task.included_files.end());
  }
  if (settings.record.empty()) return rules;
  return dependency_rule(settings.record, settings.manifest, std::vector(files.begin(), files.end()));
}

}  // namespace

ExitStatus compile_command(Arguments arguments) {
  Settings settings;
  const std::vector<std::string> inputs = parse(arguments, settings);
  const targets::TargetInfo& target = targets::named(settings.target);
  std::vector<Task> tasks = plan(inputs, target, settings);
  check_output_names(tasks, settings);
  check_symbols(tasks, settings);
  if (!settings.folder.empty()) make_folder(settings.folder);
  for (const std::string* path : {&settings.statistics, &settings.depfile, &settings.record})
    if (!path->empty()) check_writable(*path);
  std::optional<BuildRecord> record;
  if (!settings.record.empty()) find_current_outputs(tasks, arguments, inputs, record.emplace(settings.record));

  perform_batch(tasks.size(), settings.threads, [&](size_t index) { return perform(tasks[index], target, settings); });
  finish(tasks, settings);

  if (record) update_record(tasks, settings, *record);
  if (!settings.statistics.empty()) {
    std::string statistics;
    for (const Task& task : tasks) statistics += statistics_of(task, settings);
    write_file(settings.statistics, statistics);
  }
  // A depfile without the rule of a failed input would make its old output look current.
  if (!std::ranges::all_of(tasks, &Task::is_written)) return kBadInput;
  if (!settings.depfile.empty()) write_file(settings.depfile, all_dependencies(tasks, settings));
  return kSuccess;
}

}  // namespace tepui::cli
