#include "hlsl/check/variables.hpp"

#include "hlsl/check/declarations.hpp"
#include "hlsl/check/initializers.hpp"
#include "hlsl/check/leaves.hpp"
#include "hlsl/check/resolve_types.hpp"
#include "hlsl/check/structs.hpp"
#include "hlsl/tree/constants.hpp"

namespace tepui::hlsl::check {
namespace {

/// In the order of Stage.
constexpr std::string_view kProfilePrefixes[] = {"vs", "hs", "ds", "gs", "ps", "cs", "as", "ms"};

/// A register for this stage's profile is preferred to one for all.
std::optional<Register> choose_register(const Options& options, const std::vector<syntax::RegisterClause>& clauses) {
  const auto stage = static_cast<size_t>(options.stage);
  std::optional<Register> chosen;
  for (const syntax::RegisterClause& clause : clauses) {
    if (stage < std::size(kProfilePrefixes) && clause.profile.starts_with(kProfilePrefixes[stage])) return clause.bound;
    if (clause.profile.empty() && !chosen) chosen = clause.bound;
  }
  return chosen;
}

bool lacks_length(const Type* type) { return type->kind == TypeKind::Array && type->count == 0; }

Storage storage_of(Context& context, const Declared& declared) {
  const bool is_static = has(declared.qualifiers, Qualifiers::Static);
  const bool is_shared = has(declared.qualifiers, Qualifiers::GroupShared);
  if (has(declared.qualifiers, Qualifiers::In | Qualifiers::Out))
    context.fail(declared.position, "only a parameter can be 'in' or 'out'");
  if (declaring_scope(context).kind == ScopeKind::Block) {
    if (is_shared || has(declared.qualifiers, Qualifiers::Extern | Qualifiers::Uniform))
      context.fail(declared.position, "a local variable cannot be 'groupshared', 'uniform' or 'extern'");
    return is_static ? Storage::StaticLocal : Storage::Local;
  }
  if (is_shared) return Storage::GroupShared;
  if (is_static) return Storage::Static;
  return context.here.block != nullptr ? Storage::BufferMember : Storage::External;
}

void initialize(Context& context, Variable& variable, const syntax::Declarator& declarator) {
  const bool is_uniform = variable.storage == Storage::External || variable.storage == Storage::BufferMember;
  if (declarator.bit_width != nullptr)
    context.fail(declarator.bit_width->position, "only a struct's member can be a bit-field");
  if (declarator.initializer == nullptr) {
    if (lacks_length(variable.type) && !(is_uniform && context.types.holds_object(variable.type)))
      context.fail(variable.position, "the array '{}' needs a length or an initializer", variable.name);
    return;
  }
  const Expression* const value = check_initializer(context, *declarator.initializer, variable.type);
  variable.type = value->type;
  const bool is_specialized = find_attribute(variable.attributes, AttributeKind::VkConstantId) != nullptr;
  if (!is_specialized && (is_uniform || variable.storage == Storage::GroupShared)) {
    context.diagnostics.warning(
        declarator.initializer->position, "the initializer of '{}' is ignored, since it is {} [-Wignored-initializer]",
        variable.name, is_uniform ? "a uniform; make it 'static const' for a constant" : "groupshared");
    return;
  }
  variable.initializer = value;
  if (has(variable.qualifiers, Qualifiers::Const) && !is_specialized) variable.constant = evaluate(*value);
}

/// Strings exist only while compiling.
void declare_string(Context& context, const Declared& declared, const syntax::Declarator& declarator) {
  if (declarator.initializer == nullptr)
    context.fail(declared.position, "the string '{}' needs an initializer", declared.name);
  const Expression* const text = check_initializer(context, *declarator.initializer, declared.type);
  if (text->kind != ExpressionKind::String) context.fail(text->position, "a string's initializer must be a literal");
  declare(context, declaring_scope(context), declarator.name, {.kind = EntityKind::Constant, .constant = text});
}

/// `static const int S::member = 1;`
void define_static_member(Context& context, const Declared& declared, const syntax::Declarator& declarator) {
  Scope& owner = qualifying_scope(context, declarator.name);
  const Entity* const entity = look_up_member(context, owner, declarator.name).entity;
  if (entity == nullptr || entity->kind != EntityKind::Variable || entity->variable->storage != Storage::Static)
    context.fail(declared.position, "'{}' is not a static member that was declared", spelling(declarator.name));
  Variable& variable = context.unit.variables[entity->variable->index];
  const bool is_same_type = variable.type == declared.type ||
                            (lacks_length(declared.type) && variable.type->element == declared.type->element);
  if (!is_same_type || (variable.initializer != nullptr && declarator.initializer != nullptr))
    context.fail_with_note(declared.position, format("redefinition of '{}'", declared.name), variable.position,
                           "the previous definition is here");
  if (declarator.initializer == nullptr) return;
  const Visit visit(context, scope_of_outside_member(context, owner));
  const Expression* const value = check_initializer(context, *declarator.initializer, variable.type);
  variable.initializer = value;
  if (has(variable.qualifiers, Qualifiers::Const)) variable.constant = evaluate(*value);
  // It is initialized here, and not where it was declared.
  std::erase_if(context.unit.globals, [&](const Global& global) { return global.variable == &variable; });
  context.unit.globals.push_back({.variable = &variable});
}

const Variable& declare_variable(Context& context, Declared declared, const syntax::Declarator& declarator,
                                 bool is_of_loop) {
  require_complete(context, declared.type, declared.position);
  const Storage storage = storage_of(context, declared);
  Variable& variable = add_variable(context, std::move(declared), storage);
  const bool is_local = storage == Storage::Local || storage == Storage::StaticLocal;
  const Entity entity = {.kind = EntityKind::Variable,
                         .is_loop_variable = is_of_loop,
                         .variable = &variable,
                         .function = is_local ? context.here.function : nullptr};
  Entity& named = declare(context, declaring_scope(context), declarator.name, entity);
  try {
    initialize(context, variable, declarator);
  } catch (const source::Abandoned&) {
    if (lacks_length(variable.type) || has(variable.qualifiers, Qualifiers::Const)) named.kind = EntityKind::Faulty;
    throw;
  }
  if (storage == Storage::BufferMember) {
    variable.block = context.here.block;
    context.here.block->members.push_back(&variable);
  } else if (!is_local) {
    context.unit.globals.push_back({.variable = &variable});
  }
  return variable;
}

bool is_auto(const syntax::TypeName& type) { return type.name.text == "auto" && !type.name.is_qualified(); }

QualifiedType deduce_type(Context& context, const syntax::TypeName& written, const syntax::Declarator& declarator) {
  if (declarator.initializer == nullptr || declarator.initializer->kind == syntax::ExpressionKind::List ||
      !declarator.dimensions.empty())
    context.fail(declarator.name.position, "'auto' needs one expression to take the type of '{}' from",
                 declarator.name.text);
  syntax::TypeName deduced = written;
  deduced.type_of = declarator.initializer;
  return resolve_type(context, deduced);
}

}  // namespace

Declared describe_declared(Context& context, const syntax::Declaration& declaration,
                           const syntax::Declarator& declarator, const QualifiedType& type, AttributePlace place) {
  Declared declared = {.name = declarator.name.text,
                       .position = declarator.name.position,
                       .qualifiers = type.qualifiers,
                       .semantic = declarator.semantic,
                       .pack_offset = declarator.pack_offset};
  declared.bound_register = choose_register(context.options, declarator.registers);
  declared.attributes = check_attributes(context, declaration.attributes, place);
  for (Attribute& attribute : check_attributes(context, declarator.attributes, place))
    declared.attributes.push_back(std::move(attribute));
  if (declaration.type == nullptr) return declared;

  declared.type = with_dimensions(context, type.type, declarator.dimensions, declared.position);
  const MatrixOrder usual = context.options.packs_rows ? MatrixOrder::RowMajor : MatrixOrder::ColumnMajor;
  declared.order = type.order.value_or(declaration.type->pragma_order.value_or(usual));
  if (declared.type->kind == TypeKind::Void && place != AttributePlace::Function)
    context.fail(declared.position, "'{}' cannot have the type 'void'", declared.name);
  return declared;
}

Variable& add_variable(Context& context, Declared declared, Storage storage) {
  Variable& variable = context.unit.variables.emplace_back(Variable{std::move(declared)});
  variable.storage = storage;
  variable.index = static_cast<uint32_t>(context.unit.variables.size() - 1);
  return variable;
}

std::vector<const Variable*> declare_variables(Context& context, const syntax::Declaration& declaration,
                                               bool is_of_loop) {
  const bool deduces = is_auto(*declaration.type) && !declaration.declarators.empty();
  QualifiedType type =
      deduces ? QualifiedType{.qualifiers = declaration.type->qualifiers} : resolve_type(context, *declaration.type);
  if (declaration.declarators.empty()) check_attributes(context, declaration.attributes, AttributePlace::Struct);
  const ScopeKind scope = declaring_scope(context).kind;
  const bool is_field = scope == ScopeKind::Struct && !has(type.qualifiers, Qualifiers::Static);
  const AttributePlace place = is_field                    ? AttributePlace::Field
                               : scope == ScopeKind::Block ? AttributePlace::Local
                                                           : AttributePlace::Global;
  std::vector<const Variable*> locals;
  for (const syntax::Declarator& declarator : declaration.declarators) {
    if (deduces) type = deduce_type(context, *declaration.type, declarator);
    Declared declared = describe_declared(context, declaration, declarator, type, place);
    if (declarator.name.is_qualified()) {
      define_static_member(context, declared, declarator);
    } else if (declared.type->kind == TypeKind::String) {
      declare_string(context, declared, declarator);
    } else if (is_field) {
      add_field(context, Field{std::move(declared)}, declarator);
    } else {
      const Variable& variable = declare_variable(context, std::move(declared), declarator, is_of_loop);
      if (scope == ScopeKind::Block) locals.push_back(&variable);
    }
  }
  return locals;
}

Entity instantiate_variable(Context& context, const syntax::Declaration& declaration) {
  const syntax::Declarator& declarator = declaration.declarators.front();
  Declared declared = describe_declared(context, declaration, declarator, resolve_type(context, *declaration.type),
                                        AttributePlace::Global);
  require_complete(context, declared.type, declared.position);
  Variable& variable = add_variable(context, std::move(declared), Storage::Static);
  if (!has(variable.qualifiers, Qualifiers::Static) || variable.type->kind == TypeKind::String)
    context.fail(variable.position, "a variable template must be 'static', and no string");
  initialize(context, variable, declarator);
  context.unit.globals.push_back({.variable = &variable});
  return {.kind = EntityKind::Variable, .position = variable.position, .variable = &variable};
}

void declare_buffer(Context& context, const syntax::Declaration& declaration) {
  if (declaring_scope(context).kind != ScopeKind::Namespace)
    context.fail(declaration.position, "a 'cbuffer' or 'tbuffer' cannot be in a function or a struct");
  Declared declared =
      describe_declared(context, declaration, declaration.declarators.front(), {}, AttributePlace::Global);
  BufferBlock& block = context.unit.blocks.emplace_back(BufferBlock{std::move(declared)});
  block.is_texture_buffer = declaration.is_texture_buffer;
  context.unit.globals.push_back({.block = &block});
  const Visit visit(context);
  context.here.block = &block;
  check_declarations(context, declaration.members);
}

const Variable& add_built_in_variable(Context& context, const syntax::NamePart& name, const Type* type) {
  Variable& variable =
      add_variable(context, {.name = name.text, .position = name.position, .type = type}, Storage::External);
  declare(context, *context.global_scope, name, {.kind = EntityKind::Variable, .variable = &variable});
  context.unit.globals.push_back({.variable = &variable});
  return variable;
}

}  // namespace tepui::hlsl::check
