// Says where each value of the wave code is, and gives it in the forms that instructions can read.
//
// Most values are made where they are defined. One that its users usually absorb (a negation, a half, a scalar
// comparison) is *deferred*: it is made only where something asks for it with get().
#pragma once

#include "targets/rdna/selection/survey.hpp"
#include "targets/rdna/selection/writer.hpp"

namespace tepui::rdna::selection {

/// What Values calls back to have a deferred value made.
class ValueMaker {
 public:
  virtual Source make(Value value) = 0;

 protected:
  ~ValueMaker() = default;
};

class Values {
 public:
  /// A register that has a value's 8 or 16 bits from `first_bit` on, and anything beside them.
  struct Container {
    Source word = Source::absent();
    uint8_t first_bit = 0;
  };
  struct Checkpoint {
    size_t deferred_values = 0, cached_results = 0;
  };

  Values(const Survey& survey, const Cursor& cursor, const Writer& writer, ResultCache& cache, ValueMaker& maker)
      : survey_(survey),
        cursor_(cursor),
        writer_(writer),
        cache_(cache),
        maker_(maker),
        states_(survey.code().size()) {}

  void bind(Value value, Source source);
  /// Defers the value, unless its operands have too long a chain of deferred values behind them. Says whether it did.
  bool try_to_defer(Value value);
  void set_container(Value value, Container container) { states_[value.index()].container = container; }
  /// Defers a narrow value that has been loaded as part of a word.
  void defer_extraction(Value value, Container container);

  bool is_made(Value local) const { return states_[local.index()].is_made; }
  bool is_deferred(Value value) const { return value.is_local() && states_[value.index()].deferred_chain != 0; }
  /// Gives null if the value has none.
  const Container* container(Value value) const;

  /// Gives the value itself, with no modifiers. A Boolean is a lane mask.
  Source get(Value value);
  /// Gives a float with its negations and absolute values as modifiers, and if allowed its conversion from a half too.
  Source get_float(Value value, bool may_be_half = false);
  /// Gives a register that has a word's low 16 bits in one of its halves. modifier::kHigh says which.
  Source get_half(Value word);
  /// Gives a register whose low 16 bits are the word's. The others may be anything.
  Source get_low_bits(Value word);

  /// Whether the value is defined in the straight-line code that is being selected.
  bool is_nearby(Value value) const { return cursor_.range.contains(value); }
  /// Gives the definition if it is nearby and has one use, so that its user can do its work instead. Otherwise null.
  const Inst* absorbable(Value value) const;
  /// The same, if the definition is an `op`.
  const Inst* absorbable(Value value, Op op) const;
  /// Whether an integer operation should be carried out on the scalar unit.
  bool prefers_scalar_unit(const Inst& inst) const;

  Checkpoint checkpoint() const { return {made_on_demand_.size(), cache_.checkpoint()}; }
  /// Forgets the deferred values and cached results that were made since the checkpoint. This is for the end of an
  /// arm or a construct, since what was made inside does not dominate what follows.
  void roll_back(Checkpoint checkpoint);

  /// Tells each virtual register which named value of the wave code it holds, for a traced module.
  void record_origins(machine::Function& function) const;

 private:
  struct State {
    Source source;
    Container container;
    bool is_made = false;
    uint8_t deferred_chain = 0;  ///< The length of the longest chain of deferred values that ends with this one.
  };

  const Survey& survey_;
  const Cursor& cursor_;
  const Writer& writer_;
  ResultCache& cache_;
  ValueMaker& maker_;
  std::vector<State> states_;
  std::vector<Value> made_on_demand_;
};

}  // namespace tepui::rdna::selection
