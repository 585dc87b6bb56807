// Removes the types, constants and variables that nothing uses, and brings the entry points' interfaces up to date.
// Outputs, linked variables, constants with a SpecId and inputs that switch on sample shading stay. Debug information
// keeps what it needs, but for variables and functions. Linear in what each entry point reaches.
#include <algorithm>
#include <utility>

#include "analyses/call_graph.hpp"
#include "passes/passes.hpp"

namespace tepui::passes {
namespace {

using ir::Inst;
using ir::Op;
using ir::Value;
using spv::Decoration;
using spv::StorageClass;

constexpr uint32_t kAllGlobalsInInterface = 0x10400;  // the version from which that holds

class GlobalSweeper {
 public:
  GlobalSweeper(ir::Module& module, const Options& options)
      : module_(module),
        options_(options),
        global_count_(static_cast<uint32_t>(module.globals.size())),
        passed_(global_count_) {}

  void run() {
    update_interfaces();
    live_.resize(global_count_ + 1);
    for (const Inst& inst : module_.preamble) mark_uses(inst);
    for (const ir::Function& function : module_.functions) {
      mark(function.id);
      ir::Location location;
      for (const Inst& inst : function.code) {
        mark_uses(inst, true);
        if (inst.location && inst.location != location) mark_place(module_.places[location = inst.location]);
      }
    }
    for (const Value global : module_.global_values())
      if (is_root(module_[global])) mark(global);
    // Nearly all globals come after what they use, so few have to wait in `pending_`.
    while (passed_ > 0)
      if (live_[--passed_]) mark_uses(module_[Value::global(passed_)]);
    while (!pending_.empty()) {
      const Value global = pending_.back();
      pending_.pop_back();
      mark_uses(module_[global]);
    }
    for (const Value global : module_.global_values())
      if (!live_[global.index()]) module_.globals[global] = {};
    forget_removed();
  }

 private:
  bool is_weak(const Inst& user, Value operand) const {
    return user.op == Op::DebugInfo && operand.is_global() &&
           (module_[operand].op == Op::Variable || module_[operand].op == Op::Function);
  }

  /// A global's index. Anything else has the slot after those, so that no branch has to tell them apart.
  uint32_t slot(Value value) const { return std::min(value.bits() - Value::global(0).bits(), global_count_); }

  [[gnu::always_inline]] void mark(Value value) {
    const uint32_t at = slot(value);
    const bool is_passed = at - passed_ < global_count_ - passed_;
    if (is_passed && !live_[at]) pending_.push_back(value);
    live_[at] = true;
  }

  [[gnu::always_inline]] void mark_uses(const Inst& inst, bool in_function = false) {
    mark(as_value(inst.type));
    for (const Value operand : inst.operands())
      if (in_function || !is_weak(inst, operand)) mark(operand);
    if (!has(inst.flags, ir::Flags::Decorated)) return;
    for (ir::Note note = inst.notes; note; note = module_[note].notes)
      for (const Value operand : module_[note].operands()) mark(operand);
  }

  void mark_place(const ir::Place& place) {
    for (const Value value : {place.scope, place.inlined_at}) mark(value);
    for (const Value value : place.debug_line) mark(value);
  }

  bool is_root(const Inst& inst) const {
    switch (inst.op) {
      case Op::String:
      case Op::ExtInst: return true;
      case Op::DebugInfo: return !is_debug(inst, ir::DebugOp::InlinedAt);
      case Op::Variable:
      case Op::UntypedVariableKHR: return is_kept_unused(inst) || module_.is_linked(inst) || is_preserved(inst);
      default:
        return has(inst.flags, ir::Flags::Decorated) && inst.type &&
               (module_.decoration(inst, Decoration::SpecId) || module_.decoration(inst, Decoration::BuiltIn));
    }
  }

  bool is_preserved(const Inst& variable) const {
    if (module_.storage_class(variable.type) == StorageClass::PushConstant)
      return options_.preserve_bindings && options_.preserve_interface;
    return options_.preserve_bindings && module_.decoration(variable, Decoration::Binding);
  }

  bool is_kept_unused(const Inst& variable) const {
    switch (module_.storage_class(variable.type)) {
      case StorageClass::Input: {
        const std::optional<ir::Words> built_in = module_.decoration(variable, Decoration::BuiltIn);
        const spv::BuiltIn which = built_in ? spv::BuiltIn((*built_in)[0]) : spv::BuiltIn::Max;
        const ir::Type type = module_.pointee(variable.type);
        for (uint32_t member = 0; type && module_[type].op == Op::TypeStruct && member < module_.element_count(type);
             ++member)
          if (module_.member_decoration(type, member, Decoration::Sample)) return true;
        return which == spv::BuiltIn::SampleId || which == spv::BuiltIn::SamplePosition ||
               module_.decoration(variable, Decoration::Sample);
      }
      case StorageClass::Workgroup:
        return variable.operand_count != 0 && module_.decoration(variable, Decoration::Aliased);
      case StorageClass::UniformConstant:
      case StorageClass::Uniform:
      case StorageClass::StorageBuffer:
      case StorageClass::PushConstant:
      case StorageClass::Private: return false;
      default: return true;
    }
  }

  void update_interfaces() {
    const ir::Code old = std::exchange(module_.preamble, {});
    is_used_.assign(global_count_ + 1, true);
    for (const Value global : module_.global_values()) {
      const Op op = module_[global].op;
      is_used_[global.index()] = op != Op::Variable && op != Op::UntypedVariableKHR && op != Op::Function;
    }
    std::vector<Value> operands;
    for (const Inst& inst : old) {
      operands.assign(inst.operands().begin(), inst.operands().end());
      if (inst.op == Op::EntryPoint) update_interface(operands);
      module_.preamble.add(inst, operands, inst.literals());
    }
  }

  /// The functions and variables that a function reaches, itself included. They are left marked in `is_used_`.
  std::vector<Value> reached_from(Value function) {
    std::vector<Value> reached;
    const auto reach = [&](Value global) {
      if (is_used_[global.index()]) return;
      is_used_[global.index()] = true;
      reached.push_back(global);
    };
    reach(function);
    for (size_t next = 0; next < reached.size(); ++next) {
      const Value global = reached[next];
      const Inst& declaration = module_[global];
      // An initializer may be another variable.
      if (declaration.op == Op::Variable && declaration.operand_count != 0) reach(declaration.operand(0));
      if (declaration.op != Op::Function) continue;
      for (const Inst& inst : module_.function(global).code) {
        if (inst.op == Op::DebugInfo) continue;
        analyses::for_each_callee(module_, inst, reach);
        for (const Value operand : inst.operands())
          if (!is_used_[slot(operand)] && module_[operand].op != Op::Function) reach(operand);
      }
    }
    return reached;
  }

  void update_interface(std::vector<Value>& operands) {
    std::vector<Value> reached = reached_from(operands[0]);
    std::erase_if(operands, [&](Value operand) {
      const Inst& inst = module_[operand];
      if (is_used_[operand.index()] || is_root(inst)) return false;
      return !options_.preserve_interface || module_.storage_class(inst.type) == StorageClass::Private;
    });
    // What is still marked after this is not listed yet.
    for (const Value operand : operands) is_used_[operand.index()] = false;
    std::ranges::sort(reached);
    for (const Value global : reached) {
      const bool is_missing = is_used_[global.index()] && module_[global].op == Op::Variable;
      if (is_missing && module_.version >= kAllGlobalsInInterface) operands.push_back(global);
      is_used_[global.index()] = false;
    }
  }

  /// Debug information that named a removed variable or function names DebugInfoNone instead.
  void forget_removed() {
    const auto is_removed = [&](Value value) { return value.is_global() && module_[value].op == Op::Nop; };
    for (const Value global : module_.global_values()) {
      const ir::Type type = module_[global].type;
      const std::span<Value> operands = module_.globals[global].operands();
      for (Value& operand : operands)
        if (is_removed(operand))
          operand =
              module_.intern({Op::DebugInfo, type, {operands[0]}, {static_cast<uint32_t>(ir::DebugOp::InfoNone)}});
    }
  }

  ir::Module& module_;
  const Options& options_;
  uint32_t global_count_;
  uint32_t passed_;             // how far the backward walk over the globals has come
  std::vector<uint16_t> live_;  // by slot; a store to a byte might be one to anything, for all that the compiler knows
  /// By slot. Whether the entry point whose interface is being updated uses a variable or a function; true of all else.
  std::vector<uint8_t> is_used_;
  std::vector<Value> pending_;  // what came alive behind that walk
};

}  // namespace

void remove_dead_globals(ir::Module& module, const Options& options) { GlobalSweeper(module, options).run(); }

}  // namespace tepui::passes
