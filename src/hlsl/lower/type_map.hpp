// The IR's types for HLSL's, with DXC's names, and the module's variables.
//
// As in DXC, a row of a matrix is a column in the IR. A float RxC is a matrix of R vectors of C, and any other RxC an
// array of R such vectors. With one row or one column it is a vector, and with one component a scalar. An enum is its
// integer. Neighbouring bit-fields share a member.
//
// Under a layout, a Boolean is a uint and a struct leaves out its resources. A column-major matrix of integers is an
// array of its columns there, and so is a column-major 1xC under DirectXUniform.
#pragma once

#include <map>
#include <string_view>
#include <tuple>
#include <vector>

#include "hlsl/tree/types.hpp"

namespace tepui::hlsl::lowering {

struct Context;

enum class Layout : uint8_t {
  Plain,  ///< Of values and of variables outside buffers. It has no offsets.
  /// Of a resource's own variable, which is an image, a sampler, a block or the like, or an array of them.
  Descriptor,
  Std140,
  Std430,
  RelaxedStd140,
  RelaxedStd430,
  DirectXUniform,
  DirectXStorage,
  Scalar,
};
inline bool has_offsets(Layout layout) { return layout > Layout::Descriptor; }
/// Of a cbuffer or a ConstantBuffer.
Layout uniform_layout(const Context& context);
/// Of any other buffer, and of push constants.
Layout storage_layout(const Context& context);

/// What the IR makes of an Object.
struct ObjectForm {
  enum class Kind : uint8_t {
    Data,      ///< A value of `type`, such as a patch, a stream or an address.
    Pinned,    ///< A variable of `type` that cannot be copied, such as a ray query. It is always passed by reference.
    Resource,  ///< `type` is what its variable holds. Its value is a pointer to that: see places.hpp.
  };
  Kind kind = Kind::Data;
  ir::Type type;
  spv::StorageClass storage = spv::StorageClass::UniformConstant;  ///< Of a Resource, and of its counter.
  ir::Type counter;                                                ///< The block of its counter, if it can have one.
};

struct Decoration {
  spv::Decoration which;
  std::vector<uint32_t> literals;
  std::optional<uint32_t> member;  ///< Set if it is for one member of a struct.
};

class TypeMap {
 public:
  explicit TypeMap(Context& context) : context_(context) {}

  /// The type of a value.
  ir::Type plain(const Type* type) { return stored(type, Layout::Plain); }
  ir::Type plain(Basic basic, uint32_t length = 1);
  /// `order` is for a matrix or an array of them. An array with no length is a runtime array.
  ir::Type stored(const Type* type, Layout layout, MatrixOrder order = {});
  /// A new struct, with the names, offsets and matrix decorations of `fields`, and with `decorations`.
  ir::Type add_struct(std::string_view name, List<Field> fields, Layout layout, List<Decoration> decorations = {});
  /// A runtime array for a length of 0. It has no stride for a stride of 0.
  ir::Type array(ir::Type element, uint32_t length, uint32_t stride = 0);

  /// object_form(), which is asked once for each type.
  ObjectForm form(const Type* object);
  /// Whether it is a Resource or an array of them.
  bool is_resource(const Type* type);
  /// Whether it is Pinned, or holds such an object.
  bool is_pinned(const Type* type);
  /// For each field, the index of its member in the IR, or kNoMember.
  std::vector<uint32_t> member_indices(List<Field> fields, Layout layout);
  const std::vector<uint32_t>& member_indices(const Type* structure, Layout layout);
  static constexpr uint32_t kNoMember = UINT32_MAX;

 private:
  ir::Type make(const Type* type, Layout layout, MatrixOrder order);
  ir::Type make_numeric(const Type* type, Layout layout, MatrixOrder order);
  ir::Type make_object(const Type* type, Layout layout);

  Context& context_;
  std::vector<ir::Type> plain_;  // by Type::index
  std::map<std::tuple<uint32_t, Layout, MatrixOrder>, ir::Type> stored_;
  std::map<std::tuple<ir::Type, uint32_t, uint32_t>, ir::Type> strided_arrays_;
  std::map<uint32_t, ObjectForm> forms_;
  std::map<uint32_t, bool> pinned_;
  std::map<std::pair<uint32_t, bool>, std::vector<uint32_t>> member_indices_;
};

/// Whether its value is several vectors.
inline bool has_rows(const Type* type) { return type->kind == TypeKind::Matrix && type->rows > 1 && type->columns > 1; }
/// Whether a matrix is stored as an array of its columns.
bool is_stored_by_columns(const Type* type, Layout layout, MatrixOrder order);
/// RelaxedPrecision for a minimum precision, or an array of such.
ir::Flags precision_of(const Type* type);

/// The header of a new global or local. The name may be empty.
ir::Inst annotated(ir::Module& module, std::string_view name, List<Decoration> decorations = {});
/// BuiltIn, Coherent and Volatile have to be given here. Others may be added later, with decorate().
ir::Value add_variable(Context& context, spv::StorageClass storage, ir::Type pointee, std::string_view name,
                       List<Decoration> decorations = {}, ir::Value initializer = {});
void decorate(ir::Module& module, ir::Value global, spv::Decoration which, ir::Words literals = {});

}  // namespace tepui::hlsl::lowering
