// Whether this machine can run the target's code.
#pragma once

namespace tepui::x86 {

/// Fails with the names of the extensions that the processor lacks.
void check_processor();

}  // namespace tepui::x86
