// Passes constants and duplicates from one stage's outputs into the next stage's code.
//
// The writer's code is cut into runs, whose instructions all execute if one does, with no vertex emitted between them.
// The history of a component is what each run leaves in it. If that is always one constant, the reader may use the
// constant: on a path with no store, the output is undefined. Two components with equal histories are equal at every
// vertex, so the reader needs only one of them, provided that it interpolates both alike.
//
// Linear in the code, and quadratic in the number of inputs.
#include <algorithm>
#include <cmath>

#include "ir/numbers.hpp"
#include "ir/rewriter.hpp"
#include "passes/legality.hpp"
#include "passes/link_stages.hpp"
#include "passes/varyings.hpp"

namespace tepui::passes {
namespace {

using ir::Inst;
using ir::Op;
using ir::Value;

/// A scalar, or one component of a vector.
struct Origin {
  Value value;
  uint32_t component = 0;

  friend auto operator<=>(Origin, Origin) = default;
};

/// Looks through the instructions that only move components. A relaxed one may round them, so it counts as a move only
/// on the way to an output that `is_relaxed`.
Origin trace_origin(const ir::Module& module, const ir::Code& code, Origin origin, bool is_relaxed) {
  const auto length_of = [&](Value value) { return module.shape(ir::definition(module, code, value).type).length; };
  for (;;) {
    const Inst& inst = ir::definition(module, code, origin.value);
    if (!is_relaxed && has(inst.flags, ir::Flags::RelaxedPrecision)) return origin;
    if (inst.op == Op::CompositeExtract && length_of(inst.operand(0)) != 0 && inst.literal_count == 1) {
      origin = {inst.operand(0), inst.literal(0)};
    } else if (inst.op == Op::CompositeInsert && inst.literal_count == 1) {
      origin =
          inst.literal(0) == origin.component ? Origin{inst.operand(0)} : Origin{inst.operand(1), origin.component};
    } else if (inst.op == Op::VectorShuffle && inst.literal(origin.component) != UINT32_MAX &&
               length_of(inst.operand(0)) != 0 && length_of(inst.operand(1)) != 0) {
      const uint32_t chosen = inst.literal(origin.component), first = length_of(inst.operand(0));
      origin = chosen < first ? Origin{inst.operand(0), chosen} : Origin{inst.operand(1), chosen - first};
    } else if (inst.op == Op::CompositeConstruct || inst.op == Op::ConstantComposite) {
      size_t index = 0;
      for (; origin.component >= length_of(inst.operand(index)); ++index)
        origin.component -= length_of(inst.operand(index));
      origin.value = inst.operand(index);
    } else {
      return origin;
    }
  }
}

/// What a stage writes to one component of an output.
struct History {
  ir::Shape shape;
  bool is_relaxed = false;
  bool is_known = true;
  std::vector<std::pair<uint32_t, Origin>> stores;  ///< The last of each run, with the run's number.
  std::optional<uint64_t> constant;
};

class OutputHistories {
 public:
  explicit OutputHistories(const ir::Module& module) : module_(module), outputs_(module, spv::StorageClass::Output) {
    for (const Varyings::Part& part : outputs_.parts) add_part(part);
    for (const ir::Function& function : module.functions) record_stores(function.code);
    for (auto& [word, history] : histories_) history.constant = constant_of(history);
  }

  /// The history of an input's component, if it is known and of the same type.
  const History* find(const Varyings::Part& input, ir::Shape shape, uint32_t component) const {
    const auto found = histories_.find(word_of(input, shape, component));
    if (found == histories_.end()) return nullptr;
    const History& history = found->second;
    const bool matches = history.shape.kind == shape.kind && history.shape.bits == shape.bits;
    return matches && history.is_known && !history.stores.empty() ? &history : nullptr;
  }

 private:
  static VaryingWord word_of(const Varyings::Part& part, ir::Shape shape, uint32_t component) {
    return part.first_word() + VaryingWord{component} * (analyses::words_of(shape) / shape.length);
  }

  void add_part(const Varyings::Part& part) {
    const Varyings::Variable& variable = outputs_.variables.at(part.variable);
    const bool has_initializer = module_[part.variable].operand_count != 0;
    const ir::Shape shape = module_.shape(part.type);
    for (uint32_t component = 0; component < shape.length; ++component) {
      const auto [history, is_new] =
          histories_.try_emplace(word_of(part, shape, component), History{shape, part.is_relaxed});
      history->second.is_known =
          is_new && !variable.is_arrayed && variable.is_only_loaded_and_stored && !has_initializer;
    }
  }

  void record_stores(const ir::Code& code) {
    ++run_;
    read_back_.clear();
    for (const Value at : code.positions()) {
      const Inst& inst = code[at];
      if (inst.op != Op::Store && is(inst.op, ir::Trait::Control | ir::Trait::Effect)) ++run_;
      if (inst.op != Op::Store && inst.op != Op::Load) continue;
      const std::optional<Varyings::Reach> reach = outputs_.reach_of(code, inst.operand(0));
      if (!reach) continue;
      for (const Varyings::Part& part : std::span(outputs_.parts).subspan(reach->first_part, reach->part_count)) {
        if (inst.op == Op::Store)
          record_store(code, inst.operand(1), part, *reach);
        else if (reach->is_exact && !part.is_relaxed)
          record_load(at, part, *reach);
      }
    }
  }

  /// A stage may read back what it has just written. A relaxed output may have rounded that.
  void record_load(Value load, const Varyings::Part& part, const Varyings::Reach& reach) {
    const ir::Shape shape = module_.shape(part.type);
    for (uint32_t component = 0; component < shape.length; ++component) {
      if (reach.component && *reach.component != component) continue;
      const History& history = histories_.at(word_of(part, shape, component));
      if (history.is_known && !history.stores.empty() && history.stores.back().first == run_)
        read_back_[{load, reach.component ? 0 : component}] = history.stores.back().second;
    }
  }

  void record_store(const ir::Code& code, Value stored, const Varyings::Part& part, const Varyings::Reach& reach) {
    const ir::Shape shape = module_.shape(part.type);
    for (uint32_t component = 0; component < shape.length; ++component) {
      if (reach.component && *reach.component != component) continue;
      History& history = histories_.at(word_of(part, shape, component));
      history.is_known &= reach.is_exact;
      if (!history.is_known) continue;
      if (!history.stores.empty() && history.stores.back().first == run_) history.stores.pop_back();
      const Origin origin = trace_origin(module_, code, {stored, reach.component ? 0 : component}, part.is_relaxed);
      const auto earlier = read_back_.find(origin);
      history.stores.emplace_back(run_, earlier != read_back_.end() ? earlier->second : origin);
    }
  }

  /// Interpolating an infinity need not give it back.
  std::optional<uint64_t> constant_of(const History& history) const {
    if (history.stores.empty()) return std::nullopt;
    const Origin first = history.stores[0].second;
    const std::optional<uint64_t> bits = module_.scalar_bits(first.value);
    if (!bits || !std::ranges::all_of(history.stores, [&](const auto& store) { return store.second == first; }))
      return std::nullopt;
    const bool is_finite =
        history.shape.kind != ir::Kind::Float || std::isfinite(ir::to_double(*bits, history.shape.bits));
    return is_finite ? bits : std::nullopt;
  }

  const ir::Module& module_;
  Varyings outputs_;
  std::map<VaryingWord, History> histories_;
  std::map<Origin, Origin> read_back_;  // what the loads of outputs give, in one function
  uint32_t run_ = 0;
};

class VaryingForwarder {
 public:
  VaryingForwarder(const ir::Module& writer, ir::Module& reader)
      : module_(reader), histories_(writer), inputs_(reader, spv::StorageClass::Input) {}

  bool run() {
    // The widest come first, so that they serve the narrower ones.
    std::vector<std::pair<int, size_t>> order;
    for (size_t index = 0; index < inputs_.parts.size(); ++index)
      if (may_forward_to(inputs_.parts[index]))
        order.emplace_back(-module_.shape(inputs_.parts[index].type).length, index);
    std::ranges::sort(order);
    for (const auto& each : order) plan(each.second);

    bool changed = false;
    for (ir::Function& function : module_.functions) changed |= rewrite(function.code);
    return changed;
  }

 private:
  /// Where the components of an input come from. Those that are not constant come from one input.
  struct Plan {
    struct Component {
      std::optional<uint64_t> constant;
      uint32_t index = 0;  ///< In the source.
    };
    size_t source;
    std::vector<Component> components;
  };

  /// An input that is sampled for each sample switches on sample shading by being used.
  bool may_forward_to(const Varyings::Part& part) const {
    return part.is_read && part.sampling != analyses::Sampling::Sample && !module_.shape(part.type).storage_only &&
           inputs_.variables.at(part.variable).is_only_loaded_and_stored;
  }

  bool arrive_alike(const Varyings::Part& one, const Varyings::Part& other) const {
    return !inputs_.variables.at(one.variable).is_arrayed && !inputs_.variables.at(other.variable).is_arrayed &&
           module_.shape(one.type).component == module_.shape(other.type).component &&
           one.interpolation == other.interpolation && one.sampling == other.sampling &&
           one.is_relaxed == other.is_relaxed;
  }

  const History* history_of(const Varyings::Part& part, uint32_t component) const {
    return histories_.find(part, module_.shape(part.type), component);
  }

  std::optional<uint32_t> equal_component(const History* wanted, const Varyings::Part& source) const {
    for (uint32_t index = 0; wanted != nullptr && index < module_.shape(source.type).length; ++index) {
      const History* other = history_of(source, index);
      if (other != nullptr && other->is_relaxed == wanted->is_relaxed && other->stores == wanted->stores) return index;
    }
    return std::nullopt;
  }

  std::optional<Plan> plan_from(size_t source, const Varyings::Part& part, Plan plan) const {
    if (!arrive_alike(part, inputs_.parts[source])) return std::nullopt;
    plan.source = source;
    for (uint32_t index = 0; index < plan.components.size(); ++index) {
      if (plan.components[index].constant) continue;
      const std::optional<uint32_t> equal = equal_component(history_of(part, index), inputs_.parts[source]);
      if (!equal) return std::nullopt;
      plan.components[index].index = *equal;
    }
    return plan;
  }

  void plan(size_t index) {
    const Varyings::Part& part = inputs_.parts[index];
    Plan own = {.source = index};
    size_t constants = 0;
    for (uint32_t component = 0; component < module_.shape(part.type).length; ++component) {
      const History* history = history_of(part, component);
      own.components.push_back({history != nullptr ? history->constant : std::nullopt, component});
      if (own.components.back().constant) ++constants;
    }
    if (constants < own.components.size()) {
      for (const size_t source : kept_) {
        if (std::optional<Plan> shared = plan_from(source, part, own)) {
          plans_.emplace(index, std::move(*shared));
          return;
        }
      }
      kept_.push_back(index);
    }
    if (constants != 0) plans_.emplace(index, std::move(own));
  }

  /// What stands for a Load of the part that has this plan, or of its `component`.
  Value emit_planned(ir::Builder& builder, const Inst& load, Value pointer, const Plan& plan,
                     const Varyings::Reach& reach) {
    const std::span<const Plan::Component> wanted =
        reach.component ? std::span(plan.components).subspan(*reach.component, 1) : std::span(plan.components);
    const Varyings::Part& source = inputs_.parts[plan.source];
    Value loaded;
    std::vector<Value> scalars;
    for (const Plan::Component& component : wanted) {
      if (component.constant) {
        scalars.push_back(module_.constant(module_.shape(load.type).component, *component.constant));
        continue;
      }
      if (plan.source == reach.first_part && reach.component)
        return builder.emit(Op::Load, load.type, {pointer}, {}, load.flags);
      if (!loaded) {
        std::vector<Value> chain = {source.variable};
        for (const uint32_t index : source.indices) chain.push_back(module_.uint_constant(index));
        const Value from = plan.source == reach.first_part ? pointer
                           : chain.size() == 1             ? chain[0]
                                                           : builder.access_chain(chain);
        loaded = builder.emit(Op::Load, source.type, {from}, {}, load.flags);
      }
      const bool is_vector = module_.shape(source.type).length > 1;
      scalars.push_back(is_vector ? builder.emit(Op::CompositeExtract, module_.shape(load.type).component, {loaded},
                                                 {component.index}, load.flags)
                                  : loaded);
    }
    return scalars.size() == 1 ? scalars[0] : builder.emit(Op::CompositeConstruct, load.type, scalars, {}, load.flags);
  }

  bool rewrite(ir::Code& code) {
    const auto is_planned = [&](const Inst& inst) {
      // What is marked as not uniform must reach its descriptor with the mark.
      if (inst.op != Op::Load || has(inst.flags, ir::Flags::NonUniform | ir::Flags::Decorated)) return false;
      const std::optional<Varyings::Reach> reach = inputs_.reach_of(code, inst.operand(0));
      return reach && reach->is_exact && plans_.contains(reach->first_part);
    };
    if (std::ranges::none_of(code, is_planned)) return false;
    ir::Builder builder(module_, ir::Builder::Mode::Simplify, code.size());
    ir::Rewriter rewriter(code, builder);
    while (const Value at = rewriter.next()) {
      const Inst& inst = code[at];
      if (!is_planned(inst)) {
        rewriter.copy(at);
        continue;
      }
      const Varyings::Reach reach = *inputs_.reach_of(code, inst.operand(0));
      rewriter.bind(at, emit_planned(builder, inst, rewriter.map(inst.operand(0)), plans_.at(reach.first_part), reach));
    }
    code = builder.finish();
    return true;
  }

  ir::Module& module_;
  OutputHistories histories_;
  Varyings inputs_;
  std::map<size_t, Plan> plans_;  // by part
  std::vector<size_t> kept_;      // the parts that are still read
};

}  // namespace

bool forward_varyings(const ir::Module& writer, ir::Module& reader) {
  // HLSL interpolates a value, which legalization has yet to trace back to its input.
  for (const ir::Function& function : reader.functions)
    if (std::ranges::any_of(function.code, [](const Inst& inst) { return is_interpolation(inst.op); })) return false;
  return VaryingForwarder(writer, reader).run();
}

}  // namespace tepui::passes
