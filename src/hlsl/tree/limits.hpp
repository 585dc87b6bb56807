// The limits on HLSL after preprocessing. They are far above what real shaders bring, and docs/limits.md lists them.
#pragma once

#include <cstdint>

namespace tepui::hlsl::limits {

/// Of statements, declarations and expressions together. Each operator of a chain such as `a + b + c` is a level.
constexpr uint32_t kNesting = 4096;
/// Of structs, arrays and objects' elements.
constexpr uint32_t kTypeNesting = 200;
/// Of instantiations that need one another.
constexpr uint32_t kTemplateDepth = 512;
/// The expressions, statements and declarations of all instantiations, and of all uses of default arguments.
constexpr uint32_t kTemplateSteps = 1'000'000;
/// Of functions with one name, and of specializations of one template.
constexpr uint32_t kOverloads = 1024;
/// Of the structs that one inherits from, directly or not.
constexpr uint32_t kBases = 256;
/// Of a struct, counting the members of members.
constexpr uint32_t kStructMembers = 1 << 18;
/// Of the scalars in a value that a list or a cast makes.
constexpr uint32_t kLeaves = 1 << 20;
constexpr uint32_t kCases = 16383;

}  // namespace tepui::hlsl::limits
