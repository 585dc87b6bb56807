#include "targets/rdna/metadata.hpp"

#include <nlohmann/json.hpp>

#include "support/format.hpp"
#include "targets/rdna/message_pack.hpp"

namespace tepui::rdna {
namespace {

using Json = nlohmann::ordered_json;

/// Tells which of the hardware's rules the code keeps. docs/gfx1030.md lists the versions.
constexpr uint32_t kObjectVersion = 2;

MessagePack describe_argument(std::string_view kind, std::string_view name, uint32_t offset, uint32_t size) {
  MessagePack argument = MessagePack::map();
  argument.add_text(".name", name.empty() ? kind : name);
  argument.add_number(".offset", offset);
  argument.add_number(".size", size);
  argument.add_text(".value_kind", "by_value");
  argument.add_text(".tepui_kind", kind);
  return argument;
}

MessagePack describe_binding(const Binding& binding, const Shader& shader) {
  static constexpr std::string_view kKinds[] = {"buffer", "texel_buffer", "image", "sampler"};
  const uint32_t size = binding.count * binding.entries_each() * kEntryBytes;
  MessagePack argument = describe_argument(kKinds[static_cast<size_t>(binding.kind)], binding.name,
                                           shader.entry_offset(binding.first), size);
  argument.add_number(".tepui_set", binding.set);
  argument.add_number(".tepui_binding", binding.binding);
  argument.add_number(".tepui_count", binding.count);
  if (binding.kind != Binding::Kind::Sampler) argument.add_flag(".tepui_storage", binding.is_storage);
  if (binding.kind == Binding::Kind::Image || binding.kind == Binding::Kind::TexelBuffer) {
    argument.add_number(".tepui_dimensions", binding.image.dimensions);
    argument.add_flag(".tepui_cube", binding.image.cube);
    argument.add_flag(".tepui_arrayed", binding.image.arrayed);
    argument.add_flag(".tepui_multisampled", binding.image.multisampled);
    argument.add_flag(".tepui_depth", binding.image.depth);
    argument.add_text(".tepui_sampled", binding.image.sampled);
    argument.add_number(".tepui_format", binding.image.format);
  }
  return argument;
}

MessagePack describe_arguments(const Shader& shader) {
  constexpr uint32_t kGroupCountsBytes = 3 * sizeof(uint32_t);
  MessagePack arguments = MessagePack::array();
  if (shader.interface.push_constant_size != 0)
    arguments.push_back(describe_argument("push_constants", {}, 0, shader.interface.push_constant_size));
  if (shader.uses_group_counts)
    arguments.push_back(describe_argument("group_counts", {}, shader.group_counts_offset(), kGroupCountsBytes));
  if (!shader.interface.tables.empty())
    arguments.push_back(describe_argument("tables", {}, shader.tables_offset(), kEntryBytes));
  for (const Binding& binding : shader.bindings) arguments.push_back(describe_binding(binding, shader));
  return arguments;
}

MessagePack describe_inputs(const Shader& shader) {
  MessagePack inputs = MessagePack::array();
  for (const Attribute& attribute : shader.attributes) {
    MessagePack input = MessagePack::map();
    input.add_number(attribute.is_built_in ? ".built_in" : ".location", attribute.location);
    input.add_flag(".flat", attribute.is_flat);
    input.add_flag(".integer", attribute.is_integer);
    inputs.push_back(input);
  }
  return inputs;
}

MessagePack describe_message(const graphics::Message& message) {
  MessagePack arguments = MessagePack::array();
  for (const graphics::Message::Argument& argument : message.arguments) {
    MessagePack described = MessagePack::map();
    described.add_flag(".wide", argument.is_wide);
    described.add_number(".components", argument.components);
    arguments.push_back(described);
  }
  MessagePack map = MessagePack::map();
  map.add_text(".text", message.text);
  map.add(".arguments", arguments);
  return map;
}

MessagePack describe_kernel(const Kernel& kernel) {
  const Shader& shader = kernel.shader;
  MessagePack map = MessagePack::map();
  map.add_text(".name", "main");
  map.add_text(".symbol", "main.kd");
  map.add_number(".tepui_version", kObjectVersion);
  map.add_number(".kernarg_segment_size", shader.argument_bytes());
  map.add_number(".kernarg_segment_align", kEntryBytes);
  map.add_number(".group_segment_fixed_size", shader.interface.shared_size);
  map.add_number(".private_segment_fixed_size", kernel.scratch_bytes);
  map.add_number(".wavefront_size", shader.interface.lanes);
  map.add_number(".sgpr_count", kernel.sgprs);
  map.add_number(".vgpr_count", kernel.vgprs);
  map.add_number(".max_flat_workgroup_size", shader.interface.invocations());
  map.add(".args", describe_arguments(shader));
  map.add_text(".tepui_stage", shader.is_fragment ? "fragment" : "compute");
  if (shader.is_fragment) {
    map.add_number(".tepui_ps_input_addr", shader.pixel_inputs);
    map.add(".tepui_inputs", describe_inputs(shader));
  } else {
    map.add_numbers(".reqd_workgroup_size", shader.interface.workgroup_size);
  }
  if (!kernel.offsets_after_fences.empty()) map.add_numbers(".tepui_after_fences", kernel.offsets_after_fences);
  if (!kernel.printing.messages.empty()) {
    map.add_number(".tepui_record_words", kernel.printing.record_words);
    MessagePack messages = MessagePack::array();
    for (const graphics::Message& message : kernel.printing.messages) messages.push_back(describe_message(message));
    map.add(".tepui_messages", messages);
  }
  return map;
}

MessagePack describe_code_object(const Kernel& kernel) {
  constexpr uint32_t kMetadataVersion[] = {1, 2};
  MessagePack kernels = MessagePack::array();
  kernels.push_back(describe_kernel(kernel));
  MessagePack map = MessagePack::map();
  map.add_text("amdhsa.target", "amdgcn-amd-amdhsa--gfx1030");
  map.add_numbers("amdhsa.version", kMetadataVersion);
  map.add("amdhsa.kernels", kernels);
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
  describe_code_object(kernel).append_to(bytes);
  return bytes;
}

std::string metadata_as_yaml(const Kernel& kernel) {
  return to_yaml(Json::from_msgpack(metadata_as_message_pack(kernel)), 1);
}

}  // namespace tepui::rdna
