#include "runtime/host/pipeline.hpp"

#include <algorithm>
#include <mutex>

#include "analyses/call_graph.hpp"
#include "passes/pipeline.hpp"
#include "reader/reader.hpp"
#include "runtime/host/bound_state.hpp"
#include "runtime/host/float_modes.hpp"
#include "runtime/host/specialization.hpp"
#include "runtime/host/variant.hpp"
#include "support/stopwatch.hpp"
#include "support/system/perf_map.hpp"
#include "targets/x86/compile.hpp"
#include "targets/x86/selected_code.hpp"
#include "wave/entry_point.hpp"

namespace tepui::runtime::host {
namespace {

static_assert(kSubgroupSize == x86::kLanes);

/// A pipeline whose state keeps changing gets this many pieces of specialized code, and then one for all other states.
constexpr size_t kMaxSpecializedVariants = 8;

passes::Options optimizer_options(const PipelineDescription& description) {
  // The optimizer may remove an access that is out of range, so checked code goes without it.
  return {.level = description.is_checked ? passes::Level::None : passes::Level::Speed,
          .costs = x86::cost_model(),
          .entry = description.entry,
          .strip_nonsemantic = !description.prints};
}

}  // namespace

/// The optimized shader, and the code that has been made of it.
class Pipeline::Variants {
 public:
  explicit Variants(const PipelineDescription& description)
      : name_(description.name),
        is_checked_(description.is_checked),
        writes_perf_map_(description.writes_perf_map),
        tune_after_(description.tune_after),
        layout_(description.sets),
        options_(optimizer_options(description)),
        module_(reader::read(description.spirv)) {
    set_defaults(module_, description.specializations);
    cpu::lower_cooperative_matrices(module_, options_, x86::kLanes);
    passes::optimize(module_, options_);
    const auto [x, y, z] = wave::workgroup_size(module_);
    invocations_ = x * y * z;
    if (cpu::needs_graphics_lowering(module_)) find_images();
    if (images_.empty()) general_ = compile(std::move(module_), {});
  }

  uint32_t invocations() const { return invocations_; }

  size_t tuned_count() {
    const std::lock_guard lock(mutex_);
    size_t count = general_ ? general_->tuned_count() : 0;
    for (const Specialized& each : specialized_) count += each.variant->tuned_count();
    return count;
  }

  const Variant& variant_for(std::span<const BoundSet> sets) {
    if (images_.empty()) return *general_;

    const std::lock_guard lock(mutex_);
    state_.clear();
    for (const cpu::ImageBinding& image : images_) {
      const std::span<const std::byte> set =
          image.set < sets.size() ? sets[image.set].memory : std::span<const std::byte>();
      state_.push_back(bound_state(image, layout_.binding(image), set));
    }
    const auto found = std::ranges::find(specialized_, state_, &Specialized::state);
    if (found != specialized_.end()) return *found->variant;

    if (specialized_.size() < kMaxSpecializedVariants) {
      // Variables are lowered in the same order each time.
      size_t next = 0;
      specialized_.push_back(
          {.state = state_, .variant = compile(module_, [&](const cpu::ImageBinding&) { return state_.at(next++); })});
      return *specialized_.back().variant;
    }
    if (!general_) general_ = compile(module_, {});
    return *general_;
  }

 private:
  struct Specialized {
    std::vector<cpu::KnownWords> state;
    std::unique_ptr<const Variant> variant;
  };

  cpu::GraphicsBindings lower_graphics(ir::Module& module, cpu::KnownDescriptors known) const {
    const auto place = [this](const cpu::ImageBinding& image) { return layout_.place_of(image); };
    return cpu::lower_graphics(module, {.known = std::move(known), .place = place, .reports_outside = is_checked_});
  }

  x86::Options target_options() const {
    const auto find_buffers = [this](uint32_t set, uint32_t binding) { return layout_.find_buffers(set, binding); };
    return {.environment = {.has_real_addresses = true, .is_checked = is_checked_, .find_buffers = find_buffers}};
  }

  /// It also takes a copy of the shader far enough to find all that would fail at a dispatch.
  void find_images() {
    if (analyses::is_fragment_shader(module_)) fail("a compute pipeline cannot have a fragment shader");
    ir::Module copy = module_;
    images_ = lower_graphics(copy, plainest_state).images;
    if (!images_.empty()) x86::lower(copy, options_, target_options());
  }

  std::unique_ptr<const Variant> compile(ir::Module module, cpu::KnownDescriptors known) const {
    const FloatModes modes(kDefaultFloatModes);
    graphics::Printing printing;
    if (cpu::needs_graphics_lowering(module)) {
      printing = lower_graphics(module, std::move(known)).printing;
      passes::optimize(module, options_);
    }
    const Stopwatch stopwatch;
    cpu::Kernel kernel = x86::compile(module, options_, target_options());
    std::unique_ptr<Tuner> tuner;
    if (!is_checked_ && printing.messages.empty()) {
      const double hot_microseconds = tune_after_ * stopwatch.milliseconds() * 1000;
      tuner =
          std::make_unique<Tuner>(std::move(module), kernel.interface, hot_microseconds, writes_perf_map_ ? name_ : "");
    }
    auto variant = std::make_unique<const Variant>(std::move(kernel), std::move(printing), layout_, std::move(tuner));
    if (writes_perf_map_) add_to_perf_map(variant->code(), name_);
    return variant;
  }

  const std::string name_;
  const bool is_checked_, writes_perf_map_;
  const double tune_after_;
  const PipelineLayout layout_;
  passes::Options options_;
  ir::Module module_;  ///< It is kept only if there are images.
  uint32_t invocations_ = 0;
  std::vector<cpu::ImageBinding> images_;

  std::mutex mutex_;  ///< Guards what follows, if there are images. Variants never change, and stay where they are.
  std::unique_ptr<const Variant> general_;
  std::vector<Specialized> specialized_;
  std::vector<cpu::KnownWords> state_;  ///< That of the latest dispatch, for each of `images_`.
};

Pipeline::Pipeline(const PipelineDescription& description) {
  const FloatModes modes(kDefaultFloatModes);
  variants_ = std::make_unique<Variants>(description);
}

Pipeline::~Pipeline() = default;

uint32_t Pipeline::invocations_per_group() const { return variants_->invocations(); }

size_t Pipeline::tuned_count() const { return variants_->tuned_count(); }

DispatchResult Pipeline::dispatch(const PipelineDispatch& dispatch) const {
  return variants_->variant_for(dispatch.sets).dispatch(dispatch);
}

}  // namespace tepui::runtime::host
