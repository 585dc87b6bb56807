// IR to SPIR-V.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/module.hpp"
#include "writer/exits.hpp"

namespace tepui::writer {

struct Binary {
  std::vector<uint32_t> words;
  uint32_t instructions = 0;  ///< Those of functions, without debug information.
};

/// Changes the module where SPIR-V cannot express its exits.
Binary write(ir::Module& module, ScopeForm form = ScopeForm::Switch, uint32_t first_id = 1);

}  // namespace tepui::writer
