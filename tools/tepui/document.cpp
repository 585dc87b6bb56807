#include "document.hpp"

#include <algorithm>

#include "support/format.hpp"

namespace tepui::cli {

std::string Document::escaped(std::string_view text) const {
  constexpr std::string_view kMarkup = "\\`*_~[]<>|&#!$@";
  std::string result;
  for (const char letter : text) {
    if (markdown_ && kMarkup.find(letter) != std::string_view::npos) result += '\\';
    result += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
  }
  return result;
}

void Document::begin_block() {
  if (!text_.empty()) text_ += '\n';
}

void Document::paragraph(std::string_view text) {
  begin_block();
  text_ += escaped(text) + '\n';
}

void Document::table(const Row& heading, std::span<const Row> rows) {
  if (rows.empty()) return;
  std::vector<Row> lines = {heading};
  if (markdown_) lines.emplace_back(heading.size(), "---:").front() = "---";
  lines.insert(lines.end(), rows.begin(), rows.end());
  std::vector<size_t> widths(heading.size());
  for (Row& line : lines) {
    line.resize(heading.size());
    for (size_t i = 0; i < line.size(); ++i) widths[i] = std::max(widths[i], (line[i] = escaped(line[i])).size());
  }
  begin_block();
  for (const Row& line : lines) {
    std::string text = format("{:<{}}", line[0], widths[0]);
    for (size_t i = 1; i < line.size(); ++i) text += format("{}{:>{}}", markdown_ ? " | " : "  ", line[i], widths[i]);
    text_ += (markdown_ ? format("| {} |", text) : text.substr(0, text.find_last_not_of(' ') + 1)) + '\n';
  }
}

void Document::list(std::string_view title, std::span<const std::string> items) {
  if (items.empty()) return;
  paragraph(format("{}:", title));
  for (const std::string& item : items) text_ += format("- {}\n", escaped(item));
}

}  // namespace tepui::cli
