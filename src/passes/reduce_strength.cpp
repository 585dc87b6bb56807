// Strength reduction: an integer product that is a derived induction variable becomes a phi of its own, stepped by an
// addition. Its first value and its step are computed before the loop, by running its expression at two successive
// values of the basic variable; that is exact in wrapping arithmetic. Linear in the code times the depth of its loops.
#include <algorithm>
#include <bit>

#include "analyses/loops.hpp"
#include "ir/effects.hpp"
#include "ir/rewriter.hpp"
#include "passes/passes.hpp"

namespace tepui::passes {
namespace {

using analyses::Loop;
using ir::Inst;
using ir::Op;
using ir::Value;

constexpr size_t kMaxNewPhis = 4;  // in one loop: each holds two registers
constexpr uint32_t kMaxExpressionDepth = 4;

class StrengthReducer {
 public:
  StrengthReducer(ir::Module& module, const ir::Code& code)
      : module_(module),
        code_(code),
        loops_(module, code),
        builder_(module, ir::Builder::Mode::Simplify, code.size()),
        rewriter_(code, builder_) {}

  bool choose() {
    for (const Loop& loop : loops_.all()) {
      const size_t first = products_.size();
      for (const analyses::DerivedInduction& derived : loops_.derived_inductions(loop)) {
        const Inst& inst = code_[derived.value];
        const analyses::Induction& basic = *std::ranges::find(loop.inductions, derived.phi, &analyses::Induction::phi);
        const bool is_shift =
            inst.op == Op::IMul && std::has_single_bit(module_.scalar_bits(inst.operand(1)).value_or(0));
        if (inst.op != Op::IMul || is_shift || inst.flags != ir::Flags::None || products_.size() - first == kMaxNewPhis)
          continue;
        if (is_ready(loop, basic.step, {}, 0) && is_ready(loop, derived.value, basic.phi, 0))
          products_.push_back({loop.header, derived.value, basic});
      }
    }
    return !products_.empty();
  }

  ir::Code rewrite() {
    std::vector<Product*> reduced(code_.size());
    for (Product& product : products_) reduced[product.value.index()] = &product;
    while (const Value at = rewriter_.next()) {
      const Inst& inst = code_[at];
      if (inst.op == Op::Repeat)
        for (const Product& product : products_of(inst.link))
          builder_.set(product.cell,
                       builder_.emit(Op::IAdd, code_[product.value].type, {builder_.get(product.cell), product.step}));
      if (inst.op == Op::Loop)
        begin(at);
      else if (reduced[at.index()])
        rewriter_.bind(at, builder_.get(reduced[at.index()]->cell));
      else
        rewriter_.copy(at);
      if (inst.op == Op::Repeat)
        for (const Product& product : products_of(inst.link)) builder_.release(product.cell);
    }
    return builder_.finish();
  }

 private:
  struct Product {
    Value loop, value;
    analyses::Induction basic;
    ir::Cell cell;
    Value step;  // a new value
  };

  std::span<Product> products_of(Value loop) { return with_key(products_, loop, &Product::loop); }

  /// Whether it can be computed before the loop from `phi` and what is there already.
  bool is_ready(const Loop& loop, Value value, Value phi, uint32_t depth) const {
    if (!value.is_local() || value < loop.header || value == phi) return true;
    return depth < kMaxExpressionDepth && ir::may_speculate(module_, code_, code_[value]) &&
           std::ranges::all_of(code_[value].operands(),
                               [&](Value operand) { return is_ready(loop, operand, phi, depth + 1); });
  }

  Value computed(const Product& product, Value value, Value variable) {
    if (value == product.basic.phi) return variable;
    if (!value.is_local() || value < product.loop) return rewriter_.map(value);
    const Inst& inst = code_[value];
    std::vector<Value> operands;
    for (const Value operand : inst.operands()) operands.push_back(computed(product, operand, variable));
    return builder_.emit(inst.op, inst.type, operands, inst.literals(), inst.flags);
  }

  void begin(Value loop) {
    std::vector<ir::Cell> carried;
    for (Product& product : products_of(loop)) {
      const analyses::Induction& basic = product.basic;
      const ir::Type type = code_[product.value].type;
      const Value start = rewriter_.map(basic.initial);
      const Value second = builder_.emit(basic.subtracts ? Op::ISub : Op::IAdd, code_[basic.phi].type,
                                         {start, computed(product, basic.step, {})});
      const Value first = computed(product, product.value, start);
      product.step = builder_.emit(Op::ISub, type, {computed(product, product.value, second), first});
      carried.push_back(product.cell = builder_.add_cell({type}));
      builder_.set(product.cell, first);
    }
    rewriter_.copy_loop(loop, carried);
  }

  ir::Module& module_;
  const ir::Code& code_;
  analyses::Loops loops_;
  ir::Builder builder_;
  ir::Rewriter rewriter_;
  std::vector<Product> products_;  // by loop
};

}  // namespace

bool reduce_strength(ir::Module& module, ir::Code& code, const CostModel& costs) {
  if (!costs.reduce_strength || !code.contains(Op::Loop)) return false;
  StrengthReducer reducer(module, code);
  if (!reducer.choose()) return false;
  code = reducer.rewrite();
  return true;
}

}  // namespace tepui::passes
