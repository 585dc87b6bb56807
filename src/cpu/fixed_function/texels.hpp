// Code that finds, reads and writes the texels of an image in any format. Where the format is not known until the
// dispatch, it branches on the descriptor, which is usually the same in all lanes.
#pragma once

#include <cstddef>

#include "cpu/fixed_function/passes.hpp"

namespace tepui::cpu {

using graphics::Conversion, graphics::Descriptor, graphics::FormatWords;

inline constexpr uint32_t kChannels = 4, kCubeFaces = 6;

/// The rewrite that lowers images.
struct ImageContext : Context {
  using Context::Context;

  /// Says that a GPU may hold `x` less exactly, if the caller of lower_graphics() asked to be told.
  Scalar mark(Scalar x, Precision precision) {
    return marks_precision ? scalars.emit(ir::Op::TargetValue, x.type(), {x}, {UINT32_MAX, uint32_t(precision)}) : x;
  }

  bool marks_precision = false;
};

/// One descriptor, as code sees it: constants for what is known, and loads for the rest.
class DescriptorView {
 public:
  DescriptorView(ImageContext& context, const ImageBinding& binding, Scalar element,
                 const std::optional<Descriptor>& known);

  /// The word at `offset` in a Descriptor, or the one `index` words later.
  Scalar field(size_t offset, size_t index = 0) const;
  Scalar level_start(Scalar level) const;

 private:
  ImageContext& context_;
  Scalar index_;
  Descriptor known_;
  size_t known_bytes_ = 0;
};

struct ImageShape {
  uint32_t dimensions = 2;  ///< 2 for a cube.
  bool is_cube = false, is_arrayed = false;
  bool is_float = true, is_signed = false;
  bool is_coherent = false;  ///< Also set if it is volatile. No access may be merged with another.
};

/// A texel's place. All are words; the layer of a cube counts faces.
struct Position {
  Vector texel;
  Scalar layer, level;
};

class Image {
 public:
  Image(ImageContext& context, const ImageBinding& binding, Scalar element, const std::optional<Descriptor>& known,
        ImageShape shape)
      : context_(context),
        binding_(binding),
        element_(element),
        descriptor_(context, binding, element, known),
        shape_(shape) {}

  ImageContext& context() const { return context_; }
  const ImageShape& shape() const { return shape_; }
  Vector extent(Scalar level) const;
  Scalar layers() const { return descriptor_.field(offsetof(Descriptor, layers)); }
  Scalar levels() const { return descriptor_.field(offsetof(Descriptor, levels)); }
  Scalar conversion() const { return descriptor_.field(offsetof(FormatWords, conversion)); }
  Scalar mask(size_t channel) const { return descriptor_.field(offsetof(FormatWords, mask), channel); }

  Scalar contains(const Position& position) const;
  /// Four floats or words. Where `inside` is given and false, the texel's bits read as zeros.
  Vector read(const Position& position, Scalar inside = {}) const;
  void write(const Position& position, const Vector& texel) const;
  /// A pointer to the texel, whose size must be that of `type`.
  ir::Value pointer(const Position& position, ir::Type type) const { return pointer(index_of(position), type); }

 private:
  Scalar texel_bytes() const { return descriptor_.field(offsetof(FormatWords, texel_bytes)); }
  Scalar shift(size_t channel) const { return descriptor_.field(offsetof(FormatWords, shift), channel); }
  Scalar scale(size_t channel) const { return descriptor_.field(offsetof(FormatWords, scale), channel); }

  Scalar index_of(const Position& position) const;
  ir::Value pointer(Scalar index, ir::Type type) const;
  Vector load_channel_words(Scalar index) const;
  void store_channel_words(Scalar index, const Vector& words) const;
  Vector decode_floats(const Vector& fields) const;
  Vector encode(const Vector& texel) const;

  ImageContext& context_;
  const ImageBinding& binding_;
  Scalar element_;
  DescriptorView descriptor_;
  ImageShape shape_;
};

}  // namespace tepui::cpu
