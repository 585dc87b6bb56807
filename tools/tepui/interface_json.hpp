// What `tepui show interface --json` prints. docs/reflection.md lists the fields.
#pragma once

#include <string>

#include "tepui/interface.hpp"

namespace tepui::cli {

std::string interface_json(const Interface& described);

}  // namespace tepui::cli
