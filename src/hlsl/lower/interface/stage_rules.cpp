#include "hlsl/lower/interface/stage_rules.hpp"

#include <algorithm>

#include "hlsl/builtins/objects.hpp"
#include "hlsl/lower/interface/signature.hpp"
#include "ir/newer_enumerants.hpp"
#include "support/text.hpp"

namespace tepui::hlsl {
namespace {

using Mode = spv::ExecutionMode;

/// In the order of Stage.
constexpr std::string_view kStageNames[] = {"vertex",  "hull",          "domain", "geometry",      "pixel",
                                            "compute", "amplification", "mesh",   "raygeneration", "intersection",
                                            "anyhit",  "closesthit",    "miss",   "callable"};

constexpr uint32_t kMaxControlPoints = 32, kMaxGeometryVertices = 1024, kMaxGeometryInstances = INT32_MAX,
                   kMaxStreams = 4;

/// One of the strings that an attribute takes.
struct Choice {
  std::string_view name;
  std::optional<Mode> mode;
  uint32_t corners = 0;  ///< Of a mesh's primitive.
};
constexpr Choice kDomains[] = {{"tri", Mode::Triangles}, {"quad", Mode::Quads}, {"isoline", Mode::Isolines}};
constexpr Choice kPartitionings[] = {{"integer", Mode::SpacingEqual},
                                     {"fractional_even", Mode::SpacingFractionalEven},
                                     {"fractional_odd", Mode::SpacingFractionalOdd}};
constexpr Choice kHullTopologies[] = {{"point", Mode::PointMode},
                                      {"line", std::nullopt},
                                      {"triangle_cw", Mode::VertexOrderCw},
                                      {"triangle_ccw", Mode::VertexOrderCcw}};
constexpr Choice kMeshTopologies[] = {
    {"point", Mode::OutputPoints, 1}, {"line", Mode::OutputLinesEXT, 2}, {"triangle", Mode::OutputTrianglesEXT, 3}};
constexpr Choice kStreamKinds[] = {{"PointStream", Mode::OutputPoints},
                                   {"LineStream", Mode::OutputLineStrip},
                                   {"TriangleStream", Mode::OutputTriangleStrip}};

struct InputPrimitive {
  Qualifiers keyword;
  Mode mode;
  uint32_t vertices;
};
constexpr InputPrimitive kInputPrimitives[] = {{Qualifiers::Point, Mode::InputPoints, 1},
                                               {Qualifiers::Line, Mode::InputLines, 2},
                                               {Qualifiers::Triangle, Mode::Triangles, 3},
                                               {Qualifiers::LineAdjacency, Mode::InputLinesAdjacency, 4},
                                               {Qualifiers::TriangleAdjacency, Mode::InputTrianglesAdjacency, 6}};

struct PixelAttribute {
  AttributeKind kind;
  Mode mode;
  std::string_view face;  ///< The stencil reference of each face takes one attribute at most.
};
constexpr PixelAttribute kPixelAttributes[] = {
    {AttributeKind::EarlyDepthStencil, Mode::EarlyFragmentTests, ""},
    {AttributeKind::VkPostDepthCoverage, Mode::PostDepthCoverage, ""},
    {AttributeKind::VkEarlyAndLateTests, Mode::EarlyAndLateFragmentTestsAMD, ""},
    {AttributeKind::VkDepthUnchanged, Mode::DepthUnchanged, ""},
    {AttributeKind::VkStencilRefUnchangedFront, Mode::StencilRefUnchangedFrontAMD, "front"},
    {AttributeKind::VkStencilRefGreaterEqualFront, Mode::StencilRefGreaterFrontAMD, "front"},
    {AttributeKind::VkStencilRefLessEqualFront, Mode::StencilRefLessFrontAMD, "front"},
    {AttributeKind::VkStencilRefUnchangedBack, Mode::StencilRefUnchangedBackAMD, "back"},
    {AttributeKind::VkStencilRefGreaterEqualBack, Mode::StencilRefGreaterBackAMD, "back"},
    {AttributeKind::VkStencilRefLessEqualBack, Mode::StencilRefLessBackAMD, "back"},
    {AttributeKind::WaveOpsIncludeHelperLanes, ir::newer::kMaximallyReconverges, ""},
    {AttributeKind::WaveOpsIncludeHelperLanes, ir::newer::kRequireFullQuads, ""},
};

bool is_only(const Declared& parameter, Qualifiers direction) {
  return (parameter.qualifiers & (Qualifiers::In | Qualifiers::Out)) == direction;
}

bool is_plain_data(const Type* type) {
  type = innermost(type);
  if (type->kind == TypeKind::Object) return type->object->name == "vk::BufferPointer";
  return type->kind != TypeKind::Struct ||
         std::ranges::all_of(type->structure->fields, [](const Field& field) { return is_plain_data(field.type); });
}

class StageChecker {
 public:
  StageChecker(const EntryPoint& entry, Stage stage, const Options& options, source::Diagnostics& diagnostics)
      : entry_(entry),
        function_(*entry.function),
        stage_(stage),
        stage_name_(kStageNames[static_cast<size_t>(stage)]),
        options_(options),
        diagnostics_(diagnostics) {}

  std::vector<StageMode> check() {
    if (has_workgroups(stage_)) check_workgroup();
    check_wave_size();
    if (stage_ != Stage::Mesh) refuse_mesh_parameters();
    switch (stage_) {
      case Stage::Hull: check_hull(); break;
      case Stage::Domain: check_domain(); break;
      case Stage::Geometry: check_geometry(); break;
      case Stage::Pixel: check_pixel(); break;
      case Stage::Mesh: check_mesh(); break;
      case Stage::RayGeneration:
      case Stage::Intersection: check_ray_parameters(0); break;
      case Stage::Miss:
      case Stage::Callable: check_ray_parameters(1); break;
      case Stage::AnyHit:
      case Stage::ClosestHit: check_ray_parameters(2); break;
      default: break;
    }
    return std::move(modes_);
  }

 private:
  const Attribute* attribute(AttributeKind kind) const { return find_attribute(function_.attributes, kind); }

  const Attribute& required(AttributeKind kind, std::string_view name) const {
    if (const Attribute* found = attribute(kind)) return *found;
    diagnostics_.abandon(function_.position, "the {} shader '{}' needs the attribute '{}'", stage_name_, function_.name,
                         name);
  }

  uint32_t count_of(const Attribute& counted, std::string_view name, uint32_t most) const {
    const int64_t count = counted.arguments[0].number;
    if (count < 1 || count > most) diagnostics_.abandon(counted.position, "'{}' must be from 1 to {}", name, most);
    return static_cast<uint32_t>(count);
  }

  const Choice& choose(const Attribute& chosen, std::string_view name, std::span<const Choice> choices) {
    std::string names;
    for (const Choice& choice : choices) {
      append_to_list(names, choice.name);
      if (lower_case(chosen.arguments[0].text) != choice.name) continue;
      if (choice.mode) modes_.push_back({.mode = *choice.mode});
      return choice;
    }
    diagnostics_.abandon(chosen.position, "Vulkan has no {} '{}' for a {} shader (there are: {})", name,
                         chosen.arguments[0].text, stage_name_, names);
  }

  void check_workgroup() const {
    const Attribute& threads = required(AttributeKind::NumThreads, "numthreads");
    for (const AttributeArgument& size : threads.arguments)
      if (size.specialized == nullptr && (size.number < 1 || size.number > INT32_MAX))
        diagnostics_.abandon(threads.position, "'numthreads' cannot have a size of {}", size.number);
  }

  void check_wave_size() const {
    const Attribute* size = attribute(AttributeKind::WaveSize);
    if (size == nullptr) return;
    if (stage_ != Stage::Compute)
      diagnostics_.error(size->position, "'WaveSize' is for compute shaders");
    else if (options_.shader_model < (size->arguments.size() > 1 ? 68 : 66))
      diagnostics_.error(size->position, "'WaveSize' needs shader model 6.6, and 6.8 for a range");
    else
      diagnostics_.warning(size->position, "SPIR-V cannot state a wave size: set it with VK_EXT_subgroup_size_control");
  }

  void check_pixel() {
    modes_.push_back({.mode = Mode::OriginUpperLeft});
    std::string_view last_face;
    for (const PixelAttribute& row : kPixelAttributes) {
      const Attribute* found = attribute(row.kind);
      if (found == nullptr) continue;
      if (!row.face.empty() && row.face == std::exchange(last_face, row.face))
        diagnostics_.error(found->position, "there is more than one vk::stencil_ref attribute for the {} face",
                           row.face);
      modes_.push_back({.mode = row.mode});
    }
  }

  /// The one parameter that is such a patch, if there is any.
  const Variable* patch_of(const Function& function, std::string_view kind) const {
    const Variable* patch = nullptr;
    for (const Variable* parameter : function.parameters) {
      if (!is_patch(parameter->type, kind)) continue;
      if (patch != nullptr) diagnostics_.abandon(parameter->position, "there can be only one {}", kind);
      if (parameter->type->count == 0 || parameter->type->count > kMaxControlPoints)
        diagnostics_.abandon(parameter->position, "a patch has from 1 to {} control points", kMaxControlPoints);
      patch = parameter;
    }
    return patch;
  }

  void check_domain() {
    if (const Attribute* domain = attribute(AttributeKind::Domain)) choose(*domain, "domain", kDomains);
    patch_of(function_, "OutputPatch");
  }

  void check_hull() {
    if (const Attribute* domain = attribute(AttributeKind::Domain)) choose(*domain, "domain", kDomains);
    if (const Attribute* scheme = attribute(AttributeKind::Partitioning))
      choose(*scheme, "partitioning", kPartitionings);
    choose(required(AttributeKind::OutputTopology, "outputtopology"), "output topology", kHullTopologies);
    const Attribute& points = required(AttributeKind::OutputControlPoints, "outputcontrolpoints");
    const uint32_t count = count_of(points, "outputcontrolpoints", kMaxControlPoints);
    modes_.push_back({.mode = Mode::OutputVertices, .literals = {count}});
    const Attribute& named = required(AttributeKind::PatchConstantFunc, "patchconstantfunc");
    if (entry_.patch_constant_function == nullptr)
      diagnostics_.abandon(named.position, "the patch-constant function is not defined");

    const Variable* input = patch_of(function_, "InputPatch");
    const Variable* input_again = patch_of(*entry_.patch_constant_function, "InputPatch");
    if (input != nullptr && input_again != nullptr && input->type != input_again->type)
      diagnostics_.abandon(input_again->position, "this patch must be the hull shader's '{}'", describe(input->type));
    const Variable* output = patch_of(*entry_.patch_constant_function, "OutputPatch");
    if (output != nullptr && (output->type->element != function_.type || output->type->count != count))
      diagnostics_.abandon(output->position, "this patch must be of the hull shader's {} results of type '{}'", count,
                           describe(function_.type));
  }

  void check_geometry() {
    const Attribute& vertices = required(AttributeKind::MaxVertexCount, "maxvertexcount");
    const Attribute* instances = attribute(AttributeKind::Instance);
    const uint32_t invocations = instances == nullptr ? 1 : count_of(*instances, "instance", kMaxGeometryInstances);
    modes_.push_back(
        {.mode = Mode::OutputVertices, .literals = {count_of(vertices, "maxvertexcount", kMaxGeometryVertices)}});
    modes_.push_back({.mode = Mode::Invocations, .literals = {invocations}});

    std::optional<Mode> input, output;
    const auto settle = [&](std::optional<Mode>& known, Mode mode, const Variable& parameter) {
      if (known && known != mode)
        diagnostics_.error(parameter.position, "a geometry shader has one kind of input primitive, and one of output");
      if (!known) modes_.push_back({.mode = mode});
      known = mode;
    };
    uint32_t streams = 0;
    for (const Variable* parameter : function_.parameters) {
      const Type* type = parameter->type;
      if (is_stream(type)) {
        settle(output, *std::ranges::find(kStreamKinds, type->object->name, &Choice::name)->mode, *parameter);
        if (++streams > kMaxStreams)
          diagnostics_.abandon(parameter->position, "there are at most {} streams", kMaxStreams);
      }
      for (const InputPrimitive& primitive : kInputPrimitives) {
        if (!has(parameter->qualifiers, primitive.keyword)) continue;
        // The length of an array of empty structs has no effect.
        const Struct* const vertex = innermost(type)->structure;
        const bool is_empty = vertex != nullptr && vertex->fields.empty();
        if (type->kind != TypeKind::Array || (type->count != primitive.vertices && !is_empty))
          diagnostics_.abandon(parameter->position, "'{}' must be an array of the primitive's {} vertices",
                               parameter->name, primitive.vertices);
        settle(input, primitive.mode, *parameter);
      }
    }
    if (!input) diagnostics_.error(function_.position, "a geometry shader needs an input such as 'triangle T v[3]'");
    if (!output) diagnostics_.error(function_.position, "a geometry shader needs an output stream");
  }

  void refuse_mesh_parameters() const {
    constexpr Qualifiers kKeywords =
        Qualifiers::Vertices | Qualifiers::Indices | Qualifiers::Primitives | Qualifiers::Payload;
    for (const Variable* parameter : function_.parameters)
      if (has(parameter->qualifiers, kKeywords))
        diagnostics_.abandon(parameter->position, "only a mesh shader can have a parameter like '{}'", parameter->name);
  }

  /// The one parameter with this keyword, if there is any.
  const Variable* mesh_parameter(Qualifiers keyword, std::string_view name) const {
    const Variable* found = nullptr;
    for (const Variable* parameter : function_.parameters) {
      if (!has(parameter->qualifiers, keyword)) continue;
      const source::Position position = parameter->position;
      if (found != nullptr) diagnostics_.abandon(position, "only one parameter can be '{}'", name);
      found = parameter;
      const Type* type = parameter->type;
      if (keyword == Qualifiers::Payload) {
        if (!is_only(*parameter, Qualifiers::In)) diagnostics_.abandon(position, "'payload' must be an 'in' parameter");
        if (type->kind != TypeKind::Struct || !is_plain_data(type))
          diagnostics_.abandon(position, "'payload' must be a struct of numbers");
        continue;
      }
      if (!is_only(*parameter, Qualifiers::Out))
        diagnostics_.abandon(position, "'{}' must be an 'out' parameter", name);
      if (type->kind != TypeKind::Array || type->count == 0 || type->element->kind == TypeKind::Array)
        diagnostics_.abandon(position, "'{}' must be an array with one dimension and a size", name);
      if (keyword != Qualifiers::Indices && type->element->kind != TypeKind::Struct)
        diagnostics_.abandon(position, "'{}' must be an array of structs", name);
    }
    return found;
  }

  void check_mesh() {
    const uint32_t corners =
        choose(required(AttributeKind::OutputTopology, "outputtopology"), "output topology", kMeshTopologies).corners;
    mesh_parameter(Qualifiers::Payload, "payload");
    const Variable* vertices = mesh_parameter(Qualifiers::Vertices, "vertices");
    const Variable* indices = mesh_parameter(Qualifiers::Indices, "indices");
    const Variable* primitives = mesh_parameter(Qualifiers::Primitives, "primitives");
    if (vertices == nullptr || indices == nullptr)
      diagnostics_.abandon(function_.position, "a mesh shader needs an 'out {}' parameter",
                           vertices == nullptr ? "vertices" : "indices");
    const Type* index = indices->type->element;
    if (!index->is_numeric() || index->basic != Basic::Uint || index->rows != 1 || index->columns != corners)
      diagnostics_.abandon(indices->position, "for this topology, 'indices' must be an array of uint{}",
                           corners == 1 ? "" : std::to_string(corners));
    if (primitives != nullptr && primitives->type->count != indices->type->count)
      diagnostics_.error(primitives->position, "'primitives' and 'indices' must have the same size");
    modes_.push_back({.mode = Mode::OutputVertices, .literals = {vertices->type->count}});
    modes_.push_back({.mode = Mode::OutputPrimitivesEXT, .literals = {indices->type->count}});
  }

  /// The first is the payload, and the second has the attributes of the hit.
  void check_ray_parameters(size_t count) const {
    if (function_.type->kind != TypeKind::Void)
      diagnostics_.error(function_.position, "a {} shader must return void", stage_name_);
    if (function_.parameters.size() != count)
      diagnostics_.abandon(function_.position, "a {} shader takes {} parameters, and not {}", stage_name_, count,
                           function_.parameters.size());
    for (const Variable* parameter : function_.parameters) {
      const bool is_payload = parameter == function_.parameters[0];
      if (!is_only(*parameter, is_payload ? Qualifiers::In | Qualifiers::Out : Qualifiers::In))
        diagnostics_.error(parameter->position, "'{}' must be an '{}' parameter", parameter->name,
                           is_payload ? "inout" : "in");
      if (parameter->type->kind != TypeKind::Struct || !is_plain_data(parameter->type))
        diagnostics_.error(parameter->position, "'{}' must be a struct of numbers", parameter->name);
    }
  }

  const EntryPoint& entry_;
  const Function& function_;
  Stage stage_;
  std::string_view stage_name_;
  const Options& options_;
  source::Diagnostics& diagnostics_;
  std::vector<StageMode> modes_;
};

}  // namespace

Stage stage_of(const Function& function, const Options& options, source::Diagnostics& diagnostics) {
  const Attribute* shader = find_attribute(function.attributes, AttributeKind::Shader);
  if (options.stage != Stage::Library || shader == nullptr) return options.stage;
  const auto* const name = std::ranges::find(kStageNames, lower_case(shader->arguments[0].text));
  if (name == std::end(kStageNames))
    diagnostics.abandon(shader->position, "the stage '{}' is not supported", shader->arguments[0].text);
  return static_cast<Stage>(name - std::begin(kStageNames));
}

std::vector<StageMode> check_stage(const EntryPoint& entry, Stage stage, const Options& options,
                                   source::Diagnostics& diagnostics) {
  return StageChecker(entry, stage, options, diagnostics).check();
}

}  // namespace tepui::hlsl
