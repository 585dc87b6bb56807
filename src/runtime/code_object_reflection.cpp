#include "runtime/code_object_reflection.hpp"

#include "support/format.hpp"

namespace tepui::runtime {
namespace {

using analyses::Resource;
using analyses::ResourceKind;
using Kind = emulator::Argument::Kind;

std::optional<Resource> resource_of(const emulator::Argument& argument) {
  const std::string name = argument.name.empty() ? format("{}:{}", argument.set, argument.binding) : argument.name;
  const auto resource = [&](ResourceKind kind, const char* type_name) {
    return Resource{kind, name, type_name, argument.set, argument.binding, argument.count, true, {}, argument.image};
  };
  const bool storage = argument.is_storage;
  switch (argument.kind) {
    case Kind::Pointer: return resource(ResourceKind::StorageBuffer, "pointer");
    case Kind::Buffer: return resource(storage ? ResourceKind::StorageBuffer : ResourceKind::UniformBuffer, "buffer");
    case Kind::TexelBuffer:
      return resource(storage ? ResourceKind::StorageTexelBuffer : ResourceKind::UniformTexelBuffer, "texel buffer");
    case Kind::Image: return resource(storage ? ResourceKind::StorageImage : ResourceKind::SampledImage, "image");
    case Kind::Sampler: return resource(ResourceKind::Sampler, "sampler");
    default: return std::nullopt;
  }
}

/// A combined image and sampler arrives as two arguments.
void combine_samplers(std::vector<Resource>& resources) {
  for (size_t i = 0; i + 1 < resources.size(); ++i) {
    const Resource& next = resources[i + 1];
    if (resources[i].kind != ResourceKind::Sampler || next.kind != ResourceKind::SampledImage ||
        next.set != resources[i].set || next.binding != resources[i].binding)
      continue;
    resources.erase(resources.begin() + static_cast<ptrdiff_t>(i));
    resources[i].kind = ResourceKind::CombinedImageSampler;
  }
}

}  // namespace

analyses::Reflection reflect(const emulator::Kernel& kernel) {
  analyses::Reflection reflection = {
      kernel.name, kernel.is_fragment ? analyses::Stage::Fragment : analyses::Stage::Compute, kernel.workgroup_size};
  for (const emulator::Argument& argument : kernel.arguments)
    if (const std::optional<Resource> resource = resource_of(argument);
        resource && resource->set != graphics::kReservedSet)
      reflection.resources.push_back(*resource);
  std::ranges::stable_sort(reflection.resources, {}, [](const Resource& resource) {
    return std::tuple(resource.set, resource.binding, resource.kind);
  });
  combine_samplers(reflection.resources);
  return reflection;
}

}  // namespace tepui::runtime
