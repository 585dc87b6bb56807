// The wave code that a CPU target selects instructions for, and what is known about each of its values.
#pragma once

#include <optional>
#include <vector>

#include "analyses/divergence.hpp"
#include "analyses/upper_bounds.hpp"
#include "wave/interface.hpp"

namespace tepui::cpu {

class WaveFacts {
 public:
  WaveFacts(const ir::Module& module, const wave::Interface& interface);

  const ir::Module& module() const { return module_; }
  const ir::Code& code() const { return code_; }
  const wave::Interface& interface() const { return interface_; }
  const analyses::Divergence& divergence() const { return divergence_; }

  const ir::Inst& definition(ir::Value value) const { return value.is_local() ? code_[value] : module_[value]; }
  ir::Shape shape_of(ir::Value value) const { return module_.shape(definition(value).type); }
  bool is_double(ir::Value value) const { return shape_of(value).bits == 64; }
  /// The bits of a constant word or Boolean. True is all ones, and an undefined value is zero.
  std::optional<uint32_t> literal(ir::Value value) const {
    if (value.is_local()) return std::nullopt;
    const auto bits = static_cast<uint32_t>(module_.scalar_bits(value).value_or(0));
    return shape_of(value).kind == ir::Kind::Bool ? -bits : bits;
  }
  uint32_t upper_bound(ir::Value value) { return bounds_.of(value); }

  bool is_uniform(ir::Value value) const { return divergence_[value].is_uniform(); }
  /// Whether it is an integer or a Boolean whose lane 0 gives all the other lanes, so a general register can hold it.
  bool has_scalar(ir::Value value) const {
    return !divergence_[value].varying && shape_of(value).kind != ir::Kind::Float;
  }

  bool is_zero_in_first_lane(ir::Value value) const { return has_scalar(value) && divergence_[value].zeros == 32; }

  bool is_used(ir::Value local) const { return uses_[local.index()] != Uses::None; }
  bool is_used_once(ir::Value local) const { return uses_[local.index()] == Uses::One; }

 private:
  enum class Uses : uint8_t { None, One, Several };

  const ir::Module& module_;
  const ir::Code& code_;
  const wave::Interface& interface_;
  const analyses::Divergence divergence_;
  analyses::UpperBounds bounds_;
  std::vector<Uses> uses_;
};

}  // namespace tepui::cpu
