#include "targets/tgsi/varyings.hpp"

#include <algorithm>

#include "wave/entry_point.hpp"

namespace tepui::tgsi {
namespace {

using ir::Op;
using spv::BuiltIn;
using spv::Decoration;
using spv::ExecutionModel;

constexpr uint32_t kMostLocations = 256;

struct Semantic {
  BuiltIn built_in;
  std::string_view name;
};
constexpr Semantic kSystemValues[] = {{BuiltIn::VertexIndex, "VERTEXID"},  {BuiltIn::InstanceIndex, "INSTANCEID"},
                                      {BuiltIn::SampleId, "SAMPLEID"},     {BuiltIn::SamplePosition, "SAMPLEPOS"},
                                      {BuiltIn::SampleMask, "SAMPLEMASK"}, {BuiltIn::LocalInvocationId, "THREAD_ID"},
                                      {BuiltIn::WorkgroupId, "BLOCK_ID"},  {BuiltIn::NumWorkgroups, "GRID_SIZE"}};
constexpr Semantic kInputs[] = {{BuiltIn::FragCoord, "POSITION, LINEAR"},
                                {BuiltIn::PointCoord, "PCOORD, LINEAR"},
                                {BuiltIn::PrimitiveId, "PRIM_ID, CONSTANT"},
                                {BuiltIn::Layer, "LAYER, CONSTANT"},
                                {BuiltIn::ViewportIndex, "VIEWPORT_INDEX, CONSTANT"}};
constexpr Semantic kOutputs[] = {{BuiltIn::Position, "POSITION"},
                                 {BuiltIn::PointSize, "PSIZE"},
                                 {BuiltIn::Layer, "LAYER"},
                                 {BuiltIn::ViewportIndex, "VIEWPORT_INDEX"},
                                 {BuiltIn::SampleMask, "SAMPLEMASK"}};

std::string_view semantic_in(std::span<const Semantic> table, BuiltIn built_in) {
  const auto found = std::ranges::find(table, built_in, &Semantic::built_in);
  return found == table.end() ? "" : found->name;
}

/// The semantic of a fragment shader's input that is no built-in.
std::string generic_input(const analyses::VaryingPart& part) {
  std::string_view interpolation = "PERSPECTIVE";
  if (part.interpolation == analyses::Interpolation::Linear) interpolation = "LINEAR";
  if (part.interpolation == analyses::Interpolation::Flat) interpolation = "CONSTANT";
  std::string_view sampling;
  if (part.sampling == analyses::Sampling::Centroid) sampling = ", CENTROID";
  if (part.sampling == analyses::Sampling::Sample) sampling = ", SAMPLE";
  return format("GENERIC[{}], {}{}", part.location, interpolation, sampling);
}

[[noreturn]] void refuse(BuiltIn built_in) {
  fail("the TGSI target does not support the built-in {}", name_of(ir::OperandKind::BuiltIn, uint32_t(built_in)));
}

uint32_t number_for(std::map<std::string, uint32_t>& numbers, const std::string& semantic) {
  return numbers.try_emplace(semantic, static_cast<uint32_t>(numbers.size())).first->second;
}

std::string declare(std::string_view file, const std::map<std::string, uint32_t>& numbers) {
  std::vector<std::string_view> semantics(numbers.size());
  for (const auto& [semantic, number] : numbers) semantics[number] = semantic;
  std::string text;
  for (size_t number = 0; number < semantics.size(); ++number)
    text += format("DCL {}[{}], {}\n", file, number, semantics[number]);
  return text;
}

}  // namespace

Varyings::Varyings(const ir::Module& module, const ir::Code& code, Function& function, Builder& builder)
    : module_(module), function_(function), builder_(builder) {
  for (const ir::Inst& inst : module.preamble)
    if (inst.op == Op::EntryPoint) stage_ = ExecutionModel(inst.literal(0));
  if (stage_ != ExecutionModel::GLCompute) count_distances(code);
  if (stage_ != ExecutionModel::Vertex) return;
  // virglrenderer refuses it as any other output than the first.
  number_for(outputs_, "POSITION");
  function.outputs.push_back({true});
}

/// Clip and cull distances share two registers. gl_PerVertex always declares both, so only what is accessed counts.
void Varyings::count_distances(const ir::Code& code) {
  const auto count = [&](std::optional<ir::Words> built_in, ir::Type array) {
    if (built_in && BuiltIn(built_in->front()) == BuiltIn::ClipDistance) clip_distances_ = module_.element_count(array);
    if (built_in && BuiltIn(built_in->front()) == BuiltIn::CullDistance) cull_distances_ = module_.element_count(array);
  };
  for (const ir::Inst& inst : code) {
    if (inst.op == Op::DebugInfo || inst.operand_count == 0 || !inst.operand(0).is_global()) continue;
    const ir::Inst& variable = module_[inst.operand(0)];
    if (variable.op != Op::Variable) continue;
    const spv::StorageClass storage = module_.storage_class(variable.type);
    if (storage != spv::StorageClass::Input && storage != spv::StorageClass::Output) continue;
    const ir::Type type = module_.pointee(variable.type);
    count(module_.decoration(variable, Decoration::BuiltIn), type);
    if (module_[type].op != Op::TypeStruct) continue;
    const bool picks = inst.op != Op::Store && inst.operand_count > 1;
    for (uint32_t member = 0; member < module_.element_count(type); ++member)
      if (!picks || module_.scalar_bits(inst.operand(1)) == member)
        count(module_.member_decoration(type, member, Decoration::BuiltIn), module_.element_type(type, member));
  }
}

std::vector<Varyings::Row> Varyings::lay_out(const ir::Inst& variable) const {
  std::vector<Row> rows;
  for (const analyses::VaryingPart& part : analyses::lay_out_varying(module_, variable)) {
    const ir::Shape shape = module_.shape(part.type);
    if (shape.length == 0) continue;
    if (part.is_per_vertex) fail("TGSI has no inputs that are PerVertexKHR");
    if (uint64_t{part.location} + part.blend_index >= kMostLocations ||
        uint64_t{part.component} + shape.length > kChannels)
      fail("an input or output lies past location {}, or past its last component", kMostLocations - 1);
    const bool is_scalar = part.built_in == BuiltIn::ClipDistance || part.built_in == BuiltIn::CullDistance ||
                           part.built_in == BuiltIn::FragDepth;
    if (is_scalar && shape.length != 1) fail("a distance or a depth must not be a vector");
    rows.push_back({part, shape.length, shape.kind != ir::Kind::Float});
  }
  return rows;
}

const Varyings::Row& Varyings::row_of(ir::Value variable, uint32_t index) {
  std::vector<Row>& rows = rows_[variable];
  if (rows.empty()) rows = lay_out(module_[variable]);
  if (index >= rows.size()) fail("an index into '{}' is out of range", module_.name(module_[variable]));
  return rows[index];
}

Components Varyings::registers(File file, uint32_t index, uint32_t first, uint32_t count) {
  return builder_.generate(count, [&](size_t i) {
    return Component{.file = file, .channel = static_cast<uint8_t>(first + i), .index = index};
  });
}

Components Varyings::input(const std::string& semantic, uint32_t first, uint32_t count) {
  return registers(File::Input, number_for(inputs_, semantic), first, count);
}

/// virglrenderer gets their type right only in a MOV to a temporary.
Components Varyings::system_value(std::string_view semantic, uint32_t count) {
  return builder_.op(MOV, registers(File::SystemValue, number_for(system_values_, std::string(semantic)), 0, count));
}

Components Varyings::read(ir::Value variable, uint32_t index) {
  const Row& row = row_of(variable, index);
  if (row.built_in) return read_built_in(row);
  if (stage_ == ExecutionModel::Fragment) return input(generic_input(row), row.component, row.length);
  attributes_.insert(row.location);
  return registers(File::Input, row.location, row.component, row.length);
}

Components Varyings::read_built_in(const Row& row) {
  if (const std::string_view name = semantic_in(kSystemValues, *row.built_in); !name.empty())
    return system_value(name, row.length);
  if (const std::string_view name = semantic_in(kInputs, *row.built_in); !name.empty()) {
    const Components value = input(std::string(name), 0, row.length);
    return row.is_integer ? builder_.op(MOV, value) : value;
  }
  const auto size = [&] { return wave::workgroup_size(module_); };
  switch (*row.built_in) {
    case BuiltIn::FrontFacing: return builder_.op(FSLT, builder_.real(0), input("FACE, CONSTANT", 0, 1));
    case BuiltIn::ClipDistance:
    case BuiltIn::CullDistance: {
      const uint32_t index = row.location + (row.built_in == BuiltIn::CullDistance ? clip_distances_ : 0);
      return builder_.op(MOV, input(format("CLIPDIST[{}], PERSPECTIVE", index / kChannels), index % kChannels, 1));
    }
    case BuiltIn::DeviceIndex: return builder_.word(0);
    case BuiltIn::WorkgroupSize: return builder_.words({size()[0], size()[1], size()[2]});
    case BuiltIn::GlobalInvocationId: {
      const Components group = system_value("BLOCK_ID", 3);
      return builder_.op(UMAD, group, builder_.words({size()[0], size()[1], size()[2]}), system_value("THREAD_ID", 3));
    }
    case BuiltIn::LocalInvocationIndex: {
      const Components id = system_value("THREAD_ID", 3);
      Components index = id.slice(0, 1);
      if (size()[1] > 1) index = builder_.op(UMAD, id.slice(1, 1), builder_.word(size()[0]), index);
      if (size()[2] > 1) index = builder_.op(UMAD, id.slice(2, 1), builder_.word(size()[0] * size()[1]), index);
      return index;
    }
    default: refuse(*row.built_in);
  }
}

/// The semantic, and the first channel.
std::pair<std::string, uint32_t> Varyings::output_of(const Row& row) {
  if (!row.built_in) {
    const std::string_view name = stage_ == ExecutionModel::Fragment ? "COLOR" : "GENERIC";
    return {format("{}[{}]", name, row.location + row.blend_index), row.component};
  }
  if (const std::string_view name = semantic_in(kOutputs, *row.built_in); !name.empty()) return {std::string(name), 0};
  if (row.built_in == BuiltIn::FragDepth) return {"POSITION", 2};
  if (row.built_in != BuiltIn::ClipDistance && row.built_in != BuiltIn::CullDistance) refuse(*row.built_in);
  const uint32_t index = row.location + (row.built_in == BuiltIn::CullDistance ? clip_distances_ : 0);
  return {format("CLIPDIST[{}]", index / kChannels), index % kChannels};
}

void Varyings::write(ir::Value variable, uint32_t index, uint32_t first, Components value) {
  if (std::ranges::count(value, File::Undefined, &Component::file) == std::ssize(value)) return;
  const Row& row = row_of(variable, index);
  if (first + value.size() > row.length) fail("an index into '{}' is out of range", module_.name(module_[variable]));
  const auto [semantic, channel] = output_of(row);
  const uint32_t number = number_for(outputs_, semantic);
  if (row.is_invariant) invariant_outputs_.insert(semantic);
  if (number == function_.outputs.size())
    function_.outputs.push_back({!row.is_integer && (!row.built_in || row.built_in == BuiltIn::Position)});
  Instruction move = {.results = registers(File::Output, number, channel + first, uint32_t(value.size())).lanes(),
                      .sources = {value.lanes()}};
  for (uint32_t lane = 0; lane < value.size(); ++lane)
    if (value[lane].file == File::Undefined) move.drop_lane(lane);
  builder_.emit(move);
}

void Varyings::finish() {
  std::string& text = function_.declarations;
  if (clip_distances_ + cull_distances_ != 0)
    text += format("PROPERTY NUM_CLIPDIST_ENABLED {}\nPROPERTY NUM_CULLDIST_ENABLED {}\n", clip_distances_,
                   cull_distances_);
  for (const uint32_t location : attributes_) text += format("DCL IN[{}]\n", location);
  for (const std::string& semantic : invariant_outputs_) {
    outputs_[semantic + ", INVARIANT"] = outputs_.at(semantic);
    outputs_.erase(semantic);
  }
  text += declare("IN", inputs_) + declare("SV", system_values_) + declare("OUT", outputs_);
}

}  // namespace tepui::tgsi
