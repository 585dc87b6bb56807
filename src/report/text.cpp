// The report for a terminal. Places are written as `file:line`, which editors follow.
#include <algorithm>
#include <set>
#include <utility>

#include "report/hills.hpp"
#include "report/report.hpp"
#include "support/text.hpp"

namespace tepui::report {
namespace {

constexpr size_t kLongestExcerpt = 76, kListedHolders = 24, kNamedHolders = 4, kListedItems = 10;

/// Users' text must not steer the terminal.
std::string printable(std::string_view text) {
  std::string shown;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    const bool is_c1_control = byte == 0xc2 && at + 1 < text.size() && (text[at + 1] & 0xe0) == 0x80;
    at += is_c1_control ? 1 : 0;
    shown += byte == '\t' ? ' ' : byte < ' ' || byte == 0x7f || is_c1_control ? '?' : text[at];
  }
  return shown;
}

class TextWriter {
 public:
  explicit TextWriter(const Report& report) : report_(report) {}

  std::string run() {
    line(format("{} for {}", report_.input, report_.target));
    line("");
    figures();
    for (const Bank& bank : report_.banks) peaks(bank, &bank == report_.banks.data());
    for (const Bank& bank : report_.banks) spills(bank);
    loops();
    if (!report_.remarks.empty()) line("");
    for (const std::string& remark : report_.remarks) line(remark);
    return std::move(text_);
  }

 private:
  struct Holder {
    std::string name;
    PlaceId definition;  // of temporaries
    uint32_t registers = 0;
  };

  void line(std::string_view content) { text_ += printable(content) + "\n"; }
  void heading(std::string_view content) { text_ += "\n" + printable(content) + "\n"; }

  std::string where(const Frame& frame) const { return format("{}:{}", report_.files[frame.file].name, frame.line); }
  std::string where(PlaceId place) const { return place ? where(report_.places[place][0]) : "the entry code"; }

  /// With what sets it off from a place.
  std::string excerpt(PlaceId place) const {
    if (!place) return "";
    const Frame& frame = report_.places[place][0];
    const auto found = report_.files[frame.file].lines.find(frame.line);
    const std::string_view text = found == report_.files[frame.file].lines.end() ? "" : trim(found->second);
    size_t end = std::min(text.size(), kLongestExcerpt);
    while (end != 0 && end < text.size() && (text[end] & 0xc0) == 0x80) --end;  // within a character
    return format("{}{}{}", text.empty() ? "" : ":  ", text.substr(0, end), end < text.size() ? "..." : "");
  }

  /// The place with its function and its text.
  void quote(PlaceId place, std::string_view start) {
    const std::string function = place ? " in " + report_.places[place][0].function : "";
    line(format("{}{}{}{}", start, where(place), function, excerpt(place)));
  }

  void callers(PlaceId place) {
    for (size_t depth = 1; place && depth < report_.places[place].size(); ++depth) {
      const Frame& frame = report_.places[place][depth];
      line(format("       inlined at {} in {}", where(frame), frame.function));
    }
  }

  /// The same on one line.
  void summarize_callers(PlaceId place) {
    std::string calls;
    for (const Frame& frame : std::span(report_.places[place]).subspan(1))
      append_to_list(calls, format("{} (line {})", frame.function, frame.line));
    if (!calls.empty()) line("       inlined in " + calls);
  }

  /// Says whose variable it is, or which file a line is in, unless that is so of `here` too.
  std::string name(VariableId id, PlaceId definition, PlaceId here) const {
    const Frame* frame = here ? report_.places[here].data() : nullptr;
    if (!id && definition && frame && frame->file == report_.places[definition][0].file)
      return format("temporaries of line {}", report_.places[definition][0].line);
    if (!id) return "temporaries of " + where(definition);
    const Variable& variable = report_.variables[id];
    if (variable.function.empty() || (frame && variable.function == frame->function)) return variable.name;
    return format("{} ({})", variable.name, variable.function);
  }

  /// The largest first.
  std::vector<Holder> live_after(const Bank& bank, size_t row) const {
    std::map<std::pair<bool, std::string>, Holder> by_name;
    for (const LiveRange& range : bank.ranges) {
      if (row < range.begin || row >= range.end) continue;
      const Holder holder = {name(range.variable, range.definition, report_.rows[row].place),
                             range.variable ? PlaceId() : range.definition};
      by_name.try_emplace({!range.variable, holder.name}, holder).first->second.registers += range.registers;
    }
    std::vector<Holder> holders;
    for (const auto& entry : by_name) holders.push_back(entry.second);
    std::ranges::stable_sort(holders, std::greater(), &Holder::registers);
    return holders;
  }

  void figures() {
    size_t width = 0;
    for (const Figure& figure : report_.figures) width = std::max(width, figure.label.size() + 2);
    for (const Figure& figure : report_.figures) {
      line(format("  {:<{}}{}{}", figure.label, width, figure.value,
                  figure.notes.empty() ? "" : " (" + figure.notes[0] + ")"));
      for (size_t note = 1; note < figure.notes.size(); ++note)
        line(format("  {:<{}}{}", "", width, figure.notes[note]));
    }
  }

  /// The top of each hill, the highest first. Unrolling repeats a hill, so each place is taken once.
  std::vector<size_t> peak_rows(const Bank& bank) const {
    std::vector<size_t> placed_rows;
    std::vector<uint32_t> pressure;
    for (size_t row = 0; row < report_.rows.size(); ++row) {
      if (!report_.rows[row].place) continue;
      placed_rows.push_back(row);
      pressure.push_back(bank.pressure[row]);
    }
    std::set<PlaceId> seen;
    std::vector<size_t> rows;
    for (const size_t top : hill_tops(pressure)) {
      if (seen.insert(report_.rows[placed_rows[top]].place).second) rows.push_back(placed_rows[top]);
    }
    return rows;
  }

  void peaks(const Bank& bank, bool in_full) {
    const std::vector<size_t> rows = peak_rows(bank);
    if (rows.empty()) return;
    heading(format("Peak pressure on {}", bank.name));
    const size_t shown = std::min(rows.size(), in_full ? kListedItems : 1);
    for (size_t rank = 0; rank < shown; ++rank) {
      const PlaceId place = report_.rows[rows[rank]].place;
      quote(place, format("{:5}  ", bank.pressure[rows[rank]]));
      const std::vector<Holder> holders = live_after(bank, rows[rank]);
      if (rank == 0)
        callers(place);
      else
        summarize_callers(place);
      if (rank == 0 && (in_full || !bank.spills.empty()))
        list(holders);
      else
        summarize(holders);
    }
    if (in_full && shown < rows.size())
      line(format("{:5}  or less on {} more", bank.pressure[rows[shown]], rows.size() - shown));
  }

  static uint32_t total(std::span<const Holder> holders) {
    uint32_t registers = 0;
    for (const Holder& holder : holders) registers += holder.registers;
    return registers;
  }

  void list(std::span<const Holder> holders) {
    const size_t shown = holders.size() > kListedHolders + 1 ? kListedHolders : holders.size();
    for (const Holder& holder : holders.first(shown))
      line(format("{:12}  {}{}", holder.registers, holder.name, excerpt(holder.definition)));
    if (shown < holders.size())
      line(format("{:12}  in {} others", total(holders.subspan(shown)), holders.size() - shown));
  }

  void summarize(std::span<const Holder> holders) {
    const size_t shown = std::min(holders.size(), kNamedHolders);
    std::string names;
    for (const Holder& holder : holders.first(shown))
      append_to_list(names, format("{} in {}", holder.registers, holder.name));
    if (shown < holders.size()) append_to_list(names, format("{} more", total(holders.subspan(shown))));
    line("         " + names);
  }

  void spills(const Bank& bank) {
    if (bank.spills.empty()) return;
    heading(format("Spilled from {}", bank.name));
    line("  stores  reloads");
    for (const Spill& spill : std::span(bank.spills).first(std::min(bank.spills.size(), kListedItems)))
      line(format("{:8} {:8}  {}", spill.stores, spill.reloads, name(spill.variable, spill.definition, {})));
    if (bank.spills.size() > kListedItems) line(format("{:19}and {} more", "", bank.spills.size() - kListedItems));
  }

  void loops() {
    heading(report_.loops.empty() ? "No loops" : "Loops");
    std::string previous;
    for (const Loop& loop : report_.loops) {
      const Place& place = report_.places[loop.place];
      if (std::exchange(previous, where(loop.place)) != where(loop.place)) quote(loop.place, "  ");
      const std::string which = loop.copies > 1    ? format(" ({} copies)", loop.copies)
                                : place.size() > 1 ? format(" (inlined at {})", where(place[1]))
                                                   : "";
      line(format("    {}{}{}{}: {}", loop.trips, loop.trips.empty() ? "" : ", ", loop.outcome, which, loop.reason));
    }
  }

  const Report& report_;
  std::string text_;
};

}  // namespace

std::string to_text(const Report& report) { return TextWriter(report).run(); }

}  // namespace tepui::report
