// Copies a vertex, geometry or fragment shader into the body of a compute shader. Its inputs and outputs become local
// variables, which the code around it fills and reads. Needs a flat module.
#pragma once

#include "cpu/fixed_function/passes.hpp"

namespace tepui::cpu::stages {

/// The variables of this storage class that the code uses. An output with an initializer counts too.
std::vector<ir::Value> stage_variables(const ir::Module& module, spv::StorageClass storage);
/// The literals of an execution mode, after its own.
std::optional<ir::Words> execution_mode(const ir::Module& module, spv::ExecutionMode mode);
/// Whether it writes memory that outlasts it.
bool has_side_effects(const ir::Module& module);

/// A loop over the waves that `count` lanes fill. There is at least one lane.
void for_each_wave(Scalar count, const std::function<void(Scalar wave)>& body);

class StageShader {
 public:
  /// Returns whether it has dealt with the instruction.
  using Special = std::function<bool(ir::Value at, const ir::Inst& inst)>;

  /// Checked code notes who each lane is, for the message about a fault.
  explicit StageShader(Context& context, bool is_checked = false);

  Context& context() const { return context_; }
  const std::vector<ir::Value>& inputs() const { return inputs_; }
  const std::vector<ir::Value>& outputs() const { return outputs_; }

  ir::Value add_local(ir::Value initial);
  /// An input that is given nothing stays as it is, for the target to supply or refuse.
  void give_input(ir::Value variable, ir::Value contents) { replace(variable, add_local(contents)); }
  void replace(ir::Value variable, ir::Value local) { locals_[variable] = local; }
  /// Three words that tell this invocation from the others of its draw. What is printed is ordered by them, the last
  /// first. A helper is not held to the checks.
  void identify(const Vector& id, Scalar is_helper = {});
  void open_outputs();
  ir::Value contents_of(ir::Value variable) { return context_.load(locals_.at(variable)); }

  /// Once only. Runs it in the lanes where the condition holds. What follows is reachable even if it never ends.
  void copy_body_if(Scalar condition, const Special& special = {});
  /// Within the body: ends the invocation.
  void leave() { context_.builder.exit(body_); }
  ir::Value map(ir::Value old) const;

  /// Ends the rewrite, and makes the entry point a compute shader's.
  void finish(uint32_t invocations);

  /// A word of one of the reserved buffers.
  Scalar read(uint32_t binding, Scalar index);
  /// The word at this offset in bytes of the stage's parameters.
  Scalar parameter(size_t offset);
  /// For a buffer that the stage also writes.
  ir::Value pointer(uint32_t binding, Scalar index);

 private:
  ir::Value copy(const ir::Inst& inst);

  Context& context_;
  const bool is_checked_;
  const std::vector<ir::Value> inputs_, outputs_;
  std::map<ir::Value, ir::Value> locals_;
  ir::Label body_;
  std::vector<ir::Value> operands_;
};

}  // namespace tepui::cpu::stages
