// glslang gives each argument a variable of its own. After evaluating the arguments it stores each one's value there,
// and after the call it loads those of `out` and `inout` arguments.
#include "frontend/argument_order.hpp"

#include <algorithm>
#include <map>
#include <string_view>

#include "frontend/words.hpp"

namespace tepui::frontend {
namespace {

class ArgumentOrder {
 public:
  explicit ArgumentOrder(std::span<const uint32_t> words) : words_(words), ids_(words[kBoundWord]) {
    for_each_instruction(words, [&](spv::Op opcode, std::span<const uint32_t> operands) {
      code_.push_back({opcode, operands});
    });
  }

  std::vector<uint32_t> run() {
    for (size_t position = 0; position < code_.size(); ++position) follow(position);
    for (const size_t call : calls_) order(code_[call].operands.subspan(3));
    ModuleWords result(words_);
    for (size_t position = 0; position < code_.size(); ++position) {
      for (auto [moved, end] = moved_before_.equal_range(position); moved != end; ++moved)
        result.add(code_[moved->second].opcode, code_[moved->second].operands);
      if (!code_[position].is_moved) result.add(code_[position].opcode, code_[position].operands);
    }
    return std::move(result.words);
  }

 private:
  static constexpr size_t kNowhere = SIZE_MAX;

  struct Instruction {
    spv::Op opcode;
    std::span<const uint32_t> operands;
    size_t effects_before = 0;  ///< Counts stores, calls and atomics.
    bool is_moved = false;
  };

  struct Facts {
    size_t definition = kNowhere;
    size_t start = kNowhere;  ///< Where the expression that gives this value begins.
    // Of a variable:
    size_t last_store = kNowhere;
    bool is_named = false, is_loaded = false;
    bool is_copy = false;  ///< Also of a value read from one: glslang copies a value just before it indexes it.
  };

  /// An `if`, or the arms of `?:`, `&&` or `||`.
  struct Selection {
    uint32_t merge;
    size_t start;
  };

  /// The IDs that a value comes from. Empty for an instruction that this file does not know.
  static std::span<const uint32_t> sources_of(const Instruction& instruction) {
    using enum spv::Op;
    const spv::Op opcode = instruction.opcode;
    const std::span<const uint32_t> operands = instruction.operands;
    if (operands.size() < 3) return {};
    if (opcode == OpLoad || opcode == OpCompositeExtract || opcode == OpCopyLogical) return operands.subspan(2, 1);
    if (opcode == OpVectorShuffle || opcode == OpCompositeInsert) return operands.subspan(2, 2);
    if (opcode == OpExtInst) return operands.subspan(4);
    const bool is_arithmetic = opcode >= OpConvertFToU && opcode <= OpBitCount && opcode != OpGenericCastToPtrExplicit;
    const bool has_only_ids = is_arithmetic || is_atomic(opcode) || opcode == OpAccessChain ||
                              opcode == OpFunctionCall || opcode == OpCompositeConstruct ||
                              opcode == OpVectorExtractDynamic;
    return has_only_ids ? operands.subspan(2) : std::span<const uint32_t>();
  }

  static bool is_atomic(spv::Op opcode) {
    return opcode >= spv::Op::OpAtomicExchange && opcode <= spv::Op::OpAtomicXor;
  }

  uint32_t value_stored_in(uint32_t variable) const {
    const size_t store = ids_.at(variable).last_store;
    return store == kNowhere ? 0 : code_[store].operands[1];
  }

  void follow(size_t position) {
    using enum spv::Op;
    const spv::Op opcode = code_[position].opcode;
    const std::span<const uint32_t> operands = code_[position].operands;
    code_[position].effects_before = effects_;
    effects_ += opcode == OpStore || opcode == OpFunctionCall || is_atomic(opcode);
    switch (opcode) {
      case OpName:
        ids_.at(operands[0]).is_named = true;
        ids_[operands[0]].is_copy = std::string_view(reinterpret_cast<const char*>(&operands[1])) == "indexable";
        break;
      case OpLoad: ids_.at(operands[2]).is_loaded = true; break;
      case OpFunctionCall: calls_.push_back(position); break;
      case OpSelectionMerge: selections_.push_back({operands[0], position}); break;
      case OpBranchConditional:
        if (!selections_.empty() && selections_.back().start + 1 == position)
          selections_.back().start = std::min(selections_.back().start, ids_.at(operands[0]).start);
        break;
      case OpLabel:
        if (selections_.empty() || selections_.back().merge != operands[0]) break;
        merged_start_ = selections_.back().start;
        selections_.pop_back();
        break;
      case OpPhi: ids_.at(operands[1]).start = merged_start_; break;
      case OpStore: follow_store(position); break;
      default: break;
    }

    const std::span<const uint32_t> sources = sources_of(code_[position]);
    if (sources.empty()) return;
    Facts& result = ids_.at(operands[1]);
    result.definition = result.start = position;
    for (const uint32_t source : sources) {
      if (source >= ids_.size()) continue;  // A literal, from GL_EXT_spirv_intrinsics.
      result.is_copy = result.is_copy || (ids_[source].is_copy && source == sources.front());
      result.start = std::min(result.start, ids_.at(source).start);
      if (opcode == OpFunctionCall) result.start = std::min(result.start, ids_[value_stored_in(source)].start);
    }
  }

  /// Each arm of `?:` ends with a store to a variable that has no name.
  void follow_store(size_t position) {
    const Instruction& next = code_.at(position + 1);
    Facts& pointer = ids_.at(code_[position].operands[0]);
    pointer.last_store = position;
    if (!pointer.is_named && pointer.definition == kNowhere && next.opcode == spv::Op::OpBranch &&
        !selections_.empty() && selections_.back().merge == next.operands[0])
      pointer.start = selections_.back().start;
  }

  void order(std::span<const uint32_t> variables) {
    size_t later_start = kNowhere;
    for (size_t index = variables.size(); index-- > 0;) {
      const uint32_t value = value_stored_in(variables[index]);
      const bool is_in = value != 0 && !ids_[variables[index]].is_loaded && !ids_[value].is_copy;
      const size_t definition = ids_[value].definition;
      // Each earlier argument has a store before this one's, which is no effect of the source's.
      if (is_in && later_start < definition && definition != kNowhere &&
          code_[definition].effects_before - code_[later_start].effects_before > stores_among(variables.first(index)))
        move(value, later_start);
      later_start = std::min(later_start, ids_[value != 0 ? value : variables[index]].start);
    }
  }

  size_t stores_among(std::span<const uint32_t> variables) const {
    return std::ranges::count_if(variables, [&](uint32_t variable) { return value_stored_in(variable) != 0; });
  }

  /// Moves the instructions that read a variable. Those that computed its indices are before `place` already.
  void move(uint32_t value, size_t place) {
    const size_t position = value < ids_.size() ? ids_[value].definition : kNowhere;
    if (position == kNowhere || position < place || code_[position].is_moved) return;
    for (const uint32_t source : sources_of(code_[position])) move(source, place);
    code_[position].is_moved = true;
    moved_before_.emplace(place, position);
  }

  std::span<const uint32_t> words_;
  std::vector<Instruction> code_;
  std::vector<Facts> ids_;
  std::vector<size_t> calls_;
  std::vector<Selection> selections_;
  size_t merged_start_ = kNowhere;  ///< Of the selection that ended last.
  size_t effects_ = 0;
  std::multimap<size_t, size_t> moved_before_;
};

}  // namespace

std::vector<uint32_t> order_arguments(std::span<const uint32_t> words) { return ArgumentOrder(words).run(); }

}  // namespace tepui::frontend
