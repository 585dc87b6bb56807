// Constants and duplicates go forward through the pipeline. Then what is unread goes, from the last stage back, so one
// sweep in each direction carries everything through the stages between.
#include "passes/link_stages.hpp"

#include <algorithm>
#include <map>

#include "analyses/call_graph.hpp"
#include "passes/pipeline.hpp"
#include "passes/varyings.hpp"

namespace tepui::passes {
namespace {

/// In the order of a pipeline.
enum class PipelineStage : uint8_t { Vertex, Control, Evaluation, Geometry, Task, Mesh, Fragment };
constexpr std::string_view kPipelineStageNames[] = {
    "vertex", "tessellation control", "tessellation evaluation", "geometry", "task", "mesh", "fragment"};

PipelineStage pipeline_stage_of(const ir::Module& module) {
  const uint32_t model = analyses::find_entry_point(module, "").literal(0);
  switch (spv::ExecutionModel(model)) {
    case spv::ExecutionModel::Vertex: return PipelineStage::Vertex;
    case spv::ExecutionModel::TessellationControl: return PipelineStage::Control;
    case spv::ExecutionModel::TessellationEvaluation: return PipelineStage::Evaluation;
    case spv::ExecutionModel::Geometry: return PipelineStage::Geometry;
    case spv::ExecutionModel::TaskEXT:
    case spv::ExecutionModel::TaskNV: return PipelineStage::Task;
    case spv::ExecutionModel::MeshEXT:
    case spv::ExecutionModel::MeshNV: return PipelineStage::Mesh;
    case spv::ExecutionModel::Fragment: return PipelineStage::Fragment;
    default: fail("a {} shader is no stage of a graphics pipeline", name_of(ir::OperandKind::ExecutionModel, model));
  }
}

bool may_follow(PipelineStage earlier, PipelineStage later) {
  using enum PipelineStage;
  switch (earlier) {
    case Vertex: return later == Control || later == Geometry || later == Fragment;
    case Control: return later == Evaluation;
    case Evaluation: return later == Geometry || later == Fragment;
    case Task: return later == Mesh;
    case Geometry:
    case Mesh: return later == Fragment;
    case Fragment: break;
  }
  return false;
}

/// Gives a failure of `action` the stage as its place, unless it has one.
template <class Action>
void in_stage(const StageToLink& stage, Action action) {
  try {
    action();
  } catch (const InputError& error) {
    if (std::string_view(error.what()).find(": error: ") != std::string_view::npos) throw;
    fail("{}: error: {}", stage.name, error.what());
  }
}

void prepare_for_linking(const StageToLink& stage) {
  if (stage.options.level == Level::None) fail("linking needs the optimizer");
  const auto is_meant = [&](const ir::Inst& inst) {
    return inst.op == ir::Op::EntryPoint &&
           (stage.options.entry.empty() || ir::decode_string(inst.literals().subspan(1)) == stage.options.entry);
  };
  if (std::ranges::count_if(stage.module->preamble, is_meant) > 1)
    fail("the module has several entry points: name one that no other shares");
  keep_one_entry_point(*stage.module, stage.options);
  optimize(*stage.module, stage.options);
}

/// With these, an input may be an output too, or an array may have an element for each view.
bool has_vendors_interface(const ir::Module& module) {
  const auto is_for_views = [](const ir::Inst& note) {
    const size_t at = note.op == ir::Op::MemberDecorate ? 1 : 0;
    return (note.op == ir::Op::Decorate || at == 1) && spv::Decoration(note.literal(at)) == spv::Decoration::PerViewNV;
  };
  return module.has_capability(spv::Capability::GeometryShaderPassthroughNV) ||
         std::ranges::any_of(module.annotations, is_for_views);
}

/// Fails for an input that is read and has no output of its type. Returns whether the place of everything is known.
bool check_match(const StageToLink& writer, const StageToLink& reader) {
  if (has_vendors_interface(*writer.module) || has_vendors_interface(*reader.module)) return false;
  const Varyings outputs(*writer.module, spv::StorageClass::Output), inputs(*reader.module, spv::StorageClass::Input);
  if (!outputs.is_complete || !inputs.is_complete) return false;
  std::map<VaryingWord, ir::Shape> written;
  for (const Varyings::Part& part : outputs.parts)
    for (uint32_t word = 0; word < analyses::words_of(writer.module->shape(part.type)); ++word)
      written.emplace(part.first_word() + word, writer.module->shape(part.type));
  for (const Varyings::Part& part : inputs.parts) {
    if (!part.is_read) continue;
    const auto output = written.find(part.first_word());
    const ir::Shape read = reader.module->shape(part.type);
    if (output != written.end() && output->second.kind == read.kind && output->second.bits == read.bits) continue;
    const std::string name = reader.module->name((*reader.module)[part.variable]);
    fail("the input {}at location {} {} of {}", name.empty() ? "" : format("'{}' ", name), part.location,
         output == written.end() ? "is no output" : "has another type than the output", writer.name);
  }
  return true;
}

}  // namespace

void link_stages(std::span<const StageToLink> stages) {
  std::vector<std::pair<PipelineStage, size_t>> order;
  for (size_t index = 0; index < stages.size(); ++index) {
    in_stage(stages[index], [&] {
      prepare_for_linking(stages[index]);
      order.emplace_back(pipeline_stage_of(*stages[index].module), index);
    });
  }
  std::ranges::sort(order);

  std::vector<std::pair<const StageToLink*, const StageToLink*>> pairs;
  for (size_t at = 1; at < order.size(); ++at) {
    const StageToLink& writer = stages[order[at - 1].second];
    const StageToLink& reader = stages[order[at].second];
    in_stage(reader, [&] {
      const PipelineStage earlier = order[at - 1].first, later = order[at].first;
      if (!may_follow(earlier, later))
        fail("a {} shader cannot follow the {} shader {}", kPipelineStageNames[static_cast<size_t>(later)],
             kPipelineStageNames[static_cast<size_t>(earlier)], writer.name);
      if (!check_match(writer, reader)) return;
      pairs.emplace_back(&writer, &reader);
      if (forward_varyings(*writer.module, *reader.module)) optimize(*reader.module, reader.options);
    });
  }
  for (; !pairs.empty(); pairs.pop_back()) {
    const StageToLink& writer = *pairs.back().first;
    in_stage(writer, [&] {
      if (remove_unread_outputs(*writer.module, *pairs.back().second->module)) optimize(*writer.module, writer.options);
    });
  }
}

}  // namespace tepui::passes
