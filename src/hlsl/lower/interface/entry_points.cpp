// The wrapper of an entry point: it reads the inputs, calls the function that the source has, and writes the outputs.
#include <algorithm>

#include "hlsl/builtins/objects.hpp"
#include "hlsl/lower/interface/interface.hpp"
#include "hlsl/lower/interface/stage_rules.hpp"
#include "hlsl/lower/parts.hpp"
#include "ir/newer_enumerants.hpp"
#include "support/text.hpp"

namespace tepui::hlsl::lowering {
namespace {

using Model = spv::ExecutionModel;
using spv::ExecutionMode;

/// In the order of Stage.
constexpr Model kExecutionModels[] = {Model::Vertex,
                                      Model::TessellationControl,
                                      Model::TessellationEvaluation,
                                      Model::Geometry,
                                      Model::Fragment,
                                      Model::GLCompute,
                                      Model::TaskEXT,
                                      Model::MeshEXT,
                                      Model::RayGenerationKHR,
                                      Model::IntersectionKHR,
                                      Model::AnyHitKHR,
                                      Model::ClosestHitKHR,
                                      Model::MissKHR,
                                      Model::CallableKHR};

struct ModeNeed {
  ExecutionMode mode;
  spv::Capability capability;
  std::string_view extension;
};
constexpr std::string_view kEarlyAndLate = "SPV_AMD_shader_early_and_late_fragment_tests";
constexpr ModeNeed kModeNeeds[] = {
    {ExecutionMode::PostDepthCoverage, spv::Capability::SampleMaskPostDepthCoverage, "SPV_KHR_post_depth_coverage"},
    {ExecutionMode::EarlyAndLateFragmentTestsAMD, spv::Capability::Shader, kEarlyAndLate},
    {ir::newer::kMaximallyReconverges, spv::Capability::Shader, "SPV_KHR_maximal_reconvergence"},
    {ir::newer::kRequireFullQuads, ir::newer::kQuadControl, "SPV_KHR_quad_control"},
    {ExecutionMode::SignedZeroInfNanPreserve, spv::Capability::SignedZeroInfNanPreserve, "SPV_KHR_float_controls"},
    {ExecutionMode::DenormPreserve, spv::Capability::DenormPreserve, "SPV_KHR_float_controls"},
    {ExecutionMode::DenormFlushToZero, spv::Capability::DenormFlushToZero, "SPV_KHR_float_controls"},
};

void add_stage_mode(Context& context, ExecutionMode mode, ir::Words literals = {}) {
  for (const ModeNeed& need : kModeNeeds)
    if (need.mode == mode) context.features.require(need.capability, need.extension);
  if (mode >= ExecutionMode::StencilRefUnchangedFrontAMD && mode <= ExecutionMode::StencilRefLessBackAMD) {
    context.features.require(spv::Capability::StencilExportEXT, "SPV_EXT_shader_stencil_export");
    context.features.require_extension(kEarlyAndLate);
  }
  context.add_mode(mode, literals);
}

void add_modes_of_options(Context& context) {
  constexpr uint32_t kFloatBits = 32;
  const Options& options = context.options;
  if (options.reconverges_maximally) add_stage_mode(context, ir::newer::kMaximallyReconverges);
  if (options.is_ieee_strict) add_stage_mode(context, ExecutionMode::SignedZeroInfNanPreserve, {kFloatBits});
  if (options.denormals == Denormals::Preserve) add_stage_mode(context, ExecutionMode::DenormPreserve, {kFloatBits});
  if (options.denormals == Denormals::FlushToZero)
    add_stage_mode(context, ExecutionMode::DenormFlushToZero, {kFloatBits});
}

void add_depth_modes(Context& context, const StageSignature& signature) {
  for (const StageElement& element : signature.elements) {
    if (element.built_in != spv::BuiltIn::FragDepth) continue;
    context.add_mode(ExecutionMode::DepthReplacing);
    if (element.meaning->name == "SV_DepthGreaterEqual") context.add_mode(ExecutionMode::DepthGreater);
    if (element.meaning->name == "SV_DepthLessEqual") context.add_mode(ExecutionMode::DepthLess);
  }
}

void add_workgroup_size(Context& context, const Attribute& threads) {
  if (std::ranges::none_of(threads.arguments, &AttributeArgument::specialized)) {
    std::vector<uint32_t> sizes;
    for (const AttributeArgument& size : threads.arguments) sizes.push_back(static_cast<uint32_t>(size.number));
    return context.add_mode(ExecutionMode::LocalSize, sizes);
  }
  context.reporter.position = threads.position;
  context.features.require_vulkan(3, "a specialization constant in 'numthreads'");
  std::vector<ir::Value> operands = {context.entry().id};
  for (const AttributeArgument& size : threads.arguments)
    operands.push_back(size.specialized != nullptr ? global_constant(context, *size.specialized)
                                                   : context.module.uint_constant(static_cast<uint32_t>(size.number)));
  context.module.declare(ir::Op::ExecutionModeId, operands, {static_cast<uint32_t>(ExecutionMode::LocalSizeId)});
}

void require_stage(Context& context, Stage stage) {
  Features& features = context.features;
  if (stage == Stage::Hull || stage == Stage::Domain) features.require(spv::Capability::Tessellation);
  if (stage == Stage::Geometry) features.require(spv::Capability::Geometry);
  if (is_ray_stage(stage)) require_ray_tracing(context);
  if (stage != Stage::Mesh && stage != Stage::Amplification) return;
  if (uses_nv_meshes(context)) {
    context.entry().model = stage == Stage::Mesh ? Model::MeshNV : Model::TaskNV;
    features.require(spv::Capability::MeshShadingNV, "SPV_NV_mesh_shader");
  } else if (context.options.spirv_minor < 4) {
    context.reporter.abandon("SPV_EXT_mesh_shader needs SPIR-V 1.4: target vulkan1.1spirv1.4, or vulkan1.2 or later");
  } else {
    features.require(spv::Capability::MeshShadingEXT, "SPV_EXT_mesh_shader");
  }
}

class Wrapper {
 public:
  explicit Wrapper(Context& context)
      : context_(context),
        entry_(*context.entry().source),
        variables_(stage_variables(context)),
        signature_(variables_.signature()) {}

  void run_graphics_or_compute() {
    if (context_.entry().stage != Stage::Hull) return run(*entry_.function, {});
    Emitter& code = context_.code;
    const Value point = variables_.load_integer(spv::BuiltIn::InvocationId);
    run(*entry_.function, point);

    // The first invocation computes the patch constants, once all control points are written.
    const auto scope = [&](spv::Scope which) { return code.uint(static_cast<uint32_t>(which)).id; };
    code.emit_raw(ir::Op::ControlBarrier, {},
                  {scope(spv::Scope::Workgroup), scope(spv::Scope::Invocation), code.uint(0).id});
    const Value nothing = {.type = context_.unit.types.void_type()};
    const auto run_once = [&] {
      run(*entry_.patch_constant_function, {});
      return nothing;
    };
    code.branch(code.binary(Operator::Equal, point, code.uint(0)), run_once, [&] { return nothing; });
  }

  /// The payload is worked on in place, since IgnoreHit and AcceptHitAndEndSearch do not return here.
  void run_ray_stage() {
    using spv::StorageClass;
    const bool is_callable = context_.entry().stage == Stage::Callable;
    std::vector<Place> arguments;
    for (const Variable* parameter : entry_.function->parameters) {
      const StorageClass payload =
          is_callable ? StorageClass::IncomingCallableDataKHR : StorageClass::IncomingRayPayloadKHR;
      const StorageClass storage = arguments.empty() ? payload : StorageClass::HitAttributeKHR;
      arguments.push_back(uncopied_place(variables_.only_variable(storage, parameter->type, parameter->name)));
    }
    call(context_, *entry_.function, arguments);
  }

 private:
  /// `point` is the control point that a hull shader writes.
  void run(const Function& function, Value point) {
    std::vector<Place> arguments;
    arguments.reserve(function.parameters.size());
    for (const Variable* parameter : function.parameters) arguments.push_back(argument(*parameter));
    context_.reporter.position = function.position;
    const Value result = call(context_, function, arguments);
    if (const StageValue* output = signature_.find(function, true)) write(*output, result, point);
    for (size_t index = 0; index < arguments.size(); ++index) {
      const StageValue* output = signature_.find(*function.parameters[index], true);
      if (output != nullptr && !is_written_directly(*output)) write(*output, load(context_, arguments[index]), point);
    }
  }

  static bool is_written_directly(const StageValue& output) {
    return has(Port::GeometryOut | Port::MeshVertexOut | Port::MeshPrimitiveOut, output.port);
  }

  void write(const StageValue& output, Value value, Value point) {
    context_.reporter.position = output.declared->position;
    const Place place = stage_place(context_, output, whole_type(output));
    store(context_, output.vertices == 0 ? place : element(context_, place, point), value);
  }

  const Type* whole_type(const StageValue& value) const {
    return value.vertices == 0 ? value.type : context_.unit.types.array(value.type, value.vertices);
  }

  /// A patch-constant function's patches are the hull shader's input and result.
  const StageValue* input_of(const Variable& parameter) const {
    if (const StageValue* input = signature_.find(parameter, false)) return input;
    if (is_patch(parameter.type, "OutputPatch")) return signature_.find(*entry_.function, true);
    if (!is_patch(parameter.type, "InputPatch")) return nullptr;
    return &*std::ranges::find(signature_.values, Port::HullPointIn, &StageValue::port);
  }

  Place argument(const Variable& parameter) {
    context_.reporter.position = parameter.position;
    const Type* type = parameter.type;
    if (has(parameter.qualifiers, Qualifiers::Indices)) return mesh_indices(type);
    if (has(parameter.qualifiers, Qualifiers::Payload))
      return uncopied_place(mesh_payload(context_, type, format("in.var.{}", parameter.name)));
    if (has(parameter.qualifiers, Qualifiers::Vertices | Qualifiers::Primitives))
      return stage_place(context_, *signature_.find(parameter, true), type);

    const StageValue* input = input_of(parameter);
    // A lane may become a helper later on.
    const bool can_change =
        std::ranges::count(signature_.elements, spv::BuiltIn::HelperInvocation, &StageElement::built_in) != 0;
    if (input != nullptr && !can_change && !has(parameter.qualifiers, Qualifiers::Out))
      return stage_place(context_, *input, type);
    Place copy = temporary(context_, type, parameter.name);
    if (input != nullptr) store(context_, copy, load(context_, stage_place(context_, *input, type)));
    return copy;
  }

  Place mesh_indices(const Type* type) {
    constexpr spv::BuiltIn kByCorners[] = {spv::BuiltIn::PrimitivePointIndicesEXT,
                                           spv::BuiltIn::PrimitiveLineIndicesEXT,
                                           spv::BuiltIn::PrimitiveTriangleIndicesEXT};
    Types& types = context_.unit.types;
    const uint32_t corners = type->element->columns;
    const bool is_flat = uses_nv_meshes(context_);
    const Type* held = is_flat ? types.array(types.single(Basic::Uint), type->count * corners) : type;
    const spv::BuiltIn which = is_flat ? spv::BuiltIn::PrimitiveIndicesNV : kByCorners[corners - 1];
    const Place place = {.type = held,
                         .pointer = variables_.built_in(which, spv::StorageClass::Output, context_.types.plain(held))};
    return is_flat ? scalars_place(context_, type, place) : uncopied_place(place);
  }

  Context& context_;
  const EntryPoint& entry_;
  StageVariables& variables_;
  const StageSignature& signature_;
};

}  // namespace

void lower_entry_point(Context& context) {
  Entry& entry = context.entry();
  const Function& function = *entry.source->function;
  const Options& options = context.options;
  source::Diagnostics& diagnostics = context.reporter.diagnostics;
  context.reporter.position = function.position;
  entry.stage = stage_of(function, options, diagnostics);
  entry.model = kExecutionModels[static_cast<size_t>(entry.stage)];
  entry.name = options.entry_name && function.name == options.entry ? *options.entry_name : std::string(function.name);

  for (const StageMode& mode : check_stage(*entry.source, entry.stage, options, diagnostics))
    add_stage_mode(context, mode.mode, mode.literals);
  StageSignature signature;
  if (!is_ray_stage(entry.stage)) signature = make_signature(*entry.source, entry.stage, options, diagnostics);
  if (diagnostics.has_errors()) throw source::Abandoned();

  require_stage(context, entry.stage);
  add_modes_of_options(context);
  add_depth_modes(context, signature);
  if (has_workgroups(entry.stage))
    add_workgroup_size(context, *find_attribute(function.attributes, AttributeKind::NumThreads));
  context.interface->stage.emplace(context, std::move(signature));

  initialize_statics(context);
  if (is_ray_stage(entry.stage))
    Wrapper(context).run_ray_stage();
  else
    Wrapper(context).run_graphics_or_compute();
}

}  // namespace tepui::hlsl::lowering
