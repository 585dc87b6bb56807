#include "verify/spread.hpp"

#include <algorithm>
#include <cmath>

#include "support/system/files.hpp"

namespace tepui::verify {
namespace {

struct Plan {
  Freedom freedoms;
  uint32_t first, count;  ///< The numbers of its variations.
};

constexpr Freedom kCoarseRounding = Freedom::Rounding | Freedom::Precision;

/// The likeliest causes come first, with few runs each. A cell that is rarely moved needs the longer rounds.
constexpr Plan kPlans[] = {
    {Freedom::Rounding, 0, 6},      {Freedom::Undefined, 0, 4},
    {Freedom::Uninitialized, 0, 4}, {Freedom::Order, 0, 8},
    {Freedom::Addresses, 0, 3},     {Freedom::Derivatives, 0, 1},
    {Freedom::Grouping, 0, 3},      {Freedom::Rounding, 6, 26},
    {Freedom::Undefined, 4, 12},    {Freedom::Uninitialized, 4, 12},
    {Freedom::Order, 8, 40},        {Freedom::Rounding | Freedom::Undefined | Freedom::Uninitialized, 32, 24},
    {Freedom::Rounding, 56, 200},   {kCoarseRounding, 0, 16},
    {kCoarseRounding, 16, 200},     {kCoarseRounding | Freedom::Undefined, 216, 24}};
/// Those before the ones that only the Vulkan device may need.
constexpr size_t kPlansOfAnyTarget = std::ranges::find(kPlans, kCoarseRounding, &Plan::freedoms) - kPlans;

/// A long round is cut short for a slow shader.
constexpr uint64_t kWorkOfRound = 400'000'000, kFewestRuns = 8;

/// A few samples do not reach the ends of a range.
constexpr double kMargin = 2;
/// Wider, since operations that were regrouped round at other places.
constexpr double kMarginOfHalves = 8;

}  // namespace

bool is_slight(analyses::ScalarType type, data::Number a, data::Number b) {
  if (type.kind != analyses::ScalarKind::Float) return std::abs(a - b) <= 1;
  return std::abs(a - b) <= std::max<double>(std::min(std::abs(a), std::abs(b)), 1) / 250;
}

Spread::Spread(TestedShader& shader, Program::Options options, const runtime::Job& job, double seconds)
    : shader_(shader), options_(options), job_(job), outputs_(shader.reflection(), job) {
  runtime::Job after = job;
  trace_ = interpret(shader_.program(job_, options_), reflection(), after, {.seconds = seconds});
  usual_ = contents_of(std::move(after));
}

bool Spread::applies(Freedom freedom) const {
  switch (freedom) {
    case Freedom::Undefined: return trace_.undefined != 0;
    case Freedom::Order: return trace_.has_atomics;
    case Freedom::Addresses: return !job_.addresses.empty();
    case Freedom::Derivatives: return shader_.program(job_, options_).has_open_derivatives;
    case Freedom::Grouping: return job_.target && shader_.program(job_, options_).sees_subgroups;
    default: return true;
  }
}

const Spread::Round& Spread::round(size_t index) {
  if (rounds_.contains(index)) return rounds_[index];
  const Plan& plan = kPlans[index];
  const bool is_coarse = has(plan.freedoms, Freedom::Precision);
  Round& made = rounds_[index] = {plan.freedoms};
  const uint64_t count = std::min<uint64_t>(plan.count, std::max(kWorkOfRound / (trace_.work + 1), kFewestRuns));
  for (uint32_t i = 0; i < count && applies(plan.freedoms); ++i) {
    runtime::Job after = job_;
    const Program& program =
        shader_.program(job_, {.lanes = plan.freedoms == Freedom::Grouping ? 4U << 2 * i : options_.lanes,
                               .coarse_derivatives = plan.freedoms == Freedom::Derivatives,
                               .marks_precision = is_coarse,
                               .input_reach = options_.input_reach});
    const uint64_t most_work = (is_coarse ? 16 : 4) * trace_.work + 100'000;  // Marks are steps.
    const Trace trace = interpret(program, reflection(), after, {most_work}, {plan.freedoms, plan.first + i});
    // In another order a workgroup may wait for one that has not begun, which is no fault of the shader's.
    made.has_fault |= trace.fault && !trace.fault->waits_at;
    // An undefined value that decides an address can reach any cell.
    made.opens_all |= trace.fault && (plan.freedoms == Freedom::Undefined || plan.freedoms == Freedom::Uninitialized);
    if (trace.fault && trace.fault->kind == Fault::Kind::Endless) continue;
    Contents& result = made.results.emplace_back(contents_of(std::move(after)));
    // Three sizes are too few to stand for all the ways of putting pixels in lanes.
    made.opens_all |= plan.freedoms == Freedom::Grouping && result != usual_;
    for (size_t resource = 0; resource < result.size(); ++resource)
      if (bytes_of(result[resource]) == bytes_of(usual_[resource])) result[resource] = runtime::Bytes();
  }
  return made;
}

/// Over the rounds so far that have just these freedoms.
double Spread::width(const OutputCell& cell, Freedom freedoms) const {
  const data::Number usual = outputs_.value_of(cell, usual_[cell.resource]);
  data::Number least = usual, greatest = usual;
  for (const auto& [plan, each] : rounds_) {
    for (size_t i = 0; each.freedoms == freedoms && i < each.results.size(); ++i) {
      const runtime::Bytes& bytes = each.results[i][cell.resource];
      const data::Number value = bytes.empty() ? usual : outputs_.value_of(cell, bytes);
      if (std::isnan(value) != std::isnan(usual)) return INFINITY;
      least = std::min(least, value);
      greatest = std::max(greatest, value);
    }
  }
  return greatest > least ? greatest - least : 0;
}

double Spread::rounding_of(const OutputCell& cell) const { return width(cell, Freedom::Rounding); }

bool Spread::halves_may_give(const OutputCell& cell, data::Number value) {
  const data::Number usual = outputs_.value_of(cell, usual_[cell.resource]);
  if (is_same(value, usual)) return true;
  const double distance = std::isnan(value - usual) ? INFINITY : std::abs(value - usual);
  return distance <= kMarginOfHalves * width(cell, round(kPlansOfAnyTarget).freedoms);
}

bool Spread::is_uninitialized(const OutputCell& cell) {
  const Round& garbage = round(std::ranges::find(kPlans, Freedom::Uninitialized, &Plan::freedoms) - kPlans);
  return garbage.opens_all || width(cell, garbage.freedoms) != 0;
}

bool Spread::may_fault() {
  for (size_t index = 0; index < kPlansOfAnyTarget; ++index)
    if (round(index).has_fault) return true;
  return false;
}

std::optional<Freedom> Spread::explain(const OutputCell& cell, data::Number a, data::Number b, bool on_vulkan) {
  const size_t plans = on_vulkan ? std::size(kPlans) : kPlansOfAnyTarget;
  const double distance = std::isnan(a - b) ? INFINITY : std::abs(a - b);
  const double step = outputs_.storage_step(cell, std::isfinite(distance) ? std::max(std::abs(a), std::abs(b)) : 0);
  if (distance <= step) return Freedom::Rounding;
  for (size_t index = 0; index < plans; ++index) {
    const Freedom freedoms = round(index).freedoms;
    const double moved = width(cell, freedoms);
    if (moved == 0) continue;
    // What is undefined may be anything, however little the samples moved. A sum of floats in another order may not.
    const bool is_sum = freedoms == Freedom::Order && cell.type.kind == analyses::ScalarKind::Float &&
                        is_slight(cell.type, a, a + moved);
    const bool is_bounded = has(freedoms, Freedom::Rounding) || is_sum;
    if (!is_bounded || distance <= kMargin * moved + step) return freedoms;
  }
  // Where rounding leaves a float no digit, as in a hash, samples say nothing of how far it can go.
  const double size = std::max<double>(std::abs(outputs_.value_of(cell, usual_[cell.resource])), 1);
  for (const Freedom freedoms : {Freedom::Rounding, kCoarseRounding})
    if (cell.type.kind == analyses::ScalarKind::Float && (on_vulkan || freedoms == Freedom::Rounding) &&
        width(cell, freedoms) > size / 4)
      return freedoms;
  for (const auto& [plan, each] : rounds_)
    if (each.opens_all) return each.freedoms;
  return std::nullopt;
}

}  // namespace tepui::verify
