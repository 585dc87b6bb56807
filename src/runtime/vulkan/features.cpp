#include "runtime/vulkan/features.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "support/text.hpp"

namespace tepui::runtime::vulkan {
namespace {

struct FeatureStructure {
  std::string_view extension;
  VkStructureType type;
  size_t size;
};

/// An extension, or some bits of a word in a structure of features or properties. One with no name always holds.
struct Condition {
  std::string_view name;
  bool is_extension = false;
  VkStructureType structure = {};
  size_t offset = 0;
  uint32_t mask = 0;
};

/// Any one rule for a capability or an extension is enough.
struct CapabilityRule {
  uint32_t subject;
  Condition condition;
};
struct ExtensionRule {
  std::string_view subject;
  Condition condition;
};

#include "runtime/vulkan_tables.inc"

/// What every structure of a chain begins with.
struct ChainLink {
  VkStructureType type;
  const void* next;
};

bool has_extension(const Features& features, std::string_view name) {
  return std::ranges::find(features.extensions, name) != features.extensions.end();
}

bool holds_in_chain(const Condition& condition, const void* structure) {
  for (ChainLink link = {}; structure != nullptr; structure = link.next) {
    std::memcpy(&link, structure, sizeof link);
    if (link.type != condition.structure) continue;
    uint32_t word = 0;
    std::memcpy(&word, static_cast<const std::byte*>(structure) + condition.offset, sizeof word);
    return (word & condition.mask) != 0;
  }
  return false;
}

bool holds(const Condition& condition, const Features& features) {
  if (condition.is_extension) return has_extension(features, condition.name);
  return condition.name.empty() || holds_in_chain(condition, &features.core) ||
         holds_in_chain(condition, &features.properties);
}

template <class Rules, class Subject>
std::optional<std::string> lack_for(const Rules& rules, Subject subject, const Features& features) {
  std::string lacking;
  for (const auto& rule : rules) {
    if (rule.subject != subject) continue;
    if (holds(rule.condition, features)) return std::nullopt;
    append_to_list(lacking, rule.condition.name);
  }
  return lacking;
}

}  // namespace

void Features::choose_extensions(std::span<const VkExtensionProperties> present) {
  for (const std::string_view name : kDeviceExtensions)
    if (std::ranges::any_of(present, [&](const VkExtensionProperties& each) { return each.extensionName == name; }))
      extensions.push_back(name.data());

  properties.pNext = &properties11;
  properties11.pNext = &properties12;
  properties12.pNext = &properties13;
  core.pNext = &core11;
  core11.pNext = &core12;
  core12.pNext = &core13;
  for (const FeatureStructure& structure : kFeatureStructures) {
    if (!has_extension(*this, structure.extension)) continue;
    const ChainLink link = {structure.type, core13.pNext};
    core13.pNext = extension_structures_.emplace_back(structure.size).data();
    std::memcpy(core13.pNext, &link, sizeof link);
  }
}

std::optional<std::string> Features::lack_for_capability(uint32_t capability) const {
  return lack_for(kCapabilityRules, capability, *this);
}

std::optional<std::string> Features::lack_for_extension(std::string_view spirv_extension) const {
  return lack_for(kExtensionRules, spirv_extension, *this);
}

}  // namespace tepui::runtime::vulkan
