#include "hlsl/lower/statements.hpp"

#include <algorithm>
#include <set>

#include "hlsl/lower/aggregates.hpp"
#include "hlsl/lower/expressions.hpp"
#include "hlsl/lower/variables.hpp"
#include "ir/numbers.hpp"

namespace tepui::hlsl::lowering {
namespace {

using ir::Op;

uint32_t selection_control(const Attributes& attributes) {
  using enum spv::SelectionControlMask;
  if (find_attribute(attributes, AttributeKind::Branch)) return static_cast<uint32_t>(DontFlatten);
  return static_cast<uint32_t>(find_attribute(attributes, AttributeKind::Flatten) ? Flatten : MaskNone);
}

uint32_t loop_control(const Attributes& attributes) {
  using enum spv::LoopControlMask;
  if (find_attribute(attributes, AttributeKind::Unroll)) return static_cast<uint32_t>(Unroll);
  return static_cast<uint32_t>(find_attribute(attributes, AttributeKind::Loop) ? DontUnroll : MaskNone);
}

class Statements {
 public:
  Statements(Context& context, const Function& function)
      : context_(context), function_(function), expressions_(context) {}

  void lower_function() {
    lower(*function_.body);
    if (builder().reachable()) leave(context_.code.undefined(function_.type));
  }

 private:
  ir::Builder& builder() { return context_.code.builder(); }

  void lower(const Statement& statement) {
    if (!builder().reachable()) return;
    const At at(context_.reporter, statement.position);
    switch (statement.kind) {
      case StatementKind::Block:
      case StatementKind::Case:
        for (const Statement* inner : statement.body) lower(*inner);
        return;
      case StatementKind::Expression: return expressions_.run(*statement.value);
      case StatementKind::Declare: return declare(*statement.variable);
      case StatementKind::If: return lower_if(statement);
      case StatementKind::Loop: return lower_loop(statement);
      case StatementKind::Switch: return lower_switch(statement);
      case StatementKind::Break: return builder().exit(breaks_.back());
      case StatementKind::Continue: return builder().exit(continues_.back());
      case StatementKind::Discard: return discard(context_);
      case StatementKind::Return:
        return leave(statement.value ? expressions_.value(*statement.value) : context_.code.undefined(function_.type));
    }
  }

  void leave(Value result) {
    if (!builder().reachable()) return;
    if (is_precise(function_)) result = context_.code.precise(result);
    builder().emit(result.id ? Op::ReturnValue : Op::Return, {}, ir::Values(&result.id, result.id ? 1 : 0));
  }

  /// Ends a region that has no terminator yet.
  void exit_to(ir::Label label) {
    if (builder().reachable()) builder().exit(label);
  }

  void declare(const Variable& variable) {
    Variables& variables = *context_.variables;
    if (variable.type->kind == TypeKind::String || variable.storage == Storage::GroupShared) return;
    if (variable.storage != Storage::Local) return variables.initialize(variable);
    const bool is_pinned = context_.types.is_pinned(variable.type);
    // A copy of a ray query is another name for it.
    if (is_pinned && variable.initializer && variable.initializer->is_place && variable.type->kind == TypeKind::Object)
      return variables.bind(variable, expressions_.place(*variable.initializer));
    const Place place =
        declared_early_.contains(variable.index) ? variables.place_of(variable) : variables.add_local(variable);
    // Such an object has no value but its variable, so a new one is all that its constructor makes.
    if (!variable.initializer || (is_pinned && !variable.initializer->is_place)) return;
    const Value start = expressions_.value(*variable.initializer);
    if (has(variable.qualifiers, Qualifiers::Const) && context_.module.is_constant(start.id))
      variables.bind(variable, constant_place(start));
    else
      store(context_, place, start);
  }

  void lower_if(const Statement& statement) {
    const Value condition = expressions_.value(*statement.value);
    // What a constant rules out may ask for capabilities that the shader does not need.
    if (const std::optional<uint64_t> known = context_.module.scalar_bits(condition.id)) {
      const size_t arm = *known != 0 ? 0 : 1;
      if (arm < statement.body.size()) lower(*statement.body[arm]);
      return;
    }
    const ir::Label label = builder().begin_if(condition.id, {selection_control(statement.attributes)});
    lower(*statement.body[0]);
    exit_to(label);
    builder().begin_else();
    if (statement.body.size() > 1) lower(*statement.body[1]);
    exit_to(label);
    builder().end();
  }

  void leave_unless(const Expression* condition, ir::Label loop) {
    if (!condition || !builder().reachable()) return;
    const Value goes_on = expressions_.value(*condition);
    if (const std::optional<uint64_t> known = context_.module.scalar_bits(goes_on.id)) {
      if (*known == 0) builder().exit(loop);
      return;
    }
    const ir::Label test = builder().begin_if(goes_on.id);
    builder().exit(test);
    builder().begin_else();
    builder().exit(loop);
    builder().end();
  }

  void lower_loop(const Statement& statement) {
    const ir::Label loop = builder().begin_loop({}, {}, {loop_control(statement.attributes)});
    if (!statement.tests_last) leave_unless(statement.value, loop);
    if (builder().reachable()) {
      breaks_.push_back(loop);
      continues_.push_back(builder().begin_scope());
      lower(*statement.body[0]);
      exit_to(continues_.back());
      builder().end();
      breaks_.pop_back();
      continues_.pop_back();
    }
    if (statement.step && builder().reachable()) expressions_.run(*statement.step);
    if (statement.tests_last) leave_unless(statement.value, loop);
    if (builder().reachable()) builder().repeat({});
    builder().end();
  }

  /// A later case may use what an earlier one declares, but a value of the IR ends with its case.
  void declare_early(const Statement& statement) {
    if (statement.kind == StatementKind::Case || statement.kind == StatementKind::Block)
      for (const Statement* inner : statement.body) declare_early(*inner);
    const Variable* variable = statement.kind == StatementKind::Declare ? statement.variable : nullptr;
    if (!variable || variable->storage != Storage::Local || variable->type->kind == TypeKind::String) return;
    context_.variables->add_local(*variable);
    declared_early_.insert(variable->index);
  }

  void lower_switch(const Statement& statement) {
    const Value selector = expressions_.value(*statement.value);
    for (const Statement* arm : statement.body) declare_early(*arm);
    const ir::Label label = builder().begin_switch(selector.id, {selection_control(statement.attributes)});
    breaks_.push_back(label);
    for (const Statement* arm : statement.body) {
      if (builder().reachable()) builder().fallthrough();
      std::vector<uint32_t> literals{arm->is_default ? 1U : 0U};
      for (const uint64_t bits : arm->labels) {
        const uint64_t value = ir::truncate(bits, info(selector.type->basic).bits);
        literals.insert(literals.end(), {static_cast<uint32_t>(value), static_cast<uint32_t>(value >> 32)});
      }
      builder().begin_case(literals);
      lower(*arm);
    }
    exit_to(label);
    if (std::ranges::none_of(statement.body, &Statement::is_default)) {
      builder().begin_case({1});
      builder().exit(label);
    }
    breaks_.pop_back();
    builder().end();
  }

  Context& context_;
  const Function& function_;
  Expressions expressions_;
  std::vector<ir::Label> breaks_, continues_;
  std::set<uint32_t> declared_early_;  // by Variable::index
};

}  // namespace

void lower_body(Context& context, const Function& function) { Statements(context, function).lower_function(); }

/// As in DXC, the invocation goes on as a helper only where the extension is asked for or has become a part of SPIR-V.
void discard(Context& context) {
  if (context.entry().source && context.entry().stage != Stage::Pixel)
    return mark_misplaced(context, "only a pixel shader can discard");
  constexpr std::string_view kDemote = "SPV_EXT_demote_to_helper_invocation";
  const bool demotes = context.features.is_asked_for(kDemote);
  if (demotes) context.features.require(spv::Capability::DemoteToHelperInvocation, kDemote);
  context.code.emit_raw(demotes ? Op::DemoteToHelperInvocation : Op::Kill, {}, {});
}

}  // namespace tepui::hlsl::lowering
