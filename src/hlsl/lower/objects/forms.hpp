// The IR's types for resources, with DXC's names and its choice of image formats. object_form() in parts.hpp is here.
#pragma once

#include "hlsl/builtins/objects.hpp"
#include "hlsl/lower/context.hpp"

namespace tepui::hlsl::lowering {

/// What the variable of a resource holds, or each element of an array of them: ObjectForm::type, but with the format
/// that a `vk::image_format` states.
ir::Type declared_descriptor(Context& context, const Type* declared, const Attributes& attributes);

/// How the module's version of SPIR-V spells a storage buffer.
struct StorageBlock {
  spv::StorageClass storage;
  spv::Decoration decoration;
};
StorageBlock storage_block(const Context& context);

/// Of the struct in a ConstantBuffer or a TextureBuffer.
Layout contents_layout(const Context& context, const ObjectInfo& buffer);

/// What an instruction gives for texels of this element type. Vulkan has no texels of Booleans or of 16-bit numbers.
Basic texel_basic(const Type* element);

}  // namespace tepui::hlsl::lowering
