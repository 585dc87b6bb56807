// Writes OpLine, DebugScope and DebugLine where the place changes. Each lasts to the end of its block.
#pragma once

#include "writer/encoder.hpp"

namespace tepui::writer {

class PlaceWriter {
 public:
  PlaceWriter(const ir::Module& module, Encoder& encoder, Section& out)
      : module_(module), encoder_(encoder), out_(out) {}

  void write(ir::Location location) {
    if (location && location != location_) change_to(location);
  }
  /// For where extended instructions are not allowed.
  void write_line(ir::Location location);
  void begin_block() {
    place_ = {};
    location_ = {};
  }

 private:
  void change_to(ir::Location location);

  const ir::Module& module_;
  Encoder& encoder_;
  Section& out_;
  ir::Place place_;
  ir::Location location_;
};

}  // namespace tepui::writer
