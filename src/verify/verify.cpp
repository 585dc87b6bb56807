#include "verify/verify.hpp"

#include <algorithm>

#include "driver/input.hpp"
#include "ir/check_module.hpp"
#include "passes/pipeline.hpp"
#include "runtime/vulkan/vulkan.hpp"
#include "support/text.hpp"
#include "verify/comparison.hpp"
#include "verify/inputs.hpp"
#include "verify/search.hpp"

namespace tepui::verify {
namespace {

constexpr std::string_view kVerdictNames[] = {"agrees",       "rounding",     "open",     "no-output",
                                              "race",         "out-of-range", "time-out", "unsupported",
                                              "driver-fault", "error",        "differs"};

/// A shader that writes no more than this where it has no fault has only found inputs that switch it off.
constexpr size_t kTokenWords = 4;

Verdict verdict_of(const Fault& fault) {
  return fault.kind == Fault::Kind::Race         ? Verdict::Race
         : fault.kind == Fault::Kind::OutOfRange ? Verdict::OutOfRange
                                                 : Verdict::TimeOut;
}

runtime::Specializations specializations_of(ir::Module module, const driver::Options& options) {
  runtime::Specializations values;
  if (options.passes.specializations.empty()) return values;
  passes::optimize(module, {.level = passes::Level::None, .new_defaults = options.passes.specializations});
  for (const ir::Inst& inst : module.globals) {
    const std::optional<ir::Words> id = module.decoration(inst, spv::Decoration::SpecId);
    if (!id || !options.passes.specializations.contains(id->front())) continue;
    const uint32_t truth = inst.op == ir::Op::SpecConstantTrue ? 1 : 0;
    const auto bytes = inst.op == ir::Op::SpecConstant
                           ? std::as_bytes(inst.literals()).first(module.shape(inst.type).bits / 8)
                           : std::as_bytes(std::span<const uint32_t>(&truth, 1));
    values[id->front()] = {bytes.begin(), bytes.end()};
  }
  return values;
}

/// A Report is thrown where it ends the work early.
class Verifier {
 public:
  Verifier(std::span<const uint32_t> words, const ir::Module& module, const driver::Options& options,
           const Settings& settings)
      : words_(words),
        module_(module),
        options_(options),
        settings_(settings),
        specialized_(module),
        targets_(settings.targets) {}

  Report run() {
    Report report;
    try {
      prepare();
      for (size_t run = 0; run < inputs_.size(); ++run) compare_on(run);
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
  runtime::Job shape() const {
    runtime::Job job = {.threads = 1, .timeout_seconds = settings_.timeout_seconds};
    if (reflection_.stage == analyses::Stage::Fragment)
      job.target = settings_.picture;
    else
      job.groups =
          settings_.groups.value_or(std::array<uint32_t, 3>{2, reflection_.workgroup_size[1] > 1 ? 2U : 1U, 1});
    return job;
  }

  const Program& program(Program::Options options) {
    return programs_.try_emplace(options, flat_, sample_, options).first->second;
  }

  void prepare() {
    reflection_ = driver::specialize(specialized_, options_);
    if (reflection_.stage == analyses::Stage::Other)
      throw Report{Verdict::Unsupported, {"only compute and fragment shaders can be run"}};
    settings_.begin("opening the Vulkan device", Verdict::DriverFault);
    lanes_ = runtime::vulkan_subgroup_size();

    settings_.begin("making inputs", Verdict::Error);
    try {
      flat_ = specialized_;
      passes::optimize(flat_, {.level = passes::Level::None, .costs = {.flat = true}, .entry = options_.passes.entry});
      ir::check_sizes(flat_, limits::kScalarsInRegisters);  // A driver cannot be stopped while it splits variables.
      inputs_ = make_inputs(flat_, reflection_, shape(), settings_.seed);
    } catch (const InputError& error) {
      throw Report{Verdict::Unsupported, {error.what()}};
    }
    sample_ = inputs_.front();
    try {
      if (lanes_ < 4 || lanes_ > 64) fail("it has no subgroups of {}", lanes_);
      program({lanes_});
    } catch (const InputError& error) {
      unchecked_ = format("the interpreter cannot check this shader: {}", error.what());
      inputs_.resize(std::min<size_t>(inputs_.size(), settings_.runs));
      return;
    }
    choose_inputs();
  }

  void choose_inputs() {
    search_ = search_inputs(program({lanes_}), reflection_, std::move(inputs_), settings_.runs, settings_.seed,
                            settings_.timeout_seconds);
    inputs_.clear();
    size_t most_written = 0;
    for (Trial& trial : search_.chosen) {
      inputs_.push_back(std::move(trial.job));
      most_written = std::max(most_written, trial.written);
    }
    const bool is_faulty =
        inputs_.empty() || (most_written <= kTokenWords && 2 * search_.faulty_schemes >= search_.schemes);
    if (is_faulty && !search_.faulty.empty()) {
      subject_ = &search_.faulty.front().job;
      const Fault& fault = *search_.faulty.front().trace.fault;
      throw Report{verdict_of(fault),
                   {fault.kind == Fault::Kind::Endless ? format("after {} s, {}", settings_.timeout_seconds, fault.text)
                                                       : fault.text}};
    }
    for (const Trial& trial : search_.faulty)
      notes_.push_back(format("other inputs were set aside ({}): {}", name_of(verdict_of(*trial.trace.fault)),
                              trial.trace.fault->text));
    // The interpreter shares its front half with the targets, so only the device can say that nothing is written.
    if (inputs_.empty()) inputs_.push_back(sample_);
  }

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
      return run_on_vulkan(words_, "unoptimized", job, specializations_of(module_, options_));
    } catch (const InputError& error) {
      throw Report{Verdict::Unsupported, {format("unoptimized on Vulkan: {}", error.what())}};
    }
  }

  /// None if the target refuses the shader. SPIR-V keeps its open specialization constants, as `compile` leaves them.
  std::optional<Contents> run_target(const Target& target, runtime::Job job) {
    settings_.begin(format("compiling and running for {}", target.name), Verdict::Differs);
    driver::Options options = options_;
    if (target.device == "gfx1030") options.wave_size = target.subgroup_size;
    const auto compile = [&] {
      ir::Module copy = module_;
      return driver::target_named(target.compiler).compile(copy, options).output;
    };
    try {
      if (target.device == "vulkan") return run_on_vulkan(driver::load(compile(), "", {}).words, "optimized", job);
      ir::Module copy = specialized_;
      driver::device_named(target.device).run(copy, reflection_, options, job);
      return contents_of(std::move(job));
    } catch (const InputError& error) {
      try {
        compile();
      } catch (const InputError& refusal) {
        notes_.push_back(format("{} is left out: {}", target.name, refusal.what()));
        return std::nullopt;
      }
      culprit_ = target;
      throw Report{unchecked_.empty() ? Verdict::Differs : Verdict::Unsupported,
                   {format("{} fails where the unoptimized shader does not: {}", target.name, error.what())}};
    }
  }

  void compare_on(size_t run) {
    const runtime::Job& job = *(subject_ = &inputs_[run]);
    const Outputs outputs(reflection_, job);
    const Contents reference = run_reference(job);
    comparison_.add_reference(outputs, run, contents_of(job), reference);

    std::map<uint32_t, Spread> spreads;
    const auto spread = [&](uint32_t lanes) -> Spread& {
      const auto programs = [this](Program::Options options) -> const Program& {
        settings_.begin("interpreting the shader", Verdict::Error);
        return program(options);
      };
      return spreads.try_emplace(lanes, programs, lanes, reflection_, job, settings_.timeout_seconds).first->second;
    };
    for (const Target& target : std::exchange(targets_, {})) {
      const bool size_matters = target.subgroup_size != 0 && unchecked_.empty() && program({lanes_}).sees_subgroups;
      const uint32_t lanes = size_matters ? target.subgroup_size : lanes_;
      if (lanes != lanes_ && spread(lanes).trace().fault) {
        notes_.push_back(
            format("{} is left out: with subgroups of {}, {}", target.name, lanes, spread(lanes).trace().fault->text));
        continue;
      }
      const std::optional<Contents> got = run_target(target, job);
      if (!got) continue;
      targets_.push_back(target);
      culprit_ = target;
      settings_.begin("comparing results", Verdict::Error);
      const Results results = {outputs, run, target, reference, *got};
      if (!unchecked_.empty()) {
        if (const std::vector<Cell> cells = outputs.differences(reference, *got); !cells.empty())
          throw Report{Verdict::Unsupported,
                       {unchecked_, "so nothing explains why " + describe_difference(results, cells[0])}};
        continue;
      }
      std::vector<std::string> lines = comparison_.add(
          results, {[&]() -> Spread& { return spread(lanes_); }, [&]() -> Spread& { return spread(lanes); }});
      if (lines.empty()) continue;
      lines.push_back(format("this is run {} of --seed {}", run + 1, settings_.seed));
      throw Report{Verdict::Differs, lines};
    }
  }

  Report conclusion() {
    if (targets_.empty()) return {Verdict::Unsupported, notes_};
    if (comparison_.verdict() == Verdict::NoOutput)
      return {Verdict::NoOutput,
              {format("on no input does it write {}, so nothing is compared",
                      sample_.target ? "a buffer, an image or the output at location 0" : "anything")}};
    const auto [run, target] = comparison_.first_open.value_or(std::pair(size_t{0}, targets_.front()));
    subject_ = &inputs_[run];
    culprit_ = target;

    std::string names;
    for (const Target& each : targets_) append_to_list(names, each.name);
    std::vector<std::string> lines = comparison_.remarks();
    lines.insert(lines.begin(),
                 format("{}; on {}; {}", comparison_.counts(), names,
                        unchecked_.empty() ? format("{:.0f}% of the code ran", 100 * search_.coverage) : unchecked_));
    lines.insert(lines.end(), notes_.begin(), notes_.end());
    return {comparison_.verdict(), lines};
  }

  std::span<const uint32_t> words_;
  const ir::Module& module_;
  const driver::Options& options_;
  const Settings& settings_;
  ir::Module specialized_, flat_;
  analyses::Reflection reflection_;
  std::vector<Target> targets_;  ///< Those that have not been left out.
  uint32_t lanes_ = 0;           ///< Of the Vulkan device's subgroups.

  runtime::Job sample_;
  std::map<Program::Options, Program> programs_;
  std::string unchecked_;  ///< Why there is no program.
  Search search_;
  std::vector<runtime::Job> inputs_;

  Comparison comparison_;
  std::vector<std::string> notes_;
  const runtime::Job* subject_ = nullptr;  ///< What the verdict is about.
  std::optional<Target> culprit_;
};

}  // namespace

std::string_view name_of(Verdict verdict) { return kVerdictNames[static_cast<size_t>(verdict)]; }

Report verify(std::span<const uint32_t> words, const ir::Module& module, const driver::Options& options,
              const Settings& settings) {
  return Verifier(words, module, options, settings).run();
}

}  // namespace tepui::verify
