// The stages that every lanewise instruction goes through: fetch (DPP, SDWA, op_sel), source modifiers and denormals,
// the operation, output modifiers, and the write under EXEC.
#include "runtime/emulator/vector_alu.hpp"

#include <cfenv>
#include <cmath>
#include <cstring>
#include <optional>

#include "support/error.hpp"

namespace tepui::emulator {
namespace {

using Extension = VectorFields::Extension;
using Words = HalfWave::Words;
using Values = HalfWave::Values;
constexpr unsigned kLanes = HalfWave::kLanes;

constexpr bool is_half(Type type) { return type == Type::Int16 || type == Type::F16; }
constexpr bool is_pair(Type type) { return type == Type::Int16Pair || type == Type::F16Pair; }

/// The part of a register that an SDWA selector names.
struct Part {
  unsigned offset, width;
};

Part sdwa_part(unsigned selector) {
  constexpr Part kParts[] = {{0, 8}, {8, 8}, {16, 8}, {24, 8}, {0, 16}, {16, 16}, {0, 32}};
  if (selector >= std::size(kParts)) fail("{} is not an SDWA selector", selector);
  return kParts[selector];
}

/// The lane that DPP16 reads for `lane`, unless that is outside the row.
std::optional<unsigned> dpp16_source(unsigned control, unsigned lane) {
  const unsigned row = lane & ~15U, column = lane % 16, amount = control % 16;
  if (control < 0x100) return (lane & ~3U) + (control >> lane % 4 * 2 & 3);
  if (control == 0x140) return lane ^ 15;
  if (control == 0x141) return lane ^ 7;
  switch (control / 16) {
    case 0x10: return column + amount < 16 ? std::optional(lane + amount) : std::nullopt;
    case 0x11: return column >= amount ? std::optional(lane - amount) : std::nullopt;
    case 0x12: return row + (column - amount) % 16;
    case 0x15: return row + amount;
    case 0x16: return lane ^ amount;
    default: fail("{:#x} is not a DPP control", control);
  }
}

uint32_t flush_halves(uint32_t word) {
  return word & ((word & 0x7c00) == 0 ? 0xffff8000 : ~0U) & ((word & 0x7c000000) == 0 ? 0x8000ffff : ~0U);
}

void flush_denormals(Values& values, Type type) {
  if (type == Type::F32) {
    for (uint32_t& word : values.low) word &= (word & 0x7f800000) == 0 ? 0x80000000 : ~0U;
  } else if (type != Type::F64) {
    for (uint32_t& word : values.low) word = flush_halves(word);
  } else {
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      if ((values.high[lane] & 0x7ff00000) != 0) continue;
      values.high[lane] &= 0x80000000;
      values.low[lane] = 0;
    }
  }
}

/// Replaces each float by a function of it.
template <class Function>
void map_floats(Values& values, Type type, Function function) {
  const auto map_half = [&](uint32_t bits) { return round_to_half(function(half_to_float(bits))); };
  if (type == Type::F32) {
    for (uint32_t& word : values.low) word = to_bits(function(from_bits<float>(word)));
  } else if (type != Type::F64) {
    for (uint32_t& word : values.low) word = map_half(word) | map_half(word >> 16) << 16;
  } else {
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      const uint64_t bits = to_bits(function(from_bits<double>(join(values.low[lane], values.high[lane]))));
      values.low[lane] = static_cast<uint32_t>(bits);
      values.high[lane] = static_cast<uint32_t>(bits >> 32);
    }
  }
}

/// Loops over lanes use this in place of a shift, which would keep the host's compiler from vectorizing them.
constexpr Words kLaneBits = [] {
  Words bits = {};
  for (unsigned lane = 0; lane < kLanes; ++lane) bits[lane] = 1U << lane;
  return bits;
}();

uint32_t mask_of(const Words& flags) {
  uint32_t mask = 0;
  for (unsigned lane = 0; lane < kLanes; ++lane) mask |= -flags[lane] & kLaneBits[lane];
  return mask;
}

/// Sets the host's rounding mode for as long as it lives.
class Rounding {
 public:
  explicit Rounding(unsigned mode) : mode_(mode) {
    constexpr int kHostModes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    if (mode_ != 0) std::fesetround(kHostModes[mode_]);
  }
  Rounding(const Rounding&) = delete;
  Rounding& operator=(const Rounding&) = delete;
  ~Rounding() {
    if (mode_ != 0) std::fesetround(FE_TONEAREST);
  }

 private:
  unsigned mode_;
};

class Execution {
 public:
  Execution(Wave& wave, const Instruction& instruction)  // NOLINT(*-member-init): each pass fills in `half_`.
      : wave_(wave), instruction_(instruction), fields_(instruction.vector), rule_(instruction.operation->rule) {
    half_.clamp = fields_.clamp;
    half_.opcode = instruction.operation->opcode;
  }

  void run() {
    const bool compares = rule_.result == Type::Mask;
    uint64_t mask = 0;
    for (first_lane_ = 0; first_lane_ < wave_.size; first_lane_ += kLanes) {
      enabled_ = static_cast<uint32_t>(wave_.exec() >> first_lane_);
      if (enabled_ == 0 && first_lane_ != 0) break;  // The first pass has checked the registers.
      for (unsigned i = 0; i < rule_.sources.size() && rule_.sources[i] != Type::None; ++i) fetch(i);
      compute();
      if (!compares) write_result();
      if (compares || instruction_.has(kWritesMask))
        mask |= uint64_t{mask_of(compares ? half_.result.low : half_.flags) & enabled_} << first_lane_;
    }
    if (compares) wave_.set_mask(fields_.destination, mask);
    if (instruction_.has(kWritesMask)) wave_.set_mask(fields_.mask_destination, mask);
  }

 private:
  // Sources

  void fetch(unsigned index) {
    Type type = rule_.sources[index];
    const bool widens = type == Type::Mixed && bit(fields_.select_high, index);
    if (type == Type::Mixed) type = widens ? Type::F16 : Type::F32;
    Values& values = half_.sources[index];
    read(values, fields_.sources[index], type);
    if (fields_.extension == Extension::Sdwa && index < 2) select_sdwa_part(values.low, index);
    if (fields_.extension >= Extension::Dpp16 && index == 0) permute(values.low);
    select_halves(values.low, index, type);
    apply_signs(values, index, type);
    if (is_float(type) && flushes(wave_.mode.keeps_denormal_inputs(type == Type::F32))) flush_denormals(values, type);
    if (widens)
      for (uint32_t& word : values.low) word = to_bits(half_to_float(word));
  }

  void read(Values& values, unsigned code, Type type) const {
    if (code >= kFirstVgpr && type != Type::Mask) {
      std::memcpy(&values.low, &wave_.vector(code - kFirstVgpr)[first_lane_], sizeof(Words));
      if (is_wide(type)) std::memcpy(&values.high, &wave_.vector(code - kFirstVgpr + 1)[first_lane_], sizeof(Words));
      return;
    }
    const uint64_t value = scalar_source(wave_, instruction_, code, type);
    if (type == Type::Mask) {
      const auto mask = static_cast<uint32_t>(value >> first_lane_);
      for (unsigned lane = 0; lane < kLanes; ++lane) values.low[lane] = (mask & kLaneBits[lane]) != 0 ? 1 : 0;
      return;
    }
    values.low.fill(static_cast<uint32_t>(value));
    if (is_wide(type)) values.high.fill(static_cast<uint32_t>(value >> 32));
  }

  void select_sdwa_part(Words& words, unsigned index) const {
    const unsigned low = 48 + 8 * index;
    const Part part = sdwa_part(instruction_[{low + 2, low}]);
    const bool extends_sign = instruction_.flag(low + 3);
    for (uint32_t& word : words)
      word = extends_sign ? extract_field<int32_t>(static_cast<int32_t>(word), part.offset, part.width)
                          : extract_field(word, part.offset, part.width);
  }

  /// DPP. A lane whose source is missing or inactive reads zero with bound_ctrl, and is otherwise left out.
  void permute(Words& words) {
    const Words original = words;
    const bool by_eights = fields_.extension == Extension::Dpp8;
    const bool fetches_inactive = by_eights ? instruction_[{8, 0}] == kDpp8FetchingInactive : instruction_.flag(50);
    const uint32_t readable = fetches_inactive ? ~0U : enabled_;
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      const std::optional<unsigned> source = by_eights ? (lane & ~7U) + (instruction_[{63, 40}] >> lane % 8 * 3 & 7)
                                                       : dpp16_source(instruction_[{48, 40}], lane);
      const bool valid = source && bit(readable, *source);
      words[lane] = valid ? original[*source] : 0;
      if (by_eights) continue;
      const bool selected = instruction_.flag(60 + (first_lane_ + lane) / 16) && instruction_.flag(56 + lane / 4 % 4);
      if (!selected || (!valid && !instruction_.flag(51))) enabled_ &= ~(1U << lane);
    }
  }

  void select_halves(Words& words, unsigned index, Type type) const {
    const unsigned low = bit(fields_.select, index) ? 16 : 0, high = bit(fields_.select_high, index) ? 16 : 0;
    if (is_half(type))
      for (uint32_t& word : words) word = word >> low & 0xffff;
    if (is_pair(type))
      for (uint32_t& word : words) word = (word >> low & 0xffff) | word >> high << 16;
  }

  void apply_signs(Values& values, unsigned index, Type type) const {
    if (!bit(fields_.negate | fields_.absolute | fields_.negate_high, index)) return;
    const uint32_t sign = is_half(type) || is_pair(type) ? 0x8000 : 0x80000000;
    const uint32_t cleared = bit(fields_.absolute, index) ? sign : 0;
    const uint32_t flipped =
        (bit(fields_.negate, index) ? sign : 0) | (bit(fields_.negate_high, index) ? sign << 16 : 0);
    for (uint32_t& word : is_wide(type) ? values.high : values.low) word = (word & ~cleared) ^ flipped;
  }

  bool flushes(bool mode_keeps) const {
    return instruction_.has(kDropsDenormals) || (!mode_keeps && !instruction_.has(kKeepsDenormals));
  }

  // The result

  void compute() {
    const Type type = rule_.result;
    if (!is_float(type)) return rule_.compute(half_);
    const Mode mode = wave_.mode;
    const Rounding rounding(mode.rounding(type == Type::F32));
    rule_.compute(half_);
    if (mode.ieee() && instruction_.has(kSignals)) propagate_signalling_nans();
    const bool keeps_denormals = mode.keeps_denormal_results(type == Type::F32);
    // The hardware ignores the output modifier in these modes. Where it applies, it turns -0 into +0.
    if (fields_.output_modifier != 0 && !mode.ieee() && !keeps_denormals) {
      constexpr float kFactors[] = {1, 2, 4, 0.5};
      const float factor = kFactors[fields_.output_modifier];
      map_floats(half_.result, type, [&](auto x) { return x == 0 ? 0 : x * factor; });
    }
    if (fields_.clamp) {
      const bool keeps_nan = !mode.clamps_nan_to_zero();
      map_floats(half_.result, type, [&](auto x) { return x > 1 ? 1 : x > 0 || (keeps_nan && std::isnan(x)) ? x : 0; });
    }
    if (flushes(keeps_denormals)) flush_denormals(half_.result, type);
  }

  void propagate_signalling_nans() {
    const Type type = rule_.result;
    const unsigned width = type == Type::F32 ? 32 : type == Type::F64 ? 64 : 16;
    const uint64_t quiet = uint64_t{1} << (width == 32 ? 22 : width == 64 ? 51 : 9);
    const uint64_t magnitude = low_bits(width - 1), infinity = magnitude & ~(2 * quiet - 1);
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      for (const Values& source : std::span(half_.sources).first(2)) {
        const uint64_t bits = width == 64 ? join(source.low[lane], source.high[lane]) : source.low[lane];
        for (unsigned shift = 0; shift <= (type == Type::F16Pair ? 16 : 0); shift += 16) {
          if ((bits >> shift & magnitude) <= infinity || (bits >> shift & quiet) != 0) continue;
          if (width == 64)
            half_.result.high[lane] |= (infinity | quiet) >> 32;
          else
            half_.result.low[lane] |= (infinity | quiet) << shift;
        }
      }
    }
  }

  void write_result() {
    Words& words = half_.result.low;
    uint32_t written = ~0U;
    if (fields_.extension == Extension::Sdwa) {
      written = place_sdwa_part(words);
    } else if (is_half(rule_.result)) {
      const unsigned shift = bit(fields_.select, 3) ? 16 : 0;
      for (uint32_t& word : words) word <<= shift;
      written = 0xffffU << shift;
    }
    write(fields_.destination, words, written);
    if (is_wide(rule_.result)) write(fields_.destination + 1, half_.result.high, written);
  }

  /// Gives the bits of the register that change.
  uint32_t place_sdwa_part(Words& words) const {
    constexpr unsigned kExtendSign = 1, kPreserve = 2;
    const Part part = sdwa_part(instruction_[{42, 40}]);
    const unsigned unused = instruction_[{44, 43}];
    for (uint32_t& word : words) {
      word = unused == kExtendSign ? extract_field<int32_t>(static_cast<int32_t>(word), 0, part.width)
                                   : extract_field(word, 0, part.width);
      word <<= part.offset;
    }
    return unused == kPreserve ? static_cast<uint32_t>(low_bits(part.width) << part.offset) : ~0U;
  }

  void write(unsigned index, const Words& words, uint32_t written) {
    uint32_t* lanes = &wave_.vector_to_write(index)[first_lane_];
    Words merged;
    std::memcpy(merged.data(), lanes, sizeof merged);
    const uint32_t enabled = enabled_;
    for (unsigned lane = 0; lane < kLanes; ++lane)
      merged[lane] ^= (merged[lane] ^ words[lane]) & ((enabled & kLaneBits[lane]) != 0 ? written : 0);
    std::memcpy(lanes, merged.data(), sizeof merged);
  }

  Wave& wave_;
  const Instruction& instruction_;
  const VectorFields& fields_;
  const LaneRule& rule_;
  unsigned first_lane_ = 0;
  uint32_t enabled_ = 0;
  HalfWave half_;
};

}  // namespace

void execute_lanewise(Wave& wave, const Instruction& instruction) { Execution(wave, instruction).run(); }

}  // namespace tepui::emulator
