#include "driver/execution/queries.hpp"

#include <bit>

#include "driver/execution/drawing.hpp"

namespace tepui::driver {
namespace {

/// What the queue has ever counted, of the things that such a query holds. A query is the difference of two of these.
QueryValues totals_of(Context& context, const QueryKind& kind, uint32_t stream) {
  context.drawing.flush();
  const render::Counters& drawn = context.drawing.counters();
  switch (kind.type) {
    case VK_QUERY_TYPE_OCCLUSION: return {drawn.samples_passed};
    case VK_QUERY_TYPE_PRIMITIVES_GENERATED_EXT: return {drawn.primitives_generated.at(stream)};
    case VK_QUERY_TYPE_TRANSFORM_FEEDBACK_STREAM_EXT:
      return {drawn.primitives_written.at(stream), drawn.primitives_generated.at(stream)};
    default: break;
  }
  constexpr uint64_t kTessellated = 0;
  const QueryValues all = {drawn.vertices_assembled,
                           drawn.primitives_assembled,
                           drawn.vertex_invocations,
                           drawn.geometry_invocations,
                           drawn.geometry_primitives,
                           drawn.primitives_set_up,
                           drawn.primitives_set_up,
                           drawn.fragment_invocations,
                           kTessellated,
                           kTessellated,
                           context.compute_invocations};
  QueryValues wanted = {};
  for (size_t bit = 0, count = 0; bit < all.size(); ++bit)
    if ((kind.statistics >> bit & 1) != 0) wanted[count++] = all[bit];
  return wanted;
}

void finish_queries(Context& context, std::span<Query> queries, const QueryValues& values) {
  const size_t views = std::max(std::popcount(context.drawing.target().view_mask), 1);
  context.progress.change([&] {
    std::fill_n(queries.begin(), std::min(views, queries.size()), Query{.is_available = true});
    queries.front().values = values;
  });
}

void write_results(const CopyQueryResults& copy, const Query& query, std::byte* destination) {
  const size_t width = (copy.flags & VK_QUERY_RESULT_64_BIT) != 0 ? sizeof(uint64_t) : sizeof(uint32_t);
  const auto write = [&](size_t index, uint64_t value) { std::memcpy(destination + index * width, &value, width); };

  const size_t count = copy.kind.value_count();
  if (query.is_available || (copy.flags & VK_QUERY_RESULT_PARTIAL_BIT) != 0) {
    for (size_t index = 0; index < count; ++index) write(index, query.is_available ? query.values.at(index) : 0);
  }
  if ((copy.flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT) != 0) write(count, query.is_available);
}

}  // namespace

size_t QueryKind::value_count() const {
  if (type == VK_QUERY_TYPE_PIPELINE_STATISTICS) return std::popcount(statistics);
  return type == VK_QUERY_TYPE_TRANSFORM_FEEDBACK_STREAM_EXT ? 2 : 1;
}

uint64_t timestamp_now() { return std::chrono::nanoseconds(Clock::now().time_since_epoch()).count(); }

void ResetQueries::reset(Progress& progress) const {
  progress.change([&] { std::ranges::fill(queries, Query()); });
}

void WriteTimestamp::run(Context& context) const {
  context.drawing.flush();
  finish_queries(context, queries, {timestamp_now()});
}

void BeginQuery::run(Context& context) const {
  const QueryValues totals = totals_of(context, kind, stream);
  context.progress.change([&] { queries.front() = {.values = totals}; });
  if (kind.type == VK_QUERY_TYPE_OCCLUSION) context.drawing.count_samples(true);
}

void EndQuery::run(Context& context) const {
  QueryValues values = totals_of(context, kind, stream);
  const QueryValues before = context.progress.read([&] { return queries.front().values; });
  for (size_t index = 0; index < values.size(); ++index) values[index] -= before[index];
  finish_queries(context, queries, values);
  if (kind.type == VK_QUERY_TYPE_OCCLUSION) context.drawing.count_samples(false);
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
