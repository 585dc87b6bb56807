// Shader modules and compute pipelines.
#pragma once

#include "driver/objects/pipeline_cache.hpp"

namespace tepui::driver {

class Pipeline : public VkPipeline_T {
 public:
  Pipeline(SharedCode code, std::string shader_name) : code_(std::move(code)), shader_name_(std::move(shader_name)) {}

  const runtime::host::Pipeline& code() const { return *code_; }
  /// For messages about a pipeline that has no name of its own.
  const std::string& shader_name() const { return shader_name_; }

 private:
  SharedCode code_;
  std::string shader_name_;
};

}  // namespace tepui::driver
