#include "source/diagnostics.hpp"

#include <algorithm>

#include "source/encoding.hpp"
#include "source/sources.hpp"
#include "support/error.hpp"

namespace tepui::source {
namespace {

constexpr unsigned kShownWarnings = 200;
constexpr unsigned kShownNotes = 32;   // For one error or warning.
constexpr size_t kShownChainEnds = 4;  // Of a longer chain of macros or includes, only the two ends are shown.
constexpr size_t kShownMessageBytes = 1000;
constexpr size_t kShownBytesAroundCaret = 120;
constexpr size_t kTabWidth = 8;

/// Text that is safe on a terminal, and its width there.
struct Printable {
  std::string text;
  size_t width = 0;

  void append(std::string_view bytes) {
    while (!bytes.empty()) {
      const std::optional<Character> character = first_character(bytes);
      const size_t size = character ? character->bytes : 1;
      if (bytes[0] == '\t') {
        append_ascii(std::string(kTabWidth - width % kTabWidth, ' '));
      } else if (!character) {
        append_ascii(format("<{:02X}>", static_cast<uint8_t>(bytes[0])));
      } else if (is_invisible(character->code)) {
        append_ascii(format("<U+{:04X}>", character->code));
      } else {
        text += bytes.substr(0, size);
        ++width;
      }
      bytes.remove_prefix(size);
    }
  }

  void append_ascii(std::string_view ascii) {
    text += ascii;
    width += ascii.size();
  }
};

std::string printable(std::string_view bytes) {
  Printable shown;
  shown.append(bytes.substr(0, kShownMessageBytes));
  if (bytes.size() > kShownMessageBytes) shown.append_ascii("...");
  return shown.text;
}

/// The line, cut to the part around `offset` if it is long, and under it a caret.
std::string line_with_caret(std::string_view line, size_t offset) {
  offset = std::min(offset, line.size());
  const size_t start = offset > kShownBytesAroundCaret ? offset - kShownBytesAroundCaret : 0;
  Printable shown;
  if (start != 0) shown.append_ascii("...");
  shown.append(line.substr(start, offset - start));
  const size_t caret = shown.width;
  shown.append(line.substr(offset, kShownBytesAroundCaret));
  if (line.size() - offset > kShownBytesAroundCaret) shown.append_ascii("...");
  return shown.text + '\n' + std::string(caret, ' ') + "^\n";
}

bool is_in_any_group(const std::string& message, const std::vector<std::string>& groups) {
  const size_t start = message.rfind(" [-W");
  if (start == std::string::npos) return false;
  return std::ranges::any_of(groups, [&](const std::string& group) {
    return std::string_view(message).substr(start) == " [-W" + group + "]";
  });
}

bool is_in_middle(size_t index, size_t count) { return index >= kShownChainEnds && index + kShownChainEnds < count; }

}  // namespace

void Diagnostics::report(Severity severity, Position position, const std::string& message) {
  if (severity == Severity::Note) {
    if (!drops_notes_ && ++notes_ <= kShownNotes) show(severity, position, message);
    return;
  }
  drops_notes_ = true;
  notes_ = 0;
  if (severity == Severity::Warning) {
    if (!options_.shows_warnings || is_in_any_group(message, options_.silenced_groups)) return;
    const bool is_promoted = options_.warnings_are_errors || is_in_any_group(message, options_.error_groups);
    if (is_promoted && !is_in_any_group(message, options_.harmless_groups)) severity = Severity::Error;
  }
  if (severity == Severity::Warning && warnings_ > kShownWarnings) return;
  if (!given_.emplace(sources_.in_file(position), message).second) return;

  if (severity == Severity::Warning && ++warnings_ > kShownWarnings) {
    show(Severity::Note, {}, "further warnings are not shown");
    return;
  }
  if (severity == Severity::Error && ++errors_ > options_.error_limit) {
    show(Severity::Error, {}, "too many errors, stopping now");
    stop();
  }
  drops_notes_ = false;
  show(severity, position, message);
}

void Diagnostics::remark(Position position, const std::string& message) {
  if (options_.shows_warnings && warnings_ < kShownWarnings && given_.emplace(position, message).second) {
    ++warnings_;
    show(Severity::Note, position, message);
  }
}

void Diagnostics::stop() const {
  std::string_view text = text_;
  if (text.ends_with('\n')) text.remove_suffix(1);
  throw InputError(std::string(text));
}

void Diagnostics::show(Severity severity, Position position, std::string_view message) {
  constexpr std::string_view kLabels[] = {"note", "warning", "error"};
  if (position) show_includes(position);
  show_line(kLabels[static_cast<size_t>(severity)], position, message);
  show_macros(position);
}

void Diagnostics::show_includes(Position position) {
  const Position includer = sources_.includer_of(position);
  if (std::exchange(last_includer_, includer) == includer) return;
  std::vector<Position> chain;
  for (Position link = includer; link; link = sources_.includer_of(link)) chain.push_back(link);
  for (size_t i = chain.size(); i-- > 0;) {
    if (is_in_middle(i, chain.size())) continue;
    const Location location = sources_.locate(chain[i]);
    text_ += format("In file included from {}:{}:\n", printable(location.name), location.line);
  }
}

void Diagnostics::show_macros(Position position) {
  std::vector<Sources::Expansion> chain;
  for (auto link = sources_.expansion_of(position); link; link = sources_.expansion_of(link->use))
    chain.push_back(*link);
  for (size_t i = chain.size(); i-- > 0;) {
    if (!is_in_middle(i, chain.size()))
      show_line("note", chain[i].spelling, format("expanded from macro '{}'", chain[i].macro));
    else if (i == kShownChainEnds)
      text_ += format("note: (skipping {} expansions)\n", chain.size() - 2 * kShownChainEnds);
  }
}

void Diagnostics::show_line(std::string_view label, Position position, std::string_view message) {
  const Location location = sources_.locate(position);
  text_ += printable(location.name);
  if (position) text_ += format(":{}:{}", location.line, location.column);
  text_ += format(": {}: {}\n", label, printable(message));
  if (position) text_ += line_with_caret(sources_.line_text(position), location.column - 1);
}

}  // namespace tepui::source
