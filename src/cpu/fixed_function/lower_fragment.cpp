// Turns a fragment shader into a compute shader that shades a whole picture with no renderer, for objects that are
// compiled ahead of time and for the interpreter. Only the primitive and the target are its own: the body, the inputs
// and the outputs are handled as in the fragment stage. Linear.
//
// A workgroup is a square tile in Morton order, so every four lanes are a 2x2 quad and a subgroup is compact. Lanes
// outside the target are helpers.
#include "cpu/fixed_function/passes.hpp"
#include "cpu/stages/fragment_body.hpp"
#include "cpu/stages/varyings.hpp"
#include "legalize/legalize.hpp"

namespace tepui::cpu {
namespace {

using ir::Op;
using ir::Value;
using spv::BuiltIn;

class FragmentLowering {
 public:
  FragmentLowering(ir::Module& module, const PictureOptions& options)
      : context_(module), shader_(context_), options_(options) {}

  void run() {
    locate_pixel();
    stages::FragmentBody body(shader_, lane_, ~((pixel_[0] < size_[0]) & (pixel_[1] < size_[1])));
    shader_.identify(vector_of({pixel_[0], pixel_[1], context_.word(0)}));
    const stages::WordSource source = [&](const analyses::VaryingPart& part, stages::VaryingWord word) {
      return input_word(part, word);
    };
    for (const Value input : shader_.inputs())
      if (const Value contents = stages::assemble_input(context_, context_.module[input], source))
        shader_.give_input(input, contents);
    shader_.open_outputs();
    body.copy([&](const ir::Inst& inst) { return interpolate(body, inst); });
    when(~body.is_helper(), [&] { write_pixels(); });
    context_.builder.emit(Op::Return, {}, {});
    shader_.finish(kTileSide * kTileSide);
  }

 private:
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

  Scalar centre_along(size_t axis) const { return to_float(pixel_[axis]) + 0.5; }

  /// The u or the v of graphics::InputPlane.
  Scalar fraction_along(size_t axis) const {
    const Scalar fraction = centre_along(axis) / to_float(size_[axis]);
    return options_.input_reach == 0 ? fraction : (fraction - 0.5) * (2.0 * options_.input_reach);
  }

  Scalar varying(const analyses::VaryingPart& part, stages::VaryingWord word) {
    const graphics::InputPlane plane = stages::plane_in_picture(context_.module, part, word, options_.inputs);
    Scalar value = context_.word(plane.top_left);
    const float slopes[] = {plane.across, plane.down};
    for (size_t axis = 0; axis < std::size(slopes); ++axis) {
      if (slopes[axis] == 0) continue;
      const bool is_plain = slopes[axis] == 1 && value.constant() == 0;
      value = is_plain ? fraction_along(axis) : fma(fraction_along(axis), context_.real(slopes[axis]), as_float(value));
    }
    return value;
  }

  /// None for a built-in that compute shaders have too, or that the target will refuse.
  Scalar input_word(const analyses::VaryingPart& part, stages::VaryingWord word) {
    switch (word.built_in) {
      case BuiltIn::Max: return varying(part, word);
      case BuiltIn::FragCoord:
        return word.index < 2 ? centre_along(word.index) : context_.real(word.index == 3 ? 1 : 0);
      case BuiltIn::FrontFacing:
      case BuiltIn::SampleMask: return context_.word(1);
      case BuiltIn::PointCoord:
      case BuiltIn::SamplePosition: return context_.real(0.5F);
      case BuiltIn::SampleId:
      case BuiltIn::PrimitiveId:
      case BuiltIn::Layer:
      case BuiltIn::ViewIndex:
      case BuiltIn::ViewportIndex:
      case BuiltIn::ClipDistance:
      case BuiltIn::CullDistance: return context_.word(0);
      default: return {};
    }
  }

  void write_pixels() {
    std::vector<Vector> colours;
    for (const graphics::TexelFormat format : options_.formats) {
      const graphics::Texel background = graphics::background_of(format);
      colours.push_back(make_vector(background.size(), [&](size_t i) { return context_.word(background[i]); }));
    }
    Scalar is_covered = context_.scalars.truth(true);
    const auto keep = [&](const analyses::VaryingPart& part, stages::VaryingWord word, Scalar bits) {
      if (word.built_in == BuiltIn::SampleMask && word.index == 0) is_covered = equal(bits & 1, 1);
      if (word.built_in != BuiltIn::Max || word.location() >= colours.size() || part.blend_index != 0) return;
      const ir::Shape shape = context_.module.shape(part.type);
      if (shape.kind == ir::Kind::Int && !layout_of(options_.formats[word.location()]).is_integer())
        bits = context_.scalars.emit(shape.is_signed ? Op::ConvertSToF : Op::ConvertUToF, context_.scalars.float_type,
                                     {bits});
      colours[word.location()][word.component()] = bits;
    };
    stages::for_each_output_word(shader_, keep);
    const BufferView pixels{.binding = graphics::kPixelsBinding,
                            .element = context_.module.vector_type(context_.scalars.float_type, 4),
                            .read_only = false};
    when(is_covered, [&] {
      for (uint32_t location = 0; location < colours.size(); ++location) {
        const Scalar row = size_[1] * location + pixel_[1];
        context_.store(context_.pointer(pixels, row * size_[0] + pixel_[0]),
                       context_.join(pixels.element, colours[location]));
      }
    });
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
  stages::StageShader shader_;
  const PictureOptions& options_;
  Scalar lane_;
  Vector pixel_, size_;
};

}  // namespace

void lower_to_picture(ir::Module& module, const PictureOptions& options) {
  legalize::guard_helper_writes(module, module.functions.front().code, {});
  FragmentLowering(module, options).run();
}

}  // namespace tepui::cpu
