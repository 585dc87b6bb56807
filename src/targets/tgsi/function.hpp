// A shader as TGSI instructions, between selection and printing.
//
// Instructions work on vectors, but each lane of an operand names a component of its own. So swizzles, extractions and
// constructions cost nothing, and a lane can die or be coalesced alone. The passes, in order:
//   select      makes it, with each Variable defined once
//   combine     drops dead lanes and fuses instructions
//   leave_ssa   merges the variables of phis, and leaves copies
//   group       makes all lanes of an operand lie in one register, by uniting variables into vectors
//   allocate    gives vectors and arrays their temporaries and channels
//   print       writes masks and swizzles
#pragma once

#include <array>
#include <string>
#include <vector>

#include "support/format.hpp"
#include "support/graph.hpp"
#include "support/handle.hpp"
#include "targets/tgsi/opcodes.hpp"

namespace tepui::tgsi {

inline constexpr uint32_t kChannels = 4;
inline constexpr uint32_t kRowBytes = 16;
inline constexpr uint32_t kMostRegisters = 1 << 15;  ///< Of a file: a token has a signed index of 16 bits.

inline void warn_past(size_t limit, size_t count, std::string_view what, std::vector<std::string>& warnings) {
  if (count > limit) warnings.push_back(format("the shader has {} {}; virglrenderer takes {}", count, what, limit));
}

enum class File : uint8_t {
  None,       ///< A lane that is not used.
  Undefined,  ///< Only in selection and in phis.
  Variable,   ///< A scalar that needs a channel of a temporary.
  Array,      ///< A column of Function::arrays[index]. Only a MOV has these, and its `row` and `address` say where.
  Immediate,  ///< `index` is the bits.
  Constant,   ///< `index` is a row of CONST[slot].
  Input,
  Output,
  SystemValue,
};

/// What one lane of an operand or a result names: 32 bits in one channel of a register.
struct Component {
  File file = File::None;
  uint8_t channel = 0, slot = 0;
  bool negated : 1 = false, absolute : 1 = false;
  uint32_t index = 0;

  static Component immediate(uint32_t bits) { return {.file = File::Immediate, .index = bits}; }

  explicit operator bool() const { return file != File::None; }
  bool is_variable() const { return file == File::Variable; }
  bool is_modified() const { return negated || absolute; }
  Component unmodified() const { return {.file = file, .channel = channel, .slot = slot, .index = index}; }
  /// Whether one operand can name both, given that variables and immediates are put in one register.
  bool fits_with(Component other) const {
    return file == other.file && negated == other.negated && absolute == other.absolute && slot == other.slot &&
           (index == other.index || file == File::Variable || file == File::Immediate);
  }
  friend bool operator==(Component, Component) = default;
};

/// Of a float.
inline Component negated(Component component) {
  if (component.file == File::Immediate) return Component::immediate(component.index ^ 0x80000000);
  component.negated = !component.negated && component.file != File::Undefined;
  return component;
}
inline Component absolute(Component component) {
  if (component.file == File::Immediate) return Component::immediate(component.index & 0x7fffffff);
  component = component.unmodified();
  component.absolute = component.file != File::Undefined;
  return component;
}

using Lanes = std::array<Component, kChannels>;

/// A buffer, an image or a sampler, as instructions name it.
struct Resource {
  std::string name;        ///< Such as `IMAGE[2]`.
  std::string qualifiers;  ///< What follows the operands, such as `, 2D`.
  bool is_sampler = false;
};
using ResourceId = Handle<struct ResourceTag>;

struct Instruction {
  static constexpr size_t kTextureOffset = 3;  ///< The source that holds it.

  Opcode opcode = MOV;
  bool saturates = false, is_precise = false;
  ResourceId resource;
  uint32_t row = 0;
  Component address;  ///< Added to the row of an Array or a Constant.
  Lanes results;
  std::array<Lanes, 4> sources;

  template <class Self, class Visit>
  static void for_each_read(Self& instruction, Visit visit) {
    if (instruction.address) visit(instruction.address);
    for (auto& source : instruction.sources)
      for (auto& component : source)
        if (component) visit(component);
  }

  void move_lane(uint32_t lane, Instruction& to) {
    to.results[lane] = results[lane];
    for (size_t i = 0; i < sources.size(); ++i) to.sources[i][lane] = sources[i][lane];
    drop_lane(lane);
  }
  void drop_lane(uint32_t lane) {
    results[lane] = {};
    if (is(opcode, Trait::Lanewise))
      for (Lanes& source : sources) source[lane] = {};
  }
  bool has_results() const { return results != Lanes(); }
};

struct Phi {
  uint32_t variable;
  uint32_t vector;                  ///< The same for the phis of one vector, whose copies can be one instruction.
  std::vector<Component> operands;  ///< One for each edge into the block, in order.
};

/// The edges are those that values follow: an exit goes straight to its target. What TGSI needs to get there (BRK,
/// ENDIF, flags for leaving several loops) is in blocks that no edge enters.
struct Block {
  std::vector<Phi> phis;
  std::vector<Instruction> code;
};

struct Array {
  uint32_t rows = 0;
};

struct Output {
  bool takes_any_opcode = false;  ///< virglrenderer converts integers and built-in scalars only in a MOV.
};

struct Function {
  std::string declarations;  ///< From the stage's name up to the temporaries.
  Table<ResourceId, Resource> resources;
  std::vector<Output> outputs;
  std::vector<Array> arrays;
  uint32_t variable_count = 0;
  std::vector<Block> blocks;
  std::vector<Graph::Edge> edges;

  Component add_variable() { return {.file = File::Variable, .index = variable_count++}; }
};

/// Variables that must share a register.
struct Vector {
  static constexpr uint8_t kAnyChannel = UINT8_MAX;
  struct Member {
    uint32_t variable;
    uint8_t channel = kAnyChannel;  ///< Where a load or a texture instruction puts it.
  };

  std::array<Member, kChannels> members;
  uint32_t size = 0;
};

struct Place {
  static constexpr uint32_t kNowhere = UINT32_MAX;  ///< For what is never written.

  uint32_t temporary = kNowhere;  ///< For an array's column, that of its first row.
  uint32_t array = 0;             ///< The number of its ARRAY, from 1.
  uint8_t channel = 0;
};

struct Allocation {
  std::vector<Place> variables;
  std::vector<Place> columns;  ///< Four for each array.
  uint32_t plain_count = 0;    ///< The temporaries before the first ARRAY.
  std::vector<uint32_t> array_rows;
};

struct Text {
  std::string text;
  uint32_t instructions = 0, temporaries = 0, immediates = 0;
};

void combine(Function& function);
void leave_ssa(Function& function);
std::vector<Vector> group(Function& function);
Allocation allocate(const Function& function, const std::vector<Vector>& vectors, bool merges_arrays);
Text print(const Function& function, const Allocation& allocation);

}  // namespace tepui::tgsi
