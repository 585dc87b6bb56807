// Divergence analysis of wave code: which values are the same in all lanes, which step evenly from lane to lane, and
// at which constructs' ends lanes must wait for each other. After Sampaio, de Souza, Collange and Pereira, "Divergence
// Analysis" (2013), with strides known at compile time.
//
// A value is *uniform*, *affine* or *varying*. Its operands decide which (lane_facts.hpp), except at a phi: lanes that
// went different ways bring different operands, so a phi that mixes them is varying even if each operand is uniform.
// Loop-closed form does the work of the paper's gating functions. A value that is uniform in a loop leaves it through a
// phi, which is varying if lanes leave at different times.
//
// A construct *gathers* if it is an If that splits the lanes, or if an Exit to it leaves a construct in which other
// lanes may be waiting. The exiting lanes cannot then jump, since the wave must first serve those others.
//
// It is one forward walk, which starts from the best case and goes round each loop until its phis settle, a bounded
// number of times.
#pragma once

#include <vector>

#include "analyses/lane_facts.hpp"
#include "ir/module.hpp"

namespace tepui::analyses {

class Divergence {
 public:
  using Fact = LaneFact;

  struct Construct {
    uint32_t exits = 0;         ///< How many Exits lead to its end.
    bool splits = false;        ///< It is an If whose condition is not uniform.
    bool gathers = false;       ///< Some lanes may reach its end while others have yet to.
    bool is_escaped = false;    ///< Lanes may leave it for an outer construct's end.
    bool exit_in_loop = false;  ///< An Exit to it lies in a loop within it, or it is that loop, so may be taken often.
    /// For a Loop, the outermost construct, itself included, that gathers lanes from inside it. None if no lane ever
    /// leaves it before the others.
    ir::Value outermost_gathering;
  };

  /// Given the `ranges` of the words, and at most LanePatterns::kMaxLanes, it also finds values that are none of the
  /// three: see lane_patterns.hpp.
  Divergence(const ir::Module& module, const ir::Code& code, uint32_t lanes, WordRanges* ranges = nullptr);

  Fact operator[](ir::Value value) const { return facts_[value]; }
  /// From lane 0 to each lane, for a value that is not varying.
  LanePatterns::Distances distances(ir::Value value) const { return facts_.patterns().distances(facts_[value]); }
  const Construct& construct(ir::Value header) const { return constructs_[construct_index_[header.index()]]; }

 private:
  struct OpenConstruct {
    ir::Value header;
    uint32_t rounds = 0;
    uint32_t gatherers_at_start = 0;  ///< The value of `gatherers_found_` when this round began.
  };

  Construct& construct_at(ir::Value header) { return constructs_[construct_index_[header.index()]]; }
  void enter(ir::Value header, bool is_first_visit);
  void take_exit(ir::Value target, bool is_first_visit);
  bool take_back_edge(OpenConstruct& loop);
  void leave(ir::Value end);

  const ir::Code& code_;
  LaneFacts facts_;
  std::vector<Construct> constructs_;
  std::vector<uint32_t> construct_index_;  ///< By the position of the header.
  std::vector<OpenConstruct> open_;
  /// How many constructs an Exit has shown to gather. An If that splits is not counted, since that is known before any
  /// Exit within it is seen.
  uint32_t gatherers_found_ = 0;
};

}  // namespace tepui::analyses
