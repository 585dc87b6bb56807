// The parts of the 64-bit ELF format that Tepui writes and reads. Fields have the names of its specification.
#pragma once

#include <cstdint>
#include <string_view>

namespace tepui::elf {

inline constexpr std::string_view kMagic = "\177ELF";
inline constexpr uint8_t kClass64 = 2, kLittleEndian = 1, kVersion = 1;
inline constexpr uint16_t kRelocatable = 1, kSharedObject = 3;
inline constexpr uint16_t kX86_64 = 62, kAmdGpu = 224;

struct Identity {
  char magic[4] = {kMagic[0], kMagic[1], kMagic[2], kMagic[3]};
  uint8_t file_class = kClass64, byte_order = kLittleEndian, version = kVersion;
  uint8_t os_abi = 0, abi_version = 0;
  uint8_t padding[7] = {};
};

struct Header {
  Identity e_ident;
  uint16_t e_type, e_machine;
  uint32_t e_version;
  uint64_t e_entry, e_phoff, e_shoff;
  uint32_t e_flags;
  uint16_t e_ehsize, e_phentsize, e_phnum, e_shentsize, e_shnum, e_shstrndx;
};

enum SegmentType : uint32_t { kLoadSegment = 1, kDynamicSegment = 2, kNoteSegment = 4 };
inline constexpr uint32_t kSegmentRuns = 1, kSegmentIsWritten = 2, kSegmentIsRead = 4;

struct Segment {
  uint32_t p_type, p_flags;
  uint64_t p_offset, p_vaddr, p_paddr, p_filesz, p_memsz, p_align;
};

enum SectionType : uint32_t {
  kProgramBits = 1,
  kSymbolTable = 2,
  kStringTable = 3,
  kRelocations = 4,
  kHashTable = 5,
  kDynamicTable = 6,
  kNotes = 7,
  kDynamicSymbolTable = 11
};
inline constexpr uint64_t kSectionIsWritten = 1, kSectionIsLoaded = 2, kSectionRuns = 4;

struct Section {
  uint32_t sh_name, sh_type;
  uint64_t sh_flags, sh_addr, sh_offset, sh_size;
  uint32_t sh_link, sh_info;
  uint64_t sh_addralign, sh_entsize;
};

/// Values of `st_info`, and one of `st_other`.
inline constexpr uint8_t kGlobalObject = 0x11, kGlobalFunction = 0x12, kProtected = 3;

struct Symbol {
  uint32_t st_name;
  uint8_t st_info, st_other;
  uint16_t st_shndx;
  uint64_t st_value, st_size;
};

struct Note {
  uint32_t n_namesz, n_descsz, n_type;
};

enum class DynamicTag : uint64_t { End = 0, Hash = 4, Strings = 5, Symbols = 6, StringBytes = 10, SymbolBytes = 11 };

struct DynamicEntry {
  DynamicTag d_tag;
  uint64_t d_val;
};

static_assert(sizeof(Header) == 64 && sizeof(Segment) == 56 && sizeof(Section) == 64 && sizeof(Symbol) == 24);

}  // namespace tepui::elf
