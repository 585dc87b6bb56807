// The program's commands. docs/commands.md describes them.
#pragma once

#include "command_line.hpp"

namespace tepui::cli {

ExitStatus compile_command(Arguments arguments);
ExitStatus link_command(Arguments arguments);
ExitStatus run_command(Arguments arguments);
ExitStatus verify_command(Arguments arguments);
ExitStatus report_command(Arguments arguments);
ExitStatus show_command(Arguments arguments);
ExitStatus diff_command(Arguments arguments);
ExitStatus dxc_command(Arguments arguments);
ExitStatus glslc_command(Arguments arguments);
ExitStatus opt_command(Arguments arguments);

}  // namespace tepui::cli
