#include "cpu/stages/fragment_inputs.hpp"

#include "cpu/stages/bindings.hpp"

namespace tepui::cpu::stages {

using analyses::Sampling;
using spv::BuiltIn;

Spot place_of_sample(Scalar sample, const Fragment& fragment) {
  const uint32_t samples = fragment.samples;
  const auto along = [&](size_t axis) {
    if (samples == 1) return to_float(sample).like(0.5);
    constexpr uint32_t kBits = 4, kSixteenths = 1 << kBits;
    uint32_t table = 0;
    for (uint32_t index = 0; index < samples; ++index)
      table |= uint32_t{fragment.places[index][axis]} << (index * kBits);
    return to_float(sample.like(table) >> (sample & (samples - 1)) * kBits & (kSixteenths - 1)) * (1.0 / kSixteenths);
  };
  return {.x = along(0), .y = along(1)};
}

Spot spot_in(const Interpolator& primitive, Scalar x, Scalar y, Spot within_pixel) {
  const Spot corner = primitive.corner_of(x, y);
  const wave::PreciseScope precise(x.scalars());
  return {.x = corner.x + within_pixel.x, .y = corner.y + within_pixel.y};
}

bool reads_samples(const ir::Module& module) {
  for (const ir::Value input : stage_variables(module, spv::StorageClass::Input))
    for (const analyses::VaryingPart& part : analyses::lay_out_varying(module, module[input]))
      if (part.sampling == Sampling::Sample || part.built_in == BuiltIn::SampleId ||
          part.built_in == BuiltIn::SamplePosition)
        return true;
  return false;
}

Spot FragmentInputs::place_of(Sampling sampling) const {
  const Spot centre = {.x = shader_.context().real(0.5), .y = shader_.context().real(0.5)};
  if (fragment_.sample) return place_of_sample(fragment_.sample, fragment_);
  if (sampling != Sampling::Centroid || fragment_.samples == 1) return centre;
  // The centroid of a pixel that is partly covered is its first covered sample.
  const Scalar coverage = fragment_.coverage;
  const Scalar is_partial = (coverage > 0) & (coverage < (1U << fragment_.samples) - 1);
  const Spot first = place_of_sample(apply(ir::Op::FindILsb, coverage), fragment_);
  return {.x = select(is_partial, first.x, centre.x), .y = select(is_partial, first.y, centre.y)};
}

Scalar FragmentInputs::word_at(const analyses::VaryingPart& part, VaryingWord word, Spot within_pixel) const {
  Context& context = shader_.context();
  const Spot spot = spot_in(primitive_, fragment_.x, fragment_.y, within_pixel);
  const ir::Shape shape = context.module.shape(part.type);
  switch (word.built_in) {
    case BuiltIn::Max:
    case BuiltIn::ClipDistance:
    case BuiltIn::CullDistance: {
      const bool can_interpolate = shape.kind == ir::Kind::Float && shape.bits != 64;
      return primitive_.varying(word, can_interpolate ? part.interpolation : analyses::Interpolation::Flat, spot);
    }
    case BuiltIn::FragCoord:
      if (word.index == 0) return to_float(fragment_.x) + within_pixel.x;
      if (word.index == 1) return to_float(fragment_.y) + within_pixel.y;
      return word.index == 2 ? primitive_.depth(spot) : primitive_.inverse_w(spot);
    case BuiltIn::PointCoord: return primitive_.point_coordinate(word.index % 2, spot);
    case BuiltIn::SamplePosition: return word.index == 0 ? within_pixel.x : within_pixel.y;
    case BuiltIn::SampleId: return fragment_.sample ? fragment_.sample : context.word(0);
    case BuiltIn::SampleMask: return word.index == 0 ? fragment_.sample_mask : context.word(0);
    case BuiltIn::FrontFacing: return primitive_.field(offsetof(Primitive, is_front));
    case BuiltIn::PrimitiveId: return primitive_.field(offsetof(Primitive, primitive_id));
    case BuiltIn::Layer: return primitive_.field(offsetof(Primitive, layer));
    case BuiltIn::ViewportIndex: return primitive_.field(offsetof(Primitive, viewport));
    case BuiltIn::ViewIndex: return shader_.parameter(offsetof(FragmentParameters, view));
    default: return {};
  }
}

Vector FragmentInputs::identity() const {
  const Scalar view = shader_.parameter(offsetof(FragmentParameters, view));
  return vector_of({fragment_.x, fragment_.y, primitive_.field(offsetof(Primitive, layer)) + view});
}

void FragmentInputs::give_all() {
  Context& context = shader_.context();
  const WordSource source = [&](const analyses::VaryingPart& part, VaryingWord word) {
    // FragCoord does not move to the centroid.
    return word_at(part, word, place_of(word.built_in == BuiltIn::FragCoord ? Sampling::Centre : part.sampling));
  };
  for (const ir::Value input : shader_.inputs())
    if (const ir::Value contents = assemble_input(context, context.module[input], source))
      shader_.give_input(input, contents);
}

ir::Value FragmentInputs::rebase(ir::Value pointer, ir::Value variable) {
  if (pointer.is_global()) return variable;
  Context& context = shader_.context();
  const ir::Inst& chain = context.source[pointer];
  std::vector<ir::Value> operands = {rebase(chain.operand(0), variable)};
  for (const ir::Value index : chain.operands().subspan(1)) operands.push_back(shader_.map(index));
  return context.builder.access_chain(operands);
}

/// It interpolates the whole variable again, and leaves it to the optimizer to drop what is not picked.
ir::Value FragmentInputs::interpolate(const ir::Inst& inst) {
  Context& context = shader_.context();
  const ir::Value input = ir::root_of(context.source, inst.operand(0));
  if (std::ranges::find(shader_.inputs(), input) == shader_.inputs().end()) fail("only an input can be interpolated");
  Spot place = place_of(Sampling::Centroid);
  if (inst.op != ir::Op::InterpolateAtCentroid) {
    const Vector given = context.split(shader_.map(inst.operand(1)));
    if (inst.op == ir::Op::InterpolateAtOffset && given.size() != 2)
      fail("InterpolateAtOffset needs an offset of two components");
    place = inst.op == ir::Op::InterpolateAtSample ? place_of_sample(given[0], fragment_)
                                                   : Spot{.x = given[0] + 0.5, .y = given[1] + 0.5};
  }
  const ir::Value contents =
      assemble_input(context, context.module[input],
                     [&](const analyses::VaryingPart& part, VaryingWord word) { return word_at(part, word, place); });
  if (!contents) fail("that built-in cannot be interpolated");
  return context.load(rebase(inst.operand(0), shader_.add_local(contents)));
}

}  // namespace tepui::cpu::stages
