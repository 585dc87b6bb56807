#include "targets/x86/rows.hpp"

#include <algorithm>
#include <bit>
#include <climits>

namespace tepui::x86 {
namespace {

using enum Mnemonic;

constexpr uint32_t kXmmWords = kXmmBytes / kWordBytes;
constexpr Argument kHighHalf = immediate(1);  ///< For vinsertf128.
constexpr Mnemonic kBroadcastByLog2[] = {vpbroadcastb, vpbroadcastw, vbroadcastss, vbroadcastsd, vbroadcastf128};

/// Lanes must come in order, since the first to reach a row overwrites all of it. Broadcasts from memory and blends are
/// used because they need no shuffle unit.
void load_lane(Places& places, ElementRows rows, uint32_t lane, Argument address) {
  Assembler& code = places.code();
  // An element takes as many words of a row as there are rows.
  const auto element_words = static_cast<uint32_t>(rows.registers.size());
  const uint32_t elements_in_half = kXmmWords / element_words;
  const uint32_t half = lane / kXmmWords, lane_in_half = lane % kXmmWords;
  const Argument row = places.of(rows.registers[lane_in_half / elements_in_half]);
  const uint32_t first_word = half * kXmmWords + lane_in_half % elements_in_half * element_words;
  const Argument element = address.sized(rows.bytes);

  if (rows.bytes == kXmmBytes && first_word == 0) {
    code.emit(vmovups, row.sized(kXmmBytes), element);
  } else if (rows.bytes == kXmmBytes) {
    code.emit(vinsertf128, row, row, element, kHighHalf);
  } else if (first_word == 0) {
    code.emit(kBroadcastByLog2[std::countr_zero(rows.bytes)], row, element);
  } else {
    const uint32_t word_bits = ((1U << element_words) - 1) << first_word;
    code.emit(kBroadcastByLog2[std::countr_zero(rows.bytes)], kScratch, element);
    code.emit(vblendps, row, row, kScratch, immediate(word_bits));
  }
}

/// The broadcast of a narrow element fills its word with copies. This leaves one, with zeros above it.
void extend_narrow_elements(Places& places, ElementRows rows) {
  if (rows.bytes >= kWordBytes) return;
  const Argument row = places.of(rows.registers[0]);
  places.code().emit(vpsrld, row, row, immediate(int64_t{CHAR_BIT} * (kWordBytes - rows.bytes)));
}

/// Loads elements of up to a word with one or two moves and a shuffle, if those of each half lie within 16 bytes. It
/// reads nothing outside their span. Returns whether it did.
bool load_by_shuffle(Places& places, ElementRows rows, Argument lowest, const Row& distances) {
  const uint32_t span = std::ranges::max(distances) + rows.bytes;
  const uint32_t window = std::min(span, kXmmBytes);
  if (rows.bytes > kWordBytes || window < kWordBytes || !std::has_single_bit(window)) return false;

  constexpr uint32_t kZeroBytes = 0x80808080, kAscendingBytes = 0x03020100, kOneInEachByte = 0x01010101;
  const uint32_t element_bits = UINT32_MAX >> (CHAR_BIT * (kWordBytes - rows.bytes));
  std::array<uint32_t, 2> starts;
  Row choices;
  for (uint32_t half = 0; half < starts.size(); ++half) {
    const auto own = std::span(distances).subspan(size_t{half} * kXmmWords, kXmmWords);
    starts[half] = std::min(std::ranges::min(own), span - window);
    if (std::ranges::max(own) + rows.bytes > starts[half] + window) return false;
    for (uint32_t lane = 0; lane < kXmmWords; ++lane)
      choices[half * kXmmWords + lane] =
          (((own[lane] - starts[half]) * kOneInEachByte + kAscendingBytes) & element_bits) |
          (kZeroBytes & ~element_bits);
  }

  Assembler& code = places.code();
  const Argument row = places.of(rows.registers[0]);
  if (starts[0] == starts[1]) {
    code.emit(kBroadcastByLog2[std::countr_zero(window)], row, (lowest + starts[0]).sized(window));
  } else {
    code.emit(vmovups, row.sized(kXmmBytes), (lowest + starts[0]).sized(kXmmBytes));
    code.emit(vinsertf128, row, row, (lowest + starts[1]).sized(kXmmBytes), kHighHalf);
  }
  constexpr Row kWordsInPlace = {0x03020100, 0x07060504, 0x0b0a0908, 0x0f0e0d0c,
                                 0x03020100, 0x07060504, 0x0b0a0908, 0x0f0e0d0c};
  if (choices != kWordsInPlace) code.emit(vpshufb, row, row, places.pooled(choices));
  return true;
}

void store_narrow_elements(Assembler& code, Argument row, uint32_t bytes, Argument first) {
  // Packing works within each half, and this immediate of vpermq brings the two results together.
  constexpr uint32_t kEvenPairs = 0b10'00;
  code.emit(vpackusdw, kScratch, row, row);
  code.emit(vpermq, kScratch, kScratch, immediate(kEvenPairs));
  if (bytes == 1) code.emit(vpackuswb, kXmmScratch, kXmmScratch, kXmmScratch);
  code.emit(bytes == 1 ? vmovq : vmovups, first.sized(kLanes * bytes), kXmmScratch);
}

}  // namespace

void load_strided_rows(Places& places, ElementRows rows, Argument first, int32_t stride) {
  Assembler& code = places.code();
  const bool has_gaps = stride != static_cast<int32_t>(rows.bytes);
  if (has_gaps && stride > 0) {
    Row distances;
    for (uint32_t lane = 0; lane < kLanes; ++lane) distances[lane] = lane * stride;
    load_spaced_rows(places, rows, first, distances);
  } else if (has_gaps || rows.bytes == kXmmBytes) {
    load_rows_by_lane(places, rows, first, stride);
  } else if (rows.bytes <= kWordBytes) {
    constexpr Mnemonic kExtendByLog2[] = {vpmovzxbd, vpmovzxwd, vmovups};
    code.emit(kExtendByLog2[std::countr_zero(rows.bytes)], places.of(rows.registers[0]),
              first.sized(kLanes * rows.bytes));
  } else {
    // Lanes 0 to 3 fill the low halves of the two rows, and lanes 4 to 7, which follow them in memory, the high halves.
    Argument low_half = first.sized(kXmmBytes);
    for (const machine::Operand& each : rows.registers) {
      const Argument row = places.of(each);
      code.emit(vmovups, row.sized(kXmmBytes), low_half);
      code.emit(vinsertf128, row, row, low_half + kYmmBytes, kHighHalf);
      low_half = low_half + kXmmBytes;
    }
  }
}

void load_rows_by_lane(Places& places, ElementRows rows, Argument first, int32_t stride) {
  for (uint32_t lane = 0; lane < kLanes; ++lane) load_lane(places, rows, lane, first + int64_t{stride} * lane);
  extend_narrow_elements(places, rows);
}

void load_spaced_rows(Places& places, ElementRows rows, Argument lowest, const Row& distances) {
  if (rows.bytes > kWordBytes) {
    for (uint32_t lane = 0; lane < kLanes; ++lane) load_lane(places, rows, lane, lowest + distances[lane]);
    return;
  }
  if (load_by_shuffle(places, rows, lowest, distances)) return;
  // One broadcast serves all the lanes that read the same place.
  Assembler& code = places.code();
  const Argument row = places.of(rows.registers[0]);
  uint32_t missing = kAllLaneBits;
  while (missing != 0) {
    const uint32_t distance = distances[std::countr_zero(missing)];
    uint32_t lanes = 0;
    for (uint32_t lane = 0; lane < kLanes; ++lane) lanes |= uint32_t{distances[lane] == distance} << lane;
    const bool is_first = missing == kAllLaneBits;
    code.emit(kBroadcastByLog2[std::countr_zero(rows.bytes)], is_first ? row : kScratch,
              (lowest + distance).sized(rows.bytes));
    if (!is_first) code.emit(vblendps, row, row, kScratch, immediate(lanes));
    missing &= ~lanes;
  }
  extend_narrow_elements(places, rows);
}

void load_packed_halves(Assembler& code, Argument row, Argument lowest, const Row& distances) {
  const Argument low_half = row.sized(kXmmBytes);
  const uint32_t furthest = std::ranges::max(distances);
  const auto lies_between = [&](uint32_t distance) { return distance != 0 && distance != furthest; };
  const bool are_adjacent = std::ranges::any_of(distances, lies_between);
  if (are_adjacent) return code.emit(vmovups, low_half, lowest.sized(kXmmBytes));

  uint32_t furthest_lanes = 0;
  for (uint32_t lane = 0; lane < kLanes; ++lane) furthest_lanes |= uint32_t{distances[lane] == furthest} << lane;
  code.emit(vpbroadcastw, low_half, lowest.sized(kHalfBytes));
  code.emit(vpbroadcastw, kXmmScratch, (lowest + furthest).sized(kHalfBytes));
  code.emit(vpblendw, low_half, low_half, kXmmScratch, immediate(furthest_lanes));
}

void gather_rows(Places& places, ElementRows rows, Argument start) {
  for (uint32_t lane = 0; lane < kLanes; ++lane) {
    places.code().emit(mov, ecx, word_at(kOffsets, lane));
    load_lane(places, rows, lane, start.indexed(rcx));
  }
  extend_narrow_elements(places, rows);
}

void store_rows(Places& places, ElementRows rows, Argument first) {
  Assembler& code = places.code();
  if (rows.bytes < kWordBytes) {
    store_narrow_elements(code, places.of(rows.registers[0]), rows.bytes, first);
    return;
  }
  if (rows.bytes == kWordBytes) {
    code.emit(vmovups, first.sized(kYmmBytes), places.of(rows.registers[0]));
    return;
  }
  // In memory the low halves of all the rows come first, and then the high halves.
  const int64_t to_high_halves = int64_t{rows.bytes} * kXmmWords;
  Argument low_halves = first.sized(kYmmBytes);
  for (size_t i = 0; i < rows.registers.size(); i += 2) {
    const Argument row = places.of(rows.registers[i]), next_row = places.of(rows.registers[i + 1]);
    code.emit(vperm2f128, kScratch, row, next_row, immediate(kBothLowHalves));
    code.emit(vmovups, low_halves, kScratch);
    code.emit(vperm2f128, kScratch, row, next_row, immediate(kBothHighHalves));
    code.emit(vmovups, low_halves + to_high_halves, kScratch);
    low_halves = low_halves + kYmmBytes;
  }
}

void store_spaced_rows(Places& places, ElementRows rows, Argument lowest, std::span<const uint32_t> distances) {
  constexpr Mnemonic kExtractByLog2[] = {vpextrb, vpextrw, vpextrd, vpextrq};
  Assembler& code = places.code();
  const auto elements_in_half = static_cast<uint32_t>(kXmmWords / rows.registers.size());
  // Whether the elements of the 128-bit half that starts with this lane are side by side in memory too.
  const auto fills_half_in_order = [&](uint32_t first) {
    if (rows.bytes < kWordBytes || first + elements_in_half > distances.size()) return false;
    for (uint32_t place = 1; place < elements_in_half; ++place)
      if (distances[first + place] != distances[first] + place * rows.bytes) return false;
    return true;
  };
  for (uint32_t lane = 0; lane < distances.size(); ++lane) {
    const Argument row = places.of(rows.registers[lane % kXmmWords / elements_in_half]);
    const Argument target = (lowest + distances[lane]).sized(rows.bytes);
    const uint32_t half = lane / kXmmWords, place = lane % elements_in_half;
    if (fills_half_in_order(lane - place)) {
      if (place != 0) continue;
      if (half == 0) {
        code.emit(vmovups, target.sized(kXmmBytes), row.sized(kXmmBytes));
      } else {
        code.emit(vextractf128, target.sized(kXmmBytes), row, kHighHalf);
      }
    } else {
      if (half != 0 && place == 0) code.emit(vextractf128, kXmmScratch, row, kHighHalf);
      // A narrow element is at the start of its word.
      const uint32_t index = place * std::max(rows.bytes, kWordBytes) / rows.bytes;
      code.emit(kExtractByLog2[std::countr_zero(rows.bytes)], target, half == 0 ? row.sized(kXmmBytes) : kXmmScratch,
                immediate(index));
    }
  }
}

}  // namespace tepui::x86
