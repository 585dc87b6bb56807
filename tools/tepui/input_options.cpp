#include "input_options.hpp"

#include "frontend/shadertoy.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace tepui::cli {

void InputOptions::add_options(Command& command) {
  using data::Workspace;
  const auto bind = [this](std::string_view option, const Assignment& assignment) {
    bindings.push_back({option, assignment, &Workspace::bind_file});
    bound_files.push_back(assignment.value);
  };
  const Option options[] = {
      heading("Inputs"),
      {0, "bind", "NAME=FILE", "fill a buffer or an image",
       [bind](const std::string& text) { bind("--bind", parse_assignment(text)); }},
      {0, "push", "FILE", "fill the push constants",
       [bind](const std::string& text) {
         bind("--push", {"push", text});
       }},
      {0, "zeros", "NAME[=SIZE]", "bind zeros: so many elements, bytes (4096B), or texels (64x64)",
       [&](const std::string& text) {
         const bool sized = text.find('=') != std::string::npos;
         bindings.push_back({"--zeros", sized ? parse_assignment(text) : Assignment{text}, &Workspace::bind_zeros});
       }},
      {0, "set", "NAME=V[,V...]", "give a member of a block, or a fragment shader's input, its value",
       [&](const std::string& text) {
         values.push_back({"--set", parse_assignment(text), &Workspace::set});
       }},
      {0, "image", "NAME=LIST", "an image's format, size and mipmaps, as in rgba16f,64x64,mips",
       [&](const std::string& text) {
         configurations.push_back({"--image", parse_assignment(text), &Workspace::configure_image});
       }},
      {0, "sampler", "NAME=LIST", "a sampler's filter, wrapping and comparison, as in nearest,clamp",
       [&](const std::string& text) {
         configurations.push_back({"--sampler", parse_assignment(text), &Workspace::configure_sampler});
       }},
  };
  command.options.insert(command.options.end(), std::begin(options), std::end(options));
}

void InputOptions::declare_channels(SourceOptions& source) {
  constexpr std::string_view kChannel = "iChannel";
  for (Step& step : configurations) {
    if (step.option != "--image" || !step.assignment.name.starts_with(kChannel)) continue;
    std::string list;
    for (const std::string_view word : split(step.assignment.value, ",")) {
      const bool is_type = word == "cube" || word == "3d";
      if (is_type)
        source.defines.push_back(format("{}{}=sampler{}", frontend::kShadertoyChannelMacro,
                                        step.assignment.name.substr(kChannel.size()), word == "cube" ? "Cube" : "3D"));
      // The site gives both kinds mipmaps.
      list += format("{}{}", list.empty() ? "" : ",", is_type ? "mips" : word);
    }
    step.apply = [list](data::Workspace& workspace, const std::string& name, const std::string&) {
      workspace.configure_image(name, list);
    };
  }
}

void InputOptions::fill(data::Workspace& workspace) const {
  for (const std::vector<Step>* steps : {&configurations, &bindings, &values})
    for (const Step& step : *steps)
      for_option(step.option, step.assignment,
                 [&] { step.apply(workspace, step.assignment.name, step.assignment.value); });
}

std::string quote_option(std::string_view option, const Assignment& assignment) {
  constexpr size_t kLongest = 80;
  const bool shows_value = !assignment.value.empty() && assignment.value.size() < kLongest;
  return format("{} {}{}", option, assignment.name, shows_value ? "=" + assignment.value : "");
}

void for_option(std::string_view option, const Assignment& assignment, const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    fail("{}: {}", quote_option(option, assignment), error.what());
  }
}

}  // namespace tepui::cli
