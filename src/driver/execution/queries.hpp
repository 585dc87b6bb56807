// Queries, and the commands that write and copy them. The device's Progress guards every Query.
#pragma once

#include "driver/execution/command_list.hpp"

namespace tepui::driver {

/// A timestamp, or a number of compute invocations.
struct Query {
  uint64_t value = 0;
  bool is_available = false;
};

/// The device's time, which is that of CLOCK_MONOTONIC in nanoseconds.
uint64_t timestamp_now();

struct ResetQueries {
  std::span<Query> queries;
  void reset(Progress& progress) const;
  void run(Context& context) const { reset(context.progress); }
};

struct WriteTimestamp {
  Query* query;
  void run(Context& context) const;
};

struct BeginStatistics {
  Query* query;
  void run(Context& context) const;
};

struct EndStatistics {
  Query* query;
  void run(Context& context) const;
};

struct CopyQueryResults {
  std::span<const Query> queries;
  /// What the pool counts, or 0 if it holds timestamps. There is a result for each; those of graphics are zero.
  VkQueryPipelineStatisticFlags statistics;
  std::byte* destination;
  VkDeviceSize stride;
  VkQueryResultFlags flags;

  /// Says whether all were available.
  bool copy(Progress& progress) const;
  void run(Context& context) const { copy(context.progress); }
};

}  // namespace tepui::driver
