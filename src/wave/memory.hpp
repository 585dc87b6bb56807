// Lowers the instructions that make, compare or go through pointers. A load or a store becomes an access for each word.
#pragma once

#include <functional>
#include <optional>

#include "wave/hooks.hpp"
#include "wave/regions.hpp"

namespace tepui::wave {

/// Emits one access as it is, in the opcode that fits the memory.
Scalar emit_access(Context& context, const Pointer& pointer, const MemoryOperation& operation);
/// No access moves across it.
void emit_fence(Scalars& scalars);
void emit_workgroup_barrier(Context& context);

class Memory {
 public:
  /// `emitter` may be null.
  Memory(Context& context, const Regions& regions, Addressing& addressing, AccessEmitter* emitter);

  /// Gives none if the instruction has nothing to do with memory, or is a Variable.
  std::optional<Parts> lower(ir::Value at);

  /// The pointer that a value of the source stands for.
  Pointer pointer(ir::Value source);
  Parts load(const Pointer& from);
  void store(const Pointer& to, Parts value);
  /// These make an access for each word, even to a target's variable.
  Parts load_by_words(const Pointer& from);
  void store_by_words(const Pointer& to, Parts value);

  /// An access needs one buffer for all its lanes, so `emit` runs in a loop, once for each buffer that they name. Where
  /// they turn out to name the same, the loop costs one comparison. `result` is none if `emit` gives nothing.
  Parts in_each_buffer(const Pointer& pointer, ir::Type result, const std::function<Parts(const Pointer&)>& emit);

  /// Fills all of shared memory with zeros, and waits for the workgroup. `local_index` is LocalInvocationIndex.
  void zero_shared_memory(Scalar local_index);

 private:
  uint32_t element_stride(ir::Value source);
  Pointer access_chain(const ir::Inst& chain);
  void apply_element_index(const ir::Inst& chain, Pointer& base);
  Parts pointer_difference(const ir::Inst& inst);
  Scalar access(const Pointer& pointer, const MemoryOperation& operation);
  Format stored_format(const Pointer& pointer, Format format) const;
  Scalar load_scalar(const Pointer& from, Format format);
  void store_scalar(const Pointer& to, Format format, Scalar value);
  Parts atomic(const ir::Inst& inst);
  Parts array_length(const ir::Inst& inst);

  Context& context_;
  Scalars& scalars_;
  Types& types_;
  ValueMap& values_;
  const Regions& regions_;
  Addressing& addressing_;
  AccessEmitter* emitter_;
};

}  // namespace tepui::wave
