// Gives vectors and arrays their temporaries and channels, by their live ranges.
//
// A sweep over the ranges, in order of their starts, takes for each the tightest free channels. It frees a channel as
// soon as its own component dies. For arrays that is both merging and interleaving. For vectors it gives a bound, which
// the colourer then lowers, with channel masks as its classes. Its graph grows with the square of what is live at once,
// so past kMostColoured temporaries the sweep stands alone. O(n log n).
#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <optional>
#include <queue>
#include <set>
#include <tuple>

#include "analyses/live_ranges.hpp"
#include "support/list.hpp"
#include "targets/tgsi/function.hpp"
#include "tepui/regalloc.hpp"

namespace tepui::tgsi {
namespace {

using analyses::LiveRange;
using Kind = analyses::StorageAccess::Kind;

constexpr uint32_t kAllChannels = 0xf;
constexpr uint32_t kMostColoured = 128;
constexpr int kColouringRounds = 4;

/// The variables come first, and then the columns of the arrays.
uint32_t component_of(const Function& function, Component component) {
  return component.is_variable() ? component.index
                                 : function.variable_count + component.index * kChannels + component.channel;
}

/// An instruction reads at one position and writes at the next, so a result may take the place of a source.
std::vector<LiveRange> find_ranges(const Function& function) {
  std::vector<analyses::StorageAccess> accesses;
  std::vector<uint32_t> starts;
  uint32_t position = 0;
  const auto access = [&](Component component, Kind kind) {
    if (component.is_variable() || component.file == File::Array)
      accesses.push_back({component_of(function, component), position, kind});
  };
  for (const Block& block : function.blocks) {
    starts.push_back(position++);
    for (const Instruction& instruction : block.code) {
      Instruction::for_each_read(instruction, [&](Component component) { access(component, Kind::Read); });
      ++position;
      for (const Component result : instruction.results) {
        const Kind write = result.is_variable() ? Kind::Write : Kind::WriteElement;
        access(result, instruction.opcode == FORGET ? Kind::Forget : write);
      }
      ++position;
    }
  }
  starts.push_back(position);
  return analyses::find_live_ranges(Graph(static_cast<uint32_t>(function.blocks.size()), function.edges), starts,
                                    accesses, function.variable_count + function.arrays.size() * kChannels);
}

/// A vector or an array: components that need channels of the same rows.
struct Item {
  struct Member {
    uint32_t component;
    uint8_t channel;
    LiveRange range;
  };

  void add(Member member) {
    if (member.range.empty()) return;
    members.push_back(member);
    range.include(member.range);
    if (member.channel != Vector::kAnyChannel) pinned |= 1U << member.channel;
  }

  bool fits(uint32_t mask) const {
    return (mask & pinned) == pinned && uint32_t(std::popcount(mask)) >= members.size();
  }

  /// Free members go to the highest channels, since loads need the lowest.
  template <class Visit>
  void place_in(uint32_t mask, Visit visit) const {
    mask &= ~pinned;
    while (std::popcount(mask | pinned) > std::ssize(members)) mask &= mask - 1;
    for (const Member& member : members) {
      const bool is_free = member.channel == Vector::kAnyChannel;
      visit(member, is_free ? static_cast<uint8_t>(std::countr_zero(mask)) : member.channel);
      if (is_free) mask &= mask - 1;
    }
  }

  uint32_t rows = 1, pinned = 0;
  FixedVector<Member, kChannels> members;
  LiveRange range;
};

/// A register, or the rows of an ARRAY, and channels of it to choose from.
struct Seat {
  uint32_t storage, mask;
};
struct Seating {
  std::vector<Seat> seats;     ///< For each item.
  std::vector<uint32_t> rows;  ///< For each storage.
};

class Sweep {
 public:
  /// `items` are in order of their starts.
  explicit Sweep(const std::vector<Item>& items) {
    for (const Item& item : items) {
      for (; !busy_.empty() && std::get<0>(busy_.top()) < item.range.first; busy_.pop()) {
        const auto [last, storage, channel] = busy_.top();
        update(storage, free_[storage] | 1U << channel, seating.rows[storage]);
      }
      const uint32_t storage = choose(item);
      uint32_t left = seating.seats.emplace_back(Seat{storage, free_[storage]}).mask;
      item.place_in(left, [&](const Item::Member& member, uint8_t channel) {
        left &= ~(1U << channel);
        busy_.emplace(member.range.last, storage, channel);
      });
      update(storage, left, std::max(seating.rows[storage], item.rows));
    }
  }

  Seating seating;

 private:
  /// The one that has to grow least, then that wastes the fewest rows, then channels.
  uint32_t choose(const Item& item) {
    std::optional<std::array<uint32_t, 4>> best;
    for (uint32_t mask = 1; mask <= kAllChannels; ++mask) {
      const auto& candidates = by_mask_[mask];
      if (candidates.empty() || !item.fits(mask)) continue;
      auto nearest = candidates.lower_bound({item.rows, 0});
      const auto [rows, storage] = nearest == candidates.end() ? *--nearest : *nearest;
      const std::array cost = {item.rows - std::min(rows, item.rows), rows, uint32_t(std::popcount(mask)), storage};
      if (!best || cost < *best) best = cost;
    }
    if (best) return best->back();
    free_.push_back(kAllChannels);
    seating.rows.push_back(0);
    return static_cast<uint32_t>(free_.size() - 1);
  }

  void update(uint32_t storage, uint32_t free, uint32_t rows) {
    by_mask_[free_[storage]].erase({seating.rows[storage], storage});
    by_mask_[free_[storage] = free].emplace(seating.rows[storage] = rows, storage);
  }

  using Ending = std::tuple<uint32_t, uint32_t, uint8_t>;  // position, storage, channel
  std::priority_queue<Ending, std::vector<Ending>, std::greater<>> busy_;
  std::vector<uint32_t> free_;                                                     ///< Each storage's channels.
  std::array<std::set<std::pair<uint32_t, uint32_t>>, kAllChannels + 1> by_mask_;  ///< Rows and storage.
};

/// The colourer's registers are the masks of each temporary, and two conflict if they have a channel in common.
std::optional<Seating> colour(const std::vector<Item>& items, uint32_t temporaries) {
  const auto register_of = [](uint32_t temporary, uint32_t mask) { return (temporary + 1) * kAllChannels - mask; };
  std::vector<std::pair<regalloc::Register, regalloc::Register>> conflicts;
  for (uint32_t temporary = 0; temporary < temporaries; ++temporary)
    for (uint32_t a = 1; a <= kAllChannels; ++a)
      for (uint32_t b = 1; b < a; ++b)
        if ((a & b) != 0) conflicts.emplace_back(register_of(temporary, a), register_of(temporary, b));
  regalloc::RegisterSet registers(temporaries * kAllChannels, conflicts);

  std::map<std::pair<size_t, uint32_t>, regalloc::Class> classes;
  const auto class_of = [&](const Item& item) {
    const auto [entry, is_new] = classes.try_emplace({item.members.size(), item.pinned});
    if (!is_new) return entry->second;
    std::vector<regalloc::Register> members;
    for (uint32_t mask = 1; mask <= kAllChannels; ++mask)
      if (item.fits(mask) && std::popcount(mask) == std::ssize(item.members))
        for (uint32_t temporary = 0; temporary < temporaries; ++temporary)
          members.push_back(register_of(temporary, mask));
    return entry->second = registers.add_class(members);
  };

  // What is coloured optimistically is what is cheapest to spill, and narrow vectors are the likeliest to find a gap.
  regalloc::InterferenceGraph graph(registers);
  std::vector<uint32_t> live;
  for (uint32_t index = 0; index < items.size(); ++index) {
    const Item& item = items[index];
    const regalloc::Node node =
        graph.add_node(class_of(item), static_cast<float>(item.members.size() * item.members.size()));
    std::erase_if(live, [&](uint32_t other) { return items[other].range.last < item.range.first; });
    for (const uint32_t other : live) graph.add_edge(node, regalloc::Node(other));
    live.push_back(index);
  }
  const regalloc::Colouring colouring = graph.colour();
  if (!colouring.uncoloured.empty()) return std::nullopt;
  Seating seating;
  for (const regalloc::Register chosen : colouring.registers) {
    seating.seats.push_back({chosen / kAllChannels, kAllChannels - chosen % kAllChannels});
    seating.rows.resize(std::max<size_t>(seating.rows.size(), chosen / kAllChannels + 1), 1);
  }
  return seating;
}

Seating seat_vectors(const std::vector<Item>& items) {
  Seating best = Sweep(items).seating;
  for (int round = 0; round < kColouringRounds && best.rows.size() > 1 && best.rows.size() <= kMostColoured; ++round) {
    std::optional<Seating> fewer = colour(items, static_cast<uint32_t>(best.rows.size() - 1));
    if (!fewer) break;
    best = std::move(*fewer);
  }
  return best;
}

Seating seat_apart(const std::vector<Item>& items) {
  Seating seating;
  for (const Item& item : items) {
    seating.seats.push_back({static_cast<uint32_t>(seating.rows.size()), kAllChannels});
    seating.rows.push_back(item.rows);
  }
  return seating;
}

void sort_by_start(std::vector<Item>& items) {
  std::erase_if(items, [](const Item& item) { return item.members.empty(); });
  std::ranges::stable_sort(items, {}, [](const Item& item) { return item.range.first; });
}

}  // namespace

Allocation allocate(const Function& function, const std::vector<Vector>& vectors, bool merges_arrays) {
  const std::vector<LiveRange> ranges = find_ranges(function);
  Allocation allocation{std::vector<Place>(function.variable_count),
                        std::vector<Place>(function.arrays.size() * kChannels)};

  std::vector<Item> items(vectors.size());
  for (size_t i = 0; i < vectors.size(); ++i)
    for (const Vector::Member member : std::span(vectors[i].members).first(vectors[i].size))
      items[i].add({member.variable, member.channel, ranges[member.variable]});
  sort_by_start(items);
  Seating seating = seat_vectors(items);
  allocation.plain_count = static_cast<uint32_t>(seating.rows.size());
  for (size_t i = 0; i < items.size(); ++i)
    items[i].place_in(seating.seats[i].mask, [&](const Item::Member& member, uint8_t channel) {
      allocation.variables[member.component] = {seating.seats[i].storage, 0, channel};
    });

  items.assign(function.arrays.size(), {});
  for (uint32_t column = 0; column < allocation.columns.size(); ++column) {
    items[column / kChannels].rows = function.arrays[column / kChannels].rows;
    items[column / kChannels].add({column, Vector::kAnyChannel, ranges[function.variable_count + column]});
  }
  sort_by_start(items);
  seating = merges_arrays ? Sweep(items).seating : seat_apart(items);
  allocation.array_rows = seating.rows;
  std::vector<uint32_t> first_rows(seating.rows.size());
  std::exclusive_scan(seating.rows.begin(), seating.rows.end(), first_rows.begin(), allocation.plain_count);
  for (size_t i = 0; i < items.size(); ++i)
    items[i].place_in(seating.seats[i].mask, [&](const Item::Member& member, uint8_t channel) {
      const uint32_t storage = seating.seats[i].storage;
      allocation.columns[member.component] = {first_rows[storage], storage + 1, channel};
    });
  return allocation;
}

}  // namespace tepui::tgsi
