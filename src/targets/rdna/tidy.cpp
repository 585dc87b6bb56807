// Removes what the blocks that stayed empty have left behind: jumps to jumps and to the next instruction, writes to
// EXEC that nothing sees, and branches around less work than they cost. A few linear walks, most of them over the
// labels and branches alone.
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
    close_gaps();
    for (int round = 0; round < kRounds; ++round) {
      const bool had_branches = has_branches_;
      thread_jumps();
      remove_unreachable();
      shorten_branches();
      if (writes_exec_) remove_dead_exec_writes();
      if (!has_gaps_) break;
      close_gaps();
      if (!had_branches) break;
    }
  }

 private:
  void remove(Instruction& in) {
    in.mnemonic = none;
    has_gaps_ = true;
  }

  /// Drops what has been removed, and surveys the rest.
  void close_gaps() {
    controls_.clear();
    has_gaps_ = has_branches_ = writes_exec_ = false;
    uint32_t kept = 0;
    for (const Instruction& in : all_) {
      if (in.mnemonic == none) continue;
      writes_exec_ |= in.results[0].code == Field::kExec;
      has_branches_ |= is_branch(in.mnemonic);
      if (in.mnemonic == label || is_branch(in.mnemonic) || in.mnemonic == s_endpgm) controls_.push_back(kept);
      if (in.mnemonic == label) {
        if (positions_.size() <= in.immediate) positions_.resize(2 * in.immediate + 1);
        positions_[in.immediate] = kept;
      }
      if (&all_[kept] != &in) all_[kept] = in;
      ++kept;
    }
    all_.resize(kept);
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
    for (size_t index = controls_.size(); index-- > 0;) {
      Instruction& branch = all_[controls_[index]];
      for (int step = 0; is_branch(branch.mnemonic) && step < kLongestThread; ++step) {
        const Instruction& reached = all_[next_real(positions_[branch.immediate])];
        if (reached.mnemonic != s_branch && reached.mnemonic != branch.mnemonic) break;
        branch.immediate = reached.immediate;
      }
    }
  }

  void remove_unreachable() {
    references_.assign(positions_.size(), 0);
    // A label that only later code names has code before it that falls into it, or jumps into the loop.
    for (const uint32_t at : controls_)
      if (is_branch(all_[at].mnemonic) && positions_[all_[at].immediate] < at) ++references_[all_[at].immediate];
    for (size_t index = 0; index < controls_.size(); ++index) {
      Instruction& in = all_[controls_[index]];
      if (in.mnemonic == label && references_[in.immediate] == 0) remove(in);
      if (is_branch(in.mnemonic)) ++references_[in.immediate];
      if (in.mnemonic != s_branch && in.mnemonic != s_endpgm) continue;
      for (size_t at = controls_[index] + 1; at < all_.size(); ++at) {
        if (all_[at].mnemonic == label && references_[all_[at].immediate] != 0) break;
        remove(all_[at]);
      }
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
    for (size_t index = controls_.size(); index-- > 0;) {
      const size_t at = controls_[index];
      Instruction& branch = all_[at];
      if (!is_branch(branch.mnemonic)) continue;
      size_t next = at + 1;
      while (next < all_.size() && all_[next].mnemonic == none) ++next;
      if (branch.mnemonic != s_branch && all_[next].mnemonic == s_branch && leads_to(next + 1, branch.immediate)) {
        branch.mnemonic = opposite_branch(branch.mnemonic);
        branch.immediate = all_[next].immediate;
        remove(all_[next]);
      }
      if (leads_to(at + 1, branch.immediate) ||
          (branch.mnemonic == s_cbranch_execz && is_short_skip(at + 1, branch.immediate)))
        remove(branch);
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
        remove(in);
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
  bool skip_empty_arm(Instruction& save, Instruction& other_arm) {
    const uint32_t is_wide = save.results[0].size - 1U;
    const bool is_negated = save.mnemonic == s_andn1_saveexec_b32 + is_wide;
    const Mnemonic opposite = (is_negated ? s_and_b32 : s_andn2_b32) + is_wide;
    if (other_arm.mnemonic != opposite || !sets_only_exec(other_arm) || other_arm.sources[0] != save.results[0] ||
        other_arm.sources[1] != save.sources[0])
      return false;
    save.mnemonic = (is_negated ? s_and_saveexec_b32 : s_andn1_saveexec_b32) + is_wide;
    remove(other_arm);
    return true;
  }

  Instructions& all_;
  std::vector<uint32_t> controls_;    ///< The positions of the labels, the branches and s_endpgm.
  std::vector<uint32_t> positions_;   ///< Of each label.
  std::vector<uint32_t> references_;  ///< To each label.
  bool has_gaps_ = false, has_branches_ = false, writes_exec_ = false;
};

}  // namespace

void tidy(Instructions& instructions) { Tidier(instructions).run(); }

}  // namespace tepui::rdna
