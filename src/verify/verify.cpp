#include "verify/verify.hpp"

#include <algorithm>

#include "driver/input.hpp"
#include "passes/pipeline.hpp"
#include "runtime/vulkan/vulkan.hpp"
#include "support/text.hpp"
#include "verify/inputs.hpp"
#include "verify/search.hpp"
#include "verify/spread.hpp"

namespace tepui::verify {
namespace {

constexpr std::string_view kVerdictNames[] = {"agrees",       "rounding",     "open",     "no-output",
                                              "race",         "out-of-range", "time-out", "unsupported",
                                              "driver-fault", "error",        "differs"};

/// A shader that writes no more than this where it has no fault has only found inputs that switch it off.
constexpr size_t kTokenWords = 4;

std::string_view cause_of(Freedom freedoms) {
  switch (freedoms) {
    case Freedom::Rounding: return "floats that magnify their rounding";
    case Freedom::Uninitialized: return "a variable or an output that is not initialized";
    case Freedom::Undefined: return "an operation with no defined result";
    case Freedom::Order: return "the order of atomics";
    case Freedom::Addresses: return "the addresses of buffers";
    case Freedom::Derivatives: return "fine or coarse derivatives";
    default: return "rounding together with undefined values";
  }
}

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

/// Ends the work on a shader.
struct Finding {
  Verdict verdict;
  std::vector<std::string> lines;
};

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
    try {
      prepare();
      for (const runtime::Job& job : inputs_) compare_on(job);
      conclude();
    } catch (const Finding& finding) {
      report_.verdict = finding.verdict;
      report_.lines.insert(report_.lines.begin(), finding.lines.begin(), finding.lines.end());
    }
    if (!settings_.folder.empty() && subject_ != nullptr) {
      report_.run_options = save_inputs(reflection_, *subject_, settings_.folder);
      if (culprit_) report_.run_options.insert(report_.run_options.end(), {"--on", std::string(culprit_->device)});
      if (culprit_ && culprit_->subgroup_size == 64)
        report_.run_options.insert(report_.run_options.end(), {"--wave", "64"});
    }
    return std::move(report_);
  }

 private:
  /// Cells that differ from the reference for a reason, counted once however many targets have them.
  using Cells = std::set<std::tuple<const runtime::Job*, size_t, uint64_t, uint32_t>>;

  runtime::Job shape() const {
    runtime::Job job = {.threads = 1, .timeout_seconds = settings_.timeout_seconds};
    if (reflection_.stage == analyses::Stage::Fragment)
      job.target = settings_.picture;
    else
      job.groups =
          settings_.groups.value_or(std::array<uint32_t, 3>{2, reflection_.workgroup_size[1] > 1 ? 2U : 1U, 1});
    return job;
  }

  const Program& program(uint32_t lanes, bool coarse = false) {
    return programs_.try_emplace({lanes, coarse}, flat_, sample_, Program::Options{lanes, coarse}).first->second;
  }

  void prepare() {
    reflection_ = driver::specialize(specialized_, options_);
    if (reflection_.stage == analyses::Stage::Other)
      throw Finding{Verdict::Unsupported, {"only compute and fragment shaders can be run"}};
    settings_.begin("opening the Vulkan device", Verdict::DriverFault);
    lanes_ = runtime::vulkan_subgroup_size();

    settings_.begin("making inputs", Verdict::Error);
    try {
      flat_ = specialized_;
      passes::optimize(flat_, {.level = passes::Level::None, .costs = {.flat = true}, .entry = options_.passes.entry});
      inputs_ = make_inputs(flat_, reflection_, shape(), settings_.seed);
    } catch (const InputError& error) {
      throw Finding{Verdict::Unsupported, {error.what()}};
    }
    sample_ = inputs_.front();
    try {
      if (lanes_ < 4 || lanes_ > 64) fail("it has no subgroups of {}", lanes_);
      program(lanes_);
    } catch (const InputError& error) {
      unchecked_ = format("the interpreter cannot check this shader: {}", error.what());
      inputs_.resize(std::min<size_t>(inputs_.size(), settings_.runs));
      return;
    }
    choose_inputs();
  }

  void choose_inputs() {
    search_ = search_inputs(program(lanes_), reflection_, std::move(inputs_), settings_.runs, settings_.seed,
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
      throw Finding{
          verdict_of(fault),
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
      throw Finding{Verdict::Unsupported, {format("unoptimized on Vulkan: {}", error.what())}};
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
      throw Finding{unchecked_.empty() ? Verdict::Differs : Verdict::Unsupported,
                    {format("{} fails where the unoptimized shader does not: {}", target.name, error.what())}};
    }
  }

  void compare_on(const runtime::Job& job) {
    subject_ = &job;
    const Outputs outputs(reflection_, job);
    const Contents reference = run_reference(job);
    Cells& written = cells_[Verdict::Agrees];
    for (const Cell& cell : outputs.differences(contents_of(job), reference))
      written.emplace(&job, cell.resource, cell.offset, cell.channel);

    std::map<uint32_t, Spread> spreads;
    const auto spread = [&](uint32_t lanes) -> Spread& {
      const auto programs = [this, lanes](bool coarse) -> const Program& {
        settings_.begin("interpreting the shader", Verdict::Error);
        return program(lanes, coarse);
      };
      return spreads.try_emplace(lanes, programs, reflection_, job, settings_.timeout_seconds).first->second;
    };
    const bool sees_subgroups = std::ranges::any_of(flat_.preamble, [](const ir::Inst& inst) {
      if (inst.op != ir::Op::Capability) return false;
      const std::string name = name_of(ir::OperandKind::Capability, inst.literal(0));
      return name.starts_with("GroupNonUniform") || name.starts_with("Subgroup");
    });

    std::vector<Target> remaining;
    for (const Target& target : targets_) {
      const uint32_t lanes = sees_subgroups && target.subgroup_size != 0 ? target.subgroup_size : lanes_;
      if (lanes != lanes_ && unchecked_.empty() && spread(lanes).trace().fault) {
        notes_.push_back(
            format("{} is left out: with subgroups of {}, {}", target.name, lanes, spread(lanes).trace().fault->text));
        continue;
      }
      const std::optional<Contents> result = run_target(target, job);
      if (!result) continue;
      remaining.push_back(target);
      settings_.begin("comparing results", Verdict::Error);
      judge(target, job, reference, *result, lanes, spread);
    }
    targets_ = remaining;
  }

  /// A cell that depends on the size of subgroups is held to the interpreter's value for the target's size.
  void judge(const Target& target, const runtime::Job& job, const Contents& reference, const Contents& result,
             uint32_t lanes, const std::function<Spread&(uint32_t)>& spread) {
    const Outputs outputs(reflection_, job);
    const std::vector<Cell> cells = outputs.differences(reference, result);
    std::vector<std::string> lines;
    size_t unexplained = 0;
    for (const Cell& cell : cells) {
      const auto value = [&](const Contents& contents) { return outputs.value_of(cell, contents[cell.resource]); };
      const auto text = [&](driver::Number number) { return driver::text_of(cell.type, number); };
      const driver::Number got = value(result);
      driver::Number expected = value(reference);
      const auto statement = [&] {
        return format("{} is {} on {}, and {} unoptimized on Vulkan", outputs.name_of(cell), text(got), target.name,
                      text(value(reference)));
      };
      if (!unchecked_.empty())
        throw Finding{Verdict::Unsupported, {unchecked_, "so this is not explained: " + statement()}};

      std::optional<Freedom> cause;
      if (lanes != lanes_ && text(value(spread(lanes).usual())) != text(value(spread(lanes_).usual()))) {
        if (!is_slight(cell.type, expected, got)) depends_on_subgroups_ = true;
        expected = value(spread(lanes).usual());
        if (text(expected) == text(got)) continue;
        cause = spread(lanes).explain(cell, expected, got);
      } else {
        cause = spread(lanes_).explain(cell, expected, got);
        if (!cause && lanes != lanes_) cause = spread(lanes).explain(cell, expected, got);
      }
      if (!cause) {
        if (unexplained++ != 0) continue;
        lines = {statement(),
                 format("Tepui's interpreter gives {}, which rounding moves by {:.2g}",
                        text(value(spread(lanes).usual())), static_cast<double>(spread(lanes).rounding_of(cell)))};
        continue;
      }
      const bool is_rounding = *cause == Freedom::Rounding && is_slight(cell.type, expected, got);
      cells_[is_rounding ? Verdict::Rounding : Verdict::Open].emplace(&job, cell.resource, cell.offset, cell.channel);
      if (!is_rounding && !examples_.contains(*cause)) {
        if (examples_.empty()) first_open_ = {&job, target};
        examples_[*cause] = statement();
      }
    }
    if (unexplained == 0) return;
    culprit_ = target;
    lines.push_back(
        format("{} values differ so, in run {} of seed {}", unexplained, &job - inputs_.data() + 1, settings_.seed));
    throw Finding{Verdict::Differs, lines};
  }

  void conclude() {
    if (targets_.empty()) throw Finding{Verdict::Unsupported, notes_};
    Cells &all = cells_[Verdict::Agrees], &rounded = cells_[Verdict::Rounding];
    const Cells& open = cells_[Verdict::Open];
    for (const auto& cell : open) rounded.erase(cell);
    all.insert(rounded.begin(), rounded.end());
    all.insert(open.begin(), open.end());
    if (all.empty())
      throw Finding{Verdict::NoOutput,
                    {format("on no input does it write {}, so nothing is compared",
                            sample_.target ? "a buffer, an image or the output at location 0" : "anything")}};

    std::string names;
    for (const Target& target : targets_) append_to_list(names, target.name);
    report_.verdict = !open.empty() ? Verdict::Open : !rounded.empty() ? Verdict::Rounding : Verdict::Agrees;
    report_.lines = {format("{} values{}{} on {}{}", all.size(),
                            rounded.empty() ? "" : format(", {} within rounding", rounded.size()),
                            open.empty() ? "" : format(", {} left open", open.size()), names,
                            unchecked_.empty() ? format("; {:.0f}% of the code ran", 100 * search_.coverage) : "")};
    for (const auto& [cause, example] : examples_)
      report_.lines.push_back(format("left open by {}: {}", cause_of(cause), example));
    if (depends_on_subgroups_)
      report_.lines.emplace_back("what depends on the size of subgroups is compared with Tepui's interpreter");
    if (!unchecked_.empty()) report_.lines.push_back(unchecked_);
    report_.lines.insert(report_.lines.end(), notes_.begin(), notes_.end());
    std::tie(subject_, culprit_) = first_open_.value_or(std::pair(inputs_.data(), targets_.front()));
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
  std::map<std::pair<uint32_t, bool>, Program> programs_;
  std::string unchecked_;  ///< Why there is no program.
  Search search_;
  std::vector<runtime::Job> inputs_;

  std::map<Verdict, Cells> cells_;
  std::map<Freedom, std::string> examples_;
  std::optional<std::pair<const runtime::Job*, Target>> first_open_;
  bool depends_on_subgroups_ = false;
  std::vector<std::string> notes_;
  const runtime::Job* subject_ = nullptr;  ///< What the verdict is about.
  std::optional<Target> culprit_;
  Report report_;
};

}  // namespace

std::string_view name_of(Verdict verdict) { return kVerdictNames[static_cast<size_t>(verdict)]; }

Report verify(std::span<const uint32_t> words, const ir::Module& module, const driver::Options& options,
              const Settings& settings) {
  return Verifier(words, module, options, settings).run();
}

}  // namespace tepui::verify
