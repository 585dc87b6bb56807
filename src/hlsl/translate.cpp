#include "hlsl/translate.hpp"

#include "hlsl/check/check.hpp"
#include "hlsl/syntax/parse.hpp"

namespace tepui::hlsl {

Lowered translate(std::span<const source::Token> tokens, const Options& options, const source::Sources& sources,
                  source::Diagnostics& diagnostics) {
  syntax::File file;
  syntax::parse(tokens, options.version, diagnostics, file);
  if (diagnostics.has_errors()) diagnostics.stop();

  Unit unit;
  check::check(file, options, diagnostics, unit);
  if (diagnostics.has_errors()) diagnostics.stop();

  return lower(unit, options, sources, diagnostics);
}

}  // namespace tepui::hlsl
