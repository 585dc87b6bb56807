// Makes values of the words of each local array that is accessed only at constant offsets, as unrolling leaves many.
// Linear in the code times the depth of its loops.
#include <algorithm>
#include <set>

#include "cpu/tuning/tune.hpp"
#include "ir/memory.hpp"
#include "ir/rewriter.hpp"
#include "ir/wave.hpp"

namespace tepui::cpu {
namespace {

using ir::Op;
using ir::Value;

/// Each exit costs as much as the words that are in use, so their number is bounded.
constexpr size_t kMostPromotedWords = 512;
constexpr size_t kStoredOperand = 2;

class PrivatePromoter {
 public:
  PrivatePromoter(ir::Module& module, const ir::Code& code, const wave::Interface& interface)
      : module_(module), code_(code), interface_(interface), words_(interface.regions.size()) {}

  /// Returns whether there is anything to promote.
  bool choose() {
    std::vector<bool> must_stay(words_.size());
    for (const ir::Inst& inst : code_) {
      if (!is_private_access(inst)) continue;
      const ir::Access access(inst);
      const std::optional<uint32_t> place = place_of(access);
      const ir::Type type =
          inst.op == Op::WaveStore ? ir::definition(module_, code_, inst.operand(kStoredOperand)).type : inst.type;
      if (place && *place < interface_.regions[access.region].size)
        words_[access.region].try_emplace(*place, Word{.type = type});
      else
        must_stay[access.region] = true;
    }
    size_t promoted = 0;
    for (size_t region = 0; region < words_.size(); ++region) {
      if (must_stay[region] || promoted + words_[region].size() > kMostPromotedWords) words_[region].clear();
      promoted += words_[region].size();
    }
    return promoted != 0;
  }

  ir::Code rewrite() {
    ir::Builder builder(module_, ir::Builder::Mode::Simplify, code_.size());
    ir::Rewriter rewriter(code_, builder);
    for (auto& region : words_)
      for (auto& [place, word] : region)
        word.cell = builder.add_cell({.type = word.type, .unset = module_.constant(word.type, 0)});
    const auto as = [&](ir::Type type, Value value) { return builder.emit(Op::Bitcast, type, {value}); };
    while (const Value at = rewriter.next()) {
      const ir::Inst& inst = code_[at];
      const Word* const word = promoted_word(inst);
      if (inst.op == Op::Loop)
        rewriter.copy_loop(at, cells_written_in({at, inst.link}));
      else if (word == nullptr)
        rewriter.copy(at);
      else if (inst.op == Op::WaveStore)
        builder.set(word->cell, as(word->type, rewriter.map(inst.operand(kStoredOperand))));
      else
        rewriter.bind(at, as(inst.type, builder.get(word->cell)));
    }
    return builder.finish();
  }

 private:
  struct Word {
    ir::Type type;  ///< That of its first access. Arrays that were merged have both floats and integers.
    ir::Cell cell;
  };

  bool is_private_access(const ir::Inst& inst) const {
    return (inst.op == Op::WaveLoadPrivate || inst.op == Op::WaveStore) &&
           interface_.regions[ir::Access(inst).region].space == wave::Space::Private;
  }

  std::optional<uint32_t> place_of(const ir::Access& access) const {
    const std::optional<uint64_t> offset = module_.scalar_bits(access.offset);
    return offset ? std::optional(static_cast<uint32_t>(*offset) + access.displacement) : std::nullopt;
  }

  const Word* promoted_word(const ir::Inst& inst) const {
    if (!is_private_access(inst)) return nullptr;
    const ir::Access access(inst);
    return words_[access.region].empty() ? nullptr : &words_[access.region].at(*place_of(access));
  }

  std::vector<ir::Cell> cells_written_in(ir::Range loop) const {
    std::set<ir::Cell> cells;
    for (const ir::Inst& inst : code_[loop])
      if (const Word* word = inst.op == Op::WaveStore ? promoted_word(inst) : nullptr) cells.insert(word->cell);
    return {cells.begin(), cells.end()};
  }

  ir::Module& module_;
  const ir::Code& code_;
  const wave::Interface& interface_;
  std::vector<std::map<uint32_t, Word>> words_;  ///< For each region, by offset. Empty for one that stays in memory.
};

}  // namespace

bool promote_private_memory(ir::Module& module, ir::Code& code, const wave::Interface& interface) {
  if (interface.private_size == 0) return false;
  PrivatePromoter promoter(module, code, interface);
  if (!promoter.choose()) return false;
  code = promoter.rewrite();
  return true;
}

}  // namespace tepui::cpu
