#include "analyses/control_flow_graph.hpp"

#include "analyses/dominance_text.hpp"
#include "ir/text.hpp"

namespace tepui::analyses {
namespace {

using ir::Op;
using ir::Value;

bool starts_block(const ir::Code& code, Value at) {
  const Op op = code[at].op;
  return at.index() == 0 || op == Op::Else || op == Op::Case || op == Op::End || op == Op::Loop ||
         code[at.previous()].op == Op::If;
}

template <class Describe>
std::string for_each_function(const ir::Module& module, Describe describe) {
  std::string text;
  for (const ir::Function& function : module.functions)
    text += describe(function.code, control_flow_graph(function.code), module.name(module[function.id]));
  return text;
}

std::string block_name(uint32_t block) { return format("b{}", block); }

}  // namespace

ControlFlowGraph control_flow_graph(const ir::Code& code) {
  ControlFlowGraph cfg;
  std::vector<uint32_t> block_of(code.size());
  for (const Value at : code.positions()) {
    if (starts_block(code, at)) cfg.blocks.push_back({at, at});
    cfg.blocks.back().last = at.next();
    block_of[at.index()] = static_cast<uint32_t>(cfg.blocks.size() - 1);
  }
  std::vector<Graph::Edge> edges;
  const auto connect = [&](Value from, Value to) { edges.push_back({block_of[from.index()], block_of[to.index()]}); };
  for (const Value at : code.positions()) {
    const ir::Inst& inst = code[at];
    if (inst.op == Op::If || inst.op == Op::Fallthrough) connect(at, at.next());
    if (inst.op == Op::Else || inst.op == Op::Case) connect(inst.link, at);
    if (inst.op == Op::Loop && at.index() != 0 && code[at.previous()].op != Op::If) connect(at.previous(), at);
    if (inst.op == Op::Exit) connect(at, code[inst.link].link);
    if (inst.op == Op::Repeat) connect(at, inst.link);
  }
  cfg.graph = Graph(static_cast<uint32_t>(cfg.blocks.size()), edges);
  return cfg;
}

std::string draw_control_flow(const ir::Module& module) {
  return for_each_function(module, [&](const ir::Code& code, const ControlFlowGraph& cfg, const std::string& name) {
    return cfg_to_graphviz(cfg.graph, name, [&](uint32_t block) {
      std::string text = block_name(block) + "\n";
      for (const Value at : cfg.blocks[block]) text += ir::print(module, code, at) + "\n";
      return text;
    });
  });
}

std::string draw_dominators(const ir::Module& module) {
  return for_each_function(module, [](const ir::Code&, const ControlFlowGraph& cfg, const std::string& name) {
    return dominator_tree_to_graphviz(Dominance(cfg.graph), name, block_name);
  });
}

std::string list_frontiers(const ir::Module& module) {
  return for_each_function(module, [](const ir::Code&, const ControlFlowGraph& cfg, const std::string& name) {
    return format("function {}\n{}", name, frontiers_to_string(cfg.graph, Dominance(cfg.graph), block_name));
  });
}

}  // namespace tepui::analyses
