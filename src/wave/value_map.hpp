// What each value of the source has become: its scalars, or a pointer whose parts are known at compile time.
#pragma once

#include <vector>

#include "wave/pointer.hpp"

namespace tepui::wave {

class ValueMap {
 public:
  ValueMap(const ir::Code& source, Scalars& scalars, Types& types, Arena& arena);

  Scalars& scalars() const { return scalars_; }
  Types& types() const { return types_; }

  // New lists of scalars. They live as long as the arena.

  Parts allocate(size_t count) { return arena_.allocate<Scalar>(count); }
  /// Calls `make(i)` for each index in turn.
  template <class Make>
  Parts generate(size_t count, Make make) {
    const Parts result = allocate(count);
    for (size_t i = 0; i < count; ++i) result.begin()[i] = make(i);
    return result;
  }
  Parts list(List<Scalar> scalars) {
    return generate(scalars.size(), [&](size_t i) { return scalars[i]; });
  }
  /// Undoes append_words(), and takes the words that it uses off the front of `words`.
  Parts from_words(ir::Type type, ir::Values& words);

  // The values of the source.

  void bind(ir::Value source, Parts parts) { entry(source).parts = parts; }
  void bind_pointer(ir::Value source, const Pointer& pointer);
  bool is_bound(ir::Value source) { return !entry(source).parts.empty(); }
  /// A constant is lowered when it is first asked for, and a pointer gives its bits.
  Parts parts(ir::Value source);
  /// It is null for any value but a variable and the pointers that are derived from another.
  const Pointer* known_pointer(ir::Value source) { return entry(source).pointer; }
  ir::Type type_of(ir::Value source) const { return source.is_local() ? source_[source].type : module_[source].type; }
  Format format_of(ir::Value source) { return types_.format_of(type_of(source)); }

  // The operands of a source instruction. Each fails if the operand is missing or of another kind.

  Parts operand(const ir::Inst& inst, size_t index);
  /// An integer of any width, as a word.
  Scalar word_operand(const ir::Inst& inst, size_t index, bool is_signed = false);
  uint32_t constant_operand(const ir::Inst& inst, size_t index);

 private:
  struct Entry {
    Parts parts;
    const Pointer* pointer = nullptr;
  };

  Entry& entry(ir::Value source) { return (source.is_local() ? locals_ : globals_)[source.index()]; }
  Parts lower_constant(ir::Value global);

  const ir::Module& module_;
  const ir::Code& source_;
  Scalars& scalars_;
  Types& types_;
  Arena& arena_;
  std::vector<Entry> locals_, globals_;
};

}  // namespace tepui::wave
