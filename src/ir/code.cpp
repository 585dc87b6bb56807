#include "ir/code.hpp"

#include <algorithm>

namespace tepui::ir {

Code::Code(const Code& other) {
  reserve(other.size());
  for (const Inst& inst : other) add(inst, inst.operands(), inst.literals());
}

void Code::swap(Code& other) noexcept {
  insts_.swap(other.insts_);
  outgrown_.swap(other.outgrown_);
  chunks_.swap(other.chunks_);
  std::swap(room_, other.room_);
}

bool Code::contains(Op op) const { return std::ranges::find(insts_, op, &Inst::op) != insts_.end(); }

void Code::reserve(size_t count) {
  if (count <= insts_.capacity()) return;
  std::vector<Inst> larger;
  larger.reserve(count);
  larger.assign(insts_.begin(), insts_.end());
  insts_.swap(larger);
  if (!larger.empty()) outgrown_.push_back(std::move(larger));
}

void Code::make_room(size_t words) {
  if (words > kMaxOperands) fail("an instruction has {} operands; the limit is {}", words, kMaxOperands);
  if (insts_.size() == insts_.capacity()) reserve(2 * insts_.size() + 32);
  if (room_.size() >= words) return;
  const size_t size = std::clamp(insts_.capacity() + 64, words, kMaxOperands);
  room_ = {chunks_.emplace_back(static_cast<Value*>(::operator new(size * sizeof(Value)))).get(), size};
}

void Code::prepend(const Code& first) {
  const auto shift = [count = first.size()](Value& value) {
    if (value.is_local()) value = Value::local(value.index() + count);
  };
  for (Inst& inst : insts_) {
    shift(inst.link);
    for (Value& operand : inst.operands()) shift(operand);
  }
  const auto old_size = static_cast<ptrdiff_t>(size());
  for (const Inst& inst : first) add(inst, inst.operands(), inst.literals());
  std::rotate(insts_.begin(), insts_.begin() + old_size, insts_.end());
}

void Code::compact() {
  outgrown_.clear();
  if (!contains(Op::Nop)) return;
  std::vector<Value> moved(size());
  std::vector<Value*> forward;  // the links of headers, and what loops' phis take from their back edges
  const auto renumber = [&](Value& value, size_t user) {
    if (value.bits() <= user)
      value = moved[value.bits()];
    else if (value.is_local())
      forward.push_back(&value);
  };
  size_t kept = 0;
  for (size_t index = 0; index < moved.size(); ++index) {
    if (insts_[index].op == Op::Nop) continue;
    moved[index] = Value::local(kept);
    Inst& inst = insts_[kept++] = insts_[index];
    renumber(inst.link, index);
    for (Value& operand : inst.operands()) renumber(operand, index);
  }
  for (Value* value : forward) *value = moved[value->index()];
  insts_.resize(kept);
}

Edge Code::edge(Value at) const {
  const Inst& inst = (*this)[at];
  switch (inst.op) {
    case Op::Loop:
    case Op::Case: return {phis(at), 0};
    case Op::Repeat: return {phis(inst.link), 1};
    case Op::Fallthrough: return {phis(at.next()), 1};
    case Op::Exit: return {phis((*this)[inst.link].link), inst.literal(0)};
    default: return {};
  }
}

std::vector<Value> Code::visibility_limits() const {
  std::vector<Value> limits(size());
  Value limit = Value::local(size());
  for (size_t index = size(); index-- > 0;) {
    const Inst& inst = insts_[index];
    if (opens_construct(inst.op)) limit = limits[inst.link.index()];
    limits[index] = limit;
    if (inst.op == Op::Else || inst.op == Op::Case || inst.op == Op::End) limit = Value::local(index);
  }
  return limits;
}

Value Code::region_end(Value at) const {
  while (!is((*this)[at].op, Trait::Terminator)) at = (opens_construct((*this)[at].op) ? (*this)[at].link : at).next();
  return at.next();
}

std::string decode_string(Words words) {
  const auto* bytes = reinterpret_cast<const char*>(words.data());
  return {bytes, std::find(bytes, bytes + words.size_bytes(), '\0')};
}

std::vector<uint32_t> encode_string(std::string_view text) {
  std::vector<uint32_t> words(text.size() / 4 + 1);
  std::ranges::copy(text, reinterpret_cast<char*>(words.data()));
  return words;
}

}  // namespace tepui::ir
