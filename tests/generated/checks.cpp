#include "generated/checks.hpp"

#include <xmmintrin.h>

#include <cstring>

#include "common/configurations.hpp"
#include "common/virgl.hpp"
#include "driver/harness/jobs.hpp"
#include "frontend/frontend.hpp"
#include "generated/job.hpp"
#include "generated/print.hpp"
#include "runtime/host/run.hpp"
#include "targets/x86/target.hpp"

namespace tepui::generated {
namespace {

using passes::Level;
using test::Configuration;

constexpr uint32_t kCpuSubgroupSize = 8;
constexpr Configuration kCpu = {"cpu -O", "cpu", Level::Speed};
constexpr Configuration kPlainCpu = {"cpu -O0", "cpu", Level::None};
constexpr Configuration kWave32 = {"gfx1030 -O", "gfx1030", Level::Speed};

std::string run_words(Subject& subject, const Configuration& configuration, const Words& spirv) {
  const uint32_t subgroup_size = configuration.device == "cpu" ? kCpuSubgroupSize : configuration.wave_size;
  const Evaluation& expected = subject.expected(subgroup_size);
  return first_difference(subject.program, expected, test::run_with(configuration, spirv, job_of(subject.program)));
}

Check on_device(uint32_t period, uint32_t turn, const Configuration& configuration) {
  return {std::string(configuration.name), period, turn,
          [configuration](Subject& subject) { return run_words(subject, configuration, subject.spirv()); }};
}

/// The output must be valid, and give the right results when it is read back and run.
std::string through_spirv(Subject& subject, Level level) {
  targets::Options options = {.passes = {.level = level, .verify_each = true},
                              .validate_for = subject.program.environment};
  ir::Module module = reader::read(subject.spirv());
  const std::string bytes = targets::named("spirv").compile(module, options).output;
  Words output(bytes.size() / sizeof(uint32_t));
  std::memcpy(output.data(), bytes.data(), bytes.size());
  if (subject.program.has(kMediump)) output = narrow_relaxed_results(output);
  if (subject.program.has(kBufferArrays)) output = count_stray_descriptors(output);
  return run_words(subject, kPlainCpu, output);
}

/// With one thread, run_on_cpu() calls the same entry point that an object file has, from this thread.
std::string under_foreign_float_modes(Subject& subject) {
  constexpr uint32_t kDenormalsAreZero = 0x40;
  constexpr uint32_t kForeignModes = _MM_FLUSH_ZERO_ON | kDenormalsAreZero | _MM_ROUND_TOWARD_ZERO;
  ir::Module module = reader::read(subject.spirv());
  const cpu::Kernel kernel = x86::compile_shader(module, {}).kernel;
  runtime::Job job = job_of(subject.program);
  const uint32_t usual = _mm_getcsr();
  _mm_setcsr(usual | kForeignModes);
  runtime::run_on_cpu(kernel, job);
  const bool has_kept_modes = (_mm_getcsr() & kForeignModes) == kForeignModes;
  _mm_setcsr(usual);
  if (!has_kept_modes) return "the caller's float modes were not restored";
  return first_difference(subject.program, subject.expected(kCpuSubgroupSize), job);
}

/// A program that comes to a closed gate waits for ever, so any timeout must run out. A longer one would only make it
/// likelier that a program which has lost its loop gets to its end first.
std::string with_closed_gate(Subject& subject) {
  runtime::Job job = job_of(subject.program, /*is_gate_open=*/false);
  job.timeout_seconds = 0.02;
  try {
    test::run_with(kCpu, subject.spirv(), job);
  } catch (const InputError& error) {
    if (std::string_view(error.what()).find("timeout") != std::string_view::npos) return "";
    throw;
  }
  return "a loop that waits for ever has ended";
}

std::string through_tgsi(Subject& subject, std::string_view gallium_driver) {
  ir::Module module = reader::read(subject.spirv());
  runtime::Job job = job_of(subject.program);
  test::Virgl virgl(job);
  virgl.add_shader(targets::named("tgsi").compile(module, {.passes = {.verify_each = true}}));
  virgl.dispatch(gallium_driver);
  return first_difference(subject.program, subject.expected(kCpuSubgroupSize), job);
}

std::string on_vulkan_device(Subject& subject) {
  // This gives lavapipe subgroups of 8. Its compiles are most of the time, and unoptimized they take a third as long.
  setenv("LP_NATIVE_VECTOR_WIDTH", "256", 1);
  setenv("GALLIVM_PERF", "nopt", 0);
  setenv("MESA_SHADER_CACHE_DISABLE", "true", 0);
  return first_difference(subject.program, subject.expected(8),
                          test::run_reference(subject.spirv(), job_of(subject.program)));
}

std::string on_driver(Subject& subject) {
  return first_difference(subject.program, subject.expected(kCpuSubgroupSize),
                          test::run_on_driver(subject.spirv(), job_of(subject.program)));
}

/// run_on_driver() does not draw.
bool suits_driver(Subject& subject) { return test::has_driver() && !subject.program.has(kFragment); }

bool has_denormals_on_buffers(Subject& subject) {
  return subject.program.has(kDenormals) && !subject.program.has(kFragment | kImages);
}

bool comes_to_gate(Subject& subject) {
  return subject.program.has(kWaits) && subject.expected(kCpuSubgroupSize).has_waited;
}
bool suits_tgsi(Subject& subject) { return !subject.program.has(~(kCompute | kBarriers | kMediump)); }

// Each of Mesa's drivers has a fault of its own, which docs/tgsi.md describes. A program goes to the first that can run
// it.

bool suits_softpipe(Subject& subject) {
  return suits_tgsi(subject) && !subject.expected(kCpuSubgroupSize).has_indexed_store;
}

bool suits_llvmpipe(Subject& subject) {
  return suits_tgsi(subject) && !suits_softpipe(subject) && !subject.expected(kCpuSubgroupSize).has_divergent_loop;
}

/// Some features need what the device is not asked for, and lavapipe's helper lanes do not read what a buffer holds.
bool suits_vulkan(Subject& subject) {
  const Grid& grid = subject.program.grid;
  const bool has_helpers = subject.program.has(kDemote) || grid.lanes() != grid.width * grid.height;
  return !has_helpers && !subject.program.has(kDenormals | kFastMathMode | kFastMathDefault | kMaximalReconvergence);
}

}  // namespace

Subject::Subject(Program generated) : program(std::move(generated)) {}

const Evaluation& Subject::expected(uint32_t subgroup_size) {
  if (!program.has(kSubgroups)) subgroup_size = kSubgroupSizes[0];
  if (!evaluations_.contains(subgroup_size)) evaluations_.emplace(subgroup_size, evaluate(program, subgroup_size));
  const Evaluation& evaluation = evaluations_.at(subgroup_size);
  if (!evaluation.is_defined()) throw InvalidProgram("the wrong invocations reach a convergent operation");
  return evaluation;
}

const Words& Subject::spirv() {
  if (!spirv_.empty()) return spirv_;
  const char* name = program.has(kFragment) ? "generated.frag" : "generated.comp";
  spirv_ = frontend::compile_source(print(program), name, {.target_environment = program.environment}).words;
  if (program.has(kFastMathMode)) spirv_ = with_fast_math_modes(spirv_);
  if (program.has(kFastMathDefault)) spirv_ = with_fast_math_default(spirv_);
  return spirv_;
}

std::span<const Check> target_checks() {
  static const Check kChecks[] = {
      on_device(1, 0, kCpu),
      on_device(2, 0, kWave32),
      on_device(2, 1, {"gfx1030 -O --wave 64", "gfx1030", Level::Speed, 0, 64}),
      {"spirv -O", 2, 0, [](Subject& subject) { return through_spirv(subject, Level::Speed); }},
      {"spirv -Os", 2, 1, [](Subject& subject) { return through_spirv(subject, Level::Size); }},
      on_device(7, 0, {"cpu -Os --lanes 8", "cpu", Level::Size, 0, 32, 0, 8}),
      on_device(7, 1, {"cpu -O --lanes 16", "cpu", Level::Speed, 0, 32, 0, 16}),
      on_device(7, 2, {"cpu -O --max-registers 1", "cpu", Level::Speed, 1}),
      on_device(7, 3, {"gfx1030 -O0", "gfx1030", Level::None}),
      on_device(7, 4, {"gfx1030 -O0 --wave 64 --max-vgprs 24", "gfx1030", Level::None, 0, 64, 24}),
      on_device(7, 5, {"gfx1030 -O --wave 64 --max-registers 1", "gfx1030", Level::Speed, 1, 64}),
      on_device(7, 6, {"gfx1030 -Os --max-vgprs 24", "gfx1030", Level::Size, 0, 32, 24}),
      {"cpu -O, called with other float modes", 1, 0, under_foreign_float_modes, has_denormals_on_buffers},
      {"cpu -O, with a closed gate", 1, 0, with_closed_gate, comes_to_gate},
      {"the driver", 2, 1, on_driver, suits_driver},
      {"tgsi -O on softpipe", 1, 0, [](Subject& subject) { return through_tgsi(subject, "softpipe"); }, suits_softpipe},
      {"tgsi -O on llvmpipe", 1, 0, [](Subject& subject) { return through_tgsi(subject, "llvmpipe"); }, suits_llvmpipe},
  };
  return kChecks;
}

const Check& evaluator_check() {
  static const Check kCheck = {"the evaluator beside Vulkan", 1, 0, on_vulkan_device, suits_vulkan};
  return kCheck;
}

}  // namespace tepui::generated
