// Makes the names in a module those that its author would look for, before the optimizer hands them on to values:
// what only debug information names, the copies that are made of arguments, and what is read from global variables.
// It changes nothing but notes. Linear.
#include "ir/memory.hpp"
#include "report/sources.hpp"

namespace tepui::report {
namespace {

using ir::Inst;
using ir::Op;
using ir::Value;

class Namer {
 public:
  explicit Namer(ir::Module& module) : module_(module) {}

  std::map<ir::Note, std::string> run() {
    for (ir::Function& function : module_.functions) {
      for (const Inst& inst : function.code) name_from_debug_information(function.code, inst);
      const std::string name = function_name(module_, function.id);
      for (const Inst& inst : function.code)
        if (const ir::Note note = module_.name_note(inst)) owners_[note] = name;
    }
    for (ir::Function& function : module_.functions) {
      for (const Inst& inst : function.code)
        if (inst.op == Op::FunctionCall) name_arguments(function.code, inst);
      name_loads(function.code);
    }
    return std::move(owners_);
  }

 private:
  void give_name(Inst& inst, const std::string& name) {
    if (!inst.notes && !name.empty()) module_.annotate(inst, Op::Name, {}, ir::encode_string(name));
  }

  /// The operands are the set, the DebugLocalVariable and the variable or value.
  void name_from_debug_information(ir::Code& code, const Inst& inst) {
    if (!is_debug(inst, ir::DebugOp::Declare) && !is_debug(inst, ir::DebugOp::Value)) return;
    if (inst.operand_count < 3 || !inst.operand(1).is_global() || !inst.operand(2).is_local()) return;
    const Inst& local = module_[inst.operand(1)];
    if (local.op == Op::DebugInfo && local.operand_count > 1 && module_[local.operand(1)].op == Op::String)
      give_name(code[inst.operand(2)], ir::decode_string(module_[local.operand(1)].literals()));
  }

  /// glslang calls the copy of an argument `param`, and DXC `param.var.NAME`. It is the callee's parameter.
  void name_arguments(ir::Code& code, const Inst& call) {
    const ir::Code& callee = module_.function(call.operand(0)).code;
    for (uint32_t index = 1; index < call.operand_count; ++index) {
      if (!call.operand(index).is_local()) continue;
      Inst& argument = code[call.operand(index)];
      const std::string name = module_.name(argument);
      const bool is_copy = name.empty() || name == "param" || name.starts_with("param.var.");
      if (argument.op == Op::Variable && is_copy && !has(argument.flags, ir::Flags::Decorated))
        argument.notes = module_.name_note(callee[Value::local(index - 1)]);
    }
  }

  /// Such as `lights[].colour`. A component of a vector is not spelt out.
  std::string spell(const ir::Code& code, Value pointer) const {
    std::vector<Value> indices;  // last first
    for (; pointer.is_local(); pointer = code[pointer].operand(0))
      indices.insert(indices.end(), code[pointer].operands().rbegin(), code[pointer].operands().rend() - 1);
    std::string text = module_.name(module_[pointer]);
    ir::Type type = module_.pointee(module_[pointer].type);
    for (; type && !indices.empty() && module_[type].op != Op::TypeVector; indices.pop_back()) {
      const auto number = static_cast<uint32_t>(module_.scalar_bits(indices.back()).value_or(0));
      if (module_[type].op != Op::TypeStruct)
        text += text.empty() ? "" : "[]";
      else if (const std::string member = module_.member_name(type, number); !member.empty())
        text += text.empty() ? member : "." + member;
      type = module_.element_type(type, number);
    }
    return text;
  }

  /// A value keeps the first name that it gets, so one that goes straight into a variable waits for that one's.
  void name_loads(ir::Code& code) {
    std::vector<bool> is_assigned(code.size());
    for (size_t index = code.size(); index-- > 0;) {
      const Inst& inst = code[Value::local(index)];
      const bool assigns = inst.op == Op::Store && ir::root_of(code, inst.operand(0)).is_local();
      const bool passes_on = inst.op == Op::CompositeConstruct || inst.op == Op::CompositeExtract ||
                             inst.op == Op::VectorShuffle || inst.op == Op::Bitcast || inst.op == Op::CopyLogical;
      for (const Value operand : inst.operands())
        if (operand.is_local() && (assigns || (passes_on && is_assigned[index]))) is_assigned[operand.index()] = true;
    }
    for (const Value at : code.positions()) {
      if (code[at].op != Op::Load || is_assigned[at.index()]) continue;
      const Value root = ir::root_of(code, code[at].operand(0));
      if (root.is_global() && module_[root].op == Op::Variable &&
          !ir::is_private(module_.storage_class(module_[root].type)))
        give_name(code[at], spell(code, code[at].operand(0)));
    }
  }

  ir::Module& module_;
  std::map<ir::Note, std::string> owners_;
};

}  // namespace

std::map<ir::Note, std::string> complete_names(ir::Module& module) { return Namer(module).run(); }

}  // namespace tepui::report
