#include "verify/checked_run.hpp"

#include "runtime/device_steps.hpp"
#include "verify/interpreter.hpp"
#include "verify/tested_shader.hpp"

namespace tepui::verify {
namespace {

std::string_view title_of(const Fault& fault) {
  switch (fault.kind) {
    case Fault::Kind::Race: return "a race";
    case Fault::Kind::OutOfRange: return "an access out of range";
    case Fault::Kind::Nan: return "a NaN";
    case Fault::Kind::Endless: break;
  }
  return fault.waits_at ? "an endless wait" : "no end within the timeout";
}

const Program& program_to_check(TestedShader& shader, const runtime::Job& job, uint32_t lanes) {
  try {
    if (lanes < 4 || lanes > 64) fail("it has no subgroups of {}", lanes);
    return shader.program(job, {.lanes = lanes, .checks_nans = true});
  } catch (const InputError& error) {
    fail("--check: the interpreter cannot run this shader: {}", error.what());
  }
}

}  // namespace

void check_run(const ir::Module& module, const targets::Options& options, runtime::Job job, uint32_t subgroup_size) {
  TestedShader shader(module, options, [] {});
  if (job.target) runtime::keep_outputs(shader.reflection(), UINT32_MAX, *job.target);
  const Program& program = program_to_check(shader, job, subgroup_size);
  const Trace trace = interpret(program, shader.reflection(), job, {.seconds = job.timeout_seconds});
  if (trace.fault) fail("--check finds {}: {}", title_of(*trace.fault), trace.fault->text);
}

}  // namespace tepui::verify
