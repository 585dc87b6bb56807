// Operations across lanes, images, and the fragment stage.
#include <algorithm>
#include <bit>

#include "targets/rdna/selector.hpp"

namespace tepui::rdna {
namespace {

using ir::Op;
using machine::Constraint;
using enum Mnemonic;

}  // namespace

Source Selector::intrinsic(Value at) {
  const Inst& inst = code_[at];
  switch (intrinsic_of(inst)) {
    case Intrinsic::Instruction: {
      FixedVector<Source, 3> sources;
      for (const Value operand : inst.operands())
        sources.push_back(module_.shape(definition(operand).type).kind == ir::Kind::Float ? real(operand)
                                                                                          : get(operand));
      return vector(Mnemonic(parameter(inst, 0)), sources, fresh(kVectorBank, size_of(at)),
                    static_cast<uint16_t>(parameter(inst, 1)));
    }
    case Intrinsic::LocalId: return local_ids_[parameter(inst, 0)];
    case Intrinsic::PixelInput: return pixel_inputs_[parameter(inst, 0)][parameter(inst, 1)];
    case Intrinsic::IsCovered: return covered_;
    case Intrinsic::Interpolate: {
      const Source result = fresh(kVectorBank);
      const machine::Instruction& added =
          append(opcode_of(Macro::Interpolate), {result},
                 {to_vector(get(inst.operand(0))), to_vector(get(inst.operand(1)))}, {.immediate = parameter(inst, 0)});
      function_.definitions(added)[0].constraint = Constraint::EarlyClobber;
      return result;
    }
    case Intrinsic::FlatInput: {
      const Source result = fresh(kVectorBank);
      append(opcode_of(v_interp_mov_f32), {result}, {}, {.immediate = parameter(inst, 0)});
      return result;
    }
    case Intrinsic::Difference: {
      const Source x = to_vector(get(inst.operand(0)));
      return with_dpp(v_sub_f32, {x, with_dpp(v_mov_b32, {x}, parameter(inst, 1))}, parameter(inst, 0));
    }
    case Intrinsic::Scan: return scan(inst);
    case Intrinsic::DescriptorWord: return split(descriptor(inst.operand(0), 4))[parameter(inst, 0)];
    case Intrinsic::Fence: {
      const Source loaded = inst.operand_count != 0 ? get(inst.operand(0)) : Source::absent();
      append(opcode_of(Macro::Fence), {}, {loaded}, {.immediate = parameter(inst, 0), .control = parameter(inst, 1)});
      break;
    }
    case Intrinsic::Image: return image(at);
    case Intrinsic::Export: export_outputs(inst); break;
  }
  return {};
}

Source Selector::system_value(const Inst& inst) {
  // Bits 24:20 of the group info, as s_bfe takes a field: its width, and its first bit.
  constexpr uint32_t kWaveIndexField = 5 << 16 | 20;
  const uint32_t which = inst.literal(1);
  if (wave::SystemValue(which) == wave::SystemValue::Subgroup)
    return scalar(s_bfe_u32, {system_sgprs_[3], Source::constant(kWaveIndexField)});
  return which < 3 ? system_sgprs_[which] : argument(shader_.group_counts_offset() + 4 * (which - 3), 1);
}

Source Selector::lane() {
  const Source all = Source::constant(UINT32_MAX), in_low_half = vector(v_mbcnt_lo_u32_b32, {all, Source()});
  return mask_size_ == 1 ? in_low_half : vector(v_mbcnt_hi_u32_b32, {all, in_low_half});
}

Source Selector::with_dpp(Mnemonic mnemonic, List<Source> sources, uint32_t pattern) {
  const Source result = fresh(kVectorBank);
  append(opcode_of(mnemonic), {result}, sources, {.modifiers = modifier::kDpp, .control = pattern});
  return result;
}

Source Selector::shuffle(const Inst& inst) {
  const Value from = inst.operand(1);
  Source x = get(inst.operand(0));
  const bool is_mask = is_bool(inst.operand(0));
  if (is_uniform(inst.operand(0)) || (!is_vector(x) && !is_mask)) return x;
  if (is_mask) x = vector(v_cndmask_b32, {Source(), Source::constant(1), x});

  const Inst& index = definition(from);
  const bool is_first = index.op == Op::WaveTrailingZeros && definition(index.operand(0)).op == Op::WaveBallot &&
                        constant(code_[index.operand(0)].operand(0)) == 1 && range_.contains(index.operand(0));
  const bool flips = index.op == Op::BitwiseXor && definition(index.operand(0)).op == Op::WaveLane;
  const uint64_t flipped = flips ? constant(index.operand(1)).value_or(UINT32_MAX) : UINT32_MAX;
  Source result;
  if (is_first) {
    result = vector(v_readfirstlane_b32, {x}, fresh(kScalarBank));
  } else if (is_uniform(from)) {
    Source chosen = to_scalar(get(from));
    if (chosen.is_constant()) chosen.bits %= shader_.interface.lanes;
    result = vector(v_readlane_b32, {x, chosen}, fresh(kScalarBank));
  } else if (flipped < 16) {
    result = with_dpp(v_mov_b32, {x}, dpp::kRowXor + static_cast<uint32_t>(flipped));
  } else if (result = fresh(kVectorBank); mask_size_ == 1 || flipped < 32) {
    append(ds_bpermute_b32, {result}, {vector(v_lshlrev_b32, {Source::constant(2), get(from)}), x});
  } else {
    const machine::Instruction& added =
        append(opcode_of(Macro::ShuffleAcrossHalves), {result, fresh(kScalarBank), fresh(kScalarBank, 2)},
               {x, to_vector(get(from))}, {});
    for (machine::Operand& each : function_.definitions(added)) each.constraint = Constraint::EarlyClobber;
  }
  return is_mask ? vector(v_cmp_ne_u32, {Source(), result}, fresh(kScalarBank, mask_size_)) : result;
}

Source Selector::scan(const Inst& inst) {
  program_.has_scans = true;
  const auto operation = spv::GroupOperation(parameter(inst, 1));
  const bool reduces = operation == spv::GroupOperation::Reduce || operation == spv::GroupOperation::ClusteredReduce;
  const Source result = fresh(reduces && parameter(inst, 2) == shader_.interface.lanes ? kScalarBank : kVectorBank);
  const Source x = to_vector(get(inst.operand(0)));
  append(opcode_of(Macro::Scan), {result, fresh(kScalarBank)}, {x},
         {static_cast<uint16_t>(parameter(inst, 0)), parameter(inst, 1), parameter(inst, 2)})
      .immediates[0] = static_cast<uint32_t>(constant(inst.operand(1)).value_or(0));
  return result;
}

Source Selector::image(Value at) {
  const Inst& inst = code_[at];
  auto mnemonic = Mnemonic(parameter(inst, 0));
  const bool is_buffer = info(mnemonic).format == Format::Mubuf, gathers = mnemonic == image_gather4;
  const uint32_t data_count = parameter(inst, 3);
  FixedVector<Source, 16> data, addresses;
  for (size_t i = 2; i < inst.operand_count; ++i)
    (i < 2 + data_count ? data : addresses).push_back(to_vector(get(inst.operand(i))));

  FixedVector<Source, 3 + kMaxScatteredAddresses> sources;
  sources.push_back(descriptor(inst.operand(0), is_buffer ? 4 : 8));
  sources.push_back(is_buffer                 ? addresses[0]
                    : takes_sampler(mnemonic) ? descriptor(inst.operand(1), 4)
                                              : Source::absent());
  sources.push_back(data.empty() ? Source::absent() : collect(data, kVectorBank));
  if (addresses.size() > kMaxScatteredAddresses) sources.push_back(collect(addresses, kVectorBank));
  for (size_t i = 0; i < addresses.size() && addresses.size() <= kMaxScatteredAddresses && !is_buffer; ++i)
    sources.push_back(addresses[i]);

  uint32_t components = data.empty() ? std::max<uint32_t>(facts(at).components, 1) : (1U << data_count) - 1;
  if (gathers || is_buffer) components = gathers ? 15 : (1U << std::bit_width(components)) - 1;
  if (mnemonic == buffer_load_format_xyzw)
    mnemonic = buffer_load_format_x + static_cast<uint32_t>(std::popcount(components) - 1);
  Extras extras = {static_cast<uint16_t>(parameter(inst, 1)), parameter(inst, 2),
                   gathers ? 1U << parameter(inst, 4) : components};
  if (is_buffer) extras = {static_cast<uint16_t>(extras.modifiers | modifier::kIndexed)};
  if (!inst.type) return append(opcode_of(mnemonic), {}, sources, extras), Source();
  if (!data.empty()) return atomic_in_place(at, mnemonic, sources, extras);

  if (inst.op != Op::TargetEffect) extras.control |= kReadsConstants;
  const Source texel = fresh(kVectorBank, static_cast<uint32_t>(std::popcount(components)));
  append(opcode_of(mnemonic), {texel}, sources, extras);
  const FixedVector<Source, 16> words = split(texel);
  for (uint32_t i = 0, next = 0; i < 4; ++i)
    if (components >> i & 1) texels_[at.index()][i] = words[next++];
  return texel;
}

void Selector::export_outputs(const Inst& inst) {
  std::vector<Source> components;
  for (const Value value : inst.operands().subspan(1)) components.push_back(to_vector(get(value)));
  const Source kept = get(inst.operand(0));
  const bool keeps_all = kept.is_constant() && kept.bits != 0;
  components.push_back(keeps_all ? Source::absent() : kept);
  append(opcode_of(Macro::Export), {}, components, {});
  const ir::Words places = inst.literals().subspan(2);
  program_.export_places.assign(places.begin(), places.end());
}

}  // namespace tepui::rdna
