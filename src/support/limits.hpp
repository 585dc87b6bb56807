// The limits on a shader that hold for every target. docs/limits.md lists them with each target's own.
//
// They are far above what real shaders bring. Their job is to turn a runaway input into a prompt error.
#pragma once

#include <cstdint>

namespace tepui::limits {

/// Of a shader's file, and of all that it includes together.
constexpr uint64_t kFileBytes = uint64_t{256} << 20;

// GLSL and HLSL
constexpr uint32_t kIncludeDepth = 200;
constexpr uint32_t kIncludes = 100'000;
constexpr uint32_t kBracketDepth = 4096;
/// About one for each name that comes from a macro, and for each token of a macro's arguments.
constexpr uint32_t kMacroSteps = 8'000'000;
/// A statement lies within the `if`, `else`, loop or `switch` that governs it, with or without braces.
constexpr uint32_t kStatementDepth = 4096;
constexpr uint32_t kCases = 16383;
/// That an initializer list, or a `const` without one, leaves out.
constexpr uint32_t kFilledScalars = 1 << 18;
/// Counting the members of members.
constexpr uint32_t kStructMembers = 1 << 18;
/// Of the preprocessed text.
constexpr uint32_t kTokens = 8'000'000;
/// Of the output of glslang whose control flow SPIRV-Tools checks along with the rest.
constexpr uint32_t kValidatedBlocks = 2000;

// Modules. The first three are SPIR-V's universal limits.
constexpr uint32_t kIdBound = 0x3fffff;
constexpr uint32_t kControlDepth = 1023;
constexpr uint32_t kTypeDepth = 255;
/// Of what is read. Joins that SPIR-V does not declare become constructs too.
constexpr uint32_t kConstructDepth = 4 * kControlDepth;
/// Once decoration groups are spelt out.
constexpr uint32_t kDecorations = 1 << 20;
/// In a value, or in a variable other than a buffer.
constexpr uint32_t kScalars = 1 << 22;
/// Of all shared variables, and of all local ones.
constexpr uint32_t kMemoryBytes = 16 << 20;
constexpr uint32_t kInlinedInstructions = 1'000'000;

// What runs lanes together: x86-64, gfx1030 and Vulkan devices
constexpr uint32_t kInvocations = 16384;
constexpr uint32_t kScalarOperations = 2'000'000;
constexpr uint32_t kScalarsInRegisters = 1 << 18;
/// How many descriptors an array with no size has in machine code.
constexpr uint32_t kUnsizedDescriptors = 1024;

}  // namespace tepui::limits
