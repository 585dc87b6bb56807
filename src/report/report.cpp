// Runs the compile, and makes the rows and the headline figures from what the target lists.
#include "report/report.hpp"

#include <algorithm>

#include "report/loop_log.hpp"
#include "report/machine_code.hpp"
#include "report/wording.hpp"

namespace tepui::report {
namespace {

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

void add_listing(const targets::Listing& listing, const ir::Module& module, Sources& sources, Report& report) {
  report.target += ", " + listing.variant;
  for (const targets::Listing::Line& line : listing.lines)
    report.rows.push_back({.text = line.text,
                           .kind = line.is_label ? Row::Kind::Label : Row::Kind::Instruction,
                           .instruction = line.instruction});
  measure_pressure(listing.trace, module.functions.front().code, sources, report);
  // Vector registers are allocated last, and matter most.
  for (size_t index = listing.banks.size(); index-- > 0;) {
    const targets::Listing::Bank& listed = listing.banks[index];
    report.banks[index].name = listed.name;
    report.figures.push_back(register_figure(report.banks[index], listed.used, listed.limit));
  }
  std::ranges::reverse(report.banks);
  follow_flow(listing.trace, module, listing.lanes, sources, report);

  report.figures.insert(report.figures.end(), listing.figures.begin(), listing.figures.end());
  report.figures.push_back(spill_figure(report));
  report.figures.push_back(code_figure(listing.instructions, listing.code_bytes, report));
}

}  // namespace

Report make_report(ir::Module& module, const std::string& input, const targets::TargetInfo& target,
                   targets::Options options) {
  Report report = {input, std::string(target.name)};
  Sources sources(module, report);
  LoopLog log;
  log.listen(options.passes);
  if (target.list) {
    add_listing(target.list(module, options), module, sources, report);
  } else {
    const Compiled compiled = target.compile(module, options);
    for (const auto& [name, number] : compiled.statistics)
      report.figures.push_back(name == "temps" ? Figure{"Temporaries", std::to_string(number)}
                                               : Figure{"Code", format("{} {}", number, name)});
    report.remarks.insert(report.remarks.end(), compiled.warnings.begin(), compiled.warnings.end());
  }
  report.remarks.emplace_back(
      "These figures are of Tepui's own code, and not a driver's. A driver compiles the shader itself, and its figures "
      "will differ.");
  report.loops = log.fates(module, sources);
  return report;
}

}  // namespace tepui::report
