// What only a fragment shader can do, as compute code in which every four lanes are a 2x2 quad. Derivatives become
// quad operations. A demoted lane is a helper: it goes on computing, but writes nothing that others can see. A
// discarded lane stops. legalize::guard_helper_writes() must have run.
#pragma once

#include "cpu/stages/stage_shader.hpp"

namespace tepui::cpu::stages {

/// How far apart the lanes of neighbouring pixels are.
enum class Axis : uint8_t { X = 1, Y = 2 };

class FragmentBody {
 public:
  FragmentBody(StageShader& shader, Scalar lane, Scalar starts_as_helper);

  /// `interpolate` gives the result of an InterpolateAt instruction.
  void copy(const std::function<ir::Value(const ir::Inst&)>& interpolate);

  /// After the body: whether the lane was a helper, or has been discarded.
  Scalar is_helper() { return context_.scalar(context_.load(helper_)); }
  Scalar difference(Scalar x, Axis axis, bool is_fine = true);

 private:
  ir::Value differentiate(const ir::Inst& inst);

  StageShader& shader_;
  Context& context_;
  Scalar lane_;
  ir::Value helper_;
};

/// Whether the shader may discard or demote a lane.
bool may_discard(const ir::Module& module);

}  // namespace tepui::cpu::stages
