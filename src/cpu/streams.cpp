#include "cpu/streams.hpp"

#include <algorithm>

namespace tepui::cpu {
namespace {

/// A smaller buffer is likely to be in the core's own cache.
constexpr uint32_t kLargeBuffer = 1 << 20;
/// Bytes that are asked for later than this come too late, and those asked for earlier are evicted again.
constexpr uint32_t kLeastAhead = 2048, kMostAhead = 32768;
/// Where steps are short, a workgroup is a tile of many rows, and takes long enough.
constexpr uint32_t kMostWorkgroupsAhead = 4;

}  // namespace

Streams::Streams(const WaveFacts& facts) : facts_(facts) {
  using ir::Op;
  if (std::ranges::none_of(facts.interface().least_buffer_sizes, [](uint32_t size) { return size >= kLargeBuffer; }))
    return;
  steps_.resize(facts.code().size());
  for (const ir::Value at : facts.code().positions()) {
    const ir::Inst& inst = facts.code()[at];
    const auto first = [&] { return step_of(inst.operand(0)); };
    const auto constant = [&] { return facts.literal(inst.operand(1)); };
    uint32_t& step = steps_[at.index()];
    switch (inst.op) {
      case Op::WaveSystemValue:
        step = wave::SystemValue(inst.literal(1)) == wave::SystemValue::WorkgroupX ? 1 : 0;
        break;
      case Op::UMin:  // as in a clamp to a picture's edges
      case Op::UMax:
      case Op::SMin:
      case Op::SMax:
      case Op::Phi: step = first(); break;
      case Op::IAdd: step = first() + step_of(inst.operand(1)); break;
      case Op::ISub: step = first() - step_of(inst.operand(1)); break;
      case Op::IMul: step = first() * constant().value_or(0); break;
      case Op::ShiftLeftLogical: step = constant() ? first() << (*constant() % 32) : 0; break;
      default: break;
    }
  }
}

std::optional<uint32_t> Streams::distance_ahead(const AccessSite& site) const {
  const bool has_own_place = site.is_gathered() || (site.pattern == Pattern::Strided && site.stride > 0);
  if (steps_.empty() || !site.is_in(wave::Space::Buffer) || !has_own_place) return std::nullopt;
  const std::vector<uint32_t>& sizes = facts_.interface().least_buffer_sizes;
  const uint32_t entry = facts_.literal(site.access.buffer).value_or(UINT32_MAX);
  const uint32_t step = step_of(site.access.offset);
  if (entry >= sizes.size() || sizes[entry] < kLargeBuffer || step == 0 || step > kMostAhead) return std::nullopt;
  return std::min((kLeastAhead + step - 1) / step, kMostWorkgroupsAhead) * step;
}

}  // namespace tepui::cpu
