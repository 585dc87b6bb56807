// Walks and edits the SPIR-V that glslang writes, before the reader sees it.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <spirv/unified1/spirv.hpp11>
#include <vector>

#include "support/error.hpp"

namespace tepui::frontend {

constexpr size_t kHeaderWords = 5, kBoundWord = 3;

inline bool is_private(spv::StorageClass storage) {
  return storage == spv::StorageClass::Function || storage == spv::StorageClass::Private;
}

/// Calls `visit` with each instruction's opcode and its operands.
template <class Visit>
void for_each_instruction(std::span<const uint32_t> module, Visit visit) {
  for (std::span<const uint32_t> rest = module.subspan(kHeaderWords); !rest.empty();) {
    const size_t length = rest[0] >> spv::WordCountShift;
    if (length == 0 || length > rest.size()) fail("an instruction is longer than SPIR-V's limit of 65535 words");
    visit(spv::Op(rest[0] & spv::OpCodeMask), rest.subspan(1, length - 1));
    rest = rest.subspan(length);
  }
}

/// Fails if an instruction is too long for the 16 bits that hold its length. glslang lets them overflow.
void check_lengths(std::span<const uint32_t> module);

/// Fails if a struct is past the limit on members, since SPIRV-Tools walks all of theirs. Takes any words.
void check_struct_members(std::span<const uint32_t> module);

struct StraightModule {
  std::vector<uint32_t> words;
  std::vector<size_t> original_numbers;  ///< Which instruction each one comes from, counting from 1.
};

/// Joins the blocks of each function into one, with undefined values for its phis. The result is good only for
/// validation. glslang puts a block after those that dominate it, so definitions still come before their uses.
StraightModule without_control_flow(std::span<const uint32_t> module);

/// A new module with the header of an old one.
class ModuleWords {
 public:
  explicit ModuleWords(std::span<const uint32_t> old) : words(old.begin(), old.begin() + kHeaderWords) {}

  uint32_t new_id() { return words[kBoundWord]++; }

  void add(spv::Op opcode, std::span<const uint32_t> operands) {
    words.push_back(static_cast<uint32_t>(operands.size() + 1) << spv::WordCountShift | static_cast<uint32_t>(opcode));
    words.insert(words.end(), operands.begin(), operands.end());
  }
  void add(spv::Op opcode, std::initializer_list<uint32_t> operands) { add(opcode, std::span(operands)); }

  std::vector<uint32_t> words;
};

}  // namespace tepui::frontend
