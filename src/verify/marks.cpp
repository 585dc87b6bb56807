#include "verify/marks.hpp"

#include <algorithm>

#include "ir/memory.hpp"
#include "ir/newer_enumerants.hpp"
#include "ir/rewriter.hpp"

namespace tepui::verify {
namespace {

using ir::Op;
using FastMath = spv::FPFastMathModeMask;

/// The arithmetic for which Vulkan promises IEEE 754's infinities, NaNs and zeros, if the shader asks for them.
constexpr Op kIeeeOperations[] = {Op::FAdd,
                                  Op::FSub,
                                  Op::FMul,
                                  Op::FNegate,
                                  Op::VectorTimesScalar,
                                  Op::IsNan,
                                  Op::IsInf,
                                  Op::FOrdEqual,
                                  Op::FOrdNotEqual,
                                  Op::FOrdLessThan,
                                  Op::FOrdLessThanEqual,
                                  Op::FOrdGreaterThan,
                                  Op::FOrdGreaterThanEqual,
                                  Op::FUnordEqual,
                                  Op::FUnordNotEqual,
                                  Op::FUnordLessThan,
                                  Op::FUnordLessThanEqual,
                                  Op::FUnordGreaterThan,
                                  Op::FUnordGreaterThanEqual};

// What a NaN does not go through.
constexpr Op kConversions[] = {Op::ConvertFToS,  Op::ConvertFToU,   Op::PackHalf2x16, Op::PackUnorm4x8,
                               Op::PackSnorm4x8, Op::PackUnorm2x16, Op::PackSnorm2x16};
constexpr Op kChoices[] = {Op::FMin, Op::FMax, Op::FClamp, Op::Step, Op::SmoothStep, Op::FSign};
constexpr Op kLookUps[] = {Op::ImageSampleImplicitLod,
                           Op::ImageSampleExplicitLod,
                           Op::ImageSampleDrefImplicitLod,
                           Op::ImageSampleDrefExplicitLod,
                           Op::ImageSampleProjImplicitLod,
                           Op::ImageSampleProjExplicitLod,
                           Op::ImageSampleProjDrefImplicitLod,
                           Op::ImageSampleProjDrefExplicitLod,
                           Op::ImageGather,
                           Op::ImageDrefGather};

// These are newer than some headers.
constexpr uint32_t kAllowContract = 0x10000, kAllowReassoc = 0x20000;

constexpr uint32_t kRegroups = kAllowContract | kAllowReassoc | static_cast<uint32_t>(FastMath::Fast);
constexpr auto kIgnoresSpecials =
    uint32_t(FastMath::NotNaN) | uint32_t(FastMath::NotInf) | uint32_t(FastMath::NSZ) | uint32_t(FastMath::Fast);

/// Whether the variable, or a member on the way from it to the pointer, is decorated Volatile.
bool points_to_volatile(const ir::Module& module, const ir::Code& code, ir::Value pointer) {
  for (; pointer.is_local() && ir::is_access_chain(code[pointer].op); pointer = code[pointer].operand(0)) {
    const ir::Inst& chain = code[pointer];
    ir::Type type = module.pointee(ir::definition(module, code, chain.operand(0)).type);
    for (size_t i = 1; i < chain.operand_count && type; ++i) {
      const auto index = static_cast<uint32_t>(module.scalar_bits(chain.operand(i)).value_or(0));
      if (module[type].op == Op::TypeStruct && module.member_decoration(type, index, spv::Decoration::Volatile))
        return true;
      type = module.element_type(type, index);
    }
  }
  return module.decoration(ir::definition(module, code, pointer), spv::Decoration::Volatile).has_value();
}

class Marker {
 public:
  explicit Marker(Program& program)
      : program_(program),
        module_(program.module),
        source_(std::move(module_.functions.front().code)),
        builder_(module_, ir::Builder::Mode::Verbatim, source_.size()),
        rewriter_(source_, builder_) {
    for (const ir::Inst& inst : module_.preamble) read_default_float_mode(inst);
  }

  void run() {
    ir::Value loop_end = ir::Value::local(0);  // Of the latest outermost loop.
    while (const ir::Value at = rewriter_.next()) {
      const ir::Inst& inst = source_[at];
      if (inst.op == Op::Loop) loop_end = std::max(loop_end, inst.link);
      if (at < loop_end && may_see_a_signal(inst)) {
        mark(Effect::Poll);
        program_.polls = true;
      }
      if (inst.op == Op::Load || inst.op == Op::ImageTexelPointer) mark_image_index(inst.operand(0));
      if (program_.checks_nans) mark_used_floats(inst);
      if (std::ranges::count(kIeeeOperations, inst.op) != 0)
        copy_float_operation(at);
      else
        rewriter_.copy(at);
    }
    module_.functions.front().code = builder_.finish();
  }

 private:
  void mark(Effect which, ir::Values operands = {}, uint32_t third = 0, uint32_t fourth = 0) {
    builder_.emit(Op::TargetEffect, {}, operands, {UINT32_MAX, static_cast<uint32_t>(which), third, fourth});
  }

  void read_default_float_mode(const ir::Inst& inst) {
    if (inst.op != Op::ExecutionMode && inst.op != Op::ExecutionModeId) return;
    const auto mode = spv::ExecutionMode(inst.literal(0));
    if (mode == spv::ExecutionMode::SignedZeroInfNanPreserve) default_modes_[inst.literal(1)] = kRegroups;
    if (mode == ir::newer::kFastMathDefault)
      default_modes_[module_.shape(as_type(inst.operand(1))).bits] =
          static_cast<uint32_t>(module_.scalar_bits(inst.operand(2)).value_or(UINT32_MAX));
  }

  uint32_t fast_math_mode_of(const ir::Inst& inst) const {
    if (const auto own = module_.decoration(inst, spv::Decoration::FPFastMathMode)) return own->front();
    const auto found = default_modes_.find(module_.shape(ir::definition(module_, source_, inst.operand(0)).type).bits);
    return found != default_modes_.end() ? found->second : UINT32_MAX;
  }

  void copy_float_operation(ir::Value at) {
    const ir::Inst& inst = source_[at];
    const uint32_t mode = fast_math_mode_of(inst);
    const bool keeps_specials = (mode & kIgnoresSpecials) == 0;
    const ir::Flags flags = (mode & kRegroups) == 0 ? inst.flags | ir::Flags::NoContraction : inst.flags;
    program_.preserves_specials |= keeps_specials;
    if (keeps_specials) mark(Effect::KeepSpecials, {}, 1);
    rewriter_.bind(at, builder_.emit({inst.op, inst.type, rewriter_.map(inst.operands()), {}, flags}, inst.notes));
    if (keeps_specials) mark(Effect::KeepSpecials, {}, 0);
  }

  bool may_see_a_signal(const ir::Inst& inst) const {
    if (ir::is_atomic(inst.op)) return inst.op != Op::AtomicStore;
    return inst.op != Op::Store && is_volatile_access(module_, source_, inst);
  }

  /// None for arithmetic, through which a NaN goes on. Outputs are checked when the shader has ended.
  std::optional<FloatUse> use_of_floats(const ir::Inst& inst) const {
    if (inst.op == Op::Store) {
      const spv::StorageClass storage = module_.storage_class(ir::definition(module_, source_, inst.operand(0)).type);
      const bool is_read_again =
          ir::is_private(storage) || storage == spv::StorageClass::Workgroup || storage == spv::StorageClass::Output;
      return is_read_again ? std::nullopt : std::optional(FloatUse::Stores);
    }
    if (inst.op == Op::ImageWrite || ir::is_atomic(inst.op)) return FloatUse::Stores;
    if (std::ranges::count(kConversions, inst.op) != 0) return FloatUse::Converts;
    if (std::ranges::count(kLookUps, inst.op) != 0) return FloatUse::LooksUp;
    if (std::ranges::count(kChoices, inst.op) != 0) return FloatUse::Compares;
    // A shader may test for a NaN by comparing a value with itself, or may ask for IEEE 754's comparisons.
    const bool is_comparison = inst.op >= Op::FOrdEqual && inst.op <= Op::FUnordGreaterThanEqual;
    if (!is_comparison || inst.operand(0) == inst.operand(1) || (fast_math_mode_of(inst) & kIgnoresSpecials) == 0)
      return std::nullopt;
    return FloatUse::Compares;
  }

  void mark_used_floats(const ir::Inst& inst) {
    const std::optional<FloatUse> use = use_of_floats(inst);
    if (!use) return;
    for (const ir::Value operand : inst.operands()) {
      const ir::Type type = ir::definition(module_, source_, operand).type;
      if (!module_.is_pointer(type) && !module_.shape(type).holds_handle)
        mark(Effect::UsesFloat, {rewriter_.map(operand)}, static_cast<uint32_t>(*use));
    }
  }

  void mark_image_index(ir::Value pointer) {
    if (!pointer.is_local() || !ir::is_access_chain(source_[pointer].op) || source_[pointer].operand_count < 2) return;
    const ir::Inst &chain = source_[pointer], &array = ir::definition(module_, source_, chain.operand(0));
    if (module_.storage_class(array.type) != spv::StorageClass::UniformConstant) return;
    const uint32_t length = module_.element_count(module_.pointee(array.type));
    mark(Effect::Index, {rewriter_.map(chain.operand(1))}, length != 0 ? length : program_.bound_elements(array),
         static_cast<uint32_t>(program_.names.size()));
    program_.names.push_back(module_.name(array));
  }

  Program& program_;
  ir::Module& module_;
  const ir::Code source_;
  ir::Builder builder_;
  ir::Rewriter rewriter_;
  std::map<uint32_t, uint32_t> default_modes_;  ///< FPFastMathMode's bits, by the width of the floats.
};

}  // namespace

bool is_volatile_access(const ir::Module& module, const ir::Code& code, const ir::Inst& inst) {
  const uint32_t mask = inst.literal_count != 0 ? inst.literal(0) : 0;
  if (inst.op == Op::ImageRead) {
    const ir::Inst& image = ir::definition(module, code, inst.operand(0));
    return (mask & static_cast<uint32_t>(spv::ImageOperandsMask::VolatileTexel)) != 0 ||
           (image.op == Op::Load && points_to_volatile(module, code, image.operand(0)));
  }
  if (inst.op != Op::Load && inst.op != Op::Store) return false;
  using enum spv::StorageClass;
  const spv::StorageClass storage = module.storage_class(ir::definition(module, code, inst.operand(0)).type);
  if (storage != Uniform && storage != StorageBuffer && storage != PhysicalStorageBuffer && storage != Workgroup)
    return false;
  return (mask & static_cast<uint32_t>(spv::MemoryAccessMask::Volatile)) != 0 ||
         points_to_volatile(module, code, inst.operand(0));
}

void add_marks(Program& program) { Marker(program).run(); }

}  // namespace tepui::verify
