// The sizes and types of cooperative matrices that the device lists. The compiler takes others too.
#include <vector>

#include "driver/base/vulkan.hpp"

namespace tepui::driver {
namespace {

struct ProductShape {
  uint32_t m, n, k;
};

/// Applications tend to take the first. Its rows fill a subgroup, and its depth spreads the cost of loading the sums.
constexpr ProductShape kProductShapes[] = {{8, 16, 16}, {8, 8, 8}, {16, 16, 16}};

struct ProductTypes {
  VkComponentTypeKHR factors, sums;
  bool saturates = false;
};

constexpr ProductTypes kProductTypes[] = {
    {.factors = VK_COMPONENT_TYPE_FLOAT16_KHR, .sums = VK_COMPONENT_TYPE_FLOAT32_KHR},
    {.factors = VK_COMPONENT_TYPE_FLOAT16_KHR, .sums = VK_COMPONENT_TYPE_FLOAT16_KHR},
    {.factors = VK_COMPONENT_TYPE_FLOAT32_KHR, .sums = VK_COMPONENT_TYPE_FLOAT32_KHR},
    {.factors = VK_COMPONENT_TYPE_SINT8_KHR, .sums = VK_COMPONENT_TYPE_SINT32_KHR},
    {.factors = VK_COMPONENT_TYPE_SINT8_KHR, .sums = VK_COMPONENT_TYPE_SINT32_KHR, .saturates = true},
    {.factors = VK_COMPONENT_TYPE_UINT8_KHR, .sums = VK_COMPONENT_TYPE_UINT32_KHR},
    {.factors = VK_COMPONENT_TYPE_UINT8_KHR, .sums = VK_COMPONENT_TYPE_UINT32_KHR, .saturates = true},
};

}  // namespace

VkResult vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR(VkPhysicalDevice, uint32_t* count,
                                                           VkCooperativeMatrixPropertiesKHR* results) {
  std::vector<std::pair<ProductShape, ProductTypes>> products;
  for (const ProductShape& shape : kProductShapes) {
    for (const ProductTypes& types : kProductTypes) products.emplace_back(shape, types);
  }
  return enumerate(products, count, results, [](const auto& product, VkCooperativeMatrixPropertiesKHR& result) {
    const auto& [shape, types] = product;
    result = {.sType = result.sType,
              .pNext = result.pNext,
              .MSize = shape.m,
              .NSize = shape.n,
              .KSize = shape.k,
              .AType = types.factors,
              .BType = types.factors,
              .CType = types.sums,
              .ResultType = types.sums,
              .saturatingAccumulation = types.saturates,
              .scope = VK_SCOPE_SUBGROUP_KHR};
  });
}

}  // namespace tepui::driver
