// NumPy's .npy files and PNG pictures, as arrays of numbers. libpng is loaded on first use.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyses/reflection.hpp"

namespace tepui::data {

/// The most that a buffer or an image may hold.
constexpr uint64_t kMaxResourceBytes = uint64_t{1} << 32;

/// In C order.
struct Array {
  std::optional<analyses::ScalarType> type;  ///< None for NumPy's records, which are just bytes.
  std::vector<uint64_t> shape;
  std::string bytes;
};

/// Takes either order of axes and of bytes. Complex numbers get a last axis of two, and long doubles become doubles.
Array decode_npy(std::string_view file);
std::string encode_npy(const Array& array);

/// Any PNG becomes RGBA, of shape (height, width, 4). Samples are as stored, in 16 bits if they have them and else
/// in 8.
Array decode_png(std::string_view file);
/// Takes 8-bit RGBA.
std::string encode_png(const Array& array);

}  // namespace tepui::data
