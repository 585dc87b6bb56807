// Replaces each variable of combined image samplers with one of images and one of samplers, both at its binding, as
// Vulkan allows and WebGPU's translators need. Texel buffers have no sampler, and stay. Each use must be an access
// chain or the load of one element, as it is once calls are inlined. Linear.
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

class SamplerSplitter {
 public:
  explicit SamplerSplitter(ir::Module& module) : module_(module) {}

  void run() {
    std::set<Value> combined;
    for (const Value global : module_.global_values()) {
      if (module_[global].op != Op::Variable || !holds_combined(global)) continue;
      const Type type = module_.pointee(module_[global].type);
      const std::string name = module_.name(module_[global]);
      const Value image =
          passes::add_variable_like(module_, global, half_of(type, false), name.empty() ? "" : name + "_image");
      const Value sampler =
          passes::add_variable_like(module_, global, half_of(type, true), name.empty() ? "" : name + "_sampler");
      variables_[global] = {image, sampler};
      combined.insert(global);
    }
    if (combined.empty()) return;
    for (ir::Function& function : module_.functions) rewrite(function.code);
    passes::unlist_variables(module_, combined);
    for (const Value global : combined) module_.globals[global] = {};
  }

 private:
  struct Halves {
    Value image, sampler;
  };

  bool holds_combined(Value variable) const {
    if (module_.storage_class(module_[variable].type) != spv::StorageClass::UniformConstant) return false;
    Type type = module_.pointee(module_[variable].type);
    while (module_[type].op == Op::TypeArray || module_[type].op == Op::TypeRuntimeArray)
      type = module_.element_type(type, 0);
    if (module_[type].op != Op::TypeSampledImage) return false;
    return spv::Dim(module_[module_[type].operand(0)].literal(0)) != spv::Dim::Buffer;
  }

  /// The same arrays, of images or of samplers. Recurses as deeply as types nest, which the IR limits.
  Type half_of(Type type, bool is_sampler) {
    const Inst inst = module_[type];
    if (inst.op == Op::TypeSampledImage)
      return ir::as_type(is_sampler ? module_.intern({Op::TypeSampler}) : inst.operand(0));
    std::vector<Value> operands(inst.operands().begin(), inst.operands().end());
    operands[0] = as_value(half_of(ir::as_type(operands[0]), is_sampler));
    return ir::as_type(module_.intern({inst.op, {}, operands}));
  }

  void rewrite(ir::Code& code) {
    std::map<Value, Halves> pointers = variables_;
    const auto is_split = [&](Value value) { return pointers.contains(value); };
    rewrite_uses(module_, code, is_split, [&](ir::Builder& builder, ir::Rewriter& rewriter, Value at) {
      const Inst& inst = code[at];
      if (ir::is_access_chain(inst.op)) {
        if (has(inst.flags, ir::Flags::Decorated))
          fail("{}a combined image sampler cannot be split where a pointer to it is decorated",
               module_.prefix(inst.location));
        const ir::Values mapped = rewriter.map(inst.operands());
        std::vector<Value> chain(mapped.begin(), mapped.end());
        Halves halves = pointers.at(inst.operand(0));
        for (Value* half : {&halves.image, &halves.sampler}) {
          chain[0] = *half;
          *half = builder.access_chain(chain, inst.flags & ir::Flags::NonUniform);
        }
        pointers[at] = halves;
      } else if (inst.op == Op::Load && module_[inst.type].op == Op::TypeSampledImage) {
        const Halves& halves = pointers.at(inst.operand(0));
        const ir::Flags flags = inst.flags & (ir::Flags::NonUniform | ir::Flags::RelaxedPrecision);
        const Value image = builder.emit(Op::Load, half_of(inst.type, false), {halves.image}, {}, flags);
        const Value sampler = builder.emit(Op::Load, half_of(inst.type, true), {halves.sampler}, {}, flags);
        rewriter.bind(at, builder.emit(Op::SampledImage, inst.type, {image, sampler}, {}, flags));
      } else {
        fail("{}a combined image sampler cannot be split where Op{} uses it so", module_.prefix(inst.location),
             name_of(inst.op));
      }
    });
  }

  ir::Module& module_;
  std::map<Value, Halves> variables_;
};

}  // namespace

void split_combined_samplers(ir::Module& module) { SamplerSplitter(module).run(); }

}  // namespace tepui::legalize
