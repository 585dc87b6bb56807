// What RDNA2 knows of its lanes: each one's place in the workgroup comes in VGPRs, and DPP makes scans short.
#pragma once

#include "targets/rdna/lowering/emit.hpp"

namespace tepui::rdna::lowering {

/// LocalInvocationIndex.
Scalar local_index(wave::Context& context);
/// The result is empty for a built-in that does not depend on the place in the workgroup.
Parts invocation_built_in(wave::Context& context, spv::BuiltIn which);

class DppScanner final : public wave::Scanner {
 public:
  explicit DppScanner(wave::Context& context) : context_(context) {}

  Scalar scan(const wave::Scan& how, Scalar x) override;

 private:
  Scalar scan_lane_by_lane(const wave::Scan& how, Scalar x);

  wave::Context& context_;
};

}  // namespace tepui::rdna::lowering
