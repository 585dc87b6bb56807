#include <atomic>
#include <filesystem>
#include <map>
#include <thread>

#include "commands.hpp"
#include "compilation.hpp"
#include "statistics.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/stopwatch.hpp"

namespace tepui::cli {
namespace {

constexpr std::string_view kUsage = R"(Usage: tepui compile INPUT... [options]

An INPUT is SPIR-V (.spv), its assembly (.spvasm), GLSL (.comp, .frag, ...), HLSL (.hlsl) or Tepui's IR (.tir).
Without -o or --out-dir, text goes to standard output and binaries to the current folder.)";

constexpr std::string_view kExamples = R"(  tepui compile blur.comp -o blur.spv
  tepui compile shaders/*.spv --out-dir optimized --stats stats.jsonl
  tepui compile lighting.hlsl --stage frag --entry shade -DSHADOWS=1 -S
  tepui compile blur.comp -t x86-64 -S
)";

struct Settings : ShaderSettings {
  std::string target = "spirv";
  std::string output;
  std::string folder;
  std::string statistics;
  std::string header;
  std::string symbol;
  unsigned threads = 0;
};

struct Task {
  std::string input;
  std::string output;
  const Task* rival = nullptr;  ///< An earlier task with the same output.

  bool succeeded = false;
  std::string messages;
  std::string printed;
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
       {0, "header", "FILE", "x86-64: write a C header for the object", [&](Text text) { settings.header = text; }},
       {0, "symbol", "NAME", "x86-64: the function's name (default: tepui_ and the input's)",
        [&](Text text) { settings.symbol = text; }},
       {0, "strip-debug", "", "remove names and debug information",
        [&](Text) { settings.options.passes.strip_debug = true; }}}};
  settings.add_options(command);
  std::vector<std::string> inputs = command.parse(arguments);
  if (inputs.empty()) usage_error("there is no input file");
  if (!settings.output.empty() && !settings.folder.empty()) usage_error("-o and --out-dir exclude each other");
  if (!settings.output.empty() && inputs.size() > 1) usage_error("-o takes one input: use --out-dir for several");
  if (!settings.header.empty() && (settings.target != "x86-64" || inputs.size() > 1))
    usage_error("--header takes one input, and -t x86-64");
  return inputs;
}

std::string output_for(const std::string& input, const driver::TargetInfo& target, const Settings& settings) {
  if (!settings.output.empty()) return settings.output;
  const bool text = settings.options.assembly || target.binary_extension == target.text_extension;
  if (settings.folder.empty() && (text || input == "-")) return "-";
  return format("{}{}{}.{}", settings.folder, settings.folder.empty() || settings.folder.ends_with('/') ? "" : "/",
                stem_of(input), text ? target.text_extension : target.binary_extension);
}

/// Only -o may replace the input: there the user has said so.
void check_output(const Task& task, const Settings& settings) {
  if (task.rival != nullptr && task.rival->input != task.input)
    fail("its output {} is that of {} too", task.output, task.rival->input);
  if (settings.output.empty() && is_same_file(task.input, task.output))
    fail("its output {} would replace it: use -o, or another --out-dir", task.output);
}

void perform(Task& task, const driver::TargetInfo& target, const Settings& settings) {
  Compiled compiled;
  double work_ms = 0;
  Compilation compilation(task.input, settings, [&](ir::Module& module, driver::Options options) {
    check_output(task, settings);
    std::string header;
    options.symbol = settings.symbol.empty() ? format("tepui_{}", stem_of(task.input)) : settings.symbol;
    if (!settings.header.empty()) {
      check_writable(settings.header);
      options.c_header = &header;
    }
    const Stopwatch stopwatch;
    compiled = target.compile(module, options);
    work_ms = stopwatch.milliseconds();
    if (task.output == "-")
      task.printed = compiled.output;
    else
      write_file(task.output, compiled.output);
    if (options.c_header != nullptr) write_file(settings.header, header);
  });
  task.succeeded = !compilation.error;
  task.messages = std::move(compilation.messages);
  for (const std::string& warning : compiled.warnings)
    task.messages += format("{}: warning: {}\n", task.input, warning);
  if (!settings.statistics.empty())
    task.statistics = compile_statistics(task.input, compilation.error, compilation.read_ms + work_ms, compiled);
}

void perform_all(std::span<Task> tasks, const driver::TargetInfo& target, const Settings& settings) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t index = next++; index < tasks.size(); index = next++) perform(tasks[index], target, settings);
  };
  std::vector<std::jthread> others;
  if (tasks.size() > 1) {
    const size_t threads = settings.threads != 0 ? settings.threads : std::thread::hardware_concurrency();
    while (others.size() + 1 < std::min(threads, tasks.size())) others.emplace_back(work);
  }
  work();
}

}  // namespace

ExitStatus compile_command(Arguments arguments) {
  Settings settings;
  const std::vector<std::string> inputs = parse(arguments, settings);
  const driver::TargetInfo& target = driver::target_named(settings.target);
  if (!settings.folder.empty()) {
    std::error_code error;
    std::filesystem::create_directories(settings.folder, error);
    if (error) fail("cannot create the folder {}: {}", settings.folder, error.message());
  }
  if (!settings.statistics.empty()) check_writable(settings.statistics);

  std::vector<Task> tasks(inputs.size());
  std::map<std::string_view, const Task*> writers;
  for (size_t index = 0; index < inputs.size(); ++index) {
    Task& task = tasks[index] = {inputs[index], output_for(inputs[index], target, settings)};
    if (task.output != "-") task.rival = writers.try_emplace(task.output, &task).first->second;
  }
  perform_all(tasks, target, settings);

  std::string statistics;
  for (const Task& task : tasks) {
    print_message(task.messages);
    print_output(task.printed);
    statistics += task.statistics;
  }
  if (!settings.statistics.empty()) write_file(settings.statistics, statistics);
  return std::ranges::all_of(tasks, &Task::succeeded) ? kSuccess : kBadInput;
}

}  // namespace tepui::cli
