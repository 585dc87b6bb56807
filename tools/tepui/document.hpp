// Paragraphs, tables and lists, as aligned text or as Markdown. Whatever they are given stays text.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace tepui::cli {

class Document {
 public:
  using Row = std::vector<std::string>;

  explicit Document(bool markdown) : markdown_(markdown) {}

  void paragraph(std::string_view text);
  /// The first column is aligned left and the others right. Rows may be short. With no rows, nothing is written.
  void table(const Row& heading, std::span<const Row> rows);
  /// With no items, nothing is written.
  void list(std::string_view title, std::span<const std::string> items);

  const std::string& text() const { return text_; }

 private:
  std::string escaped(std::string_view text) const;
  void begin_block();

  bool markdown_;
  std::string text_;
};

}  // namespace tepui::cli
