// A syntax tree to a checked one. It resolves names and overloads, instantiates templates and inserts conversions.
#pragma once

#include "hlsl/syntax/syntax.hpp"
#include "hlsl/tree/options.hpp"
#include "hlsl/tree/tree.hpp"
#include "source/diagnostics.hpp"

namespace tepui::hlsl::check {

/// After an error it goes on from the next statement or declaration, and `unit` must then not be lowered. The unit
/// refers to the file's strings.
void check(const syntax::File& file, const Options& options, source::Diagnostics& diagnostics, Unit& unit);

}  // namespace tepui::hlsl::check
