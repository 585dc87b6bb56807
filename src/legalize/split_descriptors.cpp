// Gives each element of an array of descriptors, or each member of a struct of them, a variable and a binding of its
// own. Bindings count on from the whole's, in the order of the elements. Each use must be an access chain with constant
// indices, as it is once calls are inlined and chains are joined. Linear.
#include <algorithm>

#include "ir/memory.hpp"
#include "legalize/on_request.hpp"
#include "legalize/replace.hpp"
#include "passes/global_variables.hpp"

namespace tepui::legalize {
namespace {

using ir::Inst;
using ir::Op;
using ir::Type;
using ir::Value;

constexpr uint64_t kMostBindings = 1 << 16;  // of one variable

class DescriptorSplitter {
 public:
  DescriptorSplitter(ir::Module& module, DescriptorSplitting splitting) : module_(module), splitting_(splitting) {}

  void run() {
    for (const Value global : module_.global_values()) {
      const Inst& inst = module_[global];
      if (inst.op == Op::Variable && module_.decoration(inst, spv::Decoration::Binding) &&
          is_split(module_.pointee(inst.type)))
        wholes_.insert(global);
    }
    if (wholes_.empty()) return;
    if (splitting_.keeps_unused)
      for (const Value whole : wholes_) add_all_variables(all_of(whole));
    for (ir::Function& function : module_.functions) rewrite(function.code);
    passes::unlist_variables(module_, wholes_);
    for (const Value whole : wholes_) module_.globals[whole] = {};
  }

 private:
  bool is_struct_of_descriptors(Type type) const {
    return module_[type].op == Op::TypeStruct && module_.shape(type).holds_handle;
  }

  /// The structs in an array can be split only if the array is.
  bool is_split(Type type) const {
    if (module_[type].op == Op::TypeArray && splitting_.of_arrays) return true;
    while (module_[type].op == Op::TypeArray) type = module_.element_type(type, 0);
    return splitting_.of_structs && is_struct_of_descriptors(type);
  }

  /// It saturates past the largest binding, and recurses as deeply as types nest, which the IR limits.
  uint64_t bindings_in(Type type) {
    if (const auto known = bindings_.find(type); known != bindings_.end()) return known->second;
    uint64_t count = 1;
    if (module_[type].op == Op::TypeArray) {
      count = module_.element_count(type) * bindings_in(module_.element_type(type, 0));
      if (count == 0) fail("an array of descriptors cannot be split while its length is a specialization constant");
    } else if (is_struct_of_descriptors(type)) {
      count = 0;
      for (const Value member : module_[type].operands()) count += bindings_in(ir::as_type(member));
    }
    return bindings_[type] = std::min<uint64_t>(count, UINT32_MAX);
  }

  /// A variable that is split, or a part of one.
  struct Element {
    Value whole;
    Type type;
    std::string name;
    uint64_t binding;
  };

  Element all_of(Value whole) {
    const Element all = {.whole = whole,
                         .type = module_.pointee(module_[whole].type),
                         .name = module_.name(module_[whole]),
                         .binding = module_.decoration(module_[whole], spv::Decoration::Binding)->front()};
    if (bindings_in(all.type) > kMostBindings || all.binding + bindings_in(all.type) > UINT32_MAX)
      fail("the descriptors of '{}' need more bindings than the limit of {}", all.name, kMostBindings);
    return all;
  }

  Element part_of(Element outer, uint32_t index) {
    std::string suffix = format("[{}]", index);
    if (module_[outer.type].op == Op::TypeArray) {
      outer.binding += index * bindings_in(module_.element_type(outer.type, 0));
    } else {
      for (uint32_t before = 0; before < index; ++before)
        outer.binding += bindings_in(module_.element_type(outer.type, before));
      const std::string member = module_.member_name(outer.type, index);
      suffix = member.empty() ? format(".{}", index) : "." + member;
    }
    if (!outer.name.empty()) outer.name += suffix;
    outer.type = module_.element_type(outer.type, index);
    return outer;
  }

  Value variable_for(const Element& element) {
    Value& variable = variables_[{element.whole, element.binding}];
    if (!variable)
      variable = passes::add_variable_like(module_, element.whole, element.type, element.name,
                                           static_cast<uint32_t>(element.binding));
    return variable;
  }

  void add_all_variables(const Element& element) {
    if (!is_split(element.type)) return void(variable_for(element));
    for (uint32_t index = 0; index < module_.element_count(element.type); ++index)
      add_all_variables(part_of(element, index));
  }

  /// The variable that `chain` leads into, and then the rest of its indices.
  std::vector<Value> operands_for(const Inst& chain, ir::Values operands) {
    Element element = all_of(chain.operand(0));
    size_t used = 1;
    for (; is_split(element.type); ++used) {
      const std::optional<uint64_t> known = used < operands.size() ? module_.scalar_bits(operands[used]) : std::nullopt;
      if (!known || *known >= module_.element_count(element.type))
        fail("{}the descriptors of '{}' cannot be split, since an index is not a constant in range",
             module_.prefix(chain.location), element.name);
      element = part_of(element, static_cast<uint32_t>(*known));
    }
    std::vector<Value> result(operands.begin() + static_cast<ptrdiff_t>(used - 1), operands.end());
    result.front() = variable_for(element);
    return result;
  }

  void rewrite(ir::Code& code) {
    const auto is_whole = [&](Value value) { return wholes_.contains(value); };
    rewrite_uses(module_, code, is_whole, [&](ir::Builder& builder, ir::Rewriter& rewriter, Value at) {
      const Inst& inst = code[at];
      if (ir::is_access_chain(inst.op)) {
        const std::vector<Value> operands = operands_for(inst, rewriter.map(inst.operands()));
        rewriter.bind(at, operands.size() == 1
                              ? operands[0]
                              : builder.emit({inst.op, inst.type, operands, {}, inst.flags}, inst.notes));
      } else {
        const ir::Values operands = inst.operands();
        fail("{}the descriptors of '{}' cannot be split, since Op{} uses them all", module_.prefix(inst.location),
             module_.name(module_[*std::ranges::find_if(operands, is_whole)]), name_of(inst.op));
      }
    });
  }

  ir::Module& module_;
  DescriptorSplitting splitting_;
  std::set<Value> wholes_;
  std::map<Type, uint64_t> bindings_;
  std::map<std::pair<Value, uint64_t>, Value> variables_;  // by their whole and their binding
};

}  // namespace

void split_descriptors(ir::Module& module, DescriptorSplitting splitting) {
  DescriptorSplitter(module, splitting).run();
}

}  // namespace tepui::legalize
