// SPIR-V's enumerants that Debian 12's headers do not have yet.
#pragma once

#include <spirv/unified1/spirv.hpp11>

namespace tepui::ir::newer {

inline constexpr auto kQuadControl = spv::Capability(5087);
inline constexpr auto kCooperativeMatrix = spv::Capability(6022);
inline constexpr auto kFloatControls2 = spv::Capability(6029);

inline constexpr auto kRequireFullQuads = spv::ExecutionMode(5089);
inline constexpr auto kMaximallyReconverges = spv::ExecutionMode(6023);
inline constexpr auto kFastMathDefault = spv::ExecutionMode(6028);

}  // namespace tepui::ir::newer
