#include "frontend/writing_calls.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "frontend/words.hpp"
#include "ir/grammar.hpp"

namespace tepui::frontend {
namespace {

/// Whether each of the shader's functions may write to what its caller can read. Overloads count as one.
using Writers = std::unordered_map<Token, bool>;

/// The functions that write to memory other than their own variables, or call one that does.
Writers writers_in(std::span<const uint32_t> module) {
  using enum spv::Op;
  std::unordered_map<uint32_t, Token> names;
  std::vector<bool> is_local(module[kBoundWord]), is_shared(module[kBoundWord]), writes(module[kBoundWord]);
  std::multimap<uint32_t, uint32_t> callers;
  std::vector<uint32_t> pending;
  uint32_t function = 0;
  const auto mark = [&](uint32_t writer) {
    if (!writes[writer]) pending.push_back(writer);
    writes[writer] = true;
  };
  for_each_instruction(module, [&](spv::Op opcode, std::span<const uint32_t> operands) {
    switch (opcode) {
      case OpName: {
        const Token name = reinterpret_cast<const char*>(&operands[1]);  // A function's is like `f(i1;vf2;`.
        if (name.find('(') != Token::npos) names[operands[0]] = name.substr(0, name.find('('));
        break;
      }
      case OpFunction: function = operands[1]; break;
      case OpFunctionParameter: is_local.at(operands[1]) = true; break;
      case OpVariable: (function != 0 ? is_local : is_shared).at(operands[1]) = true; break;
      case OpAccessChain: (is_local.at(operands[2]) ? is_local : is_shared).at(operands[1]) = true; break;
      case OpFunctionCall: callers.emplace(operands[2], function); break;
      case OpStore:
        if (!is_local.at(operands[0])) mark(function);
        break;
      case OpExtInst:  // Such as modf(), which may take a pointer.
        if (operands.back() < is_shared.size() && is_shared[operands.back()]) mark(function);
        break;
      default:
        const ir::Op op = ir::core_op(static_cast<uint32_t>(opcode));
        const bool is_structure = op != ir::Op::Count && ir::is(op, ir::Trait::Control | ir::Trait::Terminator);
        const bool is_marker = opcode == OpLine || opcode == OpNoLine || opcode == OpFunctionEnd || is_structure ||
                               (opcode >= OpPhi && opcode <= OpUnreachable);
        if (!is_marker && (op == ir::Op::Count || ir::is(op, ir::Trait::Writes))) mark(function);
    }
  });
  while (!pending.empty()) {
    const uint32_t callee = pending.back();
    pending.pop_back();
    for (auto [call, end] = callers.equal_range(callee); call != end; ++call) mark(call->second);
  }
  Writers writers;
  for (const auto& [id, name] : names) writers[name] = writers[name] || writes.at(id);
  return writers;
}

/// Adds the functions that write to a parameter, and those that GL_EXT_spirv_intrinsics declares.
void add_writers_of_parameters(const BracketedTokens& tokens, Writers& writers) {
  bool is_intrinsic = false;
  for (size_t at = 0; at < tokens.size(); at = std::max(at, tokens.partner(at)) + 1) {
    if (tokens[at] == ";") is_intrinsic = false;
    if (tokens[at] != "(") continue;
    is_intrinsic = is_intrinsic || tokens[at - 1] == "spirv_instruction";
    bool writes = is_intrinsic;
    for (size_t inner = at; inner < tokens.partner(at); ++inner)
      writes = writes || tokens[inner] == "out" || tokens[inner] == "inout" || tokens[inner] == "spirv_by_reference";
    if (writes) writers[tokens[at - 1]] = true;
  }
}

/// The built-in functions that both give a value and write. One without a value needs a comma operator.
bool is_writing_built_in(Token name) {
  constexpr Token kStems[] = {
      "atomic", "modf", "frexp", "uaddCarry", "usubBorrow", "sparse", "textureFootprint", "reportIntersection"};
  return std::ranges::any_of(kStems, [&](Token stem) { return name.starts_with(stem); });
}

/// Whether `++`, `--` or an assignment ends at this token.
bool is_writing_operator(const BracketedTokens& tokens, size_t at) {
  const Token token = tokens[at], before = tokens[at - 1];
  if (token == "+" || token == "-") return before == token;
  if (token != "=" || tokens[at + 1] == "=" || before == "=" || before == "!") return false;
  return (before != "<" && before != ">") || tokens[at - 2] == before;
}

}  // namespace

std::vector<size_t> calls_with_writing_arguments(const BracketedTokens& tokens, std::span<const uint32_t> module) {
  Writers writers = writers_in(module);
  add_writers_of_parameters(tokens, writers);
  std::vector<size_t> calls;
  std::vector<size_t> open;  // The brackets around the token at hand.
  size_t last_write = 0;
  for (size_t at = 0; at < tokens.size(); ++at) {
    const size_t partner = tokens.partner(at);
    if (partner > at) {
      open.push_back(at);
    } else if (partner < at && !open.empty()) {
      open.pop_back();
      const bool calls_own = tokens.is_call(partner - 1) && writers.contains(tokens[partner - 1]);
      if (calls_own && last_write > tokens.end_of_item(partner + 1)) calls.push_back(at);
    } else if (tokens[at] == "," && !open.empty()) {
      const Token before = tokens[open.back() - 1];
      const bool separates_arguments = tokens[open.back()] == "(" && (is_name(before) || before == "]");
      if (!separates_arguments) last_write = at;
    } else if (tokens.is_call(at)) {
      const auto own = writers.find(tokens[at]);
      if ((own != writers.end() && own->second) || is_writing_built_in(tokens[at])) last_write = at;
    } else if (is_writing_operator(tokens, at)) {
      last_write = at;
    }
  }
  return calls;
}

}  // namespace tepui::frontend
