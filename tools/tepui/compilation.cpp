#include "compilation.hpp"

#include <algorithm>

#include "analyses/reflection.hpp"
#include "frontend/frontend.hpp"
#include "ir/text.hpp"
#include "support/error.hpp"
#include "support/stopwatch.hpp"
#include "support/text.hpp"

namespace tepui::cli {
namespace {

using Text = const std::string&;

passes::Level parse_level(std::string_view text) {
  if (text == "0") return passes::Level::None;
  if (text == "s") return passes::Level::Size;
  if (!text.empty() && text != "1" && text != "2" && text != "3") usage_error("the levels are -O0, -O and -Os");
  return passes::Level::Speed;
}

passes::Step step_named(Text name) {
  std::string names;
  for (const passes::Step& step : targets::all_steps()) {
    if (step.name == name) return step;
    append_to_list(names, step.name);
  }
  usage_error("there is no pass '{}' (there are: {})", name, names);
}

std::string pass_named(Text name) { return std::string(step_named(name).name); }

std::string optional_pass_named(Text name) {
  if (step_named(name).kind == passes::Step::Kind::Required)
    usage_error("'{}' cannot be left out, since there is no code without it", name);
  return name;
}

std::string language_named(Text name) {
  if (name != "glsl" && name != "hlsl" && name != "spvasm" && name != "tir")
    usage_error("the languages are glsl, hlsl, spvasm and tir");
  return name;
}

/// An ID that the module lacks is only a warning, since one command line may serve many shaders.
std::map<uint32_t, std::string> resolve(std::span<const Assignment> assignments, const ir::Module& module, Text path,
                                        std::string& messages) {
  std::map<uint32_t, std::string> values;
  if (assignments.empty()) return values;
  const std::vector<analyses::SpecializationConstant> constants = analyses::specialization_constants(module);
  for (const Assignment& assignment : assignments) {
    const std::optional<uint32_t> id = parse_number<uint32_t>(assignment.name);
    const auto found = std::ranges::find_if(
        constants, [&](const auto& constant) { return id ? constant.id == *id : constant.name == assignment.name; });
    if (found != constants.end())
      values[found->id] = assignment.value;
    else if (id)
      messages += format("{}: warning: there is no specialization constant {}\n", path, *id);
    else
      fail("there is no specialization constant called '{}'", assignment.name);
  }
  return values;
}

class PassTimes {
 public:
  void add(std::string_view pass, double milliseconds) {
    auto row = std::ranges::find(rows_, pass, &Row::pass);
    if (row == rows_.end()) row = rows_.insert(row, {std::string(pass)});
    ++row->runs;
    row->milliseconds += milliseconds;
  }

  std::string table(Text path, double total_ms) const {
    std::string text = format("{}:\n  {:<24}{:>5}{:>11}\n", path, "pass", "runs", "ms");
    double rest = total_ms;
    for (const Row& row : rows_) {
      text += format("  {:<24}{:5}{:11.3f}\n", row.pass, row.runs, row.milliseconds);
      rest -= row.milliseconds;
    }
    return text + format("  {:<29}{:11.3f}\n  {:<29}{:11.3f}\n", "all else", rest, "total", total_ms);
  }

 private:
  struct Row {
    std::string pass;
    unsigned runs = 0;
    double milliseconds = 0;
  };
  std::vector<Row> rows_;
};

}  // namespace

void ShaderSettings::add_options(Command& command) {
  passes::Options& passes = options.passes;
  const Option shared[] = {
      heading("Reading and optimizing"),
      {'O', nullptr, "[0|s]", "optimize for speed (the default), not at all, or for size",
       [&](Text text) { passes.level = parse_level(text); }},
      {0, "spec", "ID=VALUE", "fix a specialization constant, given by ID or by name",
       [&](Text text) { specializations.push_back(parse_assignment(text)); }},
      {'D', nullptr, "NAME[=VALUE]", "define a macro", [&](Text text) { source.defines.push_back(text); }},
      {'I', nullptr, "DIR", "search DIR for included files",
       [&](Text text) { source.include_folders.push_back(text); }},
      {'x', "language", "NAME", "glsl, hlsl, spvasm or tir, where the extension does not say",
       [&](Text text) { source.language = language_named(text); }},
      {0, "stage", "STAGE", "vert, frag, comp and so on, where the extension does not say",
       [&](Text text) { source.stage = text; }},
      {'e', "entry", "NAME", "the entry point", [&](Text text) { source.entry = passes.entry = text; }},
      {0, "target-env", "ENV", "vulkan1.0 to vulkan1.4, for text input (default vulkan1.3)",
       [&](Text text) { source.target_environment = text; }},
      {'g', nullptr, "", "give text input debug information", [&](Text) { source.debug_info = true; }},
      {0, "relaxed", "", "accept OpenGL's loose uniforms; assign missing bindings and locations",
       [&](Text) { source.relaxed = true; }},
      {0, "validate", "", "check SPIR-V input and output with SPIRV-Tools", [&](Text) { source.validate = true; }},
      heading("Machine code"),
      {0, "wave", "32|64", "the wave size of gfx1030 code (default 32)",
       [&](Text text) {
         if (text != "32" && text != "64") usage_error("the wave size is 32 or 64");
         options.wave_size = parse_count(text);
       }},
      {0, "max-vgprs", "N", "give gfx1030 code at most N vector registers",
       [&](Text text) {
         options.max_vgprs = parse_count(text);
         if (options.max_vgprs > 256) usage_error("there are only 256 VGPRs");
       }},
      {0, "lanes", "8|16", "how many invocations x86-64 code runs at a time (default: by the shader)",
       [&](Text text) {
         if (text != "8" && text != "16") usage_error("the number of lanes is 8 or 16");
         options.lanes = parse_count(text);
       }},
      heading("Looking into the compiler"),
      {0, "print-after", "PASS", "print the IR after each run of PASS, or of `all`",
       [&](Text text) { print_after.push_back(text == "all" ? text : pass_named(text)); }},
      {0, "disable", "PASS", "leave PASS out",
       [&](Text text) { passes.disabled.push_back(optional_pass_named(text)); }},
      {0, "verify-each", "", "verify the code after each pass", [&](Text) { passes.verify_each = true; }},
      {0, "time-passes", "", "print the time that each pass takes", [&](Text) { time_passes = true; }},
      {0, "max-registers", "N", "use at most N registers of each bank, or as few more as will do",
       [&](Text text) { options.allocation.max_registers = parse_count(text); }},
      {0, "check-registers", "", "verify the register allocation", [&](Text) { options.allocation.check = true; }},
  };
  command.options.insert(command.options.end(), std::begin(shared), std::end(shared));
}

Compilation::Compilation(Text path, const ShaderSettings& settings, const Work& work)
    : Compilation(path, settings, [&](const input::Input&, ir::Module& module, const targets::Options& options) {
        work(module, options);
      }) {}

Compilation::Compilation(Text path, const ShaderSettings& settings, const WorkWithInput& work) {
  input::Input input;
  try {
    input = input::load_file(path, settings.source);
    messages = input.warnings;
    included_files = input.included_files;
    compile(path, input, settings, work);
  } catch (const frontend::SourceError& failure) {
    included_files = failure.included_files;
    error = input::current_error(path).message;
  } catch (...) {
    error = input::current_error(path, input).message;
  }
  if (error) messages += *error + "\n";
}

void Compilation::compile(Text path, const input::Input& input, const ShaderSettings& settings,
                          const WorkWithInput& work) {
  const Stopwatch stopwatch;
  ir::Module module = input::read(input);
  read_ms = stopwatch.milliseconds();

  targets::Options options = settings.options;
  options.passes.specializations = resolve(settings.specializations, module, path, messages);
  if (settings.source.validate) options.validate_for = settings.source.target_environment;
  PassTimes times;
  if (settings.time_passes || !settings.print_after.empty()) {
    times.add("read", read_ms);
    options.passes.after_pass = [&](std::string_view pass, const ir::Module& result, double seconds) {
      times.add(pass, seconds * 1000);
      if (std::ranges::any_of(settings.print_after, [&](Text wanted) { return wanted == pass || wanted == "all"; }))
        messages += format("; after {}\n{}\n", pass, ir::print(result));
    };
  }
  work(input, module, options);
  if (settings.time_passes) messages += times.table(path, stopwatch.milliseconds());
}

}  // namespace tepui::cli
