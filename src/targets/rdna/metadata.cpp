#include "targets/rdna/metadata.hpp"

#include <nlohmann/json.hpp>

#include "support/format.hpp"

namespace tepui::rdna {
namespace {

using Json = nlohmann::ordered_json;

/// Tells which of the hardware's rules the code keeps. docs/gfx1030.md lists the versions.
constexpr uint32_t kObjectVersion = 2;

/// A map with room for its entries, since growing it would copy their keys and values.
Json map_for(size_t entries) {
  Json map = Json::object();
  map.get_ref<Json::object_t&>().reserve(entries);
  return map;
}

Json describe_argument(std::string_view kind, std::string_view name, uint32_t offset, uint32_t size) {
  constexpr size_t kMostEntries = 16;
  Json argument = map_for(kMostEntries);
  argument[".name"] = name.empty() ? kind : name;
  argument[".offset"] = offset;
  argument[".size"] = size;
  argument[".value_kind"] = "by_value";
  argument[".tepui_kind"] = kind;
  return argument;
}

Json describe_binding(const Binding& binding, const Shader& shader) {
  static constexpr std::string_view kKinds[] = {"buffer", "texel_buffer", "image", "sampler"};
  const uint32_t size = binding.count * binding.entries_each() * kEntryBytes;
  Json argument = describe_argument(kKinds[static_cast<size_t>(binding.kind)], binding.name,
                                    shader.entry_offset(binding.first), size);
  argument[".tepui_set"] = binding.set;
  argument[".tepui_binding"] = binding.binding;
  argument[".tepui_count"] = binding.count;
  if (binding.kind != Binding::Kind::Sampler) argument[".tepui_storage"] = binding.is_storage;
  if (binding.kind == Binding::Kind::Image || binding.kind == Binding::Kind::TexelBuffer) {
    argument[".tepui_dimensions"] = binding.image.dimensions;
    argument[".tepui_cube"] = binding.image.cube;
    argument[".tepui_arrayed"] = binding.image.arrayed;
    argument[".tepui_multisampled"] = binding.image.multisampled;
    argument[".tepui_depth"] = binding.image.depth;
    argument[".tepui_sampled"] = binding.image.sampled;
    argument[".tepui_format"] = binding.image.format;
  }
  return argument;
}

Json describe_arguments(const Shader& shader) {
  constexpr uint32_t kGroupCountsBytes = 3 * sizeof(uint32_t);
  Json arguments = Json::array();
  if (shader.interface.push_constant_size != 0)
    arguments.push_back(describe_argument("push_constants", {}, 0, shader.interface.push_constant_size));
  if (shader.uses_group_counts)
    arguments.push_back(describe_argument("group_counts", {}, shader.group_counts_offset(), kGroupCountsBytes));
  if (!shader.interface.tables.empty())
    arguments.push_back(describe_argument("tables", {}, shader.tables_offset(), kEntryBytes));
  for (const Binding& binding : shader.bindings) arguments.push_back(describe_binding(binding, shader));
  return arguments;
}

Json describe_inputs(const Shader& shader) {
  Json inputs = Json::array();
  for (const Attribute& attribute : shader.attributes) {
    Json& input = inputs.emplace_back();
    input[attribute.is_built_in ? ".built_in" : ".location"] = attribute.location;
    input[".flat"] = attribute.is_flat;
    input[".integer"] = attribute.is_integer;
  }
  return inputs;
}

Json describe_messages(const graphics::Printing& printing) {
  Json messages = Json::array();
  for (const graphics::Message& message : printing.messages) {
    Json arguments = Json::array();
    for (const graphics::Message::Argument& argument : message.arguments)
      arguments.push_back({{".wide", argument.is_wide}, {".components", argument.components}});
    messages.push_back({{".text", message.text}, {".arguments", std::move(arguments)}});
  }
  return messages;
}

Json describe_kernel(const Kernel& kernel) {
  constexpr size_t kMostEntries = 18;
  const Shader& shader = kernel.shader;
  Json map = map_for(kMostEntries);
  map[".name"] = "main";
  map[".symbol"] = "main.kd";
  map[".tepui_version"] = kObjectVersion;
  map[".kernarg_segment_size"] = shader.argument_bytes();
  map[".kernarg_segment_align"] = kEntryBytes;
  map[".group_segment_fixed_size"] = shader.interface.shared_size;
  map[".private_segment_fixed_size"] = kernel.scratch_bytes;
  map[".wavefront_size"] = shader.interface.lanes;
  map[".sgpr_count"] = kernel.sgprs;
  map[".vgpr_count"] = kernel.vgprs;
  map[".max_flat_workgroup_size"] = shader.interface.invocations();
  map[".args"] = describe_arguments(shader);
  map[".tepui_stage"] = shader.is_fragment ? "fragment" : "compute";
  if (shader.is_fragment) {
    map[".tepui_ps_input_addr"] = shader.pixel_inputs;
    map[".tepui_inputs"] = describe_inputs(shader);
  } else {
    map[".reqd_workgroup_size"] = shader.interface.workgroup_size;
  }
  if (!kernel.offsets_after_fences.empty()) map[".tepui_after_fences"] = kernel.offsets_after_fences;
  if (!kernel.printing.messages.empty()) {
    map[".tepui_record_words"] = kernel.printing.record_words;
    map[".tepui_messages"] = describe_messages(kernel.printing);
  }
  return map;
}

Json describe_code_object(const Kernel& kernel) {
  Json map;
  map["amdhsa.target"] = "amdgcn-amd-amdhsa--gfx1030";
  map["amdhsa.version"] = {1, 2};
  map["amdhsa.kernels"].push_back(describe_kernel(kernel));
  return map;
}

/// The assembler reads its own syntax before the YAML, so anything that it might take for that is escaped.
std::string yaml_string(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    const bool is_plain = std::isalnum(static_cast<unsigned char>(letter)) || letter == '_' || letter == '.' ||
                          letter == ' ' || letter < 0;
    escaped += is_plain ? std::string(1, letter) : format("\\x{:02x}", letter);
  }
  return format("!str \"{}\"", escaped);
}

/// In YAML's flow style, with a line for each item.
std::string to_yaml(const Json& value, size_t depth) {
  if (value.is_string()) return yaml_string(value.get_ref<const std::string&>());
  if (!value.is_structured()) return value.dump();
  std::string items;
  for (const auto& item : value.items()) {
    if (!items.empty()) items += ",\n" + std::string(2 * depth, ' ');
    if (value.is_object()) items += item.key() + ": ";
    items += to_yaml(item.value(), depth + 1);
  }
  return value.is_object() ? format("{{{}}}", items) : format("[{}]", items);
}

}  // namespace

std::string metadata_as_message_pack(const Kernel& kernel) {
  std::string bytes;
  Json::to_msgpack(describe_code_object(kernel), bytes);
  return bytes;
}

std::string metadata_as_yaml(const Kernel& kernel) { return to_yaml(describe_code_object(kernel), 1); }

}  // namespace tepui::rdna
