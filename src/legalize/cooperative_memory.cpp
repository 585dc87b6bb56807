#include "legalize/cooperative_memory.hpp"

#include <algorithm>
#include <climits>

#include "ir/memory.hpp"
#include "ir/numbers.hpp"

namespace tepui::legalize {
namespace {

using ir::Op;
using ir::Value;

/// The values of the operand that gives the layout.
constexpr uint64_t kRowMajor = 0, kColumnMajor = 1;

/// Runs `emit` in the lanes where `condition` holds.
template <class Emit>
void emit_only_if(ir::Builder& builder, Value condition, Emit emit) {
  if (const std::optional<bool> known = builder.known(condition)) {
    if (*known) emit();
    return;
  }
  const ir::Label label = builder.begin_if(condition);
  emit();
  builder.exit(label);
  builder.begin_else();
  builder.exit(label);
  builder.end();
}

}  // namespace

MatrixInMemory::MatrixInMemory(ir::Builder& builder, const CooperativeLayout& layout, const Access& access, Value lane)
    : builder_(builder),
      module_(builder.module()),
      layout_(layout),
      lane_(lane),
      component_bits_(module_.shape(layout.component).bits) {
  const std::optional<uint64_t> order = module_.scalar_bits(access.rest[0]);
  if (!order || *order > kColumnMajor) fail("the layout must be a constant, row-major or column-major");
  is_row_major_ = order == kRowMajor;
  if (access.rest.size() < 2) fail("it needs a stride");
  stride_ = as_word(access.rest[1], Op::UConvert);
  scopes_.assign(access.rest.begin() + 2, access.rest.end());
  if (!access.memory_operands.empty())
    memory_mask_ = {access.memory_operands[0] & ~static_cast<uint32_t>(spv::MemoryAccessMask::Aligned)};

  const ir::Type pointee = module_.pointee(builder.type_of(access.pointer));
  if (pointee) element_ = module_.shape(pointee);
  if (element_.length == 0 || element_.kind == ir::Kind::Bool) fail("the pointer must lead to a number or a vector");
  find_array(access.pointer);
}

void MatrixInMemory::find_array(Value pointer) {
  const ir::Inst inst = builder_[pointer];
  pointer_flags_ = inst.flags & ir::Flags::NonUniform;
  if (ir::is_access_chain(inst.op) && inst.operand_count > 1) {
    const ir::Values outer = inst.operands().first(inst.operand_count - 1);
    base_ = outer.size() == 1 ? outer[0] : builder_.access_chain(outer, pointer_flags_);
    const Op container = module_[module_.pointee(builder_.type_of(base_))].op;
    if (container == Op::TypeArray || container == Op::TypeRuntimeArray) {
      first_ = as_word(inst.operands().back(), Op::SConvert);
      return;
    }
  }

  // The pointer was chosen at run time, or made from an address. Its own ArrayStride does not count.
  is_stepped_ = true;
  first_ = word(0);
  base_ = pointer;
  const spv::StorageClass storage = module_.storage_class(inst.type);
  const bool has_no_layout = storage == spv::StorageClass::Workgroup &&
                             !module_.has_capability(spv::Capability::WorkgroupMemoryExplicitLayoutKHR);
  if (has_no_layout) return;
  ir::Inst strided = {.op = Op::TypePointer};
  const uint32_t bytes = element_.length * element_.bits / CHAR_BIT;
  module_.annotate(strided, Op::Decorate, {}, {static_cast<uint32_t>(spv::Decoration::ArrayStride), bytes});
  const Value type = module_.add_global(strided, module_[inst.type].operands(), module_[inst.type].literals());
  base_ = builder_.emit(Op::Bitcast, as_type(type), {pointer}, {}, pointer_flags_);
}

Value MatrixInMemory::as_word(Value integer, Op conversion) {
  const ir::Shape shape = builder_.shape_of(integer);
  if (shape.kind != ir::Kind::Int || shape.length != 1) fail("a stride or an index is not an integer");
  return builder_.emit(shape.bits == 32 ? Op::Bitcast : conversion, module_.int_type(32), {integer});
}

/// The bits of a scalar as an unsigned integer, cut or extended with zeros.
Value MatrixInMemory::as_bits(Value scalar, uint32_t bits) {
  const uint32_t own_bits = builder_.shape_of(scalar).bits;
  const Value integer = builder_.emit(Op::Bitcast, module_.int_type(own_bits), {scalar});
  return own_bits == bits ? integer : builder_.emit(Op::UConvert, module_.int_type(bits), {integer});
}

/// The scalar of `type` that has the low bits of `bits`.
Value MatrixInMemory::from_bits(Value bits, ir::Type type) {
  if (builder_.type_of(bits) == type) return bits;
  return builder_.emit(Op::Bitcast, type, {as_bits(bits, module_.shape(type).bits)});
}

/// `scalar` counts the array's scalars from the start of the line.
Value MatrixInMemory::scalar_pointer(Value line, Value scalar) {
  const Value length = word(element_.length);
  const Value line_start = apply(Op::IAdd, first_, apply(Op::IMul, line, stride_));
  const Value index = apply(Op::IAdd, line_start, apply(Op::UDiv, scalar, length));
  const Value element =
      is_stepped_ ? builder_.emit(Op::PtrAccessChain, builder_.type_of(base_), {base_, index}, {}, pointer_flags_)
                  : builder_.access_chain({base_, index}, pointer_flags_);
  if (element_.length == 1) return element;
  return builder_.access_chain({element, apply(Op::UMod, scalar, length)}, pointer_flags_);
}

Value MatrixInMemory::load_scalar(Value line, Value scalar) {
  std::vector<Value> operands = {scalar_pointer(line, scalar)};
  operands.insert(operands.end(), scopes_.begin(), scopes_.end());
  return builder_.emit(Op::Load, element_.component, operands, memory_mask_);
}

void MatrixInMemory::store_scalar(Value line, Value scalar, Value value) {
  std::vector<Value> operands = {scalar_pointer(line, scalar), from_bits(value, element_.component)};
  operands.insert(operands.end(), scopes_.begin(), scopes_.end());
  builder_.emit(Op::Store, {}, operands, memory_mask_);
}

// Loads

Value MatrixInMemory::load_at(Value row, Value column) {
  const Value line = is_row_major_ ? row : column;
  const Value position = is_row_major_ ? column : row;
  if (element_.bits == component_bits_) return from_bits(load_scalar(line, position), layout_.component);

  if (element_.bits > component_bits_) {
    const Value per_scalar = word(element_.bits / component_bits_);
    const Value packed = as_bits(load_scalar(line, apply(Op::UDiv, position, per_scalar)), element_.bits);
    const Value shift = apply(Op::IMul, apply(Op::UMod, position, per_scalar), word(component_bits_));
    return from_bits(apply(Op::ShiftRightLogical, packed, shift), layout_.component);
  }

  const uint32_t pieces = component_bits_ / element_.bits;
  const Value first_piece = apply(Op::IMul, position, word(pieces));
  Value whole = module_.constant(module_.int_type(component_bits_), 0);
  for (uint32_t index = 0; index < pieces; ++index) {
    const Value piece = as_bits(load_scalar(line, apply(Op::IAdd, first_piece, word(index))), component_bits_);
    whole = apply(Op::BitwiseOr, whole, apply(Op::ShiftLeftLogical, piece, word(index * element_.bits)));
  }
  return from_bits(whole, layout_.component);
}

Value MatrixInMemory::load_element(uint32_t row, uint32_t column) { return load_at(word(row), word(column)); }

std::vector<Value> MatrixInMemory::load() {
  std::vector<Value> slots;
  for (uint32_t band = 0; band < layout_.bands(); ++band) {
    Value row = row_in(band);
    if (layout_.has_spare_lanes(band)) row = apply(Op::UMin, row, word(layout_.rows - 1));
    for (uint32_t column = 0; column < layout_.columns; ++column) slots.push_back(load_at(row, word(column)));
  }
  return slots;
}

// Stores

/// For a component that fills one or more of the array's scalars.
void MatrixInMemory::store_whole(Value line, Value position, Value component) {
  const uint32_t pieces = component_bits_ / element_.bits;
  if (pieces == 1) return store_scalar(line, position, component);
  const Value first_piece = apply(Op::IMul, position, word(pieces));
  const Value bits = as_bits(component, component_bits_);
  for (uint32_t index = 0; index < pieces; ++index) {
    const Value piece = apply(Op::ShiftRightLogical, bits, word(index * element_.bits));
    store_scalar(line, apply(Op::IAdd, first_piece, word(index)), piece);
  }
}

/// For the components that share the scalar which starts at `position`. If they do not fill it, the rest is kept.
void MatrixInMemory::store_packed(Value line, Value position, ir::Values components) {
  const Value scalar = apply(Op::UDiv, position, word(element_.bits / component_bits_));
  const ir::Type type = module_.int_type(element_.bits);
  Value packed = module_.constant(type, 0);
  const auto filled_bits = static_cast<uint32_t>(components.size() * component_bits_);
  if (filled_bits < element_.bits) {
    const Value old = builder_.emit(Op::Load, element_.component, {scalar_pointer(line, scalar)});
    packed = apply(Op::BitwiseAnd, as_bits(old, element_.bits), module_.constant(type, UINT64_MAX << filled_bits));
  }
  for (uint32_t index = 0; index < components.size(); ++index) {
    const Value bits = as_bits(components[index], element_.bits);
    packed = apply(Op::BitwiseOr, packed, apply(Op::ShiftLeftLogical, bits, word(index * component_bits_)));
  }
  store_scalar(line, scalar, packed);
}

void MatrixInMemory::store_row(Value row, ir::Values components) {
  const uint32_t per_scalar = std::max(element_.bits / component_bits_, 1U);
  for (uint32_t column = 0; column < layout_.columns; column += per_scalar) {
    if (per_scalar > 1)
      store_packed(row, word(column), components.subspan(column, std::min(per_scalar, layout_.columns - column)));
    else if (is_row_major_)
      store_whole(row, word(column), components[column]);
    else
      store_whole(word(column), row, components[column]);
  }
}

/// Several lanes' components share a scalar here, so every lane collects them all, and all store the same.
void MatrixInMemory::store_packed_columns(ir::Values slots) {
  const uint32_t per_scalar = element_.bits / component_bits_;
  const Value subgroup = word(static_cast<uint32_t>(spv::Scope::Subgroup));
  for (uint32_t column = 0; column < layout_.columns; ++column) {
    std::vector<Value> components;
    for (uint32_t row = 0; row < layout_.rows; ++row) {
      const Value slot = slots[layout_.slot(row / layout_.lanes, column)];
      const Value holder = word(row % layout_.lanes);
      components.push_back(builder_.emit(Op::GroupNonUniformShuffle, layout_.component, {subgroup, slot, holder}));
    }
    for (uint32_t row = 0; row < layout_.rows; row += per_scalar)
      store_packed(word(column), word(row),
                   ir::Values(components).subspan(row, std::min(per_scalar, layout_.rows - row)));
  }
}

void MatrixInMemory::store(ir::Values slots) {
  if (!is_row_major_ && element_.bits > component_bits_) return store_packed_columns(slots);
  for (uint32_t band = 0; band < layout_.bands(); ++band) {
    const Value row = row_in(band);
    const Value exists = layout_.has_spare_lanes(band)
                             ? builder_.emit(Op::ULessThan, module_.bool_type(), {row, word(layout_.rows)})
                             : module_.bool_constant(true);
    emit_only_if(builder_, exists, [&] { store_row(row, slots.subspan(layout_.slot(band, 0), layout_.columns)); });
  }
}

}  // namespace tepui::legalize
