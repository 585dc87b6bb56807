#include "input/include_callback.hpp"

#include "support/error.hpp"
#include "support/limits.hpp"
#include "support/system/system_paths.hpp"

namespace tepui::input {
namespace {

std::optional<std::string> ask_callback(const IncludeReader& callback, const std::string& path) {
  std::optional<std::string> contents;
  try {
    contents = callback(path);
  } catch (const std::exception& error) {
    fail("the include callback failed for {}: {}", path, error.what());
  } catch (...) {
    fail("the include callback failed for {}", path);
  }
  if (contents && contents->size() > limits::kFileBytes)
    fail("{} is larger than the limit of {} MiB", path, limits::kFileBytes >> 20);
  return contents;
}

}  // namespace

std::string normal_path(const std::string& path) { return path_text(system_path(path).lexically_normal()); }

IncludeReader IncludeRecorder::reader() const {
  return [state = state_](const std::string& given) -> std::optional<std::string> {
    const std::string path = normal_path(given);
    if (const auto known = state->answers.find(path); known != state->answers.end()) return known->second;
    if (state->callback == nullptr) return std::nullopt;
    return state->answers.emplace(path, ask_callback(*state->callback, path)).first->second;
  };
}

}  // namespace tepui::input
