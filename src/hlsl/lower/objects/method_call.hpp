// What the files of this folder share: a method's arguments by their roles, and one function for each group of methods.
#pragma once

#include "hlsl/builtins/methods.hpp"
#include "hlsl/lower/parts.hpp"

namespace tepui::hlsl::lowering {

class MethodCall {
 public:
  MethodCall(Context& context, const Call& call)
      : context_(context), call_(call), roles_(builtins::roles_of(method(), *object().type->object)) {}

  const BuiltinMethod& method() const { return *call_.expression.method; }
  const Place& object() const { return call_.arguments[0].place; }
  const Type* result() const { return call_.expression.type; }

  bool has(Role role) const { return find(role) != nullptr; }
  const Place& place(Role role) const { return find(role)->place; }
  /// Empty if the call has no such argument.
  Value value(Role role) const;
  /// Stores to an `out` argument, if the call has it.
  void give(Role role, Value given) const;

 private:
  const Argument* find(Role role) const;

  Context& context_;
  const Call& call_;
  Roles roles_;
};

/// The value of any argument, an object's too.
Value value_of(Context& context, const Argument& argument);

/// Comes before each access to a resource. For a rasterizer-ordered one it begins the pixel's critical section, which
/// legalization moves out of all branches and calls, and ends with the invocation.
void begin_access(Context& context, const Type* resource);

// images.cpp
Value sample_image(Context& context, const MethodCall& call);
Value gather_image(Context& context, const MethodCall& call);
Value query_level_of_detail(Context& context, const MethodCall& call);
Value load_texel(Context& context, const MethodCall& call);
void query_image_dimensions(Context& context, const MethodCall& call);
Value query_sample_position(Context& context, const MethodCall& call);
/// `slice` is the level or the sample. With none, it is the first.
Place texel_place(Context& context, const Place& image, Value location, Value slice = {});

// buffers.cpp
Place buffer_element(Context& context, const Place& buffer, Value index);
/// Adds 1 and gives the old count, or subtracts 1 and gives the new.
Value step_counter(Context& context, const Place& buffer, bool increments);
void query_buffer_dimensions(Context& context, const MethodCall& call);
Place pointer_target(Context& context, Value pointer);
/// Between a vk::BufferPointer and an integer or a Boolean.
Value convert_pointer(Context& context, Value value, const Type* to);

// raw_buffers.cpp
Value load_bytes(Context& context, const MethodCall& call);
void store_bytes(Context& context, const MethodCall& call);
void update_bytes_atomically(Context& context, const MethodCall& call);

// ray_queries.cpp
void trace_inline(Context& context, const MethodCall& call);
Value query_ray(Context& context, const MethodCall& call);

}  // namespace tepui::hlsl::lowering
