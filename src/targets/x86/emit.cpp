#include "targets/x86/emit.hpp"

#include <utility>

#include "support/error.hpp"
#include "targets/x86/emit_arithmetic.hpp"
#include "targets/x86/emit_memory.hpp"
#include "targets/x86/scheduler.hpp"

namespace tepui::x86 {
namespace {

using machine::Block;
using machine::Instruction;

Table<Block, Label> add_block_labels(const machine::Function& function, Assembler& code) {
  Table<Block, Label> labels;
  for (size_t i = 0; i < function.blocks.size(); ++i) labels.add(code.add_label());
  return labels;
}

class BlockEmitter {
 public:
  BlockEmitter(Places& places, const Table<Block, Label>& labels, Scheduler& scheduler, MemoryEmitter& memory)
      : function_(places.function()),
        code_(places.code()),
        places_(places),
        labels_(labels),
        scheduler_(scheduler),
        memory_(memory) {}

  /// If there is text, `texts` gets the part of it that each instruction made.
  void run(std::vector<cpu::TextRange>& texts) {
    if (code_.has_text()) texts.resize(function_.instructions.size());
    const std::vector<Block> blocks = blocks_with_code();
    for (size_t i = 0; i < blocks.size(); ++i) {
      next_block_ = i + 1 < blocks.size() ? blocks[i + 1] : Block();
      code_.bind(labels_[blocks[i]]);
      for (const Instruction& instruction : function_.instructions_of(blocks[i])) {
        const size_t begin = code_.text_size();
        emit(instruction);
        if (code_.has_text()) texts[&instruction - function_.instructions.data()] = {begin, code_.text_size()};
      }
    }
  }

 private:
  /// Such a block split a critical edge, and then got no moves.
  bool only_jumps(Block block) const {
    const auto instructions = function_.instructions_of(block);
    return instructions.size() == 1 && instructions[0].opcode == opcode(Operation::Jump);
  }

  std::vector<Block> blocks_with_code() const {
    std::vector<Block> blocks = {function_.layout.front()};
    for (const Block block : std::span(function_.layout).subspan(1))
      if (!function_.instructions_of(block).empty() && !only_jumps(block)) blocks.push_back(block);
    return blocks;
  }

  /// The first block with code that a terminator's target leads to.
  Block target_of(const Instruction& terminator, size_t which = 0) const {
    Block block(terminator.immediates[which]);
    while (only_jumps(block)) block = Block(function_.instructions_of(block)[0].immediates[0]);
    return block;
  }

  void jump(Block target) {
    if (target != next_block_) code_.jump(labels_[target]);
  }

  /// The flags have been set.
  void branch(Condition condition, const Instruction& terminator) {
    Block taken = target_of(terminator, 0), other = target_of(terminator, 1);
    if (taken == next_block_) {
      std::swap(taken, other);
      condition = opposite(condition);
    }
    code_.jump_if(condition, labels_[taken]);
    jump(other);
  }

  void emit(const Instruction& instruction) {
    const auto number = static_cast<uint16_t>(instruction.opcode);
    if (instruction.opcode == machine::Opcode::Move) {
      places_.move(places_.result(instruction), function_.uses(instruction)[0]);
    } else if (instruction.opcode == machine::Opcode::Swap) {
      places_.swap(places_.result(instruction, 0), places_.result(instruction, 1));
    } else if (number < kFirstOperation) {
      TEPUI_ASSERT(number >= kFirstMnemonic);
      emit_plain(places_, Mnemonic(number - kFirstMnemonic), instruction);
    } else {
      emit(Operation(number - kFirstOperation), instruction);
    }
  }

  void emit(Operation operation, const Instruction& instruction) {
    switch (operation) {
      case Operation::ScalarUnary: emit_scalar_unary(places_, instruction); break;
      case Operation::ScalarBinary: emit_scalar_binary(places_, instruction); break;
      case Operation::ScalarSelect: emit_scalar_select(places_, instruction); break;
      case Operation::MultiplyHigh: emit_multiply_high(places_, instruction); break;
      case Operation::Divide: emit_divide(places_, instruction); break;
      case Operation::MultiplyAdd: emit_multiply_add(places_, instruction); break;
      case Operation::Broadcast: emit_broadcast(places_, instruction); break;
      case Operation::BufferSize: memory_.buffer_size(instruction); break;
      case Operation::LoadUniform: memory_.load_uniform(instruction); break;
      case Operation::LoadStrided: memory_.load_strided(instruction); break;
      case Operation::LoadSpaced: memory_.load_spaced(instruction); break;
      case Operation::Gather: memory_.gather(instruction); break;
      case Operation::Prefetch: memory_.prefetch(instruction); break;
      case Operation::StoreUniform: memory_.store_uniform(instruction); break;
      case Operation::StoreAdjacent: memory_.store_adjacent(instruction); break;
      case Operation::StoreSpaced: memory_.store_spaced(instruction); break;
      case Operation::Scatter: memory_.scatter(instruction); break;
      case Operation::ScatterAll: memory_.scatter_all(instruction); break;
      case Operation::Atomic: memory_.atomic(instruction); break;
      case Operation::Barrier: scheduler_.barrier(); break;
      case Operation::Jump: jump(target_of(instruction)); break;
      case Operation::Repeat: scheduler_.repeat(labels_[target_of(instruction)]); break;
      case Operation::Branch:
        emit_comparison(places_, instruction);
        branch(Condition(instruction.modifiers), instruction);
        break;
      case Operation::BranchIfAny:
        code_.emit(Mnemonic::vtestps, places_.use(instruction, 0), places_.use(instruction, 0));
        branch(Condition::NotEqual, instruction);
        break;
      case Operation::Return:
        if (next_block_) scheduler_.end_subgroup();
        break;
    }
  }

  const machine::Function& function_;
  Assembler& code_;
  Places& places_;
  const Table<Block, Label>& labels_;
  Scheduler& scheduler_;
  MemoryEmitter& memory_;
  Block next_block_;  ///< The one that the present block falls into, or none after the last.
};

}  // namespace

void emit_kernel(const SelectedCode& selected, const EmitOptions& options, cpu::Kernel& kernel) {
  const cpu::WorkspaceLayout layout = cpu::lay_out_workspace(kernel.interface, {.header_bytes = sizeof(WorkspaceHeader),
                                                                                .vector_bytes = kYmmBytes,
                                                                                .scalar_slots = options.scalar_slots,
                                                                                .vector_slots = options.vector_slots});
  Assembler code(options.with_assembly);
  const Table<Block, Label> labels = add_block_labels(selected.function, code);
  Scheduler scheduler(kernel.interface, selected.stretches, layout, code, labels[selected.function.layout.front()]);
  Places places(selected, layout, code);
  Routines routines(code);
  MemoryEmitter memory(kernel.interface, layout, places, routines);

  scheduler.enter();
  BlockEmitter(places, labels, scheduler, memory).run(kernel.instruction_texts);
  scheduler.leave();
  memory.emit_slow_paths();
  routines.emit_all();

  kernel.workspace_size = layout.size;
  kernel.instructions = code.instruction_count();
  kernel.code = code.take_bytes();
  kernel.assembly = code.take_text();
}

}  // namespace tepui::x86
