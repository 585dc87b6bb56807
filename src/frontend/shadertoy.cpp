#include "frontend/shadertoy.hpp"

#include <filesystem>
#include <map>

#include "frontend/tokens.hpp"
#include "frontend/words.hpp"
#include "support/format.hpp"
#include "support/system/system_paths.hpp"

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
layout(location = 0) out vec4 shadertoy_color;
#define HW_PERFORMANCE 1
#define buffer shadertoy_buffer
#define precise shadertoy_precise
#define sampler shadertoy_sampler
#define shared shadertoy_shared
)";

constexpr unsigned kChannelCount = 4;
constexpr char kChannel[] = R"(#ifndef {0}{1}
#define {0}{1} sampler2D
#endif
layout(binding = {2}) uniform {0}{1} iChannel{1};
)";

constexpr std::string_view kMain = R"(
void main() {
  vec4 color;
  mainImage(color, gl_FragCoord.xy);
#ifndef SHADERTOY_BUFFER
  color.a = 1.0;
#endif
  shadertoy_color = color;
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

std::string wrap_shadertoy(std::string_view text, const std::string& name, const std::string& common) {
  std::string start = format("#version 450\nlayout(binding = 0) uniform {}{}", kShadertoyBlock, kInputs);
  for (unsigned channel = 0; channel < kChannelCount; ++channel)
    start += format(kChannel, kShadertoyChannelMacro, channel, channel + 1);
  if (!common.empty()) {
    // An included file is looked for beside the one that includes it.
    const std::filesystem::path path = system_path(common);
    const bool is_beside = path.parent_path() == system_path(name).parent_path();
    start += format("#include \"{}\"\n", path_text(is_beside ? path.filename() : std::filesystem::absolute(path)));
  }
  return format("{}#line 1\n{}{}", start, text, kMain);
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
