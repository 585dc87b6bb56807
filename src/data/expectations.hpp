// Compares a buffer or an image with what a user expects it to hold, and names the first difference.
#pragma once

#include "data/array_files.hpp"
#include "data/scalars.hpp"
#include "runtime/job.hpp"

namespace tepui::data {

/// A float passes if it is within `absolute + relative * |expected|`. Integers must be equal, and a NaN matches a NaN.
struct Tolerance {
  double absolute = 0, relative = 0;
};

/// `ABSOLUTE[,RELATIVE]`. Each may be a fraction, such as 1/255.
Tolerance parse_tolerance(std::string_view text);

struct Expected {
  enum class Kind : uint8_t { Numbers, Array, Picture, Bytes };

  Kind kind = Kind::Bytes;
  std::vector<Number> numbers;
  Array array;  ///< For the other kinds. Raw bytes have no type.
};

/// `text` is numbers between commas, or else the path of a .npy array, a .png picture or raw bytes.
Expected read_expected(const std::string& text);

/// These describe how the contents differ, in their size or else in their values. None if they match. Expected numbers
/// are first rounded to the type that is held.
std::optional<std::string> compare_value(const Layouts& layouts, LayoutId layout, const std::string& name,
                                         std::span<const std::byte> bytes, const Expected& expected,
                                         Tolerance tolerance);
/// For a picture, or an array of 8 or 16 bits, it is the image that is rounded. The tolerance is still of 1.
std::optional<std::string> compare_image(const runtime::Image& image, const std::string& name, const Expected& expected,
                                         Tolerance tolerance);

}  // namespace tepui::data
