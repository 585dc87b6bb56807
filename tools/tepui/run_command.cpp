// `tepui run`: fills a workspace from the options, hands its job to a device, and writes what was asked for.
#include <cstdlib>

#include "commands.hpp"
#include "compilation.hpp"
#include "data/workspace.hpp"
#include "dispatch_options.hpp"
#include "file_claims.hpp"
#include "runtime/code_object_reflection.hpp"
#include "runtime/devices.hpp"
#include "runtime/emulator/emulator.hpp"
#include "statistics.hpp"
#include "support/error.hpp"
#include "support/stopwatch.hpp"
#include "support/system/files.hpp"
#include "support/text.hpp"

namespace tepui::cli {
namespace {

using data::Workspace;
using Text = const std::string&;

constexpr std::string_view kUsage = R"(Usage: tepui run SHADER [options]

Dispatches a compute shader, or draws a fragment shader or a Shadertoy-style file over a whole picture.
A NAME is [SET:]BINDING, or the name of a variable, a block or a block's member; `tepui show interface` lists them.
A FILE is a NumPy array (.npy), a picture (.png), or else raw bytes.)";

constexpr std::string_view kExamples = R"(  tepui run square.comp --set values=1,2,3,4 --print values
  tepui run saxpy.comp --groups 256 --set a=2 --bind x=x.npy --zeros y=16384 --save y=y.npy
  tepui run blur.comp --groups 40,30 --bind source=in.png --zeros result=640x480 --save result=out.png
  tepui run tepuis.frag --size 1280x720 --set iTime=4 -o tepuis.png
)";

constexpr uint32_t kDefaultWidth = 640;
constexpr uint32_t kDefaultHeight = 360;

/// One option that fills the workspace.
struct Step {
  std::string_view option;
  Assignment assignment;
  std::function<void(Workspace&, Text name, Text value)> apply;
};

struct Settings : ShaderSettings {
  std::string device = "cpu";
  runtime::Job job;
  bool has_groups = false;
  /// In the order in which they apply: settings, then whole resources, then values within them.
  std::vector<Step> configurations, bindings, values;
  std::vector<std::string> bound_files;
  std::vector<Assignment> saves;
  std::vector<std::string> prints;
  std::string picture;
  std::string statistics;
};

std::vector<std::string> outputs_of(const Settings& settings) {
  std::vector<std::string> outputs;
  for (const Assignment& save : settings.saves) outputs.push_back(save.value);
  for (Text path : {settings.picture, settings.statistics})
    if (!path.empty()) outputs.push_back(path);
  return outputs;
}

void check_output_names(Text shader, const Settings& settings) {
  for (const Assignment& save : settings.saves) check_extension(save.value, Contents::Data);
  check_extension(settings.picture, Contents::Data);
  check_extension(settings.statistics, Contents::Text);
  FileClaims claims;
  claims.add_input(shader, "its shader");
  for (Text output : outputs_of(settings)) {
    claims.check_inputs_stay(output);
    claims.add_output(output);
    const std::optional<FileId> id = id_of_file(output);
    for (Text bound : settings.bound_files)
      if (id && id == id_of_file(bound)) usage_error("{} is bound, and bound files are never changed", output);
  }
}

std::string parse(Arguments arguments, Settings& settings) {
  const auto bind = [&](std::string_view option, const Assignment& assignment) {
    settings.bindings.push_back({option, assignment, &Workspace::bind_file});
    settings.bound_files.push_back(assignment.value);
  };
  Command command = {
      kUsage,
      kExamples,
      {{0, "on", "DEVICE", "cpu (the default), vulkan, or gfx1030 (emulated; it also runs a .hsaco)",
        [&](Text text) { settings.device = text; }},
       {0, "groups", "X[,Y[,Z]]", "how many workgroups (default 1)",
        [&](Text text) {
          settings.job.groups = parse_groups(text);
          settings.has_groups = true;
        }},
       {0, "size", "WxH", "a fragment shader's picture (default 640x360)",
        [&](Text text) { settings.job.target = parse_size(text); }},
       {'o', "output", "FILE", "write that picture", [&](Text text) { settings.picture = text; }},
       {0, "bind", "NAME=FILE", "fill a buffer or an image",
        [&](Text text) { bind("--bind", parse_assignment(text)); }},
       {0, "push", "FILE", "fill the push constants",
        [&](Text text) {
          bind("--push", {"push", text});
        }},
       {0, "zeros", "NAME[=SIZE]", "bind zeros: so many elements, bytes (4096B), or texels (64x64)",
        [&](Text text) {
          const bool sized = text.find('=') != std::string::npos;
          settings.bindings.push_back(
              {"--zeros", sized ? parse_assignment(text) : Assignment{text}, &Workspace::bind_zeros});
        }},
       {0, "set", "NAME=V[,V...]", "give a member of a block its value",
        [&](Text text) {
          settings.values.push_back({"--set", parse_assignment(text), &Workspace::set});
        }},
       {0, "image", "NAME=LIST", "an image's format, size and mipmaps, as in rgba16f,64x64,mips",
        [&](Text text) {
          settings.configurations.push_back({"--image", parse_assignment(text), &Workspace::configure_image});
        }},
       {0, "sampler", "NAME=LIST", "a sampler's filter, wrapping and comparison, as in nearest,clamp",
        [&](Text text) {
          settings.configurations.push_back({"--sampler", parse_assignment(text), &Workspace::configure_sampler});
        }},
       {0, "save", "NAME=FILE", "write a buffer or an image afterwards",
        [&](Text text) { settings.saves.push_back(parse_assignment(text)); }},
       {0, "print", "NAME", "print it afterwards, by its declared type",
        [&](Text text) { settings.prints.push_back(text); }},
       {'j', "jobs", "N", "run on N threads (default: one on each core)",
        [&](Text text) { settings.job.threads = parse_count(text); }},
       {0, "repeat", "N", "run N times, each from the bound contents",
        [&](Text text) { settings.job.repeat = parse_count(text); }},
       {0, "timeout", "SECONDS", "stop a run that takes longer",
        [&](Text text) { settings.job.timeout_seconds = parse_seconds(text); }},
       {0, "stats", "FILE", "write compile_ms, run_ms and the emulator's counts as JSON",
        [&](Text text) { settings.statistics = text; }}}};
  settings.add_options(command);
  const std::vector<std::string> inputs = command.parse(arguments);
  if (inputs.size() != 1) usage_error("run takes one shader, and was given {}", inputs.size());
  check_output_names(inputs[0], settings);
  return inputs[0];
}

/// Does `action`, and puts the option at fault into any error.
template <class Action>
void for_option(std::string_view option, const Assignment& assignment, Action action) {
  try {
    action();
  } catch (const InputError& error) {
    constexpr size_t kLongest = 80;
    const bool show_value = !assignment.value.empty() && assignment.value.size() < kLongest;
    fail("{} {}{}: {}", option, assignment.name, show_value ? "=" + assignment.value : "", error.what());
  }
}

runtime::Job job_for(analyses::Stage stage, const Settings& settings) {
  if (stage == analyses::Stage::Other) fail("only compute and fragment shaders can be run");
  runtime::Job job = settings.job;
  if (stage == analyses::Stage::Compute) {
    if (job.target || !settings.picture.empty())
      fail("--size and -o are for fragment shaders: a compute shader takes --groups and --save");
  } else {
    if (settings.has_groups) fail("--groups is for compute shaders: a fragment shader takes --size");
    if (settings.picture.empty() && settings.saves.empty() && settings.prints.empty() && settings.statistics.empty())
      fail("a fragment shader needs a file for its picture: use -o FILE.png");
    if (!job.target) job.target = {kDefaultWidth, kDefaultHeight};
  }
  return job;
}

void fill(Workspace& workspace, const Settings& settings) {
  for (const std::vector<Step>* steps : {&settings.configurations, &settings.bindings, &settings.values})
    for (const Step& step : *steps)
      for_option(step.option, step.assignment,
                 [&] { step.apply(workspace, step.assignment.name, step.assignment.value); });
}

/// So that a long run does not end in an error that was there from the start.
void check_outputs(Workspace& workspace, const Settings& settings) {
  for (const Assignment& save : settings.saves)
    for_option("--save", save, [&] { workspace.check_result(save.name, extension_of(save.value)); });
  for (Text name : settings.prints) for_option("--print", {name}, [&] { workspace.check_result(name, ""); });
  for (Text path : outputs_of(settings)) check_writable(path);
}

struct Results {
  std::vector<std::pair<std::string, std::string>> files;  ///< Paths and contents.
  runtime::Outcome outcome;
};

Results run(const analyses::Reflection& reflection, const Settings& settings, Text path,
            const std::function<runtime::Outcome(runtime::Job&)>& device) {
  Workspace workspace(reflection, job_for(reflection.stage, settings));
  fill(workspace, settings);
  runtime::Job& job = workspace.complete_job();
  check_outputs(workspace, settings);
  for (Text warning : workspace.warnings()) print_message(format("{}: warning: {}\n", path, warning));

  Results results = {.outcome = device(job)};
  for (const Assignment& save : settings.saves)
    results.files.emplace_back(save.value, workspace.save(save.name, extension_of(save.value)));
  if (!settings.picture.empty())
    results.files.emplace_back(settings.picture, workspace.save_target(extension_of(settings.picture)));
  for (Text name : settings.prints) results.outcome.printed += workspace.print(name);
  return results;
}

std::optional<Results> run_shader(const Settings& settings, Text path) {
  const runtime::DeviceInfo& device = runtime::device_named(settings.device);
  // Vulkan has no way to ask for a number of threads. lavapipe takes it from here.
  if (settings.job.threads != 0) setenv("LP_NUM_THREADS", std::to_string(settings.job.threads).c_str(), 1);

  Results results;
  const Compilation compilation(
      path, settings, [&](const input::Input& input, ir::Module& module, const targets::Options& options) {
        for (Text output : outputs_of(settings)) check_shader_stays(path, input.included_files, output);
        const Stopwatch stopwatch;
        const analyses::Reflection reflection = runtime::specialize(module, options);
        const double specialize_ms = stopwatch.milliseconds();
        results = run(reflection, settings, path,
                      [&](runtime::Job& job) { return device.run(module, reflection, options, job); });
        results.outcome.compile_ms += specialize_ms;
      });
  print_message(compilation.messages);
  if (compilation.error) return std::nullopt;
  results.outcome.compile_ms += compilation.read_ms;
  return results;
}

std::optional<Results> run_code_object(const Settings& settings, Text path) {
  try {
    if (settings.device != "gfx1030") fail("a code object runs only with --on gfx1030");
    if (!settings.specializations.empty()) fail("--spec comes too late: a code object is compiled already");
    const emulator::Kernel kernel =
        emulator::load_kernel(read_file(path, emulator::kMaxCodeObjectBytes), settings.source.entry);
    return run(runtime::reflect(kernel), settings, path, [&](runtime::Job& job) { return emulator::run(kernel, job); });
  } catch (...) {
    print_message(input::current_error(path).message + "\n");
    return std::nullopt;
  }
}

}  // namespace

ExitStatus run_command(Arguments arguments) {
  Settings settings;
  const std::string path = parse(arguments, settings);
  std::optional<Results> finished =
      extension_of(path) == "hsaco" ? run_code_object(settings, path) : run_shader(settings, path);
  if (!finished) return kBadInput;

  Results& results = *finished;
  if (!settings.statistics.empty()) results.files.emplace_back(settings.statistics, run_statistics(results.outcome));
  std::vector<OutputFile> outputs;
  for (const auto& [name, contents] : results.files) outputs.push_back({name, contents});
  write_files(outputs);
  print_output(results.outcome.printed);
  return kSuccess;
}

}  // namespace tepui::cli
