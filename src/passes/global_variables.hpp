// Edits for passes that change a module's interface. Each is linear in the module.
#pragma once

#include <map>
#include <set>
#include <string>

#include "ir/module.hpp"

namespace tepui::passes {

/// A new variable with the storage class and the decorations of `like`, which holds a `type`. It has no name if `name`
/// is empty, and another binding if one is given.
ir::Value add_variable_like(ir::Module& module, ir::Value like, ir::Type type, const std::string& name,
                            std::optional<uint32_t> binding = std::nullopt);

/// Makes all that mentions a key mention its value, and removes the key.
void replace_variables(ir::Module& module, const std::map<ir::Value, ir::Value>& replacements);

/// Takes variables off the lists of the entry points.
void unlist_variables(ir::Module& module, const std::set<ir::Value>& variables);

}  // namespace tepui::passes
