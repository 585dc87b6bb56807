#include "hlsl/lower/stage_limits.hpp"

#include "hlsl/lower/context.hpp"

namespace tepui::hlsl::lowering {

void mark_misplaced(Context& context, std::string message) {
  const Value one = context.code.uint(1);
  const ir::Value mark = add_variable(context, spv::StorageClass::Private, context.types.plain(one.type), "never.runs");
  context.code.emit_raw(ir::Op::Store, {}, {mark, one.id});
  context.misplaced.push_back({.position = context.reporter.position, .message = std::move(message), .mark = mark});
}

}  // namespace tepui::hlsl::lowering
