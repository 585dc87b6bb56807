// Gives specialization constants their values, and folds the constants that are computed from them. The globals are
// copied into a new module in order, so that each still follows what it uses and equal constants become one. Linear.
#include <algorithm>
#include <cmath>

#include "analyses/reflection.hpp"
#include "ir/check_module.hpp"
#include "ir/numbers.hpp"
#include "ir/verify.hpp"
#include "passes/passes.hpp"
#include "passes/spec_operations.hpp"
#include "support/text.hpp"

namespace tepui::passes {
namespace {

using ir::Inst;
using ir::Kind;
using ir::Op;
using ir::Value;

std::optional<uint64_t> parse_bits(std::string_view text, ir::Shape shape) {
  if (shape.kind == Kind::Bool) {
    if (text == "true" || text == "1") return 1;
    return text == "false" || text == "0" ? std::optional<uint64_t>(0) : std::nullopt;
  }
  if (shape.kind == Kind::Float) {
    const std::optional<double> real = parse_number<double>(text);
    if (!real) return std::nullopt;
    const uint64_t bits = ir::from_double(*real, shape.bits);
    const bool overflows = std::isfinite(*real) && std::isinf(ir::to_double(bits, shape.bits));
    return overflows ? std::nullopt : std::optional(bits);
  }
  if (shape.kind != Kind::Int) return std::nullopt;
  if (shape.is_signed && !text.starts_with("0x")) {
    const std::optional<int64_t> number = parse_number<int64_t>(text);
    return number && ir::sign_extend(*number, shape.bits) == *number ? std::optional<uint64_t>(*number) : std::nullopt;
  }
  const std::optional<uint64_t> number = parse_number<uint64_t>(text);
  return number && ir::truncate(*number, shape.bits) == *number ? number : std::nullopt;
}

bool is_open_scalar(Op op) {
  return op == Op::SpecConstant || op == Op::SpecConstantTrue || op == Op::SpecConstantFalse;
}

class Specializer {
 public:
  Specializer(ir::Module& old, const Options& options)
      : old_(old),
        options_(options),
        freezes_(options.freeze_spec_constants || options.costs.flat),
        mapped_(old.globals.size()) {}

  ir::Module run() {
    new_.version = old_.version;
    new_.annotations = std::move(old_.annotations);
    new_.globals.reserve(old_.globals.size() + old_.globals.size() / 4);
    for (const Inst& inst : old_.preamble) new_.declare(inst.op, inst.operands(), inst.literals());
    new_.float_mode = old_.float_mode;
    new_.is_traced = old_.is_traced;
    for (const Value global : old_.global_values()) mapped_[global.index()] = copy(global);
    for (const auto& [operand, target] : forward_) *operand = map(target);

    remap(new_.preamble);
    remap(new_.annotations);
    new_.places = std::move(old_.places);
    for (ir::Place& place : new_.places) {
      for (Value* value : {&place.file, &place.scope, &place.inlined_at}) *value = map(*value);
      for (Value& value : place.debug_line) value = map(value);
    }
    for (ir::Function& function : old_.functions)
      remap(new_.add_function(map(function.id), std::move(function.code)).code);
    return std::move(new_);
  }

 private:
  Value map(Value value) const { return value.is_global() ? mapped_[value.index()] : value; }

  void remap(ir::Code& code) const {
    for (Inst& inst : code) {
      if (inst.type) inst.type = as_type(map(as_value(inst.type)));
      for (Value& operand : inst.operands()) operand = map(operand);
    }
  }

  std::optional<uint64_t> given(const std::map<uint32_t, std::string>& values, const Inst& old) const {
    const std::optional<ir::Words> id = new_.decoration(old, spv::Decoration::SpecId);
    const auto found = id ? values.find((*id)[0]) : values.end();
    if (found == values.end()) return std::nullopt;
    const ir::Shape shape = old_.shape(old.type);
    const std::optional<uint64_t> bits = parse_bits(found->second, shape);
    if (!bits)
      fail("specialization constant {} is {}, which '{}' is not", found->first,
           shape.kind == Kind::Bool ? "a Boolean"
                                    : format("a {}-bit {}", shape.bits,
                                             shape.kind == Kind::Float ? "float"
                                             : shape.is_signed         ? "signed integer"
                                                                       : "unsigned integer"),
           found->second);
    return bits;
  }

  Value copy_open_scalar(const Inst& old, Inst inst) {
    if (const auto bits = given(options_.specializations, old)) return new_.constant(inst.type, *bits);
    if (const auto bits = given(options_.new_defaults, old)) {
      const Inst& constant = new_[new_.constant(inst.type, *bits)];
      inst.op = constant.op == Op::Constant ? Op::SpecConstant
                : *bits != 0                ? Op::SpecConstantTrue
                                            : Op::SpecConstantFalse;
      inst.words = constant.words;
    }
    if (!freezes_ && new_.decoration(old, spv::Decoration::SpecId)) return new_.add_global(inst, {}, inst.literals());
    if (inst.op != Op::SpecConstant) return new_.constant(inst.type, inst.op == Op::SpecConstantTrue ? 1 : 0);
    return new_.intern({Op::Constant, inst.type, {}, inst.literals()});
  }

  bool are_operands_settled() const {
    return std::ranges::all_of(operands_, [&](Value operand) { return is_settled(new_, operand); });
  }

  /// None unless all operands are known by now.
  Value evaluate(const Inst& inst) {
    const Op op = ir::core_op(inst.literal(0));
    const Value result = evaluate_spec_operation(new_, {op, inst.type, operands_, inst.literals().subspan(1)});
    if (!result && options_.costs.flat)
      fail("the specialization constant operation {} is not supported here", name_of(op));
    if (!result || !has(inst.flags, ir::Flags::Decorated)) return result;
    Inst decorated = new_[result];  // It may be the built-in WorkgroupSize.
    decorated.flags = inst.flags;
    decorated.notes = inst.notes;
    return new_.add_global(decorated, decorated.operands(), decorated.literals());
  }

  /// Refuses a value that leaves an array with a length below 1.
  void check_length(const Inst& old_length, Value length) const {
    const std::optional<uint64_t> bits = new_.scalar_bits(length);
    if (!bits) return;
    const ir::Shape shape = new_.shape(new_[length].type);
    const int64_t count = ir::sign_extend(*bits, shape.bits);
    if (count > 0 || (count < 0 && !shape.is_signed)) return;
    if (const std::optional<ir::Words> id = new_.decoration(old_length, spv::Decoration::SpecId)) {
      const std::string name = new_.name(old_length);
      fail("specialization constant {}{} is the length of an array, and cannot be {}", id->front(),
           name.empty() ? "" : format(" ({})", name), count);
    }
    // Flat targets write no types, and check the sizes of the variables that are used.
    if (!options_.costs.flat) fail("the specialization constants give an array the length {}", count);
  }

  Value copy(Value global) {
    const Inst& old = old_[global];
    if (old.op == Op::Nop) return {};
    Inst inst = old;
    if (inst.type) inst.type = as_type(map(as_value(inst.type)));
    if (is_open_scalar(inst.op)) return copy_open_scalar(old, inst);

    operands_.clear();
    for (const Value operand : old.operands()) operands_.push_back(operand < global ? map(operand) : Value::global(0));
    const bool looks_forward = std::ranges::any_of(old.operands(), [&](Value operand) { return operand >= global; });
    if (inst.op == Op::SpecConstantComposite && are_operands_settled()) inst.op = Op::ConstantComposite;
    if (inst.op == Op::SpecConstantCompositeReplicateEXT && are_operands_settled())
      inst.op = Op::ConstantCompositeReplicateEXT;
    // Applications ship shaders whose default constants empty an array that is then unused, and drivers accept them.
    if (freezes_ && inst.op == Op::TypeArray && new_.scalar_bits(operands_[1]) == 0)
      operands_[1] = new_.uint_constant(1);
    if (inst.op == Op::TypeArray) check_length(old_[old.operand(1)], operands_[1]);
    const ir::Expression expression{inst.op, inst.type, operands_, inst.literals()};
    if (!looks_forward) check_types(new_, {}, expression);
    if (inst.op == Op::SpecConstantOp)
      if (const Value folded = evaluate(inst)) return folded;
    if (ir::is_shared(inst.op) && !has(inst.flags, ir::Flags::Decorated) && !looks_forward)
      return new_.intern(expression, inst.notes);

    const Value added = new_.add_global(inst, operands_, inst.literals());
    for (size_t index = 0; index < old.operand_count; ++index)
      if (old.operand(index) >= global)
        forward_.emplace_back(&new_.globals[added].operands()[index], old.operand(index));
    return added;
  }

  ir::Module& old_;
  const Options& options_;
  bool freezes_;
  ir::Module new_;
  std::vector<Value> mapped_, operands_;
  std::vector<std::pair<Value*, Value>> forward_;
};

void check_workgroup_sizes(const ir::Module& module) {
  for (const Inst& entry : module.preamble) {
    if (entry.op != Op::EntryPoint) continue;
    for (const Value size : analyses::workgroup_size_operands(module, entry.operand(0)))
      if (module.scalar_bits(size) == 0) fail("the specialization constants give the workgroup a size of 0");
  }
}

}  // namespace

void specialize(ir::Module& module, const Options& options) {
  const bool is_asked = options.freeze_spec_constants || options.costs.flat || !options.specializations.empty() ||
                        !options.new_defaults.empty();
  const auto is_open = [](const Inst& inst) {
    return is_open_scalar(inst.op) || inst.op == Op::SpecConstantOp || inst.op == Op::SpecConstantComposite;
  };
  if (!is_asked || std::ranges::none_of(module.globals, is_open)) return;
  module = Specializer(module, options).run();
  // A flat target checks the workgroup of the one entry point that it compiles.
  if (!options.costs.flat && !options.specializations.empty()) check_workgroup_sizes(module);
  // Lengths that were open could not be checked before.
  ir::check_sizes(module);
  for (const ir::Function& function : module.functions)
    for (const Inst& inst : function.code)
      if (inst.op == Op::CompositeExtract || inst.op == Op::CompositeInsert || inst.op == Op::CompositeConstruct)
        check_types(module, function.code, expression_of(inst));
}

}  // namespace tepui::passes
