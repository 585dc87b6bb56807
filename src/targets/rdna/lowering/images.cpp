#include "targets/rdna/lowering/images.hpp"

#include <algorithm>

#include "graphics/image_forms.hpp"
#include "graphics/texel_format.hpp"
#include "targets/rdna/lowering/descriptors.hpp"
#include "targets/rdna/lowering/memory.hpp"

namespace tepui::rdna::lowering {
namespace {

using ir::Op;
using enum Mnemonic;

constexpr uint32_t kTexelComponents = 4;
constexpr uint32_t kCubeFaces = 6;

/// Without a sampler, a cube is six layers.
Dimension dimension_of(const ImageShape& shape, bool is_sampled) {
  if (shape.cube) return is_sampled ? Dimension::Cube : Dimension::D2Array;
  if (shape.multisampled) return shape.arrayed ? Dimension::D2MultisampledArray : Dimension::D2Multisampled;
  if (shape.dimensions == 1) return shape.arrayed ? Dimension::D1Array : Dimension::D1;
  if (shape.dimensions == 3) return Dimension::D3;
  return shape.arrayed ? Dimension::D2Array : Dimension::D2;
}

/// The hardware takes six bits for each axis, a byte apart.
Scalar packed_offset(Parts offset) {
  constexpr uint32_t kFieldMask = 63;
  Scalar packed = offset[0] & kFieldMask;
  for (uint32_t axis = 1; axis < offset.size(); ++axis) packed = packed | (offset[axis] & kFieldMask) << 8 * axis;
  return packed;
}

/// The components beyond those of a declared format would be dropped.
uint32_t stored_components(const ImageShape& shape) {
  const std::optional<graphics::TexelFormat> format = graphics::texel_format_from_spirv(shape.format);
  return format ? graphics::layout_of(*format).channels() : kTexelComponents;
}

bool is_zero(Scalar x) { return x.constant() == 0; }

void append_all(std::vector<Scalar>& to, const std::vector<Scalar>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

/// A direction and any layer become a place on a face, from 1 to 2, and the face plus eight times the layer. Each
/// gradient of the direction becomes one of that place, by the quotient rule.
void project_onto_cube(std::vector<Scalar>& coordinates, std::vector<Scalar>& gradients) {
  constexpr double kFaceCentre = 1.5;
  constexpr double kLayerStride = 8;
  constexpr double kFirstYFace = 2, kLastYFace = 3;  // The faces go +x, -x, +y, -y, +z, -z.
  const auto of_direction = [&](Mnemonic mnemonic) { return vector_instruction(mnemonic, {coordinates.data(), 3}); };
  const Scalar twice_major = of_direction(v_cubema_f32);
  const Scalar face = of_direction(v_cubeid_f32);
  const Scalar scale = face.like(1) / abs(twice_major);
  const Scalar s = of_direction(v_cubesc_f32) * scale;
  const Scalar t = of_direction(v_cubetc_f32) * scale;

  std::vector<Scalar> on_face;
  for (size_t first = 0; first < gradients.size(); first += 3) {
    const Scalar x = gradients[first], y = gradients[first + 1], z = gradients[first + 2];
    const Scalar sign = select(twice_major < 0, x.like(-1), 1);
    const Scalar is_x = face < kFirstYFace;
    const Scalar is_z = face > kLastYFace;
    const Scalar growth = select(is_x, x, select(is_z, z, y)) * sign * 2;
    on_face.push_back((select(is_x, -z * sign, select(is_z, x * sign, x)) - s * growth) * scale);
    on_face.push_back((select(is_x | is_z, -y, z * sign) - t * growth) * scale);
  }
  gradients = std::move(on_face);
  const bool has_layer = coordinates.size() > 3;
  coordinates = {s + kFaceCentre, t + kFaceCentre, has_layer ? fma(max(coordinates[3], 0), kLayerStride, face) : face};
}

}  // namespace

/// What an ImageTexelPointer points to. Every access through it is an atomic, and its `buffer` is the image.
class Images::Texel final : public wave::TargetVariable {
 public:
  Texel(Images& images, const ImageShape& shape, std::vector<Scalar> addresses)
      : images_(images), shape_(shape), addresses_(std::move(addresses)) {}

  Parts load(const Pointer& pointer) override { return images_.memory_.load_by_words(pointer); }
  void store(const Pointer& pointer, Parts value) override { images_.memory_.store_by_words(pointer, value); }

  Scalar access(const Pointer& pointer, const wave::MemoryOperation& operation) override {
    wave::Scalars& scalars = images_.scalars_;
    wave::AtomicOperation atomic = operation.atomic;
    if (operation.op == Op::WaveLoad) atomic = wave::AtomicOperation::Or;
    if (operation.op == Op::WaveStore) atomic = wave::AtomicOperation::Exchange;
    // The mnemonics of the atomics are in the order of wave::AtomicOperation.
    const Mnemonic exchange = shape_.is_buffer ? buffer_atomic_swap : image_atomic_swap;
    Request request = {.mnemonic = exchange + static_cast<uint32_t>(atomic),
                       .dimension = dimension_of(shape_, false),
                       .image = pointer.buffer,
                       .data = {operation.value ? operation.value : scalars.word(0)},
                       .addresses = addresses_};
    if (operation.comparator) request.data.push_back(operation.comparator);
    return images_.emit(Op::TargetEffect, operation.type ? operation.type : scalars.word_type, request)[0];
  }

 private:
  Images& images_;
  ImageShape shape_;
  std::vector<Scalar> addresses_;
};

std::optional<Parts> Images::lower(ir::Value at) {
  const ir::Inst& inst = context_.source[at];
  switch (inst.op) {
    case Op::SampledImage: return values_.list({values_.operand(inst, 0)[0], values_.operand(inst, 1)[0]});
    case Op::Image: return values_.operand(inst, 0).slice(0, 1);
    case Op::ImageFetch:
    case Op::ImageRead: return read_texel(inst);
    case Op::ImageWrite: write_texel(inst); return Parts();
    case Op::ImageQuerySize:
    case Op::ImageQuerySizeLod:
    case Op::ImageQueryLevels:
    case Op::ImageQuerySamples: return narrowed(inst.type, query(inst));
    case Op::ImageTexelPointer: values_.bind_pointer(at, texel_pointer(inst)); return Parts();
    default:
      if (graphics::image_form_of(inst.op)) return narrowed(inst.type, sample(inst));
      return std::nullopt;
  }
}

ImageShape Images::shape_of_operand(const ir::Inst& inst) const {
  return shape_of_image(context_.module, values_.type_of(inst.operand(0)));
}

Images::Operands Images::optional_operands(const ir::Inst& inst) {
  const graphics::ImageOperands given(inst, *graphics::image_form_of(inst.op));
  const auto all = [&](ir::Value value) { return value ? values_.parts(value) : Parts(); };
  const auto one = [&](ir::Value value) { return value ? values_.parts(value)[0] : Scalar(); };
  Operands result = {.bias = one(given.bias),
                     .level = one(given.lod),
                     .sample = one(given.sample),
                     .least_level = one(given.min_lod),
                     .x_gradient = all(given.dx),
                     .y_gradient = all(given.dy),
                     .offset = all(given.offset),
                     .four_offsets = all(given.four_offsets)};
  if (given.sample) result.sample = resize(result.sample, values_.format_of(given.sample).bits, 32, false);
  return result;
}

/// `component_type` is a word or a float, or none for a store. It gives four of them, or one for an atomic.
Parts Images::emit(Op op, ir::Type component_type, const Request& request) {
  uint32_t length = 0;
  if (component_type) length = request.data.empty() ? kTexelComponents : 1;
  const ir::Type result = component_type ? context_.module.vector_type(component_type, length) : ir::Type();
  const auto is_word_or_float = [&](Scalar x) {
    return x.type() == scalars_.word_type || x.type() == scalars_.float_type;
  };
  const auto emit_with = [&](Scalar image, Scalar sampler) {
    std::vector<Scalar> operands = {image, sampler};
    append_all(operands, request.data);
    append_all(operands, request.addresses);
    if (!std::ranges::all_of(operands, is_word_or_float)) fail("an operand has the wrong type");
    const Scalar texel =
        intrinsic(scalars_, op, Intrinsic::Image, result, operands,
                  {static_cast<uint32_t>(request.mnemonic), request.modifiers, static_cast<uint32_t>(request.dimension),
                   static_cast<uint32_t>(request.data.size()), request.gathered_component});
    if (length == 1) return values_.list({texel});
    return values_.generate(length,
                            [&](uint32_t i) { return Scalar(scalars_, context_.builder.extract(texel.value(), i)); });
  };
  if (!context_.layout.descriptors_may_diverge || !request.sampler) {
    return memory_.in_each_buffer({.buffer = request.image}, result, [&](const Pointer& chosen) {
      return emit_with(chosen.buffer, request.sampler ? request.sampler : scalars_.word(0));
    });
  }
  // The lanes must agree on both descriptors, so one loop goes over the pairs, each packed in a word.
  constexpr uint32_t kSamplerShift = 16;
  constexpr uint32_t kImageMask = (1 << kSamplerShift) - 1;
  const Scalar pair = request.image | request.sampler << kSamplerShift;
  return memory_.in_each_buffer({.buffer = pair}, result, [&](const Pointer& chosen) {
    return emit_with(chosen.buffer & kImageMask, chosen.buffer >> kSamplerShift);
  });
}

/// Takes as many of the hardware's 32-bit components as the type has, at the type's width.
Parts Images::narrowed(ir::Type type, Parts texel) {
  const wave::Format format = context_.types.format_of(type);
  return values_.generate(context_.types.formats(type).size(), [&](size_t i) {
    return format.is_float() ? rounded(texel[i], format) : resize(texel[i], 32, format.bits, false);
  });
}

/// Samples, gathers, or asks for the level of detail.
Parts Images::sample(const ir::Inst& inst) {
  const graphics::ImageForm& form = *graphics::image_form_of(inst.op);
  const ImageShape shape = shape_of_operand(inst);
  const bool gathers = form.action == graphics::ImageForm::Action::Gather;
  const bool is_query = form.action == graphics::ImageForm::Action::QueryLod;
  const Operands extra = optional_operands(inst);
  const Parts given = values_.operand(inst, 1);
  const uint32_t axes = shape.cube ? 3 : shape.dimensions;
  const auto projected = [&](Scalar x) { return form.projects ? x / given[axes] : x; };

  std::vector<Scalar> coordinates, gradients;
  for (uint32_t axis = 0; axis < axes; ++axis) coordinates.push_back(projected(given[axis]));
  if (shape.arrayed) coordinates.push_back(is_query ? given[0].like(0) : apply(Op::RoundEven, given[axes]));
  for (const Parts gradient : {extra.x_gradient, extra.y_gradient}) {
    if (gradient.empty()) continue;
    for (const Scalar component : gradient.slice(0, axes)) gradients.push_back(component);
  }
  if (shape.cube) project_onto_cube(coordinates, gradients);

  const bool takes_derivatives = !gathers && !extra.level && gradients.empty();
  if (takes_derivatives && !has_quads_) fail("this target takes derivatives only in fragment shaders");
  Sampling sampling = gathers ? Sampling::LevelZero : Sampling::Implicit;
  if (extra.level)
    sampling = is_zero(extra.level) ? Sampling::LevelZero : Sampling::Level;
  else if (extra.bias)
    sampling = extra.least_level ? Sampling::BiasClamped : Sampling::Bias;
  else if (!gradients.empty())
    sampling = extra.least_level ? Sampling::GradientClamped : Sampling::Gradient;
  else if (extra.least_level)
    sampling = Sampling::Clamped;

  const auto sample_at = [&](Parts offset) {
    Request request = {.mnemonic = image_sample,
                       .dimension = dimension_of(shape, true),
                       .image = values_.operand(inst, 0)[0],
                       .sampler = values_.operand(inst, 0)[1],
                       .modifiers = static_cast<uint32_t>(sampling) << modifier::kSamplingShift};
    if (gathers) request.mnemonic = image_gather4;
    if (is_query) request.mnemonic = image_get_lod;
    if (gathers && !form.compares) request.gathered_component = values_.constant_operand(inst, 2) % kTexelComponents;

    if (!std::ranges::all_of(offset, is_zero)) {
      request.modifiers |= modifier::kOffset;
      request.addresses.push_back(packed_offset(offset));
    }
    if (extra.bias) request.addresses.push_back(extra.bias);
    if (form.compares) {
      request.modifiers |= modifier::kCompare;
      request.addresses.push_back(projected(values_.operand(inst, 2)[0]));
    }
    append_all(request.addresses, gradients);
    append_all(request.addresses, coordinates);
    if (sampling == Sampling::Level) request.addresses.push_back(extra.level);
    if (extra.least_level) request.addresses.push_back(extra.least_level);
    return emit(Op::TargetConvergent, context_.types.carrier(context_.types.format_of(inst.type)), request);
  };
  if (extra.four_offsets.empty()) return sample_at(extra.offset);
  // A gather's last component is the texel at the offset itself.
  return values_.generate(
      kTexelComponents, [&](size_t i) { return sample_at(extra.four_offsets.slice(2 * i, 2))[kTexelComponents - 1]; });
}

/// A load of one texel. A store or an atomic has the same addresses.
Images::Request Images::texel_request(const ImageShape& shape, Scalar image, Parts coordinates,
                                      const Operands& operands) {
  Request request = {.mnemonic = shape.is_buffer ? buffer_load_format_xyzw : image_load,
                     .dimension = dimension_of(shape, false),
                     .image = image};
  const bool has_layer = shape.cube || shape.arrayed;
  for (uint32_t axis = 0; axis < shape.dimensions + has_layer; ++axis) {
    const bool has_offset = axis < operands.offset.size();
    request.addresses.push_back(has_offset ? coordinates[axis] + operands.offset[axis] : coordinates[axis]);
  }
  if (shape.multisampled) {
    request.addresses.push_back(operands.sample ? operands.sample : scalars_.word(0));
  } else if (operands.level && !is_zero(operands.level) && !shape.is_buffer) {
    request.mnemonic = image_load_mip;
    request.addresses.push_back(operands.level);
  }
  return request;
}

Images::Request Images::texel_request(const ir::Inst& inst) {
  const Scalar image = values_.operand(inst, 0)[0];
  const Parts coordinates = values_.operand(inst, 1);
  const Operands operands = optional_operands(inst);
  return texel_request(shape_of_operand(inst), image, coordinates, operands);
}

Parts Images::read_texel(const ir::Inst& inst) {
  Request request = texel_request(inst);
  const ir::Sharing sharing = ir::sharing_of(context_.module, context_.source, inst);
  if (sharing != ir::Sharing::None) request.modifiers = modifier::kGlc | modifier::kDlc;
  // A storage image may be written, so a read of one must keep its place.
  const Op op = inst.op == Op::ImageRead ? Op::TargetEffect : Op::TargetConvergent;
  const Parts texel = emit(op, context_.types.carrier(context_.types.format_of(inst.type)), request);
  if (sharing == ir::Sharing::Volatile) finish_volatile_access(scalars_, {texel[0]});
  return narrowed(inst.type, texel);
}

void Images::write_texel(const ir::Inst& inst) {
  Request request = texel_request(inst);
  if (request.mnemonic == image_load_mip) fail("this target does not support writing to a level");
  const Parts texel = values_.operand(inst, 2);
  const ir::Shape shape = context_.module.shape(values_.type_of(inst.operand(2)));
  const auto length = static_cast<uint32_t>(std::min<size_t>(texel.size(), stored_components(shape_of_operand(inst))));
  for (const Scalar part : texel.slice(0, length))
    request.data.push_back(shape.kind == ir::Kind::Int ? resize(part, shape.bits, 32, shape.is_signed) : part);
  request.mnemonic = request.mnemonic == image_load ? image_store : buffer_store_format_x + (length - 1);
  emit(Op::TargetEffect, {}, request);
  if (ir::sharing_of(context_.module, context_.source, inst) == ir::Sharing::Volatile)
    finish_volatile_access(scalars_, {});
}

Pointer Images::texel_pointer(const ir::Inst& inst) {
  const Pointer variable = memory_.pointer(inst.operand(0));
  const Scalar image = memory_.load(variable)[0];
  const Operands operands = {.sample = values_.word_operand(inst, 2)};
  const ImageShape shape = shape_of_image(context_.module, variable.pointee);
  Request request = texel_request(shape, image, values_.operand(inst, 1), operands);
  texels_.push_back(std::make_unique<Texel>(*this, shape, std::move(request.addresses)));

  Pointer result = pointer_to(*texels_.back(), context_.module.pointee(inst.type), scalars_);
  result.buffer = image;
  return result;
}

Scalar Images::descriptor_word(Scalar image, uint32_t index) {
  const ir::Type type = scalars_.word_type;
  const Parts word = memory_.in_each_buffer({.buffer = image}, type, [&](const Pointer& chosen) {
    return values_.list(
        {intrinsic(scalars_, Op::TargetQuery, Intrinsic::DescriptorWord, type, {chosen.buffer}, {index})});
  });
  return word[0];
}

Parts Images::query(const ir::Inst& inst) {
  const ImageShape shape = shape_of_operand(inst);
  const Scalar image = values_.operand(inst, 0)[0];
  if (inst.op == Op::ImageQuerySamples) {
    // A multisampled image has the logarithm of its samples in the descriptor's field LAST_LEVEL.
    constexpr uint32_t kLastLevelWord = 3, kLastLevelShift = 16, kLastLevelMask = 15;
    const Scalar one = image.like(1);
    return values_.list({one << (descriptor_word(image, kLastLevelWord) >> kLastLevelShift & kLastLevelMask)});
  }
  if (shape.is_buffer) {
    constexpr uint32_t kRecordCountWord = 2;
    return values_.list({descriptor_word(image, kRecordCountWord)});
  }

  // The hardware gives the width, the height, the depth or the layers, and the levels.
  constexpr size_t kLayers = 2, kLevels = 3;
  const Scalar level = inst.op == Op::ImageQuerySizeLod ? values_.word_operand(inst, 1) : image.like(0);
  const Request request = {
      .mnemonic = image_get_resinfo, .dimension = dimension_of(shape, false), .image = image, .addresses = {level}};
  const Parts sizes = emit(Op::TargetQuery, scalars_.word_type, request);
  if (shape.cube) sizes[kLayers] = integer(Op::UDiv, 32, sizes[kLayers], image.like(kCubeFaces));
  return inst.op == Op::ImageQueryLevels ? sizes.slice(kLevels, 1) : sizes;
}

}  // namespace tepui::rdna::lowering
