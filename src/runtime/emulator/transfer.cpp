#include "runtime/emulator/transfer.hpp"

#include <algorithm>
#include <cmath>

namespace tepui::emulator {
namespace {

template <class T, class Function>
uint64_t combine_as(uint64_t old, uint64_t data, uint64_t extra) {
  const T a = from_bits<T>(old), b = from_bits<T>(data);
  if constexpr (std::is_invocable_v<Function, T, T>)
    return to_bits(static_cast<T>(Function()(a, b)));
  else
    return to_bits(static_cast<T>(Function()(a, b, from_bits<T>(extra))));
}

template <class Narrow = uint32_t, class Wide = uint64_t, class Function>
constexpr std::array<Combine, 2> both(Function /*function*/) {
  return {combine_as<Narrow, Function>, combine_as<Wide, Function>};
}

constexpr auto kMinimum = [](auto old, auto data) { return std::min(old, data); };
constexpr auto kMaximum = [](auto old, auto data) { return std::max(old, data); };
constexpr auto kSwapIfExtra = [](auto old, auto data, auto extra) { return old == extra ? data : old; };
/// LDS has the two operands the other way round.
constexpr auto kSwapIfData = [](auto old, auto data, auto extra) { return old == data ? extra : old; };

constexpr Atomic kAtomics[] = {
    {"swap", 0x30, 0x0f, "wrxchg", 0x0d, 'b', both([](auto, auto data) { return data; })},
    {"cmpswap", 0x31, 0x10, "", 0, 0, both(kSwapIfExtra), true},
    {"add", 0x32, 0x11, "add", 0x00, 'u', both([](auto old, auto data) { return old + data; })},
    {"sub", 0x33, 0x12, "sub", 0x01, 'u', both([](auto old, auto data) { return old - data; })},
    {"smin", 0x35, 0x14, "min", 0x05, 'i', both<int32_t, int64_t>(kMinimum)},
    {"umin", 0x36, 0x15, "min", 0x07, 'u', both(kMinimum)},
    {"smax", 0x37, 0x16, "max", 0x06, 'i', both<int32_t, int64_t>(kMaximum)},
    {"umax", 0x38, 0x17, "max", 0x08, 'u', both(kMaximum)},
    {"and", 0x39, 0x18, "and", 0x09, 'b', both([](auto old, auto data) { return old & data; })},
    {"or", 0x3a, 0x19, "or", 0x0a, 'b', both([](auto old, auto data) { return old | data; })},
    {"xor", 0x3b, 0x1a, "xor", 0x0b, 'b', both([](auto old, auto data) { return old ^ data; })},
    {"inc", 0x3c, 0x1b, "inc", 0x03, 'u', both([](auto old, auto limit) { return old >= limit ? 0 : old + 1; })},
    {"dec", 0x3d, 0x1c, "dec", 0x04, 'u',
     both([](auto old, auto limit) { return old - 1 >= limit ? limit : old - 1; })},
    {"fcmpswap", 0x3e, 0x1d, "", 0, 0, both<float, double>(kSwapIfExtra), true},
    {"fmin", 0x3f, 0x1e, "min", 0x12, 'f', both<float, double>([](auto a, auto b) { return std::fmin(a, b); })},
    {"fmax", 0x40, 0x1f, "max", 0x13, 'f', both<float, double>([](auto a, auto b) { return std::fmax(a, b); })},
    {"", 0, 0, "rsub", 0x02, 'u', both([](auto old, auto data) { return data - old; })},
    {"", 0, 0, "mskor", 0x0c, 'b', both([](auto old, auto mask, auto bits) { return (old & ~mask) | bits; }), true},
    {"", 0, 0, "cmpst", 0x10, 'b', both(kSwapIfData), true},
    {"", 0, 0, "cmpst", 0x11, 'f', both<float, double>(kSwapIfData), true},
};

}  // namespace

std::span<const Atomic> atomics() { return kAtomics; }

// NOLINTNEXTLINE(*-member-init): only the words that are copied are read.
StoreData::StoreData(const Wave& wave, unsigned first, const Transfer& transfer)
    : count_(words_in(transfer)), shift_(transfer.part == Transfer::Part::HighHalf ? 16 : 0) {
  for (unsigned i = 0; i < count_; ++i) words_[i] = wave.vector(first + i);
}

Payload StoreData::of(unsigned lane) const {
  Payload payload = {};
  for (unsigned i = 0; i < count_; ++i) payload[i] = words_[i][lane] >> shift_;
  return payload;
}

uint64_t StoreData::number(unsigned lane) const {
  const Payload payload = of(lane);
  return join(payload[0], payload[1]);
}

LoadDestination::LoadDestination(Wave& wave, unsigned first, const Transfer& transfer, Queue queue)
    : transfer_(transfer) {
  for (unsigned i = 0; i < words_in(transfer); ++i) words_[i] = &wave.vector_to_load(first + i, queue);
}

void LoadDestination::set(unsigned lane, const Payload& payload) {
  if (transfer_.bytes % 4 == 0) {
    for (unsigned i = 0; i < words_in(transfer_); ++i) (*words_[i])[lane] = payload[i];
    return;
  }
  const uint32_t value =
      transfer_.is_signed ? Field{transfer_.bytes * 8U - 1, 0}.signed_of(payload[0]) : static_cast<int32_t>(payload[0]);
  uint32_t& word = (*words_[0])[lane];
  switch (transfer_.part) {
    case Transfer::Part::Whole: word = value; break;
    case Transfer::Part::LowHalf: word = (word & 0xffff0000) | (value & 0xffff); break;
    case Transfer::Part::HighHalf: word = (word & 0xffff) | value << 16; break;
  }
}

Payload update(std::byte* place, const Transfer& transfer, uint64_t data, uint64_t extra) {
  Payload old = {};
  std::memcpy(old.data(), place, transfer.bytes);
  const uint64_t result = transfer.combine(join(old[0], old[1]), data, extra);
  std::memcpy(place, &result, transfer.bytes);
  return old;
}

}  // namespace tepui::emulator
