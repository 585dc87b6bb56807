// Puts an s_clause before each run of loads from one buffer or image. The hardware then issues them without a turn for
// other waves, so that lines which they share are still in the cache. Linear.
#include "targets/rdna/machine_code.hpp"

namespace tepui::rdna {
namespace {

/// The s_clause takes a cycle itself, which a pair of loads seldom wins back. LLVM goes no higher than 63 either.
constexpr size_t kShortestClause = 3, kLongestClause = 63;

/// An atomic has data, and may not be in a clause of loads.
bool is_vector_load(const Instruction& in) {
  const Format format = in.format();
  return (format == Format::Mubuf || format == Format::Global || format == Format::Mimg) && in.results[0] &&
         !in.sources[2];
}

bool may_share_clause(const Instruction& first, const Instruction& next) {
  const bool has_same_resource = next.format() == first.format() && next.sources[0] == first.sources[0];
  return is_vector_load(next) && has_same_resource && takes_sampler(next.mnemonic) == takes_sampler(first.mnemonic);
}

}  // namespace

void form_clauses(Instructions& instructions) {
  Instructions result;
  auto copied_to = instructions.begin();
  for (auto first = instructions.begin(); first != instructions.end();) {
    auto end = first + 1;
    if (is_vector_load(*first))
      while (end != instructions.end() && size_t(end - first) < kLongestClause && may_share_clause(*first, *end)) ++end;
    if (const auto length = static_cast<uint32_t>(end - first); length >= kShortestClause) {
      result.reserve(instructions.size() + instructions.size() / kShortestClause);
      result.insert(result.end(), std::exchange(copied_to, first), first);
      result.push_back({Mnemonic::s_clause, {}, {}, length - 1});
    }
    first = end;
  }
  if (result.empty()) return;
  result.insert(result.end(), copied_to, instructions.end());
  instructions = std::move(result);
}

}  // namespace tepui::rdna
