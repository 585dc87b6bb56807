#include "cpu/faults.hpp"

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

std::string describe_fault(const Fault& fault, const CheckedSite& site, const std::array<uint32_t, 3>& workgroup_size) {
  std::array<uint32_t, 3> global = {};
  uint32_t rest = fault.local_index;
  for (size_t axis = 0; axis < global.size(); ++axis) {
    global[axis] = fault.workgroup[axis] * workgroup_size[axis] + rest % workgroup_size[axis];
    rest /= workgroup_size[axis];
  }
  return format("{}{} {}, in invocation ({}, {}, {}) of workgroup ({}, {}, {})",
                site.place.empty() ? "" : site.place + ": ", site.action, complaint_of(fault, site.kind), global[0],
                global[1], global[2], fault.workgroup[0], fault.workgroup[1], fault.workgroup[2]);
}

}  // namespace tepui::cpu
