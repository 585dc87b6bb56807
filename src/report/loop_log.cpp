#include "report/loop_log.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "analyses/loops.hpp"
#include "support/format.hpp"

namespace tepui::report {
namespace {

using passes::LoopDecision;

std::string trips_of(const LoopDecision& decision) {
  if (decision.trips == analyses::TripCount::kUnbounded) return "unknown trip count";
  return format("{}{} trip{}", decision.is_exact ? "" : "at most ", decision.trips, decision.trips == 1 ? "" : "s");
}

/// The fates of one loop of the source, each told once.
class Fates {
 public:
  void add(Loop loop) {
    const auto [entry, is_new] = indices_.try_emplace({loop.trips, loop.outcome, loop.reason}, all.size());
    if (is_new)
      all.push_back(std::move(loop));
    else
      all[entry->second].copies += loop.copies;
  }

  std::vector<Loop> all;

 private:
  std::map<std::tuple<std::string, std::string, std::string>, size_t> indices_;
};

}  // namespace

void LoopLog::listen(passes::Options& options) {
  options.on_loop_decision = [this](const LoopDecision& decision) {
    History& history = histories_[decision.loop];
    if (decision.outcome == LoopDecision::Outcome::Unrolled) return history.unrolled.push_back(decision);
    if (decision.outcome == LoopDecision::Outcome::PartlyUnrolled) return history.partly.push_back(decision);
    if (!history.partly.empty()) return;  // the loop is no longer the one that was written
    if (std::exchange(history.run, run_) != run_) history.kept.clear();
    history.kept.push_back(decision);
  };
  options.after_pass = [this, others = options.after_pass](std::string_view pass, const ir::Module& module,
                                                           double seconds) {
    ++run_;
    if (others) others(pass, module, seconds);
  };
}

std::vector<Loop> LoopLog::fates(const ir::Module& module, Sources& sources) const {
  std::map<ir::Location, uint32_t> remaining;
  for (const ir::Function& function : module.functions)
    for (const ir::Inst& inst : function.code)
      if (inst.op == ir::Op::Loop) ++remaining[inst.location];

  std::map<ir::Location, Fates> by_loop;
  for (const auto& [location, history] : histories_) {
    Fates& fates = by_loop[sources.original(location)];
    const PlaceId place = sources.place(location);
    for (const LoopDecision& decision : history.unrolled)
      fates.add({place, trips_of(decision), "unrolled", decision.reason});
    if (!remaining.contains(location)) continue;
    for (const LoopDecision& decision : history.kept) {
      const auto partly = std::ranges::find(history.partly, decision.trips, &LoopDecision::trips);
      if (partly == history.partly.end())
        fates.add({place, trips_of(decision), "not unrolled", decision.reason});
      else
        fates.add({place, trips_of(decision), "partly unrolled",
                   format("{}; not fully, since {}", partly->reason, decision.reason)});
    }
    if (!history.kept.empty()) remaining.erase(location);
  }
  for (const auto& [location, copies] : remaining)
    by_loop[sources.original(location)].add(
        {sources.place(location), "", "not unrolled", "the unroller is switched off", copies});

  std::vector<Loop> loops;
  for (const ir::Location location : sources.loops()) {
    const std::vector<Loop>& fates = by_loop[location].all;
    loops.insert(loops.end(), fates.begin(), fates.end());
    if (fates.empty())
      loops.push_back({sources.place(location), "", "removed",
                       "it is never reached, never repeats, or makes nothing that is used"});
  }
  return loops;
}

}  // namespace tepui::report
