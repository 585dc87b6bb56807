#include "targets/rdna/lowering/lanes.hpp"

#include <algorithm>

#include "wave/built_ins.hpp"
#include "wave/entry_point.hpp"

namespace tepui::rdna::lowering {
namespace {

using ir::Op;
using enum Mnemonic;

struct ScanStep {
  Op op;
  Mnemonic mnemonic;
};
/// The operations that DPP can apply to.
constexpr ScanStep kScanSteps[] = {
    {Op::IAdd, v_add_nc_u32},    {Op::FAdd, v_add_f32},     {Op::FMul, v_mul_f32},
    {Op::SMin, v_min_i32},       {Op::UMin, v_min_u32},     {Op::FMin, v_min_f32},
    {Op::SMax, v_max_i32},       {Op::UMax, v_max_u32},     {Op::FMax, v_max_f32},
    {Op::BitwiseAnd, v_and_b32}, {Op::BitwiseOr, v_or_b32}, {Op::BitwiseXor, v_xor_b32},
    {Op::LogicalAnd, v_and_b32}, {Op::LogicalOr, v_or_b32}, {Op::LogicalNotEqual, v_xor_b32}};

Scalar local_id(wave::Context& context, uint32_t axis) {
  wave::Scalars& scalars = context.scalars;
  const uint32_t largest = context.interface.workgroup_size[axis] - 1;
  if (largest == 0) return scalars.word(0);
  return intrinsic(scalars, Op::TargetValue, Intrinsic::LocalId, scalars.word_type, {context.lanes.index()}, {axis},
                   largest);
}

/// Whether the value in the lane `other` goes into the result of the lane `own`.
Scalar contributes(const wave::Scan& how, Scalar other, Scalar own) {
  if (how.reduces()) return (other ^ own) < how.width;
  return how.operation == spv::GroupOperation::InclusiveScan ? ~(other > own) : other < own;
}

}  // namespace

Scalar local_index(wave::Context& context) {
  const std::array<uint32_t, 3>& size = context.interface.workgroup_size;
  return (local_id(context, 2) * size[1] + local_id(context, 1)) * size[0] + local_id(context, 0);
}

Parts invocation_built_in(wave::Context& context, spv::BuiltIn which) {
  if (wave::has_square_quads(context.module)) return wave::invocation_in_square(context, which, local_index(context));
  switch (which) {
    case spv::BuiltIn::LocalInvocationIndex: return context.values.list({local_index(context)});
    case spv::BuiltIn::LocalInvocationId:
      return context.values.generate(3, [&](uint32_t axis) { return local_id(context, axis); });
    case spv::BuiltIn::GlobalInvocationId:
      return context.values.generate(3, [&](uint32_t axis) {
        const auto group = wave::SystemValue(static_cast<uint32_t>(wave::SystemValue::WorkgroupX) + axis);
        const uint32_t size = context.interface.workgroup_size[axis];
        return wave::system_value(context.scalars, group) * size + local_id(context, axis);
      });
    default: return {};
  }
}

Scalar DppScanner::scan(const wave::Scan& how, Scalar x) {
  const ScanStep* step = std::ranges::find(kScanSteps, how.op, &ScanStep::op);
  if (step == std::end(kScanSteps) || x.is_double()) return scan_lane_by_lane(how, x);

  // The instructions work on floats and on whole words.
  const bool is_signed = how.op == Op::SMin || how.op == Op::SMax;
  const auto widened = [&](Scalar value) {
    if (how.format.kind == ir::Kind::Int) return resize(value, how.format.bits, 32, is_signed);
    return how.format.is_float() ? value : count(value);
  };
  const Scalar wide = widened(x);
  const Scalar result =
      intrinsic(context_.scalars, Op::TargetConvergent, Intrinsic::Scan, wide.type(), {wide, widened(how.identity)},
                {static_cast<uint32_t>(step->mnemonic), static_cast<uint32_t>(how.operation), how.width});
  if (how.format.kind == ir::Kind::Int) return resize(result, 32, how.format.bits, false);
  return how.format.is_float() ? result : from_bits(result, how.format);
}

/// For the operations that take more than one instruction. The loop carries the number of the lane to read next and
/// the result so far, and all lanes stay in it to its end.
Scalar DppScanner::scan_lane_by_lane(const wave::Scan& how, Scalar x) {
  wave::Scalars& scalars = context_.scalars;
  ir::Builder& builder = context_.builder;
  const wave::Lanes& lanes = context_.lanes;
  const auto words_of = [&](List<Scalar> values) {
    std::vector<ir::Value> words;
    append_words(context_.values.list(values), words);
    return words;
  };
  const auto value_from = [&](ir::Values words) {
    const Scalar first(scalars, words[0]);
    return x.is_double() ? join(first, {scalars, words[1]}) : first;
  };

  const Scalar active = lanes.ballot(scalars.truth(true));
  const Scalar own = lanes.index();
  const ir::Label loop = builder.begin_loop(words_of({scalars.word(0), how.identity}));
  const Scalar other(scalars, builder.loop_parameters()[0]);
  const Scalar so_far = value_from(builder.loop_parameters().subspan(1));
  emit_if(equal(other, lanes.count()), [&] { builder.exit(loop, words_of({so_far})); });

  const Scalar shifted = integer(Op::ShiftRightLogical, lanes.ballot_bits(), active, other);
  const Scalar active_bit = resize(shifted, lanes.ballot_bits(), 32, false) & 1;
  const Scalar is_included = contributes(how, other, own);
  const Scalar next = how.combine(so_far, across_lanes(Op::WaveShuffle, x, other));
  builder.repeat(words_of({other + 1, select(equal(active_bit, 1) & is_included, next, so_far)}));
  return value_from(builder.end());
}

}  // namespace tepui::rdna::lowering
