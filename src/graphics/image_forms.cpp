#include "graphics/image_forms.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace tepui::graphics {

ImageType::ImageType(const ir::Module& module, ir::Type type) {
  constexpr uint32_t kUsedWithoutSampler = 2;
  const ir::Inst& inst = module[type];
  if (inst.op != ir::Op::TypeImage) fail("an Op{} is not an image", name_of(inst.op));
  texel = module.shape(as_type(inst.operand(0)));
  dim = spv::Dim(inst.literal(0));
  is_depth = inst.literal(1) == 1;
  is_arrayed = inst.literal(2) != 0;
  is_multisampled = inst.literal(3) != 0;
  is_storage = inst.literal(4) == kUsedWithoutSampler;
  format = inst.literal(5);
}

const ImageForm* image_form_of(ir::Op op) {
  using ir::Op;
  using enum ImageForm::Action;
  static constexpr ImageForm kForms[] = {
      {Op::ImageSampleImplicitLod, Sample, 2},
      {Op::ImageSampleExplicitLod, Sample, 2},
      {Op::ImageSampleDrefImplicitLod, Sample, 3, true},
      {Op::ImageSampleDrefExplicitLod, Sample, 3, true},
      {Op::ImageSampleProjImplicitLod, Sample, 2, false, true},
      {Op::ImageSampleProjExplicitLod, Sample, 2, false, true},
      {Op::ImageSampleProjDrefImplicitLod, Sample, 3, true, true},
      {Op::ImageSampleProjDrefExplicitLod, Sample, 3, true, true},
      {Op::ImageGather, Gather, 3},
      {Op::ImageDrefGather, Gather, 3, true},
      {Op::ImageQueryLod, QueryLod, 2},
      {Op::ImageFetch, Read, 2},
      {Op::ImageRead, Read, 2},
      {Op::ImageWrite, Write, 3},
      {Op::ImageQuerySize, Size, 1},
      {Op::ImageQuerySizeLod, Size, 2},
      {Op::ImageQueryLevels, Levels, 1},
      {Op::ImageQuerySamples, Samples, 1},
  };

  const ImageForm* found = std::ranges::find(kForms, op, &ImageForm::op);
  return found == std::end(kForms) ? nullptr : found;
}

ImageOperands::ImageOperands(const ir::Inst& inst, const ImageForm& form)
    : mask(inst.literal_count != 0 ? inst.literal(0) : 0) {
  using Mask = spv::ImageOperandsMask;
  size_t next = form.required_operands;
  const auto take = [&](Mask which) {
    if (!has_any(which)) return ir::Value();
    if (next >= inst.operand_count) fail("Op{} has too few operands", name_of(inst.op));
    return inst.operand(next++);
  };
  bias = take(Mask::Bias);
  lod = take(Mask::Lod);
  dx = take(Mask::Grad);
  dy = take(Mask::Grad);
  offset = take(Mask::ConstOffset | Mask::Offset);
  four_offsets = take(Mask::ConstOffsets);
  sample = take(Mask::Sample);
  min_lod = take(Mask::MinLod);
  if (has_any(Mask::Offsets)) four_offsets = inst.operands().back();
}

}  // namespace tepui::graphics
