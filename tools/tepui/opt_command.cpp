// `tepui opt`: spirv-opt's command line. Its flags do not follow getopt's rules, and most of them only name a pass.
#include <algorithm>
#include <deque>

#include "commands.hpp"
#include "compilation.hpp"
#include "file_claims.hpp"
#include "frontend/frontend.hpp"
#include "legalize/for_spirv.hpp"
#include "legalize/on_request.hpp"
#include "opt_defaults.hpp"
#include "passes/pipeline.hpp"
#include "support/error.hpp"
#include "support/system/files.hpp"
#include "support/text.hpp"

namespace tepui::cli {
namespace {

constexpr std::string_view kHelp = R"(Usage: tepui opt [flags] [INPUT] -o OUTPUT

Optimizes SPIR-V, taking spirv-opt's command line. A link to this program that is called spirv-opt does the same.
INPUT is standard input if it is absent, and either file may be -.

  -O, -Os, --legalize-hlsl, or the name of any clean-up pass
  --strip-debug, --strip-nonsemantic
  --preserve-bindings, --preserve-interface, --preserve-spec-constants
  --freeze-spec-const, --set-spec-const-default-value "ID:VALUE ..."
  --trim-capabilities, --spread-volatile-semantics, --canonicalize-ids, --convert-relaxed-to-half
  --split-combined-image-sampler, --descriptor-scalar-replacement, --eliminate-dead-input-components
  --target-env=ENV, --validate-after-all, --print-all, --time-report, -Oconfig=FILE

A flag that would change the shader's interface or meaning, and that Tepui lacks, is refused by name.

Examples:
  tepui opt -O shader.spv -o shader.opt.spv
  tepui opt -Os --strip-debug --validate-after-all --target-env=vulkan1.3 shader.spv -o small.spv
)";

// Each of these runs Tepui's pipeline, which does their work.
constexpr std::string_view kCleanUpFlags =
    "--ccp --cfg-cleanup --combine-access-chains --convert-local-access-chains "
    "--copy-propagate-arrays --eliminate-dead-branches --eliminate-dead-code-aggressive --eliminate-dead-const "
    "--eliminate-dead-functions --eliminate-dead-inserts --eliminate-dead-members --eliminate-dead-variables "
    "--eliminate-insert-extract --eliminate-local-multi-store --eliminate-local-single-block "
    "--eliminate-local-single-store --fix-func-call-param --fix-storage-class --fold-spec-const-op-composite "
    "--if-conversion --inline-entry-points-exhaustive --inline-entry-points-opaque --local-redundancy-elimination "
    "--loop-fission --loop-fusion --loop-invariant-code-motion --loop-peeling --loop-unroll --loop-unroll-partial "
    "--loop-unswitch --merge-blocks --merge-return --private-to-local --reduce-load-size --redundancy-elimination "
    "--remove-unused-interface-variables --scalar-replacement --simplify-instructions --ssa-rewrite "
    "--strength-reduction --code-sink --vector-dce --wrap-opkill --interpolate-fixup --legalize-multidim-array";

// These ask for what Tepui always does, or tune spirv-opt's validator and passes.
constexpr std::string_view kSatisfiedFlags =
    "--compact-ids --flatten-decorations --remove-duplicates --unify-const --preserve-spec-constants "
    "--before-hlsl-legalization --relax-block-layout --relax-logical-pointer --relax-struct-store "
    "--scalar-block-layout --skip-block-layout --uniform-buffer-standard-layout --workgroup-scalar-block-layout "
    "--max-id-bound --loop-peeling-threshold --fix-opextinst-opcodes";

// Each takes a positive integer, after an equals sign or as the next word.
constexpr std::string_view kCountingFlags =
    "--loop-fission --loop-fusion --loop-peeling-threshold --loop-unroll-partial";

constexpr std::string_view kRefusedFlags =
    "--amd-ext-to-khr --convert-to-sampled-image --graphics-robust-access --convert-to-untyped "
    "--modify-maximal-reconvergence --relax-float-ops --replace-desc-array-access-using-var-index "
    "--replace-invalid-opcode --resolve-binding-conflicts --struct-packing --switch-descriptorset "
    "--upgrade-memory-model --workaround-1209";

bool is_among(std::string_view flags, std::string_view flag) {
  const std::vector<std::string_view> list = split(flags, " ");
  return std::ranges::find(list, flag) != list.end();
}

struct TargetEnvironment {
  std::string_view name;
  uint32_t newest_minor;  ///< Of the versions of SPIR-V that it takes.
};
constexpr TargetEnvironment kTargetEnvironments[] = {
    {"vulkan1.0", 0}, {"vulkan1.1", 3}, {"vulkan1.1spv1.4", 4}, {"vulkan1.2", 5}, {"vulkan1.3", 6}, {"vulkan1.4", 6},
    {"spv1.0", 0},    {"spv1.1", 1},    {"spv1.2", 2},          {"spv1.3", 3},    {"spv1.4", 4},    {"spv1.5", 5},
    {"spv1.6", 6},    {"opengl4.0", 0}, {"opengl4.1", 0},       {"opengl4.2", 0}, {"opengl4.3", 0}, {"opengl4.5", 0}};

TargetEnvironment target_environment_named(std::string_view name) {
  std::string names;
  for (const TargetEnvironment& environment : kTargetEnvironments) {
    if (environment.name == name) return environment;
    append_to_list(names, environment.name);
  }
  usage_error("the target environment '{}' is not supported (there are: {})", name, names);
}

bool has_caseless_switch(std::span<const uint32_t> words) {
  constexpr size_t kHeaderWords = 5;
  constexpr uint32_t kCaselessSwitch = 3 << spv::WordCountShift | static_cast<uint32_t>(spv::Op::OpSwitch);
  for (size_t at = kHeaderWords; at < words.size(); at += words[at] >> spv::WordCountShift)
    if (words[at] == kCaselessSwitch) return true;
  return false;
}

struct Settings : ShaderSettings {
  std::string input;
  std::string output;
  FileClaims flag_files;
  TargetEnvironment environment = target_environment_named("spv1.6");
  std::map<uint32_t, std::string> defaults;  ///< By SpecId, as spirv-opt spells them.
  bool skip_validation = false;
  bool remove_dont_inline = false;
  bool validate_output = false;
  bool spreads_volatile = false;
  legalize::DescriptorSplitting splitting;
  bool splits_combined_samplers = false, shortens_inputs = false, converts_to_half = false;
  std::string_view reply;  ///< To --help or --version.

  bool splits_variables() const { return splitting.of_arrays || splitting.of_structs || splits_combined_samplers; }
  bool rewrites_optimized_code() const { return splits_variables() || shortens_inputs || converts_to_half; }
};

class Parser {
 public:
  explicit Parser(Settings& settings) : settings_(settings), passes_(settings.options.passes) {}

  void parse(std::deque<std::string> words, bool from_file) {
    while (!words.empty()) {
      const std::string word = words.front();
      words.pop_front();
      if (word == "-" || !word.starts_with('-')) {
        if (!settings_.input.empty()) usage_error("there is more than one input: {} and {}", settings_.input, word);
        settings_.input = word;
        continue;
      }
      const size_t equals = word.find('=');
      const std::string flag = word.substr(0, equals);
      const auto argument = [&] {
        if (equals != std::string::npos) return word.substr(equals + 1);
        if (words.empty()) usage_error("{} needs an argument", flag);
        std::string next = words.front();
        words.pop_front();
        return next;
      };
      if (flag == "-o" && !settings_.output.empty())
        usage_error("there is more than one output");
      else if (flag == "-o")
        settings_.output = argument();
      else if (flag == "--target-env")
        settings_.environment = target_environment_named(argument());
      else if (flag == "--set-spec-const-default-value")
        set_defaults(argument());
      else if (flag == "-Oconfig" && from_file)
        usage_error("-Oconfig cannot be used inside a configuration file");
      else if (flag == "-Oconfig")
        parse_file(argument());
      else if (is_among(kCountingFlags, flag) || (equals != std::string::npos && word.starts_with("--")))
        take_switch_with_value(flag, argument());
      else
        take_switch(word);
    }
  }

  /// Settles what depends on the whole list. A pass that is not in it must not have its effect on the interface, or
  /// leave the switches that merging returns leaves: engines leave passes out to keep clear of drivers' bugs.
  void finish() {
    if (was_given("--descriptor-scalar-replacement")) settings_.splitting = {.of_arrays = true, .of_structs = true};
    if (settings_.rewrites_optimized_code() && passes_.level == passes::Level::None)
      passes_.level = passes::Level::Speed;
    const bool runs_a_recipe = was_given("-O") || was_given("-Os") || was_given("--legalize-hlsl");
    const bool removes_variables = runs_a_recipe || was_given("--eliminate-dead-code-aggressive");
    passes_.preserve_bindings |= !removes_variables && !was_given("--eliminate-dead-variables");
    passes_.preserve_interface |= !removes_variables && !was_given("--remove-unused-interface-variables");
    settings_.splitting.keeps_unused = passes_.preserve_bindings;
    settings_.options.caseless_switches = runs_a_recipe || was_given("--merge-return");
    passes_.vulkan_interface = settings_.environment.name.starts_with("vulkan") || was_given("--legalize-hlsl") ||
                               was_given("--legalize-multidim-array");
  }

 private:
  bool was_given(std::string_view flag) const { return std::ranges::count(switches_, flag) != 0; }

  void parse_file(const std::string& path) {
    constexpr size_t kMaxBytes = 1 << 20;
    const std::string text = frontend::plain_text(read_file(path, kMaxBytes), path);
    settings_.flag_files.add_input(path, "its file of flags");
    std::deque<std::string> words;
    for (const std::string_view line : split(text, "\n"))
      for (const std::string_view word : split(line.substr(0, line.find('#')), " \t")) words.emplace_back(word);
    parse(std::move(words), true);
  }

  void set_defaults(const std::string& list) {
    const std::map<uint32_t, std::string> defaults = parse_default_list(list);
    if (passes_.freeze_spec_constants) return;  // No constant is open by now.
    for (const auto& [id, value] : defaults) settings_.defaults[id] = value;
  }

  /// The values tune spirv-opt's own passes, so they are only checked.
  void take_switch_with_value(const std::string& flag, const std::string& value) {
    constexpr uint32_t kLeastIdBound = 0x3fffff;
    const std::optional<uint32_t> count = parse_number<uint32_t>(value);
    if (is_among(kCountingFlags, flag) && count.value_or(0) == 0) usage_error("{} needs a positive integer", flag);
    if (flag == "--scalar-replacement" && !count && !value.empty()) usage_error("{} takes an integer", flag);
    if (flag == "--max-id-bound" && count.value_or(0) < kLeastIdBound)
      usage_error("{} needs a number that is at least {}", flag, kLeastIdBound);
    take_switch(flag);
  }

  void take_switch(std::string_view flag) {
    switches_.emplace_back(flag);
    const std::pair<std::string_view, bool*> switches[] = {
        {"--strip-debug", &passes_.strip_debug},
        {"--strip-nonsemantic", &passes_.strip_nonsemantic},
        {"--strip-reflect", &passes_.strip_nonsemantic},
        {"--preserve-bindings", &passes_.preserve_bindings},
        {"--preserve-interface", &passes_.preserve_interface},
        {"--freeze-spec-const", &passes_.freeze_spec_constants},
        {"--validate-after-all", &settings_.validate_output},
        {"--skip-validation", &settings_.skip_validation},
        {"--remove-dont-inline", &settings_.remove_dont_inline},
        {"--time-report", &settings_.time_passes},
        {"--trim-capabilities", &settings_.options.trims_capabilities},
        {"--canonicalize-ids", &settings_.options.canonical_ids},
        {"--spread-volatile-semantics", &settings_.spreads_volatile},
        {"--descriptor-array-scalar-replacement", &settings_.splitting.of_arrays},
        {"--descriptor-composite-scalar-replacement", &settings_.splitting.of_structs},
        {"--split-combined-image-sampler", &settings_.splits_combined_samplers},
        {"--eliminate-dead-input-components", &settings_.shortens_inputs},
        {"--convert-relaxed-to-half", &settings_.converts_to_half}};
    for (const auto& [name, setting] : switches) {
      if (name != flag) continue;
      *setting = true;
      return;
    }
    if (flag == "-O" || flag == "-Os")
      passes_.level = flag == "-O" ? passes::Level::Speed : passes::Level::Size;
    else if (flag == "--print-all")
      settings_.print_after = {"all"};
    else if (flag == "--version")
      settings_.reply = "Tepui " TEPUI_VERSION "\n";
    else if (flag == "--help" || flag == "-h")
      settings_.reply = kHelp;
    else if (flag == "--descriptor-scalar-replacement" || is_among(kSatisfiedFlags, flag))
      return;
    else if (flag == "--legalize-hlsl" || is_among(kCleanUpFlags, flag))
      passes_.level = passes_.level == passes::Level::None ? passes::Level::Speed : passes_.level;
    else if (is_among(kRefusedFlags, flag))
      fail("{} is not supported, and leaving it out would change what was asked for", flag);
    else
      usage_error("unknown flag {}", flag);
  }

  Settings& settings_;
  passes::Options& passes_;
  std::vector<std::string> switches_;
};

void remove_dont_inline(ir::Module& module) {
  for (const ir::Function& function : module.functions)
    module.globals[function.id].literals()[0] &= ~static_cast<uint32_t>(spv::FunctionControlMask::DontInline);
}

/// The passes on request need calls inlined and indices folded, so the optimizer runs before them as well as after.
void rewrite_on_request(const Settings& settings, ir::Module& module, passes::Options options) {
  options.legalizes = settings.splits_variables();
  passes::optimize(module, options);
  for (ir::Function& function : module.functions)
    if (settings.splits_variables() && legalize::load_resources_directly(module, function.code, options.costs))
      passes::remove_dead_code(module, function.code, options.costs);

  passes::Runner runner(module, options);
  const auto run_if = [&](bool is_asked, std::string_view name, const std::function<void(ir::Module&)>& pass) {
    if (!is_asked) return;
    runner.run(passes::required(name), [&] {
      pass(module);
      passes::remove_dead_globals(module, options);
    });
  };
  run_if(settings.splitting.of_arrays || settings.splitting.of_structs, "split-descriptors",
         [&](ir::Module& whole) { legalize::split_descriptors(whole, settings.splitting); });
  run_if(settings.splits_combined_samplers, "split-combined-samplers", legalize::split_combined_samplers);
  run_if(settings.shortens_inputs, "shorten-inputs", legalize::shorten_input_arrays);
  run_if(settings.converts_to_half, "relaxed-to-half", legalize::convert_relaxed_to_half);
}

std::string optimized(const Settings& settings, const input::Input& input, ir::Module& module,
                      targets::Options options) {
  const uint32_t minor = module.version >> 8 & 0xff;
  if (minor > settings.environment.newest_minor && !settings.skip_validation)
    fail("the module is SPIR-V 1.{}, which {} does not take", minor, settings.environment.name);
  if (settings.remove_dont_inline) remove_dont_inline(module);
  options.passes.new_defaults = respell_defaults(settings.defaults, module);
  options.caseless_switches = options.caseless_switches || has_caseless_switch(input.words);
  if (settings.spreads_volatile) legalize::spread_volatile(module);
  if (settings.rewrites_optimized_code()) rewrite_on_request(settings, module, options.passes);
  return targets::named("spirv").compile(module, options).output;
}

}  // namespace

ExitStatus opt_command(Arguments arguments) {
  Settings settings;
  settings.source.language = "spv";
  settings.options.passes.level = passes::Level::None;
  Parser parser(settings);
  parser.parse({arguments.begin() + 1, arguments.end()}, false);
  parser.finish();
  if (!settings.reply.empty()) {
    print_output(settings.reply);
    return kSuccess;
  }
  if (settings.output.empty()) usage_error("-o is required");
  check_extension(settings.output, Contents::Code);
  settings.flag_files.check_inputs_stay(settings.output);
  settings.options.passes.verify_each = settings.validate_output;
  if (settings.validate_output) settings.options.validate_for = settings.environment.name;

  const Compilation compilation(settings.input.empty() ? "-" : settings.input, settings,
                                [&](const input::Input& input, ir::Module& module, const targets::Options& options) {
                                  write_file(settings.output, optimized(settings, input, module, options));
                                });
  print_message(compilation.messages);
  return compilation.error ? kBadInput : kSuccess;
}

}  // namespace tepui::cli
