// Byte-address buffers, which are arrays of 32-bit words. A value of any type is taken apart into its numbers.
//
// The bytes are those that DXC uses. A struct has the offsets and the size that it has in a structured buffer. The
// parts of a vector, a matrix or an array follow each other with no gap, and a matrix goes column by column.
#include "hlsl/lower/functions/shared.hpp"
#include "hlsl/lower/objects/method_call.hpp"

namespace tepui::hlsl::lowering {
namespace {

constexpr uint32_t kWordBytes = 4, kHalfBytes = 2, kWordShift = 2, kHalfBits = 16, kHalfMask = 0xffff;
/// An array with more numbers is copied by a loop.
constexpr uint32_t kMaxSpeltOutNumbers = 64;

uint32_t bytes_of(Basic basic) { return basic == Basic::Bool ? kWordBytes : info(basic).bits / 8U; }

/// A byte address, of which the constant part is kept apart.
struct ByteAddress {
  Value base;
  uint32_t offset = 0;
  bool is_base_aligned = false;  ///< It is known to be a multiple of 4.

  ByteAddress plus(uint32_t bytes) const {
    return {.base = base, .offset = offset + bytes, .is_base_aligned = is_base_aligned};
  }
};

class RawBuffer {
 public:
  RawBuffer(Context& context, const Place& buffer)
      : context_(context), code_(context.code), types_(context.unit.types), block_(descriptor(context, buffer)) {
    begin_access(context, buffer.type);
  }

  /// HLSL wants an address to be a multiple of the size of the type's largest number.
  ByteAddress start(Value address, const Type* type) const {
    return {.base = address, .is_base_aligned = measure(context_, type, Layout::Scalar, {}).alignment >= kWordBytes};
  }

  /// The pointer to the word that has this byte.
  ir::Value word(ByteAddress at) const {
    const Value shift = code_.uint(kWordShift);
    const Value index = at.is_base_aligned || at.offset % kWordBytes == 0
                            ? add(code_.binary(Operator::ShiftRight, at.base, shift), at.offset / kWordBytes)
                            : code_.binary(Operator::ShiftRight, add(at.base, at.offset), shift);
    return code_.access_chain({block_, code_.uint(0).id, index.id});
  }

  Value read(ByteAddress at, const Type* type) const {
    if (types_.leaf_count(type) == 0) return code_.zero(type);
    if (type->kind == TypeKind::Struct) return read_struct(at, type);
    if (type->kind == TypeKind::Array) return read_array(at, type);
    std::vector<ir::Value> components;
    for (uint32_t i = 0; i < type->components(); ++i)
      components.push_back(read_number(at.plus(component_offset(type, i)), type->basic).id);
    if (components.size() == 1) return {.type = type, .id = components[0]};
    return code_.from_components(type, components);
  }

  void write(ByteAddress at, Value value) const {
    const Type* const type = value.type;
    if (types_.leaf_count(type) == 0) return;
    if (type->kind == TypeKind::Struct) return write_struct(at, value);
    if (type->kind == TypeKind::Array) return write_array(at, value);
    const Type* const number = types_.single(type->basic);
    if (type->components() == 1) return write_number(at, {.type = number, .id = value.id});
    // These are in the order of their addresses.
    std::vector<Value> numbers(type->components());
    for (uint32_t i = 0; i < type->components(); ++i)
      numbers[component_offset(type, i) / bytes_of(type->basic)] = code_.component(value, i);
    if (bytes_of(type->basic) != kHalfBytes || at.is_base_aligned) return write_numbers(at, numbers);
    // Pairs of 16-bit numbers are stored as whole words, and the address decides which are pairs.
    const auto write_from = [&](ByteAddress aligned) {
      write_numbers(aligned, numbers);
      return Value{.type = types_.void_type()};
    };
    const Value address = add(at.base, at.offset);
    const Value excess = code_.binary(Operator::BitAnd, address, code_.uint(kHalfBytes));
    const Value word_start = code_.binary(Operator::Subtract, address, excess);
    const ByteAddress aligned = {.base = word_start, .is_base_aligned = true};
    code_.branch(
        code_.convert(excess, Basic::Bool), [&] { return write_from(aligned.plus(kHalfBytes)); },
        [&] { return write_from(aligned); });
  }

 private:
  Value add(Value value, uint32_t amount) const {
    return amount == 0 ? value : code_.binary(Operator::Add, value, code_.uint(amount));
  }

  uint32_t size_of(const Type* type) const {
    if (type->kind == TypeKind::Array) return type->count * size_of(type->element);
    if (type->kind != TypeKind::Struct) return type->components() * bytes_of(type->basic);
    const Extent extent = measure(context_, type, storage_layout(context_), {});
    return (extent.size + extent.alignment - 1) / extent.alignment * extent.alignment;
  }

  /// Components are numbered row by row.
  uint32_t component_offset(const Type* type, uint32_t index) const {
    if (!context_.options.has_legacy_buffer_matrix_order)
      index = index % type->columns * type->rows + index / type->columns;
    return index * bytes_of(type->basic);
  }

  ByteAddress element_address(ByteAddress array, const Type* element, Value index) const {
    const uint32_t stride = size_of(element);
    return {
        .base = code_.binary(Operator::Add, array.base, code_.binary(Operator::Multiply, index, code_.uint(stride))),
        .offset = array.offset,
        .is_base_aligned = array.is_base_aligned && stride % kWordBytes == 0};
  }

  /// Of a 16-bit number within its word.
  Value bit_position(ByteAddress at) const {
    const Value byte = at.is_base_aligned ? code_.uint(at.offset) : add(at.base, at.offset);
    const Value excess = code_.binary(Operator::BitAnd, byte, code_.uint(kHalfBytes));
    return code_.binary(Operator::Multiply, excess, code_.uint(kHalfBits / kHalfBytes));
  }

  Value read_word(ByteAddress at) const { return code_.emit(ir::Op::Load, types_.single(Basic::Uint), {word(at)}); }
  void write_word(ByteAddress at, Value bits) const { code_.emit_raw(ir::Op::Store, {}, {word(at), bits.id}); }
  Value widened(Value half) const { return code_.convert(code_.bitcast(half, Basic::Uint16), Basic::Uint); }

  Value read_number(ByteAddress at, Basic basic) const {
    const Value first = read_word(at);
    if (basic == Basic::Bool) return code_.convert(first, basic);
    if (bytes_of(basic) == kWordBytes) return code_.bitcast(first, basic);
    if (bytes_of(basic) == kHalfBytes) {
      const Value shifted = code_.binary(Operator::ShiftRight, first, bit_position(at));
      return code_.bitcast(code_.convert(shifted, Basic::Uint16), basic);
    }
    const Value second = read_word(at.plus(kWordBytes));
    const Value both = code_.from_components(types_.vector(Basic::Uint, 2), {first.id, second.id});
    return code_.emit(ir::Op::Bitcast, types_.single(basic), {both.id});
  }

  void write_number(ByteAddress at, Value number) const {
    const Basic basic = number.type->basic;
    if (basic == Basic::Bool) return write_word(at, code_.convert(number, Basic::Uint));
    if (bytes_of(basic) == kWordBytes) return write_word(at, code_.bitcast(number, Basic::Uint));
    if (bytes_of(basic) == kHalfBytes) return write_half(at, number);
    const Value both = code_.emit(ir::Op::Bitcast, types_.vector(Basic::Uint, 2), {number.id});
    write_word(at, code_.component(both, 0));
    write_word(at.plus(kWordBytes), code_.component(both, 1));
  }

  /// Another invocation may be storing to the other half of the word, so this half is changed by atomic operations.
  void write_half(ByteAddress at, Value number) const {
    const Value position = bit_position(at);
    const Value mask = code_.binary(Operator::ShiftLeft, code_.uint(kHalfMask), position);
    const Value bits = code_.binary(Operator::ShiftLeft, widened(number), position);
    const ir::Value pointer = word(at);
    emit_atomic(context_, ir::Op::AtomicAnd, bits.type, pointer, {code_.unary(Operator::Complement, mask)});
    emit_atomic(context_, ir::Op::AtomicOr, bits.type, pointer, {bits});
  }

  void write_numbers(ByteAddress at, Values numbers) const {
    const uint32_t size = bytes_of(numbers[0].type->basic);
    for (uint32_t i = 0; i < numbers.size(); ++i) {
      const ByteAddress here = at.plus(i * size);
      const bool starts_pair = size == kHalfBytes && here.offset % kWordBytes == 0 && i + 1 < numbers.size();
      if (starts_pair) {
        const Value low = widened(numbers[i]);
        const Value high = code_.binary(Operator::ShiftLeft, widened(numbers[++i]), code_.uint(kHalfBits));
        write_word(here, code_.binary(Operator::BitOr, low, high));
      } else {
        write_number(here, numbers[i]);
      }
    }
  }

  bool needs_loop(const Type* array) const {
    return array->count > 1 && types_.leaf_count(array) > kMaxSpeltOutNumbers;
  }

  Value read_array(ByteAddress at, const Type* type) const {
    if (needs_loop(type)) {
      const Place copy = temporary(context_, type);
      code_.repeat(type->count, [&](Value index) {
        const Value part = read(element_address(at, type->element, index), type->element);
        store(context_, element(context_, copy, index), part);
      });
      return load(context_, copy);
    }
    std::vector<Value> parts;
    for (uint32_t i = 0; i < type->count; ++i)
      parts.push_back(read(at.plus(i * size_of(type->element)), type->element));
    return construct(context_, type, parts);
  }

  void write_array(ByteAddress at, Value array) const {
    const Type* const type = array.type;
    if (needs_loop(type)) {
      const Place copy = temporary(context_, type);
      store(context_, copy, array);
      code_.repeat(type->count, [&](Value index) {
        write(element_address(at, type->element, index), load(context_, element(context_, copy, index)));
      });
      return;
    }
    for (uint32_t i = 0; i < type->count; ++i)
      write(at.plus(i * size_of(type->element)), element(context_, array, code_.uint(i)));
  }

  /// Calls `visit` with each member of the IR's struct, in which neighbouring bit-fields are one number.
  void each_member(ByteAddress at, const Type* type, const std::function<void(ByteAddress, const Type*)>& visit) const {
    const std::vector<Field>& fields = type->structure->fields;
    const std::vector<uint32_t> offsets = field_offsets(context_, fields, storage_layout(context_));
    for (size_t i = 0; i < fields.size(); ++i)
      if (fields[i].bit_offset == 0) visit(at.plus(offsets[i]), fields[i].type);
  }

  Value read_struct(ByteAddress at, const Type* type) const {
    std::vector<ir::Value> members;
    each_member(at, type, [&](ByteAddress here, const Type* member) { members.push_back(read(here, member).id); });
    return {.type = type, .id = code_.construct(context_.types.plain(type), members)};
  }

  void write_struct(ByteAddress at, Value structure) const {
    uint32_t next = 0;
    each_member(at, structure.type, [&](ByteAddress here, const Type* member) {
      write(here, {.type = member, .id = code_.extract(structure.id, next++)});
    });
  }

  Context& context_;
  Emitter& code_;
  Types& types_;
  ir::Value block_;
};

}  // namespace

Value load_bytes(Context& context, const MethodCall& call) {
  const RawBuffer buffer(context, call.object());
  return buffer.read(buffer.start(call.value(Role::Address), call.result()), call.result());
}

void store_bytes(Context& context, const MethodCall& call) {
  const RawBuffer buffer(context, call.object());
  const Value value = call.value(Role::Value);
  buffer.write(buffer.start(call.value(Role::Address), value.type), value);
}

void update_bytes_atomically(Context& context, const MethodCall& call) {
  Emitter& code = context.code;
  const Value value = call.value(Role::Value);
  if (bytes_of(value.type->basic) != kWordBytes)
    context.reporter.abandon(
        "'{}' is not supported: a byte-address buffer is 32-bit words in Vulkan. Use a RWStructuredBuffer<uint64_t>",
        call.method().name);
  ir::Op op = call.method().op;
  if (info(value.type->basic).is_signed) op = op == ir::Op::AtomicUMin ? ir::Op::AtomicSMin : ir::Op::AtomicSMax;
  const Value bits = code.bitcast(value, Basic::Uint);
  std::vector<Value> operands;
  if (call.has(Role::Compare)) operands.push_back(code.bitcast(call.value(Role::Compare), Basic::Uint));
  operands.push_back(bits);
  const ir::Value pointer = RawBuffer(context, call.object()).word({.base = call.value(Role::Address)});
  call.give(Role::Original, code.bitcast(emit_atomic(context, op, bits.type, pointer, operands), value.type->basic));
}

}  // namespace tepui::hlsl::lowering
