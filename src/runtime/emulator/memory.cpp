#include "runtime/emulator/memory.hpp"

#include "support/error.hpp"

namespace tepui::emulator {
namespace {

// Each region has a slot of 16 GiB. It starts just short of a multiple of 4 GiB, so that address arithmetic which drops
// a carry is caught.
constexpr unsigned kSlotBits = 34;
constexpr uint64_t kStartInSlot = (uint64_t{1} << 32) - 256;
constexpr uint64_t kMaxRegions = (uint64_t{1} << (47 - kSlotBits)) - 1;

uint64_t start_of(uint64_t index) { return ((index + 1) << kSlotBits) + kStartInSlot; }
uint64_t index_of(uint64_t address) { return (address >> kSlotBits) - 1; }
uint64_t offset_of(uint64_t address) { return address - start_of(index_of(address)); }

}  // namespace

uint64_t Memory::map(std::string name, Bytes contents, Permission access) {
  if (regions_.size() == kMaxRegions) fail("the emulator holds at most {} buffers and images", kMaxRegions);
  if (contents.size() > UINT32_MAX) fail("{} is past the emulator's limit of 4 GiB", name);
  regions_.push_back({std::move(name), access, std::move(contents)});
  return start_of(regions_.size() - 1);
}

Memory::Bytes& Memory::initial(uint64_t address) { return region_of(address, 0).initial; }
Memory::Bytes& Memory::current(uint64_t address) { return region_of(address, 0).current; }

void Memory::restore() {
  for (Region& region : regions_)
    if (region.access == Permission::ReadWrite) region.current = region.initial;
}

Memory::Region& Memory::region_of(uint64_t address, uint64_t size) {
  if (index_of(address) >= regions_.size()) fail("nothing is mapped at address {:#x}", address);
  Region& region = regions_[index_of(address)];
  const uint64_t offset = offset_of(address), length = region.initial.size();
  if (offset > length || size > length - offset)
    fail("an access of {} bytes at offset {} is outside {}, which has {} bytes", size, static_cast<int64_t>(offset),
         region.name, length);
  return region;
}

const std::byte* Memory::read(uint64_t address, uint64_t size) {
  const Region& region = region_of(address, size);
  const uint64_t offset = offset_of(address);
  const bool is_hidden = hides_other_workgroups && !region.writers.empty() &&
                         region.writers[offset / 4] != workgroup_ &&
                         region.writers[(offset + size - 1) / 4] != workgroup_;
  return (region.access == Permission::ReadWrite && !is_hidden ? region.current : region.initial).data() + offset;
}

std::byte* Memory::write(uint64_t address, uint64_t size) {
  Region& region = region_of(address, size);
  if (region.access != Permission::ReadWrite) fail("there is a store to {}, which is read-only", region.name);
  const uint64_t offset = offset_of(address);
  if (workgroup_ != 0) {
    region.writers.resize((region.initial.size() + 3) / 4);
    for (uint64_t word = offset / 4; 4 * word < offset + size; ++word) region.writers[word] = workgroup_;
  }
  return region.current.data() + offset;
}

const std::byte* Memory::read_stale(uint64_t address, uint64_t size) {
  return region_of(address, size).initial.data() + offset_of(address);
}

}  // namespace tepui::emulator
