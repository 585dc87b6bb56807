#include "machine/placer.hpp"

#include <algorithm>

namespace tepui::machine {

bool Placer::place_definitions(const Step& step, ParallelCopy& before_step) {
  return place_without_moving(step) || place_by_packing(step, before_step);
}

bool Placer::place_phis(uint32_t node) {
  const auto needs_register = [&](const StepOperand& phi) { return !phi.in_memory && !file_.is_live(phi.name); };

  // Phis whose planned registers are free go first, so that no other takes those.
  view_.for_each_phi(node, [&](const Step& step) {
    const StepOperand& phi = view_.definitions(step)[0];
    if (needs_register(phi) && file_.has_room(phi.name, plan_[phi.name])) file_.occupy(phi.name, plan_[phi.name]);
  });
  view_.for_each_phi(node, [&](const Step& step) {
    const StepOperand& phi = view_.definitions(step)[0];
    if (needs_register(phi) && !place_in_free_register(step, phi))
      add_item(phi.name, {.wish = plan_[phi.name], .is_new = true});
  });
  if (items_.empty()) return true;

  for (Name name : file_.live()) add_item(name, {.wish = file_.register_of(name), .is_new = true});
  if (!pack(items_, file_.register_count())) return false;
  adopt_packing();
  return true;
}

// Placing in free registers.

/// Whether the step is a Copy that can put `defined` at `first` because each register there is free, or already holds
/// the part that would be copied to it. This is how the members of a merge set come to share registers.
bool Placer::copy_can_share(const Step& step, Name defined, uint32_t first) const {
  if (step.kind != Step::Kind::Copy || first == kNone) return false;
  bool fits = true;
  view_.for_each_piece(step, [&](const Piece& piece) {
    if (piece.definition.name != defined) return;
    const uint32_t destination = first + piece.definition_offset;
    const bool source_is_there = !piece.use.in_memory && file_.is_live(piece.use.name) &&
                                 file_.register_of(piece.use.name) + piece.use_offset == destination;
    if (source_is_there) return;
    for (uint32_t part = 0; part < piece.size; ++part) fits &= file_.is_free(destination + part);
  });
  return fits;
}

/// Returns kNone if there is none.
uint32_t Placer::find_free_register(const Step& step, const StepOperand& definition) const {
  const Name name = definition.name;
  const bool is_fixed = definition.constraint == Constraint::Fixed;
  const uint32_t wanted = is_fixed ? definition.fixed_register : plan_[name];
  if (file_.has_room(name, wanted) || copy_can_share(step, name, wanted)) return wanted;
  if (is_fixed) return kNone;

  // The register of a use that has just died may save a move.
  for (const StepOperand& use : view_.uses(step))
    if (view_.is_tracked(use) && file_.has_room(name, file_.register_of(use.name))) return file_.register_of(use.name);
  // The colourer fills the file from the bottom, so the top is least likely to be in the way of the plan.
  for (uint32_t first = file_.register_count(); first-- > 0;)
    if (file_.has_room(name, first)) return first;
  return kNone;
}

bool Placer::place_in_free_register(const Step& step, const StepOperand& definition) {
  const uint32_t first = find_free_register(step, definition);
  if (first == kNone) return false;
  file_.occupy(definition.name, first);
  return true;
}

/// The usual case. On failure every name is where it was.
bool Placer::place_without_moving(const Step& step) {
  const std::span<const StepOperand> definitions = view_.definitions(step), uses = view_.uses(step);
  const auto is_fixed = [](const StepOperand& use) { return use.constraint == Constraint::Fixed; };
  if (step.constrained && std::ranges::any_of(uses, is_fixed)) return false;

  // Early definitions are placed while the uses still hold their registers, and the others afterwards.
  bool placed = true;
  if (step.constrained) {
    for (const StepOperand& use : uses)
      if (view_.vacates(step, use)) file_.release(use.name);
    for (const StepOperand& definition : definitions)
      if (placed && definition.is_early()) placed = place_in_free_register(step, definition);
  }
  for (const StepOperand& use : uses)
    if (use.last && file_.is_live(use.name)) file_.release(use.name);
  for (const StepOperand& definition : definitions)
    if (placed && !definition.in_memory && !definition.is_early()) placed = place_in_free_register(step, definition);
  if (placed) return true;

  for (const StepOperand& definition : definitions)
    if (file_.is_live(definition.name)) file_.release(definition.name);
  for (const StepOperand& use : uses)
    if (use.last) file_.occupy(use.name, file_.register_of(use.name));
  return false;
}

// Placing by packing.

/// Whether the use is fixed to the register that its name is in, and no definition overwrites that.
bool Placer::is_read_in_place(const Step& step, const StepOperand& use) const {
  const auto overwrites = [&](const StepOperand& definition) {
    return definition.constraint == Constraint::Fixed &&
           definition.fixed_register < use.fixed_register + view_.size_of(use) &&
           use.fixed_register < definition.fixed_register + view_.size_of(definition);
  };
  return use.constraint == Constraint::Fixed && !use.in_memory && file_.register_of(use.name) == use.fixed_register &&
         std::ranges::none_of(view_.definitions(step), overwrites);
}

/// Gives the item the name's size and alignment.
void Placer::add_item(Name name, PackedItem item) {
  item.size = view_.names[name].size;
  item.alignment = view_.names[name].alignment;
  items_.push_back(item);
  item_names_.push_back(name);
}

void Placer::add_items_for_live_names(const Step& step) {
  const std::span<const StepOperand> uses = view_.uses(step);
  for (Name name : file_.live()) {
    const auto last_use =
        std::ranges::find_if(uses, [&](const StepOperand& use) { return use.name == name && use.last; });
    const bool dies = last_use != uses.end();
    const bool must_stay = std::ranges::any_of(
        uses, [&](const StepOperand& use) { return use.name == name && is_read_in_place(step, use); });

    // A name that only the parallel copy before the step still reads needs no register in the step itself.
    const bool is_copied_away = dies && !must_stay && (step.kind == Step::Kind::Copy || view_.vacates(step, *last_use));
    if (is_copied_away) continue;
    add_item(name, {.phases = dies ? PackedItem::Before : PackedItem::Throughout,
                    .wish = file_.register_of(name),
                    .is_fixed = must_stay});
  }
}

bool Placer::place_by_packing(const Step& step, ParallelCopy& before_step) {
  add_items_for_live_names(step);
  for (const StepOperand& use : view_.uses(step)) {
    if (use.constraint != Constraint::Fixed || is_read_in_place(step, use)) continue;
    add_item(use.name, {.phases = PackedItem::Before, .wish = use.fixed_register, .is_new = true, .is_fixed = true});
    // The item is a copy of the name, which has an item of its own if it lives on.
    item_names_.back() = {};
  }
  for (const StepOperand& definition : view_.definitions(step)) {
    const bool is_fixed = definition.constraint == Constraint::Fixed;
    add_item(definition.name, {.phases = definition.is_early() ? PackedItem::Throughout : PackedItem::After,
                               .wish = is_fixed ? definition.fixed_register : plan_[definition.name],
                               .is_new = true,
                               .is_fixed = is_fixed});
  }
  if (!pack(items_, file_.register_count())) return false;

  for (size_t i = 0; i < items_.size(); ++i) {
    const PackedItem& item = items_[i];
    if (item.is_new) continue;
    before_step.add(Location::in_register(item.first_register), Location::in_register(item.wish),
                    view_.names[item_names_[i]].value, item.size);
  }
  adopt_packing();
  return true;
}

/// Puts each name where its item was packed, and forgets the items.
void Placer::adopt_packing() {
  file_.release_all();
  for (size_t i = 0; i < items_.size(); ++i) {
    const Name name = item_names_[i];
    if (!name) continue;
    if (items_[i].phases & PackedItem::After)
      file_.occupy(name, items_[i].first_register);
    else
      file_.note_register(name, items_[i].first_register);
  }
  items_.clear();
  item_names_.clear();
}

}  // namespace tepui::machine
