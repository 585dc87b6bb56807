// Makes one load of the narrow ones that a shader puts together again, as it must where a word is not aligned:
//
//   halves[i] | halves[i + 1] << 16
//
// Bytes outside a buffer are zeros either way. Linear.
#include <algorithm>

#include "cpu/tuning/tune.hpp"
#include "cpu/workspace.hpp"
#include "ir/rewriter.hpp"
#include "ir/wave.hpp"

namespace tepui::cpu {
namespace {

using ir::Op;
using ir::Value;

/// A word that is some neighbouring bytes of memory, with zeros around them.
struct LoadedBytes {
  Value lowest_load;
  Value earliest_load;
  uint32_t count = 0;
  uint32_t zeros_below = 0;  ///< In bytes.
};

std::vector<LoadedBytes> find_loaded_bytes(const ir::Module& module, const ir::Code& code,
                                           const wave::Interface& interface) {
  std::vector<LoadedBytes> found(code.size());
  Value unchanged_since = Value::local(0);  // Memory is as it was there, and the same lanes are active.
  const auto of = [&](Value value) {
    const LoadedBytes bytes = value.is_local() ? found[value.index()] : LoadedBytes();
    return bytes.earliest_load >= unchanged_since ? bytes : LoadedBytes();
  };
  const auto continues = [&](const LoadedBytes& low, const LoadedBytes& high) {
    if (low.count == 0 || high.count == 0 || high.zeros_below != low.zeros_below + low.count) return false;
    const ir::Access first(code[low.lowest_load]), second(code[high.lowest_load]);
    // A target may count on the words of shared memory being aligned.
    return interface.regions[first.region].space != wave::Space::Shared && first.has_base_of(second) &&
           second.displacement == first.displacement + low.count;
  };
  for (const Value at : code.positions()) {
    const ir::Inst& inst = code[at];
    LoadedBytes& bytes = found[at.index()];
    if (is(inst.op, ir::Trait::Writes | ir::Trait::Control)) unchanged_since = at;
    if ((inst.op == Op::WaveLoad || inst.op == Op::WaveLoadConstant) && ir::Access(inst).bytes < kWordBytes) {
      bytes = {.lowest_load = at, .earliest_load = at, .count = ir::Access(inst).bytes};
    } else if (inst.op == Op::ShiftLeftLogical) {
      const uint64_t shift = module.scalar_bits(inst.operand(1)).value_or(1);
      const LoadedBytes shifted = of(inst.operand(0));
      if (shift % 8 == 0 && shifted.zeros_below + shift / 8 + shifted.count <= kWordBytes) {
        bytes = shifted;
        bytes.zeros_below += static_cast<uint32_t>(shift / 8);
      }
    } else if (inst.op == Op::BitwiseOr) {
      for (const size_t side : {0, 1}) {
        const LoadedBytes low = of(inst.operand(side)), high = of(inst.operand(1 - side));
        if (continues(low, high))
          bytes = {.lowest_load = low.lowest_load,
                   .earliest_load = std::min(low.earliest_load, high.earliest_load),
                   .count = low.count + high.count,
                   .zeros_below = low.zeros_below};
      }
    }
  }
  return found;
}

}  // namespace

bool join_loads(ir::Module& module, ir::Code& code, const wave::Interface& interface) {
  const std::vector<LoadedBytes> found = find_loaded_bytes(module, code, interface);
  const auto is_one_load = [&](Value at) {
    const LoadedBytes& bytes = found[at.index()];
    return code[at].op == Op::BitwiseOr && bytes.zeros_below == 0 && (bytes.count == 2 || bytes.count == kWordBytes);
  };
  bool has_any = false;
  for (const Value at : code.positions()) has_any = has_any || is_one_load(at);
  if (!has_any) return false;

  ir::Builder builder(module, ir::Builder::Mode::Simplify, code.size());
  ir::Rewriter rewriter(code, builder);
  while (const Value at = rewriter.next()) {
    if (!is_one_load(at)) {
      rewriter.copy(at);
      continue;
    }
    const ir::Inst& lowest = code[found[at.index()].lowest_load];
    const ir::Access access(lowest);
    rewriter.bind(at, builder.emit(lowest.op, lowest.type, rewriter.map(lowest.operands()),
                                   {access.region, access.displacement, found[at.index()].count}));
  }
  code = builder.finish();
  return true;
}

}  // namespace tepui::cpu
