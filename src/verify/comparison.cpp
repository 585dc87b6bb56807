#include "verify/comparison.hpp"

#include <algorithm>

namespace tepui::verify {
namespace {

std::string_view cause_of(Freedom freedoms) {
  if (has(freedoms, Freedom::Precision)) return "the precision of mediump or of filtering";
  switch (freedoms) {
    case Freedom::Rounding: return "floats that magnify their rounding";
    case Freedom::Uninitialized: return "a variable or an output that is not initialized";
    case Freedom::Undefined: return "an operation with no defined result";
    case Freedom::Order: return "the order of atomics";
    case Freedom::Addresses: return "the addresses of buffers";
    case Freedom::Derivatives: return "fine or coarse derivatives";
    case Freedom::Grouping: return "which pixels share a subgroup";
    default: return "rounding together with undefined values";
  }
}

}  // namespace

std::string describe_difference(const Results& results, const OutputCell& cell) {
  const auto text = [&](const Contents& contents) {
    return data::text_of(cell.type, results.outputs.value_of(cell, contents[cell.resource]));
  };
  return format("{} is {} on {}, and {} unoptimized on Vulkan", results.outputs.name_of(cell), text(results.got),
                results.target.name, text(results.reference));
}

void Comparison::count(size_t run, const OutputCell& cell, Verdict verdict) {
  Verdict& worst = cells_[{run, cell.resource, cell.offset, cell.channel}];
  worst = std::max(worst, verdict);
}

void Comparison::add_reference(const Outputs& outputs, size_t run, const Contents& before, const Contents& after) {
  for (const OutputCell& cell : outputs.differences(before, after)) count(run, cell, Verdict::Agrees);
}

bool Comparison::add_explained(size_t run, const OutputCell& cell, Freedom cause, bool is_small,
                               const std::function<std::string()>& describe) {
  const bool is_open = !is_small || has(cause, ~(Freedom::Rounding | Freedom::Precision));
  count(run, cell, is_open ? Verdict::Open : Verdict::Rounding);
  if (is_open && !examples_.contains(cause)) examples_[cause] = describe();
  return is_open;
}

std::vector<std::string> Comparison::add(const Results& results, const Evidence& evidence) {
  std::vector<std::string> lines;
  size_t unexplained = 0;
  for (const OutputCell& cell : results.outputs.differences(results.reference, results.got)) {
    const auto value = [&](const Contents& contents) {
      return results.outputs.value_of(cell, contents[cell.resource]);
    };
    Spread &theirs = evidence.for_reference(), &own = evidence.for_target();
    const data::Number got = value(results.got), interpreted = value(own.usual());
    data::Number expected = value(results.reference);

    // What depends on the size of subgroups has no reference but the interpreter.
    const bool has_reference = is_same(value(theirs.usual()), interpreted);
    if (!has_reference) {
      depends_on_subgroups_ |= !is_slight(cell.type, expected, got);
      expected = interpreted;
      if (is_same(expected, got)) continue;
    }
    std::optional<Freedom> cause = has_reference ? theirs.explain(cell, expected, got) : std::nullopt;
    if (!cause) cause = own.explain(cell, expected, got);
    // Where the Vulkan device has been less precise, the other targets are held to the interpreter.
    if (!cause && has_reference &&
        (results.target.device == "vulkan" || is_same(interpreted, got) || own.explain(cell, interpreted, got)))
      cause = theirs.explain(cell, expected, got, true);

    if (!cause) {
      if (unexplained++ == 0)
        lines = {describe_difference(results, cell),
                 format("Tepui's interpreter gives {}, which rounding moves by {:.2g}",
                        data::text_of(cell.type, interpreted), own.rounding_of(cell))};
    } else if (add_explained(results.run, cell, *cause, is_slight(cell.type, expected, got),
                             [&] { return describe_difference(results, cell); }) &&
               !first_open) {
      first_open = {results.run, results.target};
    }
  }
  if (unexplained > 1) lines.push_back(format("{} values differ in all", unexplained));
  return lines;
}

Verdict Comparison::verdict() const {
  Verdict worst = Verdict::Agrees;
  for (const auto& [cell, each] : cells_) worst = std::max(worst, each);
  const bool all_are_open = std::ranges::all_of(cells_, [](const auto& cell) { return cell.second == Verdict::Open; });
  return all_are_open ? Verdict::NoOutput : worst;
}

std::string Comparison::counts() const {
  const auto part = [&](Verdict verdict, std::string_view words) {
    const auto number = std::ranges::count_if(cells_, [&](const auto& cell) { return cell.second == verdict; });
    return number == 0 ? "" : format(", {} {}", number, words);
  };
  return format("{} value{}{}{}", cells_.size(), cells_.size() == 1 ? "" : "s",
                part(Verdict::Rounding, "within rounding"), part(Verdict::Open, "left open"));
}

std::vector<std::string> Comparison::remarks() const {
  std::vector<std::string> lines;
  for (const auto& [cause, example] : examples_)
    lines.push_back(format("left open by {}: {}", cause_of(cause), example));
  if (depends_on_subgroups_)
    lines.emplace_back("what depends on the size of subgroups is compared with Tepui's interpreter");
  return lines;
}

}  // namespace tepui::verify
