// Sampling, texel accesses and queries. An image or a sampler is never a value: it is followed back to its descriptor.
#include <algorithm>

#include "graphics/texel_format.hpp"
#include "targets/tgsi/selector.hpp"

namespace tepui::tgsi {
namespace {

using graphics::ImageForm;
using graphics::ImageOperands;
using graphics::ImageType;
using ir::Op;
using spv::Dim;

/// With the layer.
size_t coordinate_count(const ImageType& type) {
  const Dim dim = type.dim;
  return (dim == Dim::Dim3D || dim == Dim::Cube ? 3 : dim == Dim::Dim2D || dim == Dim::Rect ? 2 : 1) + type.is_arrayed;
}

/// Such as SHADOW2D_ARRAY.
std::string texture_target(const ImageType& type, bool compares = false) {
  constexpr std::string_view kNames[] = {"1D", "2D", "3D", "CUBE", "RECT", "BUFFER"};
  const auto dim = static_cast<uint32_t>(type.dim);
  if (dim >= std::size(kNames)) fail("TGSI has no {} images", name_of(ir::OperandKind::Dim, dim));
  const std::string_view array = !type.is_arrayed ? "" : type.dim == Dim::Cube ? "ARRAY" : "_ARRAY";
  return format("{}{}{}{}", compares ? "SHADOW" : "", kNames[dim], array, type.is_multisampled ? "_MSAA" : "");
}

/// Such as R8G8_UNORM.
std::string pipe_format(graphics::TexelFormat texel_format) {
  constexpr std::string_view kEncodings[] = {"UNORM", "SNORM", "UINT", "SINT", "FLOAT", "SRGB"};
  const graphics::TexelLayout& layout = graphics::layout_of(texel_format);
  std::string name;
  for (uint32_t channel = 0; channel < layout.channels(); ++channel)
    name += format("{}{}", "RGBA"[channel], layout.bits[channel]);
  return format("{}_{}", name, kEncodings[static_cast<size_t>(layout.encoding)]);
}

/// Refuses those that TGSI lacks.
ImageOperands options_of(const ir::Inst& inst, const ImageForm& form) {
  const ImageOperands options(inst, form);
  if (options.min_lod) fail("TGSI has no MinLod operand");
  if (options.has_any(spv::ImageOperandsMask::Offsets)) fail("the TGSI target does not support the Offsets operand");
  return options;
}

}  // namespace

Selector::Texture Selector::texture(Value value) {
  if (!selected(value).texture) fail("TGSI cannot choose an image or a sampler at run time");
  return textures_[selected(value).texture];
}

/// False if the instruction gives no image or sampler.
bool Selector::handle(Value at) {
  const Inst& inst = code_[at];
  Texture result;
  if (inst.op == Op::Load && pointer(inst.operand(0)).space == Space::Descriptor) {
    const Pointer from = pointer(inst.operand(0));
    if (from.picks_descriptor) fail("TGSI cannot load a whole array of descriptors");
    const bool is_combined = module_[inst.type].op == Op::TypeSampledImage;
    result = {from.descriptor, is_combined ? from.descriptor : Descriptor(),
              is_combined ? ir::as_type(module_[inst.type].operand(0)) : inst.type};
  } else if (inst.op == Op::SampledImage) {
    result = texture(inst.operand(0));
    result.sampler = texture(inst.operand(1)).image;
  } else if (inst.op == Op::Image) {
    result = texture(inst.operand(0));
  } else {
    return false;
  }
  locals_[at.index()].texture = textures_.add(result);
  return true;
}

ResourceId Selector::image_resource(const Texture& texture, bool reads) {
  const ImageType type(module_, texture.type);
  const std::string target = texture_target(type);
  if (const auto known = graphics::texel_format_from_spirv(type.format))
    return bindings_.image(texture.image, target, pipe_format(*known));
  if (reads || type.texel.kind != ir::Kind::Float)
    fail("virglrenderer needs the format of a storage image that is read, or that holds integers");
  return bindings_.image(texture.image, target, "NONE");
}

ResourceId Selector::sampler_resource(const Texture& texture, bool compares) {
  const ImageType type(module_, texture.type);
  const std::string_view texel = type.texel.kind == ir::Kind::Float ? "FLOAT" : type.texel.is_signed ? "SINT" : "UINT";
  return bindings_.sampler(texture.image, texture.sampler, texture_target(type, compares), texel);
}

Components Selector::sample(const Inst& inst, const ImageForm& form) {
  const bool compares = form.compares, gathers = form.action == ImageForm::Action::Gather;
  const Texture from = texture(inst.operand(0));
  const ImageType type(module_, from.type);
  const ImageOperands given = options_of(inst, form);
  const size_t count = coordinate_count(type);
  Components position = builder_.join(operand(inst, 1).slice(0, count), compares ? operand(inst, 2) : Components());
  if (form.projects) position = builder_.op(DIV, position, operand(inst, 1).slice(count, 1));

  // The reference follows the coordinates, but not before z. A level is in w. What has no room is in a second source.
  Instruction instruction = {.resource = sampler_resource(from, compares),
                             .sources = {position.slice(0, count).lanes()}};
  Lanes &first = instruction.sources[0], &second = instruction.sources[1];
  if (compares) (count < kChannels ? first[std::max<size_t>(count, 2)] : second[0]) = position[count];
  // GLSL has no textureLod for these shadow samplers, but their base level has zero gradients.
  const bool has_zero_gradients =
      compares && first[3] && !second[0] && given.lod && components(given.lod)[0] == Component::immediate(0);
  const Value level = has_zero_gradients ? Value() : given.lod ? given.lod : given.bias;
  if (gathers) {
    if (level) fail("TGSI cannot gather from a chosen level");
    instruction.opcode = TG4;
    if (!second[0]) second[0] = Component::immediate(compares ? 0 : constant_operand(inst, 2));
  } else if (given.dx || has_zero_gradients) {
    if (second[0]) fail("TGSI has no gradients for an array of shadow cubes");
    instruction.opcode = TXD;
    second = (has_zero_gradients ? builder_.words({0, 0, 0}) : components(given.dx)).lanes();
    instruction.sources[2] = has_zero_gradients ? second : components(given.dy).lanes();
  } else if (level) {
    instruction.opcode = given.lod ? (first[3] ? TXL2 : TXL) : (first[3] ? TXB2 : TXB);
    (!first[3] ? first[3] : !second[0] ? second[0] : second[1]) = components(level)[0];
  } else {
    instruction.opcode = second[0] ? TEX2 : TEX;
  }

  Lanes& offset = instruction.sources[Instruction::kTextureOffset];
  const Components texels = given.offset ? components(given.offset) : Components();
  offset = texels.lanes();
  if (!std::ranges::all_of(texels, [](Component each) { return each.file == File::Immediate; }))
    offset = builder_.op(UADD, texels, builder_.word(0)).lanes();  // It can only be a temporary then.
  if (!given.four_offsets) return builder_.emit(instruction, compares && !gathers ? 1 : kChannels);
  // Each offset picks the texel that a gather puts last.
  return builder_.generate(kChannels, [&](size_t i) {
    offset = components(given.four_offsets).slice(2 * i, 2).lanes();
    return builder_.emit(instruction, 1, 3)[0];
  });
}

Components Selector::access_texel(const Inst& inst, const ImageForm& form) {
  const Texture image = texture(inst.operand(0));
  const ImageType type(module_, image.type);
  const bool writes = inst.op == Op::ImageWrite;
  const ImageOperands given = options_of(inst, form);
  Components position = operand(inst, 1).slice(0, std::min<size_t>(coordinate_count(type), 3));
  if (given.offset) {
    const Components offset = components(given.offset);
    position = builder_.join(builder_.op(UADD, position.slice(0, offset.size()), offset),
                             position.slice(offset.size(), type.is_arrayed ? 1 : 0));
  }
  Instruction instruction = {.sources = {position.lanes()}};
  if (given.sample) instruction.sources[0][3] = components(given.sample)[0];

  if (inst.op == Op::ImageFetch) {
    instruction.opcode = TXF;
    instruction.resource = sampler_resource(image);
    if (!type.is_multisampled && type.dim != Dim::Buffer && type.dim != Dim::Rect)
      instruction.sources[0][3] = given.lod ? components(given.lod)[0] : Component::immediate(0);
    return builder_.emit(instruction, kChannels);
  }
  if (given.lod) fail("TGSI cannot access a chosen level of a storage image");
  instruction.opcode = writes ? STORE : LOAD;
  instruction.resource = image_resource(image, !writes);
  if (!writes) return builder_.emit(instruction, size_of(inst.type).components);
  // Channels that the format lacks are not stored, and need not be gathered.
  const auto known = graphics::texel_format_from_spirv(type.format);
  const Components texel = operand(inst, 2);
  const size_t stored = std::min<size_t>(texel.size(), known ? graphics::layout_of(*known).channels() : kChannels);
  instruction.sources[1] = builder_.generate(kChannels, [&](size_t i) { return texel[i < stored ? i : 0]; }).lanes();
  return builder_.emit(instruction);
}

Components Selector::query(const Inst& inst) {
  const Texture image = texture(inst.operand(0));
  const size_t count = size_of(inst.type).components;
  if (ImageType(module_, image.type).is_storage)
    return builder_.emit({.opcode = RESQ, .resource = image_resource(image, false)}, count,
                         inst.op == Op::ImageQuerySamples ? 3 : 0);
  const ResourceId resource = sampler_resource(image);
  if (inst.op == Op::ImageQuerySamples) return builder_.emit({.opcode = TXQS, .resource = resource}, count);
  const Components argument = inst.operand_count > 1 ? operand(inst, 1) : builder_.word(0);
  return builder_.emit(
      {.opcode = inst.op == Op::ImageQueryLod ? LODQ : TXQ, .resource = resource, .sources = {argument.lanes()}}, count,
      inst.op == Op::ImageQueryLevels ? 3 : 0);
}

std::optional<Components> Selector::image(const Inst& inst) {
  using enum ImageForm::Action;
  const ImageForm* form = graphics::image_form_of(inst.op);
  if (!form) return std::nullopt;
  if (form->action == Sample || form->action == Gather) return sample(inst, *form);
  return form->action == Read || form->action == Write ? access_texel(inst, *form) : query(inst);
}

}  // namespace tepui::tgsi
