// `tepui diff`: what changed between two statistics files, in total and shader by shader.
#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "commands.hpp"
#include "document.hpp"
#include "file_claims.hpp"
#include "statistics.hpp"
#include "support/error.hpp"
#include "support/system/files.hpp"
#include "support/system/paths.hpp"
#include "support/text.hpp"

namespace tepui::cli {
namespace {

constexpr std::string_view kUsage = R"(Usage: tepui diff OLD NEW [options]

Compares two files from `tepui compile --stats`: totals, shaders helped and hurt, and the largest changes.
The exit status is 1 if a threshold is passed. A threshold is in percent, and its STATISTIC is a row of the table.)";

constexpr std::string_view kExamples = R"(  tepui diff old.jsonl new.jsonl
  tepui diff old.jsonl new.jsonl --markdown -o summary.md
  tepui diff old.jsonl new.jsonl --max-total instructions=0.5 --max-shader vgprs=0 --max-lost 0
)";

/// Too noisy to say of one shader that it was helped or hurt.
constexpr std::string_view kTime = "compile_ms";

struct Threshold {
  std::string statistic;
  double percent;
  bool of_total;
};

struct Settings {
  std::string output = "-";
  bool markdown = false, by_name = false;
  unsigned listed = 5;
  std::vector<Threshold> thresholds;
  std::optional<unsigned> max_lost;
};

struct Change {
  double before = 0, after = 0;
  std::string_view input;

  void operator+=(const Change& other) {
    before += other.before;
    after += other.after;
  }
  double percent() const { return before == after ? 0 : (after - before) / before * 100; }
};

struct Statistic {
  std::string_view name;
  Change total, affected;
  std::vector<Change> helped, hurt;  ///< The largest first.

  /// In percent; negative for an improvement.
  double harm(const Change& change) const { return name == "waves" ? -change.percent() : change.percent(); }
};

struct Comparison {
  size_t shared = 0, added = 0, removed = 0;
  std::vector<Statistic> statistics;
  std::vector<const ShaderStatistics*> lost, gained;
};

Threshold parse_threshold(const std::string& text, bool of_total) {
  const Assignment assignment = parse_assignment(text);
  const std::string_view value = assignment.value;
  const std::optional<double> percent = parse_number<double>(value.substr(0, value.size() - value.ends_with('%')));
  if (!percent || !std::isfinite(*percent)) usage_error("'{}' is not a percentage", value);
  if (!of_total && assignment.name == kTime) usage_error("{} has a total only", kTime);
  return {assignment.name, *percent, of_total};
}

std::vector<std::string> parse(Arguments arguments, Settings& settings) {
  using Text = const std::string&;
  const Command command = {
      kUsage,
      kExamples,
      {{'o', "output", "FILE", "write to FILE", [&](Text text) { settings.output = text; }},
       {0, "markdown", "", "write Markdown", [&](Text) { settings.markdown = true; }},
       {0, "by-name", "", "match inputs by their file names, without folders", [&](Text) { settings.by_name = true; }},
       {0, "top", "N", "list the N shaders most hurt and most helped in each statistic (default 5)",
        [&](Text text) { settings.listed = parse_count(text, 0); }},
       {0, "max-total", "STATISTIC=PERCENT", "fail if the total gets worse by more",
        [&](Text text) { settings.thresholds.push_back(parse_threshold(text, true)); }},
       {0, "max-shader", "STATISTIC=PERCENT", "fail if any one shader gets worse by more",
        [&](Text text) { settings.thresholds.push_back(parse_threshold(text, false)); }},
       {0, "max-lost", "N", "fail if more than N shaders no longer compile",
        [&](Text text) { settings.max_lost = parse_count(text, 0); }}}};
  std::vector<std::string> paths = command.parse(arguments);
  if (paths.size() != 2) usage_error("diff takes two statistics files");
  return paths;
}

using Index = std::map<std::string_view, const ShaderStatistics*>;

Index index_of(const std::vector<ShaderStatistics>& shaders, const std::string& path, bool by_name) {
  Index index;
  for (const ShaderStatistics& shader : shaders) {
    const std::string_view key = by_name ? file_name_of(shader.input) : std::string_view(shader.input);
    if (const auto [earlier, is_new] = index.emplace(key, &shader); !is_new)
      fail("{}:{}: '{}' is on line {} too", path, shader.line, key, earlier->second->line);
  }
  return index;
}

void add_shader(const ShaderStatistics& before, const ShaderStatistics& after, std::vector<Statistic>& statistics) {
  for (const auto& figure : after.figures) {
    const auto old = std::ranges::find(before.figures, figure.name, &ShaderStatistics::Figure::name);
    if (old == before.figures.end() || figure.name == "wave_size") continue;
    auto statistic = std::ranges::find(statistics, figure.name, &Statistic::name);
    if (statistic == statistics.end()) statistic = statistics.insert(statistic, {figure.name});
    const Change change = {old->value, figure.value, after.input};
    statistic->total += change;
    if (change.before == change.after || figure.name == kTime) continue;
    statistic->affected += change;
    (statistic->harm(change) > 0 ? statistic->hurt : statistic->helped).push_back(change);
  }
}

Comparison compare(const Index& old_shaders, const Index& new_shaders) {
  Comparison comparison = {.added = new_shaders.size(), .removed = old_shaders.size()};
  for (const auto& [key, after] : new_shaders) {
    const auto found = old_shaders.find(key);
    if (found == old_shaders.end()) continue;
    const ShaderStatistics& before = *found->second;
    if (before.target != after->target)
      fail("'{}' was compiled for {} and then for {}", key, before.target, after->target);
    --comparison.added;
    --comparison.removed;
    if (before.ok != after->ok) (before.ok ? comparison.lost : comparison.gained).push_back(after);
    if (!before.ok || !after->ok) continue;
    ++comparison.shared;
    add_shader(before, *after, comparison.statistics);
  }
  if (comparison.added == new_shaders.size())
    fail("the files have no input in common (--by-name leaves out the inputs' folders)");
  for (Statistic& statistic : comparison.statistics) {
    const auto size = [](const Change& change) { return -std::abs(change.percent()); };
    std::ranges::stable_sort(statistic.helped, {}, size);
    std::ranges::stable_sort(statistic.hurt, {}, size);
  }
  std::ranges::stable_sort(comparison.statistics, {}, [](const Statistic& each) { return each.name == kTime; });
  return comparison;
}

/// A line for each threshold that is passed.
std::vector<std::string> excesses(const Comparison& comparison, const Settings& settings) {
  std::vector<std::string> lines;
  for (const Threshold& threshold : settings.thresholds) {
    const auto statistic = std::ranges::find(comparison.statistics, threshold.statistic, &Statistic::name);
    if (statistic == comparison.statistics.end()) fail("the files share no statistic '{}'", threshold.statistic);
    const Change change = threshold.of_total        ? statistic->total
                          : statistic->hurt.empty() ? Change()
                                                    : statistic->hurt[0];
    if (statistic->harm(change) <= threshold.percent) continue;
    lines.push_back(format("{} {} from {:.10g} to {:.10g}, past the limit of {}%", statistic->name,
                           threshold.of_total ? "in total" : format("of {}", change.input), change.before, change.after,
                           threshold.percent));
  }
  if (settings.max_lost && comparison.lost.size() > *settings.max_lost)
    lines.push_back(format("{} lost, past the limit of {}", comparison.lost.size(), *settings.max_lost));
  return lines;
}

std::string percent_text(const Change& change) {
  if (change.before == change.after) return "";
  return change.before == 0 ? "from 0" : format("{:+.2f}%", change.percent());
}

Document::Row row_of(std::string_view label, const Change& change) {
  return {std::string(label), format("{:.0f}", change.before), format("{:.0f}", change.after), percent_text(change)};
}

void describe_totals(const Comparison& comparison, Document& document) {
  document.paragraph(format(
      "Shaders in both files: {} compile, {} lost, {} gained. Not compared: {} removed, {} added.", comparison.shared,
      comparison.lost.size(), comparison.gained.size(), comparison.removed, comparison.added));
  std::vector<Document::Row> rows;
  for (const Statistic& statistic : comparison.statistics) {
    Document::Row& row = rows.emplace_back(row_of(statistic.name, statistic.total));
    if (statistic.name == kTime) continue;
    row.insert(row.end(), {percent_text(statistic.affected), format("{}", statistic.helped.size()),
                           format("{}", statistic.hurt.size())});
  }
  document.table({"Total", "Old", "New", "Change", "In affected shaders", "Helped", "Hurt"}, rows);
}

void describe_shaders(const Comparison& comparison, size_t listed, Document& document) {
  const auto list = [&](const std::string& title, std::span<const Change> changes) {
    std::vector<Document::Row> rows;
    for (const Change& change : changes.first(std::min(changes.size(), listed)))
      rows.push_back(row_of(change.input, change));
    document.table({title, "Old", "New", "Change"}, rows);
  };
  for (const Statistic& statistic : comparison.statistics)
    list(format("Most hurt: {}", statistic.name), statistic.hurt);
  for (const Statistic& statistic : comparison.statistics)
    list(format("Most helped: {}", statistic.name), statistic.helped);

  std::vector<std::string> lost, gained;
  for (const ShaderStatistics* shader : comparison.lost)
    lost.push_back(format("{} ({})", shader->input, shader->error.substr(0, shader->error.find('\n'))));
  for (const ShaderStatistics* shader : comparison.gained) gained.push_back(shader->input);
  document.list("Lost", lost);
  document.list("Gained", gained);
}

}  // namespace

ExitStatus diff_command(Arguments arguments) {
  Settings settings;
  const std::vector<std::string> paths = parse(arguments, settings);
  FileClaims claims;
  for (const std::string& path : paths) claims.add_input(path, "its statistics");
  claims.check_inputs_stay(settings.output);
  check_extension(settings.output, Contents::Text);
  const std::vector<ShaderStatistics> before = read_statistics(paths[0]), after = read_statistics(paths[1]);
  const Comparison comparison =
      compare(index_of(before, paths[0], settings.by_name), index_of(after, paths[1], settings.by_name));
  const std::vector<std::string> passed = excesses(comparison, settings);

  Document document(settings.markdown);
  describe_totals(comparison, document);
  describe_shaders(comparison, settings.listed, document);
  document.list("Over the thresholds", passed);
  write_file(settings.output, document.text());
  if (!passed.empty()) fail("{}", passed.front());
  return kSuccess;
}

}  // namespace tepui::cli
