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
void add_parts(const ir::Module& module, VaryingPart& whole, std::vector<VaryingPart>& parts) {
  const ir::Shape shape = module.shape(whole.type);
  const uint32_t count = module.element_count(whole.type);
  if (shape.length != 0 || count == 0) {
    if (parts.size() == kMostVaryingParts)
      fail("an input or an output is past the limit of {} locations", kMostVaryingParts);
    parts.push_back(whole);
    whole.location += (words_of(shape) + kWordsInLocation - 1) / kWordsInLocation;
    return;
  }
  for (uint32_t index = 0; index < count; ++index) {
    VaryingPart element = whole;
    element.type = module.element_type(whole.type, index);
    if (module[whole.type].op == ir::Op::TypeStruct) {
      apply_decorations(element,
                        [&](spv::Decoration which) { return module.member_decoration(whole.type, index, which); });
    }
    add_parts(module, element, parts);
    whole.has_location = element.has_location;
    whole.location = element.location;
  }
}

}  // namespace

std::vector<VaryingPart> lay_out_varying(const ir::Module& module, const ir::Inst& variable) {
  VaryingPart whole = {.type = module.pointee(variable.type)};
  apply_decorations(whole, [&](spv::Decoration which) { return module.decoration(variable, which); });
  std::vector<VaryingPart> parts;
  add_parts(module, whole, parts);
  return parts;
}

}  // namespace tepui::analyses
