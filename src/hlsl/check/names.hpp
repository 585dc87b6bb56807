// Declaring names, and looking them up as C++ does.
#pragma once

#include "hlsl/check/context.hpp"

namespace tepui::hlsl::check {

/// Fails if the scope has the name already.
Entity& declare(Context& context, Scope& scope, const syntax::NamePart& name, Entity entity);
/// The scope in which a declaration here puts its name: the current one, or that around its template parameters.
Scope& declaring_scope(const Context& context);
/// Makes the names of `other`, and those that it includes, visible in `scope`.
void include(Scope& scope, const Scope& other);

struct Found {
  const Entity* entity = nullptr;    ///< Null if the source declares nothing of this name.
  std::vector<Callable*> functions;  ///< Those of every namespace that has some.
  /// The name with its namespace, if the language itself could have it.
  std::string built_in_name;
};

/// Does not apply the last part's template arguments.
Found look_up(Context& context, const syntax::Name& name);
Found look_up_member(Context& context, const Scope& scope, const syntax::NamePart& name);
/// The scope that the parts before the last lead to.
Scope& qualifying_scope(Context& context, const syntax::Name& name);

std::string spelling(const syntax::Name& name);
/// "a::b::" in those namespaces.
std::string namespace_prefix(const Scope& scope);
/// Reports that `name` is not declared, with a name that is spelt nearly so if there is one.
[[noreturn]] void fail_undeclared(Context& context, const syntax::Name& name, std::string_view what);

}  // namespace tepui::hlsl::check
