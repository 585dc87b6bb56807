#include "wave/flow_blocks.hpp"

#include <algorithm>

namespace tepui::wave {

FlowBlocks::FlowBlocks(FlowTarget& target, machine::Function& function) : target_(target), function_(function) {
  start(function.add_block());
}

void FlowBlocks::assign(size_t variable, Registers value) {
  Version& current = variables_[variable].current;
  if (current.value == value) return;
  const bool was_seen_by_an_edge = current.first_edge != next_edge_;
  if (was_seen_by_an_edge) {
    old_versions_.push_back(current);
    current.previous = static_cast<uint32_t>(old_versions_.size() - 1);
    current.first_edge = next_edge_;
  }
  current.value = value;
}

void FlowBlocks::recall(const Variable& variable, std::span<const uint32_t> edges) {
  incoming_.resize(edges.size());
  const Version* version = &variable.current;
  for (size_t index = edges.size(); index-- > 0;) {
    while (version->first_edge > edges[index]) version = &old_versions_[version->previous];
    incoming_[index] = version->value;
  }
}

void FlowBlocks::start(machine::Block block) {
  block_ = block;
  function_.start_block(block);
}

void FlowBlocks::add_branch_edges(machine::Block first, machine::Block second) {
  function_.add_edge(block_, first);
  function_.add_edge(block_, second);
}

void FlowBlocks::record_edge(Join& join) { join.edges.push_back(next_edge_++); }

void FlowBlocks::leave_for(Join& join) {
  record_edge(join);
  pending_ = {.from = block_, .to = &join};
  block_ = {};
}

void FlowBlocks::complete_jump() {
  if (!pending_.to) return;
  Join& join = *pending_.to;
  if (!join.block) join.block = function_.add_block();
  target_.jump(join.block, /*is_backward=*/false);
  function_.add_edge(pending_.from, join.block);
  pending_ = {};
}

void FlowBlocks::finish() {
  target_.finish();
  block_ = {};
}

/// `incoming(edge)` gives the registers that an edge brings.
template <class Incoming>
Registers FlowBlocks::add_phis(FlowTarget::Storage storage, size_t edge_count, Incoming incoming) {
  const auto add_phi = [&](size_t half) {
    phi_uses_.clear();
    for (size_t edge = 0; edge < edge_count; ++edge) phi_uses_.emplace_back(incoming(edge)[half]);
    const machine::Operand phi = function_.add_value(storage.register_class);
    function_.append(machine::Opcode::Phi, std::span(&phi, 1), phi_uses_);
    return phi.value;
  };
  const machine::Value first = add_phi(0);
  return {first, storage.takes_two ? add_phi(1) : first};
}

bool FlowBlocks::arrive(Join& join, size_t first_variable) {
  const bool continues_last_block = pending_.to == &join && join.edges.size() == 1;
  if (continues_last_block) {
    block_ = pending_.from;
    pending_ = {};
  } else {
    complete_jump();
    if (join.edges.empty()) return false;
    start(join.block);
  }

  for (size_t i = first_variable; i < join.variable_count; ++i) {
    const Variable& variable = variables_[i];
    const bool is_unchanged = variable.current.first_edge <= join.edges.front();
    if (is_unchanged) continue;
    recall(variable, join.edges);
    const bool edges_agree = std::ranges::count(incoming_, incoming_.front()) == std::ssize(incoming_);
    const auto incoming = [&](size_t edge) { return incoming_[edge]; };
    assign(i, edges_agree ? incoming_.front() : add_phis(variable.storage, incoming_.size(), incoming));
  }
  return true;
}

FlowBlocks::LoopHead FlowBlocks::begin_loop() {
  const machine::Block head = function_.add_block();
  target_.jump(head, /*is_backward=*/false);
  function_.add_edge(block_, head);
  start(head);
  return {.block = head, .next_open_phi = function_.instructions.size()};
}

Registers FlowBlocks::open_loop_phi(Registers initial, FlowTarget::Storage storage) {
  // The initial value stands in for that of the back edge until the phi is closed.
  return add_phis(storage, /*edge_count=*/2, [&](size_t) { return initial; });
}

void FlowBlocks::close_loop_phi(LoopHead& head, Registers next, FlowTarget::Storage storage) {
  const auto close = [&](machine::Value from_back_edge) {
    function_.uses(function_.instructions[head.next_open_phi]).back() = from_back_edge;
    ++head.next_open_phi;
  };
  close(next[0]);
  if (storage.takes_two) close(next[1]);
}

void FlowBlocks::repeat(const LoopHead& head) {
  target_.jump(head.block, /*is_backward=*/true);
  function_.add_edge(block_, head.block);
  block_ = {};
}

}  // namespace tepui::wave
