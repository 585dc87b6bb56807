// Sampling, texel accesses and queries. An image or a sampler is never a value: it is followed back to its descriptor.
#include <algorithm>

#include "graphics/texel_format.hpp"
#include "targets/tgsi/selector.hpp"

namespace tepui::tgsi {
namespace {

using ir::Op;
using spv::Dim;

struct ImageType {
  explicit ImageType(const ir::Inst& type) {
    if (type.op != Op::TypeImage) fail("TGSI has no Op{}", name_of(type.op));
    dim = Dim(type.literal(0));
    is_array = type.literal(2) != 0;
    is_multisampled = type.literal(3) != 0;
    is_storage = type.literal(4) == 2;
    format = type.literal(5);
  }

  /// With the layer.
  size_t coordinates() const { return (dim == Dim::Dim3D || dim == Dim::Cube ? 3 : is_planar() ? 2 : 1) + is_array; }
  bool is_planar() const { return dim == Dim::Dim2D || dim == Dim::Rect; }

  std::string target(bool compares = false) const {
    constexpr std::string_view kNames[] = {"1D", "2D", "3D", "CUBE", "RECT", "BUFFER"};
    if (uint32_t(dim) >= std::size(kNames)) fail("TGSI has no {} images", name_of(ir::OperandKind::Dim, uint32_t(dim)));
    const std::string_view array = !is_array ? "" : dim == Dim::Cube ? "ARRAY" : "_ARRAY";
    return tepui::format("{}{}{}{}", compares ? "SHADOW" : "", kNames[uint32_t(dim)], array,
                         is_multisampled ? "_MSAA" : "");
  }

  Dim dim;
  bool is_array, is_multisampled, is_storage;
  uint32_t format;
};

/// Such as R8G8_UNORM.
std::string pipe_format(graphics::TexelFormat texel_format) {
  constexpr std::string_view kEncodings[] = {"UNORM", "SNORM", "UINT", "SINT", "FLOAT", "SRGB"};
  const graphics::TexelLayout& layout = graphics::layout_of(texel_format);
  std::string name;
  for (uint32_t channel = 0; channel < layout.channels(); ++channel)
    name += format("{}{}", "RGBA"[channel], layout.bits[channel]);
  return format("{}_{}", name, kEncodings[static_cast<size_t>(layout.encoding)]);
}

struct ImageOperands {
  ImageOperands(const ir::Inst& inst, size_t next, const std::function<Scalars(size_t)>& operand) {
    using Mask = spv::ImageOperandsMask;
    const auto has = [&](Mask which) { return inst.literal_count != 0 && (inst.literal(0) & uint32_t(which)) != 0; };
    const auto take = [&](Mask which) { return has(which) ? operand(next++) : Scalars(); };
    if (has(Mask::MinLod)) fail("TGSI has no MinLod operand");
    bias = take(Mask::Bias);
    lod = take(Mask::Lod);
    dx = take(Mask::Grad);
    dy = take(Mask::Grad);
    offset = take(Mask::ConstOffset | Mask::Offset);
    four_offsets = take(Mask::ConstOffsets);
    sample = take(Mask::Sample);
    if (has(Mask::Offsets)) fail("the TGSI target does not support the Offsets operand");
  }

  Scalars bias, lod, dx, dy, offset, four_offsets, sample;
};

struct Sampling {
  Op op;
  bool compares, projects, gathers;
};
constexpr Sampling kSamplings[] = {{Op::ImageSampleImplicitLod, false, false, false},
                                   {Op::ImageSampleExplicitLod, false, false, false},
                                   {Op::ImageSampleDrefImplicitLod, true, false, false},
                                   {Op::ImageSampleDrefExplicitLod, true, false, false},
                                   {Op::ImageSampleProjImplicitLod, false, true, false},
                                   {Op::ImageSampleProjExplicitLod, false, true, false},
                                   {Op::ImageSampleProjDrefImplicitLod, true, true, false},
                                   {Op::ImageSampleProjDrefExplicitLod, true, true, false},
                                   {Op::ImageGather, false, false, true},
                                   {Op::ImageDrefGather, true, false, true}};

}  // namespace

bool Selector::is_multisampled(Type image) const { return ImageType(module_[image]).is_multisampled; }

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
  const ImageType type(module_[texture.type]);
  const std::string target = type.target();
  if (const auto known = graphics::texel_format_from_spirv(type.format))
    return bindings_.image(texture.image, target, pipe_format(*known));
  if (reads || module_.shape(ir::as_type(module_[texture.type].operand(0))).kind != ir::Kind::Float)
    fail("virglrenderer needs the format of a storage image that is read, or that holds integers");
  return bindings_.image(texture.image, target, "NONE");
}

ResourceId Selector::sampler_resource(const Texture& texture, bool compares) {
  const std::string target = ImageType(module_[texture.type]).target(compares);
  const ir::Shape texel = module_.shape(ir::as_type(module_[texture.type].operand(0)));
  return bindings_.sampler(texture.image, texture.sampler, target,
                           texel.kind == ir::Kind::Float ? "FLOAT"
                           : texel.is_signed             ? "SINT"
                                                         : "UINT");
}

Scalars Selector::sample(const Inst& inst, bool compares, bool projects, bool gathers) {
  const Texture from = texture(inst.operand(0));
  const ImageType type(module_[from.type]);
  ImageOperands given(inst, compares || gathers ? 3 : 2, [&](size_t index) { return operand(inst, index); });
  const size_t count = type.coordinates();
  Scalars position = builder_.join(operand(inst, 1).slice(0, count), compares ? operand(inst, 2) : Scalars());
  if (projects) position = builder_.op(DIV, position, operand(inst, 1).slice(count, 1));

  // The reference follows the coordinates, but not before z. A level is in w. What has no room is in a second source.
  Instruction instruction = {.resource = sampler_resource(from, compares),
                             .sources = {position.slice(0, count).lanes()}};
  Lanes &first = instruction.sources[0], &second = instruction.sources[1];
  if (compares) (count < kChannels ? first[std::max<size_t>(count, 2)] : second[0]) = position[count];
  // GLSL has no textureLod for these shadow samplers, but their base level has zero gradients.
  if (compares && first[3] && !second[0] && !given.lod.empty() && given.lod[0] == Scalar::immediate(0)) {
    given.lod = {};
    given.dx = given.dy = builder_.words({0, 0, 0});
  }
  const Scalars level = given.lod.empty() ? given.bias : given.lod;
  if (gathers) {
    if (!level.empty()) fail("TGSI cannot gather from a chosen level");
    instruction.opcode = TG4;
    if (!second[0]) second[0] = Scalar::immediate(compares ? 0 : constant_operand(inst, 2));
  } else if (!given.dx.empty()) {
    if (second[0]) fail("TGSI has no gradients for an array of shadow cubes");
    instruction.opcode = TXD;
    second = given.dx.lanes();
    instruction.sources[2] = given.dy.lanes();
  } else if (!level.empty()) {
    instruction.opcode = given.lod.empty() ? (first[3] ? TXB2 : TXB) : (first[3] ? TXL2 : TXL);
    (!first[3] ? first[3] : !second[0] ? second[0] : second[1]) = level[0];
  } else {
    instruction.opcode = second[0] ? TEX2 : TEX;
  }

  Lanes& offset = instruction.sources[Instruction::kTextureOffset];
  offset = given.offset.lanes();
  if (!std::ranges::all_of(given.offset, [](Scalar each) { return each.file == File::Immediate; }))
    offset = builder_.op(UADD, given.offset, builder_.word(0)).lanes();  // It can only be a temporary then.
  if (given.four_offsets.empty()) return builder_.emit(instruction, compares && !gathers ? 1 : kChannels);
  // Each offset picks the texel that a gather puts last.
  return builder_.generate(kChannels, [&](size_t i) {
    offset = given.four_offsets.slice(2 * i, 2).lanes();
    return builder_.emit(instruction, 1, 3)[0];
  });
}

Scalars Selector::access_texel(const Inst& inst) {
  const Texture image = texture(inst.operand(0));
  const ImageType type(module_[image.type]);
  const bool writes = inst.op == Op::ImageWrite;
  const ImageOperands given(inst, writes ? 3 : 2, [&](size_t index) { return operand(inst, index); });
  Scalars position = operand(inst, 1).slice(0, std::min<size_t>(type.coordinates(), 3));
  if (!given.offset.empty())
    position = builder_.join(builder_.op(UADD, position.slice(0, given.offset.size()), given.offset),
                             position.slice(given.offset.size(), type.is_array ? 1 : 0));
  Instruction instruction = {.sources = {position.lanes()}};
  if (!given.sample.empty()) instruction.sources[0][3] = given.sample[0];

  if (inst.op == Op::ImageFetch) {
    instruction.opcode = TXF;
    instruction.resource = sampler_resource(image);
    if (!type.is_multisampled && type.dim != Dim::Buffer && type.dim != Dim::Rect)
      instruction.sources[0][3] = given.lod.empty() ? Scalar::immediate(0) : given.lod[0];
    return builder_.emit(instruction, kChannels);
  }
  if (!given.lod.empty()) fail("TGSI cannot access a chosen level of a storage image");
  instruction.opcode = writes ? STORE : LOAD;
  instruction.resource = image_resource(image, !writes);
  if (!writes) return builder_.emit(instruction, size_of(inst.type).scalars);
  // Channels that the format lacks are not stored, and need not be gathered.
  const auto known = graphics::texel_format_from_spirv(type.format);
  const Scalars texel = operand(inst, 2);
  const size_t stored = std::min<size_t>(texel.size(), known ? graphics::layout_of(*known).channels() : kChannels);
  instruction.sources[1] = builder_.generate(kChannels, [&](size_t i) { return texel[i < stored ? i : 0]; }).lanes();
  return builder_.emit(instruction);
}

Scalars Selector::query(const Inst& inst) {
  const Texture image = texture(inst.operand(0));
  const size_t count = size_of(inst.type).scalars;
  if (ImageType(module_[image.type]).is_storage)
    return builder_.emit({.opcode = RESQ, .resource = image_resource(image, false)}, count,
                         inst.op == Op::ImageQuerySamples ? 3 : 0);
  const ResourceId resource = sampler_resource(image);
  if (inst.op == Op::ImageQuerySamples) return builder_.emit({.opcode = TXQS, .resource = resource}, count);
  const Scalars argument = inst.operand_count > 1 ? operand(inst, 1) : builder_.word(0);
  return builder_.emit(
      {.opcode = inst.op == Op::ImageQueryLod ? LODQ : TXQ, .resource = resource, .sources = {argument.lanes()}}, count,
      inst.op == Op::ImageQueryLevels ? 3 : 0);
}

std::optional<Scalars> Selector::image(const Inst& inst) {
  if (const Sampling* kind = std::ranges::find(kSamplings, inst.op, &Sampling::op); kind != std::end(kSamplings))
    return sample(inst, kind->compares, kind->projects, kind->gathers);
  switch (inst.op) {
    case Op::ImageFetch:
    case Op::ImageRead:
    case Op::ImageWrite: return access_texel(inst);
    case Op::ImageQuerySize:
    case Op::ImageQuerySizeLod:
    case Op::ImageQueryLevels:
    case Op::ImageQuerySamples:
    case Op::ImageQueryLod: return query(inst);
    default: return std::nullopt;
  }
}

}  // namespace tepui::tgsi
