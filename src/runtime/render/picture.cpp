#include "runtime/render/picture.hpp"

#include "runtime/device_steps.hpp"
#include "runtime/graphics_job.hpp"
#include "runtime/host/float_modes.hpp"
#include "runtime/host/run.hpp"
#include "runtime/render/bound_stages.hpp"
#include "runtime/render/renderer.hpp"
#include "support/stopwatch.hpp"
#include "targets/x86/target.hpp"

namespace tepui::runtime::render {
namespace {

/// The u and v at the corners of a front-facing triangle that covers the picture.
constexpr std::array<float, 2> kCoveringCorners[] = {{0, 0}, {0, 2}, {2, 0}};

/// The words of that triangle's vertices: its position, and what the shader reads.
struct CoveringTriangle {
  cpu::stages::Varyings varyings;
  std::vector<graphics::InputPlane> planes;  ///< For each word.
};

CoveringTriangle covering_triangle_for(const ir::Module& module, const graphics::GivenInputs& given) {
  const auto bits = [](float value) { return std::bit_cast<uint32_t>(value); };
  CoveringTriangle triangle = {
      .planes = {{.top_left = bits(-1), .across = 2}, {.top_left = bits(-1), .down = 2}, {}, {.top_left = bits(1)}}};
  for (const ir::Value input : cpu::stages::stage_variables(module, spv::StorageClass::Input)) {
    for (const analyses::VaryingPart& part : analyses::lay_out_varying(module, module[input])) {
      for (uint32_t at = 0; !part.built_in && at < analyses::words_of(module.shape(part.type)); ++at) {
        const cpu::stages::VaryingWord word = cpu::stages::word_of(part, at);
        triangle.varyings.words[word] = static_cast<uint32_t>(triangle.planes.size());
        triangle.planes.push_back(cpu::stages::plane_in_picture(module, part, word, given));
      }
    }
  }
  triangle.varyings.layout.words = static_cast<uint32_t>(triangle.planes.size());
  return triangle;
}

/// The triangle takes the place of a vertex shader.
class CoveringStages final : public Stages {
 public:
  CoveringStages(const CoveringTriangle& triangle, std::shared_ptr<const StageCode> code, const Resources& resources,
                 std::optional<uint32_t> callers_mxcsr)
      : planes_(triangle.planes),
        bound_({.after_vertex = triangle.varyings.layout}, {.fragment = std::move(code)}, {}, {}, resources),
        callers_mxcsr_(callers_mxcsr) {}

  std::string printed() const { return bound_.report().printed; }

  const StageFacts& facts() const override { return bound_.facts(); }

  void shade_vertices(const VertexWork& work) const override {
    const auto words = static_cast<uint32_t>(planes_.size());
    for (uint32_t vertex = 0; vertex < work.vertex_indices.size(); ++vertex) {
      const std::array<float, 2>& corner = kCoveringCorners[work.vertex_indices[vertex]];
      for (uint32_t word = 0; word < words; ++word) {
        const graphics::InputPlane& plane = planes_[word];
        const float change = plane.across * corner[0] + plane.down * corner[1];
        work.vertices[cpu::stages::vertex_start(vertex, words) + word * cpu::stages::kLanes] =
            change == 0 ? plane.top_left : std::bit_cast<uint32_t>(std::bit_cast<float>(plane.top_left) + change);
      }
    }
  }

  void shade_geometry(const GeometryWork& work) const override { bound_.shade_geometry(work); }

  uint64_t shade_fragments(const FragmentWork& work) const override {
    const host::FloatModes modes(callers_mxcsr_);
    return bound_.shade_fragments(work);
  }

 private:
  const std::vector<graphics::InputPlane>& planes_;
  const BoundStages bound_;
  const std::optional<uint32_t> callers_mxcsr_;
};

void cover(Renderer& renderer, runtime::Target& pictures, std::shared_ptr<const Stages> stages) {
  Target target = {
      .area = {.right = static_cast<int32_t>(pictures.width), .bottom = static_cast<int32_t>(pictures.height)}};
  for (size_t location = 0; location < pictures.formats.size(); ++location)
    target.attachments.at(location) = {.texels = std::as_writable_bytes(pictures.picture(location)).data(),
                                       .format = pictures.formats[location],
                                       .row_bytes = pictures.width * sizeof(graphics::Texel)};
  renderer.set_target(target);
  for (uint32_t location = 0; location < pictures.formats.size(); ++location)
    renderer.clear(
        {.attachment = location, .texel = graphics::background_of(pictures.formats[location]), .area = target.area});

  const auto state = std::make_shared<DrawState>();
  state->stages = std::move(stages);
  state->raster.viewports[0] = {.width = static_cast<float>(pictures.width),
                                .height = static_cast<float>(pictures.height)};
  state->raster.scissors[0] = target.area;
  renderer.draw({.state = state, .count = std::size(kCoveringCorners)});
  renderer.flush();
}

}  // namespace

Outcome draw_picture(ir::Module& module, const targets::Options& options, Job& job) {
  runtime::Target& pictures = clear_target(job);
  if (std::max(pictures.width, pictures.height) > kMaxTargetSize)
    fail("a side of the target is past the limit of {} pixels", kMaxTargetSize);

  const Stopwatch stopwatch;
  graphics::PixelState pixels;
  for (size_t location = 0; location < pictures.formats.size(); ++location)
    pixels.colors.at(location).format = pictures.formats[location];
  CoveringTriangle triangle;
  cpu::stages::AttachmentUse use;
  const auto known = [&](const cpu::ImageBinding& binding) { return describe(job, binding); };
  const auto lower_stage = [&](ir::Module& flat) {
    triangle = covering_triangle_for(flat, pictures.inputs);
    use = cpu::stages::lower_fragment_stage(flat, triangle.varyings, pixels, false);
  };
  targets::Options for_stage = options;
  for_stage.lanes = cpu::stages::kLanes;
  x86::CompiledShader shader = x86::compile_shader(module, for_stage, {.known = known, .lower_stage = lower_stage});
  cpu::GraphicsBindings& bindings = shader.graphics.value();
  // The stage has a buffer of its own to print to.
  const auto code =
      std::make_shared<const StageCode>(shader.kernel, host::TablePlan(), use, std::exchange(bindings.printing, {}));
  const double compile_ms = stopwatch.milliseconds();

  return run_with_buffers(bindings, job, [&](Job& plain) {
    Renderer renderer(job.threads);
    std::shared_ptr<const CoveringStages> stages;
    const double run_ms = repeat_on_copies(shader.kernel.interface, plain, [&](host::Bindings& buffers) {
      std::optional<TimeLimit> limit;
      Resources resources = {.arguments_and_table = buffers.arguments_and_table()};
      if (job.timeout_seconds) resources.time_limit = &limit.emplace(*job.timeout_seconds);
      stages = std::make_shared<const CoveringStages>(triangle, code, resources, job.callers_mxcsr);
      cover(renderer, pictures, stages);
      if (limit && limit->has_run_out()) fail_timeout(job.timeout_seconds.value_or(0));
    });
    return Outcome{.compile_ms = compile_ms, .run_ms = run_ms, .printed = stages->printed()};
  });
}

}  // namespace tepui::runtime::render
