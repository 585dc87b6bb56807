// Runs a shader as it was given on the Vulkan device, and through Tepui's targets, and compares. docs/verify.md says
// how.
#pragma once

#include <functional>

#include "analyses/reflection.hpp"
#include "runtime/job.hpp"
#include "targets/target.hpp"

namespace tepui::verify {

enum class Verdict : uint8_t {
  Agrees,
  Rounding,
  Open,
  // These compared nothing.
  NoOutput,
  Race,
  OutOfRange,
  TimeOut,
  // These fail.
  Unsupported,
  DriverFault,
  Error,
  Differs,
};
std::string_view name_of(Verdict verdict);

struct Target {
  std::string_view name;
  std::string_view device, compiler;  ///< In the driver's tables.
  uint32_t subgroup_size;             ///< 0 for the Vulkan device's.
};
constexpr Target kTargets[] = {{"vulkan", "vulkan", "spirv", 0},
                               {"cpu", "cpu", "x86-64", 8},
                               {"wave32", "gfx1030", "gfx1030", 32},
                               {"wave64", "gfx1030", "gfx1030", 64}};

struct Settings {
  std::vector<Target> targets;
  uint64_t seed = 1;
  std::optional<unsigned> runs;  ///< None leaves the number to the search.
  std::optional<std::array<uint32_t, 3>> groups;
  std::optional<runtime::Target> picture;
  /// Where set, it gives the one set of inputs, in place of those that are made up. It gets a job with no resources.
  std::function<runtime::Job(const analyses::Reflection&, runtime::Job shape)> own_inputs;
  double timeout_seconds = 20;
  std::string folder;  ///< Where set, gets the inputs of the run that the verdict is about.
  /// Told of each stage as it begins, and of the verdict if that stage should crash or hang.
  std::function<void(const std::string& stage, Verdict if_crashed)> begin = [](const std::string&, Verdict) {};
};

struct Report {
  Verdict verdict = Verdict::Error;
  std::vector<std::string> lines;        ///< The first is the gist.
  std::vector<std::string> run_options;  ///< For `tepui run`, if inputs were saved.
};

/// `words` go to the Vulkan device as they are, and `module` to Tepui. A Vulkan device that has hung cannot be stopped,
/// so this belongs in a process of its own.
Report verify(std::span<const uint32_t> words, const ir::Module& module, const targets::Options& options,
              const Settings& settings);

}  // namespace tepui::verify
