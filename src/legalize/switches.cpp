// Turns each Switch into a Scope with an If for each case, one after the other:
//
//   switch (x) {            Scope
//     case 1: a;              if (x == 1) { a; fell = true; } else fell = false;
//     case 2: b; break;       if (fell || x == 2) { b; exit the Scope; }
//     default: c;             c;
//   }                       End
//
// The last case needs no test, since every other invocation has left by then. The results of a case's If stand for the
// phis of the next case. Linear.
#include <vector>

#include "ir/rewriter.hpp"
#include "legalize/legalize.hpp"

namespace tepui::legalize {
namespace {

using ir::Op;
using ir::Value;

class SwitchExpander {
 public:
  SwitchExpander(ir::Module& module, const ir::Code& code)
      : module_(module),
        code_(code),
        builder_(module, ir::Builder::Mode::Verbatim, code.size() + code.size() / 2),
        rewriter_(code, builder_) {}

  ir::Code run() {
    while (const Value at = rewriter_.next()) {
      const ir::Inst& inst = code_[at];
      if (inst.op == Op::Switch) {
        rewriter_.bind_label(at, builder_.begin_scope());
      } else if (inst.op == Op::Case) {
        begin_case(at);
      } else if (inst.op == Op::Fallthrough) {
        leave_test(at, module_.bool_constant(true));
      } else {
        rewriter_.copy(at);
      }
    }
    return builder_.finish();
  }

 private:
  /// The Case or the End after the case that begins at `marker`.
  Value next_marker(Value marker) const { return code_.region_end(marker.next()); }

  /// None stands for false, here and in the next function.
  Value either(Value a, Value b) {
    if (!a) return b;
    if (!b) return a;
    return builder_.emit(Op::LogicalOr, module_.bool_type(), {a, b});
  }

  /// Whether the selector is one of the numbers that a Case lists.
  Value is_listed(const ir::Inst& marker) {
    const Value selector = rewriter_.map(code_[marker.link].operand(0));
    Value any;
    for (size_t i = 0; i < case_count(marker); ++i) {
      const Value number = module_.constant(builder_.type_of(selector), case_value(marker, i));
      any = either(any, builder_.emit(Op::IEqual, module_.bool_type(), {selector, number}));
    }
    return any;
  }

  /// Whether the Switch goes straight to this Case.
  Value is_chosen(const ir::Inst& marker) {
    if (!is_default(marker)) {
      const Value listed = is_listed(marker);
      return listed ? listed : module_.bool_constant(false);
    }
    Value chooses_other;
    for (Value other = marker.link.next(); code_[other].op == Op::Case; other = next_marker(other))
      if (!is_default(code_[other])) chooses_other = either(chooses_other, is_listed(code_[other]));
    return chooses_other ? builder_.logical_not(chooses_other) : module_.bool_constant(true);
  }

  /// Exits from the current case's If, with what `edge` gives the next case's phis, and whether it falls through.
  void leave_test(Value edge, Value falls) {
    const ir::Values arguments = rewriter_.map(rewriter_.edge_values(edge));
    std::vector<Value> results(arguments.begin(), arguments.end());
    results.push_back(falls);
    builder_.exit(tests_.back(), results);
  }

  /// Ends the If of the case before `marker`. Returns whether that case fell through, or none if it never does.
  Value end_test(Value marker) {
    builder_.begin_else();
    leave_test(marker, module_.bool_constant(false));
    tests_.pop_back();
    const ir::Values results = builder_.end(code_[code_.phis(marker)]);
    rewriter_.bind_phis(marker, results.first(results.size() - 1));
    return code_[marker.previous()].op == Op::Fallthrough ? results.back() : Value();
  }

  void begin_case(Value marker) {
    Value fell_through;
    if (code_[marker.previous()].op == Op::Switch)
      rewriter_.bind_phis(marker, rewriter_.map(rewriter_.edge_values(marker)));
    else
      fell_through = end_test(marker);
    const bool is_last = code_[next_marker(marker)].op == Op::End;
    if (!is_last) tests_.push_back(builder_.begin_if(either(fell_through, is_chosen(code_[marker]))));
  }

  ir::Module& module_;
  const ir::Code& code_;
  ir::Builder builder_;
  ir::Rewriter rewriter_;
  std::vector<ir::Label> tests_;  ///< The Ifs of the cases that are open, from the outermost in.
};

}  // namespace

bool expand_switches(ir::Module& module, ir::Code& code, const passes::CostModel& /*costs*/) {
  if (!code.contains(Op::Switch)) return false;
  code = SwitchExpander(module, code).run();
  return true;
}

}  // namespace tepui::legalize
