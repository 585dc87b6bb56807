// tepui._native: the public C++ API, as ../tepui/_native.pyi describes it. The Python code beside that checks the
// users' arguments first.
#include <nanobind/stl/vector.h>

#include <exception>

#include "conversions.hpp"
#include "dispatch.hpp"
#include "helper.hpp"
#include "unlocked.hpp"

namespace tepui::python {
namespace {

using namespace nb::literals;

Shader read_shader(const nb::bytes& name, nb::handle contents, const nb::dict& options, nb::handle read_include) {
  SourceOptions source = to_source_options(options);
  // The library would turn the callback's exception into a message, and its caller wants the exception itself.
  std::exception_ptr raised;
  if (!read_include.is_none()) {
    source.read_include = [&](const std::string& path) -> std::optional<std::string> {
      const nb::gil_scoped_acquire locked;
      if (raised) return std::nullopt;
      try {
        const nb::object text = read_include(to_python(path));
        if (!text.is_none()) return to_string(text);
      } catch (const std::exception&) {
        raised = std::current_exception();
      }
      return std::nullopt;
    };
  }
  const std::string path = to_string(name);
  const std::optional<std::string> text = contents.is_none() ? std::nullopt : std::optional(to_string(contents));
  const Result<Shader> shader =
      without_gil([&] { return text ? Shader::from_memory(*text, path, source) : Shader::from_file(path, source); });
  if (raised) std::rethrow_exception(raised);
  return value_of(shader);
}

nb::list included_files_of(const Shader& shader) {
  nb::list paths;
  for (const std::string& path : shader.included_files()) paths.append(nb::bytes(path.data(), path.size()));
  return paths;
}

nb::object reflect_shader(const Shader& shader, const nb::dict& options) {
  const CompileOptions settings = to_compile_options(options);
  return to_python(value_of(without_gil([&] { return shader.reflect(settings); })));
}

nb::object compile_shader(const Shader& shader, const nb::dict& options) {
  const CompileOptions settings = to_compile_options(options);
  return to_python(value_of(without_gil([&] { return shader.compile(settings); })));
}

Kernel make_kernel(const Shader& shader, const nb::dict& options) {
  const CompileOptions settings = to_compile_options(options);
  return value_of(without_gil([&] { return shader.kernel(settings); }));
}

nb::list link_shaders(const std::vector<Shader>& stages, const nb::dict& options) {
  const CompileOptions settings = to_compile_options(options);
  const Result<std::vector<Compiled>> linked = without_gil([&] { return Shader::link(stages, settings); });
  nb::list outputs;
  for (const Compiled& compiled : value_of(linked)) outputs.append(to_python(compiled));
  return outputs;
}

nb::tuple workgroup_size_of(const Kernel& kernel) {
  const std::array<uint32_t, 3>& size = kernel.workgroup_size();
  return nb::make_tuple(size[0], size[1], size[2]);
}

nb::object parameter_of(const Kernel& kernel, const nb::str& name) {
  return to_python(value_of(kernel.parameter(to_string(name))));
}

void define_module(nb::module_& module) {
  nb::set_leak_warnings(false);  // A daemon thread may hold a kernel when the interpreter exits.
  if (const nb::module_ os = nb::module_::import_("os"); nb::hasattr(os, "register_at_fork"))
    os.attr("register_at_fork")("after_in_child"_a = nb::cpp_function(&Helper::forget_all));
  module.attr("version") = version();
  nb::class_<StopSource>(module, "StopSource")
      .def(nb::init<>())
      .def("request", &StopSource::request)
      .def("is_requested", &StopSource::is_requested);
  nb::class_<Kernel>(module, "Kernel")
      .def("workgroup_size", &workgroup_size_of)
      .def("parameter", &parameter_of)
      .def("dispatch", &dispatch);
  nb::class_<Shader>(module, "Shader")
      .def("warnings", [](const Shader& shader) { return to_python(shader.warnings()); })
      .def("included_files", &included_files_of)
      .def("reflect", &reflect_shader)
      .def("compile", &compile_shader)
      .def("kernel", &make_kernel);
  module.def("read", &read_shader, "name"_a, "contents"_a.none(), "options"_a, "read_include"_a.none());
  module.def("link", &link_shaders);
}

}  // namespace
}  // namespace tepui::python

NB_MODULE(_native, module) { tepui::python::define_module(module); }
