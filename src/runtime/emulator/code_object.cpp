#include "runtime/emulator/code_object.hpp"

#include <cstring>

#include "runtime/emulator/bits.hpp"
#include "runtime/emulator/metadata.hpp"
#include "support/elf.hpp"
#include "support/error.hpp"
#include "support/system/files.hpp"
#include "support/text.hpp"

namespace tepui::emulator {
namespace {

using Kind = Argument::Kind;

constexpr unsigned kGfx1030 = 0x36, kMetadataNote = 32;
constexpr uint32_t kMaxLdsBytes = 64 << 10, kMaxScratchBytes = 256 << 10, kMaxArgumentBytes = 16 << 20;
constexpr uint32_t kMaxWorkgroupSize = 1024;
/// Of `.tepui_version`. Objects of version 1 have no such key.
constexpr uint32_t kStrictVersion = 2;
/// For a kernel that recurses or calls through pointers, and so cannot know its own need.
constexpr uint32_t kDynamicStackBytes = 4096;

static_assert(sizeof(KernelDescriptor) == 64);

std::string_view slice(std::string_view bytes, uint64_t offset, uint64_t size, std::string_view what) {
  if (offset > bytes.size() || size > bytes.size() - offset)
    fail("the code object is malformed: {} lies outside it", what);
  return bytes.substr(offset, size);
}

template <class T>
T read(std::string_view bytes, uint64_t offset, std::string_view what) {
  T value;
  std::memcpy(static_cast<void*>(&value), slice(bytes, offset, sizeof value, what).data(), sizeof value);
  return value;
}

template <class T>
std::vector<T> read_all(std::string_view bytes) {
  std::vector<T> values;
  for (size_t at = 0; at + sizeof(T) <= bytes.size(); at += sizeof(T)) values.push_back(read<T>(bytes, at, ""));
  return values;
}

class ElfFile {
 public:
  explicit ElfFile(std::string_view bytes) : bytes_(bytes) {
    const auto header = read<elf::Header>(bytes, 0, "the header");
    if (!bytes.starts_with(elf::kMagic) || header.e_ident.file_class != elf::kClass64 ||
        header.e_machine != elf::kAmdGpu)
      fail("this is not a code object for an AMD GPU");
    if (header.e_flags % 256 != kGfx1030)
      fail("the code object is for processor {:#x}, not gfx1030", header.e_flags % 256);
    if (header.e_type != elf::kSharedObject) fail("the code object is not linked: use ld.lld -shared");
    segments_ = read_all<elf::Segment>(
        slice(bytes, header.e_phoff, header.e_phnum * sizeof(elf::Segment), "the segment table"));
    sections_ = read_all<elf::Section>(
        slice(bytes, header.e_shoff, header.e_shnum * sizeof(elf::Section), "the section table"));
    for (const elf::Section& section : sections_)
      if (section.sh_type == elf::kRelocations && (section.sh_flags & elf::kSectionIsLoaded) != 0 &&
          section.sh_size != 0)
        fail("the code object has dynamic relocations, which are not supported");
  }

  void load_into(Kernel& kernel) const {
    for (const elf::Segment& segment : segments_) {
      if (segment.p_type != elf::kLoadSegment) continue;
      if (segment.p_vaddr > kMaxCodeObjectBytes || segment.p_memsz > kMaxCodeObjectBytes - segment.p_vaddr)
        fail("the code object is past the limit of {} MiB", kMaxCodeObjectBytes >> 20);
      kernel.image.resize(std::max(kernel.image.size(), segment.p_vaddr + segment.p_memsz));
      const auto contents = slice(bytes_, segment.p_offset, std::min(segment.p_filesz, segment.p_memsz), "a segment");
      std::ranges::copy(std::as_bytes(std::span(contents)), kernel.image.data() + segment.p_vaddr);
      if ((segment.p_flags & elf::kSegmentRuns) != 0) kernel.code = {segment.p_vaddr, contents.size()};
    }
  }

  std::optional<Extent> symbol(const std::string& name) const {
    const std::string_view terminated(name.c_str(), name.size() + 1);
    for (const elf::Section& section : sections_) {
      if ((section.sh_type != elf::kDynamicSymbolTable && section.sh_type != elf::kSymbolTable) ||
          section.sh_link >= sections_.size())
        continue;
      const std::string_view names = contents_of(sections_[section.sh_link]);
      for (const elf::Symbol& symbol : read_all<elf::Symbol>(contents_of(section)))
        if (symbol.st_name < names.size() && names.substr(symbol.st_name).starts_with(terminated))
          return Extent{symbol.st_value, symbol.st_size};
    }
    return std::nullopt;
  }

  Metadata metadata() const {
    const auto padded = [](uint64_t size) { return (size + 3) / 4 * 4; };
    for (const elf::Section& section : sections_) {
      const std::string_view notes = section.sh_type == elf::kNotes ? contents_of(section) : "";
      for (uint64_t at = 0; at < notes.size();) {
        const auto note = read<elf::Note>(notes, at, "a note");
        at += sizeof note + padded(note.n_namesz);
        if (note.n_type == kMetadataNote) return parse_metadata(slice(notes, at, note.n_descsz, "the metadata"));
        at += padded(note.n_descsz);
      }
    }
    fail("the code object has no metadata");
  }

 private:
  std::string_view contents_of(const elf::Section& section) const {
    return slice(bytes_, section.sh_offset, section.sh_size, "a section");
  }

  std::string_view bytes_;
  std::vector<elf::Segment> segments_;
  std::vector<elf::Section> sections_;
};

const Metadata& choose_kernel(const Metadata& metadata, std::string_view name) {
  const std::vector<Metadata>& kernels = metadata["amdhsa.kernels"].children;
  if (kernels.empty()) fail("the code object has no kernel");
  std::string names;
  for (const Metadata& kernel : kernels) {
    if (name.empty() ? kernels.size() == 1 : kernel[".name"].text == name) return kernel;
    append_to_list(names, kernel[".name"].text);
  }
  fail("choose one of the code object's kernels with --entry: {}", names);
}

struct KindInfo {
  std::string_view name;
  Kind kind;
  uint32_t bytes;  ///< For each element, or 0 for any number.
};
constexpr KindInfo kKinds[] = {
    {"buffer", Kind::Buffer, 16},   {"texel_buffer", Kind::TexelBuffer, 16},    {"image", Kind::Image, 32},
    {"sampler", Kind::Sampler, 16}, {"push_constants", Kind::PushConstants, 0}, {"group_counts", Kind::GroupCounts, 12},
    {"tables", Kind::Tables, 16},   {"global_buffer", Kind::Pointer, 8},        {"by_value", Kind::Value, 0},
    {"hidden", Kind::Hidden, 0}};

Argument read_argument(const Metadata& entry, uint32_t argument_bytes) {
  const std::string& kind = entry[entry[".tepui_kind"].present ? ".tepui_kind" : ".value_kind"].text;
  const bool hidden = kind.starts_with("hidden_");
  const KindInfo* info = std::ranges::find(kKinds, hidden ? "hidden" : std::string_view(kind), &KindInfo::name);
  if (info == std::end(kKinds)) fail("arguments of the kind '{}' are not supported", kind);

  using analyses::ScalarKind;
  const auto flag = [&](std::string_view key) { return entry[key].number != 0; };
  const std::string& sampled = entry[".tepui_sampled"].text;
  Argument argument = {info->kind,
                       hidden ? kind : entry[".name"].text,
                       entry[".offset"].word(),
                       entry[".size"].word(),
                       entry[".tepui_set"].word(),
                       entry[".tepui_binding"].word(),
                       std::max(entry[".tepui_count"].word(), 1U),
                       flag(".tepui_storage"),
                       {std::clamp(entry[".tepui_dimensions"].word(), 1U, 3U), flag(".tepui_cube"),
                        flag(".tepui_arrayed"), flag(".tepui_multisampled"), flag(".tepui_depth"),
                        sampled == "int"    ? ScalarKind::Sint
                        : sampled == "uint" ? ScalarKind::Uint
                                            : ScalarKind::Float,
                        entry[".tepui_format"].word()}};
  if (uint64_t{argument.offset} + argument.size > argument_bytes ||
      uint64_t{info->bytes} * argument.count > argument.size)
    fail("the code object is malformed: the argument at offset {} does not fit", argument.offset);
  return argument;
}

void read_arguments(const Metadata& metadata, Kernel& kernel) {
  uint32_t pointers = 0;
  for (const Metadata& entry : metadata[".args"].children) {
    Argument& argument = kernel.arguments.emplace_back(read_argument(entry, kernel.descriptor.argument_bytes));
    if (argument.kind == Kind::Pointer) argument.binding = pointers++;
  }
}

void read_messages(const Metadata& metadata, graphics::Printing& printing) {
  printing.record_words = metadata[".tepui_record_words"].word();
  for (const Metadata& entry : metadata[".tepui_messages"].children) {
    graphics::Message& message = printing.messages.emplace_back(graphics::Message{entry[".text"].text});
    uint64_t words = graphics::Message::kHeaderWords;
    for (const Metadata& argument : entry[".arguments"].children) {
      message.arguments.push_back({argument[".wide"].number != 0, argument[".components"].word()});
      words += uint64_t{message.arguments.back().components} * (message.arguments.back().is_wide ? 2 : 1);
    }
    if (words > printing.record_words) fail("the code object is malformed: a message does not fit in its record");
  }
}

void read_resources(const Metadata& metadata, Kernel& kernel) {
  const KernelDescriptor& descriptor = kernel.descriptor;
  if (descriptor.lds_bytes > kMaxLdsBytes || descriptor.scratch_bytes > kMaxScratchBytes ||
      descriptor.argument_bytes > kMaxArgumentBytes)
    fail("the kernel is past a limit: {} bytes of LDS, {} of scratch a lane, or {} of arguments", kMaxLdsBytes,
         kMaxScratchBytes, kMaxArgumentBytes);
  kernel.scratch_bytes =
      descriptor.scratch_bytes + (metadata[".uses_dynamic_stack"].number != 0 ? kDynamicStackBytes : 0);
  kernel.wave_size = bit(descriptor.properties, 10) ? 32 : 64;
  // The descriptor rounds up, and the metadata is exact.
  kernel.vgprs = (Field{5, 0}.of(descriptor.resources1) + 1) * (kernel.wave_size == 32 ? 8 : 4);
  if (metadata[".vgpr_count"].present) kernel.vgprs = std::min(kernel.vgprs, metadata[".vgpr_count"].word());
  kernel.sgprs = metadata[".sgpr_count"].word();
}

void read_workgroup_size(const Metadata& metadata, Kernel& kernel) {
  const std::vector<Metadata>& sides = metadata[".reqd_workgroup_size"].children;
  std::array<uint32_t, 3>& size = kernel.workgroup_size;
  size = {metadata[".max_flat_workgroup_size"].word(), 1, 1};
  if (sides.size() == size.size()) size = {sides[0].word(), sides[1].word(), sides[2].word()};
  if (std::ranges::min(size) == 0 || std::ranges::max(size) > kMaxWorkgroupSize ||
      size[0] * size[1] * size[2] > kMaxWorkgroupSize)
    fail("a workgroup of {}x{}x{} is empty or past the limit of {}", size[0], size[1], size[2], kMaxWorkgroupSize);
}

}  // namespace

Kernel load_kernel(std::string_view bytes, std::string_view name) {
  const ElfFile file(bytes);
  const Metadata all_metadata = file.metadata();
  const Metadata& metadata = choose_kernel(all_metadata, name);
  Kernel kernel = {metadata[".name"].text};
  const uint32_t version = metadata[".tepui_version"].word();
  if (version > kStrictVersion)
    fail("the code object has version {}, and this Tepui reads up to version {}", version, kStrictVersion);
  kernel.is_strict = version == kStrictVersion;
  file.load_into(kernel);

  const std::optional<Extent> descriptor = file.symbol(metadata[".symbol"].text);
  if (!descriptor) fail("the code object lacks the symbol '{}'", metadata[".symbol"].text);
  kernel.descriptor = read<KernelDescriptor>(bytes_of(kernel.image), descriptor->offset, "the kernel's descriptor");
  kernel.entry = descriptor->offset + kernel.descriptor.entry_offset;
  if (kernel.entry - kernel.code.offset >= kernel.code.size || kernel.entry % 256 != 0 || kernel.code.offset % 4 != 0)
    fail("the code object is malformed: the entry point is not an aligned place in its code");
  kernel.tables = file.symbol(kernel.name + ".tables").value_or(Extent());
  slice(bytes_of(kernel.image), kernel.tables.offset, kernel.tables.size, "the symbol of its tables");

  for (const Metadata& offset : metadata[".tepui_after_fences"].children)
    kernel.offsets_after_fences.push_back(offset.word());
  std::ranges::sort(kernel.offsets_after_fences);

  read_resources(metadata, kernel);
  read_arguments(metadata, kernel);
  read_messages(metadata, kernel.printing);
  kernel.is_fragment = metadata[".tepui_stage"].text == "fragment";
  if (!kernel.is_fragment) read_workgroup_size(metadata, kernel);
  kernel.pixel_inputs = metadata[".tepui_ps_input_addr"].word();
  for (const Metadata& input : metadata[".tepui_inputs"].children) {
    Attribute& attribute = kernel.attributes.emplace_back(Attribute{.is_float = input[".integer"].number == 0});
    if (!input[".built_in"].present) attribute.location = input[".location"].word();
  }
  return kernel;
}

}  // namespace tepui::emulator
