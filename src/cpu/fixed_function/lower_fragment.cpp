// Turns a fragment shader into a compute shader that shades one primitive covering the whole target. Linear.
//
// A workgroup is a square tile in Morton order, so every four lanes are a 2x2 quad and a subgroup is compact. Lanes
// outside the target are helpers.
#include "cpu/fixed_function/passes.hpp"
#include "cpu/stages/fragment_body.hpp"
#include "legalize/legalize.hpp"

namespace tepui::cpu {
namespace {

using ir::Op;
using ir::Value;
using spv::BuiltIn;

/// Bounds the work on an input's type. Devices allow about 32.
constexpr uint32_t kMaxInputLocations = 4096;

class FragmentLowering {
 public:
  FragmentLowering(ir::Module& module, uint32_t input_reach)
      : context_(module), module_(module), builder_(context_.builder), shader_(context_), input_reach_(input_reach) {}

  void run() {
    locate_pixel();
    stages::FragmentBody body(shader_, lane_, ~((pixel_[0] < size_[0]) & (pixel_[1] < size_[1])));
    for (const Value variable : shader_.inputs())
      if (const Value value = input_value(variable)) shader_.give_input(variable, value);
    shader_.open_outputs();
    body.copy([&](const ir::Inst& inst) { return interpolate(body, inst); });
    when(~body.is_helper(), [&] { write_pixel(); });
    builder_.emit(Op::Return, {}, {});
    shader_.finish(kTileSide * kTileSide);
  }

 private:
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

  void write_pixel() {
    Vector colour = vector_of({context_.real(0), context_.real(0), context_.real(0), context_.real(1)});
    for (const Value variable : shader_.outputs()) {
      if (decoration(variable, spv::Decoration::Location, 1) != 0 ||
          decoration(variable, spv::Decoration::Index, 0) != 0)
        continue;
      Value value = shader_.contents_of(variable);
      while (module_.element_count(builder_.type_of(value)) > 0 && builder_.shape_of(value).length == 0)
        value = builder_.extract(value, 0);
      const ir::Shape shape = builder_.shape_of(value);
      size_t component = decoration(variable, spv::Decoration::Component, 0);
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

  /// Every sample is at the centre, and the inputs are linear.
  Value interpolate(stages::FragmentBody& body, const ir::Inst& inst) {
    const Value given = context_.load(shader_.map(inst.operand(0)));
    if (inst.op != Op::InterpolateAtOffset) return given;
    const Vector centre = context_.split(given), offset = context_.split(shader_.map(inst.operand(1)));
    if (offset.size() != 2) fail("InterpolateAtOffset needs an offset of two components");
    return context_.join(inst.type, make_vector(centre.size(), [&](size_t i) {
                           return fma(body.difference(centre[i], stages::Axis::X), offset[0],
                                      fma(body.difference(centre[i], stages::Axis::Y), offset[1], centre[i]));
                         }));
  }

  Context context_;
  ir::Module& module_;
  ir::Builder& builder_;
  stages::StageShader shader_;
  const uint32_t input_reach_;
  Scalar lane_;
  Vector pixel_, size_;
  uint32_t locations_ = 0;
};

}  // namespace

void lower_fragment_stage(ir::Module& module, uint32_t input_reach) {
  legalize::guard_helper_writes(module, module.functions.front().code, {});
  FragmentLowering(module, input_reach).run();
}

}  // namespace tepui::cpu
