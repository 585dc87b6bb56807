#include "cpu/access_checks.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>

#include "graphics/context.hpp"
#include "ir/memory.hpp"
#include "wave/built_ins.hpp"

namespace tepui::cpu {

void AccessChecks::start(wave::ControlFlow& control_flow) {
  control_flow_ = &control_flow;
  fault_ = add_buffer(graphics::kFaultBinding);
  stop_ = add_buffer(graphics::kStopBinding);
  ranges_ = add_buffer(graphics::kAddressedBinding);
}

wave::Pointer AccessChecks::add_buffer(graphics::ReservedBinding binding) {
  wave::Interface& interface = context_.interface;
  const uint32_t entry = interface.bound_buffer_count++;
  interface.buffers.push_back({.set = graphics::kReservedSet, .binding = binding, .first = entry});
  return {.buffer = context_.scalars.word(entry), .offset = context_.scalars.word(0)};
}

/// Says which variable a pointer of the source leads into, as well as that is known.
std::string AccessChecks::name_behind(ir::Value pointer) const {
  const ir::Module& module = context_.module;
  const ir::Inst& root = context_.definition(ir::root_of(context_.source, pointer));
  if (root.op != ir::Op::Variable) return "memory behind a pointer";

  std::string name = module.name(root);
  if (name.empty()) name = module.name(module[module.pointee(root.type)]);
  if (!name.empty()) name = format("'{}'", name);
  if (!module.decoration(root, spv::Decoration::Binding)) return name.empty() ? "a variable" : name;

  const uint32_t set = context_.decoration(root, spv::Decoration::DescriptorSet);
  if (set == graphics::kReservedSet) return "a descriptor set";
  const std::string place = format("set {}, binding {}", set, context_.decoration(root, spv::Decoration::Binding));
  return name.empty() ? place : format("{} ({})", name, place);
}

void AccessChecks::before(ir::Value at) {
  at_ = at;
  const ir::Inst& inst = context_.source[at];
  if (!ir::is_access_chain(inst.op) || inst.operand_count < 2) return;
  const wave::Pointer* base = context_.values.known_pointer(inst.operand(0));
  if (!base || base->buffer_count == 0) return;
  const Scalar index = context_.values.word_operand(inst, 1), count = index.like(base->buffer_count);
  fail_unless(index < count, CheckedSite::Kind::Descriptor, "a use of " + name_behind(at), index, count);
}

wave::Scalar AccessChecks::emit(const wave::Pointer& pointer, const wave::MemoryOperation& operation) {
  if (at_ && context_.source[at_].op != ir::Op::Variable) check(pointer, operation);
  return emit_access(context_, pointer, operation);
}

std::optional<uint32_t> AccessChecks::entry_of(graphics::ReservedBinding binding) const {
  for (const wave::BufferBinding& buffer : context_.interface.buffers)
    if (buffer.set == graphics::kReservedSet && buffer.binding == binding) return buffer.first;
  return std::nullopt;
}

bool AccessChecks::is_of_stage(ir::Value pointer) const {
  const ir::Inst& root = context_.definition(ir::root_of(context_.source, pointer));
  if (root.op != ir::Op::Variable || !context_.module.decoration(root, spv::Decoration::Binding)) return false;
  const uint32_t binding = context_.decoration(root, spv::Decoration::Binding);
  return context_.decoration(root, spv::Decoration::DescriptorSet) == graphics::kReservedSet &&
         binding >= graphics::kInvocationsBinding && binding < graphics::kFirstSetBinding;
}

bool AccessChecks::is_outside_image(const wave::Pointer& pointer) const {
  const std::optional<uint32_t> entry = entry_of(graphics::kOutsideImageBinding);
  return entry && pointer.buffer.constant() == *entry;
}

/// Finds the last range that starts at or below the address, by a binary search that decides one bit of its index in
/// each step.
wave::Scalar AccessChecks::is_addressed(Scalar high, Scalar low, uint32_t bytes) {
  wave::Scalars& scalars = context_.scalars;
  const auto field = [&](Scalar index, size_t offset) {
    wave::Pointer place = ranges_;
    place.offset = index * sizeof(AddressRange);
    place.displacement = static_cast<uint32_t>(offset);
    return emit_access(context_, place, {.op = ir::Op::WaveLoad, .type = scalars.word_type});
  };
  const Scalar size = scalars.emit(ir::Op::WaveBufferSize, scalars.word_type, {ranges_.buffer});
  const Scalar count = apply(ir::Op::UDiv, size, sizeof(AddressRange));
  const Scalar steps = scalars.word(32) - apply(ir::Op::WaveLeadingZeros, count | 1);

  const auto decide_bit = [&](Scalar step, const graphics::Vector& found) {
    const Scalar candidate = found[0] | scalars.word(1) << (steps - 1 - step);
    const Scalar its_high = field(candidate, offsetof(AddressRange, high));
    const Scalar is_above =
        (its_high > high) | (equal(its_high, high) & (field(candidate, offsetof(AddressRange, begin)) > low));
    return graphics::vector_of({select((candidate < count) & ~is_above, candidate, found[0])});
  };
  const Scalar index = graphics::repeat(steps, false, graphics::vector_of({scalars.word(0)}), decide_bit)[0];
  const Scalar begin = field(index, offsetof(AddressRange, begin)), end = field(index, offsetof(AddressRange, end));
  return equal(field(index, offsetof(AddressRange, high)), high) & ~(low < begin) & (low < end) & ~(end - low < bytes);
}

void AccessChecks::check(const wave::Pointer& pointer, const wave::MemoryOperation& operation) {
  using Kind = CheckedSite::Kind;
  wave::Scalars& scalars = context_.scalars;
  const wave::Region region = context_.interface.regions[pointer.region];
  const Scalar offset = pointer.offset + pointer.displacement;
  const ir::Inst& inst = context_.source[at_];
  const bool loads = operation.op == ir::Op::WaveLoad;
  const std::string verb = loads ? "a load from " : operation.op == ir::Op::WaveStore ? "a store to " : "an atomic on ";

  // Most instructions have the pointer first. CopyMemory has its source second, and so have Modf and Frexp their
  // result.
  const bool is_second = inst.op == ir::Op::CopyMemory ? loads : inst.op == ir::Op::Modf || inst.op == ir::Op::Frexp;
  const ir::Value accessed = inst.operand(is_second ? 1 : 0);
  if (is_of_stage(accessed)) return;
  const std::string action = verb + name_behind(accessed);

  if (region.space == wave::Space::Window) {
    fail_unless(is_addressed(pointer.buffer, offset, operation.bytes), Kind::Address, action, offset, pointer.buffer);
  } else if (region.space == wave::Space::Buffer && is_outside_image(pointer)) {
    fail_unless(offset < scalars.emit(ir::Op::WaveBufferSize, scalars.word_type, {pointer.buffer}), Kind::Texel,
                "an access to a texel", offset, offset);
  } else if (region.space == wave::Space::Private) {
    const Scalar word = apply(ir::Op::ShiftRightArithmetic, offset, std::countr_zero(pointer.word_stride));
    const uint32_t words = region.size / pointer.word_stride;
    fail_unless(word < words, Kind::Word, action, word, word.like(words));
  } else {
    const bool is_buffer = region.space == wave::Space::Buffer;
    const Scalar size = is_buffer ? scalars.emit(ir::Op::WaveBufferSize, scalars.word_type, {pointer.buffer})
                                  : scalars.word(region.size);
    // An empty buffer is a null descriptor, which may be accessed anywhere.
    const Scalar fits = equal(size, 0) | ((offset < size) & ~(size - offset < operation.bytes));
    fail_unless(fits, Kind::Bytes, action, offset, size);
  }
}

void AccessChecks::fail_unless(Scalar holds, CheckedSite::Kind kind, std::string action, Scalar value, Scalar limit) {
  if (context_.builder.known(holds.value()) == true) return;
  wave::Scalars& scalars = context_.scalars;
  if (const std::optional<uint32_t> entry = entry_of(graphics::kInvocationsBinding);
      entry && kind != CheckedSite::Kind::Address) {
    static_assert(offsetof(StageInvocations, is_helper) == 0);
    const wave::Pointer place = {.buffer = scalars.word(*entry),
                                 .offset = wave::local_invocation_index(context_) * sizeof(uint32_t)};
    holds = holds | (emit_access(context_, place, {.op = ir::Op::WaveLoad, .type = scalars.word_type}) > 0);
  }
  const Scalar site = scalars.word(static_cast<uint32_t>(sites_.size())), one = scalars.word(1);
  sites_.push_back(
      {.kind = kind, .place = context_.module.describe(context_.builder.location), .action = std::move(action)});

  const auto record = [&](size_t field, Scalar word) {
    wave::Pointer place = fault_;
    place.displacement = static_cast<uint32_t>(field);
    emit_access(context_, place, {.op = ir::Op::WaveStore, .value = word});
  };
  wave::emit_if(~holds, [&] {
    const Scalar earlier =
        emit_access(context_, fault_, {.op = ir::Op::WaveAtomic, .type = scalars.word_type, .value = one});
    wave::emit_if(equal(earlier, 0), [&] {
      record(offsetof(Fault, site), site);
      record(offsetof(Fault, value), value);
      record(offsetof(Fault, limit), limit);
      for (size_t axis = 0; axis < 3; ++axis)
        record(offsetof(Fault, workgroup) + axis * sizeof(uint32_t),
               wave::system_value(scalars, wave::SystemValue(size_t(wave::SystemValue::WorkgroupX) + axis)));
      record(offsetof(Fault, local_index), wave::local_invocation_index(context_));
    });
    emit_access(context_, stop_, {.op = ir::Op::WaveStore, .value = one});
    control_flow_->exit_body();
  });
}

}  // namespace tepui::cpu
