#include "hlsl/check/attributes.hpp"

#include "hlsl/check/conversions.hpp"
#include "hlsl/check/expressions.hpp"
#include "hlsl/tree/constants.hpp"

namespace tepui::hlsl::check {
namespace {

struct AttributeRow {
  std::string_view name;
  AttributeKind kind;
  AttributePlace places;
  /// A letter for each argument: `n` for a number and `s` for a string. It is a capital if it may be left out.
  std::string_view arguments;
};

constexpr AttributePlace kOnFunction = AttributePlace::Function, kOnGlobal = AttributePlace::Global;
constexpr AttributePlace kOnStageValue = AttributePlace::Function | AttributePlace::Parameter | AttributePlace::Field;
constexpr AttributePlace kOnVariable =
    AttributePlace::Global | AttributePlace::Parameter | AttributePlace::Field | AttributePlace::Local;

constexpr AttributeRow kAttributeRows[] = {
    {"unroll", AttributeKind::Unroll, AttributePlace::Loop, "N"},
    {"loop", AttributeKind::Loop, AttributePlace::Loop, ""},
    {"fastopt", AttributeKind::Loop, AttributePlace::Loop, ""},
    {"branch", AttributeKind::Branch, AttributePlace::Branch, ""},
    {"flatten", AttributeKind::Flatten, AttributePlace::Branch, ""},
    {"numthreads", AttributeKind::NumThreads, kOnFunction, "nnn"},
    {"shader", AttributeKind::Shader, kOnFunction, "s"},
    {"domain", AttributeKind::Domain, kOnFunction, "s"},
    {"partitioning", AttributeKind::Partitioning, kOnFunction, "s"},
    {"outputtopology", AttributeKind::OutputTopology, kOnFunction, "s"},
    {"outputcontrolpoints", AttributeKind::OutputControlPoints, kOnFunction, "n"},
    {"patchconstantfunc", AttributeKind::PatchConstantFunc, kOnFunction, "s"},
    {"maxvertexcount", AttributeKind::MaxVertexCount, kOnFunction, "n"},
    {"instance", AttributeKind::Instance, kOnFunction, "n"},
    {"earlydepthstencil", AttributeKind::EarlyDepthStencil, kOnFunction, ""},
    {"wavesize", AttributeKind::WaveSize, kOnFunction, "nNN"},
    {"waveopsincludehelperlanes", AttributeKind::WaveOpsIncludeHelperLanes, kOnFunction, ""},
    {"noinline", AttributeKind::NoInline, kOnFunction, ""},
    {"vk::early_and_late_tests", AttributeKind::VkEarlyAndLateTests, kOnFunction, ""},
    {"vk::post_depth_coverage", AttributeKind::VkPostDepthCoverage, kOnFunction, ""},
    {"vk::depth_unchanged", AttributeKind::VkDepthUnchanged, kOnFunction, ""},
    {"vk::stencil_ref_unchanged_front", AttributeKind::VkStencilRefUnchangedFront, kOnFunction, ""},
    {"vk::stencil_ref_greater_equal_front", AttributeKind::VkStencilRefGreaterEqualFront, kOnFunction, ""},
    {"vk::stencil_ref_less_equal_front", AttributeKind::VkStencilRefLessEqualFront, kOnFunction, ""},
    {"vk::stencil_ref_unchanged_back", AttributeKind::VkStencilRefUnchangedBack, kOnFunction, ""},
    {"vk::stencil_ref_greater_equal_back", AttributeKind::VkStencilRefGreaterEqualBack, kOnFunction, ""},
    {"vk::stencil_ref_less_equal_back", AttributeKind::VkStencilRefLessEqualBack, kOnFunction, ""},
    {"vk::binding", AttributeKind::VkBinding, kOnGlobal, "nN"},
    {"vk::counter_binding", AttributeKind::VkCounterBinding, kOnGlobal, "n"},
    {"vk::location", AttributeKind::VkLocation, kOnStageValue, "n"},
    {"vk::index", AttributeKind::VkIndex, kOnStageValue, "n"},
    {"vk::builtin", AttributeKind::VkBuiltIn, kOnStageValue, "s"},
    {"vk::offset", AttributeKind::VkOffset, AttributePlace::Field | kOnGlobal, "n"},
    {"vk::push_constant", AttributeKind::VkPushConstant, kOnGlobal, ""},
    {"vk::constant_id", AttributeKind::VkConstantId, kOnGlobal, "n"},
    {"vk::input_attachment_index", AttributeKind::VkInputAttachmentIndex, kOnGlobal, "n"},
    {"vk::image_format", AttributeKind::VkImageFormat, kOnVariable, "s"},
    {"vk::combinedimagesampler", AttributeKind::VkCombinedImageSampler, kOnGlobal, ""},
    {"vk::shader_record_nv", AttributeKind::VkShaderRecordNv, kOnGlobal, ""},
    {"vk::shader_record_ext", AttributeKind::VkShaderRecordExt, kOnGlobal, ""},
    {"vk::aliased_pointer", AttributeKind::VkAliasedPointer, kOnVariable, ""},
};

/// Hints, and facts for Direct3D alone.
constexpr std::string_view kAttributesWithoutEffect[] = {"allow_uav_condition", "forcecase",     "call",
                                                         "rootsignature",       "maxtessfactor", "raypayload",
                                                         "maybe_unused",        "fallthrough",   "nodiscard"};

/// The starts of the names of attributes that DXC honours and Tepui does not.
struct RefusedAttributes {
  std::string_view prefix, feature;
};
constexpr RefusedAttributes kRefusedAttributes[] = {
    {"vk::ext_", "inline SPIR-V"},
    {"vk::spvexecutionmode", "inline SPIR-V"},
    {"node", "work graphs"},
    {"maxrecords", "work graphs"},
    {"allowsparsenodes", "work graphs"},
    {"unboundedsparsenodes", "work graphs"},
    {"clipplanes", "user clip planes"},
};

AttributeArgument check_attribute_argument(Context& context, const AttributeRow& row, char letter,
                                           const syntax::Expression& syntax) {
  const Expression* const value = check_expression(context, syntax);
  if (letter == 's') {
    if (value->kind != ExpressionKind::String)
      context.fail(syntax.position, "the attribute '{}' takes a string", row.name);
    return {.text = value->text};
  }
  if (row.kind == AttributeKind::NumThreads && !evaluate(*value))
    return {.specialized = convert(context, value, context.types.single(Basic::Uint))};
  const int64_t number = constant_integer(context, *value, "an attribute's argument");
  if (number < 0 || number > UINT32_MAX)
    context.fail(syntax.position, "{} is out of range for the attribute '{}'", number, row.name);
  return {.number = number};
}

Attribute check_attribute(Context& context, const AttributeRow& row, const syntax::Attribute& syntax) {
  const auto required =
      static_cast<size_t>(std::ranges::count_if(row.arguments, [](char letter) { return letter >= 'a'; }));
  if (syntax.arguments.size() < required)
    context.fail(syntax.position, "too few arguments for the attribute '{}': it needs {}", row.name, required);
  if (syntax.arguments.size() > row.arguments.size())
    context.fail(syntax.position, "too many arguments for the attribute '{}': it takes {}", row.name,
                 row.arguments.size());
  Attribute attribute = {.kind = row.kind, .position = syntax.position};
  for (size_t at = 0; at < syntax.arguments.size(); ++at)
    attribute.arguments.push_back(check_attribute_argument(context, row, row.arguments[at], *syntax.arguments[at]));
  return attribute;
}

}  // namespace

Attributes check_attributes(Context& context, const syntax::Attributes& attributes, AttributePlace place) {
  Attributes checked;
  for (const syntax::Attribute& attribute : attributes) {
    const std::string written =
        attribute.space.empty() ? std::string(attribute.name) : format("{}::{}", attribute.space, attribute.name);
    std::string name = written;
    for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));

    for (const RefusedAttributes& refused : kRefusedAttributes)
      if (name.starts_with(refused.prefix))
        context.fail(attribute.position, "the attribute '{}' is not supported: it is for {}", written, refused.feature);
    if (std::ranges::find(kAttributesWithoutEffect, name) != std::end(kAttributesWithoutEffect)) continue;
    const AttributeRow* const row = std::ranges::find(kAttributeRows, name, &AttributeRow::name);
    if (row == std::end(kAttributeRows)) {
      context.diagnostics.warning(attribute.position, "unknown attribute '{}' is ignored [-Wunknown-attributes]",
                                  written);
    } else if (has(row->places, place)) {
      checked.push_back(check_attribute(context, *row, attribute));
    } else if (has(row->places, AttributePlace::Loop | AttributePlace::Branch)) {
      context.diagnostics.warning(attribute.position, "the hint '{}' means nothing here [-Wignored-attributes]",
                                  written);
    } else {
      context.fail(attribute.position, "the attribute '{}' cannot stand here", written);
    }
  }
  return checked;
}

}  // namespace tepui::hlsl::check
