#include "wave/context.hpp"

#include "wave/entry_point.hpp"

namespace tepui::wave {
namespace {

/// A guess that saves the builder most of its growing: each instruction becomes two, after a short prologue.
size_t expected_wave_size(const ir::Code& source) {
  constexpr size_t kPrologueSize = 64;
  return 2 * source.size() + kPrologueSize;
}

}  // namespace

Context::Context(ir::Module& shader, const Layout& choices)
    : module(shader),
      layout(choices),
      source(std::move(module.functions.front().code)),
      builder(module, ir::Builder::Mode::Simplify, expected_wave_size(source)),
      scalars(builder),
      lanes(scalars, layout.lanes),
      interface {
  .workgroup_size = workgroup_size(module), .lanes = layout.lanes
}, types(scalars, arena), values(source, scalars, types, arena) {
}

uint32_t Context::decoration(const ir::Inst& target, spv::Decoration which, uint32_t otherwise) const {
  const std::optional<ir::Words> literals = module.decoration(target, which);
  return literals && !literals->empty() ? literals->front() : otherwise;
}

}  // namespace tepui::wave
