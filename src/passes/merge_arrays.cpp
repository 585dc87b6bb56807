// Gives local arrays whose live ranges are disjoint one variable, by a sweep over the ranges in order of their starts.
//
// For SPIR-V only arrays of one type are merged, so no access grows. A flat target splits whole arrays into elements
// and keeps no types in memory, so there the lengths may differ, and the elements need only have the same size.
//
// Run it last: the shared variable is declared at the start, so later passes would take its contents to be carried
// round every loop. Debug information loses the merged variables. O(n log n).
#include <algorithm>
#include <map>
#include <queue>
#include <set>
#include <tuple>

#include "analyses/variable_ranges.hpp"
#include "ir/memory.hpp"
#include "ir/rewriter.hpp"
#include "passes/passes.hpp"

namespace tepui::passes {
namespace {

using ir::Inst;
using ir::Op;
using ir::Type;
using ir::Value;

using StorageId = Handle<struct StorageTag>;

struct Storage {
  Value longest;  ///< Of the arrays in it.
  uint32_t length = 0, members = 0;
  Value variable;  ///< In the new code.
};

/// Counts no further than it takes to pass `enough`.
uint64_t words_in(const ir::Module& module, Type type, uint64_t enough) {
  if (const ir::Shape shape = module.shape(type); shape.length != 0) return shape.length * (shape.bits > 32 ? 2 : 1);
  uint64_t words = 0;
  for (uint32_t i = 0; i < module.element_count(type) && words <= enough; ++i)
    words += words_in(module, module.element_type(type, i), enough - words);
  return std::max<uint64_t>(words, 1);
}

bool is_mergeable_array(const ir::Module& module, const Inst& inst, const CostModel& costs) {
  if (inst.op != Op::Variable || has(inst.flags, ir::Flags::Decorated)) return false;
  const Type type = module.pointee(inst.type);
  return module[type].op == Op::TypeArray && !module.shape(type).holds_handle && module.element_count(type) != 0 &&
         words_in(module, type, costs.unmerged_array_words) > costs.unmerged_array_words;
}

class ArrayMerger {
 public:
  ArrayMerger(ir::Module& module, const ir::Code& code, const CostModel& costs)
      : module_(module), code_(code), costs_(costs), storage_of_(code.size()) {}

  /// Returns whether any arrays share.
  bool assign_storage() {
    std::vector<std::pair<analyses::LiveRange, Value>> arrays;
    for (const analyses::VariableRange& range : analyses::find_variable_ranges(module_, code_))
      if (!range.escapes && !range.whole().empty() && is_mergeable_array(module_, code_[range.variable], costs_))
        arrays.emplace_back(range.whole(), range.variable);
    std::ranges::stable_sort(arrays, {}, [](const auto& array) { return array.first.first; });

    using Ending = std::pair<uint32_t, StorageId>;
    std::priority_queue<Ending, std::vector<Ending>, std::greater<>> busy;
    std::map<Family, std::set<std::pair<uint32_t, StorageId>>> free;  // by length
    for (const auto& [range, array] : arrays) {
      for (; !busy.empty() && busy.top().first < range.first; busy.pop()) {
        const Storage& storage = storages_[busy.top().second];
        free[family(storage.longest)].emplace(storage.length, busy.top().second);
      }
      // The shortest that is long enough, or else the longest.
      const uint32_t length = module_.element_count(type_of(array));
      auto& candidates = free[family(array)];
      auto best = candidates.lower_bound({length, StorageId(0)});
      if (best == candidates.end() && !candidates.empty()) --best;
      const StorageId id = best == candidates.end() ? storages_.add({}) : candidates.extract(best).value().second;
      if (length > storages_[id].length) storages_[id] = {array, length, storages_[id].members};
      ++storages_[id].members;
      storage_of_[array.index()] = id;
      busy.emplace(range.last, id);
    }
    return storages_.size() < arrays.size();
  }

  ir::Code rewrite() {
    ir::Builder builder(module_, ir::Builder::Mode::Verbatim, code_.size());
    ir::Rewriter rewriter(code_, builder);
    Value at = rewriter.next();
    for (; code_[at].op == Op::FunctionParameter; at = rewriter.next()) rewriter.copy(at);
    for (Storage& storage : storages_) {
      const Inst& like = code_[storage.longest];
      if (storage.members > 1)
        storage.variable = builder.emit({Op::Variable, like.type, {}, like.literals(), like.flags}, like.notes);
    }
    for (; at; at = rewriter.next()) {
      const Inst& inst = code_[at];
      const auto is_shared = [&](Value pointer) { return bool(shared_variable(pointer)); };
      if (inst.op == Op::Variable && is_shared(at)) {
        rewriter.bind(at, shared_variable(at));
        if (inst.operand_count != 0) store(builder, shared_variable(at), inst.operand(0));
      } else if (std::ranges::none_of(inst.operands(), is_shared)) {
        rewriter.copy(at);
      } else if (inst.op == Op::Load) {
        rewriter.bind(at, load(builder, rewriter.map(inst.operand(0)), inst));
      } else if (inst.op == Op::Store) {
        store(builder, rewriter.map(inst.operand(0)), rewriter.map(inst.operand(1)));
      } else if (ir::is_access_chain(inst.op)) {
        rewriter.bind(at, builder.access_chain(rewriter.map(inst.operands())));
      }
    }
    return builder.finish();
  }

 private:
  /// Arrays may share only within one.
  using Family = std::pair<Type, ir::Flags>;

  Type type_of(Value array) const { return module_.pointee(code_[array].type); }

  Family family(Value array) {
    if (!costs_.flat) return {type_of(array), code_[array].flags};
    const Type element = module_.element_type(type_of(array), 0);
    const ir::Shape shape = module_.shape(element);
    return {shape.bits == 32 ? module_.vector_type(module_.int_type(32), shape.length) : element, ir::Flags::None};
  }

  Value shared_variable(Value pointer) const {
    const Value root = ir::root_of(code_, pointer);
    return root.is_local() && storage_of_[root.index()] ? storages_[storage_of_[root.index()]].variable : Value();
  }

  Value load(ir::Builder& builder, Value pointer, const Inst& like) {
    const Type held = module_.pointee(builder.type_of(pointer));
    if (held == like.type) return builder.emit({Op::Load, held, {pointer}, {}, like.flags}, like.notes);
    if (module_[held].op != Op::TypeArray)
      return builder.emit(Op::Bitcast, like.type, {builder.emit(Op::Load, held, {pointer})});
    std::vector<Value> elements(module_.element_count(like.type));
    for (uint32_t i = 0; i < elements.size(); ++i)
      elements[i] = load(builder, builder.access_chain({pointer, module_.uint_constant(i)}),
                         {.type = module_.element_type(like.type, i)});
    return builder.emit(Op::CompositeConstruct, like.type, elements);
  }

  void store(ir::Builder& builder, Value pointer, Value value) {
    const Type held = module_.pointee(builder.type_of(pointer)), type = builder.type_of(value);
    if (held == type || module_[held].op != Op::TypeArray) {
      builder.emit(Op::Store, {}, {pointer, held == type ? value : builder.emit(Op::Bitcast, held, {value})});
      return;
    }
    for (uint32_t i = 0; i < module_.element_count(type); ++i)
      store(builder, builder.access_chain({pointer, module_.uint_constant(i)}), builder.extract(value, i));
  }

  ir::Module& module_;
  const ir::Code& code_;
  const CostModel& costs_;
  Table<StorageId, Storage> storages_;
  std::vector<StorageId> storage_of_;
};

}  // namespace

bool merge_arrays(ir::Module& module, ir::Code& code, const CostModel& costs) {
  if (std::ranges::count_if(code, [&](const Inst& inst) { return is_mergeable_array(module, inst, costs); }) < 2)
    return false;
  ArrayMerger merger(module, code, costs);
  if (!merger.assign_storage()) return false;
  code = merger.rewrite();
  return true;
}

}  // namespace tepui::passes
