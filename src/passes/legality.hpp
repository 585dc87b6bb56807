// What the IR can hold and SPIR-V output cannot. HLSL compilers emit all of it, and count on an optimizer to remove it.
// The rules that only Vulkan has are not applied to a module that is still to be linked.
#pragma once

#include <optional>
#include <string>

#include "passes/options.hpp"

namespace tepui::passes {

constexpr std::string_view kChosenAtRunTime =
    "a resource or a pointer is chosen by control flow at run time, which Vulkan does not allow";

/// Whether a Select or a phi may have this type.
bool may_be_chosen(const ir::Module& module, ir::Type type);

inline bool has_image_operands(ir::Op op) { return op >= ir::Op::ImageSampleExplicitLod && op <= ir::Op::ImageWrite; }

/// The position among its operands of an image instruction's Offset, ConstOffset or ConstOffsets, if it has one.
std::optional<size_t> offset_operand(const ir::Inst& inst);

inline bool is_gather(ir::Op op) {
  using enum ir::Op;
  return op == ImageGather || op == ImageDrefGather || op == ImageSparseGather || op == ImageSparseDrefGather;
}

inline bool is_interpolation(ir::Op op) {
  using enum ir::Op;
  return op == InterpolateAtCentroid || op == InterpolateAtSample || op == InterpolateAtOffset ||
         op == AttributeAtVertex;
}

/// Whether a global is a static variable that holds a pointer which must be known when compiling.
bool is_static_resource(const ir::Module& module, const ir::Inst& global);

/// Whether a global is a variable that holds descriptors in an array of arrays.
bool is_array_of_resource_arrays(const ir::Module& module, const ir::Inst& global);

/// Why an instruction of `code` cannot be written, or empty if it can. A phi is judged by its own operands, so the
/// writer may yet find that they are one resource.
std::string_view why_illegal(const ir::Module& module, const ir::Code& code, ir::Value at);

enum class Phis : uint8_t { Count, AreLeftToTheWriter };

/// The first such reason in the module, with its place, or empty. Linear.
std::string first_illegality(const ir::Module& module, const Options& options, Phis phis);

}  // namespace tepui::passes
