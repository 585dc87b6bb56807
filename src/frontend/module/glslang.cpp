// GLSL to unoptimized SPIR-V. glslang's optimizer stays off: that work is Tepui's.
#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include <atomic>
#include <exception>
#include <functional>
#include <mutex>
#include <new>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/module/interface.hpp"
#include "frontend/module/preprocessing_budget.hpp"
#include "support/system/threads.hpp"

namespace {

constexpr int kDefaultVersion = 450;

// glslang recurses for each operator of an expression, and generated shaders have long ones. So it gets a thread with a
// stack in proportion to the text, of which it pays only for what it touches. Brackets take more, and have a limit.
constexpr size_t kLeastStackBytes = size_t{64} << 20, kStackBytesForToken = 512;

class HostIncluder : public glslang::TShader::Includer {
 public:
  explicit HostIncluder(const TepuiHost& host) : host_(host) {}

  IncludeResult* includeLocal(const char* name, const char* includer, size_t depth) override {
    return include(name, includer, true, depth);
  }
  IncludeResult* includeSystem(const char* name, const char* includer, size_t depth) override {
    return include(name, includer, false, depth);
  }
  void releaseInclude(IncludeResult* result) override { delete result; }

 protected:
  virtual IncludeResult* include(const char* name, const char* includer, bool local, size_t depth) const {
    TepuiText found = {};
    if (!host_.include(host_.context, name, includer, local, depth, &found)) return nullptr;
    return new IncludeResult(found.name, found.text, found.size, nullptr);
  }

 private:
  const TepuiHost& host_;
};

/// Starts the budget at the `#include` of kStart, which ends the preamble, and adds to it for each file.
class BudgetingIncluder : public HostIncluder {
 public:
  static constexpr std::string_view kStart = "the start of the source";
  static constexpr size_t kStepsForByte = 4;

  BudgetingIncluder(const TepuiCompileRequest& request, size_t steps, const TepuiHost& host)
      : HostIncluder(host), name_(request.source.name), steps_(steps + kStepsForByte * request.source.size) {}

 private:
  IncludeResult* include(const char* name, const char* includer, bool local, size_t depth) const override {
    if (name == kStart) {
      tepui::budget::add_steps(steps_);
      return new IncludeResult(name_, "\n", 1, nullptr);
    }
    IncludeResult* const found = HostIncluder::include(name, includer, local, depth);
    if (found != nullptr) tepui::budget::add_steps(kStepsForByte * found->headerLength);
    return found;
  }

  const char* name_;
  size_t steps_;
};

EShMessages rules_for(const TepuiCompileRequest& request) {
  unsigned rules = EShMsgSpvRules;
  if (!request.dialect.is_for_opengl) rules |= EShMsgVulkanRules;
  if (request.dialect.has_hlsl_offsets) rules |= EShMsgHlslOffsets;
  if (request.debug_info) rules |= EShMsgDebugInfo;
  if (request.is_probe || request.dialect.goes_on_after_errors) rules |= EShMsgCascadingErrors;
  return static_cast<EShMessages>(rules);
}

TBuiltInResource resources_for(const TepuiCompileRequest& request) {
  TBuiltInResource resources = *GetDefaultResources();
  std::string limits = request.limits;
  if (limits.empty()) return resources;
  // glslang would only print that it does not know a name.
  const std::string known = "\n" + GetDefaultTBuiltInResourceString();
  std::istringstream words(limits);
  for (std::string name, value; words >> name >> value;)
    if (known.find("\n" + name + " ") == std::string::npos) throw std::runtime_error("there is no limit " + name);
  DecodeResourceLimits(&resources, limits.data());
  return resources;
}

/// The version of a source that states none, or that of every source if it is forced.
struct Version {
  int number;
  EProfile profile;
  bool is_forced;
};

Version version_for(const tepui::frontend::Dialect& dialect) {
  constexpr EProfile kProfiles[] = {ENoProfile, ECoreProfile, ECompatibilityProfile, EEsProfile};  // By Profile.
  if (dialect.forced_version == 0) return {kDefaultVersion, ENoProfile, false};
  return {dialect.forced_version, kProfiles[static_cast<size_t>(dialect.forced_profile)], true};
}

/// `size` is the source's, which glslang takes by its address.
void configure(glslang::TShader& shader, const TepuiCompileRequest& request, const int* size) {
  shader.setStringsWithLengthsAndNames(&request.source.text, size, &request.source.name, 1);
  constexpr int kDialectVersion = 100;
  const tepui::frontend::Dialect& dialect = request.dialect;
  const glslang::EShClient client = dialect.is_for_opengl ? glslang::EShClientOpenGL : glslang::EShClientVulkan;
  const auto vulkan =
      static_cast<glslang::EShTargetClientVersion>(glslang::EShTargetVulkan_1_0 | request.vulkan_minor << 12);
  shader.setEnvInput(glslang::EShSourceGlsl, shader.getStage(), client, kDialectVersion);
  shader.setEnvClient(client, dialect.is_for_opengl ? glslang::EShTargetOpenGL_450 : vulkan);
  shader.setEnvTarget(glslang::EShTargetSpv, static_cast<glslang::EShTargetLanguageVersion>(glslang::EShTargetSpv_1_0 |
                                                                                            request.spirv_minor << 8));
  shader.setPreamble(request.preamble);
  shader.setEntryPoint(request.entry);
  shader.setSourceEntryPoint("main");
  if (request.relaxed) shader.setEnvInputVulkanRulesRelaxed();
  shader.setAutoMapBindings(request.relaxed || dialect.assigns_bindings);
  shader.setAutoMapLocations(request.relaxed || dialect.assigns_locations);
  for (size_t index = 0; index < dialect.binding_bases.size(); ++index)
    shader.setShiftBinding(static_cast<glslang::TResourceType>(index), dialect.binding_bases[index]);
  shader.setInvertY(dialect.inverts_y);
  shader.setNanMinMaxClamp(dialect.prefers_numbers_to_nans);
}

bool preprocess(const TepuiCompileRequest& request, size_t steps, const TepuiHost& host) {
  glslang::TShader shader(static_cast<EShLanguage>(request.stage));
  const int size = static_cast<int>(request.source.size);
  configure(shader, request, &size);
  // Without the empty line, glslang would count the lines of the source on from those of the preamble.
  const std::string preamble = request.preamble + ("#include \"" + std::string(BudgetingIncluder::kStart) + "\"\n\n");
  shader.setPreamble(preamble.c_str());

  // glslang's first preprocessing sets up static strings. That is safe, but ThreadSanitizer cannot see why in a library
  // that it did not build. So threads take turns until one has got that far.
  static std::mutex first_use;
  static std::atomic<bool> has_been_used = false;
  std::unique_lock turn(first_use, std::defer_lock);
  if (!has_been_used) turn.lock();

  BudgetingIncluder includer(request, steps, host);
  const TBuiltInResource resources = resources_for(request);
  const Version version = version_for(request.dialect);
  std::string text;
  const bool ended = tepui::budget::run(kLeastStackBytes / 2, [&] {
    shader.preprocess(&resources, version.number, version.profile, version.is_forced, false, rules_for(request), &text,
                      includer);
  });
  if (!text.empty()) has_been_used = true;
  if (ended && request.reports_preprocessing) host.message(host.context, shader.getInfoLog());
  host.output(host.context, text.data(), text.size());
  return ended;
}

bool compile(const TepuiCompileRequest& request, const TepuiHost& host) {
  glslang::TShader shader(static_cast<EShLanguage>(request.stage));
  const int size = static_cast<int>(request.source.size);
  configure(shader, request, &size);

  const EShMessages rules = rules_for(request);
  HostIncluder includer(host);
  const TBuiltInResource resources = resources_for(request);
  const Version version = version_for(request.dialect);
  const bool parsed =
      shader.parse(&resources, version.number, version.profile, version.is_forced, false, rules, includer);
  host.message(host.context, shader.getInfoLog());
  if (!parsed || request.is_probe) return parsed;

  glslang::TProgram program;
  program.addShader(&shader);
  const bool linked = program.link(rules) && program.mapIO();
  host.message(host.context, program.getInfoLog());
  if (!linked) return false;

  glslang::SpvOptions options;
  options.disableOptimizer = true;
  options.generateDebugInfo = request.debug_info;
  spv::SpvBuildLogger logger;
  std::vector<uint32_t> words;
  glslang::GlslangToSpv(*program.getIntermediate(shader.getStage()), words, &logger, &options);
  const std::string log = logger.getAllMessages();
  host.message(host.context, log.c_str());
  if (log.find("Missing functionality: ") != std::string::npos) return false;  // It has left something out.
  host.output(host.context, words.data(), words.size() * sizeof(uint32_t));
  return true;
}

struct Task {
  const std::function<bool()>& work;
  const TepuiHost& host;
  bool succeeded = false;
};

void perform(void* context) {
  Task& task = *static_cast<Task*>(context);
  try {
    [[maybe_unused]] static const bool kInitialized = glslang::InitializeProcess();
    task.succeeded = task.work();
  } catch (const std::bad_alloc&) {
    task.host.message(task.host.context, "glslang ran out of memory");
  } catch (const std::exception& error) {
    task.host.message(task.host.context, error.what());
  }
}

bool on_large_stack(size_t tokens, const TepuiHost& host, const std::function<bool()>& work) {
  Task task = {work, host};
  if (tepui::call_on_new_thread(kLeastStackBytes + kStackBytesForToken * tokens, perform, &task) != 0)
    host.message(host.context, "there is not enough memory to start glslang");
  return task.succeeded;
}

}  // namespace

bool tepui_preprocess(const TepuiCompileRequest* request, size_t steps, const TepuiHost* host) {
  return on_large_stack(request->tokens, *host, [&] { return preprocess(*request, steps, *host); });
}

bool tepui_compile_source(const TepuiCompileRequest* request, const TepuiHost* host) {
  return on_large_stack(request->tokens, *host, [&] { return compile(*request, *host); });
}
