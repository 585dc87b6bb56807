// A shader as the interpreter runs it: wave code (ir/wave.hpp) that is not optimized, and that keeps what a target may
// drop, such as barriers within a subgroup, the bounds of arrays and the places where a value is undefined.
#pragma once

#include <map>
#include <optional>

#include "cpu/fixed_function/lower.hpp"
#include "runtime/job.hpp"
#include "wave/interface.hpp"

namespace tepui::verify {

/// How many elements of a descriptor array with no size are bound in made-up inputs.
constexpr uint32_t kUnsizedElementsBound = 8;

/// The second literal of a TargetEffect.
enum class Effect : uint8_t {
  Undefined,     ///< Gives a value that nothing has set.
  Declare,       ///< The private region in the third literal holds such values again.
  Index,         ///< The operand indexes an array. The third literal is its length, and the fourth its variable's name.
  RuntimeIndex,  ///< The same for an array with no length, where the offset must not wrap around.
  Aligned,       ///< The operand is an address, and the third literal what the shader says that it is a multiple of.
  Relaxed,       ///< Gives the operand, which a device may hold as a half.
  FixedPoint,    ///< Gives the operand, a coordinate or a weight of a filter, of which a device may keep 8 bits of
                 ///< fraction.
  SubgroupBarrier,
  Fence,
  Poll,          ///< The next instruction is in a loop, and reads atomic or volatile memory.
  UsesFloat,     ///< The operand must not be a NaN. The third literal is a FloatUse.
  KeepSpecials,  ///< The third literal says whether the next operations keep infinities, NaNs and the sign of zero.
};

/// What is done with a float, after which a NaN is past following or has had its effect.
enum class FloatUse : uint8_t { Stores, Converts, Compares, LooksUp };

/// An instruction, with its values in registers.
struct Step {
  const ir::Inst* inst = nullptr;
  ir::Shape result, input;
  uint32_t out = 0;
  std::array<uint32_t, 4> in = {};
  uint32_t depth = 0;       ///< Of the construct that a marker or an edge belongs to.
  uint32_t region_end = 0;  ///< Of the region that follows a marker: where to go on if no lane is active.
  std::vector<std::pair<uint32_t, uint32_t>> phis;  ///< The registers that an edge copies to and from.
  std::optional<uint32_t> wanted;                   ///< The condition under which a load's result is used at all.
};

class Program {
 public:
  struct Options {
    uint32_t lanes = 8;
    bool coarse_derivatives = false;  ///< Where the shader leaves the choice open.
    bool marks_precision = false;     ///< With Effect::Relaxed and Effect::FixedPoint.
    uint32_t input_reach = 0;         ///< As in cpu::PictureOptions. No device can run a shader with another than 0.
    bool checks_nans = false;         ///< With Effect::UsesFloat.

    friend auto operator<=>(const Options&, const Options&) = default;
  };

  /// `flat` has no calls. The formats, sizes and samplers of the images in `job` are built in, and so are the
  /// inputs and the formats of its target.
  Program(ir::Module flat, const runtime::Job& job, Options options);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  /// How many elements of an array of descriptors with no size the job has.
  uint32_t bound_elements(const ir::Inst& variable) const;

  const bool checks_nans;
  /// No buffer of the job has more elements, and the offsets of this many are taken not to wrap around to its start.
  uint32_t most_elements = 4 << 20;
  ir::Module module;
  wave::Interface interface;
  std::optional<cpu::GraphicsBindings> graphics;
  std::vector<std::string> names;
  std::map<uint32_t, std::string> region_names;
  bool preserves_specials = false;  ///< It has an Effect::KeepSpecials.
  bool polls = false;               ///< It has an Effect::Poll.
  size_t own_globals = 0;           ///< How many of the module's globals are the shader's, and not made for its images.
  bool has_open_derivatives = false, sees_subgroups = false;
  uint32_t smallest_store = 4;  ///< In bytes.

  std::vector<Step> steps;
  std::vector<std::pair<uint32_t, uint64_t>> constants;  ///< Registers and their bits.
  uint32_t registers = 1;                                ///< The first stands for operands that a step lacks.
  uint32_t depth = 0;

 private:
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> bound_elements_;  ///< By set and binding.
};

}  // namespace tepui::verify
