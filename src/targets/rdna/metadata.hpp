// The note that describes a kernel and its arguments.
#pragma once

#include "targets/rdna/compile.hpp"

namespace tepui::rdna {

std::string metadata_as_message_pack(const Kernel& kernel);
std::string metadata_as_yaml(const Kernel& kernel);

}  // namespace tepui::rdna
