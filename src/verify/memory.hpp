// The interpreter's buffers, shared memory and constants, with each access checked for its range and for races.
#pragma once

#include "ir/wave.hpp"
#include "verify/interpreter.hpp"
#include "verify/races.hpp"

namespace tepui::verify {

class WatchedMemory {
 public:
  /// Who makes an access.
  struct Agent {
    uint32_t step, invocation;
  };

  /// `job` has only buffers. `original` is the one that it was made from, with its images.
  WatchedMemory(const Program& program, const analyses::Reflection& reflection, const runtime::Job& original,
                runtime::Job& job, Variation variation, Trace& trace);

  void begin_group(const std::array<uint32_t, 3>& group, Arithmetic& arithmetic);
  RaceDetector& races() { return races_; }

  uint32_t size_of(uint64_t buffer) const;
  uint32_t address_count() const { return static_cast<uint32_t>(table_.size()) - first_address_; }

  uint64_t load(const ir::Access& access, uint64_t buffer, uint32_t offset, Agent agent);
  void store(const ir::Access& access, uint64_t buffer, uint32_t offset, uint64_t value, Agent agent);
  uint64_t atomic(const ir::Access& access, uint64_t buffer, uint32_t offset, wave::AtomicOperation operation,
                  uint64_t value, uint64_t comparator, Agent agent);
  /// Notes a load whose place is the same for all invocations.
  void note_parameter(const ir::Access& access, uint64_t buffer, uint32_t offset);

  /// Such as "invocation 3 of workgroup 1,0,0 (sum.comp:9)", or "pixel 4,5".
  std::string describe(Agent agent) const { return describe(groups_.size() - 1, agent); }
  /// Whether it only fills a tile of pixels that reaches past the picture. What it does is no fault.
  bool is_past_the_edge(Agent agent) const;
  void report(Fault::Kind kind, std::string text);
  /// How many stores and atomics have changed what was there.
  uint64_t changes() const { return changes_; }

 private:
  struct Target {
    std::span<std::byte> bytes;
    History* history = nullptr;
    uint32_t start = 0;            ///< The offset of its first byte.
    uint32_t history_offset = 0;   ///< Of that byte.
    std::optional<size_t> buffer;  ///< In the job.
  };

  Target target_of(const ir::Access& access, uint64_t buffer);
  bool is_image(const Target& target) const;
  /// Null if the access is out of range.
  std::byte* locate(const Target& target, const ir::Access& access, uint32_t offset, const char* verb, Agent agent);
  void watch(const Target& target, const ir::Access& access, uint32_t offset, Touch::Kind kind, Agent agent);
  std::string name_at(const Target& target, const ir::Access& access, uint32_t offset) const;
  std::array<uint32_t, 2> pixel_of(size_t group, Agent agent) const;
  std::string describe(size_t group, Agent agent) const;

  const Program& program_;
  const analyses::Reflection& reflection_;
  const runtime::Job& original_;
  runtime::Job& job_;
  Variation variation_;
  Trace& trace_;

  std::vector<Target> table_;  ///< As wave::Interface lays it out.
  uint32_t first_address_;
  std::vector<History> histories_;
  runtime::Bytes push_constants_, tables_, shared_;
  History shared_history_;
  RaceDetector races_;
  uint64_t changes_ = 0;
  std::vector<std::array<uint32_t, 3>> groups_;  ///< In the order in which they ran.
};

}  // namespace tepui::verify
