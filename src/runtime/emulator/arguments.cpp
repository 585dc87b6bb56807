#include "runtime/emulator/arguments.hpp"

#include <cstring>

#include "runtime/device_steps.hpp"
#include "runtime/emulator/descriptors.hpp"
#include "runtime/printing.hpp"
#include "support/error.hpp"

namespace tepui::emulator {
namespace {

using Kind = Argument::Kind;
using runtime::BindPoint;
using runtime::kPrintBufferBytes;
using Permission = Memory::Permission;

constexpr BindPoint kPrintBindPoint = {graphics::kReservedSet, graphics::kPrintedBinding};

bool belongs_to(const Argument& argument, const std::optional<BindPoint>& bind_point) {
  return bind_point && bind_point->set == argument.set && bind_point->binding == argument.binding &&
         bind_point->element < argument.count;
}

std::string name_of(const std::optional<BindPoint>& bind_point) {
  return bind_point ? format("binding {}:{}", bind_point->set, bind_point->binding)
                    : "a buffer that an address points to";
}

Shape shape_of(const analyses::ImageShape& image) {
  if (image.cube) return Shape::Cube;
  if (image.dimensions == 3) return Shape::Volume;
  if (image.dimensions == 1) return image.arrayed ? Shape::LineArray : Shape::Line;
  return image.arrayed ? Shape::PlaneArray : Shape::Plane;
}

}  // namespace

Arguments::Arguments(const Kernel& kernel, uint64_t image, runtime::Job& job, Memory& memory)
    : kernel_(kernel), image_(image), job_(job), memory_(memory), push_constants_(job.push_constants) {
  map_resources();
  // The segment is aligned to 16 bytes, which lets a compiler widen a load of the last argument.
  bytes_.resize((size_t{kernel.descriptor.argument_bytes} + 15) / 16 * 16);
  for (const Argument& argument : kernel.arguments) fill(argument);
  address_ = memory.map("the arguments", std::move(bytes_), Permission::ReadOnly);
}

void Arguments::map_resources() {
  for (const runtime::Buffer& buffer : job_.buffers)
    buffers_.push_back(memory_.map(name_of(buffer.bind_point), buffer.bytes, Permission::ReadWrite));
  for (const runtime::Image& image : job_.images)
    images_.push_back(memory_.map(name_of(image.bind_point), image.texels, Permission::ReadWrite));
  if (!kernel_.printing.messages.empty())
    printed_ = memory_.map("the printed text", runtime::Bytes(kPrintBufferBytes), Permission::ReadWrite);

  for (const runtime::Address& address : job_.addresses) {
    runtime::Bytes& holder = address.holder ? memory_.initial(buffers_[*address.holder]) : push_constants_;
    write_address(holder, address, buffers_[address.pointee]);
  }
}

template <class T>
void Arguments::put(const Argument& argument, uint32_t element, const T& value) {
  std::memcpy(bytes_.data() + argument.offset + element * sizeof value, &value,
              std::min<size_t>(sizeof value, argument.size));
}

void Arguments::fill(const Argument& argument) {
  switch (argument.kind) {
    case Kind::Buffer:
    case Kind::Pointer: return fill_buffers(argument);
    case Kind::TexelBuffer:
    case Kind::Image: return fill_images(argument);
    case Kind::Sampler:
      for (const runtime::Sampler& sampler : job_.samplers)
        if (belongs_to(argument, sampler.bind_point))
          put(argument, sampler.bind_point.element, sampler_descriptor(sampler));
      return;
    case Kind::PushConstants: return copy_push_constants(argument, 0);
    case Kind::GroupCounts: return put(argument, 0, job_.groups);
    case Kind::Tables:
      return put(argument, 0, raw_buffer_descriptor(image_ + kernel_.tables.offset, kernel_.tables.size));
    case Kind::Value: return fill_value(argument);
    case Kind::Hidden: return fill_hidden(argument);
  }
}

void Arguments::fill_buffers(const Argument& argument) {
  if (printed_ != 0 && belongs_to(argument, kPrintBindPoint))
    put(argument, 0, raw_buffer_descriptor(printed_, kPrintBufferBytes));
  for (size_t i = 0; i < buffers_.size(); ++i) {
    const runtime::Buffer& buffer = job_.buffers[i];
    if (!belongs_to(argument, buffer.bind_point)) continue;
    if (argument.kind == Kind::Pointer)
      put(argument, buffer.bind_point->element, buffers_[i]);
    else
      put(argument, buffer.bind_point->element, raw_buffer_descriptor(buffers_[i], buffer.bytes.size()));
  }
}

void Arguments::fill_images(const Argument& argument) {
  for (size_t i = 0; i < images_.size(); ++i) {
    const runtime::Image& image = job_.images[i];
    if (!belongs_to(argument, image.bind_point)) continue;
    check_image_format(image, argument.name, graphics::texel_format_from_spirv(argument.image.format),
                       argument.image.sampled != analyses::ScalarKind::Float);
    if (argument.kind == Kind::TexelBuffer)
      put(argument, image.bind_point.element, texel_buffer_descriptor(images_[i], image));
    else
      put(argument, image.bind_point.element, image_descriptor(images_[i], shape_of(argument.image), image));
  }
}

void Arguments::copy_push_constants(const Argument& argument, size_t from) {
  std::copy_n(push_constants_.data() + from, std::min<size_t>(argument.size, push_constants_.size() - from),
              bytes_.data() + argument.offset);
}

/// The push constants hold these as a C struct would: each is aligned to the power of two that divides its size.
void Arguments::fill_value(const Argument& argument) {
  const size_t alignment = size_t{1} << std::countr_zero(argument.size | 16);
  const size_t from = (values_end_ + alignment - 1) / alignment * alignment;
  values_end_ = from + argument.size;
  if (values_end_ > push_constants_.size())
    fail("the kernel's arguments other than pointers need at least {} bytes, and --push gives {}", values_end_,
         push_constants_.size());
  copy_push_constants(argument, from);
}

/// The others are offsets and remainders, which are zero, and services, which the emulator lacks.
void Arguments::fill_hidden(const Argument& argument) {
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (argument.name == format("hidden_block_count_{}", "xyz"[axis])) put(argument, 0, job_.groups[axis]);
    if (argument.name == format("hidden_group_size_{}", "xyz"[axis])) put(argument, 0, kernel_.workgroup_size[axis]);
  }
  if (argument.name == "hidden_grid_dims") put(argument, 0, uint16_t{3});
}

std::string Arguments::write_back() {
  for (size_t i = 0; i < buffers_.size(); ++i) job_.buffers[i].bytes = std::move(memory_.current(buffers_[i]));
  for (size_t i = 0; i < images_.size(); ++i) job_.images[i].texels = std::move(memory_.current(images_[i]));
  return printed_ == 0 ? "" : runtime::format_records(kernel_.printing, memory_.current(printed_));
}

}  // namespace tepui::emulator
