#include "ir/verify.hpp"

#include <algorithm>
#include <utility>

#include "ir/memory.hpp"

namespace tepui::ir {
namespace {

void require(bool holds, const char* otherwise) {
  if (!holds) fail("{}", otherwise);
}

void check_global_use(const Module& module, Value value) {
  require(value.is_global() && value.index() < module.globals.size() && module[value].op != Op::Nop,
          "an operand does not exist");
}

void check_instruction(const Module& module, const Code& code, const Inst& inst) {
  if (inst.type) check_global_use(module, as_value(inst.type));
  check_form(expression_of(inst));
  if (inst.op == Op::DebugInfo || inst.op == Op::ExtInst)
    require(module[inst.operand(0)].op == Op::ExtInstImport, "its set is not an import");
  check_types(module, code, expression_of(inst));
}

class FunctionVerifier {
 public:
  FunctionVerifier(const Module& module, const Function& function)
      : module_(module), function_(function), code_(function.code) {}

  void run() {
    try {
      for (const Value at : code_.positions()) check_structure(at_ = at);
      require(open_.empty() && terminated_, "the function ends in an open region");
      limits_ = code_.visibility_limits();
      for (const Value at : code_.positions()) check_values(at_ = at);
    } catch (const InputError& error) {
      fail("function {}, instruction {}: {}", module_.function_index(function_.id), at_.index(), error.what());
    }
  }

 private:
  struct Construct {
    Value header;
    uint32_t exits = 0, defaults = 0;
    bool has_else = false, repeats = false;
  };

  Construct& innermost(Op op, const Inst& inst) {
    require(!open_.empty() && open_.back().header == inst.link && (op == Op::Nop || code_[inst.link].op == op),
            "it is not directly in its construct");
    return open_.back();
  }

  void check_end(Value at) {
    const Construct construct = innermost(Op::Nop, code_[at]);
    const Op op = code_[construct.header].op;
    require(code_[construct.header].link == at, "its construct does not link to it");
    require(op != Op::If || construct.has_else, "an If needs an Else");
    require(op != Op::Switch || construct.defaults == 1, "a Switch needs one default");
    require(op != Op::Loop || construct.repeats, "a Loop needs a Repeat");
    require(construct.exits != 0 || (at.index() + 1 < code_.size() && code_[at.next()].op == Op::Unreachable),
            "a construct without exits must be followed by Unreachable");
    edges_ = construct.exits;
    open_.pop_back();
  }

  void check_structure(Value at) {
    const Inst& inst = code_[at];
    const Op before = at.index() == 0 ? Op::FunctionParameter : code_[at.previous()].op;
    require(terminated_ == (inst.op == Op::Else || inst.op == Op::Case || inst.op == Op::End),
            "a region must end in exactly one terminator");
    require((before != Op::Switch && before != Op::Fallthrough) || inst.op == Op::Case, "a Case is expected");
    terminated_ = is(inst.op, Trait::Terminator) || inst.op == Op::Switch;
    if (opens_construct(inst.op)) open_.push_back({at});
    switch (inst.op) {
      case Op::Nop: require(false, "a Nop is left"); break;
      case Op::FunctionParameter: require(before == Op::FunctionParameter, "parameters come first"); break;
      case Op::Loop: edges_ = 2; break;
      case Op::Else: require(!std::exchange(innermost(Op::If, inst).has_else, true), "a second Else"); break;
      case Op::Case:
        require(inst.literal_count % 2 == 1, "a malformed Case");
        innermost(Op::Switch, inst).defaults += is_default(inst) ? 1 : 0;
        edges_ = before == Op::Fallthrough ? 2 : 0;
        break;
      case Op::End: check_end(at); break;
      case Op::Repeat: innermost(Op::Loop, inst).repeats = true; break;
      case Op::Fallthrough: innermost(Op::Switch, inst); break;
      case Op::Exit: {
        const auto target = std::ranges::lower_bound(open_, inst.link, {}, &Construct::header);
        require(target != open_.end() && target->header == inst.link, "its target does not enclose it");
        require(inst.literal_count == 1 && inst.literal(0) == target->exits++, "edges must be numbered in order");
        break;
      }
      case Op::Phi:
        require(before == Op::Phi || before == Op::End || before == Op::Loop || before == Op::Case,
                "a phi must follow a join");
        require(edges_ != 0 && inst.operand_count == edges_, "a phi needs one operand for each edge");
        break;
      default: break;
    }
  }

  void check_use(Value value) const {
    if (!value.is_local()) return check_global_use(module_, value);
    require(value < at_ && at_ < limits_[value.index()], "an operand is not visible here");
    require(bool(code_[value].type), "an operand is not a value");
  }

  void check_values(Value at) const {
    const Inst& inst = code_[at];
    const Edge edge = code_.edge(at);
    for (const Value phi : edge.phis) {
      const Value value = code_[phi].operand(edge.index);
      check_use(value);
      require(code_[phi].type && definition(module_, code_, value).type == code_[phi].type,
              "a phi's operand has the wrong type");
    }
    if (inst.op == Op::Phi) return;
    for (const Value operand : inst.operands()) check_use(operand);
    check_instruction(module_, code_, inst);

    const Values signature = module_[module_[function_.id].operand(0)].operands();
    require((inst.op == Op::FunctionParameter) == (at.index() + 1 < signature.size()),
            "the wrong number of parameters");
    if (inst.op == Op::FunctionParameter)
      require(as_value(inst.type) == signature[at.index() + 1], "the wrong type of parameter");
    if (inst.op == Op::Return) require(module_[signature[0]].op == Op::TypeVoid, "a value must be returned");
    if (inst.op == Op::ReturnValue)
      require(as_value(definition(module_, code_, inst.operand(0)).type) == signature[0], "the wrong type is returned");
  }

  const Module& module_;
  const Function& function_;
  const Code& code_;
  std::vector<Construct> open_;
  std::vector<Value> limits_;
  Value at_ = Value::local(0);
  uint32_t edges_ = 0;  // into the last join
  bool terminated_ = false;
};

}  // namespace

void check_form(const Expression& expression) {
  const Op op = expression.op;
  if (op == Op::DebugInfo || op == Op::ExtInst)
    require(!expression.operands.empty() && expression.operands[0].is_global() && !expression.literals.empty(),
            "it needs a set and a number");
  else if (is(op, Trait::Control))
    require(expression.operands.size() == (op == Op::If || op == Op::Switch ? 1 : 0), "the wrong number of operands");
  else if (op != Op::Phi && info(op).origin != Origin::Tepui)
    check_operands(op, expression.operands.size(), expression.literals);
}

void verify(const Module& module) {
  for (const Inst& inst : module.preamble)
    for (const Value operand : inst.operands()) check_global_use(module, operand);
  for (const Value global : module.global_values()) {
    const Inst& inst = module[global];
    try {
      if (inst.op == Op::Nop) continue;
      for (const Value operand : inst.operands()) check_global_use(module, operand);
      check_instruction(module, {}, inst);
    } catch (const InputError& error) {
      fail("global {}: {}", global.index(), error.what());
    }
  }
  for (const Function& function : module.functions) FunctionVerifier(module, function).run();
}

}  // namespace tepui::ir
