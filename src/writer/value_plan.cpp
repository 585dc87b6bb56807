#include "writer/value_plan.hpp"

#include <algorithm>

#include "ir/memory.hpp"
#include "passes/legality.hpp"

namespace tepui::writer {
namespace {

using ir::Inst;
using ir::Op;
using ir::Value;

constexpr uint8_t kMaxDepth = 8;

}  // namespace

ValuePlan::ValuePlan(const ir::Module& module, const ir::Code& code)
    : module_(module), code_(code), locals_(code.size()) {
  for (const Value at : code.positions()) {
    const Inst& inst = code[at];
    if (inst.op == Op::Phi) plan_phi(at);
    const bool is_opaque_handle = inst.type && module.shape(inst.type).is_handle && !module.is_pointer(inst.type);
    if (!is_opaque_handle || !is_repeatable_handle(inst)) continue;
    uint8_t deepest = 0;
    for (const Value operand : inst.operands()) deepest = std::max(deepest, depth(canonical(operand)));
    if (deepest < kMaxDepth) locals_[at.index()].depth = deepest + 1;
  }
}

bool ValuePlan::is_repeatable_handle(const Inst& inst) const {
  if (!inst.type || !module_.shape(inst.type).is_handle) return false;
  return inst.op == Op::SampledImage || inst.op == Op::Image || inst.op == Op::CopyObject ||
         ir::is_access_chain(inst.op) || (inst.op == Op::Load && ir::is_read_only(module_, code_, inst.operand(0)));
}

bool ValuePlan::is_same_handle(Value a, Value b, uint32_t depth) const {
  a = canonical(a);
  b = canonical(b);
  if (a == b) return true;
  if (!a.is_local() || !b.is_local() || depth > kMaxDepth || !is_repeatable_handle(code_[a])) return false;
  return code_[a].op == code_[b].op && code_[a].type == code_[b].type &&
         std::ranges::equal(code_[a].operands(), code_[b].operands(),
                            [&](Value x, Value y) { return is_same_handle(x, y, depth + 1); });
}

/// For a handle whose definition may not dominate the phi that it is to stand for. False if one of its operands may
/// not.
bool ValuePlan::recompute(Value value, Value phi, uint32_t depth) {
  value = canonical(value);
  if (!value.is_local()) return true;
  if (depth == kMaxDepth || !is_repeatable_handle(code_[value])) return value < phi && phi < limits_[value.index()];
  locals_[value.index()].depth = std::max<uint8_t>(locals_[value.index()].depth, 1);
  return std::ranges::all_of(code_[value].operands(),
                             [&](Value operand) { return recompute(operand, phi, depth + 1); });
}

void ValuePlan::plan_phi(Value at) {
  const Inst& phi = code_[at];
  const bool is_handle = module_.shape(phi.type).is_handle;
  Value common;
  bool dominates = true;
  for (const Value operand : phi.operands()) {
    if (operand == at || canonical(operand) == common) continue;
    const bool is_unused = is_handle && module_.is_undef(operand);
    if (common && !is_unused &&
        (!is_handle || (operand.is_local() && operand > at) || !is_same_handle(operand, common, 0)))
      return check_mergeable(phi);
    dominates = dominates && !common && !is_unused;
    if (!common && !is_unused) common = canonical(operand);
  }
  if (common && !dominates) {
    if (limits_.empty()) limits_ = code_.visibility_limits();
    if (!recompute(common, at, 0)) return check_mergeable(phi);
  }
  locals_[at.index()].same = common ? common : phi.operand(0);
}

void ValuePlan::check_mergeable(const Inst& phi) const {
  if (!passes::may_be_chosen(module_, phi.type)) fail("{}{}", module_.prefix(phi.location), passes::kChosenAtRunTime);
}

}  // namespace tepui::writer
