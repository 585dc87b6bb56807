// Image instructions: puts their operands in the hardware's order, and projects cube coordinates.
#pragma once

#include <memory>
#include <optional>

#include "targets/rdna/lowering/emit.hpp"
#include "targets/rdna/shader.hpp"
#include "wave/memory.hpp"

namespace tepui::rdna::lowering {

class Images {
 public:
  /// `has_quads` says that the stage can take derivatives.
  Images(wave::Context& context, wave::Memory& memory, bool has_quads)
      : context_(context), scalars_(context.scalars), values_(context.values), memory_(memory), has_quads_(has_quads) {}

  /// Gives none for an instruction that has nothing to do with images.
  std::optional<Parts> lower(ir::Value at);

 private:
  /// The optional operands of an image instruction. Those that it lacks are none or empty.
  struct Operands {
    Scalar bias, level, sample, least_level;
    Parts x_gradient, y_gradient, offset, four_offsets;
  };
  /// What makes up an Intrinsic::Image.
  struct Request {
    Mnemonic mnemonic;
    Dimension dimension;
    Scalar image, sampler;
    uint32_t modifiers = 0;
    uint32_t gathered_component = 0;
    std::vector<Scalar> data, addresses;
  };
  class Texel;

  ImageShape shape_of_operand(const ir::Inst& inst) const;
  Operands optional_operands(const ir::Inst& inst);
  Parts emit(ir::Op op, ir::Type component_type, const Request& request);
  Parts narrowed(ir::Type type, Parts texel);
  Parts sample(const ir::Inst& inst);
  Request texel_request(const ImageShape& shape, Scalar image, Parts coordinates, const Operands& operands);
  Request texel_request(const ir::Inst& inst);
  Parts read_texel(const ir::Inst& inst);
  void write_texel(const ir::Inst& inst);
  Pointer texel_pointer(const ir::Inst& inst);
  Scalar descriptor_word(Scalar image, uint32_t index);
  Parts query(const ir::Inst& inst);

  wave::Context& context_;
  wave::Scalars& scalars_;
  wave::ValueMap& values_;
  wave::Memory& memory_;
  const bool has_quads_;
  std::vector<std::unique_ptr<wave::TargetVariable>> texels_;  ///< What the texel pointers point to.
};

}  // namespace tepui::rdna::lowering
