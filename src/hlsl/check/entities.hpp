// What a name can stand for, and the scopes that hold names.
#pragma once

#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "hlsl/builtins/signature.hpp"
#include "hlsl/syntax/syntax.hpp"

namespace tepui::hlsl::check {

using builtins::TemplateArgument;
using TemplateArguments = std::vector<TemplateArgument>;
struct Callable;
struct Scope;
struct Template;

/// A type with what a typedef can add to it.
struct QualifiedType {
  const Type* type = nullptr;
  Qualifiers qualifiers = Qualifiers::None;
  std::optional<MatrixOrder> order;
};

enum class EntityKind : uint8_t {
  Variable,
  Constant,  ///< An enumerator, a template's value or a string.
  Field,
  Type,
  Template,  ///< Of a struct, an alias or a variable.
  Functions,
  Namespace,
  Faulty,  ///< Its declaration had an error, so its uses report none.
};

struct Entity {
  EntityKind kind = EntityKind::Faulty;
  source::Position position;
  bool is_loop_variable = false;  ///< Before HLSL 2021 it outlives its loop, and may be declared again.
  uint32_t field = 0;
  const Variable* variable = nullptr;
  const Function* function = nullptr;  ///< The one whose local a Variable is.
  const Expression* constant = nullptr;
  QualifiedType type;  ///< A Type, or the struct that has a Field.
  Template* pattern = nullptr;
  Scope* scope = nullptr;  ///< Of a Namespace.
  std::vector<Callable*> functions;
};

enum class ScopeKind : uint8_t { Namespace, Struct, Enum, Template, Block };

struct Scope {
  ScopeKind kind = ScopeKind::Block;
  Scope* parent = nullptr;
  std::string_view name;       ///< Of a Namespace.
  const Type* type = nullptr;  ///< Of a Struct or an Enum.
  std::unordered_map<std::string_view, Entity> names;
  /// A struct's bases, nearest first, or the namespaces that are used. Indirect ones are listed too.
  std::vector<const Scope*> included;
};

/// Template arguments in a form that can be ordered.
using InstanceKey = std::vector<int64_t>;

/// A declaration with the scope that it stood in.
struct Stored {
  const syntax::Declaration* declaration = nullptr;
  Scope* scope = nullptr;
};

struct Template {
  Stored primary;
  /// As first declared, with the defaults. `primary` may name them differently.
  const syntax::TemplateParameters* parameters = nullptr;
  std::vector<Stored> specializations;
  std::vector<Stored> outside_members;  ///< Such as `template <class T> T S<T>::f() {...}`.
  std::map<InstanceKey, Entity> instances;
  std::vector<const Type*> complete_instances;
};

/// What the checker knows of a struct or an enum, beyond the Type.
struct Record {
  Struct* structure = nullptr;
  Scope* scope = nullptr;
  bool is_begun = false;  ///< Its members are being declared, or have been.
  bool is_scoped = false, is_interface = false;
  uint32_t nesting = 0;
  uint64_t member_count = 0;  ///< With the members of members.
  /// An instance of a template is completed when that is first needed.
  Template* pattern = nullptr;
  TemplateArguments arguments;
};

/// A function, a template of one, or an instance of that.
struct Callable {
  Stored source;  ///< The definition if there is one yet.
  /// The first declaration, which has the default arguments.
  Stored first;
  const Type* owner = nullptr;  ///< The struct that it is a member of.
  bool has_this = false;

  Function* function = nullptr;                 ///< Null for a template.
  std::vector<builtins::Parameter> parameters;  ///< Without `this`.
  /// Its body is checked only if it is called.
  bool is_lazy = false;
  bool is_queued = false;
  uint32_t template_depth = 0;
  source::Position first_use;

  std::map<InstanceKey, Callable*> instances;  ///< Of a template. Null where its signature could not be formed.
  const Callable* origin = nullptr;            ///< The template of an instance.
  TemplateArguments arguments;
  bool is_specialized = false;  ///< An instance with a definition of its own.

  bool is_template() const { return function == nullptr; }
};

}  // namespace tepui::hlsl::check
