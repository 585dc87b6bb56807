// Mutation by instruction and by word. Changing bytes at random nearly always breaks a length or an ID, which the
// reader refuses at once. These changes leave modules that are almost right, and so reach the passes and the targets.
#include <algorithm>
#include <random>

#include "ir/grammar.hpp"
#include "support/system/files.hpp"
#include "targets.hpp"

namespace tepui::fuzz {
namespace {

class Mutator {
 public:
  Mutator(const std::vector<uint32_t>& words, uint32_t seed) : random_(seed) {
    std::copy_n(words.begin(), std::min(words.size(), header_.size()), header_.begin());
    for (size_t at = header_.size(); at < words.size(); at += instructions_.back().size()) {
      const size_t size = std::clamp<size_t>(words[at] >> 16, 1, words.size() - at);
      instructions_.emplace_back(&words[at], &words[at] + size);
    }
  }

  std::vector<uint32_t> run() {
    for (uint32_t count = below(4) == 0 ? 2 : 1; count > 0 && !instructions_.empty(); --count) change();
    std::vector<uint32_t> words(header_.begin(), header_.end());
    for (Instruction& instruction : instructions_) {
      instruction[0] = static_cast<uint32_t>(instruction.size()) << 16 | opcode(instruction);
      words.insert(words.end(), instruction.begin(), instruction.end());
    }
    return words;
  }

 private:
  using Instruction = std::vector<uint32_t>;
  static constexpr size_t kGenerator = 2, kBound = 3;

  static uint32_t opcode(const Instruction& instruction) { return instruction[0] & 0xffff; }

  /// 0 if it has none.
  static size_t result_position(const Instruction& instruction) {
    const ir::Op op = ir::core_op(opcode(instruction));
    if (op == ir::Op::Count || !is(op, ir::Trait::HasResult)) return 0;
    const size_t position = is(op, ir::Trait::HasType) ? 2 : 1;
    return position < instruction.size() ? position : 0;
  }

  uint32_t below(size_t limit) { return static_cast<uint32_t>(random_() % std::max<size_t>(limit, 1)); }

  /// The result of an instruction before `index`, often a near one.
  uint32_t earlier_result(size_t index) {
    for (size_t at = below(2) == 0 ? below(index) : index - std::min<size_t>(index, 1 + below(8)); at > 0; --at)
      if (const size_t position = result_position(instructions_[at])) return instructions_[at][position];
    return 1;
  }

  /// Another result of the opcode that defines `id`: a type for a type, a label for a label.
  uint32_t result_like(uint32_t id) {
    const auto result = [](const Instruction& instruction) {
      return result_position(instruction) == 0 ? 0 : instruction[result_position(instruction)];
    };
    const auto definition = std::ranges::find(instructions_, id, result);
    if (definition == instructions_.end()) return id + 1;
    std::vector<uint32_t> alike;
    for (const Instruction& instruction : instructions_)
      if (opcode(instruction) == opcode(*definition)) alike.push_back(result(instruction));
    return alike[below(alike.size())];
  }

  uint32_t edge_number() {
    const uint32_t power = 1U << below(32);
    const uint32_t numbers[] = {below(5), below(64), power, power - 1, 0 - below(3)};
    return numbers[below(std::size(numbers))];
  }

  void change() {
    const size_t index = below(instructions_.size());
    Instruction& instruction = instructions_[index];
    size_t position = 1 + below(instruction.size() - 1);
    if (position == result_position(instruction)) ++position;
    uint32_t& word = instruction[std::min(position, instruction.size() - 1)];
    switch (below(16)) {
      case 0:
      case 1:
      case 2: word = earlier_result(index); break;
      case 3:
      case 4:
      case 5: word = result_like(word); break;
      case 6:
      case 7: word = edge_number(); break;
      case 8: word += below(9) - 4; break;
      case 9: instruction[0] += below(17) - 8; break;
      case 10: instruction[0] = ir::info(ir::Op(below(static_cast<size_t>(ir::Op::Count)))).number; break;
      case 11: instruction.resize(std::max<size_t>(instruction.size() + below(4) - 1, 1), earlier_result(index)); break;
      case 12: instructions_.erase(instructions_.begin() + static_cast<ptrdiff_t>(index)); break;
      case 13: std::swap(instruction, instructions_[std::min(index + 1 + below(3), instructions_.size() - 1)]); break;
      case 14: insert_copy(instruction); break;
      default: header_[kGenerator] = below(UINT32_MAX);
    }
  }

  void insert_copy(Instruction copy) {
    if (const size_t position = result_position(copy)) copy[position] = header_[kBound]++;
    instructions_.insert(instructions_.begin() + below(instructions_.size()), std::move(copy));
  }

  std::minstd_rand random_;
  std::array<uint32_t, 5> header_ = {};
  std::vector<Instruction> instructions_;
};

}  // namespace

std::vector<uint32_t> words_in(std::string_view bytes) {
  std::vector<uint32_t> words(bytes.size() / sizeof(uint32_t));
  std::ranges::copy(bytes.substr(0, words.size() * sizeof(uint32_t)), reinterpret_cast<char*>(words.data()));
  return words;
}

std::string mutate_spirv(std::string_view bytes, uint32_t seed) {
  return std::string(bytes_of(Mutator(words_in(bytes), seed).run()));
}

}  // namespace tepui::fuzz
