// Removes the lanes that nothing needs, and fuses instructions: a multiplication into its addition, a clamp into the
// instruction before it, and a move to an output into the instruction that computes the value. Needs SSA form, and
// keeps it. Linear.
#include <algorithm>
#include <utility>

#include "targets/tgsi/function.hpp"

namespace tepui::tgsi {
namespace {

class Combiner {
 public:
  explicit Combiner(Function& function) : function_(function) {}

  void run() {
    count_uses();
    last_output_write_.resize(function_.outputs.size() * kChannels);
    for (Block& block : function_.blocks) {
      block_ = &block;
      for (Instruction& instruction : block.code) {
        drop_dead_lanes(instruction);
        if (instruction.opcode == ADD) fuse_product(instruction, MUL, MAD);
        if (instruction.opcode == UADD) fuse_product(instruction, UMUL, UMAD);
        if (instruction.opcode == MOV && instruction.saturates) fuse_clamp(instruction);
        if (instruction.opcode == MOV) fuse_output(instruction);
      }
    }
    remove_dead_code();
  }

 private:
  struct Variable {
    const Block* block = nullptr;
    Instruction* definition = nullptr;
    const Phi* phi = nullptr;
    uint32_t lane = 0;
    uint32_t uses = 0;  ///< By lanes that are needed.
  };

  void need(Component component) {
    if (!component.is_variable()) return;
    Variable& variable = variables_[component.index];
    if (variable.uses++ == 0 && (variable.definition || variable.phi)) worklist_.push_back(component.index);
  }

  void need_sources(const Instruction& instruction, uint32_t lane) {
    if (!is(instruction.opcode, Trait::Lanewise))
      return Instruction::for_each_read(instruction, [&](Component component) { need(component); });
    need(instruction.address);
    for (const Lanes& source : instruction.sources) need(source[lane]);
  }

  void count_uses_in(Block& block, Instruction& instruction) {
    if (is(instruction.opcode, Trait::Effect)) need_sources(instruction, 0);
    for (uint32_t lane = 0; lane < kChannels; ++lane) {
      const Component result = instruction.results[lane];
      if (!result) continue;
      if (result.is_variable())
        variables_[result.index] = {&block, &instruction, nullptr, lane, variables_[result.index].uses};
      if (!result.is_variable() || variables_[result.index].uses != 0) need_sources(instruction, lane);
    }
  }

  /// Finds the definitions too. It walks backwards, so only what goes round a loop is visited out of order.
  void count_uses() {
    variables_.assign(function_.variable_count, {});
    worklist_.clear();
    for (auto block = function_.blocks.rbegin(); block != function_.blocks.rend(); ++block) {
      for (auto instruction = block->code.rbegin(); instruction != block->code.rend(); ++instruction)
        count_uses_in(*block, *instruction);
      for (const Phi& phi : block->phis) {
        variables_[phi.variable].phi = &phi;
        if (variables_[phi.variable].uses == 0) continue;
        for (const Component operand : phi.operands) need(operand);
      }
    }
    while (!worklist_.empty()) {
      const Variable& variable = variables_[worklist_.back()];
      worklist_.pop_back();
      if (variable.definition) need_sources(*variable.definition, variable.lane);
      if (variable.phi)
        for (const Component operand : variable.phi->operands) need(operand);
    }
  }

  void drop_dead_lanes(Instruction& instruction) const {
    if (is(instruction.opcode, Trait::Effect)) return;
    for (uint32_t lane = 0; lane < kChannels; ++lane)
      if (const Component result = instruction.results[lane];
          result.is_variable() && variables_[result.index].uses == 0)
        instruction.drop_lane(lane);
  }

  void remove_dead_code() {
    count_uses();
    for (Block& block : function_.blocks) {
      std::erase_if(block.phis, [&](const Phi& phi) { return variables_[phi.variable].uses == 0; });
      for (Instruction& instruction : block.code) drop_dead_lanes(instruction);
      std::erase_if(block.code, [](const Instruction& instruction) {
        return !instruction.has_results() && !is(instruction.opcode, Trait::Effect);
      });
    }
  }

  /// The one instruction of this block that defines all of `lanes`, and nothing else, for them alone.
  Instruction* sole_definition(const Lanes& lanes) const {
    Component first;
    for (const Component component : lanes)
      if (!first) first = component;
    if (!first.is_variable() || variables_[first.index].block != block_) return nullptr;
    Instruction* definition = variables_[first.index].definition;
    const auto is_from_there = [&](Component component) {
      return !component || (component.is_variable() && variables_[component.index].definition == definition);
    };
    return std::ranges::all_of(lanes, is_from_there) &&
                   std::ranges::all_of(definition->results, [&](Component result) { return is_only_in(lanes, result); })
               ? definition
               : nullptr;
  }

  bool is_only_in(const Lanes& lanes, Component result) const {
    const auto is_result = [&](Component component) { return component.unmodified() == result; };
    return !result || (result.is_variable() &&
                       std::cmp_equal(std::ranges::count_if(lanes, is_result), variables_[result.index].uses));
  }

  void fuse_product(Instruction& sum, Opcode multiply, Opcode fused) {
    for (size_t side = 2; side-- > 0;) {
      const Lanes terms = sum.sources[side];
      const Instruction* product = sole_definition(terms);
      if (!product || product->opcode != multiply || product->saturates || product->is_precise || sum.is_precise ||
          std::ranges::any_of(terms, [](Component term) { return term.absolute; }))
        continue;
      sum.opcode = fused;
      sum.sources[2] = sum.sources[1 - side];
      for (uint32_t lane = 0; lane < kChannels; ++lane) {
        if (!terms[lane]) continue;
        const uint32_t from = variables_[terms[lane].index].lane;
        sum.sources[0][lane] = terms[lane].negated ? negated(product->sources[0][from]) : product->sources[0][from];
        sum.sources[1][lane] = product->sources[1][from];
        if (variables_[terms[lane].index].uses == 1) continue;
        // A product that is spread over several lanes has its factors read more often now.
        need(sum.sources[0][lane]);
        need(sum.sources[1][lane]);
      }
      return;
    }
  }

  /// Whether the definition of what `move` reads could as well write what `move` does.
  Instruction* redirectable_definition(const Instruction& move) const {
    Instruction* definition = sole_definition(move.sources[0]);
    if (!definition || (definition->opcode == MOV && !definition->saturates)) return nullptr;
    for (uint32_t lane = 0; lane < kChannels; ++lane) {
      const Component source = move.sources[0][lane];
      if (source && (source.is_modified() || variables_[source.index].uses != 1)) return nullptr;
    }
    return definition;
  }

  void redirect(Instruction& definition, Instruction& move) {
    for (uint32_t lane = 0; lane < kChannels; ++lane) {
      const Component result = move.results[lane];
      if (!result) continue;
      const uint32_t from = variables_[move.sources[0][lane].index].lane;
      definition.results[from] = result;
      if (result.is_variable())
        variables_[result.index] = {block_, &definition, nullptr, from, variables_[result.index].uses};
      move.drop_lane(lane);
    }
    definition.saturates |= move.saturates;
  }

  void fuse_clamp(Instruction& move) {
    Instruction* definition = redirectable_definition(move);
    if (definition && is(definition->opcode, Trait::Saturates)) redirect(*definition, move);
  }

  /// Lane by lane, since a vector is often put together from several instructions.
  void fuse_output(Instruction& move) {
    const Lanes outputs = move.results;
    for (uint32_t lane = 0; lane < kChannels; ++lane) {
      const Component source = move.sources[0][lane];
      if (move.results[lane].file != File::Output || !source.is_variable()) continue;
      Instruction rest = move, part;
      for (uint32_t other = 0; other < kChannels; ++other)
        if (const Component each = move.sources[0][other];
            each.is_variable() && variables_[each.index].definition == variables_[source.index].definition)
          rest.move_lane(other, part);
      Instruction* definition = redirectable_definition(part);
      if (!definition || !can_write_output(*definition, part)) continue;
      redirect(*definition, part);
      move = rest;
    }
    for (const Component output : outputs)
      if (output.file == File::Output) last_output_write_[output.index * kChannels + output.channel] = {block_, &move};
  }

  bool can_write_output(const Instruction& definition, const Instruction& move) const {
    if (is(definition.opcode, Trait::Effect)) return false;
    for (uint32_t lane = 0; lane < kChannels; ++lane) {
      const Component output = move.results[lane];
      if (!output) continue;
      const auto& [block, write] = last_output_write_[output.index * kChannels + output.channel];
      const bool fits = is(definition.opcode, Trait::Lanewise | Trait::Replicated) ||
                        variables_[move.sources[0][lane].index].lane == output.channel;
      if (!fits || !function_.outputs[output.index].takes_any_opcode || (block == block_ && write > &definition))
        return false;
    }
    return true;
  }

  Function& function_;
  std::vector<Variable> variables_;
  std::vector<uint32_t> worklist_;  // variables that came to be needed after the walk had passed their definitions
  const Block* block_ = nullptr;
  std::vector<std::pair<const Block*, const Instruction*>> last_output_write_;
};

}  // namespace

void combine(Function& function) { Combiner(function).run(); }

}  // namespace tepui::tgsi
