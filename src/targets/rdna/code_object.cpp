// The two forms of a compiled kernel: a linked HSA code object, and its assembly text.
#include <elf.h>

#include <cstring>

#include "support/format.hpp"
#include "targets/rdna/metadata.hpp"

namespace tepui::rdna {
namespace {

constexpr uint32_t kCodeEnd = 0xbf9f0000, kPrefetchedBytes = 192, kPage = 4096;
constexpr uint32_t kMachine = 224, kOsAbi = 64, kAbiVersion = 3, kGfx1030 = 0x36, kMetadataNote = 32;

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
    const Elf64_Nhdr note = {7, static_cast<uint32_t>(metadata.size()), kMetadataNote};
    add(kNote, ".note", SHT_NOTE, SHF_ALLOC, 4,
        {bytes_of(note), bytes_of(kOwner), metadata, std::string(-metadata.size() % 4, '\0')});
    std::array<Elf64_Sym, kSymbolCount> symbols = {};
    add(kDynamicSymbols, ".dynsym", SHT_DYNSYM, SHF_ALLOC, 8, {bytes_of(symbols)});
    // One bucket, and a chain through all the symbols.
    constexpr uint32_t kHashTable[] = {1, kSymbolCount, 1, 0, 2, 3, 0};
    add(kHash, ".hash", SHT_HASH, SHF_ALLOC, 4, {bytes_of(kHashTable)});
    add(kStrings, ".dynstr", SHT_STRTAB, SHF_ALLOC, 1, {bytes_of(kNames)});
    Descriptor descriptor = descriptor_of(kernel);
    const std::string_view tables = bytes_of(kernel.shader.interface.tables);
    add(kData, ".rodata", SHT_PROGBITS, SHF_ALLOC, 64, {bytes_of(descriptor), tables});
    page_shift_ += kPage;
    add(kText, ".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, 256,
        {bytes_of(kernel.code), bytes_of(std::vector(padding_words(kernel), kCodeEnd))});
    page_shift_ += kPage;
    const Elf64_Dyn dynamic[] = {{DT_SYMTAB, {address(kDynamicSymbols)}},
                                 {DT_SYMENT, {sizeof(Elf64_Sym)}},
                                 {DT_STRTAB, {address(kStrings)}},
                                 {DT_STRSZ, {sizeof(kNames)}},
                                 {DT_HASH, {address(kHash)}},
                                 {DT_NULL, {0}}};
    add(kDynamic, ".dynamic", SHT_DYNAMIC, SHF_ALLOC | SHF_WRITE, 8, {bytes_of(dynamic)});

    const auto symbol = [&](std::string_view name, uint8_t type, Section section, size_t offset, size_t size) {
      return Elf64_Sym{name_offset(name),
                       static_cast<uint8_t>(ELF64_ST_INFO(STB_GLOBAL, type)),
                       STV_PROTECTED,
                       section,
                       address(section) + offset,
                       size};
    };
    symbols = {Elf64_Sym(), symbol("main", STT_FUNC, kText, 0, 4 * kernel.code.size()),
               symbol("main.kd", STT_OBJECT, kData, 0, sizeof(descriptor)),
               symbol("main.tables", STT_OBJECT, kData, sizeof(descriptor), tables.size())};
    add(kSymbols, ".symtab", SHT_SYMTAB, 0, 8, {bytes_of(symbols)});
    add(kLocalStrings, ".strtab", SHT_STRTAB, 0, 1, {bytes_of(kNames)});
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
    const bool has_symbols = type == SHT_SYMTAB || type == SHT_DYNSYM;
    const Section link = type == SHT_SYMTAB                          ? kLocalStrings
                         : type == SHT_DYNSYM || type == SHT_DYNAMIC ? kStrings
                         : type == SHT_HASH                          ? kDynamicSymbols
                                                                     : kNull;
    const size_t entry_size = has_symbols           ? sizeof(Elf64_Sym)
                              : type == SHT_DYNAMIC ? sizeof(Elf64_Dyn)
                              : type == SHT_HASH    ? 4
                                                    : 0;
    sections_[section] = {
        name_offset(name), type,      flags,     flags ? start + page_shift_ : 0, start, file_.size() - start, link,
        has_symbols,       alignment, entry_size};
  }

  void write_headers() {
    const auto segment = [&](uint32_t type, uint32_t flags, Section section) {
      const Elf64_Shdr& of = sections_[section];
      return Elf64_Phdr{type,       flags,      of.sh_offset, of.sh_addr,
                        of.sh_addr, of.sh_size, of.sh_size,   type == PT_LOAD ? kPage : of.sh_addralign};
    };
    const uint64_t read_only = sections_[kData].sh_offset + sections_[kData].sh_size;
    const Elf64_Phdr segments[kSegments] = {{PT_LOAD, PF_R, 0, 0, 0, read_only, read_only, kPage},
                                            segment(PT_LOAD, PF_R | PF_X, kText),
                                            segment(PT_LOAD, PF_R | PF_W, kDynamic),
                                            segment(PT_DYNAMIC, PF_R | PF_W, kDynamic),
                                            segment(PT_NOTE, PF_R, kNote)};
    const Elf64_Ehdr header = {
        {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT, kOsAbi, kAbiVersion},
        ET_DYN,
        kMachine,
        EV_CURRENT,
        0,
        sizeof(Elf64_Ehdr),
        file_.size(),
        kGfx1030,
        sizeof(Elf64_Ehdr),
        sizeof(Elf64_Phdr),
        kSegments,
        sizeof(Elf64_Shdr),
        kSections,
        kLocalStrings};
    file_ += bytes_of(sections_);
    overwrite(0, bytes_of(header));
    overwrite(sizeof(header), bytes_of(segments));
  }

  std::string file_ = std::string(sizeof(Elf64_Ehdr) + kSegments * sizeof(Elf64_Phdr), '\0');
  std::array<Elf64_Shdr, kSections> sections_ = {};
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
