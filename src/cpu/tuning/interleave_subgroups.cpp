// In a grid-stride loop, neighbouring subgroups read neighbouring bytes, and each trip is far from the last. If one
// subgroup runs the whole loop before the next begins, every trip takes a few bytes from another page. A barrier in the
// loop makes them take turns. Linear in the code times the depth of its loops.
#include <algorithm>
#include <cstdlib>
#include <map>

#include "analyses/loops.hpp"
#include "cpu/tuning/tune.hpp"
#include "ir/rewriter.hpp"
#include "ir/wave.hpp"

namespace tepui::cpu {
namespace {

using ir::Op;
using ir::Value;

/// With shorter steps or fewer trips, the processor fetches ahead or keeps in its cache what the others will read.
constexpr int64_t kLongStep = 16384;
constexpr uint64_t kFewestTrips = 16;

/// What each trip adds to the words that are linear in the loop's counters.
class StepsOfTrip {
 public:
  StepsOfTrip(const ir::Module& module, const ir::Code& code, const analyses::Loop& loop) {
    for (const analyses::Induction& induction : loop.inductions)
      steps_[induction.phi] = static_cast<uint32_t>(module.scalar_bits(induction.step).value_or(0));
    for (const Value at : loop.body()) {
      const ir::Inst& inst = code[at];
      if (inst.op == Op::IAdd) steps_[at] = of(inst.operand(0)) + of(inst.operand(1));
      if (inst.op == Op::IMul)
        steps_[at] = of(inst.operand(0)) * static_cast<uint32_t>(module.scalar_bits(inst.operand(1)).value_or(0));
    }
  }

  uint32_t of(Value value) const {
    const auto found = steps_.find(value);
    return found == steps_.end() ? 0 : found->second;
  }

 private:
  std::map<Value, uint32_t> steps_;
};

/// Whether the word grows with the subgroup's number, by sums and products.
bool follows_subgroup(const ir::Code& code, Value value, int depth) {
  if (!value.is_local() || depth == 0) return false;
  const ir::Inst& inst = code[value];
  if (inst.op == Op::WaveSystemValue) return wave::SystemValue(inst.literal(1)) == wave::SystemValue::Subgroup;
  if (inst.op == Op::Phi) return follows_subgroup(code, inst.operand(0), depth - 1);
  return (inst.op == Op::IAdd || inst.op == Op::IMul) && std::ranges::any_of(inst.operands(), [&](Value operand) {
           return follows_subgroup(code, operand, depth - 1);
         });
}

bool strides_over_grid(const ir::Module& module, const ir::Code& code, const wave::Interface& interface,
                       const analyses::Loop& loop) {
  constexpr int kDeepestTerm = 8;
  // The values that a larger body keeps would have to be saved and loaded at each turn.
  constexpr size_t kLargestBody = 96;
  if (!loop.trips.is_exact || !loop.trips.is_bounded() || loop.trips.count < kFewestTrips) return false;
  const auto is_in_the_way = [](const ir::Inst& inst) { return inst.op == Op::WaveBarrier || inst.op == Op::Loop; };
  if (loop.body().size() > kLargestBody || std::ranges::any_of(code[loop.body()], is_in_the_way)) return false;
  const StepsOfTrip steps(module, code, loop);
  return std::ranges::any_of(code[loop.body()], [&](const ir::Inst& inst) {
    if (inst.op != Op::WaveLoad && inst.op != Op::WaveLoadConstant && inst.op != Op::WaveStore) return false;
    const ir::Access access(inst);
    const wave::Space space = interface.regions[access.region].space;
    return (space == wave::Space::Buffer || space == wave::Space::Window) &&
           std::abs(int64_t{static_cast<int32_t>(steps.of(access.offset))}) >= kLongStep &&
           follows_subgroup(code, access.offset, kDeepestTerm);
  });
}

/// All subgroups must pass equally many barriers, so they must all come to the loop, and once.
bool all_reach(const ir::Code& code, Value loop) {
  return std::ranges::none_of(code[ir::Range{Value::local(0), loop}], [&](const ir::Inst& inst) {
    const Value end = inst.op == Op::Exit ? code[inst.link].link : inst.link;
    return (inst.op == Op::Exit || inst.op == Op::If || inst.op == Op::Loop) && end > loop;
  });
}

}  // namespace

bool interleave_subgroups(ir::Module& module, ir::Code& code, const wave::Interface& interface) {
  if (interface.subgroups() == 1 || !code.contains(Op::Loop)) return false;
  std::vector<Value> back_edges;
  const analyses::Loops loops(module, code);
  for (const analyses::Loop& loop : loops.all()) {
    if (loop.depth != 1 || !strides_over_grid(module, code, interface, loop)) continue;
    if (!all_reach(code, loop.header)) break;
    back_edges.push_back(loop.end.previous());
  }
  if (back_edges.empty()) return false;

  ir::Builder builder(module, ir::Builder::Mode::Simplify, code.size());
  ir::Rewriter rewriter(code, builder);
  while (const Value at = rewriter.next()) {
    if (std::ranges::binary_search(back_edges, at)) builder.emit(Op::WaveBarrier, {}, {});
    rewriter.copy(at);
  }
  code = builder.finish();
  return true;
}

}  // namespace tepui::cpu
