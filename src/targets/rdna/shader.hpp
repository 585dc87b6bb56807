// What a compiled shader expects of whoever runs it. docs/gfx1030.md describes the same for users.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "wave/interface.hpp"

namespace tepui::rdna {

/// The table of descriptors is counted in entries of this size. An image takes two.
inline constexpr uint32_t kEntryBytes = 16;

/// From this depth of nesting on, control flow is arranged to hold few masks in SGPRs.
inline constexpr size_t kDeepNesting = 16;

struct ImageShape {
  uint32_t dimensions = 2;
  bool cube = false, arrayed = false, multisampled = false, depth = false, is_buffer = false;
  const char* sampled = "float";
  uint32_t format = 0;
};

/// A descriptor among the kernel's arguments, or an array of them.
struct Binding {
  enum class Kind : uint8_t { Buffer, TexelBuffer, Image, Sampler };

  Kind kind = Kind::Buffer;
  std::string name;
  uint32_t set = 0, binding = 0;
  uint32_t first = 0, count = 1;  ///< `first` is an entry of the table.
  bool is_storage = false;
  ImageShape image;

  uint32_t entries_each() const { return kind == Kind::Image ? 2 : 1; }
};

/// Four components of a fragment shader's input.
struct Attribute {
  uint32_t location = 0;  ///< Or the number of the built-in.
  bool is_built_in = false, is_flat = false, is_integer = false;
};

/// The VGPRs that a pixel shader can start with, in the order of the bits of SPI_PS_INPUT_ADDR.
// clang-format off
enum class PixelInput : uint8_t {
  PerspectiveSample, PerspectiveCentre, PerspectiveCentroid, PullModel, LinearSample, LinearCentre, LinearCentroid,
  Stipple, X, Y, Z, W, Facing, Ancillary, Coverage, Count,
};
// clang-format on

struct Shader {
  wave::Interface interface;
  std::vector<Binding> bindings;
  bool is_fragment = false;
  bool needs_whole_quads = false;
  std::vector<Attribute> attributes;

  // What selection found to be used.
  std::array<bool, 3> uses_group_id = {};
  bool uses_group_info = false, uses_group_counts = false;
  uint32_t local_ids = 1;
  uint32_t pixel_inputs = 0;  ///< A bit for each PixelInput.

  // The arguments, in bytes: push constants, group counts, the tables' descriptor, and the table of descriptors.
  uint32_t group_counts_offset() const { return (interface.push_constant_size + 3) / 4 * 4; }
  uint32_t tables_offset() const { return (group_counts_offset() + (uses_group_counts ? 12 : 0) + 15) / 16 * 16; }
  uint32_t entry_offset(uint32_t entry) const {
    return tables_offset() + (entry + !interface.tables.empty()) * kEntryBytes;
  }
  /// With room for a merged load that reads too far.
  uint32_t argument_bytes() const { return entry_offset(interface.bound_buffer_count) + 64; }

  /// A large workgroup is spread over both compute units of a processor, or it would have few registers.
  bool spans_processor() const { return interface.invocations() > 256; }
  /// Those that come after the user SGPRs, but for the offset into scratch.
  uint32_t system_sgprs() const {
    return is_fragment ? 1 : uses_group_id[0] + uses_group_id[1] + uses_group_id[2] + uses_group_info;
  }
};

}  // namespace tepui::rdna
