// The fragment stage: interpolated inputs, derivatives, discards and exports.
//
// Outputs are cells of the builder, exported once after the last return. A shader with derivatives runs in whole quads
// from start to end, and its helper lanes are kept from writing memory by an If around each write.
#include <algorithm>

#include "graphics/derivatives.hpp"
#include "ir/memory.hpp"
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

}  // namespace

void Lowering::enter_fragment() {
  for (const Inst& inst : source_) {
    has_helpers_ |= inst.op == Op::DemoteToHelperInvocation;
    shader_.needs_whole_quads |=
        is(inst.op, ir::Trait::Convergent) &&
        (graphics::derivative_of(inst.op) || std::ranges::count(kOtherQuadOperations, inst.op) != 0);
  }
  has_helpers_ |= shader_.needs_whole_quads;
  is_kept_ = builder_.add_cell({.type = scalars_.bool_type, .unset = scalars_.truth(true).value()});
}

/// None for a variable that is no input or output, and for a built-in that is computed.
std::optional<Pointer> Lowering::declare_varying(const Inst& variable) {
  const StorageClass storage = module_.storage_class(variable.type);
  if (storage != StorageClass::Input && storage != StorageClass::Output) return std::nullopt;
  const Type type = module_.pointee(variable.type);
  const auto has = [&](Decoration which) { return module_.decoration(variable, which).has_value(); };
  const uint32_t number = decoration(variable, Decoration::BuiltIn);
  Component next = {.location = decoration(variable, Decoration::Location) + decoration(variable, Decoration::Index),
                    .index = decoration(variable, Decoration::Component),
                    .is_built_in = has(Decoration::BuiltIn),
                    .is_flat = has(Decoration::Flat)};
  std::vector<Component> components;
  if (storage == StorageClass::Output && next.is_built_in) {
    const auto* found = std::ranges::find(kDepthComponents, BuiltIn(number));
    if (found == std::end(kDepthComponents))
      fail("this target does not support the output {}", name_of(ir::OperandKind::BuiltIn, number));
    components.push_back({kDepthTarget, static_cast<uint32_t>(found - kDepthComponents), format_of(type), true});
  } else if (next.is_built_in) {
    if (BuiltIn(number) == BuiltIn::HelperInvocation) return add_variable(type, {Variable::Kind::Helper});
    if (std::ranges::count(kAttributeBuiltIns, BuiltIn(number)) == 0) return std::nullopt;
    for (const wave::Format format : formats(type))
      components.push_back({number, static_cast<uint32_t>(components.size()), format, true});
  } else {
    if (has(Decoration::PerVertexKHR)) fail("this target does not support the decoration PerVertexKHR");
    next.barycentrics =
        barycentrics_at(has(Decoration::NoPerspective) ? PixelInput::LinearCentre : PixelInput::PerspectiveCentre,
                        has(Decoration::Sample)     ? PixelInput::PerspectiveSample
                        : has(Decoration::Centroid) ? PixelInput::PerspectiveCentroid
                                                    : PixelInput::PerspectiveCentre);
    place_components(type, next, components);
  }
  if (storage == StorageClass::Input)
    return add_variable(type, {.kind = Variable::Kind::Input, .components = std::move(components)});
  const Pointer output = declare_cells(variable);
  variable_of(output).components = std::move(components);
  return output;
}

/// Each scalar or vector starts a location, at the component that `next` names.
void Lowering::place_components(Type type, Component& next, std::vector<Component>& components) {
  if (next.location > kMaxLocation || next.index > 3) fail("an input or an output has too high a location");
  if (const ir::Shape shape = module_.shape(type); shape.length != 0) {
    const uint32_t words = shape.length * (shape.bits == 64 ? 2U : 1U);
    for (uint32_t word = next.index; word < next.index + words; ++word) {
      Component& added = components.emplace_back(next);
      added.location += word / 4;
      added.index = word % 4;
      added.format = shape.bits == 64 ? wave::Format{ir::Kind::Int, 32} : format_of(type);
    }
    next.location = components.back().location + 1;
    return;
  }
  if (module_.element_count(type) == 0) fail("an input or an output has a type that is not supported");
  for (uint32_t i = 0; i < module_.element_count(type); ++i) {
    Component inner = next;
    const auto of_member = [&](Decoration which) {
      return module_[type].op == Op::TypeStruct ? module_.member_decoration(type, i, which) : std::nullopt;
    };
    if (of_member(Decoration::BuiltIn)) fail("this target does not support built-ins in a block");
    if (const auto location = of_member(Decoration::Location)) inner.location = location->front();
    if (const auto component = of_member(Decoration::Component)) inner.index = component->front();
    inner.is_flat |= of_member(Decoration::Flat).has_value();
    if (of_member(Decoration::NoPerspective)) inner.barycentrics = PixelInput::LinearCentre;
    if (of_member(Decoration::Centroid))
      inner.barycentrics = barycentrics_at(inner.barycentrics, PixelInput::PerspectiveCentroid);
    if (of_member(Decoration::Sample))
      inner.barycentrics = barycentrics_at(inner.barycentrics, PixelInput::PerspectiveSample);
    place_components(module_.element_type(type, i), inner, components);
    next.location = inner.location;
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
  if (has_helpers_ && writes_memory(inst)) return unless_helper(at);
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

/// To memory that others see. Instructions that store as well as giving a result are left to store().
bool Lowering::writes_memory(const Inst& inst) const {
  if (inst.op == Op::ImageWrite) return true;
  if (!is(inst.op, ir::Trait::Writes) || inst.operand_count == 0) return false;
  const Type target = type_of(inst.operand(0));
  if (!target || !module_.is_pointer(target)) return false;
  const StorageClass storage = module_.storage_class(target);
  // An atomic load of a texel or of 64 bits becomes an atomic that changes nothing.
  if (inst.op == Op::AtomicLoad) return storage == StorageClass::Image || module_.shape(inst.type).bits == 64;
  return !ir::is_private(storage) && storage != StorageClass::Output;
}

Parts Lowering::unless_helper(Value at) {
  const Type type = source_[at].type;
  const ir::Label label = builder_.begin_if((~is_helper()).value());
  std::vector<Value> words;
  has_helpers_ = false;
  append_words(instruction(at), words);
  has_helpers_ = true;
  builder_.exit(label, words);
  builder_.begin_else();
  for (Value& word : words) word = module_.undef(builder_.type_of(word));
  builder_.exit(label, words);
  ir::Values results = builder_.end();
  return type ? from_words(type, results) : Parts();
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
