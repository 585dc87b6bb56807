#include "cpu/uniform_reads.hpp"

#include <algorithm>

#include "analyses/divergence.hpp"
#include "ir/rewriter.hpp"

namespace tepui::cpu {

bool remove_uniform_reads(ir::Module& module, ir::Code& code, uint32_t lanes) {
  if (!code.contains(ir::Op::WaveShuffle)) return false;
  const analyses::Divergence divergence(module, code, lanes);
  const auto is_needless = [&](const ir::Inst& inst) {
    return inst.op == ir::Op::WaveShuffle && divergence[inst.operand(0)].is_uniform();
  };
  if (std::ranges::none_of(code, is_needless)) return false;

  ir::Builder builder(module, ir::Builder::Mode::Simplify, code.size());
  ir::Rewriter rewriter(code, builder);
  while (const ir::Value at = rewriter.next()) {
    if (is_needless(code[at])) {
      rewriter.bind(at, rewriter.map(code[at].operand(0)));
    } else {
      rewriter.copy(at);
    }
  }
  code = builder.finish();
  return true;
}

}  // namespace tepui::cpu
