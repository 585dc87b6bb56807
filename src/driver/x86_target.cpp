#include "driver/x86_target.hpp"

#include "support/error.hpp"

namespace tepui::driver {

Compiled compile_for_x86(ir::Module& /*module*/, const Options& /*options*/) {
  fail("the target 'x86-64' is not supported yet");
}

runtime::Outcome compile_and_run_on_cpu(ir::Module& /*module*/, const analyses::Reflection& /*reflection*/,
                                        const Options& /*options*/, runtime::Job& /*job*/) {
  fail("the device 'cpu' is not supported yet");
}

}  // namespace tepui::driver
