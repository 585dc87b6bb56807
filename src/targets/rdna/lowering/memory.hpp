// What RDNA2 adds to accesses to memory: device addresses that are real ones, fences, and coherent or volatile
// accesses.
#pragma once

#include "ir/effects.hpp"
#include "targets/rdna/lowering/emit.hpp"
#include "wave/lowering.hpp"

namespace tepui::rdna::lowering {

/// Every shader starts with these regions. An access to a coherent one goes past the caches of the compute unit.
inline constexpr uint32_t kBufferRegion = 0, kCoherentBufferRegion = 1, kGlobalRegion = 2, kCoherentGlobalRegion = 3;
std::vector<wave::Region> initial_regions();

/// Follows a volatile access to a buffer or an image with a wait for it, or the hardware could reorder it with the next
/// one. The `loaded` words are loaded even if nothing uses them.
void finish_volatile_access(wave::Scalars& scalars, List<Scalar> loaded);

class GlobalAddressing final : public wave::Addressing {
 public:
  explicit GlobalAddressing(const ir::Module& module) : module_(module) {}

  Pointer pointer_at(Scalar address, ir::Type pointee) override;

 private:
  const ir::Module& module_;
};

class Synchronization final : public wave::AccessEmitter {
 public:
  explicit Synchronization(wave::Context& context) : context_(context) {}

  /// Lowers a MemoryBarrier or a ControlBarrier.
  void lower_barrier(const ir::Inst& inst);
  /// Has `common` lower an instruction, with the fences around it and the kind of accesses that it asks for.
  Parts lower_in_order(ir::Value at, wave::Lowering& common);

  Scalar emit(const Pointer& pointer, const wave::MemoryOperation& operation) override;

 private:
  Parts lower_atomic(ir::Value at, wave::Lowering& common);
  FenceScope fence_scope(spv::Scope scope, uint32_t semantics) const;

  wave::Context& context_;
  // These are of the instruction being lowered.
  ir::Sharing sharing_ = ir::Sharing::None;
  bool is_atomic_ = false;
};

}  // namespace tepui::rdna::lowering
