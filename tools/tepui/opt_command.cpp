// `tepui opt`: spirv-opt's command line. Its flags do not follow getopt's rules, and most of them only name a pass.
#include <algorithm>
#include <deque>

#include "commands.hpp"
#include "compilation.hpp"
#include "frontend/frontend.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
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
  --target-env=ENV, --validate-after-all, --print-all, --time-report, -Oconfig=FILE

A flag that would change the shader's interface or meaning, and that Tepui lacks, is refused by name.

Examples:
  tepui opt -O shader.spv -o shader.opt.spv
  tepui opt -Os --strip-debug --validate-after-all --target-env=vulkan1.3 shader.spv -o small.spv
)";

// Each of these runs Tepui's pipeline, which does their work.
constexpr std::string_view kCleanUpFlags =
    "--legalize-hlsl --ccp --cfg-cleanup --combine-access-chains --convert-local-access-chains "
    "--copy-propagate-arrays --eliminate-dead-branches --eliminate-dead-code-aggressive --eliminate-dead-const "
    "--eliminate-dead-functions --eliminate-dead-inserts --eliminate-dead-members --eliminate-dead-variables "
    "--eliminate-insert-extract --eliminate-local-multi-store --eliminate-local-single-block "
    "--eliminate-local-single-store --fix-func-call-param --fix-storage-class --fold-spec-const-op-composite "
    "--if-conversion --inline-entry-points-exhaustive --inline-entry-points-opaque --local-redundancy-elimination "
    "--loop-fission --loop-fusion --loop-invariant-code-motion --loop-peeling --loop-unroll --loop-unroll-partial "
    "--loop-unswitch --merge-blocks --merge-return --private-to-local --reduce-load-size --redundancy-elimination "
    "--remove-unused-interface-variables --scalar-replacement --simplify-instructions --ssa-rewrite "
    "--strength-reduction --code-sink --vector-dce --wrap-opkill";

// These ask for what Tepui always does, or tune spirv-opt's validator and passes.
constexpr std::string_view kSatisfiedFlags =
    "--compact-ids --flatten-decorations --remove-duplicates --unify-const --preserve-spec-constants "
    "--skip-validation --before-hlsl-legalization --relax-block-layout --relax-logical-pointer --relax-struct-store "
    "--scalar-block-layout --skip-block-layout --uniform-buffer-standard-layout --workgroup-scalar-block-layout "
    "--max-id-bound --loop-peeling-threshold";

constexpr std::string_view kRefusedFlags =
    "--amd-ext-to-khr --canonicalize-ids --convert-relaxed-to-half --convert-to-sampled-image "
    "--descriptor-array-scalar-replacement --descriptor-composite-scalar-replacement --descriptor-scalar-replacement "
    "--eliminate-dead-input-components --graphics-robust-access --legalize-multidim-array "
    "--modify-maximal-reconvergence --relax-float-ops --replace-desc-array-access-using-var-index "
    "--replace-invalid-opcode --resolve-binding-conflicts --split-combined-image-sampler --spread-volatile-semantics "
    "--struct-packing --switch-descriptorset --trim-capabilities --upgrade-memory-model --workaround-1209";

bool is_among(std::string_view flags, std::string_view flag) {
  const std::vector<std::string_view> list = split(flags, " ");
  return std::ranges::find(list, flag) != list.end();
}

struct Settings : ShaderSettings {
  std::string input;
  std::string output;
  std::string environment = "spv1.6";
  bool validate_output = false;
  std::string_view reply;  ///< To --help or --version.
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
      if (flag == "-o")
        settings_.output = argument();
      else if (flag == "--target-env")
        settings_.environment = argument();
      else if (flag == "--set-spec-const-default-value")
        set_defaults(argument());
      else if (flag == "-Oconfig" && from_file)
        usage_error("-Oconfig cannot be used inside a configuration file");
      else if (flag == "-Oconfig")
        parse_file(argument());
      else
        take_switch(flag);
    }
  }

 private:
  void parse_file(const std::string& path) {
    constexpr size_t kMaxBytes = 1 << 20;
    const std::string text = frontend::plain_text(read_file(path, kMaxBytes), path);
    std::deque<std::string> words;
    for (const std::string_view line : split(text, "\n"))
      for (const std::string_view word : split(line.substr(0, line.find('#')), " \t")) words.emplace_back(word);
    parse(std::move(words), true);
  }

  void set_defaults(const std::string& list) {
    for (const std::string_view pair : split(list, " \t\n")) {
      const size_t colon = pair.find(':');
      const std::optional<uint32_t> id = parse_number<uint32_t>(pair.substr(0, colon));
      if (!id || colon == std::string_view::npos) usage_error("'{}' is not of the form ID:VALUE", pair);
      passes_.new_defaults[*id] = pair.substr(colon + 1);
    }
  }

  void take_switch(std::string_view flag) {
    const std::pair<std::string_view, bool*> switches[] = {{"--strip-debug", &passes_.strip_debug},
                                                           {"--strip-nonsemantic", &passes_.strip_nonsemantic},
                                                           {"--strip-reflect", &passes_.strip_nonsemantic},
                                                           {"--preserve-bindings", &passes_.preserve_bindings},
                                                           {"--preserve-interface", &passes_.preserve_interface},
                                                           {"--freeze-spec-const", &passes_.freeze_spec_constants},
                                                           {"--validate-after-all", &settings_.validate_output},
                                                           {"--time-report", &settings_.time_passes}};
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
    else if (is_among(kSatisfiedFlags, flag))
      return;
    else if (is_among(kCleanUpFlags, flag))
      passes_.level = passes_.level == passes::Level::None ? passes::Level::Speed : passes_.level;
    else if (is_among(kRefusedFlags, flag))
      fail("{} is not supported, and leaving it out would change what was asked for", flag);
    else
      usage_error("unknown flag {}", flag);
  }

  Settings& settings_;
  passes::Options& passes_;
};

}  // namespace

ExitStatus opt_command(Arguments arguments) {
  Settings settings;
  settings.source.language = "spv";
  settings.options.passes.level = passes::Level::None;
  Parser(settings).parse({arguments.begin() + 1, arguments.end()}, false);
  if (!settings.reply.empty()) {
    print_output(settings.reply);
    return kSuccess;
  }
  if (settings.output.empty()) usage_error("-o is required");
  settings.options.passes.verify_each = settings.validate_output;
  if (settings.validate_output) settings.options.validate_for = settings.environment;

  const Compilation compilation(
      settings.input.empty() ? "-" : settings.input, settings, [&](ir::Module& module, const driver::Options& options) {
        write_file(settings.output, driver::target_named("spirv").compile(module, options).output);
      });
  print_message(compilation.messages);
  return compilation.error ? kBadInput : kSuccess;
}

}  // namespace tepui::cli
