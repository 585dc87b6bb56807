// From words to an Instruction: its family, opcode and length, and for the vector ALU, whose operations have up to five
// encodings, its operands. The other families have one layout each, which the file for that subject reads.
#include <algorithm>
#include <utility>

#include "runtime/emulator/instruction.hpp"
#include "support/error.hpp"

namespace tepui::emulator {
namespace {

using Extension = VectorFields::Extension;

// clang-format off
enum class Encoding : uint8_t {
  Sop1, Sopc, Sopp, Sopk, Sop2, Vopc, Vop1, Vop2, Vintrp, Vop3p, Vop3, Ds, Flat, Mubuf, Mtbuf, Mimg, Smem, Export,
};
// clang-format on

struct Format {
  Encoding encoding;
  std::string_view name;
  uint32_t prefix, prefix_bits;
  uint32_t words;
  Family family;
  Field opcode;
  uint16_t first_opcode = 0;
};

/// The first that matches is meant.
constexpr Format kFormats[] = {
    {Encoding::Sop1, "SOP1", 0x17d, 9, 1, Family::Sop1, {15, 8}},
    {Encoding::Sopc, "SOPC", 0x17e, 9, 1, Family::Sopc, {22, 16}},
    {Encoding::Sopp, "SOPP", 0x17f, 9, 1, Family::Sopp, {22, 16}},
    {Encoding::Sopk, "SOPK", 0xb, 4, 1, Family::Sopk, {27, 23}},
    {Encoding::Sop2, "SOP2", 0x2, 2, 1, Family::Sop2, {29, 23}},
    {Encoding::Vopc, "VOPC", 0x3e, 7, 1, Family::Vop, {24, 17}},
    {Encoding::Vop1, "VOP1", 0x3f, 7, 1, Family::Vop, {16, 9}, kVop1},
    {Encoding::Vop2, "VOP2", 0, 1, 1, Family::Vop, {30, 25}, kVop2},
    {Encoding::Vintrp, "VINTRP", 0x32, 6, 1, Family::Vintrp, {17, 16}},
    {Encoding::Vop3p, "VOP3P", 0x33, 6, 2, Family::Vop3p, {22, 16}},
    {Encoding::Vop3, "VOP3", 0x35, 6, 2, Family::Vop, {25, 16}},
    {Encoding::Ds, "DS", 0x36, 6, 2, Family::Ds, {25, 18}},
    {Encoding::Flat, "FLAT", 0x37, 6, 2, Family::Flat, {24, 18}},
    {Encoding::Mubuf, "MUBUF", 0x38, 6, 2, Family::Mubuf, {25, 18}},
    {Encoding::Mtbuf, "MTBUF", 0x3a, 6, 2, Family::Mubuf, {18, 16}},
    {Encoding::Mimg, "MIMG", 0x3c, 6, 2, Family::Mimg, {24, 18}},
    {Encoding::Smem, "SMEM", 0x3d, 6, 2, Family::Smem, {25, 18}},
    {Encoding::Export, "EXP", 0x3e, 6, 2, Family::Export, {25, 25}},
};

class Decoder {
 public:
  explicit Decoder(std::span<const uint32_t> code) : code_(code) { instruction_.bits = code[0]; }

  Instruction decode() {
    const auto* format = std::ranges::find_if(kFormats, [&](const Format& candidate) {
      return code_[0] >> (32 - candidate.prefix_bits) == candidate.prefix;
    });
    if (format == std::end(kFormats)) fail("{:#010x} is not an instruction", code_[0]);
    if (format->words == 2) take_second_word();
    instruction_.operation = find_operation(*format);
    if (instruction_.operation == nullptr)
      fail("the instruction {:#010x} ({} opcode {:#x}) is not supported", code_[0], format->name, get(format->opcode));
    decode_operands(format->encoding);
    return instruction_;
  }

 private:
  uint16_t get(Field field) const { return instruction_[field]; }
  const LaneRule& rule() const { return instruction_.operation->rule; }

  uint32_t take_word() {
    if (instruction_.words == code_.size()) fail("the instruction {:#010x} runs past the end of the code", code_[0]);
    return code_[instruction_.words++];
  }
  void take_second_word() { instruction_.bits = join(code_[0], take_word()); }
  void take_literal_if(bool needed) {
    if (needed) instruction_.literal = take_word();
  }

  const Operation* find_operation(const Format& format) const {
    Family family = format.family;
    unsigned opcode = format.first_opcode + get(format.opcode);
    if (format.encoding == Encoding::Mtbuf) return nullptr;
    if (format.encoding == Encoding::Mimg) opcode |= get({0, 0}) << 7;
    if (format.encoding == Encoding::Flat) {
      constexpr Family kSegments[] = {Family::Flat, Family::Scratch, Family::Global};
      if (get({15, 14}) == std::size(kSegments)) return nullptr;
      family = kSegments[get({15, 14})];
    }
    return operation_table().find(family, opcode);
  }

  void decode_operands(Encoding encoding) {
    switch (encoding) {
      case Encoding::Sop1: return take_literal_if(get({7, 0}) == kLiteral);
      case Encoding::Sop2:
      case Encoding::Sopc: return take_literal_if(get({7, 0}) == kLiteral || get({15, 8}) == kLiteral);
      case Encoding::Sopk: return take_literal_if(instruction_.has(kLiteralAddend));
      case Encoding::Vopc:
      case Encoding::Vop1:
      case Encoding::Vop2: return decode_short_vector(encoding);
      case Encoding::Vop3:
      case Encoding::Vop3p: return decode_long_vector(encoding);
      case Encoding::Mimg: return decode_image_addresses();
      default: return;
    }
  }

  void decode_image_addresses() {
    for (unsigned word = 0; word < get({2, 1}); ++word) {
      const uint32_t registers = take_word();
      for (unsigned i = 0; i < 4; ++i) instruction_.image_addresses[word * 4 + i] = registers >> (8 * i);
    }
  }

  void decode_short_vector(Encoding encoding) {
    VectorFields& fields = instruction_.vector;
    fields.destination = encoding == Encoding::Vopc ? uint16_t{kVcc} : get({24, 17});
    fields.sources[0] = get({8, 0});
    if (encoding != Encoding::Vop1) fields.sources[1] = kFirstVgpr + get({16, 9});
    const unsigned first = fields.sources[0];
    if (first == kSdwa) decode_sdwa(encoding);
    if (first == kDpp16 || first == kDpp8 || first == kDpp8FetchingInactive) decode_dpp();
    if (instruction_.has(kLiteralFactor)) fields.sources[2] = std::exchange(fields.sources[1], kLiteral);
    if (instruction_.has(kLiteralAddend)) fields.sources[2] = kLiteral;
    finish_vector();
  }

  void decode_sdwa(Encoding encoding) {
    take_second_word();
    VectorFields& fields = instruction_.vector;
    fields.extension = Extension::Sdwa;
    fields.sources[0] = get({39, 32}) + (instruction_.flag(55) ? 0 : kFirstVgpr);
    if (encoding != Encoding::Vop1 && instruction_.flag(63)) fields.sources[1] -= kFirstVgpr;
    fields.negate = get({52, 52}) | get({60, 60}) << 1;
    fields.absolute = get({53, 53}) | get({61, 61}) << 1;
    if (encoding != Encoding::Vopc) {
      fields.clamp = instruction_.flag(45);
      fields.output_modifier = get({47, 46});
    } else if (instruction_.flag(47)) {
      fields.destination = get({46, 40});
    }
  }

  void decode_dpp() {
    take_second_word();
    VectorFields& fields = instruction_.vector;
    fields.extension = fields.sources[0] == kDpp16 ? Extension::Dpp16 : Extension::Dpp8;
    fields.sources[0] = kFirstVgpr + get({39, 32});
    if (fields.extension == Extension::Dpp8) return;
    fields.negate = get({52, 52}) | get({54, 54}) << 1;
    fields.absolute = get({53, 53}) | get({55, 55}) << 1;
  }

  void decode_long_vector(Encoding encoding) {
    if (instruction_.has(kLiteralFactor) || instruction_.has(kLiteralAddend)) illegal("has no VOP3 form");
    VectorFields& fields = instruction_.vector;
    fields.destination = get({7, 0});
    fields.sources = {get({40, 32}), get({49, 41}), get({58, 50}), kVcc};
    fields.clamp = instruction_.flag(15);
    fields.negate = get({63, 61});
    if (encoding == Encoding::Vop3p) {
      fields.select = get({13, 11});
      fields.select_high = get({60, 59}) | get({14, 14}) << 2;
      (rule().sources[0] == Type::Mixed ? fields.absolute : fields.negate_high) = get({10, 8});
    } else if (instruction_.has(kWritesMask)) {
      fields.mask_destination = get({14, 8});
    } else {
      fields.absolute = get({10, 8});
      fields.select = get({14, 11});
    }
    if (encoding == Encoding::Vop3) fields.output_modifier = get({60, 59});
    finish_vector();
  }

  void finish_vector() {
    VectorFields& fields = instruction_.vector;
    if (instruction_.has(kAccumulates)) fields.sources[2] = kFirstVgpr + fields.destination;
    if (instruction_.has(kWritesExec)) fields.destination = kExec;
    if (instruction_.has(kWritesHighHalf)) fields.select |= 8;
    for (unsigned i = 0; i < fields.sources.size(); ++i)
      if (rule().sources[i] == Type::None) fields.sources[i] = kNull;
    const bool has_literal = std::ranges::count(fields.sources, kLiteral) != 0;
    if (fields.extension != Extension::None) {
      if (has_literal) illegal("cannot have both a literal and SDWA or DPP");
      if (rule().compute == nullptr || is_wide(rule().result) || std::ranges::any_of(rule().sources, is_wide))
        illegal("has no SDWA or DPP form");
    }
    take_literal_if(has_literal);
    check_constant_bus();
    const Type result = rule().result;
    if (fields.clamp && !is_float(result) && result != Type::Mask && !instruction_.has(kSaturates))
      illegal("is not supported with clamp");
  }

  void check_constant_bus() const {
    const std::array<uint16_t, 4>& sources = instruction_.vector.sources;
    unsigned count = 0;
    for (const auto* source = sources.begin(); source != sources.end(); ++source) {
      const bool uses_bus = (*source < kZero && *source != kNull) || *source == kLiteral;
      if (uses_bus && std::find(sources.begin(), source, *source) == source) ++count;
    }
    const bool is_wide_shift = rule().sources[0] == Type::Int32 && is_wide(rule().sources[1]);
    if (count > (is_wide_shift ? 1 : 2)) illegal("reads too many scalar values");
  }

  [[noreturn]] void illegal(std::string_view why) const { fail("{} {}", instruction_.operation->name, why); }

  std::span<const uint32_t> code_;
  Instruction instruction_;
};

}  // namespace

Instruction decode(std::span<const uint32_t> code) { return Decoder(code).decode(); }

}  // namespace tepui::emulator
