#include "interface_json.hpp"

#include <nlohmann/json.hpp>

#include "analyses/interface.hpp"

namespace tepui::cli {
namespace {

using Json = nlohmann::ordered_json;

/// It rises when a field goes or changes its meaning, and not for a new one.
constexpr int kInterfaceVersion = 1;

template <class Item, class Convert>
Json json_list(const std::vector<Item>& items, Convert convert) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(convert(item));
  return list;
}

Json stages_json(uint32_t stages) {
  Json list = Json::array();
  for (uint32_t bit = 1; bit <= stages; bit *= 2)
    if ((stages & bit) != 0) list.push_back(analyses::name_of(Interface::Stage{bit}));
  return list;
}

Json member_json(const Interface::Member& member);

/// Adds a type's fields to the object of what has that type.
Json with_type(Json object, const Interface::Type& type) {
  constexpr std::string_view kScalars[] = {"", "bool", "uint", "int", "float", "address"};  // By Interface::Scalar.
  object["type"] = type.name;
  if (type.scalar != Interface::Scalar::None) {
    object["scalar"] = kScalars[static_cast<size_t>(type.scalar)];
    object["bits"] = type.bits;
    object["rows"] = type.rows;
    object["columns"] = type.columns;
  }
  if (type.matrix_stride != 0) {
    object["matrix_stride"] = type.matrix_stride;
    object["row_major"] = type.row_major;
  }
  for (const Interface::Dimension& dimension : type.array)
    object["array"].push_back({{"length", dimension.length}, {"stride", dimension.stride}});
  if (!type.members.empty()) object["members"] = json_list(type.members, member_json);
  return object;
}

Json member_json(const Interface::Member& member) {
  return with_type({{"name", member.name}, {"offset", member.offset}, {"size", member.size}}, member.type);
}

Json variable_json(const Interface::Variable& variable) {
  if (!variable.built_in.empty())
    return with_type({{"name", variable.name}, {"built_in", variable.built_in}}, variable.type);
  return with_type({{"name", variable.name},
                    {"location", variable.location},
                    {"location_count", variable.location_count},
                    {"component", variable.component},
                    {"index", variable.index}},
                   variable.type);
}

Json entry_point_json(const Interface::EntryPoint& entry) {
  using enum Interface::Stage;
  Json object = {{"name", entry.name}, {"stage", analyses::name_of(entry.stage)}};
  if (entry.stage == Compute || entry.stage == Task || entry.stage == Mesh) {
    object["workgroup_size"] = entry.workgroup_size;
    for (const std::optional<uint32_t>& id : entry.workgroup_size_ids)
      object["workgroup_size_ids"].push_back(id ? Json(*id) : Json(nullptr));
  }
  object["inputs"] = json_list(entry.inputs, variable_json);
  object["outputs"] = json_list(entry.outputs, variable_json);
  return object;
}

Json resource_json(const Interface::Resource& resource) {
  using enum Interface::Descriptor;
  Json object = {{"name", resource.name},          {"set", resource.set},
                 {"binding", resource.binding},    {"kind", analyses::name_of(resource.kind)},
                 {"count", resource.count},        {"stages", stages_json(resource.stages)},
                 {"read_only", resource.read_only}};
  if (resource.kind == UniformBuffer || resource.kind == StorageBuffer) object["size"] = resource.size;
  if (resource.kind == InputAttachment) object["input_attachment_index"] = resource.input_attachment_index;
  if (!resource.image_format.empty()) object["image_format"] = resource.image_format;
  return with_type(std::move(object), resource.type);
}

Json push_constants_json(const Interface::PushConstants& range) {
  return with_type(
      {{"name", range.name}, {"stages", stages_json(range.stages)}, {"offset", range.offset}, {"size", range.size}},
      range.type);
}

Json constant_json(const Interface::Constant& constant) {
  return with_type(
      {{"name", constant.name}, {"id", constant.id}, {"size", constant.size}, {"default", constant.default_text}},
      constant.type);
}

}  // namespace

std::string interface_json(const Interface& described) {
  const Json object = {{"version", kInterfaceVersion},
                       {"entry_points", json_list(described.entry_points, entry_point_json)},
                       {"resources", json_list(described.resources, resource_json)},
                       {"push_constants", json_list(described.push_constants, push_constants_json)},
                       {"constants", json_list(described.constants, constant_json)}};
  return object.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";  // Names need not be UTF-8.
}

}  // namespace tepui::cli
