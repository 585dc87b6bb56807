#include "compilation.hpp"

#include <algorithm>

#include "analyses/reflection.hpp"
#include "frontend/frontend.hpp"
#include "hlsl/profile.hpp"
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

std::string hlsl_version_named(Text name) {
  if (!hlsl::parse_version(name)) usage_error("the versions of HLSL are 2018, 2021 and 202x");
  return name;
}

BufferLayout layout_named(Text name) {
  constexpr std::pair<std::string_view, BufferLayout> kLayouts[] = {{"relaxed", BufferLayout::Relaxed},
                                                                    {"gl", BufferLayout::OpenGl},
                                                                    {"dx", BufferLayout::DirectX},
                                                                    {"scalar", BufferLayout::Scalar}};
  for (const auto& [known, layout] : kLayouts)
    if (known == name) return layout;
  usage_error("the layouts are relaxed, gl, dx and scalar");
}

/// `t=16`, or `t=16,1` for one space.
RegisterShift parse_shift(Text text) {
  const Assignment assignment = parse_assignment(text);
  if (assignment.name.size() != 1 || assignment.name.find_first_of("btsu") != 0)
    usage_error("the class of a register is b, t, s or u");
  const size_t comma = assignment.value.find(',');
  RegisterShift shift = {.register_class = assignment.name[0],
                         .amount = parse_count(assignment.value.substr(0, comma), 0)};
  if (comma != std::string::npos) shift.space = parse_count(assignment.value.substr(comma + 1), 0);
  return shift;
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

std::vector<ConstantValues> resolve_constants(std::span<const Assignment> assignments,
                                              std::span<const ir::Module* const> modules, Text path,
                                              std::string& messages) {
  std::vector<ConstantValues> values(modules.size());
  for (const Assignment& assignment : assignments) {
    const std::optional<uint32_t> id = parse_number<uint32_t>(assignment.name);
    bool is_found = false;
    for (size_t index = 0; index < modules.size(); ++index) {
      const std::vector<analyses::SpecializationConstant> constants =
          analyses::specialization_constants(*modules[index]);
      const auto found = std::ranges::find_if(
          constants, [&](const auto& constant) { return id ? constant.id == *id : constant.name == assignment.name; });
      if (found == constants.end()) continue;
      values[index][found->id] = assignment.value;
      is_found = true;
    }
    if (is_found) continue;
    if (!id) fail("there is no specialization constant called '{}'", assignment.name);
    messages += format("{}: warning: there is no specialization constant {}\n", path, *id);
  }
  return values;
}

void ShaderSettings::add_options(Command& command) {
  passes::Options& passes = options.passes;
  const auto for_hlsl = [&](const char* name, std::string_view argument, std::string_view help,
                            const std::function<void(Text)>& take) {
    return Option{0, name, argument, help, [this, name, argument, take](Text text) {
                    take(text);
                    hlsl_words.push_back(format("--{}", name));
                    if (!argument.empty()) hlsl_words.push_back(text);
                  }};
  };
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
      {0, "common", "FILE", "the Common tab of a Shadertoy-style file",
       [&](Text text) { source.shadertoy_common = text; }},
      {0, "validate", "", "check SPIR-V input and output with SPIRV-Tools", [&](Text) { source.validate = true; }},
      heading("HLSL"),
      for_hlsl("hlsl-version", "YEAR", "2018, 2021 (the default) or 202x",
               [&](Text text) { source.hlsl.version = hlsl_version_named(text); }),
      for_hlsl("enable-16bit-types", "", "give `half` 16 bits, and allow `int16_t` and its like",
               [&](Text) { source.hlsl.enable_16bit_types = true; }),
      for_hlsl("shift", "CLASS=N[,SPACE]", "add N to the bindings of b, t, s or u registers",
               [&](Text text) { source.hlsl.shifts.push_back(parse_shift(text)); }),
      for_hlsl("layout", "RULES", "of buffers: relaxed (the default), gl, dx or scalar",
               [&](Text text) { source.hlsl.layout = layout_named(text); }),
      for_hlsl("row-major", "", "store matrices by rows, unless they say otherwise",
               [&](Text) { source.hlsl.row_major = true; }),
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

void ShaderSettings::add_interface_options(Command& command) {
  passes::Options& passes = options.passes;
  const Option shared[] = {
      heading("What SPIR-V output keeps"),
      {0, "preserve-bindings", "", "keep unused resources", [&](Text) { passes.preserve_bindings = true; }},
      {0, "preserve-interface", "", "keep unused inputs", [&](Text) { passes.preserve_interface = true; }},
      {0, "spec-default", "ID=VALUE", "change the default of a specialization constant, which stays open",
       [&](Text text) { new_defaults.push_back(parse_assignment(text)); }},
      {0, "freeze-spec", "", "fix the open specialization constants at their defaults",
       [&](Text) { passes.freeze_spec_constants = true; }},
      {0, "strip-debug", "", "remove names and debug information", [&](Text) { passes.strip_debug = true; }},
      {0, "strip-nonsemantic", "", "remove non-semantic instructions, and the decorations for reflection on HLSL",
       [&](Text) { passes.strip_nonsemantic = true; }},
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
  const ir::Module* const alone[] = {&module};
  options.passes.specializations = resolve_constants(settings.specializations, alone, path, messages).front();
  options.passes.new_defaults = resolve_constants(settings.new_defaults, alone, path, messages).front();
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
