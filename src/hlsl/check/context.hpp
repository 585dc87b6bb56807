// The state that the parts of the checker share.
#pragma once

#include <deque>

#include "hlsl/check/entities.hpp"
#include "hlsl/tree/limits.hpp"
#include "source/diagnostics.hpp"

namespace tepui::hlsl::check {

/// Where the checker is. It is saved and restored as a whole, by Visit.
struct Whereabouts {
  Scope* scope = nullptr;
  Function* function = nullptr;
  const Variable* self = nullptr;  ///< `this`.
  BufferBlock* block = nullptr;
  uint32_t template_depth = 0;
  bool is_evaluated = true;  ///< False in `sizeof` and `decltype`.
  /// An error only rules a template out, and is not reported.
  bool is_trying = false;
};

struct Context {
  Unit& unit;
  Types& types;
  const Options& options;
  source::Diagnostics& diagnostics;

  Whereabouts here;
  Scope* global_scope = nullptr;
  std::deque<Callable*> unchecked_bodies;
  std::vector<const Function*> static_callees;  ///< What the initializers of globals call.
  uint32_t nesting = 0, template_steps = 0;

  std::unordered_map<const Type*, Record> records;  ///< Only looked up.
  std::deque<Scope> scopes;
  std::deque<Callable> callables;
  std::deque<Template> templates;

  template <class... Args>
  [[noreturn]] void fail(source::Position position, fmt::format_string<const Args&...> pattern,
                         const Args&... args) const {
    if (!here.is_trying) diagnostics.error(position, pattern, args...);
    throw source::Abandoned();
  }
  /// The same with a note on another place.
  [[noreturn]] void fail_with_note(source::Position position, const std::string& message, source::Position other,
                                   std::string_view note) const;
  /// For a limit, after which the checker does not go on.
  [[noreturn]] void stop(source::Position position, const std::string& message) const;

  Scope* add_scope(ScopeKind kind, Scope* parent) {
    return &scopes.emplace_back(Scope{.kind = kind, .parent = parent});
  }
  Record& record(const Type* type) { return records.at(type); }
  bool is_2021() const { return options.version >= 2021; }
};

/// Puts the checker somewhere else for as long as it lives.
class Visit {
 public:
  /// The same place, which the caller may then change.
  explicit Visit(Context& context) : context_(context), outer_(context.here) {}
  Visit(Context& context, Scope* scope) : Visit(context) { context.here.scope = scope; }
  Visit(const Visit&) = delete;
  ~Visit() { context_.here = outer_; }

 private:
  Context& context_;
  Whereabouts outer_;
};

/// A visit to a template's text, outside any function.
class Instantiation : Visit {
 public:
  Instantiation(Context& context, Scope* scope, source::Position use);
};

/// Counts one piece of syntax against the limits on nesting and on the work of templates.
class Step {
 public:
  Step(Context& context, source::Position position);
  Step(const Step&) = delete;
  ~Step() { --context_.nesting; }

 private:
  Context& context_;
};

}  // namespace tepui::hlsl::check
