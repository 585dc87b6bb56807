#include "runtime/render/pipeline.hpp"

#include "ir/text.hpp"
#include "passes/passes.hpp"
#include "passes/pipeline.hpp"
#include "reader/reader.hpp"
#include "runtime/host/float_modes.hpp"
#include "runtime/host/specialization.hpp"
#include "runtime/render/assembly.hpp"
#include "targets/x86/compile.hpp"

namespace tepui::runtime::render {
namespace {

/// A pipeline with no fragment shader still tests and writes depth and stencil.
constexpr std::string_view kEmptyFragmentShader = R"(version 1.0
Capability Shader
MemoryModel Logical GLSL450
EntryPoint @1 Fragment "main"
@0 = TypeFunction void
@1 = Function void @0 None

function @1
  Return
)";

passes::Options optimizer_options(const PipelineDescription& description) {
  // The optimizer may remove an access that is out of range, so checked code goes without it.
  return {.level = description.is_checked ? passes::Level::None : passes::Level::Speed,
          .costs = x86::cost_model(),
          .strip_nonsemantic = !description.prints};
}

/// One name may serve an entry point of each stage.
void drop_other_stages(ir::Module& module, spv::ExecutionModel stage) {
  std::set<ir::Value> kept;
  for (const ir::Inst& inst : module.preamble)
    if (inst.op == ir::Op::EntryPoint && spv::ExecutionModel(inst.literal(0)) == stage) kept.insert(inst.operand(0));
  if (kept.empty())
    fail("the module has no {} shader", ir::name_of(ir::OperandKind::ExecutionModel, static_cast<uint32_t>(stage)));
  ir::Code preamble;
  for (const ir::Inst& inst : module.preamble) {
    if (inst.op == ir::Op::EntryPoint && spv::ExecutionModel(inst.literal(0)) != stage) continue;
    if ((inst.op == ir::Op::ExecutionMode || inst.op == ir::Op::ExecutionModeId) && !kept.contains(inst.operand(0)))
      continue;
    preamble.add(inst, inst.operands(), inst.literals());
  }
  module.preamble = std::move(preamble);
}

/// Whether an entry point's interface asks for an invocation for each sample. It does even if the input's value is
/// never needed, so this must be found before the optimizer drops it.
bool declares_sample_inputs(const ir::Module& module) {
  const auto is_for_each_sample = [&](ir::Value variable) {
    const std::optional<ir::Words> built_in = module.decoration(module[variable], spv::Decoration::BuiltIn);
    if (!built_in) return module.decoration(module[variable], spv::Decoration::Sample).has_value();
    const auto which = spv::BuiltIn(built_in->front());
    return which == spv::BuiltIn::SampleId || which == spv::BuiltIn::SamplePosition;
  };
  return std::ranges::any_of(module.preamble, [&](const ir::Inst& inst) {
    return inst.op == ir::Op::EntryPoint && std::ranges::any_of(inst.operands().subspan(1), is_for_each_sample);
  });
}

/// `before_optimizing` sees the module with its one entry point.
ir::Module read_stage(const ShaderDescription& shader, spv::ExecutionModel stage, passes::Options options,
                      const std::function<void(const ir::Module&)>& before_optimizing = {}) {
  ir::Module module = reader::read(shader.spirv);
  drop_other_stages(module, stage);
  host::set_defaults(module, shader.specializations);
  options.entry = shader.entry;
  passes::keep_one_entry_point(module, options);
  if (before_optimizing) before_optimizing(module);
  passes::optimize(module, options);
  return module;
}

/// Leaves out what has no effect, so that such states share their code.
graphics::PixelState essential(graphics::PixelState state) {
  state.tests_depth &= state.depth_format.has_value();
  if (!state.tests_depth) {
    state.writes_depth = false;
    state.depth_compare = graphics::Compare::Always;
    if (!state.tests_depth_bounds) state.depth_format.reset();
  }
  if (state.samples == 1) state.sample_places = graphics::kStandardSamplePlaces;
  if (!state.tests_stencil) state.front = state.back = {};
  for (graphics::ColorTarget& target : state.colors) {
    if (!target.format || target.write_mask == 0) target = {};
    if (!target.blends) target.color = target.alpha = {};
  }
  return state;
}

}  // namespace

Pipeline::Pipeline(const PipelineDescription& description) : layout_(description.sets) {
  namespace stages = cpu::stages;
  const host::FloatModes modes(host::kDefaultFloatModes);
  const passes::Options options = optimizer_options(description);
  const bool is_checked = description.is_checked;
  const auto make_variants = [&](ir::Module module, std::string_view stage, StageVariants::Lowering lowering) {
    const std::string perf_name = description.writes_perf_map ? format("{} ({})", description.name, stage) : "";
    return std::make_unique<StageVariants>(std::move(module), options, layout_, std::move(lowering), is_checked,
                                           perf_name);
  };
  bool shades_samples = false;
  const auto note_samples = [&](const ir::Module& module) { shades_samples = declares_sample_inputs(module); };
  // From the last stage to the first, since each keeps only the outputs that the next one reads.
  ir::Module fragment = description.fragment.spirv.empty()
                            ? ir::parse(kEmptyFragmentShader)
                            : read_stage(description.fragment, spv::ExecutionModel::Fragment, options, note_samples);
  std::set<stages::VaryingWord> read_later = stages::words_read(fragment);
  std::optional<ir::Module> geometry;
  if (!description.geometry.spirv.empty()) {
    geometry = read_stage(description.geometry, spv::ExecutionModel::Geometry, options);
    facts_.geometry = stages::geometry_layout(*geometry);
    after_geometry_ = stages::lay_out_outputs(*geometry, read_later, true);
    facts_.after_geometry = after_geometry_.layout;
    read_later = stages::words_read(*geometry);
  }
  ir::Module vertex = read_stage(description.vertex, spv::ExecutionModel::Vertex, options);
  after_vertex_ = stages::lay_out_outputs(vertex, read_later, !geometry);
  facts_.after_vertex = after_vertex_.layout;
  for (const stages::VaryingWord& word : stages::words_read(vertex))
    if (word.built_in == spv::BuiltIn::Max && word.location() < graphics::kMaxVertexAttributes)
      locations_read_ |= 1U << word.location();

  vertex_ = make_variants(std::move(vertex), "vertex", [this, is_checked](ir::Module& module, const FixedState& state) {
    stages::lower_vertex_stage(module, state.fetch, after_vertex_, is_checked);
    return stages::AttachmentUse();
  });
  if (geometry) {
    geometry_ =
        make_variants(std::move(*geometry), "geometry", [this, is_checked](ir::Module& module, const FixedState&) {
          stages::lower_geometry_stage(module, after_vertex_, after_geometry_, is_checked);
          return stages::AttachmentUse();
        });
  }
  fragment_ = make_variants(
      std::move(fragment), "fragment", [this, is_checked, shades_samples](ir::Module& module, const FixedState& state) {
        graphics::PixelState pixels = state.pixels;
        pixels.shades_samples |= shades_samples;
        return stages::lower_fragment_stage(module, geometry_ ? after_geometry_ : after_vertex_, pixels, is_checked);
      });
}

std::shared_ptr<const BoundStages> Pipeline::bind(const FixedState& state, const graphics::PixelValues& values,
                                                  const Resources& resources, bool rasterizes) const {
  FixedState for_vertices;
  for (uint32_t location = 0; location < graphics::kMaxVertexAttributes; ++location)
    if ((locations_read_ >> location & 1) != 0) for_vertices.fetch.formats[location] = state.fetch.formats[location];
  StageCodes codes = {.vertex = vertex_->code_for(for_vertices, resources.sets)};
  if (geometry_) codes.geometry = geometry_->code_for({}, resources.sets);
  if (rasterizes) codes.fragment = fragment_->code_for({.pixels = essential(state.pixels)}, resources.sets);
  StageFacts facts = facts_;
  facts.sample_places = state.pixels.sample_places;
  return std::make_shared<const BoundStages>(std::move(facts), std::move(codes), for_vertices, values, resources);
}

bool Pipeline::draws_lines(graphics::Topology topology, graphics::PolygonMode polygon_mode) const {
  Corners any = {};
  const uint32_t corners = drop_neighbours(any, corner_count(facts_.geometry ? facts_.geometry->output : topology));
  return corners == 2 || (corners == 3 && polygon_mode == graphics::PolygonMode::Line);
}

}  // namespace tepui::runtime::render
