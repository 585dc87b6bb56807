// Turns atomics that a target lacks into loops, which compare and exchange until no other invocation came between.
// Linear.
//
// The exchange keeps the type of the memory, which in SPIR-V could not be a float, and compares its bits.
#include "legalize/legalize.hpp"
#include "legalize/replace.hpp"

namespace tepui::legalize {
namespace {

using ir::Op;
using ir::Value;

enum AtomicOperand : uint8_t { kPointer, kScope, kSemantics, kValue };

/// The operation that gives the new contents of the memory from the old ones and the atomic's value.
Op update_of(Op atomic) {
  switch (atomic) {
    case Op::AtomicFAddEXT: return Op::FAdd;
    case Op::AtomicFMinEXT: return Op::NMin;
    case Op::AtomicFMaxEXT: return Op::NMax;
    case Op::AtomicSMin: return Op::SMin;
    default: return Op::SMax;
  }
}

Value have_same_bits(ir::Builder& builder, Value a, Value b) {
  ir::Module& module = builder.module();
  const ir::Type integer = module.int_type(builder.shape_of(a).bits);
  const Value a_bits = builder.emit(Op::Bitcast, integer, {a});
  const Value b_bits = builder.emit(Op::Bitcast, integer, {b});
  return builder.emit(Op::IEqual, module.bool_type(), {a_bits, b_bits});
}

/// The first guess is zero. That ends the loop even where an atomic does nothing and gives zero: out of range, and in
/// a helper lane.
Value exchange_loop(ir::Builder& builder, const ir::Inst& atomic, ir::Values operands) {
  ir::Module& module = builder.module();
  const ir::Shape shape = module.shape(atomic.type);
  if (shape.length != 1 || shape.bits < 32)
    fail("{}Op{}: this target has atomics on 32 and 64 bits only", module.prefix(atomic.location), name_of(atomic.op));

  const ir::Label loop = builder.begin_loop({module.null_constant(atomic.type)});
  const Value guess = builder.loop_parameters()[0];
  const Value updated = builder.emit(update_of(atomic.op), atomic.type, {guess, operands[kValue]});
  const Value semantics_on_failure = module.uint_constant(0);
  const Value found =
      builder.emit(Op::AtomicCompareExchange, atomic.type,
                   {operands[kPointer], operands[kScope], operands[kSemantics], semantics_on_failure, updated, guess});
  const ir::Label test = builder.begin_if(have_same_bits(builder, found, guess));
  builder.exit(loop, {found});
  builder.begin_else();
  builder.exit(test);
  builder.end();
  builder.repeat({found});
  return builder.end()[0];
}

}  // namespace

bool expand_float_atomics(ir::Module& module, ir::Code& code, const passes::CostModel& /*costs*/) {
  const auto is_illegal = [](const ir::Inst& inst) {
    return inst.op == Op::AtomicFAddEXT || inst.op == Op::AtomicFMinEXT || inst.op == Op::AtomicFMaxEXT;
  };
  return replace_each(module, code, is_illegal, exchange_loop);
}

/// For a target that gives each buffer one signedness: where a function has unsigned minima or maxima, its signed ones
/// become loops.
bool expand_mixed_sign_atomics(ir::Module& module, ir::Code& code, const passes::CostModel& /*costs*/) {
  const auto is_unsigned = [](const ir::Inst& inst) { return inst.op == Op::AtomicUMin || inst.op == Op::AtomicUMax; };
  const auto is_signed = [](const ir::Inst& inst) { return inst.op == Op::AtomicSMin || inst.op == Op::AtomicSMax; };
  return std::ranges::any_of(code, is_unsigned) && replace_each(module, code, is_signed, exchange_loop);
}

}  // namespace tepui::legalize
