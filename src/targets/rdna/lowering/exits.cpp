#include "targets/rdna/lowering/exits.hpp"

#include <algorithm>

#include "targets/rdna/shader.hpp"

namespace tepui::rdna::lowering {

void ExitShortcuts::open(ir::Value header) {
  if (control_flow_.depth() < kDeepNesting) return;
  const ir::Value end = source_[header].link;
  const ir::Inst& after_phis = source_[source_.phis(end).last];
  if (after_phis.op == ir::Op::Exit) shortcuts_.push_back({.header = header, .destination = follow(after_phis)});
}

void ExitShortcuts::close(ir::Value header) {
  if (!shortcuts_.empty() && shortcuts_.back().header == header) shortcuts_.pop_back();
}

void ExitShortcuts::take(const ir::Inst& exit) {
  const Destination destination = follow(exit);
  control_flow_.exit_to(destination.construct, destination.phi_inputs);
}

ExitShortcuts::Destination ExitShortcuts::follow(const ir::Inst& exit) const {
  const ir::Value header = exit.link;
  const ir::Range phis = source_.phis(source_[header].link);
  const auto input_of = [&](ir::Value phi) { return source_[phi].operand(exit.literal(0)); };

  const auto shortcut = std::ranges::lower_bound(shortcuts_, header, {}, &Shortcut::header);
  if (shortcut == shortcuts_.end() || shortcut->header != header) {
    Destination direct = {.construct = header};
    for (const ir::Value phi : phis) direct.phi_inputs.push_back(input_of(phi));
    return direct;
  }
  // The construct's own phis are skipped, so what this exit would have given them takes their place.
  Destination onward = shortcut->destination;
  for (ir::Value& input : onward.phi_inputs)
    if (phis.contains(input)) input = input_of(input);
  return onward;
}

}  // namespace tepui::rdna::lowering
