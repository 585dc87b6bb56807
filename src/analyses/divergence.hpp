// Divergence analysis of wave code: which values are the same in all lanes, which step evenly from lane to lane, and
// at which constructs' ends lanes must wait for each other.
//
// After Sampaio, de Souza, Collange and Pereira, "Divergence Analysis" (2013), with strides known at compile time.
// Loop-closed form does the work of their gating functions: a value that is uniform in a loop leaves it through a phi,
// which is varying if lanes leave at different times. The known low zero bits of lane 0's value let `id / 32` be
// uniform, `id % 32` affine and `id < 64` uniform. One forward walk, which goes round each loop a bounded number of
// times.
#pragma once

#include <vector>

#include "ir/module.hpp"

namespace tepui::analyses {

class Divergence {
 public:
  /// Unless it is varying, a word in lane n is that of lane 0 plus n times `stride`, modulo 2^32.
  struct Fact {
    uint32_t stride = 0;
    uint8_t zeros = 0;  ///< Low bits that are zero in lane 0.
    bool varying = false;

    bool is_uniform() const { return !varying && stride == 0; }
    friend bool operator==(Fact, Fact) = default;
  };

  struct Construct {
    uint32_t exits = 0;       ///< To its own end.
    bool splits = false;      ///< An If whose condition is not uniform.
    bool gathers = false;     ///< Some lanes may reach its end while others have yet to.
    bool is_escaped = false;  ///< Lanes may leave it for an outer construct's end.
    bool exit_in_loop = false;
    /// For a Loop, the outermost construct, itself included, that gathers lanes from inside it. None if no lane ever
    /// leaves it before the others.
    ir::Value outermost_gathering;
  };

  Divergence(const ir::Module& module, const ir::Code& code, uint32_t lanes);

  Fact operator[](ir::Value value) const;
  const Construct& construct(ir::Value header) const { return constructs_[facts_[header.index()].stride]; }

 private:
  struct Open {
    ir::Value header;
    uint32_t rounds = 0;
    uint32_t changes = 0;  ///< The count when this round began.
  };

  Construct& at(ir::Value header) { return constructs_[facts_[header.index()].stride]; }
  void open(ir::Value header, bool is_first_visit);
  void exit(ir::Value target, bool is_first_visit);
  bool goes_round_again(Open& loop);
  void join(ir::Value end);
  Fact derive(const ir::Inst& inst) const;
  Fact derive_integer(const ir::Inst& inst) const;
  Fact derive_less(ir::Value left, ir::Value right) const;
  uint32_t lane_bits(Fact fact) const;

  const ir::Module& module_;
  const ir::Code& code_;
  uint32_t lanes_;
  std::vector<Fact> facts_;  ///< A construct's header has its index in place of a stride.
  std::vector<Construct> constructs_;
  std::vector<Open> open_;
  uint32_t changes_ = 0;  ///< Of the `gathers` flags.
};

}  // namespace tepui::analyses
