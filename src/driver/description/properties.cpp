#include "driver/description/properties.hpp"

#include <unistd.h>

#include <string_view>

#include "cpu/kernel.hpp"
#include "runtime/host/device_memory.hpp"
#include "runtime/host/pipeline.hpp"
#include "runtime/render/renderer.hpp"
#include "support/system/control_groups.hpp"

namespace tepui::driver {
namespace {

namespace host = runtime::host;
namespace render = runtime::render;

/// Descriptors are plain memory, so this bound is only there to keep a set of every type within host::kMaxSetBytes.
constexpr uint32_t kMaxDescriptors = 1 << 20;
constexpr uint32_t kMaxDynamicBuffers = 256;
constexpr uint32_t kMaxInlineBlocks = 256;
constexpr uint32_t kMaxInlineBlockBytes = 1 << 16;
constexpr uint32_t kMaxInvocations = 1024;
constexpr uint32_t kMaxImageExtent = 1 << 14;
/// That of the largest scalar and of the largest texel.
constexpr uint32_t kOffsetAlignment = 16;
constexpr VkSampleCountFlags kSampleCounts = VK_SAMPLE_COUNT_1_BIT | VK_SAMPLE_COUNT_4_BIT;

template <class Character, size_t kSize>
void write_text(Character (&destination)[kSize], std::string_view text) {
  std::ranges::copy(text.substr(0, kSize), destination);
}

/// Tepui has no vendor's or driver's ID from Khronos, so those stay zero. So does the conformance version.
void describe_identity(Properties& p) {
  p.apiVersion = kApiVersion;
  p.driverVersion = VK_MAKE_API_VERSION(0, TEPUI_VERSION_MAJOR, TEPUI_VERSION_MINOR, TEPUI_VERSION_PATCH);
  p.deviceType = VK_PHYSICAL_DEVICE_TYPE_CPU;
  write_text(p.deviceName, "Tepui " TEPUI_VERSION " (x86-64)");
  write_text(p.driverName, "Tepui");
  write_text(p.driverInfo, TEPUI_VERSION);
  write_text(p.deviceUUID, "Tepui x86-64");
  write_text(p.driverUUID, "Tepui " TEPUI_VERSION);
  write_text(p.pipelineCacheUUID, "Tepui " TEPUI_VERSION);
}

void describe_memory(Properties& p) {
  p.maxMemoryAllocationSize = host::DeviceMemory::kMaxBytes;
  p.maxBufferSize = host::DeviceMemory::kMaxBytes;
  p.robustStorageBufferAccessSizeAlignment = 1;
  p.robustUniformBufferAccessSizeAlignment = 1;
  p.storageTexelBufferOffsetAlignmentBytes = kOffsetAlignment;
  p.uniformTexelBufferOffsetAlignmentBytes = kOffsetAlignment;
  p.storageTexelBufferOffsetSingleTexelAlignment = VK_TRUE;
  p.uniformTexelBufferOffsetSingleTexelAlignment = VK_TRUE;

  VkPhysicalDeviceLimits& limits = p.limits;
  limits.maxMemoryAllocationCount = UINT32_MAX;
  limits.maxStorageBufferRange = static_cast<uint32_t>(std::min(cpu::kMaxBufferBytes, p.maxBufferSize));
  limits.maxUniformBufferRange = limits.maxStorageBufferRange;
  limits.maxTexelBufferElements = 1 << 27;
  limits.minMemoryMapAlignment = host::DeviceMemory::kAlignment;
  limits.minStorageBufferOffsetAlignment = kOffsetAlignment;
  limits.minTexelBufferOffsetAlignment = kOffsetAlignment;
  limits.minUniformBufferOffsetAlignment = kOffsetAlignment;
  limits.bufferImageGranularity = 1;
  limits.nonCoherentAtomSize = kResourceAlignment;
  limits.optimalBufferCopyOffsetAlignment = 1;
  limits.optimalBufferCopyRowPitchAlignment = 1;
}

void describe_images(Properties& p) {
  p.maxCustomBorderColorSamplers = UINT32_MAX;
  p.maxCombinedImageSamplerDescriptorCount = 1;
  p.depthStencilSwizzleOneSupport = VK_TRUE;
  p.identicalMemoryTypeRequirements = VK_TRUE;
  write_text(p.optimalTilingLayoutUUID, "Tepui linear");

  VkPhysicalDeviceLimits& limits = p.limits;
  limits.maxImageDimension1D = limits.maxImageDimension2D = limits.maxImageDimensionCube = kMaxImageExtent;
  limits.maxImageDimension3D = limits.maxImageArrayLayers = 2048;
  limits.maxSamplerAllocationCount = UINT32_MAX;
  limits.maxSamplerLodBias = 16;
  limits.maxSamplerAnisotropy = 16;
  limits.subTexelPrecisionBits = limits.mipmapPrecisionBits = 8;
  limits.minTexelOffset = limits.minTexelGatherOffset = -32;
  limits.maxTexelOffset = limits.maxTexelGatherOffset = 31;
  limits.sampledImageColorSampleCounts = limits.sampledImageIntegerSampleCounts = kSampleCounts;
  limits.sampledImageDepthSampleCounts = limits.sampledImageStencilSampleCounts = kSampleCounts;
  limits.storageImageSampleCounts = kSampleCounts;
}

void describe_descriptors(Properties& p) {
  VkPhysicalDeviceLimits& limits = p.limits;
  for (uint32_t* limit : {&limits.maxPerStageDescriptorSamplers,
                          &limits.maxPerStageDescriptorUniformBuffers,
                          &limits.maxPerStageDescriptorStorageBuffers,
                          &limits.maxPerStageDescriptorSampledImages,
                          &limits.maxPerStageDescriptorStorageImages,
                          &limits.maxPerStageDescriptorInputAttachments,
                          &limits.maxPerStageResources,
                          &limits.maxDescriptorSetSamplers,
                          &limits.maxDescriptorSetUniformBuffers,
                          &limits.maxDescriptorSetStorageBuffers,
                          &limits.maxDescriptorSetSampledImages,
                          &limits.maxDescriptorSetStorageImages,
                          &limits.maxDescriptorSetInputAttachments,
                          &p.maxPerSetDescriptors,
                          &p.maxPerStageDescriptorUpdateAfterBindSamplers,
                          &p.maxPerStageDescriptorUpdateAfterBindUniformBuffers,
                          &p.maxPerStageDescriptorUpdateAfterBindStorageBuffers,
                          &p.maxPerStageDescriptorUpdateAfterBindSampledImages,
                          &p.maxPerStageDescriptorUpdateAfterBindStorageImages,
                          &p.maxPerStageDescriptorUpdateAfterBindInputAttachments,
                          &p.maxPerStageUpdateAfterBindResources,
                          &p.maxDescriptorSetUpdateAfterBindSamplers,
                          &p.maxDescriptorSetUpdateAfterBindUniformBuffers,
                          &p.maxDescriptorSetUpdateAfterBindStorageBuffers,
                          &p.maxDescriptorSetUpdateAfterBindSampledImages,
                          &p.maxDescriptorSetUpdateAfterBindStorageImages,
                          &p.maxDescriptorSetUpdateAfterBindInputAttachments}) {
    *limit = kMaxDescriptors;
  }
  limits.maxDescriptorSetUniformBuffersDynamic = p.maxDescriptorSetUpdateAfterBindUniformBuffersDynamic =
      kMaxDynamicBuffers;
  limits.maxDescriptorSetStorageBuffersDynamic = p.maxDescriptorSetUpdateAfterBindStorageBuffersDynamic =
      kMaxDynamicBuffers;
  p.maxPerStageDescriptorInlineUniformBlocks = p.maxPerStageDescriptorUpdateAfterBindInlineUniformBlocks =
      kMaxInlineBlocks;
  p.maxDescriptorSetInlineUniformBlocks = p.maxDescriptorSetUpdateAfterBindInlineUniformBlocks = kMaxInlineBlocks;
  p.maxInlineUniformBlockSize = kMaxInlineBlockBytes;
  p.maxInlineUniformTotalSize = kMaxInlineBlocks * kMaxInlineBlockBytes;
  p.maxUpdateAfterBindDescriptorsInAllPools = UINT32_MAX;
  p.maxPushDescriptors = 256;
  p.robustBufferAccessUpdateAfterBind = VK_TRUE;
  p.defaultRobustnessStorageBuffers = p.defaultRobustnessUniformBuffers = p.defaultRobustnessVertexInputs =
      VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED;
  p.defaultRobustnessImages = VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_DISABLED;
  limits.maxBoundDescriptorSets = host::kMaxSets;
  limits.maxPushConstantsSize = cpu::kMaxPushConstantBytes;
}

void describe_shaders(Properties& p) {
  p.limits.maxComputeSharedMemorySize = 64 << 10;
  p.limits.maxComputeWorkGroupInvocations = kMaxInvocations;
  std::ranges::fill(p.limits.maxComputeWorkGroupSize, kMaxInvocations);
  // The workgroups of a dispatch are numbered with 64 bits.
  std::ranges::copy(std::array{uint32_t{INT32_MAX}, uint32_t{UINT16_MAX}, uint32_t{UINT16_MAX}},
                    p.limits.maxComputeWorkGroupCount);

  p.subgroupSize = p.minSubgroupSize = p.maxSubgroupSize = host::kSubgroupSize;
  p.maxComputeWorkgroupSubgroups = kMaxInvocations / host::kSubgroupSize;
  p.supportedStages = p.subgroupSupportedStages = VK_SHADER_STAGE_COMPUTE_BIT | VK_SHADER_STAGE_FRAGMENT_BIT;
  p.requiredSubgroupSizeStages = VK_SHADER_STAGE_COMPUTE_BIT;
  p.cooperativeMatrixSupportedStages = VK_SHADER_STAGE_COMPUTE_BIT;
  p.supportedOperations = p.subgroupSupportedOperations =
      VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_VOTE_BIT | VK_SUBGROUP_FEATURE_ARITHMETIC_BIT |
      VK_SUBGROUP_FEATURE_BALLOT_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT |
      VK_SUBGROUP_FEATURE_CLUSTERED_BIT | VK_SUBGROUP_FEATURE_QUAD_BIT | VK_SUBGROUP_FEATURE_ROTATE_BIT |
      VK_SUBGROUP_FEATURE_ROTATE_CLUSTERED_BIT;

  // These take a few instructions for a whole register.
  p.integerDotProduct4x8BitPackedSignedAccelerated = p.integerDotProduct4x8BitPackedUnsignedAccelerated = VK_TRUE;
  p.integerDotProduct4x8BitPackedMixedSignednessAccelerated = VK_TRUE;

  p.denormBehaviorIndependence = p.roundingModeIndependence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL;
  p.shaderSignedZeroInfNanPreserveFloat16 = p.shaderDenormPreserveFloat16 = p.shaderRoundingModeRTEFloat16 = VK_TRUE;
  p.shaderSignedZeroInfNanPreserveFloat32 = p.shaderDenormPreserveFloat32 = p.shaderRoundingModeRTEFloat32 = VK_TRUE;
  p.shaderSignedZeroInfNanPreserveFloat64 = p.shaderDenormPreserveFloat64 = p.shaderRoundingModeRTEFloat64 = VK_TRUE;
}

void describe_queues(Properties& p) {
  p.limits.discreteQueuePriorities = 2;
  p.limits.timestampComputeAndGraphics = VK_TRUE;
  p.limits.timestampPeriod = 1;
  p.maxTimelineSemaphoreValueDifference = UINT64_MAX;
}

void describe_vertex_stages(Properties& p) {
  constexpr uint32_t kVaryingComponents = 128;
  VkPhysicalDeviceLimits& limits = p.limits;
  limits.maxVertexInputAttributes = graphics::kMaxVertexAttributes;
  limits.maxVertexInputBindings = graphics::kMaxVertexBindings;
  limits.maxVertexInputAttributeOffset = 4095;
  limits.maxVertexInputBindingStride = 4096;
  limits.maxDrawIndexedIndexValue = limits.maxDrawIndirectCount = p.maxVertexAttribDivisor = UINT32_MAX;
  p.supportsNonZeroFirstInstance = VK_TRUE;
  limits.maxVertexOutputComponents = limits.maxFragmentInputComponents = kVaryingComponents;
  limits.maxGeometryInputComponents = limits.maxGeometryOutputComponents = kVaryingComponents;
  limits.maxGeometryShaderInvocations = 32;
  limits.maxGeometryOutputVertices = 256;
  limits.maxGeometryTotalOutputComponents = 1024;
  limits.maxClipDistances = limits.maxCullDistances = limits.maxCombinedClipAndCullDistances =
      graphics::kMaxClipDistances;
  p.maxMultiviewViewCount = 16;
  p.maxMultiviewInstanceIndex = INT32_MAX;

  p.maxTransformFeedbackStreams = graphics::kMaxStreams;
  p.maxTransformFeedbackBuffers = graphics::kMaxFeedbackBuffers;
  p.maxTransformFeedbackBufferSize = host::DeviceMemory::kMaxBytes;
  p.maxTransformFeedbackStreamDataSize = p.maxTransformFeedbackBufferDataSize = kVaryingComponents * sizeof(float);
  p.maxTransformFeedbackBufferDataStride = 2048;
  p.transformFeedbackQueries = p.transformFeedbackRasterizationStreamSelect = p.transformFeedbackDraw = VK_TRUE;
  p.provokingVertexModePerPipeline = p.transformFeedbackPreservesTriangleFanProvokingVertex = VK_TRUE;
}

void describe_rasterization(Properties& p) {
  VkPhysicalDeviceLimits& limits = p.limits;
  limits.subPixelPrecisionBits = p.lineSubPixelPrecisionBits = render::kSubpixelBits;
  limits.viewportSubPixelBits = limits.subPixelInterpolationOffsetBits = render::kSubpixelBits;
  limits.maxViewports = graphics::kMaxViewports;
  std::ranges::fill(limits.maxViewportDimensions, render::kMaxTargetSize);
  limits.viewportBoundsRange[0] = -2.0F * render::kMaxTargetSize;
  limits.viewportBoundsRange[1] = 2.0F * render::kMaxTargetSize - 1;
  std::ranges::copy(std::array{1.0F, render::kMaxPointSize}, limits.pointSizeRange);
  std::ranges::copy(std::array{1.0F, render::kMaxLineWidth}, limits.lineWidthRange);
  limits.pointSizeGranularity = limits.lineWidthGranularity = 2.0F / (1 << render::kSubpixelBits);
  limits.strictLines = limits.standardSampleLocations = p.polygonModePointSize = VK_TRUE;
  p.pointClippingBehavior = VK_POINT_CLIPPING_BEHAVIOR_ALL_CLIP_PLANES;
  p.earlyFragmentMultisampleCoverageAfterSampleCounting = p.earlyFragmentSampleMaskTestBeforeSampleCounting = VK_TRUE;
  limits.minInterpolationOffset = -2;
  limits.maxInterpolationOffset = 2;
  limits.maxSampleMaskWords = 1;
  p.sampleLocationSampleCounts = VK_SAMPLE_COUNT_4_BIT;
  p.maxSampleLocationGridSize = {1, 1};
  p.sampleLocationSubPixelBits = 4;
  p.sampleLocationCoordinateRange[1] = 15.0F / 16;
  p.variableSampleLocations = VK_TRUE;
}

void describe_attachments(Properties& p) {
  VkPhysicalDeviceLimits& limits = p.limits;
  limits.maxColorAttachments = limits.maxFragmentOutputAttachments = graphics::kMaxColorTargets;
  limits.maxFragmentDualSrcAttachments = 1;
  limits.maxFragmentCombinedOutputResources = kMaxDescriptors;
  limits.maxFramebufferWidth = limits.maxFramebufferHeight = render::kMaxTargetSize;
  limits.maxFramebufferLayers = render::kMaxLayers;
  limits.framebufferColorSampleCounts = limits.framebufferNoAttachmentsSampleCounts = kSampleCounts;
  limits.framebufferDepthSampleCounts = limits.framebufferStencilSampleCounts = kSampleCounts;
  p.framebufferIntegerColorSampleCounts = kSampleCounts;
  p.supportedDepthResolveModes = p.supportedStencilResolveModes = VK_RESOLVE_MODE_SAMPLE_ZERO_BIT;
  p.independentResolveNone = p.independentResolve = VK_TRUE;
}

}  // namespace

const Properties& device_properties() {
  static const Properties properties = [] {
    Properties p = {};
    describe_identity(p);
    describe_memory(p);
    describe_images(p);
    describe_descriptors(p);
    describe_shaders(p);
    describe_queues(p);
    describe_vertex_stages(p);
    describe_rasterization(p);
    describe_attachments(p);
    return p;
  }();
  return properties;
}

VkPhysicalDeviceMemoryProperties memory_properties() {
  static const VkDeviceSize bytes = std::min(static_cast<VkDeviceSize>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)),
                                             memory_by_quota().value_or(UINT64_MAX));
  return {.memoryTypeCount = 1,
          .memoryTypes = {{.propertyFlags = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                            VK_MEMORY_PROPERTY_HOST_COHERENT_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT}},
          .memoryHeapCount = 1,
          .memoryHeaps = {{.size = bytes, .flags = VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}}};
}

VkQueueFamilyProperties queue_family_properties() {
  return {.queueFlags = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT,
          .queueCount = kQueueCount,
          .timestampValidBits = 64,
          .minImageTransferGranularity = {1, 1, 1}};
}

}  // namespace tepui::driver
