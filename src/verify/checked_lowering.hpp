// Extends the wave lowering with the effects that the interpreter checks or varies.
#pragma once

#include "verify/program.hpp"

namespace tepui::verify {

/// Turns the program's module into wave code, and fills in its names.
wave::Interface lower_with_checks(Program& program, Program::Options options);

}  // namespace tepui::verify
