// The kernel's arguments: push constants, group counts and descriptors. As many as fit a budget of SGPRs are loaded at
// the start, in a few wide loads. The others are loaded where they are needed.
#pragma once

#include "targets/rdna/selection/values.hpp"

namespace tepui::rdna::selection {

/// The sizes of descriptors, in words.
inline constexpr uint32_t kBufferWords = 4, kSamplerWords = 4, kImageWords = 8;

/// The address of a memory instruction. Its format decides what the parts mean, and which may be left out.
struct Address {
  Source base = Source::absent();
  Source offset = Source::absent();
  uint32_t immediate = 0;
};

/// Loads a power of two of words into SGPRs. `one_word` is the instruction for a single word.
Source load_scalars(Writer& writer, Mnemonic one_word, const Address& address, uint32_t words);

class Arguments {
 public:
  Arguments(const Survey& survey, Writer& writer, Values& values, const Shader& shader)
      : survey_(survey), writer_(writer), values_(values), shader_(shader) {}

  /// Appends the loads at the start. `address` is where the arguments are. This comes before all else.
  void preload(Source address);

  Source address() const { return address_; }
  bool is_preloaded(uint32_t offset) const { return preloaded_.contains(offset); }
  /// Gives the offset among the arguments, if the access loads a push constant at a fixed place.
  std::optional<uint32_t> push_constant_offset(const Inst& access) const;

  Source load(uint32_t offset, uint32_t words);
  Source group_count(uint32_t axis) { return load(group_count_offset(axis), 1); }
  Source descriptor_of_tables() { return load(shader_.tables_offset(), kBufferWords); }
  /// `entry` is a uniform index into the table of descriptors. One beyond the table gives an empty descriptor.
  Source descriptor(Value entry, uint32_t words);

 private:
  struct Argument {
    uint32_t offset = 0;  ///< In bytes.
    uint32_t words = 0;

    friend auto operator<=>(const Argument&, const Argument&) = default;
  };

  uint32_t group_count_offset(uint32_t axis) const { return shader_.group_counts_offset() + 4 * axis; }
  std::vector<Argument> find_used() const;
  void preload_together(std::span<const Argument> arguments);

  const Survey& survey_;
  Writer& writer_;
  Values& values_;
  const Shader& shader_;
  Source address_;
  std::unordered_map<uint32_t, Source> preloaded_;  ///< By offset.
};

}  // namespace tepui::rdna::selection
