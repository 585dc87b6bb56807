// Gives local arrays whose live ranges are disjoint one variable. It is a linear scan, as for registers: the ranges are
// taken in order of their starts, and each array gets a storage whose last tenant has died, or else a new one.
//
//   float a[8]    ######              storage 0, which ends up with 16 elements
//   float b[4]       ########         storage 1
//   float c[16]           #######     storage 0 again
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
  Value longest_array;  ///< Of its tenants. The shared variable has this one's type.
  uint32_t length = 0;
  uint32_t tenant_count = 0;
};

struct StoragePlan {
  Table<StorageId, Storage> storages;
  std::vector<StorageId> storage_of;  ///< By the position of an array's Variable. None for anything else.

  bool shares_any() const {
    return std::ranges::any_of(storages, [](const Storage& storage) { return storage.tenant_count > 1; });
  }
};

/// Counts no further than it takes to pass `enough`.
uint64_t words_in(const ir::Module& module, Type type, uint64_t enough) {
  const ir::Shape shape = module.shape(type);
  const uint64_t words_per_component = shape.bits > 32 ? 2 : 1;
  if (shape.length != 0) return shape.length * words_per_component;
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

class StoragePlanner {
 public:
  StoragePlanner(ir::Module& module, const ir::Code& code, const CostModel& costs)
      : module_(module), code_(code), costs_(costs), plan_{.storage_of = std::vector<StorageId>(code.size())} {}

  StoragePlan run() {
    for (const Array& array : arrays_by_start()) {
      free_storages_before(array.range.first);
      const uint32_t length = module_.element_count(type_of(array.variable));
      const StorageId id = take_storage(family_of(array.variable), length);
      Storage& storage = plan_.storages[id];
      if (length > storage.length) {
        storage.longest_array = array.variable;
        storage.length = length;
      }
      ++storage.tenant_count;
      plan_.storage_of[array.variable.index()] = id;
      occupied_.push({.last_position = array.range.last, .id = id});
    }
    return std::move(plan_);
  }

 private:
  struct Array {
    Value variable;
    analyses::LiveRange range;
  };
  /// Arrays may share only within one family.
  struct Family {
    Type type;
    ir::Flags flags = ir::Flags::None;
    auto operator<=>(const Family&) const = default;
  };
  struct Occupied {
    uint32_t last_position;
    StorageId id;
    auto operator<=>(const Occupied&) const = default;
  };
  struct Vacant {
    uint32_t length;
    StorageId id;
    auto operator<=>(const Vacant&) const = default;
  };

  Type type_of(Value array) const { return module_.pointee(code_[array].type); }

  std::vector<Array> arrays_by_start() const {
    std::vector<Array> arrays;
    for (const analyses::VariableRange& found : analyses::find_variable_ranges(module_, code_))
      if (!found.escapes && !found.whole().empty() && is_mergeable_array(module_, code_[found.variable], costs_))
        arrays.push_back({.variable = found.variable, .range = found.whole()});
    std::ranges::stable_sort(arrays, {}, [](const Array& array) { return array.range.first; });
    return arrays;
  }

  Family family_of(Value array) {
    if (!costs_.flat) return {.type = type_of(array), .flags = code_[array].flags};
    // Elements with as many 32-bit components can be cast to each other.
    const Type element = module_.element_type(type_of(array), 0);
    const ir::Shape shape = module_.shape(element);
    return {.type = shape.bits == 32 ? module_.vector_type(module_.int_type(32), shape.length) : element};
  }

  void free_storages_before(uint32_t position) {
    while (!occupied_.empty() && occupied_.top().last_position < position) {
      const StorageId id = occupied_.top().id;
      occupied_.pop();
      const Storage& storage = plan_.storages[id];
      vacant_[family_of(storage.longest_array)].insert({.length = storage.length, .id = id});
    }
  }

  /// The shortest vacant one that is long enough, or else the longest, which has to grow the least.
  StorageId take_storage(Family family, uint32_t length) {
    std::set<Vacant>& candidates = vacant_[family];
    if (candidates.empty()) return plan_.storages.add({});
    auto best = candidates.lower_bound({.length = length, .id = StorageId(0)});
    if (best == candidates.end()) --best;
    const StorageId id = best->id;
    candidates.erase(best);
    return id;
  }

  ir::Module& module_;
  const ir::Code& code_;
  const CostModel& costs_;
  StoragePlan plan_;
  /// The one that comes free soonest is on top.
  std::priority_queue<Occupied, std::vector<Occupied>, std::greater<>> occupied_;
  std::map<Family, std::set<Vacant>> vacant_;
};

/// Declares a variable for each storage with several tenants, and turns their accesses to it.
class ArrayRewriter {
 public:
  ArrayRewriter(ir::Module& module, const ir::Code& code, const StoragePlan& plan)
      : module_(module),
        code_(code),
        plan_(plan),
        builder_(module, ir::Builder::Mode::Verbatim, code.size()),
        rewriter_(code, builder_) {}

  ir::Code run() {
    Value at = rewriter_.next();
    for (; code_[at].op == Op::FunctionParameter; at = rewriter_.next()) rewriter_.copy(at);
    for (const Storage& storage : plan_.storages)
      variables_.push_back(storage.tenant_count > 1 ? declare_like(code_[storage.longest_array]) : Value());
    for (; at; at = rewriter_.next()) rewrite(at);
    return builder_.finish();
  }

 private:
  Value declare_like(const Inst& array) {
    return builder_.emit({.op = Op::Variable, .type = array.type, .literals = array.literals(), .flags = array.flags},
                         array.notes);
  }

  /// The new variable that a pointer of the old code leads into, if its array is merged.
  Value shared_variable(Value pointer) const {
    const Value root = ir::root_of(code_, pointer);
    if (!root.is_local() || !plan_.storage_of[root.index()]) return {};
    return variables_[plan_.storage_of[root.index()]];
  }

  /// A merged array does not escape, so any use of it that is not handled here is debug information, and is dropped.
  void rewrite(Value at) {
    const Inst& inst = code_[at];
    const auto is_shared = [&](Value pointer) { return bool(shared_variable(pointer)); };
    if (inst.op == Op::Variable && is_shared(at)) {
      rewriter_.bind(at, shared_variable(at));
      const bool has_initializer = inst.operand_count != 0;
      if (has_initializer) store(shared_variable(at), inst.operand(0));
    } else if (std::ranges::none_of(inst.operands(), is_shared)) {
      rewriter_.copy(at);
    } else if (inst.op == Op::Load) {
      rewriter_.bind(at, load(rewriter_.map(inst.operand(0)), inst));
    } else if (inst.op == Op::Store) {
      store(rewriter_.map(inst.operand(0)), rewriter_.map(inst.operand(1)));
    } else if (ir::is_access_chain(inst.op)) {
      rewriter_.bind(at, builder_.access_chain(rewriter_.map(inst.operands())));
    }
  }

  Value element_pointer(Value array, uint32_t index) {
    return builder_.access_chain({array, module_.uint_constant(index)});
  }

  // The shared variable may have another type than the array did. An element is then cast, and a whole array is loaded
  // or stored element by element.

  Value load(Value pointer, const Inst& like) {
    const Type held = module_.pointee(builder_.type_of(pointer));
    if (held == like.type)
      return builder_.emit({.op = Op::Load, .type = held, .operands = {pointer}, .flags = like.flags}, like.notes);
    if (module_[held].op != Op::TypeArray)
      return builder_.emit(Op::Bitcast, like.type, {builder_.emit(Op::Load, held, {pointer})});
    std::vector<Value> elements(module_.element_count(like.type));
    for (uint32_t i = 0; i < elements.size(); ++i)
      elements[i] = load(element_pointer(pointer, i), {.type = module_.element_type(like.type, i)});
    return builder_.emit(Op::CompositeConstruct, like.type, elements);
  }

  void store(Value pointer, Value value) {
    const Type held = module_.pointee(builder_.type_of(pointer)), type = builder_.type_of(value);
    if (held == type) {
      builder_.emit(Op::Store, {}, {pointer, value});
    } else if (module_[held].op != Op::TypeArray) {
      builder_.emit(Op::Store, {}, {pointer, builder_.emit(Op::Bitcast, held, {value})});
    } else {
      for (uint32_t i = 0; i < module_.element_count(type); ++i)
        store(element_pointer(pointer, i), builder_.extract(value, i));
    }
  }

  ir::Module& module_;
  const ir::Code& code_;
  const StoragePlan& plan_;
  ir::Builder builder_;
  ir::Rewriter rewriter_;
  Table<StorageId, Value> variables_;  ///< In the new code. None for a storage with one tenant.
};

}  // namespace

bool merge_arrays(ir::Module& module, ir::Code& code, const CostModel& costs) {
  size_t arrays = 0;
  for (Value at = code.find(Op::Variable); at; at = code.find(Op::Variable, at.next()))
    arrays += is_mergeable_array(module, code[at], costs) ? 1 : 0;
  if (arrays < 2) return false;
  const StoragePlan plan = StoragePlanner(module, code, costs).run();
  if (!plan.shares_any()) return false;
  code = ArrayRewriter(module, code, plan).run();
  return true;
}

}  // namespace tepui::passes
