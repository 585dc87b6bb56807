#include <nlohmann/json.hpp>

#include "cli/program.hpp"

namespace tepui::test {
namespace {

using ShowInterface = Program;

TEST_F(ShowInterface, PrintsJson) {
  write("a.frag.hlsl", R"(cbuffer Scene : register(b1, space2) { float4x4 view; float weights[3]; };
Texture2D pages[] : register(t0);
SamplerState unused : register(s1);
[[vk::constant_id(4)]] const int PAGE = -3;
float4 main(float2 uv : UV, float4 at : SV_Position) : SV_Target1 { return pages[PAGE][uv + at.xy] * weights[1]; })");
  using Json = nlohmann::json;
  const Json shader = Json::parse(output_of("show interface a.frag.hlsl --json"));
  EXPECT_EQ(shader["resources"][0], Json::parse(R"({"name": "pages", "set": 0, "binding": 0, "kind": "sampled_image",
      "count": 0, "stages": ["fragment"], "read_only": true, "type": "texture2D"})"));
  EXPECT_EQ(shader["resources"][1]["stages"], Json::array());
  EXPECT_EQ(shader["resources"][2]["members"][1], Json::parse(R"({"name": "weights", "offset": 64, "size": 48,
      "type": "float", "scalar": "float", "bits": 32, "rows": 1, "columns": 1, "array": [{"length": 3, "stride": 16}]})"));
  EXPECT_EQ(shader["entry_points"][0]["inputs"][1]["built_in"], "FragCoord");
  EXPECT_EQ(shader["entry_points"][0]["outputs"][0]["location"], 1);
  EXPECT_EQ(shader["constants"][0]["default"], "-3");
  EXPECT_TRUE(fails("show ir a.frag.hlsl --json", "--json is for", 2));

  output_of("compile a.frag.hlsl --preserve-bindings --spec-default PAGE=2 -o kept.spv");
  const Json kept = Json::parse(output_of("show interface kept.spv --json"));
  EXPECT_EQ(kept["resources"], shader["resources"]);
  EXPECT_EQ(kept["constants"][0]["default"], "2");

  output_of("compile a.frag.hlsl --freeze-spec --spec-default 4=2 -o frozen.spv");
  const Json frozen = Json::parse(output_of("show interface frozen.spv --json"));
  EXPECT_EQ(frozen["resources"].size(), 2U);
  EXPECT_EQ(frozen["constants"], Json::array());
}

}  // namespace
}  // namespace tepui::test
