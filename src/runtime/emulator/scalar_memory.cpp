// SMEM. Until s_dcache_inv, a wave's scalar loads see memory as it was when the dispatch began.
#include <cstring>

#include "runtime/emulator/descriptors.hpp"
#include "runtime/emulator/instruction.hpp"
#include "support/error.hpp"

namespace tepui::emulator::scalar_memory {
namespace {

using In = const Instruction&;

constexpr Field kBase = {5, 0}, kDestination = {12, 6}, kOffset = {52, 32}, kOffsetRegister = {63, 57};

template <bool kThroughDescriptor>
void load(Wave& wave, In instruction) {
  const int32_t immediate = kOffset.signed_of(instruction.bits);
  const uint32_t variable = wave.scalar(instruction[kOffsetRegister]);
  if (kThroughDescriptor && immediate < 0) fail("the offset is negative");
  const BufferView buffer = kThroughDescriptor ? BufferView::from(wave.scalars(2 * instruction[kBase], 4))
                                               : BufferView{wave.scalar_pair(2 * instruction[kBase])};

  std::array<uint32_t, 16> words = {};
  const unsigned count = instruction.operation->transfer.bytes / 4;
  for (unsigned i = 0; i < count; ++i) {
    if (kThroughDescriptor && !wave.offsets_wrap && uint64_t{variable} + immediate + uint64_t{4} * i > UINT32_MAX)
      break;
    // The two low bits of an address are ignored.
    const std::optional<uint64_t> address = kThroughDescriptor
                                                ? buffer.address_of(0, (variable + immediate + 4 * i) & ~3U, 4)
                                                : (buffer.base + variable + immediate + uint64_t{4} * i) & ~uint64_t{3};
    if (!address) continue;
    Memory& memory = wave.memory;
    std::memcpy(&words[i], wave.scalar_cache_is_fresh ? memory.read(*address, 4) : memory.read_stale(*address, 4), 4);
  }
  wave.load_scalars(instruction[kDestination], std::span(words).first(count));
}

constexpr Operation row(uint16_t opcode, std::string_view name, void (*execute)(Wave&, In), uint8_t bytes = 0) {
  return {.family = Family::Smem, .opcode = opcode, .name = name, .execute = execute, .transfer = {bytes}};
}

constexpr Operation kOperations[] = {
    row(0x00, "s_load_dword", load<false>, 4),
    row(0x01, "s_load_dwordx2", load<false>, 8),
    row(0x02, "s_load_dwordx4", load<false>, 16),
    row(0x03, "s_load_dwordx8", load<false>, 32),
    row(0x04, "s_load_dwordx16", load<false>, 64),
    row(0x08, "s_buffer_load_dword", load<true>, 4),
    row(0x09, "s_buffer_load_dwordx2", load<true>, 8),
    row(0x0a, "s_buffer_load_dwordx4", load<true>, 16),
    row(0x0b, "s_buffer_load_dwordx8", load<true>, 32),
    row(0x0c, "s_buffer_load_dwordx16", load<true>, 64),
    row(0x1f, "s_gl1_inv", [](Wave&, In) {}),
    row(0x20, "s_dcache_inv", [](Wave& wave, In) { wave.scalar_cache_is_fresh = true; }),
};

}  // namespace

void add_operations(OperationTable& table) { table.add(kOperations); }

}  // namespace tepui::emulator::scalar_memory
