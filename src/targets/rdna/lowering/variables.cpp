#include "targets/rdna/lowering/variables.hpp"

#include <algorithm>
#include <queue>

#include "analyses/variable_ranges.hpp"
#include "ir/memory.hpp"
#include "targets/rdna/lowering.hpp"

namespace tepui::rdna::lowering {
namespace {

using ir::Op;

/// No more words of private variables are live in registers at one time.
constexpr uint32_t kMaxWordsInRegisters = 192;

/// Calls `visit(word, condition)` for each of `count` words that may be the one `index` words after the pointer.
template <class Visit>
void for_each_candidate(const Pointer& pointer, uint32_t index, size_t count, Visit visit) {
  const uint32_t fixed = pointer.displacement + index;
  const uint32_t unit = std::max(pointer.offset_unit, 1U);
  if (const auto offset = pointer.offset.constant()) {
    const auto word = static_cast<uint32_t>(*offset * unit + fixed);
    if (word < count) visit(word, pointer.offset.scalars().truth(true));
    return;
  }
  for (uint64_t word = fixed, steps = 0; word < count; word += unit, ++steps)
    visit(static_cast<uint32_t>(word), equal(pointer.offset, static_cast<double>(steps)));
}

/// Calls `visit(type)` with the type of each word that a value takes.
template <class Visit>
void for_each_word_type(wave::ValueMap& values, ir::Type type, Visit visit) {
  for (const wave::Format format : values.types().formats(type)) {
    if (format.is_wide()) {
      visit(values.scalars().word_type);
      visit(values.scalars().word_type);
    } else {
      visit(values.types().carrier(format));
    }
  }
}

}  // namespace

Parts select_words(wave::ValueMap& values, const Pointer& pointer, size_t word_count,
                   const std::function<Scalar(uint32_t)>& read) {
  std::vector<ir::Value> words;
  for_each_word_type(values, pointer.pointee, [&](ir::Type type) {
    Scalar result;
    for_each_candidate(pointer, static_cast<uint32_t>(words.size()), word_count, [&](uint32_t word, Scalar condition) {
      const Scalar candidate = read(word);
      if (candidate.type() == type) result = result ? select(condition, candidate, result) : candidate;
    });
    if (!result) result = values.scalars().constant(type, 0);
    words.push_back(result.value());
  });
  ir::Values all = words;
  return values.from_words(pointer.pointee, all);
}

RegisterVariable::RegisterVariable(wave::Context& context, const ir::Inst& declaration, size_t number)
    : context_(context), number_(number) {
  const ir::Note name = context.module.is_traced ? context.module.name_note(declaration) : ir::Note();
  for_each_word_type(context.values, context.module.pointee(declaration.type),
                     [&](ir::Type type) { cells_.push_back(context.builder.add_cell({.type = type, .name = name})); });
}

Parts RegisterVariable::load(const Pointer& pointer) {
  return select_words(context_.values, pointer, cells_.size(),
                      [&](uint32_t word) { return Scalar(context_.scalars, context_.builder.get(cells_[word])); });
}

void RegisterVariable::store(const Pointer& pointer, Parts value) {
  std::vector<ir::Value> words;
  append_words(value, words);
  for (uint32_t i = 0; i < words.size(); ++i) {
    const Scalar stored(context_.scalars, words[i]);
    for_each_candidate(pointer, i, cells_.size(), [&](uint32_t word, Scalar condition) {
      const Scalar old(context_.scalars, context_.builder.get(cells_[word]));
      if (old.type() != stored.type()) return;
      // A word that is still undefined may as well take the value, whether it is meant or not.
      const Scalar updated = context_.module.is_undef(old.value()) ? stored : select(condition, stored, old);
      context_.builder.set(cells_[word], updated.value());
    });
  }
}

RegisterVariable& RegisterVariables::add(const ir::Inst& declaration) {
  RegisterVariable& added = variables_.emplace_back(context_, declaration, variables_.size());
  if (declaration.operand_count != 0) {
    const Pointer whole = pointer_to(added, context_.module.pointee(declaration.type), context_.scalars);
    added.store(whole, context_.values.operand(declaration, 0));
  }
  return added;
}

std::optional<Pointer> RegisterVariables::try_declare(ir::Value variable) {
  const ir::Module& module = context_.module;
  const ir::Inst& declaration = context_.definition(variable);
  if (!ir::is_private(module.storage_class(declaration.type))) return std::nullopt;
  const bool is_table = variable.is_global() && module.is_read_only(variable) && declaration.operand_count != 0;
  if (is_table) return std::nullopt;

  const ir::Type pointee = module.pointee(declaration.type);
  const uint64_t words = context_.types.size_of(pointee).words;
  const bool has_room =
      variable.is_global() ? private_words_ + words <= kMaxWordsInRegisters : !crowded_out_.contains(variable);
  if (words > kMaxWordsOfVariable || !has_room) return std::nullopt;
  private_words_ += static_cast<uint32_t>(words);
  return pointer_to(add(declaration), pointee, context_.scalars);
}

/// A sweep over the live ranges of the small local variables, of which the earlier ones get the registers.
void RegisterVariables::ration() {
  const auto words_wanted = [&](const ir::Inst& inst) -> uint64_t {
    if (inst.op != Op::Variable) return 0;
    const uint64_t words = context_.types.size_of(context_.module.pointee(inst.type)).words;
    return words <= kMaxWordsOfVariable ? words : 0;
  };
  uint64_t total = private_words_;
  for (const ir::Inst& inst : context_.source) total += words_wanted(inst);
  if (total <= kMaxWordsInRegisters) return;

  struct Live {
    uint32_t last_position;
    uint64_t words;

    bool operator>(const Live& other) const { return last_position > other.last_position; }
  };
  std::priority_queue<Live, std::vector<Live>, std::greater<>> live;
  std::vector<analyses::VariableRange> ranges = analyses::find_variable_ranges(context_.module, context_.source);
  std::ranges::stable_sort(ranges, {}, [](const analyses::VariableRange& range) { return range.whole().first; });
  uint64_t used = private_words_;
  for (const analyses::VariableRange& range : ranges) {
    while (!live.empty() && live.top().last_position < range.whole().first) {
      used -= live.top().words;
      live.pop();
    }
    const uint64_t words = words_wanted(context_.source[range.variable]);
    if (used + words > kMaxWordsInRegisters) {
      crowded_out_.insert(range.variable);
    } else {
      used += words;
      live.push({.last_position = range.whole().last, .words = words});
    }
  }
}

/// It is null if the instruction writes no variable that has been put in registers so far.
const RegisterVariable* RegisterVariables::variable_written_by(const ir::Inst& inst) const {
  const ir::Code& source = context_.source;
  const bool writes_second_operand = inst.op == Op::Modf || inst.op == Op::Frexp;
  if (inst.op != Op::Store && inst.op != Op::CopyMemory && !writes_second_operand) return nullptr;
  ir::Value root = ir::root_of(source, inst.operand(writes_second_operand ? 1 : 0));
  while (root.is_local() && source[root].op == Op::CopyObject) root = ir::root_of(source, source[root].operand(0));
  const Pointer* written = context_.values.known_pointer(root);
  return written ? dynamic_cast<const RegisterVariable*>(written->target_variable) : nullptr;
}

void RegisterVariables::append_written_cells(ir::Value loop, std::vector<ir::Cell>& cells) const {
  if (variables_.empty()) return;
  std::vector<bool> is_written(variables_.size());
  for (const ir::Value at : ir::Range{loop, context_.source[loop].link})
    if (const RegisterVariable* variable = variable_written_by(context_.source[at]))
      is_written[variable->number()] = true;
  for (const RegisterVariable& variable : variables_)
    if (is_written[variable.number()]) cells.insert(cells.end(), variable.cells().begin(), variable.cells().end());
}

}  // namespace tepui::rdna::lowering
