// The text of debugPrintfEXT, from the records that a lowered shader left in its buffer.
#pragma once

#include <span>
#include <string>

#include "graphics/printing.hpp"

namespace tepui::runtime {

inline constexpr size_t kPrintBufferBytes = size_t{16} << 20;

/// A line for each record, ordered by invocation so that it is the same on any number of threads.
std::string format_records(const graphics::Printing& printing, std::span<const std::byte> buffer);

}  // namespace tepui::runtime
