// Appends machine instructions, and makes their operands legal: it moves them between the banks, and keeps to the
// limits on literals and on scalar sources. It knows nothing of wave code.
#pragma once

#include "targets/rdna/selection/result_cache.hpp"

namespace tepui::rdna::selection {

/// The fields of an instruction other than its operands. isa.hpp and machine_code.hpp say what they mean for each.
struct Extras {
  uint16_t modifiers = 0;
  uint32_t immediate = 0;
  uint32_t control = 0;
};

class Writer {
 public:
  Writer(machine::Function& function, ResultCache& cache, uint8_t mask_size)
      : function_(function), cache_(cache), mask_size_(mask_size) {}

  machine::Function& function() { return function_; }

  // Registers

  Source fresh(uint8_t bank, uint32_t size = 1);
  bool is_vector(const Source& source) const {
    return source.value && function_.values[source.value].register_class.bank == kVectorBank;
  }
  /// Gives the source as a virtual register of that bank, even if it is a constant.
  Source in_register(const Source& source, uint8_t bank);
  Source to_vector(Source source);
  /// The value must be the same in all active lanes. A constant stays one.
  Source to_scalar(Source source);
  Source collect(List<Source> parts, uint8_t bank);
  Tuple split(Source tuple);

  /// Gives the result that has this key of the ResultCache, and calls `make` only if the cache has none.
  template <class Make>
  Source cached(uint64_t key, Make make) {
    if (const Source* known = cache_.find(key)) return *known;
    const Source made = make();
    cache_.add(key, made, is_vector(made));
    return made;
  }

  // ALU instructions, which take any sources. The result goes to a fresh word, unless one is given.

  Source scalar(Mnemonic mnemonic, List<Source> sources, Source result = Source::absent());
  Source vector(Mnemonic mnemonic, List<Source> sources, Source result = Source::absent(), uint16_t modifiers = 0);
  /// Makes the two sources of a scalar instruction legal.
  void make_scalar_sources(Source& a, Source& b);

  // Lane masks

  Source fresh_mask() { return fresh(kScalarBank, mask_size_); }
  Source no_lanes() const { return Source::constant(0, mask_size_); }
  Source all_lanes() const { return Source::constant(UINT64_MAX, mask_size_); }
  Source exec() const { return Source::of(sgpr(Field::kExec, mask_size_)); }
  Source vcc() const { return Source::of(sgpr(Field::kVcc, mask_size_)); }
  /// Gives the form of a scalar instruction on 32 bits that fits a lane mask.
  Mnemonic for_masks(Mnemonic mnemonic) const { return mnemonic + (mask_size_ - 1U); }
  Source on_masks(Mnemonic mnemonic, List<Source> sources) {
    return scalar(for_masks(mnemonic), sources, fresh_mask());
  }
  void set_exec(Mnemonic mnemonic, List<Source> sources) { scalar(for_masks(mnemonic), sources, exec()); }

  // Any instruction, whose sources must be legal already. The reference lasts until the next one is appended.

  machine::Instruction& append(Mnemonic mnemonic, List<Source> results, List<Source> sources, Extras extras = {}) {
    return append(opcode_of(mnemonic), results, sources, extras);
  }
  machine::Instruction& append(Macro macro, List<Source> results, List<Source> sources, Extras extras = {}) {
    return append(opcode_of(macro), results, sources, extras);
  }

  /// Gives none unless the source is the result of a real instruction that reads whole registers.
  Mnemonic made_by(const Source& source) const;
  /// Gives the instruction that made `result`, for a user that is its only one to change.
  machine::Instruction& definition_of(const Source& result) { return function_.instructions[producers_[result.value]]; }

 private:
  machine::Instruction& append(machine::Opcode opcode, List<Source> results, List<Source> sources, Extras extras);
  machine::Value constant_register(const Source& constant, uint8_t bank);
  void make_vector_sources(Mnemonic mnemonic, std::span<Source> sources);

  machine::Function& function_;
  ResultCache& cache_;
  const uint8_t mask_size_;
  /// The virtual register of each constant, by its bits.
  std::unordered_map<uint64_t, machine::Value> scalar_words_, scalar_pairs_, vector_words_;
  Table<machine::Value, uint32_t> producers_;  ///< The index of the instruction that defines each.
  std::vector<machine::Operand> operands_;     ///< Working space for append().
};

}  // namespace tepui::rdna::selection
