#include "hlsl/lower/variables.hpp"

#include "hlsl/builtins/methods.hpp"
#include "hlsl/lower/aggregates.hpp"
#include "hlsl/lower/expressions.hpp"
#include "hlsl/lower/interface/stage_operations.hpp"
#include "hlsl/lower/leaves.hpp"
#include "hlsl/lower/parts.hpp"
#include "hlsl/tree/constants.hpp"

namespace tepui::hlsl::lowering {
namespace {

/// A static variable with no initializer is zero.
bool starts_as_zero(const Variable& variable) {
  const Expression* initializer = variable.initializer;
  if (!initializer) return true;
  if (initializer->kind != ExpressionKind::Fill) return false;
  return initializer->operands[0]->kind == ExpressionKind::Constant && initializer->operands[0]->bits == 0;
}

/// None for a long array that is filled, since a loop is shorter than its constant.
std::optional<std::vector<uint64_t>> constant_leaves(Types& types, const Variable& variable) {
  constexpr uint32_t kMaxFilledLeaves = 1024;
  const Expression& initializer = *variable.initializer;
  if (initializer.kind == ExpressionKind::Fill && types.leaf_count(initializer.type) > kMaxFilledLeaves)
    return std::nullopt;
  return has(variable.qualifiers, Qualifiers::Const) ? variable.constant : evaluate(initializer);
}

bool steps_counter(const Expression& call) {
  if (call.kind != ExpressionKind::MethodCall) return false;
  using enum MethodKind;
  const MethodKind kind = call.method->kind;
  return kind == IncrementCounter || kind == DecrementCounter || kind == AppendElement || kind == ConsumeElement;
}

}  // namespace

bool Variables::counts_through_copies(const Type* buffer) {
  if (!counted_through_copies_) {
    counted_through_copies_.emplace();
    for (const Expression& expression : context_.unit.expressions) {
      if (!steps_counter(expression)) continue;
      const Expression& object = *expression.operands[0];
      if (object.kind != ExpressionKind::Variable || object.variable->storage != Storage::External)
        counted_through_copies_->insert(object.type->index);
    }
  }
  return counted_through_copies_->contains(buffer->index);
}

Place Variables::place_of(const Variable& variable) {
  if (variable.type->kind == TypeKind::String) return constant_place({variable.type});
  if (variable.storage == Storage::External || variable.storage == Storage::BufferMember)
    return external_place(context_, variable);
  if (!places_[variable.index].type) {
    const bool is_shared = variable.storage == Storage::GroupShared;
    bind(variable, add_global(variable, is_shared ? ir::Value() : constant_start(variable)));
  }
  return places_[variable.index];
}

void Variables::bind(const Variable& variable, Place place) {
  place.type = variable.type;
  place.is_precise |= is_precise(variable);
  places_[variable.index] = std::move(place);
}

const Place& Variables::add_local(const Variable& variable) {
  bind(variable, temporary(context_, variable.type, variable.name));
  return places_[variable.index];
}

bool Variables::starts_constant(const Variable& variable) {
  Types& types = context_.unit.types;
  return !types.holds_object(variable.type) && (starts_as_zero(variable) || constant_leaves(types, variable));
}

ir::Value Variables::constant_start(const Variable& variable) {
  if (context_.unit.types.holds_object(variable.type)) return {};
  if (starts_as_zero(variable)) return context_.code.zero(variable.type).id;
  const std::optional<std::vector<uint64_t>> leaves = constant_leaves(context_.unit.types, variable);
  return leaves ? from_bits(context_, variable.type, *leaves).id : ir::Value();
}

Place Variables::add_global(const Variable& variable, ir::Value start) {
  if (start && has(variable.qualifiers, Qualifiers::Const)) return constant_place({variable.type, start});
  const auto storage =
      variable.storage == Storage::GroupShared ? shared_storage(context_, variable) : spv::StorageClass::Private;
  std::vector<Decoration> decorations;
  if (precision_of(variable.type) != ir::Flags::None) decorations.push_back({spv::Decoration::RelaxedPrecision});
  return {.pointer =
              add_variable(context_, storage, context_.types.plain(variable.type), variable.name, decorations, start)};
}

Value Variables::compute_start(const Variable& variable) {
  if (variable.initializer) return Expressions(context_).value(*variable.initializer);
  return fill(context_, variable.type, context_.code.uint(0));
}

void Variables::initialize(const Variable& variable) {
  if (variable.type->kind == TypeKind::String || starts_constant(variable) || context_.types.is_pinned(variable.type))
    return;
  if (!variable.initializer && context_.types.is_resource(variable.type)) return;
  if (variable.storage == Storage::Static) {
    const Value start = compute_start(variable);
    if (!places_[variable.index].type && context_.module.is_constant(start.id))
      return bind(variable, add_global(variable, start.id));
    const Place place = place_of(variable);
    if (!place.access) store(context_, place, start);
    return;
  }

  const Place place = place_of(variable);
  const Type* boolean = context_.unit.types.single(Basic::Bool);
  ir::Value& flag = done_flags_[variable.index];
  if (!flag)
    flag = add_variable(context_, spv::StorageClass::Private, context_.types.plain(boolean),
                        format("init.done.{}", variable.name), {}, context_.module.bool_constant(false));
  const Place done{.type = boolean, .pointer = flag};
  const auto run = [&] {
    store(context_, place, compute_start(variable));
    store(context_, done, context_.code.constant(boolean, 1));
    return Value();
  };
  context_.code.branch(
      load(context_, done), [] { return Value(); }, run);
}

void initialize_statics(Context& context) {
  for (const Global& global : context.unit.globals) {
    if (!global.variable || global.variable->storage != Storage::Static) continue;
    const At at(context.reporter, global.variable->position);
    context.variables->initialize(*global.variable);
  }
}

}  // namespace tepui::hlsl::lowering
