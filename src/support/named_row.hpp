// Looks up what a user named in a table.
#pragma once

#include <span>
#include <string_view>

#include "support/error.hpp"
#include "support/text.hpp"

namespace tepui {

/// Fails with the names that there are. `noun` says what a row is.
template <class Row>
const Row& row_named(std::span<const Row> table, std::string_view noun, std::string_view name) {
  std::string names;
  for (const Row& row : table) {
    if (row.name == name) return row;
    append_to_list(names, row.name);
  }
  fail("the {} '{}' is not supported (there are: {})", noun, name, names);
}

}  // namespace tepui
