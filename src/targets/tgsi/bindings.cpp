#include "targets/tgsi/bindings.hpp"

#include <algorithm>

namespace tepui::tgsi {
namespace {

using spv::Decoration;
using spv::StorageClass;

// virglrenderer's limits.
constexpr uint32_t kSlots = 32;
constexpr uint32_t kMostBuffers = 16, kMostUniformBuffers = 15, kMostRows = 4096, kMostImages = 32, kMostSamplers = 32;

ir::Type block_of(const ir::Module& module, ir::Value variable) {
  const ir::Type type = module.pointee(module[variable].type);
  return module[type].op == ir::Op::TypeStruct ? type : module.element_type(type, 0);
}

}  // namespace

Bindings::Bindings(const ir::Module& module, std::span<const ir::Value> variables, Function& function)
    : module_(module),
      function_(function),
      has_memory_model_(module.has_capability(spv::Capability::VulkanMemoryModel)) {
  bool is_direct = true;
  for (const ir::Value variable : variables) {
    const StorageClass storage = module.storage_class(module[variable].type);
    if (storage != StorageClass::Uniform && storage != StorageClass::StorageBuffer) continue;
    const ir::Type type = module.pointee(module[variable].type);
    const uint32_t count = module[type].op == ir::Op::TypeStruct ? 1 : module.element_count(type);
    if (count == 0) fail("TGSI has no arrays of buffers without a size, such as '{}'", module.name(module[variable]));
    const Place place = place_of(variable);
    const bool is_storage = is_storage_buffer(variable);
    uint32_t& slots = first_slots_[{is_storage, place}];
    slots = std::max(slots, count);
    is_direct &= place.first == 0 && count == 1 && place.second < kSlots - (is_storage ? 0 : 1);
  }
  std::array<uint32_t, 2> used = {};
  for (auto& [key, slot] : first_slots_)
    slot = is_direct ? key.second.second : std::exchange(used[key.first], used[key.first] + slot);
}

bool Bindings::is_storage_buffer(ir::Value variable) const {
  const StorageClass storage = module_.storage_class(module_[variable].type);
  const ir::Type block = block_of(module_, variable);
  return storage == StorageClass::StorageBuffer ||
         (storage == StorageClass::Uniform && block && module_.decoration(module_[block], Decoration::BufferBlock));
}

Bindings::Place Bindings::place_of(ir::Value variable) const {
  const auto number = [&](Decoration which) {
    const std::optional<ir::Words> literals = module_.decoration(module_[variable], which);
    return literals ? literals->front() : 0;
  };
  return {number(Decoration::DescriptorSet), number(Decoration::Binding)};
}

uint32_t Bindings::slot_of(Descriptor descriptor) const {
  return first_slots_.at({is_storage_buffer(descriptor.variable), place_of(descriptor.variable)}) + descriptor.element;
}

std::string Bindings::describe(Descriptor descriptor) const {
  const ir::Inst& variable = module_[descriptor.variable];
  if (module_.storage_class(variable.type) == StorageClass::PushConstant) return "push constants";
  const ir::Inst& type = module_[module_.pointee(variable.type)];
  const bool is_array = type.op == ir::Op::TypeArray || type.op == ir::Op::TypeRuntimeArray;
  std::string name = module_.name(variable);
  if (name.empty()) name = module_.name(type);
  const auto [set, binding] = place_of(descriptor.variable);
  return format("{}:{}{}{}", set, binding, is_array ? format("[{}]", descriptor.element) : "",
                name.empty() ? "" : " '" + name + "'");
}

/// Vulkan's memory model marks accesses and not variables, and TGSI has no way to say which accesses a barrier covers.
bool Bindings::is_coherent(Descriptor descriptor) const {
  return has_memory_model_ || module_.sharing(descriptor.variable) != ir::Sharing::None;
}

ResourceId Bindings::buffer(Descriptor descriptor) {
  const uint32_t slot = slot_of(descriptor);
  ResourceId& id = buffers_[slot];
  if (!id) {
    id = function_.resources.add({format("BUFFER[{}]", slot)});
    declarations_ += format("DCL BUFFER[{}]\n", slot);
    report_ += format("BUFFER[{}] = {}\n", slot, describe(descriptor));
  }
  if (is_coherent(descriptor)) function_.resources[id].qualifiers = ", COHERENT";
  return id;
}

ResourceId Bindings::shared_memory() {
  if (!shared_memory_) {
    shared_memory_ = function_.resources.add({"MEMORY[0]"});
    declarations_ += "DCL MEMORY[0], SHARED\n";
  }
  return shared_memory_;
}

uint8_t Bindings::constant_slot(Descriptor descriptor, uint32_t rows) {
  const bool is_pushed = module_.storage_class(module_[descriptor.variable].type) == StorageClass::PushConstant;
  const uint32_t slot = is_pushed ? 0 : slot_of(descriptor) + 1;
  if (slot >= kSlots) fail("TGSI has no more than {} uniform buffers", kSlots - 1);
  if (rows > kMostRegisters) fail("TGSI cannot address more than {} rows of a uniform buffer", kMostRegisters);
  Constants& constants = constants_[slot];
  constants = {descriptor, std::max(constants.rows, rows)};
  return static_cast<uint8_t>(slot);
}

ResourceId Bindings::image(Descriptor descriptor, std::string_view target, std::string_view texel_format) {
  ResourceId& id = images_[descriptor];
  if (id) return id;
  const std::string name = format("IMAGE[{}]", images_.size() - 1);
  const std::string shape = format(", {}, PIPE_FORMAT_{}", target, texel_format);
  const bool is_writable = !module_.decoration(module_[descriptor.variable], Decoration::NonWritable);
  declarations_ += format("DCL {}{}{}\n", name, shape, is_writable ? ", WR" : "");
  report_ += format("{} = {}\n", name, describe(descriptor));
  return id = function_.resources.add({name, (is_coherent(descriptor) ? ", COHERENT" : "") + shape});
}

ResourceId Bindings::sampler(Descriptor image, Descriptor sampler, std::string_view target, std::string_view type) {
  ResourceId& id = samplers_[{image, sampler, std::string(target)}];
  if (id) return id;
  const size_t slot = samplers_.size() - 1;
  declarations_ += format("DCL SAMP[{0}]\nDCL SVIEW[{0}], {1}, {2}\n", slot, target, type);
  report_ += format("SAMP[{}] = {}{}\n", slot, describe(image),
                    sampler.variable && sampler != image ? " with " + describe(sampler) : "");
  return id = function_.resources.add({format("SAMP[{}]", slot), format(", {}", target), true});
}

std::string Bindings::finish(std::vector<std::string>& warnings) {
  uint32_t most_rows = 0;
  for (const auto& [slot, constants] : constants_) {
    declarations_ += format("DCL CONST[{}][0..{}]\n", slot, constants.rows - 1);
    report_ += format("CONST[{}] = {}\n", slot, describe(constants.descriptor));
    most_rows = std::max(most_rows, constants.rows);
  }
  function_.declarations += declarations_;
  warn_past(kMostBuffers, buffers_.size(), "storage buffers", warnings);
  warn_past(kSlots, buffers_.empty() ? 0 : buffers_.rbegin()->first + 1, "slots for storage buffers", warnings);
  warn_past(kMostUniformBuffers, constants_.size() - constants_.count(0), "uniform buffers", warnings);
  warn_past(kMostRows, most_rows, "rows in a uniform buffer", warnings);
  warn_past(kMostImages, images_.size(), "images", warnings);
  warn_past(kMostSamplers, samplers_.size(), "samplers", warnings);
  return std::move(report_);
}

}  // namespace tepui::tgsi
