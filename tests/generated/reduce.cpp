#include <algorithm>
#include <vector>

#include "generated/program.hpp"
#include "support/text.hpp"

namespace tepui::test {
namespace {

using Lines = std::vector<std::string_view>;

std::ptrdiff_t braces_opened(std::string_view line) {
  return std::ranges::count(line, '{') - std::ranges::count(line, '}');
}

/// The line that closes what `first` opens, which may be `first` itself.
size_t end_of_block(const Lines& lines, size_t first) {
  size_t last = first;
  for (std::ptrdiff_t open = braces_opened(lines[first]); open > 0 && last + 1 < lines.size();)
    open += braces_opened(lines[++last]);
  return last;
}

std::string indented(const Lines& lines) {
  std::string text;
  std::ptrdiff_t depth = 0;
  for (const std::string_view line : lines) {
    text.append(static_cast<size_t>(std::max<std::ptrdiff_t>(depth - (line.starts_with('}') ? 1 : 0), 0)) * 2, ' ');
    (text += line) += '\n';
    depth += braces_opened(line);
  }
  return text;
}

}  // namespace

std::string reduce_program(const std::string& program, const std::function<bool(const std::string&)>& still_fails) {
  Lines lines = split(program, "\n");
  const auto keep_if_failing = [&](Lines shorter) {
    if (!still_fails(indented(shorter))) return false;
    lines = std::move(shorter);
    return true;
  };
  for (size_t before = 0; before != lines.size();) {
    before = lines.size();
    for (size_t first = lines.size(); first-- > 1;) {
      // The header says how many invocations there are and which words are whose.
      if (braces_opened(lines[first]) < 0 || lines[first].starts_with("layout(local")) continue;
      const auto last = static_cast<std::ptrdiff_t>(end_of_block(lines, first));
      const auto begin = static_cast<std::ptrdiff_t>(first);
      Lines without = lines;
      without.erase(without.begin() + begin, without.begin() + last + 1);
      if (keep_if_failing(without) || last == begin) continue;
      Lines unwrapped = lines;
      unwrapped.erase(unwrapped.begin() + last);
      unwrapped.erase(unwrapped.begin() + begin);
      keep_if_failing(unwrapped);
    }
  }
  return indented(lines);
}

}  // namespace tepui::test
