// Instructions to words: a function for each format, driven by the table of mnemonics.
#include "targets/rdna/isa.hpp"

namespace tepui::rdna {
namespace {

using Words = std::vector<uint32_t>;

constexpr uint32_t kSdwaSource = 249, kDppSource = 250, kFlatSource = 2, kCmpToCmpx = 0x10;

uint32_t code(Field field) { return field ? field.code : 0; }
/// For a field of eight bits that holds one kind of register.
uint32_t byte(Field field) { return code(field) & 0xff; }
uint32_t flag(const Instruction& in, uint16_t modifier) { return (in.modifiers & modifier) != 0; }
uint32_t per_source(const Instruction& in, uint16_t modifier) { return in.modifiers / modifier & 7U; }
uint32_t all_sources(const Instruction& in) {
  return code(in.sources[0]) | code(in.sources[1]) << 9 | code(in.sources[2]) << 18;
}

uint32_t scalar(const Instruction& in, uint32_t number) {
  const uint32_t result = code(in.results[0]) << 16, sources = code(in.sources[0]) | code(in.sources[1]) << 8;
  switch (in.format()) {
    case Format::Sop1: return 0xbe800000 | result | number << 8 | sources;
    case Format::Sop2: return 0x80000000 | number << 23 | result | sources;
    case Format::Sopc: return 0xbf000000 | number << 16 | sources;
    case Format::Sopk: return 0xb0000000 | number << 23 | result | code(in.sources[0]) << 16 | (in.immediate & 0xffff);
    default: return 0xbf800000 | number << 16 | (in.immediate & 0xffff);
  }
}

uint32_t sdwa_word(const Instruction& in) {
  uint32_t word = uint32_t{in.control} << 16 | sdwa::kWhole << 8 | byte(in.sources[0]);
  for (uint32_t i = 0; i < in.source_count; ++i) word |= uint32_t{!in.sources[i].is_vgpr()} << (23 + 8 * i);
  return word;
}

void short_vector(const Instruction& in, uint32_t number, Words& words) {
  const bool is_dpp = flag(in, modifier::kDpp), is_sdwa = flag(in, modifier::kSdwa);
  const uint32_t first = is_dpp ? kDppSource : is_sdwa ? kSdwaSource : code(in.sources[0]);
  const uint32_t result = byte(in.results[0]) << 17;
  const uint32_t second = byte(in.sources[in.mnemonic == Mnemonic::v_fmamk_f32 ? 2 : 1]) << 9;
  if (in.format() == Format::Vop1) words.push_back(0x7e000000 | result | number << 9 | first);
  if (in.format() == Format::Vop2) words.push_back(number << 25 | result | second | first);
  if (in.format() == Format::Vopc) words.push_back(0x7c000000 | number << 17 | second | first);
  if (is_dpp) words.push_back(0xff000000 | uint32_t{in.control} << 8 | byte(in.sources[0]));
  if (is_sdwa) words.push_back(sdwa_word(in));
}

void long_vector(const Instruction& in, uint32_t number, Words& words) {
  number += in.format() == Format::Vop1 ? 0x180 : in.format() == Format::Vop2 ? 0x100 : 0;
  const uint32_t middle = in.results[1] ? code(in.results[1]) : per_source(in, modifier::kAbsolute);
  words.push_back(0xd4000000 | number << 16 | flag(in, modifier::kClamp) << 15 | middle << 8 | byte(in.results[0]));
  words.push_back(per_source(in, modifier::kNegate) << 29 | all_sources(in));
}

void packed(const Instruction& in, uint32_t number, Words& words) {
  const uint32_t half = per_source(in, modifier::kHalf) | (in.source_count < 3 ? 4 : 0);
  words.push_back(0xcc000000 | number << 16 | flag(in, modifier::kClamp) << 15 | half >> 2 << 14 |
                  per_source(in, modifier::kHigh) << 11 |
                  per_source(in, is_mixed(in.mnemonic) ? modifier::kAbsolute : modifier::kNegate) << 8 |
                  byte(in.results[0]));
  words.push_back(per_source(in, modifier::kNegate) << 29 | (half & 3) << 27 | all_sources(in));
}

void image(const Instruction& in, uint32_t number, Words& words) {
  constexpr uint32_t kFirstAddress = 3;
  const bool is_scattered = in.source_count > kFirstAddress + 1;
  const Field data = in.results[0] ? in.results[0] : in.sources[2];
  words.push_back(0xf0000000 | (number + (in.modifiers >> modifier::kSamplingShift)) << 18 |
                  flag(in, modifier::kGlc) << 13 | uint32_t{!in.sources[1]} << 12 | uint32_t{in.control} << 8 |
                  flag(in, modifier::kDlc) << 7 | in.immediate << 3 | uint32_t{is_scattered} << 1);
  words.push_back(code(in.sources[1]) / 4 << 21 | code(in.sources[0]) / 4 << 16 | byte(data) << 8 |
                  byte(in.sources[kFirstAddress]));
  if (is_scattered) words.push_back(0);
  for (uint32_t i = kFirstAddress + 1; i < in.source_count; ++i)
    words.back() |= byte(in.sources[i]) << 8 * (i - kFirstAddress - 1);
}

std::array<uint32_t, 2> memory(const Instruction& in, uint32_t number) {
  const Field a = in.sources[0], b = in.sources[1], c = in.sources[2], result = in.results[0];
  const uint32_t glc = flag(in, modifier::kGlc), dlc = flag(in, modifier::kDlc);
  switch (in.format()) {
    case Format::Smem:
      return {0xf4000000 | number << 18 | code(result) << 6 | code(a) / 2, uint32_t{b.code} << 25 | in.immediate};
    case Format::Ds:
      return {0xd8000000 | number << 18 | uint32_t{in.control} << 8 | in.immediate,
              byte(result) << 24 | byte(c) << 16 | byte(b) << 8 | byte(a)};
    case Format::Mubuf:
      return {0xe0000000 | number << 18 | dlc << 15 | glc << 14 |
                  uint32_t{bool(b)} << (12 + flag(in, modifier::kIndexed)) | in.immediate,
              (a ? uint32_t{Field::kZero} << 24 : 0) | code(a) / 4 << 16 | byte(result ? result : c) << 8 | byte(b)};
    default: {
      // Scratch says that it has neither address with a number that is no register's.
      const uint32_t base = a || b ? a.code : 0x7f, segment = in.format() == Format::Global ? 2 : 1;
      return {0xdc000000 | number << 18 | glc << 16 | segment << 14 | dlc << 12 | (in.immediate & 0xfff),
              byte(result) << 24 | base << 16 | byte(c) << 8 | byte(b)};
    }
  }
}

void export_components(const Instruction& in, Words& words) {
  uint32_t enabled = 0, registers = 0;
  for (uint32_t i = 0; i < 4; ++i) {
    enabled |= uint32_t{bool(in.sources[i])} << i;
    registers |= byte(in.sources[i]) << 8 * i;
  }
  words.insert(words.end(),
               {0xf8000000 | flag(in, modifier::kDone) * (3U << 11) | in.immediate << 4 | enabled, registers});
}

}  // namespace

void encode(const Instruction& in, Words& words) {
  const uint32_t number = info(in.mnemonic).number + (in.is_cmpx() ? kCmpToCmpx : 0);
  switch (in.format()) {
    case Format::Label: return;
    case Format::Sop1:
    case Format::Sop2:
    case Format::Sopc:
    case Format::Sopk:
    case Format::Sopp: words.push_back(scalar(in, number)); break;
    case Format::Vop1:
    case Format::Vop2:
    case Format::Vopc: (in.is_promoted() ? long_vector : short_vector)(in, number, words); break;
    case Format::Vop3: long_vector(in, number, words); break;
    case Format::Vop3p: packed(in, number, words); break;
    case Format::Vintrp:
      words.push_back(0xc8000000 | byte(in.results[0]) << 18 | number << 16 | in.immediate << 8 |
                      (in.sources[0] ? byte(in.sources[0]) : kFlatSource));
      break;
    case Format::Mimg: image(in, number, words); break;
    case Format::Exp: export_components(in, words); break;
    default:
      for (const uint32_t word : memory(in, number)) words.push_back(word);
  }
  if (in.has_literal()) words.push_back(in.literal);
}

}  // namespace tepui::rdna
