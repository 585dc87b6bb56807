// The form of an algebraic rule: a pattern of elementwise operations, and what to put in its place.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "ir/module.hpp"

namespace tepui::ir {

struct PatternNode {
  enum Role : uint8_t {
    Operation,  ///< `op` of the next `number` subtrees.
    Any,        ///< Variable `number`.
    Constant,   ///< Variable `number`, a constant that is the same in all components.
    Number,     ///< The constant `number`, as an integer, a float or a Boolean.
    Computed,   ///< In a replacement, what the rule's condition returned.
  };
  Role role = Any;
  int8_t number = 0;
  Op op = Op::Nop;
};

// A summary of some operands has a bit for each one's opcode, where a constant counts as Nop; one for each of the
// numbers that patterns name; one that says that the first two are the same; and one that is always set.
constexpr uint64_t opcode_bit(Op op) { return uint64_t{1} << static_cast<uint32_t>(op) % 58; }
constexpr uint64_t kAlwaysBit = uint64_t{1} << 58;
constexpr uint64_t number_bit(int number) { return uint64_t{1} << (59 + number - kLeastNumber); }
constexpr uint64_t kTwinsBit = uint64_t{1} << 63;

/// A tree in prefix order. The summary turns most rules away before any matching.
struct Pattern {
  std::array<PatternNode, 8> nodes{};
  uint8_t size = 0;
  uint64_t under_root = 0;  ///< The bits that the summary of the root's operands must have.
};

/// What a match found: the bits of the Constant variables, and the shapes of the root and its first operand.
struct Match {
  static constexpr size_t kVariables = 5;
  std::array<Value, kVariables> values;
  std::array<uint64_t, kVariables> bits;
  Shape result, shape;
  bool is_relaxed = false;  ///< The replacement may be computed in 16 bits, so its constants must work there too.
};

struct Rule {
  /// A Fast rule holds only if there are no infinities, NaNs or signed zeros, or if rounding may change.
  enum Floats : uint8_t { Exact, Fast };

  Pattern from, to;
  Floats floats = Exact;
  /// If there is one, it must return a value.
  std::optional<uint64_t> (*condition)(const Match&) = nullptr;
};

std::span<const Rule> all_rules();
/// Those whose pattern has `op` at its root.
std::span<const Rule> rules_for(Op op);
/// None of those can match unless the summary of the operands has one of these bits.
uint64_t telling_bits(Op op);

}  // namespace tepui::ir
