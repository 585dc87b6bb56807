// Replaces a load by what was last loaded from or stored to the same pointer, and removes a store that is overwritten
// before anything can read it.
//
// Memory falls into groups that cannot overlap: each variable is one, but all buffers that are not Restrict are one
// together, since one buffer may be bound twice. Within a variable, constant indices tell accesses apart. Barriers,
// atomics, calls and unknown instructions read and write every group but the local variables that do not escape.
// Coherent and volatile memory is left alone, and a fragment shader's stores to buffers are not forwarded. Works in
// place; each query looks at a bounded number of stores.
#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "ir/effects.hpp"
#include "passes/passes.hpp"

namespace tepui::passes {
namespace {

using ir::Inst;
using ir::Op;
using ir::Trait;
using ir::Value;
using spv::StorageClass;

constexpr ptrdiff_t kMaxStoresPassed = 24;

using GroupId = Handle<struct GroupTag>;
constexpr GroupId kBuffers(0), kWorkgroupBlocks(1);

/// Those of the ascending `positions` that lie between `from` and `to`.
std::span<const Value> between(const std::vector<Value>& positions, Value from, Value to) {
  const auto first = std::ranges::upper_bound(positions, from);
  return {first, std::lower_bound(first, positions.end(), to)};
}

class MemoryForwarder {
 public:
  MemoryForwarder(ir::Module& module, ir::Code& code)
      : module_(module), code_(code), local_pointers_(code.size()), groups_(2) {}

  bool run() {
    if (!survey()) return false;
    limits_ = code_.visibility_limits();
    previous_.resize(code_.size());
    for (const Value at : code_.positions()) {
      const Inst& inst = code_[at];
      if (inst.op == Op::Loop) loops_.push_back(at);
      if (inst.op == Op::Repeat) loops_.pop_back();
      if (is(inst.op, Trait::Terminator) && inst.op != Op::Unreachable) note_terminator(at);
      if (is_tracked(inst)) visit(at);
    }
    if (changed_) code_.compact();
    return changed_;
  }

 private:
  struct Pointer {
    GroupId group;  // of a variable
    Value last_access;
    bool is_seen = false;
  };
  struct Group {
    std::vector<Value> loads, stores;
    bool is_shared = true;
  };

  Pointer& pointer(Value value) { return value.is_local() ? local_pointers_[value.index()] : global_pointers_[value]; }
  const Inst& definition(Value value) const { return ir::definition(module_, code_, value); }

  /// None for a pointer that may point anywhere.
  GroupId group_of(Value address) {
    const Value root = ir::root_of(code_, address);
    const Inst& variable = definition(root);
    const StorageClass storage = module_.storage_class(variable.type);
    if (storage == StorageClass::PhysicalStorageBuffer) return kBuffers;
    if (variable.op != Op::Variable) return {};
    GroupId& group = pointer(root).group;
    if (group) return group;
    const bool is_buffer = storage == StorageClass::StorageBuffer || storage == StorageClass::Uniform;
    if (is_buffer && !module_.decoration(variable, spv::Decoration::Restrict)) return group = kBuffers;
    if (storage == StorageClass::Workgroup &&
        module_.decoration(module_[module_.pointee(variable.type)], spv::Decoration::Block))
      return group = kWorkgroupBlocks;
    return group = groups_.add({.is_shared = root.is_global()});
  }

  bool is_tracked(const Inst& inst) {
    if ((inst.op != Op::Load && inst.op != Op::Store) || !ir::is_plain_access(inst.literals())) return false;
    const Value root = ir::root_of(code_, inst.operand(0));
    if (root.is_global() && (module_.is_read_only(root) || module_.sharing(root) != ir::Sharing::None)) return false;
    return ir::sharing_of(module_, code_, inst) == ir::Sharing::None &&
           !has(definition(root).flags, root.is_local() ? ir::Flags::Decorated : ir::Flags::None) && group_of(root);
  }

  /// Returns whether any pointer is accessed twice.
  bool survey() {
    bool repeats = false;
    for (const Value at : code_.positions()) {
      const Inst& inst = code_[at];
      if (is(inst.op, Trait::Pure | Trait::Control) &&
          (!inst.type || !module_.shape(inst.type).is_handle || ir::is_access_chain(inst.op)))
        continue;
      if (inst.op == Op::DebugInfo || (inst.op == Op::Load && ir::may_move(module_, code_, inst))) continue;
      const bool tracked = is_tracked(inst);
      if (tracked) {
        Group& group = groups_[group_of(inst.operand(0))];
        (inst.op == Op::Load ? group.loads : group.stores).push_back(at);
        repeats |= std::exchange(pointer(inst.operand(0)).is_seen, true);
      } else if (is(inst.op, Trait::Reads | Trait::Writes)) {
        // Reading coherent memory may be how an invocation learns that others have written.
        const bool only_reads = inst.op == Op::ImageRead || inst.op == Op::CooperativeMatrixLoadKHR;
        (only_reads ? unknown_reads_ : barriers_).push_back(at);
      }
      for (const Value operand : inst.operands().subspan(tracked ? 1 : 0))
        if (const Value root = ir::root_of(code_, operand); root.is_local() && code_[root].op == Op::Variable)
          groups_[group_of(root)].is_shared = true;
    }
    return repeats;
  }

  /// As a value plus a constant.
  std::pair<Value, uint64_t> split_index(Value index) const {
    if (const std::optional<uint64_t> constant = module_.scalar_bits(index)) return {{}, *constant};
    const Inst& inst = definition(index);
    const std::optional<uint64_t> offset = inst.op == Op::IAdd ? module_.scalar_bits(inst.operand(1)) : std::nullopt;
    // A large offset may wrap around once it is scaled to bytes.
    return offset && *offset <= UINT16_MAX ? std::pair(inst.operand(0), *offset) : std::pair(index, uint64_t{0});
  }

  bool may_overlap(Value a, Value b) const {
    const Inst& first = definition(a);
    const Inst& second = definition(b);
    if (!ir::is_access_chain(first.op) || !ir::is_access_chain(second.op) || first.operand(0) != second.operand(0))
      return true;
    const bool is_descriptor_array = first.operand(0).is_global() &&
                                     module_[module_.pointee(module_[first.operand(0)].type)].op != Op::TypeStruct &&
                                     module_.decoration(module_[first.operand(0)], spv::Decoration::Binding);
    for (size_t position = is_descriptor_array ? 2 : 1; position < std::min(first.operand_count, second.operand_count);
         ++position) {
      if (is_descriptor_array && first.operand(1) != second.operand(1)) break;
      const auto [base, offset] = split_index(first.operand(position));
      const auto [other_base, other_offset] = split_index(second.operand(position));
      if (base == other_base && offset != other_offset) return false;
    }
    return true;
  }

  bool any_overlaps(std::span<const Value> accesses, Value address) const {
    return std::ssize(accesses) > kMaxStoresPassed || std::ranges::any_of(accesses, [&](Value access) {
             return (code_[access].op == Op::Load || code_[access].op == Op::Store) &&
                    may_overlap(code_[access].operand(0), address);
           });
  }

  bool is_unchanged(const Group& group, Value address, Value from, Value at) const {
    // In a loop that began since, all of the body has run before the later iterations.
    const auto loop = std::ranges::upper_bound(loops_, from);
    const Value to = loop == loops_.end() ? at : code_[*loop].link;
    return (!group.is_shared || between(barriers_, from, to).empty()) &&
           !any_overlaps(between(group.stores, from, to), address);
  }

  /// A helper invocation's store to a buffer does nothing, and what it then loads can reach a derivative.
  bool may_be_dropped(const Inst& access) {
    if (access.op != Op::Store) return false;
    const StorageClass storage = module_.storage_class(definition(access.operand(0)).type);
    if (storage != StorageClass::StorageBuffer && storage != StorageClass::Uniform &&
        storage != StorageClass::PhysicalStorageBuffer)
      return false;
    if (!has_helpers_) {
      has_helpers_ = std::ranges::any_of(module_.preamble, [](const Inst& inst) {
        return inst.op == Op::EntryPoint && spv::ExecutionModel(inst.literal(0)) == spv::ExecutionModel::Fragment;
      });
    }
    return *has_helpers_;
  }

  void note_terminator(Value at) {
    const Value target = code_[at].link ? code_[at].link : Value::local(0);
    while (!escapes_.empty() && escapes_.back().second >= target) escapes_.pop_back();
    escapes_.emplace_back(at, target);
  }

  /// Whether all that ran `from` gets here without having read what it wrote.
  bool is_unread(const Group& group, Value address, Value from, Value at) const {
    const auto escape = std::ranges::upper_bound(escapes_, from, {}, &std::pair<Value, Value>::first);
    if (limits_[from.index()] != limits_[at.index()] || (escape != escapes_.end() && escape->second <= from))
      return false;
    if (group.is_shared && !(between(barriers_, from, at).empty() && between(unknown_reads_, from, at).empty()))
      return false;
    return !any_overlaps(between(group.loads, from, at), address);
  }

  void visit(Value at) {
    Inst& inst = code_[at];
    const Value address = inst.operand(0);
    const Group& group = groups_[group_of(address)];
    Value& last = pointer(address).last_access;
    while (last && (at >= limits_[last.index()] || code_[last].op == Op::Nop)) last = previous_[last.index()];
    if (last && inst.op == Op::Load && ir::may_forward(module_, code_, code_[last], inst) &&
        !may_be_dropped(code_[last]) && is_unchanged(group, address, last, at)) {
      inst.op = Op::CopyObject;
      inst.operands()[0] = code_[last].op == Op::Store ? code_[last].operand(1) : last;
      inst.literal_count = 0;
      inst.flags = inst.flags & ir::Flags::NonUniform;
      changed_ = true;
      return;
    }
    if (last && inst.op == Op::Store && code_[last].op == Op::Store && is_unread(group, address, last, at)) {
      code_[last].op = Op::Nop;
      changed_ = true;
    }
    previous_[at.index()] = std::exchange(last, at);
  }

  ir::Module& module_;
  ir::Code& code_;
  std::vector<Pointer> local_pointers_;
  std::map<Value, Pointer> global_pointers_;  // only this function's, since a module may have thousands of functions
  Table<GroupId, Group> groups_;
  std::vector<Value> barriers_, unknown_reads_, loops_, limits_, previous_;
  /// (position, target) of terminators, both ascending: the first one after a position has the outermost target since.
  std::vector<std::pair<Value, Value>> escapes_;
  std::optional<bool> has_helpers_;  // found when first needed
  bool changed_ = false;
};

}  // namespace

bool forward_memory(ir::Module& module, ir::Code& code, const CostModel& /*costs*/) {
  return MemoryForwarder(module, code).run();
}

}  // namespace tepui::passes
