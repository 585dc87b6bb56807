#include "analyses/locations.hpp"

#include "support/error.hpp"

namespace tepui::analyses {
namespace {

constexpr size_t kMostVaryingParts = 1024;

/// `find` looks up a decoration of a variable or of a member.
template <class Find>
void apply_decorations(VaryingPart& part, Find find) {
  using spv::Decoration;
  if (const auto built_in = find(Decoration::BuiltIn)) {
    part.built_in = spv::BuiltIn(built_in->front());
    part.has_location = false;
    part.location = 0;
  } else if (const auto location = find(Decoration::Location)) {
    part.has_location = true;
    part.location = location->front();
  }
  if (const auto component = find(Decoration::Component)) part.component = component->front();
  if (const auto index = find(Decoration::Index)) part.blend_index = index->front();
  if (find(Decoration::NoPerspective)) part.interpolation = Interpolation::Linear;
  if (find(Decoration::Flat)) part.interpolation = Interpolation::Flat;
  if (find(Decoration::Centroid)) part.sampling = Sampling::Centroid;
  if (find(Decoration::Sample)) part.sampling = Sampling::Sample;
  if (find(Decoration::Invariant)) part.is_invariant = true;
  if (find(Decoration::PerVertexKHR)) part.is_per_vertex = true;
}

/// Appends the parts of `whole`, and moves its location past them. Recurses as deeply as types nest, which the IR
/// limits.
void add_parts(const ir::Module& module, VaryingPart& whole, std::vector<VaryingPart>& parts, bool is_outermost) {
  const ir::Shape shape = module.shape(whole.type);
  const uint32_t count = module.element_count(whole.type);
  if (shape.length != 0 || count == 0) {
    if (parts.size() == kMostVaryingParts)
      fail("an input or an output is past the limit of {} locations", kMostVaryingParts);
    parts.push_back(whole);
    whole.location += locations_of(shape);
    return;
  }
  for (uint32_t index = 0; index < count; ++index) {
    VaryingPart element = whole;
    element.type = module.element_type(whole.type, index);
    if (module[whole.type].op == ir::Op::TypeStruct) {
      if (is_outermost) element.member = index;
      apply_decorations(element,
                        [&](spv::Decoration which) { return module.member_decoration(whole.type, index, which); });
    }
    add_parts(module, element, parts, false);
    whole.has_location = element.has_location;
    whole.location = element.location;
  }
}

bool has_element_for_each_vertex(const ir::Module& module, spv::ExecutionModel stage, const ir::Inst& variable) {
  using spv::Decoration;
  const bool is_input = module.storage_class(variable.type) == spv::StorageClass::Input;
  if (const auto built_in = module.decoration(variable, Decoration::BuiltIn)) {
    using enum spv::BuiltIn;
    const auto which = spv::BuiltIn(built_in->front());
    if (which == TessLevelOuter || which == TessLevelInner || which == PrimitiveIndicesNV) return false;
    if (is_input && which != Position && which != PointSize && which != ClipDistance && which != CullDistance)
      return false;
  }
  const ir::Type element = module.element_type(module.pointee(variable.type), 0);
  const bool is_for_patch =
      module.decoration(variable, Decoration::Patch) || module.member_decoration(element, 0, Decoration::Patch);
  switch (stage) {
    case spv::ExecutionModel::TessellationControl: return !is_for_patch;
    case spv::ExecutionModel::TessellationEvaluation: return is_input && !is_for_patch;
    case spv::ExecutionModel::Geometry: return is_input;
    case spv::ExecutionModel::MeshEXT:
    case spv::ExecutionModel::MeshNV: return !is_input;
    case spv::ExecutionModel::Fragment:
      return module.decoration(variable, Decoration::PerVertexKHR) ||
             module.member_decoration(element, 0, Decoration::PerVertexKHR);
    default: return false;
  }
}

}  // namespace

ir::Type type_for_one_vertex(const ir::Module& module, spv::ExecutionModel stage, const ir::Inst& variable) {
  const ir::Type type = module.pointee(variable.type);
  const bool is_array = module[type].op == ir::Op::TypeArray || module[type].op == ir::Op::TypeRuntimeArray;
  return is_array && has_element_for_each_vertex(module, stage, variable) ? module.element_type(type, 0) : type;
}

std::vector<VaryingPart> lay_out_varying(const ir::Module& module, const ir::Inst& variable) {
  return lay_out_varying(module, variable, module.pointee(variable.type));
}

std::vector<VaryingPart> lay_out_varying(const ir::Module& module, const ir::Inst& variable, ir::Type type) {
  VaryingPart whole = {.type = type};
  apply_decorations(whole, [&](spv::Decoration which) { return module.decoration(variable, which); });
  std::vector<VaryingPart> parts;
  add_parts(module, whole, parts, true);
  return parts;
}

}  // namespace tepui::analyses
