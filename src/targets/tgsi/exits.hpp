// Plans the exits. The IR can leave to any enclosing construct; TGSI can only reach the end of an arm, or break from
// the innermost loop. So an If or a Scope that is left early is wrapped in a loop that runs once, and an exit across
// several loops sets a flag that is tested after each. Linear in the code and the tests.
#pragma once

#include <map>
#include <vector>

#include "ir/code.hpp"
#include "targets/tgsi/function.hpp"

namespace tepui::tgsi {

class Exits {
 public:
  /// A construct that is a loop in TGSI.
  struct Loop {
    std::vector<Component> cleared;  ///< Flags to clear before it,
    std::vector<Component> tested;   ///< and to break on after it.
  };

  /// The code has no Switch.
  Exits(const ir::Code& code, Function& function);

  /// Null for an If or a Scope that needs none.
  const Loop* loop(ir::Value header) const;
  /// For an Exit that needs a BRK, the flag to set first, which may be none. Null for one that does not.
  const Component* break_at(ir::Value exit) const;

 private:
  void find_breaks(const ir::Code& code);
  void add_flags(const ir::Code& code, Function& function);

  std::map<ir::Value, Loop> loops_;
  std::map<ir::Value, Component> breaks_;
};

}  // namespace tepui::tgsi
