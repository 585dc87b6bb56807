// The C API for shaders. It uses the public C++ API alone. Each C struct is the base of an object that owns its
// contents.
#include <algorithm>

#include "c_api/interface.hpp"
#include "tepui/tepui.h"
#include "tepui/tepui.hpp"

namespace tepui::c_api {
namespace {

static_assert(TEPUI_TARGET_X86_64 == static_cast<int>(Target::X86_64) &&
              TEPUI_TARGET_TGSI == static_cast<int>(Target::Tgsi) &&
              TEPUI_TARGET_GFX1030 == static_cast<int>(Target::Gfx1030));
static_assert(TEPUI_DEVICE_VULKAN == static_cast<int>(Device::Vulkan) &&
              TEPUI_DEVICE_GFX1030 == static_cast<int>(Device::Gfx1030));
static_assert(TEPUI_LAYOUT_OPENGL == static_cast<int>(BufferLayout::OpenGl) &&
              TEPUI_LAYOUT_DIRECTX == static_cast<int>(BufferLayout::DirectX) &&
              TEPUI_LAYOUT_SCALAR == static_cast<int>(BufferLayout::Scalar));

/// The API turns every other failure into a value, so only copying can throw. These need no memory.
constexpr const char* kOutOfMemory = "error: out of memory";
constexpr TepuiShader kNoShader = {TEPUI_BAD_INPUT, kOutOfMemory};
constexpr TepuiKernel kNoKernel = {TEPUI_BAD_INPUT, kOutOfMemory};
constexpr TepuiResult kNoResult = {TEPUI_BAD_INPUT, kOutOfMemory, "", 0, nullptr, 0, "", ""};

constexpr const char* kNullHandle = "error: a shader or a kernel is a null pointer";
constexpr TepuiKernel kKernelOfNull = {TEPUI_BAD_INPUT, kNullHandle};
constexpr TepuiResult kResultOfNull = {TEPUI_BAD_INPUT, kNullHandle, "", 0, nullptr, 0, "", ""};

TepuiStatus status_of(const Error& error) { return error.internal ? TEPUI_INTERNAL_ERROR : TEPUI_BAD_INPUT; }

std::string text_or(const char* text, const std::string& otherwise = "") { return text != nullptr ? text : otherwise; }

struct OwnedShader : TepuiShader {
  explicit OwnedShader(Result<Shader> read) : TepuiShader(), shader(std::move(read)) {
    status = shader ? TEPUI_OK : status_of(shader.error());
    messages = (shader ? shader->warnings() : shader.error().message).c_str();
    if (!shader) return;
    for (const std::string& path : shader->included_files()) paths.push_back(path.c_str());
    included_files = paths.data();
    included_file_count = paths.size();
  }

  Result<Shader> shader;
  std::vector<const char*> paths;
};

struct OwnedKernel : TepuiKernel {
  explicit OwnedKernel(Result<Kernel> compiled) : TepuiKernel(), kernel(std::move(compiled)) {
    status = kernel ? TEPUI_OK : status_of(kernel.error());
    messages = kernel ? "" : kernel.error().message.c_str();
    if (kernel) std::ranges::copy(kernel->workgroup_size(), workgroup_size);
  }

  Result<Kernel> kernel;
};

struct OwnedResult : TepuiResult {
  void take(const Description& description) {
    output_bytes = description.text;
    named.assign(description.constants.begin(), description.constants.end());
    std::ranges::copy(description.workgroup_size, workgroup_size);
  }

  void take(const Interface& described) { reflection = &owned_interface.emplace(described); }

  void take(const Compiled& compiled) {
    output_bytes = compiled.output;
    for (const auto& [name, value] : compiled.statistics) named.emplace_back(name, value);
    for (const std::string& warning : compiled.warnings) message_text += "warning: " + warning + "\n";
    binding_text = compiled.bindings;
    header_text = compiled.c_header;
  }

  void take(const Finished& finished) {
    output_bytes = finished.printed;
    message_text = finished.warnings;
    run_ms = finished.run_ms;
  }

  void take(const Error& error) {
    status = status_of(error);
    message_text = error.message;
  }

  void point_at_contents() {
    for (const auto& [name, value] : named) number_list.push_back({name.c_str(), value});
    messages = message_text.c_str();
    output = output_bytes.c_str();
    output_size = output_bytes.size();
    numbers = number_list.data();
    number_count = number_list.size();
    bindings = binding_text.c_str();
    c_header = header_text.c_str();
  }

  std::string message_text, output_bytes, binding_text, header_text;
  std::vector<std::pair<std::string, uint64_t>> named;
  std::vector<TepuiNumber> number_list;
  std::optional<OwnedInterface> owned_interface;
};

HlslOptions converted(const TepuiHlslOptions& given) {
  HlslOptions options;
  options.version = text_or(given.version, options.version);
  options.enable_16bit_types = given.enable_16bit_types;
  options.row_major = given.row_major;
  options.layout = BufferLayout{given.layout};
  for (const TepuiRegisterShift& shift : std::span(given.shifts, given.shift_count)) {
    const std::optional<uint32_t> space = shift.has_space ? std::optional(shift.space) : std::nullopt;
    options.shifts.push_back({.register_class = shift.register_class, .amount = shift.amount, .space = space});
  }
  return options;
}

SourceOptions converted(const TepuiSourceOptions* given) {
  SourceOptions options;
  if (given == nullptr) return options;
  options.language = text_or(given->language);
  options.stage = text_or(given->stage);
  options.entry = text_or(given->entry);
  options.target_environment = text_or(given->target_environment, options.target_environment);
  for (const char* define : std::span(given->defines, given->define_count)) options.defines.push_back(text_or(define));
  for (const char* folder : std::span(given->include_folders, given->include_folder_count))
    options.include_folders.push_back(text_or(folder));
  options.debug_info = given->debug_info;
  options.relaxed = given->relaxed;
  options.validate = given->validate;
  options.hlsl = converted(given->hlsl);
  if (given->read_include != nullptr) {
    options.read_include = [given](const std::string& path) -> std::optional<std::string> {
      size_t size = 0;
      const void* const contents = given->read_include(given->include_context, path.c_str(), &size);
      if (contents == nullptr) return std::nullopt;
      return std::string(static_cast<const char*>(contents), size);
    };
  }
  return options;
}

CompileOptions converted(const TepuiCompileOptions* given) {
  // In C the default is 0. A level that does not exist is passed on, to be refused.
  constexpr Optimization kLevels[] = {Optimization::Speed, Optimization::Size, Optimization::None};
  CompileOptions options;
  if (given == nullptr) return options;
  options.target = Target{given->target};
  options.optimization =
      given->optimization < std::size(kLevels) ? kLevels[given->optimization] : Optimization{given->optimization};
  options.assembly = given->assembly;
  options.strip_debug_info = given->strip_debug_info;
  for (const TepuiSpecialization& each : std::span(given->specializations, given->specialization_count))
    options.specialization[each.id] = text_or(each.value);
  if (given->wave_size != 0) options.wave_size = given->wave_size;
  options.max_vgprs = given->max_vgprs;
  options.lanes = given->lanes;
  options.symbol = text_or(given->symbol, options.symbol);
  options.preserve_bindings = given->preserve_bindings;
  options.preserve_interface = given->preserve_interface;
  options.strip_nonsemantic = given->strip_nonsemantic;
  for (const TepuiSpecialization& each : std::span(given->defaults, given->default_count))
    options.defaults[each.id] = text_or(each.value);
  options.freeze_constants = given->freeze_constants;
  return options;
}

Dispatch converted(const TepuiDispatch* given) {
  Dispatch dispatch;
  if (given == nullptr) return dispatch;
  dispatch.device = Device{given->device};
  dispatch.groups = {given->groups[0], std::max(given->groups[1], 1U), std::max(given->groups[2], 1U)};
  for (const TepuiBuffer& buffer : std::span(given->buffers, given->buffer_count))
    dispatch.buffers.push_back({text_or(buffer.name),
                                {static_cast<std::byte*>(buffer.bytes), buffer.size},
                                text_or(buffer.image),
                                text_or(buffer.sampler)});
  dispatch.threads = given->threads;
  if (given->timeout_seconds > 0) dispatch.timeout_seconds = given->timeout_seconds;
  return dispatch;
}

template <class Read>
const TepuiShader* shader_from(Read read) {
  try {
    return new OwnedShader(read());
  } catch (const std::bad_alloc&) {
    return &kNoShader;
  }
}

/// What `action` makes of a shader or a kernel, or else the error that there is in its place.
template <class Source, class Action>
const TepuiResult* result_from(const Result<Source>& source, Action action) {
  try {
    auto owned = std::make_unique<OwnedResult>();
    if (!source)
      owned->take(source.error());
    else if (const auto result = action(*source))
      owned->take(*result);
    else
      owned->take(result.error());
    owned->point_at_contents();
    return owned.release();
  } catch (const std::bad_alloc&) {
    return &kNoResult;
  }
}

template <class Action>
const TepuiResult* result_from(const TepuiShader* shader, Action action) {
  if (shader == nullptr) return &kResultOfNull;
  return shader == &kNoShader ? &kNoResult : result_from(static_cast<const OwnedShader*>(shader)->shader, action);
}

Result<std::vector<Compiled>> linked(std::span<const TepuiShader* const> stages, const TepuiCompileOptions* options) {
  std::vector<Shader> shaders;
  for (const TepuiShader* stage : stages) {
    if (stage == nullptr) return Error{kNullHandle};
    if (stage == &kNoShader) throw std::bad_alloc();
    const Result<Shader>& read = static_cast<const OwnedShader*>(stage)->shader;
    if (!read) return read.error();
    shaders.push_back(*read);
  }
  return Shader::link(shaders, converted(options));
}

}  // namespace

extern "C" {

const char* tepui_library_version() { return version(); }

const TepuiShader* tepui_shader_from_memory(const void* contents, size_t size, const char* name,
                                            const TepuiSourceOptions* options) {
  return shader_from([&] {
    return Shader::from_memory({static_cast<const char*>(contents), size}, text_or(name), converted(options));
  });
}

const TepuiShader* tepui_shader_from_file(const char* path, const TepuiSourceOptions* options) {
  return shader_from([&] { return Shader::from_file(text_or(path), converted(options)); });
}

const TepuiResult* tepui_shader_describe(const TepuiShader* shader, const TepuiCompileOptions* options) {
  return result_from(shader, [&](const Shader& read) { return read.describe(converted(options)); });
}

const TepuiResult* tepui_shader_reflect(const TepuiShader* shader, const TepuiCompileOptions* options) {
  return result_from(shader, [&](const Shader& read) { return read.reflect(converted(options)); });
}

const TepuiResult* tepui_shader_compile(const TepuiShader* shader, const TepuiCompileOptions* options) {
  return result_from(shader, [&](const Shader& read) { return read.compile(converted(options)); });
}

const TepuiResult* tepui_shader_run(const TepuiShader* shader, const TepuiDispatch* dispatch,
                                    const TepuiCompileOptions* options) {
  return result_from(shader, [&](const Shader& read) { return read.run(converted(dispatch), converted(options)); });
}

const TepuiKernel* tepui_shader_kernel(const TepuiShader* shader, const TepuiCompileOptions* options) {
  if (shader == nullptr) return &kKernelOfNull;
  if (shader == &kNoShader) return &kNoKernel;
  try {
    const Result<Shader>& read = static_cast<const OwnedShader*>(shader)->shader;
    return new OwnedKernel(read ? read->kernel(converted(options)) : read.error());
  } catch (const std::bad_alloc&) {
    return &kNoKernel;
  }
}

void tepui_shaders_link(const TepuiShader* const* stages, size_t count, const TepuiCompileOptions* options,
                        const TepuiResult** results) {
  try {
    const Result<std::vector<Compiled>> outputs = linked({stages, count}, options);
    for (size_t index = 0; index < count; ++index)
      results[index] =
          result_from(outputs, [&](const std::vector<Compiled>& all) { return Result<Compiled>(all[index]); });
  } catch (const std::bad_alloc&) {
    std::fill_n(results, count, &kNoResult);
  }
}

const TepuiResult* tepui_kernel_dispatch(const TepuiKernel* kernel, const TepuiDispatch* dispatch) {
  if (kernel == nullptr || kernel == &kKernelOfNull) return &kResultOfNull;
  if (kernel == &kNoKernel) return &kNoResult;
  return result_from(static_cast<const OwnedKernel*>(kernel)->kernel,
                     [&](const Kernel& compiled) { return compiled.dispatch(converted(dispatch)); });
}

void tepui_kernel_free(const TepuiKernel* kernel) {
  if (kernel != &kNoKernel && kernel != &kKernelOfNull) delete static_cast<const OwnedKernel*>(kernel);
}

void tepui_shader_free(const TepuiShader* shader) {
  if (shader != &kNoShader) delete static_cast<const OwnedShader*>(shader);
}

void tepui_result_free(const TepuiResult* result) {
  if (result != &kNoResult && result != &kResultOfNull) delete static_cast<const OwnedResult*>(result);
}

}  // extern "C"
}  // namespace tepui::c_api
