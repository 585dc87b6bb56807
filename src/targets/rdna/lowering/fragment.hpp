// The fragment stage: derivatives, discards, helper lanes and exports. Its inputs are in inputs.hpp.
//
// Outputs stay in registers, and are exported once after the last return. A shader with derivatives runs in whole quads
// from start to end. Legalization has kept its helper lanes from writing memory.
#pragma once

#include "targets/rdna/lowering/inputs.hpp"
#include "targets/rdna/lowering/variables.hpp"
#include "wave/lowering.hpp"

namespace tepui::rdna::lowering {

class FragmentStage {
 public:
  /// It fills in the shader's `needs_whole_quads` and `attributes`.
  FragmentStage(wave::Context& context, wave::Lowering& common, RegisterVariables& registers, Shader& shader);

  /// Gives none for a variable that is no input or output, and for a built-in that compute shaders have too.
  std::optional<Pointer> declare(const ir::Inst& variable);
  /// Gives none for an instruction that other stages have too.
  std::optional<Parts> lower(const ir::Inst& inst);
  /// Lowers a Kill or a TerminateInvocation.
  void discard();
  /// Appends the stage's own cells that are written in the loop whose header is `loop`.
  void append_written_cells(ir::Value loop, std::vector<ir::Cell>& cells) const;
  void export_outputs();

 private:
  /// Whether each lane is a helper. It is also the variable HelperInvocation.
  class HelperLanes final : public wave::TargetVariable {
   public:
    HelperLanes(wave::Context& context, bool runs_whole_quads);

    bool runs_whole_quads() const { return runs_whole_quads_; }
    ir::Cell cell() const { return is_kept_; }
    void demote() { context_.builder.set(is_kept_, context_.scalars.truth(false).value()); }
    Scalar is_helper();
    Parts load(const Pointer& /*pointer*/) override { return context_.values.list({is_helper()}); }

   private:
    wave::Context& context_;
    bool runs_whole_quads_;
    ir::Cell is_kept_;  ///< The pixel has been neither discarded nor demoted.
  };
  struct Output {
    const RegisterVariable* variable;
    std::vector<VaryingWord> words;  ///< They say where each cell of the variable is exported to.
  };

  Pointer declare_output(const ir::Inst& variable);

  wave::Context& context_;
  wave::Lowering& common_;
  RegisterVariables& registers_;
  FragmentInputs inputs_;
  HelperLanes helpers_;
  std::vector<Output> outputs_;
};

}  // namespace tepui::rdna::lowering
