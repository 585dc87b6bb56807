// Says what a kernel takes under a name.
#include "api/parameters.hpp"

#include "api/kernel_state.hpp"
#include "graphics/texel_format.hpp"
#include "input/input.hpp"
#include "support/error.hpp"
#include "support/limits.hpp"

namespace tepui {
namespace {

Interface::Scalar public_scalar(analyses::ScalarKind kind) {
  switch (kind) {
    case analyses::ScalarKind::Bool: return Interface::Scalar::Bool;
    case analyses::ScalarKind::Uint: return Interface::Scalar::Uint;
    case analyses::ScalarKind::Sint: return Interface::Scalar::Int;
    case analyses::ScalarKind::Float: return Interface::Scalar::Float;
    case analyses::ScalarKind::Address: return Interface::Scalar::Address;
  }
  return Interface::Scalar::None;
}

/// A tree can be far larger than the table of layouts, so `members` counts against a limit. Recurses as deeply as
/// types nest, which the IR limits.
Interface::Type spell_out(const analyses::Reflection& reflection, analyses::LayoutId id, uint32_t& members) {
  const analyses::Layout* layout = &reflection.layouts[id];
  Interface::Type type = {.name = layout->name};
  for (; layout->shape == analyses::Layout::Shape::Sequence; layout = &reflection.layouts[layout->element])
    type.array.push_back({.length = layout->count, .stride = layout->stride});
  if (layout->shape == analyses::Layout::Shape::Scalar) {
    type.scalar = public_scalar(layout->scalar.kind);
    type.bits = 8 * layout->scalar.bytes;
  }
  for (const analyses::Layout::Member& member : layout->members) {
    if (++members > limits::kStructMembers)
      fail("the type has more members than the limit of {}", limits::kStructMembers);
    type.members.push_back({.name = member.name,
                            .offset = member.offset,
                            .size = reflection.layouts[member.layout].size,
                            .type = spell_out(reflection, member.layout, members)});
  }
  return type;
}

Parameter describe_memory(const analyses::Reflection& reflection, const data::Place& place) {
  const bool is_storage = place.resource->kind == analyses::ResourceKind::StorageBuffer;
  const analyses::Layout& layout = reflection.layouts[place.layout];
  uint32_t members = 0;
  Parameter parameter = {.kind = is_storage ? Parameter::Kind::Buffer : Parameter::Kind::Constants,
                         .is_member = place.is_member,
                         .offset = place.offset,
                         .size = layout.size,
                         .type = spell_out(reflection, place.layout, members),
                         .takes_address = data::holds_address(reflection, place)};
  if (parameter.takes_address && layout.element) parameter.pointee = spell_out(reflection, layout.element, members);
  return parameter;
}

Parameter describe_image_or_sampler(const analyses::Resource& resource) {
  if (!resource.has_image()) return {.kind = Parameter::Kind::Sampler, .type = {.name = resource.type_name}};
  const analyses::ImageShape& image = resource.image;
  Parameter parameter = {.kind = Parameter::Kind::Image,
                         .type = {.name = resource.type_name, .scalar = public_scalar(image.sampled)},
                         .image_dimensions = image.dimensions + (image.arrayed || image.cube ? 1 : 0)};
  if (const std::optional<graphics::TexelFormat> stated = graphics::texel_format_from_spirv(image.format))
    parameter.image_format = graphics::layout_of(*stated).name;
  return parameter;
}

}  // namespace

bool is_whole_block(const analyses::Reflection& reflection, const data::Place& place) {
  if (!place.is_member) return true;
  const auto& members = reflection.layouts[place.resource->layout].members;
  return members.size() == 1 && place.offset == 0 && place.layout == members[0].layout &&
         !data::holds_address(reflection, place);
}

void check_can_be_bound(const analyses::Reflection& reflection, const data::Place& place, const std::string& name) {
  if (place.resource->kind == analyses::ResourceKind::StorageBuffer && !is_whole_block(reflection, place))
    fail("'{}' is only part of the {}, and a kernel does not copy buffers: bind all of that", name,
         data::describe(reflection, *place.resource));
}

Result<Parameter> Kernel::parameter(const std::string& name) const {
  try {
    const analyses::Reflection& reflection = state_->reflection;
    const data::Place place = data::find_place(reflection, name);
    if (place.resource == nullptr) fail("the shader has nothing at '{}'", name);
    if (place.resource->kind == analyses::ResourceKind::Other)
      fail("the {} cannot be bound", data::describe(reflection, *place.resource));
    check_can_be_bound(reflection, place, name);
    Parameter parameter =
        place.resource->is_buffer() ? describe_memory(reflection, place) : describe_image_or_sampler(*place.resource);
    parameter.may_write = parameter.takes_address;
    parameter.resource = "push";
    if (const std::optional<runtime::BindPoint> at = place.bind_point) {
      parameter.resource = format("{}:{}[{}]", at->set, at->binding, at->element);
      // Several variables may share a binding.
      for (size_t index = 0; index < reflection.resources.size(); ++index) {
        const analyses::Resource& resource = reflection.resources[index];
        if (resource.set == at->set && resource.binding == at->binding && !state_->is_read_only[index])
          parameter.may_write = true;
      }
    }
    return parameter;
  } catch (...) {
    return input::current_error(state_->name);
  }
}

}  // namespace tepui
