#include "verify/nans.hpp"

#include <algorithm>
#include <cmath>

#include "ir/numbers.hpp"

namespace tepui::verify {
namespace {

/// As many as a half has, after the bit that makes its NaN quiet.
constexpr uint32_t kPayloadBits = 9, kLastPayload = (1U << kPayloadBits) - 1;

uint32_t payload_shift(uint32_t bits) { return (bits == 64 ? 52 : bits == 32 ? 23 : 10) - 1 - kPayloadBits; }

bool is_nan(uint64_t value, uint32_t bits) { return std::isnan(ir::to_double(ir::truncate(value, bits), bits)); }

uint32_t payload_of(uint64_t nan, uint32_t bits) { return nan >> payload_shift(bits) & kLastPayload; }

uint64_t nan_with(uint32_t payload, uint32_t bits) {
  const uint64_t quiet_nan = ir::from_double(INFINITY, bits) | uint64_t{1} << (payload_shift(bits) + kPayloadBits);
  return quiet_nan | uint64_t{payload} << payload_shift(bits);
}

/// Vulkan leaves these open if their bounds are in the wrong order, but no device gives a NaN, and shaders rely on it.
std::optional<double> with_reversed_bounds(ir::Op op, double a, double b, double c) {
  if (op == ir::Op::FClamp || op == ir::Op::NClamp) return std::min(std::max(a, b), c);
  if (op != ir::Op::SmoothStep || std::isnan((c - a) / (b - a))) return std::nullopt;
  const double t = std::clamp((c - a) / (b - a), 0.0, 1.0);
  return t * t * (3 - 2 * t);
}

}  // namespace

bool NanOrigins::computes(const Step& step) {
  const ir::Op op = step.inst->op;
  if (op == ir::Op::WaveToHalf || op == ir::Op::WaveFromHalf) return true;
  return is(op, ir::Trait::Elementwise) && op != ir::Op::Bitcast && op != ir::Op::CopyObject &&
         step.input.kind == ir::Kind::Float && step.result.kind == ir::Kind::Float;
}

uint32_t NanOrigins::payload_for(const Step& step) {
  const std::string line = program_.module.describe(step.inst->location);
  const auto index = static_cast<uint32_t>(std::ranges::find(lines_, line) - lines_.begin());
  if (index == kLastPayload - 1) return 0;  // The last is left to NaNs of all ones.
  if (index == lines_.size()) lines_.push_back(line);
  return index + 1;
}

uint64_t NanOrigins::follow(const Step& step, const Arithmetic::Operands& operands, uint64_t result) {
  const uint32_t from = step.inst->op == ir::Op::WaveFromHalf ? 16 : step.input.bits;
  const uint32_t to = step.inst->op == ir::Op::WaveToHalf ? 16 : step.result.bits;
  if (!is_nan(result, to)) return result;
  for (size_t i = 0; i < step.inst->operand_count; ++i)
    if (is_nan(operands[i], from)) return nan_with(payload_of(operands[i], from), to);
  const auto number = [&](size_t i) { return ir::to_double(operands[i], from); };
  if (const std::optional<double> value = with_reversed_bounds(step.inst->op, number(0), number(1), number(2)))
    return ir::from_double(*value, to);
  return nan_with(payload_for(step), to);
}

std::optional<std::string> NanOrigins::describe(uint64_t value, uint32_t bits) const {
  if (!is_nan(value, bits)) return std::nullopt;
  const uint32_t payload = payload_of(value, bits);
  if (payload == 0 || payload > lines_.size()) return "a NaN from its inputs, or from a cast of bits";
  const std::string& line = lines_[payload - 1];
  return line.empty() ? "a NaN that it computed" : format("a NaN that was made at {}", line);
}

}  // namespace tepui::verify
