#include "wave/control_flow.hpp"

#include <algorithm>

namespace tepui::wave {
namespace {

using ir::Op;
using ir::Value;

// The phis of a loop's header have an operand for each of these edges.
constexpr uint32_t kLoopEntryEdge = 0;
constexpr uint32_t kLoopBackEdge = 1;

}  // namespace

ControlFlow::ControlFlow(Context& context, PhiEncoding* phis)
    : source_(context.source), builder_(context.builder), values_(context.values), phis_(phis) {}

Value ControlFlow::lower(Value at) {
  const ir::Inst& inst = source_[at];
  switch (inst.op) {
    case Op::If: return begin_if(at);
    case Op::Else:
      // The first arm of a decided If has just run, so skip to the End.
      if (open_.back().is_decided) return source_[inst.link].link;
      builder_.begin_else();
      break;
    case Op::Scope: open_.push_back({.header = at, .label = builder_.begin_scope()}); break;
    case Op::Loop: begin_loop(at, {}); break;
    case Op::Repeat: builder_.repeat(edge_values(inst.link, kLoopBackEdge)); break;
    case Op::Exit: {
      const Value end = source_[inst.link].link;
      builder_.exit(label_of(inst.link), edge_values(end, inst.literal(0)));
      break;
    }
    case Op::End: {
      open_.pop_back();
      const ir::Values words = builder_.end();
      if (builder_.reachable()) bind_phis(at, words);
      break;
    }
    case Op::Return: exit_body(); break;
    case Op::Unreachable: builder_.emit(Op::Unreachable, {}, {}); break;
    default: fail("this target does not support it");
  }
  return at.next();
}

void ControlFlow::begin_loop(Value header, List<ir::Cell> carried) {
  const ir::Label label = builder_.begin_loop(edge_values(header, kLoopEntryEdge), carried, source_[header].literals());
  open_.push_back({.header = header, .label = label});
  bind_phis(header, builder_.loop_parameters());
}

void ControlFlow::exit_to(Value header, ir::Values inputs) {
  edge_words_.clear();
  size_t next = 0;
  for (const Value phi : source_.phis(source_[header].link)) append_phi_input(phi, inputs[next++]);
  builder_.exit(label_of(header), edge_words_);
}

bool ControlFlow::is_in_loop() const {
  return std::ranges::any_of(open_, [&](const OpenConstruct& open) { return source_[open.header].op == Op::Loop; });
}

/// Returns the position to go on from, which is in the second arm if the first cannot run.
Value ControlFlow::begin_if(Value header) {
  const Value condition = values_.operand(source_[header], 0)[0].value();
  const std::optional<bool> known = builder_.known(condition);
  const ir::Label label = known ? builder_.begin_scope() : builder_.begin_if(condition);
  open_.push_back({.header = header, .label = label, .is_decided = known.has_value()});
  const Value arm_marker = known == false ? source_.region_end(header.next()) : header;
  return arm_marker.next();
}

ir::Label ControlFlow::label_of(Value header) const {
  return std::ranges::lower_bound(open_, header, {}, &OpenConstruct::header)->label;
}

void ControlFlow::append_phi_input(Value phi, Value input) {
  if (phis_)
    phis_->encode(source_[phi], values_.parts(input), edge_words_);
  else
    append_words(values_.parts(input), edge_words_);
}

/// What an edge gives the phis after `marker`. It stays valid until the next edge is lowered.
ir::Values ControlFlow::edge_values(Value marker, uint32_t edge) {
  recall(edge_words_);
  edge_words_.clear();
  for (const Value phi : source_.phis(marker)) append_phi_input(phi, source_[phi].operand(edge));
  return edge_words_;
}

void ControlFlow::bind_phis(Value marker, ir::Values words) {
  for (const Value phi : source_.phis(marker)) {
    const ir::Inst& inst = source_[phi];
    values_.bind(phi, phis_ ? phis_->decode(inst, words) : values_.from_words(inst.type, words));
  }
}

}  // namespace tepui::wave
