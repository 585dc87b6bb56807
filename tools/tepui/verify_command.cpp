// `tepui verify`: gives each shader a process, and prints the verdicts in the order of the command line.
#include <algorithm>
#include <cstdlib>
#include <map>
#include <thread>

#include "commands.hpp"
#include "compilation.hpp"
#include "dispatch_options.hpp"
#include "input_options.hpp"
#include "support/error.hpp"
#include "support/system/children.hpp"
#include "support/system/cores.hpp"
#include "support/system/files.hpp"
#include "support/text.hpp"
#include "verify/rewrite.hpp"
#include "verify/verify.hpp"

namespace tepui::cli {
namespace {

using verify::Verdict;
using Text = const std::string&;

constexpr std::string_view kUsage = R"(Usage: tepui verify SHADER... [options]

Runs each compute or fragment shader as it is on the Vulkan device, and through Tepui's targets, on seeded inputs
or on your own. With --against, it compares the shader with an older one instead.
Each gets a verdict, and the worst gives the exit status:
  0  agrees, rounding, open: the results are right
  3  no-output, race, out-of-range, time-out: the shader gave nothing to compare
  1  differs, unsupported, driver-fault, error)";

constexpr std::string_view kExamples = R"(  tepui verify blur.comp
  tepui verify shaders/s*.comp --on vulkan --runs 10
  tepui verify blur.comp --groups 2,2 --spec RADIUS=1 --seed 7 --save-inputs failed
  tepui verify saxpy.comp --set a=2 --set x=1,2,3 --zeros y=3
  tepui verify saxpy.comp --against old.comp
)";

/// Compiling is not within the time of a run.
constexpr double kSecondsToCompile = 60;

struct Settings : ShaderSettings {
  verify::Settings verify = {.targets = {std::begin(verify::kTargets), std::end(verify::kTargets)}};
  InputOptions inputs;
  std::string folder;
  std::string old_shader;
  std::optional<std::array<uint32_t, 3>> old_groups;
  bool names_targets = false;
  unsigned jobs = available_cores();
};

std::vector<verify::Target> parse_targets(Text list) {
  std::vector<verify::Target> targets;
  for (const std::string_view name : split(list, ",")) {
    const size_t before = targets.size();
    for (const verify::Target& target : verify::kTargets)
      if (target.name == name || target.device == name) targets.push_back(target);
    if (targets.size() == before) usage_error("'{}' is not vulkan, cpu, gfx1030, wave32 or wave64", name);
  }
  if (targets.empty()) usage_error("the list is empty");
  return targets;
}

std::vector<std::string> parse(Arguments arguments, Settings& settings) {
  verify::Settings& verify = settings.verify;
  Command command = {
      kUsage,
      kExamples,
      {{0, "on", "LIST", "any of vulkan, cpu, gfx1030, wave32 and wave64 (default: all)",
        [&](Text text) {
          verify.targets = parse_targets(text);
          settings.names_targets = true;
        }},
       {0, "against", "OLD", "compare with the shader OLD, which it rewrites, and not with the targets",
        [&](Text text) { settings.old_shader = text; }},
       {0, "old-groups", "X[,Y[,Z]]", "how many workgroups OLD runs, if not as many as --groups",
        [&](Text text) { settings.old_groups = parse_groups(text); }},
       {0, "seed", "N", "make other inputs (default 1)", [&](Text text) { verify.seed = parse_count(text, 0); }},
       {0, "runs", "N", "compare on up to N sets of inputs (default 3 to 12)",
        [&](Text text) { verify.runs = parse_count(text); }},
       {0, "groups", "X[,Y[,Z]]", "how many workgroups (default 2, or 2,2 if they have rows)",
        [&](Text text) { verify.groups = parse_groups(text); }},
       {0, "size", "WxH", "a fragment shader's picture (default 16x16)",
        [&](Text text) { verify.picture = parse_size(text); }},
       {0, "timeout", "SECONDS", "stop a run that takes longer (default 20)",
        [&](Text text) { verify.timeout_seconds = parse_seconds(text); }},
       {0, "save-inputs", "DIR", "write the inputs behind each verdict, and print how to run them",
        [&](Text text) { settings.folder = text; }},
       {'j', "jobs", "N", "verify N shaders at a time (default: one on each core)",
        [&](Text text) { settings.jobs = parse_count(text); }}}};
  settings.inputs.add_options(command);
  settings.add_options(command);
  std::erase_if(command.options,
                [](const Option& option) { return option.name != nullptr && option.name == std::string_view("wave"); });
  std::vector<std::string> paths = command.parse(arguments);
  if (paths.empty()) usage_error("verify needs a shader");
  if (!settings.old_shader.empty() && settings.names_targets)
    usage_error("--against interprets both shaders, so it takes no --on");
  if (settings.old_groups && (settings.old_shader.empty() || !verify.groups))
    usage_error("--old-groups needs --against and --groups");
  if (!settings.inputs.is_empty() && (verify.runs || !settings.folder.empty()))
    usage_error("--runs and --save-inputs are for inputs that verify makes, and not for your own");
  settings.inputs.declare_channels(settings.source);
  settings.source.debug_info = true;  // For the lines of races and bad indices.
  return paths;
}

std::string shell_word(Text word) {
  const auto is_plain = [](unsigned char each) {
    return std::isalnum(each) != 0 || std::string_view("-_=:,./+").find(char(each)) != std::string_view::npos;
  };
  if (std::ranges::all_of(word, is_plain)) return word;
  std::string quoted;
  for (const char each : word) quoted += each == '\'' ? "'\\''" : std::string(1, each);
  return "'" + quoted + "'";
}

std::string run_command_for(Text path, const Settings& settings, const std::vector<std::string>& inputs) {
  std::string command = "tepui run " + shell_word(path);
  const auto add = [&](std::string_view option, Text value) {
    if (!value.empty()) command += format(" {} {}", option, shell_word(value));
  };
  for (Text define : settings.source.defines) add("-D", define);
  for (Text folder : settings.source.include_folders) add("-I", folder);
  for (const Assignment& each : settings.specializations) add("--spec", each.name + "=" + each.value);
  add("--common", settings.source.shadertoy_common);
  add("-x", settings.source.language);
  add("--stage", settings.source.stage);
  add("-e", settings.source.entry);
  if (settings.source.relaxed) command += " --relaxed";
  for (Text word : settings.hlsl_words) command += " " + shell_word(word);
  for (Text word : inputs) command += " " + shell_word(word);
  return command;
}

/// A message to the parent is a verdict and a text: the report, or else the stage that would get that verdict by
/// crashing.
std::string message_of(Verdict verdict, Text text) { return static_cast<char>('a' + static_cast<int>(verdict)) + text; }

/// Reads a shader, and gives what `work` makes of it, or the verdict on an error.
verify::Report report_on(
    Text path, const Settings& settings,
    const std::function<verify::Report(const input::Input&, ir::Module&, const targets::Options&)>& work) {
  verify::Report report;
  const Compilation compilation(path, settings,
                                [&](const input::Input& input, ir::Module& module, const targets::Options& options) {
                                  report = work(input, module, options);
                                });
  print_message(compilation.messages);
  return compilation.error ? verify::Report{Verdict::Error, {"see the message on standard error"}} : report;
}

void verify_shader(Text path, Text folder, const Settings& settings, const Send& send) {
  verify::Settings own = settings.verify;
  own.folder = folder;
  own.begin = [&](Text stage, Verdict verdict) { send(message_of(verdict, stage)); };
  own.begin("reading the shader", Verdict::Error);
  if (!settings.inputs.is_empty()) {
    own.own_inputs = [&](const analyses::Reflection& reflection, runtime::Job shape) {
      data::Workspace workspace(reflection, std::move(shape));
      settings.inputs.fill(workspace);
      runtime::Job job = workspace.complete_job();
      for (Text warning : workspace.warnings()) print_message(format("{}: warning: {}\n", path, warning));
      return job;
    };
  }
  verify::Report report =
      report_on(path, settings, [&](const input::Input& input, ir::Module& module, const targets::Options& options) {
        if (settings.old_shader.empty()) return verify::verify(input::unoptimized_words(input), module, options, own);
        return report_on(settings.old_shader, settings,
                         [&](const input::Input&, ir::Module& old, const targets::Options& old_options) {
                           return verify::compare_rewrite(
                               {.module = old, .options = old_options, .groups = settings.old_groups}, module, options,
                               own);
                         });
      });
  if (!report.run_options.empty())
    report.lines.push_back(run_command_for(path, settings, report.run_options));
  else if (report.verdict == Verdict::Differs && settings.inputs.is_empty())
    report.lines.emplace_back("--save-inputs DIR keeps these inputs for `tepui run`");
  std::string text;
  for (Text line : report.lines) text += (text.empty() ? "" : "\n  ") + line;
  send(message_of(report.verdict, text));
}

/// Shaders with the same name get a folder each.
std::vector<std::string> folders_for(const std::vector<std::string>& paths, Text parent) {
  std::vector<std::string> folders;
  std::map<std::string_view, unsigned> seen;
  for (Text path : paths) {
    const unsigned count = ++seen[stem_of(path)];
    folders.push_back(parent.empty() ? "" : format("{}/{}.{}", parent, stem_of(path), count));
  }
  return folders;
}

}  // namespace

ExitStatus verify_command(Arguments arguments) {
  Settings settings;
  const std::vector<std::string> paths = parse(arguments, settings), folders = folders_for(paths, settings.folder);
  std::map<Verdict, size_t> counts;
  const auto print_verdict = [&](size_t index, const Ending& ending) {
    using enum Ending::Kind;
    const std::string message =
        ending.last_message.empty() ? message_of(Verdict::Error, "starting") : ending.last_message;
    const auto told = Verdict(message[0] - 'a');
    const Verdict verdict = ending.kind == TimedOut && told == Verdict::Error ? Verdict::TimeOut : told;
    const std::string how = ending.kind == Returned   ? ""
                            : ending.kind == TimedOut ? "no end to "
                                                      : ending.cause + " while ";
    ++counts[verdict];
    print_output(format("{}: {}: {}{}\n", paths[index], name_of(verdict), how, message.substr(1)));
  };
  run_in_children(
      paths.size(), settings.jobs, settings.verify.timeout_seconds + kSecondsToCompile,
      [&](size_t index, const Send& send) { verify_shader(paths[index], folders[index], settings, send); },
      print_verdict);

  std::string summary;
  for (const auto& [verdict, count] : counts) append_to_list(summary, format("{} {}", count, name_of(verdict)));
  if (paths.size() > 1) print_output(format("{} shaders: {}\n", paths.size(), summary));
  const Verdict worst = counts.rbegin()->first;
  if (worst >= Verdict::Unsupported) return kBadInput;
  return worst >= Verdict::NoOutput ? kNothingCompared : kSuccess;
}

}  // namespace tepui::cli
