#include "hlsl/check/check.hpp"

#include "hlsl/check/declarations.hpp"
#include "hlsl/check/functions.hpp"

namespace tepui::hlsl::check {
namespace {

/// The defined functions of this name, which may have namespaces.
std::vector<const Function*> find_definitions(Context& context, std::string_view name) {
  const Scope* scope = context.global_scope;
  for (size_t colons = name.find("::"); colons != std::string_view::npos; colons = name.find("::")) {
    const Entity* const outer = look_up_member(context, *scope, {.text = name.substr(0, colons)}).entity;
    if (outer == nullptr || outer->kind != EntityKind::Namespace) return {};
    scope = outer->scope;
    name.remove_prefix(colons + 2);
  }
  std::vector<const Function*> definitions;
  for (const Callable* callable : look_up_member(context, *scope, {.text = name}).functions)
    if (!callable->is_template() && callable->function->body != nullptr) definitions.push_back(callable->function);
  return definitions;
}

void add_entry_point(Context& context, const Function& function) {
  EntryPoint entry_point = {.function = &function};
  if (const Attribute* attribute = find_attribute(function.attributes, AttributeKind::PatchConstantFunc)) {
    const std::string_view name = attribute->arguments.front().text;
    const std::vector<const Function*> found = find_definitions(context, name);
    if (found.empty()) context.fail(attribute->position, "the patch constant function '{}' is not defined", name);
    entry_point.patch_constant_function = found.back();
  }
  context.unit.entry_points.push_back(entry_point);
}

[[noreturn]] void fail_without_entry_point(Context& context) {
  context.diagnostics.error({}, "there is no function '{}' to be the entry point", context.options.entry);
  for (const Function& function : context.unit.functions) {
    const bool has_semantic =
        !function.semantic.empty() || std::ranges::any_of(function.parameters, [](const Variable* parameter) {
          return !parameter->semantic.empty();
        });
    if (function.body == nullptr ||
        (!has_semantic && find_attribute(function.attributes, AttributeKind::NumThreads) == nullptr))
      continue;
    context.diagnostics.note(function.position, "'{}' could be one", function.module_name);
    break;
  }
  throw source::Abandoned();
}

void find_entry_points(Context& context) {
  if (context.options.stage != Stage::Library) {
    const std::vector<const Function*> found = find_definitions(context, context.options.entry);
    if (found.empty()) fail_without_entry_point(context);
    if (found.size() > 1)
      context.fail_with_note(found[1]->position, format("the entry point '{}' is ambiguous", context.options.entry),
                             found[0]->position, "it is also defined here");
    return add_entry_point(context, *found.front());
  }
  std::map<std::string_view, source::Position> entry_names;
  for (const Callable& callable : context.callables) {
    const Function* const function = callable.function;
    if (function == nullptr || function->body == nullptr || callable.has_this) continue;
    if (find_attribute(function->attributes, AttributeKind::Shader) != nullptr) {
      const auto [first, is_new] = entry_names.emplace(function->name, function->position);
      if (!is_new)
        context.fail_with_note(function->position, format("two entry points are called '{}'", function->name),
                               first->second, "the other is here");
      add_entry_point(context, *function);
    } else if (has(function->qualifiers, Qualifiers::Export)) {
      context.unit.exports.push_back(function);
    }
  }
}

/// Reports each function that is reached and has no body, or that calls itself.
void check_call_graph(Context& context) {
  enum class Progress : uint8_t { Unseen, Open, Done };
  struct Frame {
    const Function* function;
    size_t next_callee;
  };
  Function roots;
  roots.callees = context.static_callees;
  roots.callees.insert(roots.callees.end(), context.unit.exports.begin(), context.unit.exports.end());
  for (const EntryPoint& entry_point : context.unit.entry_points) {
    roots.callees.push_back(entry_point.function);
    if (entry_point.patch_constant_function != nullptr) roots.callees.push_back(entry_point.patch_constant_function);
  }
  std::vector<Progress> progress(context.unit.functions.size(), Progress::Unseen);
  std::vector<Frame> stack = {{.function = &roots, .next_callee = 0}};
  while (!stack.empty()) {
    const Function& caller = *stack.back().function;
    if (stack.back().next_callee == caller.callees.size()) {
      if (&caller != &roots) progress[caller.index] = Progress::Done;
      stack.pop_back();
      continue;
    }
    const Function& callee = *caller.callees[stack.back().next_callee++];
    if (progress[callee.index] == Progress::Open) {
      context.diagnostics.error(callee.position, "'{}' is recursive, which a shader cannot be", callee.name);
      if (&caller != &callee) context.diagnostics.note(caller.position, "it is called again by '{}'", caller.name);
    }
    if (progress[callee.index] != Progress::Unseen) continue;
    if (callee.body == nullptr)
      context.diagnostics.error(callee.position, "'{}' is called, but never defined", callee.name);
    progress[callee.index] = Progress::Open;
    stack.push_back({.function = &callee, .next_callee = 0});
  }
}

}  // namespace

void check(const syntax::File& file, const Options& options, source::Diagnostics& diagnostics, Unit& unit) {
  Context context = {.unit = unit, .types = unit.types, .options = options, .diagnostics = diagnostics};
  context.global_scope = context.add_scope(ScopeKind::Namespace, nullptr);
  context.here.scope = context.global_scope;
  Scope* const vulkan = context.add_scope(ScopeKind::Namespace, context.global_scope);
  vulkan->name = "vk";
  declare(context, *context.global_scope, {.text = vulkan->name}, {.kind = EntityKind::Namespace, .scope = vulkan});

  check_declarations(context, file.top_level);
  queue_late_instances(context);
  check_queued_bodies(context);
  if (diagnostics.has_errors()) return;
  try {
    find_entry_points(context);
    check_call_graph(context);
  } catch (const source::Abandoned&) {
    // The error has been reported.
  }
}

}  // namespace tepui::hlsl::check
