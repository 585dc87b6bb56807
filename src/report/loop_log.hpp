// Gathers the unroller's decisions during a compile, and tells each loop's fate from them.
#pragma once

#include <map>
#include <vector>

#include "report/sources.hpp"

namespace tepui::report {

class LoopLog {
 public:
  /// Makes a compile with these options write to the log.
  void listen(passes::Options& options);
  /// `module` is as the compile left it.
  std::vector<Loop> fates(const ir::Module& module, Sources& sources) const;

 private:
  /// Of all the copies that unrolling makes of one inlined loop.
  struct History {
    std::vector<passes::LoopDecision> unrolled, kept, partly;
    uint32_t run = 0;  ///< That `kept` is from. The unroller runs again as long as the code improves.
  };

  std::map<ir::Location, History> histories_;
  uint32_t run_ = 0;
};

}  // namespace tepui::report
