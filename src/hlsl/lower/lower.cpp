#include "hlsl/lower/lower.hpp"

#include "hlsl/lower/instances.hpp"
#include "hlsl/lower/memory_model.hpp"
#include "hlsl/lower/parts.hpp"
#include "hlsl/lower/preamble.hpp"
#include "hlsl/lower/spread.hpp"
#include "ir/check_module.hpp"

namespace tepui::hlsl {
namespace lowering {
namespace {

void lower_wrapper(Context& context, const EntryPoint& source) {
  const At at(context.reporter, source.function->position);
  const ir::Value id = context.instances->declare(source.function->name, context.module.void_type());
  context.entries.push_back({.source = &source, .id = id});
  context.code.begin_function();
  lower_entry_point(context);
  if (context.code.builder().reachable()) context.code.builder().emit(ir::Op::Return, {}, {});
  context.module.add_function(id, context.code.end_function());
}

void lower_unit(Context& context) {
  begin_module(context);
  for (const EntryPoint& source : context.unit.entry_points) {
    lower_wrapper(context, source);
    context.instances->lower_all();
  }
  if (!context.unit.exports.empty()) context.entries.emplace_back();
  for (const Function* function : context.unit.exports) context.instances->add_export(*function);
  context.instances->lower_all();
  if (context.reporter.diagnostics.has_errors()) return;

  finish_module(context);
  spread_precise(context);
  spread_non_uniform(context);
  if (context.options.uses_vulkan_memory_model) use_vulkan_memory_model(context);
  finish_preamble(context);
}

}  // namespace
}  // namespace lowering

Lowered lower(Unit& unit, const Options& options, const source::Sources& sources, source::Diagnostics& diagnostics) {
  lowering::Context context(unit, options, sources, diagnostics);
  try {
    lowering::lower_unit(context);
  } catch (const source::Abandoned&) {
    diagnostics.stop();
  }
  if (diagnostics.has_errors()) diagnostics.stop();
  ir::check_sizes(context.module);
  return {.module = std::move(context.module), .misplaced = std::move(context.misplaced)};
}

}  // namespace tepui::hlsl
