#include "spirv/random_cfg.hpp"

#include <algorithm>

#include "analyses/dominance.hpp"
#include "support/format.hpp"

namespace tepui::test {
namespace {

constexpr uint32_t kMultiplier = 2654435761U;
constexpr int kFuel = 12;

constexpr std::string_view kHead = R"(OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %lane %data
OpExecutionMode %main LocalSize 16 1 1
OpDecorate %lane BuiltIn LocalInvocationIndex
OpDecorate %words ArrayStride 4
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 0
%void = OpTypeVoid
%function = OpTypeFunction %void
%bool = OpTypeBool
%u = OpTypeInt 32 0
%words = OpTypeRuntimeArray %u
%block = OpTypeStruct %words
%to_block = OpTypePointer StorageBuffer %block
%to_word = OpTypePointer StorageBuffer %u
%to_input = OpTypePointer Input %u
%to_local = OpTypePointer Function %u
%data = OpVariable %to_block StorageBuffer
%lane = OpVariable %to_input Input
)";

}  // namespace

RandomCfg::RandomCfg(uint32_t seed) : random_(seed) { statements(add(), {}, 3); }

int RandomCfg::add() {
  blocks_.emplace_back();
  return static_cast<int>(blocks_.size() - 1);
}

int RandomCfg::statements(int at, Exits exits, int depth) {
  for (uint32_t count = below(3) + (depth == 3 ? 1 : 0); count > 0; --count) {
    switch (depth == 0 ? 0 : below(4)) {
      case 0: at = guard(at, exits); break;
      case 1: at = selection(at, exits, depth - 1); break;
      case 2: at = cases(at, exits, depth - 1); break;
      default: at = loop(at, exits, depth - 1);
    }
  }
  return at;
}

int RandomCfg::guard(int at, Exits exits) {
  const int target = std::array{exits.loop_merge, exits.continue_target, exits.switch_merge}[below(3)];
  if (target == kNone && (!exits.may_return || below(3) != 0)) return at;
  const int next = add();
  const int leaving = target == kNone ? add() : target;
  blocks_[at].targets = below(2) == 0 ? std::vector{leaving, next} : std::vector{next, leaving};
  if (target == kNone) blocks_[at].merge = next;
  return next;
}

int RandomCfg::selection(int at, Exits exits, int depth) {
  const int merge = add();
  const int join = below(3) == 0 ? add() : merge;
  for (int arm = 0; arm < 2; ++arm) {
    const int first = join == merge && arm == 1 && below(3) == 0 ? merge : add();
    blocks_[at].targets.push_back(first);
    if (first == merge) continue;
    const int last = statements(first, exits, depth);
    blocks_[last].targets = {join};
  }
  if (join != merge) {
    const int last = statements(join, exits, depth);
    blocks_[last].targets = {merge};
  }
  blocks_[at].merge = merge;
  blocks_[merge].earlier = at;
  return merge;
}

int RandomCfg::cases(int at, Exits exits, int depth) {
  const int merge = exits.switch_merge = add();
  std::vector<int> firsts{add(), add(), add()};
  for (size_t index = 0; index < firsts.size(); ++index) {
    const int last = statements(firsts[index], exits, depth);
    blocks_[last].targets = {index + 1 < firsts.size() && below(2) == 0 ? firsts[index + 1] : merge};
  }
  const auto default_case = firsts.begin() + below(4);
  if (default_case == firsts.end())
    firsts.insert(firsts.begin(), merge);
  else
    std::rotate(firsts.begin(), default_case, default_case + 1);
  blocks_[at].targets = firsts;
  blocks_[at].merge = merge;
  return merge;
}

int RandomCfg::loop(int at, Exits exits, int depth) {
  const int header = add();
  const int merge = add();
  blocks_[at].targets = {header};
  blocks_[merge].earlier = header;
  blocks_[header] = {{header, merge}, merge, header, kNone, true};
  if (below(4) == 0) return merge;
  const int body = add();
  blocks_[header].targets[0] = body;
  const int continuing = add();
  blocks_[header].continue_target = continuing;
  const int last = statements(body, {merge, continuing, kNone, exits.may_return}, depth);
  blocks_[last].targets = {continuing};
  blocks_[continuing].earlier = body;
  const int latch = statements(continuing, {.may_return = false}, depth);
  blocks_[latch].targets = below(2) == 0 ? std::vector{header} : std::vector{merge, header};
  return merge;
}

uint32_t RandomCfg::run(uint32_t hash) const {
  std::vector<uint32_t> hashes(blocks_.size());
  int fuel = kFuel;
  for (int at = 0;;) {
    const Block& block = blocks_[at];
    hashes[at] = hash = (hash + (block.earlier == kNone ? at : hashes[block.earlier])) * kMultiplier;
    const uint32_t choice = hash >> 30;
    if (block.targets.empty()) return hash;
    if (block.targets.size() > 2)
      at = block.targets[choice < block.targets.size() ? choice : 0];
    else
      at = (block.burns_fuel ? --fuel > 0 && choice != 0 : choice < 2) ? block.targets.front() : block.targets.back();
  }
}

std::string RandomCfg::assembly() const {
  std::vector<Graph::Edge> edges;
  std::string text(kHead);
  for (uint32_t at = 0; at < std::max<size_t>(blocks_.size(), 31); ++at)
    text += format("%c{0} = OpConstant %u {0}\n", at);
  for (uint32_t at = 0; at < blocks_.size(); ++at)
    for (const int target : blocks_[at].targets) edges.push_back({at, static_cast<uint32_t>(target)});
  const Graph graph(static_cast<uint32_t>(blocks_.size()), edges);
  const analyses::Dominance dominance(graph);
  text += format("%k = OpConstant %u {}\n%main = OpFunction %void None %function\n", kMultiplier);

  for (const uint32_t at : dominance.reverse_postorder()) {
    const Block& block = blocks_[at];
    text += format("%b{} = OpLabel\n", at);
    if (at == 0)
      text += format(
          "%fuel = OpVariable %to_local Function %c{}\n%l = OpLoad %u %lane\n%word = OpAccessChain %to_word %data %c0 "
          "%l\n",
          kFuel);
    text += at == 0 ? "%in0 = OpLoad %u %word" : format("%in{} = OpPhi %u", at);
    for (const uint32_t from : graph.predecessors(at)) text += format(" %h{0} %b{0}", from);
    text += format(
        "\n%s{0} = OpIAdd %u %in{0} {1}\n%h{0} = OpIMul %u %s{0} %k\n%n{0} = OpShiftRightLogical %u %h{0} %c30\n", at,
        block.earlier == kNone ? format("%c{}", at) : format("%h{}", block.earlier));
    if (block.burns_fuel)
      text += format(
          "%f{0} = OpLoad %u %fuel\n%g{0} = OpISub %u %f{0} %c1\nOpStore %fuel %g{0}\n"
          "%p{0} = OpSGreaterThan %bool %g{0} %c0\n%q{0} = OpINotEqual %bool %n{0} %c0\n"
          "%t{0} = OpLogicalAnd %bool %p{0} %q{0}\n",
          at);
    else
      text += format("%t{0} = OpULessThan %bool %n{0} %c2\n", at);
    if (block.continue_target != kNone)
      text += format("OpLoopMerge %b{} %b{} None\n", block.merge, block.continue_target);
    else if (block.merge != kNone)
      text += format("OpSelectionMerge %b{} None\n", block.merge);
    const size_t count = block.targets.size();
    text += count == 0   ? format("OpStore %word %h{}\nOpReturn", at)
            : count == 1 ? "OpBranch"
            : count == 2 ? format("OpBranchConditional %t{}", at)
                         : format("OpSwitch %n{}", at);
    for (size_t index = 0; index < count; ++index)
      text += (count > 2 && index > 0 ? format(" {}", index) : "") + format(" %b{}", block.targets[index]);
    text += "\n";
  }
  return text + "OpFunctionEnd\n";
}

}  // namespace tepui::test
