// The walk follows the branches from the entry. While a construct is open, its merge block is bound to its label, and
// a branch to a bound block is an exit. Continue targets, back edges, fall-through and undeclared joins each get a
// Scope, which the builder dissolves where it is left only at its end (after Ramsey, "Beyond Relooper", 2022).
#include "reader/function_reader.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "ir/builder.hpp"
#include "ir/check_module.hpp"
#include "ir/close_regions.hpp"
#include "ir/numbers.hpp"
#include "ir/retype.hpp"
#include "ir/verify.hpp"
#include "reader/blocks.hpp"
#include "support/limits.hpp"

namespace tepui::reader {
namespace {

using ir::DebugOp;
using ir::Label;
using ir::Op;
using ir::Value;
using ir::Values;

class FunctionReader {
 public:
  FunctionReader(Decoder& decoder, ir::Module& module, Encoded start)
      : decoder_(decoder),
        module_(module),
        start_(start),
        blocks_(decoder, module, start),
        builder_(module, ir::Builder::Mode::Verbatim, (blocks_.function_end().words - start.words) / 3),
        states_(blocks_.size()) {}

  Encoded read() {
    visible_.reserve((blocks_.function_end().words - start_.words) / 4);
    hidden_.reserve(visible_.capacity());
    const Value id = decoder_.value(start_[1]);
    const Values signature = module_[module_[id].operand(0)].operands();
    return_type_ = as_type(signature[0]);
    Encoded body = start_.next();
    for (; body.opcode() != spv::Op::OpLabel && body != blocks_.function_end(); body = body.next())
      if (body.opcode() != spv::Op::OpExtInst) read_instruction(body);
    const auto is_parameter = [](const ir::Inst& inst, Value type) {
      return inst.op == Op::FunctionParameter && as_value(inst.type) == type;
    };
    if (!std::ranges::equal(builder_.code(), signature.subspan(1), is_parameter))
      fail("the parameters do not match the function's type");
    in_body_ = true;
    const bool is_imported = module_.is_imported(module_[id]);
    if (is_imported != (blocks_.size() == 0))
      fail("{}", is_imported ? "an imported function has a body" : "a function that is not imported has no body");
    if (is_imported) {
      builder_.emit(Op::Unreachable, {}, {});
    } else {
      for (Encoded inst = start_.next(); inst != body; inst = inst.next())
        if (inst.opcode() == spv::Op::OpExtInst) read_instruction(inst);  // It may declare a parameter.
      follow(BlockId(0));
    }
    ir::Code code = builder_.finish();
    if (std::exchange(decoder_.has_hidden_uses, false)) ir::close_regions(module_, code);
    module_.add_function(id, std::move(code));
    hide_since(0);
    for (const Id local : hidden_) {
      decoder_[local].value = {};
      decoder_[local].is_hidden = false;
    }
    return blocks_.function_end();
  }

 private:
  struct State {
    Label label;  // where a branch to the block leads
    bool visited = false;
    uint32_t pair_hint = 0;  // where the last edge was found in its phis
  };

  // Instructions

  void define(Id id, Value value) {
    decoder_.define(id, value);
    visible_.push_back(id);
  }

  /// Is called where a region ends. Unless a hidden ID is used, no value has to be carried out of its region.
  void hide_since(size_t visible_count) {
    for (; visible_.size() > visible_count; visible_.pop_back()) {
      decoder_[visible_.back()].is_hidden = true;
      hidden_.push_back(visible_.back());
    }
  }

  /// Returns whether the instruction only says where those after it are.
  bool read_place(const Decoded& inst) {
    const Values operands = inst.operands;
    const auto number = DebugOp(inst.op == Op::DebugInfo ? inst.literals[0] : 0);
    const auto global = [&](size_t index) {
      if (index >= operands.size() || !operands[index].is_global()) fail("malformed debug information");
      return operands[index];
    };
    if (inst.op == Op::Line) {
      place_.file = global(0);
      if (module_[place_.file].op != Op::String) fail("Line needs a String");
      place_.line = inst.literals[0];
      place_.column = inst.literals[1];
    } else if (inst.op == Op::NoLine) {
      place_.file = {};
    } else if (number == DebugOp::Line) {
      for (size_t index = 0; index < place_.debug_line.size(); ++index) place_.debug_line[index] = global(index + 1);
      if (!is_debug(module_[place_.debug_line[0]], DebugOp::Source)) fail("DebugLine needs a DebugSource");
    } else if (number == DebugOp::NoLine) {
      place_.debug_line = {};
    } else if (number == DebugOp::Scope || number == DebugOp::NoScope) {
      place_.scope = number == DebugOp::Scope ? global(1) : Value();
      place_.inlined_at = operands.size() > 2 ? global(2) : Value();
      if (place_.scope && module_[place_.scope].op != Op::DebugInfo) fail("DebugScope needs a scope");
    } else {
      return false;
    }
    builder_.location = module_.places.add(place_);
    return true;
  }

  void read_instruction(Encoded encoded) {
    Decoded& inst = decoder_.decode(encoded);
    const bool is_ordinary = is(inst.op, ir::Trait::Elementwise) || inst.op == Op::Load || inst.op == Op::Store ||
                             inst.op == Op::AccessChain || inst.op == Op::CompositeExtract;
    if (!is_ordinary && !prepare_special(inst)) return;
    const Decoder::Entry entry = inst.result ? decoder_[inst.result] : Decoder::Entry();
    inst.flags = entry.flags;
    const Value value = emit_checked(inst, entry.notes);
    if (inst.result) return define(inst.result, value);
    if (inst.op == Op::ReturnValue ? builder_.type_of(inst.operands[0]) != return_type_
                                   : inst.op == Op::Return && module_[return_type_].op != Op::TypeVoid)
      fail("the wrong type is returned");
  }

  /// Returns whether the instruction is to be emitted.
  bool prepare_special(const Decoded& inst) {
    if (inst.op == Op::Nop) return false;
    if ((inst.op == Op::Line || inst.op == Op::NoLine || inst.op == Op::DebugInfo) && read_place(inst)) return false;
    if (inst.op == Op::Undef) {
      check_types(module_, {}, inst);
      define(inst.result, module_.undef(inst.type));
      return false;
    }
    decoder_.expand_replication();
    if (!may_be_local(inst.op) || (inst.op == Op::FunctionParameter && in_body_) || inst.op == Op::Phi)
      fail("{} is out of place", name_of(inst.op));
    if (inst.op == Op::Variable && spv::StorageClass(inst.literals[0]) != spv::StorageClass::Function)
      fail("a variable in a function needs the Function storage class");
    if (inst.op == Op::AtomicCompareExchange && module_.shape(inst.type).kind == ir::Kind::Float)
      fail("it needs integers");
    return true;
  }

  Value emit_checked(const ir::Expression& expression, ir::Note notes) {
    try {
      check_types(module_, builder_.code(), expression);
    } catch (const InputError&) {
      return ir::emit_retyped(builder_, expression, notes);  // It fails likewise, unless HLSL compilers emit this.
    }
    return builder_.emit(expression, notes);
  }

  // Phis. `carried_` holds the values for those of the block that is about to be entered.

  template <class Visit>
  Encoded for_each_phi(BlockId block, Visit visit) {
    Encoded rest = blocks_[block].first;
    for (Encoded inst = rest;; inst = inst.next()) {
      if (decoder_.may_be_remark(inst)) continue;
      if (inst.opcode() != spv::Op::OpPhi) return rest;
      visit(decoder_.current = inst);
      rest = inst.next();
    }
  }

  /// What the builder needs to know of a block's phis. Valid until the next call.
  ir::Originals phis_of(BlockId block) {
    phis_.clear();
    if (block)
      for_each_phi(block, [&](Encoded phi) { phis_.push_back({.flags = decoder_[decoder_.id(phi[1])].flags}); });
    return phis_;
  }

  void take_edge(BlockId from, BlockId to) {
    carried_.clear();
    for_each_phi(to, [&](Encoded phi) {
      const auto pairs = phi.from(2);
      uint32_t& pair = states_[to].pair_hint;
      for (size_t tried = 0; 2 * pair + 1 >= pairs.size() || pairs[2 * pair + 1] != blocks_[from].label; ++tried) {
        if (tried > pairs.size()) fail("a phi has no value for one of its block's predecessors");
        pair = 2 * pair + 3 < pairs.size() ? pair + 1 : 0;
      }
      carried_.push_back(decoder_.value(pairs[size_t{2} * pair]));
      check_types(module_, builder_.code(), {Op::CopyObject, type_of_phi(phi, carried_.back()), {carried_.back()}});
    });
  }

  /// A phi of pointers has the type of its first edge's value, which may have been retyped.
  ir::Type type_of_phi(Encoded phi, Value incoming) {
    const ir::Type declared = decoder_.type(phi[0]);
    const ir::Type actual = builder_.type_of(incoming);
    if (!module_.pointee(declared) || !actual || !module_.pointee(actual) ||
        !match_logically(module_, module_.pointee(declared), module_.pointee(actual)))
      return declared;
    return pointer_phis_.try_emplace(phi[1], actual).first->second;
  }

  void read_body(BlockId id) {
    const Block& block = blocks_[id];
    place_ = {};
    builder_.location = {};
    size_t index = 0;
    const Encoded after_phis = for_each_phi(id, [&](Encoded phi) {
      if (index == carried_.size()) fail("the entry block has a phi");
      const Id result = decoder_.id(phi[1]);
      const ir::Inst like{.flags = decoder_[result].flags, .notes = decoder_[result].notes};
      Value value = carried_[index++];
      builder_.name_like(value, like);
      if (has(like.flags, ir::Flags::NonUniform))
        value = builder_.emit(Op::CopyObject, builder_.type_of(value), {value}, {}, ir::Flags::NonUniform);
      define(result, value);
    });
    for (Encoded inst = block.first; inst != after_phis; inst = inst.next())
      if (inst.opcode() != spv::Op::OpPhi) read_instruction(inst);
    for (Encoded inst = after_phis; inst != block.terminator; inst = inst.next())
      if (inst != block.merge_instruction) read_instruction(inst);
  }

  // Control flow. Each of these returns the block that comes next in the same region, if one does.

  /// Runs `read` with `join` bound to `label`, which was just begun, and ends that.
  template <class Read>
  BlockId within(Label label, BlockId join, Read read) {
    const Label outer = std::exchange(states_[join].label, label);
    const size_t visible_count = visible_.size();
    read();
    hide_since(visible_count);
    states_[join].label = outer;
    return end(join);
  }

  BlockId end(BlockId join) {
    const Values results = builder_.end(phis_of(join));
    carried_.assign(results.begin(), results.end());
    return builder_.reachable() ? join : BlockId();
  }

  void follow(BlockId block) {
    if (++depth_ > limits::kConstructDepth)
      fail("control flow is nested deeper than the limit of {}", limits::kConstructDepth);
    const size_t visible_count = visible_.size();
    while (block && !states_[block].label) {
      if (std::exchange(states_[block].visited, true))
        fail("block {} is reached by control flow that is not structured", blocks_[block].label);
      block = blocks_[block].continue_target ? read_loop(block) : read_block(block);
    }
    if (block) builder_.exit(states_[block].label, carried_);
    hide_since(visible_count);
    --depth_;
  }

  void branch(BlockId from, BlockId to) {
    take_edge(from, to);
    follow(to);
  }

  BlockId read_loop(BlockId header) {
    const Block& block = blocks_[header];
    const Label loop = builder_.begin_loop(carried_, {}, block.merge_instruction.from(2));
    carried_.assign(builder_.loop_parameters().begin(), builder_.loop_parameters().end());
    const ir::Originals phis = phis_of(header);
    for (size_t index = 0; index < std::min(phis.size(), carried_.size()); ++index)
      builder_.describe_parameter(carried_[index], phis[index]);
    return within(loop, block.merge, [&] {
      const auto body = [&] { follow(read_block(header)); };
      const BlockId again = within(builder_.begin_scope(), header, [&] {
        if (block.continue_target == header) return body();
        follow(within(builder_.begin_scope(), block.continue_target, body));
      });
      if (again) builder_.repeat(carried_);
    });
  }

  BlockId read_block(BlockId id) {
    read_body(id);
    const Block& block = blocks_[id];
    if (block.continue_target && builder_.location) builder_.relocate(states_[block.merge].label);
    if (block.joins.empty()) return read_terminator(id);
    if (block.joins.size() > limits::kControlDepth)
      fail("control flow is nested deeper than the limit of {}", limits::kControlDepth);
    if (!block.merge || block.continue_target) return read_joins(id, block.joins.size());
    return within(builder_.begin_scope(), block.merge, [&] { follow(read_joins(id, block.joins.size())); });
  }

  BlockId read_joins(BlockId id, size_t count) {
    if (count == 0) return read_terminator(id);
    ++depth_;
    const BlockId next =
        within(builder_.begin_scope(), blocks_[id].joins[count - 1], [&] { follow(read_joins(id, count - 1)); });
    --depth_;
    return next;
  }

  /// A selection with undeclared joins has its merge block bound already.
  template <class Read>
  BlockId within_selection(Label label, BlockId header, Read read) {
    const Block& block = blocks_[header];
    if (block.merge && !block.continue_target && block.joins.empty()) return within(label, block.merge, read);
    read();
    return end({});
  }

  ir::Words selection_hints(const Block& block) const {
    return block.merge && !block.continue_target ? block.merge_instruction.from(1) : ir::Words();
  }

  BlockId read_terminator(BlockId id) {
    const Encoded inst = decoder_.current = blocks_[id].terminator;
    switch (inst.opcode()) {
      case spv::Op::OpBranch: {
        const BlockId target = blocks_.labelled(inst[0]);
        take_edge(id, target);
        return target;
      }
      case spv::Op::OpBranchConditional: return read_conditional(id);
      case spv::Op::OpSwitch: return read_switch(id);
      default: read_instruction(inst); return {};
    }
  }

  BlockId read_conditional(BlockId id) {
    const Block& block = blocks_[id];
    const Value condition = decoder_.value(block.terminator[0]);
    check_types(module_, builder_.code(), {Op::If, {}, {condition}});
    const BlockId if_true = blocks_.labelled(block.terminator[1]);
    const BlockId if_false = blocks_.labelled(block.terminator[2]);
    const bool is_selection = block.merge && !block.continue_target;
    if (if_true == if_false) return within_selection(builder_.begin_scope(), id, [&] { branch(id, if_true); });

    // Without a merge, the side that leaves further is a guard, and the other goes on after the If.
    const Label true_label = states_[if_true].label;
    const Label false_label = states_[if_false].label;
    const BlockId onward = is_selection || true_label == false_label ? BlockId()
                           : true_label < false_label                ? if_false
                                                                     : if_true;
    const Label label = builder_.begin_if(condition, selection_hints(block));
    const auto arm = [&](BlockId target) { target == onward ? builder_.exit(label) : branch(id, target); };
    const BlockId merge = within_selection(label, id, [&] {
      arm(if_true);
      builder_.begin_else();
      arm(if_false);
    });
    if (onward) take_edge(id, onward);
    return onward ? onward : merge;
  }

  BlockId read_switch(BlockId id) {
    const Block& block = blocks_[id];
    if (!block.merge || block.continue_target) fail("a switch needs a selection merge");
    const Value selector = decoder_.value(block.terminator[0]);
    check_types(module_, builder_.code(), {Op::Switch, {}, {selector}});
    std::vector<SwitchCase> cases = blocks_.cases(id);
    if (cases.size() == 1) return within_selection(builder_.begin_scope(), id, [&] { branch(id, cases[0].target); });
    return within_selection(builder_.begin_switch(selector, selection_hints(block)), id, [&] {
      for (size_t index = 0; index < cases.size(); ++index) {
        std::vector<uint32_t>& literals = cases[index].literals;
        for (size_t low = 1; low < literals.size(); low += 2)
          literals[low] = static_cast<uint32_t>(ir::truncate(literals[low], builder_.shape_of(selector).bits));
        const BlockId target = cases[index].target;
        take_edge(id, target);
        const Values merged = builder_.begin_case(literals, carried_, phis_of(target));
        carried_.assign(merged.begin(), merged.end());
        if (!cases[index].falls_through)
          follow(target);
        else if (within(builder_.begin_scope(), cases[index + 1].target, [&] { follow(target); }))
          builder_.fallthrough(carried_);
      }
    });
  }

  Decoder& decoder_;
  ir::Module& module_;
  Encoded start_;
  Blocks blocks_;
  ir::Builder builder_;
  Table<BlockId, State> states_;
  std::vector<Value> carried_;
  std::vector<ir::Inst> phis_;
  std::vector<Id> visible_, hidden_;           // what the function has defined
  std::map<uint32_t, ir::Type> pointer_phis_;  // by ID
  ir::Place place_;
  ir::Type return_type_;
  uint32_t depth_ = 0;
  bool in_body_ = false;
};

}  // namespace

Encoded read_function(Decoder& decoder, ir::Module& module, Encoded start) {
  return FunctionReader(decoder, module, start).read();
}

}  // namespace tepui::reader
