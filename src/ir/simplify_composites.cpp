// Sees through instructions that only move the parts of composites about.
#include <algorithm>

#include "ir/simplify.hpp"

namespace tepui::ir {
namespace {

constexpr size_t kMaxPath = 16;
constexpr uint32_t kMaxSteps = 64;  // along a chain of insertions
constexpr uint32_t kUndefinedLane = UINT32_MAX;

/// Where one component of a vector is to be had: as a scalar, in a lane of a vector, or both. Neither means undefined.
struct Source {
  Value scalar, vector;
  uint32_t lane = 0;

  bool is_undefined() const { return !scalar && !vector; }
};
using Sources = FixedVector<Source, 4>;

inline Source scalar_source(const Builder& builder, Value scalar) {
  if (builder.module().is_undef(scalar)) return {};
  const Inst& inst = builder[scalar];
  if (inst.op == Op::CompositeExtract && inst.literal_count == 1 && builder.shape_of(inst.operand(0)).length != 0 &&
      !builder.shape_of(scalar).storage_only)
    return {scalar, inst.operand(0), inst.literal(0)};
  return {scalar};
}

/// One step from a lane of `mover`'s result towards its source. `vector` is none if it is not in a vector.
[[gnu::always_inline]] inline Source step(const Builder& builder, const Expression& mover, uint32_t lane) {
  if (mover.op == Op::CompositeInsert)
    return mover.literals[0] == lane ? Source{mover.operands[0]} : Source{{}, mover.operands[1], lane};
  if (mover.op == Op::VectorShuffle) lane = mover.literals[lane];
  if (lane == kUndefinedLane) return {};
  for (const Value piece : mover.operands) {
    const uint32_t length = builder.shape_of(piece).length;
    if (lane < length) return length == 1 ? Source{piece} : Source{{}, piece, lane};
    lane -= length;
  }
  return {};
}

inline bool moves_lanes(const Builder& builder, const Expression& expression) {
  const Op op = expression.op;
  return (op == Op::CompositeInsert || op == Op::VectorShuffle || op == Op::CompositeConstruct) &&
         !has(expression.flags, Flags::Decorated | Flags::NonUniform) &&
         builder.module().shape(expression.type).length != 0 &&
         std::ranges::all_of(expression.operands, [&](Value piece) { return builder.shape_of(piece).length != 0; });
}

[[gnu::always_inline]] inline Source trace(const Builder& builder, Source source) {
  for (uint32_t steps = 0; source.vector.is_local() && steps < kMaxSteps; ++steps) {
    const Expression mover = expression_of(builder[source.vector]);
    if (!moves_lanes(builder, mover)) return source;
    source = step(builder, mover, source.lane);
  }
  if (source.vector.is_global())
    if (const Value element = builder.module().constant_element(source.vector, source.lane)) source = {element};
  return source.scalar ? scalar_source(builder, source.scalar) : source;
}

bool is_constant(const Module& module, const Source& source) { return module.is_constant(source.scalar); }

Value as_constant(Module& module, Type type, const Sources& sources) {
  if (std::ranges::all_of(sources, &Source::is_undefined)) return module.undef(type);
  const auto fits = [&](const Source& source) { return source.is_undefined() || is_constant(module, source); };
  if (!std::ranges::all_of(sources, fits)) return {};
  FixedVector<Value, 4> elements;
  for (const Source& source : sources)
    elements.push_back(source.scalar ? source.scalar : module.constant(module.shape(type).component, 0));
  return module.composite_constant(type, elements);
}

/// Whether the lanes of `vector`, in order, are sources[first] and those after it.
bool is_run(const Builder& builder, const Sources& sources, uint32_t first, Value vector) {
  const uint32_t length = builder.shape_of(vector).length;
  if (first + length > sources.size()) return false;
  for (uint32_t lane = 0; lane < length; ++lane) {
    const Source& source = sources[first + lane];
    if (!source.is_undefined() && (source.vector != vector || source.lane != lane)) return false;
  }
  return true;
}

/// One instruction that gathers a vector.
struct Recipe {
  Op op = Op::Nop;
  FixedVector<Value, 4> operands;
  FixedVector<uint32_t, 4> literals;
  uint32_t extractions = 0;  // that it keeps in use
};

Recipe as_construction(const Builder& builder, Type type, const Sources& sources) {
  Module& module = builder.module();
  Recipe recipe{Op::CompositeConstruct};
  for (uint32_t lane = 0; lane < sources.size();) {
    const Source& source = sources[lane];
    if (source.vector && is_run(builder, sources, lane, source.vector)) {
      recipe.operands.push_back(source.vector);
      lane += builder.shape_of(source.vector).length;
      continue;
    }
    if (source.vector && !source.scalar) return {};
    recipe.extractions += source.vector ? 1 : 0;
    recipe.operands.push_back(source.scalar ? source.scalar : module.undef(module.shape(type).component));
    ++lane;
  }
  return recipe;
}

Recipe as_shuffle(const Builder& builder, Type type, const Sources& sources) {
  Module& module = builder.module();
  Recipe recipe{Op::VectorShuffle};
  Sources constants;
  for (const Source& source : sources) {
    constants.push_back(is_constant(module, source) ? source : Source());
    if (source.is_undefined() || is_constant(module, source)) continue;
    if (!source.vector) return {};
    if (std::ranges::count(recipe.operands, source.vector) == 0) recipe.operands.push_back(source.vector);
  }
  const bool needs_constants = !std::ranges::all_of(constants, &Source::is_undefined);
  if (recipe.operands.size() + (needs_constants ? 1 : 0) > 2) return {};
  if (recipe.operands.size() == 1)
    recipe.operands.push_back(needs_constants ? as_constant(module, type, constants) : recipe.operands[0]);
  const uint32_t second = builder.shape_of(recipe.operands[0]).length;
  for (uint32_t lane = 0; lane < sources.size(); ++lane) {
    const Source& source = sources[lane];
    if (source.vector)
      recipe.literals.push_back(source.lane + (source.vector == recipe.operands[0] ? 0 : second));
    else
      recipe.literals.push_back(source.scalar ? second + lane : 0);
  }
  return recipe;
}

Recipe as_insertion(const Builder& builder, Type type, const Sources& sources) {
  for (uint32_t lane = 0; lane < sources.size(); ++lane) {
    Sources rest = sources;
    rest[lane] = {};
    const auto* kept = std::ranges::find_if(rest, [](const Source& source) { return bool(source.vector); });
    if (!sources[lane].scalar || kept == rest.end()) continue;
    if (builder.type_of(kept->vector) != type || !is_run(builder, rest, 0, kept->vector)) continue;
    Recipe recipe{Op::CompositeInsert};
    recipe.operands.push_back(sources[lane].scalar);
    recipe.operands.push_back(kept->vector);
    recipe.literals.push_back(lane);
    recipe.extractions = sources[lane].vector ? 1 : 0;
    return recipe;
  }
  return {};
}

/// Finds where each component comes from, and then the cheapest single instruction that gathers them.
Value simplify_vector(Builder& builder, const Expression& expression) {
  Module& module = builder.module();
  const Type type = expression.type;
  Sources sources;
  for (uint32_t lane = 0; lane < module.shape(type).length; ++lane)
    sources.push_back(trace(builder, step(builder, expression, lane)));
  if (const Value constant = as_constant(module, type, sources)) return constant;
  for (const Source& source : sources)
    if (source.vector && builder.type_of(source.vector) == type && is_run(builder, sources, 0, source.vector))
      return source.vector;

  Recipe best;
  for (const auto make : {as_construction, as_insertion, as_shuffle}) {
    if (best.op != Op::Nop && best.extractions == 0) break;
    const Recipe recipe = make(builder, type, sources);
    if (recipe.op != Op::Nop && (best.op == Op::Nop || recipe.extractions < best.extractions)) best = recipe;
  }
  if (best.op == Op::Nop || (best.op == expression.op && std::ranges::equal(best.operands, expression.operands) &&
                             std::ranges::equal(best.literals, expression.literals)))
    return {};
  return builder.emit(best.op, type, best.operands, best.literals, expression.flags);
}

bool lists_elements(const Builder& builder, const Inst& inst) {
  return inst.op == Op::CompositeConstruct && inst.operand_count == builder.module().element_count(inst.type);
}

Value simplify_extract(Builder& builder, const Expression& extract) {
  Module& module = builder.module();
  Value composite = extract.operands[0];
  Words path = extract.literals;
  for (uint32_t steps = 0; !path.empty() && steps < kMaxSteps; ++steps) {
    const Inst& inst = builder[composite];
    const size_t shared = std::ranges::mismatch(path, inst.literals()).in1 - path.begin();
    if (composite.is_global()) {
      const Value element = module.constant_element(composite, path[0]);
      if (!element) break;
      composite = element;
      path = path.subspan(1);
    } else if (moves_lanes(builder, expression_of(inst))) {
      const Source source = trace(builder, {{}, composite, path[0]});
      if (source.scalar || !source.vector) return source.scalar ? source.scalar : module.undef(extract.type);
      return builder.emit(Op::CompositeExtract, extract.type, {source.vector}, {source.lane}, extract.flags);
    } else if (lists_elements(builder, inst)) {
      composite = inst.operand(path[0]);
      path = path.subspan(1);
    } else if (inst.op == Op::CompositeInsert && shared == inst.literal_count) {
      composite = inst.operand(0);
      path = path.subspan(shared);
    } else if (inst.op == Op::CompositeInsert && shared < path.size()) {
      composite = inst.operand(1);
    } else if (inst.op == Op::CopyLogical) {
      Type original = builder.type_of(inst.operand(0));
      for (const uint32_t index : path) original = module.element_type(original, index);
      if (original != extract.type) break;
      composite = inst.operand(0);
    } else if (inst.op == Op::CompositeExtract && module.shape(inst.type).length == 0 &&
               inst.literal_count + path.size() <= kMaxPath) {
      FixedVector<uint32_t, kMaxPath> joined(inst.literals());
      for (const uint32_t index : path) joined.push_back(index);
      return builder.emit(Op::CompositeExtract, extract.type, inst.operands(), joined, extract.flags);
    } else {
      break;
    }
  }
  if (path.empty()) return composite;
  if (composite == extract.operands[0]) return {};
  return builder.emit(Op::CompositeExtract, extract.type, {composite}, path, extract.flags);
}

/// An aggregate that is put together from the parts of another in their order.
Value reassembled(Builder& builder, const Expression& construct) {
  const Inst& first = builder[construct.operands[0]];
  if (first.op != Op::CompositeExtract) return {};
  const Words prefix = first.literals().first(first.literal_count - 1);
  for (uint32_t index = 0; index < construct.operands.size(); ++index) {
    const Inst& part = builder[construct.operands[index]];
    if (part.op != Op::CompositeExtract || part.operand(0) != first.operand(0) || part.literals().back() != index ||
        !std::ranges::equal(part.literals().first(part.literal_count - 1), prefix))
      return {};
  }
  Type whole = builder.type_of(first.operand(0));
  for (const uint32_t index : prefix) whole = builder.module().element_type(whole, index);
  if (whole != construct.type) return {};
  return prefix.empty() ? first.operand(0) : builder.emit(Op::CompositeExtract, whole, first.operands(), prefix);
}

Value simplify_aggregate(Builder& builder, const Expression& expression) {
  Module& module = builder.module();
  if (expression.op == Op::CompositeConstruct) {
    if (expression.operands.empty() || expression.operands.size() != module.element_count(expression.type)) return {};
    if (std::ranges::all_of(expression.operands, [&](Value element) { return module.is_constant(element); }))
      return module.composite_constant(expression.type, expression.operands);
    return reassembled(builder, expression);
  }
  const Inst& source = builder[expression.operands.back()];
  if (expression.op == Op::CopyLogical && source.op == Op::CopyLogical) {
    if (builder.type_of(source.operand(0)) == expression.type) return source.operand(0);
    return builder.emit(Op::CopyLogical, expression.type, source.operands());
  }
  if (expression.op == Op::CompositeInsert && source.op == Op::CompositeInsert &&
      std::ranges::equal(source.literals(), expression.literals))
    return builder.emit(Op::CompositeInsert, expression.type, {expression.operands[0], source.operand(1)},
                        expression.literals, expression.flags);
  return {};
}

}  // namespace

Value simplify_composite(Builder& builder, const Expression& expression) {
  if (expression.op == Op::CompositeExtract) return simplify_extract(builder, expression);
  return moves_lanes(builder, expression) ? simplify_vector(builder, expression)
                                          : simplify_aggregate(builder, expression);
}

}  // namespace tepui::ir
