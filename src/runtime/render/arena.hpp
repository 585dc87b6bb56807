// Memory for what lives from one flush's front end to its tiles. It is handed out in order, and taken back all at once.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <span>
#include <vector>

#include "runtime/render/stages.hpp"

namespace tepui::runtime::render {

class Arena {
 public:
  /// It is aligned and followed as the stages need, and holds whatever was there before.
  template <class T>
  std::span<T> take(size_t count) {
    const size_t lines = (count * sizeof(T) + sizeof(Line) - 1) / sizeof(Line);
    if (room_.size() < lines) open_chunk(lines);
    Line* const first = room_.data();
    room_ = room_.subspan(lines);
    return {reinterpret_cast<T*>(first), count};
  }
  template <class T>
  std::span<const T> copy(const std::vector<T>& elements) {
    const std::span<T> kept = take<T>(elements.size());
    std::uninitialized_copy(elements.begin(), elements.end(), kept.begin());
    return kept;
  }

  void reset() {
    next_chunk_ = 0;
    room_ = {};
  }

 private:
  struct alignas(kMargin) Line {
    std::byte bytes[kMargin];
  };
  static constexpr size_t kChunkLines = (size_t{1} << 18) / sizeof(Line);

  void open_chunk(size_t lines) {
    if (next_chunk_ == chunks_.size()) chunks_.emplace_back();
    std::vector<Line>& chunk = chunks_[next_chunk_];
    // The last line is the margin.
    if (chunk.size() <= lines) chunk = std::vector<Line>(std::max(lines + 1, kChunkLines));
    room_ = std::span(chunk).first(chunk.size() - 1);
    ++next_chunk_;
  }

  std::vector<std::vector<Line>> chunks_;
  size_t next_chunk_ = 0;
  std::span<Line> room_;
};

}  // namespace tepui::runtime::render
