// Value numbering that sees through signs: `b - a` becomes the negation of an earlier `a - b`, and so on through sums
// and products. A negation is a free modifier, and a double's arithmetic runs at a sixteenth of the rate, so it is done
// for doubles only. Zeros may change sign. In place, O(n log n).
#include <map>

#include "ir/effects.hpp"
#include "targets/rdna/lowering.hpp"

namespace tepui::rdna {
namespace {

using ir::Op;
using ir::Value;

/// A value less its sign: a constant's other bits, or the position of the first instruction that computes it.
using Magnitude = std::pair<bool, uint64_t>;

struct SignedTerm {
  Magnitude magnitude;
  bool negative = false;
};

/// `a * b + c` or `a * b - c`, with a <= b. A sum has 1 for a factor, and a product 0 for c.
using SignlessForm = std::tuple<Magnitude, Magnitude, Magnitude, bool>;

class NegationSharer {
 public:
  NegationSharer(const ir::Module& module, ir::Code& code)
      : module_(module), code_(code), limits_(code.visibility_limits()), terms_(code.size()) {}

  bool run() {
    for (const Value at : code_.positions()) {
      terms_[at.index()] = {{false, at.index()}};
      const ir::Inst& inst = code_[at];
      if (!inst.type || module_.shape(inst.type).bits != 64) continue;
      if (ir::float_mode_of(module_, inst) != ir::FloatMode::Fast) continue;
      const auto operand = [&](size_t index) { return term(inst.operand(index)); };
      if (inst.op == Op::FNegate) terms_[at.index()] = negated(operand(0));
      if (inst.op == Op::FMul) share(at, operand(0), operand(1), kZero);
      if (inst.op == Op::Fma) share(at, operand(0), operand(1), operand(2));
      if (inst.op != Op::FAdd && inst.op != Op::FSub) continue;
      SignedTerm a = operand(0), b = inst.op == Op::FSub ? negated(operand(1)) : operand(1);
      if (b.magnitude < a.magnitude) std::swap(a, b);
      share(at, a, kUnit, b);
    }
    return has_shared_;
  }

 private:
  static constexpr uint64_t kSign = uint64_t{1} << 63;
  static constexpr SignedTerm kZero = {{true, 0}}, kUnit = {{true, std::bit_cast<uint64_t>(1.0)}};

  static SignedTerm negated(SignedTerm term) { return {term.magnitude, !term.negative}; }

  SignedTerm term(Value value) const {
    if (value.is_local()) return terms_[value.index()];
    const std::optional<uint64_t> bits = module_.scalar_bits(value);
    return bits ? SignedTerm{{true, *bits & ~kSign}, *bits >= kSign} : SignedTerm{{false, value.bits()}};
  }

  void share(Value at, SignedTerm a, SignedTerm b, SignedTerm c) {
    const bool negative = a.negative != b.negative;
    const SignlessForm form = {std::min(a.magnitude, b.magnitude), std::max(a.magnitude, b.magnitude), c.magnitude,
                               c.magnitude != kZero.magnitude && c.negative != negative};
    Value& earlier = first_[form];
    if (!earlier || limits_[earlier.index()] <= at) earlier = at;
    terms_[at.index()] = {{false, earlier.index()}, negative};
    if (earlier == at) return;
    has_shared_ = true;
    code_[at].op = terms_[earlier.index()].negative == negative ? Op::CopyObject : Op::FNegate;
    code_[at].operand_count = 1;
    code_[at].operands()[0] = earlier;
  }

  const ir::Module& module_;
  ir::Code& code_;
  std::vector<Value> limits_;
  std::vector<SignedTerm> terms_;
  std::map<SignlessForm, Value> first_;
  bool has_shared_ = false;
};

}  // namespace

bool share_negations(const ir::Module& module, ir::Code& code) {
  return module.has_capability(spv::Capability::Float64) && NegationSharer(module, code).run();
}

}  // namespace tepui::rdna
