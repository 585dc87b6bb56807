// Where the decorations of a buffer's types put its parts, in bytes.
#pragma once

#include "ir/module.hpp"

namespace tepui::ir {

struct MemberLayout {
  uint32_t offset = 0;
  /// Between the columns, or the rows, of the matrices in the member. 0 where they are adjacent scalars.
  uint32_t column_stride = 0, row_stride = 0;
};

inline MemberLayout member_layout(const Module& module, Type structure, uint32_t index) {
  const auto decoration = [&](spv::Decoration which) { return module.member_decoration(structure, index, which); };
  const std::optional<Words> offset = decoration(spv::Decoration::Offset);
  if (!offset) fail("a member of a block has no Offset");
  MemberLayout layout = {offset->front()};
  if (module.shape(module.element_type(structure, index)).length != 0) return layout;
  if (const std::optional<Words> stride = decoration(spv::Decoration::MatrixStride))
    (decoration(spv::Decoration::RowMajor) ? layout.row_stride : layout.column_stride) = stride->front();
  return layout;
}

inline uint32_t array_stride(const Module& module, Type array) {
  const std::optional<Words> stride = module.decoration(module[array], spv::Decoration::ArrayStride);
  if (!stride) fail("an array in a block has no ArrayStride");
  return stride->front();
}

}  // namespace tepui::ir
