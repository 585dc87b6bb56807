#include "driver/description/offer.hpp"

#include <cstddef>
#include <cstring>
#include <string_view>

#include "driver/base/messages.hpp"
#include "support/format.hpp"

namespace tepui::driver {
namespace {

struct ExtensionRow {
  VkExtensionProperties properties;
  bool is_of_instance;

  bool belongs_to(ExtensionOwner owner) const { return is_of_instance == (owner == ExtensionOwner::Instance); }
};

struct FeatureRow {
  VkStructureType structure;
  size_t offset;
  Feature feature;
  const char* name;
  bool is_offered;
};

struct PropertyRow {
  VkStructureType structure;
  size_t offset, offset_in_properties, size;
};

// kExtensionRows, in the order of Extension; kFeatureRows and kPropertyRows.
#include "driver/description.inc"

/// Calls `visit` with each member of the chain that the table has a row for: with the row, and the member's address.
template <class Table, class Visit>
void for_each_member(const Table& table, void* chain, Visit visit) {
  for (auto* link = static_cast<VkBaseOutStructure*>(chain); link != nullptr; link = link->pNext) {
    for (const auto& row : table) {
      if (row.structure == link->sType) visit(row, reinterpret_cast<std::byte*>(link) + row.offset);
    }
  }
}

}  // namespace

std::vector<VkExtensionProperties> offered_extensions(ExtensionOwner owner) {
  std::vector<VkExtensionProperties> extensions;
  for (const ExtensionRow& row : kExtensionRows) {
    if (row.belongs_to(owner)) extensions.push_back(row.properties);
  }
  return extensions;
}

void enable_extensions(ExtensionOwner owner, std::span<const char* const> names, Extensions& enabled) {
  for (const std::string_view name : names) {
    const auto is_it = [&](const ExtensionRow& row) {
      return row.belongs_to(owner) && row.properties.extensionName == name;
    };
    const ExtensionRow* row = std::ranges::find_if(kExtensionRows, is_it);
    if (row == std::end(kExtensionRows)) throw Refusal{VK_ERROR_EXTENSION_NOT_PRESENT};
    enabled.add(static_cast<Extension>(row - kExtensionRows));
  }
}

void write_features(VkPhysicalDeviceFeatures2& chain) {
  for_each_member(kFeatureRows, &chain, [](const FeatureRow& row, std::byte* member) {
    *reinterpret_cast<VkBool32*>(member) = row.is_offered;
  });
}

void write_properties(const Properties& properties, VkPhysicalDeviceProperties2& chain) {
  for_each_member(kPropertyRows, &chain, [&](const PropertyRow& row, std::byte* member) {
    std::memcpy(member, reinterpret_cast<const std::byte*>(&properties) + row.offset_in_properties, row.size);
  });
}

Features enabled_features(const VkDeviceCreateInfo& info) {
  VkPhysicalDeviceFeatures2 chain = {.sType = kStructureType<VkPhysicalDeviceFeatures2>,
                                     .pNext = const_cast<void*>(info.pNext)};
  if (info.pEnabledFeatures != nullptr) chain.features = *info.pEnabledFeatures;
  Features enabled;
  for_each_member(kFeatureRows, &chain, [&](const FeatureRow& row, const std::byte* member) {
    if (*reinterpret_cast<const VkBool32*>(member) == VK_FALSE) return;
    if (!row.is_offered) {
      print_error(format("the feature {} is not supported", row.name).c_str());
      throw Refusal{VK_ERROR_FEATURE_NOT_PRESENT};
    }
    enabled.add(row.feature);
  });
  return enabled;
}

}  // namespace tepui::driver
