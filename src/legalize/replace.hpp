// The walks that legalization passes share: some instructions are replaced one by one, and the rest are copied.
#pragma once

#include <algorithm>

#include "ir/rewriter.hpp"

namespace tepui::legalize {

/// For each instruction that `is_illegal(inst)`, `replace(builder, inst, operands)` emits code on the new operands, and
/// returns the value that stands for the instruction's result. Returns whether there was any such instruction.
template <class IsIllegal, class Replace>
bool replace_each(ir::Module& module, ir::Code& code, IsIllegal is_illegal, Replace replace) {
  if (std::ranges::none_of(code, is_illegal)) return false;
  ir::Builder builder(module, ir::Builder::Mode::Verbatim, code.size() + code.size() / 2);
  ir::Rewriter rewriter(code, builder);
  while (const ir::Value at = rewriter.next()) {
    const ir::Inst& inst = code[at];
    if (!is_illegal(inst)) {
      rewriter.copy(at);
      continue;
    }
    const ir::Value result = replace(builder, inst, rewriter.map(inst.operands()));
    if (module.is_traced) builder.name_like(result, inst);
    rewriter.bind(at, result);
  }
  code = builder.finish();
  return true;
}

/// For a pass that takes variables apart. Calls `rewrite(builder, rewriter, at)` for each instruction with an operand
/// that `is_split(operand)`, a set that may grow on the way. Debug information about those goes, and the rest is
/// simplified.
template <class IsSplit, class Rewrite>
void rewrite_uses(ir::Module& module, ir::Code& code, IsSplit is_split, Rewrite rewrite) {
  const auto uses_split = [&](const ir::Inst& inst) { return std::ranges::any_of(inst.operands(), is_split); };
  if (std::ranges::none_of(code, uses_split)) return;
  ir::Builder builder(module, ir::Builder::Mode::Simplify, code.size());
  ir::Rewriter rewriter(code, builder);
  while (const ir::Value at = rewriter.next()) {
    if (!uses_split(code[at]))
      rewriter.copy(at);
    else if (code[at].op != ir::Op::DebugInfo)
      rewrite(builder, rewriter, at);
  }
  code = builder.finish();
}

}  // namespace tepui::legalize
