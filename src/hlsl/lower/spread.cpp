#include "hlsl/lower/spread.hpp"

#include <algorithm>

#include "ir/memory.hpp"

namespace tepui::hlsl::lowering {
namespace {

using ir::Flags;
using ir::Inst;
using ir::Op;

/// Which values each value is computed from. A variable stands for all that it ever holds, and a function's header for
/// its results.
class DataFlow {
 public:
  enum class Direction : uint8_t { ToUsers, ToSources };

  DataFlow(const ir::Module& module, Direction direction) : module_(module), direction_(direction) {
    uint32_t count = static_cast<uint32_t>(module.globals.size());
    for (const ir::Function& function : module.functions) {
      firsts_.push_back(count);
      count += static_cast<uint32_t>(function.code.size());
    }
    is_reached_.resize(count);
    for (const ir::Function& function : module.functions)
      for (const ir::Value at : function.code.positions()) add_edges(function, at);
    std::ranges::sort(edges_);
  }

  /// Marks all that is reached from the copies that have this flag.
  void flood(Flags flag) {
    std::vector<uint32_t> pending;
    const auto reach = [&](uint32_t node) {
      if (!is_reached_[node]) pending.push_back(node);
      is_reached_[node] = true;
    };
    for (const ir::Function& function : module_.functions)
      for (const ir::Value at : function.code.positions())
        if (has(function.code[at].flags, flag)) reach(node_of(function, at));
    while (!pending.empty()) {
      const uint32_t node = pending.back();
      pending.pop_back();
      for (const Edge& edge : with_key(edges_, node, &Edge::first)) reach(edge.second);
    }
  }

  bool is_reached(const ir::Function& function, ir::Value value) const { return is_reached_[node_of(function, value)]; }

 private:
  using Edge = std::pair<uint32_t, uint32_t>;

  uint32_t node_of(const ir::Function& function, ir::Value value) const {
    return value.index() + (value.is_local() ? firsts_[module_.function_index(function.id)] : 0);
  }

  void add_edge(uint32_t source, uint32_t user) {
    edges_.push_back(direction_ == Direction::ToUsers ? Edge(source, user) : Edge(user, source));
  }

  /// Data that passes through a buffer is no longer the same variable.
  bool is_own_memory(const ir::Function& function, ir::Value pointer) const {
    const ir::Type type = ir::definition(module_, function.code, pointer).type;
    return module_.is_pointer(type) && ir::is_private(module_.storage_class(type));
  }

  void add_edges(const ir::Function& function, ir::Value at) {
    const Inst& inst = function.code[at];
    const auto node = [&](ir::Value value) { return node_of(function, value); };
    const auto root = [&](ir::Value pointer) { return node(ir::root_of(function.code, pointer)); };
    if (inst.op == Op::Store) {
      if (is_own_memory(function, inst.operand(0))) add_edge(node(inst.operand(1)), root(inst.operand(0)));
    } else if (inst.op == Op::ReturnValue) {
      add_edge(node(inst.operand(0)), node(function.id));
    } else if (inst.op == Op::FunctionCall) {
      const ir::Function& callee = module_.function(inst.operand(0));
      add_edge(node(callee.id), node(at));
      for (uint32_t index = 1; index < inst.operand_count; ++index) {
        const uint32_t parameter = node_of(callee, ir::Value::local(index - 1));
        add_edge(node(inst.operand(index)), parameter);
        if (is_own_memory(function, inst.operand(index))) add_edge(parameter, root(inst.operand(index)));
      }
    } else {
      for (const ir::Value operand : inst.operands())
        if (!module_.is_constant(operand)) add_edge(node(operand), node(at));
    }
  }

  const ir::Module& module_;
  Direction direction_;
  std::vector<uint32_t> firsts_;  // the node of each function's first instruction
  std::vector<Edge> edges_;
  std::vector<bool> is_reached_;
};

bool is_float_arithmetic(const Inst& inst) {
  const bool is_product_of_matrices = inst.op >= Op::MatrixTimesScalar && inst.op <= Op::MatrixInverse;
  return is_product_of_matrices || (info(inst.op).signature[0] == 'F' && !is(inst.op, ir::Trait::Convergent));
}

/// What it takes to index an array of these non-uniformly.
std::optional<spv::Capability> indexing_capability(const ir::Module& module, spv::StorageClass storage, ir::Type type) {
  using enum spv::Capability;
  const Inst& inst = module[type];
  if (inst.op == Op::TypeStruct) {
    const bool is_uniform = storage == spv::StorageClass::Uniform && module.decoration(inst, spv::Decoration::Block);
    return is_uniform ? UniformBufferArrayNonUniformIndexing : StorageBufferArrayNonUniformIndexing;
  }
  if (inst.op == Op::TypeSampler || inst.op == Op::TypeSampledImage) return SampledImageArrayNonUniformIndexing;
  if (inst.op != Op::TypeImage) return std::nullopt;
  constexpr size_t kDimension = 0, kSampled = 4;
  const auto dimension = spv::Dim(inst.literal(kDimension));
  const bool is_sampled = inst.literal(kSampled) == 1;
  if (dimension == spv::Dim::SubpassData) return InputAttachmentArrayNonUniformIndexing;
  if (dimension == spv::Dim::Buffer)
    return is_sampled ? UniformTexelBufferArrayNonUniformIndexing : StorageTexelBufferArrayNonUniformIndexing;
  return is_sampled ? SampledImageArrayNonUniformIndexing : StorageImageArrayNonUniformIndexing;
}

bool is_descriptor_storage(spv::StorageClass storage) {
  using enum spv::StorageClass;
  return storage == UniformConstant || storage == Uniform || storage == StorageBuffer || storage == Image;
}

/// What a global array of any dimensions holds, or none if it is no array.
ir::Type arrayed_type(const ir::Module& module, ir::Value variable) {
  const ir::Type whole = module.pointee(module[variable].type);
  ir::Type type = whole;
  while (module[type].op == Op::TypeArray || module[type].op == Op::TypeRuntimeArray)
    type = module.element_type(type, 0);
  return type == whole ? ir::Type() : type;
}

void mark_non_uniform(Context& context, const ir::Code& code, Inst& inst) {
  const ir::Module& module = context.module;
  if (!inst.type || !module.shape(inst.type).is_handle) return;
  if (module.is_pointer(inst.type) && !is_descriptor_storage(module.storage_class(inst.type))) return;
  if (ir::is_access_chain(inst.op)) {
    const ir::Value base = inst.operand(0);
    if (base.is_local() && ir::is_access_chain(code[base].op) && !has(code[base].flags, Flags::NonUniform) &&
        module[module.pointee(code[base].type)].op == Op::TypeStruct)
      return;  // The index is into a buffer whose descriptor is uniform.
    if (const ir::Value root = ir::root_of(code, base); root.is_global()) {
      const ir::Type element = arrayed_type(module, root);
      if (!element) return;
      if (const auto capability = indexing_capability(module, module.storage_class(inst.type), element))
        context.features.require(*capability);
    }
  }
  inst.flags = inst.flags | Flags::NonUniform;
}

}  // namespace

void spread_precise(Context& context) {
  const bool marks_all = context.options.is_ieee_strict;
  if (!marks_all && !context.code.has_precise_values()) return;
  DataFlow flow(context.module, DataFlow::Direction::ToSources);
  flow.flood(Flags::NoContraction);
  for (ir::Function& function : context.module.functions)
    for (const ir::Value at : function.code.positions()) {
      Inst& inst = function.code[at];
      if (inst.op == Op::CopyObject) inst.flags = inst.flags & ~Flags::NoContraction;
      if (is_float_arithmetic(inst) && (marks_all || flow.is_reached(function, at)))
        inst.flags = inst.flags | Flags::NoContraction;
    }
}

void spread_non_uniform(Context& context) {
  if (!context.module.has_capability(spv::Capability::ShaderNonUniform)) return;
  DataFlow flow(context.module, DataFlow::Direction::ToUsers);
  flow.flood(Flags::NonUniform);
  for (ir::Function& function : context.module.functions)
    for (const ir::Value at : function.code.positions())
      if (flow.is_reached(function, at)) mark_non_uniform(context, function.code, function.code[at]);
}

}  // namespace tepui::hlsl::lowering
