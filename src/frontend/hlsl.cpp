#include "frontend/hlsl.hpp"

#include <spirv/unified1/GLSL.std.450.h>

#include <utility>

#include "frontend/words.hpp"

namespace tepui::frontend {
namespace {

using Operands = std::span<const uint32_t>;

struct MissingIntrinsic {
  std::string_view name, advice;
};
constexpr MissingIntrinsic kMissingIntrinsics[] = {{"InterlockedCompareStore", ": use InterlockedCompareExchange"},
                                                   {"msad4", ""}};
constexpr std::string_view kRenamedEnding = "_renamed";

class Repairer {
 public:
  explicit Repairer(Operands words) : output_(words), ids_(words[kBoundWord]) {}

  void visit(spv::Op opcode, Operands operands) {
    using enum spv::Op;
    learn(opcode, operands);
    if (opcode >= OpAtomicExchange && opcode <= OpAtomicXor)
      add_atomic(opcode, {operands.begin(), operands.end()});
    else if (opcode == OpGroupNonUniformBallotBitCount ||
             (opcode >= OpGroupNonUniformIAdd && opcode <= OpGroupNonUniformFMul))
      add_group_operation(opcode, {operands.begin(), operands.end()});
    else if (opcode == OpExtInst && operands[2] == standard_set_ && operands[3] == GLSLstd450Fma &&
             ids_.at(operands[0]).is_integer)
      add_integer_mad(operands);
    else
      output_.add(opcode, operands);
  }

  std::vector<uint32_t> take() { return std::move(output_.words); }

 private:
  static constexpr size_t kType = 0, kResult = 1, kPointer = 2;

  struct Id {
    uint32_t type = 0;  ///< Of a value. Of a pointer type, what it points to.
    bool is_integer = false, is_signed = false, is_private_pointer = false, is_natural_constant = false;
    bool is_type = false;  ///< Only integers and pointers are known as such.
  };

  void learn(spv::Op opcode, Operands operands) {
    using enum spv::Op;
    if (opcode == OpExtInstImport && std::string_view(reinterpret_cast<const char*>(&operands[1])) == "GLSL.std.450") {
      standard_set_ = operands[0];
    } else if (opcode == OpTypeInt) {
      ids_.at(operands[0]) = {.is_integer = true, .is_signed = operands[2] != 0, .is_type = true};
    } else if (opcode == OpTypeVector) {
      ids_.at(operands[0]) = ids_.at(operands[1]);
    } else if (opcode == OpTypePointer) {
      ids_.at(operands[0]) = {
          .type = operands[2], .is_private_pointer = is_private(spv::StorageClass(operands[1])), .is_type = true};
    } else if (operands.size() > kResult && operands[kType] < ids_.size() && ids_[operands[kType]].is_type) {
      // Once types are declared, only an instruction with a result begins with one.
      ids_.at(operands[kResult]) = {.type = operands[kType],
                                    .is_natural_constant = opcode == OpConstant && operands.back() <= INT32_MAX};
    }
  }

  /// Of an atomic's pointer. glslang passes a function a copy of what it points to.
  const Id& shared_pointer_type(Operands operands) const {
    const Id& type = ids_.at(ids_.at(operands[kPointer]).type);
    if (type.is_private_pointer)
      fail("an Interlocked function takes a buffer, an image or a groupshared variable, not a local or a parameter");
    return type;
  }

  /// Casts between signed and unsigned. Any other difference is left for the reader to refuse.
  uint32_t cast(uint32_t value, uint32_t type) {
    const uint32_t own = ids_.at(value).type;
    if (!ids_.at(own).is_integer || !ids_.at(type).is_integer || ids_[own].is_signed == ids_[type].is_signed)
      return value;
    const uint32_t result = output_.new_id();
    output_.add(spv::Op::OpBitcast, {type, result, value});
    return result;
  }

  /// A byte-address buffer holds uints, and glslang hands it ints as they are. As in DXC, an int makes a minimum or a
  /// maximum signed, unless it is a literal that could be a uint.
  void add_atomic(spv::Op opcode, std::vector<uint32_t> operands) {
    using enum spv::Op;
    const Id& pointer_type = shared_pointer_type(operands);
    if (const Id& value = ids_.at(operands.back()); ids_.at(value.type).is_signed && !value.is_natural_constant)
      opcode = opcode == OpAtomicUMin ? OpAtomicSMin : opcode == OpAtomicUMax ? OpAtomicSMax : opcode;
    for (uint32_t& value : std::span(operands).last(opcode == OpAtomicCompareExchange ? 2 : 1))
      value = cast(value, pointer_type.type);
    if (operands[kType] == pointer_type.type || !ids_.at(operands[kType]).is_integer)
      return output_.add(opcode, operands);
    const uint32_t type = std::exchange(operands[kType], pointer_type.type);
    const uint32_t result = std::exchange(operands[kResult], output_.new_id());
    output_.add(opcode, operands);
    output_.add(OpBitcast, {type, result, operands[kResult]});
  }

  /// The WavePrefix functions leave out the lane's own value, but glslang gives them inclusive scans. The language has
  /// no other scans.
  void add_group_operation(spv::Op opcode, std::vector<uint32_t> operands) {
    constexpr size_t kOperation = 3;
    if (spv::GroupOperation(operands[kOperation]) == spv::GroupOperation::InclusiveScan)
      operands[kOperation] = static_cast<uint32_t>(spv::GroupOperation::ExclusiveScan);
    output_.add(opcode, operands);
  }

  /// glslang makes it an Fma, which is for floats.
  void add_integer_mad(Operands operands) {
    const Operands arguments = operands.last(3);
    const uint32_t product = output_.new_id();
    output_.add(spv::Op::OpIMul, {operands[kType], product, arguments[0], arguments[1]});
    output_.add(spv::Op::OpIAdd, {operands[kType], operands[kResult], product, arguments[2]});
  }

  ModuleWords output_;
  std::vector<Id> ids_;
  uint32_t standard_set_ = 0;
};

}  // namespace

std::string hlsl_preamble() {
  std::string preamble;
  for (const MissingIntrinsic& intrinsic : kMissingIntrinsics)
    preamble += format("#define {0} {0}{1}\n", intrinsic.name, kRenamedEnding);
  return preamble;
}

std::optional<std::string> explain_renamed_intrinsic(std::string_view message) {
  for (const MissingIntrinsic& intrinsic : kMissingIntrinsics)
    if (message.find(format("{}{}' : no matching", intrinsic.name, kRenamedEnding)) != std::string_view::npos)
      return format("{} is not supported{}", intrinsic.name, intrinsic.advice);
  return std::nullopt;
}

std::vector<uint32_t> repair_hlsl(std::span<const uint32_t> words) {
  Repairer repairer(words);
  for_each_instruction(words, [&](spv::Op opcode, Operands operands) { repairer.visit(opcode, operands); });
  return repairer.take();
}

}  // namespace tepui::frontend
