// The program: its table of commands, and the exit status for each kind of error.
#include <array>
#include <cstdlib>
#include <string>
#include <vector>

#include "commands.hpp"
#include "small_blocks.hpp"
#include "support/system/files.hpp"
#include "support/system/program.hpp"
#include "support/text.hpp"

namespace tepui::cli {
namespace {

struct CommandInfo {
  std::string_view name;
  std::string_view operands;
  std::string_view summary;
  ExitStatus (*perform)(Arguments);
};

/// The help and the manual page list the commands in this order.
constexpr CommandInfo kCommands[] = {
    {"compile", "INPUT...", "GLSL, HLSL or SPIR-V to optimized SPIR-V, x86-64, RDNA2 or TGSI", compile_command},
    {"link", "SHADER...", "compile the stages of a pipeline together, without what the next never reads", link_command},
    {"run", "SHADER", "run a compute shader, or draw a fragment shader, with or without a GPU", run_command},
    {"verify", "SHADER...", "check that each target computes what the unoptimized shader does on Vulkan",
     verify_command},
    {"report", "SHADER", "explain a shader's registers, occupancy and loops on its source lines", report_command},
    {"diff", "OLD NEW", "compare the statistics of two compiles", diff_command},
    {"show", "WHAT SHADER", "print a shader's interface, its IR or an analysis of it", show_command},
    {"dxc", "-spirv INPUT", "compile HLSL to SPIR-V, with DXC's command line", dxc_command},
    {"glslc", "INPUT...", "compile GLSL to SPIR-V, with glslc's command line", glslc_command},
    {"opt", "INPUT -o FILE", "optimize SPIR-V, with spirv-opt's command line", opt_command},
};

std::string help() {
  std::string text = "Usage: tepui COMMAND [arguments]\n\nTepui is an optimizing shader compiler.\n\nCommands:\n";
  for (const CommandInfo& command : kCommands)
    text += format("  {:<24}  {}\n", format("{} {}", command.name, command.operands), command.summary);
  return text + R"(
Options:
  -h, --help                print this; after a command, print its options and examples
  --version                 print the version

Examples:
  tepui compile blur.comp -o blur.spv
  tepui run collatz.comp --set numbers=1,6,27 --zeros steps=3 --print steps
  tepui compile --help

Exit status:
  0                         success, perhaps with warnings
  1                         bad or unsupported input, or a check that failed
  2                         a wrong command line
  3                         verify had nothing to compare for a shader
)";
}

const CommandInfo& command_named(std::string_view name) {
  std::string names;
  for (const CommandInfo& command : kCommands) {
    if (command.name == name) return command;
    append_to_list(names, command.name);
  }
  usage_error("unknown command '{}': the commands are {}", name, names);
}

ExitStatus dispatch(Arguments arguments) {
  if (stem_of(arguments[0]) == "spirv-opt") return opt_command(arguments);
  if (stem_of(arguments[0]) == "dxc") return dxc_command(arguments);
  if (stem_of(arguments[0]) == "glslc") return glslc_command(arguments);
  if (arguments.size() < 2) {
    print_message(help());
    return kBadUsage;
  }
  arguments = arguments.subspan(1);
  const std::string_view first = arguments[0];
  if (first == "help" && arguments.size() == 2) {
    char flag[] = "--help";
    std::array<char*, 2> asking = {arguments[1], flag};
    return command_named(arguments[1]).perform(asking);
  }
  if (first == "--version")
    print_output("Tepui " TEPUI_VERSION "\n");
  else if (first == "--help" || first == "-h" || first == "help")
    print_output(help());
  else
    return command_named(first).perform(arguments);
  return kSuccess;
}

ExitStatus report_errors(Arguments arguments) {
  try {
    return dispatch(arguments);
  } catch (const UsageError& error) {
    print_message(format("tepui: error: {} (see --help)\n", error.what()));
    return kBadUsage;
  } catch (const std::exception& error) {
    print_message(format("tepui: error: {}\n", error.what()));
    return kBadInput;
  }
}

int run_program(Arguments arguments) {
  keep_freed_memory();
  start_pool_of_small_blocks();
  remove_unfinished_files_on_signals();
  const ExitStatus status = report_errors(arguments);
  // A shader that timed out may still be running, and its driver's destructors would wait for it.
  if (status != kSuccess) std::_Exit(status);
  return status;
}

}  // namespace
}  // namespace tepui::cli

#ifdef _WIN32
// The arguments of main() would lose what the system's code page lacks.
int wmain(int count, wchar_t** arguments) {
  std::vector<std::string> texts;
  for (int index = 0; index < count; ++index) texts.push_back(tepui::argument_text(arguments[index]));
  std::vector<char*> pointers;
  for (std::string& text : texts) pointers.push_back(text.data());
  return tepui::cli::run_program(pointers);
}
#else
int main(int count, char** arguments) { return tepui::cli::run_program({arguments, static_cast<size_t>(count)}); }
#endif
