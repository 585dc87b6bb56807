#include "driver/objects/pipeline.hpp"

#include "driver/objects/device.hpp"
#include "driver/objects/layouts.hpp"
#include "support/error.hpp"

namespace tepui::driver {
namespace {

std::span<const uint32_t> words_of(const VkShaderModuleCreateInfo& info) {
  return {info.pCode, info.codeSize / sizeof(uint32_t)};
}

}  // namespace

/// It is only kept. A pipeline reads it, once it has the specialization constants.
class ShaderModule : public VkShaderModule_T {
 public:
  ShaderModule(std::span<const uint32_t> words, Allocator allocator)
      : allocator_(std::move(allocator)), words_(words.begin(), words.end(), &allocator_) {}

  std::span<const uint32_t> words() const { return words_; }

 private:
  Allocator allocator_;
  std::pmr::vector<uint32_t> words_;
};

namespace {

std::span<const uint32_t> spirv_of(const VkPipelineShaderStageCreateInfo& stage) {
  if (stage.module != VK_NULL_HANDLE) return object_of(stage.module).words();
  const auto* module = find_in_chain<VkShaderModuleCreateInfo>(stage.pNext);
  return module != nullptr ? words_of(*module) : std::span<const uint32_t>();
}

/// The name that the application gave the module, or else a hash of it, which is the same in every run.
std::string shader_name_of(Device& device, const VkPipelineShaderStageCreateInfo& stage) {
  std::string name = stage.module != VK_NULL_HANDLE ? device.annotator().name_of(object_of(stage.module)) : "";
  const auto* naming = find_in_chain<VkDebugUtilsObjectNameInfoEXT>(stage.pNext);
  if (naming != nullptr && naming->pObjectName != nullptr) name = naming->pObjectName;
  if (!name.empty()) return format("shader '{}'", name);
  const std::span<const uint32_t> spirv = spirv_of(stage);
  const size_t hash = std::hash<std::string_view>()({reinterpret_cast<const char*>(spirv.data()), spirv.size_bytes()});
  return format("shader {:08x}:{}", static_cast<uint32_t>(hash), stage.pName);
}

std::vector<runtime::host::Specialization> specializations_of(const VkSpecializationInfo* info) {
  std::vector<runtime::host::Specialization> constants;
  if (info == nullptr) return constants;
  const auto* data = static_cast<const std::byte*>(info->pData);
  for (const VkSpecializationMapEntry& entry : std::span(info->pMapEntries, info->mapEntryCount)) {
    constants.push_back({.id = entry.constantID, .bytes = {data + entry.offset, entry.size}});
  }
  return constants;
}

template <class Info>
VkPipelineCreateFlags2 flags_of(const Info& info) {
  const auto* flags2 = find_in_chain<VkPipelineCreateFlags2CreateInfo>(info.pNext);
  return flags2 != nullptr ? flags2->flags : info.flags;
}

template <class Info>
void write_feedback(const Info& info, Clock::duration took, bool was_cached) {
  const auto* wanted = find_in_chain<VkPipelineCreationFeedbackCreateInfo>(info.pNext);
  if (wanted == nullptr) return;
  VkPipelineCreationFeedback feedback = {.flags = VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT,
                                         .duration = static_cast<uint64_t>(std::chrono::nanoseconds(took).count())};
  if (was_cached) feedback.flags |= VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT;
  *wanted->pPipelineCreationFeedback = feedback;
  std::fill_n(wanted->pPipelineStageCreationFeedbacks, wanted->pipelineStageCreationFeedbackCount, feedback);
}

void refuse_if_compiling_is_forbidden(VkPipelineCreateFlags2 flags) {
  if ((flags & VK_PIPELINE_CREATE_2_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT) != 0)
    throw Refusal{VK_PIPELINE_COMPILE_REQUIRED};
}

std::vector<const runtime::host::SetLayout*> set_layouts_of(VkPipelineLayout layout) {
  std::vector<const runtime::host::SetLayout*> sets;
  for (const auto& shape : object_of(layout).sets) sets.push_back(shape ? &shape->layout() : nullptr);
  while (!sets.empty() && sets.back() == nullptr) sets.pop_back();
  return sets;
}

std::string shader_names_of(Device& device, const VkComputePipelineCreateInfo& info) {
  return shader_name_of(device, info.stage);
}

std::string shader_names_of(Device& device, const VkGraphicsPipelineCreateInfo& info) {
  std::string names;
  for (const VkPipelineShaderStageCreateInfo& stage : std::span(info.pStages, info.stageCount))
    names += (names.empty() ? "" : " with ") + shader_name_of(device, stage);
  return names;
}

/// Takes the code from the cache, which may be null, or compiles it.
SharedCode code_for(Device& device, PipelineCache* cache, const VkComputePipelineCreateInfo& info,
                    const std::string& name) {
  const Clock::time_point start = Clock::now();
  const std::vector<runtime::host::Specialization> constants = specializations_of(info.stage.pSpecializationInfo);
  const std::vector<const runtime::host::SetLayout*> sets = set_layouts_of(info.layout);
  const Settings& settings = device.instance().settings();
  const runtime::host::PipelineDescription description = {
      .name = name,
      .spirv = spirv_of(info.stage),
      .entry = info.stage.pName,
      .specializations = constants,
      .sets = sets,
      .is_checked = settings.is_checked,
      .prints = settings.prints,
      .writes_perf_map = settings.writes_perf_map,
      .tune_after = settings.tune_after.value_or(runtime::host::kUsualTuneAfter)};

  std::string key = cache != nullptr ? cache_key_of(description) : "";
  SharedCode code = cache != nullptr ? cache->find(key) : nullptr;
  const bool was_cached = code != nullptr;
  if (!was_cached) {
    refuse_if_compiling_is_forbidden(flags_of(info));
    code = std::make_shared<const runtime::host::Pipeline>(description);
    if (cache != nullptr) cache->add(std::move(key), code);
  }
  write_feedback(info, Clock::now() - start, was_cached);
  return code;
}

render::ShaderDescription& shader_for(VkShaderStageFlagBits stage, render::PipelineDescription& description) {
  switch (stage) {
    case VK_SHADER_STAGE_VERTEX_BIT: return description.vertex;
    case VK_SHADER_STAGE_GEOMETRY_BIT: return description.geometry;
    case VK_SHADER_STAGE_FRAGMENT_BIT: return description.fragment;
    default: fail("tessellation and mesh shaders are not supported");
  }
}

/// Takes the shaders from another pipeline that has the same, or reads them.
GraphicsPipeline code_for(Device& device, PipelineCache*, const VkGraphicsPipelineCreateInfo& info,
                          const std::string& name) {
  const Clock::time_point start = Clock::now();
  const std::vector<const runtime::host::SetLayout*> sets = set_layouts_of(info.layout);
  const Settings& settings = device.instance().settings();
  render::PipelineDescription description = {.name = name,
                                             .sets = sets,
                                             .is_checked = settings.is_checked,
                                             .prints = settings.prints,
                                             .writes_perf_map = settings.writes_perf_map};
  std::vector<std::vector<runtime::host::Specialization>> constants(info.stageCount);
  for (uint32_t index = 0; index < info.stageCount; ++index) {
    const VkPipelineShaderStageCreateInfo& stage = info.pStages[index];
    constants[index] = specializations_of(stage.pSpecializationInfo);
    shader_for(stage.stage, description) = {
        .spirv = spirv_of(stage), .entry = stage.pName, .specializations = constants[index]};
  }
  std::string key;
  for (const render::ShaderDescription* shader : {&description.vertex, &description.geometry, &description.fragment})
    key += cache_key_of({.spirv = shader->spirv, .entry = shader->entry, .specializations = shader->specializations});
  key += cache_key_of({.sets = sets});

  GraphicsPipeline pipeline = {.code = device.shared_stages().find(key), .dynamic = dynamic_states_of(info)};
  pipeline.state = static_state_of(info, pipeline.dynamic);
  if (!pipeline.code) {
    refuse_if_compiling_is_forbidden(flags_of(info));
    pipeline.code = std::make_shared<const render::Pipeline>(description);
    device.shared_stages().add(std::move(key), pipeline.code);
  }
  write_feedback(info, Clock::now() - start, false);
  return pipeline;
}

template <class Info>
VkResult create_pipeline(VkDevice device, VkPipelineCache cache, const Info& info,
                         const VkAllocationCallbacks* callbacks, VkPipeline* pipeline) {
  std::string name;
  try {
    name = shader_names_of(object_of(device), info);
    return create(device, callbacks, pipeline, code_for(object_of(device), pointer_of(cache), info, name), name);
  } catch (const Refusal& refusal) {
    return refusal.result;
  } catch (const std::bad_alloc&) {
    return VK_ERROR_OUT_OF_HOST_MEMORY;
  } catch (const std::exception& error) {
    object_of(device).instance().messengers().report_error(format("cannot compile {}: {}", name, error.what()));
    return VK_ERROR_UNKNOWN;
  }
}

template <class Info>
VkResult create_pipelines(VkDevice device, VkPipelineCache cache, uint32_t count, const Info* infos,
                          const VkAllocationCallbacks* callbacks, VkPipeline* pipelines) {
  std::fill_n(pipelines, count, nullptr);
  VkResult worst = VK_SUCCESS;
  for (uint32_t i = 0; i < count; ++i) {
    const VkResult result = create_pipeline(device, cache, infos[i], callbacks, &pipelines[i]);
    if (result == VK_SUCCESS) continue;
    if (worst >= VK_SUCCESS) worst = result;  // Errors are negative, and outweigh VK_PIPELINE_COMPILE_REQUIRED.
    if ((flags_of(infos[i]) & VK_PIPELINE_CREATE_2_EARLY_RETURN_ON_FAILURE_BIT) != 0) break;
  }
  return worst;
}

}  // namespace

VkResult vkCreateShaderModule(VkDevice device, const VkShaderModuleCreateInfo* info,
                              const VkAllocationCallbacks* callbacks, VkShaderModule* module) {
  return create(device, callbacks, module, words_of(*info), allocator_for(device, callbacks));
}

void vkDestroyShaderModule(VkDevice device, VkShaderModule module, const VkAllocationCallbacks* callbacks) {
  destroy(device, callbacks, module);
}

VkResult vkCreateComputePipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                  const VkComputePipelineCreateInfo* infos, const VkAllocationCallbacks* callbacks,
                                  VkPipeline* pipelines) {
  return create_pipelines(device, cache, count, infos, callbacks, pipelines);
}

VkResult vkCreateGraphicsPipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                   const VkGraphicsPipelineCreateInfo* infos, const VkAllocationCallbacks* callbacks,
                                   VkPipeline* pipelines) {
  return create_pipelines(device, cache, count, infos, callbacks, pipelines);
}

void vkDestroyPipeline(VkDevice device, VkPipeline pipeline, const VkAllocationCallbacks* callbacks) {
  destroy(device, callbacks, pipeline);
}

}  // namespace tepui::driver
