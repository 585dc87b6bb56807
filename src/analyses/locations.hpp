// Where the parts of a stage's input or output lie, by Vulkan's rules for assigning locations and components.
#pragma once

#include <optional>
#include <vector>

#include "ir/module.hpp"

namespace tepui::analyses {

/// A location holds this many words. A component of 64 bits takes two of them, and any other takes one.
inline constexpr uint32_t kWordsInLocation = 4;

enum class Interpolation : uint8_t { Perspective, Linear, Flat };
enum class Sampling : uint8_t { Centre, Centroid, Sample };

/// One scalar or vector of an input or an output, with the decorations of its variable and of the members around it.
struct VaryingPart {
  /// A type that cannot be taken apart, such as an array whose length is still open, is one part too.
  ir::Type type;
  std::optional<spv::BuiltIn> built_in;
  bool has_location = false;
  uint32_t location = 0;     ///< Without `has_location`, as in a built-in array, this counts from zero.
  uint32_t component = 0;    ///< The first word that it takes in its location.
  uint32_t blend_index = 0;  ///< It is 1 for the second source of blending.
  Interpolation interpolation = Interpolation::Perspective;
  Sampling sampling = Sampling::Centre;
  bool is_invariant = false;
  bool is_per_vertex = false;
  uint32_t member = 0;  ///< Of the outermost struct, where that is the whole of what was laid out.
};

/// The parts of an Input or Output variable, in the order of its type. Each starts a location. Fails if there are far
/// more of them than any device has locations.
std::vector<VaryingPart> lay_out_varying(const ir::Module& module, const ir::Inst& variable);
/// The same for `type`, which is the variable's own or that of its elements.
std::vector<VaryingPart> lay_out_varying(const ir::Module& module, const ir::Inst& variable, ir::Type type);

/// The type of an Input or Output variable, less the array in which some stages have an element for each vertex or
/// primitive. That array takes no locations.
ir::Type type_for_one_vertex(const ir::Module& module, spv::ExecutionModel stage, const ir::Inst& variable);

/// How many words a scalar or a vector takes.
inline uint32_t words_of(ir::Shape shape) { return shape.length * (shape.bits == 64 ? 2U : 1U); }
inline uint32_t locations_of(ir::Shape shape) { return (words_of(shape) + kWordsInLocation - 1) / kWordsInLocation; }

}  // namespace tepui::analyses
