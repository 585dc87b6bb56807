// Copies a function forward into a builder, so that a pass only handles the instructions that it changes:
//
//   Builder builder(module, Builder::Mode::Simplify, code.size());
//   Rewriter rewriter(code, builder);
//   while (const Value at = rewriter.next()) {
//     if (code[at].op == Op::Mine) rewriter.bind(at, builder.emit(...rewriter.map(code[at].operand(0))...));
//     else rewriter.copy(at);
//   }
//   code = builder.finish();
//
// With a simplifying builder, branches that cannot be taken are left out.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "ir/builder.hpp"

namespace tepui::ir {

class Rewriter {
 public:
  Rewriter(const Code& source, Builder& builder);

  /// The next instruction that can be reached, or none. It sets the builder's location. Phis are never returned: they
  /// are copied with their marker.
  Value next() {
    if (next_.index() == values_.size() || !builder_.reachable() || source_[next_].op == Op::Phi) return skip_to_next();
    builder_.location = source_[next_].location;
    return std::exchange(next_, next_.next());
  }
  /// Makes next() go on from `at`.
  void seek(Value at) { next_ = at; }

  Value map(Value old) const { return old.through(values_.data()); }
  /// Valid until the next call.
  Values map(Values old) {
    recall(mapped_);
    if (mapped_.size() < old.size()) mapped_.resize(old.size() + 8);
    std::ranges::transform(old, mapped_.begin(), [&](Value value) { return map(value); });
    return {mapped_.data(), old.size()};
  }
  void bind(Value old, Value replacement) { values_[old.index()] = replacement; }
  void copy(Value at);

  // For passes that change the structure or the phis.

  /// The old values that the edge at `at` gives to phis: `at` is an Exit, Repeat or Fallthrough, or (for the edge
  /// from outside) a Loop or Case. Empty for other markers. Valid until the next call.
  Values edge_values(Value at);
  /// Copies a marker or an edge, with `arguments` in place of its edge_values(). Returns the new phis of a Loop, a
  /// Case or an End, for the caller to bind. `carried` is for a Loop.
  Values copy_control(Value at, Values arguments, List<Cell> carried = {});
  /// As copy() does for an If, but on a new condition.
  void copy_if(Value at, Value condition);
  /// As copy() does for a Loop.
  void copy_loop(Value at, List<Cell> carried);
  /// Sends exits from the old construct at `header` to a construct that the pass began itself.
  void bind_label(Value header, Label label) { values_[header.index()] = Value::local(label.index()); }
  Label label(Value header) const { return Label(values_[header.index()].index()); }
  /// Binds the phis that follow `marker`.
  void bind_phis(Value marker, Values replacements);

 private:
  Value skip_to_next();
  void copy_marker(Value at);
  void copy_switch(Value at);
  void decide(Value header, uint32_t arm);
  bool is_invariant(Value loop_phi) const;

  /// An If or a Switch on a known value, which became a Scope.
  struct Decided {
    Value header;
    std::optional<std::vector<Value>> falling;  // what the last Fallthrough carried
  };

  const Code& source_;
  Builder& builder_;
  std::vector<Value> values_, mapped_, edge_;
  std::vector<Decided> decided_;
  Value next_ = Value::local(0);
};

/// Copies `code` once through a builder.
void rebuild(Module& module, Code& code, Builder::Mode mode);

}  // namespace tepui::ir
