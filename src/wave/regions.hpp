// Gives each variable that is in memory its buffer or its region, and lists them in the Interface. It emits no code.
#pragma once

#include "wave/context.hpp"

namespace tepui::wave {

class Regions {
 public:
  explicit Regions(Context& context);

  /// Only a table gets its initial value here. The caller stores that of a private variable.
  Pointer place(ir::Value variable);
  /// The pointer into shared memory whose offset was chosen at run time. There is none unless the shader has blocks
  /// there or declares variable pointers.
  std::optional<Pointer> shared_pointer(ir::Type pointee, Scalar offset) const;
  /// Whether a shared variable that has been placed has an initializer, which can only be zero.
  bool shared_starts_as_zero() const { return shared_starts_as_zero_; }

 private:
  uint32_t add_region(Space space, uint32_t& used_bytes, uint64_t size, uint32_t spare_bytes);
  void place_buffer(const ir::Inst& variable, Pointer& pointer);
  void place_push_constants(Pointer& pointer);
  void place_shared(const ir::Inst& variable, Pointer& pointer);
  void place_in_common_region(const ir::Inst& variable, uint64_t size, bool is_block, Pointer& pointer);
  void place_table(const ir::Inst& variable, Pointer& pointer);
  void place_private(Pointer& pointer);
  uint64_t explicit_size(ir::Type type);

  Context& context_;
  const ir::Module& module_;
  Interface& interface_;
  /// All of shared memory is this one region where variables alias, or pointers to them can be chosen at run time.
  std::optional<uint32_t> common_shared_region_;
  const bool has_wide_shared_atomics_;  ///< These need their 64 bits together and aligned.
  bool shared_starts_as_zero_ = false;
};

}  // namespace tepui::wave
