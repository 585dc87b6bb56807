// The walk that most legalization passes share: some instructions are replaced one by one, and the rest are copied.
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

}  // namespace tepui::legalize
