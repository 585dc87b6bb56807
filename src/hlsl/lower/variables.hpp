// Where each variable is. A static or groupshared one joins the module when it is first used.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "hlsl/lower/context.hpp"

namespace tepui::hlsl::lowering {

class Variables {
 public:
  explicit Variables(Context& context) : context_(context), places_(context.unit.variables.size()) {}

  Place place_of(const Variable& variable);
  /// For a parameter or a local, until its function is lowered again.
  void bind(const Variable& variable, Place place);
  /// Binds it to a new variable of the function.
  const Place& add_local(const Variable& variable);

  /// Runs the initializer of a Static or a StaticLocal, unless the module gives it its value.
  void initialize(const Variable& variable);

  /// Whether a counter is stepped through anything but a global buffer's own name, for this type of buffer.
  bool counts_through_copies(const Type* buffer);

 private:
  /// The constant that a static variable starts with, if it needs no code.
  ir::Value constant_start(const Variable& variable);
  bool starts_constant(const Variable& variable);
  Place add_global(const Variable& variable, ir::Value start);
  Value compute_start(const Variable& variable);

  Context& context_;
  std::vector<Place> places_;                                 // by Variable::index
  std::map<uint32_t, ir::Value> done_flags_;                  // of static locals, by Variable::index
  std::optional<std::set<uint32_t>> counted_through_copies_;  // by Type::index
};

}  // namespace tepui::hlsl::lowering
