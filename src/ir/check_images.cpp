#include "ir/check_images.hpp"

#include "ir/memory.hpp"

namespace tepui::ir {
namespace {

class ImageChecker {
 public:
  ImageChecker(const Module& module, const Code& code, const Expression& use)
      : module_(module), code_(code), use_(use), name_(name_of(use.op)) {}

  void check() {
    const bool samples = (says("Sample") && use_.op != Op::ImageQuerySamples) || says("Gather") || says("QueryLod");
    Type image = operand_type(next_++);
    if (use_.op == Op::ImageTexelPointer) image = module_.pointee(image);
    if (!image || module_[image].op != (samples ? Op::TypeSampledImage : Op::TypeImage))
      refuse(samples ? "it needs a sampled image" : "it needs an image");
    image_ = &module_[samples ? as_type(module_[image].operand(0)) : image];
    if (says("Query") && !samples) return check_query();

    // Where it is not sampled, a cube's third component counts faces and layers together.
    const bool has_layer = is_arrayed() && !says("QueryLod") && (samples || dim() != spv::Dim::Cube);
    take("coordinate", samples ? Kind::Float : Kind::Int, axes() + has_layer + says("Proj"), 4);
    if (says("Dref")) take("reference", Kind::Float);
    if (says("Gather") && !says("Dref")) take("component", Kind::Int);
    if (use_.op == Op::ImageTexelPointer) take("sample", Kind::Int);
    if (use_.op == Op::ImageWrite) take("texel", texel_kind(), 1, 4);
    if (!use_.literals.empty()) take_options(use_.literals[0], samples);
    check_result();
  }

 private:
  enum Literal : uint8_t { kDim, kDepth, kArrayed };

  [[noreturn]] void refuse(std::string_view why) const { fail("{}: {}", name_, why); }
  bool says(std::string_view word) const { return name_.find(word) != std::string_view::npos; }
  Type operand_type(size_t index) const { return definition(module_, code_, use_.operands[index]).type; }

  spv::Dim dim() const { return spv::Dim(image_->literal(kDim)); }
  bool is_arrayed() const { return image_->literal(kArrayed) != 0; }
  Kind texel_kind() const { return module_.shape(as_type(image_->operand(0))).kind; }
  uint32_t axes() const {
    if (dim() == spv::Dim::Dim1D || dim() == spv::Dim::Buffer) return 1;
    return dim() == spv::Dim::Dim3D || dim() == spv::Dim::Cube ? 3 : 2;
  }

  void require_shape(std::string_view what, Type type, Kind kind, uint32_t least, uint32_t most) const {
    const Shape shape = module_.shape(type);
    if (shape.kind != kind || shape.length < least || shape.length > most)
      fail("{}: its {} has the wrong type", name_, what);
  }

  void take(std::string_view what, Kind kind, uint32_t least = 1, uint32_t most = 1) {
    require_shape(what, operand_type(next_++), kind, least, most);
  }

  void take_four_offsets() {
    const Type array = operand_type(next_++);
    if (!says("Gather") || module_[array].op != Op::TypeArray || module_.element_count(array) != 4)
      refuse("only a gather takes offsets, and it takes four");
    require_shape("offset", module_.element_type(array, 0), Kind::Int, 2, 2);
  }

  /// The grammar has made sure that there are operands for the mask's bits.
  void take_options(uint32_t mask, bool samples) {
    using Option = spv::ImageOperandsMask;
    const auto given = [&](Option option) { return (mask & static_cast<uint32_t>(option)) != 0; };
    if (given(Option::Bias) + given(Option::Lod) + given(Option::Grad) > 1 ||
        given(Option::ConstOffset) + given(Option::Offset) + given(Option::ConstOffsets) > 1 ||
        (given(Option::Grad) && !says("ExplicitLod")) || (given(Option::MinLod) && (given(Option::Lod) || !samples)))
      refuse("its image operands do not go together");
    if (given(Option::Bias)) take("bias", Kind::Float);
    if (given(Option::Lod)) take("level", samples ? Kind::Float : Kind::Int);
    for (int axis = 0; axis < 2 && given(Option::Grad); ++axis) take("gradient", Kind::Float, axes(), 4);
    if (given(Option::ConstOffset | Option::Offset)) take("offset", Kind::Int, axes(), axes());
    if (given(Option::ConstOffsets)) take_four_offsets();
    if (given(Option::Sample)) take("sample", Kind::Int);
    if (given(Option::MinLod)) take("least level", Kind::Float);
    if (given(Option::MakeTexelAvailable)) take("scope", Kind::Int);
    if (given(Option::MakeTexelVisible)) take("scope", Kind::Int);
    if (given(Option::Offsets)) take_four_offsets();
  }

  void check_query() {
    if (use_.op == Op::ImageQuerySizeLod) take("level", Kind::Int);
    const uint32_t length = !says("Size") ? 1 : (dim() == spv::Dim::Cube ? 2 : axes()) + is_arrayed();
    require_shape("result", use_.type, Kind::Int, length, length);
  }

  void check_result() const {
    if (use_.op == Op::ImageWrite || says("Sparse")) return;
    if (use_.op == Op::ImageTexelPointer) {
      if (!module_.is_pointer(use_.type)) refuse("its result is not a pointer");
    } else if (use_.op == Op::ImageQueryLod) {
      require_shape("result", use_.type, Kind::Float, 2, 2);
    } else {
      require_shape("result", use_.type, texel_kind(), 1, says("SampleDref") || says("ProjDref") ? 1 : 4);
    }
  }

  const Module& module_;
  const Code& code_;
  const Expression& use_;
  std::string_view name_;
  const Inst* image_ = nullptr;  // its type
  size_t next_ = 0;              // operand
};

}  // namespace

void check_image_use(const Module& module, const Code& code, const Expression& expression) {
  ImageChecker(module, code, expression).check();
}

}  // namespace tepui::ir
