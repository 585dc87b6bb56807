// Dispatches a compiled kernel on the memory that its caller names.
#include <algorithm>
#include <cstring>
#include <map>

#include "api/dispatching.hpp"
#include "api/kernel_state.hpp"
#include "api/parameters.hpp"
#include "api/stop_state.hpp"
#include "data/images.hpp"
#include "data/places.hpp"
#include "input/input.hpp"
#include "runtime/device_steps.hpp"
#include "runtime/graphics_job.hpp"
#include "runtime/printing.hpp"
#include "support/error.hpp"
#include "support/stopwatch.hpp"

namespace tepui {
namespace {

using analyses::Resource;
using analyses::ResourceKind;

/// Binds the caller's memory to a kernel's resources. Only push constants, and the members of uniform blocks that are
/// given one by one, are copied.
class Borrower {
 public:
  Borrower(const analyses::Reflection& reflection, runtime::host::Bindings& bindings)
      : reflection_(reflection), bindings_(bindings), is_bound_(reflection.resources.size()) {}

  void bind(const Dispatch::Buffer& buffer) {
    check_memory(buffer);
    const data::Place place = data::find_place(reflection_, buffer.name);
    if (place.resource == nullptr) return;  // The shader has nothing there.
    if (!place.bind_point) {
      has_push_constants_ = true;
      const Contents contents = contents_for(place, buffer);
      return copy_into(bindings_.push_constants(), place, contents, buffer);
    }
    runtime::check_unsized_array(reflection_, *place.bind_point);
    if (place.bind_point->element == 0) mark_bound(*place.bind_point);
    if (!place.resource->is_buffer()) return bind_image_or_sampler(place, buffer);
    check_can_be_bound(reflection_, place, buffer.name);
    if (is_whole_block(reflection_, place)) return bind_block(place, buffer);
    bind_uniform_member(place, buffer);
  }

  /// Adds default samplers, and fails if the shader uses anything that is not bound.
  void complete() {
    for (size_t index = 0; index < is_bound_.size(); ++index) {
      const Resource& resource = reflection_.resources[index];
      if (!resource.used) continue;
      if (resource.kind == ResourceKind::Sampler)
        sampler_at(resource, {resource.set, resource.binding});
      else if (!is_bound_[index])
        fail("nothing is bound to the {}", data::describe(reflection_, resource));
    }
    if (const std::optional<Resource>& push = reflection_.push_constants; push && push->used && !has_push_constants_)
      fail("nothing is bound to the {}", data::describe(reflection_, *push));
  }

  /// Has the images, without their texels, and the samplers.
  const runtime::Job& descriptions() const { return descriptions_; }

  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  struct UniformBlock {
    std::span<const std::byte> borrowed;  ///< What was bound as the whole block, if anything.
    runtime::Bytes copy;                  ///< Made when a member is bound.
  };

  /// What a block gets for a member: the caller's bytes, or the address at which the shader will find them.
  struct Contents {
    std::span<const std::byte> given;
    std::optional<uint64_t> address;

    std::span<const std::byte> bytes() const { return address ? std::as_bytes(std::span(&*address, 1)) : given; }
  };

  void mark_bound(runtime::BindPoint bind_point) {
    // Several variables may share a binding.
    for (size_t index = 0; index < is_bound_.size(); ++index)
      if (reflection_.resources[index].set == bind_point.set &&
          reflection_.resources[index].binding == bind_point.binding)
        is_bound_[index] = true;
  }

  void bind_block(const data::Place& place, const Dispatch::Buffer& buffer) {
    check_filled(place, buffer.bytes.size(), buffer);
    bindings_.bind(*place.bind_point, buffer.bytes);
    if (place.resource->kind == ResourceKind::UniformBuffer)
      uniform_blocks_[*place.bind_point] = {.borrowed = buffer.bytes};
  }

  void bind_uniform_member(const data::Place& place, const Dispatch::Buffer& buffer) {
    UniformBlock& block = uniform_blocks_[*place.bind_point];
    if (block.copy.empty()) {
      block.copy.resize(reflection_.layouts[place.resource->layout].size);
      std::copy_n(block.borrowed.begin(), std::min(block.borrowed.size(), block.copy.size()), block.copy.begin());
    }
    copy_into(block.copy, place, contents_for(place, buffer), buffer);
    bindings_.bind(*place.bind_point, block.copy);
  }

  void check_filled(const data::Place& place, size_t given, const Dispatch::Buffer& buffer) {
    if (!place.layout) return;
    const uint64_t size = reflection_.layouts[place.layout].size;
    if (given < size)
      warnings_.push_back(format("'{}' takes {} bytes, and is given only {}", buffer.name, size, given));
  }

  Contents contents_for(const data::Place& place, const Dispatch::Buffer& buffer) {
    if (data::holds_address(reflection_, place)) return {.address = bindings_.give_address(buffer.bytes)};
    return {.given = buffer.bytes};
  }

  void copy_into(std::span<std::byte> block, const data::Place& place, const Contents& contents,
                 const Dispatch::Buffer& buffer) {
    const std::span<const std::byte> bytes = contents.bytes();
    const analyses::Layout& layout = reflection_.layouts[place.layout];
    if (place.is_member && bytes.size() > std::max(layout.size, uint64_t{layout.count} * layout.stride))
      fail("the {} bytes of '{}' do not fit in a {}", bytes.size(), buffer.name, layout.name);
    check_filled(place, bytes.size(), buffer);
    const size_t count = std::min<size_t>(bytes.size(), layout.size);
    if (place.offset + count > block.size()) fail("'{}' lies beyond the end of its block", buffer.name);
    std::ranges::copy(bytes.first(count), block.subspan(place.offset).begin());
  }

  runtime::Sampler& sampler_at(const Resource& resource, runtime::BindPoint bind_point) {
    std::vector<runtime::Sampler>& samplers = descriptions_.samplers;
    if (const auto found = std::ranges::find(samplers, bind_point, &runtime::Sampler::bind_point);
        found != samplers.end())
      return *found;
    samplers.push_back(data::default_sampler(resource));
    samplers.back().bind_point = bind_point;
    return samplers.back();
  }

  void bind_image_or_sampler(const data::Place& place, const Dispatch::Buffer& buffer) {
    const Resource& resource = *place.resource;
    if (resource.has_sampler()) data::apply_sampler_settings(buffer.sampler, sampler_at(resource, *place.bind_point));
    if (!resource.has_image()) return;
    const data::ImageSettings settings = data::parse_image_settings(buffer.image);
    if (settings.mipmaps) fail("a kernel does not copy images, so it cannot give '{}' mips", buffer.name);
    descriptions_.images.push_back(data::describe_raw_texels(resource, settings, buffer.bytes.size()));
    descriptions_.images.back().bind_point = *place.bind_point;
    bindings_.bind(*place.bind_point, buffer.bytes);
  }

  const analyses::Reflection& reflection_;
  runtime::host::Bindings& bindings_;
  std::vector<bool> is_bound_;  ///< For each resource.
  bool has_push_constants_ = false;
  std::map<runtime::BindPoint, UniformBlock> uniform_blocks_;
  std::vector<std::string> warnings_;
  runtime::Job descriptions_;
};

}  // namespace

const std::array<uint32_t, 3>& Kernel::workgroup_size() const { return state_->reflection.workgroup_size; }

Result<Finished> Kernel::dispatch(const Dispatch& dispatch, const StopSource* stop) const {
  bool has_ended_early = false;
  try {
    if (dispatch.device != Device::Cpu) fail("a kernel runs on the CPU only");
    runtime::host::Bindings bindings(state_->executable.interface());
    Borrower borrower(state_->reflection, bindings);
    for (const Dispatch::Buffer& buffer : dispatch.buffers) borrower.bind(buffer);
    borrower.complete();

    std::vector<graphics::Descriptor> descriptors;
    std::optional<runtime::host::Pages> records;
    if (const std::optional<cpu::GraphicsBindings>& graphics = state_->graphics) {
      descriptors = runtime::descriptor_table(borrower.descriptions(), graphics->images);
      bindings.bind({graphics::kReservedSet, graphics::kDescriptorsBinding},
                    std::as_writable_bytes(std::span(descriptors)));
      if (!graphics->printing.messages.empty())
        bindings.bind({graphics::kReservedSet, graphics::kPrintedBinding},
                      records.emplace(runtime::kPrintBufferBytes).bytes());
    }

    const Stopwatch stopwatch;
    std::optional<StopSource::State::Watch> watch;
    if (stop != nullptr) watch.emplace(*stop->state_, bindings.arguments().stop);
    has_ended_early =
        !state_->executable.run(bindings.arguments(), {dispatch.groups, dispatch.threads, dispatch.timeout_seconds});
    if (has_ended_early && stop != nullptr && stop->is_requested()) fail("the shader was stopped on request");
    if (has_ended_early) runtime::fail_timeout(dispatch.timeout_seconds.value_or(0));
    Finished finished = {.run_ms = stopwatch.milliseconds(),
                         .warnings = state_->warnings + as_lines(state_->name, borrower.warnings())};
    if (records) finished.printed = runtime::format_records(state_->graphics->printing, records->bytes());
    return finished;
  } catch (...) {
    Error error = input::current_error(state_->name);
    error.stopped = has_ended_early;
    return error;
  }
}

}  // namespace tepui
