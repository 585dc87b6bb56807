// Splits aggregates and turns local variables into SSA values. Each leaf of variable_parts.hpp becomes one of the
// builder's cells, or a variable of its own if it is pinned. A DebugDeclare becomes a DebugValue at each store. The
// code is simplified on the way. Linear in the code and the phis.
#include <algorithm>

#include "ir/memory.hpp"
#include "ir/rewriter.hpp"
#include "passes/passes.hpp"
#include "passes/variable_parts.hpp"

namespace tepui::passes {
namespace {

using ir::Flags;
using ir::Inst;
using ir::Op;
using ir::Value;

class Promoter {
 public:
  Promoter(ir::Module& module, const ir::Code& code, const VariableParts& parts)
      : module_(module),
        code_(code),
        parts_(parts),
        builder_(module, ir::Builder::Mode::Simplify, code.size() * 3 / 4),
        rewriter_(code, builder_),
        homes_(parts.size()),
        pointers_(code.size()) {}

  ir::Code run() {
    std::vector<std::pair<Value, PartId>> deaths;
    for (size_t index = 0; index < parts_.size(); ++index)
      if (const Part& part = parts_[PartId(index)]; part.dies && !part.is_pinned)
        deaths.emplace_back(part.dies, PartId(index));
    std::ranges::sort(deaths);
    auto death = deaths.begin();
    while (const Value at = rewriter_.next()) {
      for (; death != deaths.end() && death->first < at; ++death)
        if (const ir::Cell cell = homes_[death->second].cell) builder_.release(cell);
      if (!rewrite(at)) rewriter_.copy(at);
    }
    return builder_.finish();
  }

 private:
  /// A pointer to a part that is not pinned, or to one component of it.
  struct Pointer {
    PartId part;
    Value component;
  };
  struct Home {
    ir::Cell cell;
    Value variable;
    std::array<Value, 2> declarations;  // of a whole variable: the first, and the latest
  };

  Pointer pointer(Value old) const { return old.is_local() ? pointers_[old.index()] : Pointer(); }

  bool declare(Value at) {
    const Inst& inst = code_[at];
    const PartId whole = parts_.whole(at);
    if (parts_[whole].is_pinned) return false;
    const ir::Note name = module_.name_note(inst);
    const Flags flags = inst.flags & Flags::RelaxedPrecision;
    parts_.for_each_leaf(whole, [&](PartId id) {
      const ir::Type type = parts_[id].type;
      if (!parts_[id].is_pinned) return void(homes_[id].cell = builder_.add_cell({type, flags, name}));
      const ir::Type pointer = module_.pointer_type(spv::StorageClass::Function, type);
      homes_[id].variable = builder_.emit({Op::Variable, pointer, {}, inst.literals(), inst.flags}, inst.notes);
    });
    pointers_[at.index()] = {whole};
    if (inst.operand_count != 0) store({whole}, inst.operand(0));
    return true;
  }

  bool derive(Value at) {
    const Inst& inst = code_[at];
    Pointer result = pointer(inst.operand(0));
    if (!result.part) return false;
    ir::Values indices = inst.operands().subspan(1);
    for (; !indices.empty() && parts_[result.part].child_count != 0; indices = indices.subspan(1))
      result.part = parts_[result.part].child(
          static_cast<uint32_t>(*VariableParts::known_index(module_, indices[0], parts_[result.part].child_count)));
    if (!parts_[result.part].is_pinned) {
      pointers_[at.index()] = {result.part, indices.empty() ? result.component : rewriter_.map(indices[0])};
      return true;
    }
    std::vector<Value> operands{homes_[result.part].variable};
    for (const Value index : indices) operands.push_back(rewriter_.map(index));
    rewriter_.bind(at, indices.empty()
                           ? operands[0]
                           : builder_.emit(Op::AccessChain, inst.type, operands, {}, inst.flags & ~Flags::Decorated));
    return true;
  }

  Value load(Pointer from) {
    const Part& part = parts_[from.part];
    if (part.is_pinned) return builder_.emit(Op::Load, part.type, {homes_[from.part].variable});
    if (part.child_count == 0) {
      const Value value = builder_.get(homes_[from.part].cell);
      return from.component
                 ? builder_.emit(Op::VectorExtractDynamic, module_.shape(part.type).component, {value, from.component})
                 : value;
    }
    std::vector<Value> elements(part.child_count);
    for (uint32_t index = 0; index < part.child_count; ++index) elements[index] = load({part.child(index)});
    return builder_.emit(Op::CompositeConstruct, part.type, elements);
  }

  void store_leaves(PartId id, Value value) {
    const Part& part = parts_[id];
    if (part.is_pinned) return void(builder_.emit(Op::Store, {}, {homes_[id].variable, value}));
    if (part.child_count == 0) return builder_.set(homes_[id].cell, value);
    for (uint32_t index = 0; index < part.child_count; ++index)
      store_leaves(part.child(index), builder_.extract(value, index));
  }

  void store(Pointer to, Value value) {
    const Part& part = parts_[to.part];
    if (to.component)
      value = builder_.emit(Op::VectorInsertDynamic, part.type, {load({to.part}), value, to.component}, {},
                            code_[part.variable].flags & Flags::RelaxedPrecision);
    store_leaves(to.part, value);
    const auto [first, latest] = homes_[parts_.whole(part.variable)].declarations;
    if (first) describe(first, to.part, value);
    if (latest != first) describe(latest, to.part, value);
  }

  /// Says that a part has a value, if the declaration is of the call that is running here.
  void describe(Value declaration, PartId id, Value value) {
    const Inst& inst = code_[declaration];
    const auto call_at = [&](ir::Location location) {
      return location ? module_.places[location].inlined_at : Value();
    };
    if (call_at(inst.location) != call_at(builder_.location) || module_.shape(parts_[id].type).holds_handle) return;
    std::vector<Value> operands(inst.operands().begin(), inst.operands().end());
    operands[kDeclaredVariable] = value;
    for (; parts_[id].parent; id = parts_[id].parent)
      operands.insert(operands.begin() + inst.operand_count,
                      module_.uint_constant(id.index() - parts_[parts_[id].parent].first_child.index()));
    builder_.emit(Op::DebugInfo, inst.type, operands, {static_cast<uint32_t>(ir::DebugOp::Value)});
  }

  bool rewrite_debug(Value at) {
    const Inst& inst = code_[at];
    const auto is_promoted = [&](Value operand) { return bool(pointer(operand).part); };
    if (std::ranges::none_of(inst.operands(), is_promoted)) return false;
    if (!is_debug(inst, ir::DebugOp::Declare) || std::ranges::count_if(inst.operands(), &Value::is_local) != 1 ||
        inst.operand_count <= kDeclaredVariable || !is_promoted(inst.operand(kDeclaredVariable)))
      return true;
    const Pointer target = pointer(inst.operand(kDeclaredVariable));
    const Part& part = parts_[target.part];
    if (part.parent || target.component) return true;
    auto& [first, latest] = homes_[target.part].declarations;
    latest = at;
    if (!first) first = at;
    if (part.child_count == 0 && part.dies && part.dies > at && !module_.is_undef(load(target)))
      describe(at, target.part, load(target));
    return true;
  }

  Value read(Value old_pointer, ir::Type type) {
    const Pointer from = pointer(old_pointer);
    return from.part ? load(from) : builder_.emit(Op::Load, type, {rewriter_.map(old_pointer)});
  }

  void copy_loop(Value at) {
    const auto& all = parts_.carried();
    std::vector<ir::Cell> carried;
    for (auto entry = std::ranges::lower_bound(all, std::pair(at, PartId(0))); entry != all.end() && entry->first == at;
         ++entry)
      carried.push_back(homes_[entry->second].cell);
    rewriter_.copy_loop(at, carried);
  }

  /// False if it is to be copied as it is.
  bool rewrite(Value at) {
    const Inst& inst = code_[at];
    switch (inst.op) {
      case Op::Variable: return declare(at);
      case Op::AccessChain:
      case Op::InBoundsAccessChain:
      case Op::CopyObject: return derive(at);
      case Op::DebugInfo: return rewrite_debug(at);
      case Op::Loop: copy_loop(at); return true;
      case Op::Load: {
        if (!pointer(inst.operand(0)).part) return false;
        const Value value = load(pointer(inst.operand(0)));
        const bool needs_mark = has(inst.flags, Flags::NonUniform) && !has(builder_[value].flags, Flags::NonUniform);
        rewriter_.bind(at,
                       needs_mark ? builder_.emit(Op::CopyObject, inst.type, {value}, {}, Flags::NonUniform) : value);
        return true;
      }
      case Op::Store:
        if (!pointer(inst.operand(0)).part) return false;
        store(pointer(inst.operand(0)), rewriter_.map(inst.operand(1)));
        return true;
      case Op::CopyMemory:
        if (pointer(inst.operand(0)).part)
          store(pointer(inst.operand(0)), read(inst.operand(1), module_.pointee(code_[inst.operand(0)].type)));
        else if (pointer(inst.operand(1)).part)
          builder_.emit(Op::Store, {}, {rewriter_.map(inst.operand(0)), load(pointer(inst.operand(1)))});
        return pointer(inst.operand(0)).part || pointer(inst.operand(1)).part;
      default: return false;
    }
  }

  static constexpr size_t kDeclaredVariable = 2;  // the operand of DebugDeclare and DebugValue

  ir::Module& module_;
  const ir::Code& code_;
  const VariableParts& parts_;
  ir::Builder builder_;
  ir::Rewriter rewriter_;
  Table<PartId, Home> homes_;
  std::vector<Pointer> pointers_;
};

}  // namespace

bool promote_variables(ir::Module& module, ir::Code& code, const CostModel& /*costs*/) {
  if (!code.contains(Op::Variable)) return false;
  const VariableParts parts(module, code);
  if (!parts.gains()) return false;
  code = Promoter(module, code, parts).run();
  return true;
}

}  // namespace tepui::passes
