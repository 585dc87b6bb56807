// The functions that ask about the invocation, end it, or let it speak to the rest of the pipeline.
#include "hlsl/lower/functions/groups.hpp"

namespace tepui::hlsl::lowering {
namespace {

using builtins::Operation;
using ir::Op;
using spv::BuiltIn;

void clip(const BuiltinCall& call) {
  call.require_stages(kPixelStage);
  const Value is_negative = call.code.binary(Operator::Less, call[0], call.code.zero(call[0].type));
  const auto discards = [&] {
    discard(call.context);
    return Value{.type = call.result};
  };
  call.code.branch(fold_booleans(call.context, Op::Any, is_negative), discards,
                   [&] { return Value{.type = call.result}; });
}

/// The operand is the input's value. Legalization traces it back to the input.
Value interpolate(const BuiltinCall& call) {
  constexpr double kOffsetUnit = 1.0 / 16;  // of a pixel
  constexpr uint32_t kOffsetBits = 4;
  Emitter& code = call.code;
  call.require_stages(kPixelStage);
  // An integer is the same all over the primitive.
  if (!is_float(call.result->basic)) return call[0];
  call.context.features.require(spv::Capability::InterpolationFunction);
  if (call.opcode() != Op::InterpolateAtOffset) return code.elementwise(call.opcode(), call.result, call.values());
  const Value steps =
      code.emit(Op::BitFieldSExtract, call[1].type, {call[1].id, code.uint(0).id, code.uint(kOffsetBits).id});
  const Value unit = code.number(call.with_basic(steps.type, Basic::Float), kOffsetUnit);
  const Value offset = code.binary(Operator::Multiply, code.convert(steps, Basic::Float), unit);
  return code.elementwise(call.opcode(), call.result, {call[0], offset});
}

Value is_helper_lane(const BuiltinCall& call) {
  if (!is_in(call.context, kPixelStage)) return call.code.zero(call.result);
  // From SPIR-V 1.6 on, the built-in follows a demotion.
  if (call.context.options.spirv_minor >= 6) {
    const ir::Type type = call.context.types.plain(call.result);
    return call.code.emit(Op::Load, call.result, {built_in_input(call.context, BuiltIn::HelperInvocation, type)});
  }
  call.context.features.require(spv::Capability::DemoteToHelperInvocation, "SPV_EXT_demote_to_helper_invocation");
  return call.code.emit(Op::IsHelperInvocationEXT, call.result, {});
}

/// The only instruction of a non-semantic set.
void emit_non_semantic(const BuiltinCall& call, std::string_view set, std::vector<ir::Value> operands) {
  ir::Module& module = call.context.module;
  call.context.features.require_extension("SPV_KHR_non_semantic_info");
  const std::vector<uint32_t> name = ir::encode_string(set);
  operands.insert(operands.begin(), module.intern({Op::ExtInstImport, {}, {}, name}));
  call.code.emit_raw(Op::ExtInst, module.void_type(), operands, {1});
}

void print(const BuiltinCall& call) {
  const Expression* text = call.call.arguments[0].source;
  while (text != nullptr && text->kind == ExpressionKind::Variable) text = text->variable->initializer;
  if (text == nullptr || text->kind != ExpressionKind::String)
    call.context.reporter.abandon(
        "the format of 'printf' must be a string, or a variable that was initialized with one");
  std::vector<ir::Value> operands = {
      call.context.module.add_global({.op = Op::String}, {}, ir::encode_string(text->text))};
  for (size_t index = 1; index < call.size(); ++index) operands.push_back(call[index].id);
  emit_non_semantic(call, "NonSemantic.DebugPrintf", std::move(operands));
}

Value read_clock(const BuiltinCall& call) {
  const auto scope = static_cast<spv::Scope>(call.constant(0, "scope"));
  if (scope != spv::Scope::Device && scope != spv::Scope::Subgroup)
    call.context.reporter.abandon("the scope of 'vk::ReadClock' must be vk::DeviceScope or vk::SubgroupScope");
  call.context.features.require(spv::Capability::ShaderClockKHR, "SPV_KHR_shader_clock");
  return call.code.emit(Op::ReadClockKHR, call.result, {call.code.uint(static_cast<uint32_t>(scope)).id});
}

Stages stages_with(BuiltIn ray_value) {
  constexpr uint32_t kHits = stage_bit(Stage::AnyHit) | stage_bit(Stage::ClosestHit);
  constexpr uint32_t kObjects = kHits | stage_bit(Stage::Intersection);
  constexpr uint32_t kRays = kObjects | stage_bit(Stage::Miss);
  switch (ray_value) {
    case BuiltIn::LaunchIdKHR:
    case BuiltIn::LaunchSizeKHR:
      return {.bits = kRays | stage_bit(Stage::RayGeneration) | stage_bit(Stage::Callable), .names = "ray-tracing"};
    case BuiltIn::IncomingRayFlagsKHR:
    case BuiltIn::RayTmaxKHR:
    case BuiltIn::RayTminKHR:
    case BuiltIn::WorldRayDirectionKHR:
    case BuiltIn::WorldRayOriginKHR: return {.bits = kRays, .names = "intersection, any-hit, closest-hit and miss"};
    case BuiltIn::HitKindKHR: return {.bits = kHits, .names = "any-hit and closest-hit"};
    default: return {.bits = kObjects, .names = "intersection, any-hit and closest-hit"};
  }
}

/// Vulkan has each transform as a float4x3.
Value ray_value(const BuiltinCall& call) {
  const auto built_in = static_cast<BuiltIn>(call.function.detail);
  call.require_stages(stages_with(built_in));
  const Type* const held = has_rows(call.result) ? call.types().matrix(Basic::Float, 4, 3) : call.result;
  const Value value =
      call.code.emit(Op::Load, held, {built_in_input(call.context, built_in, call.context.types.plain(held))});
  return held == call.result ? value : call.code.emit(Op::Transpose, call.result, {value.id});
}

}  // namespace

Value lower_invocation(const BuiltinCall& call) {
  switch (call.function.operation) {
    case Operation::Clip: clip(call); break;
    case Operation::DebugBreak: emit_non_semantic(call, "NonSemantic.DebugBreak", {}); break;
    case Operation::Print: print(call); break;
    case Operation::Derivative: return lower_derivative(call);
    case Operation::Interpolate: return interpolate(call);
    case Operation::IsHelperLane: return is_helper_lane(call);
    case Operation::IsResident:
      call.context.features.require(spv::Capability::SparseResidency);
      return call.code.emit(Op::ImageSparseTexelsResident, call.result, {call[0].id});
    case Operation::RayValue: return ray_value(call);
    case Operation::ReadClock: return read_clock(call);
    default: return lower_stage_operation(call.context, call.call);
  }
  return {.type = call.result};
}

}  // namespace tepui::hlsl::lowering
