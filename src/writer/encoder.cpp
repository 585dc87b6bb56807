#include "writer/encoder.hpp"

#include <algorithm>

namespace tepui::writer {
namespace {

using ir::Op;

constexpr size_t kMaxWords = UINT16_MAX;

void seal(Section& section, size_t start, uint32_t opcode) {
  const size_t size = section.size() - start;
  if (size > kMaxWords) fail("an instruction would take {} words; SPIR-V's limit is {}", size, kMaxWords);
  section[start] = static_cast<uint32_t>(size << 16) | opcode;
}

void append(Section& section, ir::Words words) {
  for (const uint32_t word : words) section.push_back(word);
}

void append_extended(Section& section, const ir::Inst& inst, ir::Words ids) {
  append(section, {ids[0], inst.literal(0)});
  const uint32_t literal_mask = inst.literal_count > 1 ? inst.literal(1) : 0;
  size_t id = 1;
  size_t literal = 2;
  for (size_t index = 0; id < ids.size() || literal < inst.literal_count; ++index) {
    const bool is_literal = (literal_mask >> std::min<size_t>(index, 31) & 1) != 0 || id == ids.size();
    section.push_back(is_literal && literal < inst.literal_count ? inst.literal(literal++) : ids[id++]);
  }
}

}  // namespace

void put(Section& section, spv::Op opcode, ir::Words operands) {
  const size_t start = section.size();
  section.push_back(0);
  append(section, operands);
  seal(section, start, static_cast<uint32_t>(opcode));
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

void Encoder::interleave(Section& section, Op op, ir::Words ids, ir::Words literals) {
  for (ir::OperandWalker walker(op); walker.may_continue(); walker.advance(section.back())) {
    ir::Words& source = walker.kind() == ir::OperandKind::Id ? ids : literals;
    if (source.empty()) break;
    section.push_back(source[0]);
    source = source.subspan(1);
  }
  append(section, ids);
  append(section, literals);
}

void Encoder::encode(Section& section, const ir::Inst& inst, Id result, ir::Words ids) {
  const ir::OpInfo& facts = info(inst.op);
  const bool is_extended = inst.op == Op::DebugInfo || inst.op == Op::ExtInst;
  TEPUI_ASSERT(is_extended || facts.origin == ir::Origin::Core || facts.origin == ir::Origin::Glsl);
  const size_t start = section.size();
  section.push_back(0);
  if (inst.type) section.push_back(id(inst.type));
  if (result != 0) section.push_back(result);
  if (facts.origin == ir::Origin::Glsl) append(section, {glsl_set(), facts.number});
  if (is_extended) {
    append_extended(section, inst, ids);
  } else if (ids.size() > facts.leading_ids && inst.literal_count != 0 && !is(inst.op, ir::Trait::IdsFirst)) {
    interleave(section, inst.op, ids, inst.literals());
  } else {
    append(section, ids);
    append(section, inst.literals());
  }
  seal(section, start, is_extended || facts.origin == ir::Origin::Glsl ? info(Op::ExtInst).number : facts.number);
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
