#include "reader/decoder.hpp"

#include <algorithm>

#include "support/limits.hpp"

namespace tepui::reader {
namespace {

using ir::Op;
using ir::Trait;

constexpr uint32_t kOldestVersion = 0x10000, kNewestVersion = 0x10600;

bool is_debug_set(std::string_view name) {
  return name.starts_with("NonSemantic.Shader.DebugInfo.") || name == "OpenCL.DebugInfo.100" || name == "DebugInfo";
}

bool is_note(spv::Op opcode) {
  return opcode == spv::Op::OpName || opcode == spv::Op::OpMemberName || opcode == spv::Op::OpDecorate ||
         opcode == spv::Op::OpMemberDecorate;
}

}  // namespace

Decoder::Decoder(std::span<const uint32_t> words, ir::Module& module) : words_(words), module_(module) {
  if (words.empty() || words[0] != spv::MagicNumber) fail("not a SPIR-V module: the magic number is missing");
  if (words.size() < kHeaderWords) fail("truncated SPIR-V: the header is incomplete");
  module.version = words[1];
  if (module.version < kOldestVersion || module.version > kNewestVersion || (module.version & 0xff) != 0)
    fail("unsupported SPIR-V version {}.{}", module.version >> 16, module.version >> 8 & 0xff);
  if (words[3] > limits::kIdBound) fail("the ID bound is {}; the limit is {}", words[3], limits::kIdBound);
  entries_.resize(words[3]);
  bool in_functions = false;
  for (current = begin(); current != end(); current = current.next()) {
    in_functions |= current.opcode() == spv::Op::OpFunction;
    if (!in_functions) ++(is_note(current.opcode()) ? note_count : global_count);
    if (current.size() == 0) fail("malformed SPIR-V at word {}: an instruction has no length", current_offset());
    if (current.size() > end().words - current.words)
      fail("truncated SPIR-V: the instruction at word {} is incomplete", current_offset());
  }
}

void Decoder::refuse_id(const char* fault, uint32_t word) { fail("ID {} is {}", word, fault); }

void Decoder::refuse_opcode(Encoded inst) {
  const auto number = static_cast<uint32_t>(inst.opcode());
  if (ir::core_op(number) == Op::Count) fail("unknown opcode {}", number);
  fail("Op{} is newer than the SPIRV-Headers of this build", name_of(ir::core_op(number)));
}

void Decoder::note_undefined(uint32_t word, bool may_look_forward) {
  if (!may_look_forward) refuse_id("not defined here", word);
  decoded_.forward.emplace_back(decoded_.operands.size(), Id(word));
}

inline void Decoder::add_operand(uint32_t word, bool may_look_forward) {
  const ir::Value found = entries_[id(word)].value;
  if (!found) note_undefined(word, may_look_forward);
  decoded_.operands.push_back(found);
}

inline void Decoder::decode_operands(std::span<const uint32_t> words, bool may_look_forward, uint32_t skipped) {
  const ir::OpInfo& facts = info(decoded_.op);
  if (words.size() < facts.required_words) fail("{} has too few operands", name_of(decoded_.op));
  const size_t ids = facts.leading_ids == UINT8_MAX ? words.size() : std::min<size_t>(words.size(), facts.leading_ids);
  if (words.size() - ids > facts.plain_literals && facts.plain_literals != UINT8_MAX)
    return walk_operands(words, may_look_forward, skipped);
  for (size_t index = skipped; index < ids; ++index) add_operand(words[index], may_look_forward);
  for (const uint32_t word : words.subspan(ids)) decoded_.literals.push_back(word);
}

void Decoder::walk_operands(std::span<const uint32_t> words, bool may_look_forward, uint32_t skipped) {
  ir::OperandWalker walker(decoded_.op);
  for (size_t index = 0; index < words.size(); walker.advance(words[index++])) {
    if (!walker.may_continue()) fail("{} has too many operands", name_of(decoded_.op));
    if (index < skipped) continue;
    if (walker.kind() == ir::OperandKind::Id)
      add_operand(words[index], may_look_forward);
    else
      decoded_.literals.push_back(words[index]);
  }
  if (!walker.may_stop()) fail("{} has too few operands", name_of(decoded_.op));
}

void Decoder::decode_extended(std::span<const uint32_t> words, bool may_look_forward) {
  if (words.size() < 2) fail("ExtInst has too few operands");
  const ir::Value set = value(words[0]);
  const uint32_t number = words[1];
  if (!set.is_global() || module_[set].op != Op::ExtInstImport) fail("ID {} is not an instruction set", words[0]);
  if (words[0] != glsl_set_ && ir::decode_string(module_[set].literals()) == "GLSL.std.450") glsl_set_ = words[0];
  if (words[0] == glsl_set_) {
    decoded_.op = ir::glsl_op(number);
    if (decoded_.op == Op::Count) fail("GLSL.std.450 has no instruction {}", number);
    return decode_operands(words.subspan(2), false, 0);
  }

  const std::string name = ir::decode_string(module_[set].literals());
  const bool is_debug = is_debug_set(name);
  if (!is_debug && !name.starts_with("NonSemantic.") && !name.starts_with("SPV_AMD_"))
    fail("the extended instruction set {} is not supported", name);
  decoded_.op = is_debug ? Op::DebugInfo : Op::ExtInst;
  decoded_.operands.push_back(set);
  decoded_.literals.push_back(number);
  const uint32_t literal_mask = ir::debug_literal_mask(name, number);
  if (literal_mask != 0) decoded_.literals.push_back(literal_mask);
  for (size_t index = 0; index + 2 < words.size(); ++index) {
    if ((literal_mask >> std::min<size_t>(index, 31) & 1) != 0)
      decoded_.literals.push_back(words[index + 2]);
    else
      add_operand(words[index + 2], may_look_forward);
  }
}

Decoded& Decoder::decode(Encoded inst, bool may_look_forward, uint32_t skipped) {
  current = inst;
  decoded_.op = op(inst);
  decoded_.operands.clear();
  decoded_.literals.clear();
  decoded_.forward.clear();
  uint32_t at = 0;
  decoded_.type = is(decoded_.op, Trait::HasType) ? type(inst[at++]) : ir::Type();
  decoded_.result = is(decoded_.op, Trait::HasResult) ? id(inst[at++]) : Id();
  if (decoded_.op == Op::ExtInst || decoded_.op == Op::ExtInstWithForwardRefsKHR)
    decode_extended(inst.from(at), may_look_forward);
  else
    decode_operands(inst.from(at), may_look_forward, skipped);
  return decoded_;
}

}  // namespace tepui::reader
