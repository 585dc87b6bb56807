#include "wave/built_ins.hpp"

#include "wave/entry_point.hpp"

namespace tepui::wave {
namespace {

using ir::Op;

Scalar subgroup_index(Context& context) {
  return system_value(context.scalars, SystemValue::Subgroup, context.interface.subgroups() - 1);
}

/// `index / unit % radix`, with an upper bound that the analyses can see.
Scalar digit_of(Scalar index, uint32_t unit, uint32_t radix) {
  Scalar digit = integer(Op::UDiv, 32, index, index.like(unit));
  if (digit.upper_bound() >= radix) digit = integer(Op::UMod, 32, digit, index.like(radix));
  if (digit.upper_bound() >= radix) digit = min(digit, radix - 1);  // This changes nothing but the known bound.
  return digit;
}

/// Where subgroups do not straddle rows or planes, this is written so that the divergence analysis can see it.
Scalar local_invocation_id(Context& context, size_t axis) {
  const std::array<uint32_t, 3>& size = context.interface.workgroup_size;
  const uint32_t lanes = context.lanes.count();
  if (size[axis] == 1) return context.scalars.word(0);
  if (size[axis] == context.interface.invocations()) return local_invocation_index(context);
  if (axis == 0 && size[0] % lanes == 0)
    return digit_of(subgroup_index(context), 1, size[0] / lanes) * lanes + context.lanes.index();

  uint32_t invocations_per_step = 1;
  for (size_t lower_axis = 0; lower_axis < axis; ++lower_axis) invocations_per_step *= size[lower_axis];
  if (invocations_per_step % lanes == 0)
    return digit_of(subgroup_index(context), invocations_per_step / lanes, size[axis]);
  return digit_of(local_invocation_index(context), invocations_per_step, size[axis]);
}

/// The system value `first` and the two that follow it.
Parts system_vector(Context& context, SystemValue first) {
  return context.values.generate(
      3, [&](size_t axis) { return system_value(context.scalars, SystemValue(size_t(first) + axis)); });
}

/// The ballot `in_lane_zero << lane`, or its complement.
Parts subgroup_mask(Context& context, uint64_t in_lane_zero, bool is_inverted) {
  const Lanes& lanes = context.lanes;
  const uint32_t bits = lanes.ballot_bits();
  Scalar mask =
      integer(Op::ShiftLeftLogical, bits, integer_constant(context.scalars, bits, in_lane_zero), lanes.index());
  if (is_inverted) mask = integer(Op::Not, bits, mask);
  return ballot_vector(context.values, lanes.within_subgroup(mask));
}

}  // namespace

Scalar system_value(Scalars& scalars, SystemValue which, uint32_t largest) {
  if (largest == 0) return scalars.word(0);
  return scalars.emit(Op::WaveSystemValue, scalars.word_type, {}, {largest, static_cast<uint32_t>(which)});
}

Scalar lane_in_workgroup(Context& context) {
  return subgroup_index(context) * context.lanes.count() + context.lanes.index();
}

Scalar local_invocation_index(Context& context) {
  return context.interface.invocations() == 1 ? context.scalars.word(0) : lane_in_workgroup(context);
}

Parts invocation_in_square(Context& context, spv::BuiltIn which, Scalar lane) {
  const std::array<uint32_t, 3>& size = context.interface.workgroup_size;
  if (size[0] % 2 != 0 || size[1] % 2 != 0) fail("quads need a workgroup of even width and height");
  const Scalar quad = lane >> 2;
  const Scalar x = digit_of(quad, 1, size[0] / 2) * 2 + (lane & 1);
  const Scalar y = digit_of(quad, size[0] / 2, size[1] / 2) * 2 + ((lane >> 1) & 1);
  const Scalar z = digit_of(lane, size[0] * size[1], size[2]);
  const std::array<Scalar, 3> id = {x, y, z};
  switch (which) {
    case spv::BuiltIn::LocalInvocationIndex: return context.values.list({(z * size[1] + y) * size[0] + x});
    case spv::BuiltIn::LocalInvocationId: return context.values.list({x, y, z});
    case spv::BuiltIn::GlobalInvocationId: {
      const Parts group = system_vector(context, SystemValue::WorkgroupX);
      return context.values.generate(3, [&](size_t axis) { return group[axis] * size[axis] + id[axis]; });
    }
    default: return {};
  }
}

Parts lower_built_in(Context& context, const ir::Inst& variable) {
  using spv::BuiltIn;
  Scalars& scalars = context.scalars;
  ValueMap& values = context.values;
  const std::array<uint32_t, 3>& size = context.interface.workgroup_size;
  const std::optional<ir::Words> which = context.module.decoration(variable, spv::Decoration::BuiltIn);
  if (!which) fail("the input '{}' is not a built-in", context.module.name(variable));
  if (has_square_quads(context.module)) {
    const Parts invocation = invocation_in_square(context, BuiltIn(which->front()), lane_in_workgroup(context));
    if (!invocation.empty()) return invocation;
  }
  switch (BuiltIn(which->front())) {
    case BuiltIn::WorkgroupId: return system_vector(context, SystemValue::WorkgroupX);
    case BuiltIn::NumWorkgroups: return system_vector(context, SystemValue::WorkgroupCountX);
    case BuiltIn::WorkgroupSize: return values.generate(3, [&](size_t axis) { return scalars.word(size[axis]); });
    case BuiltIn::LocalInvocationId:
      return values.generate(3, [&](size_t axis) { return local_invocation_id(context, axis); });
    case BuiltIn::LocalInvocationIndex: return values.list({local_invocation_index(context)});
    case BuiltIn::GlobalInvocationId: {
      const Parts group = system_vector(context, SystemValue::WorkgroupX);
      return values.generate(
          3, [&](size_t axis) { return group[axis] * size[axis] + local_invocation_id(context, axis); });
    }
    case BuiltIn::DeviceIndex: return values.list({scalars.word(0)});
    case BuiltIn::SubgroupSize: return values.list({scalars.word(context.lanes.count())});
    case BuiltIn::NumSubgroups: return values.list({scalars.word(context.interface.subgroups())});
    case BuiltIn::SubgroupId: return values.list({subgroup_index(context)});
    case BuiltIn::SubgroupLocalInvocationId: return values.list({context.lanes.index()});
    case BuiltIn::SubgroupEqMask: return subgroup_mask(context, 1, false);
    case BuiltIn::SubgroupGeMask: return subgroup_mask(context, UINT64_MAX, false);
    case BuiltIn::SubgroupGtMask: return subgroup_mask(context, UINT64_MAX << 1, false);
    case BuiltIn::SubgroupLeMask: return subgroup_mask(context, UINT64_MAX << 1, true);
    case BuiltIn::SubgroupLtMask: return subgroup_mask(context, UINT64_MAX, true);
    default: fail("this target does not support the built-in {}", name_of(ir::OperandKind::BuiltIn, which->front()));
  }
}

Pointer built_in_pointer(Context& context, const ir::Inst& variable, Parts value) {
  const Scalar zero = context.scalars.word(0);
  return {.pointee = context.module.pointee(variable.type),
          .buffer = zero,
          .offset = zero,
          .word_stride = 1,
          .built_in = value};
}

}  // namespace tepui::wave
