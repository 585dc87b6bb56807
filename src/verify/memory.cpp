#include "verify/memory.hpp"

#include <algorithm>
#include <cstring>

#include "cpu/address_table.hpp"
#include "ir/numbers.hpp"
#include "verify/outputs.hpp"

namespace tepui::verify {
namespace {

constexpr size_t kMaxParameters = 512;

uint64_t read_bytes(const std::byte* place, uint32_t count) {
  uint64_t value = 0;
  std::memcpy(&value, place, count);
  return value;
}

uint64_t combine(wave::AtomicOperation operation, uint64_t old, uint64_t value, uint64_t comparator, uint32_t bits) {
  using enum wave::AtomicOperation;
  const bool is_less = ir::sign_extend(value, bits) < ir::sign_extend(old, bits);
  switch (operation) {
    case Exchange: return value;
    case CompareExchange: return old == comparator ? value : old;
    case Add: return old + value;
    case And: return old & value;
    case Or: return old | value;
    case Xor: return old ^ value;
    case SMin: return is_less ? value : old;
    case SMax: return is_less ? old : value;
    case UMin: return std::min(old, value);
    default: return std::max(old, value);
  }
}

}  // namespace

WatchedMemory::WatchedMemory(const Program& program, const analyses::Reflection& reflection,
                             const runtime::Job& original, runtime::Job& job, Variation variation, Trace& trace)
    : program_(program),
      reflection_(reflection),
      original_(original),
      job_(job),
      variation_(variation),
      trace_(trace),
      first_address_(cpu::first_address_entry(program.interface)),
      histories_(job.buffers.size()),
      push_constants_(job.push_constants),
      shared_(program.interface.shared_size),
      races_(program.interface.invocations(), program.interface.lanes) {
  const wave::Interface& interface = program.interface;
  const auto tables = std::as_bytes(std::span(interface.tables));
  tables_.assign(tables.begin(), tables.end());
  push_constants_.resize(std::max<size_t>(push_constants_.size(), interface.push_constant_size));

  table_.resize(first_address_);
  const auto whole = [&](size_t index) { return Target{job.buffers[index].bytes, &histories_[index], 0, 0, index}; };
  for (size_t index = 0; index < job.buffers.size(); ++index) {
    const std::optional<runtime::BindPoint>& bind_point = job.buffers[index].bind_point;
    for (const wave::BufferBinding& binding : interface.buffers)
      if (bind_point && bind_point->set == binding.set && bind_point->binding == binding.binding &&
          bind_point->element < binding.count)
        table_[binding.first + bind_point->element] = whole(index);
  }
  Random random(variation.number);
  const bool moves = has(variation.freedoms, Freedom::Addresses);
  for (const runtime::Address& address : job.addresses) {
    if (moves) table_.resize(table_.size() + 1 + random.below(8));
    Target& pointee = table_.emplace_back(whole(address.pointee));
    if (moves) pointee.start = static_cast<uint32_t>(random.below(1 << 22)) << 8;
    const uint64_t value = cpu::device_address(address_count()) | pointee.start;
    std::memcpy(&(address.holder ? job.buffers[*address.holder].bytes : push_constants_)[address.offset], &value, 8);
  }
}

void WatchedMemory::begin_group(const std::array<uint32_t, 3>& group, Arithmetic& arithmetic) {
  groups_.push_back(group);
  races_.begin_group();
  shared_history_.clear();
  std::ranges::fill(shared_, std::byte{0});
  for (size_t at = 0; has(variation_.freedoms, Freedom::Uninitialized) && at + 4 <= shared_.size(); at += 4) {
    const uint64_t word = arithmetic.garbage({ir::Kind::Int, 32});
    std::memcpy(&shared_[at], &word, 4);
  }
}

uint32_t WatchedMemory::size_of(uint64_t buffer) const { return static_cast<uint32_t>(table_[buffer].bytes.size()); }

WatchedMemory::Target WatchedMemory::target_of(const ir::Access& access, uint64_t buffer) {
  const wave::Region& region = program_.interface.regions[access.region];
  const auto within = [&](runtime::Bytes& bytes) { return std::span(bytes).subspan(region.offset, region.size); };
  switch (region.space) {
    case wave::Space::PushConstant: return {within(push_constants_)};
    case wave::Space::Table: return {within(tables_)};
    case wave::Space::Shared: return {within(shared_), &shared_history_, 0, region.offset};
    default: return buffer < table_.size() ? table_[buffer] : Target();
  }
}

bool WatchedMemory::is_image(const Target& target) const {
  return target.buffer && *target.buffer >= original_.buffers.size() &&
         job_.buffers[*target.buffer].bind_point->set != graphics::kReservedSet;
}

std::string WatchedMemory::name_at(const Target& target, const ir::Access& access, uint32_t offset) const {
  if (access.region != 0) {
    const auto named = program_.region_names.find(access.region);
    return format("byte {} of '{}'", static_cast<int32_t>(offset),
                  named != program_.region_names.end() ? named->second : "");
  }
  if (!target.buffer || (*target.buffer >= original_.buffers.size() && !is_image(target)))
    return "an address or a descriptor at which nothing is bound";
  const Outputs outputs(reflection_, original_);
  const size_t index =
      is_image(target) ? outputs.index_of_image(*job_.buffers[*target.buffer].bind_point) : *target.buffer;
  if (offset < target.bytes.size()) return outputs.name_of(outputs.cell_at(index, offset));
  return format("byte {} of '{}', which has {} bytes", static_cast<int32_t>(offset), outputs.name_of(index),
                target.bytes.size());
}

std::string WatchedMemory::describe(size_t group, Agent agent) const {
  const std::string line = program_.module.describe(program_.steps[agent.step].inst->location);
  const std::string place = line.empty() ? "" : format(" ({})", line);
  const std::array<uint32_t, 3>& id = groups_[group];
  if (!original_.target)
    return format("invocation {} of workgroup {},{},{}{}", agent.invocation, id[0], id[1], id[2], place);
  const std::array<uint32_t, 2> pixel = pixel_of(group, agent);
  return format("pixel {},{}{}", pixel[0], pixel[1], place);
}

std::array<uint32_t, 2> WatchedMemory::pixel_of(size_t group, Agent agent) const {
  const auto along = [&](uint32_t axis) {  // A tile is in Morton order.
    const uint32_t bits = agent.invocation >> axis;
    return groups_[group][axis] * cpu::kTileSide + ((bits & 1) | (bits >> 1 & 2) | (bits >> 2 & 4));
  };
  return {along(0), along(1)};
}

bool WatchedMemory::is_past_the_edge(Agent agent) const {
  if (!original_.target) return false;
  const std::array<uint32_t, 2> pixel = pixel_of(groups_.size() - 1, agent);
  return pixel[0] >= original_.target->width || pixel[1] >= original_.target->height;
}

void WatchedMemory::report(Fault::Kind kind, std::string text) {
  if (!trace_.fault || kind == Fault::Kind::Endless) trace_.fault = {kind, std::move(text)};
}

/// Vulkan 1.3 defines what happens outside an image, and the code for images sees to that.
std::byte* WatchedMemory::locate(const Target& target, const ir::Access& access, uint32_t offset, const char* verb,
                                 Agent agent) {
  if (uint64_t{offset} + access.bytes <= target.bytes.size()) return &target.bytes[offset];
  if (!trace_.fault && !is_image(target) && !is_past_the_edge(agent))
    report(Fault::Kind::OutOfRange, format("{} {} {}", describe(agent), verb, name_at(target, access, offset)));
  return nullptr;
}

void WatchedMemory::watch(const Target& target, const ir::Access& access, uint32_t offset, Touch::Kind kind,
                          Agent agent) {
  if (target.history == nullptr || variation_.freedoms != Freedom::None || is_past_the_edge(agent)) return;
  const uint32_t unit = program_.smallest_store;
  for (uint32_t done = 0; done < access.bytes; done += unit) {
    History::Place& place = target.history->at((target.history_offset + offset + done) / unit);
    const std::optional<Touch> other = races_.touch(place, kind, agent.invocation, agent.step);
    if (!other || trace_.fault) continue;
    report(Fault::Kind::Race,
           format("{} {} {}, which {} {}", describe(agent), Touch{kind}.reads() ? "reads" : "writes",
                  name_at(target, access, offset), describe(other->group, {other->step, other->invocation}),
                  other->reads() ? "reads" : "writes"));
  }
}

uint64_t WatchedMemory::load(const ir::Access& access, uint64_t buffer, uint32_t offset, Agent agent) {
  const Target target = target_of(access, buffer);
  offset -= target.start;
  const std::byte* place = locate(target, access, offset, "reads", agent);
  if (place == nullptr) return 0;
  if (program_.steps[agent.step].inst->op == ir::Op::WaveLoad) watch(target, access, offset, Touch::Kind::Read, agent);
  return read_bytes(place, access.bytes);
}

void WatchedMemory::store(const ir::Access& access, uint64_t buffer, uint32_t offset, uint64_t value, Agent agent) {
  const Target target = target_of(access, buffer);
  offset -= target.start;
  std::byte* place = locate(target, access, offset, "writes", agent);
  if (place == nullptr) return;
  // Shared memory only seems to start as zeros.
  const bool is_set =
      target.history != &shared_history_ ||
      shared_history_.at((target.history_offset + offset) / program_.smallest_store).write.kind != Touch::Kind::None;
  const bool is_same = is_set && std::memcmp(place, &value, access.bytes) == 0;
  watch(target, access, offset, is_same ? Touch::Kind::SameWrite : Touch::Kind::Write, agent);
  changes_ += is_same ? 0 : 1;
  std::memcpy(place, &value, access.bytes);
}

uint64_t WatchedMemory::atomic(const ir::Access& access, uint64_t buffer, uint32_t offset,
                               wave::AtomicOperation operation, uint64_t value, uint64_t comparator, Agent agent) {
  trace_.has_atomics = true;
  const Target target = target_of(access, buffer);
  offset -= target.start;
  std::byte* place = locate(target, access, offset, "updates", agent);
  if (place == nullptr) return 0;
  const uint64_t old = read_bytes(place, access.bytes);
  const uint64_t updated = combine(operation, old, value, comparator, 8 * access.bytes);
  watch(target, access, offset, updated == old ? Touch::Kind::AtomicRead : Touch::Kind::AtomicWrite, agent);
  changes_ += updated == old ? 0 : 1;
  std::memcpy(place, &updated, access.bytes);
  return old;
}

void WatchedMemory::note_parameter(const ir::Access& access, uint64_t buffer, uint32_t offset) {
  if (trace_.parameters.size() == kMaxParameters) return;
  const Target target = target_of(access, buffer);
  const bool is_push = program_.interface.regions[access.region].space == wave::Space::PushConstant;
  if ((is_push || (target.buffer && *target.buffer < original_.buffers.size())) && offset < target.bytes.size())
    trace_.parameters.insert({target.buffer, offset});
}

}  // namespace tepui::verify
