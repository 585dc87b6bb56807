// From the allocated machine function to the hardware's instructions: expands moves and macros, and picks short forms.
//
// Above the allocated VGPRs lie those that belong to the whole wave: first the ones whose lanes are the spill slots of
// SGPRs, then temporaries. The spill slots of VGPRs follow the local arrays in scratch. Linear.
#include <algorithm>

#include "targets/rdna/intrinsics.hpp"
#include "targets/rdna/machine_code.hpp"

namespace tepui::rdna {
namespace {

using machine::Location;
using machine::Operand;
using enum Mnemonic;

constexpr uint32_t kLargestScratchImmediate = 2047, kMaxScratchBytes = 128 << 10;
/// HW_REG_FLAT_SCR_LO, all 32 bits. The high word's register is the next.
constexpr uint32_t kScratchBaseRegister = 31 << 11 | 20;

class Expander {
 public:
  Expander(const MachineCode& machine_code, const Shader& shader, std::span<const machine::BankStatistics> banks)
      : machine_code_(machine_code),
        function_(machine_code.function),
        shader_(shader),
        lanes_(shader.interface.lanes),
        exec_(sgpr(Field::kExec, lanes_ / 32)),
        vcc_(sgpr(Field::kVcc, lanes_ / 32)),
        first_lane_slots_(banks[kVectorBank].registers),
        first_temporary_(first_lane_slots_ + (banks[kScalarBank].slots + lanes_ - 1) / lanes_),
        next_label_(static_cast<uint32_t>(function_.blocks.size())) {
    result_.vgprs = std::max(first_temporary_, 1U);
    result_.scratch_bytes = shader.interface.private_size + 4 * banks[kVectorBank].slots;
    result_.sgprs = std::max(banks[kScalarBank].registers, shader.system_sgprs() + (result_.scratch_bytes ? 5 : 2));
    if (result_.scratch_bytes > kMaxScratchBytes)
      fail("an invocation needs {} bytes of scratch; the limit is {}", result_.scratch_bytes, kMaxScratchBytes);
    result_.instructions.reserve(function_.instructions.size() + 2 * function_.layout.size());
  }

  Expansion run() {
    for (const machine::Block block : function_.layout) {
      origin_ = {};
      add({label, {}, {}, block.index()});
      for (origin_.index = function_.blocks[block].begin; origin_.index < function_.blocks[block].end; ++origin_.index)
        expand(function_.instructions[origin_.index]);
    }
    return std::move(result_);
  }

 private:
  Instruction& add(const Instruction& instruction) {
    Instruction& added = result_.instructions.emplace_back(instruction);
    added.origin = origin_;
    return added;
  }
  Mnemonic wide(Mnemonic mnemonic) const { return mnemonic + (lanes_ / 32 - 1); }
  bool is_vector(const Operand& operand) const {
    return function_.values[operand.value].register_class.bank == kVectorBank;
  }

  Field field(const Operand& operand) const {
    if (!operand.value) return field_of(operand);
    return (is_vector(operand) ? vgpr : sgpr)(operand.location.index,
                                              function_.values[operand.value].register_class.size);
  }

  Field temporary(uint32_t index) {
    result_.vgprs = std::max(result_.vgprs, first_temporary_ + index + 1);
    return vgpr(first_temporary_ + index);
  }
  Field spare_sgpr() { return result_.sgprs = kSgprs + 1, kSpareSgpr; }

  static Field constant(uint32_t bits) { return inline_constant(bits).value_or(sgpr(Field::kLiteral)); }

  void load_constant(Field to, uint32_t bits) {
    const bool is_short =
        !to.is_vgpr() && !inline_constant(bits) && static_cast<int32_t>(bits) == static_cast<int16_t>(bits);
    if (is_short)
      add({s_movk_i32, to, {}, bits});
    else
      add({to.is_vgpr() ? v_mov_b32 : s_mov_b32, to, {constant(bits)}}).literal = bits;
  }

  void expand(const machine::Instruction& from) {
    const std::span<const Operand> results = function_.definitions(from), uses = function_.uses(from);
    if (from.opcode == machine::Opcode::Move) return move(results[0], uses[0]);
    if (from.opcode == machine::Opcode::Swap) return swap(field(results[0]).part(0), field(results[1]).part(0));
    if (mnemonic_of(from) == none) return macro(from, results, uses);
    Instruction& added = add({mnemonic_of(from), {}, {}, from.immediates[kImmediateWord]});
    for (size_t i = 0; i < results.size(); ++i) added.results[i] = field(results[i]);
    for (const Operand& use : uses) added.sources[added.source_count++] = field(use);
    added.modifiers = from.modifiers;
    added.literal = from.immediates[kLiteralWord];
    added.control = static_cast<uint16_t>(from.immediates[kControlWord]);
    shorten(added);
  }

  static void shorten(Instruction& in) {
    auto& sources = in.sources;
    if (in.format() == Format::Mimg) {
      for (uint32_t i = 4; i < in.source_count; ++i)
        if (sources[i] != sources[3].part(i - 3)) return;
      if (in.source_count > 4) sources[3].size = std::exchange(in.source_count, 4) - 3;
    }
    if (in.mnemonic != v_fma_f32 || in.modifiers != 0) return;
    if (!sources[1].is_vgpr()) std::swap(sources[0], sources[1]);
    if (!sources[1].is_vgpr()) return;
    if (sources[2] == in.results[0]) {
      in.mnemonic = v_fmac_f32;
      in.source_count = 2;
      sources[2] = {};
    } else if (sources[2].code == Field::kLiteral && sources[0].code != Field::kLiteral) {
      in.mnemonic = v_fmaak_f32;
    } else if (sources[0].code == Field::kLiteral && sources[2].is_vgpr()) {
      in.mnemonic = v_fmamk_f32;
      std::swap(sources[0], sources[1]);
    }
  }

  // Moves

  void move(const Operand& to, const Operand& from) {
    const bool vector = is_vector(from), to_register = to.location.is_register();
    Field value = (vector ? vgpr : sgpr)(from.location.index, 1);
    if (to_register || !from.location.is_register()) {
      const Field source = value;
      value = to_register ? (vector ? vgpr : sgpr)(to.location.index, 1) : vector ? temporary(0) : spare_sgpr();
      if (from.location.is_register())
        add({vector ? v_mov_b32 : s_mov_b32, value, {source}});
      else if (from.location.kind == Location::Kind::Slot)
        access_slot(from.location.index, value, false);
      else
        load_constant(value, static_cast<uint32_t>(function_.values[from.value].payload >> 32 * from.location.index));
    }
    if (!to_register) access_slot(to.location.index, value, true);
  }

  void access_slot(uint32_t slot, Field value, bool stores) {
    if (!value.is_vgpr()) {
      const Field holder = vgpr(first_lane_slots_ + slot / lanes_), lane = constant(slot % lanes_);
      add(stores ? Instruction(v_writelane_b32, holder, {value, lane})
                 : Instruction(v_readlane_b32, value, {holder, lane}));
      return;
    }
    const uint32_t offset = shader_.interface.private_size + 4 * slot, immediate = offset & kLargestScratchImmediate;
    const Field base = offset == immediate ? Field() : spare_sgpr();
    if (base) load_constant(base, offset - immediate);
    add(stores ? Instruction(scratch_store_dword, {}, {base, {}, value}, immediate)
               : Instruction(scratch_load_dword, value, {base, {}}, immediate));
  }

  void swap(Field a, Field b) {
    if (a.is_vgpr()) return void(add({v_swap_b32, a, {b}}));
    for (const Field result : {a, b, a}) add({s_xor_b32, result, {a, b}});
  }

  // Macros

  void macro(const machine::Instruction& from, std::span<const Operand> results, std::span<const Operand> uses) {
    const uint32_t first = from.immediates[kImmediateWord], second = from.immediates[kControlWord];
    const auto test = [&] {
      const auto mnemonic = Mnemonic(from.modifiers);
      add({mnemonic, info(mnemonic).format == Format::Sopc ? Field() : vcc_, {field(uses[0]), field(uses[1])}})
          .literal = from.immediates[kLiteralWord];
    };
    switch (Macro(from.opcode)) {
      case Macro::Start:
        start();
        if (shader_.needs_whole_quads) enable_helper_lanes(field(results[1]));
        break;
      case Macro::Select:
        test();
        add({s_cselect_b32 + (field(results[0]).size - 1U), field(results[0]), {field(uses[2]), field(uses[3])}})
            .literal = first;
        break;
      case Macro::AddCarry:
        test();
        add({s_addc_u32, field(results[0]), {field(uses[2]), field(uses[3])}}).literal = first;
        break;
      case Macro::Branch: test(); [[fallthrough]];
      case Macro::BranchIfLanes:
        add({uses.empty() ? s_cbranch_execnz : s_cbranch_scc1, {}, {}, first});
        add({s_branch, {}, {}, second});
        break;
      case Macro::Jump:
        if (second) add({wide(s_mov_b32), exec_, {sgpr(Field::kZero, exec_.size)}});
        add({s_branch, {}, {}, first});
        break;
      case Macro::Interpolate:
        add({v_interp_p1_f32, field(results[0]), {field(uses[0])}, first});
        add({v_interp_p2_f32, field(results[0]), {field(uses[1])}, first});
        break;
      case Macro::Scan: return scan(from, field(results[0]), field(results[1]), field(uses[0]));
      case Macro::ShuffleAcrossHalves:
        return shuffle(field(results[0]), field(results[1]), field(results[2]), field(uses[0]), field(uses[1]));
      case Macro::Fence: return fence(FenceScope(first), second != 0);
      case Macro::Barrier: return barrier();
      case Macro::Export: return export_outputs(uses);
      case Macro::Count: break;
    }
  }

  /// Allocation expects the system SGPRs where they are without scratch.
  void start() {
    const uint32_t count = shader_.system_sgprs(), first = result_.scratch_bytes ? 4 : 2;
    if (!shader_.attributes.empty()) add({s_mov_b32, sgpr(Field::kM0), {sgpr(first)}});
    if (result_.scratch_bytes == 0) return;
    add({s_add_u32, sgpr(2), {sgpr(2), sgpr(first + count)}});
    add({s_addc_u32, sgpr(3), {sgpr(3), constant(0)}});
    for (uint32_t i = 0; i < 2; ++i) add({s_setreg_b32, {}, {sgpr(2 + i)}, kScratchBaseRegister + i});
    for (uint32_t i = 0; i < count && !shader_.is_fragment; ++i) add({s_mov_b32, sgpr(2 + i), {sgpr(first + i)}});
  }

  /// `covered` gets the lanes that are not helpers.
  void enable_helper_lanes(Field covered) {
    add({wide(s_mov_b32), covered, {exec_}});
    add({wide(s_wqm_b32), exec_, {exec_}});
  }

  /// The waits are needed even within one compute unit, since another wave may go on to release at a wider scope.
  void fence(FenceScope scope, bool acquires) {
    if (scope == FenceScope::Subgroup) return;
    add({s_waitcnt, {}, {}, wait_for(scope == FenceScope::SharedOnly ? kNoWait : 0, 0)});
    if (scope == FenceScope::SharedOnly) return;
    add({s_waitcnt_vscnt, sgpr(Field::kNull), {}, 0});
    if (acquires && (scope == FenceScope::Device || shader_.spans_processor())) invalidate(scope == FenceScope::Device);
  }

  /// From the outside in, or the L0 cache could fill again with what is stale in the L1.
  void invalidate(bool includes_l1) {
    if (includes_l1) add({buffer_gl1_inv});
    add({buffer_gl0_inv});
  }

  /// What the fences just before it invalidate must be invalidated once the other waves have arrived.
  void barrier() {
    Instructions& all = result_.instructions;
    bool invalidates_l0 = false, invalidates_l1 = false;
    size_t first = all.size();
    const auto is_invalidation = [](const Instruction& in) {
      return in.mnemonic == buffer_gl0_inv || in.mnemonic == buffer_gl1_inv;
    };
    while (is_invalidation(all[first - 1]) || all[first - 1].mnemonic == s_waitcnt ||
           all[first - 1].mnemonic == s_waitcnt_vscnt) {
      --first;
      invalidates_l0 |= all[first].mnemonic == buffer_gl0_inv;
      invalidates_l1 |= all[first].mnemonic == buffer_gl1_inv;
    }
    all.erase(std::remove_if(all.begin() + static_cast<ptrdiff_t>(first), all.end(), is_invalidation), all.end());
    add({s_barrier});
    if (invalidates_l0) invalidate(invalidates_l1);
  }

  /// In all lanes, with the identity in those that were inactive. DPP works within rows of 16 lanes.
  void scan(const machine::Instruction& from, Field result, Field spare, Field x) {
    const auto step = Mnemonic(from.modifiers);
    const auto operation = spv::GroupOperation(from.immediates[kImmediateWord]);
    const bool reduces = operation == spv::GroupOperation::Reduce || operation == spv::GroupOperation::ClusteredReduce;
    const uint32_t identity = from.immediates[kLiteralWord], width = from.immediates[kControlWord];
    const auto with_dpp = [&](Instruction instruction, uint32_t pattern) {
      instruction.modifiers = modifier::kDpp;
      instruction.control = static_cast<uint16_t>(pattern);
      add(instruction);
    };
    Field sum = temporary(0), other = temporary(1);
    add({wide(s_or_saveexec_b32), vcc_, {*inline_constant(UINT64_MAX, exec_.size)}});
    add({v_cndmask_b32, sum, {constant(identity), x, vcc_}}).literal = identity;
    if (operation == spv::GroupOperation::ExclusiveScan) {
      load_constant(other, identity);
      with_dpp({v_mov_b32, other, {sum}}, dpp::kRowShiftRight + 1);
      for (uint32_t lane = 16; lane < lanes_; lane += 16) {
        add({v_readlane_b32, spare, {sum, constant(lane - 1)}});
        add({v_writelane_b32, other, {spare, constant(lane)}});
      }
      std::swap(sum, other);
    }
    for (uint32_t distance = 1; distance < std::min(width, 16U); distance *= 2)
      with_dpp({step, sum, {sum, sum}}, (reduces ? dpp::kRowXor : dpp::kRowShiftRight) + distance);
    if (width > 16) {
      add({v_permlanex16_b32, other, {sum, constant(UINT32_MAX), constant(UINT32_MAX)}});
      for (uint32_t half = 0; half < exec_.size && !reduces; ++half) load_constant(exec_.part(half), 0xffff0000);
      add({step, sum, {other, sum}});
    }
    if (width > 32) {
      add({v_readlane_b32, spare, {sum, constant(31)}});
      if (!reduces) add({s_bfm_b64, exec_, {constant(32), constant(32)}});
      add({step, sum, {spare, sum}});
    }
    add({wide(s_mov_b32), exec_, {vcc_}});
    add(result.is_vgpr() ? Instruction(v_mov_b32, result, {sum})
                         : Instruction(v_readlane_b32, result, {sum, constant(lanes_ - 1)}));
  }

  /// A round for each lane that is read from.
  void shuffle(Field result, Field spare, Field saved, Field x, Field lane) {
    add({s_mov_b64, saved, {exec_}});
    add({label, {}, {}, next_label_});
    add({v_readfirstlane_b32, spare, {lane}});
    add({v_cmp_eq_u32, vcc_, {spare, lane}});
    add({v_readlane_b32, spare, {x, spare}});
    add({v_mov_b32, result, {spare}});
    add({s_andn2_b64, exec_, {exec_, vcc_}});
    add({s_cbranch_execnz, {}, {}, next_label_++});
    add({s_mov_b64, exec_, {saved}});
  }

  void export_outputs(std::span<const Operand> uses) {
    if (const Field kept = field(uses.back())) add({wide(s_and_b32), exec_, {exec_, kept}});
    const std::vector<uint32_t>& places = machine_code_.export_places;
    if (places.empty()) add({Mnemonic::exp, {}, {{}, {}, {}, {}}, kNullTarget});
    for (size_t i = 0; i < places.size(); ++i) {
      if (i == 0 || places[i] / 4 != places[i - 1] / 4) add({Mnemonic::exp, {}, {{}, {}, {}, {}}, places[i] / 4});
      result_.instructions.back().sources[places[i] % 4] = field(uses[i]);
    }
    result_.instructions.back().modifiers = modifier::kDone;
  }

  const MachineCode& machine_code_;
  const machine::Function& function_;
  const Shader& shader_;
  const uint32_t lanes_;
  const Field exec_, vcc_;
  const uint32_t first_lane_slots_, first_temporary_;
  uint32_t next_label_;
  Origin origin_;
  Expansion result_;
};

}  // namespace

Expansion expand(const MachineCode& machine_code, const Shader& shader,
                 std::span<const machine::BankStatistics> banks) {
  return Expander(machine_code, shader, banks).run();
}

}  // namespace tepui::rdna
