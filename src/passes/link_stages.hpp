// Optimizes the stages of one graphics pipeline together. docs/linking.md says what changes.
#pragma once

#include <span>
#include <string>

#include "passes/options.hpp"

namespace tepui::passes {

struct StageToLink {
  std::string name;  ///< For messages.
  ir::Module* module;
  Options options;
};

/// The stages may come in any order. Each module is left optimized, with only the entry point of its options. Fails,
/// with a stage's name as the place, unless they follow one another and each input has its output.
void link_stages(std::span<const StageToLink> stages);

// Its two steps, on optimized modules with one entry point each. Both return whether they changed anything.

/// Makes `reader` take a constant, or another of its inputs, in place of an input that `writer` gives that value.
bool forward_varyings(const ir::Module& writer, ir::Module& reader);
/// Removes the stores of `writer` that `reader` never reads, and the outputs that it does not declare.
bool remove_unread_outputs(ir::Module& writer, const ir::Module& reader);

}  // namespace tepui::passes
