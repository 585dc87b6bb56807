#include "verify/verify.hpp"

#include <algorithm>

#include "passes/pipeline.hpp"
#include "runtime/devices.hpp"
#include "runtime/vulkan/vulkan.hpp"
#include "support/text.hpp"
#include "verify/chosen_inputs.hpp"
#include "verify/comparison.hpp"
#include "verify/float_modes.hpp"
#include "verify/inputs.hpp"
#include "verify/optimized_spirv.hpp"
#include "verify/waits.hpp"

namespace tepui::verify {
namespace {

constexpr std::string_view kVerdictNames[] = {"agrees",       "rounding",     "open",     "no-output",
                                              "race",         "out-of-range", "time-out", "unsupported",
                                              "driver-fault", "error",        "differs"};

/// A device gives a fragment shader inputs from 0 to 1. The interpreter also tries these, to either side of 0.
constexpr uint32_t kInputReaches[] = {1, 64, 16384};

/// A Report is thrown where it ends the work early.
class Verifier {
 public:
  Verifier(std::span<const uint32_t> words, const ir::Module& module, const targets::Options& options,
           const Settings& settings)
      : words_(words),
        constants_(runtime::specialization_bytes(module, options)),
        settings_(settings),
        shader_(module, options, [&settings] { settings.begin("interpreting the shader", Verdict::Error); }),
        reflection_(shader_.reflection()),
        targets_(settings.targets) {}

  Report run() {
    Report report;
    try {
      prepare();
      for (size_t run = 0; run < inputs_.jobs.size(); ++run) compare_on(run);
      for (const Target& target : compared_targets()) probe(target);
      report = conclusion();
    } catch (const Report& early) {
      report = early;
    }
    if (!settings_.folder.empty() && subject_ != nullptr) {
      report.run_options = save_inputs(reflection_, *subject_, settings_.folder);
      if (culprit_) report.run_options.insert(report.run_options.end(), {"--on", std::string(culprit_->device)});
      if (culprit_ && culprit_->subgroup_size == 64)
        report.run_options.insert(report.run_options.end(), {"--wave", "64"});
    }
    return report;
  }

 private:
  const Program& program() { return shader_.program(inputs_.schemes.front(), {lanes_}); }

  void prepare() {
    check_stage(reflection_);
    settings_.begin("opening the Vulkan device", Verdict::DriverFault);
    lanes_ = runtime::vulkan_subgroup_size();
    inputs_ = choose_inputs(shader_, settings_, lanes_);
    notes_ = inputs_.notes;
    if (!inputs_.fault) return;
    subject_ = &inputs_.jobs.front();
    throw Report(*inputs_.fault);
  }

  // Comparing with the Vulkan device.

  /// A driver may compile as it runs, and cannot be stopped, so only the process's own limit applies.
  Contents run_on_vulkan(std::span<const uint32_t> words, std::string_view kind, runtime::Job job,
                         const runtime::Specializations& constants = {}) {
    settings_.begin(format("running the {} shader on Vulkan", kind), Verdict::DriverFault);
    job.timeout_seconds.reset();
    runtime::run_on_vulkan(words, reflection_, job, {}, constants);
    return contents_of(std::move(job));
  }

  Contents run_reference(const runtime::Job& job) {
    try {
      return run_on_vulkan(words_, "unoptimized", job, constants_);
    } catch (const InputError& error) {
      throw Report{Verdict::Unsupported, {format("unoptimized on Vulkan: {}", error.what())}};
    }
  }

  /// Does something with a target's code, and turns a failure into the verdict. False if the target refuses the shader.
  bool with_target(const Target& target, const std::function<void()>& action) {
    settings_.begin(format("compiling and running for {}", target.name), Verdict::Differs);
    culprit_ = target;
    try {
      action();
      return true;
    } catch (const InternalError& error) {
      throw Report{Verdict::Differs, {format("Tepui's own checks fail for {}: {}", target.name, error.what())}};
    } catch (const InputError& error) {
      const std::optional<std::string> refusal = shader_.refusal_by(target);
      if (!refusal)
        throw Report{inputs_.unchecked.empty() ? Verdict::Differs : Verdict::Unsupported,
                     {format("{} fails where the unoptimized shader does not: {}", target.name, error.what())}};
      add_note(format("{} is left out: {}", target.name, *refusal));
      return false;
    }
  }

  void add_note(std::string note) {
    if (std::ranges::count(notes_, note) == 0) notes_.push_back(std::move(note));
  }

  static void differs_if(const std::optional<std::string>& complaint) {
    if (complaint) throw Report{Verdict::Differs, {*complaint}};
  }

  /// The size of the subgroups with which the interpreter stands for a target.
  uint32_t lanes_for(const Target& target) {
    const bool size_matters = target.subgroup_size != 0 && inputs_.unchecked.empty() && program().sees_subgroups;
    return size_matters ? target.subgroup_size : lanes_;
  }

  void compare_on(size_t run) {
    const runtime::Job& job = *(subject_ = &inputs_.jobs[run]);
    const Outputs outputs(reflection_, job);
    const Contents reference = run_reference(job);

    std::map<uint32_t, Spread> spreads;
    const auto spread = [&](uint32_t lanes) -> Spread& {
      return spreads.try_emplace(lanes, shader_, Program::Options{lanes}, job, settings_.timeout_seconds).first->second;
    };
    for (const Target& target : std::exchange(targets_, {})) {
      const uint32_t lanes = lanes_for(target);
      if (lanes != lanes_ && spread(lanes).trace().fault) {
        add_note(format("{} is left out on some inputs: with subgroups of {}, {}", target.name, lanes,
                        spread(lanes).trace().fault->text));
        targets_.push_back(target);
        continue;
      }
      Contents got;
      const bool has_run = with_target(target, [&] {
        if (target.device != "vulkan") {
          got = shader_.run(target, job);
          return;
        }
        const std::vector<uint32_t>& words = shader_.optimized_words();
        // The interpreter goes first, since it can name an access on which a driver would only crash.
        if (inputs_.unchecked.empty()) differs_if(check_optimized(spread(lanes_), shader_.optimized()));
        got = run_on_vulkan(words, "optimized", job);
      });
      if (!has_run) continue;
      targets_.push_back(target);
      compared_.insert(target.name);
      settings_.begin("comparing results", Verdict::Error);
      comparison_.add_reference(outputs, run, contents_of(job), reference);
      judge({outputs, run, target, reference, got},
            {[&]() -> Spread& { return spread(lanes_); }, [&]() -> Spread& { return spread(lanes); }});
    }
  }

  void judge(const Results& results, const Evidence& evidence) {
    if (!inputs_.unchecked.empty()) {
      if (const std::vector<OutputCell> cells = results.outputs.differences(results.reference, results.got);
          !cells.empty())
        throw Report{Verdict::Unsupported,
                     {inputs_.unchecked, "so nothing explains why " + describe_difference(results, cells[0])}};
      return;
    }
    std::vector<std::string> lines = comparison_.add(results, evidence);
    if (lines.empty()) return;
    if (!settings_.own_inputs) lines.push_back(format("this is run {} of --seed {}", results.run + 1, settings_.seed));
    throw Report{Verdict::Differs, lines};
  }

  std::vector<Target> compared_targets() const {
    std::vector<Target> targets = targets_;
    std::erase_if(targets, [&](const Target& target) { return !compared_.contains(target.name); });
    return targets;
  }

  // What a run on the Vulkan device cannot show.

  void probe(const Target& target) {
    if (!inputs_.unchecked.empty()) return;
    with_target(target, [&] {
      if (program().polls) probe_waits(target);
      if (target.device == "cpu") probe_float_modes(target);
      if (target.device == "vulkan" && reflection_.stage == analyses::Stage::Fragment) probe_wider_inputs();
    });
  }

  void probe_waits(const Target& target) {
    TestedShader silent = shader_.variant(without_signals(shader_.flat()));
    const uint32_t lanes = lanes_for(target);
    for (const Wait& wait : find_waits(silent, lanes, inputs_.schemes)) {
      subject_ = wait.job;
      if (ends_on(target, silent, lanes, *wait.job))
        differs_if(format("{} does not wait: with every signal taken out of the shader its code ends, though {}",
                          target.name, wait.text));
    }
  }

  void probe_float_modes(const Target& cpu) {
    Random random(settings_.seed);
    tiny_inputs_ = with_tiny_floats(reflection_, inputs_.jobs.front(), random);
    for (const runtime::Job* job : {&inputs_.jobs.front(), &tiny_inputs_}) {
      subject_ = job;
      Spread source(shader_, {lanes_for(cpu)}, *job, settings_.timeout_seconds);
      differs_if(check_float_modes(source, [&](runtime::Job copy) { return shader_.run(cpu, std::move(copy)); }));
    }
  }

  /// Both sides are interpreted, so they choose the same levels of images from derivatives.
  void probe_wider_inputs() {
    for (const uint32_t reach : kInputReaches) {
      for (const runtime::Job& input :
           std::span(inputs_.jobs).first(reach == kInputReaches[0] ? inputs_.jobs.size() : 1)) {
        subject_ = &input;
        const runtime::Job job = with_mipmaps(reflection_, input);
        Spread source(shader_, {.lanes = lanes_, .input_reach = reach}, job, settings_.timeout_seconds);
        if (const std::optional<std::string> complaint = check_optimized(source, shader_.optimized()))
          throw Report{Verdict::Differs,
                       {*complaint, format("the shader's inputs went from -{0} to {0} across the picture", reach)}};
      }
    }
  }

  Report conclusion() {
    const std::vector<Target> targets = compared_targets();
    if (targets.empty()) {
      culprit_.reset();
      return {Verdict::Unsupported, notes_};
    }
    const auto [run, target] = comparison_.first_open.value_or(std::pair(size_t{0}, targets.front()));
    subject_ = &inputs_.jobs[run];
    culprit_ = target;
    if (comparison_.is_empty())
      return {Verdict::NoOutput,
              {format("{} {}, so nothing is compared",
                      settings_.own_inputs ? "on these inputs it does not change" : "on no input does it write",
                      subject_->target ? "a buffer, an image or an output" : "anything")}};

    std::string names;
    for (const Target& each : targets) append_to_list(names, each.name);
    std::vector<std::string> lines = comparison_.remarks();
    lines.insert(lines.begin(),
                 comparison_.verdict() == Verdict::NoOutput
                     ? "every value that it writes is left open, so nothing is compared"
                     : format("{}; on {}; {}", comparison_.counts(), names,
                              inputs_.unchecked.empty() ? format("{:.0f}% of the code ran", 100 * inputs_.coverage)
                                                        : inputs_.unchecked));
    lines.insert(lines.end(), notes_.begin(), notes_.end());
    return {comparison_.verdict(), lines};
  }

  std::span<const uint32_t> words_;
  const runtime::Specializations constants_;  ///< For those words.
  const Settings& settings_;
  TestedShader shader_;
  const analyses::Reflection& reflection_;
  std::vector<Target> targets_;          ///< Those that have not refused the shader.
  std::set<std::string_view> compared_;  ///< The names of those that have run.
  uint32_t lanes_ = 0;                   ///< Of the Vulkan device's subgroups.

  ChosenInputs inputs_;
  runtime::Job tiny_inputs_;

  Comparison comparison_;
  std::vector<std::string> notes_;
  const runtime::Job* subject_ = nullptr;  ///< What the verdict is about.
  std::optional<Target> culprit_;
};

}  // namespace

std::string_view name_of(Verdict verdict) { return kVerdictNames[static_cast<size_t>(verdict)]; }

Report verify(std::span<const uint32_t> words, const ir::Module& module, const targets::Options& options,
              const Settings& settings) {
  return Verifier(words, module, options, settings).run();
}

}  // namespace tepui::verify
