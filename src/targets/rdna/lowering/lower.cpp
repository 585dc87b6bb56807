// Lowers a shader to wave code for RDNA2. This file sends each variable and instruction to the part that handles it,
// which is one of the files beside it or else the common lowering (wave/lowering.hpp).
#include <optional>

#include "analyses/call_graph.hpp"
#include "targets/rdna/lowering.hpp"
#include "targets/rdna/lowering/arithmetic.hpp"
#include "targets/rdna/lowering/descriptors.hpp"
#include "targets/rdna/lowering/exits.hpp"
#include "targets/rdna/lowering/fragment.hpp"
#include "targets/rdna/lowering/halves.hpp"
#include "targets/rdna/lowering/images.hpp"
#include "targets/rdna/lowering/lanes.hpp"
#include "targets/rdna/lowering/memory.hpp"
#include "wave/built_ins.hpp"
#include "wave/entry_point.hpp"

namespace tepui::rdna::lowering {
namespace {

using ir::Op;

constexpr uint32_t kMaxInvocations = 1024;
constexpr uint32_t kMaxSharedBytes = 64 << 10;
constexpr uint32_t kMaxPushConstantBytes = 4096;
/// An access out of range is sent just past its variable, and may have this many bytes.
constexpr uint32_t kWidestAccess = 16;

class ShaderLowering final : public wave::Visitor {
 public:
  ShaderLowering(wave::Context& context, Shader& shader)
      : context_(context),
        addressing_(context.module),
        synchronization_(context),
        phis_(context.values),
        scanner_(context),
        common_(context, {.visitor = *this,
                          .addressing = addressing_,
                          .accesses = &synchronization_,
                          .phis = &phis_,
                          .scanner = &scanner_}),
        shortcuts_(context.source, common_.control_flow()),
        registers_(context),
        descriptors_(context, shader.bindings),
        images_(context, common_.memory(), shader.is_fragment) {
    context.scalars.native = native_arithmetic;
    context.interface.regions = initial_regions();
    if (shader.is_fragment) fragment_.emplace(context, common_, registers_, shader);
  }

  wave::Interface run() { return common_.run(); }

 private:
  /// The hardware starts a wave with only the lanes that exist, so none has to leave.
  void enter() override {
    common_.declare_globals();
    if (common_.regions().shared_starts_as_zero()) common_.memory().zero_shared_memory(local_index(context_));
    registers_.ration();
  }

  Pointer declare(ir::Value variable) override {
    const ir::Inst& inst = context_.definition(variable);
    const spv::StorageClass storage = context_.module.storage_class(inst.type);
    if (storage == spv::StorageClass::UniformConstant) return descriptors_.declare_images(inst);
    if (fragment_)
      if (const std::optional<Pointer> varying = fragment_->declare(inst)) return *varying;
    if (storage == spv::StorageClass::Input) {
      const Parts value =
          invocation_built_in(context_, spv::BuiltIn(context_.decoration(inst, spv::Decoration::BuiltIn)));
      return value.empty() ? common_.declare(variable) : built_in_pointer(context_, inst, value);
    }
    if (const std::optional<Pointer> in_registers = registers_.try_declare(variable)) return *in_registers;
    return declare_in_memory(variable);
  }

  Pointer declare_in_memory(ir::Value variable) {
    wave::Interface& interface = context_.interface;
    const size_t known_buffers = interface.buffers.size();
    Pointer pointer = common_.declare(variable);
    if (interface.regions[pointer.region].space == wave::Space::Private) interface.private_size += kWidestAccess;
    if (pointer.region == kBufferRegion && context_.module.is_volatile(variable))
      pointer.region = kCoherentBufferRegion;
    if (interface.buffers.size() > known_buffers)
      descriptors_.list_buffer(context_.definition(variable), pointer, interface.buffers.back());
    return pointer;
  }

  ir::Value control(ir::Value at) override {
    const ir::Inst& inst = context_.source[at];
    if (inst.op == Op::If || inst.op == Op::Scope) shortcuts_.open(at);
    if (inst.op == Op::End) shortcuts_.close(inst.link);

    if (inst.op == Op::Loop)
      begin_loop(at);
    else if (inst.op == Op::Exit && shortcuts_.any_is_open())
      shortcuts_.take(inst);
    else if (fragment_ && (inst.op == Op::Kill || inst.op == Op::TerminateInvocation))
      fragment_->discard();
    else
      return common_.control_flow().lower(at);
    return at.next();
  }

  void begin_loop(ir::Value header) {
    std::vector<ir::Cell> carried;
    if (fragment_) fragment_->append_written_cells(header, carried);
    registers_.append_written_cells(header, carried);
    common_.control_flow().begin_loop(header, carried);
  }

  Parts instruction(ir::Value at) override {
    const ir::Inst& inst = context_.source[at];
    if (is(inst.op, ir::Trait::Elementwise)) {
      if (const std::optional<Parts> remainder = lower_lone_remainder(context_, at)) return *remainder;
      const std::optional<Parts> packed = lower_packed_arithmetic(context_.values, inst);
      return packed ? *packed : common_.instruction(at);
    }
    if (fragment_)
      if (const std::optional<Parts> result = fragment_->lower(inst)) return *result;
    if (const std::optional<Parts> result = images_.lower(at)) return *result;
    if (inst.op == Op::MemoryBarrier || inst.op == Op::ControlBarrier) {
      synchronization_.lower_barrier(inst);
      return {};
    }
    return synchronization_.lower_in_order(at, common_);
  }

  void leave() override {
    if (fragment_) fragment_->export_outputs();
  }

  wave::Context& context_;
  // These four are the common lowering's hooks.
  GlobalAddressing addressing_;
  Synchronization synchronization_;
  PackedPhis phis_;
  DppScanner scanner_;

  wave::Lowering common_;
  ExitShortcuts shortcuts_;
  RegisterVariables registers_;
  DescriptorTable descriptors_;
  Images images_;
  std::optional<FragmentStage> fragment_;
};

wave::Layout layout_for(const ir::Module& module, uint32_t wave_size) {
  // Vulkan requires all invocations to name one descriptor, unless the shader declares otherwise.
  const bool descriptors_may_diverge = module.has_capability(spv::Capability::ShaderNonUniform) ||
                                       module.has_capability(spv::Capability::VariablePointersStorageBuffer) ||
                                       module.has_capability(spv::Capability::VariablePointers);
  return {.lanes = wave_size,
          .reduces_in_all_lanes = false,
          .descriptors_may_diverge = descriptors_may_diverge,
          .shared_spare_bytes = 0};
}

void check_workgroup(const wave::Interface& interface) {
  if (interface.invocations() > kMaxInvocations)
    fail("the workgroup has {} invocations; the limit is {}", interface.invocations(), kMaxInvocations);
}

void check_memory(const wave::Interface& interface) {
  if (interface.shared_size > kMaxSharedBytes)
    fail("the shared variables take {} bytes; the limit is {}", interface.shared_size, kMaxSharedBytes);
  if (interface.push_constant_size > kMaxPushConstantBytes)
    fail("the push constants take {} bytes; the limit is {}", interface.push_constant_size, kMaxPushConstantBytes);
}

}  // namespace
}  // namespace tepui::rdna::lowering

namespace tepui::rdna {

Shader lower(ir::Module& module, uint32_t wave_size) {
  Shader shader = {.is_fragment = analyses::is_fragment_shader(module)};
  wave::check_entry_point(module, shader.is_fragment ? spv::ExecutionModel::Fragment : spv::ExecutionModel::GLCompute);
  wave::Context context(module, lowering::layout_for(module, wave_size));
  lowering::check_workgroup(context.interface);
  shader.interface = lowering::ShaderLowering(context, shader).run();
  lowering::check_memory(shader.interface);
  return shader;
}

}  // namespace tepui::rdna
