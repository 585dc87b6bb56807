#include "targets/spirv/target.hpp"

#include <algorithm>

#include "frontend/frontend.hpp"
#include "legalize/for_spirv.hpp"
#include "passes/pipeline.hpp"
#include "support/system/files.hpp"
#include "writer/canonical_ids.hpp"

namespace tepui::spirv {
namespace {

Compiled compile_to_file(ir::Module& module, const targets::Options& options) {
  const writer::Binary binary = compile_shader(module, options);
  return {options.assembly ? frontend::disassemble(binary.words) : std::string(bytes_of(binary.words)),
          {{"instructions", binary.instructions}}};
}

bool is_from_hlsl(const ir::Module& module) {
  return std::ranges::any_of(module.preamble, [](const ir::Inst& inst) {
    return inst.op == ir::Op::Source && spv::SourceLanguage(inst.literal(0)) == spv::SourceLanguage::HLSL;
  });
}

}  // namespace

constexpr targets::TargetInfo kTarget = {.name = "spirv",
                                         .binary_extension = "spv",
                                         .text_extension = "spvasm",
                                         .compile = compile_to_file,
                                         .steps = legalize::spirv_steps};

bool specializes(const ir::Module& module, const passes::Options& options) {
  const auto is_given = [&](const ir::Inst& inst) {
    const std::optional<ir::Words> id = inst.type ? module.decoration(inst, spv::Decoration::SpecId) : std::nullopt;
    return id && options.specializations.contains(id->front());
  };
  return options.level != passes::Level::None && !options.specializations.empty() &&
         std::ranges::any_of(module.globals, is_given);
}

void optimize_for_any_constants(ir::Module& module, const passes::Options& options) {
  passes::Options open = options;
  open.specializations.clear();
  open.new_defaults.clear();
  open.freeze_spec_constants = false;
  // These would hide from the later passes what the constants make simple.
  open.disabled.insert(open.disabled.end(), {"resolve", "merge-arrays"});
  passes::optimize(module, open);
}

writer::Binary compile_shader(ir::Module& module, const targets::Options& options) {
  const bool trims =
      options.trims_capabilities || (options.passes.level != passes::Level::None && is_from_hlsl(module));
  if (!options.is_optimized_for_any_constants && specializes(module, options.passes))
    optimize_for_any_constants(module, options.passes);
  passes::optimize(module, options.passes);
  legalize::for_spirv(module, options.passes);
  if (trims) legalize::trim_capabilities(module);
  const auto form = options.caseless_switches ? writer::ScopeForm::Switch : writer::ScopeForm::LoopOfOneTrip;
  writer::Binary binary =
      options.canonical_ids ? writer::write_with_canonical_ids(module, form) : writer::write(module, form);
  try {
    if (!options.validate_for.empty()) frontend::validate(binary.words, options.validate_for);
  } catch (const InputError& error) {
    fail("the output does not pass for {}: {}", options.validate_for, error.what());
  }
  return binary;
}

}  // namespace tepui::spirv
