// Puts a test before each access of wave code. An invocation that fails one records a Fault (faults.hpp) unless another
// has already, sets the flag that stops the dispatch, and ends without making the access.
//
// In a stage of a draw, helper lanes and the buffers of the stage itself are only robust. A helper's device address is
// checked all the same, since nothing else would keep it from crashing.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cpu/faults.hpp"
#include "graphics/reserved_bindings.hpp"
#include "wave/lowering.hpp"

namespace tepui::cpu {

class AccessChecks final : public wave::AccessEmitter {
 public:
  explicit AccessChecks(wave::Context& context) : context_(context) {}

  /// Call it before any code is lowered.
  void start(wave::ControlFlow& control_flow);
  /// Call it before each instruction of the source. It checks the index into an array of descriptors.
  void before(ir::Value at);

  wave::Scalar emit(const wave::Pointer& pointer, const wave::MemoryOperation& operation) override;

  std::vector<CheckedSite> take_sites() { return std::move(sites_); }

 private:
  using Scalar = wave::Scalar;

  wave::Pointer add_buffer(graphics::ReservedBinding binding);
  std::string name_behind(ir::Value pointer) const;
  /// The entry of the buffer table, if the code has that buffer.
  std::optional<uint32_t> entry_of(graphics::ReservedBinding binding) const;
  bool is_of_stage(ir::Value pointer) const;
  bool is_outside_image(const wave::Pointer& pointer) const;
  Scalar is_addressed(Scalar high, Scalar low, uint32_t bytes);
  void check(const wave::Pointer& pointer, const wave::MemoryOperation& operation);
  void fail_unless(Scalar holds, CheckedSite::Kind kind, std::string action, Scalar value, Scalar limit);

  wave::Context& context_;
  wave::ControlFlow* control_flow_ = nullptr;
  wave::Pointer fault_, stop_, ranges_;
  ir::Value at_;  ///< The instruction of the source that is being lowered. None while variables are set up.
  std::vector<CheckedSite> sites_;
};

}  // namespace tepui::cpu
