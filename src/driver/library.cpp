// The public API: the boundary at which exceptions become values.
#include <algorithm>

#include "driver/compile.hpp"
#include "driver/data/workspace.hpp"
#include "driver/input.hpp"
#include "frontend/frontend.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "tepui/tepui.hpp"

namespace tepui {
namespace {

driver::Options driver_options(const CompileOptions& options, const std::string& entry) {
  constexpr passes::Level kLevels[] = {passes::Level::None, passes::Level::Speed, passes::Level::Size};
  return {.passes = {.level = kLevels[static_cast<size_t>(options.optimization)],
                     .entry = entry,
                     .specializations = options.specialization,
                     .strip_debug = options.strip_debug_info},
          .assembly = options.assembly};
}

}  // namespace

struct Shader::State {
  std::string name;
  std::string entry;
  driver::Input input;
  ir::Module module;
};

Result<Shader> Shader::from_memory(std::string_view contents, const std::string& name, const SourceOptions& options) {
  const auto state = std::make_shared<State>(State{name, options.entry});
  try {
    state->input = driver::load(contents, name, options);
    state->module = driver::read(state->input);
    return Shader(state);
  } catch (...) {
    return driver::current_error(name, state->input);
  }
}

Result<Shader> Shader::from_file(const std::string& path, const SourceOptions& options) {
  try {
    return from_memory(read_file(path, frontend::kMaxShaderBytes), path, options);
  } catch (...) {
    return driver::current_error(path);
  }
}

const std::string& Shader::warnings() const { return state_->input.warnings; }

Result<Compiled> Shader::compile(const CompileOptions& options) const {
  try {
    ir::Module module = state_->module;
    return driver::targets()[static_cast<size_t>(options.target)].compile(module,
                                                                          driver_options(options, state_->entry));
  } catch (...) {
    return driver::current_error(state_->name, state_->input);
  }
}

Result<Finished> Shader::run(const Dispatch& dispatch, const CompileOptions& options) const {
  try {
    ir::Module module = state_->module;
    const driver::Options settings = driver_options(options, state_->entry);
    const analyses::Reflection reflection = driver::specialize(module, settings);
    if (reflection.stage != analyses::Stage::Compute) fail("a dispatch needs a compute shader");
    driver::Workspace workspace(
        reflection,
        {.groups = dispatch.groups, .threads = dispatch.threads, .timeout_seconds = dispatch.timeout_seconds});
    for (const Dispatch::Buffer& buffer : dispatch.buffers) workspace.bind_bytes(buffer.name, bytes_of(buffer.bytes));
    const runtime::Outcome outcome = driver::devices()[static_cast<size_t>(dispatch.device)].run(
        module, reflection, settings, workspace.complete_job());
    for (const Dispatch::Buffer& buffer : dispatch.buffers) workspace.read_back(buffer.name, buffer.bytes);

    Finished finished = {outcome.run_ms, outcome.printed};
    for (const std::string& warning : workspace.warnings())
      finished.warnings += format("{}: warning: {}\n", state_->name, warning);
    return finished;
  } catch (...) {
    return driver::current_error(state_->name, state_->input);
  }
}

}  // namespace tepui
