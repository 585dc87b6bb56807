#include "cpu/stages/depth_stencil.hpp"

namespace tepui::cpu::stages {
namespace {

using graphics::Compare;
using graphics::StencilOp;

constexpr uint32_t kStencilMask = 0xff;

bool tests_depth(const graphics::PixelState& state) { return state.depth_format && state.tests_depth; }

/// For words, and for floats that are no NaNs.
Scalar compare(Compare how, Scalar given, Scalar stored) {
  switch (how) {
    case Compare::Never: return given.scalars().truth(false);
    case Compare::Less: return given < stored;
    case Compare::Equal: return equal(given, stored);
    case Compare::LessOrEqual: return ~(given > stored);
    case Compare::Greater: return given > stored;
    case Compare::NotEqual: return ~equal(given, stored);
    case Compare::GreaterOrEqual: return ~(given < stored);
    case Compare::Always: break;
  }
  return given.scalars().truth(true);
}

/// A depth as a float that orders as the attachment's values do: for a normalized format, its whole number of steps.
class DepthFormat {
 public:
  explicit DepthFormat(graphics::TexelFormat format) : bits_(layout_of(format).bits[0]) {}

  Scalar from_depth(Scalar depth) const {
    const wave::PreciseScope precise(depth.scalars());
    return is_float() ? depth : apply(ir::Op::RoundEven, depth * largest());
  }
  Scalar from_stored(Scalar word) const { return is_float() ? as_float(word) : to_float(word & largest()); }
  Scalar to_stored(Scalar value) const { return is_float() ? as_word(value) : to_word(value); }

 private:
  bool is_float() const { return bits_ == 32; }
  double largest() const { return (1U << bits_) - 1; }

  uint32_t bits_;
};

Scalar apply_stencil_op(StencilOp op, Scalar stored, Scalar reference) {
  switch (op) {
    case StencilOp::Keep: return stored;
    case StencilOp::Zero: return stored.like(0);
    case StencilOp::Replace: return reference;
    case StencilOp::IncrementAndClamp: return min(stored + 1, kStencilMask);
    case StencilOp::DecrementAndClamp: return max(stored, 1) - 1;
    case StencilOp::Invert: return ~stored;
    case StencilOp::IncrementAndWrap: return stored + 1;
    case StencilOp::DecrementAndWrap: break;
  }
  return stored - 1;
}

bool keeps_on_failure(const graphics::StencilFace& face) {
  return face.on_fail == StencilOp::Keep && face.on_depth_fail == StencilOp::Keep;
}

/// Returns whether the sample passes the stencil test.
Scalar update_stencil(const BlockMemory& memory, const graphics::PixelState& state, const TestedSample& sample,
                      Scalar passes_depth) {
  const auto value = [&](size_t offset) {
    const auto of_face = [&](size_t face) {
      return memory.shader().parameter(offsetof(FragmentParameters, values) + face + offset);
    };
    const Scalar front = of_face(offsetof(graphics::PixelValues, front));
    return select(sample.is_front, front, of_face(offsetof(graphics::PixelValues, back))) & kStencilMask;
  };
  const auto by_face = [&](const auto& formula) {
    const Scalar front = formula(state.front);
    return select(sample.is_front, front, formula(state.back));
  };
  const TileWord at = {.attachment = kStencilAttachment, .sample = sample.index};
  const Scalar stored = memory.load(at);
  const Scalar reference = sample.stencil_reference ? sample.stencil_reference & kStencilMask
                                                    : value(offsetof(graphics::StencilValues, reference));
  const Scalar compared = value(offsetof(graphics::StencilValues, compare_mask));
  const Scalar passes = by_face([&](const graphics::StencilFace& face) {
    return compare(face.compare, reference & compared, stored & compared);
  });

  const auto always_keeps = [](const graphics::StencilFace& face) {
    return keeps_on_failure(face) && face.on_pass == StencilOp::Keep;
  };
  if (always_keeps(state.front) && always_keeps(state.back)) return passes;
  const Scalar updated = by_face([&](const graphics::StencilFace& face) {
    const Scalar on_pass = apply_stencil_op(face.on_pass, stored, reference);
    const Scalar if_stencil_passes =
        select(passes_depth, on_pass, apply_stencil_op(face.on_depth_fail, stored, reference));
    return select(passes, if_stencil_passes, apply_stencil_op(face.on_fail, stored, reference));
  });
  memory.store_where(sample.is_covered, at,
                     stored ^ ((stored ^ updated) & value(offsetof(graphics::StencilValues, write_mask))));
  return passes;
}

Scalar stored_depth(const BlockMemory& memory, const graphics::PixelState& state, const TestedSample& sample) {
  return DepthFormat(*state.depth_format)
      .from_stored(memory.load({.attachment = kDepthAttachment, .sample = sample.index}));
}

Scalar is_within_depth_bounds(const BlockMemory& memory, const graphics::PixelState& state,
                              const TestedSample& sample) {
  const auto bound = [&](size_t offset) {
    return DepthFormat(*state.depth_format)
        .from_depth(as_float(memory.shader().parameter(offsetof(FragmentParameters, values) + offset)));
  };
  const Scalar stored = stored_depth(memory, state, sample);
  const Scalar is_too_low = stored < bound(offsetof(graphics::PixelValues, min_depth_bound));
  return ~(is_too_low | (stored > bound(offsetof(graphics::PixelValues, max_depth_bound))));
}

}  // namespace

bool has_tests(const graphics::PixelState& state) {
  return tests_depth(state) || state.tests_stencil || (state.depth_format && state.tests_depth_bounds);
}

bool depth_failure_has_no_effect(const graphics::PixelState& state) {
  return !state.tests_stencil || (keeps_on_failure(state.front) && keeps_on_failure(state.back));
}

Scalar passes_depth_test(const BlockMemory& memory, const graphics::PixelState& state, const TestedSample& sample) {
  if (!tests_depth(state)) return sample.is_covered;
  const Scalar given = DepthFormat(*state.depth_format).from_depth(sample.depth);
  return sample.is_covered & compare(state.depth_compare, given, stored_depth(memory, state, sample));
}

Scalar test_and_write(const BlockMemory& memory, const graphics::PixelState& state, const TestedSample& given) {
  TestedSample sample = given;
  if (state.depth_format && state.tests_depth_bounds)
    sample.is_covered = sample.is_covered & is_within_depth_bounds(memory, state, sample);
  Scalar passes = passes_depth_test(memory, state, sample);
  if (state.tests_stencil) passes = passes & update_stencil(memory, state, sample, passes);
  if (tests_depth(state) && state.writes_depth) {
    const DepthFormat format(*state.depth_format);
    memory.store_where(passes, {.attachment = kDepthAttachment, .sample = sample.index},
                       format.to_stored(format.from_depth(sample.depth)));
  }
  return passes;
}

}  // namespace tepui::cpu::stages
