#include "hlsl/lower/interface/descriptors.hpp"

#include <algorithm>
#include <set>

#include "hlsl/builtins/objects.hpp"
#include "hlsl/lower/interface/interface.hpp"
#include "hlsl/lower/objects/forms.hpp"
#include "support/text.hpp"

namespace tepui::hlsl::lowering {
namespace {

/// Of all structs and flattened arrays together.
constexpr size_t kMaxDescriptorVariables = 1 << 16;

Place tree_place(const DescriptorTree& tree);

class TreeAccess : public Access {
 public:
  explicit TreeAccess(const DescriptorTree& tree) : tree_(tree) {}

  Value load(Context& context) const override {
    std::vector<Value> parts;
    for (const DescriptorTree* part : tree_.parts) parts.push_back(lowering::load(context, tree_place(*part)));
    return construct(context, tree_.type, parts);
  }

  std::optional<Place> field(Context& /*context*/, uint32_t index) const override {
    return tree_place(*tree_.parts[index]);
  }

  std::optional<Place> element(Context& context, Value index) const override {
    const std::optional<uint64_t> fixed = context.module.scalar_bits(index.id);
    if (fixed && *fixed < tree_.parts.size()) return tree_place(*tree_.parts[*fixed]);
    Value chosen = lowering::load(context, tree_place(*tree_.parts[0]));
    for (size_t part = 1; part < tree_.parts.size(); ++part) {
      const Value is_it = context.code.binary(Operator::Equal, index, context.code.constant(index.type, part));
      chosen = context.code.select(is_it, lowering::load(context, tree_place(*tree_.parts[part])), chosen);
    }
    return constant_place(chosen);
  }

 private:
  const DescriptorTree& tree_;
};

Place tree_place(const DescriptorTree& tree) {
  if (!tree.variable) return {.type = tree.type, .access = std::make_shared<TreeAccess>(tree)};
  return {.type = tree.type,
          .pointer = tree.variable,
          .layout = Layout::Descriptor,
          .counters = {.variable = tree.counters ? &tree.counters : nullptr}};
}

/// An array with no size counts as one.
uint32_t descriptor_count(Types& types, const Type* type) { return std::max(types.leaf_count(type), 1U); }

/// As DXC spells it in a UserTypeGOOGLE: "texture2dms:<float4,8>".
std::string user_type(const Type* resource) {
  const std::string name = lower_case(resource->object->name);
  if (resource->element == nullptr) return name;
  const std::string samples = resource->count == 0 ? "" : format(",{}", resource->count);
  return format("{}:<{}{}>", name, describe(resource->element), samples);
}

bool is_combined(const Declared& declared) {
  return find_attribute(declared.attributes, AttributeKind::VkCombinedImageSampler) != nullptr;
}

void check_resource_attributes(const Variable& variable, source::Diagnostics& diagnostics) {
  const ObjectInfo* object = innermost(variable.type)->object;
  const Attribute* index = find_attribute(variable.attributes, AttributeKind::VkInputAttachmentIndex);
  const bool is_subpass_input = object != nullptr && object->is_subpass_input();
  if (!is_subpass_input && index != nullptr)
    diagnostics.error(index->position, "vk::input_attachment_index is for a SubpassInput or a SubpassInputMS");

  const Attribute* counter = find_attribute(variable.attributes, AttributeKind::VkCounterBinding);
  if (counter != nullptr && (object == nullptr || !object->has(ObjectTraits::Counter)))
    diagnostics.error(counter->position, "vk::counter_binding is for a structured buffer that can have a counter");

  const bool can_combine = object != nullptr && (object->family == Family::Sampler ||
                                                 (object->family == Family::Image && object->register_class == 't'));
  if (is_combined(variable) && !can_combine)
    diagnostics.error(variable.position, "vk::combinedImageSampler is for a texture or a sampler");
}

}  // namespace

void Descriptors::declare_resource(const Variable& variable) {
  check_resource_attributes(variable, context_.reporter.diagnostics);
  const ObjectInfo* object = innermost(variable.type)->object;
  has_struct_ |= object == nullptr;
  const Id id = bindings_.size();
  bindings_.push_back({.request = {.declared = &variable,
                                   .register_class = object == nullptr ? '\0' : object->register_class,
                                   .is_used = false},
                       .descriptors = descriptor_count(context_.unit.types, variable.type)});
  bindings_[id].tree = add_tree(id, variable.type, std::string(variable.name), 0);
  resources_.emplace(variable.index, id);
}

Descriptors::Id Descriptors::add_block(const BindingRequest& request, ir::Value variable) {
  bindings_.push_back({.request = request, .variables = {{.variable = variable}}});
  return bindings_.size() - 1;
}

const DescriptorTree* Descriptors::add_tree(Id binding, const Type* type, const std::string& name, uint32_t offset) {
  if (trees_.size() > kMaxDescriptorVariables)
    context_.reporter.abandon("more than {} resources need variables of their own", kMaxDescriptorVariables);
  DescriptorTree& tree = trees_.emplace_back(DescriptorTree{.type = type});
  const auto add_part = [&](const Type* part, const std::string& part_name) {
    tree.parts.push_back(add_tree(binding, part, part_name, offset));
    offset += descriptor_count(context_.unit.types, part);
  };
  const bool is_of_structs = innermost(type)->kind == TypeKind::Struct;
  if (type->kind == TypeKind::Struct) {
    for (const Field& field : type->structure->fields)
      add_part(field.type, field.is_base ? name : format("{}.{}", name, field.name));
  } else if (type->kind == TypeKind::Array && type->count == 0 && is_of_structs) {
    context_.reporter.abandon("an array of structs of resources needs a size");
  } else if (type->kind == TypeKind::Array && type->count != 0 &&
             (is_of_structs || context_.options.flattens_resource_arrays)) {
    for (uint32_t index = 0; index < type->count; ++index) add_part(type->element, format("{}[{}]", name, index));
  } else {
    add_leaf(tree, binding, name, offset);
  }
  return &tree;
}

ir::Type Descriptors::with_dimensions(const Type* type, ir::Type element) {
  if (type->kind != TypeKind::Array) return element;
  if (type->count == 0)
    context_.features.require(spv::Capability::RuntimeDescriptorArray, "SPV_EXT_descriptor_indexing");
  return context_.types.array(with_dimensions(type->element, element), type->count);
}

void Descriptors::add_leaf(DescriptorTree& leaf, Id binding, const std::string& name, uint32_t offset) {
  const Declared of_heap;
  const Declared* const source = bindings_[binding].request.declared;
  const Declared& declared = source == nullptr ? of_heap : *source;
  const Type* resource = innermost(leaf.type);
  const ObjectInfo& object = *resource->object;

  ir::Type type = declared_descriptor(context_, leaf.type, declared.attributes);
  if (is_combined(declared) && object.family == Family::Image)
    type = as_type(context_.module.intern({ir::Op::TypeSampledImage, {}, {as_value(type)}}));

  // Nothing says which elements of a heap a `globallycoherent` variable will refer to.
  const auto is_coherent_alias = [&](const Variable& variable) {
    return has(variable.qualifiers, Qualifiers::GloballyCoherent) && variable.storage != Storage::External &&
           innermost(variable.type) == resource;
  };
  std::vector<Decoration> decorations;
  if (has(declared.qualifiers, Qualifiers::GloballyCoherent) ||
      (source == nullptr && std::ranges::any_of(context_.unit.variables, is_coherent_alias)))
    decorations.push_back({.which = spv::Decoration::Coherent});
  if (const Attribute* index = find_attribute(declared.attributes, AttributeKind::VkInputAttachmentIndex))
    decorations.push_back({.which = spv::Decoration::InputAttachmentIndex,
                           .literals = {static_cast<uint32_t>(index->arguments[0].number) + offset}});
  if (object.is_image() && precision_of(resource->element) != ir::Flags::None)
    decorations.push_back({.which = spv::Decoration::RelaxedPrecision});

  // A CounterBuffer decoration can name only an earlier variable.
  const ObjectForm form = context_.types.form(resource);
  if (object.has(ObjectTraits::Counter)) {
    leaf.counter_variable =
        add_variable(context_, form.storage, with_dimensions(leaf.type, form.counter), "counter.var." + name);
  }
  leaf.variable = add_variable(context_, form.storage, with_dimensions(leaf.type, type), name, decorations);
  bindings_[binding].variables.push_back({.variable = leaf.variable, .offset = offset});
  if (object.family != Family::Sampler)
    reflect(context_, leaf.variable, spv::Decoration::UserTypeGOOGLE, user_type(resource));

  if (!object.has(ObjectTraits::Counter)) return;
  leaf.counters = [this, &leaf, binding, offset] {
    if (!std::exchange(leaf.needs_counters, true)) bind_counters(leaf, binding, offset);
    return leaf.counter_variable;
  };
  if (object.has(ObjectTraits::Append | ObjectTraits::Consume)) leaf.counters();
}

void Descriptors::bind_counters(const DescriptorTree& leaf, Id binding, uint32_t offset) {
  using Role = BindingRequest::Role;
  Binding& buffer = bindings_[binding];
  if (!buffer.counters) {
    buffer.counters = bindings_.size();
    BindingRequest request = buffer.request;
    request.role = request.role == Role::ResourceHeap ? Role::CounterHeap : Role::Counter;
    request.register_class = 0;
    bindings_.push_back({.request = request, .descriptors = buffer.variables.size() > 1 ? buffer.descriptors : 1});
  }
  Binding& counters = bindings_[*buffer.counters];
  counters.variables.push_back({.variable = leaf.counter_variable, .offset = offset});
  counters.descriptors = std::max(counters.descriptors, offset + 1);
  if (context_.options.reflection)
    context_.module.annotate(context_.module.globals[leaf.variable], ir::Op::DecorateId, {leaf.counter_variable},
                             {static_cast<uint32_t>(spv::Decoration::CounterBuffer)});
}

Place Descriptors::place(const Variable& resource) {
  const auto found = resources_.find(resource.index);
  if (found == resources_.end()) throw source::Abandoned();  // Its declaration had an error.
  Binding& binding = bindings_[found->second];
  binding.request.is_used = true;
  const ObjectInfo* object = innermost(resource.type)->object;
  const Stage stage = context_.entry().stage;
  if (object != nullptr && object->is_subpass_input() && stage != Stage::Pixel && stage != Stage::Library)
    context_.reporter.abandon("the subpass input '{}' can be read only by a pixel shader", resource.name);
  return tree_place(*binding.tree);
}

Place Descriptors::heap(bool is_of_samplers, const Type* resource) {
  using Role = BindingRequest::Role;
  const auto [found, is_new] = heaps_.try_emplace(resource->index, bindings_.size());
  if (is_new) {
    bindings_.push_back({.request = {.role = is_of_samplers ? Role::SamplerHeap : Role::ResourceHeap}});
    bindings_[found->second].tree = add_tree(found->second, context_.unit.types.array(resource, 0),
                                             is_of_samplers ? "SamplerDescriptorHeap" : "ResourceDescriptorHeap", 0);
  }
  if (bindings_[found->second].tree == nullptr) throw source::Abandoned();  // Its type had an error.
  return tree_place(*bindings_[found->second].tree);
}

void Descriptors::bind_all() {
  for (const DescriptorTree& tree : trees_)
    if (tree.counter_variable && !tree.needs_counters) context_.module.globals[tree.counter_variable] = {};

  // As in DXC, one struct of resources makes every array take as many bindings as it has elements.
  const bool counts_elements = context_.options.flattens_resource_arrays || has_struct_;
  std::vector<BindingRequest> requests;
  for (const Binding& binding : bindings_) {
    requests.push_back(binding.request);
    requests.back().count = counts_elements ? binding.descriptors : 1;
  }
  const std::vector<DescriptorPlace> places =
      assign_bindings(requests, context_.options, context_.reporter.diagnostics);
  check_combined_samplers(places);
  for (Id id = 0; id < bindings_.size(); ++id)
    for (const Bound& bound : bindings_[id].variables) {
      decorate(context_.module, bound.variable, spv::Decoration::DescriptorSet, {places[id].set});
      decorate(context_.module, bound.variable, spv::Decoration::Binding, {places[id].binding + bound.offset});
    }
}

void Descriptors::check_combined_samplers(List<DescriptorPlace> places) const {
  std::vector<Id> combined;
  std::set<std::tuple<uint32_t, uint32_t, bool>> halves;
  const auto half = [&](Id id, bool is_sampler) { return std::tuple(places[id].set, places[id].binding, is_sampler); };
  const auto is_sampler = [&](Id id) { return bindings_[id].request.register_class == 's'; };
  for (const auto& [index, id] : resources_) {
    if (!is_combined(*bindings_[id].request.declared)) continue;
    combined.push_back(id);
    halves.insert(half(id, is_sampler(id)));
  }
  for (const Id id : combined) {
    if (halves.contains(half(id, !is_sampler(id)))) continue;
    const Declared& declared = *bindings_[id].request.declared;
    context_.reporter.diagnostics.error(
        declared.position, "'{}' has vk::combinedImageSampler, but no {} with that attribute has binding {} of set {}",
        declared.name, is_sampler(id) ? "texture" : "sampler", places[id].binding, places[id].set);
  }
}

}  // namespace tepui::hlsl::lowering
