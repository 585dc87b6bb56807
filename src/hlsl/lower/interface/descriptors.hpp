// The variables that have descriptors, with DXC's names and bindings.
//
// A resource or an array of them is one variable. A struct of resources is one for each, named like `s.t[1].u`, at
// bindings in a row, and so is an array under -fspv-flatten-resource-arrays.
#pragma once

#include <deque>
#include <map>

#include "hlsl/lower/context.hpp"
#include "hlsl/lower/interface/bindings.hpp"

namespace tepui::hlsl::lowering {

/// A resource, or an aggregate of them.
struct DescriptorTree {
  const Type* type = nullptr;
  ir::Value variable;  ///< None if it has parts.
  /// Of a buffer that can have a counter. It is removed in the end, unless `counters` has been asked for it.
  ir::Value counter_variable;
  std::function<ir::Value()> counters;
  bool needs_counters = false;
  std::vector<const DescriptorTree*> parts;
};

class Descriptors {
 public:
  using Id = size_t;

  explicit Descriptors(Context& context) : context_(context) {}

  /// Automatic bindings are in the order of these two.
  void declare_resource(const Variable& variable);
  Id add_block(const BindingRequest& request, ir::Value variable);

  /// These count as uses.
  Place place(const Variable& resource);
  void use(Id block) { bindings_[block].request.is_used = true; }

  /// The elements of a heap as resources of one type.
  Place heap(bool is_of_samplers, const Type* resource);

  /// Decorates all variables with their sets and bindings.
  void bind_all();

 private:
  struct Bound {
    ir::Value variable;
    uint32_t offset = 0;  ///< From the first binding of the request.
  };
  struct Binding {
    BindingRequest request;
    uint32_t descriptors = 1;  ///< In all of its arrays and structs.
    std::vector<Bound> variables;
    const DescriptorTree* tree = nullptr;
    std::optional<Id> counters;
  };

  const DescriptorTree* add_tree(Id binding, const Type* type, const std::string& name, uint32_t offset);
  void add_leaf(DescriptorTree& leaf, Id binding, const std::string& name, uint32_t offset);
  void bind_counters(const DescriptorTree& leaf, Id binding, uint32_t offset);
  ir::Type with_dimensions(const Type* type, ir::Type element);
  void check_combined_samplers(List<DescriptorPlace> places) const;

  Context& context_;
  std::deque<Binding> bindings_;
  std::deque<DescriptorTree> trees_;
  std::map<uint32_t, Id> resources_;  // by Variable::index
  std::map<uint32_t, Id> heaps_;      // by the Type::index of their elements
  bool has_struct_ = false;
};

}  // namespace tepui::hlsl::lowering
