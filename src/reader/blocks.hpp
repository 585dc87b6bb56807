// The CFG of a function in the input, with what its merge instructions leave unsaid.
#pragma once

#include <vector>

#include "analyses/dominance.hpp"
#include "reader/decoder.hpp"

namespace tepui::reader {

struct Block {
  uint32_t label = 0;
  Encoded first, merge_instruction, terminator;
  BlockId merge, continue_target;  ///< A selection header has the first, a loop header both.
  uint32_t predecessors = 0;       ///< Distinct ones.
  BlockId last_predecessor;
  bool is_declared_join = false;  ///< A merge block, a continue target or a case.
  /// The joins that no instruction declares and that this block dominates immediately, in reverse postorder.
  std::vector<BlockId> joins;
};

struct SwitchCase {
  BlockId target;
  std::vector<uint32_t> literals;  ///< As in ir::Op::Case.
  bool falls_through = false;
};

class Blocks {
 public:
  /// `start` is the OpFunction.
  Blocks(Decoder& decoder, const ir::Module& module, Encoded start);

  const Block& operator[](BlockId block) const { return blocks_[block]; }
  size_t size() const { return blocks_.size(); }
  Encoded function_end() const { return end_; }
  BlockId labelled(uint32_t label) const;
  /// One for each target of the OpSwitch that ends `header`, so that a case falls through to the next one only.
  std::vector<SwitchCase> cases(BlockId header) const;

 private:
  void split(Encoded start);
  bool is_wide(ir::Type type) const;
  uint32_t literal_words(Encoded switch_instruction) const;
  template <class Visit>
  void for_each_successor(BlockId block, Visit visit) const;
  void find_undeclared_joins();

  Decoder& decoder_;
  const ir::Module& module_;
  Encoded end_;
  Table<BlockId, Block> blocks_;
  Graph graph_;  // with edges from headers to their merges and continue targets; only if it is needed
  analyses::Dominance dominance_;
};

}  // namespace tepui::reader
