// Mutation of the IR's text by line and by token, for the same reason as in mutate_spirv.cpp.
#include <algorithm>
#include <random>

#include "ir/grammar.hpp"
#include "support/text.hpp"
#include "targets.hpp"

namespace tepui::fuzz {

std::string mutate_text(std::string_view text, uint32_t seed) {
  constexpr std::string_view kTokens[] = {"bool",
                                          "u8",
                                          "i16",
                                          "i32",
                                          "u64",
                                          "f16",
                                          "f32",
                                          "f64",
                                          "u32x2",
                                          "f32x3",
                                          "f32x8",
                                          "f32x2x2",
                                          "void",
                                          "true",
                                          "u32(0)",
                                          "u32(undef)",
                                          "i32(-1)",
                                          "u64(1)",
                                          "f32(0x7fc00000)",
                                          "f32x4(undef)",
                                          "0",
                                          "1",
                                          "3",
                                          "4294967295",
                                          "\"\""};
  std::minstd_rand random(seed);
  const auto any = [&](auto& range) -> auto& { return range[random() % std::size(range)]; };

  std::vector<std::vector<std::string_view>> lines;
  for (const std::string_view line : split(text, "\n")) lines.push_back(split(line, " "));
  if (lines.empty()) return {};
  std::vector<std::string_view>& line = any(lines);
  std::string_view& token = any(line);
  switch (random() % 10) {
    case 0: line.clear(); break;
    case 1: std::swap(line, any(lines)); break;
    case 2: line = any(lines); break;
    case 3: line.insert(line.begin() + (&token - line.data()), any(any(lines))); break;
    case 4: token = {}; break;
    case 5: token = any(kTokens); break;
    case 6:
      line[line.size() > 2 && line[1] == "=" ? 2 : 0] = name_of(ir::Op(random() % static_cast<size_t>(ir::Op::Count)));
      break;
    default: {  // One that starts alike is likely to be of the same kind.
      std::string_view other = token;
      for (int tries = 0; tries < 64 && (other == token || other[0] != token[0]); ++tries) other = any(any(lines));
      token = other;
    }
  }

  std::string result;
  for (const std::vector<std::string_view>& tokens : lines) {
    for (const std::string_view each : tokens) result.append(each) += ' ';
    result += '\n';
  }
  return result;
}

}  // namespace tepui::fuzz
