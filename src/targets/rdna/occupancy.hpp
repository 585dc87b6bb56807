// How registers, shared memory and the size of a workgroup limit the waves that a SIMD holds.
#pragma once

#include <algorithm>

#include "targets/rdna/machine_code.hpp"

namespace tepui::rdna {

class Occupancy {
 public:
  static constexpr uint32_t kMaxWaves = 16;

  Occupancy(const Shader& shader, uint32_t max_vgprs)
      : interface_(shader.interface),
        simds_(shader.spans_processor() ? 4 : 2),
        file_(kLanesOfVgprsInSimd / interface_.lanes),
        granule_(file_ / 64) {
    const uint32_t waves_of_one_workgroup = (interface_.subgroups() + simds_ - 1) / simds_;
    limit_ = std::min({kVgprs, file_ / waves_of_one_workgroup / granule_ * granule_, max_vgprs ? max_vgprs : kVgprs});
  }

  uint32_t limit() const { return limit_; }
  /// The most VGPRs that leave as many waves as `needed` do.
  uint32_t budget(uint32_t needed) const {
    uint32_t most = allocated(needed);
    while (most < limit_ && waves(most + granule_) == waves(needed)) most += granule_;
    return std::min(most, limit_);
  }

  uint32_t waves(uint32_t vgprs) const {
    return std::min(in_whole_workgroups(waves_by_vgprs(vgprs)), waves_by_shared());
  }

  // The limits, one by one.

  uint32_t waves_by_vgprs(uint32_t vgprs) const { return std::min(kMaxWaves, file_ / allocated(vgprs)); }
  uint32_t waves_by_shared() const {
    const uint32_t shared = std::max((interface_.shared_size + 1023) / 1024 * 1024, 1U);
    return std::min(kMaxWaves, waves_of(kSharedBytesOfUnit * simds_ / 2 / shared));
  }
  /// How many of `room` waves are used, given that a workgroup is resident whole or not at all.
  uint32_t in_whole_workgroups(uint32_t room) const { return waves_of(room * simds_ / interface_.subgroups()); }

 private:
  static constexpr uint32_t kLanesOfVgprsInSimd = 32 << 10, kSharedBytesOfUnit = 64 << 10;

  uint32_t allocated(uint32_t vgprs) const { return (std::max(vgprs, 1U) + granule_ - 1) / granule_ * granule_; }
  uint32_t waves_of(uint32_t workgroups) const {
    return std::max((workgroups * interface_.subgroups() + simds_ - 1) / simds_, 1U);
  }

  const wave::Interface& interface_;
  uint32_t simds_, file_, granule_, limit_;
};

}  // namespace tepui::rdna
