// Vector loads, stores and atomic operations on buffers (MUBUF) and on flat, global and scratch addresses. The four
// families share their opcodes, and differ in how a lane finds its address.
#include "runtime/emulator/descriptors.hpp"
#include "runtime/emulator/transfer.hpp"
#include "support/error.hpp"

namespace tepui::emulator::device_memory {
namespace {

using In = const Instruction&;
using enum Transfer::Part;

constexpr Field kOffset = {11, 0}, kAddress = {39, 32}, kData = {47, 40};
constexpr Field kResource = {52, 48}, kScalarOffset = {63, 56};  // MUBUF
constexpr Field kScalarAddress = {54, 48}, kFlatDestination = {63, 56};

/// An instruction's address operands.
class Addresses {
 public:
  Addresses(Wave& wave, In instruction) : wave_(wave), family_(instruction.operation->family) {
    if (family_ == Family::Mubuf)
      read_buffer_operands(instruction);
    else
      read_flat_operands(instruction);
  }

  const BufferView& buffer() const { return buffer_; }

  /// The bytes at `offset` in a lane's access, or null if they are out of a buffer's range.
  const std::byte* to_read(unsigned lane, unsigned offset, unsigned bytes) const {
    const std::optional<uint64_t> address = address_of(lane, offset, bytes);
    return !address ? nullptr : is_lds(*address) ? in_lds(*address, bytes) : wave_.memory.read(*address, bytes);
  }
  std::byte* to_write(unsigned lane, unsigned offset, unsigned bytes) const {
    const std::optional<uint64_t> address = address_of(lane, offset, bytes);
    if (address && is_atomic_ && *address % bytes != 0) fail("the address {:#x} is not aligned", *address);
    return !address ? nullptr : is_lds(*address) ? in_lds(*address, bytes) : wave_.memory.write(*address, bytes);
  }

  void demand_alignment() { is_atomic_ = true; }

 private:
  void read_buffer_operands(In instruction) {
    if (instruction.flag(16) || instruction.flag(55)) fail("lds and tfe are not supported");
    buffer_ = BufferView::from(wave_.scalars(4 * instruction[kResource], 4));
    buffer_.base += wave_.scalar(instruction[kScalarOffset]);  // It takes no part in the range check.
    base_ = instruction[kOffset];
    unsigned next = instruction[kAddress];
    if (instruction.flag(13)) high_ = wave_.vector(next++);
    if (instruction.flag(12)) low_ = wave_.vector(next);
  }

  void read_flat_operands(In instruction) {
    if (instruction.flag(13)) fail("lds is not supported");
    constexpr unsigned kNoAddress = 0x7f;
    const unsigned scalar = instruction[kScalarAddress];
    base_ = family_ == Family::Flat ? instruction[{10, 0}] : int64_t{kOffset.signed_of(instruction.bits)};
    if (family_ == Family::Scratch) {
      if (scalar == kNull) low_ = wave_.vector(instruction[kAddress]);
      if (scalar != kNoAddress) base_ += wave_.scalar(scalar);
      return;
    }
    low_ = wave_.vector(instruction[kAddress]);
    if (scalar == kNull)
      high_ = wave_.vector(instruction[kAddress] + 1);
    else
      base_ += wave_.scalar_pair(scalar);
  }

  std::optional<uint64_t> address_of(unsigned lane, unsigned offset, unsigned bytes) const {
    if (family_ == Family::Mubuf) {
      const uint64_t sum = low_[lane] + base_ + offset;
      if (sum > UINT32_MAX && !wave_.offsets_wrap && !buffer_.swizzled) return std::nullopt;
      return buffer_.address_of(high_[lane] + (buffer_.adds_lane ? lane : 0), sum, bytes);
    }
    const uint64_t address = base_ + join(low_[lane], high_[lane]) + offset;
    if (family_ == Family::Scratch && address > UINT32_MAX && !wave_.offsets_wrap)
      fail("the scratch address or its register is negative");
    if (family_ != Family::Scratch && (family_ != Family::Flat || address >> 32 != kScratchAperture)) return address;
    const auto byte = static_cast<uint32_t>(address);
    if (byte % 4 + bytes > 4) fail("the scratch address {:#x} is not aligned", byte);
    return wave_.flat_scratch + uint64_t{byte & ~3U} * wave_.size + uint64_t{4} * lane + byte % 4;
  }

  bool is_lds(uint64_t address) const { return family_ == Family::Flat && address >> 32 == kLdsAperture; }
  std::byte* in_lds(uint64_t address, unsigned bytes) const {
    const uint64_t offset = address & UINT32_MAX;
    return offset + bytes <= wave_.lds.size() ? &wave_.lds[offset] : nullptr;
  }

  Wave& wave_;
  Family family_;
  bool is_atomic_ = false;
  BufferView buffer_;
  uint64_t base_ = 0;
  Lanes low_ = {}, high_ = {};  ///< For a buffer, the offset and the index.
};

/// Issues a load. A flat one might go to LDS, so it counts there too.
LoadDestination begin_load(Wave& wave, In instruction, const Transfer& transfer) {
  const Family family = instruction.operation->family;
  const unsigned first = instruction[family == Family::Mubuf ? kData : kFlatDestination];
  if (transfer.bytes != 0) wave.issue(Queue::Load);
  if (family == Family::Flat) wave.issue(Queue::Lds);
  const LoadDestination destination(wave, first, transfer, Queue::Load);
  for (unsigned i = 0; family == Family::Flat && i < words_in(transfer); ++i)
    wave.hold(kFirstVgpr + first + i, Queue::Lds);
  return destination;
}

void load(Wave& wave, In instruction) {
  const Transfer& transfer = instruction.operation->transfer;
  const unsigned bytes = std::min<unsigned>(transfer.bytes, 4);
  const Addresses addresses(wave, instruction);
  LoadDestination destination = begin_load(wave, instruction, transfer);
  for (const unsigned lane : wave.active_lanes()) {
    Payload payload = {};
    for (unsigned word = 0; word < words_in(transfer); ++word)
      if (const std::byte* place = addresses.to_read(lane, 4 * word, bytes)) copy_word(&payload[word], place, bytes);
    destination.set(lane, payload);
  }
}

void store(Wave& wave, In instruction) {
  const Transfer& transfer = instruction.operation->transfer;
  const unsigned bytes = std::min<unsigned>(transfer.bytes, 4);
  const Addresses addresses(wave, instruction);
  const StoreData data(wave, instruction[kData], transfer);
  if (instruction.operation->family == Family::Flat) wave.issue(Queue::Lds);
  for (const unsigned lane : wave.active_lanes()) {
    const Payload payload = data.of(lane);
    for (unsigned word = 0; word < words_in(transfer); ++word)
      if (std::byte* place = addresses.to_write(lane, 4 * word, bytes)) copy_word(place, &payload[word], bytes);
  }
}

void atomic(Wave& wave, In instruction) {
  const Transfer& transfer = instruction.operation->transfer;
  Addresses addresses(wave, instruction);
  addresses.demand_alignment();
  const StoreData data(wave, instruction[kData], transfer);
  const StoreData extra(wave, instruction[kData] + words_in(transfer), transfer.has_extra ? transfer : Transfer());
  const bool returns = instruction.flag(instruction.operation->family == Family::Mubuf ? 14 : 16);
  LoadDestination destination = begin_load(wave, instruction, returns ? transfer : Transfer());
  for (const unsigned lane : wave.active_lanes()) {
    std::byte* place = addresses.to_write(lane, 0, transfer.bytes);
    destination.set(lane,
                    place != nullptr ? update(place, transfer, data.number(lane), extra.number(lane)) : Payload());
  }
}

/// An empty buffer needs no format.
graphics::TexelFormat format_of(const BufferView& buffer) {
  return buffer.records == 0 ? graphics::TexelFormat::Rgba32Uint : texel_format_numbered(buffer.format);
}

void load_texels(Wave& wave, In instruction) {
  const Addresses addresses(wave, instruction);
  const graphics::TexelFormat format = format_of(addresses.buffer());
  LoadDestination destination = begin_load(wave, instruction, instruction.operation->transfer);
  constexpr std::array<std::byte, 16> kZeros = {};
  for (const unsigned lane : wave.active_lanes()) {
    const std::byte* place = addresses.to_read(lane, 0, layout_of(format).bytes());
    destination.set(lane, decode_texel(format, place != nullptr ? place : kZeros.data()));
  }
}

void store_texels(Wave& wave, In instruction) {
  const Addresses addresses(wave, instruction);
  const graphics::TexelFormat format = format_of(addresses.buffer());
  const StoreData data(wave, instruction[kData], instruction.operation->transfer);
  for (const unsigned lane : wave.active_lanes())
    if (std::byte* place = addresses.to_write(lane, 0, layout_of(format).bytes()))
      encode_texel(format, data.of(lane), place);
}

constexpr Operation row(uint16_t opcode, std::string_view name, void (*execute)(Wave&, In), Transfer transfer = {}) {
  return {.family = Family::Mubuf, .opcode = opcode, .name = name, .execute = execute, .transfer = transfer};
}

/// In every family, after its prefix.
constexpr Operation kTransfers[] = {
    row(0x08, "load_ubyte", load, {1}),
    row(0x09, "load_sbyte", load, {1, true}),
    row(0x0a, "load_ushort", load, {2}),
    row(0x0b, "load_sshort", load, {2, true}),
    row(0x0c, "load_dword", load, {4}),
    row(0x0d, "load_dwordx2", load, {8}),
    row(0x0e, "load_dwordx4", load, {16}),
    row(0x0f, "load_dwordx3", load, {12}),
    row(0x18, "store_byte", store, {1}),
    row(0x19, "store_byte_d16_hi", store, {1, false, HighHalf}),
    row(0x1a, "store_short", store, {2}),
    row(0x1b, "store_short_d16_hi", store, {2, false, HighHalf}),
    row(0x1c, "store_dword", store, {4}),
    row(0x1d, "store_dwordx2", store, {8}),
    row(0x1e, "store_dwordx4", store, {16}),
    row(0x1f, "store_dwordx3", store, {12}),
    row(0x20, "load_ubyte_d16", load, {1, false, LowHalf}),
    row(0x21, "load_ubyte_d16_hi", load, {1, false, HighHalf}),
    row(0x22, "load_sbyte_d16", load, {1, true, LowHalf}),
    row(0x23, "load_sbyte_d16_hi", load, {1, true, HighHalf}),
    row(0x24, "load_short_d16", load, {2, false, LowHalf}),
    row(0x25, "load_short_d16_hi", load, {2, false, HighHalf}),
};

constexpr Operation kBufferOperations[] = {
    row(0x00, "buffer_load_format_x", load_texels, {4}),
    row(0x01, "buffer_load_format_xy", load_texels, {8}),
    row(0x02, "buffer_load_format_xyz", load_texels, {12}),
    row(0x03, "buffer_load_format_xyzw", load_texels, {16}),
    row(0x04, "buffer_store_format_x", store_texels, {4}),
    row(0x05, "buffer_store_format_xy", store_texels, {8}),
    row(0x06, "buffer_store_format_xyz", store_texels, {12}),
    row(0x07, "buffer_store_format_xyzw", store_texels, {16}),
    row(0x71, "buffer_gl0_inv", [](Wave&, In) {}),
    row(0x72, "buffer_gl1_inv", [](Wave&, In) {}),
};

void add_family(OperationTable& table, Family family, std::string_view prefix) {
  const auto add = [&](Operation operation, std::string_view name) {
    operation.family = family;
    table.add(operation, format("{}_{}", prefix, name));
  };
  for (const Operation& operation : kTransfers) add(operation, operation.name);
  if (family == Family::Scratch) return;
  constexpr uint16_t kWide = 0x20;
  for (const Atomic& operation : atomics()) {
    if (operation.name.empty()) continue;
    add(row(operation.opcode, "", atomic, operation.transfer(false)), format("atomic_{}", operation.name));
    add(row(operation.opcode + kWide, "", atomic, operation.transfer(true)), format("atomic_{}_x2", operation.name));
  }
}

}  // namespace

void add_operations(OperationTable& table) {
  table.add(kBufferOperations);
  add_family(table, Family::Mubuf, "buffer");
  add_family(table, Family::Flat, "flat");
  add_family(table, Family::Global, "global");
  add_family(table, Family::Scratch, "scratch");
}

}  // namespace tepui::emulator::device_memory
