#include "targets/rdna/metadata.hpp"

#include "support/format.hpp"

namespace tepui::rdna {
namespace {

/// Tells which of the hardware's rules the code keeps. docs/gfx1030.md lists the versions.
constexpr uint32_t kObjectVersion = 2;

/// Writes MessagePack, or the same as YAML in its flow style.
class Writer {
 public:
  explicit Writer(bool is_text) : is_text_(is_text) {}
  std::string finish() { return std::move(out_); }

  void begin(bool is_map) {
    separate();
    if (is_text_)
      out_ += is_map ? '{' : '[';
    else
      tagged(is_map ? 0xdf : 0xdd, 0);
    open_.push_back({is_map, out_.size()});
  }
  void begin(std::string_view key, bool is_map) { value(key), begin(is_map); }

  void end() {
    const Open closed = open_.back();
    open_.pop_back();
    if (is_text_) return void(out_ += closed.is_map ? '}' : ']');
    const uint32_t count = closed.is_map ? closed.items / 2 : closed.items;
    for (size_t i = 0; i < 4; ++i) out_[closed.start - 1 - i] = static_cast<char>(count >> 8 * i);
  }

  void value(uint32_t number) {
    separate();
    if (is_text_)
      out_ += std::to_string(number);
    else if (number < 0x80)
      out_ += static_cast<char>(number);
    else
      tagged(0xce, number);
  }
  void value(bool truth) {
    separate();
    out_ += is_text_ ? (truth ? "true" : "false") : (truth ? "\xc3" : "\xc2");
  }
  void value(const char* text) { value(std::string_view(text)); }
  void value(std::string_view text) {
    const bool is_key = open_.back().is_map && open_.back().items % 2 == 0;
    separate();
    if (!is_text_) {
      if (text.size() < 32)
        out_ += static_cast<char>(0xa0 + text.size());
      else
        tagged(0xdb, static_cast<uint32_t>(text.size()));
      return void(out_ += text);
    }
    if (is_key) return void(out_ += text);
    // The assembler reads its own syntax first, so anything that it might take for that is escaped.
    out_ += "!str \"";
    for (const char letter : text) {
      const bool is_plain = std::isalnum(static_cast<unsigned char>(letter)) || letter == '_' || letter == '.' ||
                            letter == ' ' || letter < 0;
      out_ += is_plain ? std::string(1, letter) : format("\\x{:02x}", letter);
    }
    out_ += '"';
  }
  template <class T>
  void entry(std::string_view key, const T& content) {
    value(key), value(content);
  }

 private:
  struct Open {
    bool is_map;
    size_t start;
    uint32_t items = 0;
  };

  void tagged(uint32_t tag, uint32_t number) {
    for (const uint32_t byte : {tag, number >> 24, number >> 16, number >> 8, number}) out_ += static_cast<char>(byte);
  }
  void separate() {
    if (open_.empty()) return;
    const uint32_t index = open_.back().items++;
    if (is_text_ && index != 0)
      out_ += open_.back().is_map && index % 2 ? ": " : ",\n" + std::string(2 * open_.size(), ' ');
  }

  bool is_text_;
  std::string out_;
  std::vector<Open> open_;
};

void begin_argument(Writer& out, const char* kind, std::string_view name, uint32_t offset, uint32_t size) {
  out.begin(true);
  out.entry(".name", name.empty() ? kind : name);
  out.entry(".offset", offset);
  out.entry(".size", size);
  out.entry(".value_kind", "by_value");
  out.entry(".tepui_kind", kind);
}

void write_arguments(Writer& out, const Shader& shader) {
  static constexpr const char* kKinds[] = {"buffer", "texel_buffer", "image", "sampler"};
  const auto plain = [&](const char* kind, uint32_t offset, uint32_t size) {
    if (size != 0) begin_argument(out, kind, {}, offset, size), out.end();
  };
  out.begin(".args", false);
  plain("push_constants", 0, shader.interface.push_constant_size);
  plain("group_counts", shader.group_counts_offset(), shader.uses_group_counts ? 12 : 0);
  plain("tables", shader.tables_offset(), shader.interface.tables.empty() ? 0 : kEntryBytes);
  for (const Binding& binding : shader.bindings) {
    begin_argument(out, kKinds[static_cast<size_t>(binding.kind)], binding.name, shader.entry_offset(binding.first),
                   binding.count * binding.entries_each() * kEntryBytes);
    out.entry(".tepui_set", binding.set);
    out.entry(".tepui_binding", binding.binding);
    out.entry(".tepui_count", binding.count);
    if (binding.kind != Binding::Kind::Sampler) out.entry(".tepui_storage", binding.is_storage);
    if (binding.kind == Binding::Kind::Image || binding.kind == Binding::Kind::TexelBuffer) {
      out.entry(".tepui_dimensions", binding.image.dimensions);
      out.entry(".tepui_cube", binding.image.cube);
      out.entry(".tepui_arrayed", binding.image.arrayed);
      out.entry(".tepui_multisampled", binding.image.multisampled);
      out.entry(".tepui_depth", binding.image.depth);
      out.entry(".tepui_sampled", binding.image.sampled);
      out.entry(".tepui_format", binding.image.format);
    }
    out.end();
  }
  out.end();
}

void write_stage(Writer& out, const Shader& shader) {
  out.entry(".tepui_stage", shader.is_fragment ? "fragment" : "compute");
  if (!shader.is_fragment) {
    out.begin(".reqd_workgroup_size", false);
    for (const uint32_t size : shader.interface.workgroup_size) out.value(size);
    return out.end();
  }
  out.entry(".tepui_ps_input_addr", shader.pixel_inputs);
  out.begin(".tepui_inputs", false);
  for (const Attribute& attribute : shader.attributes) {
    out.begin(true);
    out.entry(attribute.is_built_in ? ".built_in" : ".location", attribute.location);
    out.entry(".flat", attribute.is_flat);
    out.entry(".integer", attribute.is_integer);
    out.end();
  }
  out.end();
}

void write_messages(Writer& out, const graphics::Printing& printing) {
  out.entry(".tepui_record_words", printing.record_words);
  out.begin(".tepui_messages", false);
  for (const graphics::Message& message : printing.messages) {
    out.begin(true);
    out.entry(".text", std::string_view(message.text));
    out.begin(".arguments", false);
    for (const graphics::Message::Argument& argument : message.arguments) {
      out.begin(true);
      out.entry(".wide", argument.is_wide);
      out.entry(".components", argument.components);
      out.end();
    }
    out.end();
    out.end();
  }
  out.end();
}

std::string write(const Kernel& kernel, bool is_text) {
  const Shader& shader = kernel.shader;
  Writer out(is_text);
  out.begin(true);
  out.entry("amdhsa.target", "amdgcn-amd-amdhsa--gfx1030");
  out.begin("amdhsa.version", false);
  for (const uint32_t part : {1U, 2U}) out.value(part);
  out.end();
  out.begin("amdhsa.kernels", false);
  out.begin(true);
  out.entry(".name", "main");
  out.entry(".symbol", "main.kd");
  out.entry(".tepui_version", kObjectVersion);
  out.entry(".kernarg_segment_size", shader.argument_bytes());
  out.entry(".kernarg_segment_align", kEntryBytes);
  out.entry(".group_segment_fixed_size", shader.interface.shared_size);
  out.entry(".private_segment_fixed_size", kernel.scratch_bytes);
  out.entry(".wavefront_size", shader.interface.lanes);
  out.entry(".sgpr_count", kernel.sgprs);
  out.entry(".vgpr_count", kernel.vgprs);
  out.entry(".max_flat_workgroup_size", shader.interface.invocations());
  write_arguments(out, shader);
  write_stage(out, shader);
  if (!kernel.offsets_after_fences.empty()) {
    out.begin(".tepui_after_fences", false);
    for (const uint32_t offset : kernel.offsets_after_fences) out.value(offset);
    out.end();
  }
  if (!kernel.printing.messages.empty()) write_messages(out, kernel.printing);
  for (int level = 0; level < 3; ++level) out.end();
  return out.finish();
}

}  // namespace

std::string metadata_as_message_pack(const Kernel& kernel) { return write(kernel, false); }
std::string metadata_as_yaml(const Kernel& kernel) { return write(kernel, true); }

}  // namespace tepui::rdna
