#include "targets/rdna/metadata.hpp"

#include <nlohmann/json.hpp>

#include "support/format.hpp"
#include "targets/rdna/message_pack.hpp"

namespace tepui::rdna {
namespace {

using Json = nlohmann::ordered_json;
using Writer = MessagePackWriter;

/// Tells which of the hardware's rules the code keeps. docs/gfx1030.md lists the versions.
constexpr uint32_t kObjectVersion = 2;

template <class Numbers>
void add_numbers(Writer& out, std::string_view key, const Numbers& numbers) {
  out.add(key);
  out.add_array([&] {
    for (const uint32_t number : numbers) out.add(number);
  });
}

/// Adds an array with a map for each element.
template <class Elements, class Describe>
void add_maps(Writer& out, std::string_view key, const Elements& elements, Describe describe) {
  out.add(key);
  out.add_array([&] {
    for (const auto& element : elements) out.add_map([&] { describe(element); });
  });
}

void describe_argument(Writer& out, std::string_view kind, std::string_view name, uint32_t offset, uint32_t size) {
  out.add_entry(".name", name.empty() ? kind : name);
  out.add_entry(".offset", offset);
  out.add_entry(".size", size);
  out.add_entry(".value_kind", "by_value");
  out.add_entry(".tepui_kind", kind);
}

void describe_binding(Writer& out, const Binding& binding, const Shader& shader) {
  static constexpr std::string_view kKinds[] = {"buffer", "texel_buffer", "image", "sampler"};
  const uint32_t size = binding.count * binding.entries_each() * kEntryBytes;
  describe_argument(out, kKinds[static_cast<size_t>(binding.kind)], binding.name, shader.entry_offset(binding.first),
                    size);
  out.add_entry(".tepui_set", binding.set);
  out.add_entry(".tepui_binding", binding.binding);
  out.add_entry(".tepui_count", binding.count);
  if (binding.kind != Binding::Kind::Sampler) out.add_entry(".tepui_storage", binding.is_storage);
  if (binding.kind == Binding::Kind::Image || binding.kind == Binding::Kind::TexelBuffer) {
    out.add_entry(".tepui_dimensions", binding.image.dimensions);
    out.add_entry(".tepui_cube", binding.image.cube);
    out.add_entry(".tepui_arrayed", binding.image.arrayed);
    out.add_entry(".tepui_multisampled", binding.image.multisampled);
    out.add_entry(".tepui_depth", binding.image.depth);
    out.add_entry(".tepui_sampled", binding.image.sampled);
    out.add_entry(".tepui_format", binding.image.format);
  }
}

void describe_arguments(Writer& out, const Shader& shader) {
  constexpr uint32_t kGroupCountsBytes = 3 * sizeof(uint32_t);
  const auto add_unnamed = [&](std::string_view kind, uint32_t offset, uint32_t size) {
    out.add_map([&] { describe_argument(out, kind, {}, offset, size); });
  };
  if (shader.interface.push_constant_size != 0) add_unnamed("push_constants", 0, shader.interface.push_constant_size);
  if (shader.uses_group_counts) add_unnamed("group_counts", shader.group_counts_offset(), kGroupCountsBytes);
  if (!shader.interface.tables.empty()) add_unnamed("tables", shader.tables_offset(), kEntryBytes);
  for (const Binding& binding : shader.bindings) out.add_map([&] { describe_binding(out, binding, shader); });
}

void describe_inputs(Writer& out, const Shader& shader) {
  out.add_entry(".tepui_ps_input_addr", shader.pixel_inputs);
  add_maps(out, ".tepui_inputs", shader.attributes, [&](const Attribute& attribute) {
    out.add_entry(attribute.is_built_in ? ".built_in" : ".location", attribute.location);
    out.add_entry(".flat", attribute.is_flat);
    out.add_entry(".integer", attribute.is_integer);
  });
}

void describe_printing(Writer& out, const graphics::Printing& printing) {
  out.add_entry(".tepui_record_words", printing.record_words);
  add_maps(out, ".tepui_messages", printing.messages, [&](const graphics::Message& message) {
    out.add_entry(".text", message.text);
    add_maps(out, ".arguments", message.arguments, [&](const graphics::Message::Argument& argument) {
      out.add_entry(".wide", argument.is_wide);
      out.add_entry(".components", argument.components);
    });
  });
}

void describe_kernel(Writer& out, const Kernel& kernel) {
  const Shader& shader = kernel.shader;
  out.add_entry(".name", "main");
  out.add_entry(".symbol", "main.kd");
  out.add_entry(".tepui_version", kObjectVersion);
  out.add_entry(".kernarg_segment_size", shader.argument_bytes());
  out.add_entry(".kernarg_segment_align", kEntryBytes);
  out.add_entry(".group_segment_fixed_size", shader.interface.shared_size);
  out.add_entry(".private_segment_fixed_size", kernel.scratch_bytes);
  out.add_entry(".wavefront_size", shader.interface.lanes);
  out.add_entry(".sgpr_count", kernel.sgprs);
  out.add_entry(".vgpr_count", kernel.vgprs);
  out.add_entry(".max_flat_workgroup_size", shader.interface.invocations());
  out.add(".args");
  out.add_array([&] { describe_arguments(out, shader); });
  out.add_entry(".tepui_stage", shader.is_fragment ? "fragment" : "compute");
  if (shader.is_fragment)
    describe_inputs(out, shader);
  else
    add_numbers(out, ".reqd_workgroup_size", shader.interface.workgroup_size);
  if (!kernel.offsets_after_fences.empty()) add_numbers(out, ".tepui_after_fences", kernel.offsets_after_fences);
  if (!kernel.printing.messages.empty()) describe_printing(out, kernel.printing);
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
  constexpr uint32_t kMetadataVersion[] = {1, 2};
  Writer out;
  out.add_map([&] {
    out.add_entry("amdhsa.target", "amdgcn-amd-amdhsa--gfx1030");
    add_numbers(out, "amdhsa.version", kMetadataVersion);
    out.add("amdhsa.kernels");
    out.add_array([&] { out.add_map([&] { describe_kernel(out, kernel); }); });
  });
  return out.take_bytes();
}

std::string metadata_as_yaml(const Kernel& kernel) {
  return to_yaml(Json::from_msgpack(metadata_as_message_pack(kernel)), 1);
}

}  // namespace tepui::rdna
