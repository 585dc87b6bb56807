// Runs the compile, and takes from each target what is its own: the text of its code, and its headline figures.
#include "report/report.hpp"

#include <algorithm>

#include "driver/rdna_target.hpp"
#include "driver/x86_target.hpp"
#include "report/loop_log.hpp"
#include "report/machine_code.hpp"
#include "report/wording.hpp"
#include "support/text.hpp"
#include "targets/rdna/compile.hpp"
#include "targets/rdna/occupancy.hpp"
#include "targets/x86/program.hpp"

namespace tepui::report {
namespace {

/// Both targets have a scalar bank and then a vector bank.
void add_machine_code(const machine::Trace& trace, const ir::Module& module, uint32_t lanes, Sources& sources,
                      Report& report) {
  measure_pressure(trace, module.functions.front().code, sources, report);
  std::ranges::reverse(report.banks);
  follow_flow(trace, module, lanes, sources, report);
}

Figure code_figure(uint32_t instructions, size_t bytes, const Report& report) {
  return {"Code",
          counted(instructions, "instruction"),
          {format("{} bytes, {}", bytes, counted(report.divergent_branches.size(), "divergent branch", "es"))}};
}

Figure register_figure(const Bank& bank, uint32_t used, uint32_t limit) {
  std::string label = bank.name;
  label[0] = static_cast<char>(std::toupper(label[0]));
  return {label, format("{} of {}", used, limit), {format("{} live at the peak", std::ranges::max(bank.pressure))}};
}

Figure spill_figure(const Report& report) {
  Figure figure = {"Spills"};
  uint32_t total = 0;
  for (const Bank& bank : report.banks) {
    uint32_t stores = 0, reloads = 0;
    for (const Spill& spill : bank.spills) stores += spill.stores, reloads += spill.reloads;
    if (stores + reloads != 0)
      figure.notes.push_back(format("{}: {}, {}", bank.name, counted(stores, "store"), counted(reloads, "reload")));
    total += stores;
  }
  figure.value = total == 0 ? "none" : std::to_string(total);
  return figure;
}

/// A resource limits the waves if having all that one could wish of the others would give no more.
Figure occupancy_figure(const rdna::Kernel& kernel, const rdna::Occupancy& occupancy) {
  constexpr uint32_t kMost = rdna::Occupancy::kMaxWaves, kSharedGranule = 1024;
  const wave::Interface& interface = kernel.shader.interface;
  const uint32_t by_vgprs = occupancy.waves_by_vgprs(kernel.vgprs), by_shared = occupancy.waves_by_shared();
  const uint32_t by_workgroup = occupancy.in_whole_workgroups(kMost);
  std::string limits;
  if (kernel.waves == kMost) {
    limits = "the hardware's cap";
  } else if (kernel.waves == by_workgroup) {
    limits = "the workgroup size";
  } else {
    if (kernel.waves == occupancy.in_whole_workgroups(by_vgprs)) limits = "VGPRs";
    if (kernel.waves == by_shared) limits += limits.empty() ? "shared memory" : " and shared memory";
  }
  Figure figure = {"Occupancy", format("{} of {} waves per SIMD", kernel.waves, kMost), {"limited by " + limits}};
  if (kernel.waves == kMost) return figure;
  if (!kernel.shader.is_fragment)
    figure.notes.push_back(format("VGPRs allow {}, shared memory ({} bytes) {}, the workgroup size ({}) {}", by_vgprs,
                                  interface.shared_size, by_shared, interface.invocations(), by_workgroup));
  if (kernel.waves == by_workgroup) return figure;

  uint32_t vgprs = kernel.vgprs;
  while (occupancy.in_whole_workgroups(occupancy.waves_by_vgprs(vgprs)) <= kernel.waves) --vgprs;
  rdna::Shader smaller = kernel.shader;
  uint32_t& shared = smaller.interface.shared_size;
  const rdna::Occupancy better(smaller, 0);
  while (better.waves_by_shared() <= kernel.waves) shared = (shared - 1) / kSharedGranule * kSharedGranule;
  std::string needs = vgprs < kernel.vgprs ? counted(vgprs, "VGPR") : "";
  if (shared < interface.shared_size)
    needs += format("{}{} bytes of shared memory", needs.empty() ? "" : " and ", shared);
  figure.notes.push_back(format("{} would give {} waves", needs, better.waves(vgprs)));
  return figure;
}

void watch_rdna(ir::Module& module, driver::Options options, Sources& sources, Report& report) {
  machine::Trace trace;
  options.allocation.trace = &trace;
  const rdna::Kernel kernel = driver::rdna_kernel(module, options);
  for (const rdna::Instruction& instruction : kernel.instructions) {
    const bool is_label = instruction.mnemonic == rdna::Mnemonic::label;
    report.rows.push_back(
        {to_string(instruction), {}, is_label ? Row::Kind::Label : Row::Kind::Instruction, instruction.origin.index});
  }
  // A wait belongs to the instruction that needs it.
  for (size_t row = report.rows.size(); row-- > 1;)
    if (Row& before = report.rows[row - 1]; before.instruction == kNone && before.kind != Row::Kind::Label)
      before.instruction = report.rows[row].instruction;
  add_machine_code(trace, module, options.wave_size, sources, report);
  report.banks[0].name = "VGPRs";
  report.banks[1].name = "SGPRs";

  const rdna::Occupancy occupancy(kernel.shader, options.max_vgprs);
  report.target += format(", wave{}", options.wave_size);
  report.figures = {register_figure(report.banks[0], kernel.vgprs, occupancy.limit()),
                    register_figure(report.banks[1], kernel.sgprs, rdna::Field::kVcc),
                    occupancy_figure(kernel, occupancy), spill_figure(report),
                    code_figure(kernel.instruction_count, 4 * kernel.code.size(), report)};
  if (const uint32_t arrays = kernel.shader.interface.private_size; kernel.scratch_bytes != 0)
    report.figures.push_back({"Scratch",
                              format("{} bytes", kernel.scratch_bytes),
                              {format("{} for local arrays, {} for spills", arrays, kernel.scratch_bytes - arrays)}});
}

void watch_x86(ir::Module& module, driver::Options options, Sources& sources, Report& report) {
  machine::Trace trace;
  options.allocation.trace = &trace;
  options.assembly = true;
  const x86::Kernel kernel = driver::x86_kernel(module, options);
  const std::string_view text = std::string_view(kernel.assembly).substr(0, kernel.assembly.find(".Lpool:"));
  uint32_t next = 0;
  for (const std::string_view line : split(text, "\n")) {
    const auto offset = static_cast<size_t>(line.data() - text.data());
    while (next < kernel.texts.size() && kernel.texts[next].second <= offset) ++next;
    const bool is_label = line.starts_with('.') || line.starts_with('#');
    report.rows.push_back({std::string(line),
                           {},
                           is_label ? Row::Kind::Label : Row::Kind::Instruction,
                           next < kernel.texts.size() && kernel.texts[next].first <= offset ? next : kNone});
  }
  add_machine_code(trace, module, kernel.interface.lanes, sources, report);
  report.banks[0].name = "vector registers";
  report.banks[1].name = "general registers";

  report.target += format(", {} lanes", kernel.interface.lanes);
  report.figures = {register_figure(report.banks[0], report.banks[0].used, x86::kVectorRegisterCount),
                    register_figure(report.banks[1], report.banks[1].used, std::size(x86::kScalarRegisters)),
                    spill_figure(report), code_figure(kernel.instructions, kernel.code.size(), report)};
}

}  // namespace

Report make_report(ir::Module& module, const std::string& input, const driver::TargetInfo& target,
                   driver::Options options) {
  Report report = {input, std::string(target.name)};
  Sources sources(module, report);
  LoopLog log;
  log.listen(options.passes);
  if (target.compile == driver::compile_for_rdna) {
    watch_rdna(module, options, sources, report);
  } else if (target.compile == driver::compile_for_x86) {
    watch_x86(module, options, sources, report);
  } else {
    const Compiled compiled = target.compile(module, options);
    for (const auto& [name, number] : compiled.statistics)
      report.figures.push_back(name == "temps" ? Figure{"Temporaries", std::to_string(number)}
                                               : Figure{"Code", format("{} {}", number, name)});
    report.remarks.insert(report.remarks.end(), compiled.warnings.begin(), compiled.warnings.end());
  }
  report.loops = log.fates(module, sources);
  return report;
}

}  // namespace tepui::report
