// Where the buffers are bound that lowering adds to a shader. Compiled objects name these numbers, so they stay.
#pragma once

#include <cstdint>

namespace tepui::graphics {

inline constexpr uint32_t kReservedSet = 0x7fffffff;

enum ReservedBinding : uint32_t {
  kDescriptorsBinding,    ///< An array of Descriptor.
  kPixelsBinding,         ///< Four words for each pixel, by location and row. A discarded pixel is not written.
  kTargetSizeBinding,     ///< Two words: width and height.
  kPrintedBinding,        ///< A count of records, which starts at 0, and then the records.
  kFaultBinding,          ///< For checked code: a cpu::Fault.
  kStopBinding,           ///< For checked code: the flag that stops the dispatch.
  kAddressedBinding,      ///< For checked code: a sorted array of cpu::AddressRange.
  kOutsideImageBinding,   ///< Empty. Checked code stores here to report a texel outside its image.
  kInvocationsBinding,    ///< For a checked stage of a draw: a cpu::StageInvocations.
  kFirstStageBinding,     ///< Those of cpu/stages/bindings.hpp.
  kFirstSetBinding = 64,  ///< The memory of descriptor set 0. Those of the other sets follow.
};

}  // namespace tepui::graphics
