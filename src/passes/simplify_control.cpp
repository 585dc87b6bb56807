// Gives Ifs and Scopes their cheapest form:
//  - An If with small arms that may run needlessly becomes selects (if-conversion).
//  - If only one arm goes on after the If, its code moves there, which leaves a guard.
//  - A negated condition swaps the arms.
//  - A Scope that is only left from Ifs, as after inlining early returns, becomes nested Ifs: what follows an If moves
//    into the arm that goes on.
//    Where both arms go on, that copies a few instructions, but never a convergent one.
// So none of these changes which lanes run a convergent operation together. Linear in the code times its depth.
#include <algorithm>
#include <utility>

#include "ir/effects.hpp"
#include "ir/rewriter.hpp"
#include "passes/passes.hpp"

namespace tepui::passes {
namespace {

using ir::Inst;
using ir::Op;
using ir::Trait;
using ir::Value;

constexpr uint32_t kNever = UINT16_MAX;  // as the cost of running an arm needlessly
constexpr uint32_t kMaxRepeated = 2;     // instructions that nesting may copy a second time

enum class Form : uint8_t { Same, Swapped, Guard, Selects, Nested };

struct Construct {
  Form form = Form::Same;
  uint32_t exits = 0, cost = 0, size = 0;
  uint32_t most_cost = 0;   // at which an If becomes selects; past that, its cost is not added up
  uint32_t convergent = 0;  // how many such operations are in it, at any depth
  Value middle;             // an If's Else
  Value outer_target;       // the innermost construct outside it that it has an exit to
};

/// Chooses a form for each construct.
class Survey {
 public:
  Survey(const ir::Module& module, const ir::Code& code, const CostModel& costs)
      : module_(module), code_(code), costs_(costs), index_(code.size()) {
    std::vector<Value> open;
    for (const Value at : code.positions()) {
      const Inst& inst = code[at];
      if (opens_construct(inst.op)) {
        index_[at.index()] = static_cast<uint32_t>(constructs_.size());
        constructs_.push_back({.most_cost = most_cost_of(inst)});
        open.push_back(at);
      } else if (inst.op == Op::End) {
        open.pop_back();
        close(inst.link, open.empty() ? Value() : open.back());
      } else if (!open.empty()) {
        visit(at, open);
      }
    }
  }

  Construct& operator[](Value header) { return constructs_[index_[header.index()]]; }
  bool changes() const {
    return std::ranges::any_of(constructs_, [](const Construct& each) { return each.form != Form::Same; });
  }

 private:
  static spv::SelectionControlMask hint_of(const Inst& header) {
    return spv::SelectionControlMask(header.literal_count != 0 ? header.literal(0) : 0);
  }

  uint32_t most_cost_of(const Inst& header) const {
    if (header.op != Op::If) return 0;
    return hint_of(header) == spv::SelectionControlMask::Flatten ? kNever - 1 : costs_.select_size;
  }

  uint32_t cost_of(const Inst& inst) const {
    if (inst.op == Op::Else || inst.op == Op::DebugInfo || inst.op == Op::Phi) return 0;
    if (!ir::may_speculate(module_, code_, inst)) return kNever;
    switch (inst.op) {
      case Op::AccessChain:
      case Op::CompositeExtract:
      case Op::CompositeConstruct:
      case Op::CompositeInsert:
      case Op::VectorShuffle:
      case Op::Bitcast:
      case Op::CopyObject:
      case Op::FNegate:
      case Op::FAbs: return 0;
      default: break;
    }
    constexpr uint32_t kSlow = 4;
    const uint32_t length = module_.shape(inst.type).length;
    const bool is_quick = is(inst.op, Trait::Elementwise) && !is(inst.op, Trait::Slow);
    return length == 0 ? kNever : inst.op == Op::Load ? 1 : is_quick ? length : kSlow * length;
  }

  void visit(Value at, const std::vector<Value>& open) {
    const Inst& inst = code_[at];
    Construct& inner = (*this)[open.back()];
    if (inst.op == Op::Else) inner.middle = at;
    inner.size += inst.op != Op::DebugInfo ? 1 : 0;
    inner.convergent += ir::is_convergent(module_, inst) ? 1 : 0;
    const bool ends_own_arm = inst.op == Op::Exit && inst.link == open.back();
    if (inner.cost <= inner.most_cost && !ends_own_arm) inner.cost = std::min(inner.cost + cost_of(inst), kNever);
    if (inst.op != Op::Exit) return;
    ++(*this)[inst.link].exits;
    for (auto header = open.rbegin(); *header != inst.link; ++header) {
      Value& target = (*this)[*header].outer_target;
      if (target == inst.link) break;
      target = target ? std::max(target, inst.link) : inst.link;
    }
  }

  void close(Value header, Value parent) {
    Construct& construct = (*this)[header];
    if (code_[header].op == Op::If) construct.form = form_of_if(header, construct);
    if (code_[header].op == Op::Scope && can_nest(header, parent)) {
      construct.form = Form::Nested;
      for (const Value inner : chain_) (*this)[inner].form = Form::Nested;
    }
    if (!parent) return;
    Construct& outer = (*this)[parent];
    const auto selects = static_cast<uint32_t>(code_.phis(code_[header].link).size());
    outer.cost = construct.form == Form::Selects ? std::min(outer.cost + construct.cost + selects, kNever) : kNever;
    outer.size += construct.size + 2;
    outer.convergent += construct.convergent;
  }

  bool can_select(const Inst& phi) const {
    const ir::Shape shape = module_.shape(phi.type);
    return shape.length != 0 && !shape.storage_only;
  }

  Form form_of_if(Value header, const Construct& construct) const {
    const Inst& inst = code_[header];
    const ir::Range phis = code_.phis(inst.link);
    bool selects = construct.cost <= construct.most_cost && hint_of(inst) != spv::SelectionControlMask::DontFlatten;
    for (const Value phi : phis) selects = selects && can_select(code_[phi]);
    if (selects) return Form::Selects;

    for (const Value marker : {construct.middle, inst.link}) {
      const Value last = marker.previous();
      Value first = (marker == inst.link ? construct.middle : header).next();
      while (code_[first].op == Op::DebugInfo) first = first.next();
      if (construct.exits == 1 && code_[last].link == header && first != last) return Form::Guard;
    }
    return inst.operand(0).is_local() && code_[inst.operand(0)].op == Op::LogicalNot ? Form::Swapped : Form::Same;
  }

  /// Walks the Scope as the rewriter would, and collects in `chain_` the Ifs that it would nest.
  bool can_nest(Value scope, Value parent) {
    const bool is_continue = parent && code_[parent].op == Op::Loop;
    const size_t max_ifs = is_continue ? costs_.nested_continues : costs_.nested_exits;
    chain_.clear();
    uint32_t size = 0, convergent = 0;
    for (std::vector<Value> starts{scope.next()}; !starts.empty();) {
      Value at = starts.back();
      starts.pop_back();
      for (; !is(code_[at].op, Trait::Terminator) || (code_[at].link && code_[at].link > scope); at = at.next()) {
        const Inst& inst = code_[at];
        const Value target = opens_construct(inst.op) ? (*this)[at].outer_target : Value();
        if (target && target >= scope) {
          if (inst.op != Op::If || (*this)[at].form == Form::Nested || chain_.size() == max_ifs) return false;
          chain_.push_back(at);
          starts.push_back((*this)[at].middle.next());
        } else if (inst.op == Op::Exit) {
          at = code_.phis(code_[inst.link].link).last.previous();
        } else if (opens_construct(inst.op)) {
          size += (*this)[at].size + 2;
          convergent += (*this)[at].convergent;
          at = inst.link;
        } else {
          size += inst.op != Op::DebugInfo ? 1 : 0;
          convergent += ir::is_convergent(module_, inst) ? 1 : 0;
        }
        if (size > (*this)[scope].size + kMaxRepeated) return false;
      }
      convergent += ir::is_convergent(module_, code_[at]) ? 1 : 0;
    }
    // The walk meets everything in the Scope, and meets twice what would be copied.
    if (convergent > (*this)[scope].convergent) return false;
    // Each If of the chain has five markers and exits that were not counted.
    return size + 5 * chain_.size() <= (*this)[scope].size + kMaxRepeated;
  }

  const ir::Module& module_;
  const ir::Code& code_;
  const CostModel& costs_;
  std::vector<uint32_t> index_;
  std::vector<Construct> constructs_;
  std::vector<Value> chain_;
};

class Restructurer {
 public:
  Restructurer(ir::Module& module, const ir::Code& code, Survey& survey)
      : module_(module),
        code_(code),
        survey_(survey),
        builder_(module, ir::Builder::Mode::Simplify, code.size()),
        rewriter_(code, builder_) {}

  ir::Code run() {
    while (const Value at = rewriter_.next()) {
      const Inst& inst = code_[at];
      const Value header = opens_construct(inst.op) ? at : inst.link;
      if (inst.op == Op::DebugInfo && !frames_.empty() && survey_[frames_.back().header].form == Form::Selects)
        continue;
      if (!header || survey_[header].form == Form::Same)
        rewriter_.copy(at);
      else if (header == at)
        begin(at);
      else if (inst.op == Op::Exit)
        exit(at);
      else
        end_arm(at);
    }
    ir::Code result = builder_.finish();
    if (kept_decided_branch_) rebuild(module_, result, ir::Builder::Mode::Simplify);
    return result;
  }

 private:
  /// A construct that is being given a new form.
  struct Frame {
    Value header;
    Value condition;  // a new value
    ir::Label label;
    Value second;  // where the arm that is still to come starts
    Value onward;  // for a guard: where the arm that goes on starts
    std::vector<Value> first_results;
  };

  void go_past(Value header, ir::Values results) {
    rewriter_.bind_phis(code_[header].link, results);
    rewriter_.seek(code_[header].link.next());
  }

  void begin(Value at) {
    if (code_[at].op == Op::Scope) return frames_.push_back({.header = at, .label = builder_.begin_scope()});
    const Construct& construct = survey_[at];
    Value condition = rewriter_.map(code_[at].operand(0));
    std::array arms{at.next(), construct.middle.next()};
    std::array ends{construct.middle.previous(), code_[at].link.previous()};
    if (builder_[condition].op == Op::LogicalNot) {
      condition = builder_[condition].operand(0);
      std::swap(arms[0], arms[1]);
      std::swap(ends[0], ends[1]);
    }
    kept_decided_branch_ |= construct.form != Form::Selects && builder_.known(condition).has_value();
    Frame& frame = frames_.emplace_back(Frame{.header = at, .condition = condition, .second = arms[1]});
    if (construct.form != Form::Selects)
      rewriter_.bind_label(at, frame.label = builder_.begin_if(condition, code_[at].literals()));
    rewriter_.seek(arms[0]);
    if (construct.form != Form::Guard) return;
    const bool first_goes_on = code_[ends[0]].link == at;
    frame.onward = arms[first_goes_on ? 0 : 1];
    if (!first_goes_on) return;
    builder_.exit(frame.label);
    start_second_arm(frame);
  }

  void start_second_arm(Frame& frame) {
    builder_.begin_else();
    rewriter_.seek(std::exchange(frame.second, {}));
  }

  Value select(Value condition, Value if_true, Value if_false, ir::Flags flags) {
    const ir::Type type = builder_.type_of(if_true);
    const uint32_t length = module_.shape(type).length;
    // Before SPIR-V 1.4, a vector needs a condition for each component.
    const std::array conditions{condition, condition, condition, condition};
    if (length > 1 && module_.version < 0x10400)
      condition = builder_.emit(Op::CompositeConstruct, module_.vector_type(module_.bool_type(), length),
                                {conditions.data(), length});
    return builder_.emit(Op::Select, type, {condition, if_true, if_false}, {}, flags & ir::Flags::RelaxedPrecision);
  }

  void exit(Value at) {
    const Value header = code_[at].link;
    const Form form = survey_[header].form;
    if (form == Form::Swapped) return rewriter_.copy(at);
    const ir::Values mapped = rewriter_.map(rewriter_.edge_values(at));
    std::vector<Value> values(mapped.begin(), mapped.end());
    Frame& frame = frames_.back();
    if (form == Form::Nested)
      return code_[header].op == Op::Scope ? builder_.exit(frame.label, values) : go_past(header, values);
    if (form == Form::Selects && frame.second) {
      frame.first_results = std::move(values);
      return rewriter_.seek(std::exchange(frame.second, {}));
    }
    for (size_t index = 0; form == Form::Selects && index < values.size(); ++index)
      values[index] = select(frame.condition, frame.first_results[index], values[index],
                             code_[Value::local(code_[header].link.index() + 1 + index)].flags);
    frames_.pop_back();
    go_past(header, values);
  }

  /// The Scope that a nested If belongs to, whose frame is still open; or `header` itself if that is the Scope.
  Value scope_around(Value header) const {
    for (auto frame = frames_.rbegin(); code_[header].op != Op::Scope; ++frame) header = frame->header;
    return header;
  }

  void end_arm(Value at) {
    Frame& frame = frames_.back();
    const Value header = frame.header;
    const Form form = survey_[header].form;
    if (frame.second && frame.second != frame.onward) return start_second_arm(frame);
    if (form == Form::Guard && frame.onward) {
      if (std::exchange(frame.second, {})) {
        builder_.begin_else();
        builder_.exit(frame.label);
      }
      builder_.end();
      return rewriter_.seek(std::exchange(frame.onward, {}));
    }
    frames_.pop_back();
    if (form == Form::Guard) return go_past(header, {});  // the arm that was to go on never does
    // A nested If ends with the values for the end of the Scope.
    const Value joined = form == Form::Nested ? scope_around(header) : header;
    const ir::Values results = builder_.end(code_[code_.phis(code_[joined].link)]);
    if (form != Form::Nested || code_[header].op == Op::Scope) return go_past(header, results);
    // The nested If is the end of the arm that it is in.
    if (builder_.reachable()) builder_.exit(frames_.back().label, results);
    rewriter_.seek(at);
  }

  ir::Module& module_;
  const ir::Code& code_;
  Survey& survey_;
  ir::Builder builder_;
  ir::Rewriter rewriter_;
  std::vector<Frame> frames_;
  bool kept_decided_branch_ = false;  // an If that took its new form though its condition had become known
};

}  // namespace

bool simplify_control(ir::Module& module, ir::Code& code, const CostModel& costs) {
  if (!code.contains(Op::If)) return false;
  Survey survey(module, code, costs);
  if (!survey.changes()) return false;
  code = Restructurer(module, code, survey).run();
  return true;
}

}  // namespace tepui::passes
