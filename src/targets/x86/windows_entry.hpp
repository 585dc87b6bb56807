// Generated code has the System V calling convention everywhere, so that it is the same bytes on every system. It calls
// nothing outside itself, and its frames are in the workspace, so Windows needs only another way in.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace tepui::x86 {

/// The code of a cpu::EntryPoint, behind an entry with the Windows x64 convention.
std::vector<uint8_t> with_windows_entry(std::span<const uint8_t> code);

}  // namespace tepui::x86
