#include "runtime/emulator/memory_model.hpp"

#include "runtime/emulator/pixels.hpp"
#include "support/error.hpp"

namespace tepui::emulator {
namespace {

/// On a load, `glc` passes the L0 cache and `dlc` the L1. On an atomic, `glc` asks for the old value.
struct CacheBits {
  bool glc, dlc;
};

CacheBits cache_bits_of(const Instruction& instruction) {
  switch (instruction.operation->family) {
    case Family::Mubuf: return {instruction.flag(14), instruction.flag(15)};
    case Family::Mimg: return {instruction.flag(13), instruction.flag(7)};
    default: return {instruction.flag(16), instruction.flag(12)};
  }
}

}  // namespace

MemoryModel::Event MemoryModel::event_of(const Operation& operation) {
  if (operation.name == "s_barrier") return Event::Barrier;
  if (operation.name == "s_endpgm") return Event::End;
  if (operation.name == "buffer_gl0_inv") return Event::InvalidateL0;
  if (operation.name == "buffer_gl1_inv") return Event::InvalidateL1;
  if (operation.family < Family::Mubuf || operation.family > Family::Mimg) return Event::None;
  const bool stores = operation.name.find("_store") != std::string_view::npos;
  if (operation.family == Family::Scratch) return stores ? Event::ScratchStore : Event::None;
  if (operation.transfer.combine != nullptr) return Event::Atomic;
  return stores ? Event::Store : Event::Load;
}

void MemoryModel::begin_workgroup(std::span<const Wave> waves) {
  waves_ = waves;
  histories_.assign(waves.size(), {});
  l1_is_fresh_ = false;
  memory_.begin_workgroup();
}

void MemoryModel::execute(Event event, Wave& wave, const Instruction& instruction) {
  History& history = histories_[static_cast<size_t>(&wave - waves_.data())];
  if (history.has_invalidated_l1 && event != Event::InvalidateL0)
    fail("buffer_gl0_inv must follow buffer_gl1_inv, or L0 keeps what was stale in L1");

  switch (event) {
    case Event::Load: return load(history, wave, instruction);
    case Event::Store:
    case Event::Atomic: return write(history, wave, instruction, event == Event::Atomic);
    case Event::ScratchStore: wave.issue(Queue::Store); break;
    case Event::Barrier:
      if (!wave.is_idle(Queue::Lds)) fail("an LDS operation is in flight: s_waitcnt lgkmcnt(0) must come first");
      check_writes_finished(history, wave);
      break;
    case Event::InvalidateL0:
    case Event::InvalidateL1:
      // An acquire begins with one of these accesses, and the caches could fill again before it is done.
      check_writes_finished(history, wave);
      if (!wave.is_idle(Queue::Load)) fail("a load is in flight: s_waitcnt vmcnt(0) must come first");
      history.has_invalidated_l1 = event == Event::InvalidateL1;
      l1_is_fresh_ |= event == Event::InvalidateL1;
      if (event == Event::InvalidateL0) invalidate_l0(history);
      break;
    case Event::End:
    case Event::None: break;
  }
  instruction.operation->execute(wave, instruction);
}

void MemoryModel::load(const History& history, Wave& wave, const Instruction& instruction) {
  const CacheBits bits = cache_bits_of(instruction);
  if (history.l0_predates_barrier && !bits.glc)
    fail("in WGP mode, buffer_gl0_inv must come between a load and the barrier that published other waves' stores");
  memory_.hides_other_workgroups = !(bits.glc ? bits.dlc || l1_is_fresh_ : history.l0_is_fresh);
  instruction.operation->execute(wave, instruction);
  memory_.hides_other_workgroups = false;
}

void MemoryModel::write(History& history, Wave& wave, const Instruction& instruction, bool is_atomic) {
  const CacheBits bits = cache_bits_of(instruction);
  if (bits.dlc) fail("a store or an atomic must not have dlc");
  if (wave.pixels != nullptr) wave.pixels->refuse_helper_lanes(wave);
  instruction.operation->execute(wave, instruction);
  history.has_written = true;
  if (is_atomic && bits.glc) {
    history.last_returning_atomic = wave.last_issued(Queue::Load);
  } else {
    wave.issue(Queue::Store);
    history.last_store = wave.last_issued(Queue::Store);
  }
}

void MemoryModel::check_fence(const Wave& wave) {
  if (!wave.is_idle(Queue::Store)) fail("a store is in flight after a fence: s_waitcnt_vscnt must come first");
  if (!wave.is_idle(Queue::Load)) fail("a load is in flight after a fence: s_waitcnt vmcnt(0) must come first");
  if (!wave.is_idle(Queue::Lds))
    fail("an LDS operation is in flight after a fence: s_waitcnt lgkmcnt(0) must come first");
}

void MemoryModel::check_writes_finished(const History& history, const Wave& wave) {
  if (!wave.has_finished(Queue::Store, history.last_store))
    fail("a store is in flight: s_waitcnt_vscnt must come first");
  if (!wave.has_finished(Queue::Load, history.last_returning_atomic))
    fail("an atomic is in flight: s_waitcnt vmcnt must come first");
}

/// In WGP mode, no two waves are known to share an L0.
void MemoryModel::invalidate_l0(History& history) {
  history.l0_predates_barrier = false;
  for (History& sharer : is_wgp_mode_ ? std::span(&history, 1) : std::span(histories_))
    sharer.l0_is_fresh = l1_is_fresh_;
}

void MemoryModel::pass_barrier() {
  bool publishes = false;
  for (size_t i = 0; i < waves_.size(); ++i)
    publishes |= std::exchange(histories_[i].has_written, false) && waves_[i].state == Wave::State::AtBarrier;
  for (History& history : histories_) history.l0_predates_barrier |= publishes && is_wgp_mode_;
}

}  // namespace tepui::emulator
