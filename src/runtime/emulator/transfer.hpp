// What LDS, buffers, global memory, scratch and images have in common: moving a lane's data to and from its registers,
// and the atomic operations.
#pragma once

#include <cstring>

#include "runtime/emulator/instruction.hpp"

namespace tepui::emulator {

/// One lane's data.
using Payload = std::array<uint32_t, 4>;

constexpr unsigned words_in(const Transfer& transfer) { return (transfer.bytes + 3U) / 4; }

/// Copies at most four bytes, with no library call for the usual size.
inline void copy_word(void* to, const void* from, unsigned bytes) {
  if (bytes == 4)
    std::memcpy(to, from, 4);
  else
    std::memcpy(to, from, bytes);
}

/// The registers that a store or an atomic operation reads. They are copied, since its result may replace them.
class StoreData {
 public:
  StoreData(const Wave& wave, unsigned first, const Transfer& transfer);

  Payload of(unsigned lane) const;
  /// The first two words as one number, or the only word.
  uint64_t number(unsigned lane) const;

 private:
  unsigned count_, shift_;
  std::array<Lanes, 4> words_;
};

/// The registers of the load that was issued last. There are none for an empty transfer.
class LoadDestination {
 public:
  LoadDestination(Wave& wave, unsigned first, const Transfer& transfer, Queue queue);

  void set(unsigned lane, const Payload& payload);

 private:
  Transfer transfer_;
  std::array<Lanes*, 4> words_ = {};
};

/// Applies an atomic operation at `place`, and gives what was there.
Payload update(std::byte* place, const Transfer& transfer, uint64_t data, uint64_t extra);

/// An atomic operation, for 32 and for 64 bits.
struct Atomic {
  std::string_view name;      ///< In buffer, global and image instructions; empty if they lack it.
  uint8_t opcode;             ///< Their 32-bit buffer opcode.
  uint8_t image_opcode;       ///< 0 if there is none.
  std::string_view lds_name;  ///< Empty if LDS lacks it.
  uint8_t lds_opcode;         ///< For 32 bits and no result.
  char lds_type;
  std::array<Combine, 2> combine;
  bool has_extra = false;

  Transfer transfer(bool wide) const {
    return {.bytes = static_cast<uint8_t>(wide ? 8 : 4), .combine = combine[wide ? 1 : 0], .has_extra = has_extra};
  }
};

std::span<const Atomic> atomics();

}  // namespace tepui::emulator
