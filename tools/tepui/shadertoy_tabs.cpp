#include "shadertoy_tabs.hpp"

#include "frontend/shadertoy.hpp"
#include "runtime/devices.hpp"
#include "support/error.hpp"

namespace tepui::cli {

void add_outcome(runtime::Outcome& total, const runtime::Outcome& later) {
  total.compile_ms += later.compile_ms;
  total.run_ms += later.run_ms;
  total.printed += later.printed;
  for (const auto& [instruction, count] : later.executed) total.executed[instruction] += count;
}

void TabOptions::add_options(Command& command) {
  const auto add_buffer = [this](const std::string& text) {
    const Assignment tab = parse_assignment(text);
    if (tab.name.size() != 1 || tab.name[0] < 'A' || tab.name[0] > 'D') usage_error("the tabs are A, B, C and D");
    if (!buffers.emplace(tab.name, tab.value).second) usage_error("there is a Buffer {} already", tab.name);
  };
  command.options.insert(
      command.options.end(),
      {heading("Shadertoy"),
       {0, "buffer", "A=FILE", "a Buffer tab, A to D, for --bind iChannel0=A or --bind B.iChannel0=A", add_buffer},
       {0, "frames", "N", "draw N frames, and keep the last (default 1)",
        [this](const std::string& text) { frames = parse_count(text); }}});
}

InputOptions TabOptions::inputs_of(std::string_view letter, const InputOptions& all) const {
  InputOptions own;
  for (const auto steps : {&InputOptions::configurations, &InputOptions::bindings, &InputOptions::values}) {
    for (InputOptions::Step step : all.*steps) {
      std::string& name = step.assignment.name;
      const std::string tab = name.find('.') == 1 && buffers.contains(name.substr(0, 1)) ? name.substr(0, 1) : "";
      if (!tab.empty()) name.erase(0, 2);
      if (tab == letter || (tab.empty() && steps == &InputOptions::values)) (own.*steps).push_back(std::move(step));
    }
  }
  return own;
}

Tabs::Tabs(const TabOptions& options, const InputOptions& inputs, const ShaderSettings& settings,
           data::Workspace& image, const runtime::Job& shape)
    : options_(options), image_(image) {
  if (!image.is_shadertoy() && (!options.buffers.empty() || options.frames != 1))
    fail("--buffer and --frames are for a Shadertoy-style file, which has mainImage and no main");
  for (const auto& [letter, path] : options.buffers) {
    drawn_[letter] = shape.target.value();
    buffers_.push_back({.letter = letter, .path = path});
  }
  for (Buffer& buffer : buffers_)
    for_option("--buffer", {buffer.letter, buffer.path},
               [&] { load(buffer, settings, options.inputs_of(buffer.letter, inputs), shape); });
  InputOptions own = options.inputs_of("", inputs);
  SourceOptions declared_already;
  own.declare_channels(declared_already);
  image_feed_ = fill(image, own);
}

void Tabs::load(Buffer& buffer, ShaderSettings settings, InputOptions inputs, const runtime::Job& shape) {
  settings.source.defines.emplace_back(frontend::kShadertoyBufferMacro);
  inputs.declare_channels(settings.source);
  const Compilation compilation(buffer.path, settings, [&](ir::Module& module, const targets::Options& options) {
    buffer.shader.reflection = runtime::specialize(module, options);
    buffer.shader.module = std::move(module);
    buffer.shader.options = options;
    buffer.shader.options.passes.after_pass = nullptr;  // It refers to this compilation.
  });
  if (compilation.error) fail("it does not compile:\n{}", compilation.error.value_or(""));
  messages += compilation.messages;
  included_files.insert(included_files.end(), compilation.included_files.begin(), compilation.included_files.end());

  buffer.workspace = std::make_unique<data::Workspace>(buffer.shader.reflection, shape);
  if (!buffer.workspace->is_shadertoy()) fail("a Buffer tab has mainImage and no main");
  buffer.feed = fill(*buffer.workspace, inputs);
  buffer.workspace->name_picture(buffer.letter);
  try {
    buffer.workspace->complete_job();
  } catch (const InputError& error) {
    fail("{}, with '{}.' before the name", error.what(), buffer.letter);
  }
}

Tabs::Feed Tabs::fill(data::Workspace& workspace, InputOptions inputs) {
  Feed feed;
  for (InputOptions::Step& step : inputs.bindings) {
    if (step.option != "--bind" || !drawn_.contains(step.assignment.value)) continue;
    feed.channels.push_back(step.assignment);
    // As on the site, such a channel clamps unless it is told otherwise.
    for_option(step.option, step.assignment, [&] { workspace.configure_sampler(step.assignment.name, "clamp"); });
    step.apply = [this](data::Workspace& filled, const std::string& name, const std::string& letter) {
      filled.bind_drawn(name, drawn_.at(letter));
    };
  }
  inputs.fill(workspace);
  if (!workspace.is_shadertoy()) return feed;
  feed.first_frame = workspace.number_at("iFrame");
  feed.first_time = workspace.number_at("iTime");
  feed.time_step = workspace.number_at("iTimeDelta");
  return feed;
}

void Tabs::advance(data::Workspace& workspace, const Feed& feed, unsigned frame) {
  for (const Assignment& channel : feed.channels) workspace.bind_drawn(channel.name, drawn_.at(channel.value));
  if (frame == 0) return;
  workspace.set("iFrame", format("{}", static_cast<int64_t>(feed.first_frame) + frame));
  workspace.set("iTime", format("{}", feed.first_time + frame * feed.time_step));
}

runtime::Outcome Tabs::draw_buffers(const ShaderRunner& run) {
  runtime::Outcome total;
  for (unsigned frame = 0; frame < options_.frames && !buffers_.empty(); ++frame) {
    for (Buffer& buffer : buffers_) {
      for_option("--buffer", {buffer.letter, format("{}, in frame {}", buffer.path, frame)}, [&] {
        advance(*buffer.workspace, buffer.feed, frame);
        runtime::Job& job = buffer.workspace->complete_job();
        add_outcome(total, run(buffer.shader, job));
        drawn_[buffer.letter] = job.target.value();
      });
    }
  }
  advance(image_, image_feed_, options_.frames - 1);
  return total;
}

data::Workspace& Tabs::owner_of(const std::string& name) {
  for (Buffer& buffer : buffers_)
    if (buffer.letter == name) return *buffer.workspace;
  return image_;
}

}  // namespace tepui::cli
