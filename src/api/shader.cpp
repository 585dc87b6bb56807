// The public API: the boundary at which exceptions become values.
#include <algorithm>
#include <cfenv>

#include "analyses/interface.hpp"
#include "api/dispatching.hpp"
#include "api/kernel_state.hpp"
#include "api/open_modules.hpp"
#include "api/reflecting.hpp"
#include "data/workspace.hpp"
#include "frontend/frontend.hpp"
#include "input/input.hpp"
#include "passes/link_stages.hpp"
#include "runtime/devices.hpp"
#include "runtime/host/float_modes.hpp"
#include "support/error.hpp"
#include "support/limits.hpp"
#include "support/system/files.hpp"
#include "targets/x86/target.hpp"
#include "tepui/tepui.hpp"

namespace tepui {
namespace {

/// Constants are folded, and devices emulated, with the host's own arithmetic. So while this lives it must round to
/// nearest, keep denormals and trap on nothing, whatever modes the caller has set. New threads inherit that.
class IeeeFloatModes {
 public:
  IeeeFloatModes() {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  IeeeFloatModes(const IeeeFloatModes&) = delete;
  IeeeFloatModes& operator=(const IeeeFloatModes&) = delete;
  ~IeeeFloatModes() { std::fesetenv(&callers_); }

 private:
  // With MinGW, FE_DFL_ENV leaves the modes of SSE as they are.
  const runtime::host::FloatModes sse_modes_{runtime::host::kDefaultFloatModes};
  std::fenv_t callers_;
};

/// A caller may have cast any number to an enumeration.
template <class Row, class Enum>
const Row& row_of(std::span<const Row> table, Enum value, std::string_view noun) {
  const auto index = static_cast<size_t>(value);
  if (index >= table.size()) fail("there is no {} {}", noun, index);
  return table[index];
}

targets::Options target_options(const CompileOptions& options, const SourceOptions& source) {
  constexpr passes::Level kLevels[] = {passes::Level::None, passes::Level::Speed, passes::Level::Size};
  if (options.wave_size != 32 && options.wave_size != 64) fail("the wave size is 32 or 64");
  if (options.lanes != 0 && options.lanes != 8 && options.lanes != 16) fail("the number of lanes is 8 or 16");
  return {.passes = {.level = row_of<passes::Level>(kLevels, options.optimization, "optimization level"),
                     .entry = source.entry,
                     .specializations = options.specialization,
                     .new_defaults = options.defaults,
                     .freeze_spec_constants = options.freeze_constants,
                     .preserve_bindings = options.preserve_bindings,
                     .preserve_interface = options.preserve_interface,
                     .strip_debug = options.strip_debug_info,
                     .strip_nonsemantic = options.strip_nonsemantic},
          .assembly = options.assembly,
          .validate_for = source.validate ? source.target_environment : "",
          .lanes = options.lanes,
          .symbol = options.symbol,
          .wave_size = options.wave_size,
          .max_vgprs = options.max_vgprs};
}

std::vector<std::string> warn_of_unknown_constants(const ir::Module& module, const CompileOptions& options) {
  std::vector<std::string> warnings;
  if (options.specialization.empty() && options.defaults.empty()) return warnings;
  const std::vector<analyses::SpecializationConstant> constants = analyses::specialization_constants(module);
  for (const std::map<uint32_t, std::string>* values : {&options.specialization, &options.defaults})
    for (const auto& [id, value] : *values)
      if (std::ranges::count(constants, id, &analyses::SpecializationConstant::id) == 0)
        warnings.push_back(format("there is no specialization constant {}", id));
  return warnings;
}

bool is_of_kind(const analyses::Reflection& reflection, const std::string& name, analyses::ResourceKind kind) {
  const analyses::Resource* resource = data::find_place(reflection, name).resource;
  return resource != nullptr && resource->kind == kind;
}

void bind_memory(data::Workspace& workspace, const analyses::Reflection& reflection, const Dispatch::Buffer& buffer) {
  check_memory(buffer);
  if (!buffer.image.empty()) workspace.configure_image(buffer.name, buffer.image);
  if (!buffer.sampler.empty()) workspace.configure_sampler(buffer.name, buffer.sampler);
  if (!is_of_kind(reflection, buffer.name, analyses::ResourceKind::Sampler))
    workspace.bind_bytes(buffer.name, bytes_of(buffer.bytes));
}

void read_back(data::Workspace& workspace, const analyses::Reflection& reflection, const Dispatch::Buffer& buffer) {
  if (!is_of_kind(reflection, buffer.name, analyses::ResourceKind::StorageImage) &&
      !is_of_kind(reflection, buffer.name, analyses::ResourceKind::StorageTexelBuffer))
    return workspace.read_back(buffer.name, buffer.bytes);
  const std::string texels = workspace.save(buffer.name, "");
  TEPUI_ASSERT(texels.size() == buffer.bytes.size());
  std::ranges::copy(std::as_bytes(std::span(texels)), buffer.bytes.begin());
}

}  // namespace

const char* version() { return TEPUI_VERSION; }

struct Shader::State {
  std::string name;
  SourceOptions source;
  input::Input input;
  ir::Module module;
  mutable OpenModules open_modules;
};

Result<Shader> Shader::from_memory(std::string_view contents, const std::string& name, const SourceOptions& options) {
  const IeeeFloatModes float_modes;
  const auto state = std::make_shared<State>();
  state->name = name;
  state->source = options;
  state->source.read_include = nullptr;  // What it holds is the caller's.
  try {
    state->input = input::load(contents, name, options);
    state->module = input::read(state->input);
    return Shader(state);
  } catch (...) {
    return input::current_error(name, state->input);
  }
}

Result<Shader> Shader::from_file(const std::string& path, const SourceOptions& options) {
  try {
    return from_memory(read_file(path, limits::kFileBytes), path, options);
  } catch (...) {
    return input::current_error(path);
  }
}

const std::string& Shader::warnings() const { return state_->input.warnings; }

const std::vector<std::string>& Shader::included_files() const { return state_->input.included_files; }

Result<Description> Shader::describe(const CompileOptions& options) const {
  const IeeeFloatModes float_modes;
  try {
    ir::Module module = state_->module;
    const analyses::Reflection reflection = runtime::specialize(module, target_options(options, state_->source));
    Description description = {reflection.workgroup_size, {}, data::describe(reflection)};
    for (const analyses::SpecializationConstant& constant : analyses::specialization_constants(state_->module))
      description.constants.emplace_back(constant.name, constant.id);
    return description;
  } catch (...) {
    return input::current_error(state_->name, state_->input);
  }
}

Result<Interface> Shader::reflect(const CompileOptions& options) const {
  const IeeeFloatModes float_modes;
  try {
    return reflect_interface(state_->module, target_options(options, state_->source).passes);
  } catch (...) {
    return input::current_error(state_->name, state_->input);
  }
}

Result<Compiled> Shader::compile(const CompileOptions& options) const {
  const IeeeFloatModes float_modes;
  try {
    targets::Options settings = target_options(options, state_->source);
    settings.is_optimized_for_any_constants =
        options.target == Target::Spirv && spirv::specializes(state_->module, settings.passes);
    ir::Module module = settings.is_optimized_for_any_constants
                            ? state_->open_modules.optimized(state_->module, settings.passes)
                            : state_->module;
    std::string c_header;
    settings.c_header = &c_header;
    Compiled compiled =
        input::compile(state_->input, module, row_of(targets::all(), options.target, "target"), settings);
    compiled.c_header = std::move(c_header);
    for (std::string& warning : warn_of_unknown_constants(state_->module, options))
      compiled.warnings.push_back(std::move(warning));
    return compiled;
  } catch (...) {
    return input::current_error(state_->name, state_->input);
  }
}

Result<std::vector<Compiled>> Shader::link(std::span<const Shader> stages, const CompileOptions& options) {
  if (stages.size() < 2) return Error{"error: linking takes at least two stages"};
  const IeeeFloatModes float_modes;
  const State* current = stages.front().state_.get();
  try {
    if (options.target != Target::Spirv) fail("stages are linked only for SPIR-V output");
    std::vector<ir::Module> modules(stages.size());
    std::vector<passes::StageToLink> linked;
    for (size_t index = 0; index < stages.size(); ++index) {
      const State& state = *stages[index].state_;
      modules[index] = state.module;
      linked.push_back({state.name, &modules[index], target_options(options, state.source).passes});
    }
    passes::link_stages(linked);

    std::vector<Compiled> outputs;
    for (size_t index = 0; index < stages.size(); ++index) {
      current = stages[index].state_.get();
      outputs.push_back(input::compile(current->input, modules[index], targets::named("spirv"),
                                       target_options(options, current->source)));
    }
    return outputs;
  } catch (...) {
    return input::current_error(current->name, current->input);
  }
}

Result<Kernel> Shader::kernel(const CompileOptions& options) const {
  const IeeeFloatModes float_modes;
  try {
    ir::Module module = state_->module;
    const targets::Options settings = target_options(options, state_->source);
    analyses::Reflection reflection = runtime::specialize(module, settings);
    if (reflection.stage != analyses::Stage::Compute) fail("a kernel needs a compute shader");
    std::vector<bool> is_read_only;
    for (const analyses::Resource& resource : reflection.resources)
      is_read_only.push_back(analyses::is_read_only(module, resource));
    const x86::CompiledShader compiled = x86::compile_shader(module, settings);
    const auto state = std::make_shared<Kernel::State>(state_->name, std::move(reflection), compiled);
    state->is_read_only = std::move(is_read_only);
    state->warnings = as_lines(state_->name, warn_of_unknown_constants(state_->module, options));
    return Kernel(state);
  } catch (...) {
    return input::current_error(state_->name, state_->input);
  }
}

Result<Finished> Shader::run(const Dispatch& dispatch, const CompileOptions& options) const {
  const IeeeFloatModes float_modes;
  try {
    ir::Module module = state_->module;
    const targets::Options settings = target_options(options, state_->source);
    const analyses::Reflection reflection = runtime::specialize(module, settings);
    if (reflection.stage != analyses::Stage::Compute) fail("a dispatch needs a compute shader");
    data::Workspace workspace(
        reflection,
        {.groups = dispatch.groups, .threads = dispatch.threads, .timeout_seconds = dispatch.timeout_seconds});
    for (const Dispatch::Buffer& buffer : dispatch.buffers) bind_memory(workspace, reflection, buffer);
    const runtime::Outcome outcome = row_of(runtime::devices(), dispatch.device, "device")
                                         .run(module, reflection, settings, workspace.complete_job());
    for (const Dispatch::Buffer& buffer : dispatch.buffers) read_back(workspace, reflection, buffer);

    const std::string warnings = as_lines(state_->name, warn_of_unknown_constants(state_->module, options)) +
                                 as_lines(state_->name, workspace.warnings());
    return Finished{outcome.run_ms, outcome.printed, warnings};
  } catch (...) {
    return input::current_error(state_->name, state_->input);
  }
}

}  // namespace tepui
