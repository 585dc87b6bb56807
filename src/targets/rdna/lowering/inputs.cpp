#include "targets/rdna/lowering/inputs.hpp"

#include <algorithm>

#include "analyses/locations.hpp"
#include "targets/rdna/lowering/variables.hpp"
#include "wave/built_ins.hpp"

namespace tepui::rdna::lowering {
namespace {

using analyses::kWordsInLocation;
using ir::Op;
using spv::BuiltIn;

constexpr uint32_t kMaxAttributes = 32;
constexpr uint32_t kMaxLocation = 1024;

/// The built-in inputs that arrive as attributes.
constexpr BuiltIn kAttributeBuiltIns[] = {BuiltIn::PointCoord, BuiltIn::PrimitiveId, BuiltIn::ViewportIndex,
                                          BuiltIn::ClipDistance, BuiltIn::CullDistance};

// The fields of PixelInput::Ancillary.
constexpr uint32_t kSampleIdShift = 8, kSampleIdMask = 0xf;
constexpr uint32_t kLayerShift = 16, kLayerMask = 0x7ff;

PixelInput barycentrics_for(bool is_linear, analyses::Sampling sampling) {
  using enum PixelInput;
  if (sampling == analyses::Sampling::Sample) return is_linear ? LinearSample : PerspectiveSample;
  if (sampling == analyses::Sampling::Centroid) return is_linear ? LinearCentroid : PerspectiveCentroid;
  return is_linear ? LinearCentre : PerspectiveCentre;
}

/// An integer cannot be interpolated, however it is decorated.
bool is_read_flat(const VaryingWord& word) { return word.is_flat || !word.format.is_float(); }

}  // namespace

std::vector<VaryingWord> words_of_varying(wave::Context& context, const ir::Inst& variable) {
  std::vector<VaryingWord> words;
  for (const analyses::VaryingPart& part : analyses::lay_out_varying(context.module, variable)) {
    const ir::Shape shape = context.module.shape(part.type);
    if (shape.length == 0) fail("an input or an output has a type that is not supported");
    if (part.built_in) fail("this target does not support built-ins in a block");
    if (part.is_per_vertex) fail("this target does not support the decoration PerVertexKHR");
    if (uint64_t{part.location} + part.blend_index > kMaxLocation || part.component >= kWordsInLocation)
      fail("an input or an output has too high a location");

    const wave::Format format = context.types.format_of(part.type);
    const bool is_linear = part.interpolation == analyses::Interpolation::Linear;
    for (uint32_t word = part.component; word < part.component + analyses::words_of(shape); ++word) {
      words.push_back({.location = part.location + part.blend_index + word / kWordsInLocation,
                       .component = word % kWordsInLocation,
                       .format = format.is_wide() ? wave::kWordFormat : format,
                       .is_flat = part.interpolation == analyses::Interpolation::Flat,
                       .barycentrics = barycentrics_for(is_linear, part.sampling)});
    }
  }
  return words;
}

Scalar derivative(Scalar x, Axis axis, bool is_fine) {
  if (x.type() != x.scalars().float_type) fail("its operand is not a float");
  // A quad's lanes are 0 and 1 in its top row, and 2 and 3 below them. Each pattern says which one each lane reads.
  uint32_t from = dpp::quad(0, 0, 0, 0);
  uint32_t to = axis == Axis::X ? dpp::quad(1, 1, 1, 1) : dpp::quad(2, 2, 2, 2);
  if (is_fine) {
    from = axis == Axis::X ? dpp::quad(0, 0, 2, 2) : dpp::quad(0, 1, 0, 1);
    to = axis == Axis::X ? dpp::quad(1, 1, 3, 3) : dpp::quad(2, 3, 2, 3);
  }
  return intrinsic(x.scalars(), Op::TargetValue, Intrinsic::Difference, x.type(), {x}, {to, from});
}

Scalar derivative_magnitude(Scalar x, Axis axis, bool is_fine) {
  if (!is_fine || x.type() != x.scalars().float_type) return abs(derivative(x, axis, is_fine));
  // The sign does not matter, so each lane can subtract its own value from its neighbour's.
  const uint32_t neighbour = axis == Axis::X ? dpp::quad(1, 0, 3, 2) : dpp::quad(2, 3, 0, 1);
  return abs(intrinsic(x.scalars(), Op::TargetValue, Intrinsic::Difference, x.type(), {x}, {neighbour, dpp::kOwnLane}));
}

std::optional<Pointer> FragmentInputs::declare(const ir::Inst& variable) {
  if (!context_.module.decoration(variable, spv::Decoration::BuiltIn))
    return add_variable(variable, words_of_varying(context_, variable));

  const uint32_t number = context_.decoration(variable, spv::Decoration::BuiltIn);
  if (std::ranges::count(kAttributeBuiltIns, BuiltIn(number)) != 0) {
    std::vector<VaryingWord> words;
    for (const wave::Format format : context_.types.formats(context_.module.pointee(variable.type))) {
      const auto component = static_cast<uint32_t>(words.size());
      words.push_back({.location = number, .component = component, .format = format, .is_built_in = true});
    }
    return add_variable(variable, std::move(words));
  }
  const Parts value = built_in(BuiltIn(number));
  if (value.empty()) return std::nullopt;
  return built_in_pointer(context_, variable, value);
}

Pointer FragmentInputs::add_variable(const ir::Inst& variable, std::vector<VaryingWord> words) {
  Variable& added = variables_.emplace_back(*this, std::move(words));
  return pointer_to(added, context_.module.pointee(variable.type), context_.scalars);
}

Scalar FragmentInputs::pixel_input(PixelInput input, ir::Type type, uint32_t index) {
  return intrinsic(context_.scalars, Op::TargetValue, Intrinsic::PixelInput, type, {context_.lanes.index()},
                   {static_cast<uint32_t>(input), index});
}

/// The result is empty for one that does not come from the VGPRs that a pixel shader starts with.
Parts FragmentInputs::built_in(BuiltIn which) {
  wave::ValueMap& values = context_.values;
  const auto real = [&](PixelInput input) { return pixel_input(input, context_.scalars.float_type); };
  const auto word = [&](PixelInput input) { return pixel_input(input, context_.scalars.word_type); };
  switch (which) {
    case BuiltIn::FragCoord: {
      const Parts position =
          values.list({real(PixelInput::X), real(PixelInput::Y), real(PixelInput::Z), real(PixelInput::W)});
      position[3] = position[3].like(1) / position[3];
      return position;
    }
    case BuiltIn::SamplePosition:
      return values.list({apply(Op::Fract, real(PixelInput::X)), apply(Op::Fract, real(PixelInput::Y))});
    case BuiltIn::FrontFacing: return values.list({real(PixelInput::Facing) > 0});
    case BuiltIn::SampleId: return values.list({word(PixelInput::Ancillary) >> kSampleIdShift & kSampleIdMask});
    case BuiltIn::Layer:
    case BuiltIn::ViewIndex: return values.list({word(PixelInput::Ancillary) >> kLayerShift & kLayerMask});
    case BuiltIn::SampleMask: return values.list({word(PixelInput::Coverage)});
    case BuiltIn::WorkgroupId:
    case BuiltIn::NumWorkgroups: fail("a fragment shader has no workgroups");
    default: return {};
  }
}

Parts FragmentInputs::Variable::load(const Pointer& pointer) {
  return select_words(inputs_.context_.values, pointer, words_.size(),
                      [&](uint32_t i) { return inputs_.read(words_[i], words_[i].barycentrics, {}); });
}

Parts FragmentInputs::interpolate(const ir::Inst& inst, const Pointer& input) {
  const auto* variable = dynamic_cast<const Variable*>(input.target_variable);
  if (!variable) fail("its operand is not an input");
  const bool has_offset = inst.op == Op::InterpolateAtOffset;
  const Parts offset = has_offset ? context_.values.operand(inst, 1) : Parts();
  const analyses::Sampling sampling = has_offset ? analyses::Sampling::Centre : analyses::Sampling::Centroid;
  return select_words(context_.values, input, variable->words().size(), [&](uint32_t i) {
    const VaryingWord& word = variable->words()[i];
    const bool is_linear = word.barycentrics >= PixelInput::LinearSample;
    return read(word, barycentrics_for(is_linear, sampling), offset);
  });
}

/// The index of the attribute that holds the word. The attributes of a built-in array are listed in order, so the nth
/// with its location holds its nth four words.
uint32_t FragmentInputs::attribute_of(const VaryingWord& word) {
  uint32_t to_skip = word.component / kWordsInLocation;
  for (uint32_t index = 0; index < kMaxAttributes; ++index) {
    if (index == attributes_.size()) {
      attributes_.push_back({.location = word.location,
                             .is_built_in = word.is_built_in,
                             .is_flat = is_read_flat(word),
                             .is_integer = !word.format.is_float()});
    }
    const Attribute& attribute = attributes_[index];
    if (attribute.location != word.location || attribute.is_built_in != word.is_built_in) continue;
    if (to_skip == 0) return index;
    --to_skip;
  }
  fail("the inputs take more than {} locations", kMaxAttributes);
}

/// If `offset` is not empty, the barycentrics are moved that many pixels along their derivatives.
Scalar FragmentInputs::read(const VaryingWord& word, PixelInput barycentrics, Parts offset) {
  wave::Scalars& scalars = context_.scalars;
  const uint32_t place = kWordsInLocation * attribute_of(word) + word.component % kWordsInLocation;
  if (is_read_flat(word)) {
    const Scalar value = intrinsic(scalars, Op::TargetValue, Intrinsic::FlatInput, context_.types.carrier(word.format),
                                   {context_.lanes.index()}, {place});
    return word.format.is_float() ? rounded(value, word.format) : resize(value, 32, word.format.bits, false);
  }

  const auto weight = [&](uint32_t index) {
    const Scalar given = pixel_input(barycentrics, scalars.float_type, index);
    if (offset.empty()) return given;
    return fma(derivative(given, Axis::X, true), offset[0], fma(derivative(given, Axis::Y, true), offset[1], given));
  };
  const Scalar i = weight(0);
  const Scalar j = weight(1);
  const Scalar value = intrinsic(scalars, Op::TargetValue, Intrinsic::Interpolate, scalars.float_type, {i, j}, {place});
  return rounded(value, word.format);
}

}  // namespace tepui::rdna::lowering
