// The part of check_types() for instructions that sample, read, write or query an image.
#pragma once

#include "ir/module.hpp"

namespace tepui::ir {

/// Its operands must be known to be values.
void check_image_use(const Module& module, const Code& code, const Expression& expression);

}  // namespace tepui::ir
