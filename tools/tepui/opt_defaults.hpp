// The argument of spirv-opt's --set-spec-const-default-value. Its numbers are written as in C: 010 is eight as an
// integer, and 0x1p-1 is a half.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "ir/module.hpp"

namespace tepui::cli {

/// Splits "ID:VALUE ..." into the values by SpecId.
std::map<uint32_t, std::string> parse_default_list(std::string_view list);

/// The same values as passes::Options::new_defaults takes them, for the types of this module's constants. One that is
/// no number stays as it is.
std::map<uint32_t, std::string> respell_defaults(std::map<uint32_t, std::string> defaults, const ir::Module& module);

}  // namespace tepui::cli
