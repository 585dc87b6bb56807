// NumPy arrays to and from the bytes of a value that is laid out as a shader declares it.
#pragma once

#include <span>
#include <string>

#include "data/array_files.hpp"
#include "data/scalars.hpp"

namespace tepui::data {

/// Whether the array's numbers can become the layout's: each has one type of scalar. Any other array is taken as its
/// bytes.
bool converts_to(const Array& array, const Layouts& layouts, LayoutId layout);

/// Converts each number and adds the layout's padding, unless the array's rows show that it has that already.
std::string lay_out_array(const Array& array, const Layouts& layouts, LayoutId layout);

/// The scalars without padding, in the layout's shape. A value of mixed types becomes its bytes.
Array gather_array(std::span<const std::byte> bytes, const Layouts& layouts, LayoutId layout);

}  // namespace tepui::data
