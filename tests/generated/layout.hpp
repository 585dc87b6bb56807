// Where a buffer's scalars lie, worked out from the rules of GLSL and not from the compiler's decorations.
#pragma once

#include "generated/program.hpp"

namespace tepui::generated {

struct Field {
  Scalar scalar;
  uint32_t offset;
};

struct Placement {
  std::vector<Field> fields;  ///< In the order of the type's scalars.
  uint32_t bytes = 0;
  uint32_t alignment = 1;
};

Placement place_scalars(const Type& type, Layout layout);

}  // namespace tepui::generated
