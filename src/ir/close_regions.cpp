#include "ir/close_regions.hpp"

#include <algorithm>

#include "ir/effects.hpp"
#include "ir/rewriter.hpp"

namespace tepui::ir {
namespace {

constexpr uint32_t kMaxRecomputedDepth = 8;

class RegionCloser {
 public:
  RegionCloser(Module& module, const Code& code) : module_(module), code_(code), limits_(code.visibility_limits()) {}

  /// Returns whether there are any.
  bool find_escapes() {
    for (const Value at : code_.positions()) {
      const Inst& inst = code_[at];
      if (inst.op != Op::Phi)
        for (const Value operand : inst.operands()) note_use(operand, at, 0);
      if (!is(inst.op, Trait::Control)) continue;
      const Edge edge = code_.edge(at);
      for (const Value phi : edge.phis) note_use(code_[phi].operand(edge.index), at, 0);
    }
    return !last_uses_.empty();
  }

  Code rewrite() {
    Builder builder(module_, Builder::Mode::Verbatim, code_.size());
    Rewriter rewriter(code_, builder);
    cells_.resize(code_.size());
    const auto keep = [&](Value value) {
      if (!last_uses_[value.index()]) return;
      cells_[value.index()] = builder.add_cell({code_[value].type, code_[value].flags & Flags::RelaxedPrecision});
      builder.set(cells_[value.index()], rewriter.map(value));
    };
    while (const Value at = rewriter.next()) {
      const Inst& inst = code_[at];
      const Edge edge = code_.edge(at);
      for (const Value operand : inst.operands()) fetch(builder, rewriter, operand, at, 0);
      for (const Value phi : edge.phis) fetch(builder, rewriter, code_[phi].operand(edge.index), at, 0);
      rewriter.copy(at);
      keep(at);
      for (const Value phi : code_.phis(at)) keep(phi);
    }
    return builder.finish();
  }

 private:
  bool escapes(Value value, Value use) const { return value.is_local() && use >= limits_[value.index()]; }

  /// Even a coherent image's descriptor is constant.
  bool is_descriptor_load(const Inst& inst) const {
    return inst.op == Op::Load && module_.storage_class(definition(module_, code_, inst.operand(0)).type) ==
                                      spv::StorageClass::UniformConstant;
  }

  bool is_recomputed(Value value, uint32_t depth) const {
    const Inst& inst = code_[value];
    return depth < kMaxRecomputedDepth && inst.type && module_.shape(inst.type).is_handle &&
           (may_move(module_, code_, inst) || is_descriptor_load(inst));
  }

  void note_use(Value value, Value use, uint32_t depth) {
    if (!escapes(value, use)) return;
    last_uses_.resize(code_.size());
    if (!code_[value].type) fail("an instruction without a result is used as a value");
    if (!is_recomputed(value, depth)) return void(last_uses_[value.index()] = use);
    for (const Value operand : code_[value].operands()) note_use(operand, use, depth + 1);
  }

  /// Binds an escaping value to what stands for it at `use`.
  void fetch(Builder& builder, Rewriter& rewriter, Value value, Value use, uint32_t depth) {
    if (!escapes(value, use)) return;
    if (is_recomputed(value, depth)) {
      for (const Value operand : code_[value].operands()) fetch(builder, rewriter, operand, use, depth + 1);
      return rewriter.copy(value);
    }
    const Cell cell = cells_[value.index()];
    rewriter.bind(value, cell ? builder.get(cell) : module_.undef(code_[value].type));
    if (cell && last_uses_[value.index()] == use) builder.release(cell);
  }

  Module& module_;
  const Code& code_;
  std::vector<Value> limits_, last_uses_;
  std::vector<Cell> cells_;
};

}  // namespace

void close_regions(Module& module, Code& code) {
  RegionCloser closer(module, code);
  if (closer.find_escapes()) code = closer.rewrite();
}

}  // namespace tepui::ir
