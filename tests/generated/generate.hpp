#pragma once

#include "generated/program.hpp"

namespace tepui::generated {

/// A random program that has one defined result for each of kSubgroupSizes.
Program generate(uint32_t seed);

}  // namespace tepui::generated
