// Attributes, after checking. The table in check/attributes.cpp says where each may stand, and what it takes.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "source/token.hpp"

namespace tepui::hlsl {

struct Expression;

enum class AttributeKind : uint8_t {
  // Statements
  Unroll,
  Loop,
  Branch,
  Flatten,
  // Functions
  NumThreads,
  Shader,
  Domain,
  Partitioning,
  OutputTopology,
  OutputControlPoints,
  PatchConstantFunc,
  MaxVertexCount,
  Instance,
  EarlyDepthStencil,
  WaveSize,
  WaveOpsIncludeHelperLanes,
  NoInline,
  VkEarlyAndLateTests,
  VkPostDepthCoverage,
  VkDepthUnchanged,
  VkStencilRefUnchangedFront,
  VkStencilRefGreaterEqualFront,
  VkStencilRefLessEqualFront,
  VkStencilRefUnchangedBack,
  VkStencilRefGreaterEqualBack,
  VkStencilRefLessEqualBack,
  // Variables, fields and results
  VkBinding,
  VkCounterBinding,
  VkLocation,
  VkIndex,
  VkBuiltIn,
  VkOffset,
  VkPushConstant,
  VkConstantId,
  VkInputAttachmentIndex,
  VkImageFormat,
  VkCombinedImageSampler,
  VkShaderRecordNv,
  VkShaderRecordExt,
  VkAliasedPointer,
};

struct AttributeArgument {
  int64_t number = 0;
  std::string_view text;  ///< Of a string, without its quotes.
  /// Set in place of `number` for an argument of `numthreads` that depends on specialization constants.
  const Expression* specialized = nullptr;
};

struct Attribute {
  AttributeKind kind = AttributeKind::Unroll;
  source::Position position;
  std::vector<AttributeArgument> arguments;
};

using Attributes = std::vector<Attribute>;

inline const Attribute* find_attribute(const Attributes& attributes, AttributeKind kind) {
  for (const Attribute& attribute : attributes)
    if (attribute.kind == kind) return &attribute;
  return nullptr;
}

}  // namespace tepui::hlsl
