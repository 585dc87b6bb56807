#include "hlsl/lower/instances.hpp"

#include "hlsl/lower/aggregates.hpp"
#include "hlsl/lower/lines.hpp"
#include "hlsl/lower/statements.hpp"
#include "hlsl/lower/variables.hpp"
#include "ir/memory.hpp"

namespace tepui::hlsl::lowering {

using ir::Op;

ir::Value Instances::declare(std::string_view name, ir::Type result, List<ir::Type> parameters,
                             List<Decoration> decorations) {
  ir::Module& module = context_.module;
  std::vector<ir::Value> types{as_value(result)};
  for (const ir::Type parameter : parameters) types.push_back(as_value(parameter));
  const ir::Value signature = module.intern({Op::TypeFunction, {}, types});
  ir::Inst header = annotated(module, name, decorations);
  header.op = Op::Function;
  header.type = result;
  header.location = context_.lines->locate(context_.reporter.position);
  return module.add_global(header, {signature}, {static_cast<uint32_t>(spv::FunctionControlMask::MaskNone)});
}

bool Instances::is_reference(const Variable& parameter) {
  return parameter.storage == Storage::This || has(parameter.qualifiers, Qualifiers::Out) ||
         context_.types.is_pinned(parameter.type);
}

bool Instances::can_stand_for(const Place& place) {
  if (!is_global(place)) return false;
  if (place.access || place.layout == Layout::Descriptor) return true;
  return place.type->kind == TypeKind::Object && context_.module.is_read_only(place.pointer);
}

Value Instances::call(const Function& function, List<Place> arguments) {
  std::vector<Parameter> parameters;
  std::vector<ir::Value> operands(1);
  std::vector<std::pair<const Place*, Place>> copies;
  for (size_t index = 0; index < arguments.size(); ++index) {
    const Variable& declared = *function.parameters[index];
    const Place& argument = arguments[index];
    const bool by_reference = is_reference(declared);
    const bool is_built_in =
        by_reference ? is_global(argument) : can_stand_for(argument) && !use_of(function, declared).is_assigned;
    if (is_built_in || declared.type->kind == TypeKind::String) {
      parameters.push_back({.passing = Passing::BuiltIn, .place = argument});
    } else if (!by_reference) {
      operands.push_back(load(context_, argument).id);
      parameters.push_back({.type = context_.types.plain(declared.type)});
    } else {
      Place passed = argument;
      if (argument.access || argument.layout == Layout::Descriptor) {
        passed = temporary(context_, declared.type);
        if (has(declared.qualifiers, Qualifiers::In) || !has(declared.qualifiers, Qualifiers::Out))
          store(context_, passed, load(context_, argument));
        if (has(declared.qualifiers, Qualifiers::Out)) copies.emplace_back(&argument, passed);
      }
      operands.push_back(std::exchange(passed.pointer, {}));
      parameters.push_back(
          {.passing = Passing::ByPointer, .type = context_.code.type_of(operands.back()), .place = passed});
    }
  }
  operands[0] = instance_of(function, std::move(parameters));
  const Value result = context_.code.emit(Op::FunctionCall, function.type, operands);
  for (const auto& [argument, copy] : copies) store(context_, *argument, load(context_, copy));
  return function.type->kind == TypeKind::Void ? Value{function.type} : result;
}

ir::Value Instances::instance_of(const Function& function, std::vector<Parameter> parameters) {
  std::vector<ParameterKey> key;
  for (const Parameter& parameter : parameters) {
    const Place& place = parameter.place;
    key.emplace_back(parameter.type, place.pointer, place.access.get(), place.layout, place.order,
                     2 * place.alignment + (place.is_precise ? 1 : 0));
  }
  ir::Value& id = known_[{function.index, std::move(key)}];
  if (!id) id = add({.function = &function, .parameters = std::move(parameters)});
  return id;
}

/// As in DXC, an exported function takes a pointer for each parameter.
void Instances::add_export(const Function& function) {
  context_.features.require(spv::Capability::Linkage);
  std::vector<Parameter> parameters;
  for (const Variable* parameter : function.parameters) {
    const ir::Type type =
        context_.module.pointer_type(spv::StorageClass::Function, context_.types.plain(parameter->type));
    parameters.push_back({.passing = Passing::ByPointer, .type = type});
  }
  add({.function = &function, .parameters = std::move(parameters), .is_exported = true});
}

ir::Value Instances::add(Instance instance) {
  const Function& function = *instance.function;
  if (!function.body) context_.reporter.abandon("'{}' is declared, but has no body", function.name);
  std::vector<ir::Type> types;
  for (const Parameter& parameter : instance.parameters)
    if (parameter.type) types.push_back(parameter.type);
  std::vector<Decoration> decorations;
  if (instance.is_exported) {
    std::vector<uint32_t> words = ir::encode_string(function.module_name);
    words.push_back(static_cast<uint32_t>(spv::LinkageType::Export));
    decorations.push_back({.which = spv::Decoration::LinkageAttributes, .literals = std::move(words)});
  }
  const EntryPoint* entry = context_.entry().source;
  const bool is_wrapped = entry && entry->function == &function;
  const At at(context_.reporter, function.position);
  instance.id = declare(format("{}{}", is_wrapped ? "src." : "", function.module_name),
                        context_.types.plain(function.type), types, decorations);
  if (find_attribute(function.attributes, AttributeKind::NoInline))
    context_.module.globals[instance.id].literals()[0] = static_cast<uint32_t>(spv::FunctionControlMask::DontInline);
  return instances_.emplace_back(std::move(instance)).id;
}

void Instances::lower_all() {
  while (lowered_ < instances_.size()) {
    try {
      lower(instances_[lowered_++]);
    } catch (const source::Abandoned&) {
      continue;  // The error has been reported, and the next function may have another.
    }
  }
  known_.clear();
}

void Instances::lower(const Instance& instance) {
  const Function& function = *instance.function;
  Emitter& code = context_.code;
  const At at(context_.reporter, function.position);
  code.begin_function();
  std::vector<ir::Value> given;
  for (size_t index = 0; index < instance.parameters.size(); ++index) {
    const ir::Type type = instance.parameters[index].type;
    const Variable& declared = *function.parameters[index];
    const ir::Expression parameter{.op = Op::FunctionParameter, .type = type, .flags = precision_of(declared.type)};
    given.push_back(type ? code.builder().emit(parameter, annotated(context_.module, declared.name).notes)
                         : ir::Value());
  }
  for (size_t index = 0; index < instance.parameters.size(); ++index) {
    const Parameter& parameter = instance.parameters[index];
    const Variable& declared = *function.parameters[index];
    if (parameter.passing == Passing::ByValue) {
      store(context_, context_.variables->add_local(declared), {declared.type, given[index]});
      continue;
    }
    Place place = parameter.place;
    if (parameter.passing == Passing::ByPointer) place.pointer = given[index];
    context_.variables->bind(declared, std::move(place));
  }
  if (instance.is_exported) initialize_statics(context_);
  lower_body(context_, function);
  context_.module.add_function(instance.id, code.end_function());
}

Value call(Context& context, const Function& function, List<Place> arguments) {
  return context.instances->call(function, arguments);
}

}  // namespace tepui::hlsl::lowering
