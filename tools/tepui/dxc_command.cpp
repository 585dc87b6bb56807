// `tepui dxc`: which outputs DXC's command line asks for, and their writing.

#include "build_files.hpp"
#include "commands.hpp"
#include "dxc_options.hpp"
#include "file_claims.hpp"
#include "frontend/frontend.hpp"
#include "frontend/words.hpp"
#include "legalize/for_spirv.hpp"
#include "passes/pipeline.hpp"
#include "support/error.hpp"
#include "support/limits.hpp"
#include "support/system/files.hpp"
#include "support/system/program.hpp"
#include "support/system/system_paths.hpp"
#include "targets/spirv/target.hpp"

namespace tepui::cli {
namespace {

constexpr std::string_view kHelp = R"(Usage: tepui dxc -spirv -T PROFILE [flags] INPUT

Compiles HLSL to SPIR-V, taking DXC's command line. A link to this program that is called dxc does the same.
A flag may begin with - or /, and @FILE stands for the words in FILE. One that Tepui lacks is refused by name.

The source:
  -T PROFILE                the stage and shader model: vs, hs, ds, gs, ps, cs, as, ms or lib, as in cs_6_6
  -E NAME                   the entry function (default main)
  -D NAME[=VALUE], -I DIR   define a macro; search DIR for included files
  -HV 2018|2021|202x        the version of the language (default 2021)
  -enable-16bit-types       half has 16 bits, and int16_t and its like exist
  -Zpr, -Zpc                matrices are stored by rows, or by columns (the default)

Outputs:
  -Fo FILE                  write the module; with no output, its text is printed
  -Fh FILE, -Vn NAME        write it as an array in a C header; name the array
  -Fc FILE, -Fe FILE        write its text; write the warnings and errors
  -P, -Fi FILE              only preprocess, to FILE or else to the input's name with .i
  -M, -MD, -MF FILE         only print the included files as a rule for Make; write it beside the input, or to FILE
  -WX, -no-warnings         make warnings errors; hide them

The module:
  -O0, -Od, -O1, -O2, -O3   do not optimize, or do (the default)
  -Zi                       keep the source and its lines
  -fspv-target-env=ENV      vulkan1.0 (the default) to vulkan1.4, vulkan1.1spirv1.4 or universal1.5
  -fvk-use-dx-layout        lay buffers out as DirectX does; also -fvk-use-gl-layout and -fvk-use-scalar-layout
  -fvk-t-shift N SPACE|all  add N to the bindings of t registers; likewise for b, s and u
  -fspv-preserve-bindings   keep unused resources; -fspv-preserve-interface keeps unused inputs
  -fvk-*, -fspv-*           the manual's page on HLSL lists the rest

Examples:
  tepui dxc -spirv -T ps_6_0 -E shade tint.hlsl -Fo tint.spv
  tepui dxc -spirv -T ps_6_0 -E shade tint.hlsl -Fh tint.h -MF tint.d
)";

std::string with_extension(const std::string& path, std::string_view extension) {
  return path == "-" ? path : path_text(system_path(path).replace_extension(extension));
}

bool compiles(const DxcSettings& settings) {
  if (settings.preprocesses || settings.only_lists_dependencies) return false;
  const bool has_output = !(settings.object_file + settings.header_file + settings.listing_file).empty();
  return has_output || settings.dependency_file.empty();
}

/// Names the outputs that the flags leave open, and drops those that will not be made.
void settle_outputs(DxcSettings& settings) {
  const std::string& path = settings.inputs[0];
  if (settings.dependency_file.empty() && settings.writes_dependencies)
    settings.dependency_file = with_extension(path, "d");
  if (settings.dependency_file.empty() && settings.only_lists_dependencies) settings.dependency_file = "-";
  if (settings.preprocesses && settings.preprocessed_file.empty())
    settings.preprocessed_file = with_extension(path, "i");
  if (!settings.preprocesses && !settings.preprocessed_file.empty()) usage_error("-Fi needs -P");
  if (!compiles(settings)) return;
  if (!settings.wants_spirv) fail("DXIL is not supported: add -spirv for SPIR-V");
  if (!settings.has_profile) usage_error("the profile is missing: add one such as -T ps_6_0");
  if ((settings.object_file + settings.header_file + settings.listing_file).empty()) settings.listing_file = "-";
}

/// What a depfile says the included files are needed for.
const std::string& dependent_file(const DxcSettings& settings) {
  for (const std::string* path :
       {&settings.object_file, &settings.header_file, &settings.listing_file, &settings.preprocessed_file})
    if (!path->empty() && *path != "-") return *path;
  return settings.inputs[0];
}

class DxcRun {
 public:
  explicit DxcRun(const DxcSettings& settings) : settings_(settings), path_(settings.inputs[0]) {
    claims_.add_input(path_, "its shader");
    for (const std::string& file : settings.response_files) claims_.add_input(file, "a response file");
    for (const std::string* output : {&settings.object_file, &settings.header_file, &settings.listing_file,
                                      &settings.preprocessed_file, &settings.dependency_file, &settings.messages_file})
      if (!output->empty()) claims_.add_output(*output);
    if (settings.hlsl.diagnostics.shows_warnings) messages_ = settings.warnings;
  }

  ExitStatus perform() {
    const bool succeeded = attempt();
    if (settings_.messages_file.empty()) {
      print_message(messages_);
    } else {
      claims_.check_inputs_stay(settings_.messages_file);
      write_file(settings_.messages_file, messages_);
    }
    return succeeded ? kSuccess : kBadInput;
  }

 private:
  bool attempt() {
    try {
      const std::string contents = read_file(path_, limits::kFileBytes);
      if (compiles(settings_))
        compile(contents);
      else
        preprocess(contents);
      std::vector<OutputFile> files;
      for (const auto& [path, text] : outputs_) {
        claims_.check_inputs_stay(path);
        files.push_back({.path = path, .contents = text});
      }
      write_files(files);
      return true;
    } catch (const frontend::SourceError& error) {
      claims_.add_included(error.included_files);
      messages_ += input::current_error(path_).message + '\n';
    } catch (...) {
      messages_ += input::current_error(path_).message + '\n';
    }
    return false;
  }

  void preprocess(std::string_view contents) {
    frontend::Preprocessed result = input::preprocess_hlsl(contents, path_, settings_.hlsl);
    take_source(result.warnings, result.included_files);
    if (settings_.preprocesses) outputs_.emplace_back(settings_.preprocessed_file, std::move(result.text));
  }

  void compile(std::string_view contents) {
    input::Input input = input::load_hlsl(contents, path_, settings_.hlsl);
    take_source(input.warnings, input.included_files);
    ir::Module& module = *input.module;
    if (settings_.passes.level == passes::Level::None) {
      passes::kDeadGlobals.run(module, settings_.passes);
      legalize::trim_capabilities(module);
    }
    const std::vector<uint32_t> words = spirv::compile_shader(module, {.passes = settings_.passes}).words;
    if (settings_.largest_id != 0 && words[frontend::kBoundWord] > settings_.largest_id)
      fail("the module has more IDs than -fspv-max-id allows");

    if (!settings_.object_file.empty()) outputs_.emplace_back(settings_.object_file, bytes_of(words));
    if (!settings_.listing_file.empty()) outputs_.emplace_back(settings_.listing_file, frontend::disassemble(words));
    if (!settings_.header_file.empty()) {
      const std::string& name = settings_.array_name;
      outputs_.emplace_back(settings_.header_file,
                            dxc_array(name.empty() ? "g_" + settings_.hlsl.language.entry : name, bytes_of(words)));
    }
  }

  void take_source(const std::string& warnings, std::span<const std::string> included) {
    claims_.add_included(included);
    if (settings_.shows_includes)
      for (const std::string& file : included) messages_ += format("; Opening file [{}]\n", file);
    messages_ += warnings;
    if (!settings_.dependency_file.empty())
      outputs_.emplace_back(settings_.dependency_file, dependency_rule(dependent_file(settings_), path_, included));
  }

  const DxcSettings& settings_;
  const std::string& path_;
  FileClaims claims_;
  std::string messages_;
  std::vector<std::pair<std::string, std::string>> outputs_;  ///< Each path, with its contents.
};

}  // namespace

ExitStatus dxc_command(Arguments arguments) {
  DxcSettings settings = parse_dxc_options(arguments);
  if (settings.asks_for_help || settings.asks_for_version) {
    print_output(settings.asks_for_help ? kHelp : "Tepui " TEPUI_VERSION "\n");
    return kSuccess;
  }
  if (settings.inputs.empty()) usage_error("there is no input file");
  if (settings.inputs.size() > 1)
    usage_error("there is more than one input: {} and {}", settings.inputs[0], settings.inputs[1]);
  settle_outputs(settings);
  // The front end has a thread of its own. With one heap, the optimizer reuses the pages that it has freed.
  share_one_heap();
  return DxcRun(settings).perform();
}

}  // namespace tepui::cli
