#include "targets/rdna/lowering/fragment.hpp"

#include <algorithm>

#include "graphics/derivatives.hpp"

namespace tepui::rdna::lowering {
namespace {

using ir::Op;
using spv::BuiltIn;

constexpr uint32_t kMaxColourTargets = 8;
constexpr uint32_t kComponentsOfTarget = 4;

constexpr Op kOtherQuadOperations[] = {Op::ImageSampleImplicitLod,
                                       Op::ImageSampleDrefImplicitLod,
                                       Op::ImageSampleProjImplicitLod,
                                       Op::ImageSampleProjDrefImplicitLod,
                                       Op::ImageQueryLod,
                                       Op::InterpolateAtOffset,
                                       Op::GroupNonUniformQuadBroadcast,
                                       Op::GroupNonUniformQuadSwap};

/// The built-in outputs, in the order of their components in the depth export.
constexpr BuiltIn kDepthComponents[] = {BuiltIn::FragDepth, BuiltIn::FragStencilRefEXT, BuiltIn::SampleMask};

bool reads_quad(const ir::Inst& inst) {
  if (!is(inst.op, ir::Trait::Convergent)) return false;
  return graphics::derivative_of(inst.op) || std::ranges::count(kOtherQuadOperations, inst.op) != 0;
}

Scalar derivative_of_kind(Scalar x, const graphics::Derivative& kind) {
  if (!kind.along_y) return derivative(x, Axis::X, kind.is_fine);
  if (!kind.along_x) return derivative(x, Axis::Y, kind.is_fine);
  const Scalar across = derivative_magnitude(x, Axis::X, kind.is_fine);
  const Scalar down = derivative_magnitude(x, Axis::Y, kind.is_fine);
  return across + down;
}

}  // namespace

FragmentStage::HelperLanes::HelperLanes(wave::Context& context, bool runs_whole_quads)
    : context_(context),
      runs_whole_quads_(runs_whole_quads),
      is_kept_(
          context.builder.add_cell({.type = context.scalars.bool_type, .unset = context.scalars.truth(true).value()})) {
}

Scalar FragmentStage::HelperLanes::is_helper() {
  wave::Scalars& scalars = context_.scalars;
  const Scalar is_kept(scalars, context_.builder.get(is_kept_));
  if (!runs_whole_quads_) return ~is_kept;
  const Scalar is_covered =
      intrinsic(scalars, Op::TargetValue, Intrinsic::IsCovered, scalars.bool_type, {context_.lanes.index()});
  return ~(is_kept & is_covered);
}

FragmentStage::FragmentStage(wave::Context& context, wave::Lowering& common, RegisterVariables& registers,
                             Shader& shader)
    : context_(context),
      common_(common),
      registers_(registers),
      inputs_(context, shader.attributes),
      helpers_(context, std::ranges::any_of(context.source, reads_quad)) {
  shader.needs_whole_quads = helpers_.runs_whole_quads();
}

std::optional<Pointer> FragmentStage::declare(const ir::Inst& variable) {
  const spv::StorageClass storage = context_.module.storage_class(variable.type);
  if (storage == spv::StorageClass::Output) return declare_output(variable);
  if (storage != spv::StorageClass::Input) return std::nullopt;
  if (BuiltIn(context_.decoration(variable, spv::Decoration::BuiltIn)) == BuiltIn::HelperInvocation)
    return pointer_to(helpers_, context_.module.pointee(variable.type), context_.scalars);
  return inputs_.declare(variable);
}

Pointer FragmentStage::declare_output(const ir::Inst& variable) {
  const ir::Type type = context_.module.pointee(variable.type);
  std::vector<VaryingWord> words;
  if (context_.module.decoration(variable, spv::Decoration::BuiltIn)) {
    const uint32_t number = context_.decoration(variable, spv::Decoration::BuiltIn);
    const BuiltIn* found = std::ranges::find(kDepthComponents, BuiltIn(number));
    if (found == std::end(kDepthComponents))
      fail("this target does not support the output {}", name_of(ir::OperandKind::BuiltIn, number));
    words.push_back({.location = kDepthTarget,
                     .component = static_cast<uint32_t>(found - kDepthComponents),
                     .format = context_.types.format_of(type),
                     .is_built_in = true});
  } else {
    words = words_of_varying(context_, variable);
  }
  RegisterVariable& added = registers_.add(variable);
  outputs_.push_back({.variable = &added, .words = std::move(words)});
  return pointer_to(added, type, context_.scalars);
}

std::optional<Parts> FragmentStage::lower(const ir::Inst& inst) {
  switch (inst.op) {
    case Op::DemoteToHelperInvocation: helpers_.demote(); return Parts();
    case Op::IsHelperInvocationEXT: return context_.values.list({helpers_.is_helper()});
    case Op::InterpolateAtCentroid:
    case Op::InterpolateAtOffset: return inputs_.interpolate(inst, common_.memory().pointer(inst.operand(0)));
    default: break;
  }
  const graphics::Derivative* kind = graphics::derivative_of(inst.op);
  if (!kind) return std::nullopt;
  const Parts x = context_.values.operand(inst, 0);
  const wave::Format format = context_.types.format_of(inst.type);
  return context_.values.generate(x.size(), [&](size_t i) { return rounded(derivative_of_kind(x[i], *kind), format); });
}

void FragmentStage::discard() {
  ir::Builder& builder = context_.builder;
  helpers_.demote();
  // The pixel's outputs go nowhere, and as undefined values they need no copies at the join before the export.
  for (const Output& output : outputs_)
    for (const ir::Cell cell : output.variable->cells())
      builder.set(cell, context_.module.undef(builder.type_of(builder.get(cell))));
  common_.control_flow().exit_body();
}

void FragmentStage::append_written_cells(ir::Value loop, std::vector<ir::Cell>& cells) const {
  for (const ir::Value at : ir::Range{loop, context_.source[loop].link}) {
    if (context_.source[at].op != Op::DemoteToHelperInvocation) continue;
    cells.push_back(helpers_.cell());
    return;
  }
}

void FragmentStage::export_outputs() {
  std::array<Scalar, kComponentsOfTarget*(kDepthTarget + 1)> by_place;
  for (const Output& output : outputs_) {
    const std::vector<ir::Cell>& cells = output.variable->cells();
    for (size_t i = 0; i < std::min(cells.size(), output.words.size()); ++i) {
      const VaryingWord& word = output.words[i];
      if (!word.is_built_in && word.location >= kMaxColourTargets)
        fail("an output has location {}; there are {} colour targets", word.location, kMaxColourTargets);
      const ir::Value value = context_.builder.get(cells[i]);
      if (!context_.module.is_undef(value))
        by_place[kComponentsOfTarget * word.location + word.component] = Scalar(context_.scalars, value);
    }
  }

  std::vector<Scalar> operands = {~helpers_.is_helper()};
  std::vector<uint32_t> places;
  for (uint32_t place = 0; place < by_place.size(); ++place) {
    if (!by_place[place]) continue;
    operands.push_back(by_place[place]);
    places.push_back(place);
  }
  intrinsic(context_.scalars, Op::TargetEffect, Intrinsic::Export, {}, operands, places);
}

}  // namespace tepui::rdna::lowering
