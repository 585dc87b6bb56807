// A pool of queries.
#pragma once

#include <vector>

#include "driver/base/allocator.hpp"
#include "driver/base/handles.hpp"
#include "driver/execution/queries.hpp"

namespace tepui::driver {

class QueryPool : public VkQueryPool_T {
 public:
  QueryPool(const VkQueryPoolCreateInfo& info, Allocator allocator);

  std::span<Query> queries_from(uint32_t first) { return std::span(queries_).subspan(first); }
  std::span<Query> queries(uint32_t first, uint32_t count) { return std::span(queries_).subspan(first, count); }
  const QueryKind& kind() const { return kind_; }

 private:
  Allocator allocator_;
  std::pmr::vector<Query> queries_;
  QueryKind kind_;
};

}  // namespace tepui::driver
