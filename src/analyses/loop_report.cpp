// The loop analysis as text for people, with values spelt as much like the source as their names allow.
#include "analyses/loops.hpp"
#include "ir/memory.hpp"
#include "ir/text.hpp"
#include "support/text.hpp"

namespace tepui::analyses {
namespace {

using ir::Op;
using ir::Value;

/// Operands that are nested deeper than this in an expression are given by number.
constexpr uint32_t kSpeltDepth = 3;

struct Infix {
  Op op;
  std::string_view sign;
};
constexpr Infix kInfixes[] = {{Op::IAdd, "+"},
                              {Op::FAdd, "+"},
                              {Op::ISub, "-"},
                              {Op::FSub, "-"},
                              {Op::IMul, "*"},
                              {Op::FMul, "*"},
                              {Op::ShiftLeftLogical, "<<"}};

class LoopReporter {
 public:
  LoopReporter(const ir::Module& module, const ir::Code& code) : module_(module), code_(code), loops_(module, code) {}

  std::string report() const {
    std::string text;
    for (const Loop& loop : loops_.all()) {
      const std::string indent(size_t{2} * loop.depth, ' ');
      const auto line = [&](const std::string& content) { text += format("{}  {}\n", indent, content); };
      text += format("{}loop{}: {}\n", indent, place(loop.header), describe(loop.trips));
      for (const Induction& basic : loop.inductions)
        line(format("induction {0} = {1}; {0} {2}= {3}", spell(basic.phi), spell(basic.initial),
                    basic.subtracts ? '-' : '+', spell(basic.step)));
      for (const DerivedInduction& derived : loops_.derived_inductions(loop))
        line("derived " + spell(derived.value) + place(derived.value));
      for (const Value at : loop.body())
        if (loops_.is_invariant(loop, at) && !module_.shape(code_[at].type).is_handle)
          line("invariant " + spell(at) + place(at));
      for (const Terminator& terminator : loop.terminators)
        line(format("terminator{}: {}", place(terminator.at), describe(terminator.trips)));
    }
    return text;
  }

 private:
  static std::string describe(TripCount trips) {
    if (!trips.is_bounded()) return trips.is_exact ? "never leaves" : "trip count unknown";
    return format("{} {} trip{}", trips.is_exact ? "exactly" : "at most", trips.count, trips.count == 1 ? "" : "s");
  }

  std::string place(Value at) const {
    const std::string where = module_.describe(code_[at].location);
    return where.empty() ? format(" at %{}", at.index()) : " at " + where;
  }

  /// The name of the variable or member that a pointer leads to.
  std::string spell_address(const ir::Inst& chain) const {
    std::string text = spell(chain.operand(0), kSpeltDepth);
    ir::Type type = module_.pointee(ir::definition(module_, code_, chain.operand(0)).type);
    for (const Value index : chain.operands().subspan(1)) {
      const auto number = static_cast<uint32_t>(module_.scalar_bits(index).value_or(0));
      const std::string member = module_[type].op == Op::TypeStruct ? module_.member_name(type, number) : "";
      const bool is_in_unnamed_block = text.starts_with('@');
      if (member.empty())
        text = format("{}[{}]", text, spell(index, kSpeltDepth + 1));
      else if (is_in_unnamed_block)
        text = member;
      else
        text += "." + member;
      type = module_.element_type(type, number);
    }
    return text;
  }

  /// Turns a constant such as `u32(7)` into `7`.
  static std::string without_type(const std::string& constant) {
    if (!constant.ends_with(')')) return constant;
    const size_t first = constant.find('(') + 1;
    return constant.substr(first, constant.size() - 1 - first);
  }

  std::string spell(Value value, uint32_t depth = 0) const {
    value = underlying(module_, code_, value);
    const ir::Inst& inst = ir::definition(module_, code_, value);
    if (std::string name = module_.name(inst); !name.empty()) return name;
    std::string plain = ir::print_value(module_, value);
    if (module_.scalar_bits(value)) return without_type(plain);
    if (!value.is_local() || depth > kSpeltDepth || inst.op == Op::Phi) return plain;
    if (inst.op == Op::Load) return spell(inst.operand(0), depth);
    if (inst.op == Op::AccessChain) return spell_address(inst);
    for (const Infix& infix : kInfixes) {
      if (infix.op != inst.op) continue;
      const std::string text =
          format("{} {} {}", spell(inst.operand(0), depth + 1), infix.sign, spell(inst.operand(1), depth + 1));
      return depth == 0 ? text : "(" + text + ")";
    }
    std::string operands;
    for (const Value operand : inst.operands()) append_to_list(operands, spell(operand, depth + 1));
    for (const uint32_t literal : inst.literals()) append_to_list(operands, std::to_string(literal));
    return format("{}({})", name_of(inst.op), operands);
  }

  const ir::Module& module_;
  const ir::Code& code_;
  Loops loops_;
};

}  // namespace

std::string report_loops(const ir::Module& module) {
  std::string text;
  for (const ir::Function& function : module.functions) {
    const std::string loops = LoopReporter(module, function.code).report();
    text += format("function {}\n{}", module.name(module[function.id]), loops.empty() ? "  no loops\n" : loops);
  }
  return text;
}

}  // namespace tepui::analyses
