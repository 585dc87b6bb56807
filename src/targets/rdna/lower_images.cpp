// Image instructions: puts their operands in the hardware's order, and projects cube coordinates. An image or a sampler
// is the index of its entry in the table of descriptors.
#include <algorithm>

#include "graphics/image_forms.hpp"
#include "ir/effects.hpp"
#include "targets/rdna/lowering.hpp"

namespace tepui::rdna {
namespace {

using ir::Op;
using enum Mnemonic;

using Action = graphics::ImageForm::Action;

/// Without a sampler, a cube is six layers.
Dimension dimension_of(const ImageShape& shape, bool is_sampled) {
  if (shape.cube) return is_sampled ? Dimension::Cube : Dimension::D2Array;
  if (shape.multisampled) return shape.arrayed ? Dimension::D2MultisampledArray : Dimension::D2Multisampled;
  if (shape.dimensions == 1) return shape.arrayed ? Dimension::D1Array : Dimension::D1;
  return shape.dimensions == 3 ? Dimension::D3 : shape.arrayed ? Dimension::D2Array : Dimension::D2;
}

/// Six bits for each axis, a byte apart.
Scalar packed_offset(Parts offset) {
  Scalar packed = offset[0] & 63;
  for (uint32_t axis = 1; axis < offset.size(); ++axis) packed = packed | (offset[axis] & 63) << 8 * axis;
  return packed;
}

bool is_zero(Scalar x) { return x.constant() == 0; }

}  // namespace

ImageShape Lowering::shape_of_image(Type type) const {
  if (type && module_[type].op == Op::TypeSampledImage) type = as_type(module_[type].operand(0));
  if (!type || module_[type].op != Op::TypeImage) fail("an operand is not an image");
  const graphics::ImageType image(module_, type);
  const spv::Dim dim = image.dim;
  if (dim > spv::Dim::Buffer || dim == spv::Dim::Rect)
    fail("this target does not support images of the kind {}", name_of(ir::OperandKind::Dim, uint32_t(dim)));
  if (image.texel.bits > 32) fail("this target does not support images of 64-bit texels");
  return {.dimensions = dim == spv::Dim::Dim1D || dim == spv::Dim::Buffer ? 1U
                        : dim == spv::Dim::Dim3D                          ? 3U
                                                                          : 2U,
          .cube = dim == spv::Dim::Cube,
          .arrayed = image.is_arrayed,
          .multisampled = image.is_multisampled,
          .depth = image.is_depth,
          .is_buffer = dim == spv::Dim::Buffer,
          .sampled = image.texel.kind == ir::Kind::Float ? "float"
                     : image.texel.is_signed             ? "int"
                                                         : "uint",
          .format = image.format};
}

std::optional<Parts> Lowering::image_instruction(Value at) {
  const Inst& inst = source_[at];
  switch (inst.op) {
    case Op::SampledImage: return list({operand(inst, 0)[0], operand(inst, 1)[0]});
    case Op::Image: return operand(inst, 0).slice(0, 1);
    case Op::ImageFetch:
    case Op::ImageRead: return read_texel(inst);
    case Op::ImageWrite: return write_texel(inst), Parts();
    case Op::ImageQuerySize:
    case Op::ImageQuerySizeLod:
    case Op::ImageQueryLevels:
    case Op::ImageQuerySamples: return query_image(inst);
    case Op::ImageTexelPointer: {
      const Pointer image = pointer(inst.operand(0));
      const Scalar entry = load(image)[0];
      const ImageOperands sample = {.sample = word_operand(inst, 2)};
      Variable texel = {.kind = Variable::Kind::Texel, .image_type = image.pointee};
      texel.coordinates = texel_access(image.pointee, entry, operand(inst, 1), sample).addresses;
      Pointer result = add_variable(module_.pointee(inst.type), std::move(texel));
      result.buffer = entry;
      return bind_pointer(at, result), Parts();
    }
    default: return graphics::image_form_of(inst.op) ? std::optional(sample(inst)) : std::nullopt;
  }
}

Lowering::ImageOperands Lowering::image_operands(const Inst& inst) {
  const graphics::ImageOperands given(inst, *graphics::image_form_of(inst.op));
  const auto all = [&](Value value) { return value ? parts(value) : Parts(); };
  const auto one = [&](Value value) { return value ? parts(value)[0] : Scalar(); };
  ImageOperands result = {one(given.bias), one(given.lod), one(given.sample), one(given.min_lod),
                          all(given.dx),   all(given.dy),  all(given.offset), all(given.four_offsets)};
  if (given.sample) result.sample = resize(result.sample, format_of(type_of(given.sample)).bits, 32, false);
  return result;
}

/// `type` is a word or a float, or none for a store. Gives four of them, or one for an atomic.
Parts Lowering::emit_image(Op op, Type type, ImageAccess access) {
  const uint32_t length = !type ? 0 : access.data.empty() ? 4 : 1;
  const Type result = type ? module_.vector_type(type, length) : Type();
  const auto emit = [&](Scalar image, Scalar sampler) {
    std::vector<Scalar> operands = {image, sampler};
    for (const auto* more : {&access.data, &access.addresses})
      operands.insert(operands.end(), more->begin(), more->end());
    if (std::ranges::any_of(
            operands, [&](Scalar x) { return x.type() != scalars_.word_type && x.type() != scalars_.float_type; }))
      fail("an operand has the wrong type");
    const Scalar texel =
        intrinsic(scalars_, op, Intrinsic::Image, result, operands,
                  {static_cast<uint32_t>(access.mnemonic), access.modifiers, static_cast<uint32_t>(access.dimension),
                   static_cast<uint32_t>(access.data.size()), access.component});
    return generate(
        length, [&](uint32_t i) { return length == 1 ? texel : Scalar(scalars_, builder_.extract(texel.value(), i)); });
  };
  if (!descriptors_may_diverge_ || !access.sampler) {
    return in_each_buffer({.buffer = access.image}, result, [&](const Pointer& chosen) {
      return emit(chosen.buffer, access.sampler ? access.sampler : scalars_.word(0));
    });
  }
  return in_each_buffer({.buffer = access.image | access.sampler << 16}, result,
                        [&](const Pointer& both) { return emit(both.buffer & 0xffff, both.buffer >> 16); });
}

Parts Lowering::texel_result(Type type, Parts texel) {
  const wave::Format format = format_of(type);
  return generate(formats(type).size(), [&](size_t i) {
    return format.is_float() ? rounded(texel[i], format) : resize(texel[i], 32, format.bits, false);
  });
}

Parts Lowering::sample(const Inst& inst) {
  const graphics::ImageForm& kind = *graphics::image_form_of(inst.op);
  const ImageShape shape = shape_of_image(type_of(inst.operand(0)));
  const bool gathers = kind.action == Action::Gather, is_query = kind.action == Action::QueryLod;
  const Mnemonic mnemonic = gathers ? image_gather4 : is_query ? image_get_lod : image_sample;
  const ImageOperands extra = image_operands(inst);
  const Parts given = operand(inst, 1);
  const uint32_t axes = shape.dimensions + shape.cube;
  const auto projected = [&](Scalar x) { return kind.projects ? x / given[axes] : x; };

  std::vector<Scalar> coordinates, gradients;
  for (uint32_t axis = 0; axis < axes; ++axis) coordinates.push_back(projected(given[axis]));
  if (shape.arrayed) coordinates.push_back(is_query ? given[0].like(0) : apply(Op::RoundEven, given[axes]));
  for (const Parts gradient : {extra.x_gradient, extra.y_gradient})
    for (uint32_t axis = 0; axis < axes && gradient.size() != 0; ++axis) gradients.push_back(gradient[axis]);
  if (shape.cube) project_onto_cube(coordinates, gradients);

  const bool has_no_quads = !shader_.is_fragment && !extra.level && gradients.empty();
  if (has_no_quads && !gathers) fail("this target takes derivatives only in fragment shaders");
  Sampling sampling = extra.bias ? Sampling::Bias : gradients.empty() ? Sampling::Implicit : Sampling::Gradient;
  if (extra.least_level) sampling = Sampling(static_cast<uint32_t>(sampling) + 1);
  if (extra.level) sampling = is_zero(extra.level) ? Sampling::LevelZero : Sampling::Level;
  if (gathers && sampling == Sampling::Implicit) sampling = Sampling::LevelZero;

  const auto emit = [&](Parts offset) {
    ImageAccess access = {mnemonic, dimension_of(shape, true), operand(inst, 0)[0], operand(inst, 0)[1]};
    const bool has_offset = !std::ranges::all_of(offset, is_zero);
    access.modifiers = static_cast<uint32_t>(sampling) << modifier::kSamplingShift |
                       (kind.compares ? modifier::kCompare : 0) | (has_offset ? modifier::kOffset : 0);
    access.component = gathers && !kind.compares ? constant_operand(inst, 2) & 3 : 0;
    if (has_offset) access.addresses.push_back(packed_offset(offset));
    if (extra.bias) access.addresses.push_back(extra.bias);
    if (kind.compares) access.addresses.push_back(projected(operand(inst, 2)[0]));
    for (const auto* more : {&gradients, &coordinates})
      access.addresses.insert(access.addresses.end(), more->begin(), more->end());
    if (sampling == Sampling::Level) access.addresses.push_back(extra.level);
    if (extra.least_level) access.addresses.push_back(extra.least_level);
    return emit_image(Op::TargetConvergent, carrier(format_of(inst.type)), std::move(access));
  };
  if (extra.offsets.size() == 0) return texel_result(inst.type, emit(extra.offset));
  // A gather's last component is the texel at the offset itself.
  return texel_result(inst.type, generate(4, [&](size_t i) { return emit(extra.offsets.slice(2 * i, 2))[3]; }));
}

/// A direction and any layer become a place on a face, from 1 to 2, and the face plus eight times the layer.
void Lowering::project_onto_cube(std::vector<Scalar>& coordinates, std::vector<Scalar>& gradients) {
  const auto of_direction = [&](Mnemonic mnemonic) { return vector_instruction(mnemonic, {coordinates.data(), 3}); };
  const Scalar twice_major = of_direction(v_cubema_f32), face = of_direction(v_cubeid_f32);
  const Scalar scale = face.like(1) / abs(twice_major);
  const Scalar s = of_direction(v_cubesc_f32) * scale, t = of_direction(v_cubetc_f32) * scale;

  std::vector<Scalar> on_face;
  for (size_t first = 0; first < gradients.size(); first += 3) {
    const Scalar x = gradients[first], y = gradients[first + 1], z = gradients[first + 2];
    const Scalar sign = select(twice_major < 0, x.like(-1), 1), is_x = face<2, is_z = face> 3;
    const Scalar growth = select(is_x, x, select(is_z, z, y)) * sign * 2;
    on_face.push_back((select(is_x, -z * sign, select(is_z, x * sign, x)) - s * growth) * scale);
    on_face.push_back((select(is_x | is_z, -y, z * sign) - t * growth) * scale);
  }
  gradients = std::move(on_face);
  coordinates = {s + 1.5, t + 1.5, coordinates.size() > 3 ? fma(max(coordinates[3], 0), 8, face) : face};
}

Lowering::ImageAccess Lowering::texel_access(Type image_type, Scalar image, Parts coordinates,
                                             const ImageOperands& operands) {
  const ImageShape shape = shape_of_image(image_type);
  ImageAccess access = {shape.is_buffer ? buffer_load_format_xyzw : image_load, dimension_of(shape, false), image};
  for (uint32_t axis = 0; axis < shape.dimensions + (shape.cube || shape.arrayed); ++axis)
    access.addresses.push_back(axis < operands.offset.size() ? coordinates[axis] + operands.offset[axis]
                                                             : coordinates[axis]);
  if (shape.multisampled) {
    access.addresses.push_back(operands.sample ? operands.sample : scalars_.word(0));
  } else if (operands.level && !is_zero(operands.level) && !shape.is_buffer) {
    access.mnemonic = image_load_mip;
    access.addresses.push_back(operands.level);
  }
  return access;
}

Parts Lowering::read_texel(const Inst& inst) {
  ImageAccess access =
      texel_access(type_of(inst.operand(0)), operand(inst, 0)[0], operand(inst, 1), image_operands(inst));
  const bool is_storage = inst.op == Op::ImageRead;
  const ir::Sharing sharing = ir::sharing_of(module_, source_, inst);
  if (sharing != ir::Sharing::None) access.modifiers = modifier::kGlc | modifier::kDlc;
  const Op op = is_storage ? Op::TargetEffect : Op::TargetConvergent;
  const Parts texel = emit_image(op, carrier(format_of(inst.type)), std::move(access));
  if (sharing == ir::Sharing::Volatile) pin({texel[0]});
  return texel_result(inst.type, texel);
}

void Lowering::write_texel(const Inst& inst) {
  ImageAccess access =
      texel_access(type_of(inst.operand(0)), operand(inst, 0)[0], operand(inst, 1), image_operands(inst));
  if (access.mnemonic == image_load_mip) fail("this target does not support writing to a level");
  const Type type = type_of(inst.operand(2));
  const ir::Shape shape = module_.shape(type);
  const Parts texel = operand(inst, 2);
  for (const Scalar part : texel.slice(0, std::min<size_t>(texel.size(), 4)))
    access.data.push_back(shape.kind == ir::Kind::Int ? resize(part, shape.bits, 32, shape.is_signed) : part);
  access.mnemonic = access.mnemonic == image_load
                        ? image_store
                        : buffer_store_format_x + static_cast<uint32_t>(access.data.size() - 1);
  emit_image(Op::TargetEffect, {}, std::move(access));
}

Parts Lowering::query_image(const Inst& inst) {
  const ImageShape shape = shape_of_image(type_of(inst.operand(0)));
  const Scalar image = operand(inst, 0)[0];
  const auto word = [&](uint32_t index) {
    return in_each_buffer({.buffer = image}, scalars_.word_type, [&](const Pointer& chosen) {
      return list({intrinsic(scalars_, Op::TargetQuery, Intrinsic::DescriptorWord, scalars_.word_type, {chosen.buffer},
                             {index})});
    })[0];
  };
  if (inst.op == Op::ImageQuerySamples) return texel_result(inst.type, list({image.like(1) << (word(3) >> 16 & 15)}));
  if (shape.is_buffer) return texel_result(inst.type, list({word(2)}));

  const Scalar level = inst.op == Op::ImageQuerySizeLod ? word_operand(inst, 1) : image.like(0);
  const Parts size = emit_image(
      Op::TargetQuery, scalars_.word_type,
      {.mnemonic = image_get_resinfo, .dimension = dimension_of(shape, false), .image = image, .addresses = {level}});
  if (shape.cube) size[2] = integer(Op::UDiv, 32, size[2], image.like(6));
  return texel_result(inst.type, inst.op == Op::ImageQueryLevels ? size.slice(3, 1) : size);
}

/// Through a texel pointer, everything is an atomic.
Scalar Lowering::access_texel(Op op, Type type, const Pointer& pointer, List<Scalar> values,
                              wave::AtomicOperation operation) {
  const Variable& texel = variable_of(pointer);
  if (texel.kind != Variable::Kind::Texel) fail("the memory is private");
  const ImageShape shape = shape_of_image(texel.image_type);
  if (op != Op::WaveAtomic)
    operation = op == Op::WaveStore ? wave::AtomicOperation::Exchange : wave::AtomicOperation::Or;
  ImageAccess atomic = {(shape.is_buffer ? buffer_atomic_swap : image_atomic_swap) + static_cast<uint32_t>(operation),
                        dimension_of(shape, false), pointer.buffer};
  atomic.data.assign(values.begin(), values.end());
  if (values.empty()) atomic.data = {scalars_.word(0)};
  atomic.addresses = texel.coordinates;
  return emit_image(Op::TargetEffect, type ? type : scalars_.word_type, std::move(atomic))[0];
}

}  // namespace tepui::rdna
