// Textures, typed buffers and subpass inputs: sampling, gathering, loads, stores and queries.
#include <algorithm>

#include "hlsl/lower/functions/shared.hpp"
#include "hlsl/lower/objects/forms.hpp"
#include "hlsl/lower/objects/method_call.hpp"

namespace tepui::hlsl::lowering {
namespace {

using ir::Op;
using ImageOption = spv::ImageOperandsMask;

constexpr uint32_t kTexelComponents = 4;
constexpr Role kGatherOffsets[] = {Role::Offset1, Role::Offset2, Role::Offset3, Role::Offset4};

struct SparseTwin {
  Op plain, sparse;
};
constexpr SparseTwin kSparseTwins[] = {
    {Op::ImageSampleImplicitLod, Op::ImageSparseSampleImplicitLod},
    {Op::ImageSampleExplicitLod, Op::ImageSparseSampleExplicitLod},
    {Op::ImageSampleDrefImplicitLod, Op::ImageSparseSampleDrefImplicitLod},
    {Op::ImageSampleDrefExplicitLod, Op::ImageSparseSampleDrefExplicitLod},
    {Op::ImageGather, Op::ImageSparseGather},
    {Op::ImageDrefGather, Op::ImageSparseDrefGather},
    {Op::ImageFetch, Op::ImageSparseFetch},
    {Op::ImageRead, Op::ImageSparseRead},
};

/// Direct3D's standard patterns, in sixteenths of a pixel from its centre. That of N samples starts at index N.
constexpr int8_t kSamplePositions[][2] = {{0, 0},  {0, 0},   {4, 4},   {-4, -4}, {-2, -6}, {6, -2},  {-6, 2}, {2, 6},
                                          {1, -3}, {-1, 3},  {5, 1},   {-3, -5}, {-5, 5},  {-7, -1}, {3, 7},  {7, -7},
                                          {1, 1},  {-1, -3}, {-3, 2},  {4, -1},  {-5, -2}, {2, 5},   {5, 3},  {3, -5},
                                          {-2, 6}, {0, -7},  {-4, -6}, {-6, 4},  {-8, 0},  {7, -4},  {6, 7},  {-7, -8}};
constexpr double kSamplePositionUnit = 1.0 / 16;

struct Texels {
  Value value;
  Value status;  ///< Only if it was asked for.
};

/// An instruction that accesses an image, while its operands are collected.
class ImageInstruction {
 public:
  ImageInstruction(Context& context, Op op, std::vector<ir::Value> operands)
      : context_(context), op_(op), operands_(std::move(operands)) {}

  /// Does nothing for an empty value. Options have to come in the order of their bits.
  void add(ImageOption option, Value value) {
    if (!value.id) return;
    mask_ |= static_cast<uint32_t>(option);
    operands_.push_back(value.id);
  }

  /// Except in a gather, an offset must be a constant after optimization. Legalization sees to that.
  void add_offset(Value offset) {
    if (!offset.id || context_.module.splat_bits(offset.id) == 0) return;
    const bool is_constant = context_.module.is_constant(offset.id);
    if (!is_constant && (op_ == Op::ImageGather || op_ == Op::ImageDrefGather))
      context_.features.require(spv::Capability::ImageGatherExtended);
    add(is_constant ? ImageOption::ConstOffset : ImageOption::Offset, offset);
  }

  void write() { context_.code.emit_raw(op_, {}, operands_, literals()); }

  Texels read(const Type* type, bool wants_status) {
    Emitter& code = context_.code;
    if (!wants_status) return {.value = code.emit(op_, type, operands_, literals())};
    context_.features.require(spv::Capability::SparseResidency);
    const Type* const status = context_.unit.types.single(Basic::Uint);
    ir::Inst header = annotated(context_.module, "SparseResidencyStruct");
    header.op = Op::TypeStruct;
    const ir::Value members[] = {as_value(context_.types.plain(status)), as_value(context_.types.plain(type))};
    const ir::Type pair = ir::as_type(context_.module.add_global(header, members, {}));
    const Op sparse = std::ranges::find(kSparseTwins, op_, &SparseTwin::plain)->sparse;
    const ir::Value both = code.emit_raw(sparse, pair, operands_, literals());
    return {.value = {type, code.extract(both, 1)}, .status = {status, code.extract(both, 0)}};
  }

 private:
  ir::Words literals() const { return {&mask_, mask_ == 0 ? 0U : 1U}; }

  Context& context_;
  Op op_;
  std::vector<ir::Value> operands_;
  uint32_t mask_ = 0;
};

ir::Value load_handle(Context& context, const Place& resource) {
  const ir::Value pointer = descriptor(context, resource);
  return context.code.emit_raw(Op::Load, context.module.pointee(context.code.type_of(pointer)), {pointer});
}

/// The image alone, even if its descriptor has a sampler too.
ir::Value load_image(Context& context, const Place& image) {
  const ir::Value handle = load_handle(context, image);
  const ir::Inst& type = context.module[context.code.type_of(handle)];
  if (type.op != Op::TypeSampledImage) return handle;
  return context.code.emit_raw(Op::Image, ir::as_type(type.operand(0)), {handle});
}

ir::Value load_sampled_image(Context& context, const MethodCall& call) {
  if (call.object().type->object->family == Family::SampledTexture) return load_handle(context, call.object());
  // If the two are halves of one vk::combinedImageSampler, the optimizer sees that from their bindings.
  const ir::Value handle = load_image(context, call.object());
  const ir::Type type = context.code.type_of(handle);
  const ir::Value sampler = load_handle(context, call.place(call.method().roles[0]));
  const ir::Type combined = ir::as_type(context.module.intern({Op::TypeSampledImage, {}, {as_value(type)}}));
  return context.code.emit_raw(Op::SampledImage, combined, {handle, sampler});
}

const Type* whole_texel(Context& context, const Type* image) {
  return context.unit.types.vector(texel_basic(image->element), kTexelComponents);
}

/// The first components of a vector, as `type`.
Value leading(Context& context, Value vector, const Type* type) {
  constexpr uint8_t kInOrder[] = {0, 1, 2, 3};
  const Type* const picked = context.unit.types.with_basic(type, vector.type->basic);
  if (picked != vector.type) vector = context.code.swizzle(vector, {kInOrder, type->components()}, picked);
  return context.code.convert(vector, type->basic);
}

Value deliver(Context& context, const MethodCall& call, Texels texels) {
  call.give(Role::Status, texels.status);
  return leading(context, texels.value, call.result());
}

/// Whether a storage image may turn out to have no format. One that was passed on has the format that its type implies,
/// until the optimizer finds its variable.
bool may_lack_format(Context& context, const Type* image, ir::Value loaded) {
  constexpr size_t kFormatLiteral = 5;
  const ir::Builder& builder = context.code.builder();
  const uint32_t format = context.module[builder.type_of(loaded)].literal(kFormatLiteral);
  if (spv::ImageFormat(format) == spv::ImageFormat::Unknown) return true;
  if (builder[loaded].operand(0).is_global()) return false;
  return std::ranges::any_of(context.unit.globals, [&](const Global& global) {
    if (global.variable == nullptr || innermost(global.variable->type) != image) return false;
    const Attribute* const stated = find_attribute(global.variable->attributes, AttributeKind::VkImageFormat);
    return stated != nullptr && stated->arguments[0].text == "unknown";
  });
}

struct TexelAddress {
  Place image;
  Value location;
  Value slice;  ///< The level or the sample. Empty for the first.
  Value offset;
};

Value slice_of(Context& context, const TexelAddress& at) { return at.slice.id ? at.slice : context.code.uint(0); }

Texels read_texel(Context& context, const TexelAddress& at, bool wants_status) {
  const ObjectInfo& object = *at.image.type->object;
  const bool is_storage = object.has(ObjectTraits::Writable);
  const ir::Value image = load_image(context, at.image);
  if (is_storage && may_lack_format(context, at.image.type, image))
    context.features.require(spv::Capability::StorageImageReadWithoutFormat);
  const Op op = is_storage || object.is_subpass_input() ? Op::ImageRead : Op::ImageFetch;
  ImageInstruction instruction(context, op, {image, at.location.id});
  if (object.has_levels()) instruction.add(ImageOption::Lod, slice_of(context, at));
  instruction.add_offset(at.offset);
  if (object.has(ObjectTraits::Multisampled)) instruction.add(ImageOption::Sample, slice_of(context, at));
  return instruction.read(whole_texel(context, at.image.type), wants_status);
}

class TexelAccess : public Access {
 public:
  explicit TexelAccess(TexelAddress at) : at_(std::move(at)) {}

  Value load(Context& context) const override {
    return leading(context, read_texel(context, at_, false).value, at_.image.type->element);
  }

  /// The texel gets four components, since its format may have more than its type.
  void store(Context& context, Value value) const override {
    Emitter& code = context.code;
    const Type* const whole = whole_texel(context, at_.image.type);
    Value texel = code.convert(value, whole->basic);
    if (texel.type != whole) {
      std::vector<ir::Value> components = code.components(texel);
      components.resize(kTexelComponents, code.zero(context.unit.types.single(whole->basic)).id);
      texel = code.from_components(whole, components);
    }
    const ir::Value image = load_image(context, at_.image);
    if (may_lack_format(context, at_.image.type, image))
      context.features.require(spv::Capability::StorageImageWriteWithoutFormat);
    ImageInstruction instruction(context, Op::ImageWrite, {image, at_.location.id, texel.id});
    if (at_.image.type->object->has(ObjectTraits::Multisampled))
      instruction.add(ImageOption::Sample, slice_of(context, at_));
    instruction.write();
  }

  ir::Value address(Context& context) const override {
    const Type* const texel = at_.image.type->element;
    if (texel->components() != 1 || texel_basic(texel) != texel->basic) return {};
    const ir::Type pointer = context.module.pointer_type(spv::StorageClass::Image, context.types.plain(texel));
    return context.code.emit_raw(Op::ImageTexelPointer, pointer,
                                 {descriptor(context, at_.image), at_.location.id, slice_of(context, at_).id});
  }

 private:
  TexelAddress at_;
};

ImageInstruction begin_gather(Context& context, const MethodCall& call) {
  const bool compares = call.has(Role::Reference);
  const Value third = compares ? call.value(Role::Reference) : context.code.uint(call.method().detail);
  return {context,
          compares ? Op::ImageDrefGather : Op::ImageGather,
          {load_sampled_image(context, call), call.value(Role::Location).id, third.id}};
}

/// Four offsets take a gather each, of which the Nth gives component N. ConstOffsets would pick other texels.
/// The status is the first that tells of a missing texel.
Texels gather_apart(Context& context, const MethodCall& call, const Type* type) {
  Emitter& code = context.code;
  std::vector<ir::Value> components;
  Value status;
  for (uint32_t i = 0; i < kTexelComponents; ++i) {
    ImageInstruction instruction = begin_gather(context, call);
    instruction.add_offset(call.value(kGatherOffsets[i]));
    Texels texels = instruction.read(type, call.has(Role::Status));
    components.push_back(code.component(texels.value, i).id);
    if (status.id) {
      const Type* const boolean = context.unit.types.single(Basic::Bool);
      texels.status =
          code.select(code.emit(Op::ImageSparseTexelsResident, boolean, {status.id}), texels.status, status);
    }
    status = texels.status;
  }
  return {.value = code.from_components(type, components), .status = status};
}

Value query_count(Context& context, Op op, ir::Value image) {
  context.features.require(spv::Capability::ImageQuery);
  return context.code.emit(op, context.unit.types.single(Basic::Uint), {image});
}

}  // namespace

Value sample_image(Context& context, const MethodCall& call) {
  Types& types = context.unit.types;
  Value level = call.value(Role::Level);
  if (call.method().detail == kLevelZero) level = context.code.zero(types.single(Basic::Float));
  const bool is_explicit = level.id || call.has(Role::GradientX);
  if (!is_explicit) require_derivatives(context, call.method().name);
  if (call.has(Role::Clamp)) context.features.require(spv::Capability::MinLod);

  std::vector<ir::Value> operands = {load_sampled_image(context, call), call.value(Role::Location).id};
  Op op = is_explicit ? Op::ImageSampleExplicitLod : Op::ImageSampleImplicitLod;
  const Type* type = whole_texel(context, call.object().type);
  if (call.has(Role::Reference)) {
    operands.push_back(call.value(Role::Reference).id);
    op = is_explicit ? Op::ImageSampleDrefExplicitLod : Op::ImageSampleDrefImplicitLod;
    type = types.single(Basic::Float);
  }
  ImageInstruction instruction(context, op, std::move(operands));
  instruction.add(ImageOption::Bias, call.value(Role::Bias));
  instruction.add(ImageOption::Lod, level);
  instruction.add(ImageOption::Grad, call.value(Role::GradientX));
  instruction.add(ImageOption::Grad, call.value(Role::GradientY));
  instruction.add_offset(call.value(Role::Offset));
  instruction.add(ImageOption::MinLod, call.value(Role::Clamp));
  return deliver(context, call, instruction.read(type, call.has(Role::Status)));
}

Value gather_image(Context& context, const MethodCall& call) {
  const Type* const type = whole_texel(context, call.object().type);
  if (call.has(Role::Offset1)) return deliver(context, call, gather_apart(context, call, type));
  ImageInstruction instruction = begin_gather(context, call);
  instruction.add_offset(call.value(Role::Offset));
  return deliver(context, call, instruction.read(type, call.has(Role::Status)));
}

Value query_level_of_detail(Context& context, const MethodCall& call) {
  require_derivatives(context, call.method().name);
  context.features.require(spv::Capability::ImageQuery);
  const Value both = context.code.emit(Op::ImageQueryLod, context.unit.types.vector(Basic::Float, 2),
                                       {load_sampled_image(context, call), call.value(Role::Direction).id});
  return context.code.component(both, call.method().detail);
}

Value load_texel(Context& context, const MethodCall& call) {
  Types& types = context.unit.types;
  const ObjectInfo& object = *call.object().type->object;
  TexelAddress at = {.image = call.object(),
                     .location = call.value(Role::Texel),
                     .slice = call.value(Role::SampleIndex),
                     .offset = call.value(Role::Offset)};
  if (object.is_subpass_input()) {
    if (context.entry().stage != Stage::Pixel)
      context.reporter.abandon("a subpass input can be read only by a pixel shader");
    at.location = context.code.zero(types.vector(Basic::Int, 2));
  } else if (object.has_levels()) {
    at.slice = context.code.component(at.location, object.coordinates());
    at.location = leading(context, at.location, types.single_or_vector(Basic::Int, object.coordinates()));
  }
  begin_access(context, at.image.type);
  return deliver(context, call, read_texel(context, at, call.has(Role::Status)));
}

void query_image_dimensions(Context& context, const MethodCall& call) {
  Emitter& code = context.code;
  context.features.require(spv::Capability::ImageQuery);
  FixedVector<Role, kTexelComponents> sizes;
  for (const Role role : {Role::Width, Role::Height, Role::Depth, Role::Layers})
    if (call.has(role)) sizes.push_back(role);
  const Type* const type = context.unit.types.single_or_vector(Basic::Uint, static_cast<uint32_t>(sizes.size()));
  const ir::Value image = load_image(context, call.object());
  const Value level = call.has(Role::MipLevel) ? call.value(Role::MipLevel) : code.uint(0);
  const Value size = call.object().type->object->has_levels()
                         ? code.emit(Op::ImageQuerySizeLod, type, {image, level.id})
                         : code.emit(Op::ImageQuerySize, type, {image});
  for (uint32_t i = 0; i < sizes.size(); ++i) call.give(sizes[i], code.component(size, i));
  if (call.has(Role::Levels)) call.give(Role::Levels, query_count(context, Op::ImageQueryLevels, image));
  if (call.has(Role::Samples)) call.give(Role::Samples, query_count(context, Op::ImageQuerySamples, image));
}

// Vulkan has no such query, so the standard patterns are assumed. A sample that does not exist lies at the centre.
Value query_sample_position(Context& context, const MethodCall& call) {
  Emitter& code = context.code;
  Types& types = context.unit.types;
  const auto number = [&](int sixteenths) {
    return code.number(types.single(Basic::Float), sixteenths * kSamplePositionUnit).id;
  };
  std::vector<Value> positions;
  for (const auto& position : kSamplePositions)
    positions.push_back(code.from_components(call.result(), {number(position[0]), number(position[1])}));
  const auto length = static_cast<uint32_t>(positions.size());
  const Value table = construct(context, types.array(call.result(), length), positions);

  const Value count = query_count(context, Op::ImageQuerySamples, load_image(context, call.object()));
  const Value sample = code.convert(call.value(Role::SampleIndex), Basic::Uint);
  const Value index = code.binary(Operator::Add, count, sample);
  const Value exists = code.binary(Operator::BitAnd, code.binary(Operator::Less, sample, count),
                                   code.binary(Operator::Less, index, code.uint(length)));
  return element(context, table, code.select(exists, index, code.uint(0)));
}

Place texel_place(Context& context, const Place& image, Value location, Value slice) {
  begin_access(context, image.type);
  return {.type = image.type->element,
          .access = std::make_shared<TexelAccess>(TexelAddress{.image = image, .location = location, .slice = slice})};
}

}  // namespace tepui::hlsl::lowering
