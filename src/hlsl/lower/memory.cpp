// Loads and stores, with their conversions between a layout and plain values, and the values of resources.
//
// A struct in a buffer is accessed member by member, so that what is not used is not loaded. An array is copied whole
// where only its layout differs, since the optimizer can then index the original in place of the copy. Any other long
// array is copied by a loop.
#include "hlsl/lower/aggregates.hpp"
#include "hlsl/lower/parts.hpp"
#include "hlsl/lower/variables.hpp"
#include "ir/verify.hpp"

namespace tepui::hlsl::lowering {
namespace {

using ir::Op;

/// Before SPIR-V 1.4, a logical copy that the optimizer cannot remove is spelt out.
constexpr uint32_t kMaxLogicallyCopiedLeaves = 1 << 14;
constexpr uint32_t kMaxCopiedResources = 512;

ir::Type pointee_of(Context& context, const Place& place) {
  return context.module.pointee(context.code.type_of(place.pointer));
}

/// The operands that an access to a device address needs.
std::vector<uint32_t> memory_operands(Context& context, const Place& place) {
  if (place.alignment == 0) return {};
  // Vulkan wants at least the alignment of the widest scalar.
  const uint32_t least = measure(context, place.type, Layout::Scalar, place.order).alignment;
  return {static_cast<uint32_t>(spv::MemoryAccessMask::Aligned), std::max(place.alignment, least)};
}

ir::Value load_as_stored(Context& context, const Place& place) {
  return context.code.emit_raw(Op::Load, pointee_of(context, place), {place.pointer}, memory_operands(context, place),
                               precision_of(place.type));
}

void store_as_stored(Context& context, const Place& place, ir::Value value) {
  context.code.emit_raw(Op::Store, {}, {place.pointer, value}, memory_operands(context, place));
}

/// Whether a matrix is stored as an array whose elements are not its rows, or whose rows need converting.
bool is_stored_as_array(Context& context, const Place& place) {
  return context.module[pointee_of(context, place)].op == Op::TypeArray;
}

/// The numeric type of a scalar or vector in memory, which may have numbers for Booleans.
const Type* stored_numbers(Context& context, const Place& place) {
  const ir::Shape shape = context.module.shape(pointee_of(context, place));
  const Basic basic = word_type(context, shape.component)->basic;
  return context.unit.types.single_or_vector(basic, shape.length);
}

/// Whether a CopyLogical gives the right value. It does not transpose a matrix of integers.
bool keeps_arrangement(const Type* type, Layout layout, MatrixOrder order) {
  type = innermost(type);
  if (type->kind != TypeKind::Struct) return !is_stored_by_columns(type, layout, order);
  return std::ranges::all_of(type->structure->fields,
                             [&](const Field& field) { return keeps_arrangement(field.type, layout, field.order); });
}

bool copies_logically(Context& context, const Place& array) {
  return context.unit.types.leaf_count(array.type) <= kMaxLogicallyCopiedLeaves &&
         ir::match_logically(context.module, pointee_of(context, array), context.types.plain(array.type)) &&
         keeps_arrangement(array.type, array.layout, array.order);
}

bool needs_loop(Context& context, const Type* array) {
  constexpr uint32_t kMaxUnrolledLeaves = 16 * kMaxUnrolledElements;
  return array->count > kMaxUnrolledElements || context.unit.types.leaf_count(array) > kMaxUnrolledLeaves;
}

void copy_by_loop(Context& context, const Place& to, const Place& from) {
  context.code.repeat(to.type->count, [&](Value index) {
    const Value part = load(context, element(context, from, index));
    store(context, element(context, to, index), part);
  });
}

/// The place of a member of the IR's struct, by the first field that it holds. For bit-fields that is their word.
Place member_place(Context& context, const Place& structure, const Field& declared, uint32_t member) {
  Place part = chained(context, structure, declared.type, context.module.uint_constant(member));
  if (declared.bit_width) part.type = word_type(context, pointee_of(context, part));
  part.order = declared.order;
  part.is_precise = false;
  return part;
}

/// Calls `visit` with the first field of each member of a plain struct, its index, and its index under `layout`.
template <class Visit>
void for_each_member(Context& context, const Type* structure, Layout layout, const Visit& visit) {
  const std::vector<uint32_t>& plain = context.types.member_indices(structure, Layout::Plain);
  const std::vector<uint32_t>& stored = context.types.member_indices(structure, layout);
  uint32_t next = 0;
  for (size_t index = 0; index < plain.size(); ++index)
    if (plain[index] == next) visit(structure->structure->fields[index], next++, stored[index]);
}

Value load_elements(Context& context, const Place& place) {
  std::vector<ir::Value> parts;
  for (uint32_t index = 0; index < element_count(place.type); ++index)
    parts.push_back(load(context, element(context, place, context.code.uint(index))).id);
  if (parts.size() == 1 && place.type->is_numeric()) return {place.type, parts[0]};
  return {place.type, context.code.construct(context.types.plain(place.type), parts)};
}

void store_elements(Context& context, const Place& place, Value value) {
  for (uint32_t index = 0; index < element_count(place.type); ++index) {
    const Value at = context.code.uint(index);
    const Place part = element(context, place, at);
    store(context, part, element(context, value, at));
  }
}

Value load_converted(Context& context, const Place& place) {
  const Type* type = place.type;
  if (type->kind == TypeKind::Struct) {
    std::vector<ir::Value> members;
    for_each_member(context, type, place.layout, [&](const Field& declared, uint32_t /*plain*/, uint32_t stored) {
      const Value member = stored == TypeMap::kNoMember ? context.code.undefined(declared.type)
                                                        : load(context, member_place(context, place, declared, stored));
      members.push_back(member.id);
    });
    return {type, context.code.construct(context.types.plain(type), members)};
  }
  if (type->kind != TypeKind::Array) {
    if (is_stored_as_array(context, place)) return load_elements(context, place);
    return {type,
            context.code.convert({stored_numbers(context, place), load_as_stored(context, place)}, type->basic).id};
  }
  if (copies_logically(context, place))
    return context.code.emit(Op::CopyLogical, type, {load_as_stored(context, place)});
  if (!needs_loop(context, type)) return load_elements(context, place);
  const Place copy = temporary(context, type);
  copy_by_loop(context, copy, place);
  return load(context, copy);
}

void store_converted(Context& context, const Place& place, Value value) {
  const Type* type = place.type;
  if (type->kind == TypeKind::Struct) {
    for_each_member(context, type, place.layout, [&](const Field& declared, uint32_t plain, uint32_t stored) {
      if (stored == TypeMap::kNoMember) return;
      const Place member = member_place(context, place, declared, stored);
      store(context, member, {member.type, context.code.extract(value.id, plain)});
    });
  } else if (type->kind == TypeKind::Array && needs_loop(context, type)) {
    copy_by_loop(context, place, addressable(context, value));
  } else if (is_stored_as_array(context, place)) {
    store_elements(context, place, value);
  } else {
    store_as_stored(context, place, context.code.convert(value, stored_numbers(context, place)->basic).id);
  }
}

/// None if the resource has no counter.
ir::Value own_counter(Context& context, const Counters& counters) {
  if (!counters.variable) return {};
  std::vector<ir::Value> chain{(*counters.variable)()};
  chain.insert(chain.end(), counters.indices.begin(), counters.indices.end());
  return chain.size() == 1 ? chain[0] : context.code.access_chain(chain);
}

/// The optimizer gives the users of such a copy the pointer's true type.
ir::Value as_pointer_of_type(Context& context, ir::Value pointer, ir::Type type) {
  if (!pointer) return context.module.undef(type);
  return context.code.type_of(pointer) == type ? pointer : context.code.emit_raw(Op::CopyLogical, type, {pointer});
}

Value load_resource(Context& context, const Place& place) {
  if (place.type->kind == TypeKind::Array) {
    if (place.type->count > kMaxCopiedResources)
      context.reporter.abandon("an array of more than the limit of {} resources is copied", kMaxCopiedResources);
    return load_elements(context, place);
  }
  const ir::Type type = context.types.plain(place.type);
  if (context.module.is_pointer(type)) return {place.type, as_pointer_of_type(context, place.pointer, type)};
  const ir::Value buffer = as_pointer_of_type(context, place.pointer, context.module.element_type(type, 0));
  // As in DXC, a buffer that becomes a value gets its counter's binding. But nobody has to bind one that is not used.
  if (place.counters.variable) (*place.counters.variable)();
  const bool is_needed = context.variables->counts_through_copies(place.type);
  const ir::Value own = is_needed ? own_counter(context, place.counters) : ir::Value();
  const ir::Value count = as_pointer_of_type(context, own, context.module.element_type(type, 1));
  return {place.type, context.code.construct(type, {buffer, count})};
}

void require_copyable(Context& context, const Type* type) {
  if (type->kind == TypeKind::Array && type->count == 0)
    context.reporter.abandon("an array with no length cannot be copied");
  if (context.types.is_pinned(type)) context.reporter.abandon("a value of type '{}' cannot be copied", describe(type));
}

}  // namespace

Value load(Context& context, const Place& place) {
  if (place.access) return {place.type, place.access->load(context).id};
  require_copyable(context, place.type);
  if (place.layout == Layout::Descriptor) return load_resource(context, place);
  if (pointee_of(context, place) != context.types.plain(place.type)) return load_converted(context, place);
  return {place.type, load_as_stored(context, place)};
}

void store(Context& context, const Place& place, Value value) {
  value.type = place.type;
  if (place.is_precise) value = context.code.precise(value);
  if (place.access) return place.access->store(context, value);
  require_copyable(context, place.type);
  if (place.layout == Layout::Descriptor) context.reporter.abandon("a global resource cannot be assigned to");
  if (pointee_of(context, place) != context.types.plain(place.type)) return store_converted(context, place, value);
  store_as_stored(context, place, value.id);
}

ir::Value descriptor(Context& context, const Place& resource) {
  if (!resource.access && resource.layout == Layout::Descriptor) return resource.pointer;
  const ir::Value value = load(context, resource).id;
  return context.module.is_pointer(context.code.type_of(value)) ? value : context.code.extract(value, 0);
}

ir::Value counter(Context& context, const Place& resource) {
  if (resource.access || resource.layout != Layout::Descriptor)
    return context.code.extract(load(context, resource).id, 1);
  if (!resource.counters.variable) context.reporter.abandon("this buffer has no counter");
  return own_counter(context, resource.counters);
}

}  // namespace tepui::hlsl::lowering
