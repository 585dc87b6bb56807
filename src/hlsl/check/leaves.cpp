#include "hlsl/check/leaves.hpp"

namespace tepui::hlsl::check {
namespace {

void append_leaves(Types& types, const Type* type, std::vector<const Type*>& leaves) {
  if (types.leaf_count(type) == 0) return;
  if (type->kind == TypeKind::Array) {
    const size_t first = leaves.size();
    append_leaves(types, type->element, leaves);
    const size_t stride = leaves.size() - first;
    for (size_t copied = 0; copied < stride * (type->count - 1); ++copied) leaves.push_back(leaves[first + copied]);
  } else if (type->kind == TypeKind::Struct) {
    for (const Field& field : type->structure->fields) append_leaves(types, field.type, leaves);
  } else {
    leaves.insert(leaves.end(), type->components(), type->is_numeric() ? types.single(type->basic) : type);
  }
}

bool holds_64_bits(const Type* type, ir::Kind kind) {
  type = innermost(type);
  if (type->kind != TypeKind::Struct) return info(type->basic).bits == 64 && info(type->basic).kind == kind;
  return std::ranges::any_of(type->structure->fields,
                             [&](const Field& field) { return holds_64_bits(field.type, kind); });
}

}  // namespace

void check_leaf_count(Context& context, const Type* type, source::Position position) {
  if (context.types.leaf_count(type) > limits::kLeaves)
    context.stop(position,
                 format("a value of type '{}' has more than the limit of {} scalars", describe(type), limits::kLeaves));
}

std::vector<const Type*> leaves_of(Context& context, const Type* type, source::Position position) {
  check_leaf_count(context, type, position);
  std::vector<const Type*> leaves;
  append_leaves(context.types, type, leaves);
  return leaves;
}

bool leaves_fit(Context& context, List<const Type*> sources, const Type* to, LeafMatch match,
                source::Position position) {
  const std::vector<const Type*> wanted = leaves_of(context, to, position);
  const auto is_number_leaf = [](const Type* leaf) {
    return leaf->kind == TypeKind::Single || leaf->kind == TypeKind::Enum;
  };
  size_t next = 0;
  for (const Type* source : sources) {
    for (const Type* leaf : leaves_of(context, source, position)) {
      if (next == wanted.size()) return true;
      const Type* const target = wanted[next++];
      if (leaf != target && (match == LeafMatch::Same || !is_number_leaf(leaf) || !is_number_leaf(target)))
        return false;
    }
  }
  return next == wanted.size();
}

Basic widest_use(const Type* type, const Expression& literal) {
  if (literal.type->basic == Basic::LiteralFloat)
    return holds_64_bits(type, ir::Kind::Float) ? Basic::Double : Basic::Float;
  const auto number = static_cast<int64_t>(literal.bits);
  if (number >= INT32_MIN && number <= INT32_MAX) return Basic::Int;
  return holds_64_bits(type, ir::Kind::Int) || number < 0 || number > UINT32_MAX ? Basic::Int64 : Basic::Uint;
}

}  // namespace tepui::hlsl::check
