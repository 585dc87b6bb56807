// What code can be told of the dispatches that it will run. Such code is right only for those.
#pragma once

#include <array>
#include <compare>
#include <map>
#include <optional>
#include <vector>

#include "ir/module.hpp"
#include "wave/interface.hpp"

namespace tepui::cpu {

/// An integer that all invocations read from one place in memory that does not change during a dispatch.
struct InputWord {
  std::optional<uint32_t> buffer;  ///< An entry of the buffer table, or none for the push constants.
  uint32_t offset = 0;

  auto operator<=>(const InputWord&) const = default;
};

struct KnownDispatch {
  std::map<InputWord, uint32_t> words;
  /// Along each axis. Where one is given, the workgroups' IDs start at 0.
  std::array<std::optional<uint32_t>, 3> groups;
  /// For the first entries of the buffer table, the bytes that each has at least.
  std::vector<uint32_t> least_buffer_sizes;
};

/// The word that an instruction of wave code loads, if it is one of those.
std::optional<InputWord> input_word_of(const ir::Module& module, const wave::Interface& interface,
                                       const ir::Inst& inst);
/// Those that it would pay to know, each once.
std::vector<InputWord> input_words(const ir::Module& module, const wave::Interface& interface);

}  // namespace tepui::cpu
