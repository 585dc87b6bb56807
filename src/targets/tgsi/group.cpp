// Makes every operand nameable: its lanes must lie in one register. Variables that are read or written together are
// united into vectors of up to four, in function order, so the parts of a constructed vector are computed in place.
// Where that fails, a lanewise instruction is split by lanes, and any other gets copies. Linear.
#include <algorithm>
#include <optional>

#include "targets/tgsi/function.hpp"

namespace tepui::tgsi {
namespace {

constexpr uint8_t kAnyChannel = Vector::kAnyChannel;

class Grouper {
 public:
  explicit Grouper(Function& function) : function_(function) {
    while (vectors_.size() < function.variable_count) track();
  }

  std::vector<Vector> run() {
    for (Block& block : function_.blocks) {
      code_.clear();
      code_.reserve(block.code.size());
      for (const Instruction& instruction : block.code) place(instruction);
      std::swap(block.code, code_);
    }
    std::erase_if(vectors_, [](const Vector& vector) { return vector.size == 0; });
    return std::move(vectors_);
  }

 private:
  void track() {
    const auto variable = static_cast<uint32_t>(vectors_.size());
    vector_of_.push_back(variable);
    vectors_.push_back({{{{variable}}}, 1});
  }

  Component add_variable() {
    track();
    return function_.add_variable();
  }

  static bool has_channel(const Vector& vector, uint8_t channel) {
    return channel != kAnyChannel &&
           std::ranges::count(std::span(vector.members).first(vector.size), channel, &Vector::Member::channel) != 0;
  }

  /// What the vectors of `lanes` would be as one, if they can be.
  std::optional<Vector> union_of(const Lanes& lanes) const {
    Vector all;
    Component first;
    for (const Component lane : lanes) {
      if (!lane) continue;
      if (!first) first = lane;
      if (!lane.fits_with(first)) return std::nullopt;
      if (!lane.is_variable() ||
          std::ranges::count(std::span(all.members).first(all.size), lane.index, &Vector::Member::variable) != 0)
        continue;
      const Vector& vector = vectors_[vector_of_[lane.index]];
      for (const Vector::Member member : std::span(vector.members).first(vector.size)) {
        if (all.size == kChannels || has_channel(all, member.channel)) return std::nullopt;
        all.members[all.size++] = member;
      }
    }
    return all;
  }

  bool unite(const Lanes& lanes) {
    const std::optional<Vector> all = union_of(lanes);
    if (!all || all->size == 0) return all.has_value();
    const uint32_t home = vector_of_[all->members[0].variable];
    for (const Vector::Member member : std::span(all->members).first(all->size))
      vectors_[std::exchange(vector_of_[member.variable], home)].size = 0;
    vectors_[home] = *all;
    return true;
  }

  /// Unites all operands, or none. One union can rule out the next, so they are tried and taken back.
  bool unite_operands(const Instruction& instruction) {
    saved_.clear();
    const auto attempt = [&](const Lanes& lanes) {
      for (const Component lane : lanes)
        if (lane.is_variable()) saved_.emplace_back(vector_of_[lane.index], vectors_[vector_of_[lane.index]]);
      return unite(lanes);
    };
    if (std::ranges::all_of(instruction.sources, attempt) && attempt(instruction.results)) return true;
    for (; !saved_.empty(); saved_.pop_back()) {
      const auto& [home, vector] = saved_.back();
      vectors_[home] = vector;
      for (const Vector::Member member : std::span(vector.members).first(vector.size))
        vector_of_[member.variable] = home;
    }
    return false;
  }

  /// Whether one lane writes what another reads, so that they must run at once.
  static bool lanes_depend(const Instruction& instruction) {
    for (uint32_t lane = 0; lane < kChannels; ++lane) {
      const Component result = instruction.results[lane];
      if (!result.is_variable()) continue;
      if (instruction.address == result) return true;
      for (const Lanes& source : instruction.sources)
        for (uint32_t other = 0; other < kChannels; ++other)
          if (other != lane && source[other].unmodified() == result) return true;
    }
    return false;
  }

  void split(Instruction rest) {
    while (rest.has_results()) {
      Instruction part = rest;
      part.results = {};
      part.sources = {};
      for (uint32_t lane = 0; lane < kChannels; ++lane) {
        if (!rest.results[lane]) continue;
        rest.move_lane(lane, part);
        if (!unite_operands(part)) part.move_lane(lane, rest);
      }
      code_.push_back(part);
    }
  }

  /// Copies the lanes that cannot join the first variable among them or, if there is no room beside that, all lanes.
  void gather(Lanes& lanes) {
    if (unite(lanes)) return;
    for (const bool keeps_some : {true, false}) {
      Lanes gathered;
      Instruction copy;
      for (uint32_t lane = 0; lane < kChannels && keeps_some; ++lane) {
        if (lanes[lane].is_variable() && !lanes[lane].is_modified()) gathered[lane] = lanes[lane];
        if (!union_of(gathered)) gathered[lane] = {};
      }
      for (uint32_t lane = 0; lane < kChannels; ++lane) {
        if (!lanes[lane] || gathered[lane]) continue;
        copy.sources[0][lane] = lanes[lane];
        copy.results[lane] = gathered[lane] = add_variable();
      }
      if (!unite(gathered)) continue;
      split(copy);
      lanes = gathered;
      return;
    }
  }

  /// Ties each result to the channel of its lane.
  bool pin(const Lanes& results) {
    std::optional<Vector> all = union_of(results);
    if (!all || all->size == 0) return all.has_value();
    for (uint8_t lane = 0; lane < kChannels; ++lane) {
      if (!results[lane]) continue;
      Vector::Member& member = *std::ranges::find(all->members, results[lane].index, &Vector::Member::variable);
      if (member.channel == lane) continue;
      if (member.channel != kAnyChannel || has_channel(*all, lane)) return false;
      member.channel = lane;
    }
    unite(results);
    vectors_[vector_of_[all->members[0].variable]] = *all;
    return true;
  }

  void place(Instruction instruction) {
    if (instruction.opcode == FORGET) return code_.push_back(instruction);
    if (is(instruction.opcode, Trait::Lanewise)) {
      if (unite_operands(instruction)) return code_.push_back(instruction);
      if (!lanes_depend(instruction)) return split(instruction);
    }
    for (Lanes& source : instruction.sources) gather(source);
    const auto settle = [&] {
      return is(instruction.opcode, Trait::Lanewise | Trait::Replicated) ? unite(instruction.results)
                                                                         : pin(instruction.results);
    };
    Instruction copy;
    if (!settle()) {
      copy.results = instruction.results;
      for (Component& result : instruction.results)
        if (result) result = add_variable();
      copy.sources[0] = instruction.results;
      settle();
    }
    code_.push_back(instruction);
    split(copy);
  }

  Function& function_;
  std::vector<Vector> vectors_;
  std::vector<uint32_t> vector_of_;
  std::vector<std::pair<uint32_t, Vector>> saved_;
  std::vector<Instruction> code_;
};

}  // namespace

std::vector<Vector> group(Function& function) { return Grouper(function).run(); }

}  // namespace tepui::tgsi
