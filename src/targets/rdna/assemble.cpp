// Lays out the instructions and resolves their branches. One that does not reach in 16 bits becomes a jump through VCC,
// which is dead between blocks. Linear.
#include <algorithm>

#include "targets/rdna/machine_code.hpp"

namespace tepui::rdna {
namespace {

using enum Mnemonic;

constexpr uint32_t kLongJumpWords = 5;
constexpr Field kVcc = sgpr(Field::kVcc, 2);

struct Layout {
  std::vector<uint32_t> words;
  std::vector<uint32_t> labels;                       ///< Where each is, in words.
  std::vector<std::pair<size_t, uint32_t>> branches;  ///< The index of each, and where it is.

  explicit Layout(const Instructions& instructions) {
    words.reserve(2 * instructions.size());
    for (const Instruction& in : instructions) {
      const auto here = static_cast<uint32_t>(words.size());
      if (in.mnemonic == label)
        labels.resize(std::max<size_t>(labels.size(), in.immediate + 1)), labels[in.immediate] = here;
      if (is_branch(in.mnemonic) || in.mnemonic == s_getpc_b64) branches.emplace_back(&in - instructions.data(), here);
      encode(in, words);
    }
  }

  /// From the end of a branch.
  int64_t distance(const Instruction& branch, uint32_t place) const {
    return int64_t{labels[branch.immediate]} - (place + 1);
  }
};

/// The indices of the branches that may not reach. It allows for every branch in between growing too, so that one round
/// is enough.
std::vector<size_t> far_branches(const Instructions& instructions, const Layout& layout) {
  std::vector<size_t> too_far;
  if (layout.words.size() <= INT16_MAX) return too_far;
  for (auto branch = layout.branches.begin(); branch != layout.branches.end(); ++branch) {
    const Instruction& in = instructions[branch->first];
    const auto at_target = std::ranges::lower_bound(layout.branches, layout.labels[in.immediate], {},
                                                    &std::pair<size_t, uint32_t>::second);
    if (std::abs(layout.distance(in, branch->second)) + (std::abs(at_target - branch) + 1) * kLongJumpWords > INT16_MAX)
      too_far.push_back(branch->first);
  }
  return too_far;
}

Instructions with_long_jumps(const Instructions& instructions, const Layout& layout,
                             const std::vector<size_t>& too_far) {
  constexpr size_t kAddedForEach = 5;
  Instructions result;
  result.reserve(instructions.size() + kAddedForEach * too_far.size());
  auto next_label = static_cast<uint32_t>(layout.labels.size());
  auto next_far = too_far.begin();
  for (size_t index = 0; index < instructions.size(); ++index) {
    const Instruction& in = instructions[index];
    if (next_far == too_far.end() || *next_far != index) {
      result.push_back(in);
      continue;
    }
    ++next_far;
    const auto branch = std::ranges::lower_bound(layout.branches, index, {}, &std::pair<size_t, uint32_t>::first);
    const bool is_backward = layout.distance(in, branch->second) < 0;
    if (in.mnemonic != s_branch) result.push_back({opposite_branch(in.mnemonic), {}, {}, next_label});
    result.push_back({s_getpc_b64, kVcc, {}, in.immediate});
    result.push_back({s_add_u32, kVcc.part(0), {kVcc.part(0), sgpr(Field::kLiteral)}});
    result.push_back({s_addc_u32, kVcc.part(1), {kVcc.part(1), *inline_constant(is_backward ? UINT32_MAX : 0)}});
    result.push_back({s_setpc_b64, {}, {kVcc}});
    result.push_back({label, {}, {}, next_label++});
  }
  return result;
}

}  // namespace

std::vector<uint32_t> assemble(Instructions& instructions) {
  Layout layout(instructions);
  if (const std::vector<size_t> too_far = far_branches(instructions, layout); !too_far.empty())
    layout = Layout(instructions = with_long_jumps(instructions, layout, too_far));
  for (const auto& [index, place] : layout.branches) {
    const auto distance = static_cast<uint32_t>(layout.distance(instructions[index], place));
    if (instructions[index].mnemonic == s_getpc_b64)
      layout.words[place + 2] = instructions[index + 1].literal = 4 * distance;
    else
      layout.words[place] = (layout.words[place] & 0xffff0000) | (distance & 0xffff);
  }
  return std::move(layout.words);
}

}  // namespace tepui::rdna
