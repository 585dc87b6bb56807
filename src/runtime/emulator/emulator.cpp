// Starts waves as the hardware's dispatcher does, and steps them. Workgroups run in order, on one thread. The waves of
// a workgroup take turns, so one may spin on another.
#include "runtime/emulator/emulator.hpp"

#include <limits>
#include <map>

#include "runtime/device_steps.hpp"
#include "runtime/emulator/arguments.hpp"
#include "runtime/emulator/descriptors.hpp"
#include "runtime/emulator/instruction.hpp"
#include "runtime/emulator/memory_model.hpp"
#include "runtime/emulator/pixels.hpp"
#include "support/error.hpp"
#include "support/stopwatch.hpp"

namespace tepui::emulator {
namespace {

using Permission = Memory::Permission;
using State = Wave::State;
using Triple = std::array<uint32_t, 3>;

constexpr unsigned kInstructionsPerTurn = 4096;
constexpr unsigned kWgpMode = 29;  ///< A bit of the first word of resources.
/// Each wave has a region of scratch to itself, this far from the base that it is given.
constexpr uint32_t kScratchOffset = 1 << 20;

/// The kernel's instructions, each decoded when it is first reached.
class Code {
 public:
  Code(const Kernel& kernel, uint64_t image)
      : kernel_(kernel), image_(image), words_(kernel.code.size / 4), places_(words_.size()) {
    std::copy_n(kernel.image.data() + kernel.code.offset, words_.size() * 4,
                reinterpret_cast<std::byte*>(words_.data()));
  }

  uint64_t entry() const { return image_ + kernel_.entry; }

  void take_turn(Wave& wave, MemoryModel& model) {
    uint64_t pc = 0;
    const Instruction* instruction = nullptr;
    try {
      for (unsigned i = 0; i < kInstructionsPerTurn && wave.state == State::Running; ++i) {
        pc = wave.pc;
        instruction = nullptr;
        Decoded& decoded = at(pc);
        instruction = &decoded.instruction;
        ++decoded.executed;
        wave.pc += uint64_t{4} * instruction->words;
        if (decoded.follows_fence) MemoryModel::check_fence(wave);
        if (decoded.event == MemoryModel::Event::None)
          instruction->operation->execute(wave, *instruction);
        else
          model.execute(decoded.event, wave, *instruction);
      }
    } catch (const InputError& error) {
      fail("{} at {:#x} ({}{:+#x}): {}", instruction != nullptr ? instruction->operation->name : "the code",
           pc - image_, kernel_.name, static_cast<int64_t>(pc - entry()), error.what());
    }
  }

  /// How often each operation has been executed since this was last called.
  std::map<std::string, uint64_t> take_counts() {
    std::map<std::string, uint64_t> counts;
    for (Decoded& decoded : decoded_)
      counts[std::string(decoded.instruction.operation->name)] += std::exchange(decoded.executed, 0);
    return counts;
  }

 private:
  struct Decoded {
    Instruction instruction;
    MemoryModel::Event event = MemoryModel::Event::None;  ///< None unless the kernel is strict.
    bool follows_fence = false;
    uint64_t executed = 0;
  };

  Decoded& at(uint64_t pc) {
    const uint64_t word = (pc - image_ - kernel_.code.offset) / 4;
    if (word >= words_.size() || pc % 4 != 0) fail("execution has left the code");
    if (places_[word] != nullptr) return *places_[word];
    Decoded& added = decoded_.emplace_back(Decoded{decode(std::span(words_).subspan(word))});
    if (kernel_.is_strict) added.event = MemoryModel::event_of(*added.instruction.operation);
    added.follows_fence = std::ranges::binary_search(kernel_.offsets_after_fences, pc - entry());
    places_[word] = &added;
    return added;
  }

  const Kernel& kernel_;
  uint64_t image_;
  std::vector<uint32_t> words_;
  std::vector<Decoded*> places_;
  std::deque<Decoded> decoded_;
};

/// HSA's dispatch packet, as far as a kernel reads it.
struct DispatchPacket {
  uint16_t header, dimensions;
  std::array<uint16_t, 4> workgroup_size;
  Triple grid_size;
  uint32_t scratch_bytes, lds_bytes;
  std::array<uint64_t, 4> handles;
};

class Device {
 public:
  Device(const Kernel& kernel, runtime::Job& job)
      : kernel_(kernel),
        descriptor_(kernel.descriptor),
        job_(job),
        model_(memory_, bit(descriptor_.resources1, kWgpMode)),
        image_(memory_.map("the code object", kernel.image, Permission::ReadWrite)),
        code_(kernel, image_),
        arguments_(kernel, image_, job, memory_),
        packet_(map_packet()),
        lds_(descriptor_.lds_bytes) {
    const unsigned waves = (invocations() + kernel.wave_size - 1) / kernel.wave_size;
    for (unsigned i = 0; i < waves; ++i) {
      Wave& wave = waves_.emplace_back(memory_, kernel.wave_size, kernel.sgprs, kernel.vgprs);
      wave.lds = lds_;
      wave.offsets_wrap = !kernel.is_strict;
      wave.lds_loads_land_in_order = !kernel.is_strict;
      const size_t scratch_bytes = (size_t{kernel.scratch_bytes} + 3) / 4 * 4 * kernel.wave_size;
      scratch_.push_back(memory_.map("the wave's scratch", runtime::Bytes(scratch_bytes), Permission::ReadWrite));
    }
  }

  runtime::Outcome run() {
    runtime::Outcome outcome = {.run_ms = std::numeric_limits<double>::infinity()};
    for (unsigned i = 0; i < std::max(job_.repeat, 1U); ++i) {
      memory_.restore();
      garbage_ = {};
      stopwatch_ = {};
      if (kernel_.is_fragment)
        draw();
      else
        dispatch();
      outcome.run_ms = std::min(outcome.run_ms, stopwatch_.milliseconds());
      outcome.executed = code_.take_counts();
    }
    outcome.printed = arguments_.write_back();
    return outcome;
  }

 private:
  uint32_t invocations() const {
    return kernel_.workgroup_size[0] * kernel_.workgroup_size[1] * kernel_.workgroup_size[2];
  }

  uint64_t map_packet() {
    DispatchPacket packet = {
        .dimensions = 3, .scratch_bytes = kernel_.scratch_bytes, .lds_bytes = descriptor_.lds_bytes};
    for (unsigned axis = 0; axis < 3; ++axis) {
      packet.workgroup_size[axis] = kernel_.workgroup_size[axis];
      packet.grid_size[axis] = kernel_.workgroup_size[axis] * job_.groups[axis];
    }
    const auto bytes = std::as_bytes(std::span(&packet, 1));
    return memory_.map("the dispatch packet", {bytes.begin(), bytes.end()}, Permission::ReadOnly);
  }

  void dispatch() {
    if (std::ranges::min(job_.groups) == 0) return;
    for (uint32_t z = 0; z < job_.groups[2]; ++z)
      for (uint32_t y = 0; y < job_.groups[1]; ++y)
        for (uint32_t x = 0; x < job_.groups[0]; ++x) run_workgroup({x, y, z});
  }

  /// Bits 11:6 are for ordered appends. They hold the wave's index only in a dispatch that is set up for that.
  uint32_t group_info(unsigned wave) const {
    constexpr Field kWaveCount = {5, 0}, kOrderedAppend = {11, 6}, kWaveIndex = {24, 20}, kIsFirst = {31, 31};
    return static_cast<uint32_t>(kWaveCount.with(waves_.size()) | kOrderedAppend.with(kernel_.is_strict ? 0 : wave) |
                                 kWaveIndex.with(wave) | kIsFirst.with(wave == 0 ? 1 : 0));
  }

  void run_workgroup(const Triple& group) {
    garbage_.fill(lds_);
    const uint32_t resources = descriptor_.resources2;
    const Triple& size = kernel_.workgroup_size;
    for (unsigned index = 0; index < waves_.size(); ++index) {
      std::vector<uint32_t>& system = system_sgprs_;
      system.clear();
      for (const unsigned axis : SetBits(Field{9, 7}.of(resources))) system.push_back(group[axis]);
      if (bit(resources, 10)) system.push_back(group_info(index));
      Wave& wave = start_wave(index);

      const unsigned first = index * wave.size, lanes = std::min(wave.size, invocations() - first);
      wave.set_mask(kExec, low_bits(lanes));
      for (unsigned axis = 0, stride = 1; axis <= std::min(Field{12, 11}.of(resources), 2U); stride *= size[axis++])
        for (unsigned lane = 0; lane < lanes; ++lane)
          wave.initial_vector(axis)[lane] = (first + lane) / stride % size[axis];
    }
    finish_waves();
  }

  void draw() {
    runtime::Target& target = clear_target(job_);
    for (uint32_t top = 0; top < target.height; top += kernel_.wave_size / PixelWave::kWidth) {
      for (uint32_t left = 0; left < target.width; left += PixelWave::kWidth) {
        system_sgprs_ = {PixelWave::kPrimitiveMask};
        PixelWave pixels = {kernel_, target, left, top};
        pixels.start(start_wave(0));
        finish_waves();
        if (!pixels.done) fail("the fragment shader ended without an export marked done");
      }
    }
  }

  /// Fills in the user SGPRs, then `system_sgprs_`, then the offset into scratch.
  Wave& start_wave(unsigned index) {
    Wave& wave = waves_[index];
    wave.reset(garbage_);
    garbage_.fill(memory_.current(scratch_[index]));
    wave.pc = code_.entry();
    const uint32_t resources = descriptor_.resources1;
    wave.mode.bits = Field{19, 12}.of(resources) | Field{21, 21}.of(resources) << 8 | Field{23, 23}.of(resources) << 9;

    unsigned next = 0;
    const auto give = [&](uint32_t word) { wave.initial_scalar(next++) = word; };
    const uint64_t scratch = scratch_[index] - kScratchOffset;
    if (bit(descriptor_.properties, 0)) std::ranges::for_each(scratch_descriptor(scratch, wave.size), give);
    // The dispatch packet, the queue, the arguments, the dispatch's number and scratch.
    const uint64_t pairs[] = {packet_, 0, arguments_.address(), 0, scratch};
    for (const unsigned pair : SetBits(Field{5, 1}.of(descriptor_.properties))) {
      give(static_cast<uint32_t>(pairs[pair]));
      give(static_cast<uint32_t>(pairs[pair] >> 32));
    }
    if (bit(descriptor_.properties, 6)) give(kernel_.scratch_bytes);

    const unsigned declared = Field{5, 1}.of(descriptor_.resources2);
    if (next > declared) fail("the kernel's descriptor enables {} user SGPRs, and counts {}", next, declared);
    next = declared;
    std::ranges::for_each(system_sgprs_, give);
    if (bit(descriptor_.resources2, 0)) give(kScratchOffset);
    return wave;
  }

  /// A barrier waits for the waves that have not ended.
  void finish_waves() {
    if (kernel_.is_strict) model_.begin_workgroup(waves_);
    for (;;) {
      for (Wave& wave : waves_) code_.take_turn(wave, model_);
      if (job_.timeout_seconds && stopwatch_.milliseconds() > *job_.timeout_seconds * 1000)
        runtime::fail_timeout(*job_.timeout_seconds);
      if (std::ranges::count(waves_, State::Running, &Wave::state) != 0) continue;
      if (std::ranges::count(waves_, State::AtBarrier, &Wave::state) == 0) return;
      if (kernel_.is_strict) model_.pass_barrier();
      for (Wave& wave : waves_)
        if (wave.state == State::AtBarrier) wave.state = State::Running;
    }
  }

  const Kernel& kernel_;
  const KernelDescriptor& descriptor_;
  runtime::Job& job_;
  Memory memory_;
  MemoryModel model_;
  uint64_t image_;
  Code code_;
  Arguments arguments_;
  uint64_t packet_;
  runtime::Bytes lds_;
  std::vector<Wave> waves_;
  std::vector<uint64_t> scratch_;  ///< Each wave's.
  std::vector<uint32_t> system_sgprs_;
  Garbage garbage_;
  Stopwatch stopwatch_;
};

}  // namespace

runtime::Outcome run(const Kernel& kernel, runtime::Job& job) { return Device(kernel, job).run(); }

}  // namespace tepui::emulator
