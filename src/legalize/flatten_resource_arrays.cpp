// Vulkan binds arrays of one dimension. An array of arrays of resources becomes one array with the same binding, whose
// elements are in row-major order. Each use must be an access chain through all the dimensions, as it is once calls are
// inlined and chains are joined. A variable with any other use is left as it is. Linear.
#include <algorithm>
#include <map>

#include "ir/rewriter.hpp"
#include "legalize/for_spirv.hpp"
#include "passes/legality.hpp"

namespace tepui::legalize {
namespace {

using ir::Inst;
using ir::Op;
using ir::Value;

class ArrayFlattener {
 public:
  explicit ArrayFlattener(ir::Module& module) : module_(module) {}

  void run() {
    for (const Value global : module_.global_values())
      if (passes::is_array_of_resource_arrays(module_, module_[global])) survey(global);
    if (arrays_.empty()) return;
    for (const ir::Function& function : module_.functions) forget_those_used_in_part(function.code);
    if (arrays_.empty()) return;

    for (auto& [variable, array] : arrays_) array.flat = flat_variable(variable, array);
    for (ir::Function& function : module_.functions) {
      rewrite_chains(function.code);
      rename(function.code);
    }
    for (ir::Code* code : {&module_.preamble, &module_.globals, &module_.annotations}) rename(*code);
    for (const auto& entry : arrays_) module_.globals[entry.first] = {};
  }

 private:
  struct Array {
    std::vector<Value> lengths;  // outermost first; the first is none for a runtime array
    ir::Type element;
    Value flat;
  };

  void survey(Value variable) {
    Array array{.element = module_.pointee(module_[variable].type)};
    for (; module_[array.element].op == Op::TypeArray || module_[array.element].op == Op::TypeRuntimeArray;
         array.element = module_.element_type(array.element, 0)) {
      const bool has_length = module_[array.element].op == Op::TypeArray;
      if (!has_length && !array.lengths.empty()) return;
      const Value length = has_length ? module_[array.element].operand(1) : Value();
      if (length && module_.shape(module_[length].type).bits != 32) return;
      array.lengths.push_back(length);
    }
    arrays_.emplace(variable, std::move(array));
  }

  void forget_those_used_in_part(const ir::Code& code) {
    for (const Inst& inst : code)
      for (const Value operand : inst.operands()) {
        const auto array = arrays_.find(operand);
        if (array == arrays_.end() || inst.op == Op::DebugInfo) continue;
        const bool is_chain = inst.op == Op::AccessChain || inst.op == Op::InBoundsAccessChain;
        if (!is_chain || inst.operand_count <= array->second.lengths.size()) arrays_.erase(array);
      }
  }

  Value product_of_lengths(Value a, Value b) {
    const std::optional<uint64_t> first = module_.scalar_bits(a);
    const std::optional<uint64_t> second = module_.scalar_bits(b);
    if (!first || !second)
      return module_.add_global({.op = Op::SpecConstantOp, .type = module_.int_type(32)}, {a, b},
                                {info(Op::IMul).number});
    if (*first * *second > UINT32_MAX) fail("an array of resources has more than {} elements", UINT32_MAX);
    return module_.uint_constant(static_cast<uint32_t>(*first * *second));
  }

  Value flat_variable(Value variable, const Array& array) {
    Value length = array.lengths[0];
    for (size_t index = 1; length && index < array.lengths.size(); ++index)
      length = product_of_lengths(length, array.lengths[index]);
    const Value element = as_value(array.element);
    const Value type = length ? module_.intern({Op::TypeArray, {}, {element, length}})
                              : module_.intern({Op::TypeRuntimeArray, {}, {element}});
    Inst flat = module_[variable];
    const spv::StorageClass storage = module_.storage_class(flat.type);
    flat.type = module_.pointer_type(storage, as_type(type));
    return module_.add_global(flat, {}, {static_cast<uint32_t>(storage)});
  }

  /// `indices` has one for each dimension.
  Value flat_index(ir::Builder& builder, const Array& array, ir::Values indices) {
    const ir::Type word = module_.int_type(32);
    const auto as_word = [&](Value index) {
      return builder.shape_of(index).bits == 32 ? index : builder.emit(Op::UConvert, word, {index});
    };
    Value sum = as_word(indices[0]);
    for (size_t dimension = 1; dimension < indices.size(); ++dimension) {
      const Value row = builder.emit(Op::IMul, word, {sum, array.lengths[dimension]});
      const ir::Flags flags = (builder[sum].flags | builder[indices[dimension]].flags) & ir::Flags::NonUniform;
      sum = builder.emit(Op::IAdd, word, {row, as_word(indices[dimension])}, {}, flags);
    }
    return sum;
  }

  void rewrite_chains(ir::Code& code) {
    const auto indexes_an_array = [&](const Inst& inst) {
      return inst.op != Op::DebugInfo && inst.operand_count != 0 && arrays_.contains(inst.operand(0));
    };
    if (std::ranges::none_of(code, indexes_an_array)) return;
    ir::Builder builder(module_, ir::Builder::Mode::Simplify, code.size());
    ir::Rewriter rewriter(code, builder);
    while (const Value at = rewriter.next()) {
      const Inst& inst = code[at];
      if (!indexes_an_array(inst)) {
        rewriter.copy(at);
        continue;
      }
      const Array& array = arrays_.at(inst.operand(0));
      const ir::Values indices = rewriter.map(inst.operands()).subspan(1);
      const ir::Values inner = indices.subspan(array.lengths.size());
      std::vector<Value> operands{array.flat, flat_index(builder, array, indices.first(array.lengths.size()))};
      operands.insert(operands.end(), inner.begin(), inner.end());
      rewriter.bind(at, builder.emit({inst.op, inst.type, operands, {}, inst.flags}, inst.notes));
    }
    code = builder.finish();
  }

  void rename(ir::Code& code) const {
    for (Inst& inst : code)
      for (Value& operand : inst.operands())
        if (const auto array = arrays_.find(operand); array != arrays_.end()) operand = array->second.flat;
  }

  ir::Module& module_;
  std::map<Value, Array> arrays_;  // by variable
};

}  // namespace

void flatten_resource_arrays(ir::Module& module) { ArrayFlattener(module).run(); }

}  // namespace tepui::legalize
