#include "runtime/render/stage_code.hpp"

#include "passes/pipeline.hpp"
#include "runtime/host/bound_state.hpp"
#include "runtime/host/float_modes.hpp"
#include "support/system/perf_map.hpp"
#include "targets/x86/compile.hpp"

namespace tepui::runtime::render {
namespace {

/// For one fixed state, this many states of images get code of their own, and all others share the general code.
constexpr ptrdiff_t kMaxImageVariants = 8;
/// Past this, the one that has gone unused for longest is dropped.
constexpr size_t kMaxStageVariants = 256;

x86::Options target_options(const host::PipelineLayout& layout, bool is_checked) {
  const auto find_buffers = [&layout](uint32_t set, uint32_t binding) { return layout.find_buffers(set, binding); };
  return {.lanes = cpu::stages::kLanes,
          .environment = {.has_real_addresses = true, .is_checked = is_checked, .find_buffers = find_buffers}};
}

}  // namespace

StageCode::StageCode(const cpu::Kernel& kernel, host::TablePlan table_plan, cpu::stages::AttachmentUse use,
                     graphics::Printing messages)
    : executable(kernel),
      plan(std::move(table_plan)),
      attachments(use),
      printing(std::move(messages)),
      checked_sites(kernel.checked_sites) {
  for (const wave::BufferBinding& buffer : kernel.interface.buffers) {
    const bool is_of_stage =
        buffer.binding >= graphics::kPrintedBinding && buffer.binding < cpu::stages::kEndOfStageBindings;
    if (buffer.set == graphics::kReservedSet && is_of_stage) stage_entries.emplace_back(buffer.first, buffer.binding);
  }
}

StageVariants::StageVariants(ir::Module module, passes::Options options, const host::PipelineLayout& layout,
                             Lowering lowering, bool is_checked, std::string perf_name)
    : module_(std::move(module)),
      options_(std::move(options)),
      layout_(layout),
      lowering_(std::move(lowering)),
      is_checked_(is_checked),
      perf_name_(std::move(perf_name)) {
  // A copy goes far enough to find all that would fail at a draw.
  ir::Module copy = module_;
  cpu::stages::AttachmentUse use;
  images_ = cpu::lower_graphics(copy, graphics_options({}, host::plainest_state, use)).images;
  for (const wave::BufferBinding& buffer :
       x86::lower(copy, options_, target_options(layout_, is_checked_)).interface.buffers)
    if (buffer.set != graphics::kReservedSet) layout_.binding(buffer.set, buffer.binding);
}

cpu::GraphicsOptions StageVariants::graphics_options(const FixedState& state, cpu::KnownDescriptors known,
                                                     cpu::stages::AttachmentUse& use) const {
  return {.known = std::move(known),
          .place = [this](const cpu::ImageBinding& image) { return layout_.place_of(image); },
          .reports_outside = is_checked_,
          .lower_stage = [this, state, &use](ir::Module& module) { use = lowering_(module, state); }};
}

std::shared_ptr<const StageCode> StageVariants::compile(const FixedState& state,
                                                        const std::vector<cpu::KnownWords>& images) const {
  const host::FloatModes modes(host::kDefaultFloatModes);
  // Variables are lowered in the same order each time.
  size_t next = 0;
  const auto known = [&](const cpu::ImageBinding&) { return images.empty() ? cpu::KnownWords() : images.at(next++); };
  ir::Module module = module_;
  cpu::stages::AttachmentUse use;
  graphics::Printing printing = cpu::lower_graphics(module, graphics_options(state, known, use)).printing;
  passes::optimize(module, options_);
  const cpu::Kernel kernel = x86::compile(module, options_, target_options(layout_, is_checked_));
  auto code =
      std::make_shared<const StageCode>(kernel, host::TablePlan(layout_, kernel.interface), use, std::move(printing));
  if (!perf_name_.empty()) add_to_perf_map(code->executable.code(), perf_name_);
  return code;
}

std::shared_ptr<const StageCode> StageVariants::code_for(const FixedState& state,
                                                         std::span<const host::BoundSet> sets) {
  const std::lock_guard lock(mutex_);
  bound_images_.clear();
  for (const cpu::ImageBinding& image : images_) {
    const std::span<const std::byte> set =
        image.set < sets.size() ? sets[image.set].memory : std::span<const std::byte>();
    bound_images_.push_back(host::bound_state(image, layout_.binding(image), set));
  }
  const auto find = [&] {
    return std::find_if(variants_.rbegin(), variants_.rend(), [&](const Variant& variant) {
      return variant.state == state && variant.images == bound_images_;
    });
  };
  auto found = find();
  if (found == variants_.rend() && std::ranges::count(variants_, state, &Variant::state) >= kMaxImageVariants) {
    bound_images_.clear();
    found = find();
  }
  if (found != variants_.rend()) {
    std::rotate(found.base() - 1, found.base(), variants_.end());
  } else {
    if (variants_.size() == kMaxStageVariants) variants_.erase(variants_.begin());
    variants_.push_back({.state = state, .images = bound_images_, .code = compile(state, bound_images_)});
  }
  return variants_.back().code;
}

}  // namespace tepui::runtime::render
