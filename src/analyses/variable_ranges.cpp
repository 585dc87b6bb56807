#include "analyses/variable_ranges.hpp"

#include "analyses/control_flow_graph.hpp"
#include "ir/memory.hpp"

namespace tepui::analyses {
namespace {

using ir::Op;
using ir::Value;

constexpr uint32_t kUnknown = UINT32_MAX;

/// Follows the pointers into a function's variables, and lists what is done through them.
class AccessFinder {
 public:
  AccessFinder(const ir::Module& module, const ir::Code& code) : module_(module), code_(code), pointers_(code.size()) {
    for (const Value at : code.positions()) visit(at);
  }

  std::vector<VariableRange> variables;  ///< With their ranges still empty.
  /// The components of all variables are numbered consecutively, in the order of the variables.
  std::vector<StorageAccess> accesses;
  uint32_t component_count = 0;

 private:
  struct Pointer {
    uint32_t variable = kUnknown;   ///< In `variables`.
    uint32_t first_component = 0;   ///< The number of the variable's first.
    uint32_t component = kUnknown;  ///< Within the variable, if it points to one that is known.
    bool is_element = false;        ///< A store through it replaces no component in full.
  };

  Pointer pointer(Value value) const { return value.is_local() ? pointers_[value.index()] : Pointer(); }

  void visit(Value at) {
    const ir::Inst& inst = code_[at];
    const bool is_plain_access = (inst.op == Op::Load || inst.op == Op::Store) && ir::is_plain_access(inst.literals());
    if (inst.op == Op::Variable) {
      declare(at);
    } else if (ir::is_access_chain(inst.op)) {
      pointers_[at.index()] = follow(inst);
    } else if (is_plain_access) {
      add_accesses(at, inst.operand(0), inst.op == Op::Load ? StorageAccess::Kind::Read : StorageAccess::Kind::Write);
      mark_escaped(inst.operands().subspan(1));
    } else if (inst.op == Op::Repeat) {
      // What the loop's phis get from this edge had not been seen when they were visited.
      for (const Value phi : code_.phis(inst.link)) mark_escaped(code_[phi].operands());
    } else if (inst.op != Op::DebugInfo) {
      mark_escaped(inst.operands());
    }
  }

  void declare(Value at) {
    ir::Type element = module_.pointee(code_[at].type);
    while (module_[element].op == Op::TypeArray || module_[element].op == Op::TypeMatrix)
      element = module_.element_type(element, 0);
    const uint32_t length = std::max<uint32_t>(module_.shape(element).length, 1);

    pointers_[at.index()] = {.variable = static_cast<uint32_t>(variables.size()), .first_component = component_count};
    variables.push_back({.variable = at});
    for (uint32_t component = 0; component < length; ++component) variables.back().components.push_back({});
    component_count += length;

    const bool has_initializer = code_[at].operand_count != 0;
    add_accesses(at, at, has_initializer ? StorageAccess::Kind::Write : StorageAccess::Kind::Forget);
  }

  Pointer follow(const ir::Inst& chain) const {
    Pointer result = pointer(chain.operand(0));
    if (result.variable == kUnknown) return result;
    // A vector in a struct has no components of its own: the whole struct is one.
    const bool has_components = variables[result.variable].components.size() > 1;
    ir::Type type = module_.pointee(code_[chain.operand(0)].type);
    for (const Value index : chain.operands().subspan(1)) {
      const uint64_t constant = module_.scalar_bits(index).value_or(kUnknown);
      if (has_components && module_[type].op == Op::TypeVector && constant < module_.element_count(type))
        result.component = static_cast<uint32_t>(constant);
      else
        result.is_element = true;
      type = module_.element_type(type, static_cast<uint32_t>(constant));
    }
    return result;
  }

  void add_accesses(Value at, Value address, StorageAccess::Kind kind) {
    const Pointer target = pointer(address);
    if (target.variable == kUnknown) return;
    if (kind == StorageAccess::Kind::Write && target.is_element) kind = StorageAccess::Kind::WriteElement;
    for (uint32_t component = 0; component < variables[target.variable].components.size(); ++component)
      if (target.component == kUnknown || target.component == component)
        accesses.push_back({.component = target.first_component + component, .position = at.index(), .kind = kind});
  }

  void mark_escaped(ir::Values operands) {
    for (const Value operand : operands)
      if (const uint32_t variable = pointer(operand).variable; variable != kUnknown) variables[variable].escapes = true;
  }

  const ir::Module& module_;
  const ir::Code& code_;
  std::vector<Pointer> pointers_;  ///< For each position.
};

}  // namespace

std::vector<VariableRange> find_variable_ranges(const ir::Module& module, const ir::Code& code) {
  AccessFinder finder(module, code);
  const ControlFlowGraph cfg = control_flow_graph(code);
  const auto end = static_cast<uint32_t>(code.size());
  std::vector<uint32_t> block_starts;
  for (const ir::Range block : cfg.blocks) block_starts.push_back(block.first.index());
  block_starts.push_back(end);
  const std::vector<LiveRange> ranges =
      find_live_ranges(cfg.graph, block_starts, finder.accesses, finder.component_count);

  const LiveRange everywhere{.first = 0, .last = end - 1};
  size_t next = 0;
  for (VariableRange& variable : finder.variables) {
    for (LiveRange& range : variable.components) {
      range = variable.escapes ? everywhere : ranges[next];
      ++next;
    }
  }
  return std::move(finder.variables);
}

}  // namespace tepui::analyses
