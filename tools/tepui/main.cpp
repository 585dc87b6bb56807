#include <malloc.h>

#include <cstdlib>

#include "commands.hpp"
#include "support/files.hpp"

namespace tepui::cli {
namespace {

constexpr std::string_view kHelp = R"(Tepui, an optimizing shader compiler.

  tepui compile INPUT...   GLSL, HLSL or SPIR-V to optimized SPIR-V, x86-64, RDNA2 or TGSI
  tepui run SHADER         run a compute shader, or draw a fragment shader, on the CPU or on Vulkan
  tepui show WHAT SHADER   print a shader's interface, its IR or an analysis of it
  tepui opt INPUT -o FILE  optimize SPIR-V, with spirv-opt's command line
  tepui --version

`tepui COMMAND --help` lists a command's options.
)";

/// A compile frees and allocates again all the time. Keeping the memory saves system calls and page faults.
void keep_freed_memory() {
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TOP_PAD, 4 << 20);
}

ExitStatus dispatch(Arguments arguments) {
  if (stem_of(arguments[0]) == "spirv-opt") return opt_command(arguments);
  if (arguments.size() < 2) {
    print_message(kHelp);
    return kBadUsage;
  }
  arguments = arguments.subspan(1);
  const std::string_view command = arguments[0];
  if (command == "compile") return compile_command(arguments);
  if (command == "run") return run_command(arguments);
  if (command == "show") return show_command(arguments);
  if (command == "opt") return opt_command(arguments);
  if (command == "--version")
    print_output("Tepui " TEPUI_VERSION "\n");
  else if (command == "--help" || command == "-h" || command == "help")
    print_output(kHelp);
  else
    usage_error("unknown command '{}'", command);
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

}  // namespace
}  // namespace tepui::cli

int main(int count, char** arguments) {
  tepui::cli::keep_freed_memory();
  const tepui::cli::ExitStatus status = tepui::cli::report_errors({arguments, static_cast<size_t>(count)});
  // A shader that timed out may still be running, and its driver's destructors would wait for it.
  if (status != tepui::cli::kSuccess) std::quick_exit(status);
  return status;
}
