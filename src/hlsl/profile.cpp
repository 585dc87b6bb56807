#include "hlsl/profile.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace tepui::hlsl {
namespace {

struct ProfileKind {
  std::string_view prefix;
  Stage stage;
  std::string_view macro;  ///< After `__SHADER_STAGE_`.
  uint32_t number;         ///< The value of that macro.
};
constexpr ProfileKind kProfileKinds[] = {
    {"ps", Stage::Pixel, "PIXEL", 0},
    {"vs", Stage::Vertex, "VERTEX", 1},
    {"gs", Stage::Geometry, "GEOMETRY", 2},
    {"hs", Stage::Hull, "HULL", 3},
    {"ds", Stage::Domain, "DOMAIN", 4},
    {"cs", Stage::Compute, "COMPUTE", 5},
    {"lib", Stage::Library, "LIBRARY", 6},
    {"ms", Stage::Mesh, "MESH", 13},
    {"as", Stage::Amplification, "AMPLIFICATION", 14},
};

constexpr uint32_t kShaderModel6 = 60, kLastMinorOfModel6 = 10;

/// The stages of ray tracing have no profile but the library's.
const ProfileKind& profile_kind_of(Stage stage) {
  const ProfileKind* const kind = std::ranges::find(kProfileKinds, stage, &ProfileKind::stage);
  return kind != std::end(kProfileKinds) ? *kind : profile_kind_of(Stage::Library);
}

}  // namespace

std::optional<Profile> parse_profile(std::string_view name) {
  const std::vector<std::string_view> parts = split(name, "_");
  if (parts.size() != 3) return std::nullopt;
  const ProfileKind* const kind = std::ranges::find(kProfileKinds, parts[0], &ProfileKind::prefix);
  if (kind == std::end(kProfileKinds)) return std::nullopt;
  const std::optional<uint32_t> minor = parts[2] == "x" ? kLastMinorOfModel6 : parse_number<uint32_t>(parts[2]);
  if (minor && parts[1] == "6" && *minor <= kLastMinorOfModel6) return Profile{kind->stage, kShaderModel6 + *minor};
  if (minor && (parts[1] == "4" || parts[1] == "5") && *minor <= 1) return Profile{kind->stage, kShaderModel6};
  return std::nullopt;
}

std::optional<uint32_t> parse_version(std::string_view name) {
  constexpr std::pair<std::string_view, uint32_t> kVersions[] = {
      {"2016", 2016}, {"2017", 2017}, {"2018", 2018}, {"2021", 2021}, {"202x", 2029}};
  for (const auto& [known, version] : kVersions)
    if (name == known) return version;
  return std::nullopt;
}

source::PreprocessorOptions with_predefined_macros(source::PreprocessorOptions preprocessor, const Options& options) {
  // The release of DXC is that whose language this front end has.
  std::vector<std::string> defines = {"__hlsl_dx_compiler",
                                      "__DXC_VERSION_MAJOR=1",
                                      "__DXC_VERSION_MINOR=8",
                                      "__DXC_VERSION_RELEASE=2505",
                                      "__DXC_VERSION_COMMITS=0",
                                      "__tepui__",
                                      "__spirv__",
                                      "__SPIRV_MAJOR_VERSION__=1",
                                      format("__SPIRV_MINOR_VERSION__={}", options.spirv_minor),
                                      format("__HLSL_VERSION={}", options.version),
                                      format("__SHADER_TARGET_STAGE={}", profile_kind_of(options.stage).number),
                                      "__SHADER_TARGET_MAJOR=6",
                                      format("__SHADER_TARGET_MINOR={}", options.shader_model - kShaderModel6)};
  for (const ProfileKind& kind : kProfileKinds)
    defines.push_back(format("__SHADER_STAGE_{}={}", kind.macro, kind.number));
  if (options.has_16_bit_types) defines.emplace_back("__HLSL_ENABLE_16_BIT");
  preprocessor.defines.insert(preprocessor.defines.begin(), defines.begin(), defines.end());
  preprocessor.features.emplace_back("hlsl_vk_buffer_pointer");
  return preprocessor;
}

}  // namespace tepui::hlsl
