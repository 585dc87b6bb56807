// Takes SPIR-V's image types and image instructions apart, for the targets that lower them.
#pragma once

#include "ir/module.hpp"

namespace tepui::graphics {

/// What an OpTypeImage says.
struct ImageType {
  /// Fails for any other type.
  ImageType(const ir::Module& module, ir::Type type);

  ir::Shape texel;
  spv::Dim dim;
  bool is_depth, is_arrayed, is_multisampled, is_storage;
  uint32_t format;  ///< The spv::ImageFormat.
};

/// What an instruction that samples, accesses or queries an image does.
struct ImageForm {
  enum class Action : uint8_t { Sample, Gather, QueryLod, Read, Write, Size, Levels, Samples };

  ir::Op op;
  Action action;
  uint8_t required_operands;  ///< The optional ones follow these.
  bool compares = false, projects = false;
};

/// Null for any other instruction, the sparse ones included.
const ImageForm* image_form_of(ir::Op op);

/// An instruction's optional operands. Those that it lacks are none.
struct ImageOperands {
  ImageOperands() = default;
  ImageOperands(const ir::Inst& inst, const ImageForm& form);

  bool has_any(spv::ImageOperandsMask which) const { return (mask & static_cast<uint32_t>(which)) != 0; }

  uint32_t mask = 0;
  ir::Value bias, lod, dx, dy;
  ir::Value offset;        ///< ConstOffset or Offset.
  ir::Value four_offsets;  ///< ConstOffsets or Offsets.
  ir::Value sample, min_lod;
};

}  // namespace tepui::graphics
