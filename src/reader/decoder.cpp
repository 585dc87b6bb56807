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
  uint32_t longest = 0;
  for (Encoded inst = begin(); inst != end(); inst = inst.next()) {
    const size_t offset = inst.words - words.data();
    if (inst.opcode() == spv::Op::OpFunction) functions.push_back(inst);
    if (functions.empty()) ++(is_note(inst.opcode()) ? note_count : global_count);
    if (inst.size() == 0) fail("malformed SPIR-V at word {}: an instruction has no length", size_t{offset});
    if (inst.size() > words.size() - offset)
      fail("truncated SPIR-V: the instruction at word {} is incomplete", size_t{offset});
    longest = std::max(longest, inst.size());
  }
  current = end();
  operands_.resize(longest);
  literals_.resize(longest);
}

void Decoder::refuse_id(const char* fault, uint32_t word) { fail("ID {} is {}", word, fault); }

void Decoder::refuse_opcode(Encoded inst) {
  const auto number = static_cast<uint32_t>(inst.opcode());
  if (ir::core_op(number) == Op::Count) fail("unknown opcode {}", number);
  fail("Op{} is newer than the SPIRV-Headers of this build", name_of(ir::core_op(number)));
}

void Decoder::note_undefined(uint32_t word, size_t position, bool may_look_forward) {
  if (!may_look_forward) refuse_id("not defined here", word);
  decoded_.forward.emplace_back(position, Id(word));
}

[[gnu::always_inline]] inline void Decoder::set_operand(size_t position, uint32_t word, bool may_look_forward) {
  const ir::Value found = operands_[position] = use(word);
  if (!found) [[unlikely]]
    note_undefined(word, position, may_look_forward);
}

[[gnu::always_inline]] inline void Decoder::decode_operands(std::span<const uint32_t> words, bool may_look_forward,
                                                            uint32_t skipped) {
  const ir::OpInfo& facts = info(decoded_.op);
  if (words.size() < facts.required_words) fail("{} has too few operands", name_of(decoded_.op));
  const size_t ids = facts.leading_ids == UINT8_MAX ? words.size() : std::min<size_t>(words.size(), facts.leading_ids);
  if (words.size() - ids > facts.plain_literals && facts.plain_literals != UINT8_MAX)
    return walk_operands(words, may_look_forward, skipped);
  size_t count = 0;
  for (size_t index = skipped; index < ids; ++index) set_operand(count++, words[index], may_look_forward);
  decoded_.operands = {operands_.data(), count};
  decoded_.literals = words.subspan(ids);
}

void Decoder::walk_operands(std::span<const uint32_t> words, bool may_look_forward, uint32_t skipped) {
  ir::OperandWalker walker(decoded_.op);
  size_t operands = 0, literals = 0;
  for (size_t index = 0; index < words.size(); walker.advance(words[index++])) {
    if (!walker.may_continue()) fail("{} has too many operands", name_of(decoded_.op));
    if (index < skipped) continue;
    if (walker.kind() == ir::OperandKind::Id)
      set_operand(operands++, words[index], may_look_forward);
    else
      literals_[literals++] = words[index];
  }
  if (!walker.may_stop()) fail("{} has too few operands", name_of(decoded_.op));
  decoded_.operands = {operands_.data(), operands};
  decoded_.literals = {literals_.data(), literals};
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
  size_t operands = 0, literals = 0;
  operands_[operands++] = set;
  literals_[literals++] = number;
  const uint32_t literal_mask = ir::debug_literal_mask(name, number);
  if (literal_mask != 0) literals_[literals++] = literal_mask;
  for (size_t index = 0; index + 2 < words.size(); ++index) {
    if ((literal_mask >> std::min<size_t>(index, 31) & 1) != 0)
      literals_[literals++] = words[index + 2];
    else
      set_operand(operands++, words[index + 2], may_look_forward);
  }
  decoded_.operands = {operands_.data(), operands};
  decoded_.literals = {literals_.data(), literals};
}

Decoded& Decoder::decode(Encoded inst, bool may_look_forward, uint32_t skipped) {
  current = inst;
  const Op opcode = decoded_.op = op(inst);
  decoded_.flags = ir::Flags::None;
  decoded_.forward.clear();
  uint32_t at = 0;
  decoded_.type = is(opcode, Trait::HasType) ? type(inst[at++]) : ir::Type();
  decoded_.result = is(opcode, Trait::HasResult) ? id(inst[at++]) : Id();
  if (opcode == Op::ExtInst || opcode == Op::ExtInstWithForwardRefsKHR)
    decode_extended(inst.from(at), may_look_forward);
  else
    decode_operands(inst.from(at), may_look_forward, skipped);
  return decoded_;
}

void Decoder::expand_replication() {
  constexpr uint32_t kMaxReplication = 4096;
  Op plain = Op::CompositeConstruct;
  if (decoded_.op == Op::ConstantCompositeReplicateEXT)
    plain = Op::ConstantComposite;
  else if (decoded_.op == Op::SpecConstantCompositeReplicateEXT)
    plain = Op::SpecConstantComposite;
  else if (decoded_.op != Op::CompositeConstructReplicateEXT)
    return;
  const uint32_t count = module_.element_count(decoded_.type);
  if (count == 0 || count > kMaxReplication) return;
  decoded_.op = plain;
  if (operands_.size() < count) operands_.resize(count);
  std::fill_n(operands_.begin(), count, ir::Value(operands_[0]));
  decoded_.operands = {operands_.data(), count};
}

}  // namespace tepui::reader
