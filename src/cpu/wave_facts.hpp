// The wave code that a CPU target selects instructions for, and what is known about each of its values.
#pragma once

#include <optional>
#include <vector>

#include "analyses/divergence.hpp"
#include "analyses/word_ranges.hpp"
#include "wave/interface.hpp"

namespace tepui::cpu {

/// The first `count` lanes where `index` is 0 in lane 0, and no lane elsewhere.
struct FirstLanes {
  ir::Value index;
  uint32_t count = 0;
};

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
  /// What the word can be in any lane, read as unsigned, where the instruction at `user` takes it.
  analyses::Interval range_of(ir::Value value, ir::Value user) { return ranges_.of(value, user).as_unsigned(); }

  bool is_uniform(ir::Value value) const { return divergence_[value].is_uniform(); }
  /// Whether it is an integer or a Boolean whose lane 0 gives all the other lanes, so a general register can hold it.
  bool has_scalar(ir::Value value) const {
    return !divergence_[value].varying && shape_of(value).kind != ir::Kind::Float;
  }

  bool is_zero_in_first_lane(ir::Value value) const { return has_scalar(value) && divergence_[value].zeros == 32; }

  /// Whether the two words are known to be equal in every lane, though they may be spelled as `(a + b) * 4` and
  /// `a * 4 + b * 4`.
  bool are_equal(ir::Value a, ir::Value b) const;

  /// Those, if the condition is as `holds` says either in no lane or in just the first few, as with `lane < 4`.
  std::optional<FirstLanes> first_lanes_where(ir::Value condition, bool holds);

  bool is_used(ir::Value local) const { return is_used_[local.index()]; }

 private:
  const ir::Module& module_;
  const ir::Code& code_;
  const wave::Interface& interface_;
  analyses::WordRanges ranges_;
  const analyses::Divergence divergence_;
  std::vector<bool> is_used_;
};

}  // namespace tepui::cpu
