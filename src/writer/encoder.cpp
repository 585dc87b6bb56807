#include "writer/encoder.hpp"

#include <algorithm>

namespace tepui::writer {
namespace {

using ir::Op;

/// Returns the end of the copy. Most lists have a word or two, for which memcpy is slow.
uint32_t* copy_words(ir::Words words, uint32_t* out) {
  for (const uint32_t word : words) *out++ = word;
  return out;
}

/// Its second literal, if it has one, is a mask that says which of its operands the others are.
void write_extended(const ir::Inst& inst, ir::Words ids, uint32_t* out) {
  out = copy_words({ids[0], inst.literal(0)}, out);
  const uint32_t literal_mask = inst.literal_count > 1 ? inst.literal(1) : 0;
  size_t id = 1;
  size_t literal = 2;
  for (size_t index = 0; id < ids.size() || literal < inst.literal_count; ++index) {
    const bool is_literal = (literal_mask >> std::min<size_t>(index, 31) & 1) != 0 || id == ids.size();
    *out++ = is_literal && literal < inst.literal_count ? inst.literal(literal++) : ids[id++];
  }
}

void interleave(Op op, ir::Words ids, ir::Words literals, uint32_t* out) {
  for (ir::OperandWalker walker(op); walker.may_continue(); walker.advance(*out++)) {
    ir::Words& source = walker.kind() == ir::OperandKind::Id ? ids : literals;
    if (source.empty()) break;
    *out = source[0];
    source = source.subspan(1);
  }
  copy_words(literals, copy_words(ids, out));
}

}  // namespace

void Section::make_room(size_t count) {
  if (count > kMaxWords) fail("an instruction would take {} words; SPIR-V's limit is {}", count, kMaxWords);
  reserve(2 * size_ + count + 64);
}

void put(Section& section, spv::Op opcode, ir::Words operands) {
  copy_words(operands, section.add(static_cast<uint32_t>(opcode), 1 + operands.size()));
}

Id Encoder::assign_id(ir::Value global) {
  global_ids_.resize(module_.globals.size());
  return global_ids_[global.index()] = fresh_id();
}

Id Encoder::glsl_set() {
  if (glsl_set_ == 0) {
    std::vector<uint32_t> words = ir::encode_string("GLSL.std.450");
    words.insert(words.begin(), glsl_set_ = fresh_id());
    put(imports, spv::Op::OpExtInstImport, words);
  }
  return glsl_set_;
}

void Encoder::encode(Section& section, const ir::Inst& inst, Id result, ir::Words ids) {
  const ir::OpInfo& facts = info(inst.op);
  const bool is_extended = inst.op == Op::DebugInfo || inst.op == Op::ExtInst;
  const bool is_glsl = facts.origin == ir::Origin::Glsl;
  TEPUI_ASSERT(is_extended || is_glsl || facts.origin == ir::Origin::Core);
  const bool has_mask = is_extended && inst.literal_count > 1;
  const size_t count = 1 + (inst.type ? 1 : 0) + (result != 0 ? 1 : 0) + (is_glsl ? 2 : 0) + ids.size() +
                       inst.literal_count - (has_mask ? 1 : 0);
  uint32_t* out = section.add(is_extended || is_glsl ? info(Op::ExtInst).number : facts.number, count);
  if (inst.type) *out++ = id(inst.type);
  if (result != 0) *out++ = result;
  if (is_glsl) out = copy_words({glsl_set(), facts.number}, out);
  if (is_extended)
    write_extended(inst, ids, out);
  else if (inst.literal_count != 0 && ids.size() > facts.leading_ids && !is(inst.op, ir::Trait::IdsFirst))
    interleave(inst.op, ids, inst.literals(), out);
  else
    copy_words(inst.literals(), copy_words(ids, out));
  if (result != 0 && (inst.notes || inst.flags != ir::Flags::None)) annotate(result, inst);
}

void Encoder::encode(Section& section, const ir::Inst& inst, Id result) {
  ids_.clear();
  for (const ir::Value operand : inst.operands()) ids_.push_back(id(operand));
  encode(section, inst, result, ids_);
}

void Encoder::annotate(Id target, const ir::Inst& inst) {
  if (inst.flags != ir::Flags::None)
    for (const auto& [flag, decoration] : ir::kFlagDecorations)
      if (has(inst.flags, flag)) put(annotations, spv::Op::OpDecorate, {target, static_cast<uint32_t>(decoration)});
  for (ir::Note note = inst.notes; note; note = module_[note].notes) notes_.push_back(note);
  for (; !notes_.empty(); notes_.pop_back()) {  // the oldest first
    const ir::Inst& note = module_[notes_.back()];
    note_ids_.assign(1, target);
    for (const ir::Value operand : note.operands()) note_ids_.push_back(id(operand));
    encode(note.op == Op::Name || note.op == Op::MemberName ? names : annotations, note, 0, note_ids_);
  }
}

void Encoder::put_debug(Section& section, ir::Value like, ir::DebugOp op, ir::Values operands) {
  std::vector<uint32_t> words{id(module_[like].type), fresh_id(), id(module_[like].operand(0)),
                              static_cast<uint32_t>(op)};
  for (const ir::Value operand : operands)
    if (operand) words.push_back(id(operand));
  put(section, spv::Op::OpExtInst, words);
}

}  // namespace tepui::writer
