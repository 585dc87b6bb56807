// What the passes that write graphics as compute code share: formulas on short vectors, control flow that vanishes
// where its condition is constant, and the buffers and built-in variables that they add.
#pragma once

#include <functional>
#include <map>

#include "graphics/reserved_bindings.hpp"
#include "ir/memory.hpp"
#include "ir/rewriter.hpp"
#include "wave/scalars.hpp"

namespace tepui::graphics {

using wave::Scalar;
using Vector = FixedVector<Scalar, 4>;

template <class Component>
Vector make_vector(size_t length, Component component) {
  Vector vector;
  for (size_t i = 0; i < length; ++i) vector.push_back(component(i));
  return vector;
}
inline Vector vector_of(List<Scalar> components) { return Vector(components); }

inline Scalar floor(Scalar x) { return apply(ir::Op::Floor, x); }
/// Between floats and signed words.
inline Scalar to_float(Scalar x) { return x.scalars().emit(ir::Op::ConvertSToF, x.scalars().float_type, {x}); }
inline Scalar to_word(Scalar x) { return x.scalars().emit(ir::Op::ConvertFToS, x.scalars().word_type, {x}); }
template <class Enum>
Scalar is_enumerator(Scalar word, Enum enumerator) {
  return equal(word, static_cast<uint32_t>(enumerator));
}

/// An If. Both arms give as many values, of the same types.
Vector choose(Scalar condition, const std::function<Vector()>& then, const std::function<Vector()>& otherwise);
void when(Scalar condition, const std::function<void()>& then);
/// Passes `state` through `body` for each index below `count`, which is at least 1. It is a loop, unless `count`
/// is constant and `unroll` is set.
Vector repeat(Scalar count, bool unroll, Vector state,
              const std::function<Vector(Scalar index, const Vector& state)>& body);

/// A buffer, or an array of them, seen as an array of one type.
struct BufferView {
  uint32_t set = kReservedSet, binding = 0;
  ir::Type element;
  bool read_only = true;
  uint32_t count = 1;  ///< Of buffers; 0 for an array with no size.
  bool is_coherent = false;
  uint32_t stride = 0;  ///< In bytes. 0 for the size of an element, and 1 to reach one at any address.

  friend auto operator<=>(const BufferView&, const BufferView&) = default;
};

/// One rewrite of the module's only function.
class Context {
 public:
  explicit Context(ir::Module& target);
  /// Replaces the function's code, and brings the entry point's list of variables up to date.
  void finish();

  Scalar word(uint32_t value) { return scalars.word(value); }
  Scalar real(float value) { return as_float(word(std::bit_cast<uint32_t>(value))); }
  Scalar scalar(ir::Value value) { return {scalars, value}; }
  ir::Type words_type(uint32_t length) { return module.vector_type(scalars.word_type, length); }

  /// The components of a new scalar or vector, as floats or words whatever its width and signedness.
  Vector split(ir::Value value);
  /// The inverse. Components beyond the type's length are ignored.
  ir::Value join(ir::Type type, const Vector& components);

  /// `buffer` picks among an array of buffers.
  ir::Value pointer(const BufferView& view, Scalar index, Scalar buffer = {});
  ir::Value load(ir::Value pointer);
  void store(ir::Value pointer, ir::Value value) { builder.emit(ir::Op::Store, {}, {pointer, value}); }
  /// How many elements the view has.
  Scalar length(const BufferView& view);
  Vector built_in(spv::BuiltIn which, uint32_t length);

  ir::Module& module;
  const ir::Code& source;
  ir::Builder builder;
  ir::Rewriter rewriter;
  wave::Scalars scalars;

 private:
  ir::Value variable_for(const BufferView& view);
  ir::Value add_variable(spv::StorageClass storage, ir::Type type,
                         List<std::pair<spv::Decoration, uint32_t>> decorations);

  std::map<BufferView, ir::Value> views_;
  std::map<spv::BuiltIn, ir::Value> built_ins_;
};

}  // namespace tepui::graphics
