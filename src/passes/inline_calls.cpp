// Copies callees into their callers: one that returns early in a Scope, with its returns turned into exits.
//
// A function with one call is copied straight from its place in the call tree, so that a chain of calls is copied once
// and not once a level. One with several is flattened and cleaned first. Where that would pass the budget, the larger
// of those stay calls, or a flat target's compile is refused before anything is copied. Linear in the result.
#include <algorithm>
#include <deque>
#include <map>

#include "analyses/call_graph.hpp"
#include "ir/memory.hpp"
#include "ir/retype.hpp"
#include "ir/rewriter.hpp"
#include "passes/passes.hpp"
#include "support/limits.hpp"

namespace tepui::passes {
namespace {

using ir::Inst;
using ir::Op;
using ir::Value;

constexpr uint64_t kMaxFlatSize = limits::kInlinedInstructions;
constexpr uint64_t kHuge = UINT32_MAX;     // where sizes saturate
constexpr uint64_t kSmallSize = 24;        // about what a call costs, with its arguments
constexpr uint64_t kOverBudgetSize = 256;  // the most that is copied twice once the budget is passed
constexpr uint32_t kMaxDepth = 1000;       // of constructs: SPIR-V allows 1023

class Inliner {
 public:
  Inliner(ir::Module& module, const Options& options)
      : module_(module),
        options_(options),
        roots_(options.costs.flat ? analyses::entry_functions(module) : analyses::visible_functions(module)),
        order_(analyses::callees_first(module, roots_)),
        facts_(module.functions.size()),
        inlines_all_(options.costs.flat || options.legalizes) {}

  void run(const std::function<void(ir::Function&)>& clean) {
    uint64_t original_size = 0;
    for (const Value function : order_) original_size += module_.function(function).code.size();
    for (const Value root : roots_) facts(root).is_root = facts(root).stays = true;
    for (const Value function : order_)
      for (const Inst& inst : module_.function(function).code)
        analyses::for_each_callee(module_, inst, [&](Value callee) {
          if (options_.costs.flat && inst.op != Op::FunctionCall)
            fail("this target does not support Op{}, which takes a function", name_of(inst.op));
          if (options_.costs.flat && module_.is_imported(module_[callee]))
            fail("function '{}' is imported, so the module must be linked first", module_.name(module_[callee]));
          ++facts(callee).calls;
          facts(callee).stays |= inst.op != Op::FunctionCall;
          retypes_ |= inst.op == Op::FunctionCall && passes_another_type(module_.function(function).code, inst);
        });
    inlines_all_ |= retypes_;
    uint64_t size = decide(options_.level == Level::Size ? kSmallSize : kMaxFlatSize);
    for (const uint64_t limit : {kOverBudgetSize, uint64_t{0}})
      if (size > kMaxFlatSize && !inlines_all_) size = decide(limit);
    // What is left to inline by now has to be, or does not grow.
    if (size > (inlines_all_ ? kMaxFlatSize : kMaxFlatSize + original_size))
      fail("inlining the calls would give more than the limit of {} instructions", kMaxFlatSize);

    for (const Value id : order_) {
      if (facts(id).inlined && facts(id).calls == 1 && !facts(id).stays) continue;
      ir::Function& function = module_.function(id);
      if (facts(id).has_inlined_calls) function.code = flattened(function.code, facts(id).size);
      if (!facts(id).is_root || facts(id).calls != 0) clean(function);
    }
    const std::vector<Value> reached = analyses::callees_first(module_, roots_);
    for (const Value id : reached) facts(id).is_reached = true;
    std::erase_if(module_.functions, [&](const ir::Function& function) { return !facts(function.id).is_reached; });
    module_.index_functions();
  }

 private:
  struct Facts {
    uint32_t calls = 0;
    uint64_t size = 0;   // with its callees inlined
    uint32_t depth = 0;  // likewise
    bool is_root = false, stays = false, inlined = false, has_inlined_calls = false, is_reached = false;
    bool returns_at_end_only = false;  // so that it needs no Scope
  };
  struct Frame {
    Frame(const ir::Code& source, ir::Builder& builder) : code(source), rewriter(source, builder) {}
    const ir::Code& code;
    ir::Rewriter rewriter;
    Value call;       // in the frame before
    ir::Label scope;  // none if it returns only at its end
    Value returned;   // in that case
    Value result;     // a variable for one that has resources inside, so that it gets split
    Value inlined_at;
    ir::Location call_location;  // only in a traced module
    std::map<ir::Location, ir::Location> locations;
    std::map<Value, Value> chains;  // of DebugInlinedAt
  };

  Facts& facts(Value function) { return facts_[module_.function_index(function)]; }

  /// Vulkan cannot pass resources in aggregates or return them, and HLSL passes them through local variables.
  bool is_illegal_to_call(Value function) const {
    return std::ranges::any_of(module_[module_[function].operand(0)].operands(), [&](Value operand) {
      const ir::Type pointee = module_.pointee(as_type(operand));
      if (!pointee) return module_.shape(as_type(operand)).holds_handle;
      return module_.shape(pointee).holds_handle ||
             module_.storage_class(as_type(operand)) != spv::StorageClass::Function;
    });
  }

  /// Only inlining, all the way down, makes such a call valid.
  bool passes_another_type(const ir::Code& code, const Inst& call) const {
    const ir::Values parameters = module_[module_[call.operand(0)].operand(0)].operands();
    for (size_t index = 1; index < call.operand_count; ++index)
      if (ir::definition(module_, code, call.operand(index)).type != as_type(parameters[index])) return true;
    return false;
  }

  /// SPIR-V lets a non-semantic instruction name only the functions before it, which it might no longer follow.
  bool may_name_a_function(const Inst& inst) const {
    return inst.op == Op::ExtInst && std::ranges::any_of(inst.operands(), [&](Value operand) {
             return operand.is_global() && (module_[operand].op == Op::Function || module_[operand].op == Op::ExtInst);
           });
  }

  /// Inlines what has one call or at most `shared_limit` instructions. Returns the size of the whole.
  uint64_t decide(uint64_t shared_limit) {
    uint64_t total = 0;
    for (const Value id : order_) {
      Facts& own = facts(id);
      own.size = own.depth = 0;
      own.has_inlined_calls = false;
      uint32_t depth = 0;
      uint32_t returns = 0;
      bool keeps_its_place = false;
      for (const Inst& inst : module_.function(id).code) {
        depth += opens_construct(inst.op) ? 1 : inst.op == Op::End ? -1 : 0;
        returns += inst.op == Op::Return || inst.op == Op::ReturnValue ? 1 + depth : 0;
        const Facts* callee =
            inst.op == Op::FunctionCall && facts(inst.operand(0)).inlined ? &facts(inst.operand(0)) : nullptr;
        own.has_inlined_calls |= callee != nullptr;
        keeps_its_place |= may_name_a_function(inst);
        own.size = std::min(own.size + (callee ? callee->size : inst.op != Op::DebugInfo), kHuge);
        own.depth = std::max(own.depth, depth + (callee ? callee->depth : 0));
      }
      const Op last = module_.function(id).code.end()[-1].op;
      own.returns_at_end_only = returns == 1 && (last == Op::Return || last == Op::ReturnValue);
      own.depth += returns > 1 ? 1 : 0;  // its Scope will stay
      const auto control = spv::FunctionControlMask(module_[id].literal(0));
      const bool is_forbidden = (control & spv::FunctionControlMask::DontInline) != spv::FunctionControlMask::MaskNone;
      const bool pays = !is_forbidden && !keeps_its_place && own.depth < kMaxDepth / 2 &&
                        (own.calls == 1 || own.size <= shared_limit);
      const bool has_to = inlines_all_ || (is_illegal_to_call(id) && own.size <= kMaxFlatSize / 16);
      own.inlined = (pays || has_to) && !module_.is_imported(module_[id]);
      if (own.stays || !own.inlined) total += own.size;
    }
    return total;
  }

  // Debug information: what was inlined says at which call, and the callee's own such chains are extended.

  Value add_inlined_at(const Inst& like, ir::Values operands, ir::Words literals) {
    return module_.add_global({.op = Op::DebugInfo, .type = like.type}, operands, literals);
  }

  Value describe_call(ir::Location location) {
    const ir::Place place = location ? module_.places[location] : ir::Place();
    if (!place.scope) return {};
    const Inst& scope = module_[place.scope];
    const auto number = static_cast<uint32_t>(ir::DebugOp::InlinedAt);
    const uint32_t mask = ir::debug_literal_mask(ir::decode_string(module_[scope.operand(0)].literals()), number);
    std::vector<Value> operands{scope.operand(0)};
    if (mask == 0) operands.push_back(place.debug_line[1] ? place.debug_line[1] : module_.uint_constant(place.line));
    operands.push_back(place.scope);
    if (place.inlined_at) operands.push_back(place.inlined_at);
    return mask == 0 ? add_inlined_at(scope, operands, {number})
                     : add_inlined_at(scope, operands, {number, mask, place.line});
  }

  Value extend_chain(Frame& frame, Value chain) {
    std::vector<Value> links;
    const auto outer = [&](Value link) {
      const Value last = module_[link].operands().back();
      return last < link && is_debug(module_[last], ir::DebugOp::InlinedAt) ? last : Value();
    };
    for (; chain && !frame.chains.contains(chain) && is_debug(module_[chain], ir::DebugOp::InlinedAt);
         chain = outer(chain))
      links.push_back(chain);
    Value extended = frame.chains.contains(chain) ? frame.chains[chain] : frame.inlined_at;
    for (; !links.empty(); links.pop_back()) {
      const Inst& link = module_[links.back()];
      std::vector<Value> operands(link.operands().begin(), link.operands().end() - (outer(links.back()) ? 1 : 0));
      operands.push_back(extended);
      extended = frame.chains[links.back()] = add_inlined_at(link, operands, link.literals());
    }
    return extended;
  }

  ir::Location inlined_location(Frame& frame, ir::Location location) {
    if (!location) return frame.call_location;
    const bool has_scope = frame.inlined_at && module_.places[location].scope;
    if (!has_scope && !frame.call_location) return location;
    const auto [entry, is_new] = frame.locations.try_emplace(location);
    if (is_new) {
      ir::Place place = module_.places[location];
      if (has_scope) place.inlined_at = extend_chain(frame, place.inlined_at);
      if (frame.call_location) place.copy_of = location, place.call = frame.call_location;
      entry->second = module_.places.add(place);
    }
    return entry->second;
  }

  // Copying

  void enter(ir::Builder& builder, Value at) {
    Frame& caller = frames_.back();
    const Inst& call = caller.code[at];
    Frame& frame = frames_.emplace_back(module_.function(call.operand(0)).code, builder);
    frame.call = at;
    frame.inlined_at = describe_call(builder.location);
    if (module_.is_traced) frame.call_location = builder.location;
    if (const ir::Shape shape = module_.shape(call.type); shape.holds_handle && !shape.is_handle) {
      constexpr auto kLocal = spv::StorageClass::Function;
      frame.result =
          builder.emit(Op::Variable, module_.pointer_type(kLocal, call.type), {}, {static_cast<uint32_t>(kLocal)});
    }
    if (!facts(call.operand(0)).returns_at_end_only) frame.scope = builder.begin_scope();
    for (uint32_t index = 1; index < call.operand_count; ++index)
      frame.rewriter.bind(Value::local(index - 1), caller.rewriter.map(call.operand(index)));
    frame.rewriter.seek(Value::local(call.operand_count - 1));
  }

  void leave(ir::Builder& builder) {
    const Value call = frames_.back().call;
    const Value variable = frames_.back().result;
    const bool has_scope = bool(frames_.back().scope);
    const Value returned = frames_.back().returned;
    frames_.pop_back();
    Frame& caller = frames_.back();
    const ir::Values results =
        has_scope ? builder.end({&caller.code[call], 1}) : ir::Values(&returned, returned ? 1 : 0);
    if (variable && builder.reachable())
      caller.rewriter.bind(call, builder.emit(Op::Load, caller.code[call].type, {variable}));
    if (results.empty()) return;
    const ir::Flags non_uniform = caller.code[call].flags & ir::Flags::NonUniform;
    caller.rewriter.bind(call, non_uniform == ir::Flags::None ? results[0]
                                                              : builder.emit(Op::CopyObject, caller.code[call].type,
                                                                             {results[0]}, {}, non_uniform));
  }

  void copy(ir::Builder& builder, Frame& frame, Value at) const {
    const Inst& inst = frame.code[at];
    if (!retypes_ || is(inst.op, ir::Trait::Control)) return frame.rewriter.copy(at);
    const ir::Expression expression{inst.op, inst.type, frame.rewriter.map(inst.operands()), inst.literals(),
                                    inst.flags};
    frame.rewriter.bind(at, ir::emit_retyped(builder, expression, inst.notes));
  }

  void copy_from_callee(ir::Builder& builder, Frame& frame, Value at) {
    const Inst& inst = frame.code[at];
    if (inst.op == Op::Return || inst.op == Op::ReturnValue) {
      const ir::Values results = frame.rewriter.map(inst.operands());
      if (frame.result) builder.emit(Op::Store, {}, {frame.result, results[0]});
      if (frame.scope) return builder.exit(frame.scope, frame.result ? ir::Values() : results);
      if (!frame.result && !results.empty()) frame.returned = results[0];
      return;
    }

    if (is_debug(inst, ir::DebugOp::FunctionDefinition)) return;
    const auto is_by_value = [&](Value operand) {
      return operand.is_local() && !module_.is_pointer(frame.code[operand].type);
    };
    if (is_debug(inst, ir::DebugOp::Declare) && std::ranges::any_of(inst.operands(), is_by_value))
      return void(builder.emit(inst.op, inst.type, frame.rewriter.map(inst.operands()),
                               {static_cast<uint32_t>(ir::DebugOp::Value)}));

    if (inst.op != Op::Variable || inst.operand_count == 0) return copy(builder, frame, at);
    // An initializer must take effect at every call.
    const Value variable = builder.emit({Op::Variable, inst.type, {}, inst.literals(), inst.flags}, inst.notes);
    builder.emit(Op::Store, {}, {variable, inst.operand(0)});
    frame.rewriter.bind(at, variable);
  }

  /// Returns the next call that is to be inlined, or none at the end of the frame's code.
  Value copy_until_call(ir::Builder& builder, Frame& frame) {
    while (const Value at = frame.rewriter.next()) {
      const Inst& inst = frame.code[at];
      builder.location = inlined_location(frame, inst.location);
      if (inst.op == Op::FunctionCall && facts(inst.operand(0)).inlined) return at;
      if (frame.call)
        copy_from_callee(builder, frame, at);
      else
        copy(builder, frame, at);
    }
    return {};
  }

  ir::Code flattened(const ir::Code& code, size_t size) {
    ir::Builder builder(module_, ir::Builder::Mode::Verbatim, size + size / 8);
    frames_.emplace_back(code, builder);
    while (true) {
      if (const Value call = copy_until_call(builder, frames_.back()))
        enter(builder, call);
      else if (frames_.size() > 1)
        leave(builder);
      else
        break;
    }
    frames_.clear();
    return builder.finish();
  }

  ir::Module& module_;
  const Options& options_;
  std::vector<Value> roots_, order_;
  std::vector<Facts> facts_;
  std::deque<Frame> frames_;
  bool inlines_all_;
  bool retypes_ = false;  // Some argument does not have its parameter's type.
};

}  // namespace

void inline_calls(ir::Module& module, const Options& options, const std::function<void(ir::Function&)>& clean) {
  if (module.functions.size() > 1) Inliner(module, options).run(clean);
}

}  // namespace tepui::passes
