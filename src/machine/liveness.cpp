#include "machine/liveness.hpp"

#include <algorithm>
#include <utility>

#include "support/error.hpp"

namespace tepui::machine {

/// A dense bit set that is emptied and read in time proportional to what was put in it.
class Liveness::WorkingSet {
 public:
  explicit WorkingSet(size_t bit_count) : words_(bit_count / 64 + 1) {}

  bool contains(uint32_t bit) const { return (words_[bit / 64] >> bit % 64 & 1) != 0; }
  void insert(const Set& set) {
    for (const std::span<const Word> part : set)
      for (const Word& word : part) insert(word);
  }
  void insert(uint32_t first, uint32_t count) {
    for (uint32_t bit = first; bit < first + count; ++bit) insert({bit / 64, uint64_t{1} << bit % 64});
  }
  void erase(uint32_t first, uint32_t count) {
    for (uint32_t bit = first; bit < first + count; ++bit) words_[bit / 64] &= ~(uint64_t{1} << bit % 64);
  }

  /// Empties the set, visiting its non-zero words in ascending order.
  template <class Visit>
  void drain(Visit visit) {
    std::ranges::sort(touched_);
    for (uint32_t index : touched_)
      if (const uint64_t bits = std::exchange(words_[index], 0); bits != 0) visit(Word{index, bits});
    touched_.clear();
  }

 private:
  void insert(Word word) {
    if (words_[word.index] == 0) touched_.push_back(word.index);
    words_[word.index] |= word.bits;
  }

  std::vector<uint64_t> words_;
  std::vector<uint32_t> touched_;
};

Liveness::Liveness(BankView& view) : view_(view), cfg_(*view.cfg), nodes_(cfg_.size()) {
  index_definitions_and_uses();
  WorkingSet live(name_at_bit_.size());
  sweep_backward(live);
  for_each_live_in(0, [&](Name name) {
    throw InternalError(format("the definition of {} does not dominate its uses", view.to_string(name)));
  });
  extend_through_loops(live);
  mark_last_uses(view, live);
}

void Liveness::index_definitions_and_uses() {
  definitions_.resize(view_.names.size());
  for (uint32_t node = 0; node < cfg_.size(); ++node) {
    for (uint32_t step = view_.block_starts[node]; step < view_.end_step(node); ++step) {
      for (const StepOperand& definition : view_.definitions(view_.steps[step])) {
        if (definition.in_memory) continue;
        if (definitions_[definition.name].node != kNone || view_.names[definition.name].is_constant)
          throw InternalError(format("{} is defined twice", view_.to_string(definition.name)));
        definitions_[definition.name] = {node, step};
      }
    }
  }

  uses_ = Adjacency(view_.names.size(), [&](auto add) {
    for (uint32_t node = 0; node < cfg_.size(); ++node) {
      const uint32_t end = view_.end_step(node);
      for (uint32_t step = view_.block_starts[node]; step < end; ++step) {
        if (view_.steps[step].kind == Step::Kind::Phi) continue;
        for (const StepOperand& use : view_.uses(view_.steps[step]))
          if (!use.in_memory) add(use.name.index(), step);
      }
      view_.for_each_outgoing(node, [&](const StepOperand&, const StepOperand& use) {
        if (!use.in_memory) add(use.name.index(), end);
      });
    }
  });

  first_bit_.resize(view_.names.size(), kNone);
  for (uint32_t i = 0; i < view_.names.size(); ++i) {
    const Name name(i);
    if (uses(name).empty() || view_.names[name].is_constant) continue;
    const Definition at = definitions_[name];
    if (at.node != kNone && uses(name).front() > at.step && uses(name).back() <= view_.end_step(at.node)) continue;
    first_bit_[name] = static_cast<uint32_t>(name_at_bit_.size());
    name_at_bit_.push_back(name);
    name_at_bit_.resize(name_at_bit_.size() + view_.names[name].size - 1);
  }
}

void Liveness::store(uint32_t node, WorkingSet& live) {
  constexpr uint32_t kMaxOwnWords = 4;
  Run shared{base_.first, 0};
  Run own{static_cast<uint32_t>(words_.size()), 0};
  live.drain([&](Word word) {
    const bool is_shared = own.count == 0 && shared.count < base_.count && words_[shared.first + shared.count] == word;
    if (!is_shared) words_.push_back(word);
    ++(is_shared ? shared : own).count;
  });
  if (own.count > kMaxOwnWords) {
    words_.insert(words_.begin() + own.first, shared.count, Word());
    std::copy_n(words_.begin() + shared.first, shared.count, words_.begin() + own.first);
    shared = base_ = {own.first, shared.count + own.count};
    own = {};
  }
  nodes_[node].shared = shared;
  nodes_[node].own = own;
}

void Liveness::sweep_backward(WorkingSet& live) {
  if (name_at_bit_.empty()) return;
  auto is_global = [&](const StepOperand& operand) { return !operand.in_memory && first_bit_[operand.name] != kNone; };
  auto read = [&](const StepOperand& use) {
    if (is_global(use)) live.insert(first_bit_[use.name], view_.size_of(use));
  };
  for (uint32_t node = cfg_.size(); node-- > 0;) {
    for (uint32_t successor : cfg_.successors(node))
      if (successor > node) live.insert(live_in(successor));
    view_.for_each_outgoing(node, [&](const StepOperand&, const StepOperand& use) { read(use); });
    for (uint32_t index = view_.end_step(node); index-- > view_.block_starts[node];) {
      const Step& step = view_.steps[index];
      for (const StepOperand& definition : view_.definitions(step))
        if (is_global(definition)) live.erase(first_bit_[definition.name], view_.size_of(definition));
      if (step.kind != Step::Kind::Phi) std::ranges::for_each(view_.uses(step), read);
    }
    store(node, live);
  }
}

void Liveness::extend_through_loops(WorkingSet& live) {
  for (uint32_t node = 0; node < cfg_.size(); ++node) {
    const uint32_t loop = cfg_.is_header(node) ? cfg_[node].outer_loop : cfg_[node].loop;
    if (loop == kNone) continue;
    live.insert(live_in(node));
    live.insert(live_in(loop));
    store(node, live);
  }
}

void Liveness::mark_last_uses(BankView& view, WorkingSet& live_out) {
  Table<Name, uint32_t> read_later_in(view.names.size(), kNone);
  for (uint32_t node = 0; node < cfg_.size(); ++node) {
    for (uint32_t successor : cfg_.successors(node)) live_out.insert(live_in(successor));
    auto is_live = [&](Name name) {
      return read_later_in[name] == node || (first_bit_[name] != kNone && live_out.contains(first_bit_[name]));
    };
    // Registers in use, apart from those live out, whose number is added at the end.
    int64_t used = 0;
    auto read = [&](const StepOperand& use) {
      if (!view.is_tracked(use) || is_live(use.name)) return false;
      read_later_in[use.name] = node;
      used += view.size_of(use);
      return true;
    };
    view.for_each_outgoing(node, [&](const StepOperand&, const StepOperand& use) { read(use); });

    int64_t most = used;
    for (uint32_t index = view.end_step(node); index-- > view.block_starts[node];) {
      const Step& step = view.steps[index];
      int64_t defined = 0;
      for (StepOperand& definition : view.definitions(step)) {
        if (definition.in_memory) continue;
        definition.last = !is_live(definition.name);
        defined += view.size_of(definition);
        if (definition.last) used += view.size_of(definition);
      }
      most = std::max(most, used);
      used -= defined;
      if (step.kind == Step::Kind::Phi) continue;
      for (StepOperand& use : view.uses(step)) use.last = read(use);
      int64_t before = used;
      if (step.constrained) {
        before += view.registers_taken_early(step);
        for (const StepOperand& use : view.uses(step))
          if (view.vacates(step, use)) before -= view.size_of(use);
      }
      most = std::max({most, used, before});
    }
    live_out.drain([&](Word word) { most += std::popcount(word.bits); });
    nodes_[node].demand = static_cast<uint32_t>(most);
    demand_ = std::max(demand_, nodes_[node].demand);
  }
}

bool Liveness::is_live_in(Name name, uint32_t node) const {
  const uint32_t bit = first_bit_[name];
  if (bit == kNone) return false;
  const auto [shared, own] = live_in(node);
  const std::span<const Word> set = own.empty() || bit / 64 < own[0].index ? shared : own;
  const auto word = std::ranges::lower_bound(set, bit / 64, {}, &Word::index);
  return word != set.end() && word->index == bit / 64 && (word->bits >> bit % 64 & 1) != 0;
}

bool Liveness::is_live_after(Name name, uint32_t node, uint32_t step) const {
  const std::span<const uint32_t> steps = uses(name);
  if (const auto next = std::ranges::upper_bound(steps, step); next != steps.end() && *next <= view_.end_step(node))
    return true;
  return std::ranges::any_of(cfg_.successors(node), [&](uint32_t successor) { return is_live_in(name, successor); });
}

uint32_t Liveness::live_in_size(uint32_t node) const {
  uint32_t size = 0;
  for (const std::span<const Word> part : live_in(node))
    for (const Word& word : part) size += static_cast<uint32_t>(std::popcount(word.bits));
  return size;
}

std::string Liveness::to_string() const {
  std::string text;
  for (uint32_t node = 0; node < cfg_.size(); ++node) {
    text += format("  b{}: demand {}, live in:", cfg_[node].block.index(), demand(node));
    for_each_live_in(node, [&](Name name) { text += ' ' + view_.to_string(name); });
    text += '\n';
  }
  return text;
}

}  // namespace tepui::machine
