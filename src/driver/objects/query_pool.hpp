// A pool of timestamps or of pipeline statistics.
#pragma once

#include <vector>

#include "driver/base/allocator.hpp"
#include "driver/base/handles.hpp"
#include "driver/execution/queries.hpp"

namespace tepui::driver {

class QueryPool : public VkQueryPool_T {
 public:
  QueryPool(const VkQueryPoolCreateInfo& info, Allocator allocator);

  Query& query(uint32_t index) { return queries_[index]; }
  std::span<Query> queries(uint32_t first, uint32_t count) { return std::span(queries_).subspan(first, count); }
  /// 0 for a pool of timestamps.
  VkQueryPipelineStatisticFlags statistics() const { return statistics_; }

 private:
  Allocator allocator_;
  std::pmr::vector<Query> queries_;
  VkQueryPipelineStatisticFlags statistics_;
};

}  // namespace tepui::driver
