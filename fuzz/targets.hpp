// What the fuzzers drive. Each takes any bytes. A refusal of them is an InputError; anything else thrown is a fault.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tepui::fuzz {

/// The reader, then reflection and every target. The header's generator word chooses the options. Nothing is run.
void spirv(std::string_view bytes);
/// The IR's parser, its printer and the verifier after each pass, then as above.
void text(std::string_view bytes);
/// The HLSL front end, and then the optimizer for SPIR-V. Flags in a first line such as `// cs_6_5 2018 16 dx g` choose
/// the options. No file is read.
void hlsl(std::string_view bytes);
/// One of the other parsers, by the first byte.
void parsers(std::string_view bytes);

/// Changes a few instructions, and keeps the module a sequence of whole ones. The same seed gives the same change.
std::string mutate_spirv(std::string_view bytes, uint32_t seed);
/// Changes a line or a token.
std::string mutate_text(std::string_view text, uint32_t seed);
/// Changes a few tokens of HLSL, with others from the same text.
std::string mutate_hlsl(std::string_view text, uint32_t seed);

/// The whole words at the start of `bytes`.
std::vector<uint32_t> words_in(std::string_view bytes);

}  // namespace tepui::fuzz
