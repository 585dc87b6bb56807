#include "hlsl/check/structs.hpp"

#include "hlsl/check/attributes.hpp"
#include "hlsl/check/conversions.hpp"
#include "hlsl/check/declarations.hpp"
#include "hlsl/check/expressions.hpp"
#include "hlsl/check/nodes.hpp"
#include "hlsl/check/resolve_types.hpp"
#include "hlsl/check/templates.hpp"
#include "hlsl/tree/constants.hpp"

namespace tepui::hlsl::check {
namespace {

void add_record(Context& context, std::pair<const Type*, Struct*> made, const syntax::NamePart& name, Scope* parent) {
  const auto [type, structure] = made;
  structure->name = name.text;
  structure->full_name = name.text.empty() ? "(unnamed)" : namespace_prefix(*parent) + structure->name;
  structure->position = name.position;
  Scope* const scope = context.add_scope(type->kind == TypeKind::Enum ? ScopeKind::Enum : ScopeKind::Struct, parent);
  scope->type = type;
  context.records[type] = {.structure = structure, .scope = scope};
}

void append_field(Context& context, Record& record, Field field) {
  require_complete(context, field.type, field.position);
  record.nesting = std::max(record.nesting, 1 + check_nesting(context, field.type, field.position));
  const auto inner = context.records.find(innermost(field.type));
  record.member_count += 1 + (inner != context.records.end() ? inner->second.member_count : 0);
  if (record.member_count > limits::kStructMembers)
    context.stop(field.position, format("with those of its members, the struct has more than the limit of {} members",
                                        limits::kStructMembers));
  record.structure->fields.push_back(std::move(field));
}

void add_base(Context& context, Record& record, const syntax::TypeName& name) {
  const Type* const base = resolve_type(context, name).type;
  if (base->kind != TypeKind::Struct)
    context.fail(name.position, "'{}' is not a struct to inherit from", describe(base));
  require_complete(context, base, name.position);
  const Scope& members = members_of(context, base, name.position);
  if (context.record(base).is_interface) return;
  const auto is_inherited = [&](const Scope* scope) {
    return std::ranges::find(record.scope->included, scope) != record.scope->included.end();
  };
  if (is_inherited(&members) || std::ranges::any_of(members.included, is_inherited))
    context.fail(name.position, "through '{}', a struct would be inherited from twice", describe(base));
  include(*record.scope, members);
  if (record.scope->included.size() > limits::kBases)
    context.stop(name.position, format("the struct has more than the limit of {} bases", limits::kBases));
  Field field = {{.position = name.position, .type = base}};
  field.is_base = true;
  append_field(context, record, std::move(field));
}

/// As in DXC, a bit-field shares the word of the one before if their types are the same and it fits.
void place_bit_field(Context& context, const Struct& structure, Field& field, const syntax::Expression& width_syntax) {
  if (!context.is_2021()) context.fail(width_syntax.position, "bit-fields need HLSL 2021");
  const Type* const type = field.type;
  if ((type->kind != TypeKind::Single && type->kind != TypeKind::Enum) || !is_integer(type->basic))
    context.fail(field.position, "a bit-field must be an integer or an enum, and this is '{}'", describe(type));
  const int64_t width = constant_integer(context, *check_expression(context, width_syntax), "the width of a bit-field");
  const uint32_t bits = info(type->basic).bits;
  const bool follows_its_like = !structure.fields.empty() && structure.fields.back().bit_width &&
                                structure.fields.back().type->basic == type->basic;
  if (width == 0 && field.name.empty() && follows_its_like) {  // It fills the word.
    field.bit_width = 0;
    field.bit_offset = bits;
    return;
  }
  if (width < 1 || width > bits)
    context.fail(width_syntax.position, "the width of this bit-field must be from 1 to {}", bits);
  field.bit_width = static_cast<uint32_t>(width);
  if (!follows_its_like) return;
  const Field& before = structure.fields.back();
  const uint32_t offset = before.bit_offset + *before.bit_width;
  if (offset + width <= bits) field.bit_offset = offset;
}

/// As in DXC, `uint a : BITS` has a semantic, even where BITS is a constant.
void warn_of_lost_width(Context& context, const Field& field) {
  if (field.semantic.empty() || field.type->kind != TypeKind::Single || !is_integer(field.type->basic)) return;
  for (const Scope* scope = context.here.scope; scope != nullptr; scope = scope->parent) {
    const auto found = scope->names.find(field.semantic);
    if (found == scope->names.end()) continue;
    const Entity& entity = found->second;
    const bool is_static = entity.kind == EntityKind::Variable && entity.variable->storage == Storage::Static;
    if (is_static || entity.kind == EntityKind::Constant)
      context.diagnostics.warning(field.position,
                                  "'{0}' is a semantic here; for a bit-field, write '({0})' [-Wsemantic-collision]",
                                  field.semantic);
    return;
  }
}

void define_enum(Context& context, const Type* type, const syntax::Declaration& declaration) {
  Record& record = context.record(type);
  Scope& outer = declaring_scope(context);
  const Visit visit(context, record.scope);
  record.is_begun = true;
  int64_t next = 0;
  for (const syntax::Declarator& enumerator : declaration.declarators) {
    if (enumerator.initializer != nullptr)
      next = constant_integer(context, *check_expression(context, *enumerator.initializer), "an enumerator's value");
    const uint64_t bits = *convert_bits(static_cast<uint64_t>(next), Basic::Int64, type->basic);
    const Entity entity = {.kind = EntityKind::Constant,
                           .constant = make_constant(context, type, bits, enumerator.name.position)};
    declare(context, *record.scope, enumerator.name, entity);
    if (!declaration.is_scoped) declare(context, outer, enumerator.name, entity);
    next = static_cast<int64_t>(static_cast<uint64_t>(next) + 1);
  }
  // Until here its enumerators are plain integers, as in `B = A + 1`.
  record.is_scoped = declaration.is_scoped;
}

const Type* add_enum(Context& context, const syntax::Declaration& declaration, const syntax::NamePart& name) {
  Basic basic = Basic::Int;
  if (declaration.type != nullptr) {
    const Type* const underlying = resolve_type(context, *declaration.type).type;
    if (underlying->kind != TypeKind::Single || is_float(underlying->basic))
      context.fail(declaration.type->position, "an enum must be held as an integer, and not as '{}'",
                   describe(underlying));
    basic = underlying->basic;
  }
  const std::pair<const Type*, Struct*> made = context.types.add_enum(basic);
  add_record(context, made, name, context.here.scope);
  made.second->is_complete = true;
  return made.first;
}

/// The struct or enum that an earlier declaration gave this name, or null.
const Type* earlier_record(Context& context, const syntax::Declaration& declaration) {
  const syntax::Name& name = declaration.name;
  if (name.text.empty()) return nullptr;
  const bool must_be_here = declaration.is_definition && !name.is_qualified();
  if (must_be_here && !declaring_scope(context).names.contains(name.text)) return nullptr;
  const Found found = look_up(context, name);
  if (found.entity == nullptr && declaration.is_definition) return nullptr;
  const std::optional<QualifiedType> type = type_named(context, found, name);
  const TypeKind kind = declaration.kind == syntax::DeclarationKind::Enum ? TypeKind::Enum : TypeKind::Struct;
  return type && type->type->kind == kind ? type->type : nullptr;
}

}  // namespace

const Type* add_struct(Context& context, const syntax::NamePart& name, Scope* parent) {
  const std::pair<const Type*, Struct*> made = context.types.add_struct();
  add_record(context, made, name, parent);
  return made.first;
}

const Type* declare_record(Context& context, const syntax::Declaration& declaration, std::string_view typedef_name) {
  const bool is_enum = declaration.kind == syntax::DeclarationKind::Enum;
  const Type* type = earlier_record(context, declaration);
  if (type == nullptr) {
    const bool has_name = !declaration.name.text.empty();
    syntax::NamePart name = {.text = typedef_name, .position = declaration.position};
    if (has_name) name = declaration.name;
    type = is_enum ? add_enum(context, declaration, name) : add_struct(context, name, context.here.scope);
    if (has_name) declare(context, declaring_scope(context), name, {.kind = EntityKind::Type, .type = {.type = type}});
  }
  if (!declaration.is_definition) return type;
  if (!context.records.contains(type) || context.record(type).is_begun)
    context.fail_with_note(declaration.name.position, format("redefinition of '{}'", describe(type)),
                           type->structure->position, "the previous definition is here");
  if (is_enum)
    define_enum(context, type, declaration);
  else
    define_struct(context, type, declaration);
  return type;
}

void define_struct(Context& context, const Type* type, const syntax::Declaration& declaration) {
  Record& record = context.record(type);
  record.is_begun = true;
  record.is_interface = declaration.is_interface;
  const Visit visit(context);
  context.here = {.scope = record.scope, .template_depth = context.here.template_depth};
  try {
    record.structure->attributes = check_attributes(context, declaration.attributes, AttributePlace::Struct);
    for (const syntax::TypeName* base : declaration.bases) add_base(context, record, *base);
  } catch (const source::Abandoned&) {
    // The members may have errors of their own.
  }
  check_declarations(context, declaration.members);
  record.structure->is_complete = true;
  check_nesting(context, type, declaration.position);
}

void add_field(Context& context, Field field, const syntax::Declarator& declarator) {
  Scope& scope = declaring_scope(context);
  Record& record = context.record(scope.type);
  if (declarator.initializer != nullptr)
    context.fail(declarator.initializer->position, "a member that is not static cannot have an initializer");
  if (field.type->kind == TypeKind::Array && field.type->count == 0)
    context.fail(field.position, "an array in a struct needs a length");
  if (declarator.bit_width != nullptr) place_bit_field(context, *record.structure, field, *declarator.bit_width);
  warn_of_lost_width(context, field);
  const auto index = static_cast<uint32_t>(record.structure->fields.size());
  append_field(context, record, std::move(field));
  if (declarator.name.text.empty()) return;  // A bit-field that only pads has no name.
  declare(context, scope, declarator.name, {.kind = EntityKind::Field, .field = index, .type = {.type = scope.type}});
}

void require_complete(Context& context, const Type* type, source::Position use) {
  type = innermost(type);
  if (type->kind != TypeKind::Struct || type->structure->is_complete) return;
  instantiate_struct(context, type, use);
  if (!type->structure->is_complete)
    context.fail_with_note(use, format("'{}' is incomplete here", describe(type)), type->structure->position,
                           "it is declared here");
}

Scope& members_of(Context& context, const Type* type, source::Position use) {
  if (!context.records.contains(type)) {  // One of the language's own.
    Scope* const scope = context.add_scope(ScopeKind::Struct, context.global_scope);
    scope->type = type;
    context.records[type] = {.scope = scope, .is_begun = true};
    uint32_t index = 0;
    for (const Field& field : type->structure->fields)
      scope->names[field.name] = {.kind = EntityKind::Field, .field = index++, .type = {.type = type}};
  }
  const Record& record = context.record(type);
  if (!record.is_begun) require_complete(context, type, use);
  return *record.scope;
}

std::optional<std::vector<uint32_t>> path_to_base(const Type* derived, const Type* base) {
  if (derived == base) return std::vector<uint32_t>();
  if (derived->kind != TypeKind::Struct) return std::nullopt;
  const std::vector<Field>& fields = derived->structure->fields;
  for (uint32_t index = 0; index < fields.size() && fields[index].is_base; ++index) {
    std::optional<std::vector<uint32_t>> path = path_to_base(fields[index].type, base);
    if (!path) continue;
    path->insert(path->begin(), index);
    return path;
  }
  return std::nullopt;
}

}  // namespace tepui::hlsl::check
