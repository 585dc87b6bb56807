#include "targets/x86/object_file.hpp"

#include <elf.h>

#include <cstring>

#include "support/format.hpp"
#include "support/text.hpp"

namespace tepui::x86 {
namespace {

/// Returns where the bytes start.
size_t append(std::string& file, const void* data, size_t size, size_t alignment) {
  const size_t start = (file.size() + alignment - 1) / alignment * alignment;
  file.resize(start + size);
  if (size) std::memcpy(&file[start], data, size);
  return start;
}

constexpr char kHeader[] = R"(/* Made by Tepui, for the object file compiled with it. Needs AVX2, FMA, F16C and BMI2. */
#ifndef {macro}_H
#define {macro}_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {{
#endif

#define {macro}_WORKGROUP_SIZE_X {x}
#define {macro}_WORKGROUP_SIZE_Y {y}
#define {macro}_WORKGROUP_SIZE_Z {z}
#define {macro}_PUSH_CONSTANT_SIZE {push}
#define {macro}_WORKSPACE_SIZE {workspace}

/* Indices into `buffers`. An array of buffers takes consecutive entries. */
{bindings}
/* To give buffers device addresses, define how many before including this file, and set `address_count`.
   The nth goes in buffers[{macro}_ADDRESSED(n)], and the shader knows it as {macro}_ADDRESS(n). */
#ifndef {macro}_ADDRESS_COUNT
#define {macro}_ADDRESS_COUNT 0
#endif
#define {macro}_ADDRESSED(n) ({entries} + (n))
#define {macro}_ADDRESS(n) ((uint64_t)((n) + 1) << 32)

/* Start from all zeros. */
typedef struct {{
  uint32_t groups[3];
  volatile uint32_t stop; /* Set it from another thread to make the calls return early. */
  uint32_t address_count;
  uint32_t reserved[3];
  unsigned char push_constants[{push_limit}];
  struct {{
    void* data;
    uint64_t size; /* In bytes, at most {buffer_limit:#x}. Nothing beyond is read or written. */
  }} buffers[{entries} + {macro}_ADDRESS_COUNT];
}} {symbol}_arguments;

/* Runs `count` workgroups from the one numbered `first`, x fastest. Threads can share the arguments and split the
   range. Each needs a workspace of its own, of {macro}_WORKSPACE_SIZE bytes, best aligned to {alignment}. */
void {symbol}(const {symbol}_arguments* arguments, void* workspace, uint64_t first, uint64_t count);

#ifdef __cplusplus
}}
#endif

#endif
)";

}  // namespace

std::string symbol_from(std::string_view text) {
  std::string symbol = text.empty() || (text[0] >= '0' && text[0] <= '9') ? "_" : "";
  for (const char letter : text) {
    const bool is_alphanumeric = (letter >= '0' && letter <= '9') || ((letter | 32) >= 'a' && (letter | 32) <= 'z');
    symbol += is_alphanumeric ? letter : '_';
  }
  return symbol;
}

std::string elf_object(const cpu::Kernel& kernel, std::string_view symbol) {
  enum Section : uint16_t { kNone, kText, kStackNote, kSymbols, kStrings, kSectionCount };
  std::string file(sizeof(Elf64_Ehdr), '\0');
  std::string strings(1, '\0');
  const auto name = [&](std::string_view text) {
    const auto start = static_cast<uint32_t>(strings.size());
    strings.append(text).push_back('\0');
    return start;
  };
  Elf64_Shdr sections[kSectionCount] = {};
  const auto add = [&](Section index, uint32_t title, uint32_t type, const void* data, size_t size, size_t alignment) {
    const size_t start = append(file, data, size, alignment);
    sections[index] = {
        .sh_name = title, .sh_type = type, .sh_offset = start, .sh_size = size, .sh_addralign = alignment};
  };

  add(kText, name(".text"), SHT_PROGBITS, kernel.code.data(), kernel.code.size(), 64);
  sections[kText].sh_flags = SHF_ALLOC | SHF_EXECINSTR;
  add(kStackNote, name(".note.GNU-stack"), SHT_PROGBITS, nullptr, 0, 1);  // The stack need not be executable.
  const Elf64_Sym symbols[] = {{},
                               {.st_name = name(symbol),
                                .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
                                .st_shndx = kText,
                                .st_size = kernel.code.size()}};
  add(kSymbols, name(".symtab"), SHT_SYMTAB, symbols, sizeof symbols, 8);
  sections[kSymbols].sh_link = kStrings;
  sections[kSymbols].sh_info = 1;  // The first global symbol.
  sections[kSymbols].sh_entsize = sizeof(Elf64_Sym);
  const uint32_t strings_name = name(".strtab");
  add(kStrings, strings_name, SHT_STRTAB, strings.data(), strings.size(), 1);

  const Elf64_Ehdr header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                             .e_type = ET_REL,
                             .e_machine = EM_X86_64,
                             .e_version = EV_CURRENT,
                             .e_shoff = append(file, sections, sizeof sections, 8),
                             .e_ehsize = sizeof(Elf64_Ehdr),
                             .e_shentsize = sizeof(Elf64_Shdr),
                             .e_shnum = kSectionCount,
                             .e_shstrndx = kStrings};
  std::memcpy(file.data(), &header, sizeof header);
  return file;
}

std::string assembly_file(const cpu::Kernel& kernel, std::string_view symbol) {
  return format(
      "# {2} invocations at a time, {3} bytes of workspace.\n"
      "# rbx: the arguments; r15: the workspace; rbp: the subgroup's frame.\n"
      "\t.text\n\t.balign 64\n\t.globl {0}\n\t.type {0}, @function\n{0}:\n\t.intel_syntax noprefix\n"
      "{1}\t.section .note.GNU-stack, \"\", @progbits\n",
      symbol, kernel.assembly, kernel.interface.lanes, kernel.workspace_size);
}

std::string c_header(const cpu::Kernel& kernel, std::string_view symbol) {
  const wave::Interface& interface = kernel.interface;
  const std::string macro = upper_case(symbol);
  std::string bindings;
  for (const wave::BufferBinding& buffer : interface.buffers)
    bindings += format("#define {}_SET{}_BINDING{} {} /* {} */\n", macro, buffer.set, buffer.binding, buffer.first,
                       symbol_from(buffer.name));
  return fmt::format(kHeader, fmt::arg("macro", macro), fmt::arg("symbol", symbol),
                     fmt::arg("x", interface.workgroup_size[0]), fmt::arg("y", interface.workgroup_size[1]),
                     fmt::arg("z", interface.workgroup_size[2]), fmt::arg("push", interface.push_constant_size),
                     fmt::arg("workspace", kernel.workspace_size), fmt::arg("bindings", bindings),
                     fmt::arg("entries", interface.bound_buffer_count + 1),
                     fmt::arg("push_limit", cpu::kMaxPushConstantBytes), fmt::arg("buffer_limit", cpu::kMaxBufferBytes),
                     fmt::arg("alignment", cpu::kWorkspaceAlignment));
}

}  // namespace tepui::x86
