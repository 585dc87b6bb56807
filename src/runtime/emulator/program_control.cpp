// Branches, calls, waits, barriers and hardware registers.
#include "runtime/emulator/instruction.hpp"
#include "support/error.hpp"

namespace tepui::emulator::program_control {
namespace {

using enum Family;
using In = const Instruction&;

constexpr Field kRegister = {22, 16}, kSource = {7, 0}, kImmediate = {15, 0};

void do_nothing(Wave& /*wave*/, In /*instruction*/) {}

void branch_if(bool taken, Wave& wave, In instruction) {
  if (taken) wave.pc += int64_t{4} * kImmediate.signed_of(instruction.bits);
}

void call(Wave& wave, In instruction) {
  wave.set_scalar_pair(instruction[kRegister], wave.pc);
  branch_if(true, wave, instruction);
}

void swap_pc(Wave& wave, In instruction) {
  const uint64_t target = wave.scalar_pair(instruction[kSource]);
  wave.set_scalar_pair(instruction[kRegister], wave.pc);
  wave.pc = target;
}

void wait(Wave& wave, In instruction) {
  wave.wait_for_vmcnt(instruction[{3, 0}] | instruction[{15, 14}] << 4);
  wave.wait_for_expcnt(instruction[{6, 4}]);
  wave.wait_for_lgkmcnt(instruction[{13, 8}]);
}

template <void (Wave::*kWait)(unsigned)>
void wait_for_one(Wave& wave, In instruction) {
  (wave.*kWait)(wave.scalar(instruction[kRegister]) + instruction[kImmediate]);
}

uint32_t with_field(uint32_t word, Field field, uint32_t value) {
  return static_cast<uint32_t>((word & ~field.with(UINT32_MAX)) | field.with(value));
}

constexpr unsigned kMode = 1, kFlatScratchLow = 20, kFlatScratchHigh = 21;

/// The bits that s_getreg and s_setreg name, within the register that bits 5:0 name.
Field hardware_field(In instruction) {
  const unsigned offset = instruction[{10, 6}];
  return {offset + instruction[{15, 11}], offset};
}

uint32_t hardware_register(const Wave& wave, unsigned id) {
  if (id == kMode) return wave.mode.bits;
  if (id == kFlatScratchLow) return static_cast<uint32_t>(wave.flat_scratch);
  if (id == kFlatScratchHigh) return static_cast<uint32_t>(wave.flat_scratch >> 32);
  fail("hardware register {} is not supported", id);
}

void get_hardware_register(Wave& wave, In instruction) {
  wave.set_scalar(instruction[kRegister], hardware_field(instruction).of(hardware_register(wave, instruction[{5, 0}])));
}

void set_hardware_register(Wave& wave, In instruction) {
  const unsigned id = instruction[{5, 0}];
  const uint32_t source = instruction.has(kLiteralAddend) ? instruction.literal : wave.scalar(instruction[kRegister]);
  const uint32_t value = with_field(hardware_register(wave, id), hardware_field(instruction), source);
  if (id == kMode) wave.mode.bits = value;
  if (id == kFlatScratchLow) wave.flat_scratch = join(value, hardware_register(wave, kFlatScratchHigh));
  if (id == kFlatScratchHigh) wave.flat_scratch = join(hardware_register(wave, kFlatScratchLow), value);
}

template <unsigned kLow>
void set_mode(Wave& wave, In instruction) {
  wave.mode.bits = with_field(wave.mode.bits, {kLow + 3, kLow}, instruction[kImmediate]);
}

constexpr Operation kOperations[] = {
    {Sopp, 0x00, "s_nop", do_nothing},
    {Sopp, 0x01, "s_endpgm", [](Wave& wave, In) { wave.state = Wave::State::Ended; }},
    {Sopp, 0x02, "s_branch", [](Wave& wave, In in) { branch_if(true, wave, in); }},
    {Sopp, 0x04, "s_cbranch_scc0", [](Wave& wave, In in) { branch_if(!wave.scc, wave, in); }},
    {Sopp, 0x05, "s_cbranch_scc1", [](Wave& wave, In in) { branch_if(wave.scc, wave, in); }},
    {Sopp, 0x06, "s_cbranch_vccz", [](Wave& wave, In in) { branch_if(wave.mask(kVcc) == 0, wave, in); }},
    {Sopp, 0x07, "s_cbranch_vccnz", [](Wave& wave, In in) { branch_if(wave.mask(kVcc) != 0, wave, in); }},
    {Sopp, 0x08, "s_cbranch_execz", [](Wave& wave, In in) { branch_if(wave.exec() == 0, wave, in); }},
    {Sopp, 0x09, "s_cbranch_execnz", [](Wave& wave, In in) { branch_if(wave.exec() != 0, wave, in); }},
    {Sopp, 0x0a, "s_barrier", [](Wave& wave, In) { wave.state = Wave::State::AtBarrier; }},
    {Sopp, 0x0c, "s_waitcnt", wait},
    {Sopp, 0x0e, "s_sleep", do_nothing},
    {Sopp, 0x0f, "s_setprio", do_nothing},
    {Sopp, 0x12, "s_trap", [](Wave&, In in) { fail("the kernel raised trap {}", in[kImmediate]); }},
    {Sopp, 0x1f, "s_code_end", [](Wave&, In) { fail("execution has run into the padding after the code"); }},
    {Sopp, 0x20, "s_inst_prefetch", do_nothing},
    {Sopp, 0x21, "s_clause", do_nothing},
    {Sopp, 0x23, "s_waitcnt_depctr", do_nothing},
    {Sopp, 0x24, "s_round_mode", set_mode<0>},
    {Sopp, 0x25, "s_denorm_mode", set_mode<4>},
    {Sopk, 0x01, "s_version", do_nothing},
    {Sopk, 0x12, "s_getreg_b32", get_hardware_register},
    {Sopk, 0x13, "s_setreg_b32", set_hardware_register},
    {Sopk, 0x15, "s_setreg_imm32_b32", set_hardware_register, kLiteralAddend},
    {Sopk, 0x16, "s_call_b64", call},
    {Sopk, 0x17, "s_waitcnt_vscnt", wait_for_one<&Wave::wait_for_vscnt>},
    {Sopk, 0x18, "s_waitcnt_vmcnt", wait_for_one<&Wave::wait_for_vmcnt>},
    {Sopk, 0x19, "s_waitcnt_expcnt", wait_for_one<&Wave::wait_for_expcnt>},
    {Sopk, 0x1a, "s_waitcnt_lgkmcnt", wait_for_one<&Wave::wait_for_lgkmcnt>},
    {Sop1, 0x1f, "s_getpc_b64", [](Wave& wave, In in) { wave.set_scalar_pair(in[kRegister], wave.pc); }},
    {Sop1, 0x20, "s_setpc_b64", [](Wave& wave, In in) { wave.pc = wave.scalar_pair(in[kSource]); }},
    {Sop1, 0x21, "s_swappc_b64", swap_pc},
};

}  // namespace

void add_operations(OperationTable& table) { table.add(kOperations); }

}  // namespace tepui::emulator::program_control
