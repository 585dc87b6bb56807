#include "frontend/shadertoy.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <spirv/unified1/spirv.hpp11>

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

bool is_word_character(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_';
}

/// Whether `void name` appears outside comments.
bool declares(std::string_view text, std::string_view name) {
  std::string_view previous;
  for (size_t at = 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    if (rest.starts_with("//")) {
      at = text.find('\n', at);
    } else if (rest.starts_with("/*")) {
      at = std::min(text.find("*/", at + 2), text.size()) + 2;
    } else {
      const std::string_view word(rest.begin(), std::ranges::find_if_not(rest, is_word_character));
      if (word == name && previous == "void") return true;
      if (!word.empty()) previous = word;
      at += std::max<size_t>(word.size(), 1);
    }
  }
  return false;
}

constexpr uint32_t first_word(spv::Op opcode, uint32_t length) {
  return length << spv::WordCountShift | static_cast<uint32_t>(opcode);
}

}  // namespace

bool is_shadertoy(std::string_view text) { return declares(text, "mainImage") && !declares(text, "main"); }

std::string wrap_shadertoy(std::string_view text) {
  return format("#version 450\nlayout(binding = 0) uniform {}{}{}{}", kShadertoyBlock, kInputs, text, kMain);
}

void zero_variables(std::vector<uint32_t>& words) {
  constexpr size_t kHeaderWords = 5;
  constexpr size_t kBoundWord = 3;
  std::vector<uint32_t> result(words.begin(), words.begin() + kHeaderWords);
  std::map<uint32_t, uint32_t> zero_of_pointee;
  for (size_t at = kHeaderWords; at < words.size(); at += words[at] >> spv::WordCountShift) {
    const std::span<const uint32_t> instruction(&words[at], words[at] >> spv::WordCountShift);
    if (instruction[0] == first_word(spv::Op::OpVariable, 4) && zero_of_pointee.contains(instruction[1])) {
      result.insert(result.end(), {first_word(spv::Op::OpVariable, 5), instruction[1], instruction[2], instruction[3],
                                   zero_of_pointee[instruction[1]]});
      continue;
    }
    result.insert(result.end(), instruction.begin(), instruction.end());
    if (instruction[0] != first_word(spv::Op::OpTypePointer, 4)) continue;
    const auto storage = static_cast<spv::StorageClass>(instruction[2]);
    if (storage != spv::StorageClass::Function && storage != spv::StorageClass::Private) continue;
    const uint32_t zero = zero_of_pointee[instruction[1]] = result[kBoundWord]++;
    result.insert(result.end(), {first_word(spv::Op::OpConstantNull, 3), instruction[3], zero});
  }
  words = std::move(result);
}

}  // namespace tepui::frontend
