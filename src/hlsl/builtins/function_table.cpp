// The table of built-in functions. It is written by topic, and sorted by name while Tepui is compiled.
#include <algorithm>
#include <numeric>

#include "hlsl/builtins/functions.hpp"

namespace tepui::hlsl::builtins {
namespace function_table {
namespace {

using ir::Op;
using enum Operation;

// Slots. In their names, T is the call's component type, and an `s` at the end stands for the call's dimensions.

constexpr Slot each(Basic basic) { return {.form = Form::Any, .basic = basic}; }
constexpr Slot fixed(std::optional<Basic> basic, uint8_t length = 1) {
  return {.form = Form::Fixed, .basic = basic, .columns = length};
}
constexpr Slot float_matrix(uint8_t rows, uint8_t columns) {
  return {.form = Form::Fixed, .basic = Basic::Float, .rows = rows, .columns = columns};
}
constexpr Slot passed(Passing passing, Slot slot) {
  slot.passing = passing;
  return slot;
}
constexpr Slot out(Slot slot) { return passed(Passing::Out, slot); }

constexpr Slot kVoid = {};
constexpr Slot kTs = {.form = Form::Any}, kVector = {.form = Form::Vector}, kSquare = {.form = Form::Square};
constexpr Slot kT = fixed(std::nullopt), kT3 = fixed(std::nullopt, 3), kT4 = fixed(std::nullopt, 4);
constexpr Slot kBools = each(Basic::Bool), kInts = each(Basic::Int), kUints = each(Basic::Uint);
constexpr Slot kFloats = each(Basic::Float), kDoubles = each(Basic::Double);
constexpr Slot kBool = fixed(Basic::Bool), kInt = fixed(Basic::Int), kUint = fixed(Basic::Uint);
constexpr Slot kFloat = fixed(Basic::Float), kFloat3 = fixed(Basic::Float, 3), kHalf2 = fixed(Basic::Float16, 2);
constexpr Slot kUint3 = fixed(Basic::Uint, 3), kUint4 = fixed(Basic::Uint, 4), kUint64 = fixed(Basic::Uint64);
constexpr Slot kUintVector = {.form = Form::Vector, .basic = Basic::Uint};
constexpr Slot kSignedBytes = fixed(Basic::PackedInt8), kUnsignedBytes = fixed(Basic::PackedUint8);
constexpr Slot kStruct = {.form = Form::Struct}, kPayload = passed(Passing::InOut, kStruct);
constexpr Slot kRay = {.form = Form::RayDesc}, kScene = {.form = Form::AccelerationStructure};
constexpr Slot kTarget = passed(Passing::Reference, kT);

// Prototypes

template <class... Slots>
constexpr Prototype generic(Domain domain, Slot result, Slots... parameters) {
  return {.domain = domain, .result = result, .parameters = {parameters...}};
}
template <class... Slots>
constexpr Prototype plain(Slot result, Slots... parameters) {
  return generic(Domain::Any, result, parameters...);
}
template <class... Slots>
constexpr Prototype real(Slot result, Slots... parameters) {
  return generic(Domain::NarrowFloats, result, parameters...);
}
template <class... Slots>
constexpr Prototype numeric(Slot result, Slots... parameters) {
  return generic(Domain::Numbers, result, parameters...);
}

constexpr Prototype kUnary = real(kTs, kTs), kBinary = real(kTs, kTs, kTs), kTernary = real(kTs, kTs, kTs, kTs);
constexpr Prototype kClassifies = real(kBools, kTs), kScansBits = generic(Domain::Integers, kUints, kTs);
constexpr Prototype kFoldsNumbers = numeric(kTs, kTs), kFoldsBits = generic(Domain::ExactIntegers, kTs, kTs);
constexpr Prototype kScansNumbersOfMask = numeric(kTs, kTs, kUint4);
constexpr Prototype kScansBitsOfMask = generic(Domain::Integers, kTs, kTs, kUint4);
constexpr Prototype kUpdates = generic(Domain::ExactIntegers, kVoid, kTarget, kT);
constexpr Prototype kFetches = generic(Domain::ExactIntegers, kVoid, kTarget, kT, out(kT));

// Rows

constexpr Opcodes always(Op op) { return {.floats = op, .signed_integers = op, .unsigned_integers = op}; }
constexpr Opcodes by_kind(Op floats, Op signed_integers, Op unsigned_integers) {
  return {.floats = floats, .signed_integers = signed_integers, .unsigned_integers = unsigned_integers};
}
constexpr Opcodes kLaneSum = by_kind(Op::GroupNonUniformFAdd, Op::GroupNonUniformIAdd, Op::GroupNonUniformIAdd);
constexpr Opcodes kLaneProduct = by_kind(Op::GroupNonUniformFMul, Op::GroupNonUniformIMul, Op::GroupNonUniformIMul);
constexpr Opcodes kLaneMinimum = by_kind(Op::GroupNonUniformFMin, Op::GroupNonUniformSMin, Op::GroupNonUniformUMin);
constexpr Opcodes kLaneMaximum = by_kind(Op::GroupNonUniformFMax, Op::GroupNonUniformSMax, Op::GroupNonUniformUMax);
constexpr Opcodes kAtomicMinimum = by_kind(Op::Nop, Op::AtomicSMin, Op::AtomicUMin);
constexpr Opcodes kAtomicMaximum = by_kind(Op::Nop, Op::AtomicSMax, Op::AtomicUMax);
constexpr auto kReduce = spv::GroupOperation::Reduce, kScan = spv::GroupOperation::ExclusiveScan;

template <class Detail = uint32_t>
constexpr BuiltinFunction row(std::string_view name, Operation operation, const Prototype& prototype,
                              Opcodes opcodes = {}, Detail detail = {}) {
  return {.name = name,
          .operation = operation,
          .prototype = prototype,
          .opcodes = opcodes,
          .detail = static_cast<uint32_t>(detail)};
}
constexpr BuiltinFunction row(std::string_view name, Operation operation, const Prototype& prototype, Op op) {
  return row(name, operation, prototype, always(op));
}
constexpr BuiltinFunction barrier(std::string_view name, uint32_t flags) {
  return row(name, FixedBarrier, plain(kVoid), {}, flags);
}
constexpr BuiltinFunction wave_value(std::string_view name, spv::BuiltIn built_in) {
  return row(name, WaveValue, plain(kUint), {}, built_in);
}
constexpr BuiltinFunction ray_value(std::string_view name, Slot type, spv::BuiltIn built_in) {
  return row(name, RayValue, plain(type), {}, built_in);
}
constexpr BuiltinFunction refused(std::string_view name) { return {.name = name}; }

constexpr BuiltinFunction kByTopic[] = {
    // Mathematics. HLSL's minimum and maximum of a NaN and a number is the number.
    row("abs", Absolute, numeric(kTs, kTs), by_kind(Op::FAbs, Op::SAbs, Op::Nop)),
    row("acos", Elementwise, kUnary, Op::Acos),
    row("asin", Elementwise, kUnary, Op::Asin),
    row("atan", Elementwise, kUnary, Op::Atan),
    row("atan2", Elementwise, kBinary, Op::Atan2),
    row("ceil", Elementwise, kUnary, Op::Ceil),
    row("clamp", Elementwise, numeric(kTs, kTs, kTs, kTs), by_kind(Op::NClamp, Op::SClamp, Op::UClamp)),
    row("cos", Elementwise, kUnary, Op::Cos),
    row("cosh", Elementwise, kUnary, Op::Cosh),
    row("degrees", Elementwise, kUnary, Op::Degrees),
    row("exp", Elementwise, kUnary, Op::Exp),
    row("exp2", Elementwise, kUnary, Op::Exp2),
    row("floor", Elementwise, kUnary, Op::Floor),
    row("fma", Elementwise, generic(Domain::ExactDoubles, kTs, kTs, kTs, kTs), Op::Fma),
    row("fmod", Elementwise, kBinary, Op::FRem),
    row("frac", Elementwise, kUnary, Op::Fract),
    row("frexp", Frexp, generic(Domain::Singles, kTs, kTs, out(kTs))),
    row("isfinite", IsFinite, kClassifies),
    row("isinf", Elementwise, kClassifies, Op::IsInf),
    row("isnan", Elementwise, kClassifies, Op::IsNan),
    row("isnormal", IsNormal, kClassifies),
    row("ldexp", Ldexp, kBinary),
    row("lerp", Elementwise, kTernary, Op::FMix),
    row("log", Elementwise, kUnary, Op::Log),
    row("log10", Log10, kUnary),
    row("log2", Elementwise, kUnary, Op::Log2),
    row("mad", MultiplyAdd, numeric(kTs, kTs, kTs, kTs)),
    row("max", Elementwise, numeric(kTs, kTs, kTs), by_kind(Op::NMax, Op::SMax, Op::UMax)),
    row("min", Elementwise, numeric(kTs, kTs, kTs), by_kind(Op::NMin, Op::SMin, Op::UMin)),
    row("modf", Modf, real(kTs, kTs, out(kTs))),
    row("pow", Elementwise, kBinary, Op::Pow),
    row("radians", Elementwise, kUnary, Op::Radians),
    row("rcp", Reciprocal, generic(Domain::Floats, kTs, kTs)),
    row("round", Elementwise, kUnary, Op::RoundEven),
    row("rsqrt", Elementwise, kUnary, Op::InverseSqrt),
    row("saturate", Saturate, generic(Domain::Floats, kTs, kTs)),
    row("sign", Sign, numeric(kInts, kTs)),
    row("sin", Elementwise, kUnary, Op::Sin),
    row("sincos", SineCosine, real(kVoid, kTs, out(kTs), out(kTs))),
    row("sinh", Elementwise, kUnary, Op::Sinh),
    row("smoothstep", Elementwise, kTernary, Op::SmoothStep),
    row("sqrt", Elementwise, kUnary, Op::Sqrt),
    row("step", Elementwise, kBinary, Op::Step),
    row("tan", Elementwise, kUnary, Op::Tan),
    row("tanh", Elementwise, kUnary, Op::Tanh),
    row("trunc", Elementwise, kUnary, Op::Trunc),

    // Vectors and matrices
    row("D3DCOLORtoUBYTE4", ColorToBytes, plain(fixed(Basic::Int, 4), fixed(Basic::Float, 4))),
    row("cross", Geometric, real(kT3, kT3, kT3), Op::Cross),
    row("determinant", Determinant, real(kT, kSquare)),
    row("distance", Geometric, real(kT, kVector, kVector), Op::Distance),
    row("dot", Dot, numeric(kT, kVector, kVector)),
    row("dst", DistanceVector, numeric(kT4, kT4, kT4)),
    row("faceforward", Geometric, real(kVector, kVector, kVector, kVector), Op::FaceForward),
    row("length", Geometric, real(kT, kVector), Op::Length),
    row("lit", Lighting, real(kT4, kT, kT, kT)),
    row("mul", Multiply, numeric(kTs, kTs, kTs)),
    row("normalize", Geometric, real(kVector, kVector), Op::Normalize),
    row("reflect", Geometric, real(kVector, kVector, kVector), Op::Reflect),
    row("refract", Geometric, real(kVector, kVector, kVector, kT), Op::Refract),
    row("transpose", Transpose, plain(kTs, kTs)),

    // Logic
    row("all", AllOrAny, plain(kBool, kBools), Op::All),
    row("and", Elementwise, plain(kBools, kBools, kBools), Op::LogicalAnd),
    row("any", AllOrAny, plain(kBool, kBools), Op::Any),
    row("or", Elementwise, plain(kBools, kBools, kBools), Op::LogicalOr),
    row("select", Select, plain(kTs, kBools, kTs, kTs)),

    // Bits
    row("AddUint64", AddUint64, plain(kUintVector, kUintVector, kUintVector)),
    row("asdouble", JoinDouble, plain(kDoubles, kUints, kUints)),
    row("asfloat", Bitcast, generic(Domain::Exact32Bits, kFloats, kTs)),
    row("asfloat16", Bitcast, generic(Domain::Exact16Bits, each(Basic::Float16), kTs)),
    row("asint", Bitcast, generic(Domain::Exact32Bits, kInts, kTs)),
    row("asint16", Bitcast, generic(Domain::Exact16Bits, each(Basic::Int16), kTs)),
    row("asuint", Bitcast, generic(Domain::Exact32Bits, kUints, kTs)),
    row("asuint", SplitDouble, plain(kVoid, kDoubles, out(kUints), out(kUints))),
    row("asuint16", Bitcast, generic(Domain::Exact16Bits, each(Basic::Uint16), kTs)),
    row("countbits", CountBits, kScansBits),
    row("dot2add", DotHalves, plain(kFloat, kHalf2, kHalf2, kFloat)),
    row("dot4add_i8packed", DotPacked, plain(kInt, kUint, kUint, kInt)),
    row("dot4add_u8packed", DotPacked, plain(kUint, kUint, kUint, kUint)),
    row("f16tof32", HalfToFloat, plain(kFloats, kUints)),
    row("f32tof16", FloatToHalf, plain(kUints, kFloats)),
    row("firstbithigh", FirstBitHigh, kScansBits),
    row("firstbitlow", FirstBitLow, kScansBits),
    row("msad4", MaskedDifferences, plain(kUint4, kUint, fixed(Basic::Uint, 2), kUint4)),
    row("pack_clamp_s8", PackClamped, generic(Domain::ExactSignedNarrowIntegers, kSignedBytes, kT4)),
    row("pack_clamp_u8", PackClamped, generic(Domain::ExactSignedNarrowIntegers, kUnsignedBytes, kT4)),
    row("pack_s8", Pack, generic(Domain::NarrowIntegers, kSignedBytes, kT4)),
    row("pack_u8", Pack, generic(Domain::NarrowIntegers, kUnsignedBytes, kT4)),
    row("reversebits", ReverseBits, generic(Domain::Integers, kTs, kTs)),
    row("unpack_s8s16", Unpack, plain(fixed(Basic::Int16, 4), kSignedBytes)),
    row("unpack_s8s32", Unpack, plain(fixed(Basic::Int, 4), kSignedBytes)),
    row("unpack_u8u16", Unpack, plain(fixed(Basic::Uint16, 4), kUnsignedBytes)),
    row("unpack_u8u32", Unpack, plain(kUint4, kUnsignedBytes)),

    // Waves and quads
    wave_value("GetGroupWaveCount", spv::BuiltIn::NumSubgroups),
    wave_value("GetGroupWaveIndex", spv::BuiltIn::SubgroupId),
    row("QuadAll", QuadVote, plain(kBool, kBool), Op::LogicalAnd),
    row("QuadAny", QuadVote, plain(kBool, kBool), Op::LogicalOr),
    row("QuadReadAcrossX", QuadSwap, kFoldsNumbers, {}, 0),
    row("QuadReadAcrossY", QuadSwap, kFoldsNumbers, {}, 1),
    row("QuadReadAcrossDiagonal", QuadSwap, kFoldsNumbers, {}, 2),
    row("QuadReadLaneAt", QuadRead, numeric(kTs, kTs, kUint)),
    row("WaveActiveAllEqual", WaveAllEqual, plain(kBools, kTs)),
    row("WaveActiveAllTrue", WaveInstruction, plain(kBool, kBool), Op::GroupNonUniformAll),
    row("WaveActiveAnyTrue", WaveInstruction, plain(kBool, kBool), Op::GroupNonUniformAny),
    row("WaveActiveBallot", WaveInstruction, plain(kUint4, kBool), Op::GroupNonUniformBallot),
    row("WaveActiveBitAnd", WaveFold, kFoldsBits, always(Op::GroupNonUniformBitwiseAnd), kReduce),
    row("WaveActiveBitOr", WaveFold, kFoldsBits, always(Op::GroupNonUniformBitwiseOr), kReduce),
    row("WaveActiveBitXor", WaveFold, kFoldsBits, always(Op::GroupNonUniformBitwiseXor), kReduce),
    row("WaveActiveCountBits", WaveCountBits, plain(kUint, kBool), {}, kReduce),
    row("WaveActiveMax", WaveFold, kFoldsNumbers, kLaneMaximum, kReduce),
    row("WaveActiveMin", WaveFold, kFoldsNumbers, kLaneMinimum, kReduce),
    row("WaveActiveProduct", WaveFold, kFoldsNumbers, kLaneProduct, kReduce),
    row("WaveActiveSum", WaveFold, kFoldsNumbers, kLaneSum, kReduce),
    wave_value("WaveGetLaneCount", spv::BuiltIn::SubgroupSize),
    wave_value("WaveGetLaneIndex", spv::BuiltIn::SubgroupLocalInvocationId),
    row("WaveIsFirstLane", WaveInstruction, plain(kBool), Op::GroupNonUniformElect),
    row("WaveMatch", WaveMatch, numeric(kUint4, kTs)),
    row("WaveMultiPrefixBitAnd", WaveMultiPrefix, kScansBitsOfMask, Op::GroupNonUniformBitwiseAnd),
    row("WaveMultiPrefixBitOr", WaveMultiPrefix, kScansBitsOfMask, Op::GroupNonUniformBitwiseOr),
    row("WaveMultiPrefixBitXor", WaveMultiPrefix, kScansBitsOfMask, Op::GroupNonUniformBitwiseXor),
    row("WaveMultiPrefixCountBits", WaveCountBits, plain(kUint, kBool, kUint4), {}, kScan),
    row("WaveMultiPrefixProduct", WaveMultiPrefix, kScansNumbersOfMask, kLaneProduct),
    row("WaveMultiPrefixSum", WaveMultiPrefix, kScansNumbersOfMask, kLaneSum),
    row("WavePrefixCountBits", WaveCountBits, plain(kUint, kBool), {}, kScan),
    row("WavePrefixProduct", WaveFold, kFoldsNumbers, kLaneProduct, kScan),
    row("WavePrefixSum", WaveFold, kFoldsNumbers, kLaneSum, kScan),
    row("WaveReadLaneAt", WaveInstruction, plain(kTs, kTs, kUint), Op::GroupNonUniformShuffle),
    row("WaveReadLaneFirst", WaveInstruction, plain(kTs, kTs), Op::GroupNonUniformBroadcastFirst),

    // Memory
    barrier("AllMemoryBarrier", kOrdersDevice | kOrdersGroup),
    barrier("AllMemoryBarrierWithGroupSync", kOrdersDevice | kOrdersGroup | kSynchronizes),
    barrier("DeviceMemoryBarrier", kOrdersDevice),
    barrier("DeviceMemoryBarrierWithGroupSync", kOrdersDevice | kSynchronizes),
    barrier("GroupMemoryBarrier", kOrdersGroup),
    barrier("GroupMemoryBarrierWithGroupSync", kOrdersGroup | kSynchronizes),
    row("Barrier", Barrier, plain(kVoid, kUint, kUint)),
    row("InterlockedAdd", Atomic, kUpdates, Op::AtomicIAdd),
    row("InterlockedAdd", Atomic, kFetches, Op::AtomicIAdd),
    row("InterlockedAnd", Atomic, kUpdates, Op::AtomicAnd),
    row("InterlockedAnd", Atomic, kFetches, Op::AtomicAnd),
    row("InterlockedCompareExchange", Atomic, generic(Domain::ExactIntegers, kVoid, kTarget, kT, kT, out(kT)),
        Op::AtomicCompareExchange),
    row("InterlockedCompareStore", Atomic, generic(Domain::ExactIntegers, kVoid, kTarget, kT, kT),
        Op::AtomicCompareExchange),
    row("InterlockedExchange", Atomic, kFetches, Op::AtomicExchange),
    row("InterlockedExchange", Atomic, generic(Domain::Singles, kVoid, kTarget, kT, out(kT)), Op::AtomicExchange),
    row("InterlockedMax", Atomic, kUpdates, kAtomicMaximum),
    row("InterlockedMax", Atomic, kFetches, kAtomicMaximum),
    row("InterlockedMin", Atomic, kUpdates, kAtomicMinimum),
    row("InterlockedMin", Atomic, kFetches, kAtomicMinimum),
    row("InterlockedOr", Atomic, kUpdates, Op::AtomicOr),
    row("InterlockedOr", Atomic, kFetches, Op::AtomicOr),
    row("InterlockedXor", Atomic, kUpdates, Op::AtomicXor),
    row("InterlockedXor", Atomic, kFetches, Op::AtomicXor),
    row("NonUniformResourceIndex", NonUniform, plain(kTs, kTs)),
    row("vk::RawBufferLoad", RawLoad, plain(kT, kUint64)),
    row("vk::RawBufferLoad", RawLoad, plain(kT, kUint64, kUint)),
    row("vk::RawBufferStore", RawStore, plain(kVoid, kUint64, kT)),
    row("vk::RawBufferStore", RawStore, plain(kVoid, kUint64, kT, kUint)),
    row("vk::reinterpret_pointer_cast", PointerCast, plain(kStruct, kStruct)),
    row("vk::static_pointer_cast", PointerCast, plain(kStruct, kStruct), {}, 1),

    // The invocation and its stage
    row("CheckAccessFullyMapped", IsResident, plain(kBool, kUint)),
    row("DebugBreak", DebugBreak, plain(kVoid)),
    row("DispatchMesh", DispatchMesh, plain(kVoid, kUint, kUint, kUint, passed(Passing::Reference, kStruct))),
    row("EvaluateAttributeAtSample", Interpolate, numeric(kTs, kTs, kUint), Op::InterpolateAtSample),
    row("EvaluateAttributeCentroid", Interpolate, numeric(kTs, kTs), Op::InterpolateAtCentroid),
    row("EvaluateAttributeSnapped", Interpolate, numeric(kTs, kTs, fixed(Basic::Int, 2)), Op::InterpolateAtOffset),
    row("GetAttributeAtVertex", VertexAttribute, plain(kTs, kTs, kUint)),
    row("IsHelperLane", IsHelperLane, plain(kBool)),
    row("SetMeshOutputCounts", SetMeshOutputCounts, plain(kVoid, kUint, kUint)),
    row("clip", Clip, plain(kVoid, kFloats)),
    row("ddx", Derivative, kUnary, Op::DPdx),
    row("ddx_coarse", Derivative, kUnary, Op::DPdxCoarse),
    row("ddx_fine", Derivative, kUnary, Op::DPdxFine),
    row("ddy", Derivative, kUnary, Op::DPdy),
    row("ddy_coarse", Derivative, kUnary, Op::DPdyCoarse),
    row("ddy_fine", Derivative, kUnary, Op::DPdyFine),
    row("fwidth", Derivative, kUnary, Op::Fwidth),
    row("printf", Print, plain(kVoid)),
    row("vk::ReadClock", ReadClock, plain(kUint64, kUint)),

    // Ray tracing
    row("AcceptHitAndEndSearch", EndRay, plain(kVoid), Op::TerminateRayKHR),
    row("CallShader", CallShader, plain(kVoid, kUint, kPayload)),
    row("IgnoreHit", EndRay, plain(kVoid), Op::IgnoreIntersectionKHR),
    row("ReportHit", ReportHit, plain(kBool, kFloat, kUint, kStruct)),
    row("TraceRay", TraceRay, plain(kVoid, kScene, kUint, kUint, kUint, kUint, kUint, kRay, kPayload)),
    ray_value("DispatchRaysDimensions", kUint3, spv::BuiltIn::LaunchSizeKHR),
    ray_value("DispatchRaysIndex", kUint3, spv::BuiltIn::LaunchIdKHR),
    ray_value("GeometryIndex", kUint, spv::BuiltIn::RayGeometryIndexKHR),
    ray_value("HitKind", kUint, spv::BuiltIn::HitKindKHR),
    ray_value("InstanceID", kUint, spv::BuiltIn::InstanceCustomIndexKHR),
    ray_value("InstanceIndex", kUint, spv::BuiltIn::InstanceId),
    ray_value("ObjectRayDirection", kFloat3, spv::BuiltIn::ObjectRayDirectionKHR),
    ray_value("ObjectRayOrigin", kFloat3, spv::BuiltIn::ObjectRayOriginKHR),
    ray_value("ObjectToWorld", float_matrix(3, 4), spv::BuiltIn::ObjectToWorldKHR),
    ray_value("ObjectToWorld3x4", float_matrix(3, 4), spv::BuiltIn::ObjectToWorldKHR),
    ray_value("ObjectToWorld4x3", float_matrix(4, 3), spv::BuiltIn::ObjectToWorldKHR),
    ray_value("PrimitiveIndex", kUint, spv::BuiltIn::PrimitiveId),
    ray_value("RayFlags", kUint, spv::BuiltIn::IncomingRayFlagsKHR),
    ray_value("RayTCurrent", kFloat, spv::BuiltIn::RayTmaxKHR),
    ray_value("RayTMin", kFloat, spv::BuiltIn::RayTminKHR),
    ray_value("WorldRayDirection", kFloat3, spv::BuiltIn::WorldRayDirectionKHR),
    ray_value("WorldRayOrigin", kFloat3, spv::BuiltIn::WorldRayOriginKHR),
    ray_value("WorldToObject", float_matrix(3, 4), spv::BuiltIn::WorldToObjectKHR),
    ray_value("WorldToObject3x4", float_matrix(3, 4), spv::BuiltIn::WorldToObjectKHR),
    ray_value("WorldToObject4x3", float_matrix(4, 3), spv::BuiltIn::WorldToObjectKHR),

    // What is only Direct3D's, or Direct3D 9's; work graphs; and inline SPIR-V
    refused("GetRemainingRecursionLevels"),
    refused("GetRenderTargetSampleCount"),
    refused("GetRenderTargetSamplePosition"),
    refused("InterlockedCompareExchangeFloatBitwise"),
    refused("InterlockedCompareStoreFloatBitwise"),
    refused("Process2DQuadTessFactorsAvg"),
    refused("Process2DQuadTessFactorsMax"),
    refused("Process2DQuadTessFactorsMin"),
    refused("ProcessQuadTessFactorsAvg"),
    refused("ProcessQuadTessFactorsMax"),
    refused("ProcessQuadTessFactorsMin"),
    refused("ProcessTriTessFactorsAvg"),
    refused("ProcessTriTessFactorsMax"),
    refused("ProcessTriTessFactorsMin"),
    refused("ProcessIsolineTessFactors"),
    refused("abort"),
    refused("source_mark"),
    refused("tex1D"),
    refused("tex1Dbias"),
    refused("tex1Dgrad"),
    refused("tex1Dlod"),
    refused("tex1Dproj"),
    refused("tex2D"),
    refused("tex2Dbias"),
    refused("tex2Dgrad"),
    refused("tex2Dlod"),
    refused("tex2Dproj"),
    refused("tex3D"),
    refused("tex3Dbias"),
    refused("tex3Dgrad"),
    refused("tex3Dlod"),
    refused("tex3Dproj"),
    refused("texCUBE"),
    refused("texCUBEbias"),
    refused("texCUBEgrad"),
    refused("texCUBElod"),
    refused("texCUBEproj"),
    refused("vk::ext_execution_mode"),
    refused("vk::ext_execution_mode_id"),
};
constexpr size_t kRowCount = std::size(kByTopic);

/// Overloads keep their order.
constexpr std::array<BuiltinFunction, kRowCount> sort_by_name() {
  std::array<size_t, kRowCount> order = {};
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [](size_t a, size_t b) {
    const int comparison = kByTopic[a].name.compare(kByTopic[b].name);
    return comparison != 0 ? comparison < 0 : a < b;
  });
  std::array<BuiltinFunction, kRowCount> rows;
  for (size_t index = 0; index < kRowCount; ++index) rows[index] = kByTopic[order[index]];
  return rows;
}
constexpr std::array<BuiltinFunction, kRowCount> kByName = sort_by_name();

}  // namespace
}  // namespace function_table

std::span<const BuiltinFunction> find_functions(std::string_view name) {
  const std::span<const BuiltinFunction> rows = function_table::kByName;
  const auto first = std::partition_point(rows.begin(), rows.end(), [&](const auto& row) { return row.name < name; });
  const auto last = std::find_if(first, rows.end(), [&](const auto& row) { return row.name != name; });
  return {first, last};
}

std::optional<ir::Op> elementwise_opcode(const BuiltinFunction& function, Basic arguments) {
  const ir::Op op = function.opcodes.of(arguments);
  const bool is_one_opcode = function.operation == Operation::Elementwise || function.operation == Operation::Absolute;
  if (is_one_opcode && op != ir::Op::Nop) return op;
  if (function.operation == Operation::Bitcast) return ir::Op::Bitcast;
  return std::nullopt;
}

}  // namespace tepui::hlsl::builtins
