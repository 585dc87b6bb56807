// Does RelaxedPrecision arithmetic on scalars and vectors in 16 bits, for a driver that ignores the decoration, and
// then removes the decoration. Each result is also widened again, and the optimizer drops the conversions that nothing
// uses. Memory, phis, matrices and image operations keep their types. Linear.
#include <algorithm>
#include <cmath>

#include "ir/memory.hpp"
#include "ir/numbers.hpp"
#include "ir/rewriter.hpp"
#include "legalize/on_request.hpp"

namespace tepui::legalize {
namespace {

using ir::Inst;
using ir::Op;
using ir::Value;

bool only_moves_components(Op op) {
  using enum ir::Op;
  return op == CompositeConstruct || op == CompositeExtract || op == CompositeInsert || op == VectorShuffle ||
         op == VectorExtractDynamic || op == VectorInsertDynamic || op == Select;
}

bool has_half_form(Op op) {
  using enum ir::Op;
  constexpr Op kOnVectors[] = {Dot, Distance, Length, Normalize, Cross, Reflect, FaceForward, Refract};
  if (op == QuantizeToF16 || op == FConvert || op == Bitcast || op == FmaKHR) return false;
  const bool is_arithmetic = is(op, ir::Trait::Elementwise) && is(op, ir::Trait::Cheap) && info(op).signature[0] == 'F';
  return is_arithmetic || std::ranges::count(kOnVectors, op) != 0;
}

class HalfConverter {
 public:
  HalfConverter(ir::Module& module, const ir::Code& code)
      : module_(module),
        code_(code),
        builder_(module, ir::Builder::Mode::Simplify, 2 * code.size()),
        rewriter_(code, builder_),
        halves_(code.size()) {}

  ir::Code run() {
    while (const Value at = rewriter_.next()) {
      if (is_converted(code_[at]))
        convert(at);
      else
        rewriter_.copy(at);
    }
    return builder_.finish();
  }

 private:
  ir::Type type_of(Value value) const { return ir::definition(module_, code_, value).type; }

  bool is_single(ir::Type type) const {
    return module_.shape(type).kind == ir::Kind::Float && module_.shape(type).bits == 32;
  }

  /// Whether a constant would become infinite, or zero, in 16 bits.
  bool is_out_of_range(Value value) const {
    if (!module_.is_constant(value) || !is_single(type_of(value))) return false;
    if (const std::optional<uint64_t> bits = module_.scalar_bits(value)) {
      const double exact = ir::to_double(*bits, 32), rounded = ir::to_double(ir::from_double(exact, 16), 16);
      return std::isinf(rounded) != std::isinf(exact) || (rounded == 0) != (exact == 0);
    }
    return std::ranges::any_of(module_[value].operands(), [&](Value element) { return is_out_of_range(element); });
  }

  bool is_converted(const Inst& inst) const {
    if (!inst.type || !is_single(inst.type) || has(inst.flags, ir::Flags::Decorated)) return false;
    const bool moves = only_moves_components(inst.op);
    if (!moves && (!has_half_form(inst.op) || !has(inst.flags, ir::Flags::RelaxedPrecision))) return false;
    bool has_half = false, is_exact = true;
    for (const Value operand : inst.operands()) {
      if (module_.shape(type_of(operand)).length == 0 || is_out_of_range(operand)) return false;
      if (!is_single(type_of(operand))) continue;
      const bool is_half = operand.is_local() && halves_[operand.index()];
      has_half |= is_half;
      is_exact &= is_half;
    }
    // Moving halves loses nothing, and moving only singles would gain nothing.
    return !moves || (has_half && (is_exact || has(inst.flags, ir::Flags::RelaxedPrecision)));
  }

  ir::Type halved(ir::Type type) {
    if (!module_.has_capability(spv::Capability::Float16))
      module_.declare(Op::Capability, {}, {static_cast<uint32_t>(spv::Capability::Float16)});
    return module_.vector_type(module_.float_type(16), module_.shape(type).length);
  }

  Value as_half(Value old) {
    if (!is_single(type_of(old))) return rewriter_.map(old);
    if (old.is_local() && halves_[old.index()]) return halves_[old.index()];
    return builder_.emit(Op::FConvert, halved(type_of(old)), {rewriter_.map(old)});
  }

  void convert(Value at) {
    const Inst& inst = code_[at];
    std::vector<Value> operands;
    for (const Value operand : inst.operands()) operands.push_back(as_half(operand));
    const ir::Flags flags = inst.flags & ir::Flags::NoContraction;
    halves_[at.index()] = builder_.emit({inst.op, halved(inst.type), operands, inst.literals(), flags}, inst.notes);
    rewriter_.bind(at, builder_.emit(Op::FConvert, inst.type, {halves_[at.index()]}));
  }

  ir::Module& module_;
  const ir::Code& code_;
  ir::Builder builder_;
  ir::Rewriter rewriter_;
  std::vector<Value> halves_;  // for each old value that has been converted
};

void forget_relaxation(Inst& inst) {
  inst.flags = inst.flags & (ir::Flags::NoContraction | ir::Flags::NonUniform | ir::Flags::Decorated);
}

}  // namespace

void convert_relaxed_to_half(ir::Module& module) {
  const auto is_relaxed = [](const Inst& inst) { return has(inst.flags, ir::Flags::RelaxedPrecision); };
  for (ir::Function& function : module.functions) {
    if (std::ranges::none_of(function.code, is_relaxed)) continue;
    function.code = HalfConverter(module, function.code).run();
    for (Inst& inst : function.code) forget_relaxation(inst);
  }
  for (Inst& inst : module.globals)
    if (!ir::is_shared(inst.op)) forget_relaxation(inst);
}

}  // namespace tepui::legalize
