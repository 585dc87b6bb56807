#include "verify/waits.hpp"

#include "ir/memory.hpp"
#include "support/error.hpp"
#include "verify/marks.hpp"

namespace tepui::verify {
namespace {

/// In the units of Trace::work.
constexpr uint64_t kWorkBeforeWait = 4'000'000;
/// Right code never ends, so a busy machine can only hide a fault, and never make one up.
constexpr double kSecondsOfWaiting = 0.25;

}  // namespace

ir::Module without_signals(ir::Module flat) {
  ir::Code& code = flat.functions.front().code;
  std::vector<bool> is_used(code.size());
  for (const ir::Inst& inst : code)
    for (const ir::Value operand : inst.operands())
      if (operand.is_local()) is_used[operand.index()] = true;
  for (const ir::Value at : code.positions()) {
    const ir::Inst& inst = code[at];
    const bool only_writes = ir::is_atomic(inst.op) && inst.op != ir::Op::AtomicLoad && !is_used[at.index()];
    const bool raises_flag =
        inst.op == ir::Op::Store && is_volatile_access(flat, code, inst) && flat.scalar_bits(inst.operand(1)) != 0;
    if (only_writes || raises_flag || inst.op == ir::Op::ImageWrite) code[at] = {};
  }
  code.compact();
  return flat;
}

std::vector<Wait> find_waits(TestedShader& shader, uint32_t lanes, std::span<const runtime::Job> jobs) {
  std::vector<Wait> waits;
  std::set<uint32_t> steps;
  for (const runtime::Job& job : jobs) {
    const auto fault_with = [&](uint64_t work, Variation variation) {
      runtime::Job copy = job;
      return interpret(shader.program(job, {lanes}), shader.reflection(), copy, {work}, variation).fault;
    };
    const std::optional<Fault> fault = fault_with(kWorkBeforeWait, {});
    if (!fault || !fault->waits_at || steps.contains(*fault->waits_at)) continue;
    // Another device must have no way out either.
    constexpr uint32_t kOtherDevices = 8;
    bool is_certain = true;
    for (uint32_t number = 0; number < kOtherDevices && is_certain; ++number) {
      const std::optional<Fault> other = fault_with(
          2 * kWorkBeforeWait,
          {Freedom::Rounding | Freedom::Uninitialized | Freedom::Undefined | Freedom::Order | Freedom::Addresses,
           number});
      is_certain = other && other->waits_at;
    }
    if (!is_certain) continue;
    steps.insert(*fault->waits_at);
    waits.push_back({&job, fault->text});
  }
  return waits;
}

bool ends_on(const Target& target, TestedShader& shader, uint32_t lanes, runtime::Job job) {
  if (target.device == "vulkan") {
    const Program& program = shader.optimized().program(job, {lanes});
    return !interpret(program, shader.reflection(), job, {4 * kWorkBeforeWait}).fault;
  }
  job.timeout_seconds = kSecondsOfWaiting;
  try {
    shader.run(target, std::move(job));
    return true;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace tepui::verify
