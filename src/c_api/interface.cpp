#include "c_api/interface.hpp"

namespace tepui::c_api {

static_assert(TEPUI_SCALAR_BOOL == static_cast<int>(Interface::Scalar::Bool) &&
              TEPUI_SCALAR_UINT == static_cast<int>(Interface::Scalar::Uint) &&
              TEPUI_SCALAR_INT == static_cast<int>(Interface::Scalar::Int) &&
              TEPUI_SCALAR_FLOAT == static_cast<int>(Interface::Scalar::Float) &&
              TEPUI_SCALAR_ADDRESS == static_cast<int>(Interface::Scalar::Address));

template <class Plain, class Item>
const Plain* OwnedInterface::array_of(const std::vector<Item>& items) {
  if (items.empty()) return nullptr;
  const auto array = std::make_shared<std::vector<Plain>>();
  for (const Item& item : items) array->push_back(plain(item));
  arrays_.push_back(array);
  return array->data();
}

OwnedInterface::OwnedInterface(Interface described) : TepuiInterface(), described_(std::move(described)) {
  entry_points = array_of<TepuiEntryPoint>(described_.entry_points);
  entry_point_count = described_.entry_points.size();
  resources = array_of<TepuiResource>(described_.resources);
  resource_count = described_.resources.size();
  push_constants = array_of<TepuiPushConstants>(described_.push_constants);
  push_constants_count = described_.push_constants.size();
  constants = array_of<TepuiConstant>(described_.constants);
  constant_count = described_.constants.size();
}

TepuiDimension OwnedInterface::plain(const Interface::Dimension& dimension) {
  return {.length = dimension.length, .stride = dimension.stride};
}

TepuiType OwnedInterface::plain(const Interface::Type& type) {
  return {.name = type.name.c_str(),
          .scalar = static_cast<uint8_t>(type.scalar),
          .bits = type.bits,
          .rows = type.rows,
          .columns = type.columns,
          .matrix_stride = type.matrix_stride,
          .row_major = type.row_major,
          .array = array_of<TepuiDimension>(type.array),
          .dimension_count = type.array.size(),
          .members = array_of<TepuiMember>(type.members),
          .member_count = type.members.size()};
}

TepuiMember OwnedInterface::plain(const Interface::Member& member) {
  return {.name = member.name.c_str(), .offset = member.offset, .size = member.size, .type = plain(member.type)};
}

TepuiVariable OwnedInterface::plain(const Interface::Variable& variable) {
  return {.name = variable.name.c_str(),
          .type = plain(variable.type),
          .built_in = variable.built_in.c_str(),
          .location = variable.location,
          .location_count = variable.location_count,
          .component = variable.component,
          .index = variable.index};
}

TepuiEntryPoint OwnedInterface::plain(const Interface::EntryPoint& entry) {
  TepuiEntryPoint result = {.name = entry.name.c_str(),
                            .stage = static_cast<uint32_t>(entry.stage),
                            .inputs = array_of<TepuiVariable>(entry.inputs),
                            .input_count = entry.inputs.size(),
                            .outputs = array_of<TepuiVariable>(entry.outputs),
                            .output_count = entry.outputs.size()};
  for (size_t axis = 0; axis < entry.workgroup_size.size(); ++axis) {
    result.workgroup_size[axis] = entry.workgroup_size[axis];
    result.workgroup_size_ids[axis] = entry.workgroup_size_ids[axis].value_or(TEPUI_NO_CONSTANT);
  }
  return result;
}

TepuiResource OwnedInterface::plain(const Interface::Resource& resource) {
  return {.name = resource.name.c_str(),
          .kind = static_cast<uint32_t>(resource.kind),
          .set = resource.set,
          .binding = resource.binding,
          .count = resource.count,
          .stages = resource.stages,
          .type = plain(resource.type),
          .size = resource.size,
          .read_only = resource.read_only,
          .image_format = resource.image_format.c_str(),
          .input_attachment_index = resource.input_attachment_index};
}

TepuiPushConstants OwnedInterface::plain(const Interface::PushConstants& range) {
  return {.stages = range.stages,
          .offset = range.offset,
          .size = range.size,
          .name = range.name.c_str(),
          .type = plain(range.type)};
}

TepuiConstant OwnedInterface::plain(const Interface::Constant& constant) {
  return {.name = constant.name.c_str(),
          .id = constant.id,
          .type = plain(constant.type),
          .size = constant.size,
          .default_bits = constant.default_bits,
          .default_text = constant.default_text.c_str()};
}

}  // namespace tepui::c_api
