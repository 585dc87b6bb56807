// The front ends' side of SourceOptions::read_include.
#pragma once

#include <map>
#include <memory>

#include "tepui/options.hpp"

namespace tepui::input {

/// The path without `.`, doubled slashes, or a `..` after a folder's name. All paths of one file are then the same.
std::string normal_path(const std::string& path);

/// While it lives, its reader asks the user's callback once for each normal path. Afterwards the reader only repeats
/// the answers: GLSL is translated again to find the line of a fault, when the callback may be gone.
class IncludeRecorder {
 public:
  explicit IncludeRecorder(const IncludeReader& callback) : state_(std::make_shared<State>(State{&callback})) {}
  IncludeRecorder(const IncludeRecorder&) = delete;
  IncludeRecorder& operator=(const IncludeRecorder&) = delete;
  ~IncludeRecorder() { state_->callback = nullptr; }

  IncludeReader reader() const;

 private:
  struct State {
    const IncludeReader* callback;
    std::map<std::string, std::optional<std::string>> answers;
  };

  std::shared_ptr<State> state_;
};

}  // namespace tepui::input
