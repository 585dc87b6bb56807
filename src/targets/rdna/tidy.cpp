// Removes what the blocks that stayed empty have left behind: jumps to jumps and to the next instruction, writes to
// EXEC that nothing sees, and branches around less work than they cost. A few linear walks.
#include <algorithm>

#include "targets/rdna/machine_code.hpp"

namespace tepui::rdna {
namespace {

using enum Mnemonic;

constexpr Field kExec = sgpr(Field::kExec, 2);
/// So many ALU instructions run faster without lanes than a branch around them does.
constexpr size_t kShortSkip = 8;
constexpr int kRounds = 3, kLongestThread = 16;

bool sets_only_exec(const Instruction& in) { return in.results[0].code == Field::kExec && is_scalar_alu(in.format()); }

class Tidier {
 public:
  explicit Tidier(Instructions& instructions) : all_(instructions) {}

  void run() {
    for (int round = 0; round < kRounds; ++round) {
      const bool has_branches = std::ranges::any_of(all_, is_branch, &Instruction::mnemonic);
      find_labels();
      thread_jumps();
      remove_unreachable();
      shorten_branches();
      remove_dead_exec_writes();
      const bool has_changed = std::erase_if(all_, [](const Instruction& in) { return in.mnemonic == none; }) != 0;
      if (!has_changed || !has_branches) break;
      positions_.clear();
    }
  }

 private:
  void find_labels() {
    for (size_t at = 0; at < all_.size(); ++at) {
      if (all_[at].mnemonic != label) continue;
      if (positions_.size() <= all_[at].immediate) positions_.resize(2 * all_[at].immediate + 1);
      positions_[all_[at].immediate] = at;
    }
  }

  /// The next instruction that runs, from `at` on.
  size_t next_real(size_t at) const {
    while (at < all_.size() && all_[at].format() == Format::Label) ++at;
    return at;
  }
  bool leads_to(size_t at, uint32_t target) const {
    return positions_[target] >= at && positions_[target] <= next_real(at);
  }

  /// From the back, so that a chain of forward jumps is followed once.
  void thread_jumps() {
    for (size_t at = all_.size(); at-- > 0;) {
      Instruction& branch = all_[at];
      for (int step = 0; is_branch(branch.mnemonic) && step < kLongestThread; ++step) {
        const Instruction& reached = all_[next_real(positions_[branch.immediate])];
        if (reached.mnemonic != s_branch && reached.mnemonic != branch.mnemonic) break;
        branch.immediate = reached.immediate;
      }
    }
  }

  void remove_unreachable() {
    std::vector<uint32_t> references(positions_.size());
    bool is_reached = true;
    // A label that only later code names has code before it that falls into it, or jumps into the loop.
    for (const Instruction& in : all_)
      if (is_branch(in.mnemonic) && &all_[positions_[in.immediate]] < &in) ++references[in.immediate];
    for (Instruction& in : all_) {
      const bool is_label = in.mnemonic == label;
      is_reached |= is_label && references[in.immediate] != 0;
      if (!is_reached || (is_label && references[in.immediate] == 0)) in.mnemonic = none;
      if (is_branch(in.mnemonic)) ++references[in.immediate];
      if (in.mnemonic == s_branch || in.mnemonic == s_endpgm) is_reached = false;
    }
  }

  bool is_short_skip(size_t from, uint32_t target) const {
    size_t count = 0;
    for (size_t at = from; at < positions_[target]; ++at) {
      const Format format = all_[at].format();
      if (format == Format::Label) continue;
      if ((!is_scalar_alu(format) && !is_vector_alu(format)) || all_[at].writes(kExec) ||
          is_saveexec(all_[at].mnemonic) || ++count > kShortSkip)
        return false;
    }
    return from <= positions_[target];
  }

  void shorten_branches() {
    for (size_t at = all_.size(); at-- > 0;) {
      Instruction& branch = all_[at];
      if (!is_branch(branch.mnemonic)) continue;
      size_t next = at + 1;
      while (next < all_.size() && all_[next].mnemonic == none) ++next;
      if (branch.mnemonic != s_branch && all_[next].mnemonic == s_branch && leads_to(next + 1, branch.immediate)) {
        branch.mnemonic = opposite_branch(branch.mnemonic);
        branch.immediate = all_[next].immediate;
        all_[next].mnemonic = none;
      }
      if (leads_to(at + 1, branch.immediate) ||
          (branch.mnemonic == s_cbranch_execz && is_short_skip(at + 1, branch.immediate)))
        branch.mnemonic = none;
    }
  }

  void remove_dead_exec_writes() {
    bool is_needed = false;
    Instruction* following = nullptr;  // With no label in between.
    for (size_t at = all_.size(); at-- > 0;) {
      Instruction& in = all_[at];
      if (in.mnemonic == none) continue;
      if (is_saveexec(in.mnemonic) && following && skip_empty_arm(in, *following)) is_needed = true;
      if (sets_only_exec(in) && !is_needed) {
        in.mnemonic = none;
        continue;
      }
      following = in.mnemonic == label ? nullptr : &in;
      // Half of a wave64's mask is set only by scans, with a constant.
      if (in.mnemonic == s_endpgm || (sets_only_exec(in) && in.sources[0].code != Field::kLiteral)) is_needed = false;
      if (in.mnemonic != s_endpgm && in.mnemonic != label)
        is_needed |= !is_scalar_alu(in.format()) || in.reads(kExec) || is_saveexec(in.mnemonic);
    }
  }

  /// Where an If's first arm is empty, goes straight to the lanes of the other.
  static bool skip_empty_arm(Instruction& save, Instruction& other_arm) {
    const uint32_t is_wide = save.results[0].size - 1U;
    const bool is_negated = save.mnemonic == s_andn1_saveexec_b32 + is_wide;
    const Mnemonic opposite = (is_negated ? s_and_b32 : s_andn2_b32) + is_wide;
    if (other_arm.mnemonic != opposite || !sets_only_exec(other_arm) || other_arm.sources[0] != save.results[0] ||
        other_arm.sources[1] != save.sources[0])
      return false;
    save.mnemonic = (is_negated ? s_and_saveexec_b32 : s_andn1_saveexec_b32) + is_wide;
    other_arm.mnemonic = none;
    return true;
  }

  Instructions& all_;
  std::vector<size_t> positions_;  ///< Of each label.
};

}  // namespace

void tidy(Instructions& instructions) { Tidier(instructions).run(); }

}  // namespace tepui::rdna
