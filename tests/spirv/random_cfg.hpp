// Random structured control flow, in forms that GLSL front ends never write: branches without merges, joins before the
// merge block, fall-through in any order, continue constructs, phis everywhere, and values that leave their construct.
#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

namespace tepui::test {

/// Each block mixes its number into a hash, and branches on that. A shader leaves the hash in its word of binding 0.
class RandomCfg {
 public:
  explicit RandomCfg(uint32_t seed);

  std::string assembly() const;
  /// What the shader makes of `hash`, by walking the blocks.
  uint32_t run(uint32_t hash) const;

 private:
  static constexpr int kNone = -1;
  struct Block {
    std::vector<int> targets;  ///< None for a return, two for a condition, more for a switch with its default first.
    int merge = kNone, continue_target = kNone;
    int earlier = kNone;      ///< A dominator whose hash it mixes in too.
    bool burns_fuel = false;  ///< It takes its second target once the fuel is spent.
  };
  /// Where a statement may jump to.
  struct Exits {
    int loop_merge = kNone, continue_target = kNone, switch_merge = kNone;
    bool may_return = true;
  };

  int add();
  uint32_t below(uint32_t bound) { return random_() % bound; }
  // Each of these fills the open block `at`, and returns the open block that follows.
  int statements(int at, Exits exits, int depth);
  int guard(int at, Exits exits);
  int selection(int at, Exits exits, int depth);
  int cases(int at, Exits exits, int depth);
  int loop(int at, Exits exits, int depth);

  std::mt19937 random_;
  std::vector<Block> blocks_;
};

}  // namespace tepui::test
