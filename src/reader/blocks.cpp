#include "reader/blocks.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace tepui::reader {
namespace {

bool ends_block(ir::Op op) {
  return op == ir::Op::Branch || op == ir::Op::BranchConditional || op == ir::Op::Switch ||
         is(op, ir::Trait::Terminator);
}

}  // namespace

Blocks::Blocks(Decoder& decoder, const ir::Module& module, Encoded start) : decoder_(decoder), module_(module) {
  split(start);
  for (size_t index = 0; index < blocks_.size(); ++index) {
    const BlockId from(index);
    Block& block = blocks_[from];
    if (const Encoded merge = block.merge_instruction; merge.words) {
      decoder_.current = merge;
      blocks_[block.merge = labelled(merge[0])].is_declared_join = true;
      if (merge.opcode() == spv::Op::OpLoopMerge) block.continue_target = labelled(merge[1]);
      if (block.continue_target && block.continue_target != from)
        blocks_[block.continue_target].is_declared_join = true;
    }
    decoder_.current = block.terminator;
    for_each_successor(from, [&](BlockId to) {
      if (std::exchange(blocks_[to].last_predecessor, from) != from) ++blocks_[to].predecessors;
    });
  }
  find_undeclared_joins();
}

bool Blocks::is_wide(ir::Type type) const {
  return module_[type].op == ir::Op::TypeInt && module_.shape(type).bits == 64;
}

void Blocks::split(Encoded start) {
  const bool has_wide = module_.has_capability(spv::Capability::Int64);
  bool in_block = false;
  for (end_ = start.next(); end_ != decoder_.end() && end_.opcode() != spv::Op::OpFunctionEnd; end_ = end_.next()) {
    decoder_.current = end_;
    const ir::Op op = Decoder::op(end_);
    if (has_wide && is(op, ir::Trait::HasType))
      decoder_[decoder_.id(end_[1])].is_wide = is_wide(decoder_.type(end_[0]));
    if (is(op, ir::Trait::HasType)) continue;
    if (op == ir::Op::Label) {
      if (std::exchange(in_block, true)) fail("a block has no terminator");
      BlockId& entry = decoder_[decoder_.id(end_[0])].block;
      if (entry) fail("ID {} is defined twice", end_[0]);
      entry = blocks_.add({.label = end_[0], .first = end_.next()});
    } else if (op == ir::Op::SelectionMerge || op == ir::Op::LoopMerge || ends_block(op)) {
      if (!in_block) fail("{} is outside a block", name_of(op));
      in_block = !ends_block(op);
      (in_block ? blocks_.back().merge_instruction : blocks_.back().terminator) = end_;
    }
  }
  if (end_ == decoder_.end()) fail("truncated SPIR-V: a function has no end");
  if (in_block) fail("a block has no terminator");
}

BlockId Blocks::labelled(uint32_t label) const {
  const BlockId block = decoder_[decoder_.id(label)].block;
  if (block.index() >= blocks_.size() || blocks_[block].label != label)
    fail("ID {} is not a block of this function", label);
  return block;
}

uint32_t Blocks::literal_words(Encoded switch_instruction) const {
  const Decoder::Entry& selector = decoder_[decoder_.id(switch_instruction[0])];
  const bool is_global = selector.value.is_global() && module_[selector.value].type;
  return selector.is_wide || (is_global && is_wide(module_[selector.value].type)) ? 2 : 1;
}

template <class Visit>
void Blocks::for_each_successor(BlockId block, Visit visit) const {
  const Encoded inst = blocks_[block].terminator;
  if (inst.opcode() == spv::Op::OpBranch) visit(labelled(inst[0]));
  if (inst.opcode() == spv::Op::OpBranchConditional) {
    visit(labelled(inst[1]));
    visit(labelled(inst[2]));
  }
  if (inst.opcode() != spv::Op::OpSwitch) return;
  const uint32_t stride = literal_words(inst) + 1;
  visit(labelled(inst[1]));
  for (uint32_t at = 2; at + 1 < inst.size(); at += stride) visit(labelled(inst[at + stride - 1]));
}

void Blocks::find_undeclared_joins() {
  // A case with a second predecessor counts as undeclared here, since fall-through takes dominance too.
  const auto is_undeclared = [](const Block& block) {
    return !block.is_declared_join && block.predecessors > (block.continue_target ? 2U : 1U);
  };
  if (std::ranges::none_of(blocks_, is_undeclared)) return;

  std::vector<Graph::Edge> edges;
  for (uint32_t index = 0; index < blocks_.size(); ++index) {
    const Block& block = blocks_[BlockId(index)];
    for (const BlockId to : {block.merge, block.continue_target})
      if (to) edges.push_back({index, to.index()});
    for_each_successor(BlockId(index), [&](BlockId to) { edges.push_back({index, to.index()}); });
  }
  graph_ = Graph(static_cast<uint32_t>(blocks_.size()), edges);
  dominance_ = analyses::Dominance(graph_);
  for (const uint32_t node : dominance_.reverse_postorder().subspan(1)) {
    if (!is_undeclared(blocks_[BlockId(node)])) continue;
    const uint32_t parent = dominance_.immediate_dominator(node);
    const bool is_case = blocks_[BlockId(parent)].terminator.opcode() == spv::Op::OpSwitch &&
                         std::ranges::count(graph_.predecessors(node), parent) != 0;
    if (!is_case) blocks_[BlockId(parent)].joins.emplace_back(node);
  }
}

std::vector<SwitchCase> Blocks::cases(BlockId header) const {
  const Encoded inst = blocks_[header].terminator;
  const uint32_t width = literal_words(inst);
  std::vector<SwitchCase> found;
  std::map<uint32_t, size_t> index_of;
  const auto literals_of = [&](uint32_t label) -> std::vector<uint32_t>& {
    const BlockId target = labelled(label);
    const auto [entry, is_new] = index_of.emplace(target.index(), found.size());
    if (is_new) found.push_back({target, {0}});
    return found[entry->second].literals;
  };
  for (uint32_t at = 2; at + 1 < inst.size(); at += width + 1) {
    std::vector<uint32_t>& literals = literals_of(inst[at + width]);
    literals.insert(literals.end(), {inst[at], width == 2 ? inst[at + 1] : 0});
  }
  literals_of(inst[1]) = {1};
  if (graph_.size() == 0) return found;

  constexpr size_t kNone = SIZE_MAX;
  std::vector<size_t> next(found.size(), kNone);
  std::vector<bool> is_entered(found.size());
  for (size_t to = 0; to < found.size(); ++to) {
    const uint32_t target = found[to].target.index();
    if (found[to].target == blocks_[header].merge || dominance_.immediate_dominator(target) != header.index()) continue;
    for (uint32_t node : graph_.predecessors(target)) {
      if (node == header.index() || !dominance_.reachable(node) || dominance_.dominates(target, node)) continue;
      while (dominance_.immediate_dominator(node) != header.index()) node = dominance_.immediate_dominator(node);
      const auto from = index_of.find(node);
      if (from == index_of.end() || (next[from->second] != to && (next[from->second] != kNone || is_entered[to])))
        fail("the cases of a switch do not fall through one to one");
      next[from->second] = to;
      is_entered[to] = found[from->second].falls_through = true;
    }
  }
  std::vector<SwitchCase> ordered;
  for (size_t first = 0; first < found.size(); ++first)
    for (size_t index = is_entered[first] ? kNone : first; index != kNone; index = next[index])
      ordered.push_back(std::move(found[index]));
  if (ordered.size() != found.size()) fail("the cases of a switch fall through in a cycle");
  return ordered;
}

}  // namespace tepui::reader
