// Wave and quad operations. They need only Vulkan 1.1's subgroup operations: WaveMatch and the WaveMultiPrefix
// functions are loops over the groups of lanes, and use no vendor's extension.
#include "hlsl/lower/functions/groups.hpp"

namespace tepui::hlsl::lowering {
namespace {

using builtins::Operation;
using ir::Op;
using spv::Capability;

constexpr uint32_t kQuadLanes = 4;

Capability capability_of(Op op) {
  switch (op) {
    case Op::GroupNonUniformElect: return Capability::GroupNonUniform;
    case Op::GroupNonUniformAll:
    case Op::GroupNonUniformAny:
    case Op::GroupNonUniformAllEqual: return Capability::GroupNonUniformVote;
    case Op::GroupNonUniformBallot:
    case Op::GroupNonUniformBallotBitCount:
    case Op::GroupNonUniformBroadcastFirst: return Capability::GroupNonUniformBallot;
    case Op::GroupNonUniformShuffle: return Capability::GroupNonUniformShuffle;
    case Op::GroupNonUniformQuadBroadcast:
    case Op::GroupNonUniformQuadSwap: return Capability::GroupNonUniformQuad;
    default: return Capability::GroupNonUniformArithmetic;
  }
}

/// One subgroup instruction for each row of `type`.
Value across_lanes(const BuiltinCall& call, Op op, const Type* type, Values operands, ir::Words literals = {}) {
  call.context.features.require(capability_of(op));
  return call.code.by_rows(type, operands, [&](const Type* row, Values row_operands) {
    FixedVector<ir::Value, 3> ids;
    ids.push_back(call.code.uint(static_cast<uint32_t>(spv::Scope::Subgroup)).id);
    for (const Value operand : row_operands) ids.push_back(operand.id);
    return call.code.emit(op, row, ids, literals);
  });
}

Value ballot(const BuiltinCall& call, Value condition) {
  return across_lanes(call, Op::GroupNonUniformBallot, call.types().vector(Basic::Uint, 4), {condition});
}

Value all_equal(const BuiltinCall& call) {
  FixedVector<ir::Value, 16> answers;
  for (uint32_t index = 0; index < call.result->components(); ++index) {
    const Value component = call.code.component(call[0], index);
    answers.push_back(
        across_lanes(call, Op::GroupNonUniformAllEqual, call.types().single(Basic::Bool), {component}).id);
  }
  return call.code.from_components(call.result, answers);
}

Value count_lanes(const BuiltinCall& call) {
  Value lanes = ballot(call, call[0]);
  if (call.size() > 1) lanes = call.code.binary(Operator::BitAnd, lanes, call[1]);
  return across_lanes(call, Op::GroupNonUniformBallotBitCount, call.result, {lanes}, {call.function.detail});
}

/// Takes the groups of lanes with equal `key`s one after the other. All lanes that are still waiting call `compute`,
/// with whether they are in the group, and those that are keep its result.
Value for_each_group(const BuiltinCall& call, Value key, const std::function<Value(Value)>& compute) {
  ir::Builder& builder = call.code.builder();
  const ir::Label loop = builder.begin_loop({});
  const Value first_key = across_lanes(call, Op::GroupNonUniformBroadcastFirst, key.type, {key});
  const Value is_member = fold_booleans(call.context, Op::All, call.code.binary(Operator::Equal, key, first_key));
  const Value result = compute(is_member);
  const ir::Label test = builder.begin_if(is_member.id);
  builder.exit(loop, {result.id});
  builder.begin_else();
  builder.exit(test);
  builder.end();
  builder.repeat({});
  return {.type = result.type, .id = builder.end().front()};
}

/// Floats match by their bits, so a NaN matches itself.
Value matching_lanes(const BuiltinCall& call) {
  Value key = call[0];
  if (is_float(key.type->basic)) {
    const uint8_t bits = info(key.type->basic).bits;
    const Basic narrow = bits == 16 ? Basic::Uint16 : Basic::Uint;
    key = call.code.bitcast(key, bits == 64 ? Basic::Uint64 : narrow);
  }
  return for_each_group(call, key, [&](Value is_member) { return ballot(call, is_member); });
}

/// What leaves any value unchanged under `op`.
Value identity_of(Emitter& code, Op op, const Type* type) {
  if (op == Op::GroupNonUniformBitwiseAnd) return code.constant(type, UINT64_MAX);
  return code.number(type, op == Op::GroupNonUniformIMul || op == Op::GroupNonUniformFMul ? 1 : 0);
}

Value scan_within_mask(const BuiltinCall& call) {
  Emitter& code = call.code;
  const Value active = ballot(call, code.constant(call.types().single(Basic::Bool), 1));
  return for_each_group(call, code.binary(Operator::BitAnd, call[1], active), [&](Value is_member) {
    const Value term = code.select(is_member, call[0], identity_of(code, call.opcode(), call.result));
    return across_lanes(call, call.opcode(), call.result, {term},
                        {static_cast<uint32_t>(spv::GroupOperation::ExclusiveScan)});
  });
}

/// SPIR-V wants a constant lane, so all four are read. The optimizer drops three if the lane turns out constant.
Value read_quad_lane(const BuiltinCall& call) {
  Emitter& code = call.code;
  const auto read = [&](uint32_t lane) {
    return across_lanes(call, Op::GroupNonUniformQuadBroadcast, call.result, {call[0], code.uint(lane)});
  };
  if (const std::optional<uint64_t> lane = call.context.module.scalar_bits(call[1].id)) return read(*lane % kQuadLanes);
  Value picked = read(0);
  for (uint32_t lane = 1; lane < kQuadLanes; ++lane) {
    const Value candidate = read(lane);
    picked = code.select(code.binary(Operator::Equal, call[1], code.uint(lane)), candidate, picked);
  }
  return picked;
}

Value swap_in_quad(const BuiltinCall& call, Value value, uint32_t direction) {
  return across_lanes(call, Op::GroupNonUniformQuadSwap, value.type, {value, call.code.uint(direction)});
}

/// Joins the lanes of each row, and then the two rows.
Value vote_in_quad(const BuiltinCall& call) {
  Value vote = call[0];
  for (const uint32_t direction : {0U, 1U})
    vote = call.code.emit(call.opcode(), call.result, {vote.id, swap_in_quad(call, vote, direction).id});
  return vote;
}

Value wave_value(const BuiltinCall& call) {
  const auto built_in = static_cast<spv::BuiltIn>(call.function.detail);
  if (built_in == spv::BuiltIn::NumSubgroups || built_in == spv::BuiltIn::SubgroupId)
    call.require_stages(kWorkgroupStages);
  call.context.features.require(Capability::GroupNonUniform);
  const ir::Value variable = built_in_input(call.context, built_in, call.context.types.plain(call.result));
  return call.code.emit(Op::Load, call.result, {variable});
}

}  // namespace

Value lower_wave(const BuiltinCall& call) {
  call.context.features.require_vulkan(1, call.function.name);
  switch (call.function.operation) {
    case Operation::QuadRead: arrange_quads(call.context); return read_quad_lane(call);
    case Operation::QuadSwap: arrange_quads(call.context); return swap_in_quad(call, call[0], call.function.detail);
    case Operation::QuadVote: arrange_quads(call.context); return vote_in_quad(call);
    case Operation::WaveAllEqual: return all_equal(call);
    case Operation::WaveCountBits: return count_lanes(call);
    case Operation::WaveFold: return across_lanes(call, call.opcode(), call.result, {call[0]}, {call.function.detail});
    case Operation::WaveMatch: return matching_lanes(call);
    case Operation::WaveMultiPrefix: return scan_within_mask(call);
    case Operation::WaveValue: return wave_value(call);
    default: return across_lanes(call, call.opcode(), call.result, call.values());
  }
}

}  // namespace tepui::hlsl::lowering
