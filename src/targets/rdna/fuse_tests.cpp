// Joins comparisons with the changes to EXEC and the branches that they are for, once it is known which masks nothing
// else reads:
//
//   v_cmp_lt s0, a, b;  v_cmp_lt s1, c, d;  s_and s0, s1;  s_and exec, s0       v_cmpx_lt a, b;  v_cmpx_lt c, d
//   s_mov exec, s3;  ...  v_cmp_lt s2, a, b;  s_and_saveexec s3, s2            s_mov exec, s3;  ...  v_cmpx_lt a, b
//   v_cmp_lt s0, a, b;  s_and vcc, s0, exec;  s_cbranch_scc1                   v_cmp_lt vcc, a, b;  s_cbranch_vccnz
//   s_and s0, a, b;  s_cmp_lg s0, 0                                            s_and s0, a, b
//
// It also drops dead scalar instructions and repeated tests. One forward walk, which rewrites the end of what it has
// kept. The hazards of v_cmpx are those of gfx1010 only.
#include <algorithm>

#include "targets/rdna/machine_code.hpp"
#include "targets/rdna/scalar_liveness.hpp"

namespace tepui::rdna {
namespace {

using enum Mnemonic;

/// These set SCC to whether their result is not zero.
constexpr Mnemonic kTestingTheirResult[] = {s_and_b32,  s_or_b32,   s_xor_b32, s_andn2_b32, s_lshl_b32,
                                            s_lshr_b32, s_ashr_i32, s_bfe_u32, s_bfe_i32};

class TestFuser {
 public:
  TestFuser(Instructions& instructions, uint32_t lanes)
      : all_(instructions),
        exec_(sgpr(Field::kExec, lanes / 32)),
        vcc_(sgpr(Field::kVcc, lanes / 32)),
        liveness_(find_scalar_liveness(instructions, exec_)) {}

  void run() {
    for (at_ = 0; at_ < all_.size(); ++at_) {
      if (liveness_[at_].is_dead) continue;
      const Instruction in = all_[at_];
      if (!fuse_narrowing(in) && !fuse_vector_test(in) && !fuse_test_for_zero(in)) keep(in);
      note_copy_of_exec(in);
    }
    all_.resize(kept_);
  }

 private:
  /// The lanes of a mask, or all the others.
  struct Lanes {
    Field mask;
    bool is_inverted = false;
  };

  Mnemonic wide(Mnemonic mnemonic) const { return mnemonic + (exec_.size - 1U); }
  bool dies(Field registers) const { return !liveness_[at_].after.overlaps(registers); }
  void keep(const Instruction& in) { all_[kept_++] = in; }
  /// Whether the instruction at that place is a vector comparison whose result is `mask`.
  bool compares_into(size_t place, Field mask) const {
    return all_[place].format() == Format::Vopc && all_[place].results[0] == mask;
  }

  void note_copy_of_exec(const Instruction& in) {
    if (in.mnemonic == wide(s_mov_b32) && in.results[0] == exec_ && in.sources[0].is_register())
      copy_of_exec_ = in.sources[0];
    else if (in.mnemonic == label || in.writes(exec_) || in.writes(copy_of_exec_) || is_saveexec(in.mnemonic))
      copy_of_exec_ = {};
  }

  // Changes to EXEC

  /// Takes an instruction that leaves only some of the active lanes active, and may save EXEC first.
  bool fuse_narrowing(const Instruction& in) {
    const bool saves = in.mnemonic == wide(s_and_saveexec_b32) || in.mnemonic == wide(s_andn1_saveexec_b32);
    const bool narrows = (in.mnemonic == wide(s_and_b32) || in.mnemonic == wide(s_andn2_b32)) &&
                         in.results[0] == exec_ && in.sources[0] == exec_;
    Lanes lanes = {.mask = in.sources[saves ? 0 : 1],
                   .is_inverted = in.mnemonic == wide(s_andn1_saveexec_b32) || in.mnemonic == wide(s_andn2_b32)};
    if ((!saves && !narrows) || !lanes.mask.is_register()) return false;
    const bool must_save = saves && !dies(in.results[0]) && in.results[0] != copy_of_exec_;

    const size_t first = first_absorbed(lanes, must_save ? in.results[0] : Field());
    const size_t comparisons = (kept_ - first + 1) / 2;
    if (must_save && comparisons < 2) return false;

    FixedVector<Instruction, kMostComparisons> fused;
    for (size_t place = first; place < kept_; ++place)
      if (all_[place].format() == Format::Vopc) fused.push_back(all_[place]);
    kept_ = first;
    if (must_save) keep_for(in, {wide(s_mov_b32), in.results[0], {exec_}});
    for (Instruction& comparison : fused) {
      comparison.results[0] = exec_;
      if (lanes.is_inverted) comparison.mnemonic = opposite_comparison(comparison.mnemonic);
      keep(comparison);
    }
    if (lanes.mask) narrow_exec(in, lanes);
    return true;
  }

  /// Gives the place from which on the kept instructions only compute `lanes`, as comparisons that must all hold or all
  /// fail. It leaves in `lanes` the mask that they are combined with, if there is one. They must not touch `saved`.
  size_t first_absorbed(Lanes& lanes, Field saved) const {
    // A saveexec may put its result where its mask was.
    const auto is_spent = [&](Field mask) { return dies(mask) || mask == saved; };
    const Mnemonic joins = wide(lanes.is_inverted ? s_or_b32 : s_and_b32);
    size_t first = kept_;
    const auto is_read_later = [&](size_t place, Field mask) {
      return std::any_of(&all_[place + 1], &all_[kept_],
                         [&](const Instruction& later) { return later.format() == Format::Vopc && later.reads(mask); });
    };
    const auto can_absorb = [&](size_t place, Field mask) {
      return compares_into(place, mask) && is_spent(mask) && !all_[place].reads(saved) && !is_read_later(place, mask);
    };
    for (size_t count = 0; count < kMostComparisons && first != 0; ++count) {
      if (can_absorb(first - 1, lanes.mask)) {
        lanes.mask = {};
        return first - 1;
      }
      const Instruction& last = all_[first - 1];
      const bool is_join = last.mnemonic == joins && last.results[0] == lanes.mask && is_spent(lanes.mask) &&
                           first >= 2 && !is_read_later(first - 1, lanes.mask);
      if (!is_join) break;
      const size_t compared = all_[first - 2].results[0] == last.sources[0] ? 0 : 1;
      const Field other = last.sources[1 - compared];
      const bool other_is_kept = other.code < Field::kVcc && other != last.sources[compared] &&
                                 (!other.overlaps(saved) || (first >= 3 && can_absorb(first - 3, other)));
      if (!can_absorb(first - 2, last.sources[compared]) || !other_is_kept) break;
      if (other.overlaps(saved) && count + 1 == kMostComparisons) break;
      lanes.mask = other;
      first -= 2;
    }
    return first;
  }

  void narrow_exec(const Instruction& original, Lanes lanes) {
    Field from = exec_;
    const bool follows_restore =
        kept_ != 0 && all_[kept_ - 1].mnemonic == wide(s_mov_b32) && all_[kept_ - 1].results[0] == exec_;
    if (follows_restore && lanes.mask != exec_) from = all_[--kept_].sources[0];
    keep_for(original, {wide(lanes.is_inverted ? s_andn2_b32 : s_and_b32), exec_, {from, lanes.mask}});
  }

  void keep_for(const Instruction& original, Instruction replacement) {
    replacement.origin = original.origin;
    keep(replacement);
  }

  // Tests

  /// A comparison clears the bits of inactive lanes, so a branch can look at its result as it is.
  bool fuse_vector_test(const Instruction& in) {
    const bool tests_mask = in.mnemonic == wide(s_and_b32) && in.results[0] == vcc_ && in.sources[1] == exec_;
    if (!tests_mask || kept_ == 0 || !compares_into(kept_ - 1, in.sources[0]) || !dies(in.sources[0])) return false;
    Instruction& branch = all_[at_ + 1];
    if (branch.mnemonic != s_cbranch_scc0 && branch.mnemonic != s_cbranch_scc1) return false;
    branch.mnemonic = branch.mnemonic == s_cbranch_scc0 ? s_cbranch_vccz : s_cbranch_vccnz;
    all_[kept_ - 1].results[0] = vcc_;
    return true;
  }

  bool fuse_test_for_zero(const Instruction& in) {
    const bool tests_for_zero =
        (in.mnemonic == s_cmp_lg_u32 || in.mnemonic == s_cmp_eq_u32) && in.sources[1].code == Field::kZero;
    if (!tests_for_zero || kept_ == 0) return false;
    const Instruction& last = all_[kept_ - 1];
    if (last.results[0] != in.sources[0] || std::ranges::count(kTestingTheirResult, last.mnemonic) == 0) return false;
    if (in.mnemonic == s_cmp_lg_u32) return true;

    Instruction& reader = all_[at_ + 1];
    if (reader.mnemonic == s_addc_u32) return false;
    if (is_branch(reader.mnemonic))
      reader.mnemonic = opposite_branch(reader.mnemonic);
    else
      std::swap(reader.sources[0], reader.sources[1]);
    return true;
  }

  static constexpr size_t kMostComparisons = 6;

  Instructions& all_;
  const Field exec_, vcc_;
  const std::vector<ScalarLiveness> liveness_;
  size_t at_ = 0;
  size_t kept_ = 0;  ///< The result so far is at the start of `all_`.
  Field copy_of_exec_;
};

void remove_repeated_tests(Instructions& instructions) {
  const Instruction* known = nullptr;  // What SCC holds.
  for (Instruction& in : instructions) {
    const bool is_test =
        in.format() == Format::Sopc || (in.format() == Format::Sop2 && in.results[0].code == Field::kVcc);
    const bool keeps_scc = (!is_scalar_alu(in.format()) && in.mnemonic != label) || in.mnemonic == s_cselect_b32 ||
                           in.mnemonic == s_cselect_b64 || in.mnemonic == s_mov_b32;
    if (is_test && known && in == *known)
      in.mnemonic = none;
    else if (is_test)
      known = &in;
    else if (known && (!keeps_scc || known->reads(in.results[0]) || known->reads(in.results[1])))
      known = nullptr;
  }
  std::erase_if(instructions, [](const Instruction& in) { return in.mnemonic == none; });
}

}  // namespace

void fuse_tests(Instructions& instructions, uint32_t lanes) {
  TestFuser(instructions, lanes).run();
  remove_repeated_tests(instructions);
}

}  // namespace tepui::rdna
