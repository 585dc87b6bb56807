#include "hlsl/lower/context.hpp"

#include "hlsl/lower/instances.hpp"
#include "hlsl/lower/lines.hpp"
#include "hlsl/lower/variables.hpp"

namespace tepui::hlsl::lowering {

Context::Context(Unit& checked, const Options& given, const source::Sources& sources, source::Diagnostics& diagnostics)
    : unit(checked),
      options(given),
      reporter{diagnostics},
      features(module, options, reporter),
      types(*this),
      code(*this),
      lines(std::make_unique<Lines>(module, options, sources)),
      variables(std::make_unique<Variables>(*this)),
      instances(std::make_unique<Instances>(*this)) {
  constexpr uint32_t kMajorVersion = 1 << 16;
  module.version = kMajorVersion | options.spirv_minor << 8;
  features.require(spv::Capability::Shader);
}

Context::~Context() = default;

void Context::add_mode(spv::ExecutionMode mode, ir::Words literals) {
  if (!entry().source) return;
  std::vector<uint32_t> words{static_cast<uint32_t>(mode)};
  words.insert(words.end(), literals.begin(), literals.end());
  if (entry().modes.insert(words).second) module.declare(ir::Op::ExecutionMode, {entry().id}, words);
}

}  // namespace tepui::hlsl::lowering
