// The Input and Output variables of one entry point, and its parameters and result as places in them.
#pragma once

#include <map>

#include "hlsl/lower/context.hpp"
#include "hlsl/lower/interface/signature.hpp"

namespace tepui::hlsl::lowering {

class StageVariables {
 public:
  /// Declares a variable for each element of the signature, for the entry point at hand.
  StageVariables(Context& context, StageSignature signature);

  const Entry& entry() const { return entry_; }
  const StageSignature& signature() const { return signature_; }

  struct Held {
    ir::Value variable;
    const Type* type = nullptr;  ///< Without the dimension of the vertices.
    bool is_per_vertex = false;  ///< A pixel's input, as an array with the value at each vertex of its triangle.
  };
  /// That of an element. It has no variable for SV_CullPrimitive in a pixel shader, where that is always false.
  const Held& held(uint32_t element) const { return held_[element]; }
  /// The built-in's one variable, which has `type` unless it has been declared with another.
  ir::Value built_in(spv::BuiltIn which, spv::StorageClass storage, ir::Type type);
  /// An input built-in that is one integer, as a uint.
  Value load_integer(spv::BuiltIn which);

  /// The entry point's one variable of a storage class such as HitAttributeKHR. A second type is an error.
  Place only_variable(spv::StorageClass storage, const Type* type, std::string_view name);

 private:
  Held declare(const StageElement& element);
  ir::Value add_built_in(spv::BuiltIn which, spv::StorageClass storage, ir::Type type,
                         std::vector<Decoration> decorations);
  std::vector<Decoration> decorations_of(const StageElement& element);

  Context& context_;
  Entry& entry_;
  StageSignature signature_;
  std::vector<Held> held_;
  std::map<std::pair<spv::BuiltIn, spv::StorageClass>, Held> built_ins_;
  std::map<spv::StorageClass, Place> only_variables_;
};

/// What an amplification shader gives to the mesh shader.
Place mesh_payload(Context& context, const Type* type, std::string_view name);

// These are in stage_places.cpp.

/// All of a parameter or a result. If it has several vertices, `type` is an array of them or a patch.
Place stage_place(Context& context, const StageValue& value, const Type* type);
/// A global variable's place, which is passed to functions with no copy.
Place uncopied_place(const Place& variable);
/// A value of `type` in a global array of scalars.
Place scalars_place(Context& context, const Type* type, const Place& scalars);

}  // namespace tepui::hlsl::lowering
