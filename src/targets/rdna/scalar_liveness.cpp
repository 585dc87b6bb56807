#include "targets/rdna/scalar_liveness.hpp"

#include <algorithm>

namespace tepui::rdna {
namespace {

using enum Mnemonic;

/// Each walk gets past one more level of loops. After the last, all registers are taken to be live on back edges.
constexpr int kMostWalks = 5;

/// Whether all that it does is to write scalar registers that are followed, and perhaps SCC.
bool only_computes_scalars(const Instruction& in) {
  const Format format = in.format();
  if (format == Format::Sopc || format == Format::Vopc) return true;
  return is_scalar_alu(format) && in.results[0] && in.results[0].code != Field::kM0 && in.mnemonic != s_waitcnt_vscnt;
}

class LivenessWalker {
 public:
  LivenessWalker(const Instructions& instructions, Field exec)
      : all_(instructions), exec_(exec), result_(instructions.size()) {
    uint32_t label_count = 0;
    for (const Instruction& in : all_)
      if (in.mnemonic == label) label_count = std::max(label_count, in.immediate + 1);
    labels_.resize(label_count);
  }

  std::vector<ScalarLiveness> run() {
    for (int walks = 0; walks < kMostWalks; ++walks)
      if (walk()) return std::move(result_);
    for (Label& each : labels_) each.live.add_all();
    walk();
    return std::move(result_);
  }

 private:
  struct Label {
    ScalarSet live;
    bool is_awaited = false;  ///< This walk has used `live` for a branch, and has yet to come to the label.
  };

  /// Returns whether what it assumed of the heads of loops proved right.
  bool walk() {
    bool is_settled = true;
    for (Label& each : labels_) each.is_awaited = false;
    ScalarSet live;
    for (size_t at = all_.size(); at-- > 0;) {
      const Instruction& in = all_[at];
      if (in.mnemonic == s_branch || in.mnemonic == s_endpgm) live = {};
      if (is_branch(in.mnemonic)) {
        live.add(labels_[in.immediate].live);
        labels_[in.immediate].is_awaited = true;
      }
      result_[at] = {.after = live, .is_dead = is_dead(at, live)};
      if (in.mnemonic == label) {
        Label& own = labels_[in.immediate];
        if (own.is_awaited && own.live != live) is_settled = false;
        own.live = live;
      } else if (!result_[at].is_dead) {
        step_back(in, live);
      }
    }
    return is_settled;
  }

  bool is_dead(size_t at, const ScalarSet& live) const {
    const Instruction& in = all_[at];
    if (!only_computes_scalars(in) || live.overlaps(in.results[0])) return false;
    if (is_saveexec(in.mnemonic) && live.overlaps(exec_)) return false;
    return !reads_scc(all_[at + 1].mnemonic) || result_[at + 1].is_dead;
  }

  void step_back(const Instruction& in, ScalarSet& live) const {
    for (const Field result : in.results) live.remove(result);
    for (const Field source : in.used()) live.add(source);
    const Format format = in.format();
    const bool ignores_exec = is_scalar_alu(format) ? !is_saveexec(in.mnemonic) : format == Format::Smem;
    const bool branches_without_exec =
        is_branch(in.mnemonic) && in.mnemonic != s_cbranch_execz && in.mnemonic != s_cbranch_execnz;
    if (!ignores_exec && !branches_without_exec && in.mnemonic != s_endpgm) live.add(exec_);
  }

  const Instructions& all_;
  const Field exec_;
  std::vector<ScalarLiveness> result_;
  std::vector<Label> labels_;
};

}  // namespace

std::vector<ScalarLiveness> find_scalar_liveness(const Instructions& instructions, Field exec) {
  return LivenessWalker(instructions, exec).run();
}

}  // namespace tepui::rdna
