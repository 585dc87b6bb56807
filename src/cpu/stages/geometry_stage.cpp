// The geometry stage: each lane is one invocation for one primitive, and stores each vertex as it emits it.
#include "cpu/stages/bindings.hpp"
#include "cpu/stages/lower.hpp"

namespace tepui::cpu::stages {
namespace {

using spv::ExecutionMode;

struct InputMode {
  ExecutionMode mode;
  uint32_t vertices;
};
constexpr InputMode kInputModes[] = {{ExecutionMode::InputPoints, 1},
                                     {ExecutionMode::InputLines, 2},
                                     {ExecutionMode::Triangles, 3},
                                     {ExecutionMode::InputLinesAdjacency, 4},
                                     {ExecutionMode::InputTrianglesAdjacency, 6}};
constexpr uint32_t kMaxInvocations = 128, kMaxEmittedVertices = 1024;

void give_geometry_inputs(StageShader& shader, const Varyings& inputs, Scalar input) {
  Context& context = shader.context();
  constexpr uint32_t kInputWords = sizeof(GeometryInput) / sizeof(uint32_t);
  const auto field = [&](size_t offset) {
    return shader.read(kGeometryInputsBinding, input * kInputWords + static_cast<uint32_t>(offset / sizeof(uint32_t)));
  };
  shader.identify(vector_of({field(offsetof(GeometryInput, invocation)), field(offsetof(GeometryInput, primitive_id)),
                             shader.parameter(offsetof(GeometryParameters, view))}));
  const WordSource of_primitive = [&](const analyses::VaryingPart&, VaryingWord word) {
    if (word.built_in == spv::BuiltIn::PrimitiveId) return field(offsetof(GeometryInput, primitive_id));
    if (word.built_in == spv::BuiltIn::InvocationId) return field(offsetof(GeometryInput, invocation));
    return word.built_in == spv::BuiltIn::ViewIndex ? shader.parameter(offsetof(GeometryParameters, view)) : Scalar();
  };
  for (const ir::Value variable : shader.inputs()) {
    const std::optional<ir::Inst> one = for_one_vertex(context.module, variable);
    if (!one) {
      if (const ir::Value contents = assemble_input(context, context.module[variable], of_primitive))
        shader.give_input(variable, contents);
      continue;
    }
    const ir::Type type = context.module.pointee(context.module[variable].type);
    std::vector<ir::Value> vertices(context.module.element_count(type));
    if (vertices.size() > GeometryInput().vertices.size())
      fail("an input of the geometry shader has more vertices than a primitive");
    for (size_t corner = 0; corner < vertices.size(); ++corner) {
      const Scalar start = field(offsetof(GeometryInput, vertices) + corner * sizeof(uint32_t));
      vertices[corner] = assemble_input(context, *one, [&](const analyses::VaryingPart&, VaryingWord word) {
        const auto place = inputs.words.find(word);
        return place == inputs.words.end() ? context.word(0)
                                           : shader.read(kVerticesInBinding, start + place->second * kLanes);
      });
    }
    shader.give_input(variable, context.builder.emit(ir::Op::CompositeConstruct, type, vertices));
  }
}

}  // namespace

GeometryLayout geometry_layout(const ir::Module& module) {
  GeometryLayout layout;
  for (const InputMode& row : kInputModes)
    if (execution_mode(module, row.mode)) layout.input_vertices = row.vertices;
  if (execution_mode(module, ExecutionMode::OutputLineStrip)) layout.output = graphics::Topology::LineStrip;
  if (execution_mode(module, ExecutionMode::OutputTriangleStrip)) layout.output = graphics::Topology::TriangleStrip;
  if (const std::optional<ir::Words> invocations = execution_mode(module, ExecutionMode::Invocations))
    layout.invocations = std::max(invocations->front(), 1U);
  const std::optional<ir::Words> vertices = execution_mode(module, ExecutionMode::OutputVertices);
  if (layout.input_vertices == 0 || !vertices)
    fail("the geometry shader does not say what it takes and how many vertices it emits");
  layout.max_vertices = vertices->front();
  if (layout.invocations > kMaxInvocations || layout.max_vertices > kMaxEmittedVertices)
    fail("the geometry shader is past the limit of {} invocations or of {} vertices", kMaxInvocations,
         kMaxEmittedVertices);
  return layout;
}

void lower_geometry_stage(ir::Module& module, const Varyings& inputs, const Varyings& outputs, bool is_checked) {
  const GeometryLayout layout = geometry_layout(module);
  Context context(module);
  StageShader shader(context, is_checked);
  const Scalar lane = context.built_in(spv::BuiltIn::LocalInvocationIndex, 1)[0];
  const Scalar count = shader.parameter(offsetof(GeometryParameters, count));
  const Scalar row = (count + (kLanes - 1)) & ~(kLanes - 1);
  for_each_wave(count, [&](Scalar wave) {
    const Scalar input = wave * kLanes + lane;
    give_geometry_inputs(shader, inputs, input);
    shader.open_outputs();
    const ir::Value emitted = shader.add_local(context.word(0).value());
    const ir::Value note = shader.add_local(context.word(kStartsStrip).value());
    const auto emit_vertex = [&](Scalar stream) {
      const Scalar before = context.scalar(context.load(emitted));
      when(before < layout.max_vertices, [&] {
        const Scalar first_of_wave = before * row + wave * kLanes;
        store_vertex(shader, outputs, first_of_wave * outputs.layout.words + lane);
        context.store(shader.pointer(kNotesBinding, first_of_wave + lane),
                      (context.scalar(context.load(note)) | stream).value());
      });
      context.store(emitted, min(before + 1, layout.max_vertices).value());
      context.store(note, context.word(0).value());
    };
    shader.copy_body_if(input < count, [&](ir::Value, const ir::Inst& inst) {
      if (inst.op == ir::Op::EmitVertex)
        emit_vertex(context.word(0));
      else if (inst.op == ir::Op::EmitStreamVertex)
        emit_vertex(context.split(shader.map(inst.operand(0)))[0] & (graphics::kMaxStreams - 1));
      else if (inst.op == ir::Op::EndPrimitive || inst.op == ir::Op::EndStreamPrimitive)
        context.store(note, context.word(kStartsStrip).value());
      else
        return false;
      return true;
    });
    context.store(shader.pointer(kCountsBinding, input), context.load(emitted));
  });
  context.builder.emit(ir::Op::Return, {}, {});
  shader.finish(kLanes);
}

}  // namespace tepui::cpu::stages
