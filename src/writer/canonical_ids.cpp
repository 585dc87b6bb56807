#include "writer/canonical_ids.hpp"

#include <algorithm>
#include <numeric>

#include "support/limits.hpp"

namespace tepui::writer {
namespace {

constexpr size_t kFirstInstruction = 5, kBoundPosition = 3;

uint32_t mixed(uint32_t hash, uint32_t word) {
  constexpr uint32_t kOddMultiplier = 0x9e3779b1;
  hash = (hash ^ word) * kOddMultiplier;
  return hash ^ hash >> 15;
}

/// Hands out the numbers below a limit. One that is taken gives way to the next that is free.
class IdPool {
 public:
  explicit IdPool(uint32_t limit) : next_free_(limit) {
    std::iota(next_free_.begin(), next_free_.end(), 0U);
    take(0);
  }

  uint32_t take(uint32_t hash) {
    auto id = static_cast<uint32_t>(hash % next_free_.size());
    while (next_free_[id] != id) id = next_free_[id] = next_free_[next_free_[id]];
    next_free_[id] = static_cast<uint32_t>((id + size_t{1}) % next_free_.size());
    return id;
  }

 private:
  std::vector<uint32_t> next_free_;  // a forest whose roots are free
};

class IdChooser {
 public:
  IdChooser(std::span<const uint32_t> words, const std::vector<bool>& is_id)
      : words_(words), is_id_(is_id), hashes_(words[kBoundPosition]), chosen_(words[kBoundPosition]) {
    for (size_t at = kFirstInstruction; at < words.size(); at += length_at(at)) starts_.push_back(at);
  }

  /// The new ID for each old one.
  std::vector<uint32_t> choose() && {
    // Most modules share the least range. It has room to spare, so that few IDs give way.
    constexpr uint32_t kLeastRange = 1 << 13;
    uint32_t range = kLeastRange;
    while (range < 2 * chosen_.size() && range < limits::kIdBound) range = std::min(2 * range, limits::kIdBound);
    IdPool pool(std::max<uint32_t>(range, static_cast<uint32_t>(chosen_.size()) + 1));

    bool is_in_function = false;
    for (size_t index = 0; index < starts_.size(); ++index) {
      const size_t at = starts_[index];
      const spv::Op opcode = opcode_at(at);
      if (opcode == spv::Op::OpName || opcode == spv::Op::OpDecorate)
        hashes_[words_[at + 1]] = hash_of(at, hashes_[words_[at + 1]]);
      is_in_function = is_in_function || opcode == spv::Op::OpFunction;
      const ir::Op op = ir::core_op(static_cast<uint32_t>(opcode));
      if (op == ir::Op::Count || !is(op, ir::Trait::HasResult)) continue;
      const uint32_t id = words_[at + (is(op, ir::Trait::HasType) ? 2 : 1)];
      hashes_[id] = is_in_function && opcode != spv::Op::OpFunction ? hash_of_window(index) : hash_of(at, hashes_[id]);
      chosen_[id] = pool.take(hashes_[id]);
    }
    return std::move(chosen_);
  }

 private:
  size_t length_at(size_t at) const { return words_[at] >> spv::WordCountShift; }
  spv::Op opcode_at(size_t at) const { return spv::Op(words_[at] & spv::OpCodeMask); }

  /// An ID counts by what is known so far of what it stands for.
  uint32_t hash_of(size_t at, uint32_t hash) const {
    for (size_t word = at; word < at + length_at(at); ++word)
      hash = mixed(hash, is_id_[word] ? hashes_[words_[word]] : words_[word]);
    return hash;
  }

  uint32_t hash_of_window(size_t index) const {
    constexpr size_t kReach = 2;
    uint32_t hash = 0;
    for (size_t near = index - std::min(index, kReach); near <= index + kReach && near < starts_.size(); ++near)
      hash = mixed(hash, words_[starts_[near]]);
    return hash;
  }

  std::span<const uint32_t> words_;
  const std::vector<bool>& is_id_;
  std::vector<size_t> starts_;  // of the instructions
  std::vector<uint32_t> hashes_, chosen_;
};

}  // namespace

Binary write_with_canonical_ids(ir::Module& module, ScopeForm form) {
  // The words that are IDs are those that differ when the numbering starts one later.
  ir::Module copy = module;
  const Binary later = write(copy, form, 2);
  Binary binary = write(module, form);
  TEPUI_ASSERT(later.words.size() == binary.words.size());
  std::vector<bool> is_id(binary.words.size());
  for (size_t at = kFirstInstruction; at < is_id.size(); ++at) is_id[at] = binary.words[at] != later.words[at];

  const std::vector<uint32_t> chosen = IdChooser(binary.words, is_id).choose();
  for (size_t at = kFirstInstruction; at < is_id.size(); ++at) {
    if (!is_id[at]) continue;
    binary.words[at] = chosen[binary.words[at]];
    TEPUI_ASSERT(binary.words[at] != 0);
  }
  binary.words[kBoundPosition] = std::ranges::max(chosen) + 1;
  return binary;
}

}  // namespace tepui::writer
