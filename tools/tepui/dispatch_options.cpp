#include "dispatch_options.hpp"

#include <algorithm>
#include <cmath>

#include "command_line.hpp"
#include "data/images.hpp"
#include "support/text.hpp"

namespace tepui::cli {

constexpr uint32_t kMaxPictureSide = 16384;

std::array<uint32_t, 3> parse_groups(const std::string& text) {
  const std::vector<std::string_view> counts = split(text, ",x");
  std::array<uint32_t, 3> groups = {1, 1, 1};
  const auto separators = std::ranges::count(text, ',') + std::ranges::count(text, 'x');
  if (std::ssize(counts) != separators + 1 || counts.size() > groups.size())
    usage_error("'{}' is not of the form X[,Y[,Z]]", text);
  for (size_t axis = 0; axis < counts.size(); ++axis) groups[axis] = parse_count(std::string(counts[axis]), 0);
  return groups;
}

runtime::Target parse_size(const std::string& text) {
  const std::optional<data::Extent> extent = data::parse_extent(text);
  if (!extent || split(text, "xX").size() != 2) usage_error("'{}' is not of the form WIDTHxHEIGHT", text);
  if (std::ranges::max(*extent) > kMaxPictureSide) usage_error("a side is at most {}", kMaxPictureSide);
  return {(*extent)[0], (*extent)[1]};
}

double parse_seconds(const std::string& text) {
  const double seconds = parse_number<double>(text).value_or(0);
  if (!(seconds > 0 && std::isfinite(seconds))) usage_error("'{}' is not a positive number of seconds", text);
  return seconds;
}

}  // namespace tepui::cli
