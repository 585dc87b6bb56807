#include "hlsl/lower/type_map.hpp"

#include <algorithm>

#include "hlsl/lower/parts.hpp"

namespace tepui::hlsl::lowering {
namespace {

using ir::Op;

bool shares_word(const Field& field) { return field.bit_width && field.bit_offset != 0; }

void add_decoration(ir::Module& module, ir::Inst& target, const Decoration& decoration) {
  std::vector<uint32_t> words;
  if (decoration.member) words.push_back(*decoration.member);
  words.push_back(static_cast<uint32_t>(decoration.which));
  words.insert(words.end(), decoration.literals.begin(), decoration.literals.end());
  module.annotate(target, decoration.member ? Op::MemberDecorate : Op::Decorate, {}, words);
}

/// The decorations of a member of a struct that has offsets. HLSL's rows are SPIR-V's columns.
void describe_layout(Context& context, const Field& field, Layout layout, uint32_t member, uint32_t offset,
                     std::vector<Decoration>& decorations) {
  decorations.push_back({.which = spv::Decoration::Offset, .literals = {offset}, .member = member});
  const Type* matrix = innermost(field.type);
  if (!has_rows(matrix) || !is_float(matrix->basic)) return;
  const uint32_t stride = measure(context, matrix, layout, field.order).stride;
  decorations.push_back({.which = spv::Decoration::MatrixStride, .literals = {stride}, .member = member});
  const bool by_columns = field.order == MatrixOrder::ColumnMajor;
  decorations.push_back(
      {.which = by_columns ? spv::Decoration::RowMajor : spv::Decoration::ColMajor, .member = member});
}

}  // namespace

Layout uniform_layout(const Context& context) {
  switch (context.options.layout) {
    case LayoutRules::OpenGl: return Layout::Std140;
    case LayoutRules::DirectX: return Layout::DirectXUniform;
    case LayoutRules::Scalar: return Layout::Scalar;
    default: return Layout::RelaxedStd140;
  }
}

Layout storage_layout(const Context& context) {
  switch (context.options.layout) {
    case LayoutRules::OpenGl: return Layout::Std430;
    case LayoutRules::DirectX: return Layout::DirectXStorage;
    case LayoutRules::Scalar: return Layout::Scalar;
    default: return Layout::RelaxedStd430;
  }
}

ir::Type TypeMap::plain(Basic basic, uint32_t length) {
  ir::Module& module = context_.module;
  const BasicInfo& facts = info(basic);
  if (facts.kind == ir::Kind::Bool) return module.vector_type(module.bool_type(), length);
  // The module has to know of the capability before it sees the type.
  using enum spv::Capability;
  if (facts.bits == 16) context_.features.require(is_float(basic) ? Float16 : Int16);
  if (facts.bits == 64) context_.features.require(is_float(basic) ? Float64 : Int64);
  return module.vector_type(
      is_float(basic) ? module.float_type(facts.bits) : module.int_type(facts.bits, facts.is_signed), length);
}

ir::Type TypeMap::stored(const Type* type, Layout layout, MatrixOrder order) {
  if (layout == Layout::Plain) {
    if (type->index < plain_.size() && plain_[type->index]) return plain_[type->index];
    const ir::Type made = make(type, layout, {});
    plain_.resize(context_.unit.types.size());
    return plain_[type->index] = made;
  }
  if (innermost(type)->kind != TypeKind::Matrix) order = {};
  const std::tuple key(type->index, layout, order);
  if (const auto found = stored_.find(key); found != stored_.end()) return found->second;
  const ir::Type made = make(type, layout, order);
  return stored_[key] = made;
}

ir::Type TypeMap::make(const Type* type, Layout layout, MatrixOrder order) {
  switch (type->kind) {
    case TypeKind::Void:
    case TypeKind::String: return context_.module.void_type();
    case TypeKind::Array: {
      const ir::Type element = stored(type->element, layout, order);
      return array(element, type->count, has_offsets(layout) ? measure(context_, type, layout, order).stride : 0);
    }
    case TypeKind::Struct: return add_struct(type->structure->name, type->structure->fields, layout);
    case TypeKind::Object: return make_object(type, layout);
    default: return make_numeric(type, layout, order);
  }
}

ir::Type TypeMap::make_numeric(const Type* type, Layout layout, MatrixOrder order) {
  const Basic basic = type->basic == Basic::Bool && has_offsets(layout) ? Basic::Uint : type->basic;
  const bool has_stride = type->kind == TypeKind::Matrix && has_offsets(layout);
  const uint32_t stride = has_stride ? measure(context_, type, layout, order).stride : 0;
  if (!has_rows(type)) {
    const bool is_spread = stride != 0 && type->components() > 1;
    return is_spread ? array(plain(basic), type->components(), stride) : plain(basic, type->components());
  }
  if (is_stored_by_columns(type, layout, order)) return array(plain(basic, type->rows), type->columns, stride);
  const ir::Type row = plain(basic, type->columns);
  if (!is_float(basic)) return array(row, type->rows, stride);
  return as_type(context_.module.intern({Op::TypeMatrix, {}, {as_value(row)}, {type->rows}}));
}

ir::Type TypeMap::make_object(const Type* type, Layout layout) {
  const ObjectForm object = form(type);
  if (object.kind != ObjectForm::Kind::Resource || layout == Layout::Descriptor) return object.type;
  ir::Module& module = context_.module;
  const ir::Type pointer = module.pointer_type(object.storage, object.type);
  if (!object.counter) return pointer;
  const ir::Type counter_pointer = module.pointer_type(object.storage, object.counter);
  return as_type(module.add_global({.op = Op::TypeStruct}, {as_value(pointer), as_value(counter_pointer)}, {}));
}

ir::Type TypeMap::add_struct(std::string_view name, List<Field> fields, Layout layout, List<Decoration> decorations) {
  ir::Module& module = context_.module;
  const std::vector<uint32_t> indices = member_indices(fields, layout);
  const std::vector<uint32_t> offsets =
      has_offsets(layout) ? field_offsets(context_, fields, layout) : std::vector<uint32_t>();
  ir::Inst header = annotated(module, name);
  std::vector<ir::Value> members;
  std::vector<Decoration> all;
  for (size_t index = 0; index < fields.size(); ++index) {
    const Field& field = fields[index];
    const uint32_t member = indices[index];
    if (member == kNoMember || shares_word(field)) continue;
    members.push_back(as_value(stored(field.type, layout, field.order)));
    if (!field.name.empty()) {
      std::vector<uint32_t> words = ir::encode_string(field.name);
      words.insert(words.begin(), member);
      module.annotate(header, Op::MemberName, {}, words);
    }
    if (has_offsets(layout)) describe_layout(context_, field, layout, member, offsets[index], all);
    if (precision_of(field.type) != ir::Flags::None)
      all.push_back({.which = spv::Decoration::RelaxedPrecision, .member = member});
  }
  all.insert(all.end(), decorations.begin(), decorations.end());
  for (const Decoration& decoration : all) add_decoration(module, header, decoration);
  header.op = Op::TypeStruct;
  return as_type(module.add_global(header, members, {}));
}

ir::Type TypeMap::array(ir::Type element, uint32_t length, uint32_t stride) {
  ir::Module& module = context_.module;
  const Op op = length == 0 ? Op::TypeRuntimeArray : Op::TypeArray;
  std::vector<ir::Value> operands{as_value(element)};
  if (length != 0) operands.push_back(module.uint_constant(length));
  if (stride == 0) return as_type(module.intern({op, {}, operands}));
  ir::Type& known = strided_arrays_[{element, length, stride}];
  if (known) return known;
  ir::Inst header = annotated(module, {}, {{.which = spv::Decoration::ArrayStride, .literals = {stride}}});
  header.op = op;
  return known = as_type(module.add_global(header, operands, {}));
}

ObjectForm TypeMap::form(const Type* object) {
  if (const auto found = forms_.find(object->index); found != forms_.end()) return found->second;
  const ObjectForm made = object_form(context_, object);
  return forms_[object->index] = made;
}

bool TypeMap::is_resource(const Type* type) {
  const Type* object = innermost(type);
  return object->kind == TypeKind::Object && form(object).kind == ObjectForm::Kind::Resource;
}

bool TypeMap::is_pinned(const Type* type) {
  type = innermost(type);
  if (type->kind == TypeKind::Object) return form(type).kind == ObjectForm::Kind::Pinned;
  if (!context_.unit.types.holds_object(type)) return false;
  if (const auto found = pinned_.find(type->index); found != pinned_.end()) return found->second;
  const bool holds_one =
      std::ranges::any_of(type->structure->fields, [&](const Field& field) { return is_pinned(field.type); });
  return pinned_[type->index] = holds_one;
}

std::vector<uint32_t> TypeMap::member_indices(List<Field> fields, Layout layout) {
  std::vector<uint32_t> indices;
  uint32_t count = 0;
  for (const Field& field : fields) {
    if (field.type->kind == TypeKind::String || (has_offsets(layout) && is_resource(field.type)))
      indices.push_back(kNoMember);
    else
      indices.push_back(shares_word(field) ? count - 1 : count++);
  }
  return indices;
}

const std::vector<uint32_t>& TypeMap::member_indices(const Type* structure, Layout layout) {
  const auto [entry, is_new] = member_indices_.try_emplace({structure->index, has_offsets(layout)});
  if (is_new) entry->second = member_indices(structure->structure->fields, layout);
  return entry->second;
}

bool is_stored_by_columns(const Type* type, Layout layout, MatrixOrder order) {
  return has_rows(type) && !is_float(type->basic) && has_offsets(layout) && order == MatrixOrder::ColumnMajor;
}

ir::Flags precision_of(const Type* type) {
  type = innermost(type);
  return type->is_numeric() && info(type->basic).is_relaxed ? ir::Flags::RelaxedPrecision : ir::Flags::None;
}

ir::Inst annotated(ir::Module& module, std::string_view name, List<Decoration> decorations) {
  ir::Inst header;
  if (!name.empty()) module.annotate(header, Op::Name, {}, ir::encode_string(name));
  for (const Decoration& decoration : decorations) add_decoration(module, header, decoration);
  return header;
}

ir::Value add_variable(Context& context, spv::StorageClass storage, ir::Type pointee, std::string_view name,
                       List<Decoration> decorations, ir::Value initializer) {
  ir::Inst header = annotated(context.module, name, decorations);
  header.op = Op::Variable;
  header.type = context.module.pointer_type(storage, pointee);
  return context.module.add_global(header, ir::Values(&initializer, initializer ? 1 : 0),
                                   {static_cast<uint32_t>(storage)});
}

void decorate(ir::Module& module, ir::Value global, spv::Decoration which, ir::Words literals) {
  add_decoration(module, module.globals[global], {.which = which, .literals = {literals.begin(), literals.end()}});
}

}  // namespace tepui::hlsl::lowering
