#pragma once

#include "generated/draft.hpp"

namespace tepui::generated {

/// Gives a program its private variables and its functions. Some of their convergent operations may be undefined.
void add_code(Draft& draft);

}  // namespace tepui::generated
