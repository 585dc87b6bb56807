#include "targets/rdna/lowering/descriptors.hpp"

#include <algorithm>

#include "graphics/image_forms.hpp"
#include "support/limits.hpp"

namespace tepui::rdna::lowering {
namespace {

using ir::Op;

/// An entry's index must fit in half a word, since an image's and a sampler's may share one.
constexpr uint32_t kMaxEntries = 60'000;

void check_entry_count(uint64_t count) {
  if (count > kMaxEntries) fail("the shader has too many descriptors");
}

uint32_t dimension_count(spv::Dim dim) {
  if (dim == spv::Dim::Dim1D || dim == spv::Dim::Buffer) return 1;
  return dim == spv::Dim::Dim3D ? 3 : 2;
}

const char* texel_type_name(ir::Shape texel) {
  if (texel.kind == ir::Kind::Float) return "float";
  return texel.is_signed ? "int" : "uint";
}

}  // namespace

ImageShape shape_of_image(const ir::Module& module, ir::Type type) {
  if (type && module[type].op == Op::TypeSampledImage) type = as_type(module[type].operand(0));
  if (!type || module[type].op != Op::TypeImage) fail("an operand is not an image");
  const graphics::ImageType image(module, type);
  if (image.dim > spv::Dim::Buffer || image.dim == spv::Dim::Rect)
    fail("this target does not support images of the kind {}", name_of(ir::OperandKind::Dim, uint32_t(image.dim)));
  if (image.texel.bits > 32) fail("this target does not support images of 64-bit texels");
  return {.dimensions = dimension_count(image.dim),
          .cube = image.dim == spv::Dim::Cube,
          .arrayed = image.is_arrayed,
          .multisampled = image.is_multisampled,
          .depth = image.is_depth,
          .is_buffer = image.dim == spv::Dim::Buffer,
          .sampled = texel_type_name(image.texel),
          .format = image.format};
}

Pointer DescriptorTable::declare_images(const ir::Inst& variable) {
  const ir::Module& module = context_.module;
  Entries& entries = variables_.emplace_back(context_.values);
  Pointer pointer = pointer_to(entries, module.pointee(variable.type), context_.scalars);
  if (module[pointer.pointee].op == Op::TypeArray)
    pointer.buffer_count = std::max(module.element_count(pointer.pointee), 1U);
  if (module[pointer.pointee].op == Op::TypeRuntimeArray) pointer.buffer_count = limits::kUnsizedDescriptors;

  const uint32_t count = std::max(pointer.buffer_count, 1U);
  const ir::Type type = pointer.buffer_count ? module.element_type(pointer.pointee, 0) : pointer.pointee;
  const Op op = module[type].op;
  if (op != Op::TypeImage && op != Op::TypeSampler && op != Op::TypeSampledImage)
    fail("'{}': this target does not support a descriptor of Op{}", module.name(variable), name_of(op));

  bool has_sampler = op != Op::TypeImage;
  if (op != Op::TypeSampler) {
    const ImageShape shape = shape_of_image(module, type);
    const Binding::Kind kind = shape.is_buffer ? Binding::Kind::TexelBuffer : Binding::Kind::Image;
    const bool is_storage = op == Op::TypeImage && graphics::ImageType(module, type).is_storage;
    entries.add(add_binding(variable, {.kind = kind, .count = count, .is_storage = is_storage, .image = shape}));
    if (shape.is_buffer) has_sampler = false;
  }
  if (has_sampler) entries.add(add_binding(variable, {.kind = Binding::Kind::Sampler, .count = count}));
  return pointer;
}

/// Completes the binding with the variable's name and numbers, and with the next free entries.
const Binding& DescriptorTable::add_binding(const ir::Inst& variable, Binding binding) {
  uint32_t& used_entries = context_.interface.bound_buffer_count;
  binding.name = context_.module.name(variable);
  binding.set = context_.decoration(variable, spv::Decoration::DescriptorSet);
  binding.binding = context_.decoration(variable, spv::Decoration::Binding);
  binding.first = used_entries;
  check_entry_count(used_entries + uint64_t{binding.count} * binding.entries_each());
  used_entries += binding.count * binding.entries_each();
  return bindings_.emplace_back(std::move(binding));
}

void DescriptorTable::list_buffer(const ir::Inst& variable, const Pointer& pointer, const wave::BufferBinding& buffer) {
  const ir::Module& module = context_.module;
  check_entry_count(context_.interface.bound_buffer_count);
  const ir::Type block = pointer.buffer_count ? module.element_type(pointer.pointee, 0) : pointer.pointee;
  const bool is_storage = module.storage_class(variable.type) == spv::StorageClass::StorageBuffer ||
                          module.decoration(module[block], spv::Decoration::BufferBlock);
  bindings_.push_back({.kind = Binding::Kind::Buffer,
                       .name = buffer.name,
                       .set = buffer.set,
                       .binding = buffer.binding,
                       .first = buffer.first,
                       .count = buffer.count,
                       .is_storage = is_storage});
}

Parts DescriptorTable::Entries::load(const Pointer& pointer) {
  wave::Types& types = values_.types();
  const ir::Type element_type =
      pointer.buffer_count ? types.module().element_type(pointer.pointee, 0) : pointer.pointee;
  const size_t scalars_each = types.size_of(element_type).scalars;
  return values_.generate(types.formats(pointer.pointee).size(), [&](size_t i) {
    // A sampled texel buffer has no sampler, so both of its scalars are the buffer's entry.
    const Run& run = runs_[std::min(i % scalars_each, runs_.size() - 1)];
    const size_t element = i / scalars_each;
    return (pointer.buffer + static_cast<double>(element)) * run.step + run.first;
  });
}

}  // namespace tepui::rdna::lowering
