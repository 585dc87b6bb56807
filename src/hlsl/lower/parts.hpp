// What the folders under this one do for it. This folder lowers the language itself: types, expressions, statements,
// functions and their variables.
#pragma once

#include "hlsl/lower/context.hpp"

namespace tepui::hlsl::lowering {

// interface/: how the shader meets the pipeline.

/// Comes before any code. It declares the external variables and the blocks.
void begin_module(Context& context);
/// Emits the code of context.entry()'s wrapper, without its Return. That includes initialize_statics() and call().
void lower_entry_point(Context& context);
/// The place of an External variable or a BufferMember, for the function at hand. A specialization constant is a
/// constant_place().
Place external_place(Context& context, const Variable& variable);
/// Comes after all code, and before the entry points are declared. It assigns the bindings.
void finish_module(Context& context);

struct Extent {
  uint32_t size = 0, alignment = 1;
  /// Between the elements of an array, or between the vectors that a matrix is stored as. Otherwise 0.
  uint32_t stride = 0;
};
/// For a layout that has offsets.
Extent measure(Context& context, const Type* type, Layout layout, MatrixOrder order);
/// One for each field. Bit-fields that share a word have the same, and a resource's is not used.
std::vector<uint32_t> field_offsets(Context& context, List<Field> fields, Layout layout);

// The calls of what is built in. Their arguments have been evaluated, from the left.

/// An Object, an `out` or `inout` argument, and one that takes_place() asks for have only a `place`. Any other has only
/// a `value`, and `value.type` is always set. The place of an `out` or `inout` argument is a temporary, which is copied
/// back after the call. The text of a string is in `source`.
struct Argument {
  const Expression* source = nullptr;
  Value value;
  Place place;
};

struct Call {
  const Expression& expression;  ///< It has the result's type, and the `builtin` or the `method`.
  std::vector<Argument> arguments;
};

// interface/ again, for functions/.

/// The Input variable of a built-in that a function reads, such as the lane's index.
ir::Value built_in_input(Context& context, spv::BuiltIn built_in, ir::Type type);
/// A call whose Operation is SetMeshOutputCounts, DispatchMesh, VertexAttribute, TraceRay, CallShader, ReportHit or
/// EndRay.
Value lower_stage_operation(Context& context, const Call& call);

// functions/: the built-in functions.

/// Whether this operand of a BuiltinCall is passed as Passing::Reference.
bool takes_place(const Expression& call, size_t operand);
Value lower_builtin(Context& context, const Call& call);

// objects/: resources and the other objects.

ObjectForm object_form(Context& context, const Type* object);
/// A result that is no place is a constant_place().
Place lower_method(Context& context, const Call& call);
/// The arguments are the object and the index.
Place lower_subscript(Context& context, const Call& call);
/// Of a ConstantBuffer or a TextureBuffer.
Place lower_contents(Context& context, const Place& buffer);
/// A Convert of an Object. The argument's place is what lower_subscript() gave for an element of a heap, for example.
Place convert_object(Context& context, const Place& object, const Type* to);

}  // namespace tepui::hlsl::lowering
