// Flattens deep chains of constructs, such as a long `else if`, into the shape of a switch.
//
// Where an exit comes right after a construct's end, that construct's own exits can go straight to the same target. No
// lanes then meet at its end, so it needs neither phis nor a saved mask. Linear in the exits, times their targets'
// phis.
#include <algorithm>

#include "targets/rdna/lowering.hpp"

namespace tepui::rdna {

/// For an If or a Scope that is about to be opened.
void Lowering::open_shortcut(Value header) {
  if (open_.size() < kDeepNesting) return;
  const Inst& after = source_[source_.phis(source_[header].link).last];
  if (after.op != ir::Op::Exit) return;
  Shortcut shortcut = follow(after);
  shortcut.header = header;
  shortcuts_.push_back(std::move(shortcut));
}

void Lowering::close_shortcut(Value header) {
  if (!shortcuts_.empty() && shortcuts_.back().header == header) shortcuts_.pop_back();
}

/// Where an exit leads in the end, and what it gives the phis there.
Lowering::Shortcut Lowering::follow(const Inst& exit) const {
  const ir::Range phis = source_.phis(source_[exit.link].link);
  const auto brought = [&](Value phi) { return source_[phi].operand(exit.literal(0)); };
  Shortcut result = {.target = exit.link};
  const auto onward = std::ranges::lower_bound(shortcuts_, exit.link, {}, &Shortcut::header);
  if (onward == shortcuts_.end() || onward->header != exit.link) {
    for (const Value phi : phis) result.inputs.push_back(brought(phi));
    return result;
  }
  result.target = onward->target;
  for (const Value input : onward->inputs) result.inputs.push_back(phis.contains(input) ? brought(input) : input);
  return result;
}

void Lowering::take_exit(const Inst& exit) {
  const Shortcut path = follow(exit);
  words_.clear();
  size_t next = 0;
  for (const Value phi : source_.phis(source_[path.target].link)) append_phi_input(phi, path.inputs[next++]);
  builder_.exit(std::ranges::lower_bound(open_, path.target, {}, &Open::header)->label, words_);
}

}  // namespace tepui::rdna
