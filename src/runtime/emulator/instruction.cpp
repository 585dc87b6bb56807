#include "runtime/emulator/instruction.hpp"

#include "support/error.hpp"

namespace tepui::emulator {
namespace {

constexpr unsigned kFirstFloatConstant = 240;

struct FloatConstant {
  uint32_t half, single;
  double wide;
};
/// The last is 1 / 2 pi, which the hardware has one unit short of the nearest double.
constexpr FloatConstant kFloatConstants[] = {
    {0x3800, 0x3f000000, 0.5}, {0xb800, 0xbf000000, -0.5}, {0x3c00, 0x3f800000, 1},
    {0xbc00, 0xbf800000, -1},  {0x4000, 0x40000000, 2},    {0xc000, 0xc0000000, -2},
    {0x4400, 0x40800000, 4},   {0xc400, 0xc0800000, -4},   {0x3118, 0x3e22f983, 0x1.45f306dc9c882p-3}};

}  // namespace

OperationTable::OperationTable() {
  for (const auto add_subject :
       {scalar_arithmetic::add_operations, program_control::add_operations, scalar_memory::add_operations,
        vector_integers::add_operations, vector_floats::add_operations, vector_conversions::add_operations,
        vector_comparisons::add_operations, cross_lane::add_operations, lds::add_operations,
        device_memory::add_operations, images::add_operations, pixel_instructions::add_operations})
    add_subject(*this);
}

const Operation* OperationTable::find(Family family, unsigned opcode) const {
  const std::vector<const Operation*>& row = by_opcode_[static_cast<unsigned>(family)];
  return opcode < row.size() ? row[opcode] : nullptr;
}

void OperationTable::add(std::span<const Operation> operations) {
  for (const Operation& operation : operations) {
    std::vector<const Operation*>& row = by_opcode_[static_cast<unsigned>(operation.family)];
    if (row.size() <= operation.opcode) row.resize(operation.opcode + 1);
    TEPUI_ASSERT(row[operation.opcode] == nullptr);
    row[operation.opcode] = &operations_.emplace_back(operation);
  }
}

void OperationTable::add(Operation operation, std::string name) {
  operation.name = names_.emplace_back(std::move(name));
  add({&operation, 1});
}

const OperationTable& operation_table() {
  static const OperationTable table;
  return table;
}

uint64_t scalar_source(const Wave& wave, const Instruction& instruction, unsigned code, Type type) {
  if (code == kLiteral) {
    if (type == Type::F64) return join(0, instruction.literal);
    if (type == Type::Int64) return static_cast<int64_t>(static_cast<int32_t>(instruction.literal));
    return instruction.literal;
  }
  if (const unsigned index = code - kFirstFloatConstant; index < std::size(kFloatConstants)) {
    const FloatConstant& constant = kFloatConstants[index];
    if (is_wide(type)) return to_bits(constant.wide);
    return type == Type::F16 || type == Type::F16Pair ? constant.half : constant.single;
  }
  if (type == Type::Mask) return wave.mask(code);
  return is_wide(type) ? wave.scalar_pair(code) : wave.scalar(code);
}

}  // namespace tepui::emulator
