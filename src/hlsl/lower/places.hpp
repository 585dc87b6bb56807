// Places: what can be loaded, stored to, or narrowed to a part.
//
// A place is a pointer, or else an Access that says how it is read and written. A load gives a plain value and a store
// takes one, whatever the layout, so Booleans, matrices and bit-fields are converted here.
//
// The value of a resource is a pointer to its descriptor, or a pair of that and its counter's. It passes through
// variables, structs, calls and `?:` like any other value, until the optimizer resolves it. A method gets its resources
// as places, and asks descriptor() for the pointers. So a resource that is used directly never becomes a value, and
// gets no counter that it does not need.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "hlsl/lower/emitter.hpp"
#include "hlsl/lower/type_map.hpp"

namespace tepui::hlsl::lowering {

class Access;

/// The counters of a buffer or of an array of buffers.
struct Counters {
  /// Gives their variable, which has the same dimensions as the buffers'. It is called only where a counter is needed.
  /// It has to outlive the lowering.
  const std::function<ir::Value()>* variable = nullptr;
  std::vector<ir::Value> indices;  ///< Those that were applied to the array so far.
};

struct Place {
  const Type* type = nullptr;
  /// Points to TypeMap::stored(type, layout, order), or to a struct with the same members, or to another format of the
  /// image. It is none if there is an `access`.
  ir::Value pointer;
  Layout layout = Layout::Plain;
  MatrixOrder order = MatrixOrder::ColumnMajor;
  uint32_t alignment = 0;  ///< Only for a device address.
  bool is_precise = false;
  Counters counters;  ///< Only with Layout::Descriptor.
  std::shared_ptr<const Access> access;
};

/// A place that is no pointer: a swizzle, a texel, a mesh shader's output, a struct of resources.
class Access {
 public:
  virtual ~Access() = default;

  virtual Value load(Context& context) const = 0;
  /// By default this is an error.
  virtual void store(Context& context, Value value) const;
  /// The place of a part. With none, the whole is loaded, and for a store it is changed and stored again.
  virtual std::optional<Place> field(Context& /*context*/, uint32_t /*index*/) const { return std::nullopt; }
  /// Of an array, a matrix or a vector. It is also asked for each component of a vector's swizzle that is stored to.
  virtual std::optional<Place> element(Context& /*context*/, Value /*index*/) const { return std::nullopt; }
  /// A pointer for an atomic operation, or none.
  virtual ir::Value address(Context& /*context*/) const { return {}; }
  /// Whether it holds no local value, so that any function may use it. Such a place is passed to a function with no
  /// copy: the function is lowered anew for each Access object.
  virtual bool is_global() const { return false; }
};

/// A new variable of the function.
Place temporary(Context& context, const Type* type, std::string_view name = {});
/// A place that can only be loaded, and gives `value`.
Place constant_place(Value value);

Value load(Context& context, const Place& place);
void store(Context& context, const Place& place, Value value);

/// By an index into Struct::fields.
Place field(Context& context, const Place& place, uint32_t index);
/// Of an array, a vector or a matrix, which gives a row. `index` is any integer.
Place element(Context& context, const Place& place, Value index);
/// As ExpressionKind::Swizzle.
Place swizzle(Context& context, const Place& place, List<uint8_t> picked, const Type* type);

/// A pointer for an atomic operation, or none if the place has none.
ir::Value address(Context& context, const Place& place);
/// The pointer to the image, sampler or block of a resource. Take the image's type from this pointer, since its format
/// may not be that of ObjectForm::type.
ir::Value descriptor(Context& context, const Place& resource);
/// The pointer to the block of its counter.
ir::Value counter(Context& context, const Place& resource);

// Values of any type

Value field(Context& context, Value structure, uint32_t index);
Value element(Context& context, Value whole, Value index);
/// A struct from one value for each of Struct::fields, or an array from its elements.
Value construct(Context& context, const Type* type, Values parts);

}  // namespace tepui::hlsl::lowering
