// An invocation must begin its critical section once and end it once, but HLSL compilers put a section around each
// access to a rasterizer-ordered view. All sections of an entry point and its callees become one, in the entry point's
// outermost region: it begins before the first construct or call that had a part in one, and ends after the last, or
// where the invocation ends before that. If no section is ever ended, as in Tepui's own HLSL, it lasts to the end of
// the invocation. A longer section only orders more. Linear.
#include <algorithm>

#include "analyses/call_graph.hpp"
#include "ir/rewriter.hpp"
#include "legalize/for_spirv.hpp"

namespace tepui::legalize {
namespace {

using ir::Inst;
using ir::Op;
using ir::Value;

bool is_interlock(const Inst& inst) {
  return inst.op == Op::BeginInvocationInterlockEXT || inst.op == Op::EndInvocationInterlockEXT;
}

/// The outermost constructs and instructions of a function from the first to the last that interlocks, or none.
std::optional<ir::Range> critical_section(const ir::Module& module, const ir::Code& code,
                                          const std::vector<bool>& interlocking_functions) {
  const auto interlocks = [&](const Inst& inst) {
    return is_interlock(inst) ||
           (inst.op == Op::FunctionCall && interlocking_functions[module.function_index(inst.operand(0))]);
  };
  std::optional<ir::Range> section;
  for (Value first = Value::local(0); first.index() < code.size();) {
    const Value last = opens_construct(code[first].op) ? code.phis(code[first].link).last : first.next();
    if (std::any_of(code.begin() + first.index(), code.begin() + last.index(), interlocks))
      section = ir::Range{section ? section->first : first, last};
    first = last;
  }
  return section;
}

/// Removes the function's own interlocks, and marks `section` if there is one.
void mark_section(ir::Module& module, ir::Code& code, std::optional<ir::Range> section) {
  ir::Builder builder(module, ir::Builder::Mode::Verbatim, code.size());
  ir::Rewriter rewriter(code, builder);
  while (const Value at = rewriter.next()) {
    const Inst& inst = code[at];
    const bool ends_invocation = is(inst.op, ir::Trait::Terminator) && !inst.link && inst.op != Op::Unreachable;
    if (section && at == section->first) builder.emit(Op::BeginInvocationInterlockEXT, {}, {});
    if (section && (at == section->last || (ends_invocation && section->contains(at))))
      builder.emit(Op::EndInvocationInterlockEXT, {}, {});
    if (!is_interlock(inst)) rewriter.copy(at);
  }
  code = builder.finish();
}

}  // namespace

void place_interlocks(ir::Module& module) {
  using enum spv::Capability;
  const bool may_interlock = module.has_capability(FragmentShaderPixelInterlockEXT) ||
                             module.has_capability(FragmentShaderSampleInterlockEXT) ||
                             module.has_capability(FragmentShaderShadingRateInterlockEXT);
  if (!may_interlock || module.has_capability(Linkage)) return;  // A library's callers are not known yet.

  std::vector<bool> is_entry(module.functions.size());
  const std::vector<Value> entries = analyses::entry_functions(module);
  for (const Value entry : entries) is_entry[module.function_index(entry)] = true;
  const bool is_open_ended = std::ranges::none_of(module.functions, [](const ir::Function& function) {
    return function.code.contains(Op::EndInvocationInterlockEXT);
  });
  std::vector<bool> interlocking_functions(module.functions.size());
  for (const Value id : analyses::callees_first(module, entries)) {
    const size_t index = module.function_index(id);
    ir::Code& code = module.functions[index].code;
    std::optional<ir::Range> section = critical_section(module, code, interlocking_functions);
    if (section && is_open_ended) section->last = code.positions().last;
    interlocking_functions[index] = section.has_value();
    if (section) mark_section(module, code, is_entry[index] ? section : std::nullopt);
  }
}

}  // namespace tepui::legalize
