#include "cpu/faults.hpp"

#include <algorithm>

#include "support/format.hpp"

namespace tepui::cpu {
namespace {

std::string complaint_of(const Fault& fault, CheckedSite::Kind kind) {
  const auto position = static_cast<int32_t>(fault.value);
  switch (kind) {
    case CheckedSite::Kind::Bytes: return format("at byte {} is outside its {} bytes", position, fault.limit);
    case CheckedSite::Kind::Word: return format("at word {} is outside its {} words", position, fault.limit);
    case CheckedSite::Kind::Address:
      return format("at {:#x} is in no buffer", uint64_t{fault.limit} << 32 | fault.value);
    case CheckedSite::Kind::Descriptor:
      return format("at index {} is outside its {} descriptors", position, fault.limit);
    case CheckedSite::Kind::Texel: break;
  }
  return "is outside its image";
}

}  // namespace

std::vector<AddressRange> address_ranges(std::span<const std::span<std::byte>> buffers) {
  std::vector<AddressRange> all, joined;
  for (const std::span<std::byte> buffer : buffers) {
    const auto address = reinterpret_cast<uintptr_t>(buffer.data());
    all.push_back({.high = static_cast<uint32_t>(address >> 32),
                   .begin = static_cast<uint32_t>(address),
                   .end = static_cast<uint32_t>(address + buffer.size())});
  }
  std::ranges::sort(all, {}, [](const AddressRange& range) { return std::pair(range.high, range.begin); });
  for (const AddressRange& range : all) {
    if (!joined.empty() && joined.back().high == range.high && range.begin < joined.back().end) {
      joined.back().end = std::max(joined.back().end, range.end);
    } else {
      joined.push_back(range);
    }
  }
  return joined;
}

std::string describe_access(const Fault& fault, const CheckedSite& site) {
  return format("{}{} {}", site.place.empty() ? "" : site.place + ": ", site.action, complaint_of(fault, site.kind));
}

std::string describe_fault(const Fault& fault, const CheckedSite& site, const std::array<uint32_t, 3>& workgroup_size) {
  std::array<uint32_t, 3> global = {};
  uint32_t rest = fault.local_index;
  for (size_t axis = 0; axis < global.size(); ++axis) {
    global[axis] = fault.workgroup[axis] * workgroup_size[axis] + rest % workgroup_size[axis];
    rest /= workgroup_size[axis];
  }
  return format("{}, in invocation ({}, {}, {}) of workgroup ({}, {}, {})", describe_access(fault, site), global[0],
                global[1], global[2], fault.workgroup[0], fault.workgroup[1], fault.workgroup[2]);
}

}  // namespace tepui::cpu
