// Numbers the results, and turns instructions into words in the sections of a module.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "ir/module.hpp"

namespace tepui::writer {

using Id = uint32_t;

/// Words that are only added to, an instruction at a time.
class Section {
 public:
  size_t size() const { return size_; }
  const uint32_t* begin() const { return words_.data(); }
  const uint32_t* end() const { return words_.data() + size_; }
  uint32_t& operator[](size_t index) { return words_[index]; }

  void reserve(size_t count) { words_.resize(std::max(count, words_.size())); }
  /// Adds an instruction of `count` words, and returns the place of those after its first.
  uint32_t* add(uint32_t opcode, size_t count) {
    if (count > kMaxWords || size_ + count > words_.size()) make_room(count);
    uint32_t* const first = &words_[std::exchange(size_, size_ + count)];
    *first = static_cast<uint32_t>(count << 16) | opcode;
    return first + 1;
  }

 private:
  static constexpr size_t kMaxWords = UINT16_MAX;

  void make_room(size_t count);

  std::vector<uint32_t> words_;  // with room to spare
  size_t size_ = 0;
};

void put(Section& section, spv::Op opcode, ir::Words operands);

class Encoder {
 public:
  Encoder(const ir::Module& module, Id first_id) : module_(module), bound_(first_id) {}

  Section imports, names, annotations;

  Id fresh_id() { return bound_++; }
  Id bound() const { return bound_; }
  Id id(ir::Value global) {
    const bool has_id = global.index() < global_ids_.size() && global_ids_[global.index()] != 0;
    return has_id ? global_ids_[global.index()] : assign_id(global);
  }
  Id id(ir::Type type) { return id(as_value(type)); }

  /// `ids` stand for the operands of `inst`. If there is a result, its names and decorations are written too.
  void encode(Section& section, const ir::Inst& inst, Id result, ir::Words ids);
  /// For an instruction whose operands are all globals.
  void encode(Section& section, const ir::Inst& inst, Id result = 0);
  void annotate(Id target, const ir::Inst& inst);
  /// An instruction of the set that `like` is from.
  void put_debug(Section& section, ir::Value like, ir::DebugOp op, ir::Values operands);

 private:
  Id assign_id(ir::Value global);
  Id glsl_set();

  const ir::Module& module_;
  std::vector<Id> global_ids_, ids_, note_ids_;
  std::vector<ir::Note> notes_;
  Id bound_, glsl_set_ = 0;
};

}  // namespace tepui::writer
