#include "hlsl/syntax/known_names.hpp"

#include "hlsl/builtins/objects.hpp"
#include "hlsl/tree/numeric_names.hpp"

namespace tepui::hlsl::syntax {

NameKind built_in_kind(std::string_view name) {
  if (name == "void" || name == "string" || parse_numeric_name(name)) return NameKind::Type;
  if (name == "vector" || name == "matrix" || builtins::is_type(name)) return NameKind::TypeTemplate;
  return NameKind::Value;
}

KnownNames::Block::~Block() {
  for (; names_.hidden_.size() > mark_; names_.hidden_.pop_back())
    names_.hidden_.back().entry->local = names_.hidden_.back().local;
}

void KnownNames::declare_lasting(std::string_view name, NameKind kind) {
  NameKind& lasting = entries_[name].lasting;
  // Where two namespaces disagree, a template's reading is the one that cannot be recovered later.
  if (lasting != NameKind::TypeTemplate) lasting = kind;
  declare_local(name, kind);
}

void KnownNames::declare_local(std::string_view name, NameKind kind) {
  if (kind == NameKind::Value && unqualified(name) == NameKind::Value) return;
  Entry& entry = entries_[name];
  hidden_.push_back({.entry = &entry, .local = entry.local});
  entry.local = kind;
}

NameKind KnownNames::unqualified(std::string_view name) const {
  const auto found = entries_.find(name);
  if (found == entries_.end()) return built_in_kind(name);
  if (found->second.local) return *found->second.local;
  return found->second.lasting == NameKind::Value ? built_in_kind(name) : found->second.lasting;
}

NameKind KnownNames::member(std::string_view name) const {
  const auto found = entries_.find(name);
  return found == entries_.end() ? NameKind::Value : found->second.lasting;
}

}  // namespace tepui::hlsl::syntax
