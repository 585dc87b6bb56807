// Finds the values of wave code that are the same in each workgroup of a row, and that can be computed ahead of it.
//
// A value is *common* if every invocation computes it, and it follows from the invocation's index, the workgroup's ID
// along the other axes, and buffers as the workgroup finds them. In an outermost loop with an exact count of trips it
// may also follow from the counters. So computing it ahead can neither fail nor add work. Linear in the code times the
// depth of its loops.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "analyses/loops.hpp"
#include "wave/interface.hpp"

namespace tepui::cpu {

class CommonValues {
 public:
  struct Fact {
    const analyses::Loop* loop = nullptr;  ///< The one whose counters it follows.
    uint32_t uses = 0;
    bool is_live = false;
    bool is_common = false;
    bool follows_subgroup = false;
  };

  struct Counter {
    std::array<ir::Value, 2> inputs;  ///< Its first value and its step.
    bool subtracts = false;
  };

  /// `axis` is the ID that changes along a row.
  CommonValues(const ir::Module& module, const ir::Code& code, const wave::Interface& interface,
               const analyses::Loops& loops, wave::SystemValue axis);

  const Fact& operator[](ir::Value local) const { return facts_[local.index()]; }
  /// For a phi that is common.
  const Counter& counter(ir::Value phi) const { return counters_.at(phi); }
  /// What a common value is computed from.
  ir::Values inputs_of(ir::Value common) const;
  /// Roughly, the part of all that the shader executes which is loads and float arithmetic that are common.
  float share_of_work() const;

 private:
  void count_uses();
  void find_counters(const analyses::Loop& loop);
  bool may_be_common(ir::Value at) const;
  void derive(ir::Value at);

  const ir::Module& module_;
  const ir::Code& code_;
  const wave::Interface& interface_;
  const wave::SystemValue axis_;
  const std::vector<bool> may_load_early_;
  std::vector<Fact> facts_;
  std::map<ir::Value, Counter> counters_;
};

}  // namespace tepui::cpu
