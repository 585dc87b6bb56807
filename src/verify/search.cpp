#include "verify/search.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <deque>

#include "verify/inputs.hpp"

namespace tepui::verify {
namespace {

/// In the units of Trace::work.
constexpr uint64_t kWorkOfTrial = 12'000'000, kWorkOfClimb = 16'000'000;
constexpr unsigned kTrialsOfClimb = 200, kTrialsOfExtremes = 400, kTrialsOfSpecials = 32;
constexpr unsigned kMostRuns = 12, kMostNovelties = 48;

void add_behaviours(std::vector<Behaviour>& known, const Trial& trial) {
  std::ranges::transform(known, trial.trace.behaviours, known.begin(), [](Behaviour a, Behaviour b) { return a | b; });
}

size_t count_new_behaviours(const std::vector<Behaviour>& known, const Trial& trial) {
  size_t count = 0;
  for (size_t step = 0; step < known.size(); ++step)
    count += std::popcount(static_cast<uint16_t>(trial.trace.behaviours[step] & ~known[step]));
  return count;
}

/// The first few integers that the shader tests for, other than those that are extremes anyway.
std::vector<int64_t> compared_constants(const Program& program) {
  constexpr size_t kMostConstants = 16;
  std::vector<int64_t> constants;
  for (const Step& step : program.steps) {
    if (step.inst->op != ir::Op::IEqual && step.inst->op != ir::Op::INotEqual) continue;
    const auto constant = static_cast<int32_t>(program.module.scalar_bits(step.inst->operand(1)).value_or(0));
    const bool is_new = (constant < -1 || constant > 1) && std::ranges::count(constants, constant) == 0;
    if (is_new && constants.size() < kMostConstants) constants.push_back(constant);
  }
  return constants;
}

class Searcher {
 public:
  Searcher(const Program& program, const analyses::Reflection& reflection, uint64_t seed)
      : program_(program), reflection_(reflection), random_(seed), covered_(program.steps.size()), seen_(covered_) {}

  Search run(std::vector<runtime::Job> schemes, std::optional<unsigned> runs, double seconds) {
    const unsigned climbs = runs.value_or(kUsualRuns), most = runs.value_or(kMostRuns);
    keeps_novelties_ = most > kUsualRuns;
    for (runtime::Job& job : schemes) pool_.push_back(attempt(std::move(job), {kWorkOfTrial}));
    result_.schemes = pool_.size();
    for (const Trial& trial : pool_) note_fault(trial);
    for (unsigned round = 0; round < std::min(climbs, kUsualRuns); ++round) climb_and_choose();
    if (result_.chosen.empty()) try_at_length(seconds);
    if (keeps_novelties_ && !result_.chosen.empty()) {
      try_extremes();
      choose_novelties(most);
    }
    for (unsigned round = kUsualRuns; round < climbs && result_.chosen.size() < most; ++round) climb_and_choose();
    const auto missed = static_cast<double>(std::ranges::count(covered_, Behaviour::None));
    result_.coverage = 1 - missed / static_cast<double>(covered_.size());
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

  /// Each climb starts from another scheme, if there is one that works.
  void climb_and_choose() {
    const auto promise = [&](const Trial& trial) { return score(trial) - 30.0 * starts_[&trial - pool_.data()]; };
    Trial& start = *std::ranges::max_element(pool_, {}, promise);
    const bool is_repeat = starts_[&start - pool_.data()]++ != 0;
    if ((climb(start) || !is_repeat) && start.written != 0) choose(start);
  }

  void choose(const Trial& trial) {
    result_.chosen.push_back(trial);
    add_behaviours(covered_, trial);
  }

  /// Changes one parameter at a time, in the first chosen inputs and then in each that behaves anew. So it gets through
  /// nested tests, and to the inputs on which none of them returns early.
  void try_extremes() {
    spent_ = 0;
    unsigned trials = 0;
    const Limit limit = {std::min(8 * result_.chosen.front().trace.work + 100'000, kWorkOfTrial)};
    const std::vector<int64_t> constants = compared_constants(program_);
    const auto has_effort = [&] { return ++trials <= kTrialsOfExtremes && spent_ < kWorkOfClimb; };
    const auto vary = [&](const Trial& base) {
      for (unsigned i = 0; program_.preserves_specials && i < kTrialsOfSpecials && has_effort(); ++i)
        attempt(with_special_floats(reflection_, base.job, random_), limit, INFINITY);
      for (unsigned which = 0; which < kExtremes + constants.size(); ++which) {
        for (const Parameter& parameter : base.trace.parameters) {
          if (!has_effort()) return;
          runtime::Job job = base.job;
          change(job, parameter, [&](analyses::ScalarType type, std::byte* place) {
            if (which < kExtremes)
              store_extreme(type, place, which, random_);
            else if (type.kind != analyses::ScalarKind::Float)
              std::memcpy(place, &constants[which - kExtremes], type.bytes);
          });
          attempt(std::move(job), limit, INFINITY);
        }
      }
    };
    vary(result_.chosen.front());
    // The list grows meanwhile.
    for (size_t next = 0; next != novelties_.size();) vary(novelties_[next++]);
  }

  void choose_novelties(unsigned most) {
    const auto gain = [&](const Trial& trial) { return count_new_behaviours(covered_, trial); };
    while (result_.chosen.size() < most && !novelties_.empty()) {
      const Trial& best = *std::ranges::max_element(novelties_, {}, gain);
      if (gain(best) == 0) return;
      choose(best);
    }
  }

  void try_at_length(double seconds) {
    const auto slow = std::ranges::find_if(pool_, is_long);
    if (slow == pool_.end()) return;
    const Trial trial = attempt(slow->job, {.seconds = seconds});
    if (trial.written != 0) choose(trial);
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
    const bool is_novel =
        keeps_novelties_ && novelties_.size() < kMostNovelties && count_new_behaviours(seen_, trial) != 0;
    if (!is_novel && (trial.written == 0 || score(trial) < wanted)) return trial;

    const auto [other, with_garbage] =
        run_once(trial.job, {2 * trial.trace.work}, {Freedom::Undefined | Freedom::Uninitialized});
    const auto moved = static_cast<double>(changed_words(results, with_garbage).size());
    trial.open = other.fault ? 1 : std::min(moved / static_cast<double>(std::max<size_t>(trial.written, 1)), 1.0);
    if (is_novel && trial.open < 1) {
      add_behaviours(seen_, trial);
      novelties_.push_back(trial);
    }
    return trial;
  }

  /// Code that earlier choices did not reach counts most. Among inputs with faults, those that get further are better.
  double score(const Trial& trial) const {
    double reach = 0;
    for (size_t step = 0; step < covered_.size(); ++step)
      if (trial.trace.behaviours[step] != Behaviour::None) reach += covered_[step] != Behaviour::None ? 40 : 100;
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
    for (size_t step = 0; step < covered_.size(); ++step)
      missed += (trial.trace.behaviours[step] | covered_[step]) == Behaviour::None ? 1 : 0;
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
    change(job, random_.pick(parameters),
           [&](analyses::ScalarType type, std::byte* place) { mutate_scalar(type, place, random_); });
  }

  /// Calls `store` with the parameter's type and place, unless it is an address.
  template <class Store>
  void change(runtime::Job& job, const Parameter& parameter, Store store) const {
    runtime::Bytes& bytes = parameter.buffer ? job.buffers[*parameter.buffer].bytes : job.push_constants;
    const Member member =
        scalar_at(reflection_.layouts, Outputs(reflection_, job).layout_of(parameter.buffer), parameter.offset);
    const analyses::ScalarType type =
        member.layout ? reflection_.layouts[member.layout].scalar : analyses::ScalarType();
    if (type.kind != analyses::ScalarKind::Address && member.offset + type.bytes <= bytes.size())
      store(type, &bytes[member.offset]);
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
  std::vector<Behaviour> covered_;        ///< By the chosen inputs.
  std::vector<Behaviour> seen_;           ///< In the novelties.
  std::deque<Trial> novelties_;           ///< Each has no fault, and a behaviour that none before it had.
  bool keeps_novelties_ = false;
  uint64_t spent_ = 0;
  Search result_;
};

}  // namespace

Search search_inputs(const Program& program, const analyses::Reflection& reflection, std::vector<runtime::Job> schemes,
                     std::optional<unsigned> runs, uint64_t seed, double seconds) {
  return Searcher(program, reflection, seed).run(std::move(schemes), runs, seconds);
}

}  // namespace tepui::verify
