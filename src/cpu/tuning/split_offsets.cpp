// Moves the constant part of each access's offset into its displacement. The copies of an unrolled body then share
// their address arithmetic, and accesses that lie side by side can be seen to:
//
//   ((x + 64) >> 5) * 18     becomes     (x >> 5) * 18,  with a displacement of 36
//
// Linear, since an offset is taken apart into a bounded number of operations.
#include <algorithm>
#include <bit>

#include "analyses/loops.hpp"
#include "analyses/word_ranges.hpp"
#include "cpu/tuning/tune.hpp"
#include "ir/rewriter.hpp"
#include "ir/wave.hpp"
#include "wave/scalars.hpp"

namespace tepui::cpu {
namespace {

using ir::Op;
using ir::Value;

/// An expression that shares its operands could be rebuilt exponentially often.
constexpr uint32_t kMostRebuiltOperations = 24;

bool is_memory_access(Op op) {
  return op == Op::WaveLoad || op == Op::WaveLoadConstant || op == Op::WaveLoadPrivate || op == Op::WaveStore ||
         op == Op::WaveAtomic;
}

class OffsetSplitter {
 public:
  OffsetSplitter(ir::Module& module, const ir::Code& code)
      : module_(module),
        code_(code),
        ranges_(module, code, analyses::Loops(module, code)),
        splits_(code.size()),
        builder_(module, ir::Builder::Mode::Simplify, code.size()),
        rewriter_(code, builder_),
        scalars_(builder_) {}

  /// Returns whether any offset has a constant part.
  bool find_constants() {
    bool has_any = false;
    for (const Value at : code_.positions()) {
      const ir::Inst& inst = code_[at];
      if (is_memory_access(inst.op)) {
        const Value offset = ir::Access(inst).offset;
        has_any |= offset.is_local() && split_of(offset).operations != 0;
      } else if (const Split split = derive(at); split.operations <= kMostRebuiltOperations) {
        splits_[at.index()] = split;
      }
    }
    return has_any;
  }

  ir::Code rewrite() {
    constexpr size_t kOffsetOperand = 1, kDisplacementLiteral = 1;
    while (const Value at = rewriter_.next()) {
      const ir::Inst& inst = code_[at];
      if (!is_memory_access(inst.op) || !inst.operand(kOffsetOperand).is_local()) {
        rewriter_.copy(at);
        continue;
      }
      const Value offset = inst.operand(kOffsetOperand), rest = rest_of(offset).value();
      FixedVector<Value, 4> operands(rewriter_.map(inst.operands()));
      FixedVector<uint32_t, 5> literals(inst.literals());
      operands[kOffsetOperand] = rest;
      literals[kDisplacementLiteral] += split_of(offset).constant;
      rewriter_.bind(at, builder_.emit({inst.op, inst.type, operands, literals, inst.flags}, inst.notes));
    }
    return builder_.finish();
  }

 private:
  /// A word is its rest_of() plus this constant, modulo 2^32.
  struct Split {
    uint32_t constant = 0;
    uint32_t operations = 0;  ///< How many it takes to make the rest. With none, the rest is the word itself.
  };

  std::optional<uint32_t> literal(Value value) const {
    const std::optional<uint64_t> bits = module_.scalar_bits(value);
    return bits ? std::optional(static_cast<uint32_t>(*bits)) : std::nullopt;
  }

  Split split_of(Value value) const {
    if (value.is_local()) return splits_[value.index()];
    return {.constant = literal(value).value_or(0), .operations = literal(value) ? 1U : 0U};
  }

  /// For an instruction that shifts or masks by a constant, the part of its first operand's constant that stays inside.
  uint32_t kept_inside(const ir::Inst& inst) const {
    const uint32_t constant = split_of(inst.operand(0)).constant, right = *literal(inst.operand(1));
    if (inst.op != Op::BitwiseAnd) return constant & ((1U << right) - 1);
    return constant & (is_low_mask(right) ? right : ~right);
  }

  static bool is_low_mask(uint32_t mask) { return (mask & (mask + 1)) == 0; }

  Split derive(Value at) {
    const ir::Inst& inst = code_[at];
    if (inst.operand_count != 2 || !is(inst.op, ir::Trait::Elementwise)) return {};
    const Split a = split_of(inst.operand(0)), b = split_of(inst.operand(1));
    if (inst.op == Op::IAdd || inst.op == Op::ISub) {
      if (a.operations + b.operations == 0) return {};
      return {.constant = inst.op == Op::IAdd ? a.constant + b.constant : a.constant - b.constant,
              .operations = a.operations + b.operations + 1};
    }
    const std::optional<uint32_t> right = literal(inst.operand(1));
    if (!right || a.operations == 0) return {};
    const auto with = [&](uint32_t constant) { return Split{.constant = constant, .operations = a.operations + 1}; };
    switch (inst.op) {
      case Op::IMul: return with(a.constant * *right);
      case Op::ShiftLeftLogical: return *right < 32 ? with(a.constant << *right) : Split();
      case Op::BitwiseAnd:
        if (is_low_mask(*right)) return with(0);
        return is_low_mask(~*right) ? with(a.constant & *right) : Split();
      case Op::ShiftRightLogical: {
        const bool taking_it_off_wraps = ranges_.of(inst.operand(0), at).as_unsigned().low < a.constant;
        return *right < 32 && !taking_it_off_wraps ? with(a.constant >> *right) : Split();
      }
      default: return {};
    }
  }

  wave::Scalar rest_of(Value value) {
    if (literal(value)) return scalars_.word(0);
    if (split_of(value).operations == 0) return {scalars_, rewriter_.map(value)};
    const ir::Inst& inst = code_[value];
    const wave::Scalar left = rest_of(inst.operand(0));
    if (inst.op == Op::IAdd || inst.op == Op::ISub) return apply(inst.op, left, rest_of(inst.operand(1)));
    const bool is_linear = inst.op == Op::IMul || inst.op == Op::ShiftLeftLogical;
    return apply(inst.op, is_linear ? left : left + kept_inside(inst), *literal(inst.operand(1)));
  }

  ir::Module& module_;
  const ir::Code& code_;
  analyses::WordRanges ranges_;
  std::vector<Split> splits_;
  ir::Builder builder_;
  ir::Rewriter rewriter_;
  wave::Scalars scalars_;
};

}  // namespace

bool split_offsets(ir::Module& module, ir::Code& code) {
  OffsetSplitter splitter(module, code);
  if (!splitter.find_constants()) return false;
  code = splitter.rewrite();
  return true;
}

}  // namespace tepui::cpu
