// What the optimizer is told by the user and by the target.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ir/module.hpp"

namespace tepui::passes {

enum class Level : uint8_t { None, Speed, Size };

/// A target's say in what pays. Sizes count IR instructions. The defaults are for SPIR-V, which a driver compiles
/// again.
struct CostModel {
  /// The target has no calls and no specialization constants: the module is cut down to one entry point, all calls are
  /// inlined and open constants take their defaults, at every level.
  bool flat = false;
  /// A loop with a known trip count is unrolled if its copies total at most this,
  uint32_t unroll_size = 0;
  /// or this, where unrolling makes the indices into a local array constant.
  uint32_t unroll_indexing_size = 48;
  /// A loop that stays is repeated up to 8 times within itself while its body is at most this.
  uint32_t partial_unroll_size = 0;
  /// How many components of invariant values may be moved out of a loop and kept live through it.
  uint32_t hoisted_components = 0;
  /// An If whose arms total at most this many scalar operations becomes selects.
  uint32_t select_size = 8;
  /// A Scope becomes nested Ifs if that takes at most this many; the second is for one directly in a loop.
  uint32_t nested_exits = 8, nested_continues = 0;
  /// A product of an induction variable becomes an induction variable of its own.
  bool reduce_strength = false;
  /// Arrays up to this size become SSA values, which share registers anyway. Merged, they would only live longer.
  uint32_t unmerged_array_words = 0;
};

/// What an unrolling pass made of a loop, on one of its runs.
struct LoopDecision {
  enum class Outcome : uint8_t { Kept, Unrolled, PartlyUnrolled };

  ir::Location loop;
  uint64_t trips = 0;  ///< As analyses::TripCount has them.
  bool is_exact = false;
  Outcome outcome = Outcome::Kept;
  std::string reason;  ///< For people.
};

struct Options {
  Level level = Level::Speed;
  CostModel costs;
  /// For a flat target, the entry point to keep. If empty, the first compute entry point, or else the first.
  std::string entry;

  /// By SpecId, each as text that is read as the constant's own type. IDs that the module lacks are ignored.
  std::map<uint32_t, std::string> specializations;
  std::map<uint32_t, std::string> new_defaults;  ///< These stay open.
  bool freeze_spec_constants = false;            ///< The open ones take their defaults.

  bool preserve_bindings = false;
  bool preserve_interface = false;
  /// Structs of resources are refused and arrays of arrays of them flattened. OpenGL allows both.
  bool vulkan_interface = true;
  /// All calls are inlined, and loops around what SPIR-V cannot express are unrolled, whatever that costs.
  bool legalizes = false;
  bool strip_debug = false;
  bool strip_nonsemantic = false;

  std::vector<std::string> disabled;  ///< Names of passes.
  bool verify_each = false;
  /// Called after each run of a pass, with the seconds that it took.
  std::function<void(std::string_view pass, const ir::Module&, double seconds)> after_pass;
  std::function<void(const LoopDecision&)> on_loop_decision;
};

}  // namespace tepui::passes
