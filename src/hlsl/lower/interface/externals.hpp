// The globals that the application sets: resources, the members of blocks, push constants, shader records and
// specialization constants. All are declared, used or not, in the order of the source.
#pragma once

#include <map>

#include "hlsl/lower/interface/descriptors.hpp"

namespace tepui::hlsl::lowering {

class Externals {
 public:
  Externals(Context& context, Descriptors& descriptors) : context_(context), descriptors_(descriptors) {}

  /// Goes on after an error.
  void declare_all();
  Place place(const Variable& variable);

 private:
  /// What is no resource.
  struct Datum {
    ir::Value global;
    Layout layout = Layout::Plain;   ///< Plain for a specialization constant.
    std::optional<uint32_t> member;  ///< None if it is all of `global`.
    std::optional<Descriptors::Id> binding;
  };
  struct BlockForm {
    std::string_view name;
    std::string type_name;
    spv::StorageClass storage = spv::StorageClass::Uniform;
    spv::Decoration decoration = spv::Decoration::Block;
    Layout layout = Layout::Plain;
    bool is_read_only = false;
  };

  void declare_variable(const Variable& variable);
  void declare_block(const BufferBlock& block);
  void declare_globals_block();
  void declare_specialization_constant(const Variable& variable, const Attribute& id);
  void declare_unbound_block(const Variable& variable, spv::StorageClass storage);
  ir::Value add_block(const BlockForm& form, List<Field> fields);
  void add_members(List<const Variable*> members, const Datum& block);
  /// Of push constants or a shader record, if it is that.
  std::optional<spv::StorageClass> unbound_storage(const Declared& declared);

  Context& context_;
  Descriptors& descriptors_;
  std::map<uint32_t, Datum> data_;  // by Variable::index
  const Declared* push_constants_ = nullptr;
  bool has_globals_block_ = false;
};

}  // namespace tepui::hlsl::lowering
