#include "verify/chosen_inputs.hpp"

#include <algorithm>

#include "ir/check_module.hpp"
#include "runtime/device_steps.hpp"
#include "support/limits.hpp"
#include "verify/inputs.hpp"
#include "verify/search.hpp"

namespace tepui::verify {
namespace {

/// A shader that writes no more than this where it has no fault has only found inputs that switch it off.
constexpr size_t kTokenWords = 4;

constexpr uint32_t kPictureSide = 16, kQuadSide = 2;

Verdict verdict_of(const Fault& fault) {
  return fault.kind == Fault::Kind::Race         ? Verdict::Race
         : fault.kind == Fault::Kind::OutOfRange ? Verdict::OutOfRange
                                                 : Verdict::TimeOut;
}

bool reads_its_workgroup(const ir::Module& flat) {
  const auto tells_workgroup = [&](ir::Value operand) {
    const auto built_in = operand.is_global() ? flat.decoration(flat[operand], spv::Decoration::BuiltIn) : std::nullopt;
    return built_in && (spv::BuiltIn(built_in->front()) == spv::BuiltIn::WorkgroupId ||
                        spv::BuiltIn(built_in->front()) == spv::BuiltIn::GlobalInvocationId);
  };
  return std::ranges::any_of(flat.functions.front().code, [&](const ir::Inst& inst) {
    return inst.op != ir::Op::DebugInfo && std::ranges::any_of(inst.operands(), tells_workgroup);
  });
}

/// The fault that is the verdict, if the search found no inputs on which the shader does real work.
const Trial* decisive_fault(const Search& search) {
  size_t most_written = 0;
  for (const Trial& trial : search.chosen) most_written = std::max(most_written, trial.written);
  const bool is_faulty =
      search.chosen.empty() || (most_written <= kTokenWords && 2 * search.faulty_schemes >= search.schemes);
  return is_faulty && !search.faulty.empty() ? &search.faulty.front() : nullptr;
}

class InputChooser {
 public:
  InputChooser(TestedShader& shader, const Settings& settings, uint32_t lanes)
      : shader_(shader), reflection_(shader.reflection()), settings_(settings), lanes_(lanes) {}

  ChosenInputs run() {
    settings_.begin("making inputs", Verdict::Error);
    try {
      // A driver cannot be stopped while it splits variables.
      ir::check_sizes(shader_.flat(), limits::kScalarsInRegisters);
      if (!settings_.own_inputs) chosen_.schemes = make_schemes(false);
    } catch (const InputError& error) {
      throw Report{Verdict::Unsupported, {error.what()}};
    }
    if (settings_.own_inputs) chosen_.schemes = {settings_.own_inputs(reflection_, shape(false))};
    try {
      if (lanes_ < 4 || lanes_ > 64) fail("it has no subgroups of {}", lanes_);
      program();
    } catch (const InputError& error) {
      chosen_.unchecked = format("the interpreter cannot check this shader: {}", error.what());
      chosen_.jobs = chosen_.schemes;
      chosen_.jobs.resize(std::min<size_t>(chosen_.jobs.size(), settings_.runs.value_or(kUsualRuns)));
      return std::move(chosen_);
    }
    if (settings_.own_inputs)
      try_own();
    else
      choose_among_made_up();
    return std::move(chosen_);
  }

 private:
  /// The smallest is one workgroup, or one quad of pixels.
  runtime::Job shape(bool is_smallest) const {
    runtime::Job job = {.threads = 1, .timeout_seconds = settings_.timeout_seconds};
    const uint32_t side = is_smallest ? kQuadSide : kPictureSide;
    if (reflection_.stage == analyses::Stage::Fragment) {
      runtime::keep_outputs(reflection_, UINT32_MAX,
                            job.target.emplace(settings_.picture.value_or(runtime::Target{side, side})));
    } else if (settings_.groups) {
      job.groups = *settings_.groups;
    } else if (!is_smallest && !settings_.own_inputs) {
      job.groups = {2, reflection_.workgroup_size[1] > 1 ? 2U : 1U, 1};
    }
    return job;
  }

  std::vector<runtime::Job> make_schemes(bool is_smallest) {
    return make_inputs(shader_.flat(), reflection_, shape(is_smallest), settings_.seed);
  }

  const Program& program() { return shader_.program(chosen_.schemes.front(), {lanes_}); }

  void end_with(const runtime::Job& job, const Fault& fault) {
    const bool ran_out = fault.kind == Fault::Kind::Endless && !fault.waits_at;
    chosen_.jobs = {job};
    chosen_.fault = Report{verdict_of(fault),
                           {ran_out ? format("after {} s, {}", settings_.timeout_seconds, fault.text) : fault.text}};
  }

  void try_own() {
    chosen_.jobs = chosen_.schemes;
    runtime::Job after = chosen_.schemes.front();
    const Trace trace = interpret(program(), reflection_, after, {.seconds = settings_.timeout_seconds});
    if (trace.fault) return end_with(chosen_.schemes.front(), *trace.fault);
    const auto missed = static_cast<double>(std::ranges::count(trace.behaviours, Behaviour::None));
    chosen_.coverage = 1 - missed / static_cast<double>(trace.behaviours.size());
  }

  Search search(const std::vector<runtime::Job>& schemes) {
    return search_inputs(program(), reflection_, schemes, settings_.runs, settings_.seed, settings_.timeout_seconds);
  }

  /// A race between workgroups that know which they are is a bug, and no sign that the dispatch was too large.
  bool may_want_smaller_dispatch(const Fault& fault) {
    if (fault.kind == Fault::Kind::Endless) return false;
    if (reflection_.stage == analyses::Stage::Fragment) return !settings_.picture;
    return !settings_.groups && (fault.kind == Fault::Kind::OutOfRange || !reads_its_workgroup(shader_.flat()));
  }

  std::optional<Search> try_smallest_dispatch(const Fault& fault) {
    std::vector<runtime::Job> schemes = make_schemes(true);
    Search smaller = search(schemes);
    if (smaller.chosen.empty() || decisive_fault(smaller) != nullptr) return std::nullopt;
    chosen_.notes.push_back(format("only {} ran, since more give a fault ({}): {}",
                                   schemes.front().target ? "2x2 pixels" : "one workgroup", name_of(verdict_of(fault)),
                                   fault.text));
    chosen_.schemes = std::move(schemes);
    return smaller;
  }

  void choose_among_made_up() {
    Search found = search(chosen_.schemes);
    if (const Trial* trial = decisive_fault(found); trial != nullptr && may_want_smaller_dispatch(*trial->trace.fault))
      if (std::optional<Search> smaller = try_smallest_dispatch(*trial->trace.fault)) found = std::move(*smaller);
    if (const Trial* trial = decisive_fault(found)) return end_with(trial->job, *trial->trace.fault);
    chosen_.coverage = found.coverage;
    for (Trial& trial : found.chosen) chosen_.jobs.push_back(std::move(trial.job));
    for (const Trial& trial : found.faulty)
      chosen_.notes.push_back(format("other inputs were set aside ({}): {}", name_of(verdict_of(*trial.trace.fault)),
                                     trial.trace.fault->text));
    // The interpreter shares its front half with the targets, so only the device can say that nothing is written.
    if (chosen_.jobs.empty()) chosen_.jobs.push_back(chosen_.schemes.front());
  }

  TestedShader& shader_;
  const analyses::Reflection& reflection_;
  const Settings& settings_;
  const uint32_t lanes_;
  ChosenInputs chosen_;
};

}  // namespace

void check_stage(const analyses::Reflection& reflection) {
  if (reflection.stage == analyses::Stage::Other)
    throw Report{Verdict::Unsupported, {"only compute and fragment shaders can be run"}};
}

ChosenInputs choose_inputs(TestedShader& shader, const Settings& settings, uint32_t lanes) {
  return InputChooser(shader, settings, lanes).run();
}

}  // namespace tepui::verify
