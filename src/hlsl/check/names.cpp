#include "hlsl/check/names.hpp"

#include <numeric>

#include "hlsl/builtins/functions.hpp"
#include "hlsl/builtins/objects.hpp"
#include "hlsl/check/structs.hpp"
#include "hlsl/check/templates.hpp"

namespace tepui::hlsl::check {
namespace {

const Entity* own_entity(const Scope& scope, std::string_view name) {
  if (scope.names.empty()) return nullptr;
  const auto found = scope.names.find(name);
  return found == scope.names.end() ? nullptr : &found->second;
}

bool is_same_entity(const Entity& a, const Entity& b) {
  return a.kind == b.kind && a.variable == b.variable && a.constant == b.constant && a.type.type == b.type.type &&
         a.pattern == b.pattern && a.scope == b.scope;
}

/// Adds what one more namespace has.
void add_found(Context& context, Found& found, const Scope& scope, const syntax::NamePart& name) {
  const Entity* const entity = own_entity(scope, name.text);
  if (entity == nullptr || entity == found.entity) return;
  if (entity->kind == EntityKind::Faulty) throw source::Abandoned();
  if (found.entity != nullptr && !is_same_entity(*found.entity, *entity))
    context.fail_with_note(name.position, format("'{}' is ambiguous", name.text), entity->position,
                           "one meaning is declared here");
  if (found.entity == nullptr) {
    found.entity = entity;
    found.functions = entity->functions;
    return;
  }
  for (Callable* function : entity->functions)
    if (std::ranges::find(found.functions, function) == found.functions.end()) found.functions.push_back(function);
}

/// With `is_scope`, only what can stand before `::` counts.
Found look_up_unqualified(Context& context, const syntax::NamePart& name, bool is_scope) {
  // A function's `using namespace` adds to the namespace around it, and hides nothing there.
  std::vector<const Scope*> used;
  for (const Scope* scope = context.here.scope; scope != nullptr; scope = scope->parent) {
    Found found;
    if (scope->kind == ScopeKind::Block) {
      add_found(context, found, *scope, name);
      used.insert(used.end(), scope->included.begin(), scope->included.end());
    } else {
      found = look_up_member(context, *scope, name);
    }
    if (scope->kind == ScopeKind::Namespace)
      for (const Scope* other : used) add_found(context, found, *other, name);
    if (found.entity == nullptr) continue;
    const EntityKind kind = found.entity->kind;
    if (!is_scope || kind == EntityKind::Namespace || kind == EntityKind::Type || kind == EntityKind::Template)
      return found;
  }
  return {};
}

Scope& scope_of(Context& context, const Found& found, const syntax::NamePart& part) {
  if (found.entity == nullptr) context.fail(part.position, "use of undeclared namespace or type '{}'", part.text);
  const Entity& entity = with_template_arguments(context, *found.entity, part);
  if (entity.kind == EntityKind::Namespace) return *entity.scope;
  if (entity.kind != EntityKind::Type || entity.type.type->structure == nullptr)
    context.fail(part.position, "'{}' is not a namespace, a struct or an enum", part.text);
  return members_of(context, entity.type.type, part.position);
}

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t at = 0; at < b.size(); ++at) {
      const size_t replaced = diagonal + (letter == b[at] ? 0 : 1);
      diagonal = row[at + 1];
      row[at + 1] = std::min({replaced, row[at] + 1, diagonal + 1});
    }
  }
  return row.back();
}

/// The visible name that is spelt most like this one, or nothing.
std::string_view nearest_name(const Context& context, std::string_view name) {
  constexpr size_t kLongest = 64, kLettersForEdit = 3;
  if (name.size() > kLongest) return {};
  std::pair<size_t, std::string_view> best = {name.size() / kLettersForEdit + 1, {}};
  for (const Scope* scope = context.here.scope; scope != nullptr; scope = scope->parent)
    for (const auto& entry : scope->names)
      if (entry.first.size() <= kLongest && entry.first != name)
        best = std::min(best, {edit_distance(name, entry.first), entry.first});
  return best.second;
}

}  // namespace

Entity& declare(Context& context, Scope& scope, const syntax::NamePart& name, Entity entity) {
  entity.position = name.position;
  const auto [at, is_new] = scope.names.try_emplace(name.text);
  Entity& old = at->second;
  const bool repeats_type = entity.kind == EntityKind::Type && is_same_entity(old, entity);
  // As in C, a variable may have the name of a struct or an enum.
  const bool hides_struct =
      old.kind == EntityKind::Type && old.type.type->structure != nullptr && entity.kind != EntityKind::Type;
  const bool is_loop_redefinition =
      old.kind == EntityKind::Variable && (old.is_loop_variable || entity.is_loop_variable);
  if (!is_new && old.kind != EntityKind::Faulty && !repeats_type && !hides_struct && !is_loop_redefinition)
    context.fail_with_note(name.position, format("redefinition of '{}'", name.text), old.position,
                           "the previous definition is here");
  return old = std::move(entity);
}

Scope& declaring_scope(const Context& context) {
  Scope* scope = context.here.scope;
  while (scope->kind == ScopeKind::Template) scope = scope->parent;
  return *scope;
}

void include(Scope& scope, const Scope& other) {
  std::vector<const Scope*> added = other.included;
  added.insert(added.begin(), &other);
  for (const Scope* one : added)
    if (one != &scope && std::ranges::find(scope.included, one) == scope.included.end()) scope.included.push_back(one);
}

Found look_up_member(Context& context, const Scope& scope, const syntax::NamePart& name) {
  Found found;
  add_found(context, found, scope, name);
  for (const Scope* other : scope.included) {
    // A struct's member hides those of its bases, and a namespace's own variable or type those of others.
    if (found.entity != nullptr &&
        (scope.kind == ScopeKind::Struct || (found.functions.empty() && found.entity == own_entity(scope, name.text))))
      break;
    add_found(context, found, *other, name);
  }
  return found;
}

Scope& qualifying_scope(Context& context, const syntax::Name& name) {
  Scope* scope = name.is_global ? context.global_scope : nullptr;
  for (const syntax::NamePart& part : name.scopes) {
    const Found found =
        scope == nullptr ? look_up_unqualified(context, part, true) : look_up_member(context, *scope, part);
    scope = &scope_of(context, found, part);
  }
  return *scope;
}

Found look_up(Context& context, const syntax::Name& name) {
  const Scope* const vulkan = context.global_scope->names.at("vk").scope;
  const auto in_vulkan = [&] { return format("vk::{}", name.text); };
  if (name.is_qualified()) {
    const Scope& scope = qualifying_scope(context, name);
    Found found = look_up_member(context, scope, name);
    if (&scope == context.global_scope) found.built_in_name = name.text;
    if (&scope == vulkan) found.built_in_name = in_vulkan();
    return found;
  }
  Found found = look_up_unqualified(context, name, false);
  if (found.entity == nullptr || !found.functions.empty()) found.built_in_name = name.text;
  if (found.entity != nullptr) return found;
  for (const Scope* scope = context.here.scope; scope != nullptr; scope = scope->parent) {
    if (scope != vulkan && std::ranges::find(scope->included, vulkan) == scope->included.end()) continue;
    const std::string qualified = in_vulkan();
    if (builtins::is_function(qualified) || builtins::is_type(qualified) || builtins::find_constant(qualified))
      found.built_in_name = qualified;
  }
  return found;
}

std::string spelling(const syntax::Name& name) {
  std::string text;
  for (const syntax::NamePart& part : name.scopes) text += format("{}::", part.text);
  return text.append(name.text);
}

std::string namespace_prefix(const Scope& scope) {
  std::string prefix;
  for (const Scope* outer = &scope; outer != nullptr; outer = outer->parent)
    if (outer->kind == ScopeKind::Namespace && !outer->name.empty()) prefix.insert(0, format("{}::", outer->name));
  return prefix;
}

void fail_undeclared(Context& context, const syntax::Name& name, std::string_view what) {
  const std::string_view nearest =
      name.is_qualified() || context.here.is_trying ? "" : nearest_name(context, name.text);
  if (nearest.empty()) context.fail(name.position, "{} '{}'", what, spelling(name));
  context.fail(name.position, "{} '{}'; did you mean '{}'?", what, name.text, nearest);
}

}  // namespace tepui::hlsl::check
