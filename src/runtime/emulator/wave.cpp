#include "runtime/emulator/wave.hpp"

#include <algorithm>
#include <cstring>

#include "support/error.hpp"

namespace tepui::emulator {
namespace {

constexpr unsigned kLdsBase = 235, kScratchBase = 237, kVccIsZero = 251, kExecIsZero = 252, kScc = 253;
/// The hardware sets up at most this many VGPRs, in a fragment shader.
constexpr unsigned kInitialVgprs = 24;

struct QueueInfo {
  const char* operation;
  const char* counter;
};
constexpr QueueInfo kQueueInfo[] = {{"a vector memory load", "vmcnt"},
                                    {"a sample", "vmcnt"},
                                    {"an LDS operation", "lgkmcnt"},
                                    {"a scalar load", "lgkmcnt(0)"},
                                    {"an export", "expcnt"}};

unsigned index_of(Queue queue) { return static_cast<unsigned>(queue); }
/// Loads and samples share one counter.
unsigned counter_of(Queue queue) { return index_of(queue == Queue::Sample ? Queue::Load : queue); }
uint8_t flag_of(Queue queue) { return 1 << index_of(queue); }

std::string name_of(unsigned code) {
  if (code >= kFirstVgpr) return format("v{}", code - kFirstVgpr);
  if (code < kVcc) return format("s{}", code);
  if (code == kM0) return "m0";
  if (code / 2 == kVcc / 2) return "vcc";
  return code / 2 == kExec / 2 ? "exec" : format("operand {}", code);
}

}  // namespace

void Garbage::fill(std::span<std::byte> bytes) {
  for (size_t at = 0; at < bytes.size(); at += sizeof state_) {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    const uint64_t word = state_ ^ state_ >> 29;
    if (bytes.size() - at >= sizeof word)
      std::memcpy(&bytes[at], &word, sizeof word);
    else
      std::memcpy(&bytes[at], &word, bytes.size() - at);
  }
}

Wave::Wave(Memory& device_memory, unsigned lanes, unsigned sgprs, unsigned vgprs)
    : memory(device_memory),
      size(lanes),
      sgpr_count_(std::min<unsigned>(sgprs, kVcc)),
      vgpr_count_(std::min(vgprs, 256U)),
      vgprs_(std::max(vgpr_count_, kInitialVgprs)) {}

void Wave::reset(Garbage& garbage) {
  garbage.fill(std::as_writable_bytes(std::span(sgprs_)));
  sgprs_[kNull] = 0;
  for (unsigned i = 0; i < vgpr_count_; ++i) garbage.fill(std::as_writable_bytes(std::span(vgprs_[i]).first(size)));
  scc = bit(sgprs_[kM0], 0);
  flat_scratch = 0;
  scalar_cache_is_fresh = false;
  state = State::Running;
  in_flight_ = {};
  finished_ = issued_;
  for (std::vector<Held>& held : held_) held.clear();
}

// Registers

bool Wave::is_declared(unsigned code) const {
  if (code >= kFirstVgpr) return code - kFirstVgpr < vgpr_count_;
  return code < sgpr_count_ || code / 2 == kVcc / 2 || (code >= kM0 && code < kZero);
}

void Wave::refuse(unsigned code, const char* use) const {
  if (is_declared(code)) {
    const QueueInfo& queue = kQueueInfo[std::countr_zero(in_flight_[code])];
    fail("{} is {} while {} is in flight: s_waitcnt {} must come first", name_of(code), use, queue.operation,
         queue.counter);
  }
  if (code >= kFirstVgpr) fail("{} is {}, and the kernel declares {} VGPRs", name_of(code), use, vgpr_count_);
  if (code < kVcc) fail("{} is {}, and the kernel declares {} SGPRs", name_of(code), use, sgpr_count_);
  fail("{} cannot be {} here", name_of(code), use);
}

void Wave::check_alignment(unsigned first, unsigned count) const {
  if (first % std::min(count, 4U) != 0) fail("{} registers from {} on are not aligned", count, name_of(first));
}

uint32_t Wave::scalar(unsigned code) const {
  if (code < kZero) {
    if (!is_declared(code) || (in_flight_[code] & kLoads) != 0) refuse(code, "read");
    return sgprs_[code];
  }
  if (code <= kZero + 64) return code - kZero;
  if (code <= kZero + 80) return kZero + 64 - code;
  if (code == kVccIsZero) return mask(kVcc) == 0 ? 1 : 0;
  if (code == kExecIsZero) return exec() == 0 ? 1 : 0;
  if (code == kScc) return scc ? 1 : 0;
  fail("{} cannot be read here", name_of(code));
}

uint64_t Wave::scalar_pair(unsigned code) const {
  if (code == kLdsBase) return join(0, kLdsAperture);
  if (code == kScratchBase) return join(0, kScratchAperture);
  if (code >= kNull && code / 2 != kExec / 2) return static_cast<int64_t>(static_cast<int32_t>(scalar(code)));
  check_alignment(code, 2);
  return join(scalar(code), scalar(code + 1));
}

std::span<const uint32_t> Wave::scalars(unsigned first, unsigned count) const {
  check_alignment(first, count);
  for (unsigned code = first; code < first + count; ++code)
    if (!is_declared(code) || (in_flight_[code] & kLoads) != 0) refuse(code, "read");
  return std::span(sgprs_).subspan(first, count);
}

void Wave::set_scalar(unsigned code, uint32_t value) {
  if (code == kNull) return;
  if (!is_declared(code) || in_flight_[code] != 0) refuse(code, "written");
  sgprs_[code] = value;
}

void Wave::set_scalar_pair(unsigned code, uint64_t value) {
  if (code == kNull) return;
  check_alignment(code, 2);
  set_scalar(code, static_cast<uint32_t>(value));
  set_scalar(code + 1, static_cast<uint32_t>(value >> 32));
}

void Wave::set_mask(unsigned code, uint64_t value) {
  if (size == 64)
    set_scalar_pair(code, value);
  else
    set_scalar(code, static_cast<uint32_t>(value));
}

// Operations in flight

void Wave::issue(Queue queue) { ++issued_[counter_of(queue)]; }
uint64_t Wave::last_issued(Queue queue) const { return issued_[counter_of(queue)]; }
bool Wave::has_finished(Queue queue, uint64_t serial) const { return serial <= finished_[counter_of(queue)]; }

void Wave::hold(unsigned code, Queue queue) {
  if (code == kNull) return;
  std::vector<Held>& held = held_[index_of(queue)];
  if ((in_flight_[code] & flag_of(queue)) != 0)
    std::ranges::find(held, code, &Held::code)->serial = last_issued(queue);
  else
    held.push_back({code, last_issued(queue)});
  in_flight_[code] |= flag_of(queue);
}

Lanes& Wave::vector_to_load(unsigned index, Queue queue) {
  // A later load of the same queue lands later, so it needs no wait.
  const uint8_t harmless = queue != Queue::Lds || lds_loads_land_in_order ? flag_of(queue) : 0;
  const unsigned code = kFirstVgpr + index;
  if (!is_declared(code) || (in_flight_[code] & ~harmless) != 0) refuse(code, "written");
  hold(code, queue);
  return vgprs_[index];
}

void Wave::load_scalars(unsigned first, std::span<const uint32_t> values) {
  check_alignment(first, values.size());
  for (unsigned i = 0; i < values.size(); ++i) {
    set_scalar(first + i, values[i]);
    hold(first + i, Queue::Scalar);
  }
}

void Wave::retire(Queue queue, unsigned outstanding) {
  uint64_t& finished = finished_[counter_of(queue)];
  if (last_issued(queue) - finished > outstanding) finished = last_issued(queue) - outstanding;
  std::erase_if(held_[index_of(queue)], [&](const Held& held) {
    const bool done = has_finished(queue, held.serial);
    if (done) in_flight_[held.code] &= ~flag_of(queue);
    return done;
  });
}

void Wave::wait_for_vmcnt(unsigned count) {
  retire(Queue::Load, count);
  retire(Queue::Sample, count);
}

void Wave::wait_for_lgkmcnt(unsigned count) {
  // Scalar loads return in any order. Those that remain might all be LDS operations, or include any scalar load.
  retire(Queue::Lds, count);
  if (count == 0) retire(Queue::Scalar, 0);
}

void Wave::wait_for_expcnt(unsigned count) { retire(Queue::Export, count); }
void Wave::wait_for_vscnt(unsigned count) { retire(Queue::Store, count); }

}  // namespace tepui::emulator
