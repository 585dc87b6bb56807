// Spells out the accesses of one cooperative matrix in memory, as loads and stores of scalars.
//
// The pointer leads into an array of scalars or vectors, whose type need not be that of the matrix's components. A
// *line* is a row or a column, whichever the layout keeps together, and starts at an element of that array. The
// components of a line are packed into the array's scalars with no gaps, low bits first.
#pragma once

#include <vector>

#include "ir/builder.hpp"
#include "legalize/cooperative_layout.hpp"

namespace tepui::legalize {

class MatrixInMemory {
 public:
  /// A CooperativeMatrixLoadKHR or a CooperativeMatrixStoreKHR, in values of the builder.
  struct Access {
    ir::Value pointer;
    ir::Values rest;  ///< The layout, any stride, and any scope of the memory operands.
    ir::Words memory_operands;
  };

  /// `lane` counts from 0 to `layout.lanes`.
  MatrixInMemory(ir::Builder& builder, const CooperativeLayout& layout, const Access& access, ir::Value lane);

  /// Gives each lane its own slots.
  std::vector<ir::Value> load();
  void store(ir::Values slots);
  /// Gives every lane the same element.
  ir::Value load_element(uint32_t row, uint32_t column);

 private:
  using Value = ir::Value;

  void find_array(Value pointer);
  Value word(uint32_t number) const { return module_.uint_constant(number); }
  Value apply(ir::Op op, Value a, Value b) { return builder_.emit(op, builder_.type_of(a), {a, b}); }
  Value as_word(Value integer, ir::Op conversion);
  Value as_bits(Value scalar, uint32_t bits);
  Value from_bits(Value bits, ir::Type type);
  Value row_in(uint32_t band) { return apply(ir::Op::IAdd, lane_, word(band * layout_.lanes)); }

  Value scalar_pointer(Value line, Value scalar);
  Value load_scalar(Value line, Value scalar);
  void store_scalar(Value line, Value scalar, Value value);
  Value load_at(Value row, Value column);
  void store_whole(Value line, Value position, Value component);
  void store_packed(Value line, Value position, ir::Values components);
  void store_row(Value row, ir::Values components);
  void store_packed_columns(ir::Values slots);

  ir::Builder& builder_;
  ir::Module& module_;
  CooperativeLayout layout_;
  Value lane_;
  bool is_row_major_ = true;
  Value stride_;

  /// The array and the index of the first element. If `is_stepped_`, it is a pointer to the first element instead.
  Value base_, first_;
  bool is_stepped_ = false;
  ir::Flags pointer_flags_ = ir::Flags::None;
  ir::Shape element_;  ///< Of the array.
  uint32_t component_bits_ = 0;

  std::vector<uint32_t> memory_mask_;  ///< It is empty, or has the mask without the alignment.
  std::vector<Value> scopes_;
};

}  // namespace tepui::legalize
