// Keeps the helper lanes of a fragment shader from writing memory that others can see, by an If on
// IsHelperInvocationEXT around each write. In a helper lane an atomic gives zero. Linear.
//
// It is for fragment shaders only. The target decides which lanes are helpers, and folds the Ifs if none can be.
#include "ir/memory.hpp"
#include "legalize/legalize.hpp"
#include "legalize/replace.hpp"

namespace tepui::legalize {
namespace {

using ir::Op;
using ir::Value;

/// Modf and Frexp return one result, and store another through their second operand.
bool stores_second_result(Op op) { return op == Op::Modf || op == Op::Frexp; }

bool writes_visible_memory(const ir::Module& module, const ir::Code& code, const ir::Inst& inst) {
  if (!is(inst.op, ir::Trait::Writes) || inst.operand_count == 0) return false;
  if (inst.op == Op::ImageWrite) return true;
  const Value pointer = inst.operand(stores_second_result(inst.op) ? 1 : 0);
  const ir::Type type = ir::definition(module, code, pointer).type;
  if (!type || !module.is_pointer(type)) return false;
  const spv::StorageClass storage = module.storage_class(type);
  // Targets load a texel or 64 bits atomically by an atomic that changes nothing, which still counts as a write.
  if (inst.op == Op::AtomicLoad) return storage == spv::StorageClass::Image || module.shape(inst.type).bits == 64;
  return !ir::is_private(storage) && storage != spv::StorageClass::Output;
}

/// Returns the result of `write`, or none if it has none.
Value unless_helper(ir::Builder& builder, const ir::Expression& write, ir::Note notes) {
  ir::Module& module = builder.module();
  const Value is_helper = builder.emit(Op::IsHelperInvocationEXT, module.bool_type(), {});
  const ir::Label test = builder.begin_if(builder.logical_not(is_helper));
  const Value result = builder.emit(write, notes);
  if (!write.type) {
    builder.exit(test);
    builder.begin_else();
    builder.exit(test);
    builder.end();
    return {};
  }
  builder.exit(test, {result});
  builder.begin_else();
  builder.exit(test, {module.null_constant(write.type)});
  return builder.end()[0];
}

/// A helper still needs the first result, so the store is split off.
Value guard_second_result(ir::Builder& builder, const ir::Inst& inst, Value x, Value pointer) {
  ir::Module& module = builder.module();
  const ir::Type second_type = module.pointee(builder.type_of(pointer));
  const Value pair_type = module.add_global({.op = Op::TypeStruct}, {as_value(inst.type), as_value(second_type)}, {});
  const Op op = inst.op == Op::Modf ? Op::ModfStruct : Op::FrexpStruct;
  const Value pair = builder.emit({op, as_type(pair_type), {x}, {}, inst.flags}, inst.notes);
  unless_helper(builder, {Op::Store, {}, {pointer, builder.extract(pair, 1)}}, {});
  return builder.extract(pair, 0);
}

Value guard_write(ir::Builder& builder, const ir::Inst& inst, ir::Values operands) {
  if (stores_second_result(inst.op)) return guard_second_result(builder, inst, operands[0], operands[1]);
  return unless_helper(builder, {inst.op, inst.type, operands, inst.literals(), inst.flags}, inst.notes);
}

}  // namespace

bool guard_helper_writes(ir::Module& module, ir::Code& code, const passes::CostModel& /*costs*/) {
  const auto is_illegal = [&](const ir::Inst& inst) { return writes_visible_memory(module, code, inst); };
  return replace_each(module, code, is_illegal, guard_write);
}

}  // namespace tepui::legalize
