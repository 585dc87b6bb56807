#include "passes/variable_parts.hpp"

#include <algorithm>
#include <utility>

#include "ir/effects.hpp"

namespace tepui::passes {
namespace {

using ir::Inst;
using ir::Op;
using ir::Value;

constexpr uint32_t kMaxSplitLength = 512;
constexpr size_t kMaxParts = size_t{1} << 20;

}  // namespace

VariableParts::VariableParts(const ir::Module& module, const ir::Code& code)
    : module_(module), code_(code), pointers_(code.size()) {
  uint32_t loop = kNoLoop;
  for (const Value at : code.positions()) {
    const Inst& inst = code[at];
    if (inst.op == Op::Loop) {
      loops_.push_back({at, loop});
      loop = static_cast<uint32_t>(loops_.size() - 1);
    }
    if (inst.op == Op::Repeat) {
      for (const Value phi : code.phis(inst.link)) pin(pointer(code[phi].operand(1)).part);
      loop = loops_[loop].parent;
    }
    visit(at, loop);
  }
  for (Part& part : parts_) {  // parents come first
    part.is_pinned |= part.parent && parts_[part.parent].is_pinned;
    if (part.is_pinned) part.child_count = 0;
  }
  if (gains()) find_lifetimes();
}

bool VariableParts::gains() const {
  return std::ranges::any_of(parts_, [](const Part& part) { return !part.is_pinned; });
}

void VariableParts::pin(PartId part) {
  if (part) parts_[part].is_pinned = true;
}

void VariableParts::access(Value at, Value address, uint32_t loop, bool writes) {
  const Pointer target = pointer(address);
  if (!target.part) return;
  accesses_.push_back({at, target, loop, writes});
  if (ir::sharing_of(module_, code_, code_[at]) == ir::Sharing::Volatile) pin(target.part);
}

VariableParts::Pointer VariableParts::descend(Pointer from, Value index) {
  if (from.is_inside) return from;
  const Part part = parts_[from.part];
  const uint32_t count = module_.element_count(part.type);
  const std::optional<uint64_t> constant = known_index(module_, index, count);
  if (module_.shape(part.type).length != 0 && constant.value_or(0) < count) return {from.part, true};
  if (constant.value_or(count) >= count || part.is_pinned || !split(from.part)) {
    pin(from.part);
    return {from.part, true};
  }
  return {parts_[from.part].child(static_cast<uint32_t>(*constant))};
}

bool VariableParts::split(PartId id) {
  const Part part = parts_[id];
  if (part.child_count != 0) return true;
  const uint32_t count = module_.element_count(part.type);
  const Op op = module_[part.type].op;
  if (count == 0 || op == Op::TypeVector || (op != Op::TypeStruct && count > kMaxSplitLength) ||
      parts_.size() > kMaxParts)
    return false;
  parts_[id].first_child = PartId(parts_.size());
  parts_[id].child_count = count;
  for (uint32_t child = 0; child < count; ++child)
    parts_.add({module_.element_type(part.type, child), part.variable, id});
  return true;
}

void VariableParts::visit(Value at, uint32_t loop) {
  const Inst& inst = code_[at];
  switch (inst.op) {
    case Op::Variable:
      pointers_[at.index()] = {parts_.add({module_.pointee(inst.type), at})};
      // Resources cannot be in a phi, so they must not share one with anything.
      for (size_t part = whole(at).index(); part < parts_.size(); ++part)
        if (module_.shape(parts_[PartId(part)].type).holds_handle) split(PartId(part));
      if (inst.operand_count != 0) access(at, at, loop, true);
      return;
    case Op::AccessChain:
    case Op::InBoundsAccessChain:
    case Op::CopyObject: {
      Pointer result = pointer(inst.operand(0));
      if (!result.part) return;
      for (const Value index : inst.operands().subspan(1)) result = descend(result, index);
      pointers_[at.index()] = result;
      return;
    }
    case Op::Load: return access(at, inst.operand(0), loop, false);
    case Op::Store: pin(pointer(inst.operand(1)).part); return access(at, inst.operand(0), loop, true);
    case Op::CopyMemory:
      if (inst.literal_count != 0) break;
      access(at, inst.operand(1), loop, false);
      return access(at, inst.operand(0), loop, true);
    case Op::DebugInfo: return;
    default: break;
  }
  for (const Value operand : inst.operands()) pin(pointer(operand).part);
}

void VariableParts::find_lifetimes() {
  const std::vector<Value> limits = loops_.empty() ? std::vector<Value>() : code_.visibility_limits();
  for (const Access& access : accesses_)
    for_each_leaf(access.pointer.part, [&](PartId id) {
      Part& leaf = parts_[id];
      leaf.dies = access.at;
      if (limits.empty()) return;
      // A first access that writes all of it, in a region around all the others, hides what was there before.
      if (!leaf.born) leaf.born = access.writes && !access.pointer.is_inside ? access.at : leaf.variable;
      if (access.at >= limits[leaf.born.index()]) leaf.born = leaf.variable;
    });

  Table<PartId, Value> last_write(loops_.empty() ? 0 : parts_.size(), Value::local(0));
  for (const Access& access : accesses_) {
    if (!access.writes || access.loop == kNoLoop) continue;
    for_each_leaf(access.pointer.part, [&](PartId id) {
      Part& leaf = parts_[id];
      if (leaf.is_pinned) return;
      const Value known = std::max(leaf.born, std::exchange(last_write[id], access.at));
      for (uint32_t loop = access.loop; loop != kNoLoop && loops_[loop].header >= known; loop = loops_[loop].parent) {
        carried_.emplace_back(loops_[loop].header, id);
        leaf.dies = std::max(leaf.dies, code_[loops_[loop].header].link.previous());
      }
    });
  }
  std::ranges::sort(carried_);
}

}  // namespace tepui::passes
