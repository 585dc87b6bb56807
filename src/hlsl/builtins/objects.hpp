// The types that HLSL itself declares, with their methods, and its named constants.
#pragma once

#include "hlsl/builtins/signature.hpp"

namespace tepui::hlsl {

struct ObjectInfo {
  std::string_view name;  ///< With its namespace.
};

}  // namespace tepui::hlsl

namespace tepui::hlsl::builtins {

/// Whether `name`, with its namespace, is an object such as Texture2D, or a struct or alias such as RayDesc or
/// RAY_FLAG.
bool is_type(std::string_view name);

struct TypeOrProblem {
  const Type* type = nullptr;
  std::string problem;
};
/// The request has no arguments but its template's.
TypeOrProblem make_type(const Request& request);

/// The value of a name such as RAY_FLAG_NONE, which is a uint.
std::optional<uint32_t> find_constant(std::string_view name);
/// The type of a global that every source has, such as ResourceDescriptorHeap, or null.
const Type* find_variable(Types& types, std::string_view name);

/// A ConstantBuffer or a TextureBuffer, whose element's fields are reached as its own.
bool shows_contents(const Type* object);
/// Whether a value of type `from` may initialize an object of another type, as an element of a heap may. The checker
/// then makes a Convert.
bool converts(const Type* from, const Type* to);

/// A member that is not called, such as a texture's `mips`, is matched as a method with no arguments.
bool is_property(const Type* object, std::string_view name);
/// Also for the constructor of an object, with the name of its type and no `object` among the call's operands, and for
/// a static function of one. The checker asks so about `T(arguments)` and `T::name(arguments)`.
Match match_method(const Type* object, const Request& request);
/// The request has one argument. `gives_place` says whether the result may be assigned.
Match match_subscript(const Type* object, const Request& request);

}  // namespace tepui::hlsl::builtins
