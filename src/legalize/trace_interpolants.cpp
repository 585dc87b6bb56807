// Makes an interpolation of a value into interpolations of the inputs that the value was loaded from. Interpolation
// works on each component by itself, so whatever only moved components between the load and the use is done again
// afterwards. A value of any other origin is left as it is. An AttributeAtVertex becomes loads from that vertex in the
// same way. Linear, since each trace is bounded.
#include <algorithm>

#include "ir/memory.hpp"
#include "ir/rewriter.hpp"
#include "legalize/for_spirv.hpp"
#include "passes/legality.hpp"

namespace tepui::legalize {
namespace {

using ir::Inst;
using ir::Op;
using ir::Value;

constexpr uint32_t kMaxTracedValues = 64;  // for one interpolation

class InterpolantTracer {
 public:
  /// The operands of `interpolation` are values of the builder.
  InterpolantTracer(ir::Builder& builder, const ir::Expression& interpolation)
      : builder_(builder), module_(builder.module()), interpolation_(interpolation) {}

  /// None if a part of the value comes from no input. What was emitted by then is unused.
  Value interpolated(Value value) {
    if (value.is_global()) return value;
    if (++traced_ > kMaxTracedValues || !is_traced(value)) return {};
    const Inst inst = builder_[value];
    std::vector<Value> operands(inst.operands().begin(), inst.operands().end());
    const bool leaves_a_vector = inst.op == Op::CompositeExtract && builder_.shape_of(operands[0]).length != 0;
    if (inst.op == Op::Load || (inst.op == Op::CompositeExtract && !leaves_a_vector)) {
      const Value pointer = input_pointer(value);
      if (!pointer) return {};
      const bool is_of_a_vertex = pointer.is_local() && is_per_vertex(pointer);
      if (interpolation_.op == Op::AttributeAtVertex)
        return is_of_a_vertex ? builder_.emit(Op::Load, inst.type, {at_vertex(pointer)}) : Value();
      if (is_of_a_vertex) return value;
      operands.assign(interpolation_.operands.begin(), interpolation_.operands.end());
      operands[0] = pointer;
      return builder_.emit(interpolation_.op, inst.type, operands, {}, interpolation_.flags & ~ir::Flags::Decorated);
    }
    if (!only_moves_components(inst.op)) return {};
    const std::vector<uint32_t> literals(inst.literals().begin(), inst.literals().end());
    const bool ends_in_index = inst.op == Op::VectorExtractDynamic || inst.op == Op::VectorInsertDynamic;
    for (Value& operand : std::span(operands).first(operands.size() - (ends_in_index ? 1 : 0))) {
      if (is_traced(operand)) operand = interpolated(operand);
      if (!operand) return {};
    }
    return builder_.emit(inst.op, inst.type, operands, literals);
  }

 private:
  bool is_traced(Value value) const { return builder_.shape_of(value).kind == module_.shape(interpolation_.type).kind; }

  bool is_per_vertex(Value pointer) const {
    while (builder_[pointer].op == Op::AccessChain) pointer = builder_[pointer].operand(0);
    return pointer.is_global() && module_.decoration(module_[pointer], spv::Decoration::PerVertexKHR);
  }

  /// The same part of another vertex than `pointer` leads to.
  Value at_vertex(Value pointer) {
    std::vector<Value> chain(builder_[pointer].operands().begin(), builder_[pointer].operands().end());
    if (chain[0].is_global())
      chain[1] = interpolation_.operands[1];
    else
      chain[0] = at_vertex(chain[0]);
    return builder_.access_chain(chain);
  }

  static bool only_moves_components(Op op) {
    return op == Op::CompositeExtract || op == Op::CompositeInsert || op == Op::CompositeConstruct ||
           op == Op::VectorShuffle || op == Op::VectorExtractDynamic || op == Op::VectorInsertDynamic ||
           op == Op::CopyObject || op == Op::Select;
  }

  /// A pointer to the input, or to the part of one, that `value` is. None if it is not one.
  Value input_pointer(Value value) {
    const Inst inst = builder_[value];
    if (inst.op == Op::Load) {
      const ir::Type pointer = builder_.type_of(inst.operand(0));
      return module_.pointee(pointer) && module_.storage_class(pointer) == spv::StorageClass::Input ? inst.operand(0)
                                                                                                    : Value();
    }
    if (inst.op != Op::CompositeExtract) return {};
    std::vector<Value> chain{inst.operand(0)};
    for (const uint32_t index : inst.literals()) chain.push_back(module_.uint_constant(index));
    chain[0] = input_pointer(chain[0]);
    return chain[0] ? builder_.access_chain(chain) : Value();
  }

  ir::Builder& builder_;
  ir::Module& module_;
  const ir::Expression& interpolation_;
  uint32_t traced_ = 0;
};

}  // namespace

bool trace_interpolants(ir::Module& module, ir::Code& code, const passes::CostModel& /*costs*/) {
  const auto takes_a_value = [&](const Inst& inst) {
    return passes::is_interpolation(inst.op) && !module.is_pointer(ir::definition(module, code, inst.operand(0)).type);
  };
  if (std::ranges::none_of(code, takes_a_value)) return false;

  ir::Builder builder(module, ir::Builder::Mode::Verbatim, code.size());
  ir::Rewriter rewriter(code, builder);
  while (const Value at = rewriter.next()) {
    const Inst& inst = code[at];
    Value traced;
    if (takes_a_value(inst)) {
      const ir::Expression interpolation{inst.op, inst.type, rewriter.map(inst.operands()), {}, inst.flags};
      traced = InterpolantTracer(builder, interpolation).interpolated(interpolation.operands[0]);
    }
    if (traced)
      rewriter.bind(at, traced);
    else
      rewriter.copy(at);
  }
  code = builder.finish();
  return true;
}

}  // namespace tepui::legalize
