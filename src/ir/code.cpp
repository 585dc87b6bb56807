#include "ir/code.hpp"

#include <algorithm>

namespace tepui::ir {

struct Code::Block {
  Blocks older;
};

void Code::FreeBlock::operator()(Block* block) const {
  std::destroy_at(block);
  ::operator delete(block);
}

void* Code::add_block(Blocks& blocks, size_t bytes) {
  void* const memory = ::operator new(sizeof(Block) + bytes);
  blocks = Blocks(new (memory) Block{std::move(blocks)});
  return blocks.get() + 1;
}

Code::Code(const Code& other) {
  reserve(other.size());
  for (const Inst& inst : other) add(inst, inst.operands(), inst.literals());
}

void Code::swap(Code& other) noexcept {
  std::swap(insts_, other.insts_);
  std::swap(capacity_, other.capacity_);
  std::swap(room_, other.room_);
  inst_blocks_.swap(other.inst_blocks_);
  word_blocks_.swap(other.word_blocks_);
}

Value Code::find(Op op, Value from) const {
  const Inst* const found =
      std::find_if(begin() + from.index(), end(), [op](const Inst& inst) { return inst.op == op; });
  return found == end() ? Value() : Value::local(found - begin());
}

void Code::reserve(size_t count) {
  if (count <= capacity_) return;
  auto* const larger = static_cast<Inst*>(add_block(inst_blocks_, count * sizeof(Inst)));
  std::uninitialized_copy(begin(), end(), larger);
  insts_ = {larger, size()};
  capacity_ = count;
}

void Code::make_room(size_t words) {
  if (words > kMaxOperands) fail("an instruction has {} operands; the limit is {}", words, kMaxOperands);
  if (size() == capacity_) reserve(2 * size() + 32);
  if (room_.size() >= words) return;
  // Most instructions have two words.
  const size_t count = std::clamp(2 * (capacity_ - size()) + size() / 8 + 16, words, kMaxOperands);
  room_ = {static_cast<Value*>(add_block(word_blocks_, count * sizeof(Value))), count};
}

void Code::prepend(const Code& first) {
  const auto shift = [count = first.size()](Value& value) {
    value = Value::local(value.bits() + (value.is_local() ? count : 0));
  };
  for (Inst& inst : insts_) {
    shift(inst.link);
    for (Value& operand : inst.operands()) shift(operand);
  }
  const auto old_size = static_cast<ptrdiff_t>(size());
  for (const Inst& inst : first) add(inst, inst.operands(), inst.literals());
  std::rotate(begin(), begin() + old_size, end());
}

void Code::compact() {
  // On huge pages, room that is never touched takes memory too.
  constexpr size_t kMostSpare = 1 << 15;
  if (capacity_ > 2 * size() && capacity_ - size() > kMostSpare) {
    capacity_ = 0;
    reserve(size() + 1);
  }
  if (inst_blocks_) inst_blocks_->older.reset();
  const Value nop = find(Op::Nop);
  if (!nop) return;
  const size_t first_nop = nop.index();
  std::vector<Value> moved(size());
  for (size_t index = 0; index < first_nop; ++index) moved[index] = Value::local(index);
  size_t kept = first_nop;
  for (size_t index = first_nop; index < moved.size(); ++index) {
    const Inst inst = insts_[index];
    const uint32_t is_dropped = inst.op == Op::Nop ? 1 : 0;
    moved[index] = Value::local(kept | (0 - is_dropped));  // none if it is dropped, with no branch to mispredict
    insts_[kept] = inst;
    kept += 1 - is_dropped;
  }
  insts_ = insts_.first(kept);
  // Only the links of headers and the operands of phis can lead forward, past the first Nop.
  for (Inst& inst : insts_.first(first_nop)) {
    inst.link = inst.link.through(moved.data());
    if (inst.op == Op::Phi)
      for (Value& operand : inst.operands()) operand = operand.through(moved.data());
  }
  for (Inst& inst : insts_.subspan(first_nop)) {
    inst.link = inst.link.through(moved.data());
    for (Value& operand : inst.operands()) operand = operand.through(moved.data());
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
