#include "targets/tgsi/compile.hpp"

#include "legalize/legalize.hpp"
#include "passes/pipeline.hpp"
#include "targets/tgsi/selector.hpp"

namespace tepui::tgsi {
namespace {

// virglrenderer's limits. A token has ten bits for the number of an ARRAY.
constexpr uint32_t kMostImmediates = 1024, kMostTemporaries = 4096, kMostArrays = 1023;

// What TGSI lacks. The first passes add control flow, which is worth optimizing. The formulas of the others are not.
constexpr passes::FunctionPass kControlLegalization[] = {legalize::kSwitches, legalize::kFloatAtomics,
                                                         legalize::kMixedSignAtomics};
constexpr passes::FunctionPass kFormulaLegalization[] = {legalize::kGeometry, legalize::kMatrices,
                                                         legalize::kPackingWithDivision};

}  // namespace

passes::CostModel cost_model() {
  return {.flat = true, .unroll_size = 24, .unroll_indexing_size = 512, .nested_exits = 16, .nested_continues = 16};
}

Shader compile(ir::Module& module, const passes::Options& options, bool merges_arrays) {
  passes::Runner runner(module, options);
  if (module.functions.size() != 1) fail("the module has no entry point");
  ir::Code& code = module.functions.front().code;
  bool changed = legalize::run(module, options, kControlLegalization);
  changed |= runner.make(kPrepare, [&] { return prepare(module, code); });
  if (changed && options.level != passes::Level::None)
    for (const passes::FunctionPass& pass : {passes::kSimplify, passes::kDeadCode, passes::kControl, passes::kDeadCode})
      runner.run(pass, code, options.costs);
  legalize::run(module, options, kFormulaLegalization);

  Selection selection = runner.make(kSelect, [&] { return Selector(module).run(); });
  Function& function = selection.function;
  std::vector<std::string>& warnings = selection.warnings;
  runner.run(kCombine, [&] { combine(function); });
  runner.run(kLeaveSsa, [&] { leave_ssa(function); });
  const Allocation allocation =
      runner.make(kAllocate, [&] { return allocate(function, group(function), merges_arrays); });
  Text text = runner.make(kPrint, [&] { return print(function, allocation); });

  if (allocation.array_rows.size() > kMostArrays) fail("TGSI has no more than {} arrays", kMostArrays);
  if (text.temporaries > kMostRegisters || text.immediates > kMostRegisters)
    fail("the shader has {} temporaries and {} immediates; TGSI can address {} of each", text.temporaries,
         text.immediates, kMostRegisters);
  warn_past(kMostImmediates, text.immediates, "immediates", warnings);
  warn_past(kMostTemporaries, text.temporaries, "temporaries", warnings);
  return {std::move(text.text), std::move(selection.bindings), std::move(warnings), text.instructions,
          text.temporaries};
}

}  // namespace tepui::tgsi
