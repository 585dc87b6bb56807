#include "driver/execution/queries.hpp"

#include <bit>

namespace tepui::driver {
namespace {

void write_results(const CopyQueryResults& copy, const Query& query, std::byte* destination) {
  const size_t width = (copy.flags & VK_QUERY_RESULT_64_BIT) != 0 ? sizeof(uint64_t) : sizeof(uint32_t);
  const auto write = [&](size_t index, uint64_t value) { std::memcpy(destination + index * width, &value, width); };

  const size_t count = std::max(std::popcount(copy.statistics), 1);
  if (query.is_available || (copy.flags & VK_QUERY_RESULT_PARTIAL_BIT) != 0) {
    for (size_t index = 0; index < count; ++index) write(index, 0);
    // Of the statistics that can be asked for, compute invocations are the last.
    const bool is_wanted =
        copy.statistics == 0 || (copy.statistics & VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT) != 0;
    if (query.is_available && is_wanted) write(count - 1, query.value);
  }
  if ((copy.flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT) != 0) write(count, query.is_available);
}

}  // namespace

uint64_t timestamp_now() { return std::chrono::nanoseconds(Clock::now().time_since_epoch()).count(); }

void ResetQueries::reset(Progress& progress) const {
  progress.change([&] { std::ranges::fill(queries, Query()); });
}

void WriteTimestamp::run(Context& context) const {
  context.progress.change([&] { *query = {.value = timestamp_now(), .is_available = true}; });
}

void BeginStatistics::run(Context& context) const {
  context.progress.change([&] { *query = {.value = context.compute_invocations}; });
}

void EndStatistics::run(Context& context) const {
  context.progress.change(
      [&] { *query = {.value = context.compute_invocations - query->value, .is_available = true}; });
}

bool CopyQueryResults::copy(Progress& progress) const {
  const auto are_available = [&] { return std::ranges::all_of(queries, &Query::is_available); };
  if ((flags & VK_QUERY_RESULT_WAIT_BIT) != 0) progress.wait(are_available);
  return progress.read([&] {
    for (size_t i = 0; i < queries.size(); ++i) write_results(*this, queries[i], destination + i * stride);
    return are_available();
  });
}

}  // namespace tepui::driver
