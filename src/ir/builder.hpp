// Writes a function front to back. It keeps the structure well formed, makes the phis, and (unless verbatim) folds,
// simplifies and value-numbers each instruction, so what emit() returns may be a constant or an earlier value.
#pragma once

#include <optional>
#include <vector>

#include "ir/cells.hpp"
#include "ir/module.hpp"

namespace tepui::ir {

/// A construct that the builder has begun and not ended.
using Label = Handle<struct LabelTag>;

/// The instructions that the values of a join stand for, if there are any. A phi is relaxed only if its original was.
using Originals = List<Inst>;

class Builder {
 public:
  enum class Mode : uint8_t { Verbatim, Simplify };

  Builder(Module& module, Mode mode, size_t expected_size = 0);
  /// All constructs must have ended.
  Code finish();

  Module& module() const { return module_; }
  const Code& code() const { return code_; }
  bool simplifies() const { return mode_ == Mode::Simplify; }
  /// The instruction of a local or a global value.
  const Inst& operator[](Value value) const { return (value.is_local() ? code_ : module_.globals)[value]; }
  Type type_of(Value value) const { return (*this)[value].type; }
  Shape shape_of(Value value) const { return module_.shape(type_of(value)); }

  /// Given to what is emitted from here on.
  Location location;

  // Instructions other than control markers, edges and phis. A terminator ends the region.

  Value emit(const Expression& expression, Note notes = {});
  Value emit(Op op, Type type, Values operands, Words literals = {}, Flags flags = Flags::None) {
    return emit({op, type, operands, literals, flags});
  }
  /// Adds an instruction of another function with no attempt to simplify it. `map` gives its new operands.
  template <class Map>
  Value emit_copy(const Inst& inst, Map map) {
    Inst header = inst;
    header.location = location;
    return added_plainly(inst.op, code_.add(header, inst.operands(), inst.literals(), map));
  }
  Value extract(Value composite, uint32_t index);
  /// A base pointer and its indices. Those into structs are constants.
  Value access_chain(Values operands, Flags flags = Flags::None);
  Value logical_not(Value condition) { return emit(Op::LogicalNot, type_of(condition), {condition}); }
  /// Gives a phi that has no name the name of `like`. In a traced module, any such value and those it is a copy of.
  void name_like(Value value, const Inst& like);
  /// Gives a construct's header the current location.
  void relocate(Label label) { code_[constructs_[label].header].location = location; }
  /// Gives one of loop_parameters() the name and precision of `like`.
  void describe_parameter(Value parameter, const Inst& like);

  // Control flow. Each region must end in a terminator before the next begin_else(), begin_case() or end(). The
  // values that these return stay valid until the next of them. `hints` are SPIR-V's control mask and its parameters.

  /// False after a terminator, and after a construct that nothing exits. Nothing may be emitted then.
  bool reachable() const { return reachable_; }
  Label begin_scope();
  Label begin_if(Value condition, Words hints = {});
  void begin_else();
  Label begin_switch(Value selector, Words hints = {});
  /// `literals` as in a Case. Returns the values that are `from_head`, merged with those of a fallthrough().
  Values begin_case(Words literals, Values from_head = {}, Originals originals = {});
  /// `carried` must have every cell whose value the loop changes and a later iteration may read.
  Label begin_loop(Values initial, List<Cell> carried = {}, Words hints = {});
  /// The phis for `initial` of the loop that was just begun.
  Values loop_parameters() const { return results_; }
  /// Every exit to one label carries values of the same types.
  void exit(Label target, Values results = {});
  /// Only directly in the loop's own region.
  void repeat(Values next);
  /// Only directly in a case's own region.
  void fallthrough(Values to_next = {});
  /// Returns what the exits carried, merged. A Scope that needs no marker, and a Loop that never repeats, are
  /// dissolved.
  Values end(Originals originals = {});
  /// What a Boolean must be here, by the Ifs that lead here.
  std::optional<bool> known(Value condition) const;

  // Cells. get() gives Undef before a set().

  Cell add_cell(Cells::Traits traits) { return cells_.add(traits); }
  Value get(Cell cell);
  void set(Cell cell, Value value) {
    if (module_.is_traced) name_like(value, {.notes = cells_.traits(cell).name});
    cells_.set(cell, value);
  }
  void release(Cell cell) { cells_.release(cell); }

 private:
  struct CellWrite {
    Cell cell;
    uint32_t edge;
    Value value;
  };
  /// The edges into one join.
  struct Edges {
    uint32_t count = 0;
    std::vector<Value> values;  // edge by edge
    std::vector<CellWrite> writes;

    void clear() {
      count = 0;
      values.clear();
      writes.clear();
    }
  };
  struct Construct {
    Value header, middle;  // `middle` is an If's Else
    Cells::Mark cells_mark;
    size_t values_mark, facts_mark;
    Edges exits, fallthrough;
    Value last_exit;
    std::vector<Cell> carried;
    bool repeats;
  };
  struct Fact {
    Value condition;
    bool holds;
  };

  Value add(const Expression& expression, Note notes);
  /// Takes note of an instruction that was added as it is.
  Value added_plainly(Op op, Value added) {
    TEPUI_ASSERT(reachable_);
    if (is(op, Trait::Effect)) lanes_changed_ = added;
    reachable_ = !is(op, Trait::Terminator);
    return added;
  }
  Value emit_reusable(const Expression& expression, Note notes);
  Value find_or_add(const Expression& expression, Note notes);
  Value stand_in(Value value, Note notes);
  Value append(Op op, Values operands, Words literals, Value link);
  Label begin(Op op, Values operands, Words hints);
  Construct& innermost() { return constructs_[Label(depth_ - 1)]; }
  void leave_region();
  void record(Edges& edges, Cells::Mark since, Values values);
  // `condition` is given if it holds on the first of two edges and not on the second.
  void join(Edges& edges, Value header, Value condition, Originals originals);
  Value merge(Values incoming, Value header, Value condition, const Cells::Traits& traits);
  void turn_into_scope(Construct& loop);
  bool dissolve(Construct& scope);
  void learn(Value condition, bool holds);

  Module& module_;
  Mode mode_;
  Code code_;
  ValueTable values_;
  Cells cells_;
  Table<Label, Construct> constructs_;  // those past `depth_` keep their storage for reuse
  size_t depth_ = 0;
  std::vector<Value> results_, scratch_;
  std::vector<Fact> facts_;
  Value lanes_changed_ = Value::local(0);  // convergent values before this are out of date
  bool reachable_ = true;
  bool has_dissolved_ = false;  // which leaves a Nop
  uint32_t nesting_ = 0;        // of simplifications
};

}  // namespace tepui::ir
