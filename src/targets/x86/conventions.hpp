// Where emitted code finds things. rbx points to the cpu::Arguments, r15 to the thread's workspace, and rbp to the
// running subgroup's frame. cpu/workspace.hpp has the layout of the last two.
#pragma once

#include <cstddef>

#include "cpu/accesses.hpp"
#include "cpu/kernel.hpp"
#include "cpu/workspace.hpp"
#include "targets/x86/assembler.hpp"
#include "targets/x86/selected_code.hpp"

namespace tepui::x86 {

inline constexpr uint8_t kPointerBytes = 8;

/// The start of a workspace.
struct alignas(cpu::kWorkspaceAlignment) WorkspaceHeader {
  cpu::Progress progress;
  uint32_t callers_float_modes, float_modes;  ///< Values of MXCSR, which can only be loaded from memory.
  uint32_t bounce_element_bytes, bounce_stride;
  // These hold the lanes of an access that is made one lane at a time.
  alignas(kYmmBytes) uint32_t offsets[kLanes];
  std::byte elements[kLanes * cpu::kMaxElementBytes];
  std::byte comparators[kLanes * sizeof(uint64_t)];
  /// Stands in for elements that are partly out of range, with zeros for that part. It is filled a word at a time.
  std::byte bounce[kMaxSpan + kWordBytes];
};

constexpr Argument in_arguments(size_t offset, uint8_t bytes = kWordBytes) { return at(rbx, int64_t(offset), bytes); }
constexpr Argument in_workspace(size_t offset, uint8_t bytes = kWordBytes) { return at(r15, int64_t(offset), bytes); }
constexpr Argument in_frame(size_t offset, uint8_t bytes = kWordBytes) { return at(rbp, int64_t(offset), bytes); }
/// The word that is `index` words after `first`.
constexpr Argument word_at(Argument first, size_t index) { return first + int64_t(kWordBytes * index); }

inline constexpr Argument kScratch = ymm(kVectorRegisterCount);
inline constexpr Argument kXmmScratch = kScratch.sized(kXmmBytes);

inline constexpr Argument kGroupCounts = in_arguments(offsetof(cpu::Arguments, groups));
inline constexpr Argument kPushConstants = in_arguments(offsetof(cpu::Arguments, push_constants));
inline constexpr Argument kBufferTable = in_arguments(sizeof(cpu::Arguments), kPointerBytes);
inline constexpr Argument kGroupId = in_workspace(offsetof(WorkspaceHeader, progress.group));
inline constexpr Argument kFirstGroupFlag = in_workspace(offsetof(WorkspaceHeader, progress.is_first_group));
inline constexpr Argument kSubgroup = in_frame(offsetof(cpu::FrameHeader, subgroup));

inline constexpr Argument kOffsets = in_workspace(offsetof(WorkspaceHeader, offsets));
inline constexpr Argument kElements = in_workspace(offsetof(WorkspaceHeader, elements));
inline constexpr Argument kComparators = in_workspace(offsetof(WorkspaceHeader, comparators));
inline constexpr Argument kBounceBytes = in_workspace(offsetof(WorkspaceHeader, bounce_element_bytes));
inline constexpr Argument kBounceStride = in_workspace(offsetof(WorkspaceHeader, bounce_stride));

}  // namespace tepui::x86
