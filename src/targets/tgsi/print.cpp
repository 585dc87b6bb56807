// Writes TGSI text: lanes become write masks and swizzles, immediates are packed four to a register, and ADDR[0] is
// loaded where it does not hold the index already. Linear.
#include <algorithm>
#include <unordered_map>

#include "support/error.hpp"
#include "support/list.hpp"
#include "targets/tgsi/function.hpp"

namespace tepui::tgsi {
namespace {

constexpr std::string_view kLetters = "xyzw";
constexpr uint32_t kMostIndents = 16;

class Immediates {
 public:
  using Row = FixedVector<uint32_t, kChannels>;

  /// The number of a register that holds all the lanes.
  uint32_t find(const Lanes& lanes) {
    Row wanted;
    for (const Component lane : lanes)
      if (lane && std::ranges::count(wanted, lane.index) == 0) wanted.push_back(lane.index);
    const auto missing = [&](size_t row) {
      return std::ranges::count_if(wanted, [&](uint32_t bits) { return std::ranges::count(rows[row], bits) == 0; });
    };
    for (const uint32_t bits : wanted)
      if (const auto known = latest_row_.find(bits); known != latest_row_.end() && missing(known->second) == 0)
        return known->second;
    if (rows.empty() || rows.back().size() + static_cast<size_t>(missing(rows.size() - 1)) > kChannels)
      rows.emplace_back();
    for (const uint32_t bits : wanted) {
      if (std::ranges::count(rows.back(), bits) == 0) rows.back().push_back(bits);
      latest_row_[bits] = static_cast<uint32_t>(rows.size() - 1);
    }
    return static_cast<uint32_t>(rows.size() - 1);
  }

  std::vector<Row> rows;

 private:
  std::unordered_map<uint32_t, uint32_t> latest_row_;
};

class Printer {
 public:
  Printer(const Function& function, const Allocation& allocation) : function_(function), allocation_(allocation) {}

  Text run() {
    std::vector<const Instruction*> code;
    for (const Block& block : function_.blocks) {
      for (const Instruction& instruction : block.code) {
        if (instruction.opcode == ENDIF && code.back()->opcode == ELSE) code.pop_back();
        if (instruction.opcode != FORGET && !changes_nothing(instruction)) code.push_back(&instruction);
      }
    }
    if (!code.empty() && code.back()->opcode == RET) code.pop_back();
    for (const Instruction* instruction : code) write(*instruction);
    begin_line("END");

    Text result = {function_.declarations, instructions_, allocation_.plain_count,
                   static_cast<uint32_t>(immediates_.rows.size())};
    if (result.temporaries != 0) result.text += format("DCL TEMP[0..{}]\n", result.temporaries - 1);
    for (uint32_t number = 0; const uint32_t rows : allocation_.array_rows) {
      result.text +=
          format("DCL TEMP[{}..{}], ARRAY({})\n", result.temporaries, result.temporaries + rows - 1, ++number);
      result.temporaries += rows;
    }
    if (uses_address_) result.text += "DCL ADDR[0]\n";
    for (uint32_t number = 0; Immediates::Row row : immediates_.rows) {
      while (row.size() < kChannels) row.push_back(0);
      result.text += format("IMM[{}] UINT32 {{{}, {}, {}, {}}}\n", number++, row[0], row[1], row[2], row[3]);
    }
    result.text.append(text_, 1).push_back('\n');
    return result;
  }

 private:
  const Place* place_of(Component component) const {
    if (component.is_variable()) return &allocation_.variables[component.index];
    return component.file == File::Array ? &allocation_.columns[component.index * kChannels + component.channel]
                                         : nullptr;
  }
  bool is_unwritten(Component component) const {
    return place_of(component) && place_of(component)->temporary == Place::kNowhere;
  }
  uint8_t channel_of(Component component) const {
    return place_of(component) ? place_of(component)->channel : component.channel;
  }
  bool is_same_place(Component a, Component b) const {
    return a.is_variable() && b.is_variable() && place_of(a)->temporary == place_of(b)->temporary &&
           channel_of(a) == channel_of(b);
  }

  bool changes_nothing(const Instruction& move) const {
    return move.opcode == MOV && !move.saturates &&
           std::ranges::equal(move.results, move.sources[0], [&](Component to, Component from) {
             return !to || (is_same_place(to, from) && !from.is_modified());
           });
  }

  void begin_line(std::string_view name) {
    text_ += '\n';
    text_.append(2 * std::min(depth_, kMostIndents), ' ').append(name);
    ++instructions_;
    has_operand_ = false;
  }
  void begin_operand() { text_ += std::exchange(has_operand_, true) ? ", " : " "; }

  void write_register(Component component, const Instruction& instruction) {
    const std::string_view address = instruction.address ? "ADDR[0].x+" : "";
    switch (component.file) {
      case File::Variable: text_ += format("TEMP[{}]", place_of(component)->temporary); break;
      case File::Array:
        text_ += format("TEMP[{}{}]({})", address, place_of(component)->temporary + instruction.row,
                        place_of(component)->array);
        break;
      case File::Constant: text_ += format("CONST[{}][{}{}]", component.slot, address, component.index); break;
      case File::Input: text_ += format("IN[{}]", component.index); break;
      case File::Output: text_ += format("OUT[{}]", component.index); break;
      case File::SystemValue: text_ += format("SV[{}]", component.index); break;
      default: TEPUI_ASSERT(false);
    }
  }

  void write_mask(uint32_t mask) {
    if (mask == 0xf) return;
    text_ += '.';
    for (uint32_t channel = 0; channel < kChannels; ++channel)
      if (mask >> channel & 1) text_ += kLetters[channel];
  }

  void write_results(const Instruction& instruction) {
    uint32_t mask = 0;
    for (const Component result : instruction.results) {
      if (!result) continue;
      if (mask == 0) write_register(result, instruction);
      mask |= 1U << channel_of(result);
    }
    write_mask(mask);
  }

  /// Lanes that are not used repeat one that is. What was never written may be anything.
  void write_source(Lanes lanes, const Instruction& instruction, size_t letters = kChannels) {
    const auto known = std::ranges::find_if(lanes, [&](Component lane) { return lane && !is_unwritten(lane); });
    const Component first = known == lanes.end() ? Component::immediate(0) : *known;
    for (Component& lane : lanes)
      if (!lane || is_unwritten(lane)) lane = first;

    begin_operand();
    if (first.negated) text_ += '-';
    if (first.absolute) text_ += '|';
    if (first.file == File::Immediate) {
      const uint32_t number = immediates_.find(lanes);
      const Immediates::Row& row = immediates_.rows[number];
      for (Component& lane : lanes)
        lane.channel = static_cast<uint8_t>(std::ranges::find(row, lane.index) - row.begin());
      text_ += format("IMM[{}]", number);
    } else {
      write_register(first, instruction);
    }
    std::string swizzle;
    for (size_t i = 0; i < letters; ++i) swizzle += kLetters[channel_of(lanes[i])];
    if (swizzle != kLetters) text_ += '.' + swizzle;
    if (first.absolute) text_ += '|';
  }

  /// A swizzle is indexed by the channel that is written.
  Lanes by_channel(const Instruction& instruction, const Lanes& source) const {
    if (!is(instruction.opcode, Trait::Lanewise)) return source;
    Lanes moved;
    for (uint32_t lane = 0; lane < kChannels; ++lane)
      if (instruction.results[lane]) moved[channel_of(instruction.results[lane])] = source[lane];
    return moved;
  }

  void load_address(Component address) {
    if (address == address_) return;
    begin_line("UARL ADDR[0].x,");
    write_source({address}, {});
    address_ = address;
    uses_address_ = true;
  }

  void write(const Instruction& instruction) {
    const Opcode opcode = instruction.opcode;
    if (instruction.address) load_address(instruction.address);
    if (opcode == ELSE || opcode == ENDIF || opcode == ENDLOOP) --depth_;
    begin_line(name_of(opcode));
    if (opcode == UIF || opcode == ELSE || opcode == BGNLOOP) ++depth_;
    if (instruction.saturates) text_ += "_SAT";
    if (instruction.is_precise) text_ += "_PRECISE";
    write_operands(instruction);
    // By place and not by name: a move from the new value to the index's variable may have been left out.
    if (opcode == ELSE || opcode == ENDIF || opcode == BGNLOOP || opcode == ENDLOOP ||
        std::ranges::any_of(instruction.results, [&](Component result) { return is_same_place(result, address_); }))
      address_ = {};
  }

  void write_operands(const Instruction& instruction) {
    const Resource* resource = instruction.resource ? &function_.resources[instruction.resource] : nullptr;
    const auto write_resource = [&] {
      begin_operand();
      text_ += resource->name;
    };
    if (instruction.has_results()) {
      begin_operand();
      write_results(instruction);
    }
    const bool is_sampling = resource && resource->is_sampler;
    if (resource && !is_sampling) write_resource();
    if (instruction.opcode == STORE) {
      uint32_t mask = 0;
      for (uint32_t lane = 0; lane < kChannels; ++lane) mask |= instruction.sources[1][lane] ? 1U << lane : 0;
      write_mask(mask);
    }
    for (const Lanes& source : std::span(instruction.sources).first(is_sampling ? Instruction::kTextureOffset : 4))
      if (source != Lanes()) write_source(by_channel(instruction, source), instruction);
    if (is_sampling) write_resource();
    if (resource) text_ += resource->qualifiers;
    if (const Lanes& offset = instruction.sources[Instruction::kTextureOffset]; is_sampling && offset[0])
      write_source(offset, instruction, 3);
  }

  const Function& function_;
  const Allocation& allocation_;
  Immediates immediates_;
  std::string text_;
  uint32_t instructions_ = 0, depth_ = 0;
  bool has_operand_ = false, uses_address_ = false;
  Component address_;  ///< What ADDR[0].x is known to hold.
};

}  // namespace

Text print(const Function& function, const Allocation& allocation) { return Printer(function, allocation).run(); }

}  // namespace tepui::tgsi
