// The operations that see other invocations: those of a subgroup, and those of a quad.
#include <bit>

#include "generated/operations.hpp"
#include "generated/resources.hpp"
#include "support/format.hpp"

namespace tepui::generated {
namespace {

// Lanes are counted from the start of the invocation's subgroup here.

uint32_t own_lane(const Operands& in) { return in.lane % in.group.subgroup_size; }

bool is_active(const Operands& in, Number lane) {
  const Number in_group = in.lane - own_lane(in) + lane;
  return lane < in.group.subgroup_size && in_group < kMaxInvocations && in.group.active[in_group];
}

/// Operand 0 in another lane, which must be active.
Number from_lane(const Operands& in, Number lane) {
  if (is_active(in, lane)) return in.values[0].at(in.lane - own_lane(in) + static_cast<uint32_t>(lane), in.component);
  in.is_undefined = true;
  return 0;
}

Number from_lane_or_own(const Operands& in, Number lane) { return is_active(in, lane) ? from_lane(in, lane) : in[0]; }

Number active_lanes(const Operands& in) {
  Number lanes = 0;
  for (uint32_t lane = 0; lane < in.group.subgroup_size; ++lane) lanes |= Number{is_active(in, lane)} << lane;
  return lanes;
}

Number ballot(const Operands& in) {
  Number lanes = 0;
  for (uint32_t lane = 0; lane < in.group.subgroup_size; ++lane)
    if (is_active(in, lane)) lanes |= in.values[0].at(in.lane - own_lane(in) + lane) << lane;
  return lanes;
}

Number first_lane(const Operands& in) { return Number(std::countr_zero(active_lanes(in))); }
Number own_bit(const Operands& in) { return Number{1} << own_lane(in); }
Number all_lanes(const Operands& in) { return UINT64_MAX >> (64 - in.group.subgroup_size); }
Number count_of(Number lanes) { return Number(std::popcount(lanes)); }
/// The component of a uvec4 that holds a mask of lanes.
Number mask_word(const Operands& in, Number lanes) { return in.component < 2 ? lanes >> (32 * in.component) : 0; }

bool all_are_equal(const Operands& in) {
  for (uint32_t lane = 0; lane < in.group.subgroup_size; ++lane)
    if (from_lane_or_own(in, lane) != in[0]) return false;
  return true;
}

struct Reduction {
  const char* name;
  Scalars types;
  const char* operand;
  Number (*identity)(Scalar);
  Number (*combine)(Number sum, Number next, Scalar);
};

Number always_zero(Scalar /*scalar*/) { return 0; }
Number always_one(Scalar /*scalar*/) { return 1; }

const Reduction kReductions[] = {
    {"Add", kNumeric, "#0", always_zero, [](Number sum, Number next, Scalar) { return sum + next; }},
    {"Mul", kIntegers, "#0 | #T(1)", always_one, [](Number sum, Number next, Scalar) { return sum * (next | 1); }},
    {"Mul", kFloats, "#T(1) - #T(2) * step(#T(0), #0)", always_one,
     [](Number sum, Number next, Scalar) { return int64_t(next) >= 0 ? 0 - sum : sum; }},
    {"Min", kNumeric, "#0", greatest_of,
     [](Number sum, Number next, Scalar scalar) { return is_less(next, sum, scalar) ? next : sum; }},
    {"Max", kNumeric, "#0", least_of,
     [](Number sum, Number next, Scalar scalar) { return is_less(sum, next, scalar) ? next : sum; }},
    {"And", kIntegers | kBool, "#0", [](Scalar) -> Number { return UINT64_MAX; },
     [](Number sum, Number next, Scalar) { return sum & next; }},
    {"Or", kIntegers | kBool, "#0", always_zero, [](Number sum, Number next, Scalar) { return sum | next; }},
    {"Xor", kIntegers | kBool, "#0", always_zero, [](Number sum, Number next, Scalar) { return sum ^ next; }},
};

/// Combines the active ones of `count` lanes from `first`.
Number reduce_lanes(const Reduction& reduction, const Operands& in, Number first, Number count) {
  Number sum = reduction.identity(in.scalar);
  for (Number lane = first; lane < first + count; ++lane)
    if (is_active(in, lane)) sum = reduction.combine(sum, from_lane(in, lane), in.scalar);
  return sum;
}

void add_reductions(std::vector<Operation>& rows) {
  for (const Reduction& each : kReductions) {
    const auto text = [&](const char* form, const char* cluster) {
      return format("~subgroup{}{}({}{})", form, each.name, each.operand, cluster);
    };
    const auto whole = [each](const Operands& in) { return reduce_lanes(each, in, 0, in.group.subgroup_size); };
    const auto inclusive = [each](const Operands& in) { return reduce_lanes(each, in, 0, own_lane(in) + 1); };
    const auto exclusive = [each](const Operands& in) { return reduce_lanes(each, in, 0, own_lane(in)); };
    const auto cluster = [each](const Operands& in) {
      return reduce_lanes(each, in, own_lane(in) / in[1] * in[1], in[1]);
    };
    rows.push_back({"T T", text("", ""), whole, each.types});
    rows.push_back({"T T", text("Inclusive", ""), inclusive, each.types});
    rows.push_back({"T T", text("Exclusive", ""), exclusive, each.types});
    rows.push_back({"T Tc", text("Clustered", ", #1"), cluster, each.types});
  }
}

std::vector<Operation> make_subgroup_operations() {
  constexpr Scalars kAny = kNumeric | kBool;
  std::vector<Operation> rows = {
      {"b ", "subgroupElect()", TEPUI_GIVES(own_lane(in) == first_lane(in))},
      {"b b", "subgroupAny(#0)", TEPUI_GIVES(ballot(in) != 0)},
      {"b b", "subgroupAll(#0)", TEPUI_GIVES(ballot(in) == active_lanes(in))},
      {"b T", "subgroupAllEqual(#0)", all_are_equal, kAny},
      {"v b", "subgroupBallot(#0)", TEPUI_GIVES(mask_word(in, ballot(in)))},
      {"u b", "subgroupBallot(#0).x", ballot},
      {"u b", "subgroupBallotBitCount(subgroupBallot(#0))", TEPUI_GIVES(count_of(ballot(in)))},
      {"u b", "subgroupBallotExclusiveBitCount(subgroupBallot(#0))",
       TEPUI_GIVES(count_of(ballot(in) & (own_bit(in) - 1)))},
      {"u b", "subgroupBallotInclusiveBitCount(subgroupBallot(#0))",
       TEPUI_GIVES(count_of(ballot(in) & (2 * own_bit(in) - 1)))},
      {"u ", "subgroupBallotFindLSB(subgroupBallot(true))", first_lane},
      {"u ", "subgroupBallotFindMSB(subgroupBallot(true))", TEPUI_GIVES(Number(std::bit_width(active_lanes(in))) - 1)},
      {"b bu", "subgroupBallotBitExtract(subgroupBallot(#0), #1 % gl_SubgroupSize)",
       TEPUI_GIVES(ballot(in) >> in[1] % in.group.subgroup_size)},
      {"b k", "subgroupInverseBallot(uvec4(ZERO + #0))", TEPUI_GIVES(in[0] >> own_lane(in) % 32)},
      {"v ", "gl_SubgroupEqMask", TEPUI_GIVES(mask_word(in, own_bit(in)))},
      {"v ", "gl_SubgroupLeMask", TEPUI_GIVES(mask_word(in, 2 * own_bit(in) - 1))},
      {"v ", "gl_SubgroupGeMask", TEPUI_GIVES(mask_word(in, all_lanes(in) & ~(own_bit(in) - 1)))},
      {"T T", "subgroupBroadcastFirst(#0)", TEPUI_GIVES(from_lane(in, first_lane(in))), kAny},
      {"T Ts", "subgroupBroadcast(#0, #1)", TEPUI_GIVES(from_lane(in, in[1])), kAny},
      {"T Ts", "subgroupShuffleXor(#0, #1)", TEPUI_GIVES(from_lane(in, own_lane(in) ^ in[1])), kAny},
      {"T Tu", "subgroupShuffle(#0, high(#1 % gl_SubgroupSize))",
       TEPUI_GIVES(from_lane(in, in[1] % in.group.subgroup_size)), kAny, 0, kHighpHelper},
      // These keep their own value in place of that of an inactive lane, so they are defined under any divergence.
      {"T Tu", "shuffled(#0, #1 % gl_SubgroupSize)", TEPUI_GIVES(from_lane_or_own(in, in[1] % in.group.subgroup_size)),
       kAny, 0,
       "#T shuffled(#T x, uint from) { #T r = subgroupShuffle(x, from);\n"
       "  return subgroupBallotBitExtract(subgroupBallot(true), from) ? r : x; }"},
      {"T Tk", "across(#0, #1 % gl_SubgroupSize)",
       TEPUI_GIVES(from_lane_or_own(in, own_lane(in) ^ in[1] % in.group.subgroup_size)), kAny, 0,
       "#T across(#T x, uint mask) { #T r = subgroupShuffleXor(x, mask);\n"
       "  return subgroupBallotBitExtract(subgroupBallot(true), gl_SubgroupInvocationID ^ mask) ? r : x; }"},
      {"T Ts", "from_below(#0, #1)", TEPUI_GIVES(from_lane_or_own(in, own_lane(in) - in[1])), kAny, 0,
       "#T from_below(#T x, uint by) { #T r = subgroupShuffleUp(x, by); uvec4 lanes = subgroupBallot(true);\n"
       "  uint from = gl_SubgroupInvocationID - by;\n"
       "  return from < gl_SubgroupSize && subgroupBallotBitExtract(lanes, from) ? r : x; }"},
      {"T Ts", "from_above(#0, #1)", TEPUI_GIVES(from_lane_or_own(in, own_lane(in) + in[1])), kAny, 0,
       "#T from_above(#T x, uint by) { #T r = subgroupShuffleDown(x, by); uvec4 lanes = subgroupBallot(true);\n"
       "  uint from = gl_SubgroupInvocationID + by;\n"
       "  return from < gl_SubgroupSize && subgroupBallotBitExtract(lanes, from) ? r : x; }"},
  };
  add_reductions(rows);
  for (Operation& row : rows) {
    row.needs = kSubgroups;
    row.is_convergent = true;
  }
  return rows;
}

/// A corner's bit 0 says whether it is on the right, and bit 1 whether it is at the bottom.
uint32_t own_corner(const Operands& in) { return in.lane % 4; }

/// Gives `result`, which is defined only if the whole quad is active.
Number with_whole_quad(const Operands& in, Number result) {
  for (uint32_t corner = 0; corner < 4; ++corner)
    if (!is_active(in, own_lane(in) - own_corner(in) + corner)) in.is_undefined = true;
  return result;
}

Number from_corner(const Operands& in, Number corner) {
  return with_whole_quad(in, from_lane(in, own_lane(in) - own_corner(in) + corner));
}

Number slope(const Operands& in, uint32_t axis_bit) {
  return from_corner(in, own_corner(in) | axis_bit) - from_corner(in, own_corner(in) & ~axis_bit);
}

Number absolute(Number number) { return int64_t(number) < 0 ? 0 - number : number; }

std::vector<Operation> make_quad_operations() {
  constexpr Scalars kAny = kNumeric | kBool;
  constexpr Scalars kSingle = only(Scalar::F32);
  std::vector<Operation> rows = {
      {"T T", "subgroupQuadSwapHorizontal(#0)", TEPUI_GIVES(from_corner(in, own_corner(in) ^ 1)), kAny, kQuads},
      {"T T", "subgroupQuadSwapVertical(#0)", TEPUI_GIVES(from_corner(in, own_corner(in) ^ 2)), kAny, kQuads},
      {"T T", "subgroupQuadSwapDiagonal(#0)", TEPUI_GIVES(from_corner(in, own_corner(in) ^ 3)), kAny, kQuads},
      {"T Ts", "subgroupQuadBroadcast(#0, #1)", TEPUI_GIVES(from_corner(in, in[1])), kAny, kQuads},
      {"T T", "~dFdxFine(#0)", TEPUI_GIVES(slope(in, 1)), kSingle, kFragment},
      {"T T", "~dFdyFine(#0)", TEPUI_GIVES(slope(in, 2)), kSingle, kFragment},
      {"T T", "~fwidthFine(#0)", TEPUI_GIVES(absolute(slope(in, 1)) + absolute(slope(in, 2))), kSingle, kFragment},
      {"u u", "uint(int(dFdxFine(float(#0 & 1023u))))",
       TEPUI_GIVES((from_corner(in, own_corner(in) | 1) & 1023) - (from_corner(in, own_corner(in) & 2) & 1023)),
       kNumeric, kFragment},
      {"u u", "uint(int(dFdyFine(float(#0 & 1023u))))",
       TEPUI_GIVES((from_corner(in, own_corner(in) | 2) & 1023) - (from_corner(in, own_corner(in) & 1) & 1023)),
       kNumeric, kFragment},
      // A coarse derivative may come from either row or column, so its operand is linear.
      {"u s", "uint(dFdx(gl_FragCoord.x * float(ZERO + #0 + 1u)))", TEPUI_GIVES(with_whole_quad(in, in[0] + 1)),
       kNumeric, kFragment},
      {"u s", "uint(dFdyCoarse(gl_FragCoord.y * float(#0 + 2u) + gl_FragCoord.x))",
       TEPUI_GIVES(with_whole_quad(in, in[0] + 2)), kNumeric, kFragment},
      {"u s", "texture(pictures[#0 & 1u], gl_FragCoord.xy * 0.125).x",
       TEPUI_GIVES(with_whole_quad(in, picture_texel(in[0] & 1, 0, in.x(), in.y()))), kNumeric, kImplicitLevels},
      {"u s", "texture(pictures[ZERO], (gl_FragCoord.xy + float(#0)) * 0.25).x",
       TEPUI_GIVES(with_whole_quad(in, picture_texel(0, 1, in.x() + in.word(0), in.y() + in.word(0)))), kNumeric,
       kImplicitLevels},
  };
  for (Operation& row : rows) row.is_convergent = true;
  return rows;
}

}  // namespace

Operations subgroup_operations() {
  static const std::vector<Operation> kRows = make_subgroup_operations();
  return kRows;
}

Operations quad_operations() {
  static const std::vector<Operation> kRows = make_quad_operations();
  return kRows;
}

}  // namespace tepui::generated
