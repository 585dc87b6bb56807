#include "hlsl/lower/leaves.hpp"

#include "hlsl/lower/aggregates.hpp"
#include "hlsl/lower/parts.hpp"

namespace tepui::hlsl::lowering {
namespace {

bool is_aggregate(const Type* type) { return type->kind == TypeKind::Array || type->kind == TypeKind::Struct; }
bool holds_numbers(const Type* type) { return type->is_numeric() || type->kind == TypeKind::Enum; }

uint32_t part_count(const Type* type) {
  if (type->kind == TypeKind::Struct) return static_cast<uint32_t>(type->structure->fields.size());
  return type->kind == TypeKind::Array ? type->count : type->components();
}

/// An array or a struct from what `make` gives for the type of each part.
template <class Make>
Value from_parts(Context& context, const Type* type, const Make& make) {
  std::vector<Value> parts;
  for (uint32_t index = 0; index < part_count(type); ++index)
    parts.push_back(make(type->kind == TypeKind::Array ? type->element : type->structure->fields[index].type));
  return construct(context, type, parts);
}

/// Hands out the leaves of some values in order. A part that has the wanted type is handed out whole.
class LeafReader {
 public:
  LeafReader(Context& context, Values values) : context_(context) {
    for (size_t index = values.size(); index-- > 0;) pending_.push_back({values[index]});
  }

  Value take(const Type* type) {
    if (context_.unit.types.leaf_count(type) == 0) return context_.code.undefined(type);
    if (const std::optional<Value> whole = take_whole(type)) return *whole;
    if (is_aggregate(type)) return from_parts(context_, type, [&](const Type* part) { return take(part); });
    if (!holds_numbers(type)) return take_object(type);
    std::vector<ir::Value> components;
    while (components.size() < type->components())
      components.push_back(context_.code.convert(take_leaf(), type->basic).id);
    return context_.code.from_components(type, components);
  }

 private:
  /// A value whose parts before `next` have been handed out.
  struct Pending {
    Value value;
    uint32_t next = 0;
  };

  /// Puts the next part of the first pending value before it.
  void open() {
    const auto [whole, index] = pending_.back();
    if (++pending_.back().next == part_count(whole.type)) pending_.pop_back();
    if (whole.type->kind == TypeKind::Struct)
      pending_.push_back({field(context_, whole, index)});
    else if (whole.type->kind == TypeKind::Array)
      pending_.push_back({element(context_, whole, context_.code.uint(index))});
    else
      pending_.push_back({context_.code.component(whole, index)});
  }

  const Pending& first() {
    while (!pending_.empty() && context_.unit.types.leaf_count(pending_.back().value.type) == 0) pending_.pop_back();
    TEPUI_ASSERT(!pending_.empty());
    return pending_.back();
  }

  Value pop() {
    const Value value = pending_.back().value;
    pending_.pop_back();
    return value;
  }

  std::optional<Value> take_whole(const Type* type) {
    Types& types = context_.unit.types;
    const auto may_begin_with_it = [&](const Pending& pending) {
      const Type* whole = pending.value.type;
      return is_aggregate(whole) &&
             (pending.next != 0 || (whole != type && types.leaf_count(whole) >= types.leaf_count(type)));
    };
    while (may_begin_with_it(first())) open();
    const Type* found = first().value.type;
    if (first().next != 0) return std::nullopt;
    if (found == type) return pop();
    if (!found->is_numeric() || !type->is_numeric() || found->rows != type->rows || found->columns != type->columns)
      return std::nullopt;
    return Value{type, context_.code.convert(pop(), type->basic).id};
  }

  Value take_leaf() {
    while (is_aggregate(first().value.type) || first().value.type->components() > 1) open();
    return pop();
  }

  Value take_object(const Type* type) {
    const Value leaf = take_leaf();
    if (leaf.type == type) return leaf;
    if (leaf.type->kind != TypeKind::Object) return context_.code.undefined(type);
    return load(context_, convert_object(context_, constant_place(leaf), type));
  }

  Context& context_;
  std::vector<Pending> pending_;  // the first is last
};

Value take_bits(Context& context, const Type* type, List<uint64_t>& bits) {
  if (is_aggregate(type))
    return from_parts(context, type, [&](const Type* part) { return take_bits(context, part, bits); });
  const ir::Type single = context.types.plain(type->basic);
  std::vector<ir::Value> components;
  for (const uint64_t leaf : bits.first(type->components()))
    components.push_back(context.module.constant(single, leaf));
  bits = bits.subspan(type->components());
  return context.code.from_components(type, components);
}

}  // namespace

Value fill(Context& context, const Type* type, Value scalar) {
  Emitter& code = context.code;
  if (holds_numbers(type)) return code.splat(code.convert(scalar, type->basic), type);
  const bool holds_handle = context.module.shape(context.types.plain(type)).holds_handle;
  if (type->kind != TypeKind::String && !holds_handle && context.module.scalar_bits(scalar.id) == 0)
    return code.zero(type);
  if (!is_aggregate(type)) return code.undefined(type);
  if (type->kind == TypeKind::Struct)
    return from_parts(context, type, [&](const Type* part) { return fill(context, part, scalar); });

  const Value part = fill(context, type->element, scalar);
  if (context.module.is_undef(part.id)) return code.undefined(type);
  if (type->count <= kMaxUnrolledElements || holds_handle)
    return construct(context, type, std::vector<Value>(type->count, part));
  const Place filled = temporary(context, type);
  code.repeat(type->count, [&](Value index) { store(context, element(context, filled, index), part); });
  return load(context, filled);
}

Value flatten(Context& context, const Type* type, Values operands) { return LeafReader(context, operands).take(type); }

Value from_bits(Context& context, const Type* type, List<uint64_t> bits) { return take_bits(context, type, bits); }

}  // namespace tepui::hlsl::lowering
