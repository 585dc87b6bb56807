// Has a vector instruction read a byte or a half of a register in place (SDWA), which saves extracting it.
#pragma once

#include "targets/rdna/selection/values.hpp"

namespace tepui::rdna::selection {

/// Appends the instruction with these integer operands, if one of them is a part of a word and the instruction has an
/// SDWA form. Otherwise it appends nothing and gives none.
std::optional<Source> with_subword_sources(Mnemonic mnemonic, List<Value> operands, const Survey& survey,
                                           Writer& writer, Values& values);

}  // namespace tepui::rdna::selection
