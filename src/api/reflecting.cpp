#include "api/reflecting.hpp"

#include "analyses/interface.hpp"
#include "passes/passes.hpp"

namespace tepui {

Interface reflect_interface(ir::Module module, const passes::Options& options) {
  passes::specialize(module, options);
  ir::Module frozen = module;
  passes::specialize(frozen, {.freeze_spec_constants = true});
  return analyses::interface_of(module, frozen, options.entry);
}

}  // namespace tepui
