// `tepui show`: the table of what can be shown, and how far the shader is compiled for each.
#include <algorithm>

#include "analyses/control_flow_graph.hpp"
#include "analyses/loops.hpp"
#include "analyses/variable_ranges.hpp"
#include "api/reflecting.hpp"
#include "commands.hpp"
#include "compilation.hpp"
#include "data/places.hpp"
#include "file_claims.hpp"
#include "interface_json.hpp"
#include "ir/text.hpp"
#include "passes/pipeline.hpp"
#include "runtime/devices.hpp"
#include "support/system/files.hpp"

namespace tepui::cli {
namespace {

constexpr std::string_view kExamples = R"(  tepui show interface blur.comp
  tepui show interface lighting.frag --json -o lighting.json
  tepui show ir blur.comp -O0
  tepui show dominators blur.comp | dot -Tsvg > dominators.svg
)";

std::string show_interface(ir::Module& module, const targets::Options& options) {
  std::string constants;
  for (const analyses::SpecializationConstant& constant : analyses::specialization_constants(module))
    constants += format("specialization constant {} '{}'\n", constant.id, constant.name);
  return data::describe(runtime::specialize(module, options)) + constants;
}

std::string show_interface_as_json(ir::Module& module, const targets::Options& options) {
  return interface_json(reflect_interface(std::move(module), options.passes));
}

template <std::string (*Show)(const ir::Module&)>
std::string show_optimized(ir::Module& module, const targets::Options& options) {
  passes::optimize(module, options.passes);
  return Show(module);
}

/// The loops as they were written, so with their variables promoted but none unrolled.
std::string show_loops(ir::Module& module, const targets::Options& options) {
  targets::Options rolled = options;
  rolled.passes.level = passes::Level::Speed;
  rolled.passes.disabled.emplace_back("unroll");
  return show_optimized<analyses::report_loops>(module, rolled);
}

/// The variables as they were written, so with calls inlined but none of them promoted or merged.
std::string show_live_ranges(ir::Module& module, const targets::Options& options) {
  targets::Options inlined = options;
  inlined.passes.level = passes::Level::None;
  inlined.passes.costs.flat = true;
  return show_optimized<analyses::chart_live_ranges>(module, inlined);
}

std::string show_bindings(ir::Module& module, const targets::Options& options) {
  return targets::named("tgsi").compile(module, options).bindings;
}

template <std::string* machine::AllocationOptions::*Sink>
std::string show_allocation(ir::Module& module, const targets::Options& options) {
  std::string text;
  targets::Options tapped = options;
  tapped.allocation.*Sink = &text;
  targets::named("x86-64").compile(module, tapped);
  return text;
}

struct View {
  std::string_view name;
  std::string_view help;
  std::string (*show)(ir::Module&, const targets::Options&);
};

constexpr View kViews[] = {
    {"interface", "the resources and constants that can be given", show_interface},
    {"ir", "the IR, as text that parses back", show_optimized<ir::print>},
    {"cfg", "its blocks, for Graphviz", show_optimized<analyses::draw_control_flow>},
    {"dominators", "their dominator tree, for Graphviz", show_optimized<analyses::draw_dominators>},
    {"frontiers", "their dominance frontiers", show_optimized<analyses::list_frontiers>},
    {"loops", "each loop's invariants, induction variables and trip count; -g adds lines", show_loops},
    {"live-ranges", "a chart of where each local variable is live; -g adds lines", show_live_ranges},
    {"bindings", "the slot that each resource has in TGSI", show_bindings},
    {"liveness", "live values and register demand in the x86-64 code",
     show_allocation<&machine::AllocationOptions::liveness>},
    {"merge-sets", "its merge sets, and the copies that remain",
     show_allocation<&machine::AllocationOptions::merge_sets>},
    {"interference", "its interference graphs, for Graphviz",
     show_allocation<&machine::AllocationOptions::interference_graph>},
};

}  // namespace

ExitStatus show_command(Arguments arguments) {
  std::string usage = "Usage: tepui show WHAT SHADER [options]\n\nWHAT is one of:";
  for (const View& view : kViews) usage += format("\n  {:<14}{}", view.name, view.help);
  ShaderSettings settings;
  std::string output = "-";
  bool as_json = false;
  Command command = {
      usage,
      kExamples,
      {{'o', "output", "FILE", "write to FILE", [&](const std::string& text) { output = text; }},
       {0, "json", "", "print the whole interface as JSON", [&](const std::string&) { as_json = true; }}}};
  settings.add_options(command);
  const std::vector<std::string> words = command.parse(arguments);
  if (words.size() != 2) usage_error("show takes what to show, and a shader");
  const View* view = std::ranges::find(kViews, words[0], &View::name);
  if (view == std::end(kViews)) usage_error("'{}' cannot be shown", words[0]);
  if (as_json && view->show != show_interface) usage_error("--json is for `show interface`");
  const auto show = as_json ? show_interface_as_json : view->show;
  check_extension(output, Contents::Text);

  const Compilation compilation(words[1], settings,
                                [&](const input::Input& input, ir::Module& module, const targets::Options& options) {
                                  check_shader_stays(words[1], input.included_files, output);
                                  write_file(output, show(module, options));
                                });
  print_message(compilation.messages);
  return compilation.error ? kBadInput : kSuccess;
}

}  // namespace tepui::cli
