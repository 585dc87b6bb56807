// Where the buffers are bound that lowering adds to a shader. Compiled objects name these numbers, so they stay.
#pragma once

#include <cstdint>

namespace tepui::graphics {

inline constexpr uint32_t kReservedSet = 0x7fffffff;

enum ReservedBinding : uint32_t {
  kDescriptorsBinding,  ///< An array of Descriptor.
  kPixelsBinding,       ///< Four floats for each pixel, row by row. A discarded pixel is not written.
  kTargetSizeBinding,   ///< Two words: width and height.
  kPrintedBinding,      ///< A count of records, which starts at 0, and then the records.
};

}  // namespace tepui::graphics
