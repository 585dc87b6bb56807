// Puts an s_waitcnt before each instruction that touches a register which a load has yet to fill, with the highest
// counts that are safe. Fences arrive as waits for everything, and are cut down to what may be outstanding.
//
// One forward walk. A loop's own loads are waited for before it repeats, so that what holds on entering it holds in
// every round. Linear, times the loads that are pending at once, which the registers bound.
#include <algorithm>
#include <unordered_map>

#include "targets/rdna/program.hpp"

namespace tepui::rdna {
namespace {

using enum Mnemonic;

/// Loads of one kind return in order, but for scalar ones.
enum class Kind : uint8_t { Vector, Sample, Shared, Scalar };

struct Load {
  Field result;
  Kind kind;
  uint8_t younger = 0;  ///< Operations on its counter that certainly came later.
  uint32_t position = 0;

  bool is_local() const { return kind >= Kind::Shared; }
};

struct State {
  std::vector<Load> loads;
  bool has_vector_stores = false, has_shared_accesses = false, has_vector_loads = false;

  void merge(const State& other) {
    for (const Load& load : other.loads) {
      const auto same = std::ranges::find(loads, load.position, &Load::position);
      if (same == loads.end())
        loads.push_back(load);
      else
        same->younger = std::min(same->younger, load.younger);
    }
    has_vector_stores |= other.has_vector_stores;
    has_shared_accesses |= other.has_shared_accesses;
    has_vector_loads |= other.has_vector_loads;
  }
};

Kind kind_of(const Instruction& in) {
  const Format format = in.format();
  return format == Format::Smem                    ? Kind::Scalar
         : format == Format::Ds                    ? Kind::Shared
         : format == Format::Mimg && in.sources[1] ? Kind::Sample
                                                   : Kind::Vector;
}

class WaitInserter {
 public:
  explicit WaitInserter(const Instructions& instructions) : in_(instructions) { out_.reserve(in_.size() * 5 / 4); }

  Instructions run() {
    for (uint32_t at = 0; at < in_.size(); ++at) {
      if (in_[at].mnemonic == label) labels_[in_[at].immediate].position = at;
      if (is_branch(in_[at].mnemonic)) labels_[in_[at].immediate].is_loop |= labels_[in_[at].immediate].position < at;
    }
    for (position_ = 0; position_ < in_.size(); ++position_) visit(in_[position_]);
    return std::move(out_);
  }

 private:
  struct Label {
    uint32_t position = UINT32_MAX;
    bool is_loop = false;
    State state;
  };

  void require(const Load& load) {
    uint32_t& count = load.is_local() ? local_ : vector_;
    count = std::min<uint32_t>(count, load.kind == Kind::Scalar ? 0 : load.younger);
  }

  void flush() {
    if (vector_ == kNoWait && local_ == kNoWait) return;
    if (local_ != kNoWait && std::ranges::count(state_.loads, Kind::Scalar, &Load::kind) != 0) local_ = 0;
    out_.push_back({s_waitcnt, {}, {}, wait_for(vector_, local_)});
    std::erase_if(state_.loads, [&](const Load& load) { return load.younger >= (load.is_local() ? local_ : vector_); });
    state_.has_shared_accesses &= local_ != 0;
    state_.has_vector_loads &= vector_ != 0;
    vector_ = local_ = kNoWait;
  }

  void visit(const Instruction& in) {
    if (in.mnemonic == s_waitcnt) {
      if (state_.has_shared_accesses) local_ = 0;
      if (state_.has_vector_loads && in.immediate == wait_for(0, 0)) vector_ = 0;
      return;
    }
    if (in.mnemonic == s_waitcnt_vscnt && !std::exchange(state_.has_vector_stores, false)) return;
    const bool is_access = is_memory(in.format()) && in.source_count != 0;
    const Label* target = is_branch(in.mnemonic) ? &labels_[in.immediate] : nullptr;
    for (const Load& load : state_.loads) {
      const bool is_ordered = is_access && load.kind != Kind::Scalar && kind_of(in) == load.kind;
      if (in.reads(load.result) || (in.writes(load.result) && (!is_ordered || in.mnemonic == ds_bpermute_b32)) ||
          (target && target->position < position_))
        if (!target || load.position > target->position) require(load);
    }
    flush();
    out_.push_back(in);
    if (is_access) issue(in);
    if (target && target->position > position_) labels_[in.immediate].state.merge(state_);
    if (in.mnemonic == s_branch || in.mnemonic == s_endpgm) state_ = {};
    if (in.mnemonic != label) return;
    Label& reached = labels_[in.immediate];
    state_.merge(std::exchange(reached.state, {}));
    if (reached.is_loop) state_.has_vector_stores = state_.has_shared_accesses = state_.has_vector_loads = true;
  }

  void issue(const Instruction& in) {
    const Load added = {in.results[0], kind_of(in), 0, position_};
    if (!added.is_local() && !added.result) return void(state_.has_vector_stores = true);
    state_.has_shared_accesses |= added.kind == Kind::Shared;
    state_.has_vector_loads |= !added.is_local();
    for (Load& load : state_.loads)
      if (load.is_local() == added.is_local() && added.kind != Kind::Scalar && load.younger < kNoWait - 1)
        ++load.younger;
    std::erase_if(state_.loads,
                  [&](const Load& load) { return load.result == added.result && load.kind == added.kind; });
    if (added.result) state_.loads.push_back(added);
  }

  const Instructions& in_;
  Instructions out_;
  std::unordered_map<uint32_t, Label> labels_;
  State state_;
  uint32_t position_ = 0;
  uint32_t vector_ = kNoWait, local_ = kNoWait;  ///< The counts that the next instruction needs.
};

}  // namespace

void insert_waits(Instructions& instructions) { instructions = WaitInserter(instructions).run(); }

}  // namespace tepui::rdna
