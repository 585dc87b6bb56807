// The operations that see one invocation, and are exact.
#include "generated/operations.hpp"

#include <bit>

#include "generated/resources.hpp"
#include "support/error.hpp"

namespace tepui::generated {
namespace {

Number shift_of(const Operands& in) { return in[1] & (bits_of(in.scalar) - 1); }

Number dot_product(const Operands& in) {
  Number sum = 0;
  for (uint32_t index = 0; index < in.values[0].size; ++index)
    sum += in.values[0].at(in.lane, index) * in.values[1].at(in.lane, index);
  return sum;
}

Number matrix_product(const Operands& in, bool is_transposed) {
  const uint32_t width = in.values[1].size;
  Number sum = 0;
  for (uint32_t index = 0; index < width; ++index) {
    const uint32_t entry = is_transposed ? in.component * width + index : index * width + in.component;
    sum += in.values[0].at(in.lane, entry) * in.values[1].at(in.lane, index);
  }
  return sum;
}

uint32_t count_less(const Operands& in) {
  uint32_t count = 0;
  for (uint32_t index = 0; index < in.values[0].size; ++index)
    count += is_less(in.values[0].at(in.lane, index), in.values[1].at(in.lane, index), in.scalar) ? 1 : 0;
  return count;
}

Number reversed(uint32_t word) {
  uint32_t result = 0;
  for (int bit = 0; bit < 32; ++bit) result |= (word >> bit & 1) << (31 - bit);
  return result;
}

Number magnitude(const Operands& in) { return in.with_sign(0) < 0 ? 0 - in[0] : in[0]; }
Number sign_of(const Operands& in) { return in.with_sign(0) < 0 ? UINT64_MAX : Number{in[0] != 0}; }
Number neighbour(const Operands& in) { return (in.lane + in[0]) % in.group.grid.lanes(); }

}  // namespace

Operations common_operations() {
  static const Operation kRows[] = {
      {"T TT", "~(#0 + #1)", TEPUI_GIVES(in[0] + in[1])},
      {"T TT", "~(#0 - #1)", TEPUI_GIVES(in[0] - in[1])},
      {"T TT", "~(#0 * #1)", TEPUI_GIVES(in[0] * in[1])},
      {"T Tk", "(#0 + #T(#1))", TEPUI_GIVES(in[0] + in[1]), kIntegers},
      {"T Tk", "(#0 * #T(#1))", TEPUI_GIVES(in[0] * in[1]), kIntegers},
      {"T TT", "(#0 ^ #1)", TEPUI_GIVES(in[0] ^ in[1]), kIntegers},
      {"T TT", "(#0 & #1)", TEPUI_GIVES(in[0] & in[1]), kIntegers},
      {"T TT", "(#0 | #1)", TEPUI_GIVES(in[0] | in[1]), kIntegers},
      {"b TT", "(#0 < #1)", TEPUI_GIVES(in.less(0, 1))},
      {"b TT", "(#0 >= #1)", TEPUI_GIVES(!in.less(0, 1))},
      {"b us", "((#0 & 3u) == #1)", TEPUI_GIVES((in[0] & 3) == in[1])},
      {"b u", "((#0 & 1u) == 0u)", TEPUI_GIVES((in[0] & 1) == 0)},
      {"b u", "(#0 % 3u != 1u)", TEPUI_GIVES(in[0] % 3 != 1)},
      {"b us", "((#0 & 7u) > #1)", TEPUI_GIVES((in[0] & 7) > in[1])},
  };
  return kRows;
}

Operations rarer_operations() {
  static const Operation kRows[] = {
      {"T TT", "(#0 << (#1 & #T(#m)))", TEPUI_GIVES(in[0] << shift_of(in)), kIntegers},
      {"T TT", "(#0 >> (#1 & #T(#m)))", TEPUI_GIVES(in[0] >> shift_of(in)), kUnsigned},
      {"T TT", "(#0 >> (#T(#m) & #1))", TEPUI_GIVES(Number(in.with_sign(0) >> shift_of(in))), kSigned},
      {"T Ts", "(#0 >> #1)", TEPUI_GIVES(in[0] >> in[1]), kUnsigned},
      {"T Ts", "(#0 << #1)", TEPUI_GIVES(in[0] << in[1]), kIntegers},
      {"T TT", "(#0 / (#1 | #T(1)))", TEPUI_GIVES(in[0] / (in[1] | 1)), kUnsigned},
      {"T TT", "(#0 % (#1 | #T(1)))", TEPUI_GIVES(in[0] % (in[1] | 1)), kUnsigned},
      {"T Ts", "(#0 % #T(#1 + 5u))", TEPUI_GIVES(in[0] % (in[1] + 5)), kUnsigned},
      {"T TT", "(#0 / ((#1 & #T(15)) + #T(1)))", TEPUI_GIVES(Number(in.with_sign(0) / ((in.with_sign(1) & 15) + 1))),
       kSigned},
      {"T Ts", "(#0 / #T(#1 + 2u))", TEPUI_GIVES(Number(in.with_sign(0) / (in.with_sign(1) + 2))), kSigned},
      {"T T", "(~#0)", TEPUI_GIVES(~in[0]), kIntegers},
      {"T T", "(-#0)", TEPUI_GIVES(0 - in[0])},
      {"T TT", "min(#0, #1)", TEPUI_GIVES(in.less(0, 1) ? in[0] : in[1])},
      {"T TT", "max(#0, #1)", TEPUI_GIVES(in.less(0, 1) ? in[1] : in[0])},
      {"T T", "abs(#0)", magnitude, only(Scalar::I32) | kFloats},
      // glslang would fold these two wrongly for a constant of another width.
      {"T T", "abs(#0 ^ #T(ZERO))", magnitude, kSigned},
      {"T T", "sign(#0 ^ #T(ZERO))", sign_of, kSigned},
      {"T T", "sign(#0)", sign_of, only(Scalar::I32) | kFloats},
      {"T TTb", "mix(#0, #1, #B(#2))", TEPUI_GIVES(in[2] != 0 ? in[1] : in[0])},
      {"V VVVV", "mix(#2, #3, lessThan(#0, #1))", TEPUI_GIVES(in.less(0, 1) ? in[3] : in[2])},
      {"T T", "#T(bitCount(#0))", TEPUI_GIVES(Number(std::popcount(in.word(0)))), kWords},
      {"T T", "#T(findMSB(#0))", TEPUI_GIVES(Number(std::bit_width(in[0])) - 1), only(Scalar::U32)},
      {"T T", "#T(findLSB(#0))", TEPUI_GIVES(in[0] == 0 ? UINT64_MAX : Number(std::countr_zero(in[0]))), kWords},
      {"T T", "bitfieldReverse(#0)", TEPUI_GIVES(reversed(in.word(0))), kWords},
      {"T Tu", "bitfieldExtract(#0, int(#1 & 15u), 9)", TEPUI_GIVES(in[0] >> (in[1] & 15) & 511), only(Scalar::U32)},
      {"T Ts", "bitfieldExtract(#0, int(#1), 8)", TEPUI_GIVES(fit(in[0] >> in[1], Scalar::I8)), only(Scalar::I32)},
      {"T TTs", "bitfieldInsert(#0, #1, int(#2), 8)",
       TEPUI_GIVES((in[0] & ~(Number{255} << in[2])) | (in[1] & 255) << in[2]), kWords},
      {"u T", "uint(#0 >> 29)", TEPUI_GIVES(in[0] >> 29), kLongs},
      {"T TTT", "~fma(#0, #1, #2)", TEPUI_GIVES(in[0] * in[1] + in[2]), kFloats},
      {"T TTT", "~(#0 * #1 - #2)", TEPUI_GIVES(in[0] * in[1] - in[2])},
      {"T T", "floor(#0 * #T(0.25))", TEPUI_GIVES(Number(in.with_sign(0) >> 2)), kFloats},
      {"T T", "trunc(#0 * #T(0.5))", TEPUI_GIVES(Number(in.with_sign(0) / 2)), kFloats},
      {"T T", "(fract(#0 * #T(0.125)) * #T(8))", TEPUI_GIVES(in[0] & 7), kFloats},
      {"T TT", "step(#0, #1)", TEPUI_GIVES(!in.less(1, 0)), kFloats},
      {"T T", "clamp(#0, #T(0), #T(1))", TEPUI_GIVES(in.with_sign(0) > 0), kFloats | kSigned},
      {"f VV", "~dot(#0, #1)", dot_product, only(Scalar::F32)},
      {"V MV", "~(#0 * #1)", TEPUI_GIVES(matrix_product(in, false)), only(Scalar::F32)},
      {"V MV", "~(#1 * #0)", TEPUI_GIVES(matrix_product(in, true)), only(Scalar::F32)},
      {"T b", "#T(#0)", TEPUI_GIVES(in[0])},
      {"b VV", "any(lessThan(#0, #1))", TEPUI_GIVES(count_less(in) != 0)},
      {"b VV", "all(lessThan(#0, #1))", TEPUI_GIVES(count_less(in) == in.values[0].size)},
      {"b TT", "(#0 != #1)", TEPUI_GIVES(in[0] != in[1]), kNumeric | kBool},
      {"b b", "(!#0)", TEPUI_GIVES(in[0] == 0)},
      {"u uu", "high_product(#0, #1)", TEPUI_GIVES(in[0] * in[1] >> 32), kNumeric, 0,
       "uint high_product(uint a, uint b) { uint high, low; umulExtended(a, b, high, low); return high; }"},
      {"u uu", "signed_high_product(#0, #1)", TEPUI_GIVES(fit(in[0], Scalar::I32) * fit(in[1], Scalar::I32) >> 32),
       kNumeric, 0,
       "uint signed_high_product(uint a, uint b) { int hi, lo; imulExtended(int(a), int(b), hi, lo); return uint(hi); "
       "}"},
      {"u uu", "with_carry(#0, #1)", TEPUI_GIVES(in[0] + in[1] + ((in[0] + in[1]) >> 32)), kNumeric, 0,
       "uint with_carry(uint a, uint b) { uint carry; uint sum = uaddCarry(a, b, carry); return sum + carry; }"},
      {"f ff", "high(unpackHalf2x16(packHalf2x16(vec2(#0, #1))).y)", TEPUI_GIVES(in[1]), kNumeric, 0, kHighpHelper},
      {"u u", "packUnorm4x8(unpackUnorm4x8(#0).wzyx)", TEPUI_GIVES(__builtin_bswap32(in.word(0)))},
      {"u u", "pack32(unpack8(#0).wzyx)", TEPUI_GIVES(__builtin_bswap32(in.word(0))), kNumeric, kNarrowTypes},
      {"u u", "uint(pack32(unpack16(int(#0)).yx))", TEPUI_GIVES(std::rotl(in.word(0), 16)), kNumeric, kNarrowTypes},
      {"T uu", "#T(pack64(uvec2(#0, #1)))", TEPUI_GIVES(in[0] | in[1] << 32), kLongs},
      {"u T", "uint(unpack32(#0).y)", TEPUI_GIVES(in[0] >> 32), kLongs},
  };
  return kRows;
}

Operations conversions() {
  static const Operation kRows[] = {
      {"T S", "#T(#0)", TEPUI_GIVES(in[0]), kIntegers, 0, "", kIntegers},
      {"T S", "#T(#0)", TEPUI_GIVES(in[0]), kSigned | kFloats, 0, "", kFloats},
      {"T S", "#T(abs(#0))", magnitude, kUnsigned, 0, "", kFloats},
      {"T S", "#T(#0 & #S(31))", TEPUI_GIVES(in[0] & 31), kFloats, 0, "", kIntegers},
      {"T S", "#T((#0 & #S(63)) - #S(32))", TEPUI_GIVES((in[0] & 63) - 32), kFloats, 0, "", kSigned},
  };
  return kRows;
}

Operations uniform_inputs() {
  static const Operation kRows[] = {
      {"u ", "ZERO", TEPUI_GIVES(0)},
      {"u k", "(ZERO + #0)", TEPUI_GIVES(in[0])},
      {"u ", "gl_WorkGroupID.x", TEPUI_GIVES(in.group.number), kNumeric, kCompute},
      {"u ", "gl_NumWorkGroups.x", TEPUI_GIVES(in.group.grid.groups), kNumeric, kCompute},
      {"u ", "uint(gl_FragCoord.w * 3.0)", TEPUI_GIVES(3), kNumeric, kFragment},
      {"u ", "uint(gl_FragCoord.z + gl_FragCoord.w)", TEPUI_GIVES(1), kNumeric, kFragment},
      {"u ", "high(gl_SubgroupSize)", TEPUI_GIVES(in.group.subgroup_size), kNumeric, kSubgroups, kHighpHelper},
      {"u ", "gl_NumSubgroups", TEPUI_GIVES((in.group.grid.lanes() - 1) / in.group.subgroup_size + 1), kNumeric,
       kSubgroups},
      {"b ", "(ZERO != 0u)", TEPUI_GIVES(0)},
      {"b ", "(ZERO == 0u)", TEPUI_GIVES(1)},
  };
  return kRows;
}

Operations varying_inputs() {
  static const Operation kRows[] = {
      {"u ", "ID", TEPUI_GIVES(in.id())},
      {"u ", "LANE", TEPUI_GIVES(in.lane)},
      {"u ", "gl_LocalInvocationID.x", TEPUI_GIVES(in.x()), kNumeric, kCompute},
      {"u ", "gl_GlobalInvocationID.y", TEPUI_GIVES(in.y()), kNumeric, kCompute},
      {"u ", "gl_SubgroupID", TEPUI_GIVES(in.lane / in.group.subgroup_size), kNumeric, kSubgroups},
      {"u ", "high(gl_SubgroupInvocationID)", TEPUI_GIVES(in.lane % in.group.subgroup_size), kNumeric, kSubgroups,
       kHighpHelper},
      {"f ", "floor(gl_FragCoord.x)", TEPUI_GIVES(in.x()), kNumeric, kFragment},
      {"f ", "(gl_FragCoord.y * 2.0)", TEPUI_GIVES(2 * in.y() + 1), kNumeric, kFragment},
      {"u ", "uint(uv.x * WIDTH)", TEPUI_GIVES(in.x()), kNumeric, kFragment, "layout(location = 0) in vec2 uv;"},
      {"u ", "uint(linear_uv.x * WIDTH * gl_FragCoord.w)", TEPUI_GIVES(in.x()), kNumeric, kFragment,
       "layout(location = 1) noperspective in vec2 linear_uv;"},
      {"b ", "helperInvocationEXT()", TEPUI_GIVES(in.group.helpers[in.lane]), kNumeric, kDemote},
      {"b s", "(LANE > #0)", TEPUI_GIVES(in.lane > in[0])},
      {"b k", "(LANE < #0 % 40u)", TEPUI_GIVES(in.lane < in[0] % 40)},
      {"b s", "((LANE & 3u) != #0)", TEPUI_GIVES((in.lane & 3) != in[0])},
  };
  return kRows;
}

Operations index_operations() {
  static const Operation kRows[] = {
      {"u un", "(#0 % #1)", TEPUI_GIVES(in[0] % in[1])},
      {"u un", "min(#0 & 7u, #1 - 1u)", TEPUI_GIVES(std::min(in[0] & 7, in[1] - 1))},
      {"u un", "(#1 - 1u - #0 % #1)", TEPUI_GIVES(in[1] - 1 - in[0] % in[1])},
      // In the rest, a part of the index wraps around, or is negative, and the whole is in range.
      {"u ukn", "((#0 + #1) % #2)", TEPUI_GIVES((in.word(0) + in.word(1)) % in[2])},
      {"u un", "((#0 + 0x9E3779B9u) % #1)", TEPUI_GIVES((in.word(0) + 0x9E3779B9U) % in[1])},
      {"u un", "(MINUS + #0 % #1 + WRAP)", TEPUI_GIVES(in[0] % in[1])},
      {"u un", "(#0 % #1 - MINUS - WRAP)", TEPUI_GIVES(in[0] % in[1])},
      {"u un", "uint(int(WRAP) - (int(ZERO + WRAP) - int(#0 % #1)))", TEPUI_GIVES(in[0] % in[1])},
  };
  return kRows;
}

Operations ownership_operations() {
  static const Operation kRows[] = {
      {"u un", "(ID * #1 + #0)", TEPUI_GIVES(in.id() * in[1] + in[0])},
      {"u un", "(ID * #1 + MINUS + #0 + WRAP)", TEPUI_GIVES(in.id() * in[1] + in[0])},
      {"u un", "(#0 * #1 + ID)", TEPUI_GIVES(in[0] * in[1] + in.id())},
      {"u n", "(#0 - ID)", TEPUI_GIVES(in[0] - in.id())},
      {"u k", "((LANE + #0) % LANES)", neighbour},
      {"u k", "(ID - LANE + (LANE + #0) % LANES)", TEPUI_GIVES(in.id() - in.lane + neighbour(in))},
  };
  return kRows;
}

Operations resource_operations() {
  constexpr uint32_t kNoList = 7;
  static const Operation kRows[] = {
      {"u u", "length_of(#0 & 3u)", TEPUI_GIVES((in[0] & 3) < kListCount ? list_length(in[0] & 3) : kNoList), kNumeric,
       kBufferArrays,
       "uint length_of(uint i) { uint n = 7u; if (i < 2u) n = uint(lists[nonuniformEXT(i)].items.length()); return n; "
       "}"},
      {"u s", "uniform_length_of(ZERO + #0)", TEPUI_GIVES(in[0] < kListCount ? list_length(in.word(0)) : kNoList),
       kNumeric, kBufferArrays,
       "uint uniform_length_of(uint i) { uint n = 7u; if (i < 2u) n = uint(lists[i].items.length()); return n; }"},
      {"u uu", "item_of(#0 & 3u, #1 & 3u)",
       TEPUI_GIVES((in[0] & 3) < kListCount ? list_item(in[0] & 3, in[1] & 3) : kNoList), kNumeric, kBufferArrays,
       "uint item_of(uint i, uint k) { return i < 2u ? lists[nonuniformEXT(i)].items[k] : 7u; }"},
      {"u u", "uint(imageSize(planes[nonuniformEXT(#0 % 3u)]).x)", TEPUI_GIVES(plane_width(in.word(0) % 3)), kNumeric,
       kImages},
      {"u u", "uint(imageSize(planes[nonuniformEXT(#0 % 3u)]).y)", TEPUI_GIVES(plane_height(in.word(0) % 3)), kNumeric,
       kImages},
      {"u uu", "uint(textureSize(pictures[nonuniformEXT(#0 & 1u)], int(#1 & 1u)).x)",
       TEPUI_GIVES(picture_side(in[1] & 1)), kNumeric, kImages},
      {"u uuu", "texelFetch(pictures[nonuniformEXT(#0 & 1u)], ivec2(#1 & 3u, 2), int(#2 & 1u)).x",
       TEPUI_GIVES(picture_texel(in[0] & 1, in[2] & 1, in[1] & 3, 2)), kNumeric, kImages},
      {"u uu", "textureLod(pictures[1], (vec2(#0 & 15u, #1 & 15u) + 0.5) * 0.125, 0.0).x",
       TEPUI_GIVES(picture_texel(1, 0, in[0] & 15, in[1] & 15)), kNumeric, kImages},
  };
  return kRows;
}

const Operation& operation_written(std::string_view glsl) {
  for (const Operations table : {common_operations(), rarer_operations(), uniform_inputs(), varying_inputs(),
                                 index_operations(), ownership_operations()})
    for (const Operation& operation : table)
      if (operation.glsl == glsl) return operation;
  throw std::logic_error(format("no operation is written {}", glsl));
}

}  // namespace tepui::generated
