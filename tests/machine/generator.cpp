#include "generator.hpp"

#include <algorithm>
#include <random>
#include <utility>

namespace tepui::machine {
namespace {

constexpr Opcode kOperation = Opcode::FirstTarget;
constexpr uint32_t kDeepestNest = 4;

class Generator {
 public:
  Generator(uint32_t seed, const GeneratorOptions& options)
      : random_(seed), options_(options), left_(options.statements) {}

  Function run() {
    function_.start_block(function_.add_block());
    for (const uint8_t bank : {kScalarBank, kVectorBank}) {
      for (uint8_t size = 1, largest = options_.tuples ? 4 : 1; size <= largest; ++size)
        for (uint32_t i = 0; i < 2; ++i) visible_.push_back(function_.add_constant(class_of(bank, size), random_()));
    }
    while (left_ > 0) statements(0);
    for (Value value : visible_)
      if (one_in(3)) function_.append(kOperation, {}, {value});
    return std::move(function_);
  }

 private:
  /// A way into a join, and the values that are visible along it.
  struct Arrival {
    Block block;
    std::vector<Value> visible;
  };

  uint32_t below(size_t limit) { return static_cast<uint32_t>(random_() % limit); }
  bool one_in(uint32_t odds) { return below(odds) == 0; }
  Block current() const { return function_.layout.back(); }
  RegisterClass class_of(Value value) const { return function_.values[value].register_class; }

  RegisterClass class_of(uint8_t bank, uint8_t size) {
    return {bank, size, static_cast<uint8_t>(size != 3 && !one_in(4) ? size : 1)};
  }
  uint8_t any_bank() { return one_in(2) ? kScalarBank : kVectorBank; }
  uint8_t any_size() { return static_cast<uint8_t>(options_.tuples && one_in(4) ? 2 + below(3) : 1); }

  /// Recent values are likelier.
  Value pick(const std::vector<Value>& from, uint8_t bank, uint8_t size) {
    while (true) {
      const Value value = from[from.size() - 1 - below(one_in(2) ? from.size() : std::min<size_t>(from.size(), 6))];
      if (class_of(value).bank == bank && class_of(value).size == size) return value;
    }
  }
  Value pick(uint8_t bank, uint8_t size) { return pick(visible_, bank, size); }

  void append(Opcode opcode, const std::vector<Operand>& definitions, const std::vector<Operand>& uses) {
    function_.append(opcode, definitions, uses);
    for (const Operand& definition : definitions) visible_.push_back(definition.value);
  }

  void operation() {
    const uint8_t bank = any_bank();
    std::vector<Operand> definitions, uses;
    if (!one_in(8)) definitions.emplace_back(function_.add_value(class_of(bank, any_size())));
    for (uint32_t i = below(4); i > 0; --i) {
      constexpr Constraint kLoose[] = {Constraint::Register, Constraint::Reused, Constraint::RegisterOrMemory,
                                       Constraint::ReusedOrMemory, Constraint::Anywhere};
      uses.emplace_back(pick(one_in(5) ? any_bank() : bank, uses.empty() ? any_size() : 1), kLoose[below(5)]);
    }
    if (options_.constraints) {
      if (!definitions.empty() && one_in(4))
        uses.emplace_back(pick(bank, class_of(definitions[0].value).size), Constraint::Tied);
      if (one_in(8)) definitions.emplace_back(function_.add_value({bank}), Constraint::EarlyClobber);
      if (one_in(10)) uses.push_back(Operand::fixed(pick(bank, 1), below(2)));
      if (one_in(10)) definitions.push_back(Operand::fixed(function_.add_value({bank}), below(2)));
    }
    append(kOperation, definitions, uses);
    if (options_.constraints && one_in(30))
      function_.instructions.back().clobbered_banks = static_cast<uint8_t>(1 + below(3));
  }

  void copy() {
    const uint8_t bank = any_bank(), size = options_.tuples ? static_cast<uint8_t>(1 + below(4)) : 1;
    const bool splits = one_in(2);
    std::vector<Operand> pieces;
    for (uint32_t left = size; left > 0; left -= class_of(pieces.back().value).size) {
      const auto piece = static_cast<uint8_t>(1 + below(left));
      pieces.emplace_back(splits ? function_.add_value(class_of(bank, piece)) : pick(bank, piece));
    }
    if (splits)
      append(pieces.size() == 1 ? Opcode::Copy : Opcode::Split, pieces, {pick(bank, size)});
    else if (one_in(10))
      append(Opcode::Undefined, {function_.add_value(class_of(bank, size))}, {});
    else
      append(Opcode::Collect, {function_.add_value(class_of(bank, size))}, pieces);
  }

  void branch() { function_.append(kOperation, {}, {pick(kScalarBank, 1)}).terminator = true; }

  Block start_block_after(Block predecessor, Edge::Kind kind = Edge::Both) {
    const Block block = function_.add_block();
    function_.add_edge(predecessor, block, kind);
    function_.start_block(block);
    return block;
  }

  void add_phis(uint8_t bank, const std::vector<Arrival>& arrivals) {
    for (uint32_t i = below(4); i > 0; --i) {
      const uint8_t size = any_size();
      std::vector<Operand> uses;
      for (const Arrival& arrival : arrivals)
        uses.emplace_back(one_in(12) ? Value() : pick(arrival.visible, bank, size));
      append(Opcode::Phi, {function_.add_value(class_of(bank, size))}, uses);
    }
  }

  void join(const std::vector<Arrival>& arrivals) {
    const Block block = function_.add_block();
    for (const Arrival& arrival : arrivals) function_.add_edge(arrival.block, block);
    function_.start_block(block);
    for (const uint8_t bank : {kScalarBank, kVectorBank}) add_phis(bank, arrivals);
  }

  void uniform_branch(uint32_t depth) {
    branch();
    const Arrival head{current(), visible_};
    std::vector<Arrival> arrivals;
    for (uint32_t i = one_in(5) ? 3 : 2; i > 0; --i) {
      function_.blocks[start_block_after(head.block)].rare = one_in(8);
      statements(depth + 1);
      const bool breaks = breaks_ && !arrivals.empty() && one_in(3);
      (breaks ? *breaks_ : arrivals).push_back({current(), std::exchange(visible_, head.visible)});
    }
    join(arrivals);
  }

  /// Logically a diamond. Linearly the second arm follows the first.
  void divergent_branch(uint32_t depth) {
    std::vector<Arrival>* const breaks = std::exchange(breaks_, nullptr);
    const Arrival head{current(), visible_};
    start_block_after(head.block);
    statements(depth + 1);
    const Arrival first{current(), std::exchange(visible_, head.visible)};
    function_.add_edge(first.block, start_block_after(head.block, Edge::Logical), Edge::Linear);
    statements(depth + 1);
    const Arrival second{current(), std::exchange(visible_, head.visible)};
    const Block block = function_.add_block();
    function_.add_edge(first.block, block, Edge::Logical);
    function_.add_edge(second.block, block);
    function_.start_block(block);
    add_phis(kVectorBank, {first, second});
    for (Value value : first.visible)
      if (class_of(value).bank == kScalarBank && one_in(2) && std::ranges::count(visible_, value) == 0)
        visible_.push_back(value);
    breaks_ = breaks;
  }

  void loop(uint32_t depth) {
    const Arrival entry{current(), visible_};
    const Block header = start_block_after(entry.block);
    for (const uint8_t bank : {kScalarBank, kVectorBank}) add_phis(bank, {entry, entry});
    const BlockInfo phis = function_.blocks[header];
    const std::vector<Value> at_header = visible_;

    std::vector<Arrival> exits;
    std::vector<Arrival>* const outer = std::exchange(breaks_, &exits);
    statements(depth + 1);
    breaks_ = outer;
    branch();
    const Block last = current();
    function_.add_edge(start_block_after(last), header);
    for (uint32_t i = phis.begin; i < phis.end; ++i) {
      const Instruction& phi = function_.instructions[i];
      const RegisterClass of = class_of(function_.definitions(phi)[0].value);
      function_.uses(phi)[1] = pick(one_in(3) ? at_header : visible_, of.bank, of.size);
    }
    exits.push_back({start_block_after(last), visible_});
    if (exits.size() > 1) visible_ = at_header;
    join(exits);
  }

  void statements(uint32_t depth) {
    for (uint32_t count = below(10); count > 0 && left_ > 0; --count) {
      --left_;
      const uint32_t choice = below(depth < kDeepestNest ? 20 : 16);
      if (choice < 13)
        operation();
      else if (choice < 16)
        copy();
      else if (choice < 18)
        uniform_branch(depth);
      else if (choice < 19)
        divergent_branch(depth);
      else
        loop(depth);
    }
  }

  std::mt19937 random_;
  GeneratorOptions options_;
  uint32_t left_;
  Function function_;
  std::vector<Value> visible_;
  std::vector<Arrival>* breaks_ = nullptr;
};

}  // namespace

Function generate_function(uint32_t seed, const GeneratorOptions& options) { return Generator(seed, options).run(); }

}  // namespace tepui::machine
