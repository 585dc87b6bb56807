#include "targets/x86/object_file.hpp"

#include <cstring>

#include "support/elf.hpp"
#include "support/format.hpp"

namespace tepui::x86 {
namespace {

/// Returns where the bytes start.
size_t append(std::string& file, const void* data, size_t size, size_t alignment) {
  const size_t start = (file.size() + alignment - 1) / alignment * alignment;
  file.resize(start + size);
  if (size) std::memcpy(&file[start], data, size);
  return start;
}

}  // namespace

std::string elf_object(const cpu::Kernel& kernel, std::string_view symbol) {
  enum Section : uint16_t { kNone, kText, kStackNote, kSymbols, kStrings, kSectionCount };
  std::string file(sizeof(elf::Header), '\0');
  std::string strings(1, '\0');
  const auto name = [&](std::string_view text) {
    const auto start = static_cast<uint32_t>(strings.size());
    strings.append(text).push_back('\0');
    return start;
  };
  elf::Section sections[kSectionCount] = {};
  const auto add = [&](Section index, uint32_t title, uint32_t type, const void* data, size_t size, size_t alignment) {
    const size_t start = append(file, data, size, alignment);
    sections[index] = {
        .sh_name = title, .sh_type = type, .sh_offset = start, .sh_size = size, .sh_addralign = alignment};
  };

  add(kText, name(".text"), elf::kProgramBits, kernel.code.data(), kernel.code.size(), 64);
  sections[kText].sh_flags = elf::kSectionIsLoaded | elf::kSectionRuns;
  add(kStackNote, name(".note.GNU-stack"), elf::kProgramBits, nullptr, 0, 1);  // The stack need not be executable.
  const elf::Symbol symbols[] = {
      {}, {.st_name = name(symbol), .st_info = elf::kGlobalFunction, .st_shndx = kText, .st_size = kernel.code.size()}};
  add(kSymbols, name(".symtab"), elf::kSymbolTable, symbols, sizeof symbols, 8);
  sections[kSymbols].sh_link = kStrings;
  sections[kSymbols].sh_info = 1;  // The first global symbol.
  sections[kSymbols].sh_entsize = sizeof(elf::Symbol);
  const uint32_t strings_name = name(".strtab");
  add(kStrings, strings_name, elf::kStringTable, strings.data(), strings.size(), 1);

  const elf::Header header = {.e_type = elf::kRelocatable,
                              .e_machine = elf::kX86_64,
                              .e_version = elf::kVersion,
                              .e_shoff = append(file, sections, sizeof sections, 8),
                              .e_ehsize = sizeof(elf::Header),
                              .e_shentsize = sizeof(elf::Section),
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

}  // namespace tepui::x86
