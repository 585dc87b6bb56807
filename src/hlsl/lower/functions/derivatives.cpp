// Derivatives, and the quads that they are taken in.
//
// From shader model 6.6 on, a workgroup has quads too: four threads in a row if it has one dimension, and else a
// square.
#include "hlsl/lower/functions/groups.hpp"
#include "hlsl/lower/functions/shared.hpp"

namespace tepui::hlsl::lowering {
namespace {

struct GroupSize {
  int64_t x = 1, y = 1, z = 1;

  bool has_rows_of_four() const { return x % 4 == 0 && y == 1 && z == 1; }
  bool has_squares() const { return x % 2 == 0 && y % 2 == 0; }
};

/// None if the entry point has no workgroup.
std::optional<GroupSize> group_size(Context& context) {
  const EntryPoint* const entry = context.entry().source;
  if (entry == nullptr || !is_in(context, kWorkgroupStages)) return std::nullopt;
  const Attribute* const threads = find_attribute(entry->function->attributes, AttributeKind::NumThreads);
  if (threads == nullptr) return std::nullopt;
  const std::vector<AttributeArgument>& sizes = threads->arguments;
  return GroupSize{.x = sizes[0].number, .y = sizes[1].number, .z = sizes[2].number};
}

void declare_quads(Context& context, GroupSize size) {
  constexpr std::string_view kExtension = "SPV_KHR_compute_shader_derivatives";
  constexpr std::string_view kOlderExtension = "SPV_NV_compute_shader_derivatives";
  Features& features = context.features;
  features.require_extension(!features.allows(kExtension) && features.allows(kOlderExtension) ? kOlderExtension
                                                                                              : kExtension);
  if (size.has_rows_of_four()) {
    features.require(spv::Capability::ComputeDerivativeGroupLinearNV);
    context.add_mode(spv::ExecutionMode::DerivativeGroupLinearNV);
  } else {
    features.require(spv::Capability::ComputeDerivativeGroupQuadsNV);
    context.add_mode(spv::ExecutionMode::DerivativeGroupQuadsNV);
  }
}

}  // namespace

void require_derivatives(Context& context, std::string_view what) {
  if (is_in(context, kPixelStage)) return;
  const std::optional<GroupSize> size = group_size(context);
  if (!size)
    throw LackedByStage{
        format("'{}' needs derivatives, which only pixel, compute, amplification and mesh shaders have", what)};
  if (!size->has_rows_of_four() && !size->has_squares())
    throw LackedByStage{format("'{}' needs derivatives, so 'numthreads' must be (4n, 1, 1) or even in x and y", what)};
  declare_quads(context, *size);
}

void arrange_quads(Context& context) {
  constexpr uint32_t kFirstModelWithSquares = 66;
  const std::optional<GroupSize> size = group_size(context);
  if (!size) return;
  // Without a mode, a quad is four lanes in a row. So a row needs none, but gets DXC's where the options allow it.
  if (size->has_rows_of_four() && context.features.allows("SPV_KHR_compute_shader_derivatives"))
    declare_quads(context, *size);
  // In a group that is two wide, four lanes in a row are a square already.
  if (context.options.shader_model >= kFirstModelWithSquares && size->has_squares() && size->x != 2)
    declare_quads(context, *size);
}

Value lower_derivative(const BuiltinCall& call) {
  using ir::Op;
  require_derivatives(call.context, call.function.name);
  const Op op = call.opcode();
  if (op != Op::DPdx && op != Op::DPdy && op != Op::Fwidth)
    call.context.features.require(spv::Capability::DerivativeControl);
  // Vulkan takes derivatives of 32-bit floats only.
  const Value operand = call.result->basic == Basic::Float16 ? call.code.convert(call[0], Basic::Float) : call[0];
  return call.code.convert(call.code.elementwise(op, operand.type, {operand}), call.result->basic);
}

}  // namespace tepui::hlsl::lowering
