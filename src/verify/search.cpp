#include "verify/search.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "verify/inputs.hpp"

namespace tepui::verify {
namespace {

/// In the units of Trace::work.
constexpr uint64_t kWorkOfTrial = 12'000'000, kWorkOfClimb = 16'000'000;
constexpr unsigned kTrialsOfClimb = 200;

class Searcher {
 public:
  Searcher(const Program& program, const analyses::Reflection& reflection, uint64_t seed)
      : program_(program), reflection_(reflection), random_(seed), covered_(program.steps.size()) {}

  Search run(std::vector<runtime::Job> schemes, unsigned count, double seconds) {
    for (runtime::Job& job : schemes) pool_.push_back(attempt(std::move(job), {kWorkOfTrial}));
    result_.schemes = pool_.size();
    for (const Trial& trial : pool_) note_fault(trial);
    for (unsigned round = 0; round < count; ++round) {
      // Each round starts from another scheme, if there is one that works.
      const auto promise = [&](const Trial& trial) { return score(trial) - 30.0 * starts_[&trial - pool_.data()]; };
      Trial& start = *std::ranges::max_element(pool_, {}, promise);
      const bool is_repeat = starts_[&start - pool_.data()]++ != 0;
      if (climb(start) || !is_repeat) choose(start);
    }
    if (result_.chosen.empty()) try_at_length(seconds);
    result_.coverage = static_cast<double>(std::ranges::count(covered_, true)) / static_cast<double>(covered_.size());
    return std::move(result_);
  }

 private:
  static bool is_long(const Trial& trial) {
    return trial.trace.fault && trial.trace.fault->kind == Fault::Kind::Endless;
  }

  void note_fault(const Trial& trial) {
    if (!trial.trace.fault || is_long(trial)) return;
    ++result_.faulty_schemes;
    const auto is_alike = [&](const Trial& other) { return other.trace.fault->kind == trial.trace.fault->kind; };
    if (std::ranges::none_of(result_.faulty, is_alike)) result_.faulty.push_back(trial);
  }

  void choose(const Trial& trial) {
    if (trial.trace.fault || trial.written == 0) return;
    result_.chosen.push_back(trial);
    for (size_t step = 0; step < covered_.size(); ++step) covered_[step] = covered_[step] || trial.trace.reached[step];
  }

  void try_at_length(double seconds) {
    const auto slow = std::ranges::find_if(pool_, is_long);
    if (slow == pool_.end()) return;
    const Trial trial = attempt(slow->job, {.seconds = seconds});
    choose(trial);
    if (is_long(trial)) result_.faulty.push_back(trial);
    note_fault(trial);
  }

  /// The words of `after` that are not as in `before`.
  static std::vector<uint32_t> changed_words(const Contents& before, const Contents& after) {
    std::vector<uint32_t> words;
    for (size_t index = 0; index < after.size(); ++index) {
      const runtime::Bytes& bytes = after[index];
      if (bytes_of(bytes) == bytes_of(before[index])) continue;
      for (size_t offset = 0; offset + 4 <= bytes.size(); offset += 4)
        if (std::memcmp(&bytes[offset], &before[index][offset], 4) != 0)
          std::memcpy(&words.emplace_back(), &bytes[offset], 4);
    }
    return words;
  }

  std::pair<Trace, Contents> run_once(runtime::Job job, Limit limit, Variation variation = {}) {
    const Trace trace = interpret(program_, reflection_, job, limit, variation);
    Contents results = contents_of(std::move(job));
    spent_ += trace.work + program_.steps.size() + uint64_t{program_.registers} * program_.interface.invocations() / 8;
    for (const runtime::Bytes& bytes : results) spent_ += bytes.size() / 16;
    return {trace, std::move(results)};
  }

  /// A trial that cannot score `wanted` is spared its second run.
  Trial attempt(runtime::Job job, Limit limit, double wanted = -INFINITY) {
    auto [trace, results] = run_once(job, limit);
    Trial trial = {std::move(job), std::move(trace)};
    if (trial.trace.fault) return trial;
    std::vector<uint32_t> words = changed_words(contents_of(trial.job), results);
    std::ranges::sort(words);
    trial.written = words.size();
    trial.distinct = static_cast<size_t>(std::unique(words.begin(), words.end()) - words.begin());
    if (trial.written == 0 || score(trial) < wanted) return trial;

    const auto [other, with_garbage] =
        run_once(trial.job, {2 * trial.trace.work}, {Freedom::Undefined | Freedom::Uninitialized});
    const size_t moved =
        other.fault ? trial.written : std::min(changed_words(results, with_garbage).size(), trial.written);
    trial.open = static_cast<double>(moved) / static_cast<double>(trial.written);
    return trial;
  }

  /// Code that earlier choices did not reach counts most. Among inputs with faults, those that get further are better.
  double score(const Trial& trial) const {
    double reach = 0;
    for (size_t step = 0; step < covered_.size(); ++step)
      reach += !trial.trace.reached[step] ? 0 : covered_[step] ? 40 : 100;
    reach /= static_cast<double>(covered_.size());
    const auto work = static_cast<double>(trial.trace.work);
    if (is_long(trial)) return reach - 1000;
    if (trial.trace.fault) return reach + std::log2(work + 1) - 500;
    if (trial.written == 0) return reach - 450;
    return reach + 3 * std::log2(std::min<size_t>(trial.distinct, 1024)) +
           2 * std::log2(std::min<size_t>(trial.written, 1024)) - (trial.open == 0 ? 0 : 10 + 70 * trial.open) -
           5 * work / kWorkOfTrial;
  }

  /// Whether little is left to gain.
  bool is_thorough(const Trial& trial) const {
    size_t missed = 0;
    for (size_t step = 0; step < covered_.size(); ++step) missed += trial.trace.reached[step] || covered_[step] ? 0 : 1;
    return trial.distinct >= 64 && trial.open == 0 && missed * 50 <= covered_.size();
  }

  void mutate(runtime::Job& job, const std::vector<Parameter>& parameters) {
    const runtime::Job& other = random_.pick(pool_).job;
    const size_t resources = job.buffers.size() + job.images.size();
    if (resources != 0 && (parameters.empty() || random_.below(8) == 0)) {
      const size_t index = random_.below(resources);
      if (index < job.buffers.size())
        job.buffers[index] = other.buffers[index];
      else
        job.images[index - job.buffers.size()] = other.images[index - job.buffers.size()];
      return;
    }
    if (parameters.empty()) return;
    const Parameter& parameter = random_.pick(parameters);
    runtime::Bytes& bytes = parameter.buffer ? job.buffers[*parameter.buffer].bytes : job.push_constants;
    const Member member =
        scalar_at(reflection_.layouts, Outputs(reflection_, job).layout_of(parameter.buffer), parameter.offset);
    const analyses::Scalar type = member.layout ? reflection_.layouts[member.layout].scalar : analyses::Scalar();
    if (type.kind != analyses::ScalarKind::Address && member.offset + type.bytes <= bytes.size())
      mutate_scalar(type, &bytes[member.offset], random_);
  }

  /// Equal scores count as progress, since several parameters may have to change before any matters. Returns whether
  /// anything changed.
  bool climb(Trial& best) {
    bool has_moved = false;
    double best_score = score(best);
    spent_ = 0;
    const bool is_stuck = result_.chosen.empty() && best_score < -200;
    const unsigned effort = is_stuck ? 3 : 1;
    for (unsigned trial = 0; trial < effort * kTrialsOfClimb && spent_ < effort * kWorkOfClimb && !is_thorough(best);
         ++trial) {
      const std::vector<Parameter> parameters(best.trace.parameters.begin(), best.trace.parameters.end());
      if (parameters.empty() && trial >= 4) break;
      runtime::Job job = best.job;
      for (uint64_t changes = 1 + random_.below(2 + parameters.size() / 8); changes > 0; --changes)
        mutate(job, parameters);
      Trial next = attempt(std::move(job), {kWorkOfTrial}, best_score);
      if (const double next_score = score(next); next_score >= best_score) {
        best = std::move(next);
        best_score = next_score;
        has_moved = true;
      }
    }
    return has_moved;
  }

  const Program& program_;
  const analyses::Reflection& reflection_;
  Random random_;
  std::vector<Trial> pool_;
  std::map<ptrdiff_t, unsigned> starts_;  ///< How often a climb has begun at each of the pool.
  std::vector<bool> covered_;
  uint64_t spent_ = 0;
  Search result_;
};

}  // namespace

Search search_inputs(const Program& program, const analyses::Reflection& reflection, std::vector<runtime::Job> schemes,
                     unsigned count, uint64_t seed, double seconds) {
  return Searcher(program, reflection, seed).run(std::move(schemes), count, seconds);
}

}  // namespace tepui::verify
