#include "analyses/variable_ranges.hpp"

#include "analyses/control_flow_graph.hpp"
#include "ir/memory.hpp"

namespace tepui::analyses {
namespace {

using ir::Op;
using ir::Value;
using AccessKind = StorageAccess::Kind;

constexpr uint32_t kUnknown = UINT32_MAX;
constexpr uint32_t kMaxComponents = 4;

class AccessFinder {
 public:
  AccessFinder(const ir::Module& module, const ir::Code& code) : module_(module), code_(code), pointers_(code.size()) {
    for (const Value at : code.positions()) visit(at);
  }

  std::vector<VariableRange> variables;
  std::vector<StorageAccess> accesses;

 private:
  struct Pointer {
    uint32_t variable = kUnknown;
    uint32_t component = kUnknown;  ///< If it points to one that is known.
    bool is_element = false;        ///< A store through it replaces no component in full.
  };

  Pointer pointer(Value value) const { return value.is_local() ? pointers_[value.index()] : Pointer(); }

  void declare(Value at) {
    ir::Type element = module_.pointee(code_[at].type);
    while (module_[element].op == Op::TypeArray || module_[element].op == Op::TypeMatrix)
      element = module_.element_type(element, 0);
    pointers_[at.index()] = {static_cast<uint32_t>(variables.size())};
    VariableRange& variable = variables.emplace_back(VariableRange{at});
    do variable.components.push_back({});
    while (variable.components.size() < module_.shape(element).length);
    access(at, at, code_[at].operand_count == 0 ? AccessKind::Forget : AccessKind::Write);
  }

  void derive(Value at) {
    const ir::Inst& chain = code_[at];
    Pointer result = pointer(chain.operand(0));
    if (result.variable == kUnknown) return;
    ir::Type type = module_.pointee(code_[chain.operand(0)].type);
    for (const Value index : chain.operands().subspan(1)) {
      const uint64_t constant = module_.scalar_bits(index).value_or(kUnknown);
      if (module_[type].op == Op::TypeVector && variables[result.variable].components.size() > 1 &&
          constant < module_.element_count(type))
        result.component = static_cast<uint32_t>(constant);
      else
        result.is_element = true;
      type = module_.element_type(type, static_cast<uint32_t>(constant));
    }
    pointers_[at.index()] = result;
  }

  void access(Value at, Value address, AccessKind kind) {
    const Pointer target = pointer(address);
    if (target.variable == kUnknown) return;
    if (kind == AccessKind::Write && target.is_element) kind = AccessKind::WriteElement;
    for (uint32_t component = 0; component < variables[target.variable].components.size(); ++component)
      if (target.component == kUnknown || target.component == component)
        accesses.push_back({target.variable * kMaxComponents + component, at.index(), kind});
  }

  void escape(ir::Values operands) {
    for (const Value operand : operands)
      if (const uint32_t variable = pointer(operand).variable; variable != kUnknown) variables[variable].escapes = true;
  }

  void visit(Value at) {
    const ir::Inst& inst = code_[at];
    if (inst.op == Op::Variable) return declare(at);
    if (ir::is_access_chain(inst.op)) return derive(at);
    if (inst.op == Op::DebugInfo) return;
    if (inst.op == Op::Repeat)
      for (const Value phi : code_.phis(inst.link)) escape(code_[phi].operands());
    if ((inst.op != Op::Load && inst.op != Op::Store) || !ir::is_plain_access(inst.literals()))
      return escape(inst.operands());
    access(at, inst.operand(0), inst.op == Op::Load ? AccessKind::Read : AccessKind::Write);
    escape(inst.operands().subspan(1));
  }

  const ir::Module& module_;
  const ir::Code& code_;
  std::vector<Pointer> pointers_;
};

class Chart {
 public:
  Chart(const ir::Module& module, const ir::Code& code) : module_(module), code_(code) {}

  void add_row(const std::string& name, LiveRange range, char mark) {
    std::string bar(std::min<size_t>(kColumns, code_.size()), '.');
    const auto column = [&](uint32_t position) { return position * bar.size() / code_.size(); };
    if (!range.empty()) std::fill(&bar[column(range.first)], &bar[column(range.last)] + 1, mark);
    text += format("  {:<20} {}  {}\n", name, bar, range.empty() ? "never written" : describe(range));
  }

  std::string text;

 private:
  static constexpr size_t kColumns = 64;

  std::string describe(LiveRange range) const {
    const auto line = [&](uint32_t position) {
      const ir::Location location = code_[Value::local(position)].location;
      return location ? module_.places[location].line : 0;
    };
    const bool has_lines = line(range.first) != 0 && line(range.last) != 0;
    return format("{}-{}", range.first, range.last) +
           (has_lines ? format(", lines {}-{}", line(range.first), line(range.last)) : "");
  }

  const ir::Module& module_;
  const ir::Code& code_;
};

}  // namespace

std::vector<VariableRange> find_variable_ranges(const ir::Module& module, const ir::Code& code) {
  AccessFinder finder(module, code);
  const ControlFlowGraph cfg = control_flow_graph(code);
  std::vector<uint32_t> starts;
  for (const ir::Range block : cfg.blocks) starts.push_back(block.first.index());
  starts.push_back(static_cast<uint32_t>(code.size()));
  const std::vector<LiveRange> ranges =
      find_live_ranges(cfg.graph, starts, finder.accesses, finder.variables.size() * kMaxComponents);
  for (size_t index = 0; index < finder.variables.size(); ++index) {
    VariableRange& variable = finder.variables[index];
    for (size_t component = 0; component < variable.components.size(); ++component)
      variable.components[component] =
          variable.escapes ? LiveRange{0, starts.back() - 1} : ranges[index * kMaxComponents + component];
  }
  return std::move(finder.variables);
}

std::string chart_live_ranges(const ir::Module& module) {
  std::string text;
  for (const ir::Function& function : module.functions) {
    const ir::Code& code = function.code;
    if (code.size() == 0) continue;
    Chart chart(module, code);
    for (const Value at : code.positions())
      if (code[at].op == Op::Loop) chart.add_row("(loop)", {at.index(), code[at].link.index() - 1}, '~');
    for (const VariableRange& variable : find_variable_ranges(module, code)) {
      std::string name = module.name(code[variable.variable]);
      if (name.empty()) name = format("%{}", variable.variable.index());
      if (std::ranges::count(variable.components, variable.components[0]) == std::ssize(variable.components)) {
        chart.add_row(name, variable.components[0], '#');
        continue;
      }
      for (size_t component = 0; component < variable.components.size(); ++component)
        chart.add_row(name + '.' + "xyzw"[component], variable.components[component], '#');
    }
    text += format("function {}\n{}", module.name(module[function.id]), chart.text);
  }
  return text;
}

}  // namespace tepui::analyses
