#include "targets/rdna/selection/pixels.hpp"

#include "targets/rdna/intrinsics.hpp"

namespace tepui::rdna::selection {

Source select_interpolate(const Inst& inst, Writer& writer, Values& values) {
  const Source result = writer.fresh(kVectorBank);
  const Source i = writer.to_vector(values.get(inst.operand(0)));
  const Source j = writer.to_vector(values.get(inst.operand(1)));
  const machine::Instruction& added =
      writer.append(Macro::Interpolate, {result}, {i, j}, {.immediate = parameter(inst, 0)});
  // The first of its two instructions writes the result before the second reads j.
  writer.function().definitions(added)[0].constraint = machine::Constraint::EarlyClobber;
  return result;
}

Source select_flat_input(const Inst& inst, Writer& writer) {
  const Source result = writer.fresh(kVectorBank);
  writer.append(Mnemonic::v_interp_mov_f32, {result}, {}, {.immediate = parameter(inst, 0)});
  return result;
}

std::vector<uint32_t> select_export(const Inst& inst, Writer& writer, Values& values) {
  std::vector<Source> sources;
  for (const Value component : inst.operands().subspan(1)) sources.push_back(writer.to_vector(values.get(component)));
  const Source kept_pixels = values.get(inst.operand(0));
  const bool keeps_all = kept_pixels.is_constant() && kept_pixels.bits != 0;
  sources.push_back(keeps_all ? Source::absent() : kept_pixels);
  writer.append(Macro::Export, {}, sources);
  const ir::Words places = parameters(inst);
  return {places.begin(), places.end()};
}

}  // namespace tepui::rdna::selection
