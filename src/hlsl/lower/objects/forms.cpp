#include "hlsl/lower/objects/forms.hpp"

#include <algorithm>

#include "hlsl/lower/parts.hpp"

namespace tepui::hlsl::lowering {
namespace {

using spv::Capability;
using spv::ImageFormat;

struct FormatRow {
  std::string_view name;
  ImageFormat format;
  Basic texel = Basic::Float;
  bool is_extended = true;  ///< It needs StorageImageExtendedFormats.
};
constexpr bool kBasicFormat = false;
constexpr FormatRow kImageFormats[] = {
    {"rgba32f", ImageFormat::Rgba32f, Basic::Float, kBasicFormat},
    {"rgba16f", ImageFormat::Rgba16f, Basic::Float, kBasicFormat},
    {"r32f", ImageFormat::R32f, Basic::Float, kBasicFormat},
    {"rgba8", ImageFormat::Rgba8, Basic::Float, kBasicFormat},
    {"rgba8snorm", ImageFormat::Rgba8Snorm, Basic::Float, kBasicFormat},
    {"rg32f", ImageFormat::Rg32f},
    {"rg16f", ImageFormat::Rg16f},
    {"r11g11b10f", ImageFormat::R11fG11fB10f},
    {"r16f", ImageFormat::R16f},
    {"rgba16", ImageFormat::Rgba16},
    {"rgb10a2", ImageFormat::Rgb10A2},
    {"rg16", ImageFormat::Rg16},
    {"rg8", ImageFormat::Rg8},
    {"r16", ImageFormat::R16},
    {"r8", ImageFormat::R8},
    {"rgba16snorm", ImageFormat::Rgba16Snorm},
    {"rg16snorm", ImageFormat::Rg16Snorm},
    {"rg8snorm", ImageFormat::Rg8Snorm},
    {"r16snorm", ImageFormat::R16Snorm},
    {"r8snorm", ImageFormat::R8Snorm},
    {"rgba32i", ImageFormat::Rgba32i, Basic::Int, kBasicFormat},
    {"rgba16i", ImageFormat::Rgba16i, Basic::Int, kBasicFormat},
    {"rgba8i", ImageFormat::Rgba8i, Basic::Int, kBasicFormat},
    {"r32i", ImageFormat::R32i, Basic::Int, kBasicFormat},
    {"rg32i", ImageFormat::Rg32i, Basic::Int},
    {"rg16i", ImageFormat::Rg16i, Basic::Int},
    {"rg8i", ImageFormat::Rg8i, Basic::Int},
    {"r16i", ImageFormat::R16i, Basic::Int},
    {"r8i", ImageFormat::R8i, Basic::Int},
    {"rgba32ui", ImageFormat::Rgba32ui, Basic::Uint, kBasicFormat},
    {"rgba16ui", ImageFormat::Rgba16ui, Basic::Uint, kBasicFormat},
    {"rgba8ui", ImageFormat::Rgba8ui, Basic::Uint, kBasicFormat},
    {"r32ui", ImageFormat::R32ui, Basic::Uint, kBasicFormat},
    {"rgb10a2ui", ImageFormat::Rgb10a2ui, Basic::Uint},
    {"rg32ui", ImageFormat::Rg32ui, Basic::Uint},
    {"rg16ui", ImageFormat::Rg16ui, Basic::Uint},
    {"rg8ui", ImageFormat::Rg8ui, Basic::Uint},
    {"r16ui", ImageFormat::R16ui, Basic::Uint},
    {"r8ui", ImageFormat::R8ui, Basic::Uint},
    {"r64ui", ImageFormat::R64ui, Basic::Uint64, kBasicFormat},
    {"r64i", ImageFormat::R64i, Basic::Int64, kBasicFormat},
};

/// DXC's words for the Basics: in the names of types, and after the channels of the format that an element implies.
struct BasicSpelling {
  Basic basic;
  std::string_view in_name, in_format;
};
constexpr BasicSpelling kBasicSpellings[] = {
    {Basic::Min12Int, "min12int", "16i"},
    {Basic::Min16Int, "min16int", "16i"},
    {Basic::Min16Uint, "min16uint", "16ui"},
    {Basic::Int16, "short", ""},
    {Basic::Uint16, "ushort", ""},
    {Basic::Int, "int", "32i"},
    {Basic::Uint, "uint", "32ui"},
    {Basic::Int64, "int64", "64i"},
    {Basic::Uint64, "uint64", "64ui"},
    {Basic::Min10Float, "min10float", "16f"},
    {Basic::Min16Float, "min16float", "16f"},
    {Basic::Half, "half", "16f"},
    {Basic::Float, "float", "32f"},
};

constexpr std::string_view kRayStages[] = {"raygeneration", "intersection", "anyhit", "closesthit", "miss", "callable"};

BasicSpelling spelling_of(Basic basic) {
  const auto* const found = std::ranges::find(kBasicSpellings, basic, &BasicSpelling::basic);
  return found != std::end(kBasicSpellings) ? *found : BasicSpelling{.basic = basic, .in_name = info(basic).name};
}

/// The T of `type.StructuredBuffer.T`.
std::string element_name(const Type* type) {
  if (type->structure != nullptr) return type->structure->name;
  if (!type->is_numeric()) return {};
  const std::string_view basic = spelling_of(type->basic).in_name;
  if (has_rows(type)) return format("mat{}v{}{}", type->rows, type->columns, basic);
  return type->components() == 1 ? std::string(basic) : format("v{}{}", type->components(), basic);
}

/// Null stands for the unknown format, here and below.
const FormatRow* find_format(std::string_view name) {
  const FormatRow* const found = std::ranges::find(kImageFormats, name, &FormatRow::name);
  return found == std::end(kImageFormats) ? nullptr : found;
}

const FormatRow* implied_format(const Context& context, const Type* image) {
  const bool has_format = image->object->has(ObjectTraits::Writable) || image->object->dim == spv::Dim::Buffer;
  if (!has_format || context.options.uses_unknown_image_format) return nullptr;
  const std::string_view channels = std::string_view("rgba").substr(0, image->element->components());
  return find_format(format("{}{}", channels, spelling_of(image->element->basic).in_format));
}

/// DXC lets the sign differ in an array.
bool suits(const FormatRow& row, const Type* declared) {
  const BasicInfo& stated = info(row.texel);
  const BasicInfo& texel = info(texel_basic(innermost(declared)->element));
  const bool sign_fits = stated.is_signed == texel.is_signed || declared->kind == TypeKind::Array;
  return stated.kind == texel.kind && stated.bits == texel.bits && sign_fits;
}

void require_image_capabilities(Context& context, const Type* image, const FormatRow* row) {
  const ObjectInfo& object = *image->object;
  Features& features = context.features;
  const bool is_storage = object.has(ObjectTraits::Writable);
  const bool is_arrayed = object.has(ObjectTraits::Arrayed);
  if (object.dim == spv::Dim::Dim1D) features.require(is_storage ? Capability::Image1D : Capability::Sampled1D);
  if (object.dim == spv::Dim::Buffer)
    features.require(is_storage ? Capability::ImageBuffer : Capability::SampledBuffer);
  if (object.dim == spv::Dim::Cube && is_arrayed) features.require(Capability::SampledCubeArray);
  if (object.is_subpass_input()) features.require(Capability::InputAttachment);
  if (is_storage && object.has(ObjectTraits::Multisampled)) {
    features.require(Capability::StorageImageMultisample);
    if (is_arrayed) features.require(Capability::ImageMSArray);
  }
  if (row != nullptr && row->is_extended) features.require(Capability::StorageImageExtendedFormats);
  if (info(image->element->basic).bits == 64) features.require(Capability::Int64ImageEXT, "SPV_EXT_shader_image_int64");
}

std::string image_type_name(const ObjectInfo& object) {
  std::string shape = format("{}d", object.dimensions());
  if (object.dim == spv::Dim::Cube) shape = "cube";
  if (object.dim == spv::Dim::Buffer) shape = "buffer";
  if (object.is_subpass_input()) shape = "subpass";
  return format("type.{}.image{}", shape, object.has(ObjectTraits::Arrayed) ? ".array" : "");
}

ir::Type named_type(Context& context, std::string_view name, ir::Op op, ir::Values operands = {},
                    ir::Words literals = {}) {
  return ir::as_type(context.module.intern({op, {}, operands, literals}, annotated(context.module, name).notes));
}

ir::Type image_type(Context& context, const Type* image, const FormatRow* row) {
  constexpr uint32_t kNotDepth = 0, kMaybeDepth = 2, kSampled = 1, kNotSampled = 2;
  if (image->element->basic == Basic::Double)
    context.reporter.abandon("'{}' is not supported: Vulkan has no texels of doubles", describe(image));
  require_image_capabilities(context, image, row);
  const ObjectInfo& object = *image->object;
  const bool is_combined = object.family == Family::SampledTexture;
  const ir::Type texel = context.types.plain(texel_basic(image->element));
  const uint32_t literals[] = {static_cast<uint32_t>(object.dim),
                               is_combined ? kNotDepth : kMaybeDepth,
                               object.has(ObjectTraits::Arrayed) ? 1U : 0U,
                               object.has(ObjectTraits::Multisampled) ? 1U : 0U,
                               object.has(ObjectTraits::Writable) || object.is_subpass_input() ? kNotSampled : kSampled,
                               static_cast<uint32_t>(row != nullptr ? row->format : ImageFormat::Unknown)};
  const ir::Type type = named_type(context, image_type_name(object), ir::Op::TypeImage, {as_value(texel)}, literals);
  return is_combined ? named_type(context, "type.sampled.image", ir::Op::TypeSampledImage, {as_value(type)}) : type;
}

ir::Type storage_struct(Context& context, std::string_view name, List<Field> fields, Layout layout, bool is_writable) {
  std::vector<Decoration> decorations = {{.which = storage_block(context).decoration}};
  uint32_t next = 0;
  for (const uint32_t member : context.types.member_indices(fields, layout))
    if (!is_writable && member == next)
      decorations.push_back({.which = spv::Decoration::NonWritable, .member = next++});
  return context.types.add_struct(name, fields, layout, decorations);
}

ir::Type counter_block(Context& context) {
  if (context.counter_block) return context.counter_block;
  Field count;
  count.name = "counter";
  count.type = context.unit.types.single(Basic::Int);
  return context.counter_block = storage_struct(context, "type.ACSBuffer.counter", {count}, Layout::Scalar, true);
}

/// A structured or byte-address buffer is a block with one runtime array.
ObjectForm array_buffer_form(Context& context, const Type* buffer) {
  const ObjectInfo& object = *buffer->object;
  Types& types = context.unit.types;
  const bool is_raw = object.family == Family::ByteAddressBuffer;
  const bool is_writable = object.has(ObjectTraits::Writable);
  Field elements;
  elements.type = types.array(is_raw ? types.single(Basic::Uint) : buffer->element, 0);
  elements.order = buffer->order;
  const std::string name = is_raw ? format("type.{}ByteAddressBuffer", is_writable ? "RW" : "")
                                  : format("type.{}.{}", object.name, element_name(buffer->element));
  return {.kind = ObjectForm::Kind::Resource,
          .type = storage_struct(context, name, {elements}, storage_layout(context), is_writable),
          .storage = storage_block(context).storage,
          .counter = object.has(ObjectTraits::Counter) ? counter_block(context) : ir::Type()};
}

ObjectForm struct_buffer_form(Context& context, const Type* buffer) {
  const std::string name = format("type.{}.{}", buffer->object->name, element_name(buffer->element));
  const std::vector<Field>& fields = buffer->element->structure->fields;
  const Layout layout = contents_layout(context, *buffer->object);
  if (buffer->object->family == Family::TextureBuffer) {
    return {.kind = ObjectForm::Kind::Resource,
            .type = storage_struct(context, name, fields, layout, false),
            .storage = storage_block(context).storage};
  }
  return {.kind = ObjectForm::Kind::Resource,
          .type = context.types.add_struct(name, fields, layout, {Decoration{.which = spv::Decoration::Block}}),
          .storage = spv::StorageClass::Uniform};
}

bool has_ray_stage(const Unit& unit) {
  return std::ranges::any_of(unit.entry_points, [](const EntryPoint& entry) {
    const Attribute* const shader = find_attribute(entry.function->attributes, AttributeKind::Shader);
    return shader != nullptr && std::ranges::count(kRayStages, shader->arguments[0].text) != 0;
  });
}

void require_ray_queries(Context& context) { context.features.require(Capability::RayQueryKHR, "SPV_KHR_ray_query"); }

}  // namespace

Basic texel_basic(const Type* element) {
  switch (element->basic) {
    case Basic::Bool:
    case Basic::Uint16: return Basic::Uint;
    case Basic::Int16: return Basic::Int;
    case Basic::Float16: return Basic::Float;
    default: return element->basic;
  }
}

StorageBlock storage_block(const Context& context) {
  constexpr uint32_t kFirstMinorWithStorageBuffers = 3;
  if (context.options.spirv_minor >= kFirstMinorWithStorageBuffers)
    return {.storage = spv::StorageClass::StorageBuffer, .decoration = spv::Decoration::Block};
  return {.storage = spv::StorageClass::Uniform, .decoration = spv::Decoration::BufferBlock};
}

Layout contents_layout(const Context& context, const ObjectInfo& buffer) {
  const bool is_uniform = buffer.family == Family::ConstantBuffer || context.options.layout == LayoutRules::DirectX;
  return is_uniform ? uniform_layout(context) : storage_layout(context);
}

ir::Type declared_descriptor(Context& context, const Type* declared, const Attributes& attributes) {
  const Type* const object = innermost(declared);
  const Attribute* const stated = find_attribute(attributes, AttributeKind::VkImageFormat);
  if (stated == nullptr) return context.types.form(object).type;
  const std::string_view name = stated->arguments[0].text;
  source::Diagnostics& diagnostics = context.reporter.diagnostics;
  if (!object->object->is_image() || object->object->is_subpass_input())
    diagnostics.abandon(stated->position, "vk::image_format is for textures and typed buffers, and not for a '{}'",
                        describe(object));
  const FormatRow* const row = find_format(name);
  if (row == nullptr && name != "unknown") diagnostics.abandon(stated->position, "unknown image format '{}'", name);
  if (row != nullptr && !suits(*row, declared))
    diagnostics.abandon(stated->position, "the image format '{}' has texels of {}, which do not suit a '{}'", name,
                        info(row->texel).name, describe(object));
  return image_type(context, object, row);
}

ObjectForm object_form(Context& context, const Type* object) {
  using Kind = ObjectForm::Kind;
  switch (object->object->family) {
    case Family::Sampler:
      return {.kind = Kind::Resource, .type = named_type(context, "type.sampler", ir::Op::TypeSampler)};
    case Family::Image:
    case Family::SampledTexture:
      return {.kind = Kind::Resource, .type = image_type(context, object, implied_format(context, object))};
    case Family::StructuredBuffer:
    case Family::ByteAddressBuffer: return array_buffer_form(context, object);
    case Family::ConstantBuffer:
    case Family::TextureBuffer: return struct_buffer_form(context, object);
    case Family::AccelerationStructure:
      // The capability of a ray-tracing stage covers the type too.
      if (!has_ray_stage(context.unit)) require_ray_queries(context);
      return {.kind = Kind::Resource,
              .type = named_type(context, "accelerationStructureNV", ir::Op::TypeAccelerationStructureKHR)};
    case Family::RayQuery:
      require_ray_queries(context);
      return {.kind = Kind::Pinned, .type = named_type(context, "rayQueryKHR", ir::Op::TypeRayQueryKHR)};
    case Family::InputPatch:
    case Family::OutputPatch:
      return {.type = context.types.plain(context.unit.types.array(object->element, object->count))};
    // An address is two words, so that a struct may point to its own type, and no 64-bit integers are needed.
    case Family::BufferPointer: return {.type = context.types.plain(Basic::Uint, 2)};
    // An element of a heap is its index. The others hold nothing.
    default: return {.type = context.types.plain(Basic::Uint)};
  }
}

}  // namespace tepui::hlsl::lowering
