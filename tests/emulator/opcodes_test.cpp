#include "emulator/llvm.hpp"
#include "runtime/emulator/instruction.hpp"
#include "support/text.hpp"

namespace tepui::test {
namespace {

using emulator::Family;
using emulator::Operation;

/// The operation with zeros for operands, or as near as is legal.
std::vector<uint32_t> encode(const Operation& operation) {
  const uint32_t opcode = operation.opcode;
  const std::string_view name = operation.name;
  const bool has_two_words = name.ends_with("cmpswap");
  switch (operation.family) {
    case Family::Sop1: return {0xbe800000 | opcode << 8};
    case Family::Sop2: return {0x80000000 | opcode << 23};
    case Family::Sopk: return {0xb0000000 | opcode << 23};
    case Family::Sopc: return {0xbf000000 | opcode << 16};
    case Family::Sopp: return {0xbf800000 | opcode << 16};
    case Family::Smem: return {0xf4000000 | opcode << 18, 0};
    case Family::Vop3p: return {0xcc000000 | opcode << 16, 0};
    case Family::Vintrp: return {0xc8000000 | opcode << 16};
    case Family::Ds: return {0xd8000000 | opcode << 18, 0};
    case Family::Mubuf: return {0xe0000000 | opcode << 18, 0};
    case Family::Flat: return {0xdc000000 | opcode << 18, 0x7d0000};
    case Family::Scratch: return {0xdc004000 | opcode << 18, 0x7d0000};
    case Family::Global: return {0xdc008000 | opcode << 18, 0x7d0000};
    case Family::Mimg: return {0xf0000000 | opcode << 18 | (has_two_words ? 0x300 : 0x100), 0};
    case Family::Export: return {0xf8000000, 0};
    case Family::Vop: break;
  }
  const uint32_t source = name == "v_nop" ? 0 : 0x100;
  if (opcode < emulator::kVop2) return {0x7c000000 | opcode << 17 | source};
  if (opcode < 0x140) return {(opcode - emulator::kVop2) << 25 | source};
  if (opcode >= emulator::kVop1 && opcode < 0x200) return {0x7e000000 | (opcode - emulator::kVop1) << 9 | source};
  if (name.starts_with("v_interp")) return {0xd4000000 | opcode << 16, name == "v_interp_mov_f32" ? 0 : source << 9};
  return {0xd4000000 | opcode << 16, name == "v_writelane_b32" ? 0 : source};
}

using Opcodes = WithLlvm;

TEST_F(Opcodes, HaveTheNamesThatLlvmGivesThem) {
  std::string bytes;
  for (const Operation& operation : emulator::operation_table().all()) {
    std::vector<uint32_t> words = encode(operation);
    words.push_back(0x12345678);
    const emulator::Instruction instruction = emulator::decode(words);
    ASSERT_EQ(instruction.operation, &operation) << operation.name;
    words.resize(instruction.words);
    for (const char byte : bytes_of(words)) bytes += format("{:#x} ", static_cast<uint8_t>(byte));
    bytes += '\n';
  }
  scratch.write("bytes", bytes);
  ASSERT_TRUE(succeeds(format("{} -disassemble bytes", kAssembler)));

  const std::string listing = scratch.read("log");
  std::vector<std::string_view> lines = split(listing, "\n");
  std::erase(lines, ".text");
  ASSERT_EQ(lines.size(), emulator::operation_table().all().size()) << listing.substr(0, 2000);
  for (size_t i = 0; i < lines.size(); ++i) {
    std::string_view name = split(lines[i], " ")[0];
    if (name.ends_with("_e32") || name.ends_with("_e64")) name.remove_suffix(4);
    EXPECT_EQ(name, emulator::operation_table().all()[i].name);
  }
}

}  // namespace
}  // namespace tepui::test
