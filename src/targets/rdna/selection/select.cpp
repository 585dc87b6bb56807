// Instruction selection: one forward walk over wave code, which hands each instruction to the part that knows it.
//
// A value that is the same in all lanes goes to an SGPR if the scalar unit can compute it. An instruction looks at its
// operands' definitions for something to absorb, and a sweep afterwards removes what is then unused. Linear.
//
// All the parts work with three things: the Survey answers questions about the wave code, Values says where its values
// are, and the Writer appends instructions.
#include "targets/rdna/intrinsics.hpp"
#include "targets/rdna/selection/control_flow.hpp"
#include "targets/rdna/selection/cross_lane.hpp"
#include "targets/rdna/selection/floats.hpp"
#include "targets/rdna/selection/hardware_inputs.hpp"
#include "targets/rdna/selection/images.hpp"
#include "targets/rdna/selection/integers.hpp"
#include "targets/rdna/selection/pixels.hpp"
#include "wave/sweep.hpp"

namespace tepui::rdna::selection {
namespace {

/// A vector comparison this close to its only use is put off until then, and goes through VCC.
constexpr uint32_t kAdjacent = 4;
/// The word of a buffer's descriptor that has its size.
constexpr size_t kBufferSizeWord = 2;
/// The bits of the group info that have the wave's index in its workgroup.
constexpr Source kWaveIndexField = scalar_bit_field(20, 5);

bool has_effect(const machine::Instruction& instruction) {
  return (instruction.immediates[kControlWord] & kHasEffect) != 0;
}

class Selector final : ValueMaker {
 public:
  Selector(const ir::Module& module, const Shader& shader, bool merges_accesses)
      : shader_(shader),
        survey_(module, shader.interface),
        access_groups_(survey_, arguments_, merges_accesses),
        is_traced_(module.is_traced) {
    // These are about what real shaders take for each instruction of wave code.
    const size_t size = survey_.code().size();
    result_.function.instructions.reserve(2 * size);
    result_.function.operands.reserve(6 * size);
    result_.function.values.reserve(2 * size);
  }

  MachineCode run() {
    ControlFlow control_flow(survey_, writer_, values_, booleans_);
    inputs_ = define_inputs(shader_, writer_);
    arguments_.preload(inputs_.argument_address);
    for (Value next = Value::local(0); next.index() < survey_.code().size();) {
      Value control = next;
      while (!is(survey_[control].op, ir::Trait::Control | ir::Trait::Terminator)) control = control.next();
      select_straight_line({next, control});
      move_to(control);
      next = control_flow.select(control);
    }
    wave::sweep(result_.function, has_effect);
    if (is_traced_) values_.record_origins(result_.function);
    return std::move(result_);
  }

 private:
  void move_to(Value at) {
    cursor_.at = at;
    result_.function.origin = at.index();
  }

  void select_straight_line(ir::Range instructions) {
    cursor_.range = instructions;
    access_groups_.find(instructions);
    for (const Value at : instructions) {
      move_to(at);
      const Op op = survey_[at].op;
      if (is_access(op)) {
        if (const AccessGroup* group = access_groups_.made_at(at)) memory_.access(*group);
        continue;
      }
      const bool needs_no_code = op == Op::Nop || op == Op::WaveFence || survey_.strip(at) != at;
      if (needs_no_code || (is_worth_deferring(at) && values_.try_to_defer(at))) continue;
      values_.bind(at, make(at));
    }
  }

  /// Whether the users are likely to absorb the value, or it is cheaper to make again than to hold.
  bool is_worth_deferring(Value at) const {
    const Inst& inst = survey_[at];
    const Survey::Uses& uses = survey_.uses(at);
    switch (inst.op) {
      case Op::FNegate:
      case Op::FAbs:
      case Op::LogicalNot:
      case Op::WaveLane:
      case Op::WaveFromHalf: return true;
      case Op::Select: {
        const bool is_of_constants = inst.operand(1).is_global() && inst.operand(2).is_global();
        return is_of_constants && uses.count == 1 && uses.last < cursor_.range.last;
      }
      default: break;
    }
    if (!is_comparison(inst.op)) return false;
    if (booleans_.is_scalar_comparison(at)) return true;
    return uses.count == 1 && uses.last <= cursor_.range.last && uses.last.index() - at.index() <= kAdjacent;
  }

  /// Appends the instructions for a value or an effect.
  Source make(Value at) override {
    const Inst& inst = survey_[at];
    if (is_intrinsic(inst)) return intrinsic(at);
    if (is_access(inst.op)) return memory_.extract_part(at);
    if (is_comparison(inst.op)) return booleans_.comparison(at);
    switch (inst.op) {
      case Op::Select: return booleans_.choice(at);
      case Op::WaveBallot: return booleans_.ballot(inst);
      case Op::CompositeExtract: return images_.component(inst.operand(0), inst.literal(0));
      case Op::WaveJoin: return join_words(inst);
      case Op::WaveLow: return writer_.split(values_.get(inst.operand(0)))[0];
      case Op::WaveHigh: return writer_.split(values_.get(inst.operand(0)))[1];
      case Op::ConvertFToS:
      case Op::ConvertFToU:
      case Op::ConvertSToF:
      case Op::ConvertUToF:
      case Op::FConvert: return floats_.conversion(at);
      case Op::WaveFromHalf: return floats_.from_half(inst.operand(0));
      case Op::WaveToHalf: return floats_.to_half(at);
      case Op::WaveLane: return cross_lane_.lane_index();
      case Op::WaveShuffle: return cross_lane_.shuffle(inst);
      case Op::WaveSystemValue: return system_value(inst);
      case Op::WaveBufferSize: return descriptor_word(inst.operand(0), kBufferSizeWord);
      case Op::WaveAtomic: return memory_.atomic(at);
      case Op::WaveBarrier: writer_.append(Macro::Barrier, {}, {}); return {};
      default: break;
    }
    switch (survey_.kind(at)) {
      case ir::Kind::Bool: return booleans_.logic(at);
      case ir::Kind::Float:
        if (const std::optional<Source> chosen = booleans_.product_with_condition(at)) return *chosen;
        return floats_.arithmetic(at);
      default: return integers_.arithmetic(inst);
    }
  }

  Source intrinsic(Value at) {
    const Inst& inst = survey_[at];
    switch (intrinsic_of(inst)) {
      case Intrinsic::Instruction: return named_instruction(at);
      case Intrinsic::LocalId: return inputs_.local_ids[parameter(inst, 0)];
      case Intrinsic::PixelInput: return inputs_.pixel_inputs[parameter(inst, 0)][parameter(inst, 1)];
      case Intrinsic::IsCovered: return inputs_.covered_lanes;
      case Intrinsic::Interpolate: return select_interpolate(inst, writer_, values_);
      case Intrinsic::FlatInput: return select_flat_input(inst, writer_);
      case Intrinsic::Difference: return cross_lane_.difference(inst);
      case Intrinsic::Scan: result_.has_scans = true; return cross_lane_.scan(inst);
      case Intrinsic::DescriptorWord: return descriptor_word(inst.operand(0), parameter(inst, 0));
      case Intrinsic::Image: return images_.access(at);
      case Intrinsic::Fence: memory_.fence(inst); break;
      case Intrinsic::Export: result_.export_places = select_export(inst, writer_, values_); break;
    }
    return {};
  }

  /// Selects a vector instruction that lowering has chosen.
  Source named_instruction(Value at) {
    const Inst& inst = survey_[at];
    const auto mnemonic = Mnemonic(parameter(inst, 0));
    auto modifiers = static_cast<uint16_t>(parameter(inst, 1));
    FixedVector<Source, 3> sources;
    for (const Value operand : inst.operands()) {
      const Source source = survey_.is_float(operand) ? values_.get_float(operand) : values_.get(operand);
      // The source may be a negation itself, and then the two cancel.
      const auto negation = static_cast<uint16_t>(modifier::kNegate << sources.size());
      sources.push_back(modifiers & negation ? source.negated() : source);
      modifiers &= static_cast<uint16_t>(~negation);
    }
    return writer_.vector(mnemonic, sources, writer_.fresh(kVectorBank, survey_.size_of(at)), modifiers);
  }

  Source join_words(const Inst& inst) {
    const Source low = values_.get(inst.operand(0));
    const Source high = values_.get(inst.operand(1));
    const bool is_vector = writer_.is_vector(low) || writer_.is_vector(high);
    return writer_.collect({low, high}, is_vector ? kVectorBank : kScalarBank);
  }

  Source system_value(const Inst& inst) {
    if (const std::optional<uint32_t> axis = group_id_axis(inst)) return inputs_.group_ids[*axis];
    if (const std::optional<uint32_t> axis = group_count_axis(inst)) return arguments_.group_count(*axis);
    return writer_.scalar(Mnemonic::s_bfe_u32, {inputs_.group_info, kWaveIndexField});
  }

  Source descriptor_word(Value entry, size_t index) {
    return writer_.split(arguments_.descriptor(entry, kBufferWords))[index];
  }

  const Shader& shader_;
  MachineCode result_;
  Cursor cursor_;
  HardwareInputs inputs_;

  const Survey survey_;
  ResultCache cache_{cursor_};
  Writer writer_{result_.function, cache_, survey_.mask_size()};
  Values values_{survey_, cursor_, writer_, cache_, *this};

  Arguments arguments_{survey_, writer_, values_, shader_};
  AccessGroups access_groups_;
  MemorySelector memory_{survey_, writer_, values_, arguments_};
  ImageSelector images_{survey_, writer_, values_, arguments_, memory_};
  BooleanSelector booleans_{survey_, writer_, values_};
  IntegerSelector integers_{survey_, writer_, values_, booleans_};
  FloatSelector floats_{survey_, writer_, values_};
  CrossLaneSelector cross_lane_{survey_, writer_, values_};
  const bool is_traced_;
};

}  // namespace
}  // namespace tepui::rdna::selection

namespace tepui::rdna {

MachineCode select_instructions(const ir::Module& module, Shader& shader, bool merges_accesses) {
  selection::enable_used_inputs(module.functions.front().code, shader);
  return selection::Selector(module, shader, merges_accesses).run();
}

}  // namespace tepui::rdna
