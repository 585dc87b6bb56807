// The rows that methods.hpp describes. Overloads of one name are tried in this order.
#pragma once

#include "hlsl/builtins/methods.hpp"

namespace tepui::hlsl::builtins::method_table {

using enum Role;
using Form = MethodData::Form;
using RoleRow = std::array<Role, kMaxRoles>;
using ir::Op;

constexpr MethodData fixed(Basic basic, uint8_t columns = 1, uint8_t rows = 1) {
  return {.form = Form::Fixed, .basic = basic, .columns = columns, .rows = rows};
}
inline constexpr MethodData kVoid = {}, kElement = {.form = Form::Element}, kDeduced = {.form = Form::Deduced};
inline constexpr MethodData kInteger32 = {.form = Form::Integer, .basic = Basic::Uint};
inline constexpr MethodData kInteger64 = {.form = Form::Integer, .basic = Basic::Uint64};
inline constexpr MethodData kBool = fixed(Basic::Bool), kUint = fixed(Basic::Uint), kUint64 = fixed(Basic::Uint64);
inline constexpr MethodData kFloat = fixed(Basic::Float), kFloat2 = fixed(Basic::Float, 2);
inline constexpr MethodData kFloat3 = fixed(Basic::Float, 3);
inline constexpr MethodData kFloat3x4 = fixed(Basic::Float, 4, 3), kFloat4x3 = fixed(Basic::Float, 3, 4);

constexpr BuiltinMethod method(std::string_view name, MethodKind kind, Receiver receiver, MethodData data,
                               RoleRow roles = {}, uint8_t detail = 0, Op op = Op::Nop) {
  return {.name = name, .kind = kind, .receiver = receiver, .data = data, .roles = roles, .detail = detail, .op = op};
}
constexpr BuiltinMethod sample(std::string_view name, RoleRow roles) {
  return method(name, MethodKind::Sample, Receiver::Sampled, kElement, roles);
}
constexpr BuiltinMethod compare(std::string_view name, RoleRow roles, uint8_t detail = 0) {
  return method(name, MethodKind::Sample, Receiver::Compared, kFloat, roles, detail);
}
constexpr BuiltinMethod gather(std::string_view name, uint8_t component,
                               RoleRow roles = {Sampler, Location, Offset, Status},
                               Receiver receiver = Receiver::Gathered) {
  return method(name, MethodKind::Gather, receiver, {.form = Form::FourOfElement}, roles, component);
}
constexpr BuiltinMethod gather_apart(std::string_view name, uint8_t component) {
  return gather(name, component, {Sampler, Location, Offset1, Offset2, Offset3, Offset4, Status},
                Receiver::GatheredFlat);
}
constexpr BuiltinMethod load_bytes(std::string_view name, MethodData data) {
  return method(name, MethodKind::LoadBytes, Receiver::Bytes, data, {Address, Status});
}
constexpr BuiltinMethod store_bytes(std::string_view name, MethodData data) {
  return method(name, MethodKind::StoreBytes, Receiver::WritableBytes, data, {Address, Value});
}
constexpr BuiltinMethod atomic(std::string_view name, Op op, MethodData data,
                               RoleRow roles = {Address, Value, Original}) {
  return method(name, MethodKind::Atomic, Receiver::WritableBytes, data, roles, 0, op);
}
constexpr BuiltinMethod compare_store(std::string_view name, MethodData data) {
  return atomic(name, Op::AtomicCompareExchange, data, {Address, Compare, Value});
}
constexpr BuiltinMethod compare_exchange(std::string_view name, MethodData data) {
  return atomic(name, Op::AtomicCompareExchange, data, {Address, Compare, Value, Original});
}
constexpr BuiltinMethod query(std::string_view name, Op op, MethodData data, QueryOf of = QueryOf::Ray,
                              RoleRow roles = {}) {
  return method(name, MethodKind::Query, Receiver::RayQuery, data, roles, static_cast<uint8_t>(of), op);
}
constexpr BuiltinMethod candidate(std::string_view name, Op op, MethodData data) {
  return query(name, op, data, QueryOf::Candidate);
}
constexpr BuiltinMethod committed(std::string_view name, Op op, MethodData data) {
  return query(name, op, data, QueryOf::Committed);
}

inline constexpr BuiltinMethod kMethods[] = {
    sample("Sample", {Sampler, Location, Offset, Clamp, Status}),
    sample("SampleBias", {Sampler, Location, Bias, Offset, Clamp, Status}),
    sample("SampleLevel", {Sampler, Location, Level, Offset, Status}),
    sample("SampleGrad", {Sampler, Location, GradientX, GradientY, Offset, Clamp, Status}),
    compare("SampleCmp", {ComparisonSampler, Location, Reference, Offset, Clamp, Status}),
    compare("SampleCmpBias", {ComparisonSampler, Location, Reference, Bias, Offset, Clamp, Status}),
    compare("SampleCmpLevel", {ComparisonSampler, Location, Reference, Level, Offset, Status}),
    compare("SampleCmpLevelZero", {ComparisonSampler, Location, Reference, Offset, Status}, kLevelZero),
    compare("SampleCmpGrad", {ComparisonSampler, Location, Reference, GradientX, GradientY, Offset, Clamp, Status}),
    gather("Gather", 0),
    gather("GatherRed", 0),
    gather("GatherGreen", 1),
    gather("GatherBlue", 2),
    gather("GatherAlpha", 3),
    gather_apart("GatherRed", 0),
    gather_apart("GatherGreen", 1),
    gather_apart("GatherBlue", 2),
    gather_apart("GatherAlpha", 3),
    gather("GatherCmp", 0, {ComparisonSampler, Location, Reference, Offset, Status}),
    gather("GatherCmpRed", 0, {ComparisonSampler, Location, Reference, Offset, Status}),
    gather("GatherCmpRed", 0, {ComparisonSampler, Location, Reference, Offset1, Offset2, Offset3, Offset4, Status},
           Receiver::GatheredFlat),
    method("CalculateLevelOfDetail", MethodKind::LevelOfDetail, Receiver::Sampled, kFloat, {AnySampler, Direction}),
    method("CalculateLevelOfDetailUnclamped", MethodKind::LevelOfDetail, Receiver::Sampled, kFloat,
           {AnySampler, Direction}, 1),
    method("Load", MethodKind::LoadTexel, Receiver::Loaded, kElement, {Texel, SampleIndex, Offset, Status}),
    method("SubpassLoad", MethodKind::LoadTexel, Receiver::Subpass, kElement, {SampleIndex}),
    method("GetDimensions", MethodKind::ImageDimensions, Receiver::Sized, kVoid,
           {Width, Height, Depth, Layers, Samples}),
    method("GetDimensions", MethodKind::ImageDimensions, Receiver::Sampled, kVoid,
           {MipLevel, Width, Height, Depth, Layers, Levels}),
    method("GetSamplePosition", MethodKind::SamplePosition, Receiver::Multisampled, kFloat2, {SampleIndex}),
    method("mips", MethodKind::Slices, Receiver::Mipped, {.form = Form::Slices}),
    method("sample", MethodKind::Slices, Receiver::Multisampled, {.form = Form::Slices}),

    method("GetDimensions", MethodKind::BufferDimensions, Receiver::Structured, kVoid, {Count, Stride}),
    method("Load", MethodKind::LoadElement, Receiver::Indexed, kElement, {Index, Status}),
    method("IncrementCounter", MethodKind::IncrementCounter, Receiver::Counted, kUint),
    method("DecrementCounter", MethodKind::DecrementCounter, Receiver::Counted, kUint),
    method("Append", MethodKind::AppendElement, Receiver::Appended, kVoid, {Element}),
    method("Consume", MethodKind::ConsumeElement, Receiver::Consumed, kElement),

    method("GetDimensions", MethodKind::BufferDimensions, Receiver::Bytes, kVoid, {Count}),
    load_bytes("Load", kDeduced),
    load_bytes("Load2", fixed(Basic::Uint, 2)),
    load_bytes("Load3", fixed(Basic::Uint, 3)),
    load_bytes("Load4", fixed(Basic::Uint, 4)),
    store_bytes("Store", kDeduced),
    store_bytes("Store2", fixed(Basic::Uint, 2)),
    store_bytes("Store3", fixed(Basic::Uint, 3)),
    store_bytes("Store4", fixed(Basic::Uint, 4)),
    atomic("InterlockedAdd", Op::AtomicIAdd, kUint),
    atomic("InterlockedMin", Op::AtomicUMin, kInteger32),
    atomic("InterlockedMax", Op::AtomicUMax, kInteger32),
    atomic("InterlockedAnd", Op::AtomicAnd, kUint),
    atomic("InterlockedOr", Op::AtomicOr, kUint),
    atomic("InterlockedXor", Op::AtomicXor, kUint),
    atomic("InterlockedExchange", Op::AtomicExchange, kUint),
    compare_store("InterlockedCompareStore", kUint),
    compare_exchange("InterlockedCompareExchange", kUint),
    atomic("InterlockedAdd64", Op::AtomicIAdd, kUint64),
    atomic("InterlockedMin64", Op::AtomicUMin, kInteger64),
    atomic("InterlockedMax64", Op::AtomicUMax, kInteger64),
    atomic("InterlockedAnd64", Op::AtomicAnd, kUint64),
    atomic("InterlockedOr64", Op::AtomicOr, kUint64),
    atomic("InterlockedXor64", Op::AtomicXor, kUint64),
    atomic("InterlockedExchange64", Op::AtomicExchange, kUint64),
    compare_store("InterlockedCompareStore64", kUint64),
    compare_exchange("InterlockedCompareExchange64", kUint64),
    atomic("InterlockedExchangeFloat", Op::AtomicExchange, kFloat),
    compare_store("InterlockedCompareStoreFloatBitwise", kFloat),
    compare_exchange("InterlockedCompareExchangeFloatBitwise", kFloat),

    method("Append", MethodKind::AppendVertex, Receiver::Stream, kVoid, {Element}),
    method("RestartStrip", MethodKind::RestartStrip, Receiver::Stream, kVoid),

    method("vk::BufferPointer", MethodKind::MakePointer, Receiver::Pointer, {.form = Form::Object}, {Source}),
    method("Get", MethodKind::Dereference, Receiver::Pointer, kElement),

    method("RayQuery", MethodKind::MakeQuery, Receiver::RayQuery, {.form = Form::Object}),
    method("TraceRayInline", MethodKind::TraceInline, Receiver::RayQuery, kVoid, {Scene, RayFlags, InstanceMask, Ray}),
    query("Proceed", Op::RayQueryProceedKHR, kBool),
    query("Abort", Op::RayQueryTerminateKHR, kVoid),
    query("CommitNonOpaqueTriangleHit", Op::RayQueryConfirmIntersectionKHR, kVoid),
    query("CommitProceduralPrimitiveHit", Op::RayQueryGenerateIntersectionKHR, kVoid, QueryOf::Ray, {Distance}),
    query("RayFlags", Op::RayQueryGetRayFlagsKHR, kUint),
    query("RayTMin", Op::RayQueryGetRayTMinKHR, kFloat),
    query("WorldRayOrigin", Op::RayQueryGetWorldRayOriginKHR, kFloat3),
    query("WorldRayDirection", Op::RayQueryGetWorldRayDirectionKHR, kFloat3),
    query("CandidateProceduralPrimitiveNonOpaque", Op::RayQueryGetIntersectionCandidateAABBOpaqueKHR, kBool),
    candidate("CandidateType", Op::RayQueryGetIntersectionTypeKHR, kUint),
    committed("CommittedStatus", Op::RayQueryGetIntersectionTypeKHR, kUint),
    candidate("CandidateTriangleRayT", Op::RayQueryGetIntersectionTKHR, kFloat),
    committed("CommittedRayT", Op::RayQueryGetIntersectionTKHR, kFloat),
    candidate("CandidateObjectToWorld3x4", Op::RayQueryGetIntersectionObjectToWorldKHR, kFloat3x4),
    committed("CommittedObjectToWorld3x4", Op::RayQueryGetIntersectionObjectToWorldKHR, kFloat3x4),
    candidate("CandidateObjectToWorld4x3", Op::RayQueryGetIntersectionObjectToWorldKHR, kFloat4x3),
    committed("CommittedObjectToWorld4x3", Op::RayQueryGetIntersectionObjectToWorldKHR, kFloat4x3),
    candidate("CandidateWorldToObject3x4", Op::RayQueryGetIntersectionWorldToObjectKHR, kFloat3x4),
    committed("CommittedWorldToObject3x4", Op::RayQueryGetIntersectionWorldToObjectKHR, kFloat3x4),
    candidate("CandidateWorldToObject4x3", Op::RayQueryGetIntersectionWorldToObjectKHR, kFloat4x3),
    committed("CommittedWorldToObject4x3", Op::RayQueryGetIntersectionWorldToObjectKHR, kFloat4x3),
    candidate("CandidateTriangleFrontFace", Op::RayQueryGetIntersectionFrontFaceKHR, kBool),
    committed("CommittedTriangleFrontFace", Op::RayQueryGetIntersectionFrontFaceKHR, kBool),
    candidate("CandidateTriangleBarycentrics", Op::RayQueryGetIntersectionBarycentricsKHR, kFloat2),
    committed("CommittedTriangleBarycentrics", Op::RayQueryGetIntersectionBarycentricsKHR, kFloat2),
    candidate("CandidateInstanceIndex", Op::RayQueryGetIntersectionInstanceIdKHR, kUint),
    committed("CommittedInstanceIndex", Op::RayQueryGetIntersectionInstanceIdKHR, kUint),
    candidate("CandidateInstanceID", Op::RayQueryGetIntersectionInstanceCustomIndexKHR, kUint),
    committed("CommittedInstanceID", Op::RayQueryGetIntersectionInstanceCustomIndexKHR, kUint),
    candidate("CandidateGeometryIndex", Op::RayQueryGetIntersectionGeometryIndexKHR, kUint),
    committed("CommittedGeometryIndex", Op::RayQueryGetIntersectionGeometryIndexKHR, kUint),
    candidate("CandidatePrimitiveIndex", Op::RayQueryGetIntersectionPrimitiveIndexKHR, kUint),
    committed("CommittedPrimitiveIndex", Op::RayQueryGetIntersectionPrimitiveIndexKHR, kUint),
    candidate("CandidateObjectRayOrigin", Op::RayQueryGetIntersectionObjectRayOriginKHR, kFloat3),
    committed("CommittedObjectRayOrigin", Op::RayQueryGetIntersectionObjectRayOriginKHR, kFloat3),
    candidate("CandidateObjectRayDirection", Op::RayQueryGetIntersectionObjectRayDirectionKHR, kFloat3),
    committed("CommittedObjectRayDirection", Op::RayQueryGetIntersectionObjectRayDirectionKHR, kFloat3),
    candidate("CandidateInstanceContributionToHitGroupIndex",
              Op::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR, kUint),
    committed("CommittedInstanceContributionToHitGroupIndex",
              Op::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR, kUint),
};

}  // namespace tepui::hlsl::builtins::method_table
