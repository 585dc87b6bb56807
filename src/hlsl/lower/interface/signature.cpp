#include "hlsl/lower/interface/signature.hpp"

#include <algorithm>
#include <set>

#include "hlsl/builtins/objects.hpp"

namespace tepui::hlsl {
namespace {

using spv::BuiltIn;

/// Far above the 32 locations that devices have.
constexpr uint32_t kMaxStageElements = 4096, kMaxElementScalars = 1 << 16;

constexpr Qualifiers kSmoothModes =
    Qualifiers::Linear | Qualifiers::Centroid | Qualifiers::NoPerspective | Qualifiers::Sample;
constexpr Qualifiers kInterpolationModes = kSmoothModes | Qualifiers::NoInterpolation;
constexpr Qualifiers kPrimitiveKinds = Qualifiers::Point | Qualifiers::Line | Qualifiers::Triangle |
                                       Qualifiers::LineAdjacency | Qualifiers::TriangleAdjacency;

struct PlainPorts {
  Stage stage;
  Port input, output;
};
/// For the parameters and results that are no patch, stream or array of vertices.
constexpr PlainPorts kPlainPorts[] = {
    {Stage::Vertex, Port::VertexIn, Port::VertexOut},
    {Stage::Hull, Port::HullIn, Port::HullPointOut},
    {Stage::Domain, Port::DomainIn, Port::DomainOut},
    {Stage::Geometry, Port::GeometryIn, Port::None},
    {Stage::Pixel, Port::PixelIn, Port::PixelOut},
    {Stage::Compute, Port::ComputeIn, Port::None},
    {Stage::Amplification, Port::AmplificationIn, Port::None},
    {Stage::Mesh, Port::MeshIn, Port::None},
};

/// The semantic of an enclosing struct, which numbers the elements inside it.
struct RunningSemantic {
  std::string_view text;
  Semantic next;
};

class SignatureBuilder {
 public:
  SignatureBuilder(Stage stage, const Options& options, source::Diagnostics& diagnostics)
      : stage_(stage),
        ports_(*std::ranges::find(kPlainPorts, stage, &PlainPorts::stage)),
        options_(options),
        diagnostics_(diagnostics) {}

  StageSignature build(const EntryPoint& entry) {
    const Function& function = *entry.function;
    if (const Attribute* points = find_attribute(function.attributes, AttributeKind::OutputControlPoints))
      output_points_ = stage_ == Stage::Hull ? static_cast<uint32_t>(points->arguments[0].number) : 0;
    for (const Variable* parameter : function.parameters) add_input(*parameter);
    add_output(function, ports_.output, output_points_);
    if (stage_ == Stage::Hull) add_patch_constant_function(*entry.patch_constant_function);
    for (const Variable* parameter : function.parameters)
      if (has(parameter->qualifiers, Qualifiers::Out) || is_stream(parameter->type))
        add_output(*parameter, ports_.output, output_points_);
    check_repeated_semantics();
    return std::move(signature_);
  }

 private:
  void add_input(const Variable& parameter) {
    const Type* type = parameter.type;
    const bool is_mesh_object = has(parameter.qualifiers, Qualifiers::Payload | Qualifiers::Vertices |
                                                              Qualifiers::Indices | Qualifiers::Primitives);
    if (!has(parameter.qualifiers, Qualifiers::In) || is_mesh_object || is_stream(type)) return;
    if (stage_ == Stage::Hull && is_patch(type, "InputPatch"))
      add_value(parameter, type->element, Port::HullPointIn, type->count);
    else if (stage_ == Stage::Domain && is_patch(type, "OutputPatch"))
      add_value(parameter, type->element, Port::DomainPointIn, type->count);
    else if (stage_ == Stage::Geometry && has(parameter.qualifiers, kPrimitiveKinds))
      add_value(parameter, type->element, Port::GeometryVertexIn, type->count);
    else
      add_value(parameter, type, ports_.input, 0);
  }

  void add_output(const Declared& declared, Port port, uint32_t vertices) {
    const Type* type = declared.type;
    if (type->kind == TypeKind::Void || has(declared.qualifiers, Qualifiers::Indices)) return;
    if (stage_ == Stage::Geometry && is_stream(type)) {
      add_value(declared, type->element, Port::GeometryOut, 0);
      ++streams_;
    } else if (has(declared.qualifiers, Qualifiers::Vertices)) {
      add_value(declared, type->element, Port::MeshVertexOut, type->count);
    } else if (has(declared.qualifiers, Qualifiers::Primitives)) {
      add_value(declared, type->element, Port::MeshPrimitiveOut, type->count);
    } else if (port == Port::None) {
      diagnostics_.error(declared.position, "'{}' is an output, which a shader of this stage cannot have in this form",
                         declared.name);
    } else {
      add_value(declared, type, port, vertices);
    }
  }

  void add_patch_constant_function(const Function& function) {
    const auto has_input_patch = [&] {
      return std::ranges::count(signature_.values, Port::HullPointIn, &StageValue::port) != 0;
    };
    for (const Variable* parameter : function.parameters) {
      // Patches are those of the hull shader itself, if it has them.
      const bool is_shared =
          is_patch(parameter->type, "OutputPatch") || (is_patch(parameter->type, "InputPatch") && has_input_patch());
      if (!is_shared) add_input(*parameter);
    }
    add_output(function, Port::PatchConstantOut, 0);
    for (const Variable* parameter : function.parameters)
      if (has(parameter->qualifiers, Qualifiers::Out)) add_output(*parameter, Port::PatchConstantOut, 0);
  }

  void add_value(const Declared& declared, const Type* type, Port port, uint32_t vertices) {
    signature_.values.push_back({.declared = &declared,
                                 .type = type,
                                 .port = port,
                                 .vertices = vertices,
                                 .first_element = static_cast<uint32_t>(signature_.elements.size())});
    add_elements(declared, type, nullptr, Qualifiers::None);
  }

  void add_elements(const Declared& declared, const Type* type, RunningSemantic* enclosing, Qualifiers inherited) {
    if (++visited_ > kMaxStageElements)
      diagnostics_.abandon(declared.position, "an entry point has more than {} inputs and outputs", kMaxStageElements);
    RunningSemantic own = {.text = declared.semantic, .next = split_semantic(declared.semantic)};
    if (enclosing != nullptr && !own.text.empty() && own.text.data() != enclosing->text.data())
      diagnostics_.warning(declared.position, "the semantic '{}' is overridden by the enclosing '{}'", own.text,
                           enclosing->text);
    RunningSemantic* semantic = enclosing != nullptr || own.text.empty() ? enclosing : &own;

    Qualifiers qualifiers = (declared.qualifiers | inherited) & Qualifiers::Precise;
    const bool has_own_mode = has(declared.qualifiers, kInterpolationModes);
    qualifiers = qualifiers | ((has_own_mode ? declared.qualifiers : inherited) & kInterpolationModes);

    if (type->kind == TypeKind::Struct) {
      for (const Field& field : type->structure->fields) add_elements(field, field.type, semantic, qualifiers);
    } else if (semantic == nullptr) {
      diagnostics_.error(declared.position, "'{}' is {}, so it needs a semantic", declared.name,
                         describe(signature_.values.back().port));
    } else if (is_split(type)) {
      for (uint32_t index = 0; index < type->count; ++index)
        add_elements(declared, type->element, semantic, qualifiers);
    } else {
      add_element(declared, type, *semantic, qualifiers);
      ++semantic->next.index;
    }
  }

  void add_element(const Declared& declared, const Type* type, const RunningSemantic& semantic, Qualifiers qualifiers) {
    const StageValue& value = signature_.values.back();
    const Semantic& name = semantic.next;
    StageElement element = {
        .declared = &declared,
        .type = type,
        .port = value.port,
        .semantic = name.index == 0 ? std::string(semantic.text) : tepui::format("{}{}", name.name, name.index),
        .semantic_index = name.index,
        .qualifiers = qualifiers,
        .vertices = value.vertices,
        .stream = streams_};
    const Type* scalars = innermost(type);
    const bool is_data = scalars->is_numeric() || scalars->kind == TypeKind::Enum;
    if (!is_data || scalar_count(type) == 0 || scalar_count(type) > kMaxElementScalars) {
      diagnostics_.error(declared.position, "{} cannot have the type '{}'", describe(value.port), describe(type));
      return;
    }
    element.meaning = find_meaning(element, name.name);
    if (element.meaning == nullptr) return;
    element.built_in = element.meaning->built_in;
    if (element.built_in == BuiltIn::BaryCoordKHR) settle_barycentrics(element);
    if (element.built_in) check_built_in_type(element);
    check_blend_index(element);
    check_interpolation(element);
    signature_.elements.push_back(std::move(element));
  }

  const SystemValue* find_meaning(StageElement& element, std::string_view name) {
    const Declared& declared = *element.declared;
    if (const Attribute* attribute = find_attribute(declared.attributes, AttributeKind::VkBuiltIn))
      return vulkan_meaning(element, *attribute);

    const SystemValue* meaning = find_semantic(name, element.port);
    // A geometry shader may have its primitive's number among the fields of a vertex.
    if (meaning == nullptr && element.port == Port::GeometryVertexIn) {
      const SystemValue* of_primitive = find_semantic(name, Port::GeometryIn);
      if (of_primitive != nullptr && of_primitive->built_in == BuiltIn::PrimitiveId) {
        element.vertices = 0;
        return of_primitive;
      }
    }
    if (meaning == nullptr && is_system_value(name) && !is_known_system_value(name))
      diagnostics_.error(declared.position, "there is no system value '{}'", name);
    else if (meaning == nullptr)
      diagnostics_.error(declared.position, "{} cannot have the semantic '{}'", describe(element.port),
                         element.semantic);
    else if (meaning->shader_model > options_.shader_model)
      diagnostics_.error(declared.position, "{} needs shader model 6.{}", meaning->name, meaning->shader_model % 10);
    return meaning;
  }

  const SystemValue* vulkan_meaning(StageElement& element, const Attribute& attribute) {
    const std::string_view name = attribute.arguments[0].text;
    const SystemValue* meaning = find_vulkan_built_in(name);
    if (meaning == nullptr) {
      diagnostics_.error(attribute.position, "vk::builtin does not know '{}'", name);
      return nullptr;
    }
    if (find_attribute(element.declared->attributes, AttributeKind::VkLocation) != nullptr)
      diagnostics_.error(attribute.position, "vk::builtin and vk::location cannot be used together");
    if (!has(meaning->ports, element.port))
      diagnostics_.error(attribute.position, "the built-in {} cannot be {}", name, describe(element.port));

    const Type* scalar = meaning->type.is_array ? element.type->element : element.type;
    const BasicInfo& wanted = info(meaning->type.basic);
    const bool fits = scalar != nullptr && scalar->kind == TypeKind::Single &&
                      info(scalar->basic).kind == wanted.kind && info(scalar->basic).bits == wanted.bits;
    if (!fits) {
      diagnostics_.error(attribute.position, "the built-in {} must be {} '{}', and not '{}'", name,
                         meaning->type.is_array ? "an array of" : "a", wanted.name, describe(element.type));
      return nullptr;
    }
    if (meaning->built_in == BuiltIn::DeviceIndex) element.vertices = 0;
    return meaning;
  }

  void check_built_in_type(const StageElement& element) {
    const source::Position position = element.declared->position;
    const SystemValue& meaning = *element.meaning;
    const Type* scalars = innermost(element.type);
    const uint64_t count = scalar_count(element.type);
    const auto refuse = [&](std::string_view wanted) {
      diagnostics_.error(position, "{} must be {}, and not '{}'", meaning.name, wanted, describe(element.type));
    };
    const bool is_of_floats = is_float(scalars->basic) && info(scalars->basic).bits == 32;
    if (element.is_distance()) {
      if (scalars->basic != Basic::Float || scalars->rows > 1) refuse("a float, a vector of them or an array of those");
    } else if (element.built_in == BuiltIn::Position && element.port == Port::VertexOut) {
      if (count != 4 || scalars->kind != TypeKind::Vector || scalars->columns != 4 || !is_of_floats) refuse("a float4");
    } else if (element.built_in == BuiltIn::FullyCoveredEXT) {
      if (element.type->kind != TypeKind::Single || scalars->basic != Basic::Uint) refuse("a uint");
    } else if (element.built_in == BuiltIn::Position && element.is_output()) {
      if (count != 4) refuse("a float4");
    } else if (count > meaning.type.length) {
      refuse(meaning.type.length == 1 ? "a scalar" : tepui::format("at most {} numbers", meaning.type.length));
    }
  }

  void settle_barycentrics(StageElement& element) {
    const source::Position position = element.declared->position;
    if (has(element.qualifiers, Qualifiers::NoPerspective)) element.built_in = BuiltIn::BaryCoordNoPerspKHR;
    if (has(element.qualifiers, Qualifiers::NoInterpolation))
      diagnostics_.error(position, "SV_Barycentrics cannot be 'nointerpolation'");
    if (element.semantic_index > 1) diagnostics_.error(position, "the index of SV_Barycentrics must be 0 or 1");
    for (const StageElement& other : signature_.elements)
      if (other.meaning == element.meaning &&
          (other.built_in == element.built_in || other.semantic_index == element.semantic_index))
        diagnostics_.error(position, "two SV_Barycentrics need different indices, and one must be 'noperspective'");
    element.qualifiers = element.qualifiers & ~Qualifiers::NoPerspective;
  }

  void check_blend_index(StageElement& element) {
    const Attribute* index = find_attribute(element.declared->attributes, AttributeKind::VkIndex);
    if (index == nullptr) return;
    const Attribute* location = find_attribute(element.declared->attributes, AttributeKind::VkLocation);
    const int64_t number = index->arguments[0].number;
    if (element.port != Port::PixelOut)
      diagnostics_.error(index->position, "vk::index is for a pixel shader's outputs");
    if (location == nullptr || location->arguments[0].number != 0)
      diagnostics_.error(index->position, "dual-source blending needs vk::location(0) beside vk::index");
    if (number != 0 && number != 1) diagnostics_.error(index->position, "vk::index must be 0 or 1");
    element.blend_index = static_cast<uint32_t>(number);
  }

  /// Leaves the modes only where SPIR-V has them, and makes flat what cannot be interpolated.
  void check_interpolation(StageElement& element) {
    constexpr Port kInterpolated = Port::PixelIn | Port::VertexOut | Port::MeshVertexOut | Port::MeshPrimitiveOut;
    const Basic basic = innermost(element.type)->basic;
    const bool is_integer_built_in = element.built_in && element.meaning->type.basic != Basic::Float;
    if (!has(kInterpolated, element.port)) {
      element.qualifiers = element.qualifiers & ~kInterpolationModes;
    } else if (has(element.declared->qualifiers, Qualifiers::Out) && element.is_output() &&
               has(element.qualifiers, kSmoothModes)) {
      return;  // DXC lets an `out` parameter say anything, since only the pixel shader's mode counts.
    } else if (!is_float(basic) || is_integer_built_in || (basic == Basic::Double && element.port == Port::PixelIn)) {
      if (has(element.declared->qualifiers, kSmoothModes))
        diagnostics_.error(element.declared->position, "'{}' cannot be interpolated: only 'nointerpolation' is allowed",
                           describe(element.type));
      element.qualifiers = element.qualifiers & ~kSmoothModes;
      element.is_flat = true;
    } else {
      element.is_flat = has(element.qualifiers, Qualifiers::NoInterpolation);
    }
  }

  void check_repeated_semantics() {
    // DXC lets a name recur among system values and patch constants, and between those and a vertex.
    constexpr Port kUnchecked = Port::HullIn | Port::PatchConstantOut | Port::DomainIn | Port::GeometryIn |
                                Port::ComputeIn | Port::AmplificationIn | Port::MeshIn | Port::MeshPrimitiveOut;
    std::set<std::pair<bool, std::string_view>> seen;
    std::set<BuiltIn> written;
    for (const StageElement& element : signature_.elements) {
      if (element.is_distance()) continue;
      if (element.is_output() && element.built_in && !written.insert(*element.built_in).second) {
        diagnostics_.error(element.declared->position, "another output already gives what '{}' does", element.semantic);
        continue;
      }
      if (has(kUnchecked, element.port)) continue;
      if (!seen.emplace(element.is_output(), element.semantic).second)
        diagnostics_.error(element.declared->position, "the {} semantic '{}' is used more than once",
                           element.is_output() ? "output" : "input", element.semantic);
    }
  }

  Stage stage_;
  PlainPorts ports_;
  const Options& options_;
  source::Diagnostics& diagnostics_;
  StageSignature signature_;
  uint32_t output_points_ = 0, streams_ = 0, visited_ = 0;
};

}  // namespace

const StageValue* StageSignature::find(const Declared& declared, bool is_output) const {
  for (const StageValue& value : values)
    if (value.declared == &declared && has(kOutputPorts, value.port) == is_output) return &value;
  return nullptr;
}

uint64_t scalar_count(const Type* type) {
  uint64_t count = 1;
  for (; type->kind == TypeKind::Array; type = type->element)
    count = std::min<uint64_t>(count * type->count, UINT32_MAX);
  return count * type->components();
}

uint32_t stage_element_count(const Type* type) {
  if (!is_split(type)) return 1;
  if (type->kind == TypeKind::Array) return type->count * stage_element_count(type->element);
  uint32_t count = 0;
  for (const Field& field : type->structure->fields) count += stage_element_count(field.type);
  return count;
}

bool is_patch(const Type* type, std::string_view name) {
  return type->kind == TypeKind::Object && type->object->name == name;
}

bool is_stream(const Type* type) { return type->kind == TypeKind::Object && type->object->name.ends_with("Stream"); }

StageSignature make_signature(const EntryPoint& entry, Stage stage, const Options& options,
                              source::Diagnostics& diagnostics) {
  StageSignature signature = SignatureBuilder(stage, options, diagnostics).build(entry);
  assign_locations(signature.elements, options, diagnostics);
  return signature;
}

}  // namespace tepui::hlsl
