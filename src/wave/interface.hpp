// What a lowered shader expects of the machine that runs it: its shape, and where its memory is.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace tepui::wave {

enum class Space : uint8_t {
  Buffer,        ///< An operand picks the buffer, whose size is known only at run time.
  Global,        ///< That operand is a 64-bit address. Only for a target that lowers device addresses itself.
  Window,        ///< That operand is the high word of an address, and the offset is its low word. Nothing is checked.
  PushConstant,  ///< Read-only.
  Table,         ///< Read-only: Interface::tables.
  Shared,        ///< One copy for each workgroup.
  Private,       ///< One copy for each invocation. Offsets count in units of Layout::private_word_stride a word.
};

/// The bytes that an access must stay within. Those of Shared and Private are followed by a spare word, where a target
/// can send the stores that it drops.
struct Region {
  Space space = Space::Buffer;
  uint32_t offset = 0;  ///< In the space.
  uint32_t size = 0;
  bool is_coherent = false;  ///< Loads must see what other workgroups have written.
};

/// A storage or uniform buffer, or an array of them: entries `first` to `first + count - 1` of the buffer table.
struct BufferBinding {
  std::string name;
  uint32_t set = 0;
  uint32_t binding = 0;
  uint32_t first = 0;
  uint32_t count = 1;
};

/// The words that are the same for a whole subgroup, and that the target supplies.
enum class SystemValue : uint8_t {
  WorkgroupX,
  WorkgroupY,
  WorkgroupZ,
  WorkgroupCountX,
  WorkgroupCountY,
  WorkgroupCountZ,
  Subgroup,       ///< Its index in the workgroup.
  FirstOfTarget,  ///< A target numbers any values of its own from here.
};

enum class AtomicOperation : uint8_t { Exchange, CompareExchange, Add, And, Or, Xor, SMin, SMax, UMin, UMax };

struct Interface {
  std::array<uint32_t, 3> workgroup_size = {1, 1, 1};
  uint32_t lanes = 0;  ///< Invocations that run together.

  std::vector<BufferBinding> buffers;
  /// The entries of the buffer table that the shader's bindings take. The target keeps the next one empty: a pointer
  /// that is chosen at run time and names no binding leads there.
  uint32_t bound_buffer_count = 0;

  /// Whether the number of a buffer may also name an entry outside the buffer table, as Layout::find_buffers chose.
  bool has_outer_entries = false;
  std::vector<Region> regions = {Region()};  ///< The first stands for all buffers.
  std::vector<uint32_t> tables;
  uint32_t push_constant_size = 0;
  uint32_t shared_size = 0;
  uint32_t private_size = 0;
  bool has_barriers = false;
  /// For the first entries of the buffer table, the bytes that the code counts on each to have.
  std::vector<uint32_t> least_buffer_sizes;

  uint32_t invocations() const { return workgroup_size[0] * workgroup_size[1] * workgroup_size[2]; }
  uint32_t subgroups() const { return (invocations() + lanes - 1) / lanes; }
};

}  // namespace tepui::wave
