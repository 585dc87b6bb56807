// Drives the HLSL front end, and mutates its source by tokens.
#include <cctype>
#include <random>

#include "hlsl/profile.hpp"
#include "hlsl/translate.hpp"
#include "source/preprocessor.hpp"
#include "support/error.hpp"
#include "support/system/large_stack.hpp"
#include "support/text.hpp"
#include "targets.hpp"
#include "targets/spirv/target.hpp"

namespace tepui::fuzz {
namespace {

/// The one file that can be included, under any name that ends with `.h`.
class OneHeader final : public source::FileSystem {
 public:
  std::optional<std::string> identify(const std::string& path) override {
    return path.ends_with(".h") ? std::optional("header") : std::nullopt;
  }
  std::string read(const std::string&) override { return "#ifndef H\n#define H(x, ...) x##x #x\n#endif\n"; }
  std::vector<std::string> list(const std::string&) override { return {"a.h", "B", "b"}; }
};

hlsl::Options options_in_first_line(std::string_view text) {
  hlsl::Options options = {.vulkan_minor = 3, .spirv_minor = 6, .allows_shared_bindings = true};
  for (const std::string_view word : split(text.substr(0, text.find('\n')), " ")) {
    if (const std::optional<hlsl::Profile> profile = hlsl::parse_profile(word)) {
      options.stage = profile->stage;
      options.shader_model = profile->shader_model;
    }
    options.version = hlsl::parse_version(word).value_or(options.version);
    options.has_16_bit_types |= word == "16";
    options.debug_info |= word == "g";
    options.reflection |= word == "reflect";
    options.flattens_resource_arrays |= word == "flatten";
    if (word == "dx") options.layout = hlsl::LayoutRules::DirectX;
    if (word == "vulkan1.0") options.vulkan_minor = options.spirv_minor = 0;
  }
  return options;
}

/// Words, and single other characters.
std::vector<std::string_view> pieces_of_hlsl(std::string_view text) {
  const auto is_in_word = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    size_t size = 1;
    while (size < text.size() && is_in_word(text[0]) && is_in_word(text[size])) ++size;
    while (size < text.size() && text[size] == ' ') ++size;
    pieces.push_back(text.substr(0, size));
    text.remove_prefix(size);
  }
  return pieces;
}

constexpr std::string_view kHlslWords =
    "void bool int uint half float double int16_t uint64_t min16float float2 int3 bool4 float2x3 int4x4 float1x1 "
    "vector<int,2> matrix Texture2D RWTexture2D<uint> SamplerState StructuredBuffer<int> RWByteAddressBuffer "
    "ConstantBuffer AppendStructuredBuffer<float> RayQuery<0> struct enum namespace template typename typedef cbuffer "
    "operator this static const groupshared in out inout precise row_major nointerpolation globallycoherent sizeof "
    "return break continue discard if else for while do switch case default true 0 1 -1 2.5 1e39 0xffffffff 65536 "
    "4294967296 .x .xyzw ._m00 [0] [] [unroll] :: ++ && || ?: << ... ## mul( asuint( select( SV_Position SV_Target "
    ":register(t0) :packoffset(c1.y) [[vk::binding(1)]] [[vk::push_constant]] [[vk::constant_id(1)]] \"s\"";

}  // namespace

void hlsl(std::string_view bytes) {
  constexpr size_t kStackBytes = size_t{256} << 20;
  const hlsl::Options options = options_in_first_line(bytes);
  const source::PreprocessorOptions preprocessor = hlsl::with_predefined_macros({}, options);
  call_on_large_stack(kStackBytes, [&] {
    OneHeader files;
    source::Sources sources;
    source::Diagnostics diagnostics(sources);
    const std::vector<source::Token> tokens =
        source::preprocess({"x.hlsl", std::string(bytes), files, preprocessor}, sources, diagnostics);
    ir::Module module = hlsl::translate(tokens, options, sources, diagnostics).module;
    tepui::spirv::compile_shader(module, {.passes = {.verify_each = true}});
  });
}

std::string mutate_hlsl(std::string_view text, uint32_t seed) {
  static const std::vector<std::string_view> kWords = split(kHlslWords, " ");
  constexpr size_t kLongestRun = 12;
  std::vector<std::string_view> pieces = pieces_of_hlsl(text);
  if (pieces.empty()) return "[numthreads(1, 1, 1)] void main() {}";
  std::mt19937 random(seed);
  const size_t at = random() % pieces.size(), other = random() % pieces.size();
  const size_t run_length = std::min<size_t>(1 + random() % kLongestRun, pieces.size() - other);
  const std::string word = format(" {} ", kWords[random() % kWords.size()]);

  enum Change : uint8_t { kReplaceFromText, kReplaceByWord, kInsertWord, kCopyRun, kRemoveRun, kChanges };
  switch (random() % kChanges) {
    case kReplaceFromText: pieces[at] = pieces[other]; break;
    case kReplaceByWord: pieces[at] = word; break;
    case kInsertWord: pieces.insert(pieces.begin() + at, word); break;
    case kCopyRun: {
      const std::vector run(pieces.begin() + other, pieces.begin() + other + run_length);
      pieces.insert(pieces.begin() + at, run.begin(), run.end());
      break;
    }
    default: pieces.erase(pieces.begin() + other, pieces.begin() + other + run_length);
  }
  std::string result;
  for (const std::string_view piece : pieces) result += piece;
  return result;
}

}  // namespace tepui::fuzz
