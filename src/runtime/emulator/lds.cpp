// DS instructions. Outside the workgroup's allocation, the hardware reads zeros and drops writes, a word at a time.
#include "runtime/emulator/transfer.hpp"
#include "support/error.hpp"

namespace tepui::emulator::lds {
namespace {

using In = const Instruction&;
using enum Transfer::Part;

constexpr Field kOffset = {15, 0}, kOffsets[] = {{7, 0}, {15, 8}};
constexpr Field kAddress = {39, 32}, kData[] = {{47, 40}, {55, 48}}, kDestination = {63, 56};
constexpr uint16_t kReturning = 0x20, kWide = 0x40;

Lanes addresses_of(const Wave& wave, In instruction) {
  if (instruction.flag(17)) fail("GDS is not supported");
  return wave.vector(instruction[kAddress]);
}

/// Calls `visit(word, place, bytes)` for each word of an access that is in range.
template <class Visit>
void for_each_word(const Wave& wave, uint32_t address, const Transfer& transfer, Visit visit) {
  const unsigned bytes = std::min<unsigned>(transfer.bytes, 4);
  for (unsigned word = 0; word < words_in(transfer); ++word) {
    const uint64_t at = uint64_t{address} + uint64_t{4} * word;
    if (at + bytes <= wave.lds.size()) visit(word, &wave.lds[at], bytes);
  }
}

void read_at(Wave& wave, In instruction, const Lanes& addresses, uint32_t offset, unsigned first) {
  const Transfer& transfer = instruction.operation->transfer;
  LoadDestination destination(wave, first, transfer, Queue::Lds);
  for (const unsigned lane : wave.active_lanes()) {
    Payload payload = {};
    for_each_word(wave, addresses[lane] + offset, transfer,
                  [&](unsigned word, std::byte* place, unsigned bytes) { copy_word(&payload[word], place, bytes); });
    destination.set(lane, payload);
  }
}

void write_at(Wave& wave, In instruction, uint32_t offset, Field source) {
  const Transfer& transfer = instruction.operation->transfer;
  const Lanes addresses = addresses_of(wave, instruction);
  const StoreData data(wave, instruction[source], transfer);
  for (const unsigned lane : wave.active_lanes()) {
    const Payload payload = data.of(lane);
    for_each_word(wave, addresses[lane] + offset, transfer,
                  [&](unsigned word, std::byte* place, unsigned bytes) { copy_word(place, &payload[word], bytes); });
  }
}

void read(Wave& wave, In instruction) {
  wave.issue(Queue::Lds);
  read_at(wave, instruction, addresses_of(wave, instruction), instruction[kOffset], instruction[kDestination]);
}

void write(Wave& wave, In instruction) {
  wave.issue(Queue::Lds);
  write_at(wave, instruction, instruction[kOffset], kData[0]);
}

/// The two offsets count in steps of `kStride` elements.
template <unsigned kStride>
void read_two(Wave& wave, In instruction) {
  const Transfer& element = instruction.operation->transfer;
  const Lanes addresses = addresses_of(wave, instruction);
  wave.issue(Queue::Lds);
  for (unsigned i = 0; i < 2; ++i)
    read_at(wave, instruction, addresses, instruction[kOffsets[i]] * kStride * element.bytes,
            instruction[kDestination] + i * words_in(element));
}

template <unsigned kStride>
void write_two(Wave& wave, In instruction) {
  wave.issue(Queue::Lds);
  for (unsigned i = 0; i < 2; ++i)
    write_at(wave, instruction, instruction[kOffsets[i]] * kStride * instruction.operation->transfer.bytes, kData[i]);
}

template <bool kReturns>
void atomic(Wave& wave, In instruction) {
  const Transfer& transfer = instruction.operation->transfer;
  const Lanes addresses = addresses_of(wave, instruction);
  const StoreData data(wave, instruction[kData[0]], transfer);
  const StoreData extra(wave, instruction[kData[1]], transfer.has_extra ? transfer : Transfer());
  wave.issue(Queue::Lds);
  LoadDestination destination(wave, instruction[kDestination], kReturns ? transfer : Transfer(), Queue::Lds);
  for (const unsigned lane : wave.active_lanes()) {
    const uint64_t address = addresses[lane] + instruction[kOffset];
    if (address % transfer.bytes != 0) fail("the address {:#x} is not aligned", address);
    const bool inside = address + transfer.bytes <= wave.lds.size();
    destination.set(lane,
                    inside ? update(&wave.lds[address], transfer, data.number(lane), extra.number(lane)) : Payload());
  }
}

// These move values between lanes and touch no memory. None crosses the halves of a wave64.

/// Each lane gets the value of the lane that `source` names, or zero if that is inactive.
template <class Source>
void pull(Wave& wave, In instruction, Lanes values, Source source) {
  wave.issue(Queue::Lds);
  Lanes& destination = wave.vector_to_load(instruction[kDestination], Queue::Lds);
  for (const unsigned lane : wave.active_lanes()) {
    const unsigned from = (lane & 32) + source(lane) % 32;
    destination[lane] = bit(wave.exec(), from) ? values[from] : 0;
  }
}

void swizzle(Wave& wave, In instruction) {
  const unsigned pattern = instruction[kOffset];
  if (pattern >= 0xc000) fail("the pattern {:#x} is not supported", pattern);
  pull(wave, instruction, addresses_of(wave, instruction), [&](unsigned lane) {
    if (bit(pattern, 15)) return (lane & ~3U) + (pattern >> lane % 4 * 2 & 3);
    return ((lane & pattern) | pattern >> 5) ^ pattern >> 10;
  });
}

void permute_backward(Wave& wave, In instruction) {
  const Lanes addresses = addresses_of(wave, instruction);
  pull(wave, instruction, wave.vector(instruction[kData[0]]),
       [&](unsigned lane) { return (addresses[lane] + instruction[kOffset]) / 4; });
}

void permute_forward(Wave& wave, In instruction) {
  const Lanes addresses = addresses_of(wave, instruction);
  const Lanes& values = wave.vector(instruction[kData[0]]);
  Lanes pushed = {};
  for (const unsigned lane : wave.active_lanes())
    pushed[(lane & 32) + (addresses[lane] + instruction[kOffset]) / 4 % 32] = values[lane];
  pull(wave, instruction, pushed, [](unsigned lane) { return lane; });
}

constexpr Operation row(uint16_t opcode, std::string_view name, void (*execute)(Wave&, In), Transfer transfer = {}) {
  return {.family = Family::Ds, .opcode = opcode, .name = name, .execute = execute, .transfer = transfer};
}

constexpr Transfer kFloatSum = {.bytes = 4, .combine = [](uint64_t old, uint64_t data, uint64_t) -> uint64_t {
                                  return to_bits(from_bits<float>(old) + from_bits<float>(data));
                                }};

constexpr Operation kOperations[] = {
    row(0x1e, "ds_write_b8", write, {1}),
    row(0x1f, "ds_write_b16", write, {2}),
    row(0x0d, "ds_write_b32", write, {4}),
    row(0x4d, "ds_write_b64", write, {8}),
    row(0xde, "ds_write_b96", write, {12}),
    row(0xdf, "ds_write_b128", write, {16}),
    row(0xa0, "ds_write_b8_d16_hi", write, {1, false, HighHalf}),
    row(0xa1, "ds_write_b16_d16_hi", write, {2, false, HighHalf}),
    row(0x0e, "ds_write2_b32", write_two<1>, {4}),
    row(0x0f, "ds_write2st64_b32", write_two<64>, {4}),
    row(0x4e, "ds_write2_b64", write_two<1>, {8}),
    row(0x4f, "ds_write2st64_b64", write_two<64>, {8}),
    row(0x39, "ds_read_i8", read, {1, true}),
    row(0x3a, "ds_read_u8", read, {1}),
    row(0x3b, "ds_read_i16", read, {2, true}),
    row(0x3c, "ds_read_u16", read, {2}),
    row(0x36, "ds_read_b32", read, {4}),
    row(0x76, "ds_read_b64", read, {8}),
    row(0xfe, "ds_read_b96", read, {12}),
    row(0xff, "ds_read_b128", read, {16}),
    row(0xa2, "ds_read_u8_d16", read, {1, false, LowHalf}),
    row(0xa3, "ds_read_u8_d16_hi", read, {1, false, HighHalf}),
    row(0xa4, "ds_read_i8_d16", read, {1, true, LowHalf}),
    row(0xa5, "ds_read_i8_d16_hi", read, {1, true, HighHalf}),
    row(0xa6, "ds_read_u16_d16", read, {2, false, LowHalf}),
    row(0xa7, "ds_read_u16_d16_hi", read, {2, false, HighHalf}),
    row(0x37, "ds_read2_b32", read_two<1>, {4}),
    row(0x38, "ds_read2st64_b32", read_two<64>, {4}),
    row(0x77, "ds_read2_b64", read_two<1>, {8}),
    row(0x78, "ds_read2st64_b64", read_two<64>, {8}),
    row(0x15, "ds_add_f32", atomic<false>, kFloatSum),
    row(0x55, "ds_add_rtn_f32", atomic<true>, kFloatSum),
    row(0x35, "ds_swizzle_b32", swizzle),
    row(0xb2, "ds_permute_b32", permute_forward),
    row(0xb3, "ds_bpermute_b32", permute_backward),
};

}  // namespace

void add_operations(OperationTable& table) {
  table.add(kOperations);
  for (const Atomic& operation : atomics()) {
    if (operation.lds_name.empty()) continue;
    for (const bool wide : {false, true}) {
      const uint16_t opcode = operation.lds_opcode + (wide ? kWide : 0);
      const std::string type = format("{}{}", operation.lds_type, wide ? 64 : 32);
      table.add(row(opcode + kReturning, "", atomic<true>, operation.transfer(wide)),
                format("ds_{}_rtn_{}", operation.lds_name, type));
      if (table.find(Family::Ds, opcode) != nullptr) continue;  // An exchange with no result is a write.
      table.add(row(opcode, "", atomic<false>, operation.transfer(wide)), format("ds_{}_{}", operation.lds_name, type));
    }
  }
}

}  // namespace tepui::emulator::lds
