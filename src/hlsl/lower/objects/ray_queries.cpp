// The methods of a RayQuery. Each is one instruction on its variable.
#include "hlsl/lower/objects/method_call.hpp"

namespace tepui::hlsl::lowering {

void trace_inline(Context& context, const MethodCall& call) {
  constexpr auto kSkipsPrimitives = static_cast<uint32_t>(spv::RayFlagsMask::SkipTrianglesKHR) |
                                    static_cast<uint32_t>(spv::RayFlagsMask::SkipAABBsKHR);
  enum RayField : uint8_t { kOrigin, kMinimum, kDirection, kMaximum };
  Emitter& code = context.code;
  const Value flags = code.binary(Operator::BitOr, code.uint(call.object().type->count), call.value(Role::RayFlags));
  // Every device that has ray queries has this capability, so flags that are not known yet may ask for it.
  if ((context.module.scalar_bits(flags.id).value_or(kSkipsPrimitives) & kSkipsPrimitives) != 0)
    context.features.require(spv::Capability::RayTraversalPrimitiveCullingKHR);
  const Place& scene = call.place(Role::Scene);
  const ir::Value handle =
      code.emit_raw(ir::Op::Load, context.types.form(scene.type).type, {descriptor(context, scene)});
  const Value ray = call.value(Role::Ray);
  const auto part = [&](RayField which) { return field(context, ray, which).id; };
  code.emit_raw(ir::Op::RayQueryInitializeKHR, {},
                {call.object().pointer, handle, flags.id, call.value(Role::InstanceMask).id, part(kOrigin),
                 part(kMinimum), part(kDirection), part(kMaximum)});
}

Value query_ray(Context& context, const MethodCall& call) {
  Emitter& code = context.code;
  const BuiltinMethod& method = call.method();
  const Type* const result = call.result();
  std::vector<ir::Value> operands = {call.object().pointer};
  if (QueryOf(method.detail) != QueryOf::Ray) operands.push_back(code.uint(method.detail).id);
  if (call.has(Role::Distance)) operands.push_back(call.value(Role::Distance).id);
  if (result->kind == TypeKind::Void) {
    code.emit_raw(method.op, {}, operands);
    return {.type = result};
  }
  // SPIR-V gives a transform as a float4x3.
  if (result->kind == TypeKind::Matrix && result->rows < result->columns) {
    const Type* const transposed = context.unit.types.matrix(Basic::Float, result->columns, result->rows);
    return code.emit(ir::Op::Transpose, result, {code.emit(method.op, transposed, operands).id});
  }
  const Value answer = code.emit(method.op, result, operands);
  // HLSL asks whether the candidate is not opaque.
  const bool is_inverted = method.op == ir::Op::RayQueryGetIntersectionCandidateAABBOpaqueKHR;
  return is_inverted ? code.unary(Operator::Not, answer) : answer;
}

}  // namespace tepui::hlsl::lowering
