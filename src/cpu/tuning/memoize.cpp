// Computes once what a run of workgroups would each compute alike, such as the unpacked vector that every row of a
// matrix is multiplied by, or a filter's weights. The first workgroup of the run fills tables in shared memory,
// which the later ones find as it left them:
//
//   if (this workgroup starts the run, or a row)
//     for (i = 0; i < 8; ++i) table[i][lane] = unpack(vector[8 * i + lane]);
//   for (i = 0; i < 8; ++i) sum += matrix[workgroup][8 * i + lane] * table[i][lane];
//
// Linear in the code times the depth of its loops.
#include <algorithm>
#include <map>

#include "analyses/divergence.hpp"
#include "analyses/loops.hpp"
#include "analyses/word_ranges.hpp"
#include "cpu/tuning/common_values.hpp"
#include "cpu/tuning/tune.hpp"
#include "cpu/workspace.hpp"
#include "ir/rewriter.hpp"
#include "ir/wave.hpp"
#include "wave/built_ins.hpp"

namespace tepui::cpu {
namespace {

using ir::Op;
using ir::Value;
using wave::Scalar;
using wave::SystemValue;

/// With fewer workgroups in a row, filling the tables may cost more than they save.
constexpr uint32_t kFewestWorkgroupsInRow = 32;
/// For less than this, the pass is not worth its own time.
constexpr float kLeastShareOfWork = 0.08F;
/// The tables must stay in the core's nearest cache, beside the shader's own data.
constexpr uint32_t kMostTableBytes = 16384;
constexpr uint32_t kVectorAlignment = 32;
/// Reading a value from a table takes one instruction, and must save at least this many.
constexpr float kLeastSaving = 3;

/// The ID that changes from each workgroup to the next, if it counts from 0 and far enough.
std::optional<SystemValue> long_axis_of(const KnownDispatch& known) {
  for (uint32_t axis = 0; axis < known.groups.size(); ++axis) {
    if (known.groups[axis] == 1U) continue;
    if (known.groups[axis] < kFewestWorkgroupsInRow) break;
    return SystemValue(static_cast<uint32_t>(SystemValue::WorkgroupX) + axis);
  }
  return std::nullopt;
}

/// Where one value is kept: for each trip of its loop, for each subgroup, for each lane, as far as it depends on those.
struct ValueInTable {
  uint32_t region = 0;
  uint32_t subgroups = 1, lanes = 1;
};

class Memoizer {
 public:
  Memoizer(ir::Module& module, const ir::Code& code, wave::Interface& interface, const analyses::Loops& loops,
           const CommonValues& common)
      : module_(module),
        code_(code),
        interface_(interface),
        common_(common),
        ranges_(module, code, loops),
        divergence_(module, code, interface.lanes, &ranges_),
        costs_(code.size()),
        fills_table_(code.size()),
        builder_(module, ir::Builder::Mode::Simplify, code.size()),
        scalars_(builder_) {}

  /// Adds the tables to the interface, and returns whether there are any. Going backwards, each common value that the
  /// rest of the shader wants either gets a table, or stays and makes its own inputs wanted.
  bool choose() {
    for (const Value at : code_.positions())
      if (common_[at].is_common) costs_[at.index()] = cost_of(at);

    std::vector<bool> is_wanted(code_.size());  // by the shader itself, from a table or not
    const auto mark = [](std::vector<bool>& marks, ir::Values values) {
      for (const Value value : values)
        if (value.is_local()) marks[value.index()] = true;
    };
    for (const Value at : code_.positions())
      if (!common_[at].is_common && common_[at].is_live) mark(is_wanted, code_[at].operands());
    for (size_t index = code_.size(); index-- > 0;) {
      const Value at = Value::local(index);
      if (!common_[at].is_common) continue;
      if (is_wanted[index] && is_worth_keeping(at) && add_table(at))
        fills_table_[index] = true;
      else if (is_wanted[index])
        mark(is_wanted, common_.inputs_of(at));
      if (fills_table_[index]) mark(fills_table_, common_.inputs_of(at));
    }
    return !tables_.empty();
  }

  ir::Code rewrite(SystemValue axis) {
    const Scalar starts_row = equal(wave::system_value(scalars_, axis), 0);
    const Scalar is_first = equal(wave::system_value(scalars_, kIsFirstGroup, /*largest=*/1), 1);
    const ir::Label filling = builder_.begin_if((starts_row | is_first).value());
    fill_tables();
    builder_.exit(filling);
    builder_.begin_else();
    builder_.exit(filling);
    builder_.end();
    copy_shader();
    return builder_.finish();
  }

 private:
  // Choosing.

  bool is_in_general_register(Value at) const {
    return !divergence_[at].varying && module_.shape(code_[at].type).kind != ir::Kind::Float;
  }

  bool is_fused_product(Value at) const {
    return code_[at].op == Op::FMul && !has(code_[at].flags, ir::Flags::NoContraction);
  }

  float own_cost(Value at) const {
    constexpr float kShuffledLoad = 3, kGather = 8, kConversion = 3, kDivision = 5;
    const ir::Inst& inst = code_[at];
    if (is_in_general_register(at) || is_fused_product(at)) return 0;
    switch (inst.op) {
      case Op::Bitcast:
      case Op::CopyObject: return 0;
      case Op::WaveLoad:
      case Op::WaveLoadConstant: {
        const analyses::LaneFact offset = divergence_[ir::Access(inst).offset];
        if (offset.varying) return kGather;
        return offset.pattern == 0 && offset.stride <= kWordBytes ? 1 : kShuffledLoad;
      }
      case Op::WaveFromHalf: return kConversion;
      case Op::FDiv:
      case Op::UDiv:
      case Op::Sqrt:
      case Op::InverseSqrt: return kDivision;
      default: return 1;
    }
  }

  /// About how many vector instructions it takes, with its share of those of its operands.
  float cost_of(Value at) const {
    float cost = own_cost(at);
    for (const Value input : common_.inputs_of(at))
      if (input.is_local() && common_[input].loop == common_[at].loop)
        cost += costs_[input.index()] / static_cast<float>(common_[input].uses);
    return cost;
  }

  bool is_worth_keeping(Value at) {
    const CommonValues::Fact& fact = common_[at];
    if (costs_[at.index()] < kLeastSaving || is_in_general_register(at) || is_fused_product(at)) return false;
    // What comes before the loop's test is computed once more than the table has room for.
    if (fact.loop != nullptr && at < code_[fact.loop->limit.at].link) return false;
    // Nothing is known of the range of a word from a table, so an access at that index would need a check.
    const ir::Type type = code_[at].type;
    const bool is_unbounded_word = type == scalars_.word_type && ranges_.upper_bound(at) == UINT32_MAX;
    return type == scalars_.float_type || is_unbounded_word;
  }

  /// Returns whether there was room.
  bool add_table(Value at) {
    const CommonValues::Fact& fact = common_[at];
    const ValueInTable table = {.region = static_cast<uint32_t>(interface_.regions.size()),
                                .subgroups = fact.follows_subgroup ? interface_.subgroups() : 1,
                                .lanes = divergence_[at].is_uniform() ? 1 : interface_.lanes};
    const uint64_t trips = fact.loop != nullptr ? std::min<uint64_t>(fact.loop->trips.count, UINT32_MAX) : 1;
    const uint64_t bytes = trips * table.subgroups * table.lanes * kWordBytes;
    const uint32_t alignment = table.lanes == 1 ? kWordBytes : kVectorAlignment;
    const uint32_t start = (interface_.shared_size + alignment - 1) / alignment * alignment;
    const uint64_t end = start + bytes + kWordBytes;  // with the region's spare word
    if (end > own_shared_size_ + kMostTableBytes) return false;

    interface_.regions.push_back({.space = wave::Space::Shared, .offset = start, .size = static_cast<uint32_t>(bytes)});
    interface_.shared_size = static_cast<uint32_t>(end);
    tables_[at] = table;
    if (fact.loop != nullptr) loops_with_tables_[fact.loop->header] = fact.loop;
    return true;
  }

  // Rewriting.

  Value offset_in(const ValueInTable& table, Scalar trip) {
    const Scalar subgroup = wave::system_value(scalars_, SystemValue::Subgroup, table.subgroups - 1);
    const Scalar lane =
        table.lanes == 1 ? scalars_.word(0) : scalars_.emit(Op::WaveLane, scalars_.word_type, {}, {table.lanes - 1});
    const uint32_t row_bytes = table.lanes * kWordBytes;
    return (trip * (table.subgroups * row_bytes) + subgroup * row_bytes + lane * kWordBytes).value();
  }

  void fill_tables() {
    ir::Rewriter rewriter(code_, builder_);
    fill_from(rewriter, code_.positions(), nullptr, scalars_.word(0));
    for (const auto& [header, loop] : loops_with_tables_) {
      const ir::Label again = builder_.begin_loop({scalars_.word(0).value()});
      const Scalar trip(scalars_, builder_.loop_parameters().front());
      const ir::Label test = builder_.begin_if((trip < static_cast<double>(loop->trips.count)).value());
      builder_.exit(test);
      builder_.begin_else();
      builder_.exit(again);
      builder_.end();
      fill_from(rewriter, loop->body(), loop, trip);
      builder_.repeat({(trip + 1).value()});
      builder_.end();
    }
  }

  /// Computes and stores the values that follow that loop's counters, or those that follow none.
  void fill_from(ir::Rewriter& rewriter, ir::Range range, const analyses::Loop* loop, Scalar trip) {
    for (const Value at : range) {
      if (!fills_table_[at.index()] || common_[at].loop != loop) continue;
      builder_.location = code_[at].location;
      if (code_[at].op == Op::Phi) {
        const CommonValues::Counter& counter = common_.counter(at);
        const Scalar initial(scalars_, rewriter.map(counter.inputs[0]));
        const Scalar distance = trip * Scalar(scalars_, rewriter.map(counter.inputs[1]));
        rewriter.bind(at, (counter.subtracts ? initial - distance : initial + distance).value());
      } else {
        rewriter.copy(at);
      }
      if (const auto table = tables_.find(at); table != tables_.end())
        builder_.emit(Op::WaveStore, {}, {scalars_.word(0).value(), offset_in(table->second, trip), rewriter.map(at)},
                      {table->second.region, 0, kWordBytes});
    }
  }

  void copy_shader() {
    ir::Rewriter rewriter(code_, builder_);
    const ir::Cell trips_made = builder_.add_cell({.type = scalars_.word_type});
    const auto trip = [&] { return Scalar(scalars_, builder_.get(trips_made)); };
    while (const Value at = rewriter.next()) {
      const ir::Inst& inst = code_[at];
      if (const auto table = tables_.find(at); table != tables_.end()) {
        const Value offset = offset_in(table->second, common_[at].loop != nullptr ? trip() : scalars_.word(0));
        rewriter.bind(at, builder_.emit(Op::WaveLoad, inst.type, {scalars_.word(0).value(), offset},
                                        {table->second.region, 0, kWordBytes}));
      } else if (inst.op == Op::Loop && loops_with_tables_.contains(at)) {
        builder_.set(trips_made, scalars_.word(0).value());
        rewriter.copy_loop(at, {trips_made});
      } else {
        if (inst.op == Op::Repeat && loops_with_tables_.contains(inst.link))
          builder_.set(trips_made, (trip() + 1).value());
        rewriter.copy(at);
      }
    }
  }

  ir::Module& module_;
  const ir::Code& code_;
  wave::Interface& interface_;
  const CommonValues& common_;
  analyses::WordRanges ranges_;
  const analyses::Divergence divergence_;

  std::vector<float> costs_;
  std::vector<bool> fills_table_;  ///< For each value, whether it is computed when the tables are filled.
  std::map<Value, ValueInTable> tables_;
  std::map<Value, const analyses::Loop*> loops_with_tables_;  ///< By header.
  const uint64_t own_shared_size_ = interface_.shared_size;   ///< Before the tables.

  ir::Builder builder_;
  wave::Scalars scalars_;
};

}  // namespace

bool memoize(ir::Module& module, ir::Code& code, wave::Interface& interface, const KnownDispatch& known) {
  const std::optional<SystemValue> axis = long_axis_of(known);
  if (!axis) return false;
  const analyses::Loops loops(module, code);
  const CommonValues common(module, code, interface, loops, *axis);
  if (common.share_of_work() < kLeastShareOfWork) return false;
  Memoizer memoizer(module, code, interface, loops, common);
  if (!memoizer.choose()) return false;
  code = memoizer.rewrite(*axis);
  return true;
}

}  // namespace tepui::cpu
