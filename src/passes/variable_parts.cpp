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
/// A function's phis may have this many operands, and this many more for each of its instructions.
constexpr uint64_t kFreePhiOperands = 8192, kPhiOperandsPerInstruction = 4;
/// Past that, a leaf stays in memory if its phis would have more operands than this for each of its accesses.
constexpr uint64_t kPhiOperandsPerAccess = 32;

/// The constructs of a function.
struct Nesting {
  std::vector<Value> parent;    ///< Of each position.
  std::vector<uint32_t> exits;  ///< At each header.

  explicit Nesting(const ir::Code& code) : parent(code.size()), exits(code.size()) {
    Value open;
    for (const Value at : code.positions()) {
      const Inst& inst = code[at];
      if (inst.op == Op::End) open = parent[inst.link.index()];
      parent[at.index()] = open;
      if (opens_construct(inst.op)) open = at;
      if (inst.op == Op::Exit) ++exits[inst.link.index()];
    }
  }
};

}  // namespace

VariableParts::VariableParts(const ir::Module& module, const ir::Code& code)
    : module_(module), code_(code), pointers_(code.size()) {
  uses_.reserve(code.size() / 2);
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
  pin_if_phis_outgrow_code();
  if (gains()) find_lifetimes();
}

bool VariableParts::gains() const {
  return std::ranges::any_of(parts_, [](const Part& part) { return !part.is_pinned; });
}

void VariableParts::pin(PartId part) {
  if (part) parts_[part].is_pinned = true;
}

inline void VariableParts::access(Value at, Value address, uint32_t loop, bool writes) {
  const Pointer target = pointer(address);
  if (!target.part) return;
  uses_.push_back({at, target, loop, writes});
  // Only its memory operands can make an access to a local variable volatile.
  if (code_[at].literal_count != 0 && ir::sharing_of(module_, code_, code_[at]) == ir::Sharing::Volatile)
    pin(target.part);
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

[[gnu::always_inline]] inline void VariableParts::visit(Value at, uint32_t loop) {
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

/// A switch of N cases that each set one of N variables would get N phis of N operands, and every later stage would
/// take quadratic time on those. So many live variables do not fit in registers anyway.
void VariableParts::pin_if_phis_outgrow_code() {
  const uint64_t allowed = kFreePhiOperands + kPhiOperandsPerInstruction * code_.size();
  if (parts_.size() * code_.size() <= allowed) return;
  if (parts_.size() * std::ranges::count(code_, Op::Exit, &Inst::op) <= allowed) return;

  struct Cost {
    Value last_access, last_write = Value::local(0);
    uint64_t accesses = 0, phi_operands = 0;
  };
  Table<PartId, Cost> costs(parts_.size());
  for (const Use& use : uses_)
    for_each_leaf(use.pointer.part, [&](PartId id) {
      costs[id].last_access = use.at;
      ++costs[id].accesses;
    });
  const Nesting nesting(code_);
  uint64_t total = 0;
  for (const Use& use : uses_) {
    if (!use.writes) continue;
    for_each_leaf(use.pointer.part, [&](PartId id) {
      if (parts_[id].is_pinned) return;
      Cost& cost = costs[id];
      // A write needs a phi at each construct around it that ends before the last access, unless an earlier one did.
      const Value counted = std::exchange(cost.last_write, use.at);
      for (Value around = nesting.parent[use.at.index()];
           around && around >= counted && code_[around].link < cost.last_access;
           around = nesting.parent[around.index()]) {
        cost.phi_operands += nesting.exits[around.index()];
        total += nesting.exits[around.index()];
      }
    });
  }
  if (total <= allowed) return;
  for (size_t index = 0; index < parts_.size(); ++index) {
    const PartId id(index);
    const bool must_be_value = module_.shape(parts_[id].type).holds_handle;
    if (!must_be_value && costs[id].phi_operands > kPhiOperandsPerAccess * costs[id].accesses) pin(id);
  }
}

void VariableParts::find_lifetimes() {
  const std::vector<Value> limits = loops_.empty() ? std::vector<Value>() : code_.visibility_limits();
  for (const Use& use : uses_)
    for_each_leaf(use.pointer.part, [&](PartId id) {
      Part& leaf = parts_[id];
      leaf.dies = use.at;
      if (limits.empty()) return;
      // A first access that writes all of it, in a region around all the others, hides what was there before.
      if (!leaf.born) leaf.born = use.writes && !use.pointer.is_inside ? use.at : leaf.variable;
      if (use.at >= limits[leaf.born.index()]) leaf.born = leaf.variable;
    });

  Table<PartId, Value> last_write(loops_.empty() ? 0 : parts_.size(), Value::local(0));
  for (const Use& use : uses_) {
    if (!use.writes || use.loop == kNoLoop) continue;
    for_each_leaf(use.pointer.part, [&](PartId id) {
      Part& leaf = parts_[id];
      if (leaf.is_pinned) return;
      const Value known = std::max(leaf.born, std::exchange(last_write[id], use.at));
      for (uint32_t loop = use.loop; loop != kNoLoop && loops_[loop].header >= known; loop = loops_[loop].parent) {
        carried_.emplace_back(loops_[loop].header, id);
        leaf.dies = std::max(leaf.dies, code_[loops_[loop].header].link.previous());
      }
    });
  }
  std::ranges::sort(carried_);
}

}  // namespace tepui::passes
