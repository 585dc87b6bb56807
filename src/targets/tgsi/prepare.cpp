// Rewrites, in the IR, what virglrenderer has no opcode for and needs control flow or long formulas:
//  - Inverse and hyperbolic functions, Ldexp and Frexp become the wave layer's formulas, component by component.
//  - An instruction on one of an array of descriptors is repeated in an If for each element.
// Needs code with no Switch. Linear, times the length of such arrays.
#include <algorithm>

#include "ir/memory.hpp"
#include "ir/rewriter.hpp"
#include "targets/tgsi/selector.hpp"
#include "wave/arithmetic.hpp"

namespace tepui::tgsi {
namespace {

using ir::Inst;
using ir::Op;
using ir::Value;

constexpr Op kFormulas[] = {Op::Asin,  Op::Acos,  Op::Atan,  Op::Atan2, Op::Sinh,  Op::Cosh,       Op::Tanh,
                            Op::Asinh, Op::Acosh, Op::Atanh, Op::Ldexp, Op::Frexp, Op::FrexpStruct};
constexpr uint32_t kMostDescriptors = 64;

/// Whether it leads to a descriptor, which the instruction that uses it must name.
bool is_derived_handle(const ir::Module& module, const Inst& inst) {
  return inst.type && module.shape(inst.type).is_handle && inst.op != Op::Variable && inst.op != Op::Phi;
}

/// The length of the array of descriptors that this access chain indexes at run time, or 0.
uint32_t descriptor_choices(const ir::Module& module, const Inst& inst) {
  if (!ir::is_access_chain(inst.op) || inst.operand_count < 2 || !inst.operand(0).is_global() ||
      !inst.operand(1).is_local())
    return 0;
  const ir::Type pointer = module[inst.operand(0)].type;
  const spv::StorageClass storage = module.storage_class(pointer);
  if (storage != spv::StorageClass::UniformConstant && storage != spv::StorageClass::Uniform &&
      storage != spv::StorageClass::StorageBuffer)
    return 0;
  const uint32_t count = module.element_count(module.pointee(pointer));
  if (count > kMostDescriptors)
    fail("the TGSI target cannot index more than {} descriptors at run time", kMostDescriptors);
  return count;
}

class Preparer {
 public:
  Preparer(ir::Module& module, const ir::Code& code)
      : module_(module), code_(code), builder_(module, ir::Builder::Mode::Verbatim), rewriter_(code, builder_) {}

  bool is_needed() const {
    return std::ranges::any_of(
        code_, [&](const Inst& inst) { return is_formula(inst) || descriptor_choices(module_, inst) != 0; });
  }

  ir::Code run() {
    choosers_.resize(code_.size());
    while (const Value at = rewriter_.next()) {
      const Inst& inst = code_[at];
      if (is(inst.op, ir::Trait::Control) || inst.op == Op::DebugInfo) {
        rewriter_.copy(at);
      } else if (is_derived_handle(module_, inst)) {
        choosers_[at.index()] = descriptor_choices(module_, inst) != 0 ? at : chooser_among(inst);
        // Each use derives it anew.
        if (choosers_[at.index()])
          rewriter_.bind(at, module_.undef(inst.type));
        else
          rewriter_.copy(at);
      } else {
        for_each_descriptor(at);
      }
    }
    return builder_.finish();
  }

 private:
  Value equals(Value selector, uint64_t number) {
    return builder_.emit(Op::IEqual, module_.bool_type(),
                         {selector, module_.constant(builder_.type_of(selector), number)});
  }

  /// The first access chain behind the operands whose choice is still open.
  Value chooser_among(const Inst& inst) const {
    for (const Value operand : inst.operands()) {
      if (!operand.is_local() || !choosers_[operand.index()]) continue;
      if (choosers_[operand.index()] == operand && !chosen_.contains(operand)) return operand;
      if (const Value chooser = chooser_among(code_[operand])) return chooser;
    }
    return {};
  }

  /// Derives a pointer, an image or a sampler anew, with the choices that have been made.
  Value with_choices(Value old) {
    if (!old.is_local() || !choosers_[old.index()]) return rewriter_.map(old);
    const Inst& inst = code_[old];
    std::vector<Value> operands = operands_of(inst);
    if (const auto choice = chosen_.find(old); choice != chosen_.end())
      operands[1] = module_.uint_constant(choice->second);
    return builder_.emit(inst.op, inst.type, operands, inst.literals());
  }

  std::vector<Value> operands_of(const Inst& inst) {
    std::vector<Value> operands;
    for (const Value operand : inst.operands()) operands.push_back(with_choices(operand));
    return operands;
  }

  void for_each_descriptor(Value at) {
    const Inst& inst = code_[at];
    const Value chooser = chooser_among(inst);
    if (!chooser) return rewriter_.bind(at, rewrite(inst, operands_of(inst)));
    const bool has_result = inst.type && module_[inst.type].op != Op::TypeVoid;
    const ir::Label scope = builder_.begin_scope();
    for (uint32_t element = descriptor_choices(module_, code_[chooser]); element-- > 0;) {
      const ir::Label test =
          element == 0 ? ir::Label() : builder_.begin_if(equals(rewriter_.map(code_[chooser].operand(1)), element));
      chosen_[chooser] = element;
      for_each_descriptor(at);
      const Value result = rewriter_.map(at);
      builder_.exit(scope, {&result, has_result ? 1U : 0U});
      if (!test) continue;
      builder_.begin_else();
      builder_.exit(test);
      builder_.end();
    }
    chosen_.erase(chooser);
    const ir::Values results = builder_.end();
    if (has_result) rewriter_.bind(at, results[0]);
  }

  Value rewrite(const Inst& inst, ir::Values operands) {
    if (is_formula(inst)) return expand(inst, operands);
    return builder_.emit({inst.op, inst.type, operands, inst.literals(), inst.flags}, inst.notes);
  }

  bool is_formula(const Inst& inst) const {
    return std::ranges::count(kFormulas, inst.op) != 0 &&
           module_.shape(ir::definition(module_, code_, inst.operand(0)).type).bits == 32;
  }

  Value expand(const Inst& inst, ir::Values operands) {
    wave::Scalars scalars(builder_);
    const auto component = [&](size_t operand, uint32_t index) {
      Value value = operands[operand];
      if (builder_.shape_of(value).length > 1) value = builder_.extract(value, index);
      if (builder_.shape_of(value).kind == ir::Kind::Int)
        value = builder_.emit(Op::Bitcast, scalars.word_type, {value});
      return wave::Scalar(scalars, value);
    };
    const auto gather = [&](ir::Type type, ir::Values parts) {
      return parts.size() == 1 ? parts[0] : builder_.emit(Op::CompositeConstruct, type, parts);
    };
    const ir::Type type = builder_.type_of(operands[0]);
    const bool splits = inst.op == Op::Frexp || inst.op == Op::FrexpStruct;
    std::vector<Value> results, exponents;
    for (uint32_t i = 0; i < module_.shape(type).length; ++i) {
      const wave::Scalar x = component(0, i);
      if (!splits) {
        results.push_back(wave::real(inst.op, x, operands.size() > 1 ? component(1, i) : wave::Scalar()).value());
        continue;
      }
      const auto [significand, exponent] = wave::split_exponent(x);
      results.push_back(significand.value());
      exponents.push_back(exponent.value());
    }
    const Value result = gather(type, results);
    if (!splits) return result;
    const bool stores = inst.op == Op::Frexp;
    const ir::Type second =
        stores ? module_.pointee(builder_.type_of(operands[1])) : module_.element_type(inst.type, 1);
    const Value words = gather(module_.vector_type(scalars.word_type, uint32_t(exponents.size())), exponents);
    const Value exponent = builder_.emit(Op::Bitcast, second, {words});
    if (!stores) return builder_.emit(Op::CompositeConstruct, inst.type, {result, exponent});
    builder_.emit(Op::Store, {}, {operands[1], exponent});
    return result;
  }

  ir::Module& module_;
  const ir::Code& code_;
  ir::Builder builder_;
  ir::Rewriter rewriter_;
  std::vector<Value> choosers_;  ///< For what derives from a descriptor chosen at run time, an access chain that does.
  std::map<Value, uint32_t> chosen_;  ///< The element that such a chain stands for here.
};

}  // namespace

bool prepare(ir::Module& module, ir::Code& code) {
  Preparer preparer(module, code);
  if (!preparer.is_needed()) return false;
  code = preparer.run();
  return true;
}

}  // namespace tepui::tgsi
