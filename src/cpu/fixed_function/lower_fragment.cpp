// Turns a fragment shader into a compute shader that shades one primitive covering the whole target. Linear.
//
// A workgroup is a square tile in Morton order, so every four lanes are a 2x2 quad and a subgroup is compact. Inputs
// and outputs become local variables, and derivatives become quad operations. Lanes outside the target, and demoted
// ones, are helpers: they go on computing, but write nothing that others can see. A discarded lane stops.
#include <algorithm>
#include <map>

#include "cpu/fixed_function/passes.hpp"
#include "graphics/derivatives.hpp"
#include "ir/memory.hpp"
#include "legalize/legalize.hpp"

namespace tepui::cpu {
namespace {

using ir::Op;
using ir::Value;
using spv::BuiltIn;
using spv::StorageClass;

/// Bounds the work on an input's type. Devices allow about 32.
constexpr uint32_t kMaxInputLocations = 4096;

class FragmentLowering {
 public:
  FragmentLowering(ir::Module& module, uint32_t input_reach)
      : context_(module),
        module_(module),
        builder_(context_.builder),
        source_(context_.source),
        input_reach_(input_reach) {}

  void run() {
    locate_pixel();
    replace_variables();
    body_ = builder_.begin_scope();
    while (const Value at = context_.rewriter.next()) lower(at);
    builder_.end();
    if (builder_.reachable()) {
      when(~is_helper(), [&] { write_pixel(); });
      builder_.emit(Op::Return, {}, {});
    }
    context_.finish();
    make_compute_entry_point();
  }

 private:
  Value add_local(Value initial) {
    const Value variable =
        builder_.emit(Op::Variable, module_.pointer_type(StorageClass::Function, builder_.type_of(initial)), {},
                      {static_cast<uint32_t>(StorageClass::Function)});
    context_.store(variable, initial);
    return variable;
  }

  Scalar is_helper() { return context_.scalar(context_.load(helper_)); }

  uint32_t decoration(Value variable, spv::Decoration which, uint32_t otherwise) const {
    const std::optional<ir::Words> words = module_.decoration(module_[variable], which);
    return words ? words->front() : otherwise;
  }

  void locate_pixel() {
    lane_ = context_.built_in(BuiltIn::LocalInvocationIndex, 1)[0];
    const Vector tile = context_.built_in(BuiltIn::WorkgroupId, 3);
    size_ = context_.split(context_.load(context_.pointer(
        {.binding = graphics::kTargetSizeBinding, .element = context_.words_type(2)}, context_.word(0))));
    static_assert(kTileSide == 8);
    pixel_ = make_vector(2, [&](size_t axis) {
      const Scalar bits = lane_ >> static_cast<double>(axis);
      return tile[axis] * kTileSide + ((bits & 1) | (bits >> 1 & 2) | (bits >> 2 & 4));
    });
    helper_ = add_local((~((pixel_[0] < size_[0]) & (pixel_[1] < size_[1]))).value());
  }

  // Inputs and outputs.

  /// What a flat input holds.
  Vector at_first_vertex() {
    return vector_of({context_.real(0), context_.real(0), context_.real(0), context_.real(1)});
  }

  Scalar smooth_input(Scalar position, size_t axis) const {
    const Scalar fraction = position / to_float(size_[axis]);
    return input_reach_ == 0 ? fraction : (fraction - 0.5) * (2.0 * input_reach_);
  }

  /// A value of `type` in which each location holds `floats` or `integer`, starting from `first_component`.
  Value fill(ir::Type type, const Vector& floats, uint32_t integer, uint32_t first_component) {
    if (++locations_ > kMaxInputLocations) fail("the inputs take more than {} locations", kMaxInputLocations);
    const ir::Shape shape = module_.shape(type);
    if (shape.kind == ir::Kind::Float)
      return context_.join(type,
                           make_vector(shape.length, [&](size_t i) { return floats[(first_component + i) % 4]; }));
    if (shape.length > 0) return module_.constant(type, integer);
    std::vector<Value> elements;
    for (uint32_t i = 0; i < module_.element_count(type); ++i) {
      const bool is_flat = module_.member_decoration(type, i, spv::Decoration::Flat).has_value();
      elements.push_back(
          fill(module_.element_type(type, i), is_flat ? at_first_vertex() : floats, integer, first_component));
    }
    if (elements.empty()) fail("an input has a type that is not supported");
    return builder_.emit(Op::CompositeConstruct, type, elements);
  }

  /// None for a built-in that compute shaders have too, or that the target will refuse.
  Value input_value(Value variable) {
    const ir::Type type = module_.pointee(module_[variable].type);
    const Scalar zero = context_.real(0), half = context_.real(0.5F), one = context_.real(1);
    const Scalar x = to_float(pixel_[0]) + half, y = to_float(pixel_[1]) + half;
    switch (BuiltIn(decoration(variable, spv::Decoration::BuiltIn, static_cast<uint32_t>(BuiltIn::Max)))) {
      case BuiltIn::Max:
        return fill(type,
                    module_.decoration(module_[variable], spv::Decoration::Flat)
                        ? at_first_vertex()
                        : vector_of({smooth_input(x, 0), smooth_input(y, 1), zero, one}),
                    0, decoration(variable, spv::Decoration::Component, 0));
      case BuiltIn::FragCoord: return fill(type, vector_of({x, y, zero, one}), 0, 0);
      case BuiltIn::FrontFacing:
      case BuiltIn::SampleMask:
      case BuiltIn::PointCoord:
      case BuiltIn::SamplePosition: return fill(type, vector_of({half, half, half, half}), 1, 0);
      case BuiltIn::SampleId:
      case BuiltIn::PrimitiveId:
      case BuiltIn::Layer:
      case BuiltIn::ViewIndex:
      case BuiltIn::ViewportIndex:
      case BuiltIn::ClipDistance:
      case BuiltIn::CullDistance: return module_.null_constant(type);
      default: return {};
    }
  }

  Value replacement_for(Value variable) {
    const ir::Inst& inst = module_[variable];
    const StorageClass storage = module_.storage_class(inst.type);
    if (storage == StorageClass::Output) {
      const Value local =
          add_local(inst.operand_count > 0 ? inst.operand(0) : module_.null_constant(module_.pointee(inst.type)));
      if (decoration(variable, spv::Decoration::Location, 1) == 0 &&
          decoration(variable, spv::Decoration::Index, 0) == 0)
        colours_.emplace_back(local, decoration(variable, spv::Decoration::Component, 0));
      return local;
    }
    if (storage != StorageClass::Input) return variable;
    if (BuiltIn(decoration(variable, spv::Decoration::BuiltIn, 0)) == BuiltIn::HelperInvocation) return helper_;
    const Value value = input_value(variable);
    return value ? add_local(value) : variable;
  }

  void replace_variables() {
    for (const ir::Inst& inst : source_)
      for (const Value operand : inst.operands())
        if (inst.op != Op::DebugInfo && operand.is_global() && module_[operand].op == Op::Variable &&
            !replacements_.contains(operand))
          replacements_[operand] = replacement_for(operand);
  }

  void write_pixel() {
    Vector colour = vector_of({context_.real(0), context_.real(0), context_.real(0), context_.real(1)});
    for (const auto& [local, first_component] : colours_) {
      Value value = context_.load(local);
      while (module_.element_count(builder_.type_of(value)) > 0 && builder_.shape_of(value).length == 0)
        value = builder_.extract(value, 0);
      const ir::Shape shape = builder_.shape_of(value);
      size_t component = first_component;
      for (const Scalar part : context_.split(value))
        colour[component++ % 4] = shape.kind == ir::Kind::Float
                                      ? part
                                      : context_.scalars.emit(shape.is_signed ? Op::ConvertSToF : Op::ConvertUToF,
                                                              context_.scalars.float_type, {part});
    }
    const BufferView pixels{.binding = graphics::kPixelsBinding,
                            .element = module_.vector_type(context_.scalars.float_type, 4),
                            .read_only = false};
    context_.store(context_.pointer(pixels, pixel_[1] * size_[0] + pixel_[0]), context_.join(pixels.element, colour));
  }

  // Instructions.

  Value map(Value old) const {
    const auto replaced = old.is_global() ? replacements_.find(old) : replacements_.end();
    return replaced != replacements_.end() ? replaced->second : context_.rewriter.map(old);
  }

  /// `step` is 1 along x and 2 along y, which is also how far apart the lanes are.
  Scalar difference(Scalar x, uint32_t step, bool is_fine) {
    const Scalar subgroup = context_.word(static_cast<uint32_t>(spv::Scope::Subgroup));
    auto across = [&](Op op, uint32_t which) {
      return context_.scalars.emit(op, x.type(), {subgroup, x, context_.word(which)});
    };
    if (!is_fine) return across(Op::GroupNonUniformQuadBroadcast, step) - across(Op::GroupNonUniformQuadBroadcast, 0);
    const Scalar to_neighbour = across(Op::GroupNonUniformQuadSwap, step - 1) - x;
    return as_float(as_word(to_neighbour) ^ ((lane_ & step) << (32 - step)));
  }

  Value differentiate(const ir::Inst& inst, const graphics::Derivative& kind) {
    const Vector given = context_.split(map(inst.operand(0)));
    return context_.join(inst.type, make_vector(given.size(), [&](size_t i) {
                           if (!kind.along_x || !kind.along_y)
                             return difference(given[i], kind.along_x ? 1 : 2, kind.is_fine);
                           return abs(difference(given[i], 1, kind.is_fine)) +
                                  abs(difference(given[i], 2, kind.is_fine));
                         }));
  }

  Value interpolate_at_offset(const ir::Inst& inst) {
    const Vector centre = context_.split(context_.load(map(inst.operand(0)))),
                 offset = context_.split(map(inst.operand(1)));
    if (offset.size() != 2) fail("InterpolateAtOffset needs an offset of two components");
    return context_.join(inst.type, make_vector(centre.size(), [&](size_t i) {
                           return fma(difference(centre[i], 1, true), offset[0],
                                      fma(difference(centre[i], 2, true), offset[1], centre[i]));
                         }));
  }

  /// Copies an instruction that may use a replaced variable, or a pointer into one.
  Value copy(const ir::Inst& inst) {
    operands_.clear();
    for (const Value operand : inst.operands()) operands_.push_back(map(operand));
    ir::Type type = inst.type;
    if (type && module_.is_pointer(type) && (ir::is_access_chain(inst.op) || inst.op == Op::CopyObject) &&
        module_.storage_class(builder_.type_of(operands_[0])) == StorageClass::Function)
      type = module_.pointer_type(StorageClass::Function, module_.pointee(type));
    return builder_.emit({inst.op, type, operands_, inst.literals(), inst.flags}, inst.notes);
  }

  void lower(Value at) {
    const ir::Inst& inst = source_[at];
    auto bind = [&](Value value) { context_.rewriter.bind(at, value); };
    if (is(inst.op, ir::Trait::Control)) return context_.rewriter.copy(at);
    if (const graphics::Derivative* kind = graphics::derivative_of(inst.op)) return bind(differentiate(inst, *kind));
    switch (inst.op) {
      case Op::Kill:
      case Op::TerminateInvocation: context_.store(helper_, module_.bool_constant(true)); [[fallthrough]];
      case Op::Return: return builder_.exit(body_);
      case Op::DemoteToHelperInvocation: return context_.store(helper_, module_.bool_constant(true));
      case Op::IsHelperInvocationEXT: return bind(is_helper().value());
      case Op::InterpolateAtCentroid:
      case Op::InterpolateAtSample: return bind(context_.load(map(inst.operand(0))));
      case Op::InterpolateAtOffset: return bind(interpolate_at_offset(inst));
      case Op::BeginInvocationInterlockEXT:  // No two invocations share a pixel.
      case Op::EndInvocationInterlockEXT:
      case Op::DebugInfo: return;
      default: return bind(copy(inst));
    }
  }

  /// Of the execution modes, only those about floats still mean anything.
  void make_compute_entry_point() {
    ir::Code preamble;
    for (const ir::Inst& inst : module_.preamble) {
      if (inst.op == Op::ExecutionMode && (spv::ExecutionMode(inst.literal(0)) < spv::ExecutionMode::DenormPreserve ||
                                           spv::ExecutionMode(inst.literal(0)) > spv::ExecutionMode::RoundingModeRTZ))
        continue;
      const Value added = preamble.add(inst, inst.operands(), inst.literals());
      if (inst.op == Op::EntryPoint)
        preamble[added].literals()[0] = static_cast<uint32_t>(spv::ExecutionModel::GLCompute);
    }
    module_.preamble = std::move(preamble);
    module_.declare(Op::ExecutionMode, {module_.functions.front().id},
                    {static_cast<uint32_t>(spv::ExecutionMode::LocalSize), kTileSide * kTileSide, 1, 1});
  }

  Context context_;
  ir::Module& module_;
  ir::Builder& builder_;
  const ir::Code& source_;
  const uint32_t input_reach_;
  Scalar lane_;
  Vector pixel_, size_;
  Value helper_;
  ir::Label body_;
  std::map<Value, Value> replacements_;
  std::vector<std::pair<Value, uint32_t>> colours_;  ///< The outputs at location 0, and their first components.
  std::vector<Value> operands_;
  uint32_t locations_ = 0;
};

}  // namespace

void lower_fragment_stage(ir::Module& module, uint32_t input_reach) {
  legalize::guard_helper_writes(module, module.functions.front().code, {});
  FragmentLowering(module, input_reach).run();
}

}  // namespace tepui::cpu
