// Puts an s_waitcnt before each instruction that touches a register which a load has yet to fill, with the highest
// counts that are safe. Fences arrive as waits for everything, and are cut down to what may be outstanding.
//
// An s_barrier waits for nothing by itself. Here each gets what publishes the writes before it to the workgroup,
// whatever memory the shader's own fences name: shaders often leave those out, and it costs nothing where nothing was
// written.
//
// One forward walk. A loop's own loads are waited for before it repeats, so that what holds on entering it holds in
// every round. Linear, times the loads that are pending at once, which the registers bound.
#include <algorithm>
#include <utility>

#include "targets/rdna/machine_code.hpp"

namespace tepui::rdna {
namespace {

using enum Mnemonic;

/// Two waits become one if no more than this many instructions then wait for a load that they do not need.
constexpr size_t kMostHeldBack = 6;

/// Loads of one kind return in order, but for scalar ones.
enum class Kind : uint8_t { Vector, Sample, Shared, Scalar };

struct Load {
  Field result;
  Kind kind;
  uint8_t younger = 0;  ///< Operations on its counter that certainly came later.
  uint32_t position = 0;
  bool reads_variables = false;  ///< It is a scalar load, which a later store could overtake.

  bool is_local() const { return kind >= Kind::Shared; }
  bool is_like(const Load& other) const { return result == other.result && kind == other.kind; }
};

/// The accesses that a fence or a barrier may have to wait for.
struct Traffic {
  bool vector_loads = false, vector_stores = false, shared_accesses = false;
  bool unpublished_writes = false;  ///< To buffers or images, since the last barrier.

  void merge(const Traffic& other) {
    vector_loads |= other.vector_loads;
    vector_stores |= other.vector_stores;
    shared_accesses |= other.shared_accesses;
    unpublished_writes |= other.unpublished_writes;
  }
};

struct State {
  std::vector<Load> loads;
  Traffic traffic;

  /// Loads of one kind into the same registers become one, or each arm of a switch would leave its own.
  void merge(const State& other) {
    const auto own = static_cast<ptrdiff_t>(loads.size());
    for (const Load& load : other.loads) {
      const auto same =
          std::find_if(loads.begin(), loads.begin() + own, [&](const Load& each) { return each.is_like(load); });
      if (same == loads.begin() + own) {
        loads.push_back(load);
        continue;
      }
      same->younger = std::min(same->younger, load.younger);
      same->reads_variables |= load.reads_variables;
      same->position = std::max(same->position, load.position);
    }
    traffic.merge(other.traffic);
  }
};

Kind kind_of(const Instruction& in) {
  const Format format = in.format();
  return format == Format::Smem                    ? Kind::Scalar
         : format == Format::Ds                    ? Kind::Shared
         : format == Format::Mimg && in.sources[1] ? Kind::Sample
                                                   : Kind::Vector;
}

bool accesses_memory(const Instruction& in) { return is_memory(in.format()) && in.source_count != 0; }

Traffic traffic_of(const Instruction& in) {
  if (!accesses_memory(in) || in.format() == Format::Smem) return {};
  if (in.format() == Format::Ds) return {.shared_accesses = true};
  const bool returns = bool(in.results[0]), has_data = bool(in.sources[2]);
  return {.vector_loads = returns,
          .vector_stores = !returns,
          .unpublished_writes = has_data && in.format() != Format::Scratch};
}

class WaitInserter {
 public:
  WaitInserter(const Instructions& instructions, bool spans_processor)
      : in_(instructions), spans_processor_(spans_processor) {
    out_.reserve(in_.size() * 5 / 4);
  }

  Instructions run() {
    if (find_labels()) find_traffic_of_loops();
    for (position_ = 0; position_ < in_.size(); ++position_) {
      if (in_[position_].mnemonic == s_barrier)
        visit_barrier(in_[position_]);
      else
        visit(in_[position_]);
    }
    return std::move(out_);
  }

 private:
  struct Label {
    uint32_t position = UINT32_MAX;
    bool is_loop = false;
    State state;
  };

  /// Returns whether some branch goes back.
  bool find_labels() {
    bool has_loops = false;
    for (uint32_t at = 0; at < in_.size(); ++at) {
      const Instruction& in = in_[at];
      if (in.mnemonic != label && !is_branch(in.mnemonic)) continue;
      if (labels_.size() <= in.immediate) labels_.resize(2 * in.immediate + 1);
      if (in.mnemonic == label) labels_[in.immediate].position = at;
      has_loops |= labels_[in.immediate].position < at;
    }
    return has_loops;
  }

  /// Gives the head of each loop all the traffic from there to the end of the outermost loop around it.
  void find_traffic_of_loops() {
    Traffic later;
    size_t outermost_head = in_.size();
    for (size_t at = in_.size(); at-- > 0;) {
      const Instruction& in = in_[at];
      if (at < outermost_head) later = {};
      later.merge(traffic_of(in));
      if (!is_branch(in.mnemonic) && in.mnemonic != label) continue;
      Label& named = labels_[in.immediate];
      if (named.position < at) {
        named.is_loop = true;
        outermost_head = std::min<size_t>(outermost_head, named.position);
      } else if (named.position == at && named.is_loop) {
        named.state.traffic = later;
      }
    }
  }

  void require(const Load& load) {
    uint32_t& count = load.is_local() ? local_ : vector_;
    count = std::min<uint32_t>(count, load.kind == Kind::Scalar ? 0 : load.younger);
  }

  /// Gives a wait just before here that can wait for more instead, since the counters that matter have not moved.
  Instruction* nearby_wait() {
    for (size_t distance = 1; distance <= std::min(kMostHeldBack + 1, out_.size()); ++distance) {
      Instruction& in = out_[out_.size() - distance];
      if (in.mnemonic == s_waitcnt) return &in;
      const Format format = in.format();
      const bool is_store = accesses_memory(in) && !in.results[0] && (format != Format::Ds || local_ == kNoWait);
      if (!is_store && !is_vector_alu(format) && (!is_scalar_alu(format) || format == Format::Sopk)) break;
    }
    return nullptr;
  }

  void flush() {
    if (vector_ == kNoWait && local_ == kNoWait) return;
    if (local_ != kNoWait && std::ranges::count(state_.loads, Kind::Scalar, &Load::kind) != 0) local_ = 0;
    if (Instruction* earlier = nearby_wait())
      earlier->immediate = wait_for(std::min(vector_, vector_count_of(earlier->immediate)),
                                    std::min(local_, local_count_of(earlier->immediate)));
    else
      out_.push_back({s_waitcnt, {}, {}, wait_for(vector_, local_)});
    std::erase_if(state_.loads, [&](const Load& load) { return load.younger >= (load.is_local() ? local_ : vector_); });
    state_.traffic.shared_accesses &= local_ != 0;
    state_.traffic.vector_loads &= vector_ != 0;
    vector_ = local_ = kNoWait;
  }

  void visit_barrier(const Instruction& barrier) {
    const bool publishes = std::exchange(state_.traffic.unpublished_writes, false);
    visit({s_waitcnt, {}, {}, wait_for(publishes ? 0 : kNoWait, 0)});
    if (publishes) visit({s_waitcnt_vscnt, sgpr(Field::kNull), {}, 0});
    visit(barrier);
    // The two compute units of a processor have an L0 cache each.
    const Mnemonic next = in_[position_ + 1].mnemonic;
    if (publishes && spans_processor_ && next != buffer_gl0_inv && next != buffer_gl1_inv) visit({buffer_gl0_inv});
  }

  void visit(const Instruction& in) {
    if (in.mnemonic == s_waitcnt) {
      if (state_.traffic.shared_accesses || std::ranges::any_of(state_.loads, &Load::reads_variables)) local_ = 0;
      if (state_.traffic.vector_loads && in.immediate == wait_for(0, 0)) vector_ = 0;
      return;
    }
    if (in.mnemonic == s_waitcnt_vscnt && !std::exchange(state_.traffic.vector_stores, false)) return;
    const bool is_access = accesses_memory(in);
    const Label* target = is_branch(in.mnemonic) ? &labels_[in.immediate] : nullptr;
    for (const Load& load : state_.loads) {
      // As in LLVM, only a vector load or a sample may overwrite the result of a pending one of its own kind.
      const bool lands_later = is_access && !load.is_local() && kind_of(in) == load.kind;
      const bool conflicts = in.reads(load.result) || (in.writes(load.result) && !lands_later);
      const bool is_in_repeated_loop = target && target->position < position_ && load.position > target->position;
      if (conflicts || is_in_repeated_loop || (load.reads_variables && traffic_of(in).unpublished_writes))
        require(load);
    }
    flush();
    out_.push_back(in);
    if (is_access) issue(in);
    if (target && target->position > position_) labels_[in.immediate].state.merge(state_);
    if (in.mnemonic == s_branch || in.mnemonic == s_endpgm) state_ = {};
    if (in.mnemonic == label) state_.merge(std::exchange(labels_[in.immediate].state, {}));
  }

  void issue(const Instruction& in) {
    const Load added = {in.results[0], kind_of(in), 0, position_,
                        in.format() == Format::Smem && in.control == kReadsVariables};
    state_.traffic.merge(traffic_of(in));
    if (!added.is_local() && !added.result) return;
    for (Load& load : state_.loads)
      if (load.is_local() == added.is_local() && added.kind != Kind::Scalar && load.younger < kNoWait - 1)
        ++load.younger;
    std::erase_if(state_.loads, [&](const Load& load) { return load.is_like(added); });
    if (added.result) state_.loads.push_back(added);
  }

  const Instructions& in_;
  const bool spans_processor_;
  Instructions out_;
  std::vector<Label> labels_;
  State state_;
  uint32_t position_ = 0;
  uint32_t vector_ = kNoWait, local_ = kNoWait;  ///< The counts that the next instruction needs.
};

}  // namespace

void insert_waits(Instructions& instructions, const Shader& shader) {
  instructions = WaitInserter(instructions, shader.spans_processor()).run();
}

}  // namespace tepui::rdna
