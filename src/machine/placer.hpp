// Chooses the registers of what one step, or one block's phis, define. It tries, in order:
//  1. the register that the colourer planned;
//  2. any other that is free;
//  3. moving live names out of the way (packing.hpp).
#pragma once

#include <vector>

#include "machine/colour.hpp"
#include "machine/packing.hpp"
#include "machine/parallel_copy.hpp"
#include "machine/register_file.hpp"

namespace tepui::machine {

/// Both kinds of placing return false if even packing fails, and the file is then of no further use.
class Placer {
 public:
  Placer(const BankView& view, const Plan& plan, RegisterFile& file) : view_(view), plan_(plan), file_(file) {}

  /// Releases the uses that die at the step, and makes its definitions live. Adds to `before_step` the moves of the
  /// names that had to make way.
  bool place_definitions(const Step& step, ParallelCopy& before_step);

  /// Makes live those of the node's phis that are not yet. Names that make way need no moves here: the edges into the
  /// node bring every name to where it then is.
  bool place_phis(uint32_t node);

 private:
  bool copy_can_share(const Step& step, Name defined, uint32_t first) const;
  uint32_t find_free_register(const Step& step, const StepOperand& definition) const;
  bool place_in_free_register(const Step& step, const StepOperand& definition);
  bool place_without_moving(const Step& step);

  bool is_read_in_place(const Step& step, const StepOperand& use) const;
  void add_item(Name name, PackedItem item);
  void add_items_for_live_names(const Step& step);
  bool place_by_packing(const Step& step, ParallelCopy& before_step);
  void adopt_packing();

  const BankView& view_;
  const Plan& plan_;
  RegisterFile& file_;
  std::vector<PackedItem> items_;
  std::vector<Name> item_names_;  ///< Of each item. None for the copy that a fixed use reads.
};

}  // namespace tepui::machine
