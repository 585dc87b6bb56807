#include "generated/patch.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <spirv/unified1/spirv.hpp11>
#include <string_view>

#include "generated/resources.hpp"
#include "ir/newer_enumerants.hpp"

namespace tepui::generated {
namespace {

using spv::Op;

template <class Enum>
constexpr uint32_t word(Enum value) {
  return static_cast<uint32_t>(value);
}

struct Instruction {
  Op op;
  Words operands;  ///< These begin with the result's type and id, if there are any.

  bool decorates_with(spv::Decoration decoration) const {
    return op == Op::OpDecorate && operands[1] == word(decoration);
  }
};

/// A module as a list of instructions.
struct Listing {
  static constexpr size_t kHeaderWords = 5;
  static constexpr size_t kBoundWord = 3;

  explicit Listing(const Words& words) : header(words.begin(), words.begin() + kHeaderWords) {
    for (auto at = words.begin() + kHeaderWords; at != words.end(); at += *at >> 16)
      code.push_back({Op(*at & 0xFFFF), Words(at + 1, at + (*at >> 16))});
  }

  Words words() const {
    Words result = header;
    for (const Instruction& instruction : code) {
      result.push_back(static_cast<uint32_t>(instruction.operands.size() + 1) << 16 | word(instruction.op));
      result.insert(result.end(), instruction.operands.begin(), instruction.operands.end());
    }
    return result;
  }

  uint32_t new_id() { return header[kBoundWord]++; }
  auto first(Op op) { return std::ranges::find(code, op, &Instruction::op); }

  /// Adds a type or a constant after all others.
  void add_global(Instruction instruction) { code.insert(first(Op::OpFunction), std::move(instruction)); }

  uint32_t uint_type() {
    for (const Instruction& each : code)
      if (each.op == Op::OpTypeInt && each.operands[1] == 32 && each.operands[2] == 0) return each.operands[0];
    const uint32_t type = new_id();
    add_global({Op::OpTypeInt, {type, 32, 0}});
    return type;
  }

  uint32_t add_constant(uint32_t value) {
    const uint32_t type = uint_type();
    const uint32_t id = new_id();
    add_global({Op::OpConstant, {type, id, value}});
    return id;
  }

  Words header;
  std::vector<Instruction> code;
};

void enable_float_controls(Listing& listing) {
  constexpr std::string_view kName = "SPV_KHR_float_controls2";
  Words name(kName.size() / 4 + 1);
  std::ranges::copy(kName, reinterpret_cast<char*>(name.data()));
  const auto after_capabilities =
      std::ranges::find_if(listing.code, [](const Instruction& each) { return each.op != Op::OpCapability; });
  listing.code.insert(after_capabilities,
                      {{Op::OpCapability, {word(ir::newer::kFloatControls2)}}, {Op::OpExtension, name}});
}

bool is_no_contraction(const Instruction& instruction) {
  return instruction.decorates_with(spv::Decoration::NoContraction);
}

bool is_float_sum_or_product(Op op) { return op == Op::OpFAdd || op == Op::OpFSub || op == Op::OpFMul; }

}  // namespace

Words with_fast_math_modes(const Words& words) {
  Listing listing(words);
  enable_float_controls(listing);
  for (Instruction& each : listing.code)
    if (is_no_contraction(each)) each.operands = {each.operands[0], word(spv::Decoration::FPFastMathMode), 0};
  return listing.words();
}

Words with_fast_math_default(const Words& words) {
  Listing listing(words);
  enable_float_controls(listing);
  std::erase_if(listing.code, is_no_contraction);
  const uint32_t no_flags = listing.add_constant(0);
  const uint32_t entry_point = listing.first(Op::OpEntryPoint)->operands[1];
  std::vector<Instruction> modes;
  for (const Instruction& each : listing.code)
    if (each.op == Op::OpTypeFloat)
      modes.push_back(
          {Op::OpExecutionModeId, {entry_point, word(ir::newer::kFastMathDefault), each.operands[0], no_flags}});
  listing.code.insert(listing.first(Op::OpEntryPoint) + 1, modes.begin(), modes.end());
  return listing.words();
}

Words narrow_relaxed_results(const Words& words) {
  Listing listing(words);
  const uint32_t uint_type = listing.uint_type();
  const uint32_t low_bits = listing.add_constant(0xFFFF);
  const auto narrowing = [&](uint32_t type, uint32_t result, uint32_t operand) -> Instruction {
    if (type == uint_type) return {Op::OpBitwiseAnd, {type, result, operand, low_bits}};
    return {Op::OpQuantizeToF16, {type, result, operand}};
  };
  std::set<uint32_t> relaxed, float_types;
  std::vector<Instruction> code;
  std::vector<Instruction> waiting;  // Nothing may come between the phis of a block.
  bool is_in_body = false;
  for (Instruction each : listing.code) {
    Words& operands = each.operands;
    if (each.decorates_with(spv::Decoration::RelaxedPrecision)) relaxed.insert(operands[0]);
    if ((each.op == Op::OpTypeFloat && operands[1] == 32) ||
        (each.op == Op::OpTypeVector && float_types.contains(operands[1])))
      float_types.insert(operands[0]);
    if (each.op == Op::OpLabel || each.op == Op::OpFunctionEnd) is_in_body = each.op == Op::OpLabel;
    if (each.op != Op::OpPhi) {
      code.insert(code.end(), waiting.begin(), waiting.end());
      waiting.clear();
    }
    const bool has_number =
        is_in_body && operands.size() >= 2 && (operands[0] == uint_type || float_types.contains(operands[0]));
    if (has_number && relaxed.contains(operands[1])) {
      for (size_t index = 2; index < operands.size() && is_float_sum_or_product(each.op); ++index) {
        code.push_back(narrowing(operands[0], listing.new_id(), operands[index]));
        operands[index] = code.back().operands[1];
      }
      const uint32_t exact = listing.new_id();
      waiting.push_back(narrowing(operands[0], operands[1], exact));
      operands[1] = exact;
    }
    code.push_back(std::move(each));
  }
  listing.code = std::move(code);
  return listing.words();
}

Words count_stray_descriptors(const Words& words) {
  static_assert(kListCount == 2, "an index is out of range if any bit but its lowest is set");
  Listing listing(words);
  const auto binding = std::ranges::find_if(listing.code, [](const Instruction& each) {
    return each.decorates_with(spv::Decoration::Binding) && each.operands[2] == kListsBinding;
  });
  if (binding == listing.code.end()) return words;
  const uint32_t lists = binding->operands[0];
  const auto variable = std::ranges::find_if(
      listing.code, [&](const Instruction& each) { return each.op == Op::OpVariable && each.operands[1] == lists; });
  const uint32_t storage_class = variable->operands[2];
  const uint32_t uint_type = listing.uint_type();
  const uint32_t pointer_type = listing.new_id();
  listing.add_global({Op::OpTypePointer, {pointer_type, storage_class, uint_type}});
  const uint32_t zero = listing.add_constant(0);
  const uint32_t one = listing.add_constant(1);

  std::map<uint32_t, uint32_t> list_of_pointer;
  std::vector<Instruction> code;
  for (const Instruction& each : listing.code) {
    const Words& operands = each.operands;
    const bool derives = each.op == Op::OpAccessChain || each.op == Op::OpCopyObject;
    const bool uses = each.op == Op::OpLoad || each.op == Op::OpArrayLength;
    if (each.op == Op::OpAccessChain && operands[2] == lists) {
      list_of_pointer[operands[1]] = operands[3];
    } else if (derives && list_of_pointer.contains(operands[2])) {
      list_of_pointer[operands[1]] = list_of_pointer[operands[2]];
    } else if (uses && list_of_pointer.contains(operands[2])) {
      const uint32_t excess = listing.new_id();
      const uint32_t strays = listing.new_id();
      code.push_back({Op::OpShiftRightLogical, {uint_type, excess, list_of_pointer[operands[2]], one}});
      code.push_back({Op::OpAccessChain, {pointer_type, strays, lists, zero, zero}});
      code.push_back(
          {Op::OpAtomicOr, {uint_type, listing.new_id(), strays, /*device scope*/ one, /*relaxed*/ zero, excess}});
    }
    code.push_back(each);
  }
  listing.code = std::move(code);
  return listing.words();
}

}  // namespace tepui::generated
