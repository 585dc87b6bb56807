// The files of one compile, and what each Position means.
//
// Each inclusion of a file gets a range of positions, one for each byte. So does each expansion of a macro, one for
// each byte of its definition. A token of a macro's argument keeps the position that it had.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "source/token.hpp"

namespace tepui::source {

struct File {
  std::string name;
  std::string text;          ///< As decode() gives it.
  bool is_built_in = false;  ///< It holds predefined macros, and is on no disk.
  uint32_t index = 0;        ///< In Sources::files().
};

/// A place as the user knows it: `#line` is honoured. Lines and columns count from 1, and columns are bytes.
struct Location {
  std::string_view name;
  uint32_t line = 0, column = 0;
  const File* file = nullptr;  ///< The file that was read, which has another name after `#line N "name"`.
};

class Sources {
 public:
  /// For a token that came from a macro, this is where the outermost macro was used. None gives line 0 of the main
  /// file.
  Location locate(Position position) const;
  /// In the order of their first use. The main file is the first.
  const std::deque<File>& files() const { return files_; }

  // What diagnostics need

  struct Expansion {
    std::string_view macro;
    Position use;       ///< Of the macro's name.
    Position spelling;  ///< Of the token, in the macro's definition.
  };
  /// None for a token that is written at `position`.
  std::optional<Expansion> expansion_of(Position position) const;
  /// Where the outermost macro was used, or `position` itself if it is in a file.
  Position in_file(Position position) const;
  /// The `#include` that brought in the file at `position`, if any.
  Position includer_of(Position position) const;
  /// The line of in_file(position), without its line feed.
  std::string_view line_text(Position position) const;

  // What the preprocessor needs

  const File& add_file(File file);
  /// Begins one inclusion of a file, and gives the position of its first byte.
  Position enter(const File& file, Position includer);
  /// Gives the position that stands for `definition` in a new expansion, or none if positions have run out.
  Position expand(std::string_view macro, Position use, Position definition, uint32_t length);
  /// The line that begins at `position` has this number, in a file of this name.
  void renumber(Position position, uint32_t line, std::string_view name);
  /// A copy that lives as long as this object, with a zero byte after it.
  std::string_view keep(std::string text);

 private:
  static constexpr uint32_t kFirstExpanded = 1U << 29;

  struct Renumbering {
    uint32_t physical_line = 0, line = 0;
    std::string_view name;
  };
  struct Inclusion {
    uint32_t start = 0;
    uint32_t file = 0;
    Position includer;
    std::vector<Renumbering> renumberings;
  };
  struct ExpandedRange {
    uint32_t start = 0;
    Position use, outermost_use, definition;
    std::string_view macro;
  };

  size_t inclusion_at(Position position) const;
  const ExpandedRange& range_at(Position position) const;
  Location physical_location(Position position) const;

  std::deque<File> files_;
  mutable std::vector<std::vector<uint32_t>> line_starts_;  ///< For each file, found on first use.
  std::vector<Inclusion> inclusions_;
  std::vector<ExpandedRange> expansions_;
  std::deque<std::string> kept_;
  uint32_t next_in_file_ = 0, next_expanded_ = kFirstExpanded;
};

}  // namespace tepui::source
