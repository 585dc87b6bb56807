// The fragment stage: interpolated inputs, derivatives, discards and exports.
//
// Outputs are cells of the builder, exported once after the last return. A shader with derivatives runs in whole quads
// from start to end. Legalization has kept its helper lanes from writing memory.
#include <algorithm>

#include "analyses/locations.hpp"
#include "graphics/derivatives.hpp"
#include "targets/rdna/lowering.hpp"

namespace tepui::rdna {
namespace {

using ir::Op;
using spv::BuiltIn;
using spv::Decoration;
using spv::StorageClass;

constexpr uint32_t kMaxAttributes = 32, kMaxColourTargets = 8, kMaxLocation = 1024;

constexpr Op kOtherQuadOperations[] = {Op::ImageSampleImplicitLod,
                                       Op::ImageSampleDrefImplicitLod,
                                       Op::ImageSampleProjImplicitLod,
                                       Op::ImageSampleProjDrefImplicitLod,
                                       Op::ImageQueryLod,
                                       Op::InterpolateAtOffset,
                                       Op::GroupNonUniformQuadBroadcast,
                                       Op::GroupNonUniformQuadSwap};

/// The built-in inputs that arrive as attributes.
constexpr BuiltIn kAttributeBuiltIns[] = {BuiltIn::PointCoord, BuiltIn::PrimitiveId, BuiltIn::ViewportIndex,
                                          BuiltIn::ClipDistance, BuiltIn::CullDistance};
/// The built-in outputs, in the order of their components in the depth export.
constexpr BuiltIn kDepthComponents[] = {BuiltIn::FragDepth, BuiltIn::FragStencilRefEXT, BuiltIn::SampleMask};

/// Each kind of barycentrics is a run of sample, centre and centroid.
PixelInput barycentrics_at(PixelInput like, PixelInput perspective) {
  const bool is_linear = like >= PixelInput::LinearSample;
  return PixelInput(static_cast<uint32_t>(perspective) +
                    (is_linear ? static_cast<uint32_t>(PixelInput::LinearSample) : 0));
}

PixelInput barycentrics_of(const analyses::VaryingPart& part) {
  const bool is_linear = part.interpolation == analyses::Interpolation::Linear;
  const PixelInput centre = is_linear ? PixelInput::LinearCentre : PixelInput::PerspectiveCentre;
  if (part.sampling == analyses::Sampling::Sample) return barycentrics_at(centre, PixelInput::PerspectiveSample);
  if (part.sampling == analyses::Sampling::Centroid) return barycentrics_at(centre, PixelInput::PerspectiveCentroid);
  return centre;
}

}  // namespace

void Lowering::enter_fragment() {
  for (const Inst& inst : source_) {
    shader_.needs_whole_quads |=
        is(inst.op, ir::Trait::Convergent) &&
        (graphics::derivative_of(inst.op) || std::ranges::count(kOtherQuadOperations, inst.op) != 0);
  }
  is_kept_ = builder_.add_cell({.type = scalars_.bool_type, .unset = scalars_.truth(true).value()});
}

/// None for a variable that is no input or output, and for a built-in that is computed.
std::optional<Pointer> Lowering::declare_varying(const Inst& variable) {
  const StorageClass storage = module_.storage_class(variable.type);
  if (storage != StorageClass::Input && storage != StorageClass::Output) return std::nullopt;
  const Type type = module_.pointee(variable.type);
  const uint32_t number = decoration(variable, Decoration::BuiltIn);
  const bool is_built_in = module_.decoration(variable, Decoration::BuiltIn).has_value();
  std::vector<Component> components;
  if (storage == StorageClass::Output && is_built_in) {
    const auto* found = std::ranges::find(kDepthComponents, BuiltIn(number));
    if (found == std::end(kDepthComponents))
      fail("this target does not support the output {}", name_of(ir::OperandKind::BuiltIn, number));
    components.push_back({kDepthTarget, static_cast<uint32_t>(found - kDepthComponents), format_of(type), true});
  } else if (is_built_in) {
    if (BuiltIn(number) == BuiltIn::HelperInvocation) return add_variable(type, {Variable::Kind::Helper});
    if (std::ranges::count(kAttributeBuiltIns, BuiltIn(number)) == 0) return std::nullopt;
    for (const wave::Format format : formats(type))
      components.push_back({number, static_cast<uint32_t>(components.size()), format, true});
  } else {
    for (const analyses::VaryingPart& part : analyses::lay_out_varying(module_, variable))
      add_components(part, components);
  }
  if (storage == StorageClass::Input)
    return add_variable(type, {.kind = Variable::Kind::Input, .components = std::move(components)});
  const Pointer output = declare_cells(variable);
  variable_of(output).components = std::move(components);
  return output;
}

/// Appends one for each word of the part.
void Lowering::add_components(const analyses::VaryingPart& part, std::vector<Component>& components) {
  using analyses::kWordsInLocation;
  const ir::Shape shape = module_.shape(part.type);
  if (shape.length == 0) fail("an input or an output has a type that is not supported");
  if (part.built_in) fail("this target does not support built-ins in a block");
  if (part.is_per_vertex) fail("this target does not support the decoration PerVertexKHR");
  if (uint64_t{part.location} + part.blend_index > kMaxLocation || part.component >= kWordsInLocation)
    fail("an input or an output has too high a location");
  for (uint32_t word = part.component; word < part.component + analyses::words_of(shape); ++word) {
    components.push_back({.location = part.location + part.blend_index + word / kWordsInLocation,
                          .index = word % kWordsInLocation,
                          .format = shape.bits == 64 ? wave::Format{ir::Kind::Int, 32} : format_of(part.type),
                          .is_flat = part.interpolation == analyses::Interpolation::Flat,
                          .barycentrics = barycentrics_of(part)});
  }
}

Scalar Lowering::pixel_input(PixelInput input, Type type, uint32_t index) {
  return intrinsic(scalars_, Op::TargetValue, Intrinsic::PixelInput, type, {lane()},
                   {static_cast<uint32_t>(input), index});
}

/// Empty for one that compute shaders have too.
Parts Lowering::fragment_built_in(BuiltIn which) {
  const auto real = [&](PixelInput input) { return pixel_input(input, scalars_.float_type); };
  const auto word = [&](PixelInput input) { return pixel_input(input, scalars_.word_type); };
  switch (which) {
    case BuiltIn::FragCoord:
      return list({real(PixelInput::X), real(PixelInput::Y), real(PixelInput::Z),
                   real(PixelInput::W).like(1) / real(PixelInput::W)});
    case BuiltIn::SamplePosition:
      return list({apply(Op::Fract, real(PixelInput::X)), apply(Op::Fract, real(PixelInput::Y))});
    case BuiltIn::FrontFacing: return list({real(PixelInput::Facing) > 0});
    case BuiltIn::SampleId: return list({word(PixelInput::Ancillary) >> 8 & 15});
    case BuiltIn::Layer:
    case BuiltIn::ViewIndex: return list({word(PixelInput::Ancillary) >> 16 & 0x7ff});
    case BuiltIn::SampleMask: return list({word(PixelInput::Coverage)});
    case BuiltIn::WorkgroupId:
    case BuiltIn::NumWorkgroups: fail("a fragment shader has no workgroups");
    default: return {};
  }
}

/// `at` and `offset` are where to interpolate, if not where the variable says.
Scalar Lowering::read_input(const Component& component, std::optional<PixelInput> at, Parts offset) {
  const bool is_integer = !component.format.is_float(), is_flat = component.is_flat || is_integer;
  // Only the distances take more than one attribute, and those are listed in order.
  std::vector<Attribute>& attributes = shader_.attributes;
  size_t index = 0;
  for (uint32_t skipped = 0;; ++index) {
    if (index == attributes.size())
      attributes.push_back({component.location, component.is_built_in, is_flat, is_integer});
    const Attribute& known = attributes[index];
    if (known.location == component.location && known.is_built_in == component.is_built_in &&
        skipped++ == component.index / 4)
      break;
  }
  if (attributes.size() > kMaxAttributes) fail("the inputs take more than {} locations", kMaxAttributes);
  const auto place = static_cast<uint32_t>(4 * index + component.index % 4);

  if (is_flat) {
    const Scalar value =
        intrinsic(scalars_, Op::TargetValue, Intrinsic::FlatInput, carrier(component.format), {lane()}, {place});
    return is_integer ? resize(value, 32, component.format.bits, false) : rounded(value, component.format);
  }
  const Parts weights = generate(2, [&](uint32_t i) {
    const Scalar weight =
        pixel_input(at ? barycentrics_at(component.barycentrics, *at) : component.barycentrics, scalars_.float_type, i);
    if (offset.size() == 0) return weight;
    return fma(derivative(weight, false, true), offset[0], fma(derivative(weight, true, true), offset[1], weight));
  });
  return rounded(intrinsic(scalars_, Op::TargetValue, Intrinsic::Interpolate, scalars_.float_type,
                           {weights[0], weights[1]}, {place}),
                 component.format);
}

Scalar Lowering::derivative(Scalar x, bool along_y, bool is_fine) {
  if (x.type() != scalars_.float_type) fail("its operand is not a float");
  const uint32_t from = !is_fine ? 0 : along_y ? dpp::quad(0, 1, 0, 1) : dpp::quad(0, 0, 2, 2);
  const uint32_t to = from + (along_y ? dpp::quad(2, 2, 2, 2) : dpp::quad(1, 1, 1, 1));
  return intrinsic(scalars_, Op::TargetConvergent, Intrinsic::Difference, x.type(), {x}, {to, from});
}

Scalar Lowering::is_helper() {
  const Scalar is_kept(scalars_, builder_.get(is_kept_));
  if (!shader_.needs_whole_quads) return ~is_kept;
  return ~(is_kept & intrinsic(scalars_, Op::TargetValue, Intrinsic::IsCovered, scalars_.bool_type, {lane()}));
}

std::optional<Parts> Lowering::fragment_instruction(Value at) {
  const Inst& inst = source_[at];
  switch (inst.op) {
    case Op::DemoteToHelperInvocation: return builder_.set(is_kept_, scalars_.truth(false).value()), Parts();
    case Op::IsHelperInvocationEXT: return list({is_helper()});
    case Op::InterpolateAtCentroid:
    case Op::InterpolateAtOffset: {
      const Pointer input = pointer(inst.operand(0));
      if (!input.target_variable || variable_of(input).kind != Variable::Kind::Input)
        fail("its operand is not an input");
      const bool has_offset = inst.op == Op::InterpolateAtOffset;
      const std::vector<Component>& components = variable_of(input).components;
      return load_words(input, components.size(), [&](uint32_t word) {
        return read_input(components[word],
                          has_offset ? PixelInput::PerspectiveCentre : PixelInput::PerspectiveCentroid,
                          has_offset ? operand(inst, 1) : Parts());
      });
    }
    default: break;
  }
  const graphics::Derivative* kind = graphics::derivative_of(inst.op);
  if (!kind) return std::nullopt;
  const Parts x = operand(inst, 0);
  return generate(x.size(), [&](size_t i) {
    if (kind->along_x != kind->along_y)
      return rounded(derivative(x[i], kind->along_y, kind->is_fine), format_of(inst.type));
    const Scalar across = abs(derivative(x[i], false, kind->is_fine));
    return rounded(across + abs(derivative(x[i], true, kind->is_fine)), format_of(inst.type));
  });
}

void Lowering::discard() {
  builder_.set(is_kept_, scalars_.truth(false).value());
  for (const Variable& variable : variables_) {
    if (variable.components.empty()) continue;
    for (const ir::Cell cell : variable.cells) builder_.set(cell, module_.undef(builder_.type_of(builder_.get(cell))));
  }
  builder_.exit(body_);
}

void Lowering::leave() {
  if (!shader_.is_fragment) return;
  std::array<Scalar, 4 * (kDepthTarget + 1)> outputs;
  for (const Variable& variable : variables_) {
    for (size_t i = 0; i < std::min(variable.cells.size(), variable.components.size()); ++i) {
      const Component& component = variable.components[i];
      const Value value = builder_.get(variable.cells[i]);
      if (!component.is_built_in && component.location >= kMaxColourTargets)
        fail("an output has location {}; there are {} colour targets", component.location, kMaxColourTargets);
      if (!module_.is_undef(value)) outputs[4 * component.location + component.index] = {scalars_, value};
    }
  }
  std::vector<Scalar> operands = {~is_helper()};
  std::vector<uint32_t> places;
  for (uint32_t place = 0; place < outputs.size(); ++place) {
    if (!outputs[place]) continue;
    operands.push_back(outputs[place]);
    places.push_back(place);
  }
  intrinsic(scalars_, Op::TargetEffect, Intrinsic::Export, {}, operands, places);
}

}  // namespace tepui::rdna
