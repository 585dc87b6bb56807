// The descriptor sets of a pipeline: tells the compiler where descriptors are, and fills a kernel's buffer table from
// the sets that are bound.
//
// Single buffers and short arrays are copied to the table for each dispatch. Code reads long arrays, and the words that
// describe images, where they are in the set.
#pragma once

#include <span>
#include <vector>

#include "cpu/fixed_function/lower.hpp"
#include "runtime/host/pipeline.hpp"
#include "wave/context.hpp"

namespace tepui::runtime::host {

class PipelineLayout {
 public:
  explicit PipelineLayout(std::span<const SetLayout* const> sets);

  size_t set_count() const { return sets_.size(); }

  /// These fail if the layout lacks the binding, or has another kind there.
  const SetLayout::Binding& binding(uint32_t set, uint32_t number) const;
  const SetLayout::Binding& binding(const cpu::ImageBinding& image) const;

  wave::BoundBuffers find_buffers(uint32_t set, uint32_t number) const;
  cpu::DescriptorPlace place_of(const cpu::ImageBinding& image) const;

 private:
  std::vector<SetLayout> sets_;
};

/// The copies that fill one kernel's buffer table.
class TablePlan {
 public:
  /// It copies nothing.
  TablePlan() = default;
  TablePlan(const PipelineLayout& layout, const wave::Interface& interface);

  size_t entry_count() const { return entry_count_; }
  /// The table must be empty. It leaves the entries of graphics::kReservedSet that are not the memory of a set.
  void fill(std::span<cpu::BufferEntry> table, std::span<const BoundSet> sets) const;
  /// Mends a copy of a table that was filled.
  void relocate(std::span<cpu::BufferEntry> table) const {
    if (own_start_) table[*own_start_].data = table.data();
  }

 private:
  struct Copy {
    uint32_t set = 0;
    SetLayout::Binding source;
    uint32_t first_entry = 0, count = 1;
  };

  /// An entry that gets all of a set's memory.
  struct WholeSet {
    uint32_t set = 0, entry = 0;
  };

  std::vector<Copy> copies_;
  std::vector<WholeSet> whole_sets_;
  std::optional<uint32_t> own_start_;  ///< The entry that gets the start of the table itself.
  size_t entry_count_ = 0;
};

}  // namespace tepui::runtime::host
