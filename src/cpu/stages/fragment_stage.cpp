// The fragment stage: for each block of each primitive, test, interpolate, run the shader and blend.
//
// A wave has the pixels of one primitive only, so all that belongs to the primitive is the same in every lane. The
// tests come before the shader wherever that cannot be told, and a block that has no sample left is not shaded.
#include "cpu/stages/color_output.hpp"
#include "cpu/stages/depth_stencil.hpp"
#include "cpu/stages/fragment_body.hpp"
#include "cpu/stages/fragment_inputs.hpp"
#include "cpu/stages/line_coverage.hpp"
#include "legalize/legalize.hpp"

namespace tepui::cpu::stages {
namespace {

enum class TestOrder : uint8_t {
  Early,
  /// The shader may discard. What fails the depth test is dropped before it, and the writes wait until after it.
  DepthFirst,
  Late,
};

bool has_output(const ir::Module& module, spv::BuiltIn built_in) {
  return std::ranges::any_of(stage_variables(module, spv::StorageClass::Output), [&](ir::Value output) {
    return analyses::lay_out_varying(module, module[output]).front().built_in == built_in;
  });
}

TestOrder choose_test_order(const ir::Module& module, const graphics::PixelState& state) {
  if (execution_mode(module, spv::ExecutionMode::EarlyFragmentTests)) return TestOrder::Early;
  if (has_side_effects(module) || has_output(module, spv::BuiltIn::FragDepth)) return TestOrder::Late;
  const bool changes_tests = may_discard(module) || state.alpha_to_coverage ||
                             has_output(module, spv::BuiltIn::SampleMask) ||
                             has_output(module, spv::BuiltIn::FragStencilRefEXT);
  if (!changes_tests) return TestOrder::Early;
  return depth_failure_has_no_effect(state) ? TestOrder::DepthFirst : TestOrder::Late;
}

struct ShaderOutputs {
  std::array<SourceColors, graphics::kMaxColorTargets> colors;
  Scalar depth, sample_mask, stencil_reference;
};

class FragmentStage {
 public:
  FragmentStage(ir::Module& module, const Varyings& varyings, const graphics::PixelState& state, bool is_checked)
      : state_(state),
        varyings_(varyings),
        words_read_(words_read(module)),
        order_(choose_test_order(module, state)),
        shades_samples_(state.samples > 1 && (state.shades_samples || reads_samples(module))),
        shows_tested_coverage_(execution_mode(module, spv::ExecutionMode::PostDepthCoverage).has_value()),
        context_(module),
        shader_(context_, is_checked) {}

  AttachmentUse run() {
    lane_ = context_.built_in(spv::BuiltIn::LocalInvocationIndex, 1)[0];
    passed_ = shader_.add_local(context_.word(0).value());
    repeat(shader_.parameter(offsetof(FragmentParameters, runs)), false, vector_of({context_.word(0)}),
           [&](Scalar run, const Vector& first_block) { return vector_of({draw_run(run, first_block[0])}); });
    if (state_.counts_samples) context_.store(shader_.pointer(kCountsBinding, lane_), context_.load(passed_));
    context_.builder.emit(ir::Op::Return, {}, {});
    shader_.finish(kLanes);
    return use_;
  }

 private:
  /// What the code for one block works with.
  struct BlockView {
    const Interpolator& primitive;
    BlockMemory memory;
    Fragment fragment;
    Scalar line_coverage;  ///< None unless the line is smooth.
  };

  template <class Record>
  Scalar field_of(uint32_t binding, Scalar record, size_t offset) {
    constexpr uint32_t kWords = sizeof(Record) / sizeof(uint32_t);
    return shader_.read(binding, record * kWords + static_cast<uint32_t>(offset / sizeof(uint32_t)));
  }

  /// Returns the first block of the next run.
  Scalar draw_run(Scalar run, Scalar first_block) {
    const Interpolator primitive(shader_, varyings_, words_read_,
                                 field_of<Run>(kRunsBinding, run, offsetof(Run, primitive)));
    const Scalar end = field_of<Run>(kRunsBinding, run, offsetof(Run, end));
    repeat(end - first_block, false, {}, [&](Scalar number, const Vector&) {
      draw_block(primitive, first_block + number);
      return Vector();
    });
    return end;
  }

  void draw_block(const Interpolator& primitive, Scalar block) {
    const Scalar index = field_of<Block>(kBlocksBinding, block, offsetof(Block, index));
    const Scalar of_lane = field_of<Block>(kBlocksBinding, block, offsetof(Block, coverage)) >> lane_;
    Fragment fragment = {.samples = state_.samples, .places = state_.sample_places, .coverage = context_.word(0)};
    fragment.x = shader_.parameter(offsetof(FragmentParameters, tile_x)) + (index & (kBlocksInRow - 1)) * kBlockWidth;
    fragment.x = fragment.x + ((lane_ & 1) | (lane_ >> 1 & 2));
    fragment.y = shader_.parameter(offsetof(FragmentParameters, tile_y)) +
                 (index >> std::countr_zero(kBlocksInRow)) * kBlockHeight;
    fragment.y = fragment.y + (lane_ >> 1 & 1);
    for (uint32_t sample = 0; sample < state_.samples; ++sample) {
      const Spot spot = spot_in(primitive, fragment.x, fragment.y, place_of_sample(context_.word(sample), fragment));
      Scalar is_kept = primitive.is_unclipped(spot);
      if (state_.stipples_lines && !state_.smooths_lines) is_kept = is_kept & is_on_dash(shader_, primitive, spot);
      fragment.coverage = fragment.coverage | select(is_kept, of_lane >> (sample * (kLanes - 1)) & (1U << sample), 0);
    }
    BlockView view = {.primitive = primitive,
                      .memory = BlockMemory(shader_, use_, state_.samples, index, lane_),
                      .fragment = fragment};
    if (state_.smooths_lines) {
      const Spot centre =
          spot_in(primitive, fragment.x, fragment.y, {.x = context_.real(0.5), .y = context_.real(0.5)});
      view.line_coverage = smooth_coverage(shader_, primitive, centre, state_.stipples_lines);
      view.fragment.coverage = select(view.line_coverage > 0, fragment.coverage, 0);
    }
    if (!shades_samples_) {
      const Vector all =
          make_vector(state_.samples, [&](size_t sample) { return context_.word(static_cast<uint32_t>(sample)); });
      return draw_samples(view, all);
    }
    repeat(context_.word(state_.samples), false, {}, [&](Scalar sample, const Vector&) {
      view.fragment.sample = sample;
      draw_samples(view, vector_of({sample}));
      return Vector();
    });
  }

  /// Those that one invocation stands for.
  void draw_samples(const BlockView& view, const Vector& indices) {
    Fragment fragment = view.fragment;
    fragment.sample_mask = context_.word(0);
    std::vector<TestedSample> samples;
    Scalar is_live = context_.scalars.truth(false);
    for (const Scalar index : indices) {
      const Scalar bit = context_.word(1) << index;
      TestedSample sample = {
          .index = index, .is_covered = ~equal(fragment.coverage & bit, 0), .is_front = view.primitive.is_front()};
      sample.depth =
          view.primitive.depth(spot_in(view.primitive, fragment.x, fragment.y, place_of_sample(index, fragment)));
      if (order_ == TestOrder::Early) sample.is_covered = test_and_count(view, sample);
      if (order_ == TestOrder::DepthFirst) sample.is_covered = passes_depth_test(view.memory, state_, sample);
      fragment.sample_mask =
          fragment.sample_mask | (shows_tested_coverage_ ? select(sample.is_covered, bit, 0) : fragment.coverage & bit);
      is_live = is_live | sample.is_covered;
      samples.push_back(sample);
    }
    const bool may_be_empty =
        shades_samples_ || varyings_.layout.clip_distances != 0 || (order_ != TestOrder::Late && has_tests(state_));
    const Scalar subgroup = context_.word(static_cast<uint32_t>(spv::Scope::Subgroup));
    const Scalar has_work = may_be_empty
                                ? context_.scalars.emit(ir::Op::GroupNonUniformAny, is_live.type(), {subgroup, is_live})
                                : context_.scalars.truth(true);
    when(has_work, [&] {
      FragmentInputs inputs(shader_, view.primitive, fragment);
      FragmentBody body(shader_, lane_, ~is_live);
      shader_.identify(inputs.identity(), ~is_live);
      inputs.give_all();
      shader_.open_outputs();
      body.copy([&](const ir::Inst& inst) { return inputs.interpolate(inst); });
      const ShaderOutputs outputs = read_outputs();
      for (TestedSample& sample : samples) {
        sample.is_covered = sample.is_covered & ~body.is_helper();
        write_sample(view, sample, outputs);
      }
    });
  }

  Scalar test_and_count(const BlockView& view, const TestedSample& sample) {
    const Scalar passes = test_and_write(view.memory, state_, sample);
    if (state_.counts_samples)
      context_.store(passed_, (context_.scalar(context_.load(passed_)) + count(passes)).value());
    return passes;
  }

  ShaderOutputs read_outputs() {
    ShaderOutputs outputs;
    for_each_output_word(shader_, [&](const analyses::VaryingPart& part, VaryingWord word, Scalar bits) {
      if (word.built_in == spv::BuiltIn::FragDepth) outputs.depth = as_float(bits);
      if (word.built_in == spv::BuiltIn::SampleMask && word.index == 0) outputs.sample_mask = bits;
      if (word.built_in == spv::BuiltIn::FragStencilRefEXT) outputs.stencil_reference = bits;
      if (word.built_in != spv::BuiltIn::Max || word.location() >= outputs.colors.size()) return;
      SourceColors& colors = outputs.colors[word.location()];
      (part.blend_index == 0 ? colors.first : colors.second)[word.component()] = bits;
    });
    return outputs;
  }

  void write_sample(const BlockView& view, TestedSample sample, const ShaderOutputs& outputs) {
    constexpr size_t kAlphaComponent = 3;
    if (outputs.sample_mask) sample.is_covered = sample.is_covered & ~equal(outputs.sample_mask >> sample.index & 1, 0);
    if (const Scalar alpha = outputs.colors[0].first[kAlphaComponent]; alpha && state_.alpha_to_coverage)
      sample.is_covered = sample.is_covered & (as_float(alpha) * state_.samples > to_float(sample.index) + 0.5);
    if (outputs.depth) sample.depth = view.primitive.clamp_depth(outputs.depth);
    sample.stencil_reference = outputs.stencil_reference;
    const Scalar passes = order_ == TestOrder::Early ? sample.is_covered : test_and_count(view, sample);

    for (uint32_t target = 0; target < graphics::kMaxColorTargets; ++target) {
      SourceColors colors = outputs.colors[target];
      const std::optional<graphics::TexelFormat> format = state_.colors[target].format;
      if (!format || state_.colors[target].write_mask == 0 ||
          std::ranges::none_of(colors.first, [](Scalar word) { return bool(word); }))
        continue;
      if (state_.alpha_to_one && !layout_of(*format).is_integer())
        colors.first[kAlphaComponent] = colors.second[kAlphaComponent] = context_.real(1);
      if (Scalar& alpha = colors.first[kAlphaComponent];
          alpha && view.line_coverage && target == 0 && !layout_of(*format).is_integer())
        alpha = as_float(alpha) * view.line_coverage;
      write_color(context_, view.memory, state_, target, colors, sample.index, passes);
    }
  }

  const graphics::PixelState& state_;
  const Varyings& varyings_;
  const std::set<VaryingWord> words_read_;
  const TestOrder order_;
  const bool shades_samples_, shows_tested_coverage_;
  ImageContext context_;
  StageShader shader_;
  Scalar lane_;
  ir::Value passed_;  ///< A variable that counts each lane's samples.
  AttachmentUse use_;
};

}  // namespace

AttachmentUse lower_fragment_stage(ir::Module& module, const Varyings& inputs, const graphics::PixelState& state,
                                   bool is_checked) {
  legalize::guard_helper_writes(module, module.functions.front().code, {});
  return FragmentStage(module, inputs, state, is_checked).run();
}

}  // namespace tepui::cpu::stages
