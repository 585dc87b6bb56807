// Preprocessed HLSL to a module of the IR: parse, check, lower.
#pragma once

#include <span>

#include "hlsl/lower/lower.hpp"
#include "hlsl/tree/options.hpp"
#include "source/diagnostics.hpp"

namespace tepui::hlsl {

/// `tokens` end with an End. After errors it calls Diagnostics::stop(). The module is not legalized yet.
///
/// It recurses as deep as the source nests, up to the limits in tree/limits.hpp, so it needs a large stack.
Lowered translate(std::span<const source::Token> tokens, const Options& options, const source::Sources& sources,
                  source::Diagnostics& diagnostics);

}  // namespace tepui::hlsl
