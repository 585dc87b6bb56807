// One kernel of an HSA code object. Nothing in the file is trusted: whatever is here has been checked against it.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "analyses/reflection.hpp"
#include "graphics/printing.hpp"
#include "runtime/job.hpp"

namespace tepui::emulator {

struct Argument {
  enum class Kind : uint8_t {
    // Tepui's:
    Buffer,
    TexelBuffer,
    Image,
    Sampler,
    PushConstants,
    GroupCounts,
    Tables,
    // Other compilers':
    Pointer,
    Value,
    Hidden,
  };

  Kind kind = Kind::Value;
  std::string name;  ///< Of a hidden argument, its `.value_kind`.
  uint32_t offset = 0, size = 0;
  uint32_t set = 0, binding = 0, count = 1;
  bool is_storage = false;
  analyses::ImageShape image;
};

/// The 64 bytes at `NAME.kd`.
struct KernelDescriptor {
  uint32_t lds_bytes, scratch_bytes, argument_bytes, reserved0;
  int64_t entry_offset;
  std::array<uint32_t, 5> reserved1;
  uint32_t resources3, resources1, resources2, properties, reserved2;
};

struct Extent {
  uint64_t offset = 0, size = 0;
};

/// Four words of a fragment shader's inputs.
struct Attribute {
  std::optional<uint32_t> location;  ///< None for a built-in.
  bool is_float = false;
};

struct Kernel {
  std::string name;
  runtime::Bytes image;  ///< The loaded segments. Offsets are into this.
  Extent code, tables;
  uint64_t entry = 0;
  KernelDescriptor descriptor = {};
  /// Whether it is held to the strict rules of docs/emulator.md. Version 1 of Tepui's objects breaks some of them, and
  /// so do other compilers.
  bool is_strict = false;
  /// The instructions that follow a release, an acquire or a volatile access, as sorted offsets from the entry.
  std::vector<uint32_t> offsets_after_fences;

  unsigned wave_size = 32, sgprs = 0, vgprs = 0;
  uint32_t scratch_bytes = 0;  ///< For each lane.
  std::array<uint32_t, 3> workgroup_size = {1, 1, 1};
  std::vector<Argument> arguments;
  graphics::Printing printing;

  bool is_fragment = false;
  uint32_t pixel_inputs = 0;  ///< SPI_PS_INPUT_ADDR.
  std::vector<Attribute> attributes;
};

constexpr uint64_t kMaxCodeObjectBytes = uint64_t{1} << 28;

/// Loads the kernel called `name`, or the only one if that is empty.
Kernel load_kernel(std::string_view bytes, std::string_view name = {});

}  // namespace tepui::emulator
