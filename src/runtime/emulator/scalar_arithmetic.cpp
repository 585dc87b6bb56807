// The scalar ALU: SOP1, SOP2, SOPC, and the arithmetic of SOPK. A row's lambda gives the operands' types. One that
// takes `bool&` sees SCC, and one that returns bool sets it.
#include <algorithm>
#include <functional>

#include "runtime/emulator/instruction.hpp"

namespace tepui::emulator::scalar_arithmetic {
namespace {

using enum Family;

constexpr Field kDestination = {22, 16}, kSource0 = {7, 0}, kSource1 = {15, 8}, kImmediate = {15, 0};

template <class T>
T read(const Wave& wave, const Instruction& instruction, unsigned code) {
  constexpr Type kType = sizeof(T) < 8 ? Type::Int32 : std::is_signed_v<T> ? Type::Int64 : Type::Uint64;
  return static_cast<T>(scalar_source(wave, instruction, code, kType));
}

template <class T>
void write(Wave& wave, unsigned code, T value) {
  if constexpr (std::is_same_v<T, bool>)
    wave.scc = value;
  else if constexpr (sizeof(T) == 8)
    wave.set_scalar_pair(code, value);
  else
    wave.set_scalar(code, value);
}

/// Where the lambda's operands come from.
enum class Form : uint8_t { Sources, DestinationAndSource, DestinationAndImmediate };

template <class T>
decltype(auto) operand(Wave& wave, const Instruction& instruction, Form form, size_t index) {
  if constexpr (std::is_same_v<T, bool&>) {
    return (wave.scc);
  } else {
    if (form == Form::DestinationAndImmediate && index == 1)
      return static_cast<T>(std::is_signed_v<T> ? kImmediate.signed_of(instruction.bits) : instruction[kImmediate]);
    const Field first = form == Form::Sources ? kSource0 : kDestination;
    const Field second = form == Form::Sources ? kSource1 : kSource0;
    return read<T>(wave, instruction, instruction[index == 0 ? first : second]);
  }
}

template <class Function, class Result, class... Operands>
Result call(Wave& wave, const Instruction& instruction, Form form, Result (Function::*)(Operands...) const) {
  return [&]<size_t... Index>(std::index_sequence<Index...>) {
    return Function()(operand<Operands>(wave, instruction, form, Index)...);
  }
  (std::index_sequence_for<Operands...>());
}

template <class Function, Form kForm, bool kTestsResult>
void execute(Wave& wave, const Instruction& instruction) {
  const auto result = call(wave, instruction, kForm, &Function::operator());
  write(wave, instruction[kDestination], result);
  if (kTestsResult) wave.scc = result != 0;
}

template <Form kForm = Form::Sources, class Function>
constexpr Operation plain(Family family, uint16_t opcode, std::string_view name, Function /*function*/) {
  return {family, opcode, name, execute<Function, kForm, false>};
}

/// SCC tells whether the result is other than zero.
template <class Function>
constexpr Operation tested(Family family, uint16_t opcode, std::string_view name, Function /*function*/) {
  return {family, opcode, name, execute<Function, Form::Sources, true>};
}

/// EXEC becomes a function of the source and EXEC. The destination gets the old EXEC, or else the new.
template <class Function, bool kSavesOld = true>
constexpr Operation on_exec(uint16_t opcode, std::string_view name) {
  return {Sop1, opcode, name, [](Wave& wave, const Instruction& instruction) {
            using T = decltype(Function()(0, 0));
            const T old = read<T>(wave, instruction, kExec);
            const T result = Function()(read<T>(wave, instruction, instruction[kSource0]), old);
            write(wave, instruction[kDestination], kSavesOld ? old : result);
            write(wave, kExec, result);
            wave.scc = result != 0;
          }};
}

void move_immediate(Wave& wave, const Instruction& instruction) {
  wave.set_scalar(instruction[kDestination], kImmediate.signed_of(instruction.bits));
}

/// M0 is added to the number of the source or of the destination.
template <class T, bool kIndexesSource>
void move_relative(Wave& wave, const Instruction& instruction) {
  const unsigned index = std::min<unsigned>(wave.scalar(kM0), kVcc);
  const auto indexed = [&](Field field) { return std::min<unsigned>(instruction[field] + index, kVcc + 2); };
  write(wave, kIndexesSource ? instruction[kDestination] : indexed(kDestination),
        read<T>(wave, instruction, kIndexesSource ? indexed(kSource0) : instruction[kSource0]));
}

/// A function of two bits as a truth table: bit 2a + b.
template <class T, unsigned kTable>
struct Logic {
  T operator()(T a, T b) const {
    return (bit(kTable, 0) ? ~a & ~b : 0) | (bit(kTable, 1) ? ~a & b : 0) | (bit(kTable, 2) ? a & ~b : 0) |
           (bit(kTable, 3) ? a & b : 0);
  }
};
constexpr unsigned kAnd = 0b1000, kOr = 0b1110, kXor = 0b0110, kAndNot2 = 0b0100, kOrNot2 = 0b1101, kNand = 0b0111,
                   kNor = 0b0001, kXnor = 0b1001, kAndNot1 = 0b0010, kOrNot1 = 0b1011;

U32 with_carry(U64 exact, bool& scc) {
  scc = exact >> 32 != 0;
  return static_cast<U32>(exact);
}

I32 with_overflow(I64 exact, bool& scc) {
  scc = exact != static_cast<I32>(exact);
  return static_cast<I32>(exact);
}

template <class T, class Compare>
struct Choose {
  T operator()(T a, T b, bool& scc) const {
    scc = Compare()(a, b);
    return scc ? a : b;
  }
};

template <class T>
struct Extract {
  T operator()(T a, U32 field) const { return extract_field(a, field % kWidth<T>, Field{22, 16}.of(field)); }
};

template <unsigned kShift>
struct ShiftAndAdd {
  U32 operator()(U32 a, U32 b, bool& scc) const { return with_carry((U64{a} << kShift) + b, scc); }
};

template <class T>
struct WholeQuads {
  T operator()(T mask) const {
    return ((mask | mask >> 1 | mask >> 2 | mask >> 3) & static_cast<T>(0x1111111111111111)) * 15;
  }
};

template <class T>
struct QuadMask {
  T operator()(T mask) const {
    T quads = 0;
    for (const unsigned lane : SetBits(mask)) quads |= T{1} << lane / 4;
    return quads;
  }
};

U64 replicate_bits(U32 bits) {
  U64 result = 0;
  for (const unsigned index : SetBits(bits)) result |= U64{3} << 2 * index;
  return result;
}

constexpr Form kInPlace = Form::DestinationAndSource, kWithImmediate = Form::DestinationAndImmediate;

constexpr Operation kOperations[] = {
    plain(Sop2, 0x00, "s_add_u32", [](U32 a, U32 b, bool& scc) { return with_carry(U64{a} + b, scc); }),
    plain(Sop2, 0x01, "s_sub_u32", [](U32 a, U32 b, bool& scc) { return with_carry(U64{a} - b, scc); }),
    plain(Sop2, 0x02, "s_add_i32", [](I32 a, I32 b, bool& scc) { return with_overflow(I64{a} + b, scc); }),
    plain(Sop2, 0x03, "s_sub_i32", [](I32 a, I32 b, bool& scc) { return with_overflow(I64{a} - b, scc); }),
    plain(Sop2, 0x04, "s_addc_u32", [](U32 a, U32 b, bool& scc) { return with_carry(U64{a} + b + scc, scc); }),
    plain(Sop2, 0x05, "s_subb_u32", [](U32 a, U32 b, bool& scc) { return with_carry(U64{a} - b - scc, scc); }),
    plain(Sop2, 0x06, "s_min_i32", Choose<I32, std::less<>>()),
    plain(Sop2, 0x07, "s_min_u32", Choose<U32, std::less<>>()),
    plain(Sop2, 0x08, "s_max_i32", Choose<I32, std::greater<>>()),
    plain(Sop2, 0x09, "s_max_u32", Choose<U32, std::greater<>>()),
    plain(Sop2, 0x0a, "s_cselect_b32", [](U32 a, U32 b, bool& scc) { return scc ? a : b; }),
    plain(Sop2, 0x0b, "s_cselect_b64", [](U64 a, U64 b, bool& scc) { return scc ? a : b; }),
    tested(Sop2, 0x0e, "s_and_b32", Logic<U32, kAnd>()),
    tested(Sop2, 0x0f, "s_and_b64", Logic<U64, kAnd>()),
    tested(Sop2, 0x10, "s_or_b32", Logic<U32, kOr>()),
    tested(Sop2, 0x11, "s_or_b64", Logic<U64, kOr>()),
    tested(Sop2, 0x12, "s_xor_b32", Logic<U32, kXor>()),
    tested(Sop2, 0x13, "s_xor_b64", Logic<U64, kXor>()),
    tested(Sop2, 0x14, "s_andn2_b32", Logic<U32, kAndNot2>()),
    tested(Sop2, 0x15, "s_andn2_b64", Logic<U64, kAndNot2>()),
    tested(Sop2, 0x16, "s_orn2_b32", Logic<U32, kOrNot2>()),
    tested(Sop2, 0x17, "s_orn2_b64", Logic<U64, kOrNot2>()),
    tested(Sop2, 0x18, "s_nand_b32", Logic<U32, kNand>()),
    tested(Sop2, 0x19, "s_nand_b64", Logic<U64, kNand>()),
    tested(Sop2, 0x1a, "s_nor_b32", Logic<U32, kNor>()),
    tested(Sop2, 0x1b, "s_nor_b64", Logic<U64, kNor>()),
    tested(Sop2, 0x1c, "s_xnor_b32", Logic<U32, kXnor>()),
    tested(Sop2, 0x1d, "s_xnor_b64", Logic<U64, kXnor>()),
    tested(Sop2, 0x1e, "s_lshl_b32", [](U32 a, U32 b) { return a << b % 32; }),
    tested(Sop2, 0x1f, "s_lshl_b64", [](U64 a, U32 b) { return a << b % 64; }),
    tested(Sop2, 0x20, "s_lshr_b32", [](U32 a, U32 b) { return a >> b % 32; }),
    tested(Sop2, 0x21, "s_lshr_b64", [](U64 a, U32 b) { return a >> b % 64; }),
    tested(Sop2, 0x22, "s_ashr_i32", [](I32 a, U32 b) { return a >> b % 32; }),
    tested(Sop2, 0x23, "s_ashr_i64", [](I64 a, U32 b) { return a >> b % 64; }),
    plain(Sop2, 0x24, "s_bfm_b32", [](U32 a, U32 b) -> U32 { return low_bits(a % 32) << b % 32; }),
    plain(Sop2, 0x25, "s_bfm_b64", [](U32 a, U32 b) { return low_bits(a % 64) << b % 64; }),
    plain(Sop2, 0x26, "s_mul_i32", [](U32 a, U32 b) { return a * b; }),
    tested(Sop2, 0x27, "s_bfe_u32", Extract<U32>()),
    tested(Sop2, 0x28, "s_bfe_i32", Extract<I32>()),
    tested(Sop2, 0x29, "s_bfe_u64", Extract<U64>()),
    tested(Sop2, 0x2a, "s_bfe_i64", Extract<I64>()),
    tested(Sop2, 0x2c, "s_absdiff_i32", [](U32 a, U32 b) { return bit(a - b, 31) ? b - a : a - b; }),
    plain(Sop2, 0x2e, "s_lshl1_add_u32", ShiftAndAdd<1>()),
    plain(Sop2, 0x2f, "s_lshl2_add_u32", ShiftAndAdd<2>()),
    plain(Sop2, 0x30, "s_lshl3_add_u32", ShiftAndAdd<3>()),
    plain(Sop2, 0x31, "s_lshl4_add_u32", ShiftAndAdd<4>()),
    plain(Sop2, 0x32, "s_pack_ll_b32_b16", [](U32 a, U32 b) { return (a & 0xffff) | b << 16; }),
    plain(Sop2, 0x33, "s_pack_lh_b32_b16", [](U32 a, U32 b) { return (a & 0xffff) | (b & 0xffff0000); }),
    plain(Sop2, 0x34, "s_pack_hh_b32_b16", [](U32 a, U32 b) { return a >> 16 | (b & 0xffff0000); }),
    plain(Sop2, 0x35, "s_mul_hi_u32", [](U32 a, U32 b) -> U32 { return U64{a} * b >> 32; }),
    plain(Sop2, 0x36, "s_mul_hi_i32", [](I32 a, I32 b) -> U32 { return I64{a} * b >> 32; }),

    plain(Sop1, 0x03, "s_mov_b32", [](U32 a) { return a; }),
    plain(Sop1, 0x04, "s_mov_b64", [](U64 a) { return a; }),
    plain<kInPlace>(Sop1, 0x05, "s_cmov_b32", [](U32 old, U32 a, bool& scc) { return scc ? a : old; }),
    plain<kInPlace>(Sop1, 0x06, "s_cmov_b64", [](U64 old, U64 a, bool& scc) { return scc ? a : old; }),
    tested(Sop1, 0x07, "s_not_b32", [](U32 a) { return ~a; }),
    tested(Sop1, 0x08, "s_not_b64", [](U64 a) { return ~a; }),
    tested(Sop1, 0x09, "s_wqm_b32", WholeQuads<U32>()),
    tested(Sop1, 0x0a, "s_wqm_b64", WholeQuads<U64>()),
    plain(Sop1, 0x0b, "s_brev_b32", [](U32 a) { return reverse_bits(a); }),
    plain(Sop1, 0x0c, "s_brev_b64", [](U64 a) { return reverse_bits(a); }),
    tested(Sop1, 0x0d, "s_bcnt0_i32_b32", [](U32 a) { return std::popcount(~a); }),
    tested(Sop1, 0x0e, "s_bcnt0_i32_b64", [](U64 a) { return std::popcount(~a); }),
    tested(Sop1, 0x0f, "s_bcnt1_i32_b32", [](U32 a) { return std::popcount(a); }),
    tested(Sop1, 0x10, "s_bcnt1_i32_b64", [](U64 a) { return std::popcount(a); }),
    plain(Sop1, 0x11, "s_ff0_i32_b32", [](U32 a) { return lowest_bit(~a); }),
    plain(Sop1, 0x12, "s_ff0_i32_b64", [](U64 a) { return lowest_bit(~a); }),
    plain(Sop1, 0x13, "s_ff1_i32_b32", [](U32 a) { return lowest_bit(a); }),
    plain(Sop1, 0x14, "s_ff1_i32_b64", [](U64 a) { return lowest_bit(a); }),
    plain(Sop1, 0x15, "s_flbit_i32_b32", [](U32 a) { return zeros_above_highest_bit(a); }),
    plain(Sop1, 0x16, "s_flbit_i32_b64", [](U64 a) { return zeros_above_highest_bit(a); }),
    plain(Sop1, 0x17, "s_flbit_i32", [](I32 a) { return zeros_above_highest_bit(a); }),
    plain(Sop1, 0x18, "s_flbit_i32_i64", [](I64 a) { return zeros_above_highest_bit(a); }),
    plain(Sop1, 0x19, "s_sext_i32_i8", [](I32 a) { return extract_field(a, 0, 8); }),
    plain(Sop1, 0x1a, "s_sext_i32_i16", [](I32 a) { return extract_field(a, 0, 16); }),
    plain<kInPlace>(Sop1, 0x1b, "s_bitset0_b32", [](U32 old, U32 a) { return old & ~(U32{1} << a % 32); }),
    plain<kInPlace>(Sop1, 0x1c, "s_bitset0_b64", [](U64 old, U32 a) { return old & ~(U64{1} << a % 64); }),
    plain<kInPlace>(Sop1, 0x1d, "s_bitset1_b32", [](U32 old, U32 a) { return old | U32{1} << a % 32; }),
    plain<kInPlace>(Sop1, 0x1e, "s_bitset1_b64", [](U64 old, U32 a) { return old | U64{1} << a % 64; }),
    tested(Sop1, 0x2c, "s_quadmask_b32", QuadMask<U32>()),
    tested(Sop1, 0x2d, "s_quadmask_b64", QuadMask<U64>()),
    {Sop1, 0x2e, "s_movrels_b32", move_relative<U32, true>},
    {Sop1, 0x2f, "s_movrels_b64", move_relative<U64, true>},
    {Sop1, 0x30, "s_movreld_b32", move_relative<U32, false>},
    {Sop1, 0x31, "s_movreld_b64", move_relative<U64, false>},
    tested(Sop1, 0x34, "s_abs_i32", [](U32 a) { return bit(a, 31) ? -a : a; }),
    plain(Sop1, 0x3b, "s_bitreplicate_b64_b32", [](U32 a) { return replicate_bits(a); }),

    on_exec<Logic<U64, kAnd>>(0x24, "s_and_saveexec_b64"),
    on_exec<Logic<U64, kOr>>(0x25, "s_or_saveexec_b64"),
    on_exec<Logic<U64, kXor>>(0x26, "s_xor_saveexec_b64"),
    on_exec<Logic<U64, kAndNot2>>(0x27, "s_andn2_saveexec_b64"),
    on_exec<Logic<U64, kOrNot2>>(0x28, "s_orn2_saveexec_b64"),
    on_exec<Logic<U64, kNand>>(0x29, "s_nand_saveexec_b64"),
    on_exec<Logic<U64, kNor>>(0x2a, "s_nor_saveexec_b64"),
    on_exec<Logic<U64, kXnor>>(0x2b, "s_xnor_saveexec_b64"),
    on_exec<Logic<U64, kAndNot1>>(0x37, "s_andn1_saveexec_b64"),
    on_exec<Logic<U64, kOrNot1>>(0x38, "s_orn1_saveexec_b64"),
    on_exec<Logic<U64, kAndNot1>, false>(0x39, "s_andn1_wrexec_b64"),
    on_exec<Logic<U64, kAndNot2>, false>(0x3a, "s_andn2_wrexec_b64"),
    on_exec<Logic<U32, kAnd>>(0x3c, "s_and_saveexec_b32"),
    on_exec<Logic<U32, kOr>>(0x3d, "s_or_saveexec_b32"),
    on_exec<Logic<U32, kXor>>(0x3e, "s_xor_saveexec_b32"),
    on_exec<Logic<U32, kAndNot2>>(0x3f, "s_andn2_saveexec_b32"),
    on_exec<Logic<U32, kOrNot2>>(0x40, "s_orn2_saveexec_b32"),
    on_exec<Logic<U32, kNand>>(0x41, "s_nand_saveexec_b32"),
    on_exec<Logic<U32, kNor>>(0x42, "s_nor_saveexec_b32"),
    on_exec<Logic<U32, kXnor>>(0x43, "s_xnor_saveexec_b32"),
    on_exec<Logic<U32, kAndNot1>>(0x44, "s_andn1_saveexec_b32"),
    on_exec<Logic<U32, kOrNot1>>(0x45, "s_orn1_saveexec_b32"),
    on_exec<Logic<U32, kAndNot1>, false>(0x46, "s_andn1_wrexec_b32"),
    on_exec<Logic<U32, kAndNot2>, false>(0x47, "s_andn2_wrexec_b32"),

    plain(Sopc, 0x00, "s_cmp_eq_i32", [](I32 a, I32 b) { return a == b; }),
    plain(Sopc, 0x01, "s_cmp_lg_i32", [](I32 a, I32 b) { return a != b; }),
    plain(Sopc, 0x02, "s_cmp_gt_i32", [](I32 a, I32 b) { return a > b; }),
    plain(Sopc, 0x03, "s_cmp_ge_i32", [](I32 a, I32 b) { return a >= b; }),
    plain(Sopc, 0x04, "s_cmp_lt_i32", [](I32 a, I32 b) { return a < b; }),
    plain(Sopc, 0x05, "s_cmp_le_i32", [](I32 a, I32 b) { return a <= b; }),
    plain(Sopc, 0x06, "s_cmp_eq_u32", [](U32 a, U32 b) { return a == b; }),
    plain(Sopc, 0x07, "s_cmp_lg_u32", [](U32 a, U32 b) { return a != b; }),
    plain(Sopc, 0x08, "s_cmp_gt_u32", [](U32 a, U32 b) { return a > b; }),
    plain(Sopc, 0x09, "s_cmp_ge_u32", [](U32 a, U32 b) { return a >= b; }),
    plain(Sopc, 0x0a, "s_cmp_lt_u32", [](U32 a, U32 b) { return a < b; }),
    plain(Sopc, 0x0b, "s_cmp_le_u32", [](U32 a, U32 b) { return a <= b; }),
    plain(Sopc, 0x0c, "s_bitcmp0_b32", [](U32 a, U32 b) { return !bit(a, b % 32); }),
    plain(Sopc, 0x0d, "s_bitcmp1_b32", [](U32 a, U32 b) { return bit(a, b % 32); }),
    plain(Sopc, 0x0e, "s_bitcmp0_b64", [](U64 a, U32 b) { return !bit(a, b % 64); }),
    plain(Sopc, 0x0f, "s_bitcmp1_b64", [](U64 a, U32 b) { return bit(a, b % 64); }),
    plain(Sopc, 0x12, "s_cmp_eq_u64", [](U64 a, U64 b) { return a == b; }),
    plain(Sopc, 0x13, "s_cmp_lg_u64", [](U64 a, U64 b) { return a != b; }),

    {Sopk, 0x00, "s_movk_i32", move_immediate},
    plain<kWithImmediate>(Sopk, 0x02, "s_cmovk_i32", [](I32 old, I32 a, bool& scc) { return scc ? a : old; }),
    plain<kWithImmediate>(Sopk, 0x03, "s_cmpk_eq_i32", [](I32 a, I32 b) { return a == b; }),
    plain<kWithImmediate>(Sopk, 0x04, "s_cmpk_lg_i32", [](I32 a, I32 b) { return a != b; }),
    plain<kWithImmediate>(Sopk, 0x05, "s_cmpk_gt_i32", [](I32 a, I32 b) { return a > b; }),
    plain<kWithImmediate>(Sopk, 0x06, "s_cmpk_ge_i32", [](I32 a, I32 b) { return a >= b; }),
    plain<kWithImmediate>(Sopk, 0x07, "s_cmpk_lt_i32", [](I32 a, I32 b) { return a < b; }),
    plain<kWithImmediate>(Sopk, 0x08, "s_cmpk_le_i32", [](I32 a, I32 b) { return a <= b; }),
    plain<kWithImmediate>(Sopk, 0x09, "s_cmpk_eq_u32", [](U32 a, U32 b) { return a == b; }),
    plain<kWithImmediate>(Sopk, 0x0a, "s_cmpk_lg_u32", [](U32 a, U32 b) { return a != b; }),
    plain<kWithImmediate>(Sopk, 0x0b, "s_cmpk_gt_u32", [](U32 a, U32 b) { return a > b; }),
    plain<kWithImmediate>(Sopk, 0x0c, "s_cmpk_ge_u32", [](U32 a, U32 b) { return a >= b; }),
    plain<kWithImmediate>(Sopk, 0x0d, "s_cmpk_lt_u32", [](U32 a, U32 b) { return a < b; }),
    plain<kWithImmediate>(Sopk, 0x0e, "s_cmpk_le_u32", [](U32 a, U32 b) { return a <= b; }),
    plain<kWithImmediate>(Sopk, 0x0f, "s_addk_i32",
                          [](I32 a, I32 b, bool& scc) { return with_overflow(I64{a} + b, scc); }),
    plain<kWithImmediate>(Sopk, 0x10, "s_mulk_i32", [](U32 a, I32 b) { return a * b; }),
};

}  // namespace

void add_operations(OperationTable& table) { table.add(kOperations); }

}  // namespace tepui::emulator::scalar_arithmetic
