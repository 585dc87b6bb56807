// The passes of a Shadertoy shader. In each frame its Buffer tabs are drawn in order, and a channel that is bound to
// one sees what that drew last. Nothing reads the Image tab, so only its last frame is drawn.
#pragma once

#include <deque>
#include <map>

#include "compilation.hpp"
#include "input_options.hpp"

namespace tepui::cli {

/// A specialized shader, which can be run any number of times.
struct LoadedShader {
  ir::Module module;
  targets::Options options;
  analyses::Reflection reflection;
};

using ShaderRunner = std::function<runtime::Outcome(const LoadedShader&, runtime::Job&)>;

/// Adds the times and the printed lines of a later run.
void add_outcome(runtime::Outcome& total, const runtime::Outcome& later);

struct TabOptions {
  std::map<std::string, std::string> buffers;  ///< The path of each, by its letter.
  unsigned frames = 1;

  void add_options(Command& command);
  /// The options for a Buffer tab, which have its letter and a dot before their names, or for an empty letter those of
  /// the main shader. A value that is set with no letter is for every tab.
  InputOptions inputs_of(std::string_view letter, const InputOptions& all) const;
};

class Tabs {
 public:
  /// Fills `image`, the main shader's workspace, and reads and fills the Buffer tabs. `shape` is a job with no
  /// resources. Any other shader than a Shadertoy file is an Image tab alone.
  Tabs(const TabOptions& options, const InputOptions& inputs, const ShaderSettings& settings, data::Workspace& image,
       const runtime::Job& shape);

  /// Draws every frame of the Buffer tabs, and readies the main shader's workspace for the last.
  runtime::Outcome draw_buffers(const ShaderRunner& run);

  /// The workspace that has a result. A Buffer tab's letter stands for its picture.
  data::Workspace& owner_of(const std::string& name);

  /// Of the Buffer tabs.
  std::vector<std::string> included_files;
  std::string messages;

 private:
  /// What changes in a workspace from one frame to the next.
  struct Feed {
    std::vector<Assignment> channels;  ///< Each with the letter of its Buffer tab.
    double first_frame = 0, first_time = 0, time_step = 0;
  };
  struct Buffer {
    std::string letter, path;
    LoadedShader shader;
    std::unique_ptr<data::Workspace> workspace;
    Feed feed;
  };

  void load(Buffer& buffer, ShaderSettings settings, InputOptions inputs, const runtime::Job& shape);
  Feed fill(data::Workspace& workspace, InputOptions inputs);
  void advance(data::Workspace& workspace, const Feed& feed, unsigned frame);

  const TabOptions& options_;
  data::Workspace& image_;
  Feed image_feed_;
  std::deque<Buffer> buffers_;                    ///< A workspace refers to its shader's reflection.
  std::map<std::string, runtime::Target> drawn_;  ///< By letter: the latest picture of each.
};

}  // namespace tepui::cli
