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
#include "runtime/host/pipeline.hpp"
#include "runtime/vulkan/vulkan.hpp"
#include "shadertoy_tabs.hpp"
#include "statistics.hpp"
#include "support/error.hpp"
#include "support/stopwatch.hpp"
#include "support/system/files.hpp"
#include "support/system/program.hpp"
#include "support/text.hpp"
#include "verify/checked_run.hpp"

namespace tepui::cli {
namespace {

using data::Workspace;
using Text = const std::string&;

constexpr std::string_view kUsage = R"(Usage: tepui run SHADER [options]

Dispatches a compute shader, or draws a fragment shader or a Shadertoy-style file over a whole picture.
A NAME is [SET:]BINDING, or the name of a variable, a block or a block's member; `tepui show interface` lists them.
A fragment shader's inputs and outputs have their own names, or in:LOCATION and out:LOCATION.
A FILE is a NumPy array (.npy), a picture (.png), or else raw bytes.)";

constexpr std::string_view kExamples = R"(  tepui run square.comp --set values=1,2,3,4 --print values
  tepui run saxpy.comp --groups 256 --set a=2 --bind x=x.npy --zeros y=16384 --save y=y.npy
  tepui run blur.comp --groups 40,30 --bind source=in.png --zeros result=640x480 --save result=out.png
  tepui run tepuis.frag --size 1280x720 --set iTime=4 -o tepuis.png
  tepui run square.comp --set values=1,2,3,4 --check --expect values=1,4,9,16
  tepui run life/image.glsl --common life/common.glsl --buffer A=life/board.glsl \
      --bind A.iChannel0=A --bind iChannel0=A --frames 9 -o life.png
)";

constexpr uint32_t kDefaultWidth = 640;
constexpr uint32_t kDefaultHeight = 360;

struct Settings : ShaderSettings {
  std::string device = "cpu";
  runtime::Job job;
  bool has_groups = false;
  InputOptions inputs;
  TabOptions tabs;
  bool checks = false;
  std::vector<Assignment> saves, expectations;
  data::Tolerance tolerance;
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
  for (const auto& [letter, path] : settings.tabs.buffers) claims.add_input(path, "a Buffer tab");
  for (const Assignment& expectation : settings.expectations)
    claims.add_input(expectation.value, "what it is compared with");
  for (Text output : outputs_of(settings)) {
    claims.check_inputs_stay(output);
    claims.add_output(output);
    const std::optional<FileId> id = id_of_file(output);
    for (Text bound : settings.inputs.bound_files)
      if (id && id == id_of_file(bound)) usage_error("{} is bound, and bound files are never changed", output);
  }
}

data::Tolerance parse_tolerance(Text text) {
  try {
    return data::parse_tolerance(text);
  } catch (const InputError& error) {
    usage_error("{}", error.what());
  }
}

std::string parse(Arguments arguments, Settings& settings) {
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
       {0, "save", "NAME=FILE", "write a buffer, an image or an output afterwards",
        [&](Text text) { settings.saves.push_back(parse_assignment(text)); }},
       {0, "print", "NAME", "print it afterwards, by its declared type",
        [&](Text text) { settings.prints.push_back(text); }},
       {0, "expect", "NAME=FILE", "fail unless it matches the file, or numbers V[,V...]",
        [&](Text text) { settings.expectations.push_back(parse_assignment(text)); }},
       {0, "tolerance", "ABS[,REL]", "how far a float may be from what is expected, as in 1e-6,1e-4 or 1/255",
        [&](Text text) { settings.tolerance = parse_tolerance(text); }},
       {0, "check", "", "interpret it first, and fail at an access out of range, a race or a NaN",
        [&](Text) { settings.checks = settings.source.debug_info = true; }},
       {'j', "jobs", "N", "run on N threads (default: one on each core)",
        [&](Text text) { settings.job.threads = parse_count(text); }},
       {0, "repeat", "N", "run N times, each from the bound contents",
        [&](Text text) { settings.job.repeat = parse_count(text); }},
       {0, "timeout", "SECONDS", "stop a run that takes longer",
        [&](Text text) { settings.job.timeout_seconds = parse_seconds(text); }},
       {0, "stats", "FILE", "write compile_ms, run_ms and the emulator's counts as JSON",
        [&](Text text) { settings.statistics = text; }}}};
  settings.inputs.add_options(command);
  settings.tabs.add_options(command);
  settings.add_options(command);
  const std::vector<std::string> inputs = command.parse(arguments);
  if (inputs.size() != 1) usage_error("run takes one shader, and was given {}", inputs.size());
  check_output_names(inputs[0], settings);
  return inputs[0];
}

runtime::Job job_for(analyses::Stage stage, const Settings& settings) {
  if (stage == analyses::Stage::Other) fail("only compute and fragment shaders can be run");
  runtime::Job job = settings.job;
  if (stage == analyses::Stage::Compute) {
    if (job.target || !settings.picture.empty())
      fail("--size and -o are for fragment shaders: a compute shader takes --groups and --save");
  } else {
    if (settings.has_groups) fail("--groups is for compute shaders: a fragment shader takes --size");
    if (outputs_of(settings).empty() && settings.prints.empty() && settings.expectations.empty() && !settings.checks)
      fail("a fragment shader needs a file for its picture: use -o FILE.png");
    if (!job.target) job.target = {kDefaultWidth, kDefaultHeight};
  }
  return job;
}

/// So that a long run does not end in an error that was there from the start. Returns what is expected.
std::vector<data::Expected> prepare_results(Tabs& tabs, const Settings& settings) {
  const auto check = [&](std::string_view option, const Assignment& assignment, std::string_view extension) {
    for_option(option, assignment, [&] { tabs.owner_of(assignment.name).check_result(assignment.name, extension); });
  };
  for (const Assignment& save : settings.saves) check("--save", save, extension_of(save.value));
  for (Text name : settings.prints) check("--print", {name}, "");
  std::vector<data::Expected> expected;
  for (const Assignment& expectation : settings.expectations) {
    check("--expect", expectation, "");
    for_option("--expect", expectation, [&] { expected.push_back(data::read_expected(expectation.value)); });
  }
  for (Text path : outputs_of(settings)) check_writable(path);
  return expected;
}

struct Results {
  std::vector<std::pair<std::string, std::string>> files;  ///< Paths and contents.
  runtime::Outcome outcome;
  std::vector<std::string> unmet;  ///< A message for each expectation that failed.
};

Results run(const LoadedShader& shader, const Settings& settings, Text path, const ShaderRunner& runner) {
  const runtime::Job shape = job_for(shader.reflection.stage, settings);
  Workspace workspace(shader.reflection, shape);
  Tabs tabs(settings.tabs, settings.inputs, settings, workspace, shape);
  print_message(tabs.messages);
  for (Text output : outputs_of(settings)) check_shader_stays(path, tabs.included_files, output);
  runtime::Job& job = workspace.complete_job();
  const std::vector<data::Expected> expected = prepare_results(tabs, settings);
  for (Text warning : workspace.warnings()) print_message(format("{}: warning: {}\n", path, warning));

  Results results = {.outcome = tabs.draw_buffers(runner)};
  add_outcome(results.outcome, runner(shader, job));
  for (const Assignment& save : settings.saves)
    results.files.emplace_back(save.value, tabs.owner_of(save.name).save(save.name, extension_of(save.value)));
  if (!settings.picture.empty())
    results.files.emplace_back(settings.picture, workspace.save_target(extension_of(settings.picture)));
  for (Text name : settings.prints) results.outcome.printed += tabs.owner_of(name).print(name);
  for (size_t index = 0; index < expected.size(); ++index) {
    const Assignment& expectation = settings.expectations[index];
    for_option("--expect", expectation, [&] {
      Text name = expectation.name;
      if (const std::optional<std::string> difference =
              tabs.owner_of(name).compare(name, expected[index], settings.tolerance))
        results.unmet.push_back(format("{}: {}", quote_option("--expect", expectation), *difference));
    });
  }
  return results;
}

uint32_t subgroup_size_on(const Settings& settings) {
  if (settings.device == "vulkan") return runtime::vulkan_subgroup_size();
  return settings.device == "cpu" ? runtime::host::kSubgroupSize : settings.options.wave_size;
}

std::optional<Results> run_shader(const Settings& settings, Text path) {
  const runtime::DeviceInfo& device = runtime::device_named(settings.device);
  // Vulkan has no way to ask for a number of threads. lavapipe takes it from here.
  if (settings.job.threads != 0) set_environment_variable("LP_NUM_THREADS", std::to_string(settings.job.threads));
  const ShaderRunner runner = [&](const LoadedShader& shader, runtime::Job& job) {
    if (settings.checks) verify::check_run(shader.module, shader.options, job, subgroup_size_on(settings));
    ir::Module module = shader.module;
    return device.run(module, shader.reflection, shader.options, job);
  };

  ShaderSettings for_main = settings;
  settings.tabs.inputs_of("", settings.inputs).declare_channels(for_main.source);
  Results results;
  const Compilation compilation(
      path, for_main, [&](const input::Input& input, ir::Module& module, const targets::Options& options) {
        for (Text output : outputs_of(settings)) check_shader_stays(path, input.included_files, output);
        const Stopwatch stopwatch;
        analyses::Reflection reflection = runtime::specialize(module, options);
        const double specialize_ms = stopwatch.milliseconds();
        results = run({std::move(module), options, std::move(reflection)}, settings, path, runner);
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
    if (settings.checks) fail("--check needs the shader, and a code object is compiled already");
    const emulator::Kernel kernel =
        emulator::load_kernel(read_file(path, emulator::kMaxCodeObjectBytes), settings.source.entry);
    return run({.reflection = runtime::reflect(kernel)}, settings, path,
               [&](const LoadedShader&, runtime::Job& job) { return emulator::run(kernel, job); });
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
  for (Text message : results.unmet) print_message(format("{}: error: {}\n", path, message));
  return results.unmet.empty() ? kSuccess : kBadInput;
}

}  // namespace tepui::cli
