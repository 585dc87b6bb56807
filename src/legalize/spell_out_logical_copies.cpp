// SPIR-V has CopyLogical from version 1.4. Before that, a copy between two layouts of one struct or array is taken
// apart and put together again. An array whose length is still open cannot be, and is left as it is. In any version, a
// copy goes if its two types have become one. Linear in the result.
#include <algorithm>

#include "ir/memory.hpp"
#include "ir/rewriter.hpp"
#include "legalize/for_spirv.hpp"

namespace tepui::legalize {
namespace {

ir::Value copied_by_element(ir::Builder& builder, ir::Value value, ir::Type type) {
  const ir::Module& module = builder.module();
  if (builder.type_of(value) == type) return value;
  const uint32_t count = module.element_count(type);
  if (count == 0 && module[type].op != ir::Op::TypeStruct) return builder.emit(ir::Op::CopyLogical, type, {value});
  std::vector<ir::Value> elements(count);
  for (uint32_t index = 0; index < count; ++index)
    elements[index] = copied_by_element(builder, builder.extract(value, index), module.element_type(type, index));
  return builder.emit(ir::Op::CompositeConstruct, type, elements);
}

}  // namespace

bool spell_out_logical_copies(ir::Module& module, ir::Code& code, const passes::CostModel& /*costs*/) {
  const auto is_spelt_out = [&](const ir::Inst& inst) {
    return inst.op == ir::Op::CopyLogical &&
           (module.version < 0x10400 || inst.type == ir::definition(module, code, inst.operand(0)).type);
  };
  if (std::ranges::none_of(code, is_spelt_out)) return false;
  ir::Builder builder(module, ir::Builder::Mode::Verbatim, code.size());
  ir::Rewriter rewriter(code, builder);
  while (const ir::Value at = rewriter.next()) {
    if (is_spelt_out(code[at]))
      rewriter.bind(at, copied_by_element(builder, rewriter.map(code[at].operand(0)), code[at].type));
    else
      rewriter.copy(at);
  }
  code = builder.finish();
  return true;
}

}  // namespace tepui::legalize
