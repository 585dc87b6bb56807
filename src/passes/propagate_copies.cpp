// Copy propagation of arrays and structs. A local variable that is written once, whole, and then only read is replaced
// by where its value came from: a table for a constant, or the memory that it was loaded from, if that cannot change
// while the copy is in use. Front ends make such copies to index a value or to pass it. For an image that atomics go
// to, this is what makes the code legal. Linear.
#include <algorithm>

#include "ir/memory.hpp"
#include "ir/rewriter.hpp"
#include "passes/passes.hpp"

namespace tepui::passes {
namespace {

using ir::Inst;
using ir::Op;
using ir::Value;

class CopyPropagator {
 public:
  CopyPropagator(ir::Module& module, const ir::Code& code) : module_(module), code_(code), variable_at_(code.size()) {}

  bool choose() {
    survey();
    const std::vector<Value> limits = code_.visibility_limits();
    bool found = false;
    for (Variable& variable : variables_) {
      variable.is_copy = !variable.is_original && is_copy(variable, limits);
      found |= variable.is_copy;
    }
    return found;
  }

  ir::Code rewrite() {
    ir::Builder builder(module_, ir::Builder::Mode::Simplify, code_.size());
    ir::Rewriter rewriter(code_, builder);
    while (const Value at = rewriter.next()) {
      const Inst& inst = code_[at];
      const auto is_replaced = [&](Value pointer) { return variable_of(pointer) && variable_of(pointer)->is_copy; };
      if (inst.op == Op::Variable && is_replaced(at)) {
        if (inst.operand_count != 0) rewriter.bind(at, module_.constant_table(inst.operand(0)));
      } else if (std::ranges::none_of(inst.operands(), is_replaced)) {
        rewriter.copy(at);
      } else if (inst.op == Op::Store) {
        rewriter.bind(inst.operand(0), source(builder, rewriter, inst.operand(1)));
      } else if (inst.op == Op::Load || inst.op == Op::ImageTexelPointer) {
        rewriter.copy(at);
      } else if (inst.op != Op::DebugInfo) {
        rewriter.bind(at, builder.access_chain(rewriter.map(inst.operands()), inst.flags & ir::Flags::NonUniform));
      }
    }
    return builder.finish();
  }

 private:
  struct Variable {
    Value at;
    std::vector<Value> writes;
    Value first_read, last_read;  // the last is extended to the end of the loops that began after the first write
    bool escapes = false, reads_aggregates = false, is_copy = false, is_original = false;
  };

  Variable* variable_of(Value pointer) {
    const Value root = ir::root_of(code_, pointer);
    return root.is_local() && code_[root].op == Op::Variable ? &variables_[variable_at_[root.index()]] : nullptr;
  }

  void survey() {
    std::vector<Value> loops;
    for (const Value at : code_.positions()) {
      const Inst& inst = code_[at];
      if (inst.op == Op::Loop) loops.push_back(at);
      if (inst.op == Op::Repeat) {
        for (const Value phi : code_.phis(inst.link))
          if (Variable* variable = variable_of(code_[phi].operand(1))) variable->escapes = true;
        loops.pop_back();
      }
      if (inst.op == Op::Variable) {
        variable_at_[at.index()] = static_cast<uint32_t>(variables_.size());
        variables_.push_back({at, std::vector(inst.operand_count, at)});
      }
      for (size_t index = 0; index < inst.operand_count && inst.op != Op::DebugInfo; ++index) {
        Variable* variable = inst.operand(index) < at ? variable_of(inst.operand(index)) : nullptr;
        if (!variable) continue;
        if (inst.op == Op::Store && index == 0) {
          variable->writes.push_back(at);
          if (variable->writes.size() == 1 && inst.operand(0) == variable->at) continue;
        }
        variable->escapes |= inst.op != Op::Load && inst.op != Op::Store
                                 ? !ir::is_access_chain(inst.op) && inst.op != Op::ImageTexelPointer
                                 : index != 0 || inst.literal_count != 0;
        variable->reads_aggregates |=
            inst.op == Op::Load && module_.shape(inst.type).length == 0 && module_[inst.type].op != Op::TypeMatrix;
        variable->first_read = std::min(variable->first_read, at);
        const auto loop = variable->writes.empty() ? loops.end() : std::ranges::upper_bound(loops, variable->writes[0]);
        variable->last_read = loop == loops.end() ? at : code_[*loop].link;
      }
    }
  }

  /// The Load that a value is all or a part of, if there is one. `is_same_type` says whether its layout was kept.
  Value origin(Value value, bool& is_same_type) const {
    for (int steps = 0; steps < 3 && value.is_local() && code_[value].op != Op::Load; ++steps) {
      if (code_[value].op != Op::CopyLogical && code_[value].op != Op::CompositeExtract) break;
      is_same_type &= code_[value].op != Op::CopyLogical;
      value = code_[value].operand(0);
    }
    return value.is_local() && code_[value].op == Op::Load && code_[value].literal_count == 0 ? value : Value();
  }

  bool is_copy(const Variable& variable, const std::vector<Value>& limits) {
    if (variable.escapes || variable.writes.size() != 1 || !variable.first_read) return false;
    const Value write = variable.writes[0];
    const Inst& store = code_[write];
    if ((store.op == Op::Store && store.operand(0) != variable.at) || variable.first_read < write ||
        variable.last_read >= limits[write.index()])
      return false;
    const Value value = store.operands().back();
    if (module_.is_constant(value)) return true;
    bool is_same_type = true;
    const Value load = origin(value, is_same_type);
    if (!load || (!is_same_type && variable.reads_aggregates)) return false;
    const Value address = code_[load].operand(0);
    const spv::StorageClass storage = module_.storage_class(ir::definition(module_, code_, address).type);
    if (storage == spv::StorageClass::UniformConstant) return true;  // even a coherent image's descriptor is constant
    // Some inputs cannot be indexed dynamically.
    if (ir::is_read_only(module_, code_, address)) return storage != spv::StorageClass::Input;
    Variable* original = variable_of(address);
    if (!original || original->escapes || original == &variable || !is_same_type) return false;
    // A loop that began after the load runs all of its writes before the copy's last read.
    Value until = variable.last_read;
    if (limits[load.index()] != limits[write.index()]) until = limits[load.index()];
    const auto next_write = std::ranges::upper_bound(original->writes, load);
    // A copy of a copy waits for the next round, when it is known what the first one stands for.
    if (original->is_copy || (next_write != original->writes.end() && *next_write <= until)) return false;
    return original->is_original = true;
  }

  /// A new pointer to where the old `value` came from.
  Value source(ir::Builder& builder, ir::Rewriter& rewriter, Value value) {
    if (value.is_global()) return module_.constant_table(value);
    const Inst& inst = code_[value];
    if (inst.op == Op::Load) return rewriter.map(inst.operand(0));
    std::vector<Value> operands{source(builder, rewriter, inst.operand(0))};
    for (const uint32_t index : inst.literals()) operands.push_back(module_.uint_constant(index));
    return builder.access_chain(operands);
  }

  ir::Module& module_;
  const ir::Code& code_;
  std::vector<Variable> variables_;
  std::vector<uint32_t> variable_at_;
};

}  // namespace

bool propagate_copies(ir::Module& module, ir::Code& code, const CostModel& /*costs*/) {
  const auto fills_variable = [&](const Inst& inst) {
    if (inst.op == Op::Variable) return inst.operand_count != 0;
    return inst.op == Op::Store && inst.operand(0).is_local() && code[inst.operand(0)].op == Op::Variable;
  };
  if (!code.contains(Op::Variable) || std::ranges::none_of(code, fills_variable)) return false;
  CopyPropagator propagator(module, code);
  if (!propagator.choose()) return false;
  code = propagator.rewrite();
  return true;
}

}  // namespace tepui::passes
