// Keeps small private variables and a fragment shader's outputs in registers. Each word is a cell of the builder, and
// an index that is not constant becomes a select for each word that it may mean.
#pragma once

#include <deque>
#include <functional>
#include <set>

#include "targets/rdna/lowering/emit.hpp"

namespace tepui::rdna::lowering {

/// Loads the pointee out of a variable of `word_count` words, where `read` gives any one of those.
Parts select_words(wave::ValueMap& values, const Pointer& pointer, size_t word_count,
                   const std::function<Scalar(uint32_t word)>& read);

class RegisterVariable final : public wave::TargetVariable {
 public:
  RegisterVariable(wave::Context& context, const ir::Inst& declaration, size_t number);

  Parts load(const Pointer& pointer) override;
  void store(const Pointer& pointer, Parts value) override;

  const std::vector<ir::Cell>& cells() const { return cells_; }
  /// How many variables were put in registers before it.
  size_t number() const { return number_; }

 private:
  wave::Context& context_;
  std::vector<ir::Cell> cells_;
  size_t number_;
};

class RegisterVariables {
 public:
  explicit RegisterVariables(wave::Context& context) : context_(context) {}

  /// Puts a variable in registers, whatever its size, and stores its initializer.
  RegisterVariable& add(const ir::Inst& declaration);
  /// Does the same for a private variable that is small enough and finds room. It gives none for any other variable.
  std::optional<Pointer> try_declare(ir::Value variable);
  /// Decides which local variables find no room. It is called once, after the globals have been declared.
  void ration();
  /// Appends the cells of the variables that are written in the loop whose header is `loop`.
  void append_written_cells(ir::Value loop, std::vector<ir::Cell>& cells) const;

 private:
  const RegisterVariable* variable_written_by(const ir::Inst& inst) const;

  wave::Context& context_;
  std::deque<RegisterVariable> variables_;  ///< Pointers refer to these, so they must not move.
  uint32_t private_words_ = 0;              ///< The words of the private variables that are in registers.
  std::set<ir::Value> crowded_out_;         ///< The small local variables that go to scratch.
};

}  // namespace tepui::rdna::lowering
