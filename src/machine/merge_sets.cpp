#include "machine/merge_sets.hpp"

#include <algorithm>
#include <utility>

#include "support/format.hpp"

namespace tepui::machine {
namespace {

/// A merge walks both sets, so a chain of n phis would take n² steps. A set with more units than this for each column
/// therefore grows no further. An affinity that is cut off in this way is still a preference in colouring.
constexpr uint32_t kMostUnitsPerColumn = 64;
/// Bounds the search for an accumulator, which starts afresh at each affinity.
constexpr size_t kLongestChain = 256;

}  // namespace

MergeSets::MergeSets(const BankView& view, const Liveness& liveness)
    : view_(view), liveness_(liveness), members_(view.names.size()) {
  size_t unit_count = 0;
  for (const NameInfo& info : view.names) unit_count += info.size;
  units_.resize(unit_count);
  size_t first_unit = 0;
  for (uint32_t i = 0; i < view.names.size(); ++i) {
    const Name name(i);
    members_[name].first_unit = UnitId(first_unit);
    for (uint32_t part = 0; part < view.names[name].size; ++part)
      units_[unit_of(name, part)].value = unit_of(name, part);
    first_unit += view.names[name].size;
    make_singleton(name);
  }

  find_affinities();
  for (const Affinity& affinity : affinities_)
    if (!is_full(affinity.to) && !is_full(affinity.from)) try_merge(affinity);
  merge_accumulators();
}

void MergeSets::make_singleton(Name name) {
  const uint32_t size = view_.names[name].size;
  members_[name].leader = name;
  members_[name].offset = 0;
  members_[name].units_in_set = size;
  for (uint32_t part = 0; part < size; ++part) {
    Unit& unit = units_[unit_of(name, part)];
    unit = {.name = name, .value = unit.value, .first_in_column = unit_of(name, part)};
  }
}

std::vector<MergeSets::UnitId> MergeSets::units_of(Name set) const {
  std::vector<UnitId> all;
  for (uint32_t column = 0; column < view_.names[set].size; ++column)
    for (UnitId unit = first_in_column(set, column); unit; unit = units_[unit].next) all.push_back(unit);
  return all;
}

void MergeSets::dissolve(Name leader) {
  for (UnitId unit : units_of(leader)) make_singleton(units_[unit].name);
}

bool MergeSets::is_full(Name name) const {
  return members_[leader(name)].units_in_set > kMostUnitsPerColumn * view_.names[leader(name)].size;
}

// Affinities and values.

void MergeSets::find_affinities() {
  const Cfg& cfg = *view_.cfg;
  for (uint32_t node = 0; node < cfg.size(); ++node) {
    const float weight = cfg[node].frequency;
    for (const Step& step : view_.steps_of(node))
      if (step.kind == Step::Kind::Copy)
        view_.for_each_piece(step, [&](const Piece& piece) { add_copy_affinity(piece, weight); });
    view_.for_each_outgoing(node, [&](const StepOperand& phi, const StepOperand& use) {
      if (view_.is_tracked(phi) && view_.is_tracked(use))
        affinities_.push_back({.to = phi.name, .from = use.name, .weight = weight});
    });
  }
  // Among equally hot edges the later goes first: an else-block left with no copies needs no branch around it.
  std::ranges::reverse(affinities_);
  std::ranges::stable_sort(affinities_, std::greater<>(), &Affinity::weight);
}

/// Also passes the values on. A definition comes before its uses in the layout, so the source has its value by now.
void MergeSets::add_copy_affinity(const Piece& piece, float weight) {
  if (!view_.is_tracked(piece.definition) || !view_.is_tracked(piece.use)) return;
  const Name to = piece.definition.name, from = piece.use.name;
  const int32_t difference = static_cast<int32_t>(piece.use_offset) - static_cast<int32_t>(piece.definition_offset);
  affinities_.push_back({.to = to, .from = from, .offset = difference, .weight = weight});
  for (uint32_t part = 0; part < piece.size; ++part)
    units_[unit_of(to, piece.definition_offset + part)].value = units_[unit_of(from, piece.use_offset + part)].value;
}

// Merging two sets.

bool MergeSets::try_merge(const Affinity& affinity) {
  // This takes the set of `from` to be the wide one, and swaps the two if it is not. `shift` is the column of the wide
  // set at which the narrow one must start for the affinity to be met.
  Name wide = leader(affinity.from), narrow = leader(affinity.to);
  if (wide == narrow) return false;
  int64_t shift = int64_t{offset(affinity.from)} + affinity.offset - offset(affinity.to);
  const auto shape = [&](Name name) { return std::pair(view_.names[name].size, view_.names[name].alignment); };
  if (shape(narrow) > shape(wide)) {
    std::swap(wide, narrow);
    shift = -shift;
  }

  // The wide set's leader must be able to stand for all members, wherever colouring puts it.
  const NameInfo &outer = view_.names[wide], &inner = view_.names[narrow];
  const bool lies_within = shift >= 0 && shift + inner.size <= outer.size;
  const bool stays_aligned = shift % inner.alignment == 0 && inner.alignment <= outer.alignment;
  // A fixed name would bind the whole set to its register. So it stays alone, and is always its own leader.
  const bool has_fixed_name = outer.is_fixed || inner.is_fixed;
  if (!lies_within || !stays_aligned || has_fixed_name) return false;

  const Merge merge{.wide = wide, .narrow = narrow, .shift = static_cast<uint32_t>(shift)};
  if (interferes(merge)) return false;
  commit(merge);
  return true;
}

/// Sorts definitions so that each comes after those that dominate it, and a subtree of the dominator tree is a run.
std::pair<uint32_t, uint32_t> MergeSets::dominance_order(UnitId unit) const {
  const Point defined = definition(unit);
  return {view_.cfg->dominance().preorder(defined.node), defined.step};
}

/// Only the columns that the narrow set would share need a test. If there is no interference, `walked_` is left holding
/// their merged lists.
bool MergeSets::interferes(const Merge& merge) {
  walked_.clear();
  for (uint32_t column = 0; column < view_.names[merge.narrow].size; ++column) {
    if (columns_interfere(first_in_column(merge.wide, merge.shift + column), first_in_column(merge.narrow, column)))
      return true;
    walked_.emplace_back();
  }
  return false;
}

// In SSA form, two live ranges intersect only if one definition dominates the other, and the first is live at the
// second. So it is enough to test each unit against the units that dominate it. The walk merges the two sorted lists,
// which visits the column in dominator preorder, and keeps on a stack the units that dominate the current one.
bool MergeSets::columns_interfere(UnitId next_wide, UnitId next_narrow) {
  const analyses::Dominance& dominance = view_.cfg->dominance();
  ancestors_.clear();
  while (next_wide || next_narrow) {
    const bool is_wide = !next_narrow || (next_wide && dominance_order(next_wide) < dominance_order(next_narrow));
    UnitId& cursor = is_wide ? next_wide : next_narrow;
    const UnitId unit = cursor;
    cursor = units_[unit].next;
    walked_.push_back(unit);

    while (!ancestors_.empty() && !dominance.dominates(definition(ancestors_.back()).node, definition(unit).node))
      ancestors_.pop_back();

    // No set interferes with itself, so all the units of the other set that are live here hold one value. It is thus
    // enough to compare with the nearest.
    const UnitId other = ancestors_.empty() ? UnitId() : nearest_live_in_other_set(unit, ancestors_.back());
    if (other && units_[other].value != units_[unit].value) return true;
    units_[unit].equal_ancestor_in_other = other;
    ancestors_.push_back(unit);
  }
  return false;
}

/// Finds the nearest unit of the other set that dominates `unit` and is live at its definition, or none.
///
/// `parent` is the nearest unit of either set that dominates `unit`. Any other that is live at `unit` is defined above
/// `parent`, and so is live at `parent` too. The units of a set that are live there are linked by `equal_ancestor`,
/// nearest first. So the search follows that chain, from `parent` itself if that is in the other set, and else from the
/// answer that was found for `parent`.
MergeSets::UnitId MergeSets::nearest_live_in_other_set(UnitId unit, UnitId parent) const {
  const bool parent_is_in_same_set = leader(units_[parent].name) == leader(units_[unit].name);
  UnitId other = parent_is_in_same_set ? units_[parent].equal_ancestor_in_other : parent;
  while (other && !intersect(other, unit)) other = units_[other].equal_ancestor;
  return other;
}

/// Whether `dominating` still needs its register when `dominated` is written.
bool MergeSets::intersect(UnitId dominating, UnitId dominated) const {
  const Name earlier = units_[dominating].name, later = units_[dominated].name;
  const Point first = definition(dominating), second = definition(dominated);
  const Step& step = view_.steps[second.step];

  // The definitions of one step are written together, and so are the phis of one block, even those that are dead.
  const bool are_written_together =
      first.step == second.step || (first.node == second.node && step.kind == Step::Kind::Phi);
  if (are_written_together || liveness_.is_live_after(earlier, second)) return true;

  // An early definition also meets the operands that die at its step, unless those are copied into place first.
  if (!step.constrained) return false;
  const std::span<const StepOperand> definitions = view_.definitions(step);
  const bool is_early = std::ranges::find(definitions, later, &StepOperand::name)->is_early();
  const auto reads_earlier_in_place = [&](const StepOperand& use) {
    return use.name == earlier && !use.in_memory && !use.is_copied();
  };
  return is_early && std::ranges::any_of(view_.uses(step), reads_earlier_in_place);
}

/// Makes one set of the units that interferes() has just walked.
void MergeSets::commit(const Merge& merge) {
  members_[merge.wide].units_in_set += members_[merge.narrow].units_in_set;
  uint32_t column = merge.shift;
  for (size_t i = 0; i < walked_.size(); ++i) {
    if (!walked_[i]) continue;
    if (i == 0 || !walked_[i - 1]) units_[unit_of(merge.wide, column++)].first_in_column = walked_[i];
    Unit& unit = units_[walked_[i]];
    unit.next = walked_[i + 1];

    // Both ancestors dominate the unit, so the later one in preorder is the nearer.
    const UnitId own = unit.equal_ancestor, other = unit.equal_ancestor_in_other;
    if (other && (!own || dominance_order(other) > dominance_order(own))) unit.equal_ancestor = other;

    if (Member& member = members_[unit.name]; member.leader == merge.narrow) {
      member.leader = merge.wide;
      member.offset += merge.shift;
    }
  }
}

// An accumulator is a chain of two-address instructions that leads from a phi round to that phi:
//
//   s = phi s0, s3
//   s1 = s + x        Here s and s3 are in one set already, and the chain between them is s1, s2.
//   s2 = s1 * y       If those join the set, the loop needs no move.
//   s3 = s2 + z
//
// Any other reuse of a register is left as a preference, which constrains the colouring less.

void MergeSets::merge_accumulators() {
  std::vector<Name> chain;  // From the last definition to the first.
  for (const Affinity& affinity : affinities_) {
    // In the example, this is the affinity from s3 to s. The chain is followed backward from s3.
    const Name set = leader(affinity.from);
    if (leader(affinity.to) != set || view_.names[set].size != 1 || is_full(set)) continue;

    chain.clear();
    Name link = reused_by(affinity.from, set);
    while (link && !is_merged(link) && chain.size() < kLongestChain) {
      chain.push_back(link);
      link = reused_by(link, set);
    }
    const bool leads_back_to_set = link && leader(link) == set;
    if (!leads_back_to_set || chain.empty()) continue;

    const Name chain_leader = make_set_of_chain(chain);
    if (!try_merge({.to = chain_leader, .from = affinity.from})) dissolve(chain_leader);
  }
}

/// The dying use whose register the definition of `name` would best take: one in `set`, or else the oldest.
Name MergeSets::reused_by(Name name, Name set) const {
  const Step& step = view_.steps[liveness_.definition(name).step];
  if (step.kind != Step::Kind::Target || view_.definitions(step)[0].name != name) return {};
  Name oldest;
  for (const StepOperand& use : view_.uses(step)) {
    if (!use.is_reused() || !use.last || view_.size_of(use) != 1) continue;
    if (leader(use.name) == set) return use.name;
    if (!oldest || liveness_.definition(use.name).step < liveness_.definition(oldest).step) oldest = use.name;
  }
  return oldest;
}

/// Each link dies where the next is defined, so no two are live at once, and they make a set with no test. `chain` has
/// the last definition first, so adding each at the head leaves the list in dominator preorder. Returns the leader.
Name MergeSets::make_set_of_chain(std::span<const Name> chain) {
  const Name first_defined = chain.back();
  UnitId head;
  for (Name name : chain) {
    members_[name].leader = first_defined;
    units_[unit_of(name, 0)].next = head;
    head = unit_of(name, 0);
  }
  units_[unit_of(first_defined, 0)].first_in_column = head;
  members_[first_defined].units_in_set = static_cast<uint32_t>(chain.size());
  return first_defined;
}

std::string MergeSets::to_string() const {
  std::string text;
  for (uint32_t i = 0; i < members_.size(); ++i) {
    const Name set(i);
    if (leader(set) != set || !is_merged(set)) continue;
    text += "  set:";
    for (UnitId unit : units_of(set)) {
      const Name name = units_[unit].name;
      if (unit != members_[name].first_unit) continue;
      text += ' ' + view_.to_string(name);
      if (offset(name) != 0) text += format("+{}", offset(name));
    }
    text += '\n';
  }
  for (const Affinity& copy : affinities_) {
    const bool is_coalesced =
        leader(copy.to) == leader(copy.from) && int64_t{offset(copy.to)} == int64_t{offset(copy.from)} + copy.offset;
    if (!is_coalesced) text += format("  copy: {} <- {}\n", view_.to_string(copy.to), view_.to_string(copy.from));
  }
  return text;
}

}  // namespace tepui::machine
