// How checked code tells of the first access that was out of range. access_checks.hpp writes that code.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace tepui::cpu {

/// One place in the code that checks.
struct CheckedSite {
  enum class Kind : uint8_t {
    Bytes,       ///< The fault has an offset and a size.
    Word,        ///< The same, but they count the words of a variable.
    Address,     ///< The fault has the low word of a device address, and then the high word.
    Descriptor,  ///< The fault has an index and a count.
    Texel,
  };

  Kind kind = Kind::Bytes;
  std::string place;   ///< "file:line", or empty if that is not known.
  std::string action;  ///< Such as "a load from 'weights'".
};

/// The contents of graphics::kFaultBinding, which start as zeros.
struct Fault {
  uint32_t has_happened = 0;
  uint32_t site = 0;
  uint32_t value = 0, limit = 0;  ///< The kind of the site says what these are.
  std::array<uint32_t, 3> workgroup = {};
  uint32_t local_index = 0;
};

/// The contents of graphics::kInvocationsBinding: what each lane of a stage of a draw is running. A lane that has met
/// a fault writes no more, so it is still there afterwards.
struct StageInvocations {
  static constexpr uint32_t kCount = 8;
  using Words = std::array<uint32_t, kCount>;

  Words is_helper = {};
  std::array<Words, 3> id = {};
};

/// An element of graphics::kAddressedBinding. The ranges are sorted, and do not overlap.
struct AddressRange {
  uint32_t high = 0;
  uint32_t begin = 0, end = 0;  ///< The low words.
};

/// Sorts the buffers, and joins those that overlap.
std::vector<AddressRange> address_ranges(std::span<const std::span<std::byte>> buffers);

/// The place and what was done there.
std::string describe_access(const Fault& fault, const CheckedSite& site);
/// The same, and then the invocation of a compute shader.
std::string describe_fault(const Fault& fault, const CheckedSite& site, const std::array<uint32_t, 3>& workgroup_size);

}  // namespace tepui::cpu
