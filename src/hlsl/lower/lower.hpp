// The last part of the front end: a checked tree becomes a module of the IR, which the optimizer then legalizes.
#pragma once

#include "hlsl/lower/stage_limits.hpp"
#include "hlsl/tree/options.hpp"
#include "hlsl/tree/tree.hpp"
#include "ir/module.hpp"
#include "source/diagnostics.hpp"

namespace tepui::hlsl {

struct Lowered {
  ir::Module module;
  std::vector<Misplaced> misplaced;
};

/// After an error it goes on with the next function, and in the end calls Diagnostics::stop().
Lowered lower(Unit& unit, const Options& options, const source::Sources& sources, source::Diagnostics& diagnostics);

}  // namespace tepui::hlsl
