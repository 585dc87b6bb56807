// Shader modules and pipelines.
#pragma once

#include <variant>

#include "driver/objects/pipeline_cache.hpp"
#include "driver/objects/pipeline_state.hpp"
#include "driver/objects/shared_stages.hpp"

namespace tepui::driver {

struct GraphicsPipeline {
  SharedStages::Code code;
  DynamicStates dynamic = 0;
  PipelineState state;
};

class Pipeline : public VkPipeline_T {
 public:
  using Code = std::variant<SharedCode, GraphicsPipeline>;

  Pipeline(Code code, std::string shader_name) : code_(std::move(code)), shader_name_(std::move(shader_name)) {}

  const runtime::host::Pipeline& code() const { return *std::get<SharedCode>(code_); }
  const GraphicsPipeline& graphics() const { return std::get<GraphicsPipeline>(code_); }
  /// For messages about a pipeline that has no name of its own.
  const std::string& shader_name() const { return shader_name_; }

 private:
  Code code_;
  std::string shader_name_;
};

}  // namespace tepui::driver
