// The two forms of a compiled kernel: a linked HSA code object, and its assembly text.
#include <cstring>

#include "support/elf.hpp"
#include "support/format.hpp"
#include "targets/rdna/metadata.hpp"

namespace tepui::rdna {
namespace {

constexpr uint32_t kCodeEnd = 0xbf9f0000, kPrefetchedBytes = 192, kPage = 4096;
constexpr uint32_t kOsAbi = 64, kAbiVersion = 3, kGfx1030 = 0x36, kMetadataNote = 32;

struct Descriptor {
  uint32_t shared_bytes, scratch_bytes, argument_bytes, reserved = 0;
  int64_t entry_offset = 0;
  uint32_t more_reserved[6] = {};
  uint32_t resources[2] = {};
  uint32_t properties = 0, unused = 0;
};
static_assert(sizeof(Descriptor) == 64);

/// A field of the descriptor's last three words, and the assembler's name for it.
struct Setting {
  const char* name;
  uint32_t word, shift, value;
};

std::array<Setting, 16> settings_of(const Kernel& kernel) {
  const Shader& shader = kernel.shader;
  const bool has_scratch = kernel.scratch_bytes != 0;
  return {{{"float_denorm_mode_32", 0, 16, 3},
           {"float_denorm_mode_16_64", 0, 18, 3},
           {"dx10_clamp", 0, 21, 1},
           {"ieee_mode", 0, 23, 0},
           {"workgroup_processor_mode", 0, 29, shader.spans_processor()},
           {"memory_ordered", 0, 30, 1},
           {"system_sgpr_private_segment_wavefront_offset", 1, 0, has_scratch},
           {"user_sgpr_count", 1, 1, has_scratch ? 4U : 2U},
           {"system_sgpr_workgroup_id_x", 1, 7, shader.uses_group_id[0]},
           {"system_sgpr_workgroup_id_y", 1, 8, shader.uses_group_id[1]},
           {"system_sgpr_workgroup_id_z", 1, 9, shader.uses_group_id[2]},
           {"system_sgpr_workgroup_info", 1, 10, shader.uses_group_info},
           {"system_vgpr_workitem_id", 1, 11, shader.local_ids - 1},
           {"user_sgpr_kernarg_segment_ptr", 2, 3, 1},
           {"user_sgpr_flat_scratch_init", 2, 5, has_scratch},
           {"wavefront_size32", 2, 10, shader.interface.lanes == 32}}};
}

Descriptor descriptor_of(const Kernel& kernel) {
  const Shader& shader = kernel.shader;
  Descriptor descriptor = {shader.interface.shared_size, kernel.scratch_bytes, shader.argument_bytes()};
  descriptor.resources[0] = (kernel.vgprs - 1) / (256 / shader.interface.lanes);
  for (const Setting& setting : settings_of(kernel))
    (setting.word < 2 ? descriptor.resources[setting.word] : descriptor.properties) |= setting.value << setting.shift;
  return descriptor;
}

size_t padding_words(const Kernel& kernel) {
  return (kernel.code.size() + kPrefetchedBytes / 4 + 15) / 16 * 16 - kernel.code.size();
}

template <class T>
std::string_view bytes_of(const T& object) {
  return {reinterpret_cast<const char*>(&object), sizeof(object)};
}
std::string_view bytes_of(const std::vector<uint32_t>& words) {
  return {reinterpret_cast<const char*>(words.data()), 4 * words.size()};
}

enum Section : uint16_t {
  kNull,
  kNote,
  kDynamicSymbols,
  kHash,
  kStrings,
  kData,
  kText,
  kDynamic,
  kSymbols,
  kLocalStrings,
  kSections
};
constexpr char kNames[] =
    "\0.note\0.dynsym\0.hash\0.dynstr\0.rodata\0.text\0.dynamic\0.symtab\0.strtab\0main\0main.kd\0main.tables";
constexpr uint32_t kSegments = 5, kSymbolCount = 4;

uint32_t name_offset(std::string_view name) {
  return static_cast<uint32_t>(std::string_view(kNames, sizeof(kNames)).find(std::string(name) + '\0'));
}

class ElfWriter {
 public:
  std::string write(const Kernel& kernel) {
    const std::string metadata = metadata_as_message_pack(kernel);
    constexpr char kOwner[8] = "AMDGPU";
    const elf::Note note = {7, static_cast<uint32_t>(metadata.size()), kMetadataNote};
    add(kNote, ".note", elf::kNotes, elf::kSectionIsLoaded, 4,
        {bytes_of(note), bytes_of(kOwner), metadata, std::string(-metadata.size() % 4, '\0')});
    std::array<elf::Symbol, kSymbolCount> symbols = {};
    add(kDynamicSymbols, ".dynsym", elf::kDynamicSymbolTable, elf::kSectionIsLoaded, 8, {bytes_of(symbols)});
    // One bucket, and a chain through all the symbols.
    constexpr uint32_t kHashTable[] = {1, kSymbolCount, 1, 0, 2, 3, 0};
    add(kHash, ".hash", elf::kHashTable, elf::kSectionIsLoaded, 4, {bytes_of(kHashTable)});
    add(kStrings, ".dynstr", elf::kStringTable, elf::kSectionIsLoaded, 1, {bytes_of(kNames)});
    Descriptor descriptor = descriptor_of(kernel);
    const std::string_view tables = bytes_of(kernel.shader.interface.tables);
    add(kData, ".rodata", elf::kProgramBits, elf::kSectionIsLoaded, 64, {bytes_of(descriptor), tables});
    page_shift_ += kPage;
    add(kText, ".text", elf::kProgramBits, elf::kSectionIsLoaded | elf::kSectionRuns, 256,
        {bytes_of(kernel.code), bytes_of(std::vector(padding_words(kernel), kCodeEnd))});
    page_shift_ += kPage;
    const elf::DynamicEntry dynamic[] = {{elf::DynamicTag::Symbols, address(kDynamicSymbols)},
                                         {elf::DynamicTag::SymbolBytes, sizeof(elf::Symbol)},
                                         {elf::DynamicTag::Strings, address(kStrings)},
                                         {elf::DynamicTag::StringBytes, sizeof(kNames)},
                                         {elf::DynamicTag::Hash, address(kHash)},
                                         {elf::DynamicTag::End, 0}};
    add(kDynamic, ".dynamic", elf::kDynamicTable, elf::kSectionIsLoaded | elf::kSectionIsWritten, 8,
        {bytes_of(dynamic)});

    const auto symbol = [&](std::string_view name, uint8_t type, Section section, size_t offset, size_t size) {
      return elf::Symbol{name_offset(name), type, elf::kProtected, section, address(section) + offset, size};
    };
    symbols = {elf::Symbol(), symbol("main", elf::kGlobalFunction, kText, 0, 4 * kernel.code.size()),
               symbol("main.kd", elf::kGlobalObject, kData, 0, sizeof(descriptor)),
               symbol("main.tables", elf::kGlobalObject, kData, sizeof(descriptor), tables.size())};
    add(kSymbols, ".symtab", elf::kSymbolTable, 0, 8, {bytes_of(symbols)});
    add(kLocalStrings, ".strtab", elf::kStringTable, 0, 1, {bytes_of(kNames)});
    file_.resize((file_.size() + 7) / 8 * 8);
    descriptor.entry_offset = static_cast<int64_t>(address(kText) - address(kData));
    overwrite(sections_[kDynamicSymbols].sh_offset, bytes_of(symbols));
    overwrite(sections_[kData].sh_offset, bytes_of(descriptor));
    write_headers();
    return std::move(file_);
  }

 private:
  uint64_t address(Section section) const { return sections_[section].sh_addr; }
  void overwrite(size_t offset, std::string_view bytes) { std::memcpy(&file_[offset], bytes.data(), bytes.size()); }

  void add(Section section, std::string_view name, uint32_t type, uint64_t flags, size_t alignment,
           List<std::string_view> contents) {
    const size_t start = (file_.size() + alignment - 1) / alignment * alignment;
    file_.resize(start);
    for (const std::string_view bytes : contents) file_ += bytes;
    const bool has_symbols = type == elf::kSymbolTable || type == elf::kDynamicSymbolTable;
    const Section link = type == elf::kSymbolTable                                        ? kLocalStrings
                         : type == elf::kDynamicSymbolTable || type == elf::kDynamicTable ? kStrings
                         : type == elf::kHashTable                                        ? kDynamicSymbols
                                                                                          : kNull;
    const size_t entry_size = has_symbols                  ? sizeof(elf::Symbol)
                              : type == elf::kDynamicTable ? sizeof(elf::DynamicEntry)
                              : type == elf::kHashTable    ? 4
                                                           : 0;
    sections_[section] = {
        name_offset(name), type,      flags,     flags ? start + page_shift_ : 0, start, file_.size() - start, link,
        has_symbols,       alignment, entry_size};
  }

  void write_headers() {
    const auto segment = [&](uint32_t type, uint32_t flags, Section section) {
      const elf::Section& of = sections_[section];
      return elf::Segment{type,       flags,      of.sh_offset, of.sh_addr,
                          of.sh_addr, of.sh_size, of.sh_size,   type == elf::kLoadSegment ? kPage : of.sh_addralign};
    };
    const uint64_t read_only = sections_[kData].sh_offset + sections_[kData].sh_size;
    const elf::Segment segments[kSegments] = {
        {elf::kLoadSegment, elf::kSegmentIsRead, 0, 0, 0, read_only, read_only, kPage},
        segment(elf::kLoadSegment, elf::kSegmentIsRead | elf::kSegmentRuns, kText),
        segment(elf::kLoadSegment, elf::kSegmentIsRead | elf::kSegmentIsWritten, kDynamic),
        segment(elf::kDynamicSegment, elf::kSegmentIsRead | elf::kSegmentIsWritten, kDynamic),
        segment(elf::kNoteSegment, elf::kSegmentIsRead, kNote)};
    const elf::Header header = {{.os_abi = kOsAbi, .abi_version = kAbiVersion},
                                elf::kSharedObject,
                                elf::kAmdGpu,
                                elf::kVersion,
                                0,
                                sizeof(elf::Header),
                                file_.size(),
                                kGfx1030,
                                sizeof(elf::Header),
                                sizeof(elf::Segment),
                                kSegments,
                                sizeof(elf::Section),
                                kSections,
                                kLocalStrings};
    file_ += bytes_of(sections_);
    overwrite(0, bytes_of(header));
    overwrite(sizeof(header), bytes_of(segments));
  }

  std::string file_ = std::string(sizeof(elf::Header) + kSegments * sizeof(elf::Segment), '\0');
  std::array<elf::Section, kSections> sections_ = {};
  uint64_t page_shift_ = 0;  ///< Gives each segment pages of its own without padding the file.
};

}  // namespace

std::string code_object(const Kernel& kernel) { return ElfWriter().write(kernel); }

std::string assembly_file(const Kernel& kernel) {
  const Shader& shader = kernel.shader;
  std::string text =
      format("// llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx1030 -mattr=+wavefrontsize{}\n", shader.interface.lanes);
  text += "\t.text\n\t.globl main\n\t.protected main\n\t.type main,@function\n\t.p2align 8\nmain:\n";
  for (const Instruction& instruction : kernel.instructions)
    text += format("{}{}\n", instruction.mnemonic == Mnemonic::label ? "" : "\t", to_string(instruction));
  text += format("\t.size main, .-main\n\t.fill {}, 4, {:#x}\n\n\t.rodata\n\t.p2align 6\n\t.amdhsa_kernel main\n",
                 padding_words(kernel), kCodeEnd);
  const auto directive = [&](std::string_view name, uint32_t value) {
    text += format("\t\t.amdhsa_{} {}\n", name, value);
  };
  directive("group_segment_fixed_size", shader.interface.shared_size);
  directive("private_segment_fixed_size", kernel.scratch_bytes);
  directive("kernarg_size", shader.argument_bytes());
  directive("next_free_vgpr", kernel.vgprs);
  // The hardware ignores the count of SGPRs, and its field should be zero.
  for (const char* name : {"next_free_sgpr", "reserve_vcc", "reserve_flat_scratch"}) directive(name, 0);
  for (const Setting& setting : settings_of(kernel)) directive(setting.name, setting.value);
  text += "\t.end_amdhsa_kernel\n\t.globl main.tables\n\t.type main.tables,@object\nmain.tables:\n";
  for (const uint32_t word : shader.interface.tables) text += format("\t.long {:#x}\n", word);
  return text +
         format("\t.size main.tables, .-main.tables\n\n\t.amdgpu_metadata\n---\n{}\n...\n\t.end_amdgpu_metadata\n",
                metadata_as_yaml(kernel));
}

}  // namespace tepui::rdna
