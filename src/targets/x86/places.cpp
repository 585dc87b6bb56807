#include "targets/x86/places.hpp"

#include <bit>

#include "support/error.hpp"

namespace tepui::x86 {
namespace {

using enum Mnemonic;
using machine::Location;

Argument place_of(wave::SystemValue which) {
  using enum wave::SystemValue;
  if (which == Subgroup) return kSubgroup;
  if (which == cpu::kAddressCount) return in_arguments(offsetof(cpu::Arguments, address_count));
  if (which == cpu::kIsFirstGroup) return kFirstGroupFlag;
  if (which <= WorkgroupZ) return word_at(kGroupId, size_t(which) - size_t(WorkgroupX));
  return word_at(kGroupCounts, size_t(which) - size_t(WorkgroupCountX));
}

}  // namespace

Argument Places::of(const machine::Operand& operand) {
  const uint32_t index = operand.location.index;
  switch (operand.location.kind) {
    case Location::Kind::Register: return is_vector(operand.value) ? ymm(index) : general(kScalarRegisters[index]);
    case Location::Kind::Slot:
      if (is_vector(operand.value)) return in_frame(layout_.vector_slots + kYmmBytes * index, kYmmBytes);
      return word_at(in_frame(layout_.scalar_slots), index);
    default: return constant(operand.value);
  }
}

Argument Places::whole(const machine::Operand& operand) {
  const Argument argument = of(operand);
  return is_vector(operand.value) && argument.bytes == kWordBytes ? in_register(argument, kScratch) : argument;
}

Argument Places::constant(machine::Value value) {
  const machine::ValueInfo& info = function().values[value];
  TEPUI_ASSERT(info.is_constant);
  const auto [word, kind] = std::bit_cast<Constant>(info.payload);
  if (kind == Constant::PushConstant) return kPushConstants + word;
  if (kind == Constant::System) return place_of(wave::SystemValue(word));
  if (!is_vector(value)) return immediate(word);

  std::optional<uint32_t>& offset = pool_offsets_[value];
  if (!offset) {
    Row splat;
    splat.fill(word);
    offset = code_.add_to_pool(kind == Constant::Row ? selected_.rows[word] : splat);
  }
  return in_pool(*offset);
}

Argument Places::pooled(const Row& words) {
  const auto [found, is_new] = pooled_rows_.try_emplace(words);
  if (is_new) found->second = code_.add_to_pool(words);
  return in_pool(found->second);
}

Argument Places::in_register(Argument argument, Argument scratch) {
  if (argument.is_register()) return argument;
  move(scratch, argument);
  return scratch;
}

void Places::move(Argument to, Argument from) {
  if (to.is(from)) return;
  const bool is_whole_vector = to.bytes == kYmmBytes;
  if (!to.is_register() && from.kind != Argument::Immediate) from = in_register(from, is_whole_vector ? kScratch : eax);

  if (!is_whole_vector) {
    code_.emit(mov, to, from);
  } else if (from.bytes == kWordBytes) {
    code_.emit(vbroadcastss, to, from);
  } else {
    code_.emit(to.is_register() && from.is_register() ? vmovaps : vmovups, to, from);
  }
}

void Places::move(Argument to, const machine::Operand& from) {
  // A vector of all zeros or all ones is made without a load.
  if (to.kind == Argument::Vector && from.location.kind == Location::Kind::Constant) {
    const auto [word, kind] = std::bit_cast<Constant>(function().values[from.value].payload);
    if (kind == Constant::Literal && (word == 0 || word == ~0U)) {
      code_.emit(word == 0 ? vpxor : vpcmpeqd, to, to, to);
      return;
    }
  }
  move(to, of(from));
}

void Places::swap(Argument a, Argument b) {
  const Argument scratch = a.kind == Argument::Vector ? kScratch : eax;
  move(scratch, a);
  move(a, b);
  move(b, scratch);
}

}  // namespace tepui::x86
