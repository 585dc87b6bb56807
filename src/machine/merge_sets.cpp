#include "machine/merge_sets.hpp"

#include <algorithm>
#include <utility>

#include "support/format.hpp"

namespace tepui::machine {
namespace {

/// A merge walks both sets, so a chain of n phis would take n² steps. What this cuts is still a preference in
/// colouring.
constexpr uint32_t kMostMembers = 64;
constexpr size_t kLongestChain = 256;

}  // namespace

MergeSets::MergeSets(const BankView& view, const Liveness& liveness)
    : view_(view), liveness_(liveness), members_(view.names.size()) {
  units_.reserve(view.names.size());
  for (uint32_t i = 0; i < view.names.size(); ++i) {
    const Name name(i);
    members_[name].first_unit = static_cast<uint32_t>(units_.size());
    for (uint32_t part = 0; part < view.names[name].size; ++part)
      units_.push_back({.name = name, .content = static_cast<uint32_t>(units_.size())});
    make_singleton(name);
  }
  find_affinities();
  for (const Affinity& affinity : affinities_)
    if (!is_full(affinity.a) && !is_full(affinity.b)) try_merge(affinity);
  merge_accumulators();
}

void MergeSets::make_singleton(Name name) {
  const uint32_t first = members_[name].first_unit, size = view_.names[name].size;
  members_[name] = {name, 0, first, first, size};
  for (uint32_t part = 0; part < size; ++part)
    units_[first + part] = {name, part, units_[first + part].content, part + 1 < size ? first + part + 1 : kNone};
}

void MergeSets::dissolve(Name leader) {
  merged_.clear();
  for (uint32_t unit = members_[leader].head; unit != kNone; unit = units_[unit].next) merged_.push_back(unit);
  for (uint32_t unit : merged_) make_singleton(units_[unit].name);
}

void MergeSets::find_affinities() {
  const Cfg& cfg = *view_.cfg;
  for (uint32_t node = 0; node < cfg.size(); ++node) {
    auto add = [&](const StepOperand& definition, uint32_t to, const StepOperand& use, uint32_t from) {
      if (!view_.is_tracked(definition) || !view_.is_tracked(use)) return false;
      const int32_t offset = static_cast<int32_t>(from) - static_cast<int32_t>(to);
      affinities_.push_back({definition.name, use.name, offset, cfg[node].frequency});
      return true;
    };
    auto add_piece = [&](const StepOperand& definition, uint32_t to, const StepOperand& use, uint32_t from,
                         uint32_t size) {
      if (!add(definition, to, use, from)) return;
      for (uint32_t part = 0; part < size; ++part)
        units_[members_[definition.name].first_unit + to + part].content =
            units_[members_[use.name].first_unit + from + part].content;
    };
    for (const Step& step : view_.steps_of(node))
      if (step.kind == Step::Kind::Copy) view_.for_each_piece(step, add_piece);
    view_.for_each_outgoing(node,
                            [&](const StepOperand& definition, const StepOperand& use) { add(definition, 0, use, 0); });
  }
  // Among equally hot edges the later goes first: an else-block left with no copies needs no branch around it.
  std::ranges::reverse(affinities_);
  std::ranges::stable_sort(affinities_, std::greater<>(), &Affinity::weight);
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

// An accumulator is a chain of instructions, each reusing the last one's register, from a phi round to that phi. Such a
// chain is merged, in one walk. Any other reuse is left as a preference, which constrains the colouring less.
void MergeSets::merge_accumulators() {
  std::vector<Name> chain;
  for (const Affinity& affinity : affinities_) {
    const Name set = leader(affinity.b);
    if (leader(affinity.a) != set || view_.names[set].size != 1 || is_full(set)) continue;
    chain.clear();
    Name link = reused_by(affinity.b, set);
    for (; link && !is_merged(link) && chain.size() < kLongestChain; link = reused_by(link, set)) chain.push_back(link);
    if (!link || leader(link) != set || chain.empty()) continue;

    // Each dies where the next is defined, so they make a set with no test.
    const Name first = chain.back();
    for (size_t i = 0; i < chain.size(); ++i) {
      members_[chain[i]].leader = first;
      if (i > 0) units_[members_[chain[i]].first_unit].next = members_[chain[i - 1]].first_unit;
    }
    members_[first].unit_count = static_cast<uint32_t>(chain.size());
    if (!try_merge({first, affinity.b})) dissolve(first);
  }
}

bool MergeSets::is_full(Name name) const {
  return members_[leader(name)].unit_count > kMostMembers * view_.names[leader(name)].size;
}

bool MergeSets::try_merge(const Affinity& affinity) {
  Name wide = leader(affinity.b), narrow = leader(affinity.a);
  int64_t shift = int64_t{offset(affinity.b)} + affinity.offset - offset(affinity.a);
  auto shape = [&](Name name) { return std::pair(view_.names[name].size, view_.names[name].alignment); };
  if (shape(narrow) > shape(wide)) {
    std::swap(wide, narrow);
    shift = -shift;
  }
  const NameInfo &outer = view_.names[wide], &inner = view_.names[narrow];
  if (wide == narrow || outer.is_fixed || inner.is_fixed || shift < 0 || shift + inner.size > outer.size ||
      shift % inner.alignment != 0 || inner.alignment > outer.alignment ||
      interferes(wide, narrow, static_cast<uint32_t>(shift)))
    return false;

  uint32_t* link = &members_[wide].head;
  for (uint32_t index : merged_) {
    Unit& unit = units_[index];
    *link = index;
    link = &unit.next;
    if (unit.other_equal_ancestor != kNone &&
        (unit.equal_ancestor == kNone ||
         preorder(units_[unit.other_equal_ancestor].name) > preorder(units_[unit.equal_ancestor].name)))
      unit.equal_ancestor = unit.other_equal_ancestor;
    if (leader(unit.name) != narrow) continue;
    unit.column += static_cast<uint32_t>(shift);
    // Columns ascend, so a name's last unit is the last to need to know which set it came from.
    Member& member = members_[unit.name];
    if (index + 1 == member.first_unit + view_.names[unit.name].size) {
      member.leader = wide;
      member.offset += static_cast<uint32_t>(shift);
    }
  }
  *link = kNone;
  members_[wide].unit_count = static_cast<uint32_t>(merged_.size());
  return true;
}

/// If not, leaves the units of both sets in `merged_`, in order.
bool MergeSets::interferes(Name wide, Name narrow, uint32_t shift) {
  const analyses::Dominance& dominance = view_.cfg->dominance();
  merged_.clear();
  uint32_t current_column = kNone;
  for (uint32_t a = members_[wide].head, b = members_[narrow].head; a != kNone || b != kNone;) {
    const bool from_wide =
        b == kNone || (a != kNone && std::pair(units_[a].column, preorder(units_[a].name)) <
                                         std::pair(units_[b].column + shift, preorder(units_[b].name)));
    uint32_t& cursor = from_wide ? a : b;
    const uint32_t index = std::exchange(cursor, units_[cursor].next);
    Unit& unit = units_[index];
    merged_.push_back(index);

    const uint32_t column = unit.column + (from_wide ? 0 : shift), node = liveness_.definition(unit.name).node;
    if (std::exchange(current_column, column) != column) ancestors_.clear();
    while (!ancestors_.empty() && !dominance.dominates(liveness_.definition(units_[ancestors_.back()].name).node, node))
      ancestors_.pop_back();

    // Whatever of the other set is live here is also live at the parent, so it is in the parent's chain of equals.
    uint32_t other = ancestors_.empty() ? kNone : ancestors_.back();
    if (other != kNone && leader(units_[other].name) == leader(unit.name)) other = units_[other].other_equal_ancestor;
    while (other != kNone && !intersects(units_[other].name, unit.name)) other = units_[other].equal_ancestor;
    if (other != kNone && units_[other].content != unit.content) return true;
    unit.other_equal_ancestor = other;
    ancestors_.push_back(index);
  }
  return false;
}

uint64_t MergeSets::preorder(Name name) const {
  const Liveness::Definition at = liveness_.definition(name);
  return uint64_t{view_.cfg->dominance().preorder(at.node)} << 32 | at.step;
}

/// The definition of `earlier` dominates that of `later`.
bool MergeSets::intersects(Name earlier, Name later) const {
  const Liveness::Definition first = liveness_.definition(earlier), second = liveness_.definition(later);
  const Step& step = view_.steps[second.step];
  if (first.step == second.step || (first.node == second.node && step.kind == Step::Kind::Phi)) return true;
  if (liveness_.is_live_after(earlier, second.node, second.step)) return true;
  if (!step.constrained) return false;
  const std::span<const StepOperand> definitions = view_.definitions(step);
  return std::ranges::find(definitions, later, &StepOperand::name)->is_early() &&
         std::ranges::any_of(view_.uses(step), [&](const StepOperand& use) {
           return use.name == earlier && !use.in_memory && !use.is_copied();
         });
}

std::string MergeSets::to_string() const {
  std::string text;
  for (uint32_t i = 0; i < members_.size(); ++i) {
    if (leader(Name(i)) != Name(i) || !is_merged(Name(i))) continue;
    text += "  set:";
    for (uint32_t unit = members_[Name(i)].head; unit != kNone; unit = units_[unit].next) {
      const Name name = units_[unit].name;
      if (unit == members_[name].first_unit)
        text += ' ' + view_.to_string(name) + (offset(name) == 0 ? "" : format("+{}", offset(name)));
    }
    text += '\n';
  }
  for (const Affinity& copy : affinities_)
    if (leader(copy.a) != leader(copy.b) || int64_t{offset(copy.a)} != int64_t{offset(copy.b)} + copy.offset)
      text += format("  copy: {} <- {}\n", view_.to_string(copy.a), view_.to_string(copy.b));
  return text;
}

}  // namespace tepui::machine
