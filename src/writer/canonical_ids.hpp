// IDs that follow from what they stand for, so that like code in many modules is the same bytes and compresses well.
#pragma once

#include "writer/writer.hpp"

namespace tepui::writer {

/// As write(), but a global's ID comes from a hash of its definition, and a local one from the opcodes around it. The
/// IDs are then not dense.
Binary write_with_canonical_ids(ir::Module& module, ScopeForm form);

}  // namespace tepui::writer
