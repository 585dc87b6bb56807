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
  const size_t size = std::max(words, insts_.capacity() + 64);
  room_ = {chunks_.emplace_back(static_cast<Value*>(::operator new(size * sizeof(Value)))).get(), size};
}

void Code::compact() {
  outgrown_.clear();
  if (!contains(Op::Nop)) return;
  const size_t count = size();
  Inst* const insts = insts_.data();
  std::vector<Value> moved(count);
  size_t kept = 0;
  for (size_t index = 0; index < count; ++index)
    if (insts[index].op != Op::Nop) moved[index] = Value::local(kept++);
  for (size_t index = 0; index < count; ++index) {
    if (!moved[index]) continue;
    Inst& inst = insts[moved[index].index()] = insts[index];
    if (inst.link) inst.link = moved[inst.link.index()];
    for (Value& operand : inst.operands())
      if (operand.is_local()) operand = moved[operand.index()];
  }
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
  std::vector<Value> open{Value::local(size())};
  for (size_t index = size(); index-- > 0;) {
    const Op op = insts_[index].op;
    if (opens_construct(op)) open.pop_back();
    limits[index] = open.back();
    if (op == Op::End) open.push_back(Value::local(index));
    if (op == Op::Else || op == Op::Case) open.back() = Value::local(index);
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
