#include "hlsl/lower/interface/externals.hpp"

#include <algorithm>

#include "hlsl/builtins/objects.hpp"
#include "hlsl/lower/interface/interface.hpp"
#include "hlsl/lower/objects/forms.hpp"
#include "hlsl/lower/parts.hpp"
#include "hlsl/tree/constants.hpp"

namespace tepui::hlsl::lowering {
namespace {

using spv::StorageClass;

enum class Contents : uint8_t { None = 0, Data = 1 << 0, Descriptors = 1 << 1, Others = 1 << 2 };
TEPUI_FLAG_OPERATORS(Contents)

Contents contents_of(Types& types, const Type* type) {
  type = innermost(type);
  if (type->kind == TypeKind::String) return Contents::None;
  if (!types.holds_object(type)) return Contents::Data;
  if (type->kind == TypeKind::Object) {
    if (type->object->is_descriptor()) return Contents::Descriptors;
    return type->object->family == Family::BufferPointer ? Contents::Data : Contents::Others;
  }
  Contents contents = Contents::None;
  for (const Field& field : type->structure->fields) contents = contents | contents_of(types, field.type);
  return contents;
}

bool is_heap(const Type* type) {
  return type->kind == TypeKind::Object &&
         (type->object->family == Family::ResourceHeap || type->object->family == Family::SamplerHeap);
}

bool has_attribute(const Declared& declared, AttributeKind kind) {
  return find_attribute(declared.attributes, kind) != nullptr;
}

bool is_in_globals_block(Types& types, const Variable& variable) {
  constexpr AttributeKind kElsewhere[] = {AttributeKind::VkConstantId, AttributeKind::VkPushConstant,
                                          AttributeKind::VkShaderRecordExt, AttributeKind::VkShaderRecordNv};
  return variable.storage == Storage::External && contents_of(types, variable.type) == Contents::Data &&
         std::ranges::none_of(kElsewhere, [&](AttributeKind kind) { return has_attribute(variable, kind); });
}

/// The members of a block as the fields of a struct.
std::vector<Field> as_fields(List<const Variable*> members, source::Diagnostics& diagnostics) {
  std::vector<Field> fields;
  for (const Variable* member : members) {
    if (member->initializer != nullptr)
      diagnostics.warning(member->position, "the initializer of '{}' is ignored, since the application sets it",
                          member->name);
    if (has_attribute(*member, AttributeKind::VkBinding))
      diagnostics.error(member->position, "'{}' is a member of {}, so it cannot have a vk::binding", member->name,
                        member->block == nullptr ? "$Globals" : member->block->name);
    if (member->type->kind == TypeKind::Array && member->type->count == 0)
      diagnostics.abandon(member->position, "the array '{}' needs a size", member->name);
    static_cast<Declared&>(fields.emplace_back()) = *member;
  }
  return fields;
}

/// The classes of register that a global may name. DXC lets textures and samplers have each other's.
std::string_view register_classes(const Type* type) {
  type = innermost(type);
  if (type->is_numeric()) return "cbi";
  if (type->kind != TypeKind::Object || !type->object->is_descriptor()) return {};
  const ObjectInfo& object = *type->object;
  if (object.family == Family::AccelerationStructure || object.family == Family::SampledTexture ||
      object.is_subpass_input())
    return {};
  if (object.family == Family::Sampler) return "st";
  if (object.register_class == 't' && object.is_image() && object.dim != spv::Dim::Buffer) return "ts";
  return {&object.register_class, 1};
}

/// Any class goes if `classes` is empty. The first is the usual one.
void check_register(const Declared& declared, std::string_view classes, source::Diagnostics& diagnostics) {
  const std::optional<Register>& bound = declared.bound_register;
  if (!bound || bound->register_class == 0 || classes.empty()) return;
  if (classes.find(bound->register_class) == std::string_view::npos)
    diagnostics.error(bound->position, "'{}' needs a '{}' register", declared.name, classes[0]);
}

std::optional<uint32_t> constant_row(const Declared& member) {
  if (!member.bound_register || member.bound_register->register_class != 'c') return std::nullopt;
  return member.bound_register->number;
}

/// Gives every field an offset. Those with `register(c#)` come first, and the others follow the last of them.
void place_by_registers(Context& context, std::vector<Field>& fields, Layout layout) {
  constexpr uint64_t kRegisterBytes = 16;
  if (std::ranges::none_of(fields, [](const Field& field) { return constant_row(field).has_value(); })) return;
  std::vector<Field*> order;
  for (Field& field : fields) {
    if (const std::optional<uint32_t> row = constant_row(field))
      field.pack_offset = static_cast<uint32_t>(std::min<uint64_t>(*row * kRegisterBytes, UINT32_MAX));
    order.push_back(&field);
  }
  std::ranges::stable_sort(order, {}, [](const Field* field) { return constant_row(*field).value_or(UINT32_MAX); });
  std::vector<Field> sorted;
  sorted.reserve(order.size());
  for (const Field* field : order) sorted.push_back(*field);
  const std::vector<uint32_t> offsets = field_offsets(context, sorted, layout);
  for (size_t index = 0; index < order.size(); ++index) order[index]->pack_offset = offsets[index];
}

}  // namespace

void Externals::declare_all() {
  for (const Global& global : context_.unit.globals) {
    try {
      if (global.block != nullptr)
        declare_block(*global.block);
      else
        declare_variable(*global.variable);
    } catch (const source::Abandoned&) {
      continue;  // It has been reported.
    }
  }
}

void Externals::declare_variable(const Variable& variable) {
  Reporter& reporter = context_.reporter;
  reporter.position = variable.position;
  if (variable.storage != Storage::External && variable.storage != Storage::BufferMember) {
    constexpr AttributeKind kOfExternals[] = {AttributeKind::VkConstantId, AttributeKind::VkInputAttachmentIndex};
    for (const AttributeKind kind : kOfExternals)
      if (has_attribute(variable, kind))
        reporter.abandon("'{}' is set by the application, so it cannot be static or groupshared", variable.name);
    return;
  }
  check_register(variable, register_classes(variable.type), reporter.diagnostics);
  if (const Attribute* id = find_attribute(variable.attributes, AttributeKind::VkConstantId))
    return declare_specialization_constant(variable, *id);
  if (const std::optional<StorageClass> storage = unbound_storage(variable))
    return declare_unbound_block(variable, *storage);

  const Contents contents = contents_of(context_.unit.types, variable.type);
  if (contents == Contents::None || is_heap(variable.type)) return;
  if (contents == Contents::Descriptors) return descriptors_.declare_resource(variable);
  if (has(contents, Contents::Others))
    reporter.abandon("the application cannot set '{}', whose type is '{}': make it static", variable.name,
                     describe(variable.type));
  if (contents != Contents::Data)
    reporter.abandon("'{}' has both resources and numbers, which Vulkan binds apart: split its struct", variable.name);
  if (!std::exchange(has_globals_block_, true)) declare_globals_block();
}

std::optional<StorageClass> Externals::unbound_storage(const Declared& declared) {
  const bool is_pushed = has_attribute(declared, AttributeKind::VkPushConstant);
  if (!is_pushed && !has_attribute(declared, AttributeKind::VkShaderRecordExt) &&
      !has_attribute(declared, AttributeKind::VkShaderRecordNv))
    return std::nullopt;
  if (has_attribute(declared, AttributeKind::VkBinding))
    context_.reporter.abandon("'{}' is {}, which cannot have a vk::binding", declared.name,
                              is_pushed ? "a block of push constants" : "a shader record");
  if (!is_pushed) {
    require_ray_tracing(context_);
    return StorageClass::ShaderRecordBufferKHR;
  }
  if (push_constants_ != nullptr)
    context_.reporter.abandon("there can be only one block of push constants, and '{}' is one", push_constants_->name);
  push_constants_ = &declared;
  return StorageClass::PushConstant;
}

ir::Value Externals::add_block(const BlockForm& form, List<Field> fields) {
  std::vector<Decoration> decorations = {{.which = form.decoration}};
  for (uint32_t member = 0; form.is_read_only && member < fields.size(); ++member)
    decorations.push_back({.which = spv::Decoration::NonWritable, .member = member});
  const ir::Type type = context_.types.add_struct(form.type_name, fields, form.layout, decorations);
  return add_variable(context_, form.storage, type, form.name);
}

void Externals::add_members(List<const Variable*> members, const Datum& block) {
  for (uint32_t index = 0; index < members.size(); ++index)
    data_.emplace(members[index]->index, block).first->second.member = index;
}

void Externals::declare_block(const BufferBlock& block) {
  std::vector<const Variable*> members;
  for (const Variable* member : block.members) {
    if (contents_of(context_.unit.types, member->type) == Contents::Data)
      members.push_back(member);
    else
      declare_variable(*member);
  }
  context_.reporter.position = block.position;
  check_register(block, block.is_texture_buffer ? "t" : "b", context_.reporter.diagnostics);
  const std::optional<StorageClass> unbound = unbound_storage(block);
  if (unbound && block.is_texture_buffer) context_.reporter.abandon("'{}' must be a cbuffer", block.name);
  if (members.empty()) return;

  BlockForm form = {.name = block.name, .type_name = format("type.{}", block.name), .layout = uniform_layout(context_)};
  if (unbound) {
    const bool is_nv = has_attribute(block, AttributeKind::VkShaderRecordNv);
    const std::string_view record = is_nv ? "ShaderRecordBufferNV" : "ShaderRecordBufferKHR";
    form.type_name = format("type.{}.{}", unbound == StorageClass::PushConstant ? "PushConstant" : record, block.name);
    form.storage = *unbound;
    form.layout = storage_layout(context_);
  } else if (block.is_texture_buffer) {
    const StorageBlock storage = storage_block(context_);
    form.storage = storage.storage;
    form.decoration = storage.decoration;
    form.is_read_only = true;
    if (context_.options.layout != LayoutRules::DirectX) form.layout = storage_layout(context_);
  }
  Datum datum = {.global = add_block(form, as_fields(members, context_.reporter.diagnostics)), .layout = form.layout};
  if (!unbound) {
    const char register_class = block.is_texture_buffer ? 't' : 'b';
    datum.binding =
        descriptors_.add_block({.declared = &block, .register_class = register_class, .is_used = false}, datum.global);
    reflect(context_, datum.global, spv::Decoration::UserTypeGOOGLE, block.is_texture_buffer ? "tbuffer" : "cbuffer");
  }
  add_members(members, datum);
}

void Externals::declare_globals_block() {
  std::vector<const Variable*> members;
  for (const Global& global : context_.unit.globals)
    if (global.variable != nullptr && is_in_globals_block(context_.unit.types, *global.variable))
      members.push_back(global.variable);
  const BlockForm form = {.name = "$Globals", .type_name = "type.$Globals", .layout = uniform_layout(context_)};
  std::vector<Field> fields = as_fields(members, context_.reporter.diagnostics);
  place_by_registers(context_, fields, form.layout);
  const ir::Value variable = add_block(form, fields);
  const BindingRequest request = {.role = BindingRequest::Role::Globals, .declared = members[0], .register_class = 'b'};
  add_members(members,
              {.global = variable, .layout = form.layout, .binding = descriptors_.add_block(request, variable)});
}

void Externals::declare_unbound_block(const Variable& variable, StorageClass storage) {
  const Type* type = variable.type;
  const bool is_buffer = type->kind == TypeKind::Object && type->object->family == Family::ConstantBuffer;
  if (!is_buffer && storage != StorageClass::PushConstant)
    context_.reporter.abandon("a shader record must be a cbuffer or a ConstantBuffer");
  if (is_buffer) type = type->element;
  if (type->kind != TypeKind::Struct || contents_of(context_.unit.types, type) != Contents::Data)
    context_.reporter.abandon("'{}' must be a struct of numbers, or a ConstantBuffer of one", variable.name);
  const BlockForm form = {
      .name = variable.name,
      .type_name = format("type.{}.{}", is_buffer ? "ConstantBuffer" : "PushConstant", type->structure->name),
      .storage = storage,
      .layout = storage_layout(context_)};
  data_.emplace(variable.index, Datum{.global = add_block(form, type->structure->fields),
                                      .layout = is_buffer ? Layout::Descriptor : form.layout});
}

void Externals::declare_specialization_constant(const Variable& variable, const Attribute& id) {
  const Reporter& reporter = context_.reporter;
  const Type* type = variable.type;
  constexpr Basic kAllowed[] = {Basic::Bool, Basic::Int, Basic::Uint, Basic::Float};
  if ((type->kind != TypeKind::Single && type->kind != TypeKind::Enum) ||
      std::ranges::count(kAllowed, type->basic) == 0)
    reporter.abandon("a specialization constant must be a bool, an int, a uint or a float, and not '{}'",
                     describe(type));
  if (variable.initializer == nullptr)
    reporter.abandon("the specialization constant '{}' needs a default", variable.name);
  const std::optional<std::vector<uint64_t>> value = evaluate(*variable.initializer);
  if (!value) reporter.abandon("the default of '{}' must be known when compiling", variable.name);

  const auto bits = static_cast<uint32_t>(value->front());
  const auto number = static_cast<uint32_t>(id.arguments[0].number);
  ir::Inst constant =
      annotated(context_.module, variable.name, {{.which = spv::Decoration::SpecId, .literals = {number}}});
  constant.type = context_.types.plain(type);
  constant.op = ir::Op::SpecConstant;
  std::vector<uint32_t> literals = {bits};
  if (type->basic == Basic::Bool) {
    constant.op = bits != 0 ? ir::Op::SpecConstantTrue : ir::Op::SpecConstantFalse;
    literals.clear();
  }
  data_.emplace(variable.index, Datum{.global = context_.module.add_global(constant, {}, literals)});
}

Place Externals::place(const Variable& variable) {
  if (variable.type->kind == TypeKind::String) return constant_place({.type = variable.type});
  if (is_heap(variable.type)) return constant_place(context_.code.undefined(variable.type));
  const auto found = data_.find(variable.index);
  if (found == data_.end()) return descriptors_.place(variable);
  const Datum& datum = found->second;
  if (datum.layout == Layout::Plain) return constant_place({.type = variable.type, .id = datum.global});
  if (datum.binding) descriptors_.use(*datum.binding);
  const ir::Value pointer =
      datum.member ? context_.code.access_chain({datum.global, context_.code.uint(*datum.member).id}) : datum.global;
  return {.type = variable.type, .pointer = pointer, .layout = datum.layout, .order = variable.order};
}

}  // namespace tepui::hlsl::lowering
