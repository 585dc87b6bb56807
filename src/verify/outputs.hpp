// A job's buffers, images and pictures as numbers with names, such as `lights[2].colour[1]`.
#pragma once

#include <string>
#include <vector>

#include "data/scalars.hpp"
#include "runtime/job.hpp"

namespace tepui::verify {

/// The bytes of each buffer, then of each image, and then of each picture. Device addresses are zeros.
using Contents = std::vector<runtime::Bytes>;
Contents contents_of(runtime::Job job);

/// Of the variables that share a binding, the one that says most of what is there. If there are none, it has no layout.
const analyses::Resource& resource_at(const analyses::Reflection& reflection, runtime::BindPoint bind_point);

using data::Member;
using data::scalar_at;

/// One number: a scalar of a buffer, or a channel of a texel.
struct OutputCell {
  size_t resource = 0;  ///< An index into Contents.
  uint64_t offset = 0;
  analyses::ScalarType type;
  uint32_t channel = 0;
};

/// Zeros of different signs are not the same, and all NaNs are.
bool is_same(data::Number a, data::Number b);

class Outputs {
 public:
  Outputs(const analyses::Reflection& reflection, const runtime::Job& job);

  /// None for the buffer at an address with no type.
  analyses::LayoutId layout_of(std::optional<size_t> buffer) const;
  size_t index_of_image(runtime::BindPoint bind_point) const;
  OutputCell cell_at(size_t resource, uint64_t offset) const;
  /// In order.
  std::vector<OutputCell> differences(const Contents& a, const Contents& b) const;

  data::Number value_of(const OutputCell& cell, const runtime::Bytes& bytes) const;
  /// From a value to the next that a texel's format has, where a device may store either neighbour. Otherwise 0.
  double storage_step(const OutputCell& cell, double value) const;

  std::string name_of(size_t resource) const;
  std::string name_of(const OutputCell& cell) const;

 private:
  const runtime::Image* image_of(size_t resource) const;

  const analyses::Reflection& reflection_;
  const runtime::Job& job_;
  std::vector<analyses::LayoutId> layouts_;  ///< For each buffer.
  std::vector<runtime::Image> pictures_;     ///< By location, with no texels.
};

}  // namespace tepui::verify
