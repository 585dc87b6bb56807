#include "conversions.hpp"

#include <map>
#include <optional>
#include <vector>

namespace tepui::python {
namespace {

using namespace nb::literals;

/// A class of tepui._records.
nb::object record(const char* name) { return nb::module_::import_("tepui._records").attr(name); }

template <class Range, class Convert>
nb::tuple tuple_of(const Range& items, Convert convert) {
  nb::list list;
  for (const auto& item : items) list.append(convert(item));
  return nb::tuple(list);
}

nb::object text_or_none(std::string_view text) {
  if (text.empty()) return nb::none();
  return to_python(text);
}

nb::object stages_of(uint32_t flags) { return record("Stage")(flags); }

nb::object type_of(const Interface::Type& type) {
  constexpr std::string_view kScalars[] = {"", "bool", "uint", "int", "float", "address"};  // By Interface::Scalar.
  const auto dimension_of = [](const Interface::Dimension& dimension) {
    return record("Dimension")("length"_a = dimension.length, "stride"_a = dimension.stride);
  };
  const auto member_of = [](const Interface::Member& member) {
    return record("Member")("name"_a = to_python(member.name), "offset"_a = member.offset, "size"_a = member.size,
                            "type"_a = type_of(member.type));
  };
  return record("Type")("name"_a = to_python(type.name),
                        "scalar"_a = text_or_none(kScalars[static_cast<size_t>(type.scalar)]), "bits"_a = type.bits,
                        "rows"_a = type.rows, "columns"_a = type.columns, "matrix_stride"_a = type.matrix_stride,
                        "row_major"_a = type.row_major, "array"_a = tuple_of(type.array, dimension_of),
                        "members"_a = tuple_of(type.members, member_of));
}

nb::object variable_of(const Interface::Variable& variable) {
  const nb::object location = variable.built_in.empty() ? nb::cast(variable.location) : nb::none();
  return record("Variable")("name"_a = to_python(variable.name), "type"_a = type_of(variable.type),
                            "built_in"_a = text_or_none(variable.built_in), "location"_a = location,
                            "location_count"_a = variable.location_count, "component"_a = variable.component,
                            "index"_a = variable.index);
}

nb::object entry_point_of(const Interface::EntryPoint& entry) {
  const auto id_of = [](std::optional<uint32_t> id) { return id ? nb::cast(*id) : nb::none(); };
  return record("EntryPoint")(
      "name"_a = to_python(entry.name), "stage"_a = stages_of(static_cast<uint32_t>(entry.stage)),
      "workgroup_size"_a = tuple_of(entry.workgroup_size, [](uint32_t size) { return size; }),
      "workgroup_size_ids"_a = tuple_of(entry.workgroup_size_ids, id_of),
      "inputs"_a = tuple_of(entry.inputs, variable_of), "outputs"_a = tuple_of(entry.outputs, variable_of));
}

nb::object resource_of(const Interface::Resource& resource) {
  return record("Resource")(
      "name"_a = to_python(resource.name), "kind"_a = record("Descriptor")(static_cast<uint32_t>(resource.kind)),
      "set"_a = resource.set, "binding"_a = resource.binding, "count"_a = resource.count,
      "stages"_a = stages_of(resource.stages), "type"_a = type_of(resource.type), "size"_a = resource.size,
      "read_only"_a = resource.read_only, "image_format"_a = text_or_none(resource.image_format),
      "input_attachment_index"_a = resource.input_attachment_index);
}

nb::object push_constants_of(const Interface::PushConstants& range) {
  return record("PushConstants")("name"_a = to_python(range.name), "stages"_a = stages_of(range.stages),
                                 "offset"_a = range.offset, "size"_a = range.size, "type"_a = type_of(range.type));
}

nb::object default_of(const Interface::Constant& constant) {
  if (constant.type.scalar == Interface::Scalar::Bool) return nb::bool_(constant.default_bits != 0);
  // The bits of a float in an encoding other than IEEE's are given as an integer.
  if (constant.type.scalar != Interface::Scalar::Float || constant.default_text.starts_with("0x"))
    return nb::module_::import_("builtins").attr("int")(to_python(constant.default_text), 0);
  return nb::float_(to_python(constant.default_text));
}

nb::object constant_of(const Interface::Constant& constant) {
  return record("Constant")("name"_a = to_python(constant.name), "id"_a = constant.id,
                            "type"_a = type_of(constant.type), "size"_a = constant.size,
                            "default"_a = default_of(constant));
}

std::vector<std::string> to_strings(nb::handle texts) {
  std::vector<std::string> strings;
  for (const nb::handle text : texts) strings.push_back(to_string(text));
  return strings;
}

std::map<uint32_t, std::string> to_constants(nb::handle values) {
  std::map<uint32_t, std::string> constants;
  for (const auto& [id, text] : nb::cast<nb::dict>(values)) constants[nb::cast<uint32_t>(id)] = to_string(text);
  return constants;
}

}  // namespace

nb::str to_python(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "surrogateescape");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

std::string to_string(nb::handle text) {
  if (nb::isinstance<nb::bytes>(text)) {
    const auto bytes = nb::borrow<nb::bytes>(text);
    return {bytes.c_str(), bytes.size()};
  }
  if (!nb::isinstance<nb::str>(text)) nb::raise_type_error("expected str, not %s", nb::inst_name(text).c_str());
  const nb::object encoded = nb::steal(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogateescape"));
  if (!encoded.is_valid()) throw nb::python_error();
  return to_string(encoded);
}

nb::object to_python(const Interface& interface) {
  return record("Interface")("entry_points"_a = tuple_of(interface.entry_points, entry_point_of),
                             "resources"_a = tuple_of(interface.resources, resource_of),
                             "push_constants"_a = tuple_of(interface.push_constants, push_constants_of),
                             "constants"_a = tuple_of(interface.constants, constant_of));
}

nb::object to_python(const Parameter& parameter) {
  constexpr const char* kKinds[] = {"constants", "buffer", "image", "sampler"};  // By Parameter::Kind.
  return record("Parameter")(
      "kind"_a = kKinds[static_cast<size_t>(parameter.kind)], "resource"_a = to_python(parameter.resource),
      "is_member"_a = parameter.is_member, "offset"_a = parameter.offset, "size"_a = parameter.size,
      "type"_a = type_of(parameter.type), "takes_address"_a = parameter.takes_address,
      "pointee"_a = parameter.pointee ? type_of(*parameter.pointee) : nb::none(), "may_write"_a = parameter.may_write,
      "image_dimensions"_a = parameter.image_dimensions, "image_format"_a = text_or_none(parameter.image_format));
}

nb::object to_python(const Compiled& compiled) {
  nb::dict statistics;
  for (const auto& [name, count] : compiled.statistics) statistics[to_python(name)] = count;
  const auto text_of = [](const std::string& text) { return to_python(text); };
  return record("Compiled")("output"_a = nb::bytes(compiled.output.data(), compiled.output.size()),
                            "statistics"_a = statistics, "warnings"_a = tuple_of(compiled.warnings, text_of),
                            "bindings"_a = to_python(compiled.bindings), "c_header"_a = to_python(compiled.c_header));
}

SourceOptions to_source_options(const nb::dict& options) {
  const auto flag = [&](const char* name) { return static_cast<bool>(nb::bool_(options[name])); };
  SourceOptions source = {.language = to_string(options["language"]),
                          .stage = to_string(options["stage"]),
                          .entry = to_string(options["entry"]),
                          .target_environment = to_string(options["target_environment"]),
                          .defines = to_strings(options["defines"]),
                          .include_folders = to_strings(options["include_folders"]),
                          .debug_info = flag("debug_info"),
                          .relaxed = flag("relaxed"),
                          .validate = flag("validate"),
                          .hlsl = {.version = to_string(options["hlsl_version"]),
                                   .enable_16bit_types = flag("enable_16bit_types"),
                                   .row_major = flag("row_major"),
                                   .layout = BufferLayout(nb::cast<uint8_t>(options["layout"]))}};
  const nb::object shifts = options["shifts"];
  for (const nb::handle shift : shifts) {
    RegisterShift& added = source.hlsl.shifts.emplace_back();
    added.register_class = to_string(shift[0]).at(0);
    if (!shift[1].is_none()) added.space = nb::cast<uint32_t>(shift[1]);
    added.amount = nb::cast<uint32_t>(shift[2]);
  }
  return source;
}

CompileOptions to_compile_options(const nb::dict& options) {
  CompileOptions result;
  const auto read_flag = [&](const char* name, bool& flag) {
    if (options.contains(name)) flag = static_cast<bool>(nb::bool_(options[name]));
  };
  const auto read_number = [&](const char* name, uint32_t& number) {
    if (options.contains(name)) number = nb::cast<uint32_t>(options[name]);
  };
  if (options.contains("target")) result.target = Target(nb::cast<uint8_t>(options["target"]));
  if (options.contains("optimization")) result.optimization = Optimization(nb::cast<uint8_t>(options["optimization"]));
  if (options.contains("specialization")) result.specialization = to_constants(options["specialization"]);
  if (options.contains("defaults")) result.defaults = to_constants(options["defaults"]);
  if (options.contains("symbol")) result.symbol = to_string(options["symbol"]);
  read_number("wave_size", result.wave_size);
  read_number("max_vgprs", result.max_vgprs);
  read_number("lanes", result.lanes);
  read_flag("assembly", result.assembly);
  read_flag("strip_debug_info", result.strip_debug_info);
  read_flag("strip_nonsemantic", result.strip_nonsemantic);
  read_flag("preserve_bindings", result.preserve_bindings);
  read_flag("preserve_interface", result.preserve_interface);
  read_flag("freeze_constants", result.freeze_constants);
  return result;
}

void raise_error(const char* exception, std::string_view message) {
  const nb::object type = nb::module_::import_("tepui._errors").attr(exception);
  PyErr_SetObject(type.ptr(), to_python(message).ptr());
  throw nb::python_error();
}

}  // namespace tepui::python
