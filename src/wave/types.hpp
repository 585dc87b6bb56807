// The source's types as lists of scalars: how many they have, of which formats, and how many words they take.
#pragma once

#include "wave/arena.hpp"
#include "wave/arithmetic.hpp"

namespace tepui::wave {

/// The counts saturate at a number that no limit allows.
struct TypeSize {
  uint64_t scalars = 0;
  uint64_t words = 0;         ///< A 64-bit scalar takes two, and any other scalar takes one.
  uint64_t padded_words = 0;  ///< With room to start each 64-bit scalar at an even word, in arrays too.
  bool has_wide_scalar = false;

  /// Where a padded value of this type starts, if `used` words come before it.
  uint64_t start_after(uint64_t used) const { return has_wide_scalar ? used + used % 2 : used; }
};

/// Every value has scalars, so an empty struct has one word. It is zero, and is never loaded or stored.
inline bool is_empty_struct(const ir::Inst& type) { return type.op == ir::Op::TypeStruct && type.operand_count == 0; }

/// Each type is measured once, when it is first asked about.
class Types {
 public:
  Types(Scalars& scalars, Arena& arena);

  ir::Module& module() const { return module_; }

  TypeSize size_of(ir::Type type) { return measure(type).size; }
  /// The format of each scalar. A pointer is a 64-bit integer, and an image or a sampler is a word.
  std::span<const Format> formats(ir::Type type) {
    const bool is_known = type.index() < facts_.size() && !facts_[type].formats.empty();
    return is_known ? facts_[type].formats : list_formats(type);
  }
  /// The format of the first scalar.
  Format format_of(ir::Type type) { return formats(type).front(); }
  /// The type that holds a scalar of this format in wave code.
  ir::Type carrier(Format format) const;

 private:
  struct Facts {
    bool is_measured = false;
    TypeSize size;
    std::span<const Format> formats;  ///< Empty until they are asked for.
  };

  Facts& measure(ir::Type type);
  std::span<const Format> list_formats(ir::Type type);

  ir::Module& module_;
  Scalars& scalars_;
  Arena& arena_;
  Table<ir::Type, Facts> facts_;
};

}  // namespace tepui::wave
