#include "verify/rewrite.hpp"

#include <algorithm>

#include "data/places.hpp"
#include "runtime/device_steps.hpp"
#include "verify/chosen_inputs.hpp"
#include "verify/comparison.hpp"
#include "verify/inputs.hpp"
#include "verify/search.hpp"

namespace tepui::verify {
namespace {

/// That of most GPUs.
constexpr uint32_t kLanesOfRewrite = 32;
constexpr uint32_t kGarbageRunsOfRewrite = 2;

bool can_share(const analyses::Resource& a, const analyses::Resource& b) {
  const auto shape = [](const analyses::Resource& each) {
    return std::tuple(each.count, each.has_sampler(), each.has_image(), each.is_texel_buffer(), each.image.dimensions,
                      each.image.cube, each.image.arrayed, each.image.sampled);
  };
  return shape(a) == shape(b);
}

/// Why the rewrite cannot run on what is bound for the old shader. None if it can.
std::optional<std::string> interface_mismatch(const analyses::Reflection& old, const analyses::Reflection& rewrite) {
  if (old.stage != rewrite.stage) return "the two shaders are of different stages";
  for (const analyses::Resource& resource : rewrite.resources) {
    const analyses::Resource& theirs = resource_at(old, {resource.set, resource.binding});
    if (resource.used && (!theirs.used || !can_share(resource, theirs)))
      return format("the rewrite uses the {}, and the old shader uses nothing like it there",
                    data::describe(rewrite, resource));
  }
  const auto pushes = [](const analyses::Reflection& each) { return each.push_constants && each.push_constants->used; };
  if (pushes(rewrite) && !pushes(old)) return "only the rewrite uses push constants";
  runtime::Target old_target, new_target;
  runtime::keep_outputs(old, UINT32_MAX, old_target);
  runtime::keep_outputs(rewrite, UINT32_MAX, new_target);
  if (old_target.formats != new_target.formats) return "the two shaders have outputs of different kinds";
  return std::nullopt;
}

/// A Report is thrown where it ends the work early.
class RewriteCheck {
 public:
  RewriteCheck(const OldShader& old, const ir::Module& module, const targets::Options& options,
               const Settings& settings)
      : settings_(settings),
        new_groups_(old.groups ? settings.groups : std::nullopt),
        old_(old.module, old.options, [&settings] { settings.begin("interpreting the old shader", Verdict::Error); }),
        new_(module, options, [&settings] { settings.begin("interpreting the rewrite", Verdict::Error); }) {
    if (old.groups) settings_.groups = old.groups;
  }

  Report run() {
    Report report;
    try {
      prepare();
      for (size_t run = 0; run < inputs_.jobs.size(); ++run) compare_on(run);
      subject_ = &inputs_.jobs.front();
      report = conclusion();
    } catch (const Report& early) {
      report = early;
    }
    if (report.verdict == Verdict::Differs && !new_groups_ &&
        old_.reflection().workgroup_size != new_.reflection().workgroup_size)
      report.lines.emplace_back("their workgroups differ in size, and each ran as many: see --old-groups");
    if (!settings_.folder.empty() && subject_ != nullptr)
      report.run_options = save_inputs(old_.reflection(), for_rewrite(*subject_), settings_.folder);
    return report;
  }

 private:
  runtime::Job for_rewrite(runtime::Job job) const {
    if (new_groups_) job.groups = *new_groups_;
    return job;
  }

  const Program& new_program() { return new_.program(inputs_.schemes.front(), {kLanesOfRewrite}); }

  void prepare() {
    check_stage(old_.reflection());
    if (const std::optional<std::string> mismatch = interface_mismatch(old_.reflection(), new_.reflection()))
      throw Report{Verdict::Unsupported, {*mismatch}};
    inputs_ = choose_inputs(old_, settings_, kLanesOfRewrite);
    if (!inputs_.unchecked.empty()) throw Report{Verdict::Unsupported, {"of the old shader, " + inputs_.unchecked}};
    if (inputs_.fault) {
      subject_ = &inputs_.jobs.front();
      throw Report{inputs_.fault->verdict, {"in the old shader, " + inputs_.fault->lines.front()}};
    }
    try {
      reached_.resize(new_program().steps.size());
    } catch (const InputError& error) {
      throw Report{Verdict::Unsupported, {format("the interpreter cannot check the rewrite: {}", error.what())}};
    }
    if (!settings_.own_inputs) add_inputs_of_rewrite();
  }

  /// The rewrite may have paths and faults that the old shader's inputs do not lead to.
  void add_inputs_of_rewrite() {
    std::vector<runtime::Job> schemes;
    for (const runtime::Job& scheme : inputs_.schemes) schemes.push_back(for_rewrite(scheme));
    Search found = search_inputs(new_program(), old_.reflection(), std::move(schemes), settings_.runs, settings_.seed,
                                 settings_.timeout_seconds);
    for (std::vector<Trial>* trials : {&found.chosen, &found.faulty}) {
      for (Trial& trial : *trials) {
        trial.job.groups = inputs_.schemes.front().groups;
        const auto is_the_same = [&](const runtime::Job& job) {
          return job.push_constants == trial.job.push_constants && contents_of(job) == contents_of(trial.job);
        };
        if (std::ranges::none_of(inputs_.jobs, is_the_same)) inputs_.jobs.push_back(std::move(trial.job));
      }
    }
  }

  void compare_on(size_t run) {
    const runtime::Job& job = *(subject_ = &inputs_.jobs[run]);
    Spread before(old_, {kLanesOfRewrite}, job, settings_.timeout_seconds);
    if (before.trace().fault) return;
    const runtime::Job new_job = for_rewrite(job);
    Spread after(new_, {kLanesOfRewrite}, new_job, settings_.timeout_seconds);
    if (const std::optional<Fault>& fault = after.trace().fault) {
      if (fault->kind == Fault::Kind::Endless && !fault->waits_at)
        throw Report{Verdict::TimeOut,
                     {format("in the rewrite, after {} s, {}", settings_.timeout_seconds, fault->text)}};
      if (before.may_fault()) return;
      throw Report{Verdict::Differs, {"in the rewrite, and not in the old shader, " + fault->text}};
    }
    for (size_t step = 0; step < reached_.size(); ++step)
      reached_[step] = reached_[step] || after.trace().behaviours[step] != Behaviour::None;
    comparison_.add_reference(before.outputs(), run, contents_of(job), before.usual());
    judge(run, before, after);
    for (uint32_t number = 0; number < kGarbageRunsOfRewrite; ++number) check_defined(before, after, number);
  }

  static data::Number value_in(const Spread& spread, const OutputCell& cell, const Contents& contents) {
    return spread.outputs().value_of(cell, contents[cell.resource]);
  }

  static std::string describe(const Spread& before, const OutputCell& cell, const Contents& got) {
    return format("{} is {} in the rewrite, and {} in the old shader", before.outputs().name_of(cell),
                  data::text_of(cell.type, value_in(before, cell, got)),
                  data::text_of(cell.type, value_in(before, cell, before.usual())));
  }

  /// What the old shader leaves open excuses any difference. What the rewrite does excuses only the last digits.
  void judge(size_t run, Spread& before, Spread& after) {
    std::vector<std::string> lines;
    size_t unexplained = 0;
    for (const OutputCell& cell : before.outputs().differences(before.usual(), after.usual())) {
      const data::Number expected = value_in(before, cell, before.usual()), got = value_in(before, cell, after.usual());
      const bool is_small = is_slight(cell.type, expected, got);
      std::optional<Freedom> cause = before.explain(cell, expected, got);
      if (!cause && is_small && cell.type.kind == analyses::ScalarKind::Float) {
        const std::optional<Freedom> own = after.explain(cell, expected, got);
        if (own == Freedom::Rounding || own == Freedom::Order) cause = Freedom::Rounding;
      }
      const auto description = [&] { return describe(before, cell, after.usual()); };
      if (cause)
        comparison_.add_explained(run, cell, *cause, is_small, description);
      else if (unexplained++ == 0)
        lines.push_back(description());
    }
    if (unexplained > 1) lines.push_back(format("{} values differ in all", unexplained));
    if (unexplained != 0) throw Report{Verdict::Differs, lines};
  }

  /// A variable that the rewrite forgot to set starts as zero in the interpreter, which is often the right value.
  void check_defined(Spread& before, const Spread& after, uint32_t number) {
    runtime::Job job = after.job();
    interpret(new_program(), new_.reflection(), job, {4 * after.trace().work + 100'000},
              {Freedom::Uninitialized | Freedom::Undefined, number});
    const Contents got = contents_of(std::move(job));
    for (const OutputCell& cell : before.outputs().differences(after.usual(), got)) {
      const data::Number expected = value_in(before, cell, before.usual());
      if (!is_same(expected, value_in(before, cell, got)) &&
          !before.explain(cell, expected, value_in(before, cell, got)))
        throw Report{Verdict::Differs,
                     {describe(before, cell, got),
                      "that is with garbage for what the rewrite leaves uninitialized or undefined"}};
    }
  }

  Report conclusion() const {
    if (comparison_.verdict() == Verdict::NoOutput)
      return {Verdict::NoOutput,
              {comparison_.is_empty() ? "neither shader changes anything, so nothing is compared"
                                      : "every value that the old shader writes is left open, so nothing is compared"}};
    const double coverage =
        static_cast<double>(std::ranges::count(reached_, true)) / static_cast<double>(reached_.size());
    std::vector<std::string> lines = comparison_.remarks();
    lines.insert(lines.begin(), format("{}; {:.0f}% of the old code ran, and {:.0f}% of the new", comparison_.counts(),
                                       100 * inputs_.coverage, 100 * coverage));
    lines.insert(lines.end(), inputs_.notes.begin(), inputs_.notes.end());
    return {comparison_.verdict(), lines};
  }

  Settings settings_;                                        ///< With the old shader's workgroups.
  const std::optional<std::array<uint32_t, 3>> new_groups_;  ///< If they are not the same.
  TestedShader old_, new_;
  ChosenInputs inputs_;
  std::vector<bool> reached_;  ///< For each step of the rewrite.
  Comparison comparison_;
  const runtime::Job* subject_ = nullptr;  ///< What the verdict is about.
};

}  // namespace

Report compare_rewrite(const OldShader& old, const ir::Module& module, const targets::Options& options,
                       const Settings& settings) {
  return RewriteCheck(old, module, options, settings).run();
}

}  // namespace tepui::verify
