#include "source/sources.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace tepui::source {

Location Sources::locate(Position position) const {
  if (!position) return files_.empty() ? Location() : Location{.name = files_[0].name, .file = &files_[0]};
  position = in_file(position);
  Location location = physical_location(position);
  const std::vector<Renumbering>& renumberings = inclusions_[inclusion_at(position)].renumberings;
  const auto after = std::ranges::upper_bound(renumberings, location.line, {}, &Renumbering::physical_line);
  if (after != renumberings.begin()) {
    const Renumbering& last = after[-1];
    location.name = last.name;
    location.line = last.line + (location.line - last.physical_line);
  }
  return location;
}

std::optional<Sources::Expansion> Sources::expansion_of(Position position) const {
  if (!position || position.index() < kFirstExpanded) return std::nullopt;
  const ExpandedRange& range = range_at(position);
  const Position spelling(range.definition.index() + (position.index() - range.start));
  return Expansion{.macro = range.macro, .use = range.use, .spelling = spelling};
}

Position Sources::in_file(Position position) const {
  return position && position.index() >= kFirstExpanded ? range_at(position).outermost_use : position;
}

Position Sources::includer_of(Position position) const { return inclusions_[inclusion_at(in_file(position))].includer; }

std::string_view Sources::line_text(Position position) const {
  const Location location = physical_location(in_file(position));
  const std::string_view text = location.file->text;
  const std::string_view rest = text.substr(line_starts_[location.file->index][location.line - 1]);
  return rest.substr(0, rest.find('\n'));
}

const File& Sources::add_file(File file) {
  file.index = static_cast<uint32_t>(files_.size());
  line_starts_.emplace_back();
  return files_.emplace_back(std::move(file));
}

Position Sources::enter(const File& file, Position includer) {
  TEPUI_ASSERT(file.text.size() < kFirstExpanded - next_in_file_);
  inclusions_.push_back({.start = next_in_file_, .file = file.index, .includer = includer});
  next_in_file_ += static_cast<uint32_t>(file.text.size()) + 1;
  return Position(inclusions_.back().start);
}

Position Sources::expand(std::string_view macro, Position use, Position definition, uint32_t length) {
  if (length >= UINT32_MAX - next_expanded_) return {};
  const uint32_t start = next_expanded_;
  expansions_.push_back(
      {.start = start, .use = use, .outermost_use = in_file(use), .definition = definition, .macro = macro});
  next_expanded_ += length;
  return Position(start);
}

void Sources::renumber(Position position, uint32_t line, std::string_view name) {
  const uint32_t physical_line = physical_location(position).line;
  inclusions_[inclusion_at(position)].renumberings.push_back(
      {.physical_line = physical_line, .line = line, .name = name});
}

std::string_view Sources::keep(std::string text) { return kept_.emplace_back(std::move(text)); }

size_t Sources::inclusion_at(Position position) const {
  return std::ranges::upper_bound(inclusions_, position.index(), {}, &Inclusion::start) - inclusions_.begin() - 1;
}

const Sources::ExpandedRange& Sources::range_at(Position position) const {
  if (position.index() >= expansions_.back().start) return expansions_.back();
  return std::ranges::upper_bound(expansions_, position.index(), {}, &ExpandedRange::start)[-1];
}

Location Sources::physical_location(Position position) const {
  const Inclusion& inclusion = inclusions_[inclusion_at(position)];
  const File& file = files_[inclusion.file];
  std::vector<uint32_t>& starts = line_starts_[inclusion.file];
  if (starts.empty()) {
    starts.push_back(0);
    for (size_t end = file.text.find('\n'); end != std::string::npos; end = file.text.find('\n', end + 1))
      starts.push_back(static_cast<uint32_t>(end + 1));
  }
  const uint32_t offset = position.index() - inclusion.start;
  const auto line = static_cast<uint32_t>(std::ranges::upper_bound(starts, offset) - starts.begin());
  return {.name = file.name, .line = line, .column = offset - starts[line - 1] + 1, .file = &file};
}

}  // namespace tepui::source
