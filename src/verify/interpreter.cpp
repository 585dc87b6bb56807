// A subgroup's lanes run together under a mask, and wait for each other at the end of each construct. The subgroups of
// a workgroup take turns, so one may spin on another.
#include "verify/interpreter.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "ir/numbers.hpp"
#include "runtime/graphics_job.hpp"
#include "support/stopwatch.hpp"
#include "verify/memory.hpp"
#include "verify/nans.hpp"

namespace tepui::verify {
namespace {

constexpr uint32_t kTripsPerTurn = 64;
/// What a step costs apart from its lanes.
constexpr uint32_t kStepWork = 2;

struct Subgroup {
  enum class State : uint8_t { Running, AtBarrier, Ended };
  /// The lanes that wait at an open construct's End, and at its Else.
  struct Waiting {
    uint64_t end = 0, other_arm = 0;

    friend bool operator==(const Waiting&, const Waiting&) = default;
  };

  uint32_t index = 0;
  State state = State::Running;
  uint32_t next = 0;
  uint64_t mask = 0;
  std::vector<Waiting> waiting;
  std::vector<uint64_t> registers;  ///< With the lanes of each side by side.
  std::vector<uint32_t> locals;     ///< Likewise, for each word of private memory.

  friend bool operator==(const Subgroup&, const Subgroup&) = default;
};

/// How a subgroup's last turn ended, if it polled. One that ends two such turns alike, while memory stays as it is,
/// will go on so until another changes memory.
struct Polling {
  Subgroup state;
  uint64_t changes = 0;
  std::optional<uint32_t> stuck_at;
};

class Interpreter {
 public:
  Interpreter(const Program& program, const analyses::Reflection& reflection, const runtime::Job& original,
              runtime::Job& job, Limit limit, Variation variation, Trace& trace, NanOrigins& nans)
      : program_(program),
        lanes_(program.interface.lanes),
        counts_(job.groups),
        limit_(limit),
        variation_(variation),
        trace_(trace),
        nans_(nans),
        arithmetic_(program, variation),
        memory_(program, reflection, original, job, variation, trace),
        random_(variation.number),
        subgroups_(program.interface.subgroups()),
        pollings_(subgroups_.size()) {
    trace.behaviours.resize(program.steps.size());
    for (Subgroup& each : subgroups_) {
      each.index = static_cast<uint32_t>(&each - subgroups_.data());
      each.waiting.resize(program.depth + 1);
      each.registers.resize(size_t{program.registers} * lanes_);
      for (const auto& [number, bits] : program.constants)
        std::fill_n(&each.registers[size_t{number} * lanes_], lanes_, bits);
    }
  }

  void run() {
    const uint64_t count = uint64_t{counts_[0]} * counts_[1] * counts_[2];
    const uint64_t first = varies(Freedom::Order) ? random_.below(std::max<uint64_t>(count, 1)) : 0;
    const bool backwards = varies(Freedom::Order) && variation_.number % 2 == 0;
    for (uint64_t i = 0; i < count && !must_stop(); ++i) {
      const uint64_t number = (first + (backwards ? count - i : i)) % count;
      group_ = {static_cast<uint32_t>(number % counts_[0]), static_cast<uint32_t>(number / counts_[0] % counts_[1]),
                static_cast<uint32_t>(number / counts_[0] / counts_[1])};
      run_group();
    }
    trace_.undefined = arithmetic_.undefined_count();
  }

 private:
  using Op = ir::Op;
  using State = Subgroup::State;

  bool varies(Freedom freedom) const { return has(variation_.freedoms, freedom); }
  bool must_stop() const {
    return trace_.fault && (variation_.freedoms == Freedom::None || trace_.fault->kind == Fault::Kind::Endless);
  }

  /// The numbers below `count`, in an order that the device is free to choose.
  std::vector<uint32_t> in_any_order(size_t count) {
    std::vector<uint32_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    for (size_t i = count; i > 1 && varies(Freedom::Order); --i) std::swap(order[i - 1], order[random_.below(i)]);
    return order;
  }

  uint64_t all_lanes_of(const Subgroup& subgroup) const {
    return UINT64_MAX >> (64 - std::min(lanes_, program_.interface.invocations() - subgroup.index * lanes_));
  }

  void run_group() {
    memory_.begin_group(group_, arithmetic_);
    for (Subgroup& each : subgroups_) {
      each.state = State::Running;
      each.next = 0;
      each.mask = all_lanes_of(each);
      pollings_[each.index] = {};
      each.locals.assign(size_t{program_.interface.private_size} / 4 * lanes_, 0);
      trace_.work += each.locals.size() / 16;
    }
    while (!must_stop()) {
      for (const uint32_t index : in_any_order(subgroups_.size())) {
        current_ = &subgroups_[index];
        if (current_->state == State::Running && !must_stop()) take_turn();
      }
      if (std::ranges::count(subgroups_, State::Running, &Subgroup::state) == 0 && !pass_barrier()) return;
      if (program_.polls) report_if_all_wait();
    }
  }

  void report_if_all_wait() {
    std::optional<WatchedMemory::Agent> first;
    for (const Subgroup& each : subgroups_) {
      if (each.state != State::Running) continue;
      const Polling& polling = pollings_[each.index];
      if (!polling.stuck_at || polling.changes != memory_.changes()) return;
      if (!first) first = {*polling.stuck_at, each.index * lanes_ + std::countr_zero(each.mask) % 64};
    }
    if (first)
      trace_.fault = {Fault::Kind::Endless, memory_.describe(*first) + " waits for a value that never comes",
                      first->step};
  }

  void note_polling() {
    Polling& last = pollings_[current_->index];
    const bool is_polling = polled_at_ && current_->state == State::Running;
    const bool is_stuck = is_polling && last.changes == memory_.changes() && last.state == *current_;
    last = {is_polling ? *current_ : Subgroup(), memory_.changes(), is_stuck ? polled_at_ : std::nullopt};
    polled_at_.reset();
  }

  /// False if all have ended.
  bool pass_barrier() {
    const Subgroup* first = nullptr;
    for (Subgroup& each : subgroups_) {
      if (each.state != State::AtBarrier) continue;
      each.state = State::Running;
      if (first == nullptr) first = &each;
      if (each.next != first->next)
        memory_.report(Fault::Kind::Race, format("{} waits at one barrier, and {} at another",
                                                 memory_.describe({first->next - 1, first->index * lanes_}),
                                                 memory_.describe({each.next - 1, each.index * lanes_})));
    }
    memory_.races().barrier();
    return first != nullptr;
  }

  void take_turn() {
    Subgroup& now = *current_;
    trips_ = varies(Freedom::Order) ? static_cast<uint32_t>(random_.below(kTripsPerTurn)) : 0;
    while (now.state == State::Running && trips_ < kTripsPerTurn) {
      if (now.next == program_.steps.size()) {
        now.state = State::Ended;
        break;
      }
      at_ = now.next++;
      note(Behaviour::Reached);
      trace_.work += kStepWork + std::popcount(now.mask);
      execute(program_.steps[at_]);
      if (arithmetic_.keeps_specials) note_specials(program_.steps[at_]);
      if (program_.checks_nans) follow_nans(program_.steps[at_]);
    }
    if (program_.polls) note_polling();
    const bool is_late = limit_.seconds && stopwatch_.milliseconds() > *limit_.seconds * 1000;
    if (trace_.work > limit_.work || is_late)
      memory_.report(Fault::Kind::Endless,
                     memory_.describe(agent(std::countr_zero(now.mask) % 64)) + " is still running");
  }

  uint64_t* lanes_of(uint32_t number) { return &current_->registers[size_t{number} * lanes_]; }
  WatchedMemory::Agent agent(uint32_t lane) const { return {at_, current_->index * lanes_ + lane}; }

  /// Whether a fault of this lane would go unreported.
  bool is_excused(uint32_t lane) const { return trace_.fault || memory_.is_past_the_edge(agent(lane)); }

  template <class Visit>
  void each_lane(Visit visit) {
    for (uint64_t left = current_->mask; left != 0; left &= left - 1)
      visit(static_cast<uint32_t>(std::countr_zero(left)));
  }
  template <class Make>
  void define(const Step& step, Make make) {
    uint64_t* out = lanes_of(step.out);
    each_lane([&](uint32_t lane) { out[lane] = make(lane); });
  }

  void note(Behaviour behaviour) { trace_.behaviours[at_] = trace_.behaviours[at_] | behaviour; }

  void note_active_lanes() {
    note(current_->mask == all_lanes_of(*current_) ? Behaviour::WithAllLanes : Behaviour::WithSomeLanes);
    if ((current_->mask & 1) == 0) note(Behaviour::WithoutFirstLane);
  }

  void note_specials(const Step& step) {
    if (step.input.kind != ir::Kind::Float) return;
    for (size_t i = 0; i < step.inst->operand_count; ++i) {
      each_lane([&](uint32_t lane) {
        const double value = ir::to_double(lanes_of(step.in[i])[lane], step.input.bits);
        if (std::isinf(value)) note(Behaviour::MeetsInfinity);
        if (std::isnan(value)) note(Behaviour::MeetsNan);
        if (value == 0 && std::signbit(value)) note(Behaviour::MeetsNegativeZero);
      });
    }
  }

  void follow_nans(const Step& step) {
    if (!NanOrigins::computes(step)) return;
    define(step, [&](uint32_t lane) {
      const auto operand = [&](size_t i) { return lanes_of(step.in[i])[lane]; };
      return nans_.follow(step, {operand(0), operand(1), operand(2)}, lanes_of(step.out)[lane]);
    });
  }

  void check_float(const Step& step, FloatUse use, uint32_t lane) {
    constexpr std::string_view kVerbs[] = {"stores", "converts", "compares", "samples at"};
    const std::optional<std::string> nan = nans_.describe(lanes_of(step.in[0])[lane], step.input.bits);
    if (nan && !is_excused(lane))
      memory_.report(Fault::Kind::Nan,
                     format("{} {} {}", memory_.describe(agent(lane)), kVerbs[static_cast<size_t>(use)], *nan));
  }

  uint64_t wrapped(uint64_t exact) {
    if (exact > UINT32_MAX) note(Behaviour::Wraps);
    return exact & UINT32_MAX;
  }

  uint64_t lanes_where(const uint64_t* condition) {
    uint64_t mask = 0;
    each_lane([&](uint32_t lane) { mask |= (condition[lane] & 1) << lane; });
    return mask;
  }

  void copy_phis(const Step& step) {
    copied_.clear();
    for (const auto& phi : step.phis)
      copied_.insert(copied_.end(), lanes_of(phi.second), lanes_of(phi.second) + lanes_);
    const uint64_t* from = copied_.data();
    for (const auto& phi : step.phis) {
      each_lane([&](uint32_t lane) { lanes_of(phi.first)[lane] = from[lane]; });
      from += lanes_;
    }
  }

  void control(const Step& step) {
    Subgroup& now = *current_;
    Subgroup::Waiting& waiting = now.waiting[step.depth];
    copy_phis(step);
    switch (step.inst->op) {
      case Op::If:
        waiting = {0, now.mask & ~lanes_where(lanes_of(step.in[0]))};
        now.mask &= ~waiting.other_arm;
        if (now.mask == 0)
          note(Behaviour::NoLaneEnters);
        else
          note(waiting.other_arm == 0 ? Behaviour::AllLanesEnter : Behaviour::SomeLanesEnter);
        break;
      case Op::Else: now.mask = waiting.other_arm; break;
      case Op::End: now.mask = waiting.end; break;
      case Op::Exit:
        if (waiting.end != 0) note(Behaviour::Rejoins);
        waiting.end |= std::exchange(now.mask, 0);
        break;
      case Op::Repeat:
        now.next = step.inst->link.next().index();
        ++trips_;
        break;
      default: waiting = {}; break;
    }
    if (now.mask == 0) now.next = step.region_end;
  }

  void access_locals(const Step& step, const ir::Access& access) {
    const wave::Region& region = program_.interface.regions[access.region];
    const uint64_t *offsets = lanes_of(step.in[1]), *values = lanes_of(step.in[2]);
    uint64_t* out = lanes_of(step.out);
    each_lane([&](uint32_t lane) {
      // Each index has been checked, so only a variation gets to go further.
      const uint32_t offset = std::min(static_cast<uint32_t>(offsets[lane]) + access.displacement, region.size - 4);
      uint32_t& word = current_->locals[size_t{(region.offset + offset) / 4} * lanes_ + lane];
      if (step.inst->op == Op::WaveStore)
        word = static_cast<uint32_t>(values[lane]);
      else
        out[lane] = word;
    });
  }

  void access_memory(const Step& step) {
    const ir::Access access(*step.inst);
    if (program_.interface.regions[access.region].space == wave::Space::Private) return access_locals(step, access);
    const uint64_t *buffers = lanes_of(step.in[0]), *offsets = lanes_of(step.in[1]), *values = lanes_of(step.in[2]);
    const auto offset = [&](uint32_t lane) { return static_cast<uint32_t>(offsets[lane]) + access.displacement; };
    trace_.work += uint64_t{2} * std::popcount(current_->mask);
    if (step.inst->op == Op::WaveStore)
      return each_lane(
          [&](uint32_t lane) { memory_.store(access, buffers[lane], offset(lane), values[lane], agent(lane)); });
    if (step.inst->op == Op::WaveAtomic) {
      for (const uint32_t lane : in_any_order(lanes_))
        if ((current_->mask >> lane & 1) != 0)
          lanes_of(step.out)[lane] =
              memory_.atomic(access, buffers[lane], offset(lane), wave::AtomicOperation(step.inst->literal(3)),
                             values[lane], lanes_of(step.in[3])[lane], agent(lane));
      return;
    }
    const auto first = static_cast<uint32_t>(std::countr_zero(current_->mask));
    if (current_->index == 0 && (access.offset.is_global() || offsets[first] == 0))
      memory_.note_parameter(access, buffers[first], offset(first));
    define(step, [&](uint32_t lane) {
      const bool is_wanted = !step.wanted || lanes_of(*step.wanted)[lane] != 0;
      return is_wanted ? memory_.load(access, buffers[lane], offset(lane), agent(lane)) : 0;
    });
  }

  void effect(const Step& step) {
    const auto unset = [&] { return varies(Freedom::Uninitialized) ? arithmetic_.garbage({ir::Kind::Int, 32}) : 0; };
    const uint32_t number = step.inst->literal(2);
    switch (Effect(step.inst->literal(1))) {
      case Effect::Undefined: return define(step, [&](uint32_t) { return unset(); });
      case Effect::Declare: {
        const wave::Region& region = program_.interface.regions[number];
        for (size_t word = region.offset / 4;
             varies(Freedom::Uninitialized) && word < (region.offset + region.size) / 4; ++word)
          each_lane([&](uint32_t lane) { current_->locals[word * lanes_ + lane] = static_cast<uint32_t>(unset()); });
        return;
      }
      case Effect::Index:
        return each_lane([&](uint32_t lane) {
          const uint64_t index = lanes_of(step.in[0])[lane];
          if (index < number || is_excused(lane)) return;
          memory_.report(Fault::Kind::OutOfRange,
                         format("{} uses index {} where '{}' has {} elements", memory_.describe(agent(lane)),
                                static_cast<int32_t>(index), program_.names[step.inst->literal(3)], number));
        });
      case Effect::RuntimeIndex:
        return each_lane([&](uint32_t lane) {
          const uint64_t index = lanes_of(step.in[0])[lane];
          if (index < number || is_excused(lane)) return;
          memory_.report(Fault::Kind::OutOfRange,
                         format("{} uses index {} in '{}'", memory_.describe(agent(lane)), static_cast<int32_t>(index),
                                program_.names[step.inst->literal(3)]));
        });
      case Effect::UsesFloat: return each_lane([&](uint32_t lane) { check_float(step, FloatUse(number), lane); });
      case Effect::Poll: polled_at_ = at_; return;
      case Effect::KeepSpecials: arithmetic_.keeps_specials = number != 0; return;
      case Effect::Aligned:
        return each_lane([&](uint32_t lane) {
          if (lanes_of(step.in[0])[lane] % number == 0 || is_excused(lane)) return;
          memory_.report(Fault::Kind::OutOfRange, format("{} uses an address that is not aligned to {} bytes",
                                                         memory_.describe(agent(lane)), number));
        });
      case Effect::Relaxed:
        return define(step, [&](uint32_t lane) { return arithmetic_.relaxed(step, lanes_of(step.in[0])[lane]); });
      case Effect::FixedPoint:
        return define(step, [&](uint32_t lane) { return arithmetic_.fixed_point(step, lanes_of(step.in[0])[lane]); });
      case Effect::SubgroupBarrier: return memory_.races().subgroup_barrier(current_->index);
      case Effect::Fence: return each_lane([&](uint32_t lane) { memory_.races().fence(agent(lane).invocation); });
    }
  }

  uint32_t system_value(wave::SystemValue which) const {
    const auto number = static_cast<size_t>(which);
    if (which <= wave::SystemValue::WorkgroupCountZ) return (number < 3 ? group_ : counts_)[number % 3];
    return which == wave::SystemValue::Subgroup ? current_->index : memory_.address_count();
  }

  void shuffle(const Step& step) {
    note_active_lanes();
    const uint64_t *values = lanes_of(step.in[0]), *sources = lanes_of(step.in[1]);
    // Only a reduction is in every lane.
    const ir::Value value = step.inst->operand(0);
    const bool is_everywhere = value.is_local() && program_.steps[value.index()].inst->op == Op::WaveSetInactive;
    define(step, [&](uint32_t lane) {
      const uint64_t source = is_everywhere ? lane : sources[lane];
      if (source < lanes_ && (current_->mask >> source & 1) != 0) return values[source];
      return arithmetic_.undefined(step.result);
    });
  }

  static float number(uint64_t bits) { return std::bit_cast<float>(static_cast<uint32_t>(bits)); }

  template <class Operation>
  void note_fusing(const Step& step, Operation operation) {
    exact_products_.resize(current_->registers.size());
    each_lane([&](uint32_t lane) {
      const auto rounded = [&](size_t i) { return double{number(lanes_of(step.in[i])[lane])}; };
      // A register may have been given another value since it held a product.
      const auto exact = [&](size_t i) {
        const double product = exact_products_[size_t{step.in[i]} * lanes_ + lane];
        return static_cast<float>(product) == rounded(i) ? product : rounded(i);
      };
      if (step.inst->op == Op::FMul)
        exact_products_[size_t{step.out} * lanes_ + lane] = rounded(0) * rounded(1);
      else if (std::islessgreater(static_cast<float>(operation(exact(0), exact(1))),
                                  static_cast<float>(operation(rounded(0), rounded(1)))))
        note(Behaviour::FusingShows);
    });
  }

  /// A short cut for ordinary floats that are rounded as usual.
  template <class Operation>
  void with_floats(const Step& step, Operation operation) {
    const uint64_t *a = lanes_of(step.in[0]), *b = lanes_of(step.in[1]);
    const bool is_usual = step.result.bits == 32 && !varies(Freedom::Rounding);
    if (is_usual && has(step.inst->flags, ir::Flags::NoContraction)) note_fusing(step, operation);
    define(step, [&](uint32_t lane) -> uint64_t {
      const float result = operation(number(a[lane]), number(b[lane]));
      return is_usual && std::isfinite(result) ? std::bit_cast<uint32_t>(result)
                                               : arithmetic_.evaluate(step, {a[lane], b[lane]});
    });
  }

  void execute(const Step& step) {
    const uint64_t *a = lanes_of(step.in[0]), *b = lanes_of(step.in[1]);
    switch (step.inst->op) {
      case Op::If:
      case Op::Else:
      case Op::Loop:
      case Op::Scope:
      case Op::End:
      case Op::Exit:
      case Op::Repeat: return control(step);
      case Op::Phi:
      case Op::Return: return;
      case Op::Unreachable: current_->mask = 0; return;
      case Op::WaveLoad:
      case Op::WaveLoadConstant:
      case Op::WaveLoadPrivate:
      case Op::WaveStore:
      case Op::WaveAtomic: return access_memory(step);
      case Op::WaveBarrier:
        note_active_lanes();
        current_->state = State::AtBarrier;
        return;
      case Op::WaveFence: return;
      case Op::TargetEffect: return effect(step);
      case Op::WaveLane: return define(step, [](uint32_t lane) { return lane; });
      case Op::WaveSystemValue:
        return define(step, [&](uint32_t) { return system_value(wave::SystemValue(step.inst->literal(1))); });
      case Op::WaveBufferSize: return define(step, [&](uint32_t lane) { return memory_.size_of(a[lane]); });
      case Op::WaveBallot: note_active_lanes(); return define(step, [mask = lanes_where(a)](uint32_t) { return mask; });
      case Op::WaveShuffle: return shuffle(step);
      case Op::WaveSetInactive: return define(step, [&](uint32_t lane) { return a[lane]; });
      // Most of the arithmetic is for addresses.
      case Op::IAdd: return define(step, [&](uint32_t lane) { return wrapped(a[lane] + b[lane]); });
      case Op::IMul: return define(step, [&](uint32_t lane) { return wrapped(a[lane] * b[lane]); });
      case Op::Bitcast: return define(step, [&](uint32_t lane) { return a[lane]; });
      case Op::FAdd: return with_floats(step, std::plus());
      case Op::FSub: return with_floats(step, std::minus());
      case Op::FMul: return with_floats(step, std::multiplies());
      default: break;
    }
    const uint64_t *c = lanes_of(step.in[2]), *d = lanes_of(step.in[3]);
    const size_t count = step.inst->operand_count;
    define(step, [&](uint32_t lane) {
      return arithmetic_.evaluate(step, {a[lane], count > 1 ? b[lane] : 0, count > 2 ? c[lane] : 0, d[lane]});
    });
  }

  const Program& program_;
  const uint32_t lanes_;
  const std::array<uint32_t, 3> counts_;
  const Limit limit_;
  const Variation variation_;
  Trace& trace_;
  NanOrigins& nans_;
  Arithmetic arithmetic_;
  WatchedMemory memory_;
  Random random_;
  Stopwatch stopwatch_;

  std::vector<Subgroup> subgroups_;
  std::vector<Polling> pollings_;  ///< For each subgroup.
  std::array<uint32_t, 3> group_ = {};
  Subgroup* current_ = nullptr;
  uint32_t at_ = 0;
  uint32_t trips_ = 0;                 ///< In this turn.
  std::optional<uint32_t> polled_at_;  ///< The last Effect::Poll of this turn.
  std::vector<uint64_t> copied_;
  std::vector<double> exact_products_;  ///< Laid out as the registers are.
};

std::optional<Fault> find_nan_in(const runtime::Target& target, const NanOrigins& nans) {
  for (size_t index = 0; index < target.pixels.size(); ++index) {
    const size_t location = index / target.pixel_count(), pixel = index % target.pixel_count();
    if (layout_of(target.formats[location]).is_integer()) continue;
    for (const uint32_t bits : std::bit_cast<graphics::Texel>(target.pixels[index]))
      if (const std::optional<std::string> nan = nans.describe(bits, 32))
        return Fault{Fault::Kind::Nan, format("pixel {},{} gives its output at location {} {}", pixel % target.width,
                                              pixel / target.width, location, *nan)};
  }
  return std::nullopt;
}

}  // namespace

Trace interpret(const Program& program, const analyses::Reflection& reflection, runtime::Job& job, Limit limit,
                Variation variation) {
  Trace trace;
  NanOrigins nans(program);
  const auto run = [&](runtime::Job& plain) {
    Interpreter(program, reflection, job, plain, limit, variation, trace, nans).run();
    return runtime::Outcome();
  };
  if (program.graphics)
    runtime::run_with_buffers(*program.graphics, job, run);
  else
    run(job);
  if (program.checks_nans && job.target && !trace.fault) trace.fault = find_nan_in(*job.target, nans);
  return trace;
}

}  // namespace tepui::verify
