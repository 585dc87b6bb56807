// `tepui report`: a shader's registers, occupancy and loops, in a terminal or as a page.
#include "commands.hpp"
#include "compilation.hpp"
#include "file_claims.hpp"
#include "report/report.hpp"
#include "support/system/files.hpp"

namespace tepui::cli {
namespace {

constexpr std::string_view kUsage = R"(Usage: tepui report SHADER [options]

Compiles a shader, and says on its source lines why it needs its registers and what became of each loop.
GLSL and HLSL need no option for that. SPIR-V needs debug information, or its lines are those of Tepui's IR.)";

constexpr std::string_view kExamples = R"(  tepui report blur.comp
  tepui report blur.comp -o blur.html
  tepui report lighting.frag -DSHADOWS=1 --wave 64 --max-vgprs 48
  tepui report blur.comp -t x86-64
)";

}  // namespace

ExitStatus report_command(Arguments arguments) {
  ShaderSettings settings;
  std::string target_name = "gfx1030", output = "-";
  Command command = {kUsage,
                     kExamples,
                     {{'t', "target", "TARGET", "gfx1030 (the default), x86-64, tgsi or spirv",
                       [&](const std::string& text) { target_name = text; }},
                      {'o', "output", "FILE", "write to FILE: a page if it ends in .html (needs Graphviz), else text",
                       [&](const std::string& text) { output = text; }}}};
  settings.add_options(command);
  const std::vector<std::string> inputs = command.parse(arguments);
  if (inputs.size() != 1) usage_error("report takes one shader");
  const targets::TargetInfo& target = targets::named(target_name);
  check_extension(output, Contents::Report);
  check_writable(output);
  settings.source.debug_info = true;

  const Compilation compilation(
      inputs[0], settings, [&](const input::Input& input, ir::Module& module, const targets::Options& options) {
        check_shader_stays(inputs[0], input.included_files, output);
        const report::Report made = report::make_report(module, inputs[0], target, options);
        const std::string extension = extension_of(output);
        write_file(output, extension == "html" || extension == "htm" ? report::to_page(made) : report::to_text(made));
      });
  print_message(compilation.messages);
  return compilation.error ? kBadInput : kSuccess;
}

}  // namespace tepui::cli
