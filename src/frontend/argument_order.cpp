// glslang gives each `in` or `inout` argument a variable of its own. After evaluating all the arguments it goes to the
// line of the closing parenthesis, copies each one into its variable in turn, and calls. Those copies are what moves.
#include "frontend/argument_order.hpp"

#include <algorithm>
#include <map>

#include "frontend/words.hpp"
#include "frontend/writing_calls.hpp"

namespace tepui::frontend {
namespace {

constexpr size_t kNowhere = SIZE_MAX;
// Each token has two lines, since old versions of GLSL count from the line after `#line`.
constexpr size_t kLinesForToken = 2;

/// An instruction of a function.
struct Step {
  spv::Op opcode;
  std::span<const uint32_t> operands;
  size_t token = 0;             ///< Where glslang was in the text.
  size_t selection = kNowhere;  ///< The OpSelectionMerge of the innermost selection around it.
  size_t merge = kNowhere;      ///< For an OpSelectionMerge: the label at which it ends.
};

/// The code of all the functions, without the instructions that give lines.
std::vector<Step> steps_of(std::span<const uint32_t> module) {
  using enum spv::Op;
  std::vector<Step> steps;
  size_t token = 0, selection = kNowhere;
  for_each_instruction(module, [&](spv::Op opcode, std::span<const uint32_t> operands) {
    if (opcode == OpLine) token = operands[1] / kLinesForToken;
    if (opcode == OpLine || opcode == OpNoLine || (steps.empty() && opcode != OpFunction)) return;
    if (opcode == OpLabel && selection != kNowhere && steps[selection].operands[0] == operands[0]) {
      steps[selection].merge = steps.size();
      selection = steps[selection].selection;
    }
    steps.push_back({.opcode = opcode, .operands = operands, .token = token, .selection = selection});
    if (opcode == OpSelectionMerge) selection = steps.size() - 1;
  });
  return steps;
}

/// glslang makes variables and control flow out of turn, so their lines mean nothing.
bool has_true_line(spv::Op opcode) {
  using enum spv::Op;
  return opcode != OpVariable && opcode != OpFunction && opcode != OpFunctionParameter && opcode != OpFunctionEnd &&
         (opcode < OpPhi || opcode > OpUnreachable);
}

/// For each token, the first step that comes from it or from a later one within the same brackets.
std::vector<size_t> first_steps_from(const BracketedTokens& tokens, std::span<const Step> steps) {
  std::vector<size_t> own(tokens.size(), kNowhere), first(tokens.size() + 1, kNowhere);
  for (size_t position = steps.size(); position-- > 0;)
    if (has_true_line(steps[position].opcode) && steps[position].token < own.size())
      own[steps[position].token] = position;
  for (size_t at = tokens.size(); at-- > 0;) {
    const size_t partner = tokens.partner(at);
    if (partner >= at) first[at] = std::min({own[at], first[at + 1], own[partner], first[partner + 1]});
  }
  return first;
}

/// Where each argument's copy ends, among the steps from `begin` up to the call. kNowhere if it has none.
std::vector<size_t> ends_of_copies(std::span<const Step> steps, size_t begin, size_t call) {
  using enum spv::Op;
  const std::span<const uint32_t> arguments = steps[call].operands.subspan(3);
  std::vector<size_t> ends(arguments.size(), kNowhere);
  std::map<uint32_t, size_t> argument_of;  // By a pointer into its variable.
  for (size_t index = 0; index < arguments.size(); ++index) argument_of[arguments[index]] = index;
  for (size_t position = begin; position < call; ++position) {
    const Step& step = steps[position];
    if (step.opcode == OpAccessChain && argument_of.contains(step.operands[2]))
      argument_of[step.operands[1]] = argument_of[step.operands[2]];
    if (step.opcode == OpStore && argument_of.contains(step.operands[0]))
      ends[argument_of[step.operands[0]]] = position + 1;
  }
  return ends;
}

/// `place`, or else the start of the outermost selection around it that ends before the call.
size_t outside_selections(std::span<const Step> steps, size_t place, size_t call) {
  while (steps[place].selection != kNowhere && steps[steps[place].selection].merge < call)
    place = steps[place].selection;
  return place;
}

}  // namespace

ArgumentOrder::ArgumentOrder(std::string_view preprocessed, std::span<const uint32_t> words)
    : words_(words),
      code_(preprocessed),
      version_(blank_placing_directives(code_)),
      tokens_(code_),
      calls_(calls_with_writing_arguments(tokens_, words)) {}

std::string ArgumentOrder::numbered_text() const {
  const auto stands_alone = [](Token token) {
    return token.size() == 1 && Token("()[]{},;").find(token) != Token::npos;
  };
  std::string text = version_;
  const char* copied = code_.data();
  for (size_t at = 0; at < tokens_.size(); ++at) {
    const Token token = tokens_[at];
    const std::string_view gap(copied, token.data());
    text += gap;
    const bool starts_line = gap.find('\n') != std::string_view::npos;
    if (starts_line || stands_alone(token) || stands_alone(tokens_[at - 1]))
      text += format("\n#line {}\n", kLinesForToken * at);
    text += token;
    copied = token.data() + token.size();
  }
  return text;
}

std::vector<uint32_t> ArgumentOrder::corrected(std::span<const uint32_t> numbered) const {
  const std::vector<Step> steps = steps_of(numbered), originals = steps_of(words_);
  if (!std::ranges::equal(steps, originals, {}, &Step::opcode, &Step::opcode))
    fail("cannot order the arguments of calls: glslang translates the preprocessed text differently");
  const std::vector<size_t> first_steps = first_steps_from(tokens_, steps);

  std::multimap<size_t, size_t> moved_before;
  std::vector<bool> is_moved(steps.size());
  for (size_t call = 0; call < steps.size(); ++call) {
    const size_t close = steps[call].token;
    if (steps[call].opcode != spv::Op::OpFunctionCall || !std::ranges::binary_search(calls_, close)) continue;
    size_t copies = call;
    while (steps[copies - 1].token == close && has_true_line(steps[copies - 1].opcode)) --copies;
    size_t comma = tokens_.partner(close), next = copies;
    for (const size_t end : ends_of_copies(steps, copies, call)) {
      comma = tokens_.end_of_item(comma + 1);
      if (comma >= close || first_steps[comma + 1] >= copies) break;
      const size_t place = outside_selections(steps, first_steps[comma + 1], call);
      for (; end != kNowhere && next < end; ++next) {
        moved_before.emplace(place, next);
        is_moved[next] = true;
      }
    }
  }

  ModuleWords result(words_);
  size_t position = 0;
  for_each_instruction(words_, [&](spv::Op opcode, std::span<const uint32_t> operands) {
    if (position < originals.size() && operands.data() == originals[position].operands.data()) {
      for (auto [moved, end] = moved_before.equal_range(position); moved != end; ++moved)
        result.add(originals[moved->second].opcode, originals[moved->second].operands);
      if (is_moved[position++]) return;
    }
    result.add(opcode, operands);
  });
  return std::move(result.words);
}

}  // namespace tepui::frontend
