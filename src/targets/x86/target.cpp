#include "targets/x86/target.hpp"

#include "cpu/c_header.hpp"
#include "cpu/cooperative_matrices.hpp"
#include "cpu/fixed_function/c_declarations.hpp"
#include "passes/pipeline.hpp"
#include "support/text.hpp"
#include "targets/x86/object_file.hpp"
#include "targets/x86/selected_code.hpp"

namespace tepui::x86 {
namespace {

Compiled compile_to_file(ir::Module& module, const targets::Options& options) {
  const auto [kernel, bindings] = compile_shader(module, options);
  const std::string symbol = cpu::symbol_from(options.symbol);
  if (options.c_header) {
    *options.c_header = cpu::c_header(kernel, symbol, "AVX2, FMA, F16C and BMI2");
    if (bindings) *options.c_header += cpu::c_declarations(*bindings, symbol);
  }
  return {options.assembly ? assembly_file(kernel, symbol) : elf_object(kernel, symbol),
          {{"instructions", kernel.instructions},
           {"code_bytes", kernel.code.size()},
           {"spills", kernel.spills},
           {"copies", kernel.copies},
           {"workspace_bytes", kernel.workspace_size}}};
}

/// The lines of the code, without the pool of constants after it.
std::vector<targets::Listing::Line> lines_of(const cpu::Kernel& kernel) {
  const std::string_view text = std::string_view(kernel.assembly).substr(0, kernel.assembly.find(".Lpool:"));
  std::vector<targets::Listing::Line> lines;
  const std::vector<cpu::TextRange>& texts = kernel.instruction_texts;
  uint32_t next = 0;  // The first instruction whose text has not ended.
  for (const std::string_view line : split(text, "\n")) {
    const auto offset = static_cast<size_t>(line.data() - text.data());
    while (next < texts.size() && texts[next].end <= offset) ++next;
    const bool is_in_instruction = next < texts.size() && texts[next].begin <= offset;
    lines.push_back({.text = std::string(line),
                     .is_label = line.starts_with('.') || line.starts_with('#'),
                     .instruction = is_in_instruction ? next : machine::kNone});
  }
  return lines;
}

targets::Listing list_code(ir::Module& module, const targets::Options& options) {
  targets::Listing listing;
  targets::Options watched = options;
  watched.allocation.trace = &listing.trace;
  watched.assembly = true;
  const cpu::Kernel kernel = compile_shader(module, watched).kernel;
  const std::vector<machine::BankStatistics>& banks = listing.trace.statistics;
  listing.lanes = kernel.interface.lanes;
  listing.variant = format("{} lanes", listing.lanes);
  listing.lines = lines_of(kernel);
  listing.banks = {{"general registers", banks[kScalarBank].registers, std::size(kScalarRegisters)},
                   {"vector registers", banks[kVectorBank].registers, kVectorRegisterCount}};
  listing.instructions = kernel.instructions;
  listing.code_bytes = kernel.code.size();
  return listing;
}

}  // namespace

constexpr targets::TargetInfo kTarget = {.name = "x86-64",
                                         .binary_extension = "o",
                                         .text_extension = "s",
                                         .compile = compile_to_file,
                                         .steps = [] { return std::span<const passes::Step>(kSteps); },
                                         .list = list_code};

CompiledShader compile_shader(ir::Module& module, const targets::Options& options, const cpu::GraphicsOptions& graphics,
                              const Foresight& foresight) {
  passes::Options pass_options = options.passes;
  pass_options.costs = cost_model();
  cpu::lower_cooperative_matrices(module, pass_options, kLanes);
  passes::optimize(module, pass_options);
  std::optional<cpu::GraphicsBindings> bindings;
  if (cpu::needs_graphics_lowering(module)) {
    passes::Runner(module, pass_options).run(kLowerGraphics, [&] { bindings = cpu::lower_graphics(module, graphics); });
    passes::optimize(module, pass_options);
  }
  Options own_options = {.lanes = options.lanes, .with_assembly = options.assembly, .allocation = options.allocation};
  own_options.tunes_for = foresight;
  if (!foresight)
    own_options.tunes_for = [](const ir::Module&, const wave::Interface&) { return cpu::KnownDispatch(); };
  return {.kernel = compile(module, pass_options, own_options), .graphics = bindings};
}

}  // namespace tepui::x86
