// One block's words in the tiles of the attachments. It notes which attachments the code uses.
#pragma once

#include "cpu/stages/bindings.hpp"
#include "cpu/stages/lower.hpp"

namespace tepui::cpu::stages {

/// One word of one sample of each lane's pixel.
struct TileWord {
  uint32_t attachment = 0;
  Scalar sample;
  uint32_t word = 0, texel_words = 1;
};

class BlockMemory {
 public:
  BlockMemory(StageShader& shader, AttachmentUse& use, uint32_t samples, Scalar block, Scalar lane)
      : shader_(shader), use_(use), samples_(samples), block_(block), lane_(lane) {}

  StageShader& shader() const { return shader_; }

  Scalar load(const TileWord& at) const {
    use_.used |= 1U << at.attachment;
    return shader_.context().scalar(shader_.context().load(pointer(at)));
  }
  /// The other lanes get back what they had, since a store of all lanes is the quickest.
  void store_where(Scalar condition, const TileWord& at, Scalar bits) const {
    use_.written |= 1U << at.attachment;
    shader_.context().store(pointer(at), select(condition, bits, load(at)).value());
  }

 private:
  ir::Value pointer(const TileWord& at) const {
    const Scalar index = ((block_ * samples_ + at.sample) * at.texel_words + at.word) * kLanes + lane_;
    return shader_.pointer(kFirstTileBinding + at.attachment, index);
  }

  StageShader& shader_;
  AttachmentUse& use_;
  uint32_t samples_;
  Scalar block_, lane_;
};

}  // namespace tepui::cpu::stages
