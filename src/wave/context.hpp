// What every part of the lowering works on: the source, the code being written, and the map from one to the other.
#pragma once

#include <functional>
#include <optional>
#include "wave/interface.hpp"
#include "wave/lanes.hpp"

namespace tepui::wave {

/// The buffers of one binding, as whoever runs the shader has laid them out.
struct BoundBuffers {
  uint32_t count = 1;
  /// If the target finds its entries outside the buffer table: the number of the first, and the step to the next.
  std::optional<uint32_t> first_number;
  uint32_t number_stride = 1;
  /// An entry that the shader does not reach may lead to freed memory, so no load may run where it would not have.
  bool may_be_stale = false;
};

/// The target's choices that are plain numbers. Those that take code are in wave/hooks.hpp.
struct Layout {
  uint32_t lanes = 8;  ///< A power of two, up to 64.
  /// The bytes from one word of an invocation's private memory to its next. The target adds the lane's own offset.
  uint32_t private_word_stride = 4;
  /// Keep each component of a shared array of vectors or small structs in an array of its own, so that neighbouring
  /// lanes touch neighbouring words.
  bool shared_in_planes = false;
  /// In shared and private memory that has a word for each scalar, a half is kept as a float, and needs no conversion.
  bool halves_as_floats = false;
  /// Whether a reduction leaves its total in the inactive lanes too, so that it can be read from lane 0.
  bool reduces_in_all_lanes = true;
  /// Whether the lanes of one access may name different descriptors.
  bool descriptors_may_diverge = true;
  uint32_t shared_spare_bytes = 4;  ///< They follow each region of shared memory.
  /// If there is none, each array takes entries of the buffer table, as many as the shader declares.
  std::function<BoundBuffers(uint32_t set, uint32_t binding)> find_buffers;
};

struct Context {
  /// Takes the entry point's code out of the module, to be the source.
  Context(ir::Module& shader, const Layout& choices);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  /// The instruction of a local or a global value of the source.
  const ir::Inst& definition(ir::Value value) const { return value.is_local() ? source[value] : module[value]; }
  /// The first literal of a decoration, or `otherwise` if there is none.
  uint32_t decoration(const ir::Inst& target, spv::Decoration which, uint32_t otherwise = 0) const;

  ir::Module& module;
  const Layout layout;
  const ir::Code source;
  ir::Builder builder;
  Scalars scalars;
  const Lanes lanes;
  Interface interface;
  Arena arena;
  Types types;
  ValueMap values;
};

/// Emits an If, so that what `body` emits runs only in the lanes where the condition holds.
template <class Body>
void emit_if(Scalar condition, Body body) {
  ir::Builder& builder = condition.scalars().builder();
  const ir::Label label = builder.begin_if(condition.value());
  body();
  if (builder.reachable()) builder.exit(label);
  builder.begin_else();
  builder.exit(label);
  builder.end();
}

}  // namespace tepui::wave
