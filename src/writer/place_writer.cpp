#include "writer/place_writer.hpp"

namespace tepui::writer {

using ir::DebugOp;

void PlaceWriter::write_line(ir::Location location) {
  const ir::Place place = location ? module_.places[location] : ir::Place();
  if (place.file == place_.file && (!place.file || (place.line == place_.line && place.column == place_.column)))
    return;
  if (place.file)
    put(out_, spv::Op::OpLine, {encoder_.id(place.file), place.line, place.column});
  else
    put(out_, spv::Op::OpNoLine, {});
  place_.file = place.file;
  place_.line = place.line;
  place_.column = place.column;
}

void PlaceWriter::change_to(ir::Location location) {
  write_line(location_ = location);
  const ir::Place& place = module_.places[location];
  if (place.scope != place_.scope || place.inlined_at != place_.inlined_at)
    encoder_.put_debug(out_, place.scope ? place.scope : place_.scope, place.scope ? DebugOp::Scope : DebugOp::NoScope,
                       {place.scope, place.inlined_at});
  if (const ir::Value source = place.debug_line[0]; place.debug_line != place_.debug_line)
    encoder_.put_debug(out_, source ? source : place_.debug_line[0], source ? DebugOp::Line : DebugOp::NoLine,
                       place.debug_line);
  place_ = place;
}

}  // namespace tepui::writer
