#include "legalize/cooperative_matrices.hpp"

#include <algorithm>
#include <optional>

#include "ir/effects.hpp"
#include "ir/verify.hpp"
#include "legalize/cooperative_memory.hpp"
#include "legalize/cooperative_product.hpp"
#include "legalize/replace.hpp"
#include "support/limits.hpp"

namespace tepui::legalize {
namespace {

using ir::Inst;
using ir::Op;
using ir::Value;

/// Gives each type, constant and variable that holds a matrix a twin that holds an array instead.
class ArrayTwins {
 public:
  ArrayTwins(ir::Module& module, uint32_t lanes) : module_(module), lanes_(lanes) {
    for (const Value global : module.global_values()) twins_.push_back(make_twin(global));
  }

  /// A copy of the code that names the twins. Its operations on matrices are then ill typed.
  ir::Code retyped(ir::Code code) const {
    for (Inst& inst : code) {
      inst.type = twin(inst.type);
      for (Value& operand : inst.operands()) operand = twin(operand);
    }
    return code;
  }

 private:
  Value twin(Value value) const {
    return value.is_global() && value.index() < twins_.size() ? twins_[value.index()] : value;
  }
  ir::Type twin(ir::Type type) const { return type ? as_type(twin(as_value(type))) : type; }

  Value make_twin(Value global) {
    Inst inst = module_[global];
    if (inst.op == Op::TypeCooperativeMatrixKHR) {
      const CooperativeLayout layout = cooperative_layout(module_, as_type(global), lanes_);
      return module_.intern({Op::TypeArray, {}, {as_value(layout.component), module_.uint_constant(layout.slots())}});
    }
    if (inst.op == Op::Function || inst.op == Op::TypeFunction || inst.op == Op::DebugInfo) return global;

    std::vector<Value> operands;
    for (const Value operand : inst.operands()) operands.push_back(twin(operand));
    if (twin(inst.type) == inst.type && std::ranges::equal(operands, inst.operands())) return global;
    const bool is_filled = is_cooperative_matrix(module_, inst.type) || inst.op == Op::ConstantCompositeReplicateEXT;
    inst.type = twin(inst.type);
    if (is_filled && !operands.empty())
      return module_.composite_constant(inst.type, std::vector(module_.element_count(inst.type), operands[0]));
    if (ir::is_shared(inst.op) && !has(inst.flags, ir::Flags::Decorated))
      return module_.intern({inst.op, inst.type, operands, inst.literals()});
    const Value added = module_.add_global(inst, operands, inst.literals());
    if (inst.op == Op::Variable && module_.is_read_only(global)) module_.set_read_only(added);
    return added;
  }

  ir::Module& module_;
  uint32_t lanes_;
  std::vector<Value> twins_;
};

/// For each position, how many writes to memory that is not private come before it. The start of a loop that holds one
/// counts as another. Memory is as it was at an earlier instruction if the two numbers are equal.
std::vector<uint32_t> count_writes(const ir::Module& module, const ir::Code& code) {
  const auto writes = [&](const Inst& inst) {
    if (inst.op != Op::Store && inst.op != Op::CopyMemory) return is(inst.op, ir::Trait::Writes);
    return !ir::is_private(module.storage_class(ir::definition(module, code, inst.operand(0)).type));
  };
  std::vector<uint32_t> direct = {0};
  for (const Inst& inst : code) direct.push_back(direct.back() + (writes(inst) ? 1 : 0));

  std::vector<uint32_t> counts;
  uint32_t loops = 0;
  for (const Value at : code.positions()) {
    counts.push_back(direct[at.index()] + loops);
    if (code[at].op == Op::Loop && direct[code[at].link.index()] != direct[at.index()]) ++loops;
  }
  return counts;
}

Value declare_lane_variable(ir::Module& module) {
  if (!module.has_capability(spv::Capability::GroupNonUniform))
    module.declare(Op::Capability, {}, {static_cast<uint32_t>(spv::Capability::GroupNonUniform)});
  Inst variable = {.op = Op::Variable, .type = module.pointer_type(spv::StorageClass::Input, module.int_type(32))};
  module.annotate(variable, Op::Decorate, {},
                  {static_cast<uint32_t>(spv::Decoration::BuiltIn),
                   static_cast<uint32_t>(spv::BuiltIn::SubgroupLocalInvocationId)});
  return module.add_global(variable, {}, {static_cast<uint32_t>(spv::StorageClass::Input)});
}

class MatrixExpander {
 public:
  MatrixExpander(ir::Module& module, const ir::Code& original, const ArrayTwins& twins, const MatrixLanes& lanes)
      : module_(module),
        lanes_(lanes.sharing),
        repeats_lanes_(lanes.sharing < lanes.in_subgroup),
        original_(original),
        code_(twins.retyped(original)),
        writes_before_(count_writes(module, original)),
        lane_variable_(declare_lane_variable(module)),
        builder_(module, ir::Builder::Mode::Simplify, 2 * original.size()),
        rewriter_(code_, builder_) {}

  ir::Code run() {
    while (const Value at = rewriter_.next()) {
      try {
        if (!expand(at)) rewriter_.copy(at);
        if (builder_.code().size() > limits::kScalarOperations)
          fail("the shader has more than the limit of {} scalar operations", limits::kScalarOperations);
      } catch (const InputError& error) {
        fail("{}Op{}: {}", module_.prefix(code_[at].location), name_of(code_[at].op), error.what());
      }
    }
    return builder_.finish();
  }

 private:
  /// These take an instruction's position and the number of its operand.
  ir::Type original_type(Value at, size_t operand) const {
    return ir::definition(module_, original_, original_[at].operand(operand)).type;
  }
  CooperativeLayout layout_of(Value at, size_t operand) const {
    return cooperative_layout(module_, original_type(at, operand), lanes_);
  }
  Value mapped(Value at, size_t operand) const { return rewriter_.map(code_[at].operand(operand)); }
  std::vector<Value> slots_of(Value at, size_t operand) {
    std::vector<Value> slots(layout_of(at, operand).slots());
    for (uint32_t slot = 0; slot < slots.size(); ++slot) slots[slot] = builder_.extract(mapped(at, operand), slot);
    return slots;
  }

  CooperativeLayout result_layout(Value at) const { return cooperative_layout(module_, original_[at].type, lanes_); }
  void define(Value at, ir::Values slots) {
    rewriter_.bind(at, builder_.emit(Op::CompositeConstruct, code_[at].type, slots));
  }

  /// Returns false for an instruction that works on the arrays as it is.
  bool expand(Value at) {
    const Inst& inst = code_[at];
    switch (inst.op) {
      case Op::CooperativeMatrixLoadKHR: define(at, in_memory(at).load()); return true;
      case Op::CooperativeMatrixStoreKHR: in_memory(at).store(slots_of(at, 1)); return true;
      case Op::CooperativeMatrixMulAddKHR: define(at, multiply(at)); return true;
      case Op::CompositeExtract:
      case Op::CompositeInsert: return drop_if_past_last_slot(at);
      default: break;
    }
    if (!is_cooperative_matrix(module_, original_[at].type)) return false;
    if (inst.op == Op::CompositeConstruct || inst.op == Op::CompositeConstructReplicateEXT) {
      if (inst.operand_count != 1 || original_type(at, 0) != result_layout(at).component)
        fail("a cooperative matrix is made from one of its components");
      define(at, std::vector(result_layout(at).slots(), mapped(at, 0)));
      return true;
    }
    const bool is_elementwise =
        is(inst.op, ir::Trait::Elementwise) || inst.op == Op::Bitcast || inst.op == Op::MatrixTimesScalar;
    if (is_elementwise) define(at, apply_to_slots(at));
    return is_elementwise;
  }

  /// A shader cannot know how many slots there are, so it may name any, in code that it guards by the length.
  bool drop_if_past_last_slot(Value at) {
    const Inst& inst = code_[at];
    if (inst.literal_count == 0) return false;
    const size_t composite = inst.op == Op::CompositeInsert ? 1 : 0;
    ir::Type type = original_type(at, composite);
    for (const uint32_t index : inst.literals().first(inst.literal_count - 1)) type = module_.element_type(type, index);
    if (!is_cooperative_matrix(module_, type) ||
        inst.literals().back() < cooperative_layout(module_, type, lanes_).slots())
      return false;
    rewriter_.bind(at, inst.op == Op::CompositeInsert ? mapped(at, composite) : module_.null_constant(inst.type));
    return true;
  }

  /// SPIR-V leaves a negative float undefined as an unsigned integer, but Vulkan's tests of matrices expect zero.
  Value at_least_zero(Value x) {
    const ir::Type type = builder_.type_of(x);
    return builder_.emit(Op::FMax, type, {x, module_.float_constant(type, 0)});
  }

  std::vector<Value> apply_to_slots(Value at) {
    const Inst& inst = code_[at];
    const CooperativeLayout layout = result_layout(at);
    std::vector<std::vector<Value>> operands;
    for (size_t index = 0; index < inst.operand_count; ++index) {
      const bool is_matrix = is_cooperative_matrix(module_, original_type(at, index));
      operands.push_back(is_matrix ? slots_of(at, index) : std::vector(layout.slots(), mapped(at, index)));
      if (operands.back().size() != layout.slots()) fail("the matrices differ in size");
    }
    Op op = inst.op;
    if (op == Op::MatrixTimesScalar) op = module_.shape(layout.component).kind == ir::Kind::Float ? Op::FMul : Op::IMul;

    std::vector<Value> results, inputs;
    for (uint32_t slot = 0; slot < layout.slots(); ++slot) {
      inputs.clear();
      for (const std::vector<Value>& operand : operands) inputs.push_back(operand[slot]);
      const ir::Expression expression = {op, layout.component, inputs, inst.literals(), inst.flags};
      if (slot == 0) ir::check_types(module_, builder_.code(), expression);
      if (op == Op::ConvertFToU) inputs[0] = at_least_zero(inputs[0]);
      results.push_back(builder_.emit(expression, inst.notes));
    }
    return results;
  }

  MatrixInMemory in_memory(Value at) {
    const Inst& inst = code_[at];
    const bool stores = inst.op == Op::CooperativeMatrixStoreKHR;
    const ir::Type word = module_.int_type(32);
    // Where a matrix has fewer lanes than the subgroup, the others repeat their work.
    Value lane = builder_.emit(Op::Load, word, {lane_variable_});
    if (repeats_lanes_) lane = builder_.emit(Op::UMod, word, {lane, module_.uint_constant(lanes_)});
    const MatrixInMemory::Access access = {.pointer = mapped(at, 0),
                                           .rest = rewriter_.map(inst.operands().subspan(stores ? 2 : 1)),
                                           .memory_operands = inst.literals()};
    return {builder_, stores ? layout_of(at, 1) : result_layout(at), access, lane};
  }

  /// Whether `matrix` is a load that would give the same elements if it were at `at`.
  bool can_load_again(Value matrix, Value at) const {
    return matrix.is_local() && original_[matrix].op == Op::CooperativeMatrixLoadKHR &&
           ir::sharing_of(module_, original_, original_[matrix]) != ir::Sharing::Volatile &&
           writes_before_[matrix.index()] == writes_before_[at.index()];
  }

  std::vector<Value> multiply(Value at) {
    const CooperativeLayout result = result_layout(at);
    const CooperativeLayout left = layout_of(at, 0), right = layout_of(at, 1), addend = layout_of(at, 2);
    if (left.rows != result.rows || left.columns != right.rows || right.columns != result.columns ||
        addend.rows != result.rows || addend.columns != result.columns)
      fail("the sizes of the matrices do not fit together");

    std::optional<MatrixInMemory> source;
    if (const Value load = original_[at].operand(1); can_load_again(load, at)) source.emplace(in_memory(load));
    const Value subgroup = module_.uint_constant(static_cast<uint32_t>(spv::Scope::Subgroup));
    const auto right_element = [&](uint32_t row, uint32_t column) {
      if (source) return source->load_element(row, column);
      const Value slot = builder_.extract(mapped(at, 1), right.slot(row / lanes_, column));
      return builder_.emit(Op::GroupNonUniformShuffle, right.component,
                           {subgroup, slot, module_.uint_constant(row % lanes_)});
    };
    const std::vector<Value> left_slots = slots_of(at, 0), addend_slots = slots_of(at, 2);
    return multiply_and_add(builder_, {.result = result,
                                       .depth = left.columns,
                                       .left = left_slots,
                                       .addend = addend_slots,
                                       .right = right_element,
                                       .operand_mask = code_[at].literal_count != 0 ? code_[at].literal(0) : 0});
  }

  ir::Module& module_;
  uint32_t lanes_;
  bool repeats_lanes_;
  const ir::Code& original_;
  const ir::Code code_;  ///< The same instructions, with the types of arrays.
  const std::vector<uint32_t> writes_before_;
  Value lane_variable_;
  ir::Builder builder_;
  ir::Rewriter rewriter_;
};

}  // namespace

void fix_cooperative_matrix_lengths(ir::Module& module, uint32_t sharing_lanes) {
  const auto length = [&](const Inst& query) {
    return cooperative_layout(module, as_type(query.operand(0)), sharing_lanes).slots();
  };
  for (Inst& inst : module.globals) {
    if (inst.op != Op::SpecConstantOp || ir::core_op(inst.literal(0)) != Op::CooperativeMatrixLengthKHR) continue;
    const uint32_t slots = length(inst);
    inst.op = Op::SpecConstant;
    inst.operand_count = 0;
    inst.literals()[0] = slots;
  }
  for (ir::Function& function : module.functions)
    replace_each(
        module, function.code, [](const Inst& inst) { return inst.op == Op::CooperativeMatrixLengthKHR; },
        [&](ir::Builder&, const Inst& inst, ir::Values) { return module.constant(inst.type, length(inst)); });
}

void expand_cooperative_matrices(ir::Module& module, const MatrixLanes& lanes) {
  const ArrayTwins twins(module, lanes.sharing);
  for (ir::Function& function : module.functions)
    function.code = MatrixExpander(module, function.code, twins, lanes).run();
}

}  // namespace tepui::legalize
