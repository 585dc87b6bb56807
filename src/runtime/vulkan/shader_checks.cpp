#include "runtime/vulkan/shader_checks.hpp"

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "frontend/words.hpp"
#include "ir/grammar.hpp"
#include "support/error.hpp"

namespace tepui::runtime::vulkan {
namespace {

using Operands = std::span<const uint32_t>;

/// Counts the shared memory of the variables that code mentions, without padding, which is the driver's choice. A
/// length that is an expression of specialization constants counts as 1.
class SharedMemory {
 public:
  explicit SharedMemory(const Specializations& specializations) : specializations_(specializations) {}

  uint64_t bytes() const { return are_aliased_ ? largest_ : total_; }

  void follow(spv::Op opcode, Operands operands) {
    using enum spv::Op;
    switch (opcode) {
      case OpCapability:
        are_aliased_ |= spv::Capability(operands[0]) == spv::Capability::WorkgroupMemoryExplicitLayoutKHR;
        break;
      case OpDecorate:
        if (spv::Decoration(operands[1]) == spv::Decoration::SpecId) specialize(operands[0], operands[2]);
        break;
      case OpConstant:
      case OpSpecConstant: numbers_.emplace(operands[1], operands[2]); break;
      case OpTypeBool: numbers_[operands[0]] = sizeof(VkBool32); break;
      case OpTypeInt:
      case OpTypeFloat: numbers_[operands[0]] = operands[1] / 8; break;
      case OpTypeVector:
      case OpTypeMatrix: numbers_[operands[0]] = number_of(operands[1]) * operands[2]; break;
      case OpTypeArray: numbers_[operands[0]] = number_of(operands[1]) * number_of(operands[2]); break;
      case OpTypeStruct:
        for (const uint32_t member : operands.subspan(1)) numbers_[operands[0]] += number_of(member);
        break;
      case OpTypePointer:
        numbers_[operands[0]] = is_shared(operands[1]) ? number_of(operands[2]) : sizeof(VkDeviceAddress);
        break;
      case OpVariable:
        if (is_shared(operands[2])) unused_[operands[1]] = number_of(operands[0]);
        break;
      case OpStore:
      case OpAtomicStore:
      case OpCopyMemory: use(operands[0]); break;
      case OpLoad:
      case OpAccessChain:
      case OpInBoundsAccessChain: use(operands[2]); break;
      default: break;
    }
  }

 private:
  static bool is_shared(uint32_t storage) { return spv::StorageClass(storage) == spv::StorageClass::Workgroup; }

  uint64_t number_of(uint32_t id) const {
    const auto found = numbers_.find(id);
    return found == numbers_.end() ? 1 : std::min<uint64_t>(found->second, UINT32_MAX);
  }

  void specialize(uint32_t id, uint32_t spec_id) {
    if (const auto value = specializations_.find(spec_id); value != specializations_.end())
      std::memcpy(&numbers_[id], value->second.data(), std::min(value->second.size(), sizeof(uint64_t)));
  }

  void use(uint32_t pointer) {
    if (const auto variable = unused_.extract(pointer)) {
      total_ += variable.mapped();
      largest_ = std::max(largest_, variable.mapped());
    }
  }

  const Specializations& specializations_;
  std::unordered_map<uint32_t, uint64_t> numbers_;  ///< The value of a constant, or the size of a type.
  std::unordered_map<uint32_t, uint64_t> unused_;   ///< The size of each shared variable that is yet to be counted.
  uint64_t total_ = 0, largest_ = 0;
  bool are_aliased_ = false;
};

void check_allowed(const Device& device, std::string_view what, const std::optional<std::string>& lack) {
  if (lack) fail("{} cannot run a shader with {}{}", device.name(), what, lack->empty() ? "" : ": it lacks " + *lack);
}

void check_capability(const Device& device, uint32_t capability, bool is_fragment) {
  const std::string name = ir::name_of(ir::OperandKind::Capability, capability);
  check_allowed(device, "the capability " + name, device.features.lack_for_capability(capability));
  if (is_fragment && name.starts_with("GroupNonUniform") &&
      (device.features.properties11.subgroupSupportedStages & VK_SHADER_STAGE_FRAGMENT_BIT) == 0)
    fail("{} has no subgroup operations in fragment shaders", device.name());
}

/// The capability of a float control says only that the device has it for some width.
void check_float_control(const Device& device, Operands operands) {
  using enum spv::ExecutionMode;
  const VkPhysicalDeviceVulkan12Properties& has = device.features.properties12;
  const struct {
    spv::ExecutionMode mode;
    VkBool32 for_16, for_32, for_64;
  } controls[] = {{DenormPreserve, has.shaderDenormPreserveFloat16, has.shaderDenormPreserveFloat32,
                   has.shaderDenormPreserveFloat64},
                  {DenormFlushToZero, has.shaderDenormFlushToZeroFloat16, has.shaderDenormFlushToZeroFloat32,
                   has.shaderDenormFlushToZeroFloat64},
                  {SignedZeroInfNanPreserve, has.shaderSignedZeroInfNanPreserveFloat16,
                   has.shaderSignedZeroInfNanPreserveFloat32, has.shaderSignedZeroInfNanPreserveFloat64},
                  {RoundingModeRTE, has.shaderRoundingModeRTEFloat16, has.shaderRoundingModeRTEFloat32,
                   has.shaderRoundingModeRTEFloat64},
                  {RoundingModeRTZ, has.shaderRoundingModeRTZFloat16, has.shaderRoundingModeRTZFloat32,
                   has.shaderRoundingModeRTZFloat64}};
  for (const auto& control : controls) {
    if (control.mode != spv::ExecutionMode(operands[1])) continue;
    const uint32_t bits = operands[2];
    if ((bits == 16 ? control.for_16 : bits == 32 ? control.for_32 : control.for_64) == VK_FALSE)
      fail("{} lacks {} for floats of {} bits", device.name(), ir::name_of(ir::OperandKind::ExecutionMode, operands[1]),
           bits);
  }
}

void check_dispatch(const Device& device, const std::array<uint32_t, 3>& size, const Job& job) {
  const VkPhysicalDeviceLimits& limits = device.limits();
  for (size_t axis = 0; axis < 3; ++axis) {
    if (job.groups[axis] > limits.maxComputeWorkGroupCount[axis])
      fail("{} allows {} groups in {}", device.name(), limits.maxComputeWorkGroupCount[axis], "xyz"[axis]);
    if (size[axis] > limits.maxComputeWorkGroupSize[axis] ||
        uint64_t{size[0]} * size[1] * size[2] > limits.maxComputeWorkGroupInvocations)
      fail("{} does not allow workgroups of {}x{}x{}", device.name(), size[0], size[1], size[2]);
  }
}

void check_draw(const Device& device, const analyses::Reflection& reflection, const Target& target) {
  const VkPhysicalDeviceLimits& limits = device.limits();
  device.check_limit("pixels in a row", target.width,
                     std::min(limits.maxFramebufferWidth, limits.maxViewportDimensions[0]));
  device.check_limit("rows of pixels", target.height,
                     std::min(limits.maxFramebufferHeight, limits.maxViewportDimensions[1]));
  for (const analyses::Varying& input : reflection.inputs)
    device.check_limit("locations for inputs", input.location + uint64_t{1},
                       std::min(limits.maxFragmentInputComponents, limits.maxVertexOutputComponents) / 4);
  for (const analyses::Varying& output : reflection.outputs)
    device.check_limit("locations for outputs", output.location + uint64_t{1}, limits.maxFragmentOutputAttachments);
}

}  // namespace

void check_shader(const Device& device, std::span<const uint32_t> spirv, const Specializations& specializations,
                  const analyses::Reflection& reflection, const Job& job) {
  SharedMemory shared(specializations);
  frontend::for_each_instruction(spirv, [&](spv::Op opcode, Operands operands) {
    shared.follow(opcode, operands);
    if (opcode == spv::Op::OpCapability) check_capability(device, operands[0], job.target.has_value());
    if (opcode == spv::Op::OpExecutionMode) check_float_control(device, operands);
    if (opcode != spv::Op::OpExtension) return;
    const char* const name = reinterpret_cast<const char*>(operands.data());
    check_allowed(device, name, device.features.lack_for_extension(name));
  });
  device.check_limit("bytes of shared memory", shared.bytes(), device.limits().maxComputeSharedMemorySize);
  if (job.target)
    check_draw(device, reflection, *job.target);
  else
    check_dispatch(device, reflection.workgroup_size, job);
}

}  // namespace tepui::runtime::vulkan
