// The emulated device's address space. Every access is checked against the region that it falls in, so no address that
// a shader makes up reaches the host's memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace tepui::emulator {

class Memory {
 public:
  using Bytes = std::vector<std::byte>;
  enum class Permission : uint8_t { ReadOnly, ReadWrite };

  /// Adds a region, and gives its address, a multiple of 256. `name` is for messages.
  uint64_t map(std::string name, Bytes contents, Permission access);

  /// What a region holds before a dispatch, and what it holds now.
  Bytes& initial(uint64_t address);
  Bytes& current(uint64_t address);
  /// Starts a dispatch from the initial contents.
  void restore();

  const std::byte* read(uint64_t address, uint64_t size);
  std::byte* write(uint64_t address, uint64_t size);
  /// The scalar cache is not coherent with vector stores. This is the stalest data that it may hold.
  const std::byte* read_stale(uint64_t address, uint64_t size);

  /// From here on, notes which words this workgroup writes.
  void begin_workgroup() { ++workgroup_; }
  /// While this is set, read() gives the initial contents of any other word.
  bool hides_other_workgroups = false;

 private:
  struct Region {
    std::string name;
    Permission access;
    Bytes initial;
    Bytes current;                  ///< Unused if the region is read-only.
    std::vector<uint32_t> writers;  ///< The last workgroup to write each word. Empty until one has.
  };

  Region& region_of(uint64_t address, uint64_t size);

  std::vector<Region> regions_;
  uint32_t workgroup_ = 0;  ///< Counted from 1.
};

}  // namespace tepui::emulator
