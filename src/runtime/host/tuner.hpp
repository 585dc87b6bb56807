// Compiles a pipeline's code again for the dispatches that prove hot: see cpu/tuning/tune.hpp.
//
// The "shape" of a dispatch is its count of workgroups and the integers that the shader reads at fixed places, such as
// its push constants. Once the dispatches of one shape have taken about as long as a compile, they get code of their
// own. So compiling takes a bounded share of the time. A number that keeps changing is left out of the shape.
#pragma once

#include <memory>
#include <mutex>

#include "cpu/tuning/known_dispatch.hpp"
#include "runtime/host/executable.hpp"

namespace tepui::runtime::host {

class Tuner {
 public:
  /// `wave_code` is what x86::compile() left of the quick code. `perf_name` is empty for no perf map.
  Tuner(ir::Module wave_code, const wave::Interface& interface, double hot_microseconds, std::string perf_name);

  /// As Executable::run(), with `quick` or with better code. Any threads may call it at once, and it may compile.
  bool run(const Executable& quick, cpu::Arguments& arguments, std::span<const cpu::BufferEntry> table,
           const Launch& launch);

  size_t tuned_count() const;

 private:
  /// For each of `inputs_` and then each axis of the workgroups. None stands for any value.
  using Shape = std::vector<std::optional<uint32_t>>;

  struct Profile {
    Shape shape;
    std::vector<uint32_t> least_buffer_sizes;
    double microseconds = 0;  ///< That the quick code has taken, on all threads together.
    std::unique_ptr<const Executable> tuned;
  };

  void read_shape(const cpu::Arguments& arguments, std::span<const cpu::BufferEntry> table, const Launch& launch);
  bool serves(const Profile& profile, std::span<const cpu::BufferEntry> table) const;
  std::shared_ptr<Profile> find_profile(std::span<const cpu::BufferEntry> table);
  void forget_changing_numbers();
  std::unique_ptr<const Executable> tune(const Profile& profile) const;

  const ir::Module wave_code_;
  const wave::Interface interface_;
  const std::vector<cpu::InputWord> inputs_;
  const double hot_microseconds_;
  const std::string perf_name_;

  mutable std::mutex mutex_;  ///< Guards what follows, and the profiles. Tuned code is never dropped.
  std::vector<std::shared_ptr<Profile>> tuned_, watched_;
  std::vector<bool> keeps_changing_;  ///< For each number of a shape.
  Shape shape_;                       ///< That of the latest dispatch.
};

}  // namespace tepui::runtime::host
