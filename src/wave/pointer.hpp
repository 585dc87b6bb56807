// A pointer of the source as a region, a buffer and a byte offset, and the steps from it into what it points to.
#pragma once

#include <functional>

#include "wave/parts.hpp"
#include "wave/types.hpp"

namespace tepui::wave {

class TargetVariable;

inline constexpr uint32_t kWordBytes = 4;

struct Pointer {
  ir::Type pointee;
  bool is_device_address = false;  ///< The target's Addressing made it, and has yet to resolve it.

  // Where the pointee is. These have the meanings that ir::Access gives them, and `buffer` may be a 64-bit address.
  uint32_t region = 0;
  Scalar buffer, offset;
  uint32_t displacement = 0;
  uint32_t borrowed = 0;
  bool is_constant = false;    ///< Nothing writes there.
  uint32_t buffer_count = 0;   ///< If it is not zero, the pointee is an array of this many descriptors.
  uint32_t buffer_stride = 1;  ///< How far apart the numbers of those descriptors are.

  // How the pointee is laid out.
  /// It is zero where decorations give the layout. Otherwise all scalars are words, or pairs of them, this far apart.
  uint32_t word_stride = 0;
  bool is_padded = false;  ///< With a word stride, 64-bit scalars start at even words.
  /// While the pointee is an array in planes, this is the number of words in each innermost element.
  uint32_t plane_count = 0;
  uint32_t column_stride = 0, row_stride = 0;  ///< They apply inside a decorated matrix.
  uint32_t array_stride = 0;  ///< If the pointee is known to be an element of an array, it is that array's.

  // A pointee that is in no memory has one of these, and its offsets count scalars or words rather than bytes.
  Parts built_in;  ///< The whole value of a built-in input.
  TargetVariable* target_variable = nullptr;
  uint32_t offset_unit = 0;  ///< In a target's variable, each step of `offset` stands for this many words.
};

/// Points to the start of a variable that a target holds.
Pointer pointer_to(TargetVariable& variable, ir::Type pointee, Scalars& scalars);
/// The 64 bits that stand for a pointer that is chosen or stored at run time: the offset, and above it the buffer.
Scalar bits_of(const Pointer& pointer);
/// The number of a buffer, from the bits of a pointer to an array of descriptors.
Scalar descriptor_in(Scalar array_bits, Scalar index);
/// The size of the pointee, for a pointer that has a word stride.
uint64_t words_of_pointee(Types& types, const Pointer& pointer);

/// Moves the pointer by `index` times `stride`.
void advance(Pointer& pointer, Scalar index, uint32_t stride);
/// Steps into an array, a matrix or a vector.
Pointer element_of(Types& types, Pointer pointer, Scalar index);
/// Steps into a struct.
Pointer member_of(Types& types, Pointer pointer, uint32_t index);
/// Visits the scalars of the pointee in the order of its Parts.
void for_each_scalar(Types& types, const Pointer& pointer, const std::function<void(const Pointer&, Format)>& visit);

}  // namespace tepui::wave
