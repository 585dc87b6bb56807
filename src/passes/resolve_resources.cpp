// Resolves pointers to descriptors that pass through phis and local variables, as those of `(c ? a : b).Sample()` do.
//
// Each such pointer becomes a ticket: a vector with the number of a variable, and the indices into it if it is an
// array. Tickets pass through anything that numbers can. An instruction that uses the resource goes into a switch on
// that number, with a case for each variable that a ticket of that type may name. The code is left as it is if a
// pointer comes from anywhere else, such as a parameter. Linear in the result.
#include <algorithm>
#include <map>

#include "ir/memory.hpp"
#include "ir/retype.hpp"
#include "ir/rewriter.hpp"
#include "passes/legality.hpp"
#include "passes/passes.hpp"
#include "support/limits.hpp"

namespace tepui::passes {
namespace {

using ir::Inst;
using ir::Op;
using ir::Value;

constexpr uint32_t kTicketLength = 4;

bool is_descriptor_pointer(const ir::Module& module, ir::Type type) {
  if (!module.pointee(type) || may_be_chosen(module, type)) return false;
  using enum spv::StorageClass;
  const spv::StorageClass storage = module.storage_class(type);
  return storage == UniformConstant || storage == Uniform || storage == StorageBuffer || storage == PushConstant ||
         storage == ShaderRecordBufferKHR;
}

/// The types that have tickets in place of pointers to descriptors.
class TicketTypes {
 public:
  explicit TicketTypes(ir::Module& module) : module_(module) {}

  /// Whether it is such a pointer or has one inside, or points to a local variable that does.
  bool changes(ir::Type type) {
    if (!type || !module_.shape(type).holds_handle) return false;
    if (is_descriptor_pointer(module_, type)) return true;
    if (module_.shape(type).is_handle) return changes(module_.pointee(type));
    if (const auto known = changes_.find(type); known != changes_.end()) return known->second;
    const bool holds_one =
        std::ranges::any_of(module_[type].operands(), [&](Value element) { return changes(as_type(element)); });
    return changes_[type] = holds_one;
  }

  ir::Type ticket() { return module_.vector_type(module_.int_type(32), kTicketLength); }

  ir::Type map(ir::Type type) {
    if (!changes(type)) return type;
    if (is_descriptor_pointer(module_, type)) return ticket();
    if (const auto known = mapped_.find(type); known != mapped_.end()) return known->second;
    const Inst old = module_[type];
    std::vector<Value> operands;
    for (const Value operand : old.operands()) operands.push_back(as_value(map(as_type(operand))));
    return mapped_[type] = as_type(old.op == Op::TypeStruct ? module_.add_global(old, operands, {})
                                                            : module_.intern({old.op, {}, operands, old.literals()}));
  }

 private:
  ir::Module& module_;
  std::map<ir::Type, bool> changes_;
  std::map<ir::Type, ir::Type> mapped_;
};

class ResourceResolver {
 public:
  ResourceResolver(ir::Module& module, const ir::Code& code) : module_(module), code_(code), types_(module) {}

  /// False if there is nothing to do, or something that cannot be done.
  bool survey() {
    const auto starts_tickets = [&](const Inst& inst) {
      return (inst.op == Op::Phi || inst.op == Op::Select || inst.op == Op::Variable || inst.op == Op::CopyLogical ||
              inst.op == Op::CompositeConstruct) &&
             types_.changes(inst.type);
    };
    if (std::ranges::none_of(code_, starts_tickets)) return false;
    roles_.resize(code_.size());
    for (const Value at : code_.positions()) roles_[at.index()] = role_of(code_[at]);
    for (const Value at : code_.positions())
      if (!survey(at)) return false;
    return true;
  }

  ir::Code rewrite() {
    builder_.emplace(module_, ir::Builder::Mode::Verbatim, code_.size());
    rewriter_.emplace(code_, *builder_);
    while (const Value at = rewriter_->next()) {
      const Inst& inst = code_[at];
      if (is(inst.op, ir::Trait::Control))
        copy_control(at);
      else if (role(at) == Role::Carrier)
        copy_carrier(at);
      else if (role(at) != Role::Derived && !is_about_tickets(inst))
        copy_user(at);
    }
    return builder_->finish();
  }

 private:
  enum class Role : uint8_t {
    Other,
    Carrier,  ///< Moves or stores tickets.
    Derived,  ///< A pointer or an image that is made from a ticket's resource. It is made anew for each user.
  };
  /// A variable, and how many indices lead to a descriptor in it.
  struct Source {
    Value variable;
    uint32_t depth = 0;
    auto operator<=>(const Source&) const = default;
  };
  using Choices = std::map<Value, Value>;  // the new handle for each old one

  Role role(Value value) const { return value.is_local() ? roles_[value.index()] : Role::Other; }
  ir::Type type_of(Value value) const { return ir::definition(module_, code_, value).type; }
  bool is_ticket(Value value) const {
    return role(value) == Role::Carrier && is_descriptor_pointer(module_, type_of(value));
  }
  bool needs_choice(Value value) const { return is_ticket(value) || role(value) == Role::Derived; }
  bool is_about_tickets(const Inst& inst) const {
    return inst.op == Op::DebugInfo &&
           std::ranges::any_of(inst.operands(), [&](Value operand) { return role(operand) != Role::Other; });
  }

  Role role_of(const Inst& inst) {
    const bool follows_ticket = std::ranges::any_of(inst.operands(), [&](Value value) { return needs_choice(value); });
    switch (inst.op) {
      case Op::Phi:
      case Op::Select:
      case Op::Variable:
      case Op::CopyLogical:
      case Op::CompositeConstruct:
      case Op::CompositeExtract:
      case Op::CompositeInsert: return types_.changes(inst.type) ? Role::Carrier : Role::Other;
      case Op::Store: return types_.changes(type_of(inst.operand(1))) ? Role::Carrier : Role::Other;
      case Op::CopyObject: return role(inst.operand(0));
      case Op::Load:
      case Op::AccessChain:
      case Op::InBoundsAccessChain:
        if (role(inst.operand(0)) == Role::Carrier && !follows_ticket)
          return types_.changes(inst.type) ? Role::Carrier : Role::Other;
        [[fallthrough]];
      case Op::SampledImage:
      case Op::Image:
      case Op::ImageTexelPointer:
        return follows_ticket && module_.shape(inst.type).is_handle ? Role::Derived : Role::Other;
      default: return Role::Other;
    }
  }

  bool survey(Value at) {
    const Inst& inst = code_[at];
    if (role(at) != Role::Carrier) {
      // Tickets must not leave the function, and what is made from one must not be merged.
      const auto is_lost = [&](Value operand) {
        if (inst.op == Op::Phi || inst.op == Op::Store) return inst.op == Op::Phi && role(operand) != Role::Other;
        const bool leaves = inst.op == Op::FunctionCall || inst.op == Op::ReturnValue || inst.op == Op::CopyMemory;
        return leaves && role(operand) == Role::Carrier && (inst.op == Op::ReturnValue || !is_ticket(operand));
      };
      const bool makes_handle = inst.type && module_.shape(inst.type).holds_handle && role(at) == Role::Other;
      return std::ranges::none_of(
          inst.operands(), [&](Value operand) { return is_lost(operand) || (makes_handle && needs_choice(operand)); });
    }
    for (const Value operand : inst.operands()) {
      if (!types_.changes(type_of(operand)) || module_.is_undef(operand)) continue;
      if (role(operand) == Role::Carrier && inst.op != Op::CopyLogical) continue;
      const std::optional<Source> source = source_of(operand);
      if (!source) return false;
      const ir::Type type = inst.op == Op::CopyLogical ? inst.type : type_of(operand);
      if (std::ranges::count(sources_[type], *source) == 0) sources_[type].push_back(*source);
      numbers_.try_emplace(*source, static_cast<uint32_t>(numbers_.size()));
    }
    return true;
  }

  /// `indices` gets the old values of its indices, the last first.
  std::optional<Source> source_of(Value pointer, std::vector<Value>* indices = nullptr) {
    if (!is_descriptor_pointer(module_, type_of(pointer))) return std::nullopt;
    uint32_t depth = 0;
    for (; pointer.is_local(); pointer = code_[pointer].operand(0)) {
      const Inst& step = code_[pointer];
      if (role(pointer) != Role::Other || (!ir::is_access_chain(step.op) && step.op != Op::CopyObject))
        return std::nullopt;
      if (has(step.flags, ir::Flags::NonUniform)) flags_ = ir::Flags::NonUniform;
      for (size_t index = step.operand_count - 1; index > 0; --index, ++depth) {
        if (module_.shape(type_of(step.operand(index))).bits != 32) return std::nullopt;
        if (indices) indices->push_back(step.operand(index));
      }
    }
    if (module_[pointer].op != Op::Variable || depth >= kTicketLength) return std::nullopt;
    ir::Type indexed = module_.pointee(module_[pointer].type);
    for (uint32_t level = 0; level < depth; ++level, indexed = module_.element_type(indexed, 0))
      if (module_[indexed].op != Op::TypeArray && module_[indexed].op != Op::TypeRuntimeArray) return std::nullopt;
    return Source{pointer, depth};
  }

  /// The new operand of a carrier or a phi.
  Value carried(Value old) {
    if (role(old) == Role::Carrier || !types_.changes(type_of(old))) return rewriter_->map(old);
    std::vector<Value> indices;
    const std::optional<Source> source = module_.is_undef(old) ? std::nullopt : source_of(old, &indices);
    if (!source) return module_.undef(types_.map(type_of(old)));
    const ir::Type word = module_.int_type(32);
    std::vector<Value> parts{module_.uint_constant(numbers_[*source])};
    for (; !indices.empty(); indices.pop_back()) {
      const Value index = rewriter_->map(indices.back());
      parts.push_back(builder_->type_of(index) == word ? index : builder_->emit(Op::Bitcast, word, {index}));
    }
    parts.resize(kTicketLength, module_.uint_constant(0));
    return builder_->emit(Op::CompositeConstruct, types_.ticket(), parts);
  }

  std::vector<Value> carried(ir::Values old) {
    std::vector<Value> all(old.begin(), old.end());
    for (Value& value : all) value = carried(value);
    return all;
  }

  void copy_control(Value at) {
    const Op op = code_[at].op;
    const ir::Values phis = rewriter_->copy_control(at, carried(rewriter_->edge_values(at)));
    if (op == Op::Loop || op == Op::Case || op == Op::End) rewriter_->bind_phis(at, phis);
  }

  void copy_carrier(Value at) {
    const Inst& inst = code_[at];
    std::vector<Value> operands = carried(inst.operands());
    if (inst.op == Op::CopyLogical || inst.op == Op::CopyObject) return rewriter_->bind(at, operands[0]);
    const ir::Type type = types_.map(inst.type);
    if (inst.op == Op::Select && type == types_.ticket()) {
      const ir::Type conditions = module_.vector_type(module_.bool_type(), kTicketLength);
      operands[0] = builder_->emit(Op::CompositeConstruct, conditions, std::vector(kTicketLength, operands[0]));
    }
    rewriter_->bind(at, builder_->emit({inst.op, type, operands, inst.literals()}, inst.notes));
  }

  /// A ticket that `value` is or is made from, and that has no choice yet.
  Value open_ticket(Value value, const Choices& choices) const {
    if (!needs_choice(value) || choices.contains(value)) return {};
    return is_ticket(value) ? value : open_ticket(code_[value], choices);
  }
  Value open_ticket(const Inst& user, const Choices& choices) const {
    for (const Value operand : user.operands())
      if (const Value ticket = open_ticket(operand, choices)) return ticket;
    return {};
  }

  void copy_user(Value at) {
    rewriter_->bind(at, emit_with_choices(code_[at], {}));
    if (builder_->code().size() > code_.size() + limits::kInlinedInstructions)
      fail("{}choosing among the resources would take more than the limit of {} instructions",
           module_.prefix(code_[at].location), limits::kInlinedInstructions);
  }

  Value emit_with_choices(const Inst& user, const Choices& choices) {
    const Value old = open_ticket(user, choices);
    if (!old) return emit_chosen(user, choices);
    const std::vector<Source>& sources = sources_[type_of(old)];
    const bool has_result = user.type && module_[user.type].op != Op::TypeVoid;
    // With no source, the resource was never assigned.
    if (sources.empty()) return has_result ? module_.undef(user.type) : Value();
    const Value ticket = rewriter_->map(old);
    const auto emit_for = [&](const Source& source) {
      Choices more = choices;
      more[old] = pointer_to(source, ticket);
      return emit_with_choices(user, more);
    };
    if (sources.size() == 1) return emit_for(sources[0]);

    const ir::Label label = builder_->begin_switch(builder_->extract(ticket, 0));
    for (const Source& source : sources) {
      if (&source == &sources.back())
        builder_->begin_case({1});
      else
        builder_->begin_case({0, numbers_[source], 0});
      const Value result = emit_for(source);
      if (builder_->reachable()) builder_->exit(label, ir::Values(&result, has_result ? 1 : 0));
    }
    const ir::Values results = builder_->end({user});
    return results.empty() ? Value() : results[0];
  }

  Value pointer_to(const Source& source, Value ticket) {
    std::vector<Value> chain{source.variable};
    for (uint32_t level = 1; level <= source.depth; ++level) chain.push_back(builder_->extract(ticket, level));
    return source.depth == 0 ? source.variable : builder_->access_chain(chain, flags_);
  }

  /// Its pointers and images get the types of the variables that were chosen.
  Value emit_chosen(const Inst& inst, const Choices& choices) {
    std::vector<Value> operands;
    for (const Value operand : inst.operands())
      operands.push_back(is_ticket(operand)               ? choices.at(operand)
                         : role(operand) == Role::Derived ? emit_chosen(code_[operand], choices)
                                                          : rewriter_->map(operand));
    ir::Expression expression{inst.op, inst.type, operands, inst.literals(), inst.flags};
    if (choices.empty()) return builder_->emit(expression, inst.notes);
    if (inst.op == Op::Load && module_.shape(inst.type).is_handle &&
        module_[module_.pointee(builder_->type_of(operands[0]))].op == module_[inst.type].op)
      expression.type = module_.pointee(builder_->type_of(operands[0]));
    return ir::emit_retyped(*builder_, expression, inst.notes);
  }

  ir::Module& module_;
  const ir::Code& code_;
  TicketTypes types_;
  std::vector<Role> roles_;
  std::map<ir::Type, std::vector<Source>> sources_;  // by the type of the pointer
  std::map<Source, uint32_t> numbers_;
  ir::Flags flags_ = ir::Flags::None;  // NonUniform, if any source is
  std::optional<ir::Builder> builder_;
  std::optional<ir::Rewriter> rewriter_;
};

}  // namespace

bool resolve_resources(ir::Module& module, ir::Code& code, const CostModel& /*costs*/) {
  ResourceResolver resolver(module, code);
  if (!resolver.survey()) return false;
  code = resolver.rewrite();
  return true;
}

}  // namespace tepui::passes
