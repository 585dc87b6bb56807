// Finds the loads and the stores of straight-line code that can share an instruction.
//
// Accesses from one base with nothing in between that may touch their memory form a run. A run is sorted and cut into
// pieces that the hardware has an instruction for. A piece of loads is made at its first, and one of stores at its
// last. Linear, since runs and their number are bounded.
#include <algorithm>
#include <bit>

#include "targets/rdna/selector.hpp"

namespace tepui::rdna {
namespace {

using ir::Op;
using wave::Space;

constexpr size_t kMostOpenRuns = 12, kLongestRun = 32;
/// In instructions of wave code: how far an access may move, holding its registers meanwhile.
constexpr uint32_t kVectorReach = 64, kScalarReach = 160;
constexpr uint32_t kWidestVectorAccess = 16, kWidestScalarLoad = 64, kWidestPair = 1020;

bool may_overlap(Space a, Space b) { return a == b || (a <= Space::Global && b <= Space::Global); }

}  // namespace

void Selector::merge_accesses(ir::Range instructions) {
  pieces_.clear();
  members_.clear();
  std::vector<std::vector<Value>> runs;
  const auto close = [&](const auto& ends) {
    std::erase_if(runs,
                  [&](std::vector<Value>& run) { return ends(run, code_[run[0]]) && (cut_into_pieces(run), true); });
  };
  for (const Value at : instructions) {
    const Inst& inst = code_[at];
    if (!is_access(inst.op)) {
      if (is(inst.op, ir::Trait::Effect))
        close([](const auto&, const Inst& first) { return first.op != Op::WaveLoadConstant; });
      continue;
    }
    const ir::Access access(inst);
    const bool stores = inst.op == Op::WaveStore;
    const auto is_like = [&](const Inst& other) {
      return other.op == inst.op && access.has_base_of(ir::Access(other));
    };
    const auto overlaps = [&](Value other) {
      const ir::Access earlier(code_[other]);
      return access.displacement - earlier.displacement < earlier.bytes ||
             earlier.displacement - access.displacement < access.bytes;
    };
    close([&](const std::vector<Value>& run, const Inst& first) {
      if (is_like(first)) {
        return run.size() == kLongestRun ||
               at.index() - run[0].index() > (is_scalar_load(inst) ? kScalarReach : kVectorReach) ||
               region(inst).is_coherent || std::ranges::any_of(run, overlaps);
      }
      if (runs.size() > kMostOpenRuns && &run == runs.data()) return true;
      return (stores || first.op == Op::WaveStore) && first.op != Op::WaveLoadConstant &&
             inst.op != Op::WaveLoadConstant && may_overlap(region(inst).space, region(first).space);
    });
    const auto run =
        std::ranges::find_if(runs, [&](const std::vector<Value>& each) { return is_like(code_[each[0]]); });
    (run == runs.end() ? runs.emplace_back() : *run).push_back(at);
  }
  close([](const auto&, const Inst&) { return true; });
}

void Selector::cut_into_pieces(std::vector<Value>& run) {
  std::ranges::sort(run, {}, [&](Value at) { return static_cast<int32_t>(ir::Access(code_[at]).displacement); });
  for (std::span<const Value> rest = run; !rest.empty();) {
    const ir::Access first(code_[rest[0]]);
    Piece piece = {static_cast<uint32_t>(members_.size()), 1, first.displacement, first.bytes};
    extend(piece, rest);
    const std::span<const Value> members = rest.first(piece.member_count);
    members_.insert(members_.end(), members.begin(), members.end());
    pieces_.push_back(piece);
    facts(code_[rest[0]].op == Op::WaveStore ? std::ranges::max(members) : std::ranges::min(members)).piece =
        static_cast<uint32_t>(pieces_.size());
    rest = rest.subspan(piece.member_count);
  }
}

/// Whether `first` may lie before its array while `next` is in it, as `a[i - 1]` and `a[i]` may. One instruction for
/// both would be out of range as a whole.
bool Selector::may_straddle_start(const ir::Access& first, const ir::Access& next) {
  if (first.borrowed <= INT32_MAX || !first.offset.is_local()) return false;
  const int zeros = std::min<int>(facts(first.offset).zeros, std::countr_zero(first.borrowed));
  return next.borrowed - first.borrowed >= 1U << zeros;
}

/// Adds to a piece of the first access as many of the next as can join it.
void Selector::extend(Piece& piece, std::span<const Value> sorted) {
  const Inst& inst = code_[sorted[0]];
  const Space space = region(inst).space;
  const bool stores = inst.op == Op::WaveStore, is_scalar = is_scalar_load(inst);
  const uint32_t aligned = alignment(inst, piece.displacement);
  if (const std::optional<uint32_t> offset = push_constant_offset(inst);
      offset && (piece.bytes < 4 || loaded_arguments_.contains(*offset)))
    return;
  if (piece.bytes < 4 && (stores || aligned < 4)) return;

  const uint32_t widest = is_scalar                ? kWidestScalarLoad
                          : space == Space::Shared ? std::clamp(aligned, 4U, kWidestVectorAccess)
                                                   : kWidestVectorAccess;
  uint32_t end = 0;
  for (uint32_t count = 0; count < sorted.size(); ++count) {
    const ir::Access next(code_[sorted[count]]);
    const uint32_t start = next.displacement - piece.displacement;
    // A load may skip whole words. It must not read a part of one, which may lie beyond the buffer.
    const bool is_next = start == end || (!stores && start % 4 == 0 && end % 4 == 0);
    if (!is_next || may_straddle_start(ir::Access(inst), next) || start >= widest || start % next.bytes != 0 ||
        (next.bytes < 4 && (stores || is_scalar || aligned < 4)))
      break;
    end = start + next.bytes;
    if (end % 4 != 0) continue;
    piece.member_count = count + 1;
    piece.bytes = is_scalar ? std::bit_ceil(end) : end;
  }
  if (space != Space::Shared || piece.member_count != 1 || piece.bytes != 4 || sorted.size() < 2) return;
  const ir::Access second(code_[sorted[1]]);
  piece.is_pair = second.bytes == 4 && second.displacement - piece.displacement <= kWidestPair;
  if (piece.is_pair) piece.member_count = 2, piece.bytes = 8;
}

}  // namespace tepui::rdna
