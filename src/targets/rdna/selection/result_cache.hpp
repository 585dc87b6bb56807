// Remembers the helper results of selection, such as the copy of an SGPR in a VGPR, so that later instructions can use
// them again. A result that has long been unused is made afresh, since holding it would cost a register.
#pragma once

#include <unordered_map>

#include "targets/rdna/selection/source.hpp"

namespace tepui::rdna::selection {

/// Where in the wave code selection is.
struct Cursor {
  ir::Range range;  ///< The straight-line code that is being selected, or that ends at `at`.
  ir::Value at;
};

class ResultCache {
 public:
  enum class Kind : uint8_t {
    VectorCopy,
    ScalarCopy,
    VectorSum,
    ScalarSum,
    ScalarProduct,
    Address,
    Argument,
    Descriptor
  };
  /// The two numbers are what the result is made from. The first is small, or the index of a virtual register.
  static uint64_t key(Kind kind, uint32_t first, uint32_t second = 0) {
    constexpr uint32_t kIndexBits = 28;
    return (uint64_t{static_cast<uint32_t>(kind)} << kIndexBits | first) << 32 | second;
  }

  explicit ResultCache(const Cursor& cursor) : cursor_(cursor) {}

  /// Gives null if the result must be made.
  const Source* find(uint64_t key);
  void add(uint64_t key, const Source& result, bool is_vector);

  size_t checkpoint() const { return added_.size(); }
  /// Forgets what was added since the checkpoint.
  void roll_back(size_t checkpoint);

 private:
  struct Entry {
    Source result;
    ir::Value last_use;
    bool is_vector = false;
  };

  const Cursor& cursor_;
  std::unordered_map<uint64_t, Entry> entries_;
  std::vector<uint64_t> added_;
};

}  // namespace tepui::rdna::selection
