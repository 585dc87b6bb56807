// Selects the loads, stores and atomics of each space of memory, and the fences between them.
#pragma once

#include "targets/rdna/selection/access_groups.hpp"
#include "targets/rdna/selection/addresses.hpp"

namespace tepui::rdna::selection {

class MemorySelector {
 public:
  MemorySelector(const Survey& survey, Writer& writer, Values& values, Arguments& arguments)
      : survey_(survey),
        writer_(writer),
        values_(values),
        arguments_(arguments),
        addresses_(survey, writer, values, arguments) {}

  /// Appends the group's instruction, and binds the members if they are loads.
  void access(const AccessGroup& group);
  /// Gives the value of a load of 8 or 16 bits that was merged into the load of a word.
  Source extract_part(Value load);
  Source atomic(Value at);
  /// Appends an atomic on a buffer or an image. There the old value replaces the data, which is the third source.
  Source atomic_in_place(Value at, Mnemonic mnemonic, List<Source> sources, Extras extras);
  /// Selects an Intrinsic::Fence.
  void fence(const Inst& inst);

 private:
  struct VectorAccess {
    Mnemonic mnemonic;
    Address address;
    Extras extras;
  };

  VectorAccess plan_vector_access(const AccessGroup& group);
  VectorAccess plan_pair(const AccessGroup& pair);
  void load(const AccessGroup& group);
  Source load_scalar_words(const AccessGroup& group);
  Source load_vector_words(const AccessGroup& group);
  void bind_part(Value load, Source word, uint32_t first_byte);
  void store(const AccessGroup& group);

  const Survey& survey_;
  Writer& writer_;
  Values& values_;
  Arguments& arguments_;
  Addresses addresses_;
};

}  // namespace tepui::rdna::selection
