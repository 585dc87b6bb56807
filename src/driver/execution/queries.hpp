// Queries, and the commands that write and copy them. The device's Progress guards every Query.
//
// In a pass with several views, a command takes one query for each. The first gets the result, and the others zeros.
#pragma once

#include <array>

#include "driver/execution/command_list.hpp"

namespace tepui::driver {

/// The pipeline statistics of Vulkan 1.0.
inline constexpr size_t kStatisticCount = 11;
using QueryValues = std::array<uint64_t, kStatisticCount>;

struct Query {
  QueryValues values = {};
  bool is_available = false;
};

/// What the queries of a pool hold.
struct QueryKind {
  VkQueryType type;
  VkQueryPipelineStatisticFlags statistics = 0;

  size_t value_count() const;
};

/// The device's time, which is that of CLOCK_MONOTONIC in nanoseconds.
uint64_t timestamp_now();

struct ResetQueries {
  std::span<Query> queries;
  void reset(Progress& progress) const;
  void run(Context& context) const { reset(context.progress); }
};

// In these three, `queries` runs from the one that is named to the end of its pool.

struct WriteTimestamp {
  std::span<Query> queries;
  void run(Context& context) const;
};

struct BeginQuery {
  std::span<Query> queries;
  QueryKind kind;
  uint32_t stream;
  void run(Context& context) const;
};

struct EndQuery {
  std::span<Query> queries;
  QueryKind kind;
  uint32_t stream;
  void run(Context& context) const;
};

struct CopyQueryResults {
  std::span<const Query> queries;
  QueryKind kind;
  std::byte* destination;
  VkDeviceSize stride;
  VkQueryResultFlags flags;

  /// Says whether all were available.
  bool copy(Progress& progress) const;
  void run(Context& context) const { copy(context.progress); }
};

}  // namespace tepui::driver
