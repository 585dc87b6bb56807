// Selects the accesses to images and texel buffers. Lowering has chosen the instruction and put its addresses in order.
// What is left is to gather the operands, and to load only the components that are used.
#pragma once

#include "targets/rdna/selection/memory.hpp"

namespace tepui::rdna::selection {

class ImageSelector {
 public:
  ImageSelector(const Survey& survey, Writer& writer, Values& values, Arguments& arguments, MemorySelector& memory)
      : survey_(survey), writer_(writer), values_(values), arguments_(arguments), memory_(memory) {}

  /// Selects an Intrinsic::Image.
  Source access(Value at);
  /// Gives a component of what such an access has loaded.
  Source component(Value texel, uint32_t index) const { return texels_.at(texel.index())[index]; }

 private:
  using Sources = FixedVector<Source, 3 + kMaxScatteredAddresses>;

  Sources sources_of(const Inst& inst);
  uint32_t components_of(Value at) const;

  const Survey& survey_;
  Writer& writer_;
  Values& values_;
  Arguments& arguments_;
  MemorySelector& memory_;
  std::unordered_map<uint32_t, std::array<Source, 4>> texels_;  ///< By the position of the access.
};

}  // namespace tepui::rdna::selection
