// What an entry point takes and gives, as the stage variables that DXC makes of it. Nothing here builds IR.
#pragma once

#include "hlsl/lower/interface/semantics.hpp"
#include "hlsl/tree/options.hpp"
#include "hlsl/tree/tree.hpp"
#include "source/diagnostics.hpp"

namespace tepui::hlsl {

/// A parameter, a result or a field of one that is no struct: one stage variable, or a part of the clip or cull
/// distances.
struct StageElement {
  const Declared* declared = nullptr;
  const Type* type = nullptr;
  Port port = Port::None;
  std::string semantic;  ///< With its index, as it is in the variable's name.
  uint32_t semantic_index = 0;
  const SystemValue* meaning = nullptr;
  std::optional<spv::BuiltIn> built_in;
  Qualifiers qualifiers = Qualifiers::None;  ///< Its interpolation and `precise`, which it may inherit.
  bool is_flat = false;
  uint32_t vertices = 0;  ///< If the variable is an array with an element for each, how many.
  uint32_t stream = 0;
  uint32_t location = 0;                             ///< If it is no built-in.
  std::optional<uint32_t> component;                 ///< Where it starts in a location that it shares.
  std::optional<uint32_t> blend_index;               ///< `vk::index`.
  uint32_t first_distance = 0, total_distances = 0;  ///< Of a clip or cull distance, in the built-in's array.

  bool is_output() const { return has(kOutputPorts, port); }
  bool is_distance() const { return built_in == spv::BuiltIn::ClipDistance || built_in == spv::BuiltIn::CullDistance; }
};

/// A parameter or a result, in one direction.
struct StageValue {
  const Declared* declared = nullptr;
  const Type* type = nullptr;  ///< Of one vertex, if there are several.
  Port port = Port::None;
  uint32_t vertices = 0;
  /// Its elements, in the order of its fields, start here.
  uint32_t first_element = 0;
};

struct StageSignature {
  std::vector<StageValue> values;
  std::vector<StageElement> elements;

  /// Null if it has no semantics in that direction.
  const StageValue* find(const Declared& declared, bool is_output) const;
};

/// Whether a value of this type is several elements: it is a struct, or an array of them.
inline bool is_split(const Type* type) { return innermost(type)->kind == TypeKind::Struct; }
/// How many elements a value of this type is.
uint32_t stage_element_count(const Type* type);
/// How many numbers an element of this type has.
uint64_t scalar_count(const Type* type);

/// `name` is "InputPatch" or "OutputPatch".
bool is_patch(const Type* type, std::string_view name);
bool is_stream(const Type* type);

/// For a stage that is no ray-tracing one, whose attributes and kinds of parameters have been checked. The result is
/// incomplete if an error is reported.
StageSignature make_signature(const EntryPoint& entry, Stage stage, const Options& options,
                              source::Diagnostics& diagnostics);

/// Gives each element its location, or its place among the distances.
void assign_locations(std::vector<StageElement>& elements, const Options& options, source::Diagnostics& diagnostics);

}  // namespace tepui::hlsl
