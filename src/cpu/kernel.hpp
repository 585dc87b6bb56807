// A compiled shader, and how to call it. c_header.hpp says the same in C.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "cpu/address_table.hpp"
#include "cpu/faults.hpp"
#include "wave/interface.hpp"

namespace tepui::cpu {

inline constexpr uint32_t kMaxPushConstantBytes = 512;
inline constexpr uint64_t kMaxBufferBytes = 0xffffff00;  ///< Offsets have 32 bits, and checks add a little to them.
inline constexpr uint32_t kWorkspaceAlignment = 64;

struct BufferEntry {
  void* data = nullptr;
  uint64_t size = 0;
};

/// One for a dispatch. The buffer table follows it in memory: see address_table.hpp for its order.
struct Arguments {
  uint32_t groups[3] = {};
  uint32_t stop = 0;  ///< Set from another thread, it makes the kernel return at its next loop iteration or workgroup.
  uint32_t address_count = 0;
  uint32_t base[3] = {};  ///< The ID of the first workgroup.
  std::byte push_constants[kMaxPushConstantBytes] = {};
};

/// An array of entries can hold the arguments and then their table, which starts at this index.
inline constexpr size_t kEntriesBeforeTable = sizeof(Arguments) / sizeof(BufferEntry);
static_assert(sizeof(Arguments) % sizeof(BufferEntry) == 0);

/// Runs `count` workgroups from the one numbered `first`, x fastest. Each thread needs its own workspace.
using EntryPoint = void (*)(const Arguments* arguments, void* workspace, uint64_t first, uint64_t count);

// For a function that calls an EntryPoint, which has no type signature before it for the sanitizer to read.
#ifdef __GNUC__
#define TEPUI_CALLS_GENERATED_CODE __attribute__((no_sanitize("undefined")))
#else
#define TEPUI_CALLS_GENERATED_CODE
#endif

/// A part of a string.
struct TextRange {
  size_t begin = 0, end = 0;
};

struct Kernel {
  std::vector<uint8_t> code;  ///< Position-independent, with the entry point first and the constants last.
  std::string assembly;       ///< Empty unless it was asked for.
  std::vector<TextRange> instruction_texts;  ///< The part of the assembly that each machine instruction made.
  wave::Interface interface;
  std::vector<CheckedSite> checked_sites;  ///< Only in checked code.
  size_t workspace_size = 0;
  bool only_accumulates = false;  ///< See accumulation.hpp.
  uint32_t instructions = 0, spills = 0, copies = 0;
};

}  // namespace tepui::cpu
