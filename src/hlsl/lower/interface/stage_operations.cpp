#include "hlsl/lower/interface/stage_operations.hpp"

#include <algorithm>

#include "hlsl/builtins/functions.hpp"
#include "hlsl/lower/interface/interface.hpp"

namespace tepui::hlsl::lowering {
namespace {

using builtins::Operation;
using ir::Op;

constexpr size_t kMeshPayloadArgument = 3;

/// A library's exports may be for any stage.
void require_stage_among(Context& context, List<Stage> stages, std::string_view function, std::string_view names) {
  const Stage stage = context.entry().stage;
  if (stage != Stage::Library && std::ranges::count(stages, stage) == 0)
    context.reporter.abandon("'{}' is only for {} shaders", function, names);
}

/// Ends the invocation. The code that follows stays reachable for whoever lowers it, until the optimizer removes it.
void terminate(Context& context, Op op, ir::Values operands) {
  ir::Builder& builder = context.code.builder();
  const ir::Label label = builder.begin_if(context.module.bool_constant(true));
  builder.emit(op, {}, operands);
  builder.begin_else();
  builder.exit(label);
  builder.end();
}

// Geometry shaders

const StageValue& stream_of(Context& context, const Type* vertex) {
  for (const StageValue& value : stage_variables(context).signature().values)
    if (value.port == Port::GeometryOut && value.type == vertex) return value;
  context.reporter.abandon("the entry point has no stream of '{}'", describe(vertex));
}

void emit_on_stream(Context& context, const StageValue& stream, Op for_only_stream, Op for_numbered_stream) {
  uint32_t count = 0, number = 0;
  for (const StageValue& value : stage_variables(context).signature().values) {
    if (&value == &stream) number = count;
    if (value.port == Port::GeometryOut) ++count;
  }
  if (count == 1) {
    context.code.emit_raw(for_only_stream, {}, {});
  } else {
    context.code.emit_raw(for_numbered_stream, {}, {context.code.uint(number).id});
  }
}

// Mesh shaders

void store_count(Context& context, spv::BuiltIn which, Value count) {
  const ir::Type type = context.types.plain(Basic::Uint);
  context.code.emit_raw(Op::Store, {},
                        {stage_variables(context).built_in(which, spv::StorageClass::Output, type), count.id});
}

void set_mesh_output_counts(Context& context, const Call& call) {
  require_stage_among(context, {Stage::Mesh}, "SetMeshOutputCounts", "mesh");
  const Value vertices = call.arguments[0].value, primitives = call.arguments[1].value;
  if (uses_nv_meshes(context))
    store_count(context, spv::BuiltIn::PrimitiveCountNV, primitives);
  else
    context.code.emit_raw(Op::SetMeshOutputsEXT, {}, {vertices.id, primitives.id});
}

void dispatch_mesh(Context& context, const Call& call) {
  Emitter& code = context.code;
  require_stage_among(context, {Stage::Amplification}, "DispatchMesh", "amplification");
  const Argument& payload = call.arguments[kMeshPayloadArgument];
  if (payload.source->kind != ExpressionKind::Variable || payload.source->variable->storage != Storage::GroupShared)
    context.reporter.abandon("the payload of 'DispatchMesh' must be a groupshared variable");

  const ir::Value group = code.uint(static_cast<uint32_t>(spv::Scope::Workgroup)).id;
  const auto semantics = spv::MemorySemanticsMask::AcquireRelease | spv::MemorySemanticsMask::WorkgroupMemory;
  code.emit_raw(Op::ControlBarrier, {}, {group, group, code.uint(static_cast<uint32_t>(semantics)).id});
  const Value x = call.arguments[0].value, y = call.arguments[1].value, z = call.arguments[2].value;
  if (!uses_nv_meshes(context))
    return terminate(context, Op::EmitMeshTasksEXT, {x.id, y.id, z.id, payload.place.pointer});
  const std::string name = format("out.var.{}", payload.source->variable->name);
  store(context, mesh_payload(context, payload.place.type, name), load(context, payload.place));
  store_count(context, spv::BuiltIn::TaskCountNV,
              code.binary(Operator::Multiply, x, code.binary(Operator::Multiply, y, z)));
}

// Pixel shaders

Value vertex_attribute(Context& context, const Call& call) {
  require_stage_among(context, {Stage::Pixel}, "GetAttributeAtVertex", "pixel");
  const Value attribute = call.arguments[0].value;
  const Expression* given = call.arguments[0].source;
  while (given->kind == ExpressionKind::Convert) given = given->operands[0];
  if (given->type->basic == Basic::Bool)
    context.reporter.abandon("'GetAttributeAtVertex' cannot read a Boolean, since the input holds an integer");
  return context.code.elementwise(Op::AttributeAtVertex, attribute.type, {attribute, call.arguments[1].value});
}

// Ray tracing

/// Runs `op`, whose last operand is the variable that `data` is passed in, or for NV_ray_tracing its location.
void emit_with_data(Context& context, Op op, std::vector<ir::Value> operands, spv::StorageClass storage,
                    const Argument& data) {
  require_ray_tracing(context);
  const Type* type = data.place.type;
  auto& variables = context.interface->outgoing_data;
  const auto [found, is_new] = variables.try_emplace({storage, type->index});
  if (is_new) {
    const auto others = std::ranges::count(variables, storage, [](const auto& each) { return each.first.first; }) - 1;
    const Expression* named = data.source;
    while (named->kind == ExpressionKind::Output) named = named->operands[0];
    found->second = add_variable(context, storage, context.types.plain(type),
                                 named->kind == ExpressionKind::Variable ? named->variable->name : "",
                                 {{.which = spv::Decoration::Location, .literals = {static_cast<uint32_t>(others)}}});
  }
  const Place place = {.type = type, .pointer = found->second};
  const uint32_t location =
      context.module.decoration(context.module[place.pointer], spv::Decoration::Location)->front();
  operands.push_back(uses_nv_rays(context) ? context.code.uint(location).id : place.pointer);
  if (uses_nv_rays(context)) context.entry().variables.push_back(place.pointer);
  store(context, place, load(context, data.place));
  context.code.emit_raw(op, {}, operands);
  store(context, data.place, load(context, place));
}

void trace_ray(Context& context, const Call& call) {
  constexpr size_t kRay = 6, kPayload = 7;
  require_stage_among(context, {Stage::RayGeneration, Stage::ClosestHit, Stage::Miss}, "TraceRay",
                      "ray-generation, closest-hit and miss");
  Emitter& code = context.code;
  const ir::Value scene = descriptor(context, call.arguments[0].place);
  std::vector<ir::Value> operands = {code.emit_raw(Op::Load, context.module.pointee(code.type_of(scene)), {scene})};
  for (size_t index = 1; index < kRay; ++index) operands.push_back(call.arguments[index].value.id);
  // RayDesc has the origin, the least distance, the direction and the greatest distance, as SPIR-V orders them.
  const Value ray = call.arguments[kRay].value;
  for (uint32_t index = 0; index < ray.type->structure->fields.size(); ++index)
    operands.push_back(field(context, ray, index).id);
  emit_with_data(context, uses_nv_rays(context) ? Op::TraceNV : Op::TraceRayKHR, std::move(operands),
                 spv::StorageClass::RayPayloadKHR, call.arguments[kPayload]);
}

void call_shader(Context& context, const Call& call) {
  require_stage_among(context, {Stage::RayGeneration, Stage::ClosestHit, Stage::Miss, Stage::Callable}, "CallShader",
                      "ray-generation, closest-hit, miss and callable");
  emit_with_data(context, uses_nv_rays(context) ? Op::ExecuteCallableNV : Op::ExecuteCallableKHR,
                 {call.arguments[0].value.id}, spv::StorageClass::CallableDataKHR, call.arguments[1]);
}

Value report_hit(Context& context, const Call& call) {
  require_stage_among(context, {Stage::Intersection}, "ReportHit", "intersection");
  require_ray_tracing(context);
  const Argument& attributes = call.arguments[2];
  const std::string_view name =
      attributes.source->kind == ExpressionKind::Variable ? attributes.source->variable->name : "";
  store(context,
        stage_variables(context).only_variable(spv::StorageClass::HitAttributeKHR, attributes.value.type, name),
        attributes.value);
  return context.code.emit(Op::ReportIntersectionKHR, call.expression.type,
                           {call.arguments[0].value.id, call.arguments[1].value.id});
}

void end_ray(Context& context, const BuiltinFunction& function) {
  require_stage_among(context, {Stage::AnyHit}, function.name, "any-hit");
  require_ray_tracing(context);
  const Op op = function.opcodes.of(Basic::Bool);
  if (uses_nv_rays(context))
    context.code.emit_raw(op == Op::TerminateRayKHR ? Op::TerminateRayNV : Op::IgnoreIntersectionNV, {}, {});
  else
    terminate(context, op, {});
}

}  // namespace

ir::Value built_in_input(Context& context, spv::BuiltIn which, ir::Type type) {
  return stage_variables(context).built_in(which, spv::StorageClass::Input, type);
}

Value lower_stage_operation(Context& context, const Call& call) {
  const BuiltinFunction& function = *call.expression.builtin;
  switch (function.operation) {
    case Operation::VertexAttribute: return vertex_attribute(context, call);
    case Operation::ReportHit: return report_hit(context, call);
    case Operation::SetMeshOutputCounts: set_mesh_output_counts(context, call); break;
    case Operation::DispatchMesh: dispatch_mesh(context, call); break;
    case Operation::TraceRay: trace_ray(context, call); break;
    case Operation::CallShader: call_shader(context, call); break;
    default: TEPUI_ASSERT(function.operation == Operation::EndRay); end_ray(context, function);
  }
  return {.type = call.expression.type};
}

void append_vertex(Context& context, Value vertex) {
  const StageValue& stream = stream_of(context, vertex.type);
  store(context, stage_place(context, stream, vertex.type), vertex);
  emit_on_stream(context, stream, Op::EmitVertex, Op::EmitStreamVertex);
}

void restart_strip(Context& context, const Type* vertex) {
  emit_on_stream(context, stream_of(context, vertex), Op::EndPrimitive, Op::EndStreamPrimitive);
}

Place heap_element(Context& context, bool is_sampler_heap, const Type* resource, Value index) {
  return element(context, context.interface->descriptors.heap(is_sampler_heap, resource), index);
}

spv::StorageClass shared_storage(const Context& context, const Variable& variable) {
  const auto passes_it = [&](const Expression& call) {
    return call.kind == ExpressionKind::BuiltinCall && call.builtin->operation == Operation::DispatchMesh &&
           call.operands[kMeshPayloadArgument]->variable == &variable;
  };
  const bool is_payload = context.entries.back().stage == Stage::Amplification && !uses_nv_meshes(context) &&
                          std::ranges::any_of(context.unit.expressions, passes_it);
  return is_payload ? spv::StorageClass::TaskPayloadWorkgroupEXT : spv::StorageClass::Workgroup;
}

}  // namespace tepui::hlsl::lowering
