#include "frontend/shadertoy.hpp"

#include <map>

#include "frontend/tokens.hpp"
#include "frontend/words.hpp"
#include "support/format.hpp"

namespace tepui::frontend {
namespace {

// The definitions free the words that Vulkan's GLSL reserves and WebGL's does not.
constexpr std::string_view kInputs = R"( {
  vec3 iResolution;
  float iTime;
  vec4 iMouse;
  vec4 iDate;
  float iTimeDelta;
  float iFrameRate;
  float iSampleRate;
  int iFrame;
  vec3 iChannelResolution[4];
  float iChannelTime[4];
};
layout(binding = 1) uniform sampler2D iChannel0;
layout(binding = 2) uniform sampler2D iChannel1;
layout(binding = 3) uniform sampler2D iChannel2;
layout(binding = 4) uniform sampler2D iChannel3;
layout(location = 0) out vec4 shadertoy_color;
#define HW_PERFORMANCE 1
#define buffer shadertoy_buffer
#define precise shadertoy_precise
#define sampler shadertoy_sampler
#define shared shadertoy_shared
#line 1
)";

constexpr std::string_view kMain = R"(
void main() {
  vec4 color;
  mainImage(color, gl_FragCoord.xy);
  shadertoy_color = vec4(color.rgb, 1.0);
}
)";

/// Whether `void name` appears outside comments.
bool declares(std::string_view text, Token name) {
  Token previous;
  while (!text.empty()) {
    const Token token = take_token(text);
    if (token == name && previous == "void") return true;
    if (!token.empty() && is_in_word(token[0])) previous = token;
  }
  return false;
}

}  // namespace

bool is_shadertoy(std::string_view text) { return declares(text, "mainImage") && !declares(text, "main"); }

std::string wrap_shadertoy(std::string_view text) {
  return format("#version 450\nlayout(binding = 0) uniform {}{}{}{}", kShadertoyBlock, kInputs, text, kMain);
}

std::vector<uint32_t> zero_variables(std::span<const uint32_t> words) {
  ModuleWords result(words);
  std::map<uint32_t, uint32_t> zero_of_pointee;
  for_each_instruction(words, [&](spv::Op opcode, std::span<const uint32_t> operands) {
    if (opcode == spv::Op::OpVariable && operands.size() == 3 && zero_of_pointee.contains(operands[0]))
      return result.add(opcode, {operands[0], operands[1], operands[2], zero_of_pointee[operands[0]]});
    result.add(opcode, operands);
    if (opcode != spv::Op::OpTypePointer || !is_private(spv::StorageClass(operands[1]))) return;
    const uint32_t zero = zero_of_pointee[operands[0]] = result.new_id();
    result.add(spv::Op::OpConstantNull, {operands[2], zero});
  });
  return std::move(result.words);
}

}  // namespace tepui::frontend
