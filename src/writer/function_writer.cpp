#include "writer/function_writer.hpp"

#include <algorithm>
#include <utility>

#include "ir/memory.hpp"
#include "ir/numbers.hpp"
#include "support/limits.hpp"
#include "writer/place_writer.hpp"
#include "writer/value_plan.hpp"

namespace tepui::writer {
namespace {

using ir::Inst;
using ir::Op;
using ir::Value;

bool is_variable(const Inst& inst) { return inst.op == Op::Variable || inst.op == Op::UntypedVariableKHR; }

class FunctionWriter {
 public:
  FunctionWriter(ir::Module& module, const ir::Function& function, Encoder& encoder, Section& out, ScopeForm form)
      : module_(module),
        function_(function),
        code_(function.code),
        encoder_(encoder),
        out_(out),
        scope_form_(form),
        plan_(module, code_),
        places_(module, encoder, out),
        locals_(code_.size()) {}

  uint32_t write() {
    const Inst& header = module_[function_.id];
    places_.write_line(header.location);
    write(header, encoder_.id(function_.id));
    Value at = Value::local(0);
    for (; code_[at].op == Op::FunctionParameter; at = at.next()) write_value(at);
    if (!module_.is_imported(header)) write_body(at);
    put(spv::Op::OpFunctionEnd, {});
    return count_;
  }

 private:
  struct Local {
    Id id = 0;
    Id block = 0;  // where a handle was last computed
  };
  /// The edges into a block: for each, the block it comes from, and the IDs for the phis.
  struct Join {
    Id label = 0;
    std::vector<Id> edges;
  };
  struct Construct {
    Value header;
    Join merge;
    std::vector<Id> arms;  // the labels of its regions; 0 where the header branches past one
    size_t next_arm = 0;
    Id head = 0;  // the block that opens it
    Join fallthrough;
    // For a loop.
    Value continue_scope;
    Id continue_label = 0;
    size_t phis_at = 0, continue_at = 0;  // the words to fill in at the back edge
  };

  void write_body(Value at) {
    begin_block(encoder_.fresh_id());
    for (const Value variable : code_.positions()) {
      if (!is_variable(code_[variable])) continue;
      places_.write_line(code_[variable].location);
      write_value(variable);
    }
    while (at.index() < code_.size()) at = write_next(at);
  }

  // Values

  [[gnu::always_inline]] Id id(Value value) {
    value = plan_.canonical(value);
    if (!value.is_local()) return encoder_.id(value);
    if (plan_.is_recomputed(value)) compute_in_this_block(value);
    return locals_[value.index()].id;
  }

  [[gnu::noinline]] void compute_in_this_block(Value handle) {
    if (std::exchange(locals_[handle.index()].block, block_) != block_) write_value(handle);
  }

  void write(const Inst& inst, Id result) {
    // An operand may have to be computed first, and so this may be called again meanwhile.
    const size_t first = std::exchange(ids_in_use_, ids_in_use_ + inst.operand_count);
    if (ids_.size() < ids_in_use_) ids_.resize(ids_in_use_ + 16);
    for (size_t index = 0; index < inst.operand_count; ++index) {
      const Id operand_id = id(inst.operand(index));
      ids_[first + index] = operand_id;
    }
    encoder_.encode(out_, inst, result, std::span(ids_).subspan(first, inst.operand_count));
    ids_in_use_ = first;
    count_ += inst.op == Op::DebugInfo ? 0 : 1;
  }

  void write_value(Value at) {
    const bool has_result = code_[at].type || is(code_[at].op, ir::Trait::HasResult);
    write(code_[at], locals_[at.index()].id = has_result ? encoder_.fresh_id() : 0);
  }

  void put(spv::Op opcode, ir::Words operands) {
    writer::put(out_, opcode, operands);
    ++count_;
  }

  // Blocks. A loop's header block stays open for the instructions at the top of its body.

  void begin_block(Id label, bool is_merge = false) {
    put(spv::Op::OpLabel, {block_ = label});
    is_merge_block_ = is_merge;
    places_.begin_block();
  }

  Construct* loop_in_header() {
    const auto loop = std::ranges::find_if(open_.rbegin(), open_.rend(),
                                           [&](const Construct& each) { return code_[each.header].op != Op::Scope; });
    return loop != open_.rend() && code_[loop->header].op == Op::Loop && loop->continue_at == 0 ? &*loop : nullptr;
  }

  /// Before a branch without a merge instruction of its own.
  void prepare_branch() {
    Construct* loop = loop_in_header();
    if (!loop) return;
    std::vector<uint32_t> words{loop->merge.label, 0};
    const ir::Words hints = code_[loop->header].literals();
    words.insert(words.end(), hints.begin(), hints.end());
    if (hints.empty()) words.push_back(0);
    loop->continue_at = out_.size() + 2;
    put(spv::Op::OpLoopMerge, words);
  }

  void branch(Id target) {
    prepare_branch();
    put(spv::Op::OpBranch, {target});
  }

  void continue_in_new_block() {
    const Id label = encoder_.fresh_id();
    branch(label);
    begin_block(label);
  }

  /// Before any other terminator.
  void leave_header() {
    if (loop_in_header()) continue_in_new_block();
  }

  void add_edge(Join& join, Value at) {
    const ir::Edge edge = code_.edge(at);
    if (join.edges.empty()) join.edges.reserve(2 * (edge.phis.size() + 1));
    for (const Value phi : edge.phis) {
      const Id operand = plan_.is_omitted(phi) ? 0 : id(code_[phi].operand(edge.index));
      join.edges.push_back(operand);
    }
    join.edges.push_back(block_);
  }

  void write_phis(Value marker, const Join& join) {
    const ir::Range phis = code_.phis(marker);
    const size_t stride = phis.size() + 1;
    for (const Value phi : phis) {
      if (plan_.is_omitted(phi)) continue;
      phi_words_ = {encoder_.id(code_[phi].type), locals_[phi.index()].id = encoder_.fresh_id()};
      for (size_t edge = 0; edge < join.edges.size(); edge += stride) {
        phi_words_.push_back(join.edges[edge + phi.index() - phis.first.index()]);
        phi_words_.push_back(join.edges[edge + stride - 1]);
      }
      put(spv::Op::OpPhi, phi_words_);
      encoder_.annotate(phi_words_[1], code_[phi]);
    }
  }

  // Constructs

  Construct& open(Value header) {
    open_.push_back({.header = header, .merge = {encoder_.fresh_id()}, .head = block_});
    if (open_.size() > limits::kControlDepth)
      fail("control flow would be nested deeper than the limit of {}", limits::kControlDepth);
    return open_.back();
  }

  Construct& construct_at(Value header) { return *std::ranges::lower_bound(open_, header, {}, &Construct::header); }

  /// Records the edge of the Exit at `at` as coming from this block, and returns where it leads.
  Id take_exit(Value at) {
    Join& merge = construct_at(code_[at].link).merge;
    add_edge(merge, at);
    return merge.label;
  }

  /// The Exit that is all of the region after `marker`, if so.
  Value bare_exit(Value marker) const {
    const Value first = skip_debug(code_, marker.next());
    return code_[first].op == Op::Exit ? first : Value();
  }

  void selection_merge(const Construct& construct) {
    const Inst& header = code_[construct.header];
    put(spv::Op::OpSelectionMerge, {construct.merge.label, header.literal_count != 0 ? header.literal(0) : 0});
  }

  /// Starts the region after `marker`, or skips it. Returns the next position.
  Value enter_arm(Construct& construct, Value marker) {
    const Id label = construct.arms[construct.next_arm++];
    if (label == 0) return bare_exit(marker).next();
    begin_block(label);
    if (code_[marker].op == Op::Case) write_phis(marker, std::exchange(construct.fallthrough, {}));
    return code_.phis(marker).last;
  }

  Value write_guard(Value at) {
    const Value first = bare_exit(at);
    const bool leaves_if_true = code_[first].link != at;
    const Value exit = leaves_if_true ? first : bare_exit(first.next());
    const Value after = code_.phis(code_[at].link).last;
    const Value repeat = skip_debug(code_, after);
    const bool is_back_edge = code_[repeat].op == Op::Repeat && code_[repeat].link == code_[exit].link;
    const Id onward = is_back_edge ? prepare_back_edge(repeat) : encoder_.fresh_id();
    const Id condition = id(code_[at].operand(0));
    const Id target = take_exit(exit);
    prepare_branch();
    put(spv::Op::OpBranchConditional, {condition, leaves_if_true ? target : onward, leaves_if_true ? onward : target});
    if (is_back_edge) return finish_back_edge(repeat);
    begin_block(onward);
    return after;
  }

  Value write_if(Value at) {
    if (is_guard(code_, at)) return write_guard(at);
    leave_header();
    Construct& construct = open(at);
    const Value else_marker = code_.region_end(at.next());
    std::array<Value, 2> exits{bare_exit(at), bare_exit(else_marker)};
    if (exits[0] && exits[1] && code_[exits[0]].link == code_[exits[1]].link) exits[0] = {};
    std::array<Id, 2> targets{};
    for (size_t arm = 0; arm < 2; ++arm) {
      targets[arm] = exits[arm] ? take_exit(exits[arm]) : encoder_.fresh_id();
    }
    construct.arms = {exits[0] ? 0 : targets[0], exits[1] ? 0 : targets[1]};
    selection_merge(construct);
    put(spv::Op::OpBranchConditional, {id(code_[at].operand(0)), targets[0], targets[1]});
    return enter_arm(construct, at);
  }

  Value write_switch(Value at) {
    leave_header();
    Construct& construct = open(at);
    const Value selector = code_[at].operand(0);
    const ir::Shape shape = module_.shape(ir::definition(module_, code_, selector).type);
    std::vector<uint32_t> words{id(selector), 0};
    Value direct_exit;  // only one edge can lead from here to the merge block
    for (Value marker = at.next(); code_[marker].op == Op::Case; marker = code_.region_end(marker.next())) {
      const Value exit = bare_exit(marker);
      const bool is_direct = exit && code_[exit].link == at && code_[marker.previous()].op != Op::Fallthrough &&
                             (!direct_exit || code_.edge(exit).phis.size() == 0);
      if (is_direct && !std::exchange(direct_exit, exit)) take_exit(exit);
      construct.arms.push_back(is_direct ? 0 : encoder_.fresh_id());
      const Id target = is_direct ? construct.merge.label : construct.arms.back();
      if (is_default(code_[marker])) words[1] = target;
      for (size_t index = 0; index < case_count(code_[marker]); ++index) {
        const uint64_t value = shape.is_signed ? ir::sign_extend(case_value(code_[marker], index), shape.bits)
                                               : case_value(code_[marker], index);
        words.push_back(static_cast<uint32_t>(value));
        if (shape.bits == 64) words.push_back(static_cast<uint32_t>(value >> 32));
        words.push_back(target);
      }
    }
    selection_merge(construct);
    put(spv::Op::OpSwitch, words);
    return at.next();
  }

  void write_fallthrough(Value at) {
    Construct& construct = open_.back();
    add_edge(construct.fallthrough, at.next());
    construct.fallthrough.edges.back() = construct.head;
    add_edge(construct.fallthrough, at);
    branch(construct.arms[construct.next_arm]);
  }

  void write_scope(Value at) {
    if (!open_.empty() && open_.back().continue_scope == at) {
      const Id label = open(at).merge.label;
      open_[open_.size() - 2].continue_label = label;
      return;
    }
    leave_header();
    const Id body = encoder_.fresh_id();
    if (scope_form_ == ScopeForm::Switch) {
      selection_merge(open(at));
      put(spv::Op::OpSwitch, {encoder_.id(module_.uint_constant(0)), body});
    } else {
      continue_in_new_block();
      Construct& loop = open(at);
      loop.continue_label = encoder_.fresh_id();
      put(spv::Op::OpLoopMerge, {loop.merge.label, loop.continue_label, 0});
      put(spv::Op::OpBranch, {body});
    }
    begin_block(body);
  }

  Value write_loop(Value at) {
    Join entry{encoder_.fresh_id()};
    add_edge(entry, at);
    entry.edges.resize(2 * entry.edges.size());  // for the back edge
    branch(entry.label);
    begin_block(entry.label);
    Construct& loop = open(at);
    loop.continue_scope = continue_scope(code_, at);
    loop.phis_at = out_.size();
    write_phis(at, entry);
    return code_.phis(at).last;
  }

  /// Makes this block the one with the back edge, and fills in the header's phis. Returns the header's label.
  Id prepare_back_edge(Value repeat) {
    constexpr size_t kPhiWords = 7;
    Construct& loop = open_.back();
    if (loop.continue_label == 0 && is_merge_block_) continue_in_new_block();
    if (loop.continue_label == 0) loop.continue_label = block_;
    size_t word = loop.phis_at;
    for (const Value phi : code_.edge(repeat).phis) {
      if (plan_.is_omitted(phi)) continue;
      const Id again = id(code_[phi].operand(1));
      word += kPhiWords;
      out_[word - 2] = again;
      out_[word - 1] = block_;
    }
    return loop.head;
  }

  Value finish_back_edge(Value repeat) {
    out_[open_.back().continue_at] = open_.back().continue_label;
    return repeat.next();
  }

  Value write_end(Value at) {
    const Construct construct = std::move(open_.back());
    open_.pop_back();
    if (code_[construct.header].op == Op::Scope && construct.continue_label != 0) {
      begin_block(construct.continue_label);  // A loop of one trip never gets here.
      put(spv::Op::OpBranch, {construct.head});
    }
    begin_block(construct.merge.label, true);
    write_phis(at, construct.merge);
    return code_.phis(at).last;
  }

  /// Returns the next position.
  Value write_next(Value at) {
    const Inst& inst = code_[at];
    if (inst.op == Op::Else || inst.op == Op::Case) return enter_arm(open_.back(), at);
    if (inst.op == Op::End) return write_end(at);
    if (is_variable(inst) || plan_.is_recomputed(at)) return at.next();
    places_.write(inst.location);
    switch (inst.op) {
      case Op::If: return write_if(at);
      case Op::Switch: return write_switch(at);
      case Op::Loop: return write_loop(at);
      case Op::Repeat: branch(prepare_back_edge(at)); return finish_back_edge(at);
      case Op::Scope: write_scope(at); break;
      case Op::Exit: branch(take_exit(at)); break;
      case Op::Fallthrough: write_fallthrough(at); break;
      default:
        if (is(inst.op, ir::Trait::Terminator)) leave_header();
        write_value(at);
    }
    return at.next();
  }

  ir::Module& module_;
  const ir::Function& function_;
  const ir::Code& code_;
  Encoder& encoder_;
  Section& out_;
  ScopeForm scope_form_;
  ValuePlan plan_;
  PlaceWriter places_;
  std::vector<Local> locals_;
  std::vector<Construct> open_;
  std::vector<Id> ids_, phi_words_;
  size_t ids_in_use_ = 0;
  Id block_ = 0;
  bool is_merge_block_ = false;

  uint32_t count_ = 0;
};

}  // namespace

uint32_t write_function(ir::Module& module, const ir::Function& function, Encoder& encoder, Section& out,
                        ScopeForm form) {
  return FunctionWriter(module, function, encoder, out, form).write();
}

}  // namespace tepui::writer
